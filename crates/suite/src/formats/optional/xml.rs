//! `format = "xml"`: the root element, as an object.
//!
//! An attribute is a member with text. The child elements of each name are a member with a list,
//! also if there is only one. The text of an element is its member `#text`.

mod entities;

use std::sync::LazyLock;

use encoding_rs::{Encoding, WINDOWS_1252};
use indexmap::IndexMap;
use roxmltree::{Error, Node, ParsingOptions};

use self::entities::Entities;
use crate::document::{Relations, TEXT};
use crate::exact::{Map, Value};
use crate::files::Lines;
use crate::formats::{Contents, refuse_too_many};
use crate::limits::{MAX_DEPTH, MAX_VALUES, MAX_XML_ATTRIBUTES, MAX_XML_NAMESPACES};
use crate::{Document, ErrorCode, Problem};

/// The member that lists the children of an element in order, if their lists do not show it.
const ORDER: &str = "#order";
const SCHEMA_INSTANCE: &str = "http://www.w3.org/2001/XMLSchema-instance";
const WHITE_SPACE: [char; 4] = [' ', '\t', '\n', '\r'];

/// Reads a file's `bytes`. The content of each element that `markup` names is kept as it is written.
pub(super) fn read(bytes: &[u8], markup: &[String]) -> Result<Contents, Problem> {
    // XML itself makes each CRLF and each CR an LF.
    let text = decoded(bytes)?.replace("\r\n", "\n").replace('\r', "\n");
    let text = entities::with_characters_expanded(text);
    let tree = parse(&text)?;
    let root = tree.root_element();
    entities::refuse_attribute_defaults(&text[..root.range().start])?;

    let mut converter = Converter {
        text: &text,
        line_index: Lines::of(&text),
        markup,
        entities: Entities::declared_in(&text),
        lines: Vec::new(),
        relations: Relations { lacks_empty_lists: true, ..Relations::default() },
    };
    let value = converter.element(root, 1)?;
    let mut document = Document::with_lines(value, converter.lines);
    document.relations = converter.relations;
    Ok(Contents::whole(document, &text))
}

/// The text, in the encoding that its byte order mark or its declaration names, or else UTF-8.
fn decoded(bytes: &[u8]) -> Result<String, Problem> {
    static DECLARED: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
        let pattern = r#"(?-u)^<\?xml\s[^>]*encoding\s*=\s*["']([\w.:-]+)"#;
        regex::bytes::Regex::new(pattern).expect("the pattern is valid")
    });
    let unreadable = |message: String| ErrorCode::UnreadableFile.because(message);
    let label = DECLARED.captures(bytes).map(|found| found[1].to_ascii_lowercase());
    let label = String::from_utf8_lossy(label.as_deref().unwrap_or(b"utf-8")).into_owned();
    let encoding = Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        unreadable(format!("the encoding {label} is unknown; save it as UTF-8")).on_line(1)
    })?;

    // The crate follows browsers, which take each name of ASCII and of Latin-1 for windows-1252.
    if encoding == WINDOWS_1252 && !label.contains("1252") {
        let text = encoding_rs::mem::decode_latin1(bytes).into_owned();
        let means_ascii = label.contains("ascii") || label.starts_with("ansi");
        return match text.find(|character: char| means_ascii && !character.is_ascii()) {
            Some(offset) => Err(is_not_in("ASCII", &text, offset)),
            None => Ok(text),
        };
    }

    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    let (text, encoding, has_errors) = encoding.output_encoding().decode(bytes);
    if has_errors {
        return Err(is_not_in(encoding.name(), &text, text.find('\u{fffd}').unwrap_or(0)));
    }
    Ok(text.into_owned())
}

/// Says that `text` is not in `encoding`, as the character at `offset` shows.
fn is_not_in(encoding: &str, text: &str, offset: usize) -> Problem {
    let message = format!("the text is not {encoding}, which the file must be by its start");
    ErrorCode::UnreadableFile.because(message).on_line(crate::files::line_at(text, offset))
}

