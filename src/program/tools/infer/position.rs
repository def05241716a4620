//! Follows the way to the cases while a document is walked.

use conformkit_suite::Segment;

/// Where some values are in their documents.
#[derive(Clone, Copy)]
pub(super) struct Position<'a> {
    /// The name of the nearest member around the values; empty within a map.
    pub name: &'a str,
    /// The steps from here to the cases. `None` within a case, and beside the path to the cases.
    pub path_to_cases: Option<&'a [Segment]>,
    /// Whether the values are items of a list or values of a map, and so have no name of their own.
    pub is_an_entry: bool,
    /// How many levels below a case, or off the path to the cases, the values are.
    pub depth: usize,
}

impl<'a> Position<'a> {
    /// The position of whole documents.
    pub(super) fn root(path_to_cases: Option<&'a [Segment]>) -> Self {
        Self { name: "", path_to_cases, is_an_entry: false, depth: 0 }
    }

    /// The position of an entry one level down. The path to the cases goes on through that entry
    /// if its next step satisfies `leads_there`.
    fn child(self, name: &'a str, leads_there: impl Fn(&Segment) -> bool) -> Self {
        match self.path_to_cases {
            Some([step, rest @ ..]) if leads_there(step) => {
                Self { name, path_to_cases: Some(rest), is_an_entry: true, depth: 0 }
            }
            _ => Self { name, path_to_cases: None, is_an_entry: true, depth: self.depth + 1 },
        }
    }

    pub(super) fn is_case(self) -> bool {
        self.path_to_cases.is_some_and(<[Segment]>::is_empty)
    }

    pub(super) fn member(self, name: &'a str) -> Self {
        let leads_there = |step: &Segment| matches!(step, Segment::Name(wanted) if wanted == name);
        Self { is_an_entry: false, ..self.child(name, leads_there) }
    }

    pub(super) fn map_value(self) -> Self {
        self.child("", |step| *step == Segment::Each)
    }

    pub(super) fn within_tuple(self) -> Self {
        Self { name: "item", path_to_cases: None, is_an_entry: true, depth: self.depth + 1 }
    }

    pub(super) fn item(self) -> Self {
        // A list that is found in place of a case stands for its items.
        if self.is_case() {
            return self;
        }
        self.child(self.name, |step| !matches!(step, Segment::Name(_)))
    }
}
