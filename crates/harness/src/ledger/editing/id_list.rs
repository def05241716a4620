//! The list of ids in one cause of a baseline, with the comments that stand among them.
//!
//! ```toml
//! cases = [ # the opening remark
//!   # a comment above
//!   "a.json::one", # a remark
//!   # a closing comment
//! ]
//! ```

use toml_edit::{Array, Value};

use super::{has_comment, quoted, raw};

/// One id, with the comments that move with it.
pub(super) struct Line {
    /// The comments on lines of their own before the id. Each starts with a line break.
    above: String,
    id: Value,
    /// The comment at the end of the id's line.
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

/// A TOML array, taken apart so that each comment belongs to the item that it is about.
#[derive(Default)]
pub(super) struct IdList {
    /// The remark after the opening bracket.
    opening: String,
    pub lines: Vec<Line>,
    /// The comments between the last id's line and the closing bracket.
    closing: String,
}

impl IdList {
    pub(super) fn of(array: &Array) -> Self {
        let mut list = Self::default();
        // The text between two ids is in two pieces, one on each side of the comma.
        let mut before_comma = "";
        for id in array {
            let above = list.split_gap(before_comma, raw(id.decor().prefix()));
            list.lines.push(Line { above, id: id.clone(), remark: String::new() });
            before_comma = raw(id.decor().suffix());
        }
        list.closing = list.split_gap(before_comma, raw(Some(array.trailing())));
        list
    }

    /// Splits the text that follows the latest id, or else the opening bracket. Its first line
    /// becomes the remark of that id or bracket. The comments on its other lines are returned.
    fn split_gap(&mut self, before_comma: &str, after_comma: &str) -> String {
        let gap = [before_comma, after_comma].concat();
        let mut lines = gap.lines();

        let remark = lines.next().unwrap_or_default().trim_end().to_owned();
        match self.lines.last_mut() {
            Some(line) => line.remark = remark,
            None => self.opening = remark,
        }
        lines.filter(|line| has_comment(line)).map(|line| format!("\n  {}", line.trim())).collect()
    }

    /// Removes ids, with their remarks. A comment above a removed id stays, because it may also be
    /// about the ids that follow.
    pub(super) fn remove(&mut self, mut is_removed: impl FnMut(&str) -> bool) {
        let mut pending = String::new();
        self.lines.retain_mut(|line| {
            pending += &line.above;
            let stays = !is_removed(line.id());
            if stays {
                line.above = std::mem::take(&mut pending);
            }
            stays
        });
        self.closing.insert_str(0, &pending);
    }

    /// Inserts each of `added`, in their order, before the first id that sorts after it. A sorted
    /// list stays sorted, and any other list keeps the order that a person gave it.
    pub(super) fn add(&mut self, added: Vec<Line>) {
        let mut added = added.into_iter().peekable();
        for line in std::mem::take(&mut self.lines) {
            while let Some(earlier) = added.next_if(|new| new.id() < line.id()) {
                self.lines.push(earlier);
            }
            self.lines.push(line);
        }
        self.lines.extend(added);
    }

    /// Moves the ids and comments of the `other_lists` into this list.
    pub(super) fn absorb(&mut self, other_lists: Vec<Self>) {
        let mut added = Vec::new();
        for list in other_lists {
            added.extend(list.lines);
            self.opening += &list.opening;
            self.closing += &list.closing;
        }
        added.sort_by(|left, right| left.id().cmp(right.id()));
        self.add(added);
    }

    /// Returns each item with all the comments around it. The list's opening remark goes to the
    /// first item, and its closing comments to the last.
    pub(super) fn into_commented_items(self) -> Vec<(Value, String)> {
        let mut items: Vec<(Value, String)> = (self.lines.into_iter())
            .map(|line| (line.id, format!("{}\n{}", line.above, line.remark)))
            .collect();
        if let Some((_, comments)) = items.first_mut() {
            comments.insert_str(0, &self.opening);
        }
        if let Some((_, comments)) = items.last_mut() {
            *comments += &self.closing;
        }
        items
    }

    /// Writes the list with one id on each line.
    pub(super) fn into_array(self) -> Array {
        let mut array = Array::new();
        // A remark stands after the comma, so it is a part of the next item's prefix.
        let mut remark = self.opening;
        for line in self.lines {
            array.push_formatted(line.id.decorated(format!("{remark}{}\n  ", line.above), ""));
            remark = line.remark;
        }
        array.set_trailing_comma(true);
        array.set_trailing(format!("{remark}{}\n", self.closing));
        array
    }
}
