//! The list of ids in one cause of a baseline, with the comments that stand among them.

use toml_edit::{Array, RawString, Value};

use super::quoted;

/// One id, and the comments that go where it goes.
pub(super) struct Line {
    /// The comments on lines of their own before it.
    above: String,
    id: Value,
    /// The comment at the end of its line.
    remark: String,
}

impl Line {
    pub(super) fn new(id: &str) -> Self {
        Self { above: String::new(), id: quoted(id), remark: String::new() }
    }

    pub(super) fn rename(&mut self, id: &str) {
        self.id = quoted(id);
    }

    pub(super) fn id(&self) -> &str {
        self.id.as_str().unwrap_or_default()
    }
}

#[derive(Default)]
pub(super) struct IdList {
    /// The comment after the opening bracket.
    opening: String,
    pub lines: Vec<Line>,
    /// The comments before the closing bracket.
    closing: String,
}

pub(super) fn raw(text: Option<&RawString>) -> &str {
    text.and_then(RawString::as_str).unwrap_or_default()
}

/// Splits the text between two ids into the end of the first one's line, and the comments below.
fn comments_in(gap: &str) -> (String, String) {
    let mut lines = gap.lines();
    let remark = lines.next().unwrap_or_default().trim_end().to_owned();
    let below = lines.filter(|line| line.contains('#')).map(|line| format!("\n  {}", line.trim()));
    (remark, below.collect())
}

impl IdList {
    pub(super) fn of(array: &Array) -> Self {
        let mut list = Self::default();
        let mut gap = String::new();
        for id in array {
            let above = list.end_line(&(gap + raw(id.decor().prefix())));
            list.lines.push(Line { above, id: id.clone(), remark: String::new() });
            gap = raw(id.decor().suffix()).to_owned();
        }
        list.closing = list.end_line(&(gap + raw(Some(array.trailing()))));
        list
    }

    /// Gives the last line so far its remark, and returns the other comments in `gap`.
    fn end_line(&mut self, gap: &str) -> String {
        let (remark, below) = comments_in(gap);
        *self.lines.last_mut().map_or(&mut self.opening, |line| &mut line.remark) = remark;
        below
    }

    /// Removes ids with their remarks. A comment above one may be about those that follow, and stays.
    pub(super) fn remove(&mut self, mut is_removed: impl FnMut(&str) -> bool) {
        let mut kept_comments = String::new();
        self.lines.retain_mut(|line| {
            kept_comments += &line.above;
            let stays = !is_removed(line.id());
            if stays {
                line.above = std::mem::take(&mut kept_comments);
            }
            stays
        });
        self.closing.insert_str(0, &kept_comments);
    }

    /// Adds each of `added`, in their order, before the first id that sorts after it.
    pub(super) fn add(&mut self, added: Vec<Line>) {
        let mut added = added.into_iter().peekable();
        for line in std::mem::take(&mut self.lines) {
            while let Some(earlier) = added.next_if(|other| other.id() < line.id()) {
                self.lines.push(earlier);
            }
            self.lines.push(line);
        }
        self.lines.extend(added);
    }

    /// Takes in the ids and comments of `others`.
    pub(super) fn absorb(&mut self, others: Vec<Self>) {
        let mut added = Vec::new();
        for other in others {
            added.extend(other.lines);
            self.opening += &other.opening;
            self.closing += &other.closing;
        }
        added.sort_by(|one, other| one.id().cmp(other.id()));
        self.add(added);
    }

    /// Each item with all the comments around it; those of the list itself go to its ends.
    pub(super) fn into_commented(self) -> Vec<(Value, String)> {
        let mut items = Vec::from_iter(
            self.lines
                .into_iter()
                .map(|line| (line.id, format!("{}\n{}", line.above, line.remark))),
        );
        if let Some((_, comments)) = items.first_mut() {
            comments.insert_str(0, &self.opening);
        }
        if let Some((_, comments)) = items.last_mut() {
            *comments += &self.closing;
        }
        items
    }

    /// The list with one id to a line.
    pub(super) fn into_array(self) -> Array {
        let (mut array, mut remark) = (Array::new(), self.opening);
        for line in self.lines {
            array.push_formatted(line.id.decorated(format!("{remark}{}\n  ", line.above), ""));
            remark = line.remark;
        }
        array.set_trailing_comma(true);
        array.set_trailing(format!("{remark}{}\n", self.closing));
        array
    }
}
