//! The text of a file that is in no case, context or comment.

use std::ops::Range;

use crate::causes::Causes;
use crate::document::sample;
use crate::files::Lines;
use crate::{ErrorCode, Problem};

/// The mark of a line that is indented, and so may be a case that `starts` has missed.
const INDENT: &str = " ";

/// Stretches of a text file that nothing has claimed.
pub(crate) struct LooseText {
    /// The whole file, if there are any stretches.
    text: String,
    /// In order, and apart from one another.
    stretches: Vec<Range<usize>>,
}

impl LooseText {
    pub(super) fn new(text: &str, stretches: Vec<Range<usize>>) -> Self {
        Self { text: if stretches.is_empty() { String::new() } else { text.to_owned() }, stretches }
    }

    /// What neither this reading of the file nor the `other` has claimed.
    pub(crate) fn shared_with(self, other: &Self) -> Self {
        let mut stretches = Vec::new();
        for own in &self.stretches {
            let first = other.stretches.partition_point(|stretch| stretch.end <= own.start);
            let overlapping =
                other.stretches[first..].iter().take_while(|next| next.start < own.end);
            stretches
                .extend(overlapping.map(|next| own.start.max(next.start)..own.end.min(next.end)));
        }
        Self { stretches, ..self }
    }

    /// Adds an error for each line of it. `advice` says where a line of config would go.
    pub(crate) fn report(&self, advice: impl Fn(&str) -> String, causes: &mut Causes) {
        let lines = Lines::of(&self.text);
        for stretch in &self.stretches {
            let mut at = stretch.start;
            for piece in self.text[stretch.clone()].split_inclusive('\n') {
                let end = at + piece.len();
                let is_whole_line = (at == 0 || self.text[..at].ends_with('\n'))
                    && (piece.ends_with('\n') || end == self.text.len());
                let piece = piece.trim_end_matches('\n');
                if !piece.trim().is_empty() {
                    let mark = is_whole_line.then(|| leading_mark(piece));
                    let describe = || (loose_line(piece, mark, &advice), None);
                    let line = Some(lines.at(at));
                    causes.push_with(ErrorCode::UnreachedCase, format!("{mark:?}"), line, describe);
                }
                at = end;
            }
        }
    }
}

/// The signs that `line` starts with, as a comment does.
fn leading_mark(line: &str) -> &str {
    if line.starts_with(char::is_whitespace) {
        return INDENT;
    }
    ["#", "//", ";", "--", "%"].into_iter().find(|mark| line.starts_with(mark)).unwrap_or_default()
}

/// `mark` is `None` if `text` is only a part of its line.
fn loose_line(text: &str, mark: Option<&str>, advice: impl Fn(&str) -> String) -> Problem {
    let shown = sample(&text.into());
    let message = match mark {
        None => format!(
            "{shown} is left over on the line of a case or a heading\n\
             correct the line, or let `pattern`, `context` or `comments` match all of it"
        ),
        Some(INDENT) => format!(
            "the indented line {shown} is in no case\n\
             if it is one, remove the indent or let `starts` allow it; otherwise let `comments` match it"
        ),
        Some(mark) => {
            let pattern = if mark.is_empty() { "true".to_owned() } else { format!("'^{mark}.*'") };
            format!(
                "the line {shown} is in no case, and is the `context` of none\n\
                 if such lines are only for people, {}",
                advice(&format!("comments = {pattern}"))
            )
        }
    };
    ErrorCode::UnreachedCase.because(message)
}

#[test]
fn text_is_loose_only_if_no_table_claims_it() {
    let text = "one\ntwo\nthree\n";
    let first = LooseText::new(text, vec![0..3, 4..14]);
    let shared = first.shared_with(&LooseText::new(text, vec![0..1, 2..7]));
    assert_eq!(shared.stretches, [0..1, 2..3, 4..7]);
}
