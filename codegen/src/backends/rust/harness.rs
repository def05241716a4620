//! A loader and a test for each file of a suite, in modules that mirror its folders.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_suite::files::digest;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::{allowed_lints, doc, ident, is_keyword};
use crate::identifiers::snake;

const MAX_NAME_BYTES: usize = 80;

/// A loader for each of `files`, which pairs paths with the modules of their schemas.
pub(crate) fn loaders(files: &[(&str, &str)]) -> TokenStream {
    Folder::of(files.iter().map(|(path, _)| (*path, None))).render(1, &|name, index, top| {
        let (path, module) = (files[index].0, ident(files[index].1));
        let docs = doc(&format!("Reads {path}, checking it against its schema."));
        quote!(#docs pub fn #name() -> Result<#top #module::Root, conformkit::Problems> { #top SUITE.load(#path) })
    })
}

/// One `#[test]`.
pub(crate) struct Test<'a> {
    pub path: &'a str,
    /// The id of its case; `None` if it runs the whole file.
    pub case: Option<&'a str>,
    /// Why it is not run.
    pub ignored: Option<String>,
}

/// The module of `tests`. The macro that includes it defines the function that they call.
/// The name of a test ends in `known_failure` if its case is among the `known`.
pub(crate) fn tests(tests: &[Test<'_>], known: &BTreeSet<String>) -> TokenStream {
    let body = Folder::of(tests.iter().map(|test| (test.path, test.case))).render(1, &|name, index, top| {
        let Test { path, case, ignored } = &tests[index];
        let is_known = known.contains(case.unwrap_or(path));
        let name = if is_known { format_ident!("{name}__known_failure") } else { name };
        let ignore = ignored.as_ref().map(|reason| quote!(#[ignore = #reason]));
        let case = case.map_or(quote!(None), |id| quote!(Some(#id)));
        quote!(#[test] #ignore fn #name() -> ::std::process::ExitCode { #top __conformkit_test(#path, #case) })
    });
    let lints = allowed_lints();
    quote!(#[allow(non_snake_case, #lints)] mod suite { #body })
}

/// A case's function: the words of its name.
fn case_function_name(name: &str) -> String {
    let mut words = snake(name);
    words.truncate(MAX_NAME_BYTES);
    if is_keyword(&words) { format!("_{words}") } else { words }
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
    /// Each of `entries` is the path of a file, and the id of a case in it or none.
    fn of<'a>(entries: impl Iterator<Item = (&'a str, Option<&'a str>)>) -> Self {
        let (paths, cases): (Vec<_>, Vec<_>) = entries.unzip();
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
            let mut folder = parts
                .into_iter()
                .filter_map(module)
                .fold(&mut top, |folder, name| folder.folders.entry(name).or_default());
            let id = cases[index].unwrap_or(paths[index]);
            if let Some(case) = id[paths[index].len()..].strip_prefix("::") {
                folder = folder.folders.entry(name).or_default();
                name = case_function_name(case);
            }
            while folder.files.contains_key(&name) {
                name = format!("{}_{}", name.trim_end_matches('_'), &digest(id)[..6]);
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
