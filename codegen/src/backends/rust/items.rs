//! The items of each module: what all types have in common.

use conformkit_suite::Result;
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};

use super::derives::Derives;
use super::layout::lay_out;
use super::replacements::Replacements;
use super::rust_type::RustType;
use super::{doc, ident};
use crate::ir::{Address, Body, Ir, ModuleId, Notes, Role, Type, TypeId};
use crate::settings::Settings;

/// The types of an IR, laid out.
pub(crate) struct Items<'a> {
    pub(super) ir: &'a Ir,
    /// As [`lay_out`] gives them.
    pub(super) parts: Vec<Vec<RustType>>,
    pub(super) derives: Derives,
}

/// Writes the code of one type.
pub(super) struct Writer<'a> {
    pub items: &'a Items<'a>,
    pub id: TypeId,
    pub named: &'a Type,
    pub name: proc_macro2::Ident,
    pub parts: &'a [RustType],
}

/// What differs between structs, enums and newtypes.
pub(super) struct Pieces {
    /// With its own attributes.
    pub item: TokenStream,
    pub methods: TokenStream,
    pub more_impls: TokenStream,
    /// The body of `read`, which is given `json`.
    pub read: TokenStream,
}

impl<'a> Items<'a> {
    pub(crate) fn of(ir: &'a Ir, settings: &Settings) -> Result<Self> {
        let parts = lay_out(ir, &Replacements::of(settings)?)?;
        Ok(Self { ir, derives: Derives::of(ir, &parts, settings)?, parts })
    }

