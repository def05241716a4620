//! Text with holes that are filled from a case, from the objects around it and from its file's name.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use crate::exact::Value;
use crate::fates::{Claim, Fates, Source, Traced, is_scalar};
use crate::pointer::{follow, from_config_string};
use crate::{Document, ErrorCode, Fields, Pointer, Problem};

/// Text with holes: `{/name}` is a field of the case. Holes can also be Relative JSON Pointers:
/// `{2/title}` starts two levels above the case, and `{0#}` is the case's own index or key.
/// `{file.stem}` and its like are parts of the file's path.
#[derive(Clone, Debug, PartialEq)]
pub struct Template(Vec<Part>);

from_config_string!(Template);

#[derive(Clone, Debug, PartialEq)]
enum Part {
    Text(String),
    Hole(Hole),
}

/// One hole of a template.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Hole {
    /// What the pointer finds, starting so many levels above the case.
    Value(usize, Pointer),
    /// The index or key of what is so many levels above the case.
    Key(usize),
    File(PathPart),
}

/// A part of a file's path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum PathPart {
    Folder,
    Subfolder,
    Name,
    Stem,
}

const PATH_PARTS: [(&str, PathPart); 4] = [
    ("file.folder", PathPart::Folder),
    ("file.subfolder", PathPart::Subfolder),
    ("file.name", PathPart::Name),
    ("file.stem", PathPart::Stem),
];

/// The path of a fixture file.
#[derive(Clone, Copy)]
pub struct FileName<'a> {
    /// Within the suite.
    pub path: &'a str,
    /// How many of its folders the pattern that found it spells out.
    pub fixed_folders: usize,
}

impl<'a> FileName<'a> {
    fn part(self, part: PathPart) -> &'a str {
        let (folder, name) = self.path.rsplit_once('/').unwrap_or((".", self.path));
        match part {
            PathPart::Folder => folder,
            PathPart::Subfolder => {
                folder.splitn(self.fixed_folders + 1, '/').nth(self.fixed_folders).unwrap_or(".")
            }
            PathPart::Name => name,
            PathPart::Stem => name.rsplit_once('.').map_or(name, |(stem, _)| stem),
        }
    }
}

/// Where a case stands.
#[derive(Clone, Copy)]
pub(crate) struct CaseLocation<'a> {
    pub file: FileName<'a>,
    pub place: &'a Pointer,
    /// The number of its value in the document.
    pub number: usize,
    pub document: &'a Document,
}

impl Hole {
    fn value<'a>(&self, case: &'a Fields, at: CaseLocation<'a>) -> Option<Cow<'a, Value>> {
        let tokens = at.place.tokens();
        let above = |up: usize| Some(&tokens[..tokens.len().checked_sub(up)?]);
        Some(match self {
            Self::Value(0, pointer) => Cow::Borrowed(case.get(pointer)?),
            Self::Value(up, pointer) => {
                Cow::Borrowed(pointer.get(follow(&at.document.value, above(*up)?)?)?)
            }
            Self::Key(up) => Cow::Owned(above(*up)?.last()?.as_str().into()),
            Self::File(part) => Cow::Owned(at.file.part(*part).into()),
        })
    }

    /// The value that fills it, with its source. A key or a part of a path is no value.
    fn locate<'a>(
        &self,
        case: &'a Traced,
        at: CaseLocation<'a>,
        fates: &mut Fates,
    ) -> Option<(&'a Value, Source)> {
        let Self::Value(up, pointer) = self else { return None };
        if *up == 0 {
            return case.locate(pointer, fates);
        }
        let above = &at.place.tokens()[..at.place.tokens().len().checked_sub(*up)?];
        let (around, source) = fates.locate(&at.document.value, &Source::ROOT, above)?;
        fates.locate(around, &source, pointer.tokens())
    }

    /// Whether it could lead from one case into another.
    pub(crate) fn may_read_other_cases(&self) -> bool {
        matches!(self, Self::Value(up, pointer) if (1..=pointer.tokens().len()).contains(up))
    }

    pub(crate) fn can_be_filled(&self, case: &Fields, at: CaseLocation<'_>) -> bool {
        self.value(case, at).is_some()
    }

    /// The pointer in it, wherever that starts.
    pub(crate) fn pointer(&self) -> Option<&Pointer> {
        if let Self::Value(_, pointer) = self { Some(pointer) } else { None }
    }
}

impl fmt::Display for Hole {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(0, pointer) => write!(formatter, "{{{pointer}}}"),
            Self::Value(up, pointer) => write!(formatter, "{{{up}{pointer}}}"),
            Self::Key(up) => write!(formatter, "{{{up}#}}"),
            Self::File(part) => {
                let name = PATH_PARTS.iter().find(|(_, known)| known == part);
                write!(formatter, "{{{}}}", name.map_or("", |(name, _)| name))
            }
        }
    }
}

impl Template {
    pub(crate) fn holes(&self) -> impl Iterator<Item = &Hole> {
        self.0.iter().filter_map(|part| match part {
            Part::Hole(hole) => Some(hole),
            Part::Text(_) => None,
        })
    }

    /// The fields of the case itself that it reads.
    pub fn fields(&self) -> impl Iterator<Item = &Pointer> {
        self.holes().filter(|hole| matches!(hole, Hole::Value(0, _))).filter_map(Hole::pointer)
    }

    /// Whether it is a hole and nothing else, and so keeps the type of what fills it.
    pub(crate) fn is_one_hole(&self) -> bool {
        matches!(self.0.as_slice(), [Part::Hole(_)])
    }

