//! `format = "text"`: each match of a regular expression is a case, and its named groups are the
//! fields.
//!
//! The table's `starts` says where a case begins, and its `pattern` must then match there. With two
//! expressions, a malformed case is an error, where one alone would simply pass over it.
//!
//! Between the cases there may be *headings*, which match `context` and give their fields to the
//! cases below, and comments. Any other text is [loose](LooseText).

use std::ops::Range;

use fancy_regex::{Captures, RegexInput};

use super::{Contents, ListBuilder, LooseText};
use crate::config::{Kind, LinePattern, TextPatterns};
use crate::exact::Value;
use crate::files::Lines;
use crate::limits::MAX_COPIED_BYTES;
use crate::{ErrorCode, Problem};

/// One match of a pattern, with its groups.
type Match<'t> = Captures<'t, str>;

/// Parses `text` into a list of cases, with the `patterns` of the table `kind`.
pub(super) fn read(text: &str, patterns: &TextPatterns, kind: &Kind) -> Result<Contents, Problem> {
    let mut reader = Reader {
        text,
        patterns,
        kind,
        lines: Lines::of(text),
        cases: ListBuilder::default(),
        headings: patterns.context.iter().map(|_| None).collect(),
        field_bytes: 0,
        loose: Vec::new(),
        field_places: text.contains('\r').then(Vec::new),
    };
    reader.read_cases()?;
    reader.refuse_stray_cr()?;

    let loose_text = LooseText::new(text, reader.loose);
    Ok(Contents { loose_text: Some(loose_text), ..reader.cases.into_contents(text) })
}

/// The work of reading one file. All positions in it are byte offsets into `text`.
struct Reader<'t> {
    text: &'t str,
    patterns: &'t TextPatterns,
    kind: &'t Kind,
    lines: Lines,
    cases: ListBuilder,
    /// For each pattern of `context`, its latest match outside the cases.
    headings: Vec<Option<Match<'t>>>,
    /// How many bytes the fields of all cases have so far. Each case has a copy of its headings.
    field_bytes: usize,
    /// The stretches that are in no case, heading or comment, and are not all white space.
    loose: Vec<Range<usize>>,
    /// Where the fields of the cases are. This is tracked only if the file has a CR.
    field_places: Option<Vec<FieldPlace>>,
}

/// Where one field of a case is in the text.
struct FieldPlace {
    case_start: usize,
    span: Range<usize>,
}

impl<'t> Reader<'t> {
    /// Goes through the text, reading in turn the gap before a case and the case itself.
    fn read_cases(&mut self) -> Result<(), Problem> {
        let mut gap_start = 0;
        let mut next_start = self.first_start_from(0)?;
        // The text after a malformed case is probably a part of it, and needs no error of its own.
        let mut follows_malformed_case = false;
        while !self.cases.has_lost_too_many() {
            let gap_end = next_start.unwrap_or(self.text.len());
            self.read_gap(gap_start..gap_end, follows_malformed_case)?;
            let Some(start) = next_start else { break };

            if let Some(case) = self.case_at(start)? {
                follows_malformed_case = false;
                gap_start = span_of(&case).end;
                next_start = self.read_case(&case, start)?;
            } else {
                let rest_of_line =
                    self.text[start..].split_inclusive('\n').next().unwrap_or_default();
                // A line of only spaces looks empty, and is not a malformed case.
                follows_malformed_case = !rest_of_line.trim().is_empty();
                if follows_malformed_case {
                    self.cases.lost.push(mismatch(rest_of_line).on_line(self.lines.at(start)));
                }
                gap_start = start + rest_of_line.len();
                next_start = self.first_start_from(gap_start)?;
            }
        }
        Ok(())
    }

