//! Doc comments that show any text as it is: nothing in it becomes a doctest, a link or HTML.

use std::sync::LazyLock;

use proc_macro2::TokenStream;
use quote::quote;
use regex::{Captures, Regex};

pub(crate) fn doc(text: &str) -> TokenStream {
    let lines = markdown_lines(text)
        .into_iter()
        .map(|line| if line.is_empty() { line } else { format!(" {line}") });
    quote!(#(#[doc = #lines])*)
}

/// Markdown that reads as `text`. Code spans and URLs keep their meaning.
pub(super) fn markdown_lines(text: &str) -> Vec<String> {
    static SPECIAL: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?<code>\B`[^`\\|\s](?:[^`\\|]*[^`\\|\s])?`(?:[^`\\\[<|*]|$))|(?<url>https?://[-\w.~:/?\#@!$&'+,;=%]*[\w/\#])|^(?<number>\d+)(?<mark>[.)])|^[-+=>#]|[\\`*\[\]<|~&$]|\b_|_\b|://"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let mut lines: Vec<String> = Vec::new();
    for line in text.trim().lines() {
        let line = conformkit_suite::visible(line.replace('\t', " ").trim());
        let escaped = SPECIAL.replace_all(&line, |found: &Captures<'_>| {
            match (found.name("code"), found.name("url"), found.name("number")) {
                (Some(code), ..) => code.as_str().to_owned(),
                (_, Some(url), _) => format!("<{}>", url.as_str()),
                (.., Some(number)) => format!("{}\\{}", number.as_str(), &found["mark"]),
                _ => format!("\\{}", &found[0]),
            }
        });
        // What was an item of a list stays on a line of its own.
        if line.starts_with(['-', '*']) && lines.last().is_some_and(|last| !last.is_empty()) {
            lines.push(String::new());
        }
        lines.push(escaped.into_owned());
    }
    lines
}
