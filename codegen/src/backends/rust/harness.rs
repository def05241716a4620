//! What a suite adds to its types: the trait, a loader per file and a test per file.

use std::collections::BTreeMap;

use conformkit_suite::CASE_VARIABLE;
use conformkit_suite::files::digest;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::{doc, ident, is_keyword};
use crate::identifiers::{Scope, snake};
use crate::ir::Ir;

/// The name of each kind's method, and of its input type.
fn signatures(ir: &Ir) -> (Vec<Ident>, Vec<Ident>) {
    let names: Vec<&str> = ir.kinds.iter().map(|kind| kind.name.as_str()).collect();
    let methods = Scope::reserving(&["hello"]).take_all(&names, snake);
    let inputs = ir.kinds.iter().map(|kind| ident(&ir.types[kind.input].name));
    (methods.iter().map(|name| ident(name)).collect(), inputs.collect())
}

/// An implementation of the trait, for a type `Adapter`, that declines every case.
pub(crate) fn stub(ir: &Ir) -> TokenStream {
    let (methods, inputs) = signatures(ir);
    quote! {
        impl fixtures::Implementation for Adapter {
            #(fn #methods(&mut self, _input: fixtures::#inputs) -> Reply { Reply::unsupported("not written yet") })*
        }
    }
}

/// The trait, with one method per kind, and the glue that calls it.
pub(crate) fn interface(ir: &Ir) -> TokenStream {
    let names: Vec<&str> = ir.kinds.iter().map(|kind| kind.name.as_str()).collect();
    let (methods, inputs) = signatures(ir);
    let docs = names.iter().map(|name| doc(&format!("Answers a case of the kind \"{name}\".")));
    quote! {
        /// The implementation under test: one method for each kind of fixture.
        pub trait Implementation {
            #(#docs fn #methods(&mut self, input: #inputs) -> conformkit::Reply;)*
            /// What the implementation says about itself.
            fn hello(&self) -> conformkit::Hello { conformkit::Hello::default() }
        }
        struct _Typed<_T>(_T);
        impl<_T: Implementation> conformkit::Driver for _Typed<_T> {
            fn hello(&self) -> conformkit::Hello { Implementation::hello(&self.0) }
            fn answer(&mut self, kind: &str, input: exact::Json<'_>) -> exact::Result<conformkit::Reply> {
                match kind {
                    #(#names => Ok(Implementation::#methods(&mut self.0, <#inputs as exact::Read>::read(input)?)),)*
                    _ => Ok(conformkit::Reply::unsupported(format!("the kind {kind:?} is not in the generated trait"))),
                }
            }
        }
        /// Lets conformkit put requests to `implementation`.
        pub fn driver(implementation: impl Implementation) -> impl conformkit::Driver { _Typed(implementation) }
        /// Serves `implementation` on stdin and stdout, as an adapter for `conformkit run`.
        pub fn serve(implementation: impl Implementation) -> ::std::io::Result<()> {
            conformkit::serve(driver(implementation))
        }
    }
}

/// A loader for each of `files`, which pairs paths with the modules of their schemas.
pub(crate) fn loaders(files: &[(&str, &str)]) -> TokenStream {
    let paths: Vec<&str> = files.iter().map(|(path, _)| *path).collect();
    Folder::of(&paths).render(1, &|name, index, top| {
        let (path, module) = (files[index].0, ident(files[index].1));
        let docs = doc(&format!("Reads {path}, checking it against its schema."));
        quote!(#docs pub fn #name() -> Result<#top #module::Root, conformkit::Problems> { #top SUITE.load(#path) })
    })
}

/// A test for each of `paths`. The macro that includes them defines the function they call.
/// If `only` names a file, the tests of the others are ignored.
pub(crate) fn tests(paths: &[&str], only: Option<&str>) -> TokenStream {
    let reason = format!("{CASE_VARIABLE} names a case of another file");
    Folder::of(paths).render(1, &|name, index, top| {
        let path = paths[index];
        let ignore = only.is_some_and(|only| only != path).then(|| quote!(#[ignore = #reason]));
        quote!(#[test] #ignore fn #name() -> ::std::process::ExitCode { #top __conformkit_test_file(#path) })
    })
}

/// A file's function. It depends on the file's name alone, so other files never change it: snake
/// case stays, kebab case gains a final `_`, and any other name gains a digest.
fn function_name(file: &str) -> String {
    let (stem, extension) = file.rsplit_once('.').unwrap_or((file, ""));
    let is_joined_by = |separator: char| {
        stem.split(separator).all(|word| {
            !word.is_empty()
                && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
        })
    };
    let words = snake(if extension == "json" { stem } else { file });
    let words = words.trim_matches('_');
    let name = match (is_joined_by('_'), is_joined_by('-')) {
        (true, _) => words.to_owned(),
        (false, true) => format!("{words}_"),
        (false, false) => format!("{words}_{}", &digest(file)[..6]),
    };
    if is_keyword(&name) { format!("_{name}") } else { name }
}

/// Folders whose names differ only in spelling share a module.
#[derive(Default)]
struct Folder {
    folders: BTreeMap<String, Folder>,
    files: BTreeMap<String, usize>,
}

impl Folder {
    fn of(paths: &[&str]) -> Self {
        let mut top = Self::default();
        let mut order: Vec<usize> = (0..paths.len()).collect();
        order.sort_by_key(|index| {
            (
                paths[*index]
                    .bytes()
                    .filter(|byte| !byte.is_ascii_lowercase() && *byte != b'_')
                    .count(),
                paths[*index],
            )
        });
        for index in order {
            let mut parts: Vec<&str> = paths[index].split('/').collect();
            let mut name = function_name(parts.pop().unwrap_or_default());
            let module = |part: &str| {
                Some(snake(part)).map(|name| {
                    if is_keyword(&name) || name == "conformkit" {
                        format!("_{name}")
                    } else {
                        name
                    }
                })
            };
            let folder = parts
                .into_iter()
                .filter_map(module)
                .fold(&mut top, |folder, name| folder.folders.entry(name).or_default());
            while folder.files.contains_key(&name) {
                name = format!("{}_{}", name.trim_end_matches('_'), &digest(paths[index])[..6]);
            }
            folder.files.insert(name, index);
        }
        top
    }

    /// `function` is given a file's name and index, and the path up to the top.
    fn render(
        &self,
        depth: usize,
        function: &dyn Fn(Ident, usize, &TokenStream) -> TokenStream,
    ) -> TokenStream {
        let top: TokenStream = std::iter::repeat_n(quote!(super::), depth).collect();
        let functions = self.files.iter().map(|(name, index)| function(ident(name), *index, &top));
        let modules = self.folders.iter().map(|(name, folder)| {
            let (name, body) = (ident(name), folder.render(depth + 1, function));
            quote!(pub mod #name { #body })
        });
        quote!(#(#functions)* #(#modules)*)
    }
}
