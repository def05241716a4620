//! Cargo for the crates that tests make, set up to reuse what this checkout has compiled.

use std::path::Path;
use std::process::Command;

/// Gives the crate in `folder` this checkout's versions and features of its dependencies.
pub fn join(folder: &Path) {
    let nearest = |name: &str| {
        let folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
        folders.map(|folder| folder.join(name)).find(|path| path.exists()).unwrap()
    };
    std::fs::copy(nearest("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    let manifest = folder.join("Cargo.toml");
    let own = std::fs::read_to_string(&manifest).unwrap();
    let shared = nearest("tests/shared-build");
    std::fs::write(
        manifest,
        format!("{own}\n[dev-dependencies.shared-build]\npath = {shared:?}\n"),
    )
    .unwrap();
}

pub fn cargo(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(folder);
    command.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join(".."));
    command.envs([
        ("CARGO_INCREMENTAL", "0"),
        ("CARGO_NET_OFFLINE", "true"),
        ("CARGO_PROFILE_DEV_DEBUG", "false"),
        ("CARGO_TERM_COLOR", "never"),
    ]);
    command
}
