//! conformkit's own suite, through its own generated tests.

use conformkit::internal::{Baseline, Ledger, Mode};
use conformkit::internal::{Verdict, differences, holds, judge};
use conformkit::{Hello, Map, Problems, Reply, Value};
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::cases::{Case, Expect};
use conformkit_suite::config::{Check, Description};
use conformkit_suite::files;
use conformkit_suite::scan::Scan;
use fixtures::{CompareInput, ExtractInput, ManifestInput, OutcomeInput};

conformkit::tests!(Runner);

struct Runner;

/// Writes a suite, and reads it as a run would. Returns its cases and what is wrong with it.
fn read_suite(
    table: Option<Vec<String>>,
    contents: Map,
) -> Result<(Vec<Case>, Problems), Problems> {
    let folder = tempfile::tempdir().unwrap();
    let config = table.map(|lines| format!("[[fixtures]]\nkind = \"k\"\n{}", lines.join("\n")));
    for (path, content) in
        contents.into_iter().chain(config.map(|text| ("conformkit.toml".to_owned(), text.into())))
    {
        files::write_atomically(&folder.path().join(path), &*content.to_text())?;
    }
    let suite = ValidatedSuite::open(folder.path(), &Description::Own)?;
    let mut cases = Vec::new();
    let findings = Scan::whole(&suite, &(), |case| cases.push(case.clone()))?;
    Ok((cases, findings.problems()))
}

fn found(case: &Case) -> Value {
    let wants: Vec<Value> = case
        .steps
        .iter()
        .flat_map(|step| &step.wants)
        .filter(|want| !want.check.is_implied)
        .map(|want| Value::clone(&want.value))
        .collect();
    let verdict = match case.steps[0].expect {
        _ if case.is_skipped => Some("skip"),
        Expect::Reject => Some("reject"),
        Expect::Either => Some("either"),
        Expect::Accept | Expect::Unstated => None,
    };
    let members = [
        ("id", Some(case.id.as_str().into())),
        ("requests", Some(case.runs().map(|run| run.input.to_string()).collect())),
        ("kind", Some(&*case.origin.kind_name).filter(|kind| *kind != "k").map(Value::from)),
        ("wants", (!wants.is_empty()).then_some(Value::Array(wants))),
        ("verdict", verdict.map(Value::from)),
        ("tags", (!case.tags.is_empty()).then(|| case.tags.iter().cloned().collect())),
    ];
    Value::object(members.into_iter().filter_map(|(name, value)| Some((name, value?))))
}

impl fixtures::Implementation for Runner {
    fn compare(&mut self, input: CompareInput) -> Reply {
        let mut options = serde_json::to_value(input.check.unwrap_or_default()).unwrap();
        options["want"] = "".into();
        let check: Check = serde_json::from_value(options).unwrap();
        let verdict = holds(&check, &input.want, &input.got);
        assert_eq!(differences(&check, &input.want, Some(&input.got)).is_empty(), verdict);
        Reply::output(verdict)
    }

    fn extract(&mut self, input: ExtractInput) -> Reply {
        match read_suite(input.table, input.files) {
            Ok((cases, problems)) if problems.is_empty() => {
                Reply::output(cases.iter().map(found).collect::<Vec<_>>())
            }
            Ok((_, problems)) | Err(problems) => Reply::error(problems.0[0].code, problems),
        }
    }

    fn manifest(&mut self, input: ManifestInput) -> Reply {
        let problems = read_suite(None, input.files)
            .map_or_else(|problems| problems, |(_, problems)| problems);
        Reply::output(problems.0.iter().map(|problem| problem.code.code()).collect::<Vec<_>>())
    }

    fn outcome(&mut self, mut input: OutcomeInput) -> Reply {
        input.table.push("files = [\"c.json\"]".to_owned());
        let mut files = Map::default();
        files.insert("c.json".to_owned(), Value::Object(input.case));
        let case = read_suite(Some(input.table), files).unwrap().0.remove(0);
        let replies = input.replies.into_iter().map(|mut reply| {
            reply.insert("seq".to_owned(), 0.into());
            Reply::from_wire(conformkit::exact::Tape::of(&Value::Object(reply)).root())
                .unwrap()
                .1
                .unwrap()
        });
        let hello = Hello { features: input.features, ..Hello::default() };
        let verdict = if case.is_skipped {
            Verdict::Skipped
        } else {
            judge(&case, &replies.collect::<Vec<_>>(), &hello)
        };
        let baseline = input.baseline.map(|lines| {
            Baseline::parse(lines.join("\n"), "b.toml".as_ref(), Mode::Check).unwrap()
        });
        let judged = Ledger::new(&baseline.unwrap_or_default()).enter(&case, verdict);
        let code = judged.failure.map(|failure| ("code", failure.code.code().into()));
        Reply::output(Value::object(
            [("outcome", judged.outcome.as_str().into())].into_iter().chain(code),
        ))
    }
}

#[test]
fn the_suite_version_is_the_manifests() {
    let manifest: conformkit::types::manifest::Root =
        serde_json::from_str(include_str!("../conformance/manifest.json")).unwrap();
    assert_eq!(fixtures::SUITE_VERSION, manifest.suite_version);
    let tiers: std::collections::BTreeSet<_> =
        manifest.files.iter().map(|entry| entry.tier.as_str()).collect();
    assert_eq!(tiers, ["core", "full"].into());
}

#[test]
fn the_codes_in_use_are_those_of_the_registry() {
    let registry: conformkit::types::error_codes::Root =
        serde_json::from_str(include_str!("../conformance/error-codes.json")).unwrap();
    let registered: Vec<_> = registry
        .codes
        .iter()
        .map(|entry| (entry.code.as_str(), entry.help.as_deref().unwrap()))
        .collect();
    assert_eq!(
        conformkit::ErrorCode::ALL
            .iter()
            .map(|code| (code.code(), code.help()))
            .collect::<Vec<_>>(),
        registered
    );
}

#[test]
fn a_file_has_a_typed_loader() {
    let file = fixtures::load::compare::numbers().unwrap();
    assert_eq!(file.cases[0].got.to_string(), "1.0");
}