    /// The body of a module; `None` is that of the inputs. `exact` is the path of the support module.
    pub(crate) fn module(&self, module: Option<ModuleId>, exact: &TokenStream) -> TokenStream {
        let ids = self.ir.types_of(module);
        let has_unions = ids.iter().any(|id| matches!(self.ir.types[*id].body, Body::Union { .. }));
        let schema = match module.map(|module| ident(&self.ir.modules[module].name)) {
            Some(name) => quote!(use super::__schemas::#name as SCHEMA;),
            None if has_unions => quote!(
                static SCHEMA: exact::Schema = exact::Schema::new(&[], false);
            ),
            None => quote!(),
        };
        let write = |id: TypeId| {
            let named = &self.ir.types[id];
            Writer { items: self, id, named, name: ident(&named.name), parts: &self.parts[id] }
                .write()
        };
        let (definitions, impls): (Vec<_>, Vec<_>) = ids.into_iter().map(write).unzip();
        quote!(use #exact; #schema #(#definitions)* #(#impls)*)
    }
}

/// The doc comment and the other attributes that `notes` call for.
pub(super) fn annotations(notes: &Notes) -> TokenStream {
    let docs = doc(notes.description.as_deref().unwrap_or_default());
    let deprecated = notes.is_deprecated.then(|| quote!(#[deprecated]));
    quote!(#docs #deprecated)
}

pub(super) fn place(Address { document, pointer }: &Address) -> TokenStream {
    let document = Literal::usize_unsuffixed(*document);
    quote!((#document, #pointer))
}

impl Writer<'_> {
    /// Its definition, and its impls.
    fn write(&self) -> (TokenStream, TokenStream) {
        if let (Role::Output, Body::Newtype(_)) = (self.named.role, &self.named.body) {
            // An implementation then returns a plain `String`, say, with nothing to wrap it in.
            let (docs, name, plain) =
                (annotations(&self.named.notes), &self.name, self.spell(&self.parts[0]));
            return (quote!(#docs pub type #name = #plain;), quote!());
        }
        let Pieces { item, methods, more_impls, read } = match &self.named.body {
            Body::Struct { fields, rest } => self.record(fields, rest.as_ref()),
            Body::Strings(words) => self.strings(words),
            Body::Union { variants, arms } => self.union(variants, arms),
            Body::Newtype(_) => self.newtype(),
        };
        let (name, mut notes) = (&self.name, self.named.notes.clone());
        let mut deserialize = quote!(exact::deserialize(from));
        if self.named.role == Role::Root {
            let own = notes.description.unwrap_or_default();
            let checks = "Deserializing this checks the document against the whole schema.";
            notes.description = Some(format!("{}\n\n{checks}", own.trim()));
            deserialize = quote!(SCHEMA.deserialize(from));
        }
        let (annotations, derives, checks) =
            (annotations(&notes), self.items.derives.attribute(self.id), self.checks());
        let own_impl = (!methods.is_empty() || !checks.is_empty())
            .then(|| quote!(impl #name { #methods #checks }));
        let impls = quote! {
            #own_impl
            #more_impls
            impl exact::Read for #name {
                fn read(json: exact::Json<'_>) -> exact::Result<Self> { #read }
            }
            impl<'de> exact::serde::Deserialize<'de> for #name {
                fn deserialize<_D: exact::serde::Deserializer<'de>>(from: _D) -> ::std::result::Result<Self, _D::Error> {
                    #deserialize
                }
            }
        };
        (quote!(#annotations #derives #[serde(crate = "exact::serde")] #item), impls)
    }

    /// The methods that ask its subschema. They are inline so that only those in use are compiled.
    fn checks(&self) -> TokenStream {
        let is_top = matches!(self.named.role, Role::Root | Role::Definition);
        let can_be_invalid = is_top || !matches!(self.named.body, Body::Strings(_));
        let Some(place) = self.named.subschema.as_ref().filter(|_| can_be_invalid).map(place)
        else {
            return quote!();
        };
        let source = self.named.notes.source.as_deref().unwrap_or_default();
        let docs = doc(&format!("Checks it against `{source}`."));
        let from_json = is_top.then(|| {
            quote! {
                /// Reads JSON text, if the schema of this type accepts it.
                #[inline]
                pub fn from_json(text: &str) -> exact::Result<Self> { SCHEMA.parse(#place, text) }
            }
        });
        quote! {
            #docs
            #[inline]
            pub fn validate(&self) -> exact::Result<()> { SCHEMA.validate(#place, self) }
            #from_json
        }
    }

    fn newtype(&self) -> Pieces {
        let (name, inner) = (&self.name, &self.parts[0]);
        let (rust_type, reader, care) = (self.spell(inner), self.reader(inner), self.care(inner));
        // A newtype that derefs to a box of itself would send the compiler round in circles.
        let deref = (!matches!(inner, RustType::Never | RustType::Box(_))).then(|| {
            quote! {
                impl ::std::ops::Deref for #name {
                    type Target = #rust_type;
                    fn deref(&self) -> &#rust_type { &self.0 }
                }
            }
        });
        let is_scalar = matches!(
            inner,
            RustType::String | RustType::Number | RustType::Integer(_) | RustType::Bool
        );
        let display = is_scalar.then(|| {
            quote! {
                impl ::std::fmt::Display for #name {
                    #[inline]
                    fn fmt(&self, formatter: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                        ::std::fmt::Display::fmt(&self.0, formatter)
                    }
                }
            }
        });
        let conversions = self.conversions_from(inner, &quote!(Self));
        Pieces {
            item: quote!(#[serde(transparent)] pub struct #name(#care pub #rust_type);),
            methods: quote!(),
            more_impls: quote!(#deref #display #conversions),
            read: quote!(<#reader as exact::Read<_>>::read(json).map(Self)),
        }
    }

    /// `From` for what `wrap` takes, which has the type `held`. A box is made by the conversion.
    pub(super) fn conversions_from(&self, held: &RustType, wrap: &TokenStream) -> TokenStream {
        let from = |given: TokenStream, value: TokenStream| {
            let name = &self.name;
            quote! {
                impl ::std::convert::From<#given> for #name {
                    #[inline]
                    fn from(value: #given) -> Self { #wrap(#value) }
                }
            }
        };
        match held {
            RustType::Never => quote!(),
            RustType::Box(inner) if **inner == RustType::Named(self.id) => quote!(),
            RustType::Box(inner) => from(self.spell(inner), quote!(Box::new(value))),
            RustType::String => TokenStream::from_iter([
                from(quote!(String), quote!(value)),
                from(quote!(&str), quote!(value.to_owned())),
            ]),
            RustType::Number => TokenStream::from_iter([
                from(quote!(exact::Number), quote!(value)),
                from(quote!(i128), quote!(value.into())),
            ]),
            held => from(self.spell(held), quote!(value)),
        }
    }

    /// `rust_type` as it is written in this type's module.
    pub(super) fn spell(&self, rust_type: &RustType) -> TokenStream {
        self.spell_with(rust_type, &|_| None)
    }

    /// What stands for `rust_type` in `exact::Read`.
    pub(super) fn reader(&self, rust_type: &RustType) -> TokenStream {
        self.spell_with(rust_type, &|part| {
            matches!(part, RustType::Foreign(_)).then(|| quote!(exact::Foreign))
        })
    }

    /// The attribute of a field whose type has an `i128`, which is written by `exact::Write`.
    pub(super) fn care(&self, rust_type: &RustType) -> Option<TokenStream> {
        let is_wide = |part: &RustType| part.all().contains(&&RustType::Integer("i128".to_owned()));
        is_wide(rust_type).then(|| {
            let writer =
                self.spell_with(rust_type, &|part| (!is_wide(part)).then(|| quote!(exact::Plain)));
            let writer = writer.to_string().replace(' ', "");
            let path = format!("<{writer} as exact::Write<_>>::write");
            quote!(#[serde(serialize_with = #path)])
        })
    }

    /// `instead` may give something else for any part.
    fn spell_with(
        &self,
        rust_type: &RustType,
        instead: &dyn Fn(&RustType) -> Option<TokenStream>,
    ) -> TokenStream {
        let within = |outer: TokenStream, inner: &RustType| {
            let inner = self.spell_with(inner, instead);
            quote!(#outer #inner>)
        };
        instead(rust_type).unwrap_or_else(|| match rust_type {
            RustType::Unit => quote!(()),
            RustType::Bool => quote!(bool),
            RustType::Number => quote!(exact::Number),
            RustType::String => quote!(String),
            RustType::Bytes => quote!(conformkit::Bytes),
            RustType::Value => quote!(exact::Value),
            RustType::Never => quote!(exact::Never),
            RustType::Integer(path) | RustType::Foreign(path) => path.parse().unwrap_or_default(),
            RustType::Named(id) => self.path_to(*id),
            RustType::Option(inner) => within(quote!(Option<), inner),
            RustType::Box(inner) => within(quote!(Box<), inner),
            RustType::Vec(inner) => within(quote!(Vec<), inner),
            RustType::Map(inner) => within(quote!(exact::Map < String,), inner),
            RustType::Tuple(items) => {
                let items = items.iter().map(|item| self.spell_with(item, instead));
                quote!((#(#items),*))
            }
        })
    }

    pub(super) fn path_to(&self, id: TypeId) -> TokenStream {
        let ir = self.items.ir;
        let name = ident(&ir.types[id].name);
        match ir.types[id].module {
            module if module == self.named.module => name.into_token_stream(),
            Some(module) => {
                let module = ident(&ir.modules[module].name);
                quote!(super::#module::#name)
            }
            None => quote!(super::#name),
        }
    }
}
