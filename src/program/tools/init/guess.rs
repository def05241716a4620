//! A draft of a config for a folder of fixtures: each file is given to a table, or listed as left out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use conformkit_harness::judge::holds;
use conformkit_suite::config::{Check, Compare, Syntax, presets};
use conformkit_suite::patterns::{self, Reach};
use conformkit_suite::{Document, Result, counted, visible};

use super::case_set::CaseSet;
use super::data_files::{self, Reading};
use super::file_pairs::{self, Pairs};
use super::file_patterns::{extension_of, folder_of, patterns_for, stem_of, widest_without};
use super::references::Directory;
use super::survey::{self, CaseList};
use super::table::{Table, list};
use super::words;

const HEADER: &str = "\
# A draft from the fixtures. Check the role of each field, and that nothing in `input` gives the answer
# away; `conformkit show FILE` helps. No run is green until you delete the next line.
guessed = true
";
/// If more files than this with one folder and extension are left out, they are only counted.
const NAMED_ONE_BY_ONE: usize = 10;

/// A config, and what to tell its reader.
pub struct Guess {
    /// Its text.
    pub config: String,
    /// What the reader should check, a line for each.
    pub remarks: Vec<String>,
}

/// The draft for `folder`, or `None` if nothing in it looks like a fixture. `adapter` is the folder
/// that the adapter will be in, if it needs one.
pub fn guess(folder: &Path, adapter: Option<&str>) -> Result<Option<Guess>> {
    let all = patterns::find(folder, "**/*", Reach::Authored)?;
    let readings = all.iter().map(|file| (file.as_str(), data_files::read(folder, file))).collect();

    let mut sorter = Sorter::new(&all, &readings);
    let envelopes = sorter.take_envelopes();
    sorter.leave_out_twins();
    let mut file_tables = sorter.take_pairs();
    file_tables.extend(sorter.take_judged_by_folder());
    let mut tables = sorter.take_cases();
    tables.extend(file_tables);
    if tables.is_empty() && envelopes.is_empty() {
        return Ok(None);
    }

    // All JSON in a folder of schemas is read as a schema, so a tool's settings there are excluded.
    let paths = all.iter().map(String::as_str);
    let tool_files =
        paths.filter(|file| file.starts_with("schema") && data_files::is_of_a_tool(file));
    let excluded: Vec<&str> = tool_files.chain(adapter).collect();

    let mut config = HEADER.to_owned();
    if !excluded.is_empty() {
        config += &format!("exclude = {}\n", list(excluded));
    }
    let left_out = sorter.left_out(folder);
    config.extend(left_out.iter().map(|line| format!("# {line}\n")));

    let mut remarks = Vec::new();
    if !envelopes.is_empty() {
        remarks.push(format!(
            "{} of the form {{schema, version, cases}}.",
            counted(envelopes.len(), "file")
        ));
        config += &envelope_table(&envelopes, &all, tables.is_empty());
    }
    for (table, kind) in tables.iter().zip(kind_names(&tables)) {
        config += &format!("\n{}", table.to_toml(&kind));
        remarks.extend(table.remarks(&kind));
    }
    remarks.extend(left_out);
    Ok(Some(Guess { config, remarks }))
}

/// Assigns the files of a folder to tables. Each `take_` method claims the files that it recognises,
/// so the order of the calls matters.
struct Sorter<'a> {
    all: &'a BTreeSet<String>,
    readings: &'a BTreeMap<&'a str, Reading>,
    /// The files that no table has yet.
    unassigned: BTreeSet<&'a str>,
    /// The lists of cases in each unassigned file that has any.
    lists: BTreeMap<&'a str, BTreeSet<CaseList>>,
    /// The files that only repeat, in YAML, the JSON beside them.
    twins: BTreeSet<&'a str>,
}

impl<'a> Sorter<'a> {
    fn new(all: &'a BTreeSet<String>, readings: &'a BTreeMap<&'a str, Reading>) -> Self {
        let mut lists = BTreeMap::new();
        for (file, reading) in readings {
            if let Reading::Data(document, _) = reading {
                lists.insert(*file, survey::case_lists(&document.value));
            }
        }
        lists.retain(|_, found| !found.is_empty());
        Self {
            all,
            readings,
            unassigned: readings.keys().copied().collect(),
            lists,
            twins: BTreeSet::new(),
        }
    }

