//! Text with holes that are filled from a case, from the objects around it and from its file's
//! name.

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
    /// `{2/title}`: what the pointer finds, starting this many levels above the case. With 0 levels
    /// it is a field of the case.
    Value(usize, Pointer),
    /// `{1#}`: the index or key of the value that is this many levels above the case.
    Key(usize),
    /// `{file.stem}` and its like: a part of the file's path.
    File(PathPart),
}

/// A part of a file's path. The examples are for `tests/a/b.json`, found by `tests/**/*.json`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum PathPart {
    /// `tests/a`
    Folder,
    /// `a`: the folder, without the start that the pattern spells out.
    Subfolder,
    /// `b.json`
    Name,
    /// `b`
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
    /// The path within the suite, with forward slashes.
    pub path: &'a str,
    /// How many leading folders the patterns of the file's kind spell out.
    pub fixed_folders: usize,
}

impl<'a> FileName<'a> {
    /// One part of the path. A folder that would be empty is given as `.`.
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

/// Where a case is, which is what a template needs besides the case's own fields.
#[derive(Clone, Copy)]
pub(crate) struct CaseLocation<'a> {
    pub file: FileName<'a>,
    /// The pointer to the case within its document.
    pub place: &'a Pointer,
    /// The number of the case's value in the document.
    pub number: usize,
    pub document: &'a Document,
}

impl<'a> CaseLocation<'a> {
    /// The tokens of the pointer to the value that is `levels` above the case, if there is one.
    fn ancestor(self, levels: usize) -> Option<&'a [String]> {
        let tokens = self.place.tokens();
        Some(&tokens[..tokens.len().checked_sub(levels)?])
    }
}

impl Hole {
    /// What fills this hole for `case`, if anything does.
    fn value<'a>(&self, case: &'a Fields, location: CaseLocation<'a>) -> Option<Cow<'a, Value>> {
        Some(match self {
            Self::Value(0, pointer) => Cow::Borrowed(case.get(pointer)?),
            Self::Value(levels, pointer) => {
                let ancestor = follow(&location.document.value, location.ancestor(*levels)?)?;
                Cow::Borrowed(pointer.get(ancestor)?)
            }
            Self::Key(levels) => Cow::Owned(location.ancestor(*levels)?.last()?.as_str().into()),
            Self::File(part) => Cow::Owned(location.file.part(*part).into()),
        })
    }

    /// Whether this hole finds something other than `null` for `case`.
    fn has_content(&self, case: &Fields, location: CaseLocation<'_>) -> bool {
        self.value(case, location).is_some_and(|value| *value != Value::Null)
    }

    /// The value that fills this hole, with its source. Returns `None` for a key or a part of a
    /// path, as those are not values of the document.
    fn locate<'a>(
        &self,
        case: &'a Traced,
        location: CaseLocation<'a>,
        fates: &mut Fates,
    ) -> Option<(&'a Value, Source)> {
        let Self::Value(levels, pointer) = self else { return None };
        if *levels == 0 {
            return case.locate(pointer, fates);
        }
        let tokens = location.ancestor(*levels)?;
        let (ancestor, source) = fates.locate(&location.document.value, &Source::ROOT, tokens)?;
        fates.locate(ancestor, &source, pointer.tokens())
    }

    /// Whether this hole could lead into another case: it goes up from its case, and then at least
    /// as far down again.
    pub(crate) fn may_read_other_cases(&self) -> bool {
        matches!(self, Self::Value(levels, pointer) if (1..=pointer.tokens().len()).contains(levels))
    }

    /// Whether this hole finds anything for `case`, even `null`.
    pub(crate) fn can_be_filled(&self, case: &Fields, location: CaseLocation<'_>) -> bool {
        self.value(case, location).is_some()
    }

    /// The pointer in this hole, at whichever level that starts.
    pub(crate) fn pointer(&self) -> Option<&Pointer> {
        if let Self::Value(_, pointer) = self { Some(pointer) } else { None }
    }
}

impl fmt::Display for Hole {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(0, pointer) => write!(formatter, "{{{pointer}}}"),
            Self::Value(levels, pointer) => write!(formatter, "{{{levels}{pointer}}}"),
            Self::Key(levels) => write!(formatter, "{{{levels}#}}"),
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

    /// The fields of the case itself that this template reads.
    pub fn fields(&self) -> impl Iterator<Item = &Pointer> {
        self.holes().filter(|hole| matches!(hole, Hole::Value(0, _))).filter_map(Hole::pointer)
    }

    /// The pointer of each hole that has one, with how many levels above the case it starts.
    pub fn values(&self) -> impl Iterator<Item = (usize, &Pointer)> {
        self.holes().filter_map(|hole| match hole {
            Hole::Value(levels, pointer) => Some((*levels, pointer)),
            Hole::Key(_) | Hole::File(_) => None,
        })
    }

    /// Whether two cases of one file may fill this template differently.
    pub(crate) fn differs_within_files(&self) -> bool {
        self.holes().any(|hole| !matches!(hole, Hole::File(_)))
    }

    /// The text after the last hole, with which every filling ends.
    pub(crate) fn ending(&self) -> &str {
        match self.0.last() {
            Some(Part::Text(text)) => text,
            _ => "",
        }
    }

    /// Whether the template is a single hole and nothing else. Its value then keeps the type of
    /// what fills the hole.
    pub(crate) fn is_one_hole(&self) -> bool {
        matches!(self.0.as_slice(), [Part::Hole(_)])
    }

