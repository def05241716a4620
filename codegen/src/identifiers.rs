//! Identifiers from arbitrary text. All are ASCII, so no Unicode lint can object to them.

use std::collections::HashSet;
use std::path::Path;

use heck::{ToSnakeCase, ToUpperCamelCase};

fn symbol_name(symbol: char) -> Option<&'static str> {
    let names = "! not|\" quote|# hash|$ dollar|% percent|& and|' apostrophe|( open|) close|* star|+ plus|, comma|\
                 - minus|. dot|/ slash|: colon|; semicolon|< less|= equal|> greater|? question|@ at|[ bracket|\
                 \\ backslash|] end bracket|^ caret|_ underscore|` backtick|{ brace|} end brace|~ tilde|  space";
    let named = names.split('|').find_map(|entry| entry.strip_prefix(symbol)?.strip_prefix(' '));
    if symbol == '|' { Some("or") } else { named }
}

/// `text` in ASCII, with its symbols as words.
fn spelled_out(text: &str) -> String {
    let spell = |character: char| match symbol_name(character) {
        Some(name) => format!(" {name} "),
        None if character.is_ascii_alphanumeric() => character.to_string(),
        None => format!(" u{:04x} ", u32::from(character)),
    };
    if text.is_empty() { "empty".to_owned() } else { text.chars().map(spell).collect() }
}

fn ascii(text: &str) -> String {
    let plain = deunicode::deunicode_with_tofu(text, " ");
    if plain.bytes().any(|byte| byte.is_ascii_alphanumeric()) { plain } else { spelled_out(text) }
}

/// `UpperCamelCase` words, which may start with a digit.
pub(crate) fn camel_words(text: &str) -> String {
    ascii(text).to_upper_camel_case()
}

/// A name for a type or a variant.
pub(crate) fn camel(text: &str) -> String {
    match camel_words(text) {
        name if name.starts_with(|first: char| first.is_ascii_digit()) => format!("N{name}"),
        name if name == "Self" => "Itself".to_owned(),
        name => name,
    }
}

/// A name for a field, function or module. It may be a keyword.
pub(crate) fn snake(text: &str) -> String {
    match ascii(text).to_snake_case() {
        name if name.starts_with(|first: char| first.is_ascii_digit()) => format!("_{name}"),
        name if matches!(name.as_str(), "self" | "super" | "crate") => format!("{name}_"),
        name => name,
    }
}

/// The names in use in one scope.
#[derive(Default)]
pub(crate) struct Scope(HashSet<String>);

impl Scope {
    pub(crate) fn reserving(names: &[&str]) -> Self {
        Self(names.iter().map(|name| (*name).to_owned()).collect())
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    pub(crate) fn take(&mut self, name: &str) -> Option<String> {
        self.0.insert(name.to_owned()).then(|| name.to_owned())
    }

    /// `name`, numbered if it is in use.
    pub(crate) fn take_numbered(&mut self, name: &str) -> String {
        let is_snake = !name.starts_with(|first: char| first.is_ascii_uppercase());
        let (stem, separator) =
            if is_snake { (name.trim_end_matches('_'), "_") } else { (name, "") };
        let mut numbered = (2..).map(|number| format!("{stem}{separator}{number}"));
        self.take(name).or_else(|| numbered.find_map(|name| self.take(&name))).unwrap_or_default()
    }

    /// A distinct name for each text. Of texts that `convert` to the same, the one with the
    /// fewest symbols keeps it, and the others have their symbols spelled out.
    pub(crate) fn take_all(&mut self, texts: &[&str], convert: fn(&str) -> String) -> Vec<String> {
        let symbols = |text: &str| {
            text.chars().filter(|character| !character.is_ascii_alphanumeric()).count()
        };
        let mut order: Vec<usize> = (0..texts.len()).collect();
        order.sort_by_cached_key(|index| {
            (convert(texts[*index]) != texts[*index], symbols(texts[*index]), texts[*index])
        });
        let mut names = vec![None; texts.len()];
        for index in &order {
            names[*index] = self.take(&convert(texts[*index]));
        }
        for index in order {
            names[index]
                .get_or_insert_with(|| self.take_numbered(&convert(&spelled_out(texts[index]))));
        }
        names.into_iter().flatten().collect()
    }
}

/// `Case` for `Cases`; `Data` and the `ending` for `Data`.
pub(crate) fn singular(name: &str, ending: &str) -> String {
    let is_plural = name.len() > 3
        && name.ends_with('s')
        && !["ss", "us", "is", "ias"].iter().any(|end| name.ends_with(end));
    if !is_plural {
        return format!("{name}{ending}");
    }
    let drops_es = ["sses", "shes", "tches", "nches", "xes", "iases", "tuses"]
        .iter()
        .any(|end| name.ends_with(end));
    match name.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None => name[..name.len() - if drops_es { 2 } else { 1 }].to_owned(),
    }
}

/// A schema file's name without its extension and without `.schema`.
pub(crate) fn stem(file: &Path) -> String {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let has_extension = file
        .extension()
        .is_some_and(|extension| extension.to_string_lossy().chars().all(char::is_alphabetic));
    name.rsplit_once('.')
        .filter(|_| has_extension)
        .map_or(&*name, |(stem, _)| stem)
        .replace(".schema", "")
}
