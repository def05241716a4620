//! Reports the text of a `format = "text"` file that is in no case, heading or comment. Such text
//! may be a case that the patterns have missed.

use std::ops::Range;

use crate::causes::Causes;
use crate::document::sample;
use crate::files::Lines;
use crate::{ErrorCode, Problem};

/// The usual signs with which a comment starts.
const COMMENT_SIGNS: [&str; 5] = ["#", "//", ";", "--", "%"];

/// The stretches of a text file that nothing has claimed.
pub(crate) struct LooseText {
    /// The whole file. It is left empty if there are no stretches, which saves a copy.
    text: String,
    /// The byte ranges of the stretches. They are in order, and do not overlap.
    stretches: Vec<Range<usize>>,
}

/// What sort of text is loose. Each sort gets one error, with advice of its own.
#[derive(Clone, Copy, Debug)]
enum Sort {
    /// The rest of a line that a pattern matched in part.
    Remainder,
    /// A line that may be a case which `starts` missed because of its indent.
    Indented,
    /// A line that starts with this one of the [`COMMENT_SIGNS`].
    LikeAComment(&'static str),
    /// Any other whole line.
    Plain,
}

impl LooseText {
    pub(super) fn new(text: &str, stretches: Vec<Range<usize>>) -> Self {
        let text = if stretches.is_empty() { String::new() } else { text.to_owned() };
        Self { text, stretches }
    }

    /// The text that is loose both here and in `other`, which is another table's reading of the
    /// file.
    pub(crate) fn intersection(self, other: &Self) -> Self {
        let mut stretches = Vec::new();
        for ours in &self.stretches {
            let first_overlapping =
                other.stretches.partition_point(|theirs| theirs.end <= ours.start);
            for theirs in &other.stretches[first_overlapping..] {
                if theirs.start >= ours.end {
                    break;
                }
                stretches.push(ours.start.max(theirs.start)..ours.end.min(theirs.end));
            }
        }
        Self { stretches, ..self }
    }

    /// Reports each loose line. Given a line of config, `advice` says where that line would go.
    pub(crate) fn report(&self, advice: impl Fn(&str) -> String, causes: &mut Causes) {
        let lines = Lines::of(&self.text);
        for stretch in &self.stretches {
            let mut start = stretch.start;
            for piece in self.text[stretch.clone()].split_inclusive('\n') {
                if !piece.trim().is_empty() {
                    let sort = self.sort_of(piece, start);
                    let describe =
                        || (problem_with(piece.trim_end_matches('\n'), sort, &advice), None);
                    let line = Some(lines.at(start));
                    causes.push_with(ErrorCode::UnreachedCase, format!("{sort:?}"), line, describe);
                }
                start += piece.len();
            }
        }
    }

    /// The sort of the loose `piece` of one line, which begins at the byte `start`.
    fn sort_of(&self, piece: &str, start: usize) -> Sort {
        let starts_its_line = start == 0 || self.text[..start].ends_with('\n');
        let ends_its_line = piece.ends_with('\n') || start + piece.len() == self.text.len();
        if !starts_its_line || !ends_its_line {
            Sort::Remainder
        } else if piece.starts_with(char::is_whitespace) {
            Sort::Indented
        } else if let Some(sign) = COMMENT_SIGNS.into_iter().find(|sign| piece.starts_with(sign)) {
            Sort::LikeAComment(sign)
        } else {
            Sort::Plain
        }
    }
}

/// Words the error for the loose `text` of one line.
fn problem_with(text: &str, sort: Sort, advice: impl Fn(&str) -> String) -> Problem {
    let shown = sample(&text.into());
    let suggest_comments = |setting: &str| {
        format!(
            "the line {shown} is in no case, and is the `context` of none\n\
             if such lines are only for people, {}",
            advice(&format!("comments = {setting}"))
        )
    };
    let message = match sort {
        Sort::Remainder => format!(
            "{shown} is left over on the line of a case or a heading\n\
             correct the line, or let `pattern`, `context` or `comments` match all of it"
        ),
        Sort::Indented => format!(
            "the indented line {shown} is in no case\n\
             if it is one, remove the indent or let `starts` allow it; otherwise let `comments` match it"
        ),
        Sort::LikeAComment(sign) => suggest_comments(&format!("'^{sign}.*'")),
        Sort::Plain => suggest_comments("true"),
    };
    ErrorCode::UnreachedCase.because(message)
}

#[test]
fn text_is_loose_only_if_no_table_claims_it() {
    let text = "one\ntwo\nthree\n";
    let first = LooseText::new(text, vec![0..3, 4..14]);
    let shared = first.intersection(&LooseText::new(text, vec![0..1, 2..7]));
    assert_eq!(shared.stretches, [0..1, 2..3, 4..7]);
}