    /// The match of `pattern` that begins exactly at `start`, unless there is none or it is empty.
    fn case_at(&self, start: usize) -> Result<Option<Match<'t>>, Problem> {
        let input = RegexInput::new(self.text).from_pos(start).anchored(true);
        let case =
            self.patterns.case.0.captures_input(input).map_err(self.too_many_steps(start))?;
        Ok(case.filter(|case| !span_of(case).is_empty()))
    }

    /// Adds the `case` that begins at `start`, or reports it if it has swallowed another. Returns
    /// where the next case begins.
    fn read_case(&mut self, case: &Match<'t>, start: usize) -> Result<Option<usize>, Problem> {
        let end = span_of(case).end;
        let mut next_start = self.first_start_after(start)?;
        let mut swallowed = None;
        if let Some(inner_start) = next_start
            && inner_start < end
        {
            swallowed = self.swallowed_case(case, inner_start)?;
            next_start = self.first_start_from(end)?;
        }

        match swallowed {
            Some(inner_start) => self.cases.lost.push(self.runs_on(start, inner_start)),
            None => self.add_case(case)?,
        }
        Ok(next_start)
    }

    /// The first position at or after `offset` where `starts` matches.
    fn first_start_from(&self, offset: usize) -> Result<Option<usize>, Problem> {
        let starts = &self.patterns.starts.0;
        let first_match =
            starts.find_from_pos(self.text, offset).map_err(self.too_many_steps(offset))?;
        Ok(first_match.map(|first| first.start()).filter(|start| *start < self.text.len()))
    }

    /// The first position after the character at `offset` where `starts` matches.
    fn first_start_after(&self, offset: usize) -> Result<Option<usize>, Problem> {
        let character_bytes = self.text[offset..].chars().next().map_or(0, char::len_utf8);
        self.first_start_from(offset + character_bytes)
    }

    /// Reads the headings and the comments in the `gap` between two cases, and notes the rest as
    /// loose.
    fn read_gap(&mut self, gap: Range<usize>, follows_malformed_case: bool) -> Result<(), Problem> {
        let mut claimed = self.read_headings(&gap)?;
        if follows_malformed_case || self.is_blank(gap.clone()) {
            return Ok(());
        }

        for pattern in &self.patterns.comments {
            for comment in
                pattern.0.captures_iter_input(RegexInput::new(self.text).range(gap.clone()))
            {
                claimed.push(span_of(&comment.map_err(self.too_many_steps(gap.start))?));
            }
        }
        for stretch in subtract(gap, claimed) {
            if !self.is_blank(stretch.clone()) {
                self.loose.push(stretch);
            }
        }
        Ok(())
    }

    /// Makes the last headings in `gap` the current ones. Returns the spans of those that have a
    /// use.
    fn read_headings(&mut self, gap: &Range<usize>) -> Result<Vec<Range<usize>>, Problem> {
        let too_many_steps = self.too_many_steps(gap.start);
        let is_before_a_case = gap.end < self.text.len();

        let mut claimed = Vec::new();
        for (pattern, current) in self.patterns.context.iter().zip(&mut self.headings) {
            let input = RegexInput::new(self.text).range(gap.clone());
            let mut headings = pattern.0.captures_iter_input(input).peekable();
            while let Some(heading) = headings.next() {
                let heading = heading.map_err(too_many_steps)?;
                // A heading may stand over no case, unless it has an input or an expectation, which
                // would then be lost.
                let stands_over_a_case = headings.peek().is_none() && is_before_a_case;
                let has_data =
                    || fields(pattern, &heading).any(|(name, _)| self.kind.sends_or_compares(name));
                if stands_over_a_case || !has_data() {
                    claimed.push(span_of(&heading));
                }
                *current = Some(heading);
            }
        }
        Ok(claimed)
    }

    fn is_blank(&self, span: Range<usize>) -> bool {
        self.text[span].trim().is_empty()
    }

    /// Where a case begins that `outer` has swallowed, as happens when `outer` lacks its end.
    ///
    /// `starts` first matches inside `outer` at `first_start`. That proves nothing, as it may match
    /// in the data of a sound case too. So a whole case must fit there, and either its delimiters
    /// lie in a field of `outer`, or it begins in text that `outer` passes over without capturing
    /// it.
    fn swallowed_case(
        &self,
        outer: &Match<'t>,
        first_start: usize,
    ) -> Result<Option<usize>, Problem> {
        let end = span_of(outer).end;
        let outer_delimiters = self.delimiters_of(outer);

        let mut next_start = Some(first_start);
        while let Some(offset) = next_start
            && offset < end
        {
            let input = RegexInput::new(self.text).range(offset..end);
            let inner = self
                .patterns
                .any_case
                .0
                .captures_input(input)
                .map_err(self.too_many_steps(offset))?;
            let Some(inner) = inner else { break };
            let start = span_of(&inner).start;

            let has_delimiter_in_a_field = self
                .delimiters_of(&inner)
                .into_iter()
                .flat_map(|delimiter| subtract(delimiter, outer_delimiters.clone()))
                .any(|part_in_a_field| !self.is_blank(part_in_a_field));
            let is_passed_over =
                outer_delimiters.iter().any(|delimiter| delimiter.contains(&start))
                    && !self.follows_a_start(start)?;
            if (has_delimiter_in_a_field || is_passed_over)
                && self.first_start_from(start)? == Some(start)
            {
                return Ok(Some(start));
            }

            // A match that begins later in the same first field would be judged in the same way.
            let first_field =
                self.field_spans(&inner).find(|field| field.start == start && field.end > start);
            next_start = match first_field {
                Some(field) => self.first_start_from(field.end)?,
                None if start < end => self.first_start_after(start)?,
                None => None,
            };
        }
        Ok(None)
    }

    /// Whether `starts` also matches on the last line before `offset` that is not blank, as it does
    /// within a header of several lines.
    fn follows_a_start(&self, offset: usize) -> Result<bool, Problem> {
        let before = self.text[..offset].trim_end();
        let line_start = before.rfind('\n').map_or(0, |line_break| line_break + 1);
        Ok(self.first_start_from(line_start)?.is_some_and(|start| start < offset))
    }

    /// The span of each named group in `case`.
    fn field_spans(&self, case: &Match<'t>) -> impl Iterator<Item = Range<usize>> {
        let groups = self.patterns.case.groups().filter_map(|(number, _)| case.get(number));
        groups.map(|group| group.range())
    }

    /// The parts of a `case` that are in none of its fields, such as the `=>` in `1 + 1 => 2`.
    fn delimiters_of(&self, case: &Match<'t>) -> Vec<Range<usize>> {
        subtract(span_of(case), self.field_spans(case).collect())
    }

    /// Adds a case with the fields of this match, and those of the current headings.
    fn add_case(&mut self, case: &Match<'t>) -> Result<(), Problem> {
        let case_start = span_of(case).start;
        let line = self.lines.at(case_start);
        let mut members: Vec<(&str, &str)> = fields(&self.patterns.case, case).collect();
        for (pattern, heading) in self.patterns.context.iter().zip(&self.headings) {
            if let Some(heading) = heading {
                members.extend(fields(pattern, heading));
            }
        }

        self.field_bytes += members.iter().map(|(_, text)| text.len()).sum::<usize>();
        if self.field_bytes > MAX_COPIED_BYTES {
            let message =
                format!("the fields are past the limit of {} MiB", MAX_COPIED_BYTES >> 20);
            return Err(ErrorCode::LimitExceeded.because(message).on_line(line));
        }

        if let Some(mut places) = self.field_places.take() {
            places.extend(self.field_spans(case).map(|span| FieldPlace { case_start, span }));
            self.field_places = Some(places);
        }
        let object = Value::object(members.iter().map(|(name, text)| (*name, (*text).into())));
        self.cases.push(object, line)
    }

    /// Fails at a CR that seems to end a line, since the patterns do not take it for a line end. A
    /// CR inside a field is allowed, as some suites test just that.
    fn refuse_stray_cr(&mut self) -> Result<(), Problem> {
        let Some(mut fields) = self.field_places.take() else { return Ok(()) };
        let text = self.text;
        let lone_cr_count = text.matches('\r').count() - text.matches("\r\n").count();
        let cr_ends_most_lines = lone_cr_count >= text.matches('\n').count();
        if !self.cases.lost.is_empty() && !cr_ends_most_lines {
            // A CR may be in a field of a lost case, and those fields are not known.
            return Ok(());
        }

        fields.sort_by_key(|field| field.span.start);
        let mut fields = fields.into_iter().peekable();
        let mut case_start = 0;
        let mut end_of_fields = 0;
        for (offset, _) in text.match_indices('\r') {
            while let Some(field) = fields.next_if(|field| field.span.start <= offset) {
                case_start = field.case_start;
                end_of_fields = end_of_fields.max(field.span.end);
            }

            let is_in_a_field = offset < end_of_fields;
            let is_crlf = text[offset..].starts_with("\r\n");
            let is_on_first_line = self.lines.at(case_start) == self.lines.at(offset);
            let message = if is_crlf && (!is_in_a_field || is_on_first_line) {
                "this line ends in CRLF and others in LF, so it is not plain whether a CR is a \
                 part of a case; save the file with one sort of line end"
            } else if !is_crlf && (!is_in_a_field || cr_ends_most_lines) {
                "a line ends in CR alone; save the file with LF or CRLF line ends"
            } else {
                continue;
            };
            return Err(ErrorCode::UnreadableFile.because(message).on_line(self.lines.at(offset)));
        }
        Ok(())
    }

    /// The problem with the case at `start`, which has swallowed the one at `inner_start`.
    fn runs_on(&self, start: usize, inner_start: usize) -> Problem {
        let message = format!(
            "this case runs on into the one that starts on line {}; is its end missing?\n\
             if that line is only its data, narrow `starts`",
            self.lines.at(inner_start)
        );
        ErrorCode::UnmatchedStart.because(message).on_line(self.lines.at(start))
    }

    /// Makes a problem of the error with which a search from `offset` gives up.
    fn too_many_steps(
        &self,
        offset: usize,
    ) -> impl Fn(fancy_regex::Error) -> Problem + Copy + use<'t> {
        let text = self.text;
        move |error| {
            let message =
                format!("a pattern that looks ahead or back takes too many steps here ({error})");
            ErrorCode::LimitExceeded.because(message).on_line(crate::files::line_at(text, offset))
        }
    }
}

