//! A draft of a config for a folder of fixtures: each file is given to a table, or listed as left out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use conformkit_suite::config::{Check, Compare, Syntax, presets};
use conformkit_suite::patterns::{self, Reach};
use conformkit_suite::{Document, Result, counted, visible};

use super::case_set::CaseSet;
use super::data_files::{self, Reading};
use super::file_patterns::{extension_of, folder_of, patterns_for, stem_of, widest_without};
use super::references::Directory;
use super::survey::{self, CaseList};
use super::table::{Table, list};
use super::{file_pairs, words};
use conformkit_harness::judge::holds;

const HEADER: &str = "\
# A draft from the fixtures. Check the role of each field, and that nothing in `input` gives the answer
# away; `conformkit show FILE` helps. No run is green until you delete the next line.
guessed = true
";
/// So many files that are left out of one folder, with one extension, are each named.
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
    let mut of_pairs = sorter.take_pairs();
    of_pairs.extend(sorter.take_judged_by_folder());
    let mut tables = sorter.take_cases();
    tables.extend(of_pairs);
    if tables.is_empty() && envelopes.is_empty() {
        return Ok(None);
    }

    // All JSON in a folder of schemas would be taken for a schema.
    let paths = all.iter().map(String::as_str);
    let no_schemas =
        paths.filter(|file| file.starts_with("schema") && data_files::is_of_a_tool(file));
    let excluded: Vec<&str> = no_schemas.chain(adapter).collect();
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

/// Gives each file of a folder its use.
struct Sorter<'a> {
    all: &'a BTreeSet<String>,
    readings: &'a BTreeMap<&'a str, Reading>,
    /// The files that no table has yet.
    left: BTreeSet<&'a str>,
    /// The cases in each of those that has some.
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
            left: readings.keys().copied().collect(),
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

    fn take(&mut self, file: &str) {
        self.left.remove(file);
        self.lists.remove(file);
    }

    fn take_envelopes(&mut self) -> BTreeSet<&'a str> {
        let mut envelopes = self.left.clone();
        envelopes.retain(|file| {
            self.document(file).is_some_and(|found| data_files::is_envelope(&found.value))
        });
        envelopes.iter().for_each(|file| self.take(file));
        if !envelopes.is_empty() {
            ["manifest.json", "error-codes.json"].into_iter().for_each(|own| self.take(own));
        }
        envelopes
    }

    fn leave_out_twins(&mut self) {
        let is_twin = |file: &&str| {
            let pair = self.document(file).zip(self.document(&format!("{}.json", stem_of(file))));
            let within = Check { compare: Compare::Subset, ..Check::default() };
            Document::is_yaml(Path::new(file))
                && pair.is_some_and(|(yaml, json)| holds(&within, &yaml.value, &json.value))
        };
        self.twins = self.lists.keys().copied().filter(is_twin).collect();
        self.lists.retain(|file, _| !self.twins.contains(file));
    }

    /// The tables of the files that are cases.
    fn take_pairs(&mut self) -> Vec<Table> {
        let files = self.left.clone();
        let mut tables = Vec::new();
        for pairs in file_pairs::find(&files) {
            // A few files that happen to look like pairs do not decide what the suite is.
            let members: BTreeSet<&str> =
                pairs.answers.iter().flat_map(|(input, answer)| [*input, *answer]).collect();
            let with_cases = self.lists.keys().filter(|file| !members.contains(*file)).count();
            let are_fixtures = pairs.answers.iter().all(|(input, answer)| {
                self.lists.contains_key(answer)
                    && (self.twins.contains(input) || self.lists.contains_key(input))
            });
            if pairs.answers.len() > with_cases && !are_fixtures {
                let (new, taken) = pairs.tables(&files);
                taken.iter().for_each(|file| self.take(file));
                tables.extend(new);
            }
        }
        tables
    }

    /// The tables of files that are inputs, in folders with names such as `valid` and `invalid`.
    fn take_judged_by_folder(&mut self) -> Vec<Table> {
        let [accepted, rejected] = [true, false].map(|is_accepted| {
            let says_so = |file: &&str| {
                folder_of(file).rsplit('/').find_map(words::verdict_in) == Some(is_accepted)
            };
            self.left.iter().copied().filter(says_so).collect::<BTreeSet<&str>>()
        });
        let with_cases = accepted.union(&rejected).filter(|file| self.lists.contains_key(*file));
        let are_fixtures = with_cases.count() * 2 > accepted.len() + rejected.len();
        if accepted.is_empty() || rejected.is_empty() || are_fixtures {
            return Vec::new();
        }
        let table = |(files, is_accepted): (BTreeSet<&str>, bool)| {
            files.iter().for_each(|file| self.take(file));
            let (patterns, exclusions) = patterns_for(&files, self.all);
            let mut table = Table::of_bytes(&files, &patterns, &exclusions);
            table.set_verdict(is_accepted);
            table
        };
        [(accepted, true), (rejected, false)].map(table).into()
    }

    /// The cases in files of data, sorted by where they are and by their fields.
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

    fn take_cases(&mut self) -> Vec<Table> {
        let directory = Directory::of(self.all);
        let mut sets = self.case_sets();
        let mut named = BTreeSet::new();
        for set in &mut sets {
            named.extend(set.find_references(&directory, |file| self.lists.contains_key(file)));
        }
        sets.retain(|set| !set.files().iter().all(|file| named.contains(*file)));
        named.iter().for_each(|file| self.take(file));

        let shared: BTreeSet<&str> =
            self.lists.iter().filter(|(_, lists)| lists.len() > 1).map(|(file, _)| *file).collect();
        let mut unplaced = self.left.clone();
        unplaced.retain(|file| !self.lists.contains_key(file) && !self.twins.contains(file));
        unplaced.retain(|file| !matches!(self.readings[file], Reading::Machinery | Reading::Other));
        let mut tables = Vec::new();
        for set in sets {
            // Data beside fixtures, in which no case was found, stays in their table and is an error there.
            let mut files = set.files();
            let places: BTreeSet<_> =
                files.iter().map(|file| (folder_of(file), extension_of(file))).collect();
            files
                .extend(unplaced.extract_if(.., |file| {
                    places.contains(&(folder_of(file), extension_of(file)))
                }));
            files.iter().for_each(|file| self.take(file));
            tables.push(set.table(&files, self.all, !files.is_disjoint(&shared)));
        }
        tables
    }

    /// Names all that no table has, with the reason.
    fn left_out(&self, folder: &Path) -> Vec<String> {
        let mut groups = BTreeMap::<_, Vec<&str>>::new();
        for file in &self.left {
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

        let seen = self.readings.keys().copied().collect();
        let everything = patterns::find(folder, "**/*", Reach::Everywhere).unwrap_or_default();
        let hidden: BTreeSet<&str> =
            everything.difference(self.all).map(|file| widest_without(file, &seen)).collect();
        lines.extend(hidden.iter().map(|place| format!("  {place}: hidden, or filled by a tool")));
        if !lines.is_empty() {
            lines.insert(0, "Left out. Unsure of any that belongs to the cases: give it a table or an `include`.".to_owned());
        }
        lines.iter().map(|line| visible(line)).collect()
    }
}

