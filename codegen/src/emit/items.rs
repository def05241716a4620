//! Finishes the items that typify laid out: names, docs, and lossless conversion both ways.

use conformkit_suite::Problem;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};

use super::{doc, layout};
use crate::identifiers::{Scope, camel, ident, snake};
use crate::model::Model;
use crate::shape::{Arm, Definition, Fact, Field, ModuleId, NamedType, Shape, Variant};

/// The body of each module. `exact` is the path of the support module.
pub(crate) fn modules(model: &Model, exact: &TokenStream) -> Result<Vec<TokenStream>, Problem> {
    let types = &model.shaper.types;
    let mut finished: Vec<Vec<(&NamedType, Finished)>> =
        model.shaper.modules.iter().map(|_| Vec::new()).collect();
    for (id, (named, mut item)) in types.iter().zip(layout::lay_out(types)?).enumerate() {
        RealNames { model, from: named.module }.visit_item_mut(&mut item);
        let is_root = model.modules.get(named.module).is_some_and(|module| module.root == id);
        finished[named.module].push((named, finish(named, &item, is_root)));
    }
    let bodies = finished.into_iter().enumerate().map(|(index, mut items)| {
        items.sort_by_key(|(named, _)| (named.name != "Root", &named.name));
        let has_unions =
            items.iter().any(|(named, _)| matches!(named.definition, Definition::Union(..)));
        let schema = match model.modules.get(index).map(|module| ident(&module.name)) {
            Some(name) => quote!(use super::__schemas::#name as SCHEMA;),
            None if has_unions => quote!(
                static SCHEMA: exact::Schema = exact::Schema::new(&[]);
            ),
            None => quote!(),
        };
        let definitions = items.iter().map(|(_, item)| &item.definition);
        let conversions = items.iter().map(|(_, item)| &item.conversions);
        quote! {
            use #exact;
            #schema
            #(#definitions)*
            #(#conversions)*
        }
    });
    Ok(bodies.collect())
}

struct RealNames<'a> {
    model: &'a Model,
    from: ModuleId,
}

impl VisitMut for RealNames<'_> {
    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        visit_mut::visit_path_mut(self, path);
        if let Some(named) = path
            .get_ident()
            .and_then(layout::placeholder_id)
            .and_then(|id| self.model.shaper.types.get(id))
        {
            let name = ident(&named.name);
            *path = match self.model.modules.get(named.module).map(|module| ident(&module.name)) {
                _ if named.module == self.from => name.into(),
                Some(module) => syn::parse_quote!(super::#module::#name),
                None => syn::parse_quote!(super::#name),
            };
        } else if let Some(last) = path.segments.last().filter(|_| path.segments[0].ident == "std")
        {
            *path = last.clone().into();
        }
    }
}

struct Finished {
    definition: TokenStream,
    conversions: TokenStream,
}

/// The parts of an item that differ between structs, enums and newtypes.
struct Parts {
    attributes: TokenStream,
    item: TokenStream,
    from_value: TokenStream,
    more_impls: TokenStream,
}

