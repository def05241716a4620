//! Writes a schema's default as a Rust expression.

use conformkit_suite::exact::{Map, Value};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::ident;
use super::rust_type::{RustType, integer_range};
use super::writer::Writer;
use crate::ir::{Body, Fact, Field, Rest, TypeId};

impl Writer<'_> {
    /// An expression of type `rust_type` for `value`. It is `None` if the value does not fit, or if
    /// only the validator could tell its variant.
    pub(super) fn literal(&self, rust_type: &RustType, value: &Value) -> Option<TokenStream> {
        let wrapped = |wrapper: TokenStream, inner| {
            self.literal(inner, value).map(|inner| quote!(#wrapper(#inner)))
        };
        Some(match (rust_type, value) {
            (RustType::Unit, Value::Null) => quote!(()),
            (RustType::Option(_), Value::Null) => quote!(None),
            (RustType::Option(inner), _) => wrapped(quote!(Some), inner)?,
            (RustType::Box(inner), _) => wrapped(quote!(Box::new), inner)?,
            (RustType::Bool, Value::Bool(flag)) => quote!(#flag),
            (RustType::String, Value::String(text)) => quote!(#text.to_owned()),
            (RustType::Integer(name), Value::Number(number)) => {
                let (min, max) = integer_range(name)?;
                let whole = number.as_integer().filter(|whole| (min..=max).contains(whole))?;
                let whole = Literal::i128_unsuffixed(whole);
                quote!(#whole)
            }
            (RustType::Number, Value::Number(_)) | (RustType::Value, _) => {
                let text = value.to_string();
                quote!(#text.parse().unwrap_or_default())
            }
            (RustType::Vec(item), Value::Array(items)) => {
                let items = items
                    .iter()
                    .map(|value| self.literal(item, value))
                    .collect::<Option<Vec<_>>>()?;
                quote!(vec![#(#items),*])
            }
            (RustType::Tuple(types), Value::Array(items)) if types.len() == items.len() => {
                let items = types.iter().zip(items).map(|(item, value)| self.literal(item, value));
                let items = items.collect::<Option<Vec<_>>>()?;
                quote!((#(#items),*))
            }
            (RustType::Map(member), Value::Object(members)) => self.map_literal(member, members)?,
            (RustType::Named(id), _) => self.named_literal(*id, value)?,
            _ => return None,
        })
    }

    fn map_literal(&self, member: &RustType, members: &Map) -> Option<TokenStream> {
        let entry = |(name, value): (&String, &Value)| {
            self.literal(member, value).map(|value| quote!((#name.to_owned(), #value)))
        };
        let entries = members.iter().map(entry).collect::<Option<Vec<_>>>()?;
        Some(if entries.is_empty() {
            quote!(exact::Map::default())
        } else {
            quote!(exact::Map::from_iter([#(#entries),*]))
        })
    }

    fn named_literal(&self, id: TypeId, value: &Value) -> Option<TokenStream> {
        let path = self.path_to(id);
        let parts = &self.layout[id];
        match &self.ir.types[id].body {
            Body::Newtype(_) => self.literal(&parts[0], value).map(|inner| quote!(#path(#inner))),
            Body::Strings(variants) => {
                let text = value.as_str()?;
                let name = ident(&variants.iter().find(|variant| variant.text == text)?.name);
                Some(quote!(#path::#name))
            }
            Body::Union { variants, arms } => {
                let is_of_its_type = |fact: &Fact| *fact == Fact::Is(value.type_name());
                let arm = arms.iter().find(|arm| arm.facts.first().is_none_or(is_of_its_type))?;
                let tests_only_the_type = arm.facts.len() <= 1 && arm.branches.is_empty();
                if !tests_only_the_type {
                    return None;
                }
                let inner = self.literal(&parts[arm.variant], value)?;
                let name = ident(&variants[arm.variant].name);
                Some(quote!(#path::#name(#inner)))
            }
            Body::Struct { fields, rest } => {
                self.struct_literal(id, fields, rest.as_ref(), value.as_object()?)
            }
        }
    }

    fn struct_literal(
        &self,
        id: TypeId,
        fields: &[Field],
        rest: Option<&Rest>,
        members: &Map,
    ) -> Option<TokenStream> {
        let path = self.path_to(id);
        let parts = &self.layout[id];
        if members.is_empty() && fields.iter().all(|field| !field.is_required) {
            return Some(quote!(#path::default()));
        }

        let mut remaining = members.clone();
        let mut values = Vec::new();
        for (field, part) in fields.iter().zip(parts) {
            let value = match remaining.shift_remove(&field.member) {
                Some(value) if field.is_required => self.literal(part, &value)?,
                Some(value) => self.literal(part, &value).map(|value| quote!(Some(#value)))?,
                None if field.is_required => return None,
                None => quote!(None),
            };
            let name = ident(&field.name);
            values.push(quote!(#name: #value));
        }

        if let Some(rest) = rest {
            let name = ident(&rest.name);
            let map = self.literal(parts.last()?, &Value::Object(remaining))?;
            values.push(quote!(#name: #map));
        } else if !remaining.is_empty() {
            return None;
        }
        Some(quote!(#path { #(#values),* }))
    }
}
