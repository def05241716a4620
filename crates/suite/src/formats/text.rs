//! `format = "text"`: each match of a regular expression is a case, and its named groups are the fields.

use std::ops::Range;

use fancy_regex::{Captures, RegexInput};

use super::{Contents, Items, LooseText};
use crate::config::{Kind, LinePattern, TextPatterns};
use crate::exact::Value;
use crate::files::Lines;
use crate::limits::MAX_COPIED_BYTES;
use crate::{ErrorCode, Problem};

type Match<'t> = Captures<'t, str>;

pub(super) fn read(text: &str, patterns: &TextPatterns, kind: &Kind) -> Result<Contents, Problem> {
    let mut reader = Reader {
        text,
        patterns,
        kind,
        lines: Lines::of(text),
        items: Items::default(),
        headings: patterns.context.iter().map(|_| None).collect(),
        copied: 0,
        loose: Vec::new(),
        fields_with_cr: text.contains('\r').then(Vec::new),
    };
    reader.read_cases()?;
    reader.refuse_stray_cr()?;
    let loose_text = LooseText::new(text, reader.loose);
    Ok(Contents { loose_text: Some(loose_text), ..reader.items.into_contents(text) })
}

struct Reader<'t> {
    text: &'t str,
    patterns: &'t TextPatterns,
    kind: &'t Kind,
    lines: Lines,
    items: Items,
    /// For each pattern of `context`, its last match outside the cases so far.
    headings: Vec<Option<Match<'t>>>,
    /// How many bytes the fields have so far.
    copied: usize,
    /// The stretches that are in no case, context or comment, and are not all white space.
    loose: Vec<Range<usize>>,
    /// If the file has a CR: for each field, where its case begins and where the field is.
    fields_with_cr: Option<Vec<(usize, Range<usize>)>>,
}

impl<'t> Reader<'t> {
    fn read_cases(&mut self) -> Result<(), Problem> {
        let mut from = 0;
        let mut next_start = self.start_from(0)?;
        // What follows a start that is no case belongs to it, and needs no error of its own.
        let mut is_after_a_slip = false;
        while !self.items.is_hopeless() {
            self.read_between(from..next_start.unwrap_or(self.text.len()), is_after_a_slip)?;
            let Some(at) = next_start else { break };
            let input = RegexInput::new(self.text).from_pos(at).anchored(true);
            let found = self.patterns.case.0.captures_input(input).map_err(self.too_hard(at))?;
            let found = found.filter(|found| !span_of(found).is_empty());
            is_after_a_slip = false;
            let Some(found) = found else {
                let rest_of_line = self.text[at..].split_inclusive('\n').next().unwrap_or_default();
                // A line of only spaces looks empty, and is no case that has gone wrong.
                is_after_a_slip = !rest_of_line.trim().is_empty();
                if is_after_a_slip {
                    self.items.lost.push(mismatch(rest_of_line).on_line(self.lines.at(at)));
                }
                from = at + rest_of_line.len();
                next_start = self.start_from(from)?;
                continue;
            };

            from = span_of(&found).end;
            next_start = self.start_after(at)?;
            let mut swallowed = None;
            if let Some(inner) = next_start.filter(|start| *start < from) {
                swallowed = self.swallowed_case(&found, inner)?;
                next_start = self.start_from(from)?;
            }
            match swallowed {
                Some(inner) => self.items.lost.push(self.run_on(at, inner)),
                None => self.add_case(&found)?,
            }
        }
        Ok(())
    }

    /// Where the first case at or after `from` begins.
    fn start_from(&self, from: usize) -> Result<Option<usize>, Problem> {
        let found =
            self.patterns.starts.0.find_from_pos(self.text, from).map_err(self.too_hard(from))?;
        Ok(found.map(|start| start.start()).filter(|start| *start < self.text.len()))
    }

    fn start_after(&self, at: usize) -> Result<Option<usize>, Problem> {
        self.start_from(at + self.text[at..].chars().next().map_or(0, char::len_utf8))
    }