    /// The field of the case, if the template is a single hole such as `{/name}`.
    pub(crate) fn lone_field(&self) -> Option<&Pointer> {
        match self.0.as_slice() {
            [Part::Hole(Hole::Value(0, field))] => Some(field),
            _ => None,
        }
    }

    /// The pointers in the holes, at whichever level they start.
    pub(crate) fn pointers(&self) -> impl Iterator<Item = &Pointer> {
        self.holes().filter_map(Hole::pointer)
    }

    /// Fails if `case` can fill some of the holes but not all. A case that has nothing for any of
    /// the pointers is fine, as the template does not apply to it.
    pub(crate) fn refuse_half_filled(
        &self,
        case: &Fields,
        location: CaseLocation<'_>,
    ) -> Result<(), Problem> {
        let Some(empty_hole) = self.holes().find(|hole| !hole.has_content(case, location)) else {
            return Ok(());
        };

        let has_pointers = self.pointers().next().is_some();
        let fills_a_pointer =
            self.holes().any(|hole| hole.pointer().is_some() && hole.has_content(case, location));
        if has_pointers && !fills_a_pointer {
            return Ok(());
        }
        let message = format!("it has nothing for {empty_hole}, which a template needs");
        Err(ErrorCode::MalformedCase.because(message))
    }

    /// The template's text, if it has no holes.
    pub fn literal(&self) -> Option<&str> {
        match self.0.as_slice() {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// Joins the template's text with what `filling` gives for each hole.
    fn fill_with<'a>(&self, filling: impl Fn(&Hole) -> Option<Cow<'a, Value>>) -> String {
        let mut text = String::new();
        for part in &self.0 {
            match part {
                Part::Text(literal) => text.push_str(literal),
                Part::Hole(hole) => {
                    if let Some(value) = filling(hole) {
                        text.push_str(&value.to_text());
                    }
                }
            }
        }
        text
    }

    /// The text for a case. A hole with nothing to fill it is left empty.
    pub(crate) fn fill(&self, case: &Fields, location: CaseLocation<'_>) -> String {
        self.fill_with(|hole| hole.value(case, location))
    }

    /// The text for a case, if every hole can be filled with something other than `null`.
    pub(crate) fn fill_whole(&self, case: &Fields, location: CaseLocation<'_>) -> Option<String> {
        let is_complete = self.holes().all(|hole| hole.has_content(case, location));
        is_complete.then(|| self.fill(case, location))
    }

    /// The value for a case: what a lone hole finds, whatever its type, and otherwise the text.
    pub(crate) fn value<'a>(
        &self,
        case: &'a Fields,
        location: CaseLocation<'a>,
    ) -> Option<Cow<'a, Value>> {
        match self.0.as_slice() {
            [Part::Hole(only)] => only.value(case, location),
            _ => Some(Cow::Owned(self.fill_whole(case, location)?.into())),
        }
    }

    /// Where [`Template::value`] comes from.
    pub(crate) fn source(
        &self,
        case: &Traced,
        location: CaseLocation<'_>,
        fates: &mut Fates,
    ) -> Source {
        let located = self.holes().filter_map(|hole| hole.locate(case, location, fates));
        let mut sources: Vec<Source> = located.map(|(_, source)| source).collect();
        if self.is_one_hole() { sources.pop().unwrap_or_default() } else { Source::Joined(sources) }
    }

    /// Records `claim` on the scalars that fill the holes. A list or an object is not claimed,
    /// because putting it into a name does not use all that it holds.
    pub(crate) fn claim(
        &self,
        case: &Traced,
        location: CaseLocation<'_>,
        claim: Claim,
        fates: &mut Fates,
    ) {
        for hole in self.holes() {
            if let Some((value, source)) = hole.locate(case, location, fates)
                && is_scalar(value)
            {
                fates.claim(&source, claim);
            }
        }
    }

    /// The text for `file`, of a template whose holes are all parts of a path.
    pub(crate) fn fill_from(&self, file: FileName<'_>) -> String {
        self.fill_with(|hole| match hole {
            Hole::File(part) => Some(Cow::Owned(file.part(*part).into())),
            _ => None,
        })
    }

    /// A glob pattern that matches every text which this template could give. `files` is the
    /// pattern of the fixture files, in the place of one file's path.
    pub(crate) fn pattern_for(&self, files: FileName<'_>) -> String {
        let pattern_for_part = |part: &Part| match part {
            Part::Text(text) => globset::escape(text),
            Part::Hole(Hole::File(path_part)) => files.part(*path_part).to_owned(),
            Part::Hole(_) => "?*".to_owned(),
        };
        self.0.iter().map(pattern_for_part).collect()
    }
}

impl FromStr for Hole {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some((_, part)) = PATH_PARTS.iter().find(|(name, _)| *name == text) {
            return Ok(Self::File(*part));
        }
        if text.starts_with("file.") || ["stem", "folder", "path"].contains(&text) {
            let names = PATH_PARTS.map(|(name, _)| format!("{{{name}}}")).join(", ");
            return Err(format!("the parts of a file's path are {names}; a field is {{/name}}"));
        }

        let target = text.trim_start_matches(|character: char| character.is_ascii_digit());
        let digits = &text[..text.len() - target.len()];
        let levels = digits.parse().unwrap_or(0);
        Ok(if target == "#" { Self::Key(levels) } else { Self::Value(levels, target.parse()?) })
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
