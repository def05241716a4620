//! Holds each fate to what it says. Change a value that is sent, compared or steers, or add a value
//! anywhere, and a request, a want or the selection changes, or the suite breaks. Change a label or
//! what is set aside, and none of them does.

mod suites;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use conformkit::Value;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::cases::{Case, Expect};
use conformkit_suite::config::{Description, Source, presets};
use conformkit_suite::fates::Fate;
use conformkit_suite::scan::{FixtureFile, Part, Reading, Suite};
use conformkit_suite::{Document, Pointer};
use fastrand::Rng;

use crate::support::Scratch;

/// All that a file asks of an implementation.
#[derive(Debug, Default, PartialEq)]
struct Demands {
    requests: Vec<String>,
    wants: Vec<String>,
    selection: Vec<String>,
}

impl Demands {
    /// `None` if the file is broken.
    fn of(reading: Reading) -> Option<Self> {
        let mut demands = Self::default();
        reading.cases.iter().for_each(|case| demands.add(case));
        reading.report.problems().is_empty().then_some(demands)
    }

    fn add(&mut self, case: &Case) {
        let sorting = (&case.origin, &case.tags, &case.rules, &case.operation, case.is_skipped);
        self.selection.push(format!("{sorting:?}"));
        if case.is_skipped {
            return;
        }
        self.requests.extend(case.runs().map(|run| run.input.to_string()));
        self.wants
            .extend(case.kind.judged().iter().map(|field| format!("{:?}", case.fields.get(field))));
        for step in &case.steps {
            self.selection.push(format!("{:?}", step.expect));
            let is_moot = |source| step.expect == Expect::Reject && source == Source::Output;
            let wants = step.wants.iter().filter(|want| !is_moot(want.check.from));
            self.wants.extend(wants.map(|want| format!("{:?} {}", want.check, *want.value)));
        }
    }
}

/// A scalar, or an empty list or object.
struct Leaf {
    pointer: Pointer,
    value: Value,
    fate: Fate,
    key: &'static str,
}

impl Leaf {
    /// What is left out of a want is still shown with it, and a blank or a cancelled value is
    /// ignored only as it stands.
    fn must_change_nothing(&self) -> bool {
        let is_conditional =
            matches!(self.key, "by" | "compare" | "ignore" | "(blank)" | "rewrite");
        matches!(self.fate, Fate::Label | Fate::Aside) && !is_conditional
    }

    /// Its pointer without the indexes.
    fn field(&self) -> Vec<&String> {
        self.pointer.tokens().iter().filter(|token| token.parse::<usize>().is_err()).collect()
    }
}

/// Adds the leaves of `part`, and its lists and objects that are not wholly labels or set aside.
fn gather(
    part: Part<'_>,
    way: &mut Vec<String>,
    leaves: &mut Vec<Leaf>,
    containers: &mut Vec<Pointer>,
) {
    let pointer = Pointer::of(&*way);
    let is_container = part.value.as_array().is_some() || part.value.as_object().is_some();
    let first = leaves.len();
    if part.size() == 1 {
        let (fate, key) = part.fate().unwrap();
        leaves.push(Leaf { pointer: pointer.clone(), value: part.value.clone(), fate, key });
    }
    for (token, child) in part.children() {
        way.push(token);
        gather(child, way, leaves, containers);
        way.pop();
    }
    let is_ignored =
        |leaf: &Leaf| matches!(leaf.fate, Fate::Aside | Fate::Label) || leaf.key == "aside";
    if is_container && !leaves[first..].iter().all(is_ignored) {
        containers.push(pointer);
    }
}

/// Another value, of the same type where there is one.
fn altered(value: &Value, rng: &mut Rng) -> Value {
    match value {
        Value::Bool(flag) => (!flag).into(),
        Value::Number(_) => rng.usize(7_000_000..8_000_000).into(),
        Value::String(text) => format!("{text}{}{}", rng.lowercase(), rng.digit(10)).into(),
        Value::Array(_) => Value::Array(vec!["added".into()]),
        Value::Object(_) => Value::object([("added", 1.into())]),
        Value::Null => "added".into(),
    }
}

/// The check of one sound file.
struct Trial<'a> {
    suite: &'a Suite,
    file: &'a FixtureFile,
    root: Value,
    leaves: Vec<Leaf>,
    containers: Vec<Pointer>,
    before: Demands,
    /// How many values of each sort are tried.
    samples: usize,
    /// How many changes have been made.
    changes: usize,
}

