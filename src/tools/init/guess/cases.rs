//! Cases that look alike, and the table that finds, completes and names them.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use conformkit_suite::config::{Check, Compare, REMARKS};
use conformkit_suite::{CasePath, Document, Pointer};

use super::judging;
use crate::judge::holds;
use crate::tools::init::references::Directory;
use crate::tools::init::roles::{self, Column, Role};
use crate::tools::init::survey::{self, CaseList};
use crate::tools::init::table::{Table, inline, list, quoted};
use crate::tools::init::words::{self, NAME};
use crate::{Map, Value};

/// What a file says of itself, and not of its cases.
const FILE_FACTS: [&str; 5] = ["schema", "$schema", "$id", "version", "license"];
/// The fields of a case that is a list, but for its last.
const POSITIONS: [&str; 7] = ["input", "second", "third", "fourth", "fifth", "sixth", "seventh"];

/// One case as it is written.
struct Sample<'a> {
    file: &'a str,
    own: Map<&'a str, &'a Value>,
    /// The members of the objects around it, nearest first.
    context: Rc<Map<&'a str, &'a Value>>,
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

    /// Whether the cases of `copy` have nothing that those of `original` lack, remarks aside.
    pub(super) fn repeat(copy: &Document, original: &Document) -> bool {
        let [copy, original] = [copy, original].map(|document| {
            let lists = survey::case_lists(&document.value);
            let samples = lists.iter().flat_map(|list| Cases::read("", document, list).samples);
            let fields = |sample: Sample<'_>| {
                let all = sample
                    .own
                    .iter()
                    .chain(&*sample.context)
                    .filter(|(name, _)| !words::is_remark(name));
                Value::object(all.map(|(name, value)| (*name, (*value).clone())))
            };
            Value::from_iter(samples.map(fields))
        });
        holds(&Check { compare: Compare::Subset, ..Check::default() }, &copy, &original)
    }

    fn read(file: &'a str, document: &'a Document, list: &CaseList) -> Self {
        let (mut samples, mut strings) = (Vec::new(), Vec::new());
        let (mut contexts, mut offered) = (BTreeMap::new(), BTreeMap::new());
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
            let (context, defaults) = contexts.entry(around.to_vec()).or_insert_with(|| {
                let mut context = context(&document.value, tokens, &mut offered);
                let defaults = take_defaults(&mut context, &document.value);
                (Rc::new(context), defaults)
            });
            let (context, defaults) = (Rc::clone(context), *defaults);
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
        let (mut roles, inferred) = roles::of(&columns, self.list.is_accepted == Some(false));
        let mut table = Table::new(&self.files(), BTreeSet::new());
        table.set("files", list(files));
        table.set_list("exclude", exclude);
        if self.list.path != "$" {
            table.set("cases", quoted(&self.list.path));
        }
        let is_word = |word: &&str| word.len() > 1 && word.chars().all(char::is_alphabetic);
        let is_prose =
            |text: &&&str| text.starts_with('#') || text.split(' ').filter(is_word).count() > 1;
        if self.list.is_accepted.is_none()
            && self.strings.iter().filter(is_prose).count() * 2 > self.strings.len()
        {
            table.notes.push("Strings among the cases are taken for comments.".to_owned());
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
        self.add_names(&columns, &roles, &mut table);
        let with =
            |role: Role| roles.iter().filter(move |(_, it)| **it == role).map(|(name, _)| *name);
        table.inputs.extend(with(Role::Input).map(str::to_owned));
        table.unsure.extend(with(Role::Unsure).map(str::to_owned));
        let remarks = Vec::from_iter(with(Role::Remark).filter(|name| !REMARKS.contains(name)));
        table.note_of(&inferred, "Sent as input, though the name does not say so");
        table.note_of(
            &Vec::from_iter(with(Role::Tag).chain(remarks.clone())),
            "Taken for labels, and neither sent nor checked",
        );
        table.note_of(&Vec::from_iter(with(Role::Skip)), "Taken for a reason to skip a case");
        table.set_list("tags", with(Role::Tag).map(pointer));
        table.set("input", list(with(Role::Input).map(pointer)));
        judging::add(&columns, &roles, &self.list, &mut table);
        table.set_list("unchecked", remarks.into_iter().map(pointer));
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

    fn add_names(
        &self,
        columns: &Map<&str, Column<'_>>,
        roles: &Map<&str, Role>,
        table: &mut Table,
    ) {
        let is_usual = |column: &&Column<'_>| column.present().count() * 2 > self.samples.len();
        let usual = NAME
            .iter()
            .filter(|name| roles.get(*name) == Some(&Role::Remark))
            .find_map(|name| Some((*name, columns.get(name).filter(is_usual)?)));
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

/// The members of the objects around the case at `way` that may be meant for it, nearest first.
/// `offered` keeps those of each such object, as many groups may be in one.
fn context<'a>(
    file: &'a Value,
    way: &[String],
    offered: &mut BTreeMap<Pointer, Vec<(&'a str, &'a Value)>>,
) -> Map<&'a str, &'a Value> {
    let mut found = Map::default();
    for depth in (0..way.len()).rev() {
        let members = offered.entry(Pointer::of(&way[..depth])).or_insert_with_key(|around| {
            let members = around.get(file).and_then(Value::as_object).into_iter().flatten();
            let is_offered = |(name, member): &(&String, &Value)| {
                !(words::is_remark(name)
                    || depth == 0 && is_about_the_file(name, member)
                    || survey::holds_cases(name, member))
            };
            members.filter(is_offered).map(|(name, member)| (name.as_str(), member)).collect()
        });
        for (name, member) in members.iter().filter(|(name, _)| *name != way[depth]) {
            found.entry(*name).or_insert(*member);
        }
    }
    found
}

fn is_about_the_file(name: &str, member: &Value) -> bool {
    let is_prose = |text: &str| text.split(' ').count() > 4 && !roles::is_named_as_input(name);
    member.as_str().is_some_and(|text| FILE_FACTS.contains(&name) || is_prose(text))
}

/// Takes out of `context` the object that `file` has under a name such as `defaults`.
fn take_defaults<'a>(
    context: &mut Map<&'a str, &'a Value>,
    file: &'a Value,
) -> Option<(&'a str, &'a Map)> {
    let mut names =
        context.keys().copied().filter(|name| words::suggests(name, &["default", "defaults"]));
    let (name, defaults) = names.find_map(|name| Some((name, file.get(name)?.as_object()?)))?;
    context.shift_remove(name);
    Some((name, defaults))
}