    fn document(&self, file: &str) -> Option<&'a Document> {
        if let Reading::Data(document, _) = self.readings.get(file)? {
            Some(document)
        } else {
            None
        }
    }

    /// Marks `file` as assigned.
    fn take(&mut self, file: &str) {
        self.unassigned.remove(file);
        self.lists.remove(file);
    }

    /// Takes the envelopes, and the manifest and the registry that belong with them.
    fn take_envelopes(&mut self) -> BTreeSet<&'a str> {
        let mut envelopes = self.unassigned.clone();
        envelopes.retain(|file| {
            self.document(file).is_some_and(|found| data_files::is_envelope(&found.value))
        });
        envelopes.iter().for_each(|file| self.take(file));
        if !envelopes.is_empty() {
            ["manifest.json", "error-codes.json"].into_iter().for_each(|own| self.take(own));
        }
        envelopes
    }

    /// Finds the YAML files that only repeat a JSON file, so that their cases are not read twice.
    fn leave_out_twins(&mut self) {
        let is_twin = |file: &&str| {
            let pair = self.document(file).zip(self.document(&format!("{}.json", stem_of(file))));
            let subset = Check { compare: Compare::Subset, ..Check::default() };
            Document::is_yaml(Path::new(file))
                && pair.is_some_and(|(yaml, json)| holds(&subset, &yaml.value, &json.value))
        };
        self.twins = self.lists.keys().copied().filter(is_twin).collect();
        self.lists.retain(|file, _| !self.twins.contains(file));
    }

    /// The tables of the files that are each one case, with its expectation in another file.
    fn take_pairs(&mut self) -> Vec<Table> {
        let files = self.unassigned.clone();
        let mut tables = Vec::new();
        for pairs in file_pairs::find(&files) {
            if self.are_plausible(&pairs) {
                let (new_tables, taken) = pairs.tables(&files);
                taken.iter().for_each(|file| self.take(file));
                tables.extend(new_tables);
            }
        }
        tables
    }

    /// Files can look like pairs by chance. Real pairs outnumber the other files that have cases,
    /// and do not all hold lists of cases themselves.
    fn are_plausible(&self, pairs: &Pairs<'_>) -> bool {
        let paired = pairs.files();
        let others_with_cases = self.lists.keys().filter(|file| !paired.contains(*file)).count();
        let all_hold_cases = pairs.answers.iter().all(|(input, answer)| {
            self.lists.contains_key(answer)
                && (self.twins.contains(input) || self.lists.contains_key(input))
        });
        pairs.answers.len() > others_with_cases && !all_hold_cases
    }

    /// The tables of files that are inputs, in folders with names such as `valid` and `invalid`.
    fn take_judged_by_folder(&mut self) -> Vec<Table> {
        let accepted = self.files_with_verdict(true);
        let rejected = self.files_with_verdict(false);
        let with_cases = accepted.union(&rejected).filter(|file| self.lists.contains_key(*file));
        let most_hold_cases = with_cases.count() * 2 > accepted.len() + rejected.len();
        if accepted.is_empty() || rejected.is_empty() || most_hold_cases {
            return Vec::new();
        }

        let mut tables = Vec::new();
        for (files, is_accepted) in [(accepted, true), (rejected, false)] {
            files.iter().for_each(|file| self.take(file));
            let (patterns, exclusions) = patterns_for(&files, self.all);
            let mut table = Table::of_bytes(&files, &patterns, &exclusions);
            table.set_verdict(is_accepted);
            tables.push(table);
        }
        tables
    }

    /// The unassigned files whose folders give this verdict. The innermost one that gives any decides.
    fn files_with_verdict(&self, is_accepted: bool) -> BTreeSet<&'a str> {
        let verdict_of = |file: &str| folder_of(file).rsplit('/').find_map(words::verdict_in);
        self.unassigned
            .iter()
            .copied()
            .filter(|file| verdict_of(file) == Some(is_accepted))
            .collect()
    }

    /// The cases in files of data, grouped by their place and their fields, largest set first.
    fn case_sets(&self) -> Vec<CaseSet<'a>> {
        let mut sets: Vec<CaseSet<'a>> = Vec::new();
        for (file, lists) in &self.lists {
            let Some(Reading::Data(document, delimiter)) = self.readings.get(file) else {
                continue;
            };
            for list in lists {
                let new = CaseSet::read(file, document, list, *delimiter);
                match sets.iter_mut().find(|known| known.is_like(&new)) {
                    Some(known) => known.append(new),
                    None => sets.push(new),
                }
            }
        }
        sets.sort_by_key(|set| std::cmp::Reverse(set.count()));
        sets
    }

    /// The tables of the files that hold lists of cases.
    fn take_cases(&mut self) -> Vec<Table> {
        let mut sets = self.case_sets();
        self.take_referenced_files(&mut sets);

        let with_several_lists: BTreeSet<&str> =
            self.lists.iter().filter(|(_, lists)| lists.len() > 1).map(|(file, _)| *file).collect();
        let mut without_cases = self.data_without_cases();

        let mut tables = Vec::new();
        for set in sets {
            // A file that looks like the fixtures beside it joins their table even if no case was
            // found in it. It then causes an error, and is not silently left out.
            let mut files = set.files();
            let places: BTreeSet<_> =
                files.iter().map(|file| (folder_of(file), extension_of(file))).collect();
            let is_alike = |file: &&'a str| places.contains(&(folder_of(file), extension_of(file)));
            files.extend(without_cases.extract_if(.., is_alike));

            files.iter().for_each(|file| self.take(file));
            let shares_files = !files.is_disjoint(&with_several_lists);
            tables.push(set.table(&files, self.all, shares_files));
        }
        tables
    }

    /// Takes the files that fields of cases name. Such files are data for those cases, so any of
    /// the `sets` that has no other files is dropped.
    fn take_referenced_files(&mut self, sets: &mut Vec<CaseSet<'a>>) {
        let directory = Directory::of(self.all);
        let mut referenced = BTreeSet::new();
        for set in sets.iter_mut() {
            referenced
                .extend(set.find_references(&directory, |file| self.lists.contains_key(file)));
        }

        sets.retain(|set| !set.files().iter().all(|file| referenced.contains(*file)));
        referenced.iter().for_each(|file| self.take(file));
    }

    /// The unassigned files that are data, or are named as data, and in which no case was found.
    fn data_without_cases(&self) -> BTreeSet<&'a str> {
        self.unassigned
            .iter()
            .copied()
            .filter(|file| !self.lists.contains_key(file) && !self.twins.contains(file))
            .filter(|file| matches!(self.readings[file], Reading::Data(..) | Reading::Unreadable))
            .collect()
    }

    /// The lines that name everything in `folder` that no table has, each with the reason.
    fn left_out(&self, folder: &Path) -> Vec<String> {
        let mut lines = self.lines_on_unassigned();
        lines.extend(self.lines_on_hidden(folder));
        if !lines.is_empty() {
            let heading = "Left out. Unsure of any that belongs to the cases: give it a table or an `include`.";
            lines.insert(0, heading.to_owned());
        }
        lines.iter().map(|line| visible(line)).collect()
    }

    fn lines_on_unassigned(&self) -> Vec<String> {
        let mut groups = BTreeMap::<_, Vec<&str>>::new();
        for file in &self.unassigned {
            let reason = match self.readings[file] {
                _ if self.twins.contains(file) => "it repeats the JSON beside it",
                Reading::Machinery => "a schema, or a tool's settings",
                Reading::Unreadable => "it cannot be parsed",
                Reading::Data(..) => "no case was found in it",
                Reading::Other => "not read as data",
            };
            groups.entry((reason, folder_of(file), extension_of(file))).or_default().push(file);
        }

        let mut lines = Vec::new();
        for ((reason, place, extension), files) in groups {
            if files.len() > NAMED_ONE_BY_ONE {
                lines.push(format!(
                    "  {place}*{extension}, {}: {reason}",
                    counted(files.len(), "file")
                ));
            } else {
                lines.extend(files.iter().map(|file| format!("  {file}: {reason}")));
            }
        }
        lines
    }

    /// The lines on what was never read, such as hidden files and the folders of package managers.
    fn lines_on_hidden(&self, folder: &Path) -> Vec<String> {
        let seen = self.readings.keys().copied().collect();
        let everything = patterns::find(folder, "**/*", Reach::Everywhere).unwrap_or_default();
        let hidden: BTreeSet<&str> =
            everything.difference(self.all).map(|file| widest_without(file, &seen)).collect();
        hidden.iter().map(|place| format!("  {place}: hidden, or filled by a tool")).collect()
    }
}

