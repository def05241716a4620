//! Cases that look alike, and the table that finds, completes and names them.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_suite::config::REMARKS;
use conformkit_suite::{CasePath, Document, Pointer};

use super::judging;
use crate::tools::init::references::Directory;
use crate::tools::init::roles::{self, Column, Role};
use crate::tools::init::survey::{self, CaseList};
use crate::tools::init::table::{Table, inline, list, quoted};
use crate::tools::init::words::{self, NAME};
use crate::{Map, Value};

/// What a file says of itself, and not of its cases.
const FILE_FACTS: [&str; 4] = ["$schema", "$id", "version", "license"];
/// The fields of a case that is a list, but for its last.
const POSITIONS: [&str; 7] = ["input", "second", "third", "fourth", "fifth", "sixth", "seventh"];

/// One case as it is written.
struct Sample<'a> {
    file: &'a str,
    own: Map<&'a str, &'a Value>,
    /// The members of the objects around it, nearest first.
    context: Map<&'a str, &'a Value>,
    /// What its file has under a name such as `defaults`.
    defaults: Option<(&'a str, &'a Map)>,
    /// The key of the list that it is in.
    group: Option<String>,
}

/// Cases that one table can describe.
pub(super) struct Cases<'a> {
    list: CaseList,
    samples: Vec<Sample<'a>>,
    /// The strings among them.
    strings: Vec<&'a str>,
    /// For each field that names a file, the template of its path.
    references: BTreeMap<&'a str, String>,
}

pub(super) fn pointer(name: &str) -> String {
    Pointer::of([name]).to_string()
}

impl<'a> Cases<'a> {
    /// The cases at `lists`, sorted by where they are and by what they seem to send.
    pub(super) fn sorted(
        lists: &BTreeMap<&'a str, BTreeSet<CaseList>>,
        documents: &'a BTreeMap<&'a str, Document>,
    ) -> Vec<Self> {
        let mut sorts: Vec<(Self, BTreeSet<&str>)> = Vec::new();
        for (file, lists) in lists {
            for list in lists {
                let mut new = Self::read(file, &documents[file], list);
                let inputs = new.likely_inputs();
                let is_alike = |(known, sent): &&mut (Self, BTreeSet<&str>)| {
                    known.list == new.list && (inputs.is_empty() || !sent.is_disjoint(&inputs))
                };
                match sorts.iter_mut().find(is_alike) {
                    Some((known, sent)) => {
                        known.samples.append(&mut new.samples);
                        known.strings.append(&mut new.strings);
                        sent.extend(inputs);
                    }
                    None => sorts.push((new, inputs)),
                }
            }
        }
        sorts.sort_by_key(|(cases, _)| std::cmp::Reverse(cases.samples.len()));
        sorts.into_iter().map(|(cases, _)| cases).collect()
    }

    /// The fields of each case in `document`, with those values that are text.
    pub(super) fn outline(document: &Document) -> Vec<BTreeMap<&str, Option<&str>>> {
        let lists = survey::case_lists(&document.value);
        let samples = lists.iter().flat_map(|list| Cases::read("", document, list).samples);
        let is_data = |(name, _): &(&str, &Value)| !words::is_remark(name);
        samples
            .map(|it| {
                it.own
                    .into_iter()
                    .filter(is_data)
                    .map(|(name, value)| (name, value.as_str()))
                    .collect()
            })
            .collect()
    }

    fn read(file: &'a str, document: &'a Document, list: &CaseList) -> Self {
        let (mut samples, mut strings) = (Vec::new(), Vec::new());
        let mut contexts = BTreeMap::new();
        for place in list.path.parse::<CasePath>().unwrap_or_default().find(document) {
            let (tokens, case) = (place.pointer.tokens(), place.pointer.get(&document.value));
            let own = match case {
                Some(Value::Object(members)) => {
                    members.iter().map(|(name, it)| (name.as_str(), it)).collect()
                }
                Some(case) if list.has_positions => by_position(case.one_or_many(), list),
                other => {
                    strings.extend(other.and_then(Value::as_str));
                    continue;
                }
            };
            let around = &tokens[..tokens.len().saturating_sub(1)];
            let context =
                contexts.entry(around.to_vec()).or_insert_with(|| context(&document.value, tokens));
            let mut context: Map<&str, &Value> = context.clone();
            let is_defaults = |(name, it): (&&'a str, &&'a Value)| {
                let is_named_so = words::suggests(name, &["default", "defaults"])
                    && document.value.get(name).is_some();
                Some((*name, it.as_object()?)).filter(|_| is_named_so)
            };
            let defaults = context.iter().find_map(is_defaults);
            context.retain(|name, _| Some(*name) != defaults.map(|(name, _)| name));
            samples.push(Sample { file, own, context, defaults, group: around.last().cloned() });
        }
        // With no `cases`, a file is one case or a list of them.
        let path = if list.path == "$[*]" { "$" } else { &list.path }.to_owned();
        Self {
            list: CaseList { path, ..list.clone() },
            samples,
            strings,
            references: BTreeMap::new(),
        }
    }

