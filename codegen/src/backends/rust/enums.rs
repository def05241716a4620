//! Writes an enum: of strings, or of the variants of a union.

use std::collections::HashMap;

use conformkit_suite::exact::Value;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, quote};

use super::ident;
use super::rust_type::RustType;
use super::writer::{Pieces, Writer, address, annotations};
use crate::identifiers::camel;
use crate::ir::{Arm, Fact, StringVariant, Variant};

impl Writer<'_> {
    pub(super) fn string_enum_pieces(&self, strings: &[StringVariant]) -> Pieces {
        let name = &self.name;
        let texts: Vec<&String> = strings.iter().map(|variant| &variant.text).collect();
        let variants: Vec<Ident> = strings.iter().map(|variant| ident(&variant.name)).collect();
        let annotations = strings.iter().map(|variant| annotations(&variant.notes));
        let default = (strings.len() == 1).then(|| quote!(#[default]));

        Pieces {
            item: quote!(pub enum #name { #(#annotations #default #[serde(rename = #texts)] #variants),* }),
            methods: quote! {
                /// Every variant.
                pub const ALL: &[Self] = &[#(Self::#variants),*];
                /// The string that it stands for.
                pub const fn as_str(self) -> &'static str {
                    match self { #(Self::#variants => #texts),* }
                }
            },
            impls: quote! {
                impl ::std::fmt::Display for #name {
                    #[inline]
                    fn fmt(&self, formatter: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                        formatter.pad(self.as_str())
                    }
                }
                impl ::std::str::FromStr for #name {
                    type Err = exact::Error;
                    fn from_str(text: &str) -> exact::Result<Self> {
                        Ok(match text {
                            #(#texts => Self::#variants,)*
                            _ => return Err(exact::unknown_variant(text, Self::ALL)),
                        })
                    }
                }
            },
            read: quote!(json.string()?.parse()),
        }
    }

    pub(super) fn union_pieces(&self, variants: &[Variant], arms: &[Arm]) -> Pieces {
        let name = &self.name;
        let names: Vec<Ident> = variants.iter().map(|variant| ident(&variant.name)).collect();
        let annotations = variants.iter().map(|variant| annotations(&variant.notes));
        let serialize_with = self.parts.iter().map(|part| self.serialize_with(part));
        let types = self.parts.iter().map(|part| self.spell(part));
        let readers = self.parts.iter().map(|part| self.reader(part));
        let has_overlaps = arms.iter().any(|arm| !arm.branches.is_empty());
        let arms = arms.iter().map(arm);
        // The last variant is matched by `_`, which makes the match on a number exhaustive.
        let patterns = (0..variants.len() - 1)
            .map(|index| Literal::usize_unsuffixed(index).into_token_stream())
            .chain([quote!(_)]);
        let read_variant =
            quote!(#(#patterns => <#readers as exact::Read<_>>::read(json).map(Self::#names)),*);
        let read = match has_overlaps {
            true => {
                quote!(SCHEMA.read_overlapping(json, ARMS, |variant| match variant { #read_variant }))
            }
            false => quote!(match exact::choose(json, ARMS)? { #read_variant }),
        };

        Pieces {
            item: quote!(#[serde(untagged)] pub enum #name { #(#annotations #names(#serialize_with #types)),* }),
            methods: self.shared_field_methods(&names),
            impls: self.conversions_to_variants(&names),
            read: quote! {
                const ARMS: &[exact::Arm] = &[#(#arms),*];
                #read
            },
        }
    }

    /// `From` for each type that only one variant holds. A `Value` could belong to any.
    fn conversions_to_variants(&self, names: &[Ident]) -> TokenStream {
        let unboxed = |part: &RustType| self.spell(part.unboxed()).to_string();
        let mut holders: HashMap<String, usize> = HashMap::new();
        for part in self.parts {
            *holders.entry(unboxed(part)).or_default() += 1;
        }

        let mut conversions = TokenStream::new();
        for (part, name) in self.parts.iter().zip(names) {
            if *part != RustType::Value && holders[&unboxed(part)] == 1 {
                conversions.extend(self.conversions_from(part, &quote!(Self::#name)));
            }
        }
        conversions
    }
}

/// An arm as an `exact::Arm`.
fn arm(Arm { variant, facts, branches }: &Arm) -> TokenStream {
    let variant = Literal::usize_unsuffixed(*variant);
    let facts = facts.iter().map(fact);
    let branches = branches.iter().map(address);
    quote!(exact::Arm { variant: #variant, facts: &[#(exact::Fact::#facts),*], branches: &[#(#branches),*] })
}

/// A fact as a variant of `exact::Fact`.
fn fact(fact: &Fact) -> TokenStream {
    match fact {
        Fact::Is(name) => {
            let json_type = json_type(name);
            quote!(Is(#json_type))
        }
        Fact::Has(child) => quote!(Has(#child)),
        Fact::Lacks(child) => quote!(Lacks(#child)),
        Fact::ChildIs(child, names) => {
            let types = names.iter().map(|name| json_type(name));
            quote!(ChildIs(#child, &[#(#types),*]))
        }
        Fact::ChildIn(child, values) => {
            let lists = value_lists(values);
            quote!(ChildIn(#child, #lists))
        }
        Fact::ChildNotIn(child, values) => {
            let lists = value_lists(values);
            quote!(ChildNotIn(#child, #lists))
        }
    }
}

fn json_type(name: &str) -> TokenStream {
    let name = ident(&camel(name));
    quote!(exact::JsonType::#name)
}

/// `values` as two arguments: the strings among them, and the canonical text of the others.
fn value_lists(values: &[Value]) -> TokenStream {
    let strings = values.iter().filter_map(Value::as_str);
    let others = values.iter().filter(|value| value.as_str().is_none()).map(Value::canonical);
    quote!(&[#(#strings),*], &[#(#others),*])
}
