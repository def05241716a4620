//! Takes the cases of one table out of a document. Each case is completed with the fields that the
//! config adds, is rewritten and named, and is then handed to `steps`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::steps::{RemovedField, StepMaker};
use super::{Case, Origin, UsageTally, labels};
use crate::config::{FileState, Kind};
use crate::document::text_of_element;
use crate::exact::{Value, index_of};
use crate::fates::{Claim, Fates, Source, Traced, is_scalar};
use crate::pointer::follow;
use crate::template::CaseLocation;
use crate::{Document, ErrorCode, Fields, Pointer, Problem, Template, ValueLocation, counted};

/// The result of extracting one case, whether or not that succeeded.
pub(crate) struct Extracted {
    /// The numbers of the case's values in the document.
    pub span: Range<usize>,
    pub line: u32,
    /// The case's name. It is empty if there is none, or if extraction failed before that point.
    pub name: String,
    /// The case, if it could be named. An unsound case is kept too, since it takes up its name.
    pub case: Option<Case>,
    /// The problem that stopped the extraction.
    pub fault: Option<Problem>,
    /// What the case lacks, such as an expectation. This is reported only if the case has no unused
    /// field, since a misspelt field would be the real cause.
    pub omission: Option<Problem>,
}

impl Extracted {
    fn is_past_a_limit(&self) -> bool {
        self.fault.as_ref().is_some_and(|fault| fault.code == ErrorCode::LimitExceeded)
    }
}

/// The work of extracting the cases of one table from one file.
pub(crate) struct Extraction<'a> {
    pub(super) kind: &'a Arc<Kind>,
    origin: &'a Origin,
    usage: &'a mut UsageTally,
    /// What is kept from one case of the file to the next, with the fates of its values.
    pub(super) file_state: FileState<'a>,
    /// Whether inputs and wants can be moved out of a case's fields, and need not be copied.
    pub(super) may_move_fields: bool,
}

impl<'a> Extraction<'a> {
    /// Prepares to extract cases from the file that `origin` names, in the suite at `root`.
    pub(crate) fn new(
        root: &Path,
        kind: &'a Arc<Kind>,
        origin: &'a Origin,
        usage: &'a mut UsageTally,
        fates: &'a mut Fates,
    ) -> Self {
        Self {
            kind,
            origin,
            usage,
            file_state: FileState::new(root, fates),
            may_move_fields: takes_each_field_once(kind),
        }
    }

    /// The path of each other file that the cases took values from, with a digest of those values.
    pub(crate) fn into_included(self) -> BTreeMap<String, String> {
        self.file_state.included.digests
    }

    /// Extracts the cases at `places`. Their ids are not yet unique. If `may_move_cases`, each case
    /// that is not needed again is moved out of `document`, and null is left in its place.
    pub(crate) fn cases(
        &mut self,
        document: &mut Document,
        places: &[ValueLocation],
        may_move_cases: bool,
    ) -> Vec<Extracted> {
        let document_bytes = size_in_memory(&document.value);
        let may_move_cases = may_move_cases && !self.cases_may_read_one_another(places);

        let mut results = Vec::with_capacity(places.len());
        for (index, place) in places.iter().enumerate() {
            let Some(in_document) = place.pointer.get_mut(&mut document.value) else { continue };
            let written = if may_move_cases && !self.is_needed_again(place, places.get(index + 1)) {
                std::mem::take(in_document)
            } else {
                in_document.clone()
            };

            let extracted = self.extract(written, place, document);
            let is_past_a_limit = extracted.is_past_a_limit();
            results.push(extracted);
            if is_past_a_limit {
                // The rest of the file is given up, and must not be reported as unused.
                self.file_state.fates.claim(&Source::ROOT, Claim::Unread);
                break;
            }
        }

        let total_bytes =
            document_bytes + self.file_state.copies.bytes() + self.file_state.repeated_bytes;
        let weight = total_bytes / results.len().max(1);
        for case in results.iter_mut().filter_map(|extracted| extracted.case.as_mut()) {
            case.weight = weight;
        }
        results
    }

