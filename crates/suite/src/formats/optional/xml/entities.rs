//! Handles the DTD inside an XML file where the parser does not: it bounds the expansion of
//! entities, expands them in content that is kept as markup, and refuses defaults for attributes.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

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

/// The declaration of an entity at the start of the text, with its name and its quoted value.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"^<!ENTITY[ \t\n]+(?:%[ \t\n]+)?([^ \t\n"']+)[ \t\n]*("[^"]*"|'[^']*')"#)
});
/// A reference such as `&name;`.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| regex(r"&([^&; \t\n]+);"));

/// The entities that XML itself declares.
const PREDEFINED: [&str; 5] = ["amp", "apos", "gt", "lt", "quot"];

/// Each entity that is declared before the root element, with the groups `name` and `value`. The
/// value has its quotes. Comments and other declarations are matched too, so that they are passed
/// over.
fn declarations(text: &str) -> impl Iterator<Item = Captures<'_>> {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r#"(?sx)
            <!--.*?(?:-->|\z) | <\?.*?(?:\?>|\z)
            | <!ENTITY\s+(?<name>[^\s%"']+)\s+(?<value>"[^"]*"|'[^']*')
            | <!(?:[^>"'\[]|"[^"]*"|'[^']*')*
            | (?<root><)"#,
        )
    });
    let prolog = MARKUP.captures_iter(text).take_while(|markup| markup.name("root").is_none());
    prolog.filter(|markup| markup.name("value").is_some())
}

/// Replaces the character references in the value of each entity. The XML standard does this when
/// an entity is declared, so that `&#60;b/>` in its value is an element. The parser leaves that
/// step out.
pub(super) fn expand_character_references(text: String) -> String {
    static CHARACTER: LazyLock<Regex> =
        LazyLock::new(|| regex("&#(?:x(?<hexadecimal>[0-9a-fA-F]+)|(?<decimal>[0-9]+));"));
    let expand = |reference: &Captures<'_>| {
        let code = match reference.name("hexadecimal") {
            Some(digits) => u32::from_str_radix(digits.as_str(), 16).ok(),
            None => reference["decimal"].parse().ok(),
        };
        match code.and_then(char::from_u32) {
            // The parser deals with `&`. The others would end the value, or move the lines below
            // it.
            Some('&' | '"' | '\'' | '\n' | '\r') | None => reference[0].to_owned(),
            Some(character) => character.to_string(),
        }
    };

    let mut expanded = String::new();
    let mut copied_up_to = 0;
    for value in declarations(&text).filter_map(|declaration| declaration.name("value")) {
        expanded += &text[copied_up_to..value.start()];
        expanded += &CHARACTER.replace_all(value.as_str(), expand);
        copied_up_to = value.end();
    }
    if copied_up_to == 0 { text } else { expanded + &text[copied_up_to..] }
}

/// The entities that a file declares, each with its value.
pub(super) struct Entities<'a>(HashMap<&'a str, Cow<'a, str>>);

impl<'a> Entities<'a> {
    pub(super) fn declared_in(text: &'a str) -> Self {
        // `&#38;#60;` in a value is how the reference `&#60;` is written there.
        static ESCAPED_REFERENCE: LazyLock<Regex> = LazyLock::new(|| regex("&#(?:38|x26);#"));

        let mut values = HashMap::new();
        for declaration in declarations(text) {
            if let (Some(name), Some(quoted)) =
                (declaration.name("name"), declaration.name("value"))
                && !PREDEFINED.contains(&name.as_str())
            {
                let value = &text[quoted.start() + 1..quoted.end() - 1];
                // Of two declarations of one name, the first counts.
                values.entry(name.as_str()).or_insert(ESCAPED_REFERENCE.replace_all(value, "&#"));
            }
        }
        Self(values)
    }

