//! Takes the cases out of a document, as one kind describes them: completes each, and names it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::steps::{Removed, StepMaker};
use super::{Case, Origin, UsageTally, labels};
use crate::config::{FileState, Kind};
use crate::document::text_of_element;
use crate::exact::{Value, index_of};
use crate::fates::{Claim, Fates, Source, Traced, is_scalar};
use crate::pointer::follow;
use crate::template::CaseLocation;
use crate::{Document, ErrorCode, Fields, Place, Pointer, Problem, Template, counted};

/// What came of one place at which a case stands.
pub(crate) struct Extracted {
    /// The numbers of its values.
    pub span: Range<usize>,
    pub line: u32,
    /// Empty if it has none, or could not be read that far.
    pub name: String,
    /// One that is not sound is kept for its name, and has no steps.
    pub case: Option<Case>,
    /// Why it could not be read to the end.
    pub fault: Option<Problem>,
    /// What it lacks. A field that has no use, such as a misspelt one, may be the cause.
    pub gap: Option<Problem>,
}

/// The work on the cases of one kind in one file.
pub(crate) struct Extraction<'a> {
    pub(super) kind: &'a Arc<Kind>,
    origin: &'a Origin,
    usage: &'a mut UsageTally,
    pub(super) around: FileState<'a>,
    /// Whether no field is read twice, so that each can be moved out of its case.
    pub(super) may_move_fields: bool,
}

impl<'a> Extraction<'a> {
    /// For a file of the suite at `root`.
    pub(crate) fn new(
        root: &Path,
        kind: &'a Arc<Kind>,
        origin: &'a Origin,
        usage: &'a mut UsageTally,
        fates: &'a mut Fates,
    ) -> Self {
        let read: Vec<&Pointer> = (kind.sending.listed().iter())
            .chain(kind.comparisons().iter().map(|check| &check.want))
            .chain(kind.checks().and_then(|checks| checks.steps.as_ref()))
            .collect();
        let is_apart = |(index, field): (usize, &&Pointer)| {
            !read[..index].iter().any(|other| other.overlaps(field))
        };
        let may_move_fields = read.iter().enumerate().all(is_apart);
        Self { kind, origin, usage, around: FileState::new(root, fates), may_move_fields }
    }

    /// The other files that the cases took values from, each with a digest of those.
    pub(crate) fn included(self) -> BTreeMap<String, String> {
        self.around.included.digests
    }

    /// The cases at `places`, whose ids are not yet unique. If `may_empty`, they are moved out of
    /// `document`.
    pub(crate) fn cases(
        &mut self,
        document: &mut Document,
        places: &[Place],
        may_empty: bool,
    ) -> Vec<Extracted> {
        let kind: &Kind = self.kind;
        let size = size_in_memory(&document.value);
        let mut holes = kind.templates().flat_map(Template::holes);
        let is_passed_down =
            |place: &Place| kind.completion.iter().any(|step| step.may_pass_down(&place.pointer));
        let may_empty = may_empty
            && kind.layout.items_per_case.is_none()
            && !holes.any(|hole| hole.may_read_other_cases())
            && !places.iter().any(is_passed_down);

        let mut all = Vec::with_capacity(places.len());
        for (index, place) in places.iter().enumerate() {
            let Some(written) = place.pointer.get_mut(&mut document.value) else { continue };
            // A case may have cases inside it; and a file that is one case, its defaults.
            let is_read_again = place.pointer.tokens().is_empty() && !kind.completion.is_empty()
                || places.get(index + 1).is_some_and(|next| next.pointer.is_within(&place.pointer));
            let written =
                if may_empty && !is_read_again { std::mem::take(written) } else { written.clone() };
            let extracted = self.extract(written, place, document);
            let code = extracted.fault.as_ref().map(|fault| fault.code);
            all.push(extracted);
            if code == Some(ErrorCode::LimitExceeded) {
                self.around.fates.claim(&Source::ROOT, Claim::Unread);
                break;
            }
        }

        let bytes = size + self.around.copies.bytes() + self.around.repeated_bytes;
        let weight = bytes / all.len().max(1);
        for case in all.iter_mut().filter_map(|extracted| extracted.case.as_mut()) {
            case.weight = weight;
        }
        all
    }