    /// The kind name of each case at `places` that is sound enough to have one, with its place.
    pub(crate) fn kind_names<'p>(
        &mut self,
        document: &Document,
        places: &'p [ValueLocation],
    ) -> Vec<(Arc<str>, &'p ValueLocation)> {
        let mut names = Vec::new();
        for place in places {
            let Some(written) = place.pointer.get(&document.value) else { continue };
            let extracted = self.extract(written.clone(), place, document);
            if extracted.is_past_a_limit() {
                break;
            }
            names.extend(extracted.case.map(|case| (case.origin.kind_name, place)));
        }
        names
    }

    /// Whether extracting one of the cases at `places` may look at another in the document.
    fn cases_may_read_one_another(&self, places: &[ValueLocation]) -> bool {
        let kind = self.kind;
        let may_be_inherited_from = |place: &ValueLocation| {
            kind.completion.iter().any(|completion| completion.may_pass_down(&place.pointer))
        };
        kind.layout.items_per_case.is_some()
            || kind.templates().flat_map(Template::holes).any(|hole| hole.may_read_other_cases())
            || places.iter().any(may_be_inherited_from)
    }

    /// Whether the case at `place` must stay in the document: the `next` case is inside it, or it
    /// is the whole file, in which its own defaults are still to be looked up.
    fn is_needed_again(&self, place: &ValueLocation, next: Option<&ValueLocation>) -> bool {
        let is_whole_file = place.pointer.tokens().is_empty();
        (is_whole_file && !self.kind.completion.is_empty())
            || next.is_some_and(|next| next.pointer.is_within(&place.pointer))
    }

    /// Extracts the case that is `written` at `place`. If that fails, its values are claimed as
    /// unread, so that one mistake gives one error.
    fn extract(&mut self, written: Value, place: &ValueLocation, document: &Document) -> Extracted {
        let location = CaseLocation {
            file: self.kind.file_name(&self.origin.file),
            place: &place.pointer,
            number: place.index,
            document,
        };
        let mut extracted = Extracted {
            span: self.file_state.fates.span(place.index),
            line: place.line,
            name: String::new(),
            case: None,
            fault: None,
            omission: None,
        };

        let fields = match self.kind.layout.items_per_case {
            Some(length) => self.fields_in_flat_list(length, location, &mut extracted.span),
            None => self.written_fields(written, location),
        };
        let mut fields = match fields {
            Ok(fields) => fields,
            Err(problem) => {
                for number in extracted.span.clone() {
                    self.file_state.fates.claim(&Source::Written(number), Claim::Unread);
                }
                return Extracted { fault: Some(problem), ..extracted };
            }
        };

        if let Err(problem) = self.build_case(&mut fields, location, &mut extracted) {
            self.claim_as_unread(&fields, location);
            extracted.fault = Some(problem);
        }
        extracted
    }

    /// Claims all that a failed case might have used: its own values, those that it shares with
    /// other cases, and those that its templates refer to.
    fn claim_as_unread(&mut self, fields: &Traced, location: CaseLocation<'_>) {
        let fates = &mut *self.file_state.fates;
        fields.claim(&Pointer::default(), Claim::Unread, fates);
        fates.claim(&Source::Written(location.number), Claim::Unread);
        for template in self.kind.templates() {
            template.claim(fields, location, Claim::Unread, fates);
        }
    }

    /// The fields of a case as it is `written`. A scalar is a case only if the table has
    /// `positions`, and is then its first item.
    fn written_fields(
        &mut self,
        written: Value,
        location: CaseLocation<'_>,
    ) -> Result<Traced, Problem> {
        let fates = &mut *self.file_state.fates;
        let source = Source::Written(location.number);
        if !is_scalar(&written) {
            Traced::of(written, &source, fates)
        } else if location.document.relations.unwritten.binary_search(&location.number).is_ok() {
            Err(ErrorCode::MalformedCase.because(
                "this item is empty\nwrite `null` if that is meant, and put text that starts with # in quotes",
            ))
        } else if self.kind.layout.has_positions {
            Traced::of(Value::Array(vec![written]), &Source::Children(vec![source]), fates)
        } else {
            Err(ErrorCode::MalformedCase.because(format!(
                "expected an object or a list, found {}\n\
                 if it is a comment, set `comments = true`; if it is a case, name it with `positions`",
                written.type_name()
            )))
        }
    }

    /// The fields of a case that is `length` items in a row of a longer list. `span` starts as that
    /// of the first item, and is extended over the others.
    fn fields_in_flat_list(
        &mut self,
        length: usize,
        location: CaseLocation<'_>,
        span: &mut Range<usize>,
    ) -> Result<Traced, Problem> {
        let fates = &mut *self.file_state.fates;
        let rest_of_list = items_from(&location.document.value, location.place).unwrap_or_default();
        let items = &rest_of_list[..length.min(rest_of_list.len())];

        let mut sources = vec![Source::Written(location.number)];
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
    }

    /// Completes, rewrites and names a case, and gives it its steps. Each result is put in
    /// `extracted` as soon as it is known, so that it survives a later failure.
    fn build_case(
        &mut self,
        fields: &mut Traced,
        location: CaseLocation<'_>,
        extracted: &mut Extracted,
    ) -> Result<(), Problem> {
        let kind: &Kind = self.kind;
        let item_count = fields.items().map(Iterator::count);
        for completion in &kind.completion {
            completion
                .fill(fields, location, &mut self.file_state)
                .inspect_err(|_| self.usage.assume_all_found())?;
        }
        let missing_item = item_count.and_then(|count| missing_item(kind, fields, count));
        let removed = self.rewrite(fields, location)?;

        extracted.name = self.name(fields, location);
        let case = self.case_without_steps(fields, location, extracted)?;
        let case = extracted.case.insert(case);
        let omission = StepMaker::new(self, location, case).make_steps(fields, &removed)?;
        extracted.omission = missing_item.or(omission);
        Ok(())
    }

    /// Applies the table's rewrites to a case or a follow-up, and returns the fields that they
    /// removed.
    pub(super) fn rewrite(
        &mut self,
        fields: &mut Traced,
        location: CaseLocation<'_>,
    ) -> Result<Vec<RemovedField<'a>>, Problem> {
        let kind: &'a Kind = self.kind;
        // A name in the config may be that of a field before the rewrites, or after them.
        self.usage.search_case(kind, fields, location);

        let mut removed = Vec::new();
        for rewrite in kind.rewrites() {
            for (field, source) in rewrite.apply(fields, location, &mut self.file_state)? {
                removed.push(RemovedField { field, source });
            }
        }
        if kind.rewrites().next().is_some() {
            self.usage.search_case(kind, fields, location);
        }
        Ok(removed)
    }

    /// The name of a case, from the table's `id` or else from the field `name`. It may be empty.
    fn name(&mut self, fields: &Traced, location: CaseLocation<'_>) -> String {
        let fates = &mut *self.file_state.fates;
        if let Some(template) = &self.kind.naming.id {
            template.claim(fields, location, Claim::Id, fates);
            return template.fill(fields, location);
        }

        let Some((name, source)) = fields.traced_field("name") else { return String::new() };
        let xml_text = text_of_element(name);
        // A list or an object under `name` may be data that was meant to be sent, so it stays
        // unclaimed.
        if is_scalar(name) || xml_text.is_some() {
            fates.claim(source, Claim::Id);
        }
        xml_text.map_or_else(|| name.to_text().into_owned(), str::to_owned)
    }

    /// The origin of the file, with the tier and the kind name that this case states for itself.
    fn origin_of_case(
        &mut self,
        fields: &Traced,
        location: CaseLocation<'_>,
    ) -> Result<Origin, Problem> {
        let fates = &mut *self.file_state.fates;
        let mut origin = self.origin.clone();
        if let Some(template) = &self.kind.naming.tier {
            template.claim(fields, location, Claim::Tier, fates);
            if let Some(tier) = template.fill_whole(fields, location) {
                origin.tier = tier.into();
            }
        }

        if let Some(template) = self.kind.name_by_case() {
            template.claim(fields, location, Claim::Kind, fates);
            match template.fill_whole(fields, location) {
                Some(name) if !name.is_empty() => origin.kind_name = name.into(),
                _ => {
                    return Err(
                        ErrorCode::MalformedCase.because("it lacks what `kind` is made from")
                    );
                }
            }
        }
        Ok(origin)
    }

    /// Makes a case that has its id, origin and tags, and as yet no steps.
    fn case_without_steps(
        &mut self,
        fields: &Traced,
        location: CaseLocation<'_>,
        extracted: &Extracted,
    ) -> Result<Case, Problem> {
        let origin = self.origin_of_case(fields, location)?;
        let kind = self.kind;
        let naming = &kind.naming;
        let fates = &mut *self.file_state.fates;

        let is_named_by_path = location.place.tokens().is_empty() && extracted.name.is_empty();
        let separator = if is_named_by_path { "" } else { "::" };
        let description =
            fields.field("description").and_then(|value| value.as_str().or(text_of_element(value)));
        Ok(Case {
            id: [&*origin.file, separator, &extracted.name].concat(),
            origin,
            line: extracted.line,
            description: description.map(str::to_owned),
            tags: labels::read_words(fields, &naming.tags, Claim::Tags, fates),
            rules: labels::read_words(fields, naming.rules.as_slice(), Claim::Rules, fates),
            operation: naming
                .operation
                .as_ref()
                .and_then(|field| labels::read_word(fields, field, Claim::Operation, fates)),
            is_skipped: kind.skip.as_ref().is_some_and(|filter| filter.matches(fields)),
            steps: Vec::with_capacity(1),
            fields: if kind.judge().is_some() { Fields::clone(fields) } else { Fields::default() },
            weight: 0,
            kind: Arc::clone(kind),
        })
    }
}