impl<'a> Trial<'a> {
    fn new(suite: &'a Suite, file: &'a FixtureFile, samples: usize) -> Self {
        let explanation = suite.explain(file, &());
        assert!(explanation.problems.is_empty(), "{}", explanation.problems);
        let root = explanation.documents[0].root();
        let mut leaves = Vec::new();
        let mut containers = Vec::new();
        gather(root, &mut Vec::new(), &mut leaves, &mut containers);
        let before = Demands::of(suite.read(file, &())).unwrap();
        Self {
            suite,
            file,
            root: root.value.clone(),
            leaves,
            containers,
            before,
            samples,
            changes: 0,
        }
    }

    fn with_document(&self, change: impl FnOnce(&mut Value)) -> Option<Demands> {
        let mut root = self.root.clone();
        change(&mut root);
        Demands::of(self.suite.read_instead(self.file, &Document::from(root)))
    }

    fn with_text(&self, path: &Path, text: &str) -> Option<Demands> {
        let old = std::fs::read(path).unwrap();
        std::fs::write(path, text).unwrap();
        let after = Demands::of(self.suite.read(self.file, &()));
        std::fs::write(path, old).unwrap();
        after
    }

    /// Whether what came `after` a change of `leaf` agrees with its fate.
    fn agrees(&self, leaf: &Leaf, after: Option<Demands>) -> bool {
        let Some(after) = after else { return true };
        match leaf.fate {
            Fate::Sent => after.requests != self.before.requests,
            Fate::Compared => after.wants != self.before.wants,
            Fate::Steers => after != self.before,
            _ => after == self.before || !leaf.must_change_nothing(),
        }
    }

    /// Changes and adds values in the document. Aliases and the twin fields of bytes do not survive
    /// that, so such files are only edited as text.
    fn change_values(&mut self, rng: &mut Rng) {
        if self.with_document(|_| {}).is_none() {
            return;
        }
        for leaf in rng.choose_multiple(&self.leaves, self.samples) {
            let try_with = |new: Value| {
                self.agrees(
                    leaf,
                    self.with_document(|root| *leaf.pointer.get_mut(root).unwrap() = new),
                )
            };
            // To a filter such as `@.mode == 'strict'`, all other words are the same.
            let alike = self
                .leaves
                .iter()
                .filter(|other| leaf.fate == Fate::Steers && other.field() == leaf.field());
            let mut others = alike.map(|other| other.value.clone());
            let holds = try_with(altered(&leaf.value, rng)) || others.any(try_with);
            assert!(
                holds,
                "{}: {} is not {:?} by {}",
                self.file.path, leaf.pointer, leaf.fate, leaf.key
            );
            self.changes += 1;
        }
        for pointer in rng.choose_multiple(&self.containers, self.samples) {
            let after = self.with_document(|root| match pointer.get_mut(root).unwrap() {
                Value::Array(items) => items.push(Value::object([("added", 1.into())])),
                Value::Object(members) => drop(members.insert("added".to_owned(), 1.into())),
                _ => unreachable!("it is a container"),
            });
            assert_ne!(
                after.as_ref(),
                Some(&self.before),
                "{}: a value in {pointer} is lost",
                self.file.path
            );
            self.changes += 1;
        }
    }

    /// Changes words, and adds lines, in the file as it is written.
    fn change_text(&mut self, path: &str, rng: &mut Rng) {
        let path = self.suite.root.join(path);
        let Ok(text) = std::fs::read_to_string(&path) else { return };
        let is_written_once = |leaf: &&Leaf| {
            let word = leaf.value.as_str().filter(|word| word.len() > 3).unwrap_or("\0");
            let elsewhere = self.leaves.iter().filter(|other| other.value.to_text().contains(word));
            text.matches(word).count() == 1 && elsewhere.count() == 1
        };
        let mut leaves: Vec<&Leaf> =
            self.leaves.iter().filter(|leaf| leaf.fate != Fate::Steers).collect();
        rng.shuffle(&mut leaves);
        for leaf in leaves.into_iter().filter(is_written_once).take(self.samples) {
            let word = leaf.value.as_str().unwrap();
            let after =
                self.with_text(&path, &text.replace(word, &format!("{}{word}", rng.lowercase())));
            assert!(
                self.agrees(leaf, after),
                "{}: {word:?} is not {:?}",
                path.display(),
                leaf.fate
            );
            self.changes += 1;
        }

        let has_prose = self.suite.config.text.contains("comments = true # the prose");
        let is_gherkin = path.extension().is_some_and(|extension| extension == "feature");
        let ignores_some =
            self.leaves.iter().any(|leaf| matches!(leaf.fate, Fate::Aside | Fate::Label));
        let has_long_texts = Document::is_yaml(&path) || text.starts_with("<?xml");
        // A line that is added to YAML or XML may become a part of any text, and in Gherkin it is a description.
        if has_prose || is_gherkin || ignores_some && has_long_texts {
            return;
        }
        let starts: Vec<usize> =
            text.match_indices('\n').map(|(at, _)| at + 1).chain([0]).collect();
        for at in rng.choose_multiple(starts, self.samples) {
            let after = self.with_text(&path, &format!("{}added\n{}", &text[..at], &text[at..]));
            let is_ignored = self
                .leaves
                .iter()
                .any(|leaf| leaf.key == "unchecked" && leaf.value == text.as_str().into());
            assert!(
                after.as_ref() != Some(&self.before) || is_ignored,
                "{}: a line at byte {at} is lost",
                path.display()
            );
            self.changes += 1;
        }
    }
}