    fn likely_inputs(&self) -> BTreeSet<&'a str> {
        let mut names =
            BTreeSet::from_iter(self.samples.iter().flat_map(|it| it.own.keys().copied()));
        names.retain(|name| !words::is_remark(name) && !words::decides(name));
        if names.iter().any(|name| roles::is_named_as_input(name)) {
            names.retain(|name| roles::is_named_as_input(name));
        }
        names
    }

    pub(super) fn files(&self) -> BTreeSet<&'a str> {
        self.samples.iter().map(|sample| sample.file).collect()
    }

    fn columns(&self) -> Map<&'a str, Column<'a>> {
        let mut columns: Map<&str, Column<'_>> = Map::default();
        for (index, sample) in self.samples.iter().enumerate() {
            let defaults = sample
                .defaults
                .iter()
                .flat_map(|(_, all)| *all)
                .map(|(name, it)| (name.as_str(), it));
            let own = sample
                .own
                .iter()
                .map(|(name, it)| (*name, *it))
                .chain(defaults)
                .map(|it| (it, false));
            for ((name, value), is_inherited) in
                own.chain(sample.context.iter().map(|(name, it)| ((*name, *it), true)))
            {
                let column = (columns.entry(name)).or_insert_with(|| Column {
                    values: vec![None; self.samples.len()],
                    is_inherited,
                });
                column.values[index].get_or_insert(value);
                column.is_inherited &= is_inherited;
            }
        }
        columns
    }

    /// Notes the fields that name other files, and returns those files.
    pub(super) fn find_references(
        &mut self,
        directory: &Directory<'_>,
        has_cases: impl Fn(&str) -> bool,
    ) -> BTreeSet<String> {
        let mut files = BTreeSet::new();
        for (name, column) in self.columns() {
            let named = self.samples.iter().zip(&column.values);
            let named = named.filter_map(|(sample, value)| {
                Some((sample.file, value.filter(|it| **it != Value::Null)?))
            });
            let texts: Option<Vec<_>> =
                named.map(|(file, value)| Some((file, value.as_str()?))).collect();
            let reference = texts.and_then(|texts| directory.reference(&texts));
            // A field may name a topic, and a fixture file be called after it.
            if let Some(found) =
                reference.filter(|_| !words::is_remark(name) && !name.contains(['{', '}']))
                && found.files.iter().filter(|file| has_cases(file)).count() * 2 < found.files.len()
            {
                self.references
                    .insert(name, found.template.replace("{}", &format!("{{{}}}", pointer(name))));
                files.extend(found.files);
            }
        }
        files
    }

    /// The table, given its `files` and `exclude`.
    pub(super) fn table(&self, (files, exclude): (Vec<String>, BTreeSet<String>)) -> Table {
        let columns = self.columns();
        let mut roles = roles::of(&columns, self.list.is_accepted == Some(false));
        let mut table = Table::new(&self.files(), BTreeSet::new());
        table.set("files", list(files));
        table.set_list("exclude", exclude);
        if self.list.path != "$" {
            table.set("cases", quoted(&self.list.path));
        }
        let is_prose = |text: &&&str| text.starts_with(['#', '/']) || text.contains(' ');
        if self.strings.iter().filter(is_prose).count() * 2 > self.strings.len() {
            table.set("comments", "true".to_owned());
        }
        if self.list.has_positions {
            let longest = self.samples.iter().max_by_key(|sample| sample.own.len());
            table.set_list("positions", longest.iter().flat_map(|sample| sample.own.keys()));
        }
        let is_inherited =
            |name: &&&str| self.samples.iter().any(|it| it.context.contains_key(**name));
        table.set_list("inherit", columns.keys().filter(is_inherited));
        if let Some((name, _)) = self.samples.iter().find_map(|sample| sample.defaults) {
            table.set("defaults_from", quoted(&pointer(name)));
        }
        self.add_other_sources(&mut roles, &mut table);
        self.add_names(&columns, &mut table);
        let with =
            |role: Role| roles.iter().filter(move |(_, it)| **it == role).map(|(name, _)| *name);
        table.inputs.extend(with(Role::Input).map(str::to_owned));
        table.unsure.extend(with(Role::Unsure).map(str::to_owned));
        table.set_list("tags", with(Role::Tag).map(pointer));
        table.set("input", list(with(Role::Input).map(pointer)));
        judging::add(&columns, &roles, &self.list, &mut table);
        table.set_list(
            "unchecked",
            with(Role::Remark).filter(|name| !REMARKS.contains(name)).map(pointer),
        );
        table
    }

    /// Adds the fields that come from a group's key, from a field of another name or from a file.
    fn add_other_sources(&self, roles: &mut Map<&'a str, Role>, table: &mut Table) {
        let mut derived = Vec::new();
        let is_a_word =
            |sample: &Sample<'_>| sample.group.as_ref().is_some_and(|it| !it.contains(' '));
        if self.list.path.ends_with(".*[*]")
            && self.samples.iter().all(is_a_word)
            && !roles.contains_key("group")
        {
            derived.push(("group", quoted("{1#}")));
        }
        let misnamed =
            roles.iter().find(|(name, role)| **role == Role::Input && words::decides(name));
        if let Some((&name, _)) = misnamed.filter(|_| !roles.contains_key("value")) {
            table.notes.push(format!(
                "Cases that must fail have `{name}` too, so it is sent, as `value`."
            ));
            derived.push(("value", quoted(&format!("{{{}}}", pointer(name)))));
            roles.shift_remove(name);
        }
        if !derived.is_empty() {
            roles.extend(derived.iter().map(|(name, _)| (*name, Role::Input)));
            table.set("derive", inline(&derived));
        }
        let mut includes = Vec::new();
        for (&name, template) in &self.references {
            // `expr-file` stands in for `expr`.
            let is_meant = |other: &&str| {
                words::of(name) == [words::of(other), vec!["file".to_owned()]].concat()
            };
            let field = roles.keys().copied().find(is_meant).unwrap_or(name);
            if field != name {
                roles.shift_remove(name);
            }
            includes.push(inline(&[("at", quoted(&pointer(field))), ("file", quoted(template))]));
        }
        table.set_rows("include", includes);
    }

    fn add_names(&self, columns: &Map<&str, Column<'_>>, table: &mut Table) {
        let is_usual = |column: &&Column<'_>| column.present().count() * 2 > self.samples.len();
        let usual = NAME.iter().find_map(|name| Some((*name, columns.get(name).filter(is_usual)?)));
        match usual {
            _ if self.list.path.ends_with(".*") && usual.is_none() => {
                table.set("id", quoted("{0#}"))
            }
            Some((name, _)) if name != "name" => table.set("id", quoted(&format!("{{/{name}}}"))),
            _ => {}
        }
        // Names may also repeat between the lists of a file.
        table.set("repeated_names", "true".to_owned());
    }
}