    /// `markup` with each reference to one of these entities replaced by its value. The parser must
    /// have accepted that markup, which proves that no entity refers to itself.
    pub(super) fn expand(&self, markup: &str) -> String {
        static PART: LazyLock<Regex> = LazyLock::new(|| {
            regex(
                r#"(?sx)
                <!--.*?--> | <\?.*?\?> | <!\[CDATA\[.*?\]\]>
                | (?<tag><(?:[^>"']|"[^"]*"|'[^']*')*>)
                | &(?<name>[^&;\s]+);"#,
            )
        });
        if self.0.is_empty() {
            return markup.to_owned();
        }
        let expand = |part: &Captures<'_>| {
            let value = part.name("name").and_then(|name| self.0.get(name.as_str()));
            match (part.name("tag"), value) {
                (Some(tag), _) => self.expand_in_tag(tag.as_str()),
                (None, Some(value)) => self.expand(value),
                (None, None) => part[0].to_owned(),
            }
        };
        PART.replace_all(markup, expand).into_owned()
    }

    /// Expands the references in a `tag`. Quotes are escaped, or they would end an attribute's
    /// value.
    fn expand_in_tag(&self, tag: &str) -> String {
        let expand = |reference: &Captures<'_>| match self.0.get(&reference[1]) {
            Some(value) => self.expand(value).replace('"', "&quot;").replace('\'', "&apos;"),
            None => reference[0].to_owned(),
        };
        REFERENCE.replace_all(tag, expand).into_owned()
    }
}

/// Fails if the entities in `text` could expand past the limit. This is known before the parser
/// runs, which bounds only the nesting. It errs on the safe side, as it also counts what stands in
/// comments.
pub(super) fn refuse_excessive_expansion(text: &str) -> Result<(), Problem> {
    let declarations = possible_declarations(text)?;

    // Each round follows the references one level deeper.
    let mut sizes: HashMap<&str, usize> = HashMap::new();
    for _ in 0..=PARSER_DEPTH {
        for (name, value) in &declarations {
            let size = expanded_bytes(value, &sizes).saturating_add(value.len() + REFERENCE_BYTES);
            let largest_size = sizes.entry(name).or_default();
            *largest_size = size.max(*largest_size);
        }
    }

    if expanded_bytes(text, &sizes) > MAX_TEXT_BYTES {
        return Err(expansion_too_large(text, text.find("<!ENTITY").unwrap_or(0)));
    }
    Ok(())
}

/// The name and the quoted value of all that looks like the declaration of an entity, anywhere in
/// `text`. Fails if there are too many, or if their values alone are past the limit.
fn possible_declarations(text: &str) -> Result<Vec<(&str, &str)>, Problem> {
    let mut declarations = Vec::new();
    let mut declared_bytes = 0;
    for (count, (offset, _)) in text.match_indices("<!ENTITY").enumerate() {
        if count == MAX_XML_ENTITIES {
            let message = format!("there are more entities than the limit of {count}");
            return Err(ErrorCode::LimitExceeded.because(message).on_line(line_at(text, offset)));
        }
        let Some(declaration) = DECLARATION.captures(&text[offset..]) else { continue };
        let (_, [name, value]) = declaration.extract();

        declared_bytes += value.len();
        if declared_bytes > MAX_TEXT_BYTES {
            return Err(expansion_too_large(text, offset));
        }
        declarations.push((name, value));
    }
    Ok(declarations)
}

fn expansion_too_large(text: &str, offset: usize) -> Problem {
    let message = format!("the entities expand past the limit of {} MiB", MAX_TEXT_BYTES >> 20);
    ErrorCode::LimitExceeded.because(message).on_line(line_at(text, offset))
}

/// How many bytes the references in `text` stand for, given the `sizes` of the entities.
fn expanded_bytes(text: &str, sizes: &HashMap<&str, usize>) -> usize {
    let names =
        REFERENCE.find_iter(text).map(|reference| reference.as_str().trim_matches(['&', ';']));
    names.filter_map(|name| sizes.get(name)).fold(0, |sum, size| sum.saturating_add(*size))
}

/// Fails if the `prolog` gives an attribute a default. Other parsers would add that attribute to
/// each element, and this one does not.
pub(super) fn refuse_attribute_defaults(prolog: &str) -> Result<(), Problem> {
    static DEFAULT: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"(?s)<!--.*?-->|(?<default><!ATTLIST[^>"']*["'])"#));
    let first_default = DEFAULT.captures_iter(prolog).find_map(|markup| markup.name("default"));
    let Some(default) = first_default else { return Ok(()) };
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
    assert!(refuse_excessive_expansion(&nested(3)).is_ok());
    assert!(refuse_excessive_expansion(&nested(9)).is_err());

    let wide = format!("<!ENTITY e '{}'>", "x".repeat(100_000));
    assert!(refuse_excessive_expansion(&format!("{wide}{}", "&e;".repeat(100))).is_ok());
    assert!(refuse_excessive_expansion(&format!("{wide}{}", "&e;".repeat(200))).is_err());
    let behind_a_comment = format!("<!-- <!ENTITY a ' -->{wide}{}", "&e;".repeat(200));
    assert!(refuse_excessive_expansion(&behind_a_comment).is_err());
}
