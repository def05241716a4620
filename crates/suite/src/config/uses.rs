//! Lists every field, hole and query that a table names, so that the scan can check that each finds
//! something. A name that finds nothing in the whole suite is a typo in the config or in the
//! fixtures, and either way something goes unchecked.

use std::sync::Arc;

use super::Check;
use super::tables::KeyLines;
use super::written::Fixtures;
use crate::exact::index_of;
use crate::template::Hole;
use crate::{Filter, Pointer, Problem, Template};

/// The fields that the envelope format offers. They are optional, as few suites need all of them.
const ENVELOPE_FIELDS: [&str; 4] = ["expect", "expectError", "expectedSoftFails", "tags"];

/// One field, hole or query that a table names.
#[derive(Debug)]
pub(crate) struct Use {
    /// The key of the config that names it.
    pub key: &'static str,
    /// The name as it is written, for messages.
    pub text: String,
    pub line: u32,
    pub probe: Probe,
}

/// What must be seen in the suite for a [`Use`] to count as found.
#[derive(Debug, PartialEq)]
pub(crate) enum Probe {
    /// A case has this field.
    Field(Pointer),
    /// This hole of a template can be filled for a case.
    Hole(Hole),
    /// A file has an object of defaults at this place.
    FileDefaults(Pointer),
    /// A file has a case.
    Cases,
    /// A file has a comment among its cases.
    Comments,
    /// The query with this index in `aside` finds something.
    Aside(usize),
    /// A file has the element with this index in `markup`.
    Markup(usize),
    /// The expectation `want` is a list, in which some object has `part`.
    By { want: Pointer, part: Pointer },
    /// The expectation `want` has `member`. An ignored member may well occur only in answers, so
    /// this counts as missed only if an expectation has a near miss of its name.
    Ignored { want: Pointer, member: Pointer },
}

/// What has been seen of a [`Use`] so far. When the usage in several files is combined, the later
/// variant wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Usage {
    #[default]
    NotYet,
    /// The name found nothing in a place where it should have.
    Missed,
    Found,
}

impl Probe {
    /// Whether the name is to be reported as finding nothing, given its `usage` in the whole suite.
    pub(crate) fn is_idle(&self, usage: Usage) -> bool {
        match self {
            Self::By { .. } | Self::Ignored { .. } => usage == Usage::Missed,
            _ => usage != Usage::Found,
        }
    }

    /// The pointer that `optional` can list in order to excuse this name.
    fn pointer(&self) -> Option<&Pointer> {
        match self {
            Self::Field(pointer)
            | Self::FileDefaults(pointer)
            | Self::By { part: pointer, .. }
            | Self::Ignored { member: pointer, .. } => Some(pointer),
            Self::Hole(hole) => hole.pointer(),
            Self::Cases | Self::Comments | Self::Aside(_) | Self::Markup(_) => None,
        }
    }
}

impl Use {
    /// Whether the entry `optional` of the key `optional` covers this name.
    fn is_excused_by(&self, optional: &Pointer) -> bool {
        self.probe.pointer().is_some_and(|pointer| pointer.is_within(optional))
    }
}

/// Lists the names in `table` that must find something, which are all that it does not call
/// optional.
pub(super) fn in_table(
    table: &Fixtures,
    checks: &[Arc<Check>],
    keys: &KeyLines,
) -> Result<Vec<Use>, Problem> {
    let mut collector = Collector { keys, uses: Vec::new() };
    collector.add_parts_of_files(table);
    collector.add_field_names(table);
    collector.add_holes(table);
    for (key, field) in pointers_into_cases(table, checks) {
        collector.add(key, field, Probe::Field(field.clone()));
    }
    for check in checks {
        collector.add_parts_of_expectation(check);
    }

    let mut uses = collector.uses;
    refuse_needless_optionals(table, &uses, keys)?;

    let mut optional = table.optional.clone();
    if table.envelope {
        optional.extend(ENVELOPE_FIELDS.map(|name| Pointer::of([name])));
    }
    uses.retain(|used| !optional.iter().any(|pointer| used.is_excused_by(pointer)));
    Ok(uses)
}

/// Gathers the uses of one table, and gives each the line of its key.
struct Collector<'a> {
    keys: &'a KeyLines,
    uses: Vec<Use>,
}

