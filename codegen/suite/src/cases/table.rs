//! Takes the cases out of a parsed file, as one `[[fixtures]]` table describes them.

use std::path::Path;
use std::sync::Arc;

use super::accounting::Accounted;
use super::completion::Completion;
use super::{Case, Expect, Origin, Step, Want};
use crate::config::{Compare, Fixtures, Format};
use crate::exact::{Map, Value};
use crate::limits::MAX_CHUNKS;
use crate::{Document, ErrorCode, Filter, Pointer, Problem, Problems, Result};

/// Fields that any case may have without the config naming them.
const REMARKS: [&str; 4] = ["name", "description", "comment", "$comment"];

/// A `[[fixtures]]` table, ready to extract cases.
#[derive(Debug)]
pub struct Table {
    /// The table, with its defaults made explicit.
    pub config: Fixtures,
    accounted: Accounted,
    /// No field is read twice, so each can be moved out of the case instead of copied.
    fields_are_disjoint: bool,
    #[cfg(feature = "gherkin")]
    pub(crate) vocabulary: Option<crate::gherkin::Vocabulary>,
}

impl Table {
    /// Prepares `config`, whose paths start at `root`.
    #[cfg_attr(not(feature = "gherkin"), allow(unused_variables))]
    pub fn new(config: &Fixtures, root: &Path) -> Result<Self, Problem> {
        let mut config = config.clone();
        let mut implied = REMARKS.to_vec();
        if config.format == Some(Format::Bytes) {
            implied.extend(["path", "base64", "text"]);
            if config.input.is_empty() {
                config.input = vec![Pointer::of(["base64"]), Pointer::of(["text"])];
            }
        }
        let read: Vec<Pointer> = config
            .input
            .iter()
            .chain(config.check.iter().map(|check| &check.want))
            .chain(&config.steps)
            .cloned()
            .collect();
        let rules = Pointer::of(["rules"]);
        if config.rules.is_none() && !read.iter().any(|field| field.overlaps(&rules)) {
            config.rules = Some(rules);
        }
        let mut accounted = Accounted::default();
        let filters =
            [&config.fails, &config.accepts, &config.may_fail, &config.skip].into_iter().flatten();
        let templates = [&config.id, &config.tier].into_iter().flatten();
        (read
            .iter()
            .chain(&config.unchecked)
            .chain(&config.judged)
            .chain(&config.tags)
            .chain(&config.rules)
            .chain(&config.operation))
        .chain(filters.flat_map(Filter::fields))
        .chain(templates.flat_map(|template| template.fields()))
        .for_each(|pointer| accounted.add(pointer));
        implied.into_iter().for_each(|name| accounted.add(&Pointer::of([name])));
        Ok(Self {
            fields_are_disjoint: read
                .iter()
                .enumerate()
                .all(|(index, field)| !read[..index].iter().any(|other| other.overlaps(field))),
            accounted,
            #[cfg(feature = "gherkin")]
            vocabulary: config
                .vocabulary
                .as_ref()
                .map(|path| crate::gherkin::Vocabulary::read(&root.join(path)))
                .transpose()?,
            config,
        })
    }

