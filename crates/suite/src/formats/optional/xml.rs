//! `format = "xml"`: the root element, as an object.
//!
//! An attribute is a member with text. The child elements of each name are a member with a list,
//! even if there is only one. The text of an element is its member `#text`.

mod converter;
mod encoding;
mod entities;
mod parser;

use crate::Problem;
use crate::formats::Contents;
use crate::limits::MAX_DEPTH;

/// How deep elements may be nested. Each becomes an object in a list, and so takes two levels.
const MAX_ELEMENT_DEPTH: usize = MAX_DEPTH / 2;

/// Parses a file's `bytes`. The content of each element that `markup` names is kept as it is
/// written.
pub(super) fn read(bytes: &[u8], markup: &[String]) -> Result<Contents, Problem> {
    // The XML standard makes an LF of each CRLF and each CR.
    let text = encoding::decode(bytes)?.replace("\r\n", "\n").replace('\r', "\n");
    let text = entities::expand_character_references(text);

    let tree = parser::parse(&text)?;
    let root = tree.root_element();
    let prolog = &text[..root.range().start];
    entities::refuse_attribute_defaults(prolog)?;

    Ok(Contents::whole(converter::convert(root, &text, markup)?, &text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ErrorCode, TEXT};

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
        let lines = ["/a/0", "/b/0", "/b/0/k", "/b/0/#text", "/a/1"]
            .map(|pointer| document.line_of(pointer));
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
