//! `pack` and `verify`.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::{Scratch, adapter, sums};

/// A suite whose case `n13` the adapter gets wrong, and an honest report of that.
fn claimed() -> Scratch {
    let scratch = Scratch::with_many_sums(20);
    scratch.write("conformance/CHANGELOG.md", "# Changes\n").write("conformance/.env", "SECRET=1");
    scratch.run("generate").exits(0);
    scratch.run(&format!("run {} --full-report=r.json", adapter("wrong"))).exits(1);
    scratch
}

fn as_a_pass(report: &mut Value) {
    report["cases"][13]["outcome"] = "passed".into();
    report["cases"][13].as_object_mut().unwrap().remove("failure");
    (report["summary"]["passed"], report["summary"]["failed"]) = (20.into(), 0.into());
    (report["tiers"][0]["passed"], report["tiers"][0]["reached"]) = (20.into(), true.into());
}

#[test]
fn an_honest_claim_verifies_and_says_how() {
    let scratch = claimed();
    scratch.run("verify r.json conformance").exits(0).says(&["were not run again", "not reached"]);
    scratch
        .run(&format!("verify r.json conformance {}", adapter("wrong")))
        .exits(0)
        .says(&["ran its 20 cases again"]);
    scratch.write(
        "conformance/sums.json",
        format!("\u{feff}{}", scratch.read("conformance/sums.json").replace('\n', "\r\n")),
    );
    scratch.run("verify r.json conformance").exits(0);
}

#[test]
fn a_changed_report_or_suite_is_rejected() {
    type Forge = fn(&mut Value);
    let forgeries: [(Forge, &str); 7] = [
        (
            |report| report["summary"]["passed"] = 20.into(),
            "summary/passed is 20, and should be 19",
        ),
        (
            |report| drop(report["cases"].as_array_mut().unwrap().remove(13)),
            "sums.json::n13 is missing",
        ),
        (
            |report| report["cases"][13] = report["cases"][0].clone(),
            "sums.json::n0 appears more than once",
        ),
        (
            |report| {
                report["cases"][13] =
                    json!({"id": "sums.json::n13", "outcome": "skipped", "tier": "core"})
            },
            "cannot have the outcome skipped",
        ),
        (|report| report["cases"][13]["tier"] = "other".into(), "is in the tier core"),
        (|report| report["tiers"][0]["reached"] = true.into(), "tiers/0"),
        (|report| report["partial"] = true.into(), "did not finish"),
    ];
    let scratch = claimed();
    for (forge, said) in forgeries {
        let mut report = scratch.json("r.json");
        forge(&mut report);
        scratch
            .write("forged.json", report.to_string())
            .run("verify forged.json conformance")
            .exits(1)
            .says(&[said]);
    }
    scratch.write("forged.json", "{}").run("verify forged.json conformance").exits(2);
    scratch
        .write("conformance/conformkit.toml", "operations = [\"sum\"]")
        .run("verify r.json conformance")
        .exits(1)
        .says(&["suite/digest"]);
    claimed()
        .edit("conformance/sums.json", "\"expect\": 14", "\"expect\": 15")
        .run("verify r.json conformance")
        .exits(1)
        .says(&["suite/digest"]);
}

#[test]
fn a_failure_rewritten_as_a_pass_takes_a_rerun_to_catch() {
    let scratch = claimed();
    let mut report = scratch.json("r.json");
    as_a_pass(&mut report);
    scratch
        .write("forged.json", report.to_string())
        .run("verify forged.json conformance")
        .exits(0)
        .says(&["taken on trust"]);
    scratch
        .run(&format!("verify forged.json conformance {}", adapter("wrong")))
        .exits(1)
        .says(&["sums.json::n13 is passed in the report, and failed when run again"]);
}

#[test]
fn a_filter_or_a_known_failure_reaches_no_tier() {
    let scratch = claimed();
    for options in ["--grep n0", "--baseline b.toml --update-baseline"] {
        scratch.run(&format!("run {} {options} --full-report=r.json", adapter("wrong"))).exits(0);
        assert_eq!(scratch.json("r.json")["tiers"][0]["reached"], false);
    }
    scratch.run(&format!("verify r.json conformance {}", adapter("wrong"))).exits(0);
}