/// The last item is the expectation, unless the name of the list says all that is expected.
fn by_position<'a>(items: &'a [Value], list: &CaseList) -> Map<&'a str, &'a Value> {
    let mut fields: Map<&str, &Value> = POSITIONS.into_iter().zip(items).collect();
    if fields.len() > 1
        && let Some((_, last)) = fields.pop()
    {
        fields.insert(if list.is_accepted == Some(false) { "error" } else { "expected" }, last);
    }
    fields
}

/// The members of the objects around the case at `way` that may be meant for it.
fn context<'a>(file: &'a Value, way: &[String]) -> Map<&'a str, &'a Value> {
    let mut found = Map::default();
    for depth in (0..way.len()).rev() {
        let around = Pointer::of(&way[..depth]).get(file).and_then(Value::as_object);
        for (name, member) in around.into_iter().flatten().filter(|(name, _)| **name != way[depth])
        {
            let is_about_the_file = depth == 0
                && member.as_str().is_some_and(|text| {
                    FILE_FACTS.contains(&name.as_str())
                        || name == "schema"
                        || text.split(' ').count() > 4 && !roles::is_named_as_input(name)
                });
            if !words::is_remark(name) && !is_about_the_file && !survey::holds_cases(name, member) {
                found.entry(name.as_str()).or_insert(member);
            }
        }
    }
    found
}