/// The table for `envelopes`. A suite that has only those, in JSON or YAML, needs none.
fn envelope_table(envelopes: &BTreeSet<&str>, all: &BTreeSet<String>, is_alone: bool) -> String {
    let is_usual =
        |file: &&str| matches!(Syntax::by_extension(file), Some(Syntax::Json | Syntax::Yaml));
    if is_alone && envelopes.iter().all(is_usual) {
        return "# The files are envelopes, which need no [[fixtures]].\n".to_owned();
    }

    // The table is the preset for envelopes, with these files in place of its own.
    let (patterns, exclusions) = patterns_for(envelopes, all);
    let lines = presets::ENVELOPE.lines().filter(|line| !line.starts_with('#'));
    let table = lines.map(|line| match line.split_once(" = ") {
        Some(("files", _)) => format!("\nfiles = {}", list(&patterns)),
        Some(("exclude", _)) => format!("\nexclude = {}", list(&exclusions)),
        _ => format!("\n{line}"),
    });
    table.collect::<String>() + "\n"
}

/// The kind of each table. With only one kind, there is nothing to name it after.
fn kind_names(tables: &[Table]) -> Vec<String> {
    let has_one_kind = tables.iter().all(|table| table.kind_key == tables[0].kind_key);
    let mut names: Vec<String> = Vec::new();
    for (index, table) in tables.iter().enumerate() {
        let same_kind =
            tables[..index].iter().position(|earlier| earlier.kind_key == table.kind_key);
        if let Some(earlier) = same_kind {
            names.push(names[earlier].clone());
            continue;
        }

        let mut name = words::of(&table.subject).join("_");
        if has_one_kind || name.is_empty() {
            name = "case".to_owned();
        }
        if names.contains(&name) {
            name = format!("{name}_{}", index + 1);
        }
        names.push(name);
    }
    names
}
