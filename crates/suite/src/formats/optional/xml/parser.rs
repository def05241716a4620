//! Runs the XML parser within the limits, and puts its errors into words.

use roxmltree::{Error, ParsingOptions};

use super::{MAX_ELEMENT_DEPTH, entities};
use crate::limits::{MAX_VALUES, MAX_XML_ATTRIBUTES, MAX_XML_NAMESPACES};
use crate::{ErrorCode, Problem};

/// Parses `text` into a tree. A DTD is allowed only once its entities are known to be small enough.
pub(super) fn parse(text: &str) -> Result<roxmltree::Document<'_>, Problem> {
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
        entities::refuse_excessive_expansion(text)?;
        parsed = roxmltree::Document::parse_with_options(text, options(true));
    }
    parsed.map_err(|error| problem_of(&error, text))
}

/// The problem for a parser `error` in `text`, with advice where the likely mistake is known.
fn problem_of(error: &Error, text: &str) -> Problem {
    let past_limit = |what: &str, limit: usize| {
        ErrorCode::LimitExceeded.because(format!("{what} than the limit of {limit}"))
    };
    let syntax = |message: String| ErrorCode::SyntaxError.because(message);
    let problem = match error {
        Error::NodesLimitReached => {
            return ErrorCode::LimitExceeded.because(format!(
                "elements are nested past the limit of {MAX_ELEMENT_DEPTH}, or there are more nodes than the limit of {MAX_VALUES}"
            ));
        }
        Error::AttributesLimitReached => {
            return past_limit("an element has more attributes", MAX_XML_ATTRIBUTES);
        }
        Error::NamespacesLimitReached => {
            return past_limit("an element has more namespaces", MAX_XML_NAMESPACES);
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
        _ => syntax(format!("this is not XML: {error}")),
    };
    problem.on_line(error.pos().row)
}
