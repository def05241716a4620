//! Writes a newtype: a struct that gives a name to one value, such as a string or a list.

use quote::quote;

use super::rust_type::RustType;
use super::writer::{Pieces, Writer};

impl Writer<'_> {
    pub(super) fn newtype_pieces(&self) -> Pieces {
        let name = &self.name;
        let inner = &self.parts[0];
        let rust_type = self.spell(inner);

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
        let serialize_with = self.serialize_with(inner);
        let reader = self.reader(inner);
        Pieces {
            item: quote!(#[serde(transparent)] pub struct #name(#serialize_with pub #rust_type);),
            methods: quote!(),
            impls: quote!(#deref #display #conversions),
            read: quote!(<#reader as exact::Read<_>>::read(json).map(Self)),
        }
    }
}
