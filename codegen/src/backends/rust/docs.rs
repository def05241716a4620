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
    let mut lines: Vec<String> = Vec::new();
    for line in text.trim().lines() {
        let line = conformkit_suite::visible(line.replace('\t', " ").trim());
        // What was an item of a list stays on a line of its own.
        if line.starts_with(['-', '*']) && lines.last().is_some_and(|last| !last.is_empty()) {
            lines.push(String::new());
        }
        let has_spans = line.matches('`').count().is_multiple_of(2)
            && !line.contains("``")
            && !line.contains('|');
        let parts = line.split(|character| has_spans && character == '`').enumerate();
        lines.push(
            parts
                .map(
                    |(index, part)| {
                        if index % 2 == 1 { format!("`{part}`") } else { escaped(part) }
                    },
                )
                .collect(),
        );
    }
    lines
}

fn escaped(text: &str) -> String {
    static SPECIAL: LazyLock<Regex> = LazyLock::new(|| {
        let url = r"(?<url>https?://[-\w.~:/?\#@!$&'+,;=%]*[\w/\#])";
        Regex::new(&format!(r"{url}|^(?<number>\d+)(?<mark>[.)])|^[-+=>#]|[\\`*\[\]<|~&]|\b_|_\b"))
            .expect("the pattern is valid")
    });
    let escape = |found: &Captures<'_>| match (found.name("url"), found.name("number")) {
        (Some(url), _) => format!("<{}>", url.as_str()),
        (_, Some(number)) => format!("{}\\{}", number.as_str(), &found["mark"]),
        _ => format!("\\{}", &found[0]),
    };
    SPECIAL.replace_all(text, escape).into_owned()
}
