//! Cases that look alike, and the table that finds, completes and names them.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_suite::config::is_label;
use conformkit_suite::fates::is_blank;
use conformkit_suite::{CasePath, Document, Pointer, counted, sample};

use super::file_patterns::{common_folder, folder_of, patterns_for};
use super::references::Directory;
use super::roles::{self, Column, Columns, Role};
use super::survey::{self, CaseList};
use super::table::{Table, inline, list, pointer, quoted};
use super::{judging, words};
use crate::Value;

/// The fields of a case that is a list, but for its last.
const POSITIONS: [&str; 7] = ["input", "second", "third", "fourth", "fifth", "sixth", "seventh"];

/// Cases that one table can describe.
pub(super) struct CaseSet<'a> {
    list: CaseList,
    /// For CSV with another than a comma.
    pub delimiter: Option<char>,
    /// The file of each case.
    files: Vec<&'a str>,
    columns: Columns<'a>,
    /// The member of a file that has the defaults of its cases.
    defaults: Option<&'a str>,
    /// Whether sentences stand among the cases.
    has_comments: bool,
    /// For each field that names a file, the template of its path.
    references: BTreeMap<&'a str, String>,
}

impl<'a> CaseSet<'a> {
    /// The cases at `list` in one file.
    pub(super) fn read(
        file: &'a str,
        document: &'a Document,
        list: &CaseList,
        delimiter: Option<char>,
    ) -> Self {
        let mut set = Self {
            list: list.clone(),
            delimiter,
            files: Vec::new(),
            columns: Columns::default(),
            defaults: None,
            has_comments: false,
            references: BTreeMap::new(),
        };
        let mut groups = BTreeSet::new();
        let places = list.path.parse::<CasePath>().unwrap_or_default().find(document);
        let cases = places.iter().filter_map(|place| place.pointer.get(&document.value));
        let width = cases.map(|case| case.one_or_many().len()).max().unwrap_or(0);
        for place in places {
            match place.pointer.get(&document.value) {
                Some(Value::Object(members)) => {
                    members.iter().for_each(|(name, value)| set.add(name, value, true))
                }
                Some(case) if list.has_positions => set.add_by_position(case.one_or_many(), width),
                other => {
                    set.has_comments |=
                        other.and_then(Value::as_str).is_some_and(|text| text.contains(' '));
                    continue;
                }
            }
            let way = place.pointer.tokens();
            for depth in (0..way.len()).filter(|depth| groups.insert(way[..*depth].to_vec())) {
                set.add_group(Pointer::of(&way[..depth]).get(&document.value), depth == 0);
            }
            set.files.push(file);
        }
        // With no `cases`, a file is one case or a list of them.
        if list.path == "$[*]" {
            set.list.path = "$".to_owned();
        }
        set
    }

    /// Adds a field of the case that is being read.
    fn add(&mut self, name: &'a str, value: &'a Value, is_own: bool) {
        let column = self.columns.entry(name).or_default();
        column.values.push((self.files.len(), value));
        column.owners += usize::from(is_own);
        column.is_inherited |= !is_own;
    }

    /// The last of `width` items is the expectation, unless the name of the list says all of that.
    fn add_by_position(&mut self, items: &'a [Value], width: usize) {
        let last_name = if self.list.is_accepted == Some(false) { "error" } else { "expected" };
        for (index, (name, item)) in POSITIONS.into_iter().zip(items).enumerate() {
            self.add(if index > 0 && index + 1 == width { last_name } else { name }, item, true);
        }
    }

    /// Adds the members of an object around the case that may be meant for it.
    fn add_group(&mut self, group: Option<&'a Value>, is_the_file: bool) {
        for (name, member) in group.and_then(Value::as_object).into_iter().flatten() {
            if is_the_file && survey::is_defaults(name, member) {
                self.defaults = Some(name);
                let defaults = member.as_object().into_iter().flatten();
                defaults.for_each(|(name, value)| self.add(name, value, true));
            } else if !is_label(name)
                && !survey::holds_cases(name, member)
                && !self.leads_to_cases(name)
            {
                self.add(name, member, false);
            }
        }
    }

