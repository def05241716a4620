//! Doc comments that show any text as it is: nothing in it becomes a doctest, a link or HTML.

use std::sync::LazyLock;

use proc_macro2::TokenStream;
use quote::quote;
use regex::{Captures, Regex};

/// The doc attributes that show `text`.
pub(crate) fn doc(text: &str) -> TokenStream {
    let lines = markdown_lines(text)
        .into_iter()
        .map(|line| if line.is_empty() { line } else { format!(" {line}") });
    quote!(#(#[doc = #lines])*)
}

/// Markdown that reads as `text`. Code spans and URLs keep their meaning.
pub(super) fn markdown_lines(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for line in text.trim().lines() {
        let line = conformkit_suite::visible(line.replace('\t', " ").trim());
        // An item of a list is escaped, so it needs a paragraph to stay on a line of its own.
        if line.starts_with(['-', '*']) && lines.last().is_some_and(|last| !last.is_empty()) {
            lines.push(String::new());
        }
        lines.push(escaped_outside_code(&line));
    }
    lines
}

/// `line` with everything escaped but its code spans. If its backticks do not make simple spans,
/// or it has a `|` that could split a table's cell, the backticks are escaped too.
fn escaped_outside_code(line: &str) -> String {
    let has_simple_spans =
        line.matches('`').count().is_multiple_of(2) && !line.contains("``") && !line.contains('|');
    if !has_simple_spans {
        return escaped(line);
    }

    let parts = line.split('`').enumerate().map(|(index, part)| {
        let is_code = index % 2 == 1;
        if is_code { format!("`{part}`") } else { escaped(part) }
    });
    parts.collect()
}

/// `text` with a backslash before whatever Markdown would interpret, and with each URL as a link.
fn escaped(text: &str) -> String {
    static SPECIAL: LazyLock<Regex> = LazyLock::new(|| {
        let url = r"(?<url>https?://[-\w.~:/?\#@!$&'+,;=%]*[\w/\#])";
        Regex::new(&format!(r"{url}|^(?<number>\d+)(?<mark>[.)])|^[-+=>#]|[\\`*\[\]<|~&]|\b_|_\b"))
            .expect("the pattern is valid")
    });
    let escape = |special: &Captures<'_>| match (special.name("url"), special.name("number")) {
        (Some(url), _) => format!("<{}>", url.as_str()),
        (_, Some(number)) => format!("{}\\{}", number.as_str(), &special["mark"]),
        _ => format!("\\{}", &special[0]),
    };
    SPECIAL.replace_all(text, escape).into_owned()
}