    /// Whether an envelope's case sends its field `name` as input: it has no other use, and is
    /// not named like an expectation, which must never be taken for input.
    pub fn is_envelope_input(&self, name: &str) -> bool {
        let is_expectation =
            name.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("expect"));
        self.config.envelope
            && self.config.input.is_empty()
            && self.accounted.child(name).is_none()
            && !is_expectation
    }

    #[cfg(not(feature = "gherkin"))]
    pub(crate) fn scenarios(&self, _: &str, _: &Origin) -> Result<Vec<Case>> {
        Err(ErrorCode::UnusableConfig
            .because("Gherkin needs the `suites` feature of both conformkit and conformkit-codegen")
            .into())
    }

    /// The sound cases of `document`. Their ids are not yet unique, and problems lack the file's name.
    pub fn extract(
        self: &Arc<Self>,
        mut document: Document,
        origin: &Origin,
        problems: &mut Problems,
    ) -> Vec<Case> {
        let places = self.config.cases.find(&document);
        if places.is_empty() {
            problems.0.push(
                ErrorCode::NoCases
                    .because(format!("nothing is at {}", self.config.cases.as_str()))
                    .on_line(1),
            );
        }
        if let Some(pointer) = &self.config.count {
            let stated = pointer.get(&document.value);
            if stated != Some(&places.len().into()) {
                let stated = stated.map_or("missing".to_owned(), Value::to_string);
                let message =
                    format!("{pointer} is {stated}, and the file has {} cases", places.len());
                problems.0.push(
                    ErrorCode::CaseCountChanged
                        .because(message)
                        .on_line(document.line_of(&pointer.to_string())),
                );
            }
        }
        let mut completion = Completion::new(&self.config);
        let mut cases = Vec::with_capacity(places.len());
        for (place, line) in places {
            let Some(written) = place.get_mut(&mut document.value) else { continue };
            // Other queries can match a case inside a case; and a file that is a case has defaults.
            let can_move = self.config.cases.plain().is_some_and(|steps| !steps.is_empty());
            let mut fields = if can_move { std::mem::take(written) } else { written.clone() };
            completion.fill(&mut fields, &place, &document.value);
            let case = completion.rewrite(&mut fields).and_then(|()| {
                self.case(fields, &place, &document.value, origin, line, &mut completion)
            });
            let Some(case) = problems.absorb(case.map_err(|problem| problem.on_line(line))) else {
                continue;
            };
            if case.lacks_its_expectation() {
                let message = format!("case {:?}: it has no expectation", case.name());
                problems.0.push(ErrorCode::AssertsNothing.because(message).on_line(line));
            }
            cases.push(case);
        }
        cases
    }

    fn case(
        self: &Arc<Self>,
        mut fields: Value,
        place: &Pointer,
        document: &Value,
        origin: &Origin,
        line: u32,
        completion: &mut Completion<'_>,
    ) -> Result<Case, Problem> {
        let config = &self.config;
        let name = match &config.id {
            Some(template) => template.fill(&fields, place, document).0,
            None => fields.get("name").map(|name| name.to_text().into_owned()).unwrap_or_default(),
        };
        let is_whole_file = place.tokens().is_empty() && name.is_empty();
        let id = if is_whole_file {
            origin.file.to_string()
        } else {
            [&origin.file, "::", &name].concat()
        };
        let named = |problem: Problem| match name.is_empty() {
            true => problem,
            false => Problem { message: format!("case {name:?}: {}", problem.message), ..problem },
        };
        let mut origin = origin.clone();
        if let Some((tier, true)) =
            config.tier.as_ref().map(|template| template.fill(&fields, place, document))
        {
            origin.tier = tier.into();
        }
        let mut case = Case {
            id,
            has_repeated_name: false,
            origin,
            line,
            description: fields.get("description").and_then(Value::as_str).map(str::to_owned),
            tags: words(config.tags.iter().filter_map(|pointer| pointer.get(&fields))),
            rules: words(config.rules.iter().filter_map(|pointer| pointer.get(&fields))),
            operation: config
                .operation
                .as_ref()
                .and_then(|pointer| Some(pointer.get(&fields)?.to_text().into_owned())),
            is_skipped: config.skip.as_ref().is_some_and(|filter| filter.matches(&fields)),
            steps: Vec::with_capacity(1),
            fields: if config.judge.is_some() { fields.clone() } else { Value::Null },
            table: Arc::clone(self),
        };
        self.add_steps(&mut fields, &mut case.steps, completion).map_err(named)?;
        Ok(case)
    }

    fn add_steps(
        &self,
        fields: &mut Value,
        steps: &mut Vec<Step>,
        completion: &mut Completion<'_>,
    ) -> Result<(), Problem> {
        let config = &self.config;
        let holds =
            |filter: &Option<Filter>| filter.as_ref().is_some_and(|filter| filter.matches(fields));
        let wanted = || {
            config
                .check
                .iter()
                .filter(|check| check.requires.is_none() && check.want.get(fields).is_some())
        };
        let expect = match () {
            () if holds(&config.fails) => Expect::Reject,
            () if holds(&config.may_fail) => {
                if wanted().next().is_some() {
                    Expect::Either
                } else {
                    Expect::Unstated
                }
            }
            () if wanted().next().is_some() || holds(&config.accepts) => Expect::Accept,
            () => Expect::Unstated,
        };
        let mut input = Map::with_capacity_and_hasher(config.input.len() + 1, Default::default());
        if let (Value::Object(members), true) = (&mut *fields, config.envelope) {
            input.extend(members.extract_if(.., |name, _| self.is_envelope_input(name)));
        }
        let left_over = self.accounted.left_over(fields);
        if left_over.first() == Some(&Pointer::default()) {
            return Err(ErrorCode::MalformedCase
                .because(format!("expected an object, found {}", fields.type_name())));
        } else if !left_over.is_empty() {
            let names: Vec<String> = left_over.iter().map(Pointer::to_string).collect();
            return Err(ErrorCode::UnaccountedField
                .because(format!("the config does not account for {}", names.join(", "))));
        }
        let mut take = |pointer: &Pointer| {
            let field = pointer.get_mut(fields)?;
            Some(if self.fields_are_disjoint { std::mem::take(field) } else { field.clone() })
        };
        let mut input = Value::Object(input);
        for pointer in &config.input {
            if let Some(value) = take(pointer) {
                pointer.set(&mut input, value);
            }
        }
        let wants = config
            .check
            .iter()
            .filter_map(|check| Some(Want { value: take(&check.want)?, check: Arc::clone(check) }));
        let step = Step { expect, wants: wants.collect(), input };
        self.validate(&step)?;
        steps.push(step);
        for follow_up in config.steps.as_ref().and_then(take).iter().flat_map(Value::one_or_many) {
            let mut follow_up = follow_up.clone();
            completion.rewrite(&mut follow_up)?;
            self.add_steps(&mut follow_up, steps, completion)?;
        }
        Ok(())
    }

    /// Refuses a step that could never pass or be sent, which is the suite's fault.
    fn validate(&self, step: &Step) -> Result<(), Problem> {
        let malformed = |pointer: &Pointer, message: &str| {
            Err(ErrorCode::MalformedCase.because(format!("{pointer} {message}")))
        };
        let mut alternatives = None;
        for want in &step.wants {
            let (check, count) = (&want.check, want.value.as_array().map_or(0, <[Value]>::len));
            if check.any_of && (count == 0 || *alternatives.get_or_insert(count) != count) {
                return malformed(
                    &check.want,
                    "must list alternatives, as many as the case's other such lists",
                );
            }
            if self.config.envelope && want.is_moot(step.expect) {
                return malformed(
                    &check.want,
                    "could never be checked, as the case must be rejected",
                );
            }
            for wanted in want.alternatives() {
                match (check.compare, wanted) {
                    (Compare::Set | Compare::Includes | Compare::Prefix, Value::Array(_))
                    | (Compare::Prefix | Compare::Substring, Value::String(_)) => {}
                    (Compare::Pattern, Value::String(pattern)) => {
                        if let Err(error) = regex::Regex::new(pattern) {
                            return malformed(
                                &check.want,
                                &format!("is not a regular expression: {error}"),
                            );
                        }
                    }
                    (Compare::Set | Compare::Includes | Compare::Prefix, _) => {
                        return malformed(&check.want, "must be a list");
                    }
                    (Compare::Substring | Compare::Pattern, _) => {
                        return malformed(&check.want, "must be a string");
                    }
                    (Compare::Exact | Compare::Subset | Compare::TopSubset, _) => {}
                }
            }
        }
        let Some(chunks) = &self.config.chunks else { return Ok(()) };
        let Some(text) = chunks.at.get(&step.input).and_then(Value::as_str) else {
            return malformed(&chunks.at, "must be input, and text, to be split into chunks");
        };
        if chunks.sizes.iter().any(|size| text.len() / size.get() > MAX_CHUNKS) {
            return Err(ErrorCode::LimitExceeded.because(format!(
                "{} splits into more than the limit of {MAX_CHUNKS} chunks",
                chunks.at
            )));
        }
        Ok(())
    }
}

/// The items of lists, and the words of strings.
fn words<'a>(fields: impl Iterator<Item = &'a Value>) -> Vec<String> {
    let mut found = Vec::new();
    for field in fields {
        match field {
            Value::Null => {}
            Value::String(text) => found.extend(text.split_whitespace().map(str::to_owned)),
            other => {
                found.extend(other.one_or_many().iter().map(|item| item.to_text().into_owned()))
            }
        }
    }
    found
}
