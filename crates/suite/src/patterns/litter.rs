//! Recognises the files and folders that tools, and not people, put into a suite.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::files;

/// Whether a tool fills `folder`. Its name tells, or a file that the tool leaves in it.
pub(super) fn is_tool_folder(folder: &Path) -> bool {
    folder.ends_with("node_modules")
        || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|marker| folder.join(marker).exists())
}

/// Whether `path` is something that git, macOS, an editor or conformkit leaves beside other files.
/// Nobody wrote it, so it cannot be a case.
pub fn is_litter(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();

    // These hold other versions of the files around them, or facts about those files.
    let of_version_control = matches!(name, b".git" | b".hg" | b".svn" | b".jj" | b".stversions");
    let of_jupyter = matches!(name, b".ipynb_checkpoints" | b".virtual_documents");
    let of_macos = matches!(name, b".DS_Store" | b"__MACOSX")
        || (name.starts_with(b"._") && has_apple_double_header(path));
    let is_emacs_lock = name.starts_with(b".#") && path.is_symlink();
    let of_conformkit = [files::LOCK_SUFFIX, files::STAGED_SUFFIX, files::OWNER_FILE]
        .iter()
        .any(|suffix| name.ends_with(suffix.as_bytes()));

    of_version_control || of_jupyter || of_macos || is_emacs_lock || of_conformkit
}

/// Whether the file starts like those in which macOS keeps the attributes of another file.
fn has_apple_double_header(path: &Path) -> bool {
    const MAGIC_NUMBER: [u8; 4] = [0, 5, 0x16, 7];
    let mut header = [0; 4];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut header));
    read.is_ok() && header == MAGIC_NUMBER
}