fn parse(text: &str) -> Result<roxmltree::Document<'_>, Problem> {
    // With no `entity_resolver`, the parser reads nothing but `text`.
    let options = |allow_dtd: bool| ParsingOptions {
        allow_dtd,
        nodes_limit: MAX_VALUES as u32,
        attributes_limit: MAX_XML_ATTRIBUTES as u32,
        namespaces_limit: MAX_XML_NAMESPACES as u32,
        entity_resolver: None,
    };
    let mut parsed = roxmltree::Document::parse_with_options(text, options(false));
    if matches!(parsed, Err(Error::DtdDetected)) {
        entities::refuse_too_much(text)?;
        parsed = roxmltree::Document::parse_with_options(text, options(true));
    }
    parsed.map_err(|error| problem_of(&error, text))
}

fn problem_of(error: &Error, text: &str) -> Problem {
    let past = |what: &str, limit: usize| {
        ErrorCode::LimitExceeded.because(format!("{what} than the limit of {limit}"))
    };
    let syntax = |message: String| ErrorCode::SyntaxError.because(message);
    let problem = match error {
        Error::NodesLimitReached => {
            return ErrorCode::LimitExceeded.because(format!(
                "elements are nested past the limit of {}, or there are more nodes than the limit of {MAX_VALUES}",
                MAX_DEPTH / 2
            ));
        }
        Error::AttributesLimitReached => {
            return past("an element has more attributes", MAX_XML_ATTRIBUTES);
        }
        Error::NamespacesLimitReached => {
            return past("an element has more namespaces", MAX_XML_NAMESPACES);
        }
        Error::UnexpectedEndOfStream | Error::UnclosedRootNode | Error::NoRootNode => {
            let problem = syntax("the file ends before its root element has ended".to_owned());
            return problem.on_line(text.lines().count().max(1) as u32);
        }
        Error::EntityReferenceLoop(_) => ErrorCode::LimitExceeded
            .because("an entity holds itself, others more than 10 deep, or more than 255 others"),
        Error::UnknownEntityReference(name, _) => syntax(format!(
            "&{name}; is not defined in this file, and no other is read; write the character itself, or `&amp;` for a plain `&`"
        )),
        Error::MalformedEntityReference(_) => syntax(
            "this `&` starts no reference to a character that XML allows; a plain `&` is written `&amp;`".to_owned(),
        ),
        Error::UnexpectedDeclaration(_) => {
            syntax("`<?xml` must be the very start of the file, with nothing before it".to_owned())
        }
        Error::InvalidName(_) => {
            syntax(format!("this is not XML: {error}; a plain `<` is written `&lt;`"))
        }
        other => syntax(format!("this is not XML: {other}")),
    };
    problem.on_line(error.pos().row)
}

/// Makes values of elements, in the order in which a [`Document`] numbers them.
struct Converter<'a> {
    text: &'a str,
    line_index: Lines,
    markup: &'a [String],
    entities: Entities<'a>,
    /// The line of each value so far.
    lines: Vec<u32>,
    relations: Relations,
}

/// What stands between the tags of an element, without comments and processing instructions.
#[derive(Default)]
struct Content<'a> {
    /// The child elements, by name.
    children: IndexMap<&'a str, Vec<Node<'a, 'a>>>,
    /// Each stretch of text, with the offset at which it starts.
    texts: Vec<(String, usize)>,
    /// The name of each child element, and [`TEXT`] for each stretch of text.
    order: Vec<&'a str>,
}

impl<'a> Converter<'a> {
    /// Notes that the next value starts at the offset `at`, and returns its number.
    fn begin(&mut self, at: usize) -> usize {
        self.lines.push(self.line_index.at(at));
        self.lines.len() - 1
    }