/// The span of a whole match.
fn span_of(captures: &Match<'_>) -> Range<usize> {
    captures.get(0).map_or(0..0, |whole| whole.range())
}

/// What is left of `whole` without the `parts`, which may overlap.
fn subtract(whole: Range<usize>, mut parts: Vec<Range<usize>>) -> Vec<Range<usize>> {
    parts.sort_by_key(|part| part.start);
    let mut remainder = Vec::new();
    let mut start = whole.start;
    for part in parts {
        remainder.push(start..part.start.min(whole.end));
        start = start.max(part.end);
    }
    remainder.push(start..whole.end);
    remainder.retain(|stretch| !stretch.is_empty());
    remainder
}

/// The name and the text of each named group of `pattern` that took part in a match.
fn fields<'a>(
    pattern: &'a LinePattern,
    captures: &'a Match<'_>,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    pattern.groups().filter_map(|(number, name)| Some((name, captures.get(number)?.as_str())))
}

/// The problem with a `line` at which `starts` matches and `pattern` does not.
fn mismatch(line: &str) -> Problem {
    let shown = crate::document::sample(&line.trim_end_matches('\n').into());
    ErrorCode::UnmatchedStart
        .because(format!("a case starts at {shown}, and `pattern` does not match there"))
}

#[test]
fn parts_are_cut_out_of_a_range() {
    assert_eq!(subtract(2..10, vec![8..12, 0..3, 5..6, 4..5]), [3..4, 6..8]);
    assert_eq!(subtract(2..4, vec![6..7, 9..9]), std::slice::from_ref(&(2..4)));
}
