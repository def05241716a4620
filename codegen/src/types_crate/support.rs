//! Gives a crate of types its support library, `exact`: as a module of its own, or as a crate that
//! it shares with others, so that they all have the same `Value`.

use std::path::Path;

use conformkit_suite::exact::sources;
use conformkit_suite::files::{GENERATED_MARKER, is_generated};
use conformkit_suite::{ErrorCode, Problem};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::manifest::{SharedSupport, is_of_support, shared_support_manifest};
use super::unformatted;
use crate::artefacts::Artefacts;

/// Adds the library as a module in the folder `module`, unless it is `shared`.
pub(super) fn add(
    module: &Path,
    shared: Option<SharedSupport>,
    artefacts: &mut Artefacts,
) -> Result<(), Problem> {
    own_sources_in(module, artefacts);
    match shared {
        None => add_sources(module, "mod.rs", artefacts),
        Some(SharedSupport { folder: Some(folder) }) => add_crate(&folder, artefacts)?,
        // Cargo fetches it.
        Some(SharedSupport { folder: None }) => {}
    }
    Ok(())
}

/// Adds the library as a crate in `folder`, unless the original is there.
fn add_crate(folder: &Path, artefacts: &mut Artefacts) -> Result<(), Problem> {
    let manifest = folder.join("Cargo.toml");
    if manifest.exists() && !is_of_support(&manifest) {
        let message = "the `path` of the dependency `conformkit-exact` leads to this other crate; \
                       give it a folder of its own";
        return Err(ErrorCode::WouldOverwrite.because(message).in_file(manifest));
    }

    if !manifest.exists() || is_generated(&manifest) {
        artefacts.add(manifest, shared_support_manifest());
        add_sources(&folder.join("src"), "lib.rs", artefacts);
        own_sources_in(&folder.join("src"), artefacts);
    }
    Ok(())
}

/// The item of `lib.rs` that gives the library this `name`.
pub(super) fn declaration(name: &Ident, is_own_module: bool) -> TokenStream {
    let unformatted = unformatted();
    match is_own_module {
        true => quote!(#unformatted pub mod #name;),
        false => quote!(pub use ::conformkit_exact as #name;),
    }
}

fn add_sources(folder: &Path, root: &'static str, artefacts: &mut Artefacts) {
    for (path, text) in sources::copy(root) {
        artefacts.add(folder.join(path), format!("// {GENERATED_MARKER}. Do not edit.\n\n{text}"));
    }
}

/// Has every generated source in `folder` and its subfolders removed, unless it is added.
fn own_sources_in(folder: &Path, artefacts: &mut Artefacts) {
    artefacts.own_folder(folder.to_owned(), "rs");
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        artefacts.own_folder(entry.path(), "rs");
    }
}
