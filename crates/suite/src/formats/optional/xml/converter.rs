//! Converts parsed XML elements to values, and records the line of each.

use std::sync::LazyLock;

use indexmap::IndexMap;
use roxmltree::Node;

use super::MAX_ELEMENT_DEPTH;
use super::entities::Entities;
use crate::document::{Relations, TEXT};
use crate::exact::{Map, Value};
use crate::files::Lines;
use crate::formats::refuse_too_many_values;
use crate::{Document, ErrorCode, Problem};

/// The member that lists the children of an element in order, if their lists do not show that
/// order.
const ORDER: &str = "#order";
/// The namespace of the attributes by which a file names its XML Schema.
const SCHEMA_INSTANCE: &str = "http://www.w3.org/2001/XMLSchema-instance";
/// The characters that XML counts as white space.
const WHITE_SPACE: [char; 4] = [' ', '\t', '\n', '\r'];

/// Makes a document of the element `root`, which was parsed from `text`. The content of each
/// element that `markup` names is kept as it is written.
pub(super) fn convert<'a>(
    root: Node<'a, 'a>,
    text: &'a str,
    markup: &'a [String],
) -> Result<Document, Problem> {
    let mut converter = Converter {
        text,
        line_index: Lines::of(text),
        markup,
        entities: Entities::declared_in(text),
        lines: Vec::new(),
        relations: Relations { lacks_empty_lists: true, ..Relations::default() },
    };
    let value = converter.element(root, 1)?;

    let mut document = Document::with_lines(value, converter.lines);
    document.relations = converter.relations;
    Ok(document)
}

/// Makes values of elements, in the order in which a [`Document`] numbers them.
struct Converter<'a> {
    text: &'a str,
    line_index: Lines,
    /// The names of the elements whose content is kept as it is written.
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
    /// The stretches of text before, between and after the child elements.
    texts: Vec<Stretch>,
    /// The name of each child element, and [`TEXT`] for each stretch of text.
    order: Vec<&'a str>,
}

/// Text that no element interrupts.
struct Stretch {
    text: String,
    /// The offset in the file at which it starts.
    offset: usize,
}

impl Content<'_> {
    /// Whether the order of the content would be lost once the children are grouped by name. That
    /// is so if text is mixed with elements, or if elements of one name are not all next to each
    /// other.
    fn needs_order(&self) -> bool {
        let is_mixed = !self.children.is_empty() && !self.texts.is_empty();
        let runs_of_one_name = self.order.chunk_by(|name, next| name == next).count();
        is_mixed || runs_of_one_name > self.children.len().max(1)
    }
}

impl<'a> Converter<'a> {
    /// Records that the next value starts at `offset`, and returns the number of that value.
    fn begin(&mut self, offset: usize) -> usize {
        self.lines.push(self.line_index.at(offset));
        self.lines.len() - 1
    }

