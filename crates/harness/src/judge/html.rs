//! Normalises HTML for `compare = "html"`, so that two texts are equal if CommonMark's own test
//! runner takes them to be the same.
//!
//! Outside `<pre>`, a run of white space becomes one space, and white space around the tag of a
//! block element is dropped. Names are put in lower case, attributes are sorted, and `<br />`
//! becomes `<br>`. A character reference becomes its character, unless that has a meaning in HTML.

use std::sync::LazyLock;

use html_escape::{decode_html_entities, encode_double_quoted_attribute};
use regex::{Captures, Regex};

/// The names of the block elements, around whose tags white space does not count.
const BLOCKS: &str = "article aside blockquote body button canvas caption col colgroup dd div dl dt \
                      embed fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr \
                      iframe li map object ol output p pre progress script section style table tbody \
                      td textarea tfoot th thead tr ul video";

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Matches all that is not plain text: a comment, a declaration, a tag or a character reference.
/// Markup that is never closed matches up to the end of the text. Otherwise the search would scan
/// the rest again from each `<`, and take quadratic time.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?sx)
        <!--.*?(?:-->|\z) | <!\[CDATA\[.*?(?:\]\]>|\z) | <[!?][^>]*>?
        | <(?<end>/)?(?<name>[a-zA-Z][^\s/>]*)(?<attributes>(?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*)>
        | </?[a-zA-Z][^>]*\z
        | (?<reference>&\#?[[:alnum:]]+;)"#,
    )
});
/// Captures the name of an attribute and, if it has one, its value with any quotes.
static ATTRIBUTE: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"([^\s/][^\s/=]*)(?:\s*=\s*("[^"]*"|'[^']*'|\S*))?"#));
static SCRIPT_END: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)</script"));
static STYLE_END: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)</style"));
static WHITE_SPACE: LazyLock<Regex> = LazyLock::new(|| regex(r"\s+"));

/// The kind of the latest markup, which decides how the text after it is trimmed.
#[derive(Clone, Copy, Default, PartialEq)]
enum LastMarkup {
    /// Any other markup, or none yet.
    #[default]
    Other,
    LineBreak,
    BlockStart,
    BlockEnd,
}

/// Builds the normalised HTML from alternating pieces of text and markup.
#[derive(Default)]
struct Normaliser {
    output: String,
    last: LastMarkup,
    is_in_pre: bool,
}

/// Returns `html` in its normal spelling.
pub(super) fn normalised(html: &str) -> String {
    let mut normaliser = Normaliser::default();
    let mut position = 0;
    while let Some(markup) = MARKUP.captures_at(html, position) {
        let range = markup.get_match().range();
        normaliser.push_text(&html[position..range.start]);
        normaliser.push_markup(&markup);
        position = range.end;

        if let Some(closing_tag) = end_of_raw_text(&markup) {
            let end = closing_tag.find_at(html, position).map_or(html.len(), |tag| tag.start());
            normaliser.push_text(&html[position..end]);
            position = end;
        }
    }
    normaliser.push_text(&html[position..]);
    normaliser.output
}