    fn extract(&mut self, written: Value, place: &Place, document: &Document) -> Extracted {
        let at = CaseLocation {
            file: self.kind.file_name(&self.origin.file),
            place: &place.pointer,
            number: place.index,
            document,
        };
        let mut extracted = Extracted {
            span: self.around.fates.span(place.index),
            line: place.line,
            name: String::new(),
            case: None,
            fault: None,
            gap: None,
        };
        let mut fields = match self.as_written(written, at, &mut extracted.span) {
            Ok(fields) => fields,
            Err(problem) => {
                for number in extracted.span.clone() {
                    self.around.fates.claim(&Source::Written(number), Claim::Unread);
                }
                return Extracted { fault: Some(problem), ..extracted };
            }
        };
        if let Err(problem) = self.read(&mut fields, at, &mut extracted) {
            // Its other values, and those that it shares, might all have had a use.
            fields.claim(&Pointer::default(), Claim::Unread, self.around.fates);
            self.around.fates.claim(&Source::Written(place.index), Claim::Unread);
            for template in self.kind.templates() {
                template.claim(&fields, at, Claim::Unread, self.around.fates);
            }
            extracted.fault = Some(problem);
        }
        extracted
    }

    /// The fields that the file gives a case. In a flat list, its `span` grows to all of its items.
    fn as_written(
        &mut self,
        written: Value,
        at: CaseLocation<'_>,
        span: &mut Range<usize>,
    ) -> Result<Traced, Problem> {
        let layout = &self.kind.layout;
        let fates = &mut *self.around.fates;
        let source = Source::Written(at.number);
        if let Some(length) = layout.items_per_case {
            let items = flat_case(&at.document.value, at.place, length);
            let mut sources = vec![source];
            for _ in 1..items.len() {
                sources.push(Source::Written(span.end));
                span.end = fates.span(span.end).end;
            }
            if items.len() < length {
                let message =
                    format!("with `flat`, a case is {length} items of a list, and fewer are left");
                return Err(ErrorCode::MalformedCase.because(message));
            }
            Traced::of(Value::Array(items.to_vec()), &Source::Children(sources), fates)
        } else if !is_scalar(&written) {
            Traced::of(written, &source, fates)
        } else if at.document.relations.unwritten.binary_search(&at.number).is_ok() {
            Err(ErrorCode::MalformedCase.because(
                "this item is empty\nwrite `null` if that is meant, and put text that starts with # in quotes",
            ))
        } else if layout.has_positions {
            Traced::of(Value::Array(vec![written]), &Source::Children(vec![source]), fates)
        } else {
            Err(ErrorCode::MalformedCase.because(format!(
                "expected an object or a list, found {}\n\
                 if it is a comment, set `comments = true`; if it is a case, name it with `positions`",
                written.type_name()
            )))
        }
    }

    fn read(
        &mut self,
        fields: &mut Traced,
        at: CaseLocation<'_>,
        extracted: &mut Extracted,
    ) -> Result<(), Problem> {
        let kind: &Kind = self.kind;
        let items = fields.items().map(Iterator::count);
        for step in &kind.completion {
            step.fill(fields, at, &mut self.around).inspect_err(|_| self.usage.give_up())?;
        }
        let short_row = items.and_then(|count| short_row(kind, fields, count));
        let removed = self.rewrite(fields, at)?;

        extracted.name = self.name(fields, at);
        let case = self.sorted(fields, at, extracted)?;
        let case = extracted.case.insert(case);
        let gap = StepMaker::new(self, at, case).make(fields, removed)?;
        extracted.gap = short_row.or(gap);
        Ok(())
    }

