//! `compare = "html"`: one spelling for HTML that CommonMark's own runner takes to be the same.
//!
//! White space is one space, and none around the tags of blocks, except inside `<pre>`. Names are
//! in lower case, attributes are sorted, `<br />` is `<br>`, and a reference is its character
//! unless that has a meaning in HTML.

use std::sync::LazyLock;

use html_escape::{decode_html_entities, encode_double_quoted_attribute};
use regex::{Captures, Regex};

const BLOCKS: &str = "article aside blockquote body button canvas caption col colgroup dd div dl dt \
                      embed fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr \
                      iframe li map object ol output p pre progress script section style table tbody \
                      td textarea tfoot th thead tr ul video";

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// All that is not plain text. Markup that is never closed runs to the end, so that the search does
/// not go there again from each `<`.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?sx)
        <!--.*?(?:-->|\z) | <!\[CDATA\[.*?(?:\]\]>|\z) | <[!?][^>]*>?
        | <(?<end>/)?(?<name>[a-zA-Z][^\s/>]*)(?<attributes>(?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*)>
        | </?[a-zA-Z][^>]*\z
        | (?<reference>&\#?[[:alnum:]]+;)"#,
    )
});
static ATTRIBUTE: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"([^\s/][^\s/=]*)(?:\s*=\s*("[^"]*"|'[^']*'|\S*))?"#));
static SCRIPT_END: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)</script"));
static STYLE_END: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)</style"));
static WHITE_SPACE: LazyLock<Regex> = LazyLock::new(|| regex(r"\s+"));

/// What came last, as far as it changes the text after it.
#[derive(Clone, Copy, Default, PartialEq)]
enum Last {
    /// The start of the HTML counts as that of no block.
    #[default]
    Other,
    LineBreak,
    BlockStart,
    BlockEnd,
}

#[derive(Default)]
struct Normaliser {
    output: String,
    last: Last,
    is_in_pre: bool,
}

/// `html` in its normal spelling.
pub(super) fn normalised(html: &str) -> String {
    let mut normaliser = Normaliser::default();
    let mut done = 0;
    while let Some(markup) = MARKUP.captures_at(html, done) {
        let range = markup.get_match().range();
        normaliser.text(&html[done..range.start]);
        normaliser.markup(&markup);
        done = range.end;

        if let Some(closing_tag) = end_of_raw_text(&markup) {
            let end = closing_tag.find_at(html, done).map_or(html.len(), |tag| tag.start());
            normaliser.text(&html[done..end]);
            done = end;
        }
    }
    normaliser.text(&html[done..]);
    normaliser.output
}

/// A script or a style has no tags or references in it. If `markup` starts one, this finds its end.
fn end_of_raw_text(markup: &Captures<'_>) -> Option<&'static Regex> {
    let name = markup.name("name")?.as_str().to_ascii_lowercase();
    match name.as_str() {
        _ if markup.name("end").is_some() => None,
        "script" => Some(&SCRIPT_END),
        "style" => Some(&STYLE_END),
        _ => None,
    }
}

impl Normaliser {
    fn text(&mut self, mut text: &str) {
        if self.last == Last::LineBreak {
            text = text.trim_start_matches('\n');
        }
        if self.is_in_pre {
            return self.output.push_str(text);
        }
        let text = match self.last {
            Last::BlockStart => text.trim_start(),
            Last::BlockEnd => text.trim(),
            Last::LineBreak | Last::Other => text,
        };
        self.output.push_str(&WHITE_SPACE.replace_all(text, " "));
    }

    fn markup(&mut self, markup: &Captures<'_>) {
        self.last = Last::Other;
        if let Some(name) = markup.name("name") {
            self.tag(
                &name.as_str().to_lowercase(),
                &markup["attributes"],
                markup.name("end").is_some(),
            );
        } else if markup.name("reference").is_some() {
            match decode_html_entities(&markup[0]) {
                unknown if unknown == markup[0] => self.output.push_str(&unknown),
                character => self.output.push_str(&encode_double_quoted_attribute(&character)),
            }
        } else {
            self.output.push_str(&markup[0]);
        }
    }

    fn tag(&mut self, name: &str, attributes: &str, is_end: bool) {
        let is_block = BLOCKS.split_whitespace().any(|block| block == name);
        if is_block && !(is_end && name == "pre") {
            self.output.truncate(self.output.trim_end().len());
        }
        if name == "pre" {
            self.is_in_pre = !is_end;
        }
        self.output += &match is_end {
            true => format!("</{name}>"),
            false => format!("<{name}{}>", sorted_attributes(attributes)),
        };

        self.last = match name {
            "br" => Last::LineBreak,
            _ if !is_block => Last::Other,
            _ if is_end || attributes.ends_with('/') => Last::BlockEnd,
            _ => Last::BlockStart,
        };
    }
}

fn sorted_attributes(written: &str) -> String {
    let mut attributes = Vec::new();
    for found in ATTRIBUTE.captures_iter(written) {
        let name = found[1].to_lowercase();
        let Some(value) = found.get(2).map(|value| value.as_str()) else {
            attributes.push(format!(" {name}"));
            continue;
        };
        let mut in_quotes = ['"', '\''].into_iter();
        let unquoted = in_quotes.find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
        let value = decode_html_entities(unquoted.unwrap_or(value));
        attributes.push(format!(" {name}=\"{}\"", encode_double_quoted_attribute(&value)));
    }
    attributes.sort();
    attributes.concat()
}

#[test]
fn only_the_spelling_is_made_alike() {
    for (one, other) in [
        ("<blockquote>\n</blockquote>\n", "<blockquote></blockquote>"),
        ("<p>a \t\nb<br />\nc</p>\n<hr />\n", " <P>a b<br>c </p><hr>"),
        (r#"<a title='x>"' HREF=y>"#, r#"<a href="y" title="x&gt;&quot;">"#),
        ("&copy; &#60; &#x22;", "© &lt; &quot;"),
    ] {
        assert_eq!(normalised(one), normalised(other));
    }
    for (one, other) in [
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
        assert_ne!(normalised(one), normalised(other));
    }
}

#[test]
fn markup_that_is_never_closed_is_kept_as_it_is() {
    for start in ["<!--  >", "<![CDATA[  >", "<!  ", "<a  "] {
        let html = start.repeat(10_000);
        assert_eq!(normalised(&html), html);
    }
}