    /// The name that starts at the offset `at`, with its prefix as it is written.
    fn name_at(&self, at: usize) -> &'a str {
        let is_end = |character| WHITE_SPACE.contains(&character) || "=/>".contains(character);
        self.text[at..].split(is_end).next().unwrap_or_default()
    }

    fn name_of(&self, element: Node<'_, '_>) -> &'a str {
        self.name_at(element.range().start + "<".len())
    }

    fn element(&mut self, element: Node<'a, 'a>, depth: usize) -> Result<Value, Problem> {
        let start = element.range().start;
        let number = self.begin(start);
        let line = self.lines[number];
        refuse_too_many(number).map_err(|problem| problem.on_line(line))?;
        // Each element is an object in a list.
        if 2 * depth > MAX_DEPTH {
            let message = format!("elements are nested past the limit of {}", MAX_DEPTH / 2);
            return Err(ErrorCode::LimitExceeded.because(message).on_line(line));
        }

        let content = self.content(element);
        let mut members = Map::default();
        self.add_namespaces(element, &mut members);
        let has_attributes = self.add_attributes(element, &content, &mut members);
        self.add_text(&content, start, has_attributes, &mut members);

        let runs = content.order.chunk_by(|one, next| one == next).count();
        let has_text = !content.children.is_empty() && !content.texts.is_empty();
        if has_text || runs > content.children.len().max(1) {
            let number = self.begin(start);
            self.relations.orders.push(number);
            members.insert(ORDER.to_owned(), content.order.join(" ").into());
        }

        for (name, children) in content.children {
            self.begin(children[0].range().start);
            let items = children.into_iter().map(|child| self.element(child, depth + 1));
            members.insert(name.to_owned(), items.collect::<Result<Value, Problem>>()?);
        }
        Ok(Value::Object(members))
    }

    fn content(&mut self, element: Node<'a, 'a>) -> Content<'a> {
        let mut content = Content::default();
        if let Some(index) = self.markup.iter().position(|name| name == self.name_of(element)) {
            self.relations.markup.insert(index);
            content.texts.extend(self.inner_markup(element));
            return content;
        }

        for child in element.children() {
            if child.is_element() {
                let name = self.name_of(child);
                content.children.entry(name).or_default().push(child);
                content.order.push(name);
            } else if child.is_text() {
                if content.order.last() != Some(&TEXT) {
                    content.order.push(TEXT);
                    content.texts.push((String::new(), child.range().start));
                }
                if let Some((text, _)) = content.texts.last_mut() {
                    text.push_str(child.text().unwrap_or_default());
                }
            }
        }

        let is_indentation = !content.children.is_empty()
            && content.texts.iter().all(|(text, _)| is_white_space(text))
            && !preserves_space(element);
        if is_indentation {
            content.texts.clear();
            content.order.retain(|name| *name != TEXT);
        }
        content
    }

    /// All that is written between the tags of `element`, with its offset. The file's own entities
    /// are expanded, as whoever gets this text does not get their declarations.
    fn inner_markup(&self, element: Node<'_, '_>) -> Option<(String, usize)> {
        // The value of an attribute may hold a `>`.
        static START_TAG: LazyLock<regex::Regex> = LazyLock::new(|| {
            regex::Regex::new(r#"^(?:[^>"']|"[^"]*"|'[^']*')*>"#).expect("the pattern is valid")
        });
        let written = self.text.get(element.range())?;
        let start = START_TAG.find(written)?.end();
        let end = start + written[start..].rfind("</")?;
        Some((self.entities.expanded(&written[start..end]), element.range().start + start))
    }

    /// Adds the namespaces that `element` declares, which need no use.
    fn add_namespaces(&mut self, element: Node<'_, '_>, members: &mut Map) {
        let outer = || element.parent().into_iter().flat_map(|parent| parent.namespaces());
        if element.namespaces().eq(outer()) {
            return;
        }
        for namespace in element.namespaces().filter(|own| !outer().any(|known| known == *own)) {
            let number = self.begin(element.range().start);
            self.relations.about_the_file.push(number);
            self.relations.incidental.push(number);
            let name = namespace.name().map_or("xmlns".to_owned(), |own| format!("xmlns:{own}"));
            members.insert(name, namespace.uri().into());
        }
    }

    /// Returns whether any of the attributes needs a use.
    fn add_attributes(
        &mut self,
        element: Node<'_, '_>,
        content: &Content<'_>,
        members: &mut Map,
    ) -> bool {
        let mut needs_a_use = false;
        for attribute in element.attributes() {
            let start = attribute.range().start;
            let number = self.begin(start);
            let name = self.name_at(start);
            let names_a_schema = attribute.namespace() == Some(SCHEMA_INSTANCE)
                && attribute.name().ends_with("chemaLocation");
            if names_a_schema || name == "xml:space" {
                self.relations.about_the_file.push(number);
                self.relations.incidental.push(number);
            } else {
                needs_a_use = true;
            }
            let prefix = if content.children.contains_key(name) { "@" } else { "" };
            members.insert(format!("{prefix}{name}"), attribute.value().into());
        }
        needs_a_use
    }

    fn add_text(
        &mut self,
        content: &Content<'_>,
        start: usize,
        has_attributes: bool,
        members: &mut Map,
    ) {
        // Text is on the line of its first word.
        let first_word = |(text, at): &(String, usize)| {
            let indent = self.text[*at..].len() - self.text[*at..].trim_start().len();
            if is_white_space(text) { *at } else { at + indent }
        };
        let places: Vec<usize> = content.texts.iter().map(first_word).collect();

        if content.children.is_empty() {
            let text = content.texts.first().map_or("", |(text, _)| text);
            let number = self.begin(places.first().copied().unwrap_or(start));
            // An element that is quite empty still says something by its name, which may be a slip.
            if has_attributes && is_white_space(text) {
                self.relations.incidental.push(number);
            }
            members.insert(TEXT.to_owned(), text.into());
        } else if !content.texts.is_empty() {
            let first_with_words = content.texts.iter().position(|(text, _)| !is_white_space(text));
            self.begin(places[first_with_words.unwrap_or(0)]);
            for ((text, _), at) in content.texts.iter().zip(places) {
                let number = self.begin(at);
                self.relations.incidental.extend(is_white_space(text).then_some(number));
            }
            let pieces = content.texts.iter().map(|(text, _)| text.as_str());
            members.insert(TEXT.to_owned(), pieces.collect());
        }
    }
}