    /// Reads the contexts and comments in the `gap` between two cases.
    fn read_between(&mut self, gap: Range<usize>, is_excused: bool) -> Result<(), Problem> {
        let is_blank = self.text[gap.clone()].trim().is_empty();
        if is_blank && self.patterns.context.is_empty() {
            return Ok(());
        }
        let too_hard = self.too_hard(gap.start);
        let input = || RegexInput::new(self.text).range(gap.clone());
        let mut claimed = Vec::new();
        for (pattern, heading) in self.patterns.context.iter().zip(&mut self.headings) {
            let mut matches = pattern.0.captures_iter_input(input()).peekable();
            while let Some(found) = matches.next() {
                let found = found.map_err(too_hard)?;
                // A heading may stand over no case. An input or an answer that none takes is lost.
                let is_taken = matches.peek().is_none() && gap.end < self.text.len();
                if is_taken
                    || !fields(pattern, &found).any(|(name, _)| self.kind.sends_or_compares(name))
                {
                    claimed.push(span_of(&found));
                }
                *heading = Some(found);
            }
        }
        if is_blank || is_excused {
            return Ok(());
        }
        for pattern in &self.patterns.comments {
            for found in pattern.0.captures_iter_input(input()) {
                claimed.push(span_of(&found.map_err(too_hard)?));
            }
        }
        let unclaimed = without(gap, claimed).into_iter();
        self.loose
            .extend(unclaimed.filter(|stretch| !self.text[stretch.clone()].trim().is_empty()));
        Ok(())
    }

    /// Where another case begins inside `outer`, if one does. `starts` may match in the middle of a
    /// sound case too, so a whole case must fit there. Either a field holds what marks it as one,
    /// or it begins among lines that `pattern` passes over.
    fn swallowed_case(
        &self,
        outer: &Match<'t>,
        first_start: usize,
    ) -> Result<Option<usize>, Problem> {
        let end = span_of(outer).end;
        let outer_marks = self.marks_of(outer);
        let mut next_start = Some(first_start);
        while let Some(from) = next_start.filter(|start| *start < end) {
            let input = RegexInput::new(self.text).range(from..end);
            let found =
                self.patterns.any_case.0.captures_input(input).map_err(self.too_hard(from))?;
            let Some(inner) = found else { break };
            let at = span_of(&inner).start;
            let has_marks_in_a_field = self.marks_of(&inner).into_iter().any(|mark| {
                let in_fields = without(mark, outer_marks.clone());
                in_fields.into_iter().any(|part| !self.text[part].trim().is_empty())
            });
            let is_passed_over =
                outer_marks.iter().any(|mark| mark.contains(&at)) && !self.follows_a_start(at)?;
            if (has_marks_in_a_field || is_passed_over) && self.start_from(at)? == Some(at) {
                return Ok(Some(at));
            }
            // A match that begins later in the same first field would be read in the same way.
            let first_field =
                self.field_spans(&inner).find(|field| field.start == at && field.end > at);
            next_start = match first_field {
                Some(field) => self.start_from(field.end)?,
                None if at < end => self.start_after(at)?,
                None => None,
            };
        }
        Ok(None)
    }

    /// Whether a case could also start on the last line before `at`, as in a header of several lines.
    fn follows_a_start(&self, at: usize) -> Result<bool, Problem> {
        let before = self.text[..at].trim_end();
        let line_start = before.rfind('\n').map_or(0, |end| end + 1);
        Ok(self.start_from(line_start)?.is_some_and(|start| start < at))
    }

    fn field_spans(&self, case: &Match<'t>) -> impl Iterator<Item = Range<usize>> {
        let groups = self.patterns.case.groups().filter_map(|(number, _)| case.get(number));
        groups.map(|group| group.range())
    }

    /// The parts of a `case` that are in none of its fields.
    fn marks_of(&self, case: &Match<'t>) -> Vec<Range<usize>> {
        without(span_of(case), self.field_spans(case).collect())
    }

    fn add_case(&mut self, found: &Match<'t>) -> Result<(), Problem> {
        let at = span_of(found).start;
        let line = self.lines.at(at);
        let mut all: Vec<(&str, &str)> = fields(&self.patterns.case, found).collect();
        for (pattern, heading) in self.patterns.context.iter().zip(&self.headings) {
            all.extend(heading.iter().flat_map(|heading| fields(pattern, heading)));
        }
        self.copied += all.iter().map(|(_, field)| field.len()).sum::<usize>();
        if self.copied > MAX_COPIED_BYTES {
            let message =
                format!("the fields are past the limit of {} MiB", MAX_COPIED_BYTES >> 20);
            return Err(ErrorCode::LimitExceeded.because(message).on_line(line));
        }
        let case = Value::object(all.iter().map(|(name, field)| (*name, (*field).into())));
        if let Some(mut known) = self.fields_with_cr.take() {
            known.extend(self.field_spans(found).map(|field| (at, field)));
            self.fields_with_cr = Some(known);
        }
        self.items.push(case, line)
    }