#[test]
fn an_archive_is_reproducible_and_stands_for_its_suite() {
    let scratch = claimed();
    let other = claimed();
    let packed = [&scratch, &other].map(|scratch| {
        scratch.run("pack --out s.zip").exits(0);
        std::fs::read(scratch.path("s.zip")).unwrap()
    });
    assert_eq!(packed[0], packed[1]);
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(&packed[0])).unwrap();
    let names: Vec<_> = (0..zip.len())
        .map(|index| String::from_utf8_lossy(zip.by_index(index).unwrap().name_raw()).into_owned())
        .collect();
    assert_eq!(names, ["CHANGELOG.md", "manifest.json", "sums.json", "SHA256SUMS"]);
    scratch.run("check s.zip").exits(0);
    scratch.run("verify r.json s.zip").exits(0);
    scratch
        .run(&format!("run s.zip {} --full-report=z.json", adapter("wrong")))
        .exits(1)
        .says(&["s.zip/sums.json:15", "--suite s.zip"]);
    assert_eq!(scratch.read("z.json"), scratch.read("r.json"));

    scratch.edit("conformance/sums.json", "\"n1\"", "\"fresh\"").edit(
        "conformance/sums.json",
        "\"expect\": 3}",
        "\"expect\": 4}",
    );
    let draft = scratch.run("pack --since s.zip").exits(0).stdout;
    assert!(draft.contains("### Added\n\n- sums.json::fresh\n\n### Removed\n\n- sums.json::n1\n\n### Changed\n\n- sums.json::n2\n\n"), "{draft}");
    scratch
        .edit("conformance/sums.json", "\"fresh\"", "\"n0\"")
        .run("pack --out s.zip")
        .exits(3)
        .says(&["CK-3030"]);
    assert_eq!(std::fs::read(scratch.path("s.zip")).unwrap(), packed[0]);
}

