//! Makes identifiers from arbitrary text, and keeps them distinct within a scope.
//!
//! Every identifier is ASCII, so that no Unicode lint can object to it.

use std::collections::HashSet;
use std::path::Path;

use heck::{ToSnakeCase, ToUpperCamelCase};

/// A title or description with more words than this is a sentence, and makes a poor name.
const MAX_WORDS_IN_A_NAME: usize = 5;

fn symbol_name(symbol: char) -> Option<&'static str> {
    Some(match symbol {
        ' ' => "space",
        '!' => "not",
        '"' => "quote",
        '#' => "hash",
        '$' => "dollar",
        '%' => "percent",
        '&' => "and",
        '\'' => "apostrophe",
        '(' => "open",
        ')' => "close",
        '*' => "star",
        '+' => "plus",
        ',' => "comma",
        '-' => "minus",
        '.' => "dot",
        '/' => "slash",
        ':' => "colon",
        ';' => "semicolon",
        '<' => "less",
        '=' => "equal",
        '>' => "greater",
        '?' => "question",
        '@' => "at",
        '[' => "bracket",
        '\\' => "backslash",
        ']' => "end bracket",
        '^' => "caret",
        '_' => "underscore",
        '`' => "backtick",
        '{' => "brace",
        '|' => "or",
        '}' => "end brace",
        '~' => "tilde",
        _ => return None,
    })
}

/// `text` in ASCII, with each symbol written as a word: `a+` becomes `a plus `.
fn spelled_out(text: &str) -> String {
    let spell = |character: char| match symbol_name(character) {
        Some(name) => format!(" {name} "),
        None if character.is_ascii_alphanumeric() => character.to_string(),
        None => format!(" u{:04x} ", u32::from(character)),
    };
    if text.is_empty() { "empty".to_owned() } else { text.chars().map(spell).collect() }
}

/// `text` transliterated to ASCII, or spelled out if that would leave no letter or digit.
fn ascii(text: &str) -> String {
    let plain = deunicode::deunicode_with_tofu(text, " ");
    if plain.bytes().any(|byte| byte.is_ascii_alphanumeric()) { plain } else { spelled_out(text) }
}

pub(crate) fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
}

/// `text` in `UpperCamelCase`, for use as part of a name. It may start with a digit.
pub(crate) fn camel_words(text: &str) -> String {
    ascii(text).to_upper_camel_case()
}

/// A name for a type or a variant.
pub(crate) fn camel(text: &str) -> String {
    match camel_words(text) {
        name if starts_with_digit(&name) => format!("N{name}"),
        name if name == "Self" => "Itself".to_owned(),
        name => name,
    }
}

/// A name for a type that is `text` and then `word`. A text of only symbols still has its part.
pub(crate) fn camel_with(text: &str, word: &str) -> String {
    camel(&format!("{} {word}", ascii(text)))
}

/// A name for a type or a variant from a title or a description, unless that is a whole sentence.
pub(crate) fn camel_if_short(text: &str) -> Option<String> {
    let words = text.split_whitespace().count();
    (1..=MAX_WORDS_IN_A_NAME).contains(&words).then(|| camel(text))
}

/// A name for a field, function or module. It may be a keyword, though not one of the three that
/// Rust cannot write as a raw identifier.
pub(crate) fn snake(text: &str) -> String {
    match ascii(text).to_snake_case() {
        name if starts_with_digit(&name) => format!("_{name}"),
        name if matches!(name.as_str(), "self" | "super" | "crate") => format!("{name}_"),
        name => name,
    }
}

/// The names in use in one scope.
#[derive(Default)]
pub(crate) struct Scope(HashSet<String>);

