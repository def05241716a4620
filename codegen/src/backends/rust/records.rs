//! Structs: their fields, how they are read, and the methods that build them.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::derives::is_constant;
use super::items::{Pieces, Writer, annotations};
use super::rust_type::RustType;
use super::{doc, ident};
use crate::identifiers::Scope;
use crate::ir::{Body, Field, Rest};

/// A field with the type of its value, which an optional field has in an `Option`.
struct Typed<'a> {
    field: &'a Field,
    name: Ident,
    rust_type: &'a RustType,
}

/// The field for undeclared members, with the type of each.
struct Others<'a> {
    name: Ident,
    map: &'a RustType,
    member: &'a RustType,
}

impl Writer<'_> {
    pub(super) fn record(&self, fields: &[Field], rest: Option<&Rest>) -> Pieces {
        let typed = fields.iter().zip(self.parts);
        let fields = Vec::from_iter(typed.map(|(field, rust_type)| Typed {
            field,
            name: ident(&field.name),
            rust_type,
        }));
        let others = match (rest, self.parts.last()) {
            (Some(rest), Some(map @ RustType::Map(member))) => {
                Some(Others { name: ident(&rest.name), map, member })
            }
            _ => None,
        };
        let declarations = fields.iter().map(|field| self.declaration(field));
        let last = others.iter().map(|Others { name, map, .. }| {
            let (care, map) = (self.care(map), self.spell(map));
            quote!(#[doc = " The members that have no field of their own."] #[serde(flatten)] #care pub #name: #map)
        });
        let (name, declarations) = (&self.name, declarations.chain(last));
        let mut methods = self.constructor(&fields, others.as_ref());
        let mut scope = Scope::default();
        for field in fields.iter().filter(|typed| !typed.field.is_required) {
            methods.extend(self.setter(field, &mut scope));
            methods.extend(self.accessor(field, &mut scope));
        }
        Pieces {
            item: quote!(pub struct #name { #(#declarations),* }),
            methods,
            more_impls: quote!(),
            read: self.read_record(&fields, others.as_ref()),
        }
    }

    fn declaration(&self, Typed { field, name, rust_type }: &Typed<'_>) -> TokenStream {
        let (member, annotations) = (&field.member, annotations(&field.notes));
        let rename = (*member != field.name).then(|| quote!(#[serde(rename = #member)]));
        let (skip, rust_type) = match field.is_required {
            true => (quote!(), (*rust_type).clone()),
            false => (
                quote!(#[serde(skip_serializing_if = "Option::is_none")]),
                RustType::Option(Box::new((*rust_type).clone())),
            ),
        };
        let (care, rust_type) = (self.care(&rust_type), self.spell(&rust_type));
        quote!(#annotations #rename #skip #care pub #name: #rust_type)
    }

    /// There is one early return, however many fields there are. With one for each, the code that
    /// drops what has been read so far would grow with their square.
    fn read_record(&self, fields: &[Typed<'_>], others: Option<&Others<'_>>) -> TokenStream {
        let (start, otherwise, end) = match others {
            Some(Others { name, member, .. }) => {
                let reader = self.reader(member);
                (
                    quote!(let mut others = exact::Map::default();),
                    quote!(member.keep::<#reader, _>(&mut others)),
                    quote!(#name: others),
                )
            }
            None => (quote!(), quote!(member.refuse()), quote!()),
        };
        if fields.is_empty() {
            return quote!(#start for member in json.members()? { #otherwise?; } Ok(Self { #end }));
        }
        let positions = Vec::from_iter((0..fields.len()).map(Literal::usize_unsuffixed));
        let types = fields.iter().map(|typed| self.spell(typed.rust_type));
        let fills = fields.iter().map(|Typed { rust_type, .. }| {
            let reader = self.reader(rust_type);
            let is_own = !rust_type.all().iter().any(|part| matches!(part, RustType::Foreign(_)));
            if is_own { quote!(fill) } else { quote!(fill_as::<#reader, _>) }
        });
        let members = fields.iter().map(|typed| &typed.field.member);
        let nothing = fields.iter().map(|_| quote!(None));
        let values =
            fields.iter().zip(&positions).map(|(Typed { field, name, .. }, position)| match field
                .is_required
            {
                true => quote!(#name: exact::present(found.#position)),
                false => quote!(#name: found.#position),
            });
        let required = fields.iter().zip(&positions).filter(|(typed, _)| typed.field.is_required);
        let required = Vec::from_iter(required.map(|(typed, position)| {
            let member = &typed.field.member;
            quote!((#member, found.#position.is_some()))
        }));
        let require = (!required.is_empty()).then(|| quote!(exact::require(&[#(#required),*])?;));
        quote! {
            let mut found: (#(Option<#types>,)*) = (#(#nothing,)*);
            #start
            for member in json.members()? {
                match member.name {
                    #(#members => member.#fills(&mut found.#positions),)*
                    _ => #otherwise,
                }?;
            }
            #require
            Ok(Self { #(#values,)* #end })
        }
    }

    /// The type of a parameter, and what turns its value into a `rust_type`. A number or a list
    /// is taken as it is, so that the type of a literal can be inferred.
    fn parameter(&self, rust_type: &RustType) -> (TokenStream, TokenStream) {
        let spelled = self.spell(rust_type);
        let converts = match rust_type {
            RustType::Named(id) => !matches!(self.items.ir.types[*id].body, Body::Struct { .. }),
            RustType::String | RustType::Number | RustType::Value => true,
            RustType::Box(_) | RustType::Option(_) => true,
            _ => false,
        };
        if converts {
            (quote!(impl ::std::convert::Into<#spelled>), quote!(.into()))
        } else {
            (spelled, quote!())
        }
    }

    /// A struct with no required field has `Default` instead.
    fn constructor(&self, fields: &[Typed<'_>], others: Option<&Others<'_>>) -> TokenStream {
        let is_impossible = |typed: &Typed<'_>| *typed.rust_type == RustType::Never;
        if fields.iter().all(|typed| !typed.field.is_required) || fields.iter().any(is_impossible) {
            return quote!();
        }
        let (mut parameters, mut values) = (Vec::new(), Vec::new());
        for Typed { field, name, rust_type } in fields {
            values.push(if !field.is_required {
                quote!(#name: None)
            } else if is_constant(self.items.ir, rust_type) {
                let constant = self.spell(rust_type);
                quote!(#name: #constant::default())
            } else {
                let (parameter, conversion) = self.parameter(rust_type);
                parameters.push((field.rank, quote!(#name: #parameter)));
                if conversion.is_empty() { quote!(#name) } else { quote!(#name: #name #conversion) }
            });
        }
        values.extend(others.map(|Others { name, .. }| quote!(#name: exact::Map::default())));
        parameters.sort_by_key(|(rank, _)| *rank);
        let parameters = parameters.into_iter().map(|(_, parameter)| parameter);
        quote! {
            /// One that has only its required members.
            #[inline]
            pub fn new(#(#parameters),*) -> Self { Self { #(#values),* } }
        }
    }

    fn setter(
        &self,
        Typed { field, name, rust_type }: &Typed<'_>,
        scope: &mut Scope,
    ) -> TokenStream {
        let method = format_ident!(
            "{}",
            scope.take_numbered(&format!("with_{}", field.name.trim_matches('_')))
        );
        let (given, is_nullable) = match rust_type {
            RustType::Option(inner) => (&**inner, true),
            _ => (*rust_type, false),
        };
        let (docs, (parameter, conversion)) =
            (doc(&format!("Sets `{}`.", field.name)), self.parameter(given));
        let value =
            if is_nullable { quote!(Some(value #conversion)) } else { quote!(value #conversion) };
        let deprecated = field.notes.is_deprecated.then(|| quote!(#[deprecated]));
        quote! {
            #docs
            #deprecated
            #[inline]
            #[must_use]
            pub fn #method(mut self, value: #parameter) -> Self { self.#name = Some(#value); self }
        }
    }

    /// `None` if the schema gives no default that the field's type can hold.
    fn accessor(
        &self,
        Typed { field, name, rust_type }: &Typed<'_>,
        scope: &mut Scope,
    ) -> Option<TokenStream> {
        let default = field.default.as_ref().filter(|_| **rust_type != RustType::Unit)?;
        let (result, body) = match (rust_type, default.as_str()) {
            (RustType::String, Some(text)) => {
                (quote!(&str), quote!(self.#name.as_deref().unwrap_or(#text)))
            }
            _ => {
                let literal = self.literal(rust_type, default)?;
                let given = if self.items.derives.is_copy(rust_type) {
                    quote!(*given)
                } else {
                    quote!(given.clone())
                };
                (
                    self.spell(rust_type),
                    quote!(match &self.#name { Some(given) => #given, None => #literal }),
                )
            }
        };
        let method =
            scope.take_numbered(&format!("{}_or_default", field.name.trim_end_matches('_')));
        let (method, docs) = (
            format_ident!("{method}"),
            doc(&format!("`{}`, or else the schema's default.", field.name)),
        );
        let deprecated = field.notes.is_deprecated.then(|| quote!(#[deprecated]));
        Some(quote!(#docs #deprecated #[inline] pub fn #method(&self) -> #result { #body }))
    }
}
