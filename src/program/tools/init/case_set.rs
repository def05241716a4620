//! Cases that look alike, and the table that finds, completes and names them.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_suite::config::is_label;
use conformkit_suite::fates::is_blank;
use conformkit_suite::{CasePath, Document, Pointer, counted, sample, step_to};

use super::file_patterns::{common_folder, folder_of, patterns_for};
use super::references::Directory;
use super::roles::{self, Column, Columns, Role};
use super::survey::{self, CaseList};
use super::table::{Table, inline, list, pointer, quoted};
use super::{judging, words};
use crate::Value;

/// The names given to the items of a case that is a list. Its last item is named for the expectation.
const POSITIONS: [&str; 7] = ["input", "second", "third", "fourth", "fifth", "sixth", "seventh"];

/// Cases that one table can describe.
pub(super) struct CaseSet<'a> {
    list: CaseList,
    /// The delimiter, if the files are CSV and it is not a comma.
    pub delimiter: Option<char>,
    /// The file of each case.
    files: Vec<&'a str>,
    columns: Columns<'a>,
    /// The member of a file that has the defaults of its cases.
    defaults: Option<&'a str>,
    /// Whether the list has sentences among its cases, which are taken for comments.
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

        let places = list.path.parse::<CasePath>().unwrap_or_default().find(document);
        let cases = places.iter().filter_map(|place| place.pointer.get(&document.value));
        let width = cases.map(|case| case.one_or_many().len()).max().unwrap_or(0);

        let mut seen_groups = BTreeSet::new();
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

            // Each enclosing object is added once, with the first case in it.
            let path = place.pointer.tokens();
            for depth in 0..path.len() {
                let group_path = &path[..depth];
                if seen_groups.insert(group_path.to_vec()) {
                    set.add_group(Pointer::of(group_path).get(&document.value), depth == 0);
                }
            }
            set.files.push(file);
        }

        // A file that is a list of cases needs no key `cases`, just like a file that is one case.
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

    /// Adds the `items` of a case that is a list. The longest such case has `width` items. The item
    /// in the last position is the expected answer or, among cases that must be rejected, the error.
    fn add_by_position(&mut self, items: &'a [Value], width: usize) {
        let last_name = if self.list.is_accepted == Some(false) { "error" } else { "expected" };
        for (index, (name, item)) in POSITIONS.into_iter().zip(items).enumerate() {
            let is_last = index > 0 && index + 1 == width;
            self.add(if is_last { last_name } else { name }, item, true);
        }
    }

    /// Adds the members of an enclosing `group` that the case might inherit.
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

    /// Whether the path of the cases goes through a member called `name`.
    fn leads_to_cases(&self, name: &str) -> bool {
        let step = step_to(name);
        ["[", "."].iter().any(|next| self.list.path.contains(&format!("{step}{next}")))
    }

    /// The fields that tell one kind from another. Labels and verdicts do not, as any kind has them.
    fn distinctive_fields(&self) -> BTreeSet<&'a str> {
        self.own_fields()
            .filter(|name| {
                !is_label(name) && !words::decides(name) && !words::is_among(name, "id tags")
            })
            .collect()
    }

    /// The fields that some case has itself, and does not inherit.
    fn own_fields(&self) -> impl Iterator<Item = &'a str> {
        self.columns.iter().filter(|(_, column)| column.owners > 0).map(|(name, _)| *name)
    }

    /// The types that the cases have in the field `name`.
    fn types_of(&self, name: &str) -> BTreeSet<&'static str> {
        let values = self.columns.get(name).into_iter().flat_map(|column| column.present());
        values.filter(|value| !is_blank(value)).map(Value::type_name).collect()
    }

    /// Whether `other` is at the same place in its files, and has most of the same fields. In
    /// another folder, an input of another type is a sign of another operation too.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let is_in_same_folder = self.files.last().map(|file| folder_of(file))
            == other.files.first().map(|file| folder_of(file));
        self.list == other.list
            && self.delimiter == other.delimiter
            && self.has_fields_like(other)
            && (is_in_same_folder || self.has_input_like(other))
    }

    fn has_fields_like(&self, other: &Self) -> bool {
        let ours = self.distinctive_fields();
        let theirs = other.distinctive_fields();
        if self.list.has_positions {
            return ours == theirs;
        }

        let shared = ours.intersection(&theirs).count();
        ours.is_empty() || theirs.is_empty() || shared * 2 > ours.len().min(theirs.len())
    }

    fn has_input_like(&self, other: &Self) -> bool {
        let ours = self.types_of("input");
        let theirs = other.types_of("input");
        ours.is_empty() || theirs.is_empty() || !ours.is_disjoint(&theirs)
    }

    /// Takes in the cases of `other`.
    pub(super) fn append(&mut self, other: Self) {
        let offset = self.count();
        for (name, new) in other.columns {
            let column = self.columns.entry(name).or_default();
            column.values.extend(new.values.iter().map(|&(case, value)| (offset + case, value)));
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
        for (name, column) in &self.columns {
            if is_label(name) || name.contains(['{', '}']) {
                continue;
            }
            let Some(texts) = self.texts_of(column) else { continue };
            let Some(reference) = directory.reference(&texts) else { continue };

            // A field may name a topic that fixture files are named after. That is not a reference,
            // so most of the files must be without cases.
            let with_cases = reference.files.iter().filter(|file| has_cases(file)).count();
            if with_cases * 2 < reference.files.len() {
                let placeholder = format!("{{{}}}", pointer(name));
                self.references.insert(name, reference.template.replace("{}", &placeholder));
                files.extend(reference.files);
            }
        }
        files
    }

    /// The file and the text of each value in `column`, if all are strings. Nulls are skipped.
    fn texts_of(&self, column: &Column<'a>) -> Option<Vec<(&'a str, &'a str)>> {
        let values = column.values.iter().filter(|(_, value)| **value != Value::Null);
        values.map(|&(case, value)| Some((self.files[case], value.as_str()?))).collect()
    }

    /// The table that reads these `files`, out of `all` in the folder. `shares_files` says whether
    /// other tables read some of them too.
    pub(super) fn table(
        mut self,
        files: &BTreeSet<&str>,
        all: &BTreeSet<String>,
        shares_files: bool,
    ) -> Table {
        roles::propose(&mut self.columns, self.files.len(), self.list.is_accepted);
        let (patterns, exclusions) = patterns_for(files, all);
        let mut table = Table::new(files, &patterns, &exclusions);

        self.add_description(&mut table);
        self.add_layout(&mut table);
        self.add_names(shares_files, &mut table);
        self.add_input(&mut table);
        judging::add(&self.columns, self.list.is_accepted, &mut table);
        table.set_list("unchecked", self.fields_with(Role::Note).map(pointer));

        let kind_key = (&self.list.subject, self.distinctive_fields(), self.types_of("input"));
        table.kind_key = format!("{kind_key:?}");
        if let Some(subject) = self.list.subject {
            table.subject = subject;
        }

        let folder = common_folder(files);
        if files.iter().any(|file| folder_of(file) != folder) {
            let note =
                "If its folders test different operations, write `kind = \"{file.subfolder}\"`.";
            table.notes.push(note.to_owned());
        }
        table
    }

    fn fields_with(&self, role: Role) -> impl Iterator<Item = &'a str> {
        roles::with_role(&self.columns, role).map(|(name, _)| name)
    }

    /// Adds what the table's comments say: which cases it has, and each field's role and a sample.
    fn add_description(&self, table: &mut Table) {
        let place =
            if self.list.path == "$" { String::new() } else { format!(" at {}", self.list.path) };
        table.summary = format!("{}{place} in {}", counted(self.count(), "case"), table.summary);
        if self.list.is_accepted == Some(false) {
            table.summary += ", which must be rejected";
        }

        for (&name, column) in &self.columns {
            let example =
                column.present().find(|value| !is_blank(value)).or(column.present().next());
            table.fields.push((
                name.to_owned(),
                column.role,
                example.map(sample).unwrap_or_default(),
            ));
        }
    }

    /// Adds the keys that say what is sent. If the cases are in lists under arbitrary keys, the key
    /// may be part of the input, so it is sent as the field `group`.
    fn add_input(&self, table: &mut Table) {
        let mut input: Vec<String> = self.fields_with(Role::Input).map(pointer).collect();
        let is_grouped_by_key =
            self.list.path.ends_with(".*[*]") && !self.columns.contains_key("group");
        if is_grouped_by_key {
            table.fields.push(("group".to_owned(), Role::Input, "the key of its list".to_owned()));
            table.set("derive", inline(&[("group", quoted("{1#}"))]));
            input.push(pointer("group"));
        }
        table.set("input", list(&input));
    }

    /// Adds the keys that find the cases, and complete them from enclosing objects and other files.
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
            table.set_list("positions", self.own_fields());
        }

        // A field that every case has itself is not inherited. The group's value would never be used,
        // and may be a separate case.
        let is_inherited =
            |column: &Column<'_>| column.is_inherited && column.owners < self.count();
        let inherited = self.columns.iter().filter(|(_, column)| is_inherited(column));
        table.set_list("inherit", inherited.map(|(name, _)| name));
        if let Some(name) = self.defaults {
            table.set("defaults", quoted(&pointer(name)));
        }

        let include = |(name, file): (&&str, &String)| {
            inline(&[("at", quoted(&pointer(name))), ("file", quoted(file))])
        };
        table.set_rows("include", self.references.iter().map(include).collect());
    }

    /// Adds the keys that give the cases their ids and tags.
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

        // If another table reads the same files, its cases may have the same names as these.
        let name_column = self.columns.get(name.unwrap_or("name"));
        let names = name_column.map_or(&[][..], |column| &column.values);
        let distinct: BTreeSet<_> =
            names.iter().map(|(case, name)| (self.files[*case], name.to_text())).collect();
        if distinct.len() < names.len() || (shares_files && !names.is_empty()) {
            table.set("repeated_names", "true".to_owned());
        }

        table.set_list("tags", self.fields_with(Role::Tag).map(pointer));
        // By default this field would be taken for the rules of the spec that a case covers.
        if self.fields_with(Role::Undecided).any(|name| name == "rules") {
            table.set("rules", quoted(""));
        }
    }
}
