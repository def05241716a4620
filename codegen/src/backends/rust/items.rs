//! Writes the items of each module: the definitions of its types, and then their impls.

use conformkit_suite::Result;
use proc_macro2::TokenStream;
use quote::quote;

use super::derives::Derives;
use super::ident;
use super::layout::{Layout, lay_out};
use super::replacements::Replacements;
use super::writer::Writer;
use crate::ir::{Body, Ir, ModuleId};
use crate::settings::Settings;

/// The types of an IR, with all that Rust needs to know of them.
pub(crate) struct Items<'a> {
    ir: &'a Ir,
    layout: Layout,
    derives: Derives,
}

impl<'a> Items<'a> {
    pub(crate) fn of(ir: &'a Ir, settings: &Settings) -> Result<Self> {
        let layout = lay_out(ir, &Replacements::of(settings)?)?;
        let derives = Derives::of(ir, &layout, settings)?;
        Ok(Self { ir, layout, derives })
    }

    /// The body of `module`, where `None` is the module of inputs and outputs. `exact` is the path
    /// by which the module imports the support library.
    pub(crate) fn module(&self, module: Option<ModuleId>, exact: &TokenStream) -> TokenStream {
        let ids = self.ir.types_of(module);
        let has_unions = ids.iter().any(|id| matches!(self.ir.types[*id].body, Body::Union { .. }));
        let schema = match module.map(|module| ident(&self.ir.modules[module].name)) {
            Some(name) => quote!(use super::__schemas::#name as SCHEMA;),
            // A union asks `SCHEMA` to choose its variant, even in a module that has no schema.
            None if has_unions => quote!(
                static SCHEMA: exact::Schema = exact::Schema::new(&[], false);
            ),
            None => quote!(),
        };

        let mut definitions = TokenStream::new();
        let mut impls = TokenStream::new();
        for id in ids {
            let code = Writer::new(self.ir, &self.layout, &self.derives, id).write();
            definitions.extend(code.definition);
            impls.extend(code.impls);
        }
        quote!(use #exact; #schema #definitions #impls)
    }
}
