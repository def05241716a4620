//! What the DTD inside a file of XML may do.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::files::line_at;
use crate::limits::{MAX_TEXT_BYTES, MAX_XML_ENTITIES};
use crate::{ErrorCode, Problem};

/// The parser follows entities no deeper than this.
const PARSER_DEPTH: usize = 10;
/// What a reference costs besides its text, so that many empty ones count too.
const REFERENCE_BYTES: usize = 16;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"^<!ENTITY[ \t\n]+(?:%[ \t\n]+)?([^ \t\n"']+)[ \t\n]*("[^"]*"|'[^']*')"#)
});
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| regex(r"&([^&; \t\n]+);"));

/// Fails if the entities in `text` could expand past the limit. This is known before the parser
/// runs, which bounds only the nesting. It errs on the safe side, as it also counts what stands in
/// comments.
pub(super) fn refuse_too_much(text: &str) -> Result<(), Problem> {
    let too_much = |what: String, at: usize| {
        Err(ErrorCode::LimitExceeded.because(what).on_line(line_at(text, at)))
    };

    // Each declaration, with the length of its value and the names that this refers to.
    let mut declarations = Vec::new();
    let mut declared_bytes = 0;
    for (count, (at, _)) in text.match_indices("<!ENTITY").enumerate() {
        if count == MAX_XML_ENTITIES {
            return too_much(format!("there are more entities than the limit of {count}"), at);
        }
        let Some(found) = DECLARATION.captures(&text[at..]) else { continue };
        let (_, [name, value]) = found.extract();
        declared_bytes += value.len();
        if declared_bytes > MAX_TEXT_BYTES {
            return too_much(past_the_limit(), at);
        }
        declarations.push((name, value));
    }

    // Each round follows the references one level deeper.
    let mut sizes: HashMap<&str, usize> = HashMap::new();
    for _ in 0..=PARSER_DEPTH {
        for (name, value) in &declarations {
            let size = added_bytes(value, &sizes).saturating_add(value.len() + REFERENCE_BYTES);
            let known = sizes.entry(name).or_default();
            *known = size.max(*known);
        }
    }
    match added_bytes(text, &sizes) > MAX_TEXT_BYTES {
        true => too_much(past_the_limit(), text.find("<!ENTITY").unwrap_or(0)),
        false => Ok(()),
    }
}

fn past_the_limit() -> String {
    format!("the entities expand past the limit of {} MiB", MAX_TEXT_BYTES >> 20)
}

/// What the references in `text` stand for, given the `sizes` of entities.
fn added_bytes(text: &str, sizes: &HashMap<&str, usize>) -> usize {
    let names = REFERENCE.find_iter(text).map(|found| found.as_str().trim_matches(['&', ';']));
    names.filter_map(|name| sizes.get(name)).fold(0, |sum, size| sum.saturating_add(*size))
}

/// Fails if the `prolog` gives an attribute a default. Other parsers would add that attribute to
/// each element, and this one does not.
pub(super) fn refuse_attribute_defaults(prolog: &str) -> Result<(), Problem> {
    static DEFAULT: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"(?s)<!--.*?-->|(?<default><!ATTLIST[^>"']*["'])"#));
    let found = DEFAULT.captures_iter(prolog).find_map(|found| found.name("default"));
    let Some(default) = found else { return Ok(()) };
    let message = "the DTD gives an attribute a default, which is not applied; \
                   write the attribute out, or read the file with a `loader`";
    Err(ErrorCode::SyntaxError.because(message).on_line(line_at(prolog, default.start())))
}

#[test]
fn expansion_is_measured_before_it_happens() {
    let entity = |number: usize| {
        format!("<!ENTITY e{number} '{}'>", format!("&e{};", number + 1).repeat(10))
    };
    let nested = |depth: usize| {
        format!("{}<!ENTITY e{depth} 'ha'> &e0;", (0..depth).map(entity).collect::<String>())
    };
    assert!(refuse_too_much(&nested(3)).is_ok());
    assert!(refuse_too_much(&nested(9)).is_err());

    let wide = format!("<!ENTITY e '{}'>", "x".repeat(100_000));
    assert!(refuse_too_much(&format!("{wide}{}", "&e;".repeat(100))).is_ok());
    assert!(refuse_too_much(&format!("{wide}{}", "&e;".repeat(200))).is_err());
    let behind_a_comment = format!("<!-- <!ENTITY a ' -->{wide}{}", "&e;".repeat(200));
    assert!(refuse_too_much(&behind_a_comment).is_err());
}