impl Scope {
    /// A scope in which `names` are already in use.
    pub(crate) fn reserving(names: &[&str]) -> Self {
        Self(names.iter().map(|name| (*name).to_owned()).collect())
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    /// Takes `name`, or returns `None` if it is in use.
    pub(crate) fn take(&mut self, name: &str) -> Option<String> {
        self.0.insert(name.to_owned()).then(|| name.to_owned())
    }

    /// Takes `name` or, if it is in use, the first free name like `Name2` or `name_2`.
    pub(crate) fn take_numbered(&mut self, name: &str) -> String {
        if let Some(name) = self.take(name) {
            return name;
        }

        let is_camel = name.starts_with(|first: char| first.is_ascii_uppercase());
        let prefix =
            if is_camel { name.to_owned() } else { format!("{}_", name.trim_end_matches('_')) };
        (2..).find_map(|number| self.take(&format!("{prefix}{number}"))).unwrap_or_default()
    }

    /// Takes a distinct name for each of `texts`, whatever their order.
    ///
    /// Several texts may `convert` to one name. A text that is that name already keeps it, or
    /// else the text with the fewest symbols does. The others have their symbols spelled out.
    pub(crate) fn take_all(&mut self, texts: &[&str], convert: fn(&str) -> String) -> Vec<String> {
        let mut order: Vec<usize> = (0..texts.len()).collect();
        order.sort_by_cached_key(|index| {
            let text = texts[*index];
            let symbols = text.chars().filter(|character| !character.is_ascii_alphanumeric());
            (convert(text) != text, symbols.count(), text)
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

/// A name for one item of a collection called `name`. A plural becomes singular, so `Cases` gives
/// `Case`. Any other name gains the `suffix`, so `Data` may give `DataItem`.
pub(crate) fn singular(name: &str, suffix: &str) -> String {
    const SINGULAR_ENDINGS: &[&str] = &["ss", "us", "is", "ias"];
    const PLURALS_WITH_ES: &[&str] = &["sses", "shes", "tches", "nches", "xes", "iases", "tuses"];
    let ends_with_any = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));

    let is_plural = name.len() > 3 && name.ends_with('s') && !ends_with_any(SINGULAR_ENDINGS);
    if !is_plural {
        return format!("{name}{suffix}");
    }
    if let Some(stem) = name.strip_suffix("ies") {
        return format!("{stem}y");
    }
    let ending = if ends_with_any(PLURALS_WITH_ES) { "es" } else { "s" };
    name[..name.len() - ending.len()].to_owned()
}

/// A schema file's name without its extension and without `.schema`.
pub(crate) fn stem(file: &Path) -> String {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    // The end of a name such as `api-1.2` is no extension.
    let has_extension = file
        .extension()
        .is_some_and(|extension| extension.to_string_lossy().chars().all(char::is_alphabetic));
    let stem = match name.rsplit_once('.') {
        Some((stem, _)) if has_extension => stem,
        _ => &name,
    };
    stem.replace(".schema", "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_gives_a_valid_name() {
        assert_eq!(camel("content-type"), "ContentType");
        assert_eq!(camel("3d"), "N3d");
        assert_eq!(camel("self"), "Itself");
        assert_eq!(camel("<="), "LessEqual");
        assert_eq!(camel(""), "Empty");
        assert_eq!(snake("maxÜbersicht"), "max_ubersicht");
        assert_eq!(snake("2fa"), "_2fa");
        assert_eq!(snake("crate"), "crate_");
    }

    #[test]
    fn every_ascii_symbol_has_a_name_of_its_own() {
        let symbols: Vec<char> = (' '..='~').filter(|symbol| !symbol.is_alphanumeric()).collect();
        let names: HashSet<&str> = symbols.iter().copied().filter_map(symbol_name).collect();
        assert_eq!(names.len(), symbols.len());
    }

    #[test]
    fn a_sentence_is_no_name() {
        assert_eq!(camel_if_short("a retry policy").as_deref(), Some("ARetryPolicy"));
        assert_eq!(camel_if_short("How often a job is retried"), None);
        assert_eq!(camel_if_short(" "), None);
    }

    #[test]
    fn a_name_in_use_is_numbered_in_its_own_style() {
        let mut scope = Scope::reserving(&["Item", "self_"]);
        assert_eq!(scope.take_numbered("Item"), "Item2");
        assert_eq!(scope.take_numbered("Item"), "Item3");
        assert_eq!(scope.take_numbered("self_"), "self_2");
    }

    #[test]
    fn the_plainest_text_keeps_a_shared_name_in_any_order() {
        let names = |texts: &[&str]| Scope::default().take_all(texts, snake);
        assert_eq!(names(&["$ref", "ref", "Ref"]), ["dollar_ref", "ref", "ref_2"]);
        assert_eq!(names(&["Ref", "ref", "$ref"]), ["ref_2", "ref", "dollar_ref"]);
    }

    #[test]
    fn an_item_is_named_by_the_singular() {
        for (collection, item) in [
            ("Cases", "Case"),
            ("Entries", "Entry"),
            ("Branches", "Branch"),
            ("Statuses", "Status"),
            ("Status", "StatusItem"),
            ("Data", "DataItem"),
        ] {
            assert_eq!(singular(collection, "Item"), item);
        }
    }

    #[test]
    fn a_stem_keeps_a_version_number() {
        assert_eq!(stem(Path::new("schemas/case.schema.json")), "case");
        assert_eq!(stem(Path::new("api-1.2")), "api-1.2");
    }
}
