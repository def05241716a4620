//! Guards the user's files. A command may replace only an earlier output of the same kind, and only
//! if nobody has edited that since.

mod seal;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::Result;
use conformkit_suite::files::{has_contents, real_path};

use conformkit_suite::scan::manifest::MANIFEST_FILE;
use seal::{Comment, Seal};

use crate::program::report::stored::Stored;
use crate::program::report::web;
use crate::{ErrorCode, Problem};

/// Every kind of output can be recognised by this much of its start.
const HEAD_BYTES: u64 = 1 << 16;

/// The kinds of file that an option can write.
#[derive(Clone, Copy, PartialEq)]
pub enum OutputKind {
    Report,
    ReportPage,
    Gallery,
    Markdown,
    Junit,
    Badge,
}

impl OutputKind {
    fn name(self) -> &'static str {
        match self {
            Self::Report => "a report",
            Self::ReportPage => "a page of reports",
            Self::Gallery => "a gallery",
            Self::Markdown => "a summary in Markdown",
            Self::Junit => "JUnit XML",
            Self::Badge => "a badge",
        }
    }

    /// The syntax of the comment that seals this kind of file. JSON has no comments, so a report has
    /// no seal. Its schema leaves no room for notes, so there are none to lose.
    fn comment(self) -> Option<Comment> {
        match self {
            Self::Report => None,
            Self::Markdown => Some(seal::MARKDOWN),
            _ => Some(seal::MARKUP),
        }
    }

    /// Writes what `write` does, so that [`OutputKind::claim`] can later tell whether it was edited.
    pub fn write_sealed(
        self,
        out: &mut dyn Write,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        match self.comment() {
            Some(comment) => comment.write_sealed(out, write),
            None => write(out),
        }
    }

    /// Whether the file at `path`, which starts with `head`, is recognisably of this kind.
    fn recognises(self, path: &Path, head: &str) -> bool {
        let line = |number: usize| head.lines().nth(number).unwrap_or_default();
        match self {
            Self::Report => {
                (starts_like_a_report(head) && ends_like_a_report(path))
                    || Stored::read(path).is_ok()
            }
            Self::ReportPage => web::REPORT.is_start_of(head),
            Self::Gallery => web::GALLERY.is_start_of(head),
            // People write similar Markdown by hand, so a summary is recognised only by its seal.
            Self::Markdown => false,
            Self::Junit => line(1).starts_with(r#"<testsuites name="conformkit" "#),
            Self::Badge => {
                line(0).starts_with("<svg ") && line(1).ends_with(r##"rx="3" fill="#555"/>"##)
            }
        }
    }

    /// Fails unless an output of this kind may be written to `path`. An empty file, such as `mktemp`
    /// makes, may always be replaced.
    pub fn refuse_overwrite(self, path: &Path) -> Result<(), Problem> {
        // A `-` does not mean standard output here, and a shell does not expand a `~` that follows
        // the `=` of an option.
        if path == Path::new("-") || path.starts_with("~") || (path.exists() && !path.is_file()) {
            let message = "name an ordinary file, with no `~`";
            return Err(ErrorCode::UnusableCall.because(message).in_file(path));
        }
        if !has_contents(path) {
            return Ok(());
        }

        let unreadable = |error| ErrorCode::CannotWrite.because(error).in_file(path);
        let head = read_head(path).map_err(unreadable)?;
        let is_of_this_kind = self.recognises(path, head.trim_start_matches('\u{feff}'));
        let seal = match self.comment() {
            Some(comment) => comment.seal_of_file(path).map_err(unreadable)?,
            None => Seal::Missing,
        };
        let is_sealed_summary = self == Self::Markdown && seal == Seal::Intact;

        let message = if seal == Seal::Broken {
            "the file has been edited since conformkit wrote it".to_owned()
        } else if !is_of_this_kind && !is_sealed_summary {
            format!("the file is there already, and is not {} from conformkit", self.name())
        } else {
            return Ok(());
        };
        Err(ErrorCode::WouldOverwrite.because(message).in_file(path))
    }
}

/// The first [`HEAD_BYTES`] of the file at `path`.
fn read_head(path: &Path) -> io::Result<String> {
    let mut head = Vec::new();
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(String::from_utf8_lossy(&head).into_owned())
}

/// Whether `head` is the start of a report that is laid out as `run` left it. Looking only at its
/// start and its end saves reading a large report whole.
fn starts_like_a_report(head: &str) -> bool {
    let Some((before_cases, _)) = head.split_once(",\n  \"cases\": [") else { return false };
    Stored::parse(format!("{before_cases}, \"cases\": []}}")).is_ok()
}

fn ends_like_a_report(path: &Path) -> bool {
    const END: &[u8] = b"\n  ]\n}\n";
    let mut end = [0; END.len()];
    let read = File::open(path).and_then(|mut file| {
        file.seek(SeekFrom::End(-(END.len() as i64)))?;
        file.read_exact(&mut end)
    });
    read.is_ok() && end == END
}

/// Whether two paths lead to one file, which need not be there yet.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    real_path(one) == real_path(other)
}

/// Refuses an `output` that is one of a command's own `inputs`.
pub fn refuse_input(
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    output: &Path,
) -> Result<(), Problem> {
    if inputs.into_iter().any(|input| is_same_file(input.as_ref(), output)) {
        return Err(ErrorCode::WouldOverwrite
            .because("this command reads the file")
            .in_file(output));
    }
    Ok(())
}

/// Refuses an `output` that is one of the files that make up `suite`.
pub fn refuse_suite_file(suite: &ValidatedSuite, output: &Path) -> Result<(), Problem> {
    let mut inputs = vec![suite.config.file.clone(), suite.root.join(MANIFEST_FILE)];
    // Listing the fixtures takes time, and a file that does not exist is none of them.
    if output.exists() {
        let mut paths = suite.support_files()?;
        for file in &suite.files {
            paths.extend(suite.kinds_of(file).filter_map(|kind| kind.sidecar_of(&file.path)));
            paths.insert(file.path.to_string());
        }
        inputs.extend(paths.iter().map(|path| suite.place_of(path)));
    }
    refuse_input(inputs, output)
}

/// Refuses `outputs` of which two are one file.
pub fn refuse_repeats(outputs: &[&PathBuf]) -> Result<(), Problem> {
    for (index, output) in outputs.iter().enumerate() {
        if outputs[..index].iter().any(|earlier| is_same_file(earlier, output)) {
            return Err(ErrorCode::WouldOverwrite
                .because("two options name this file")
                .in_file(output));
        }
    }
    Ok(())
}