fn finish(named: &NamedType, item: &syn::Item, is_root: bool) -> Finished {
    let name = ident(&named.name);
    let types: Vec<TokenStream> = match item {
        syn::Item::Struct(item) => {
            item.fields.iter().map(|field| field.ty.to_token_stream()).collect()
        }
        syn::Item::Enum(item) => item.variants.iter().map(payload).collect(),
        _ => Vec::new(),
    };
    let Parts { attributes, item, from_value, more_impls } = match &named.definition {
        Definition::Struct { fields, rest } => record(&name, fields, rest.is_some(), &types),
        Definition::Strings(strings) => string_enum(&name, strings),
        Definition::Union(variants, arms) => union(&name, variants, arms, &types),
        Definition::Newtype(shape) => newtype(&name, shape, &quote!(#(#types)*)),
    };
    let mut docs = doc(named.description.as_deref().unwrap_or_default());
    if is_root {
        let gap = (!docs.is_empty()).then(|| quote!(#[doc = ""]));
        docs = quote!(#docs #gap #[doc = " Deserializing this checks the document against the whole schema."]);
    }
    let deserialize =
        if is_root { quote!(SCHEMA.deserialize(from)) } else { quote!(exact::deserialize(from)) };
    Finished {
        definition: quote! {
            #docs
            #[derive(Clone, Debug, PartialEq, Eq, exact::serde::Serialize)]
            #[serde(crate = "exact::serde")]
            #attributes
            #item
        },
        conversions: quote! {
            #more_impls
            impl exact::FromValue for #name {
                fn from_value(value: exact::Value) -> exact::Result<Self> { #from_value }
            }
            impl<'de> exact::serde::Deserialize<'de> for #name {
                fn deserialize<_D: exact::serde::Deserializer<'de>>(from: _D) -> ::std::result::Result<Self, _D::Error> {
                    #deserialize
                }
            }
        },
    }
}

/// typify spreads a tuple over the variant's fields.
fn payload(variant: &syn::Variant) -> TokenStream {
    let types = variant.fields.iter().map(|field| &field.ty);
    if variant.fields.len() == 1 { quote!(#(#types)*) } else { quote!((#(#types),*)) }
}

fn record(name: &Ident, fields: &[Field], has_rest: bool, types: &[TokenStream]) -> Parts {
    let mut scope = Scope::default();
    let names = scope
        .take_all(&fields.iter().map(|field| field.member.as_str()).collect::<Vec<_>>(), snake);
    let (mut declarations, mut reads) = (Vec::new(), Vec::new());
    for ((field, field_name), ty) in fields.iter().zip(&names).zip(types) {
        let (member, docs, field_ident) = (
            &field.member,
            doc(field.description.as_deref().unwrap_or_default()),
            ident(field_name),
        );
        let rename = (member != field_name).then(|| quote!(#[serde(rename = #member)]));
        if field.is_required {
            declarations.push(quote!(#docs #rename pub #field_ident: #ty));
            reads.push(quote!(#field_ident: members.required(#member)?));
        } else {
            declarations.push(quote!(#docs #rename #[serde(skip_serializing_if = "Option::is_none")] pub #field_ident: Option<#ty>));
            reads.push(quote!(#field_ident: members.optional(#member)?));
        }
    }
    let build = if let Some(ty) = types.last().filter(|_| has_rest) {
        let rest =
            ident(&scope.take("extra").unwrap_or_else(|| scope.take_numbered("extra_members")));
        declarations.push(quote!(#[doc = " The members that have no field of their own."] #[serde(flatten)] pub #rest: #ty));
        quote!(Ok(Self { #(#reads,)* #rest: members.rest()? }))
    } else {
        quote!(let read = Self { #(#reads),* }; members.end(read))
    };
    let mutable = (!fields.is_empty()).then(|| quote!(mut));
    Parts {
        attributes: if fields.iter().any(|field| field.is_required) {
            quote!()
        } else {
            quote!(#[derive(Default)])
        },
        item: quote!(pub struct #name { #(#declarations),* }),
        from_value: quote!(let #mutable members = exact::Members::of(value)?; #build),
        more_impls: quote!(),
    }
}

fn string_enum(name: &Ident, strings: &[(String, Option<String>)]) -> Parts {
    let texts: Vec<&str> = strings.iter().map(|(text, _)| text.as_str()).collect();
    let variants: Vec<Ident> =
        Scope::reserving(&["ALL"]).take_all(&texts, camel).iter().map(|name| ident(name)).collect();
    let docs =
        strings.iter().map(|(_, description)| doc(description.as_deref().unwrap_or_default()));
    let (default, is_default) = if texts.len() == 1 {
        (quote!(, Default), quote!(#[default]))
    } else {
        (quote!(), quote!())
    };
    Parts {
        attributes: quote!(#[derive(Copy, Hash, PartialOrd, Ord #default)]),
        item: quote!(pub enum #name { #(#docs #is_default #[serde(rename = #texts)] #variants),* }),
        from_value: quote!(exact::variant(&value, Self::ALL, Self::as_str)),
        more_impls: quote! {
            impl #name {
                /// Every variant.
                pub const ALL: &[Self] = &[#(Self::#variants),*];
                /// The string that it stands for.
                pub const fn as_str(self) -> &'static str {
                    match self { #(Self::#variants => #texts),* }
                }
            }
            impl ::std::fmt::Display for #name {
                fn fmt(&self, formatter: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                    formatter.pad(self.as_str())
                }
            }
        },
    }
}

fn union(name: &Ident, variants: &[Variant], arms: &[Arm], types: &[TokenStream]) -> Parts {
    let names: Vec<Ident> = variants.iter().map(|variant| ident(&variant.name)).collect();
    let docs =
        variants.iter().map(|variant| doc(variant.description.as_deref().unwrap_or_default()));
    let patterns = (0..variants.len()).map(|index| {
        if index + 1 == variants.len() {
            quote!(_)
        } else {
            Literal::usize_unsuffixed(index).to_token_stream()
        }
    });
    let arms = arms.iter().map(|Arm { variant, facts, branches }| {
        let (variant, facts) = (Literal::usize_unsuffixed(*variant), facts.iter().map(fact));
        let branches = branches.iter().map(|(uri, pointer)| quote!((#uri, #pointer)));
        quote!(exact::Arm { variant: #variant, facts: &[#(exact::Fact::#facts),*], branches: &[#(#branches),*] })
    });
    Parts {
        attributes: quote!(#[serde(untagged)]),
        item: quote!(pub enum #name { #(#docs #names(#types)),* }),
        from_value: quote! {
            const ARMS: &[exact::Arm] = &[#(#arms),*];
            match SCHEMA.choose(&value, ARMS)? {
                #(#patterns => exact::FromValue::from_value(value).map(Self::#names)),*
            }
        },
        more_impls: quote!(),
    }
}

fn fact(fact: &Fact) -> TokenStream {
    match fact {
        Fact::Is(type_name) => quote!(Is(#type_name)),
        Fact::Has(name) => quote!(Has(#name)),
        Fact::Lacks(name) => quote!(Lacks(#name)),
        Fact::MemberIs(name, types) => quote!(MemberIs(#name, &[#(#types),*])),
        Fact::MemberIn(name, values) => quote!(MemberIn(#name, &[#(#values),*])),
        Fact::MemberNotIn(name, values) => quote!(MemberNotIn(#name, &[#(#values),*])),
    }
}

fn newtype(name: &Ident, shape: &Shape, ty: &TokenStream) -> Parts {
    let deref = quote! {
        impl ::std::ops::Deref for #name {
            type Target = #ty;
            fn deref(&self) -> &#ty { &self.0 }
        }
    };
    Parts {
        attributes: quote!(#[serde(transparent)]),
        item: quote!(pub struct #name(pub #ty);),
        from_value: quote!(exact::FromValue::from_value(value).map(Self)),
        // A newtype that derefs to a box of itself would send the compiler round in circles.
        more_impls: if *shape == Shape::Never || ty.to_string().starts_with("Box") {
            quote!()
        } else {
            deref
        },
    }
}
