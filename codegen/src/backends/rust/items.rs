//! Writes the items of each module: the definitions of its types, and then their impls.

use conformkit_suite::Result;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::derives::Derives;
use super::layout::{Layout, lay_out};
use super::replacements::Replacements;
use super::writer::Writer;
use super::{ident, json_schemas};
use crate::ir::{Ir, ModuleId};
use crate::settings::Settings;

/// Where generated types are compiled.
#[derive(Clone)]
pub(crate) enum Home {
    /// In a crate that depends on conformkit, and that includes what its build script generated.
    BuildScript,
    /// In a crate of their own, in which validation is a feature. It has the support library
    /// under this name.
    TypesCrate(Ident),
}

impl Home {
    /// The item that brings the support library into a module, as `exact`.
    pub(crate) fn import(&self) -> TokenStream {
        match self {
            Self::BuildScript => quote! { use conformkit::exact; },
            Self::TypesCrate(name) if name == "exact" => quote! { use crate::exact; },
            Self::TypesCrate(name) => quote! { use crate::#name as exact; },
        }
    }
}

/// The types of an IR, with all that Rust needs to know of them.
pub(crate) struct Items<'a> {
    pub ir: &'a Ir,
    layout: Layout,
    derives: Derives,
    home: Home,
}

impl<'a> Items<'a> {
    pub(crate) fn of(ir: &'a Ir, settings: &Settings, home: Home) -> Result<Self> {
        let layout = lay_out(ir, &Replacements::of(settings)?)?;
        let derives = Derives::of(ir, &layout, settings)?;
        Ok(Self { ir, layout, derives, home })
    }

    /// The body of `module`, where `None` is the module of inputs and outputs.
    pub(crate) fn module(&self, module: Option<ModuleId>) -> TokenStream {
        let import = self.home.import();
        let schema = module.map(|module| {
            let name = ident(&self.ir.modules[module].name);
            quote!(use super::__schemas::#name as SCHEMA;)
        });
        let has_optional_validation = matches!(self.home, Home::TypesCrate(_));

        let mut definitions = TokenStream::new();
        let mut impls = TokenStream::new();
        for id in self.ir.types_of(module) {
            let writer =
                Writer::new(self.ir, &self.layout, &self.derives, id, has_optional_validation);
            let code = writer.write();
            definitions.extend(code.definition);
            impls.extend(code.impls);
        }
        quote!(#import #schema #definitions #impls)
    }

    /// The impls of `JsonSchema`, if the settings ask for them. They belong in a module beside
    /// those of the types, which imports `exact`.
    pub(crate) fn json_schemas(&self) -> Option<TokenStream> {
        Some(json_schemas::impls(self.ir, self.derives.schemars()?))
    }

    /// Like [`Items::json_schemas`], for the types of the support library.
    pub(crate) fn json_schemas_of_exact(&self) -> Option<TokenStream> {
        self.derives.schemars().map(json_schemas::impls_for_exact)
    }
}