    /// The name that starts at `offset`, with its prefix as it is written.
    fn name_at(&self, offset: usize) -> &'a str {
        let is_end = |character| WHITE_SPACE.contains(&character) || "=/>".contains(character);
        self.text[offset..].split(is_end).next().unwrap_or_default()
    }

    fn name_of(&self, element: Node<'_, '_>) -> &'a str {
        self.name_at(element.range().start + "<".len())
    }

    /// Makes an object of `element`, which is at this `depth`, counting the root as 1.
    fn element(&mut self, element: Node<'a, 'a>, depth: usize) -> Result<Value, Problem> {
        let start = element.range().start;
        let number = self.begin(start);
        let line = self.lines[number];
        refuse_too_many_values(number).map_err(|problem| problem.on_line(line))?;
        if depth > MAX_ELEMENT_DEPTH {
            let message = format!("elements are nested past the limit of {MAX_ELEMENT_DEPTH}");
            return Err(ErrorCode::LimitExceeded.because(message).on_line(line));
        }

        let content = self.content(element);
        let mut members = Map::default();
        self.add_namespaces(element, &mut members);
        let has_attributes = self.add_attributes(element, &content, &mut members);
        if content.children.is_empty() {
            let text = self.only_text(content.texts.first(), start, has_attributes);
            members.insert(TEXT.to_owned(), text);
        } else if !content.texts.is_empty() {
            members.insert(TEXT.to_owned(), self.mixed_text(&content.texts));
        }

        if content.needs_order() {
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

    /// Sorts what is in `element` into child elements and text. Mere indentation is dropped.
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
                    content
                        .texts
                        .push(Stretch { text: String::new(), offset: child.range().start });
                }
                if let Some(stretch) = content.texts.last_mut() {
                    stretch.text.push_str(child.text().unwrap_or_default());
                }
            }
        }

        let is_indentation = !content.children.is_empty()
            && content.texts.iter().all(|stretch| is_white_space(&stretch.text))
            && !preserves_space(element);
        if is_indentation {
            content.texts.clear();
            content.order.retain(|name| *name != TEXT);
        }
        content
    }

    /// All that is written between the tags of `element`. The file's own entities are expanded,
    /// as whoever gets this text does not get their declarations.
    fn inner_markup(&self, element: Node<'_, '_>) -> Option<Stretch> {
        // The value of an attribute may hold a `>`.
        static START_TAG: LazyLock<regex::Regex> = LazyLock::new(|| {
            regex::Regex::new(r#"^(?:[^>"']|"[^"]*"|'[^']*')*>"#).expect("the pattern is valid")
        });
        let written = self.text.get(element.range())?;
        let start = START_TAG.find(written)?.end();
        let end = start + written[start..].rfind("</")?;
        let text = self.entities.expand(&written[start..end]);
        Some(Stretch { text, offset: element.range().start + start })
    }

    /// Adds the namespaces that `element` itself declares to its `members`. They need no use.
    fn add_namespaces(&mut self, element: Node<'_, '_>, members: &mut Map) {
        let inherited = || element.parent().into_iter().flat_map(|parent| parent.namespaces());
        if element.namespaces().eq(inherited()) {
            return;
        }
        for namespace in element.namespaces() {
            if inherited().any(|outer| outer == namespace) {
                continue;
            }
            let number = self.begin(element.range().start);
            self.relations.about_the_file.push(number);
            self.relations.incidental.push(number);
            let name =
                namespace.name().map_or("xmlns".to_owned(), |prefix| format!("xmlns:{prefix}"));
            members.insert(name, namespace.uri().into());
        }
    }

    /// Adds the attributes of `element` to its `members`. Returns whether any of them needs a use.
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
            // This is `xsi:schemaLocation` or `xsi:noNamespaceSchemaLocation`.
            let names_a_schema = attribute.namespace() == Some(SCHEMA_INSTANCE)
                && attribute.name().ends_with("chemaLocation");
            if names_a_schema || name == "xml:space" {
                self.relations.about_the_file.push(number);
                self.relations.incidental.push(number);
            } else {
                needs_a_use = true;
            }

            // An attribute that is named like a child element gets an `@`, so that both can be
            // members.
            let prefix = if content.children.contains_key(name) { "@" } else { "" };
            members.insert(format!("{prefix}{name}"), attribute.value().into());
        }
        needs_a_use
    }

    /// The string for `#text` of an element that has no child elements, and starts at
    /// `element_start`.
    fn only_text(
        &mut self,
        stretch: Option<&Stretch>,
        element_start: usize,
        has_attributes: bool,
    ) -> Value {
        let text = stretch.map_or("", |stretch| &stretch.text);
        let number = self.begin(stretch.map_or(element_start, |stretch| self.first_word(stretch)));
        // An element with neither text nor attributes still says something by its name, which may
        // be misspelt. So its empty text needs a use.
        if has_attributes && is_white_space(text) {
            self.relations.incidental.push(number);
        }
        text.into()
    }

    /// The list for `#text` of an element that has these `stretches` among its child elements.
    fn mixed_text(&mut self, stretches: &[Stretch]) -> Value {
        let first_with_words = stretches.iter().find(|stretch| !is_white_space(&stretch.text));
        self.begin(self.first_word(first_with_words.unwrap_or(&stretches[0])));

        for stretch in stretches {
            let number = self.begin(self.first_word(stretch));
            if is_white_space(&stretch.text) {
                self.relations.incidental.push(number);
            }
        }
        stretches.iter().map(|stretch| stretch.text.as_str()).collect()
    }

    /// The offset of the first word of `stretch`, which gives its line, or its start if it is
    /// blank.
    fn first_word(&self, stretch: &Stretch) -> usize {
        if is_white_space(&stretch.text) {
            return stretch.offset;
        }
        self.text.len() - self.text[stretch.offset..].trim_start().len()
    }
}

fn is_white_space(text: &str) -> bool {
    text.trim_matches(WHITE_SPACE).is_empty()
}

/// Whether the nearest `xml:space` says that white space between the children of `element` is data.
fn preserves_space(element: Node<'_, '_>) -> bool {
    let nearest =
        element.ancestors().find_map(|node| node.attribute((roxmltree::NS_XML_URI, "space")));
    nearest == Some("preserve")
}
