//! Writes the impls of `schemars::JsonSchema`, by which types stand in the description of an API.
//!
//! They are not derived, as a derive sees only the shape of a type, and not its schema.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::ident;
use crate::ir::{ApiSchema, Ir};

/// The impls for the types of `ir`, as one item of a module that stands beside theirs, and that
/// imports `exact`. `schemars` is the path of that crate.
pub(super) fn impls(ir: &Ir, schemars: &TokenStream) -> TokenStream {
    let stand_ins = (ir.types.len()..ir.api_schemas.len()).map(|index| implementor(ir, index));
    let has_impl = |index: &usize| ir.types.get(*index).is_none_or(|named| !named.is_alias());
    let impls = (0..ir.api_schemas.len()).filter(has_impl).map(|index| one_impl(ir, index));

    quote! {
        const _: () = {
            use #schemars::{JsonSchema, Schema, SchemaGenerator};
            use ::std::borrow::Cow;

            type Link = (&'static str, fn(&mut SchemaGenerator) -> Schema);

            /// Parses `text`, and puts another type's schema at the pointer of each link.
            fn linked(text: &str, links: &[Link], generator: &mut SchemaGenerator) -> Schema {
                let mut schema = exact::parse(text).expect("the schema is JSON").to_serde();
                for (pointer, schema_of_type) in links {
                    let place = schema.pointer_mut(pointer).expect("the schema has this place");
                    *place = schema_of_type(generator).to_value();
                }
                schema.try_into().expect("the schema is an object or a boolean")
            }

            #(struct #stand_ins;)*
            #(#impls)*
        };
    }
}

/// The type that has the API schema at `index`. A schema with no generated type gets an empty one.
fn implementor(ir: &Ir, index: usize) -> TokenStream {
    let Some(named) = ir.types.get(index) else {
        let stand_in = format_ident!("Subschema{}", index - ir.types.len());
        return quote!(#stand_in);
    };
    let name = ident(&named.name);
    match named.module.map(|module| ident(&ir.modules[module].name)) {
        Some(module) => quote!(super::#module::#name),
        None => quote!(super::#name),
    }
}

fn one_impl(ir: &Ir, index: usize) -> TokenStream {
    let ApiSchema { name, contents, links } = &ir.api_schemas[index];
    let text = contents.to_string();
    let links = links.iter().map(|link| {
        let pointer = &link.pointer;
        let target = implementor(ir, link.target);
        quote!((#pointer, SchemaGenerator::subschema_for::<#target>))
    });
    let implementor = implementor(ir, index);

    // schemars takes types with one id for the same type, so the id has the first module's name too.
    let first_module = ir.modules.first().map_or("", |module| &module.name);
    let id = format!("::{first_module}#{index}");
    quote! {
        impl JsonSchema for #implementor {
            fn schema_name() -> Cow<'static, str> { Cow::Borrowed(#name) }
            fn schema_id() -> Cow<'static, str> { Cow::Borrowed(concat!(module_path!(), #id)) }
            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                linked(#text, &[#(#links),*], generator)
            }
        }
    }
}

/// The impls for the types of `exact`, which a crate can have only if that module is its own.
pub(super) fn impls_for_exact(schemars: &TokenStream) -> TokenStream {
    let schemas = [
        ("Bytes", quote!({ "type": "string", "contentEncoding": "base64" })),
        ("Never", quote!(false)),
        ("Number", quote!({ "type": "number" })),
        ("Value", quote!(true)),
    ];
    let impls = schemas.into_iter().map(|(name, schema)| {
        let implementor = ident(name);
        quote! {
            impl #schemars::JsonSchema for exact::#implementor {
                fn inline_schema() -> bool { true }
                fn schema_name() -> ::std::borrow::Cow<'static, str> { #name.into() }
                fn json_schema(_: &mut #schemars::SchemaGenerator) -> #schemars::Schema {
                    #schemars::json_schema!(#schema)
                }
            }
        }
    });
    impls.collect()
}
