//! The last line of an output is a comment with a digest of the rest, by which an edit is noticed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

/// What stands before and after the digest in a comment of some language.
pub(super) struct Comment(pub &'static str, pub &'static str);

pub(super) const MARKUP: Comment = Comment("<!-- conformkit ", " -->");
/// This defines a link that nothing uses, and so shows on no page.
pub(super) const MARKDOWN: Comment = Comment("[conformkit]: #", "");

/// Whether a file is as conformkit wrote it.
#[derive(Debug, PartialEq)]
pub(super) enum Seal {
    Missing,
    Broken,
    Intact,
}

/// A digest of all but white space and a byte order mark, as git and editors change those unasked.
#[derive(Default)]
struct Contents(Sha256);

impl Contents {
    fn add(&mut self, bytes: &[u8]) {
        bytes.split(u8::is_ascii_whitespace).for_each(|word| self.0.update(word));
    }
}

struct Sealing<'a> {
    out: &'a mut dyn Write,
    contents: Contents,
}

impl Write for Sealing<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.contents.add(bytes);
        self.out.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

impl Comment {
    fn line_for(&self, contents: Contents) -> String {
        let digest = data_encoding::HEXLOWER.encode(&contents.0.finalize()[..8]);
        format!("{}{digest}{}", self.0, self.1)
    }

    /// Writes what `write` does, and then its seal.
    pub(super) fn write_sealed(
        &self,
        out: &mut dyn Write,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut sealing = Sealing { out, contents: Contents::default() };
        write(&mut sealing)?;
        writeln!(sealing.out, "\n{}", self.line_for(sealing.contents))
    }

    pub(super) fn seal_of_file(&self, path: &Path) -> io::Result<Seal> {
        self.seal_of(BufReader::new(File::open(path)?))
    }

    fn seal_of(&self, text: impl BufRead) -> io::Result<Seal> {
        let mut contents = Contents::default();
        let mut lines = text.split(b'\n');
        while let Some(line) = lines.next().transpose()? {
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            if line.starts_with(self.0.as_bytes()) {
                let is_last = lines.all(|rest| rest.is_ok_and(|rest| rest.trim_ascii().is_empty()));
                let is_intact = is_last && line == self.line_for(contents).as_bytes();
                return Ok(if is_intact { Seal::Intact } else { Seal::Broken });
            }
            contents.add(line);
        }
        Ok(Seal::Missing)
    }
}

#[test]
fn only_an_edit_breaks_a_seal() {
    let mut written = Vec::new();
    MARKUP.write_sealed(&mut written, |out| out.write_all(b"<a>\n b</a>\n")).unwrap();
    let written = String::from_utf8(written).unwrap();
    let seal = |text: String| MARKUP.seal_of(text.as_bytes()).unwrap();
    assert_eq!(seal(format!("\u{feff}{}", written.replace('\n', "\r\n"))), Seal::Intact);
    assert_eq!(seal(written.replace('b', "c")), Seal::Broken);
    assert_eq!(seal(written + "note"), Seal::Broken);
    assert_eq!(seal("<a/>".to_owned()), Seal::Missing);
}
