//! Writes a suite's error codes as a Rust enum and as a page.

use conformkit_suite::files::GENERATED_MARKER;
use conformkit_suite::scan::registry::{Entry, Registry};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::docs::markdown_lines;
use super::{doc, ident};
use crate::backends::error_code_names;

pub(crate) fn error_code_enum(registry: &Registry) -> TokenStream {
    let entries = &registry.entries;
    let variants: Vec<Ident> = error_code_names(registry).iter().map(|name| ident(name)).collect();
    let docs = entries.iter().map(|entry| doc(&format!("{}: {}", entry.code, entry.description)));

    let getter = |name: &str, summary: &str, text: fn(&Entry) -> &String| {
        let name = ident(name);
        let docs = doc(summary);
        let texts = entries.iter().map(text);
        quote!(#docs pub const fn #name(self) -> &'static str { match self { #(Self::#variants => #texts),* } })
    };
    let getters = [
        getter("code", "The code itself.", |entry| &entry.code),
        getter("title", "Its short name.", |entry| &entry.title),
        getter("description", "What it means.", |entry| &entry.description),
        getter("help", "What to do about it.", |entry| &entry.help),
    ];

    quote! {
        /// The codes of `error-codes.json`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum ErrorCode { #(#docs #variants),* }
        impl ErrorCode {
            /// Every code, in the order of the registry.
            pub const ALL: &[Self] = &[#(Self::#variants),*];
            #(#getters)*
            /// The entry for `code`, if it is registered.
            pub fn from_code(code: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|known| known.code() == code)
            }
        }
        impl ::std::fmt::Display for ErrorCode {
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                formatter.pad(self.code())
            }
        }
    }
}

/// The text of `ERROR-CODES.md`.
pub(crate) fn error_code_page(registry: &Registry) -> String {
    let mut page = format!(
        "<!-- {GENERATED_MARKER} from error-codes.json. Do not edit. -->\n\n# Error codes\n\n"
    );
    page += "| Code | Title | Meaning | What to do |\n|---|---|---|---|\n";
    for Entry { code, title, description, help, .. } in &registry.entries {
        let cells = [code, title, description, help].map(|text| markdown_lines(text).join(" "));
        page += &format!("| {} |\n", cells.join(" | "));
    }
    page
}