/// If `markup` opens a script or a style, returns the pattern of its closing tag. All before that
/// tag is raw text, even if it looks like markup.
fn end_of_raw_text(markup: &Captures<'_>) -> Option<&'static Regex> {
    if markup.name("end").is_some() {
        return None;
    }
    match markup.name("name")?.as_str().to_ascii_lowercase().as_str() {
        "script" => Some(&SCRIPT_END),
        "style" => Some(&STYLE_END),
        _ => None,
    }
}

impl Normaliser {
    fn push_text(&mut self, mut text: &str) {
        if self.last == LastMarkup::LineBreak {
            text = text.trim_start_matches('\n');
        }
        if self.is_in_pre {
            self.output.push_str(text);
            return;
        }

        let text = match self.last {
            LastMarkup::BlockStart => text.trim_start(),
            LastMarkup::BlockEnd => text.trim(),
            LastMarkup::LineBreak | LastMarkup::Other => text,
        };
        self.output.push_str(&WHITE_SPACE.replace_all(text, " "));
    }

    /// Adds one match of [`MARKUP`]. Comments and declarations are kept as they are written.
    fn push_markup(&mut self, markup: &Captures<'_>) {
        self.last = LastMarkup::Other;
        if let Some(name) = markup.name("name") {
            let is_end = markup.name("end").is_some();
            self.push_tag(&name.as_str().to_lowercase(), &markup["attributes"], is_end);
        } else if markup.name("reference").is_some() {
            self.push_reference(&markup[0]);
        } else {
            self.output.push_str(&markup[0]);
        }
    }

    /// Adds a character reference such as `&copy;`. An unknown one is kept as it is written.
    fn push_reference(&mut self, reference: &str) {
        let decoded = decode_html_entities(reference);
        if decoded == reference {
            self.output.push_str(reference);
        } else {
            self.output.push_str(&encode_double_quoted_attribute(&decoded));
        }
    }

    fn push_tag(&mut self, name: &str, attributes: &str, is_end: bool) {
        let is_block = BLOCKS.split_whitespace().any(|block| block == name);
        let closes_pre = is_end && name == "pre";
        if is_block && !closes_pre {
            self.output.truncate(self.output.trim_end().len());
        }
        if name == "pre" {
            self.is_in_pre = !is_end;
        }

        if is_end {
            self.output += &format!("</{name}>");
        } else {
            self.output += &format!("<{name}{}>", normalised_attributes(attributes));
        }

        self.last = if name == "br" {
            LastMarkup::LineBreak
        } else if !is_block {
            LastMarkup::Other
        } else if is_end || attributes.ends_with('/') {
            LastMarkup::BlockEnd
        } else {
            LastMarkup::BlockStart
        };
    }
}

/// Sorts the attributes of a tag, and writes each as ` name` or ` name="value"`.
fn normalised_attributes(written: &str) -> String {
    let mut attributes = Vec::new();
    for attribute in ATTRIBUTE.captures_iter(written) {
        let name = attribute[1].to_lowercase();
        let Some(value) = attribute.get(2) else {
            attributes.push(format!(" {name}"));
            continue;
        };
        let value = decode_html_entities(unquoted(value.as_str()));
        attributes.push(format!(" {name}=\"{}\"", encode_double_quoted_attribute(&value)));
    }
    attributes.sort();
    attributes.concat()
}

fn unquoted(value: &str) -> &str {
    let between = |quote: char| value.strip_prefix(quote)?.strip_suffix(quote);
    between('"').or_else(|| between('\'')).unwrap_or(value)
}

#[test]
fn white_space_is_dropped_only_around_blocks() {
    for (html, expected) in [
        ("a <p> b <i> c </i> </p> d <i>", "a<p>b <i> c </i></p>d<i>"),
        ("<hr/> a <i>", "<hr>a<i>"),
        ("a <pre> b  </pre> c  d", "a<pre> b  </pre>c d"),
        ("<script></script><B>", "<script></script><b>"),
    ] {
        assert_eq!(normalised(html), expected);
    }
}

#[test]
fn only_the_spelling_is_made_alike() {
    for (left, right) in [
        ("<blockquote>\n</blockquote>\n", "<blockquote></blockquote>"),
        ("<p>a \t\nb<br />\nc</p>\n<hr />\n", " <P>a b<br>c </p><hr>"),
        (r#"<a title='x>"' HREF=y>"#, r#"<a href="y" title="x&gt;&quot;">"#),
        ("&copy; &#60; &#x22;", "© &lt; &quot;"),
    ] {
        assert_eq!(normalised(left), normalised(right));
    }
    for (left, right) in [
        ("<pre><code>a  b\n</code></pre>", "<pre><code>a b\n</code></pre>"),
        ("<pre>a\n</pre>", "<pre>a</pre>"),
        ("<i>a</i> b", "<i>a</i>b"),
        ("&lt;p&gt;", "<p>"),
        ("&quot;", "\""),
        ("&nope;", "&amp;nope;"),
        ("<!-- a  b -->", "<!-- a b -->"),
        ("<a href='a'>", "<a href='b'>"),
        ("<a =b>", "<a b>"),
        ("<script>'<B>'</script>", "<script>'<b>'</script>"),
        ("<style>&copy;</style>", "<style>©</style>"),
    ] {
        assert_ne!(normalised(left), normalised(right));
    }
}

#[test]
fn markup_that_is_never_closed_is_kept_as_it_is() {
    for start in ["<!--  >", "<![CDATA[  >", "<!  ", "<a  "] {
        let html = start.repeat(10_000);
        assert_eq!(normalised(&html), html);
    }
}