/// The table for `envelopes`. A suite that has only those, in JSON or YAML, needs none.
fn envelope_table(envelopes: &BTreeSet<&str>, all: &BTreeSet<String>, is_alone: bool) -> String {
    let is_usual =
        |file: &&str| matches!(Syntax::by_extension(file), Some(Syntax::Json | Syntax::Yaml));
    if is_alone && envelopes.iter().all(is_usual) {
        return "# The files are envelopes, which need no [[fixtures]].\n".to_owned();
    }
    let (patterns, exclusions) = patterns_for(envelopes, all);
    let lines = presets::ENVELOPE.lines().filter(|line| !line.starts_with('#'));
    let own = lines.map(|line| match line.split_once(" = ") {
        Some(("files", _)) => format!("\nfiles = {}", list(&patterns)),
        Some(("exclude", _)) => format!("\nexclude = {}", list(&exclusions)),
        _ => format!("\n{line}"),
    });
    own.collect::<String>() + "\n"
}

/// The kind of each table. With only one kind, there is nothing to name it after.
fn kind_names(tables: &[Table]) -> Vec<String> {
    let has_one_kind = tables.iter().all(|table| table.likeness == tables[0].likeness);
    let mut names: Vec<String> = Vec::new();
    for (index, table) in tables.iter().enumerate() {
        let subject = Some(words::of(&table.subject).join("_"))
            .filter(|name| !name.is_empty() && !has_one_kind);
        let name = subject.unwrap_or_else(|| "case".to_owned());
        names.push(
            match tables[..index].iter().position(|earlier| earlier.likeness == table.likeness) {
                Some(earlier) => names[earlier].clone(),
                None if names.contains(&name) => format!("{name}_{}", index + 1),
                None => name,
            },
        );
    }
    names
}
