//! Writes what every generated type has, whether it is a struct, an enum or a newtype.
//!
//! To add a method to every generated type, add it to [`Writer::common_methods`]. To add a trait
//! impl, add it to [`Writer::common_impls`]. The only type that gets neither is an output that is
//! written as an alias, such as `type ParseOutput = String`.

use proc_macro2::TokenStream;
use quote::quote;

use super::doc;
use super::writer::{Pieces, Writer, address, annotations};
use crate::ir::{Body, Role};

/// The code of one type. A module has all its definitions first, as those are what people read.
pub(super) struct TypeCode {
    pub definition: TokenStream,
    pub impls: TokenStream,
}

impl Writer<'_> {
    pub(super) fn write(&self) -> TypeCode {
        let name = &self.name;
        if self.named.is_alias() {
            let docs = annotations(&self.named.notes);
            let aliased = self.spell(&self.parts[0]);
            return TypeCode {
                definition: quote!(#docs pub type #name = #aliased;),
                impls: quote!(),
            };
        }

        let Pieces { item, mut methods, impls, read } = match &self.named.body {
            Body::Struct { fields, rest } => self.struct_pieces(fields, rest.as_ref()),
            Body::Strings(variants) => self.string_enum_pieces(variants),
            Body::Union { variants, arms } => self.union_pieces(variants, arms),
            Body::Newtype(_) => self.newtype_pieces(),
        };
        methods.extend(self.common_methods());
        let inherent_impl = (!methods.is_empty()).then(|| quote!(impl #name { #methods }));
        let common_impls = self.common_impls(&read);
        let attributes = self.common_attributes();

        TypeCode {
            definition: quote!(#attributes #item),
            impls: quote!(#inherent_impl #impls #common_impls),
        }
    }

    /// The documentation and the derives of the type.
    fn common_attributes(&self) -> TokenStream {
        let mut notes = self.named.notes.clone();
        if self.named.role == Role::Root {
            let description = notes.description.unwrap_or_default();
            let remark = self
                .if_validating("Deserializing this checks the document against the whole schema");
            notes.description = Some(format!("{}\n\n{remark}", description.trim()));
        }
        let annotations = annotations(&notes);
        let derives = self.derives.attribute(self.id);
        quote!(#annotations #derives #[serde(crate = "exact::serde")])
    }

    /// A sentence of documentation that makes the `claim`, which holds only where validation is on.
    fn if_validating(&self, claim: &str) -> String {
        let condition =
            if self.has_optional_validation { ", if the feature `validate` is on" } else { "" };
        format!("{claim}{condition}.")
    }

    /// The methods that do not depend on the sort of type.
    fn common_methods(&self) -> TokenStream {
        let validation = self.validation_methods();
        quote! {
            #validation
        }
    }

    /// The traits by which the type is read. `read` is the body of `exact::Read::read`.
    fn common_impls(&self, read: &TokenStream) -> TokenStream {
        let name = &self.name;
        let deserialize = match self.named.role {
            Role::Root => quote!(SCHEMA.deserialize(from)),
            _ => quote!(exact::deserialize(from)),
        };
        quote! {
            impl exact::Read for #name {
                fn read(json: exact::Json<'_>) -> exact::Result<Self> { #read }
            }
            impl<'de> exact::serde::Deserialize<'de> for #name {
                fn deserialize<_D: exact::serde::Deserializer<'de>>(from: _D) -> ::std::result::Result<Self, _D::Error> {
                    #deserialize
                }
            }
        }
    }

    /// `validate`, for a type that stands for one subschema, and `from_json`, for a root or a
    /// definition. Any other enum of strings has neither.
    fn validation_methods(&self) -> TokenStream {
        let Some(subschema) = &self.named.subschema else { return quote!() };
        let is_top = matches!(self.named.role, Role::Root | Role::Definition);
        if !is_top && matches!(self.named.body, Body::Strings(_)) {
            return quote!();
        }

        let address = address(subschema);
        let source = self.named.notes.source.as_deref().unwrap_or_default();
        let docs = doc(&format!("Checks it against `{source}`."));
        let from_json = is_top.then(|| {
            let docs = doc(&self
                .if_validating("Reads JSON text, and checks it against the schema of this type"));
            quote! {
                #docs
                #[inline]
                pub fn from_json(text: &str) -> exact::Result<Self> { SCHEMA.parse(#address, text) }
            }
        });
        let gate = self.has_optional_validation.then(|| quote!(#[cfg(feature = "validate")]));
        quote! {
            #docs
            #gate
            #[inline]
            pub fn validate(&self) -> exact::Result<()> { SCHEMA.validate(#address, self) }
            #from_json
        }
    }
}