    fn leads_to_cases(&self, name: &str) -> bool {
        let step = conformkit_suite::step_to(name);
        ["[", "."].iter().any(|next| self.list.path.contains(&format!("{step}{next}")))
    }

    /// The fields that tell one kind from another: those of the cases, but for labels and verdicts.
    fn telling_fields(&self) -> BTreeSet<&'a str> {
        let own =
            self.columns.iter().filter(|(_, column)| column.owners > 0).map(|(name, _)| *name);
        own.filter(|name| {
            !is_label(name) && !words::decides(name) && !words::is_among(name, "id tags")
        })
        .collect()
    }

    /// The types that the cases have in the field `name`.
    fn types_of(&self, name: &str) -> BTreeSet<&'static str> {
        let values = self.columns.get(name).into_iter().flat_map(|column| column.present());
        values.filter(|value| !is_blank(value)).map(Value::type_name).collect()
    }

    /// Whether `other` is at the same place in its files, and has most of the same fields. In
    /// another folder, an input of another type is a sign of another operation too.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let (own, others) = (self.telling_fields(), other.telling_fields());
        let shared = own.intersection(&others).count();
        let has_alike_fields = match self.list.has_positions {
            true => own == others,
            false => {
                shared * 2 > own.len().min(others.len()) || own.is_empty() || others.is_empty()
            }
        };
        let is_beside = self.files.last().map(|file| folder_of(file))
            == other.files.first().map(|file| folder_of(file));
        let (own_types, other_types) = (self.types_of("input"), other.types_of("input"));
        let has_alike_input =
            own_types.is_empty() || other_types.is_empty() || !own_types.is_disjoint(&other_types);
        self.list == other.list
            && self.delimiter == other.delimiter
            && has_alike_fields
            && (is_beside || has_alike_input)
    }

    /// Takes in the cases of `other`.
    pub(super) fn append(&mut self, other: Self) {
        for (name, new) in other.columns {
            let column = self.columns.entry(name).or_default();
            column
                .values
                .extend(new.values.iter().map(|(case, value)| (case + self.files.len(), *value)));
            column.owners += new.owners;
            column.is_inherited |= new.is_inherited;
        }
        self.files.extend(other.files);
        self.defaults = self.defaults.or(other.defaults);
        self.has_comments |= other.has_comments;
    }

    pub(super) fn count(&self) -> usize {
        self.files.len()
    }

    pub(super) fn files(&self) -> BTreeSet<&'a str> {
        self.files.iter().copied().collect()
    }

    /// Notes the fields that name other files, and returns those files.
    pub(super) fn find_references(
        &mut self,
        directory: &Directory<'_>,
        has_cases: impl Fn(&str) -> bool,
    ) -> BTreeSet<String> {
        let mut files = BTreeSet::new();
        for (name, column) in
            self.columns.iter().filter(|(name, _)| !is_label(name) && !name.contains(['{', '}']))
        {
            let named = column.values.iter().filter(|(_, value)| **value != Value::Null);
            let texts: Option<Vec<_>> =
                named.map(|(case, value)| Some((self.files[*case], value.as_str()?))).collect();
            // A field may name a topic, and a fixture file be called after it.
            if let Some(found) = texts.and_then(|texts| directory.reference(&texts))
                && found.files.iter().filter(|file| has_cases(file)).count() * 2 < found.files.len()
            {
                self.references
                    .insert(name, found.template.replace("{}", &format!("{{{}}}", pointer(name))));
                files.extend(found.files);
            }
        }
        files
    }

    /// The table for these `files`, among `all` of the folder. `shares_files` if other tables read them too.
    pub(super) fn table(
        mut self,
        files: &BTreeSet<&str>,
        all: &BTreeSet<String>,
        shares_files: bool,
    ) -> Table {
        roles::propose(&mut self.columns, self.files.len(), self.list.is_accepted);
        let (patterns, exclusions) = patterns_for(files, all);
        let mut table = Table::new(files, &patterns, &exclusions);
        let place =
            if self.list.path == "$" { String::new() } else { format!(" at {}", self.list.path) };
        table.summary = format!("{}{place} in {}", counted(self.count(), "case"), table.summary);
        if self.list.is_accepted == Some(false) {
            table.summary += ", which must be rejected";
        }
        for (name, column) in &self.columns {
            let telling =
                column.present().find(|value| !is_blank(value)).or(column.present().next());
            table.fields.push((
                (*name).to_owned(),
                column.role,
                telling.map(sample).unwrap_or_default(),
            ));
        }

        self.add_layout(&mut table);
        self.add_names(shares_files, &mut table);
        let mut input: Vec<String> = self.with(Role::Input).map(pointer).collect();
        let is_by_key = self.list.path.ends_with(".*[*]") && !self.columns.contains_key("group");
        if is_by_key {
            table.fields.push(("group".to_owned(), Role::Input, "the key of its list".to_owned()));
            table.set("derive", inline(&[("group", quoted("{1#}"))]));
            input.push(pointer("group"));
        }
        table.set("input", list(&input));
        judging::add(&self.columns, self.list.is_accepted, &mut table);
        table.set_list("unchecked", self.with(Role::Note).map(pointer));

        table.likeness =
            format!("{:?}", (&self.list.subject, self.telling_fields(), self.types_of("input")));
        table.subject = self.list.subject.take().unwrap_or(table.subject);
        if files.iter().any(|file| folder_of(file) != common_folder(files)) {
            let note =
                "If its folders test different operations, write `kind = \"{file.subfolder}\"`.";
            table.notes.push(note.to_owned());
        }
        table
    }

    fn with(&self, role: Role) -> impl Iterator<Item = &'a str> {
        self.columns.iter().filter(move |(_, column)| column.role == role).map(|(name, _)| *name)
    }

    /// Adds the keys that find the cases, and give them what stands around them.
    fn add_layout(&self, table: &mut Table) {
        if let Some(delimiter) = self.delimiter {
            table.set("format", quoted("csv"));
            table.set("delimiter", quoted(&delimiter.to_string()));
        }
        if self.list.path != "$" {
            table.set("cases", quoted(&self.list.path));
        }
        if self.has_comments && self.list.is_accepted.is_none() {
            table.notes.push("Strings among the cases are taken for comments.".to_owned());
            table.set("comments", "true".to_owned());
        }
        if self.list.has_positions {
            let own = self.columns.iter().filter(|(_, column)| column.owners > 0);
            table.set_list("positions", own.map(|(name, _)| name));
        }
        // If every case has its own, that of the group may be a case of its own.
        let is_taken = |column: &Column<'_>| column.is_inherited && column.owners < self.count();
        let inherited = self.columns.iter().filter(|(_, column)| is_taken(column));
        table.set_list("inherit", inherited.map(|(name, _)| name));
        if let Some(name) = self.defaults {
            table.set("defaults", quoted(&pointer(name)));
        }
        let include = |(name, file): (&&str, &String)| {
            inline(&[("at", quoted(&pointer(name))), ("file", quoted(file))])
        };
        table.set_rows("include", self.references.iter().map(include).collect());
    }

    fn add_names(&self, shares_files: bool, table: &mut Table) {
        let is_usual = |name: &&str| {
            self.columns.get(name).is_some_and(|column| {
                column.role == Role::Label && column.values.len() * 2 > self.count()
            })
        };
        let name = ["id", "name", "title", "description", "comment"].into_iter().find(is_usual);
        match name {
            None if self.list.path.ends_with(".*") => table.set("id", quoted("{0#}")),
            None | Some("name") => {}
            Some(name) => table.set("id", quoted(&format!("{{/{name}}}"))),
        }
        let names =
            self.columns.get(name.unwrap_or("name")).map_or(&[][..], |column| &column.values);
        let distinct: BTreeSet<_> =
            names.iter().map(|(case, name)| (self.files[*case], name.to_text())).collect();
        if distinct.len() < names.len() || shares_files && !names.is_empty() {
            table.set("repeated_names", "true".to_owned());
        }
        table.set_list("tags", self.with(Role::Tag).map(pointer));
        // By default this field would be taken for the rules of the spec that a case covers.
        if self.with(Role::Undecided).any(|name| name == "rules") {
            table.set("rules", quoted(""));
        }
    }
}