    /// The field of the case that it is, if it is no more than that.
    pub(crate) fn lone_field(&self) -> Option<&Pointer> {
        self.fields().next().filter(|_| self.is_one_hole())
    }

    /// The pointers in its holes, wherever they start.
    pub(crate) fn pointers(&self) -> impl Iterator<Item = &Pointer> {
        self.holes().filter_map(Hole::pointer)
    }

    /// Fails if `case` can fill only some of its holes. One that has nothing for any of the
    /// pointers in it has no use for the template.
    pub(crate) fn refuse_half_filled(
        &self,
        case: &Fields,
        at: CaseLocation<'_>,
    ) -> Result<(), Problem> {
        let is_filled = |hole: &Hole| hole.value(case, at).is_some_and(|it| *it != Value::Null);
        let mut of_values = self.holes().filter(|hole| hole.pointer().is_some()).peekable();
        let is_unused = of_values.peek().is_some() && !of_values.any(is_filled);
        match self.holes().find(|hole| !is_filled(hole)) {
            Some(hole) if !is_unused => Err(ErrorCode::MalformedCase
                .because(format!("it has nothing for {hole}, which a template needs"))),
            _ => Ok(()),
        }
    }

    /// Its text, if it has no holes.
    pub fn literal(&self) -> Option<&str> {
        match self.0.as_slice() {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    fn filled<'a>(&self, filling: impl Fn(&Hole) -> Option<Cow<'a, Value>>) -> String {
        let mut text = String::new();
        for part in &self.0 {
            match part {
                Part::Text(literal) => text.push_str(literal),
                Part::Hole(hole) => text.extend(filling(hole).as_deref().map(Value::to_text)),
            }
        }
        text
    }

    /// The text for a case. A hole with nothing to fill it is left empty.
    pub(crate) fn fill(&self, case: &Fields, at: CaseLocation<'_>) -> String {
        self.filled(|hole| hole.value(case, at))
    }

    /// The text for a case, if every hole can be filled with something other than `null`.
    pub(crate) fn fill_whole(&self, case: &Fields, at: CaseLocation<'_>) -> Option<String> {
        let has_text = |hole: &Hole| hole.value(case, at).is_some_and(|it| *it != Value::Null);
        self.holes().all(has_text).then(|| self.fill(case, at))
    }

    /// The value for a case: what a lone hole finds, whatever its type, and otherwise the text.
    pub(crate) fn value<'a>(
        &self,
        case: &'a Fields,
        at: CaseLocation<'a>,
    ) -> Option<Cow<'a, Value>> {
        match self.0.as_slice() {
            [Part::Hole(only)] => only.value(case, at),
            _ => Some(Cow::Owned(self.fill_whole(case, at)?.into())),
        }
    }

    /// Where [`Template::value`] comes from.
    pub(crate) fn source(&self, case: &Traced, at: CaseLocation<'_>, fates: &mut Fates) -> Source {
        let located = self.holes().filter_map(|hole| hole.locate(case, at, fates));
        let mut sources: Vec<Source> = located.map(|(_, source)| source).collect();
        if self.is_one_hole() { sources.pop().unwrap_or_default() } else { Source::Joined(sources) }
    }

    /// Records that its holes make a name of what fills them. A list or an object is more than a name.
    pub(crate) fn claim(
        &self,
        case: &Traced,
        at: CaseLocation<'_>,
        claim: Claim,
        fates: &mut Fates,
    ) {
        for hole in self.holes() {
            if let Some((value, source)) = hole.locate(case, at, fates)
                && is_scalar(value)
            {
                fates.claim(&source, claim);
            }
        }
    }

    /// The text for `file`, of a template that reads nothing else.
    pub(crate) fn fill_from(&self, file: FileName<'_>) -> String {
        self.filled(|hole| match hole {
            Hole::File(part) => Some(Cow::Owned(file.part(*part).into())),
            _ => None,
        })
    }

    /// A pattern for all that it gives for the cases in the files of the pattern `files`.
    pub(crate) fn pattern_for(&self, files: FileName<'_>) -> String {
        let part = |part: &Part| match part {
            Part::Text(text) => globset::escape(text),
            Part::Hole(Hole::File(part)) => files.part(*part).to_owned(),
            Part::Hole(_) => "?*".to_owned(),
        };
        self.0.iter().map(part).collect()
    }
}

impl FromStr for Hole {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some((_, part)) = PATH_PARTS.iter().find(|(name, _)| *name == text) {
            return Ok(Self::File(*part));
        } else if text.starts_with("file.") || ["stem", "folder", "path"].contains(&text) {
            let names = PATH_PARTS.map(|(name, _)| format!("{{{name}}}")).join(", ");
            return Err(format!("the parts of a file's path are {names}; a field is {{/name}}"));
        }
        let target = text.trim_start_matches(|character: char| character.is_ascii_digit());
        let up = text[..text.len() - target.len()].parse().unwrap_or(0);
        Ok(if target == "#" { Self::Key(up) } else { Self::Value(up, target.parse()?) })
    }
}

impl FromStr for Template {
    type Err = String;

    fn from_str(mut text: &str) -> Result<Self, String> {
        let mut parts = Vec::new();
        while let Some((literal, rest)) = text.split_once('{') {
            let (hole, rest) = rest.split_once('}').ok_or("a `{` has no `}`")?;
            parts.extend([Part::Text(literal.to_owned()), Part::Hole(hole.parse()?)]);
            text = rest;
        }
        parts.push(Part::Text(text.to_owned()));
        parts.retain(|part| *part != Part::Text(String::new()));
        Ok(Self(parts))
    }
}
