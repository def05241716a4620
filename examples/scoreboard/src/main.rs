//! `scoreboard MANIFEST [REPORT...]`: a tool built on conformkit's exported types. For each file
//! of a suite, it prints how many cases there are and how many each report passes.

use std::error::Error;

use conformkit::types::{manifest, report};

fn table(manifest: &manifest::Root, reports: &[report::Root]) -> String {
    let names = reports.iter().map(|report| {
        report.implementation.as_ref().map_or("?", |implementation| &implementation.name)
    });
    let mut lines =
        vec![["file", "tier", "cases"].into_iter().chain(names).collect::<Vec<_>>().join("\t")];
    for file in manifest.files.iter().filter(|file| file.path != "error-codes.json") {
        let is_passed_here = |case: &&report::Case| {
            case.outcome == report::Outcome::Passed
                && case.id.split("::").next() == Some(&file.path)
        };
        let passed = reports
            .iter()
            .map(|report| format!("\t{}", report.cases.iter().filter(is_passed_here).count()));
        lines.push(format!(
            "{}\t{}\t{}{}",
            file.path,
            file.tier,
            file.case_count,
            passed.collect::<String>()
        ));
    }
    lines.join("\n")
}

fn main() -> Result<(), Box<dyn Error>> {
    let texts =
        std::env::args().skip(1).map(std::fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
    let (manifest, reports) =
        texts.split_first().ok_or("usage: scoreboard MANIFEST [REPORT...]")?;
    let reports =
        reports.iter().map(|text| serde_json::from_str(text)).collect::<Result<Vec<_>, _>>()?;
    println!("{}", table(&serde_json::from_str(manifest)?, &reports));
    Ok(())
}

#[test]
fn counts_passes_by_file() {
    let manifest =
        serde_json::from_str(include_str!("../../../conformance/manifest.json")).unwrap();
    let report = r#"{"summary": {"total": 2, "passed": 1, "failed": 1, "errored": 0, "unsupported": 0, "skipped": 0, "xfailed": 0, "xpassed": 0, "recorded": 0},
        "cases": [{"id": "compare/ignore.json::a", "outcome": "passed"}, {"id": "compare/ignore.json::b", "outcome": "failed"}]}"#;
    assert!(
        table(&manifest, &[serde_json::from_str(report).unwrap()])
            .contains("compare/ignore.json\tcore\t5\t1\n")
    );
}