fn is_white_space(text: &str) -> bool {
    text.trim_matches(WHITE_SPACE).is_empty()
}

/// Whether the nearest `xml:space` says that white space between the children of `element` is data.
fn preserves_space(element: Node<'_, '_>) -> bool {
    let mut around = element.ancestors();
    around.find_map(|node| node.attribute((roxmltree::NS_XML_URI, "space"))) == Some("preserve")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn json(text: &str) -> String {
        read(text.as_bytes(), &["raw".to_owned()]).unwrap().document.value.to_string()
    }

    fn refusal(text: &str) -> (ErrorCode, Option<u32>) {
        let problem = read(text.as_bytes(), &[]).err().expect("it is refused");
        (problem.code, problem.line)
    }

    #[test]
    fn one_element_and_several_have_one_shape() {
        assert_eq!(
            json("<r n='1'>\n <a/>\n <b>x</b><b k='&lt;'> y </b>\n</r>"),
            r##"{"n":"1","a":[{"#text":""}],"b":[{"#text":"x"},{"k":"<","#text":" y "}]}"##
        );
    }

    #[test]
    fn text_keeps_its_white_space_and_its_place() {
        assert_eq!(
            json("<r> a<!-- -->\r\n<![CDATA[<b> ]]>&#13;</r>"),
            r##"{"#text":" a\n<b> \r"}"##
        );
        assert_eq!(
            json("<r>x<a/> </r>"),
            r##"{"#text":["x"," "],"#order":"#text a #text","a":[{"#text":""}]}"##
        );
        assert!(json("<r><a/> <b/> <a/></r>").starts_with(r##"{"#order":"a b a","##));
        assert!(json("<r xml:space='preserve'><s><a/> <a/></s></r>").contains(r#"[" "]"#));
    }

    #[test]
    fn names_are_as_written_and_never_collide() {
        assert_eq!(
            json("<r xmlns='u' xmlns:p='v' p:a='1' b='2'><p:c/><b/></r>"),
            r##"{"xmlns":"u","xmlns:p":"v","p:a":"1","@b":"2","p:c":[{"#text":""}],"b":[{"#text":""}]}"##
        );
    }

    #[test]
    fn markup_is_kept_as_it_is_written() {
        assert_eq!(
            json("<r><raw k='>' xmlns:p='a>b' > <a  x='1'/>&amp;<!--c--></raw ><raw/></r>"),
            r##"{"raw":[{"xmlns:p":"a>b","k":">","#text":" <a  x='1'/>&amp;<!--c-->"},{"#text":""}]}"##
        );
    }

    #[test]
    fn each_value_has_its_line() {
        let document = read(b"<r>\r\n<a/>\r<b\n k='1'>\n\n x</b>\n<a/></r>", &[]).unwrap().document;
        let lines = ["/a/0", "/b/0", "/b/0/k", "/b/0/#text", "/a/1"].map(|at| document.line_of(at));
        assert_eq!(lines, [2, 3, 4, 6, 7]);
    }

    #[test]
    fn the_encoding_is_the_one_that_the_file_names() {
        let utf16: Vec<u8> = "\u{feff}<r>é</r>".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let latin1 = b"<?xml version='1.0' encoding='ISO-8859-1'?><r>\xe9</r>";
        for bytes in [&utf16[..], latin1, "\u{feff}<r>é</r>".as_bytes()] {
            assert_eq!(read(bytes, &[]).unwrap().document.value.get(TEXT), Some(&"é".into()));
        }
        assert_eq!(read(b"<r>\n\xe9</r>", &[]).err().unwrap().line, Some(2));
    }

    #[test]
    fn ascii_and_latin1_are_not_windows_1252() {
        let text = |label: &str| {
            let file = [b"<?xml version='1.0' encoding='", label.as_bytes(), b"'?><r>\x80</r>"];
            read(&file.concat(), &[]).ok().map(|contents| contents.document.value.to_string())
        };
        assert_eq!(text("latin1"), Some("{\"#text\":\"\u{80}\"}".to_owned()));
        assert_eq!(text("Windows-1252"), Some("{\"#text\":\"€\"}".to_owned()));
        assert_eq!(text("US-ASCII"), None);
    }

    #[test]
    fn a_reference_in_an_entity_is_its_character_from_the_start() {
        let doctype =
            "<!DOCTYPE r [<!-- ' --><!ENTITY e '&#60;&#xE14;>&#38;#60;&#39;</&#xE14;>'>]>";
        assert_eq!(
            json(&format!("{doctype}<r k='1'>&e;</r>")),
            r##"{"k":"1","ด":[{"#text":"<'"}]}"##
        );
        assert_eq!(
            json("<r><![CDATA[<!ENTITY e '&#60;'>]]></r>"),
            r##"{"#text":"<!ENTITY e '&#60;'>"}"##
        );
    }

    #[test]
    fn markup_has_the_entities_of_the_file_expanded() {
        let doctype =
            "<!DOCTYPE r [<!ENTITY q \"'\"><!ENTITY e '<b>&q;&lt;</b>'><!ENTITY e 'no'>]>";
        assert_eq!(
            json(&format!("{doctype}<raw><a k='&q;'>&e;<!--&e;--></a></raw>")),
            r##"{"#text":"<a k='&apos;'><b>'&lt;</b><!--&e;--></a>"}"##
        );
    }

    #[test]
    fn entities_are_those_of_the_file_alone() {
        assert_eq!(
            json("<!DOCTYPE r SYSTEM 'r.dtd' [<!ENTITY e '<a k=\"1\">x</a>'>]><r>&e;</r>"),
            r##"{"a":[{"k":"1","#text":"x"}]}"##
        );
        let outside = "<!DOCTYPE r [<!ENTITY e SYSTEM 'Cargo.toml'>]>\n<r>&e;</r>";
        assert_eq!(refusal(outside), (ErrorCode::SyntaxError, Some(2)));
        let defaulted = "<!DOCTYPE r [\n<!ATTLIST r k CDATA '1'>]><r/>";
        assert_eq!(refusal(defaulted), (ErrorCode::SyntaxError, Some(2)));
    }
}