/// Tries `files` of the files of `suite`. Returns how many values each config key has claimed in them.
fn check(
    suite: &Suite,
    files: usize,
    samples: usize,
    rng: &mut Rng,
) -> BTreeMap<(&'static str, &'static str), usize> {
    let mut claimed = BTreeMap::new();
    for file in rng.choose_multiple(&suite.files, files) {
        let mut trial = Trial::new(suite, file, samples);
        trial.change_values(rng);
        trial.change_text(&file.path, rng);
        for sidecar in suite.kinds_of(file).filter_map(|kind| kind.sidecar_of(&file.path)) {
            trial.change_text(&sidecar, rng);
        }
        assert!(
            trial.changes > 0 || trial.root.get("text").is_none(),
            "{} was not tried",
            file.path
        );
        for leaf in &trial.leaves {
            *claimed.entry((leaf.fate.as_str(), leaf.key)).or_default() += 1;
        }
    }
    claimed
}

fn written(files: &suites::Files) -> Scratch {
    let scratch = Scratch::new();
    for (path, text) in files {
        scratch.write(path, text);
    }
    scratch
}

fn check_all_of(files: &suites::Files, seed: u64) -> BTreeMap<(&'static str, &'static str), usize> {
    let scratch = written(files);
    let suite = ValidatedSuite::open(scratch.path(""), &Description::Own).unwrap();
    check(&suite, 100, 1000, &mut Rng::with_seed(seed))
}

#[test]
fn each_fate_is_true_in_random_suites_of_every_format() {
    for seed in 0..4 {
        for format in suites::FORMATS {
            let claimed = check_all_of(&suites::random(format, &mut Rng::with_seed(seed)), seed);
            let fates: BTreeSet<&str> = claimed.keys().map(|(fate, _)| *fate).collect();
            assert!(fates.contains("sent") && fates.contains("compared"), "{format}: {claimed:?}");
        }
    }
}

#[test]
fn each_key_gives_the_fate_that_it_should() {
    for (expected, files) in suites::with_every_key() {
        let claimed = check_all_of(&files, 0);
        let told: Vec<String> =
            claimed.iter().map(|((fate, key), count)| format!("{count} {fate} {key}")).collect();
        assert_eq!(told.join(", "), expected, "{}", files[0].1);
    }
}

#[test]
fn each_slip_leaves_its_own_value_unused_and_no_other() {
    for (expected, files) in suites::with_one_slip() {
        let scratch = written(&files);
        let suite = ValidatedSuite::open(scratch.path(""), &Description::Own).unwrap();
        let problems = suite.explain(&suite.files[0], &()).problems;
        let told: Vec<String> = problems.0.iter().map(|problem| problem.headline()).collect();
        assert!(told.len() == 1 && told[0].contains(expected), "{expected}: {told:?}");
    }
}

#[test]
#[ignore = "it needs the public suites, in $CONFORMKIT_SUITES"]
fn each_fate_is_true_in_samples_of_each_public_suite() {
    let suites = std::env::var("CONFORMKIT_SUITES").expect("CONFORMKIT_SUITES is not set");
    for (preset, _) in presets::ALL.iter().filter(|(name, _)| *name != "envelope") {
        let folder = preset.trim_end_matches("-encoder").trim_end_matches("-1.1");
        let scratch = Scratch::new();
        scratch.copy_from(&format!("{suites}/{folder}"));
        let suite =
            ValidatedSuite::open(scratch.path(""), &Description::Preset((*preset).to_owned()))
                .unwrap();
        let claimed = check(&suite, 6, 12, &mut Rng::with_seed(23));
        assert!(claimed.keys().any(|(fate, _)| *fate == "sent"), "{preset}: {claimed:?}");
    }
}