    /// Applies the rewrites, and returns the fields that they removed.
    pub(super) fn rewrite(
        &mut self,
        fields: &mut Traced,
        at: CaseLocation<'_>,
    ) -> Result<Removed<'a>, Problem> {
        let kind: &'a Kind = self.kind;
        self.usage.look(kind, fields, at);
        let mut removed = Vec::new();
        for rewrite in kind.rewrites() {
            removed.extend(rewrite.apply(fields, at, &mut self.around)?);
        }
        if kind.rewrites().next().is_some() {
            self.usage.look(kind, fields, at);
        }
        Ok(removed)
    }

    fn name(&mut self, fields: &Traced, at: CaseLocation<'_>) -> String {
        let fates = &mut *self.around.fates;
        if let Some(template) = &self.kind.naming.id {
            template.claim(fields, at, Claim::Id, fates);
            return template.fill(fields, at);
        }
        let Some((name, source)) = fields.traced_field("name") else { return String::new() };
        let of_element = text_of_element(name);
        if is_scalar(name) || of_element.is_some() {
            fates.claim(source, Claim::Id);
        }
        of_element.map_or_else(|| name.to_text().into_owned(), str::to_owned)
    }

    /// The case with its id, kind, tier and tags, and as yet no steps.
    fn sorted(
        &mut self,
        fields: &Traced,
        at: CaseLocation<'_>,
        extracted: &Extracted,
    ) -> Result<Case, Problem> {
        let kind = self.kind;
        let naming = &kind.naming;
        let fates = &mut *self.around.fates;
        let mut origin = self.origin.clone();
        if let Some(template) = &naming.tier {
            template.claim(fields, at, Claim::Tier, fates);
            origin.tier = template.fill_whole(fields, at).map_or(origin.tier, Arc::from);
        }
        if let Some(template) = kind.name_by_case() {
            template.claim(fields, at, Claim::Kind, fates);
            let name = template.fill_whole(fields, at).filter(|name| !name.is_empty());
            let lacking = || ErrorCode::MalformedCase.because("it lacks what `kind` is made from");
            origin.kind_name = name.ok_or_else(lacking)?.into();
        }

        let is_whole_file = at.place.tokens().is_empty() && extracted.name.is_empty();
        let operation = naming.operation.as_ref();
        let description = fields.field("description");
        let description = description.and_then(|own| own.as_str().or(text_of_element(own)));
        Ok(Case {
            id: [&*origin.file, if is_whole_file { "" } else { "::" }, &extracted.name].concat(),
            origin,
            line: extracted.line,
            description: description.map(str::to_owned),
            tags: labels::words(fields, &naming.tags, Claim::Tags, fates),
            rules: labels::words(fields, naming.rules.as_slice(), Claim::Rules, fates),
            operation: operation
                .and_then(|field| labels::word(fields, field, Claim::Operation, fates)),
            is_skipped: kind.skip.as_ref().is_some_and(|filter| filter.matches(fields)),
            steps: Vec::with_capacity(1),
            fields: if kind.judge().is_some() { Fields::clone(fields) } else { Fields::default() },
            weight: 0,
            kind: Arc::clone(kind),
        })
    }
}

/// Says so if a case that is a list of `count` items lacks one. Its items may then be in the wrong
/// places, and what the last would have wanted is not checked.
fn short_row(kind: &Kind, fields: &Fields, count: usize) -> Option<Problem> {
    let missing = kind.layout.required_items.iter().find(|name| fields.field(name).is_none())?;
    let only_cell = fields.iter().next().and_then(|(_, item)| item.as_str()).filter(|_| count == 1);
    let separator =
        only_cell.and_then(|cell| [';', '\t'].into_iter().find(|mark| cell.contains(*mark)));
    let advice = match separator {
        Some(mark) => format!(
            "its one item has {mark:?} in it; if that stands between cells, say so with `format = \"csv\"` and `delimiter`"
        ),
        None => {
            format!("add the item or, if it may be left out, list \"/{missing}\" under `optional`")
        }
    };
    let message = format!("it has {}, and lacks /{missing}\n{advice}", counted(count, "item"));
    Some(ErrorCode::MalformedCase.because(message))
}

/// The item at `first` and those after it, `length` at most.
fn flat_case<'v>(document: &'v Value, first: &Pointer, length: usize) -> &'v [Value] {
    let rest = first
        .tokens()
        .split_last()
        .and_then(|(index, list)| follow(document, list)?.as_array()?.get(index_of(index)?..));
    let rest = rest.unwrap_or_default();
    &rest[..length.min(rest.len())]
}

fn size_in_memory(value: &Value) -> usize {
    let inside = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(size_in_memory).sum(),
        Value::Object(members) => {
            members.iter().map(|(name, member)| name.len() + size_in_memory(member)).sum()
        }
        _ => 0,
    };
    size_of::<Value>() + inside
}