impl Collector<'_> {
    fn add(&mut self, key: &'static str, text: impl ToString, probe: Probe) {
        // Only the table's own keys have lines, and these four are inside the entries of `check`.
        let is_in_check = matches!(key, "want" | "when" | "by" | "ignore");
        let line = self.keys.line_of(if is_in_check { "check" } else { key });
        self.uses.push(Use { key, text: text.to_string(), line, probe });
    }

    /// Adds what the table expects of a file, as opposed to a case.
    fn add_parts_of_files(&mut self, table: &Fixtures) {
        self.add("cases", table.cases.as_str(), Probe::Cases);
        // In text, which has a `pattern`, comments are lines and not items among the cases.
        if table.comments.is_on() && table.pattern.is_none() {
            self.add("comments", "a comment among its cases", Probe::Comments);
        }
        for (index, query) in table.aside.iter().enumerate() {
            self.add("aside", query.as_str(), Probe::Aside(index));
        }
        for (index, name) in table.markup.iter().enumerate() {
            self.add("markup", name, Probe::Markup(index));
        }
        if let Some(pointer) = &table.defaults.pointer {
            self.add("defaults", pointer, Probe::FileDefaults(pointer.clone()));
        }
    }

    /// Adds the fields that the table gives by a bare name, and not by a pointer.
    fn add_field_names(&mut self, table: &Fixtures) {
        let positions = table.positions.iter().map(|name| ("positions", name));
        let carried = table.carry.iter().map(|name| ("carry", name));
        let inherited = table.inherit.0.iter().map(|(name, _)| ("inherit", name));
        for (key, name) in positions.chain(carried).chain(inherited) {
            self.add(key, name, Probe::Field(Pointer::of([name])));
        }
    }

    fn add_holes(&mut self, table: &Fixtures) {
        self.add_holes_of("kind", &table.kind);
        self.add_holes_of("id", &table.id);
        self.add_holes_of("tier", &table.tier);
        self.add_holes_of("derive", table.derive.values());
        self.add_holes_of("include", table.include.iter().map(|include| &include.file));
    }

    fn add_holes_of<'t>(
        &mut self,
        key: &'static str,
        templates: impl IntoIterator<Item = &'t Template>,
    ) {
        for hole in templates.into_iter().flat_map(Template::holes) {
            self.add(key, hole, Probe::Hole(hole.clone()));
        }
    }

    /// Adds the pointers in `by` and `ignore`, which start inside the expectation of `check`.
    fn add_parts_of_expectation(&mut self, check: &Check) {
        for part in &check.by {
            self.add("by", part, Probe::By { want: check.want.clone(), part: part.clone() });
        }
        for member in &check.ignore {
            let probe = Probe::Ignored { want: check.want.clone(), member: member.clone() };
            self.add("ignore", member, probe);
        }
    }
}

/// Refuses an entry of `optional` that excuses nothing, or that would excuse everything.
fn refuse_needless_optionals(
    table: &Fixtures,
    uses: &[Use],
    keys: &KeyLines,
) -> Result<(), Problem> {
    for optional in &table.optional {
        // An entry in `[shared]` may be meant for another table.
        let is_needed =
            keys.is_shared("optional") || uses.iter().any(|used| used.is_excused_by(optional));
        if optional.tokens().is_empty() || !is_needed {
            let message = format!("`optional` has \"{optional}\", which no other key names");
            return Err(keys.mistake("optional", message));
        }
    }
    Ok(())
}

/// The items that a case must have if it is written as a list: those that the table names, by
/// `positions` or else by index, and does not call optional.
pub(super) fn required_items(table: &Fixtures, uses: &[Use]) -> Vec<String> {
    let mut required: Vec<String> = Vec::new();
    for used in uses {
        let Probe::Field(field) = &used.probe else { continue };
        let Some(name) = field.field() else { continue };

        let is_item = if table.positions.is_empty() {
            index_of(name).is_some()
        } else {
            used.key == "positions"
        };
        if is_item && !required.iter().any(|known| known == name) {
            required.push(name.to_owned());
        }
    }
    required
}

/// Whether `table` treats each case as a list: it names a field by an index, such as `/0`, or
/// points at a whole case.
pub(super) fn names_a_position(table: &Fixtures, checks: &[Arc<Check>]) -> bool {
    let is_position = |field: &Pointer| field.field().is_none_or(|name| index_of(name).is_some());
    pointers_into_cases(table, checks).into_iter().any(|(_, field)| is_position(field))
}

/// Every pointer into a case that `table` has outside its templates, with the key that holds it.
fn pointers_into_cases<'a>(
    table: &'a Fixtures,
    checks: &'a [Arc<Check>],
) -> Vec<(&'static str, &'a Pointer)> {
    let mut pointers = Vec::new();
    pointers.extend(under("want", checks.iter().map(|check| &check.want)));
    pointers.extend(under("input", &table.input));
    pointers.extend(under("steps", &table.steps));
    pointers.extend(under("judged", &table.judged));
    pointers.extend(under("tags", &table.tags));
    pointers.extend(under("operation", &table.operation));
    // `rules = ""` says that no field has rules.
    pointers.extend(under("rules", table.rules.iter().filter(|rules| rules.field().is_some())));
    pointers.extend(under("unchecked", table.unchecked.iter().map(|entry| &entry.at)));

    for (key, filter) in filters(table, checks) {
        pointers.extend(under(key, filter.fields()));
    }

    pointers.extend(under("rewrite", table.rewrite.iter().flat_map(|rewrite| &rewrite.at)));
    pointers.extend(under("include", table.include.iter().map(|include| &include.at)));
    pointers.extend(under("runs", &table.runs.pointer));
    pointers
}

/// Every filter of `table`, with the key that holds it.
fn filters<'a>(table: &'a Fixtures, checks: &'a [Arc<Check>]) -> Vec<(&'static str, &'a Filter)> {
    let mut filters = Vec::new();
    filters.extend(under("fails", &table.fails));
    filters.extend(under("accepts", &table.accepts));
    filters.extend(under("may_fail", &table.may_fail));
    filters.extend(under("skip", &table.skip));
    filters.extend(under("when", checks.iter().filter_map(|check| check.when.as_ref())));
    filters
        .extend(under("unchecked", table.unchecked.iter().filter_map(|entry| entry.when.as_ref())));
    filters.extend(under("rewrite", table.rewrite.iter().filter_map(|entry| entry.when.as_ref())));
    filters
}

/// Pairs each of `values` with the `key` that holds it.
fn under<T>(
    key: &'static str,
    values: impl IntoIterator<Item = T>,
) -> impl Iterator<Item = (&'static str, T)> {
    values.into_iter().map(move |value| (key, value))
}
