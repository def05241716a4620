//! Writes a loader and a test for each file of a suite, in modules that mirror its folders.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_suite::files::digest;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::{Origin, allowed_lints, doc, ident, is_keyword, optional_str};
use crate::identifiers::snake;

/// The name of a case's test is cut to this length.
const MAX_NAME_BYTES: usize = 80;
const DIGEST_LENGTH: usize = 6;

/// A function that reads one fixture file.
pub(crate) struct Loader<'a> {
    pub path: &'a str,
    /// The module of the file's schema.
    pub module: &'a str,
}

/// The contents of the module `load`.
pub(crate) fn loaders(loaders: &[Loader<'_>], origin: Origin) -> TokenStream {
    let load = match origin {
        Origin::SameCrate => quote!(load),
        Origin::OtherCrate => quote!(deserialize),
    };
    let subjects = loaders.iter().map(|loader| Subject { path: loader.path, id: loader.path });
    ModuleTree::of(subjects.collect()).render(1, &|name, index, top| {
        let path = loaders[index].path;
        let module = ident(loaders[index].module);
        let docs = doc(&format!("Reads {path}, checking it against its schema."));
        quote!(#docs pub fn #name() -> Result<#top #module::Root, conformkit::Problems> { #top SUITE.#load(#path) })
    })
}

/// One `#[test]`.
pub(crate) struct Test<'a> {
    pub path: &'a str,
    /// The id of the case that the test runs; `None` if it runs the whole file.
    pub case: Option<String>,
    /// Why the test is not run, if it is not.
    pub ignored: Option<String>,
}

impl Test<'_> {
    /// The id of the test's case, or else the path of its file.
    pub(crate) fn subject(&self) -> &str {
        self.case.as_deref().unwrap_or(self.path)
    }
}

/// The module of `tests`. The macro that includes it defines the function that they call.
/// The name of a test ends in `known_failure` if its subject is among the `known_failures`.
pub(crate) fn tests(tests: &[Test<'_>], known_failures: &BTreeSet<String>) -> TokenStream {
    let subjects = tests.iter().map(|test| Subject { path: test.path, id: test.subject() });
    let body = ModuleTree::of(subjects.collect()).render(1, &|name, index, top| {
        let test = &tests[index];
        let is_known = known_failures.contains(test.subject());
        let name = if is_known { format_ident!("{name}__known_failure") } else { name };
        let ignore = test.ignored.as_ref().map(|reason| quote!(#[ignore = #reason]));
        let path = test.path;
        let case = optional_str(test.case.as_deref());
        quote!(#[test] #ignore fn #name() -> ::std::process::ExitCode { #top __conformkit_test(#path, #case) })
    });
    let lints = allowed_lints();
    quote!(#[allow(non_snake_case, #lints)] mod suite { #body })
}

/// The name of the module for a folder.
fn module_name(folder: &str) -> String {
    let name = snake(folder);
    // A module called `conformkit` would hide the crate, which the functions use.
    if is_keyword(&name) || name == "conformkit" { format!("_{name}") } else { name }
}

/// The name of the function for a case.
fn case_function_name(case: &str) -> String {
    let mut words = snake(case);
    words.truncate(MAX_NAME_BYTES);
    if is_keyword(&words) { format!("_{words}") } else { words }
}

/// The name of the function for a file. It depends on the file's name alone, so other files never
/// change it: snake case stays, kebab case gains a final `_`, and any other name gains a digest.
fn file_function_name(file: &str) -> String {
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
        (false, false) => format!("{words}_{}", &digest(file)[..DIGEST_LENGTH]),
    };
    if is_keyword(&name) { format!("_{name}") } else { name }
}

/// A file, or a case in a file, that gets a function.
struct Subject<'a> {
    path: &'a str,
    /// The path again, followed for a named case by `::` and its name.
    id: &'a str,
}

/// A module of functions. Folders whose names differ only in spelling share a module.
#[derive(Default)]
struct ModuleTree {
    modules: BTreeMap<String, ModuleTree>,
    /// The index of each function's subject, by the function's name.
    functions: BTreeMap<String, usize>,
}

impl ModuleTree {
    fn of(subjects: Vec<Subject<'_>>) -> Self {
        // Where two subjects want one name, the subject with the plainer path gets it.
        let mut subjects: Vec<(usize, Subject<'_>)> = subjects.into_iter().enumerate().collect();
        subjects.sort_by_key(|(_, Subject { path, .. })| {
            let unusual = path.bytes().filter(|byte| !byte.is_ascii_lowercase() && *byte != b'_');
            (unusual.count(), *path)
        });

        let mut top = Self::default();
        for (index, subject) in subjects {
            top.insert(&subject, index);
        }
        top
    }

    /// Adds the function of a subject. The functions of cases go in a module named for their file.
    fn insert(&mut self, Subject { path, id }: &Subject<'_>, index: usize) {
        let mut folders: Vec<&str> = path.split('/').collect();
        let mut name = file_function_name(folders.pop().unwrap_or_default());

        let mut module = self;
        for folder in folders {
            module = module.modules.entry(module_name(folder)).or_default();
        }
        if let Some(case) = id[path.len()..].strip_prefix("::") {
            module = module.modules.entry(name).or_default();
            name = case_function_name(case);
        }

        while module.functions.contains_key(&name) {
            name = format!("{}_{}", name.trim_end_matches('_'), &digest(id)[..DIGEST_LENGTH]);
        }
        module.functions.insert(name, index);
    }

    /// The contents of this module, which is `depth` levels below the generated module. `function`
    /// writes one function from its name, its subject's index, and the path up to that module.
    fn render(
        &self,
        depth: usize,
        function: &dyn Fn(Ident, usize, &TokenStream) -> TokenStream,
    ) -> TokenStream {
        let top: TokenStream = std::iter::repeat_n(quote!(super::), depth).collect();
        let functions =
            self.functions.iter().map(|(name, index)| function(ident(name), *index, &top));
        let modules = self.modules.iter().map(|(name, module)| {
            let name = ident(name);
            let body = module.render(depth + 1, function);
            quote!(pub mod #name { #body })
        });
        quote!(#(#functions)* #(#modules)*)
    }
}

#[test]
fn files_whose_names_differ_only_in_style_get_different_functions() {
    assert_eq!(file_function_name("empty_list.json"), "empty_list");
    assert_eq!(file_function_name("empty-list.json"), "empty_list_");
    assert_eq!(file_function_name("empty_list.yaml"), "empty_list_yaml");
    assert_eq!(file_function_name("type.json"), "_type");

    let digest = &digest("emptyList.json")[..DIGEST_LENGTH];
    assert_eq!(file_function_name("emptyList.json"), format!("empty_list_{digest}"));
}
