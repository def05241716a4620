//! `format = "text"`: each match of a regular expression is a case, and its named groups are the fields.

use std::ops::Range;

use fancy_regex::{Captures, RegexInput};

use super::{Contents, Items};
use crate::config::{LinePattern, TextPatterns};
use crate::exact::Value;
use crate::files::Lines;
use crate::limits::MAX_COPIED_BYTES;
use crate::{ErrorCode, Problem};

const SHOWN_CHARACTERS: usize = 80;

pub(super) fn read(text: &str, patterns: &TextPatterns) -> Result<Contents, Problem> {
    let (lines, mut items) = (Lines::of(text), Items::default());
    // For each pattern of `context`, its last match outside the cases so far.
    let mut headings: Vec<Option<Captures<'_, str>>> =
        patterns.context.iter().map(|_| None).collect();
    let (mut from, mut copied) = (0, 0);
    let (has_crlf, mut data) = (text.contains("\r\n"), Vec::new());
    while from < text.len() && !items.is_hopeless() {
        let gave_up = |at: usize| {
            let line = lines.at(at);
            move |error| too_hard(&error).on_line(line)
        };
        let start = patterns.starts.0.find_from_pos(text, from).map_err(gave_up(from))?;
        let Some(start) = start.filter(|start| start.start() < text.len()) else { break };
        let (at, line) = (start.start(), lines.at(start.start()));
        for (pattern, heading) in patterns.context.iter().zip(&mut headings) {
            *heading =
                last_match(pattern, text, from..at).map_err(gave_up(from))?.or(heading.take());
        }
        let input = RegexInput::new(text).from_pos(at).anchored(true);
        let found = patterns.case.0.captures_input(input).map_err(gave_up(at))?;
        let end = found.as_ref().and_then(|found| found.get(0)).map_or(at, |whole| whole.end());
        let Some(found) = found.filter(|_| end > at) else {
            let rest_of_line = text[at..].split_inclusive('\n').next().unwrap_or_default();
            items.lost.push(mismatch(rest_of_line).on_line(line));
            from = at + rest_of_line.len();
            continue;
        };
        let context = patterns.context.iter().zip(&headings);
        let context =
            context.filter_map(|(pattern, heading)| Some(fields(pattern, heading.as_ref()?)));
        let all = Vec::from_iter(fields(&patterns.case, &found).chain(context.flatten()));
        copied += all.iter().map(|(_, field)| field.len()).sum::<usize>();
        if copied > MAX_COPIED_BYTES {
            let message =
                format!("the fields are past the limit of {} MiB", MAX_COPIED_BYTES >> 20);
            return Err(ErrorCode::LimitExceeded.because(message).on_line(line));
        }
        let case = Value::object(all.iter().map(|(name, field)| (*name, (*field).into())));
        items.push(case, line)?;
        if has_crlf {
            let second_line = at + text[at..].find('\n').unwrap_or(text.len() - at);
            let spans = patterns.case.groups().filter_map(|(number, _)| found.get(number));
            data.extend(spans.map(|span| span.start().max(second_line)..span.end()));
        }
        from = end;
    }
    if let Some(at) = crlf_outside(text, data) {
        let message = "this line ends in CRLF and others in LF, so it is not plain whether a CR is a \
                       part of a case; save the file with one sort of line end";
        return Err(ErrorCode::UnreadableFile.because(message).on_line(lines.at(at)));
    }
    Ok(items.into_contents(text))
}

/// The first CRLF that is in none of the ranges of `data`, and so is there by accident.
fn crlf_outside(text: &str, mut data: Vec<Range<usize>>) -> Option<usize> {
    data.sort_by_key(|range| range.start);
    let (mut data, mut end) = (data.into_iter().peekable(), 0);
    text.match_indices("\r\n").map(|(at, _)| at).find(|at| {
        while let Some(range) = data.next_if(|range| range.start <= *at) {
            end = end.max(range.end);
        }
        *at >= end
    })
}

/// A group that takes no part in the match is no field.
fn fields<'a>(
    pattern: &'a LinePattern,
    found: &'a Captures<'_, str>,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    pattern.groups().filter_map(|(number, name)| Some((name, found.get(number)?.as_str())))
}

fn last_match<'t>(
    pattern: &LinePattern,
    text: &'t str,
    between_cases: Range<usize>,
) -> fancy_regex::Result<Option<Captures<'t, str>>> {
    pattern
        .0
        .captures_iter_input(RegexInput::new(text).range(between_cases))
        .try_fold(None, |_, it| it.map(Some))
}

fn mismatch(line: &str) -> Problem {
    let shown: String = line.trim_end_matches('\n').chars().take(SHOWN_CHARACTERS).collect();
    ErrorCode::UnmatchedStart
        .because(format!("a case starts at {shown:?}, and `pattern` does not match there"))
}

fn too_hard(error: &fancy_regex::Error) -> Problem {
    ErrorCode::LimitExceeded
        .because(format!("a pattern that looks ahead or back takes too many steps here ({error})"))
}