    /// A CR may be a part of a field, as some suites test that. Anywhere else it ends a line, which
    /// the patterns do not take it for.
    fn refuse_stray_cr(&mut self) -> Result<(), Problem> {
        let Some(mut fields) = self.fields_with_cr.take() else { return Ok(()) };
        let text = self.text;
        let lone = text.matches('\r').count() - text.matches("\r\n").count();
        let ends_most_lines = lone >= text.matches('\n').count();
        if !self.items.lost.is_empty() && !ends_most_lines {
            // The fields of a case that was lost are not known.
            return Ok(());
        }

        fields.sort_by_key(|(_, field)| field.start);
        let mut fields = fields.into_iter().peekable();
        let mut case_start = 0;
        let mut data_end = 0;
        for (at, _) in text.match_indices('\r') {
            while let Some((start, field)) = fields.next_if(|(_, field)| field.start <= at) {
                case_start = start;
                data_end = data_end.max(field.end);
            }
            let is_crlf = text[at..].starts_with("\r\n");
            let is_on_first_line = self.lines.at(case_start) == self.lines.at(at);
            let message = if is_crlf && (at >= data_end || is_on_first_line) {
                "this line ends in CRLF and others in LF, so it is not plain whether a CR is a \
                 part of a case; save the file with one sort of line end"
            } else if !is_crlf && (at >= data_end || ends_most_lines) {
                "a line ends in CR alone; save the file with LF or CRLF line ends"
            } else {
                continue;
            };
            return Err(ErrorCode::UnreadableFile.because(message).on_line(self.lines.at(at)));
        }
        Ok(())
    }

    fn run_on(&self, at: usize, inner: usize) -> Problem {
        let message = format!(
            "this case runs on into the one that starts on line {}; is its end missing?\n\
             if that line is only its data, narrow `starts`",
            self.lines.at(inner)
        );
        ErrorCode::UnmatchedStart.because(message).on_line(self.lines.at(at))
    }

    /// For a pattern that gives up at the byte `at`.
    fn too_hard(&self, at: usize) -> impl Fn(fancy_regex::Error) -> Problem + Copy + use<'t> {
        let text = self.text;
        move |error| {
            let message =
                format!("a pattern that looks ahead or back takes too many steps here ({error})");
            ErrorCode::LimitExceeded.because(message).on_line(crate::files::line_at(text, at))
        }
    }
}

fn span_of(found: &Match<'_>) -> Range<usize> {
    found.get(0).map_or(0..0, |whole| whole.range())
}

/// What is left of `whole` without the `parts`, which may overlap.
fn without(whole: Range<usize>, mut parts: Vec<Range<usize>>) -> Vec<Range<usize>> {
    parts.sort_by_key(|part| part.start);
    let mut left = Vec::new();
    let mut from = whole.start;
    for part in parts {
        left.push(from..part.start.min(whole.end));
        from = from.max(part.end);
    }
    left.push(from..whole.end);
    left.retain(|stretch| !stretch.is_empty());
    left
}

/// A group that takes no part in the match is no field.
fn fields<'a>(
    pattern: &'a LinePattern,
    found: &'a Match<'_>,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    pattern.groups().filter_map(|(number, name)| Some((name, found.get(number)?.as_str())))
}

fn mismatch(line: &str) -> Problem {
    let shown = crate::document::sample(&line.trim_end_matches('\n').into());
    ErrorCode::UnmatchedStart
        .because(format!("a case starts at {shown}, and `pattern` does not match there"))
}

#[test]
fn parts_are_cut_out_of_a_range() {
    assert_eq!(without(2..10, vec![8..12, 0..3, 5..6, 4..5]), [3..4, 6..8]);
    assert_eq!(without(2..4, vec![6..7, 9..9]), std::slice::from_ref(&(2..4)));
}