/// Whether no two of the inputs, wants and follow-ups that `kind` takes from a case overlap.
fn takes_each_field_once(kind: &Kind) -> bool {
    let mut taken: Vec<&Pointer> = kind.sending.listed().iter().collect();
    taken.extend(kind.comparisons().iter().map(|check| &check.want));
    taken.extend(kind.checks().and_then(|checks| checks.steps.as_ref()));

    let overlaps_an_earlier =
        |index: usize| taken[..index].iter().any(|earlier| earlier.overlaps(taken[index]));
    !(0..taken.len()).any(overlaps_an_earlier)
}

/// A problem if a case that was written as a list of `count` items lacks a required item. The
/// others may then be in the wrong positions, and an expectation may go unchecked.
fn missing_item(kind: &Kind, fields: &Fields, count: usize) -> Option<Problem> {
    let missing = kind.layout.required_items.iter().find(|name| fields.field(name).is_none())?;
    let delimiter = if count == 1 { delimiter_in_first_item(fields) } else { None };
    let advice = match delimiter {
        Some(delimiter) => format!(
            "its one item has {delimiter:?} in it; if that stands between cells, say so with `format = \"csv\"` and `delimiter`"
        ),
        None => {
            format!("add the item or, if it may be left out, list \"/{missing}\" under `optional`")
        }
    };
    let message = format!("it has {}, and lacks /{missing}\n{advice}", counted(count, "item"));
    Some(ErrorCode::MalformedCase.because(message))
}

/// A semicolon or a tab in the first item, which suggests CSV that was split at the wrong
/// delimiter.
fn delimiter_in_first_item(fields: &Fields) -> Option<char> {
    let (_, item) = fields.iter().next()?;
    let text = item.as_str()?;
    [';', '\t'].into_iter().find(|delimiter| text.contains(*delimiter))
}

/// The list item at `first`, and all that follow it in its list.
fn items_from<'v>(document: &'v Value, first: &Pointer) -> Option<&'v [Value]> {
    let (index, path_to_list) = first.tokens().split_last()?;
    follow(document, path_to_list)?.as_array()?.get(index_of(index)?..)
}

/// Roughly how many bytes `value` takes in memory.
fn size_in_memory(value: &Value) -> usize {
    let heap_bytes = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(size_in_memory).sum(),
        Value::Object(members) => {
            members.iter().map(|(name, member)| name.len() + size_in_memory(member)).sum()
        }
        _ => 0,
    };
    size_of::<Value>() + heap_bytes
}