#[test]
fn a_change_to_what_is_sent_or_to_an_asset_is_in_the_changelog() {
    let table = "assets = [\"remote.txt\"]\n[[fixtures]]\nkind = \"k\"\nfiles = [\"a.json\"]\ninput = [\"/a\"]\nfails = \"@\"\nruns = [{ mode = 1 }]\nchunks = { at = \"/a\", sizes = [1] }";
    for (file, from, to, changed) in [
        ("conformkit.toml", "mode = 1", "mode = 2", "- a.json"),
        ("conformkit.toml", "sizes = [1]", "sizes = [2]", "- a.json"),
        ("conformkit.toml", "assets", "interface = \"bare\"\nassets", "- a.json"),
        ("remote.txt", "old", "new", "- the asset remote.txt"),
    ] {
        let scratch = Scratch::new();
        scratch.write("conformance/conformkit.toml", table).write("conformance/remote.txt", "old");
        scratch.write("conformance/a.json", r#"{"a": "abc"}"#).run("pack --out s.zip").exits(0);
        scratch.run("pack --since s.zip").says(&["No case was added"]);
        scratch.edit(&format!("conformance/{file}"), from, to);
        scratch.run("pack --since s.zip").exits(0).says(&[&format!("### Changed\n\n{changed}")]);
    }
}

#[test]
fn a_run_that_failed_as_a_whole_reaches_no_tier() {
    let scratch = Scratch::with_sums();
    scratch.run(&format!("run {} --full-report=r.json", adapter("finally abort"))).exits(1);
    let mut report = scratch.json("r.json");
    assert_eq!(
        (&report["summary"]["passed"], &report["tiers"][0]["reached"]),
        (&3.into(), &false.into())
    );
    report["tiers"][0]["reached"] = true.into();
    scratch.write("r.json", report.to_string()).run("verify r.json conformance").exits(1);
}

#[test]
fn links_inside_an_archive_are_followed_and_its_assets_are_found() {
    let scratch = Scratch::new();
    let zipped = |links: &[(&str, &str)]| {
        let mut zip = zip::ZipWriter::new(std::fs::File::create(scratch.path("s.zip")).unwrap());
        let options = zip::write::SimpleFileOptions::default();
        for (name, text) in
            [("s/v1/a.json", sums(&[("a", 1, 1, 2)])), ("s/reply.txt", r#""output": 2"#.into())]
        {
            zip.start_file(name, options).unwrap();
            zip.write_all(text.as_bytes()).unwrap();
        }
        links.iter().for_each(|(name, target)| zip.add_symlink(name, target, options).unwrap());
        zip.finish().unwrap();
        scratch.run("list s.zip")
    };
    zipped(&[("s/a", "b"), ("s/b", "a")]).exits(2).says(&["in a circle"]);
    zipped(&[("s/out", "../../x")]).exits(2).says(&["leads out"]);
    let links =
        [("s/latest", "v1"), ("s/v1/b.json", "./a.json"), ("s/v1/up", ".."), ("s/dead", "none")];
    zipped(&links).exits(0).says(&["latest/b.json::a", "4 cases"]);
    #[cfg(unix)]
    {
        let script = r#"sed -uE "s/^.\"seq\":([0-9]+).*/{\"seq\":\1,$(cat "$CONFORMKIT_SUITE/reply.txt")}/""#;
        scratch
            .write("adapter.sh", script)
            .run("run s.zip --impl 'sh adapter.sh'")
            .exits(0)
            .says(&["4 passed"]);
    }
}

#[test]
fn an_archive_of_a_whole_repository_is_its_suite() {
    let scratch = claimed();
    let mut zip = zip::ZipWriter::new(std::fs::File::create(scratch.path("s.zip")).unwrap());
    for path in scratch.files().iter().filter(|path| *path != "s.zip") {
        zip.start_file(format!("project-1/{path}"), zip::write::SimpleFileOptions::default())
            .unwrap();
        zip.write_all(scratch.read(path).as_bytes()).unwrap();
    }
    zip.finish().unwrap();
    scratch.run("verify r.json s.zip").exits(0);
}

#[test]
fn an_archive_cannot_escape_expand_or_run_commands() {
    let sound = sums(&[("a", 1, 1, 2)]);
    let zeros = vec![0; 20 << 20];
    let commands = b"[[fixtures]]\nkind = \"k\"\nfiles = [\"a.json\"]\ninput = [\"/a\"]\nloader = [\"touch\", \"ran\"]";
    let entries: [(&str, &[u8], &str); 7] = [
        ("../escaped.json", b"{}", "leads out"),
        ("/tmp/escaped.json", b"{}", "leads out"),
        ("a\\..\\..\\escaped.json", b"{}", "leads out"),
        ("link", b"", "leads out"),
        ("zeros.bin", &zeros, "expands past"),
        ("SHA256SUMS", b"00  a.json\n", "do not match"),
        ("conformkit.toml", commands, "loader or judge command"),
    ];
    for (name, contents, said) in entries {
        let scratch = Scratch::new();
        let mut zip = zip::ZipWriter::new(std::fs::File::create(scratch.path("s.zip")).unwrap());
        let options = zip::write::SimpleFileOptions::default();
        zip.start_file("a.json", options).unwrap();
        zip.write_all(sound.as_bytes()).unwrap();
        if name == "link" {
            zip.add_symlink(name, "/etc", options).unwrap();
        } else {
            zip.start_file(name, options).unwrap();
            zip.write_all(contents).unwrap();
        }
        zip.finish().unwrap();
        scratch.run("check s.zip").exits(2).says(&["CK-2012", said]);
    }
}

#[test]
fn the_checksums_of_an_archive_count_inside_a_folder_too() {
    let sound = sums(&[("a", 1, 1, 2)]);
    for (digest, status) in [(conformkit_suite::files::digest(&sound), 0), ("00".to_owned(), 2)] {
        let scratch = Scratch::new();
        let mut zip = zip::ZipWriter::new(std::fs::File::create(scratch.path("s.zip")).unwrap());
        for (name, text) in [("s/a.json", &sound), ("s/SHA256SUMS", &format!("{digest}  a.json\n"))]
        {
            zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            std::io::Write::write_all(&mut zip, text.as_bytes()).unwrap();
        }
        zip.finish().unwrap();
        scratch.run("list s.zip").exits(status);
    }
}

#[test]
fn the_digest_has_each_sidecar_of_a_file_that_two_tables_read() {
    let scratch = Scratch::new();
    let table = |kind| {
        format!(
            "[[fixtures]]\nkind = '{kind}'\nid = '{kind}'\nfiles = ['*.in']\nformat = 'bytes'\nsidecar = '{kind}'\ncheck = [{{ want = '/sidecar' }}]\n"
        )
    };
    scratch.write("conformance/conformkit.toml", table("one") + &table("two"));
    scratch.write("conformance/a.in", "x").write("conformance/a.two", "x");
    let digests = ["y", "z"].map(|first| {
        scratch
            .write("conformance/a.one", first)
            .run(&format!("run {} --full-report=r.json", adapter("")))
            .exits(1);
        scratch.json("r.json")["suite"]["digest"].clone()
    });
    assert_ne!(digests[0], digests[1]);
}
