//! [`Writer`], which writes the code of one type, and the helpers that every sort of type uses.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, quote};

use super::derives::Derives;
use super::layout::Layout;
use super::rust_type::RustType;
use super::{doc, ident};
use crate::ir::{Address, Ir, Notes, Type, TypeId};

/// Writes the code of one type.
pub(super) struct Writer<'a> {
    pub ir: &'a Ir,
    pub layout: &'a Layout,
    pub derives: &'a Derives,
    pub id: TypeId,
    /// The type that is being written.
    pub named: &'a Type,
    pub name: Ident,
    /// The type's entry in the `layout`.
    pub parts: &'a [RustType],
    /// Whether the type's crate validates only with the feature `validate`.
    pub has_optional_validation: bool,
}

/// The code that differs between structs, enums and newtypes.
pub(super) struct Pieces {
    /// The `struct` or `enum` item, with the attributes that only its sort has.
    pub item: TokenStream,
    /// The contents of its inherent impl.
    pub methods: TokenStream,
    /// Its trait impls.
    pub impls: TokenStream,
    /// The body of `exact::Read::read`, whose parameter is `json`.
    pub read: TokenStream,
}

/// The doc comment and the other attributes that `notes` call for.
pub(super) fn annotations(notes: &Notes) -> TokenStream {
    let docs = doc(notes.description.as_deref().unwrap_or_default());
    let deprecated = deprecation(notes);
    quote!(#docs #deprecated)
}

pub(super) fn deprecation(notes: &Notes) -> Option<TokenStream> {
    notes.is_deprecated.then(|| quote!(#[deprecated]))
}

/// The expression by which generated code names a subschema to `SCHEMA`.
pub(super) fn address(Address { document, pointer }: &Address) -> TokenStream {
    let document = Literal::usize_unsuffixed(*document);
    quote!((#document, #pointer))
}

impl<'a> Writer<'a> {
    pub(super) fn new(
        ir: &'a Ir,
        layout: &'a Layout,
        derives: &'a Derives,
        id: TypeId,
        has_optional_validation: bool,
    ) -> Self {
        let named = &ir.types[id];
        let name = ident(&named.name);
        Self { ir, layout, derives, id, named, name, parts: &layout[id], has_optional_validation }
    }

    /// The `From` impls that make this type from a `held` value, by calling the constructor `wrap`.
    /// If the value is held in a box, the conversion makes the box.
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
            // Every type is `From` itself already.
            RustType::Box(inner) if **inner == RustType::Named(self.id) => quote!(),
            RustType::Box(inner) => from(self.spell(inner), quote!(Box::new(value))),
            RustType::String => {
                let from_string = from(quote!(String), quote!(value));
                let from_str = from(quote!(&str), quote!(value.to_owned()));
                quote!(#from_string #from_str)
            }
            RustType::Number => {
                let from_number = from(quote!(exact::Number), quote!(value));
                let from_integer = from(quote!(i128), quote!(value.into()));
                quote!(#from_number #from_integer)
            }
            held => from(self.spell(held), quote!(value)),
        }
    }

    /// `rust_type` as it is written in this type's module.
    pub(super) fn spell(&self, rust_type: &RustType) -> TokenStream {
        self.spell_with(rust_type, &|_| None)
    }

    /// The type whose `exact::Read` reads a `rust_type`. It is the type itself, except that
    /// `exact::Foreign` stands in for each type of the user's.
    pub(super) fn reader(&self, rust_type: &RustType) -> TokenStream {
        self.spell_with(rust_type, &|part| {
            matches!(part, RustType::Foreign(_)).then(|| quote!(exact::Foreign))
        })
    }

    /// The attribute that a field needs if its type has an `i128`, which `exact::Write` must write.
    pub(super) fn serialize_with(&self, rust_type: &RustType) -> Option<TokenStream> {
        if !rust_type.has_i128() {
            return None;
        }
        let writer =
            self.spell_with(rust_type, &|part| (!part.has_i128()).then(|| quote!(exact::Plain)));
        let path = format!("<{} as exact::Write<_>>::write", writer.to_string().replace(' ', ""));
        Some(quote!(#[serde(serialize_with = #path)]))
    }

    /// `rust_type` as it is written, except for the parts for which `instead` gives something.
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
            RustType::Bytes => quote!(exact::Bytes),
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

    /// The path to the type `id` from this type's module.
    pub(super) fn path_to(&self, id: TypeId) -> TokenStream {
        let ir = self.ir;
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
