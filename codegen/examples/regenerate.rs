//! `cargo codegen [--check | --verbose]`: rewrites this repository's generated files.
//!
//! It is an example of this package, and not a second binary, so that it runs while the root
//! crate does not build.

use std::path::Path;
use std::process::ExitCode;

use conformkit_codegen::Generator;
use conformkit_codegen::internal::error_codes_file;
use conformkit_suite::config::Config;
use conformkit_suite::{ErrorCode, Problems, files};

/// Schemas, each with its copy. A published package can include only the files in its own folder.
const COPIES: [(&str, &str); 4] = [
    ("schema/fixture.schema.json", "crates/schemas/src/envelope.schema.json"),
    ("schema/error-codes.schema.json", "codegen/src/types_crate/formats/error-codes.schema.json"),
    ("schema/manifest.schema.json", "codegen/src/types_crate/formats/manifest.schema.json"),
    ("schema/report.schema.json", "codegen/src/types_crate/formats/report.schema.json"),
];

/// Writes every generated file or, with `only_check`, fails if any would change.
fn regenerate(only_check: bool, is_verbose: bool) -> Result<(), Problems> {
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))
        .map_err(|error| ErrorCode::NoSuite.because(error))?;

    // Everything is worked out before anything is written.
    let plans = [
        Generator::schemas("schema").out("generated/schema").lock_only().plan(&())?,
        Generator::suite("conformance").out("generated/conformance").plan(&())?,
    ];
    let codes =
        error_codes_file("conformance".as_ref(), "crates/suite/src/error_codes.rs".as_ref())?;

    for plan in plans {
        println!("{}", plan.carry_out(only_check, is_verbose)?);
    }

    let mut single_files = vec![
        ("docs/conformkit.schema.json", format!("{:#}\n", Config::json_schema())),
        ("crates/harness/src/types.rs", Generator::schemas("schema").types_source()?),
    ];
    for (original, copy) in COPIES {
        single_files.push((copy, files::read_text(original.as_ref())?));
    }
    for (path, text) in single_files {
        if files::read_text(path.as_ref()).is_ok_and(|stored| stored == text) {
            continue;
        }
        if !only_check {
            files::write_atomically(path.as_ref(), text)?;
            println!("wrote {path}");
        } else {
            let problem =
                ErrorCode::GeneratedFileDiffers.because("the file is not what would be generated");
            return Err(problem.in_file(path).into());
        }
    }

    if only_check { codes.check().fail_or(()) } else { codes.write().map(drop) }
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.as_slice() {
        [] => regenerate(false, false),
        [flag] if flag == "--verbose" => regenerate(false, true),
        [flag] if flag == "--check" => regenerate(true, false),
        _ => Err(ErrorCode::UnusableCall
            .because("usage: cargo codegen [--check | --verbose]")
            .into()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(problems) => {
            eprintln!("{problems}");
            problems.exit_status().into()
        }
    }
}
