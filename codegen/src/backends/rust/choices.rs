//! Enums: of strings, and of the variants of a union.

use std::collections::HashMap;

use conformkit_suite::exact::Value;
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};

use super::ident;
use super::items::{Pieces, Writer, annotations, place};
use super::rust_type::RustType;
use crate::identifiers::camel;
use crate::ir::{Arm, Fact, StringVariant, Variant};

impl Writer<'_> {
    pub(super) fn strings(&self, words: &[StringVariant]) -> Pieces {
        let name = &self.name;
        let texts = Vec::from_iter(words.iter().map(|word| &word.text));
        let variants = Vec::from_iter(words.iter().map(|word| ident(&word.name)));
        let annotations = words.iter().map(|word| annotations(&word.notes));
        let default = (words.len() == 1).then(|| quote!(#[default]));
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
            more_impls: quote! {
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

    pub(super) fn union(&self, variants: &[Variant], arms: &[Arm]) -> Pieces {
        let name = &self.name;
        let names = Vec::from_iter(variants.iter().map(|variant| ident(&variant.name)));
        let annotations = variants.iter().map(|variant| annotations(&variant.notes));
        let cares = self.parts.iter().map(|part| self.care(part));
        let types = self.parts.iter().map(|part| self.spell(part));
        let readers = self.parts.iter().map(|part| self.reader(part));
        let positions = (0..variants.len() - 1)
            .map(|index| Literal::usize_unsuffixed(index).into_token_stream());
        let (patterns, arms) = (positions.chain([quote!(_)]), arms.iter().map(arm));
        Pieces {
            item: quote!(#[serde(untagged)] pub enum #name { #(#annotations #names(#cares #types)),* }),
            methods: quote!(),
            more_impls: self.conversions_to_variants(&names),
            read: quote! {
                const ARMS: &[exact::Arm] = &[#(#arms),*];
                match SCHEMA.choose(json, ARMS)? {
                    #(#patterns => <#readers as exact::Read<_>>::read(json).map(Self::#names)),*
                }
            },
        }
    }

    /// `From` for each type that only one variant holds. A `Value` could belong to any.
    fn conversions_to_variants(&self, names: &[proc_macro2::Ident]) -> TokenStream {
        let unboxed = |part: &RustType| match part {
            RustType::Box(inner) => self.spell(inner).to_string(),
            part => self.spell(part).to_string(),
        };
        let mut holders: HashMap<String, usize> = HashMap::new();
        for part in self.parts {
            *holders.entry(unboxed(part)).or_default() += 1;
        }
        let variants = self.parts.iter().zip(names);
        (variants.filter(|(part, _)| **part != RustType::Value && holders[&unboxed(part)] == 1))
            .map(|(part, name)| self.conversions_from(part, &quote!(Self::#name)))
            .collect()
    }
}

fn arm(Arm { variant, facts, branches }: &Arm) -> TokenStream {
    let (variant, facts) = (Literal::usize_unsuffixed(*variant), facts.iter().map(fact));
    let branches = branches.iter().map(place);
    quote!(exact::Arm { variant: #variant, facts: &[#(exact::Fact::#facts),*], branches: &[#(#branches),*] })
}

fn fact(fact: &Fact) -> TokenStream {
    let json_type = |name: &&str| {
        let name = ident(&camel(name));
        quote!(exact::JsonType::#name)
    };
    let lists = |values: &[Value]| {
        let strings = values.iter().filter_map(Value::as_str);
        let others = values.iter().filter(|value| value.as_str().is_none()).map(Value::canonical);
        quote!(&[#(#strings),*], &[#(#others),*])
    };
    let (name, arguments) = match fact {
        Fact::Is(name) => (quote!(Is), json_type(name)),
        Fact::Has(child) => (quote!(Has), quote!(#child)),
        Fact::Lacks(child) => (quote!(Lacks), quote!(#child)),
        Fact::ChildIs(child, names) => {
            let types = names.iter().map(json_type);
            (quote!(ChildIs), quote!(#child, &[#(#types),*]))
        }
        Fact::ChildIn(child, values) => {
            (quote!(ChildIn), [quote!(#child,), lists(values)].into_iter().collect())
        }
        Fact::ChildNotIn(child, values) => {
            (quote!(ChildNotIn), [quote!(#child,), lists(values)].into_iter().collect())
        }
    };
    quote!(#name(#arguments))
}
