//! Seals an output, so that a later edit is noticed. The seal is a comment on the last line, which
//! holds a digest of the rest of the file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

/// How many bytes of the digest a seal shows.
const DIGEST_BYTES: usize = 8;

/// What stands before and after the digest in a comment of some language.
pub(super) struct Comment {
    start: &'static str,
    end: &'static str,
}

pub(super) const MARKUP: Comment = Comment { start: "<!-- conformkit ", end: " -->" };
/// Markdown has no comments. This defines a link that nothing uses, and so shows on no page.
pub(super) const MARKDOWN: Comment = Comment { start: "[conformkit]: #", end: "" };

/// Whether a file is as conformkit wrote it.
#[derive(Debug, PartialEq)]
pub(super) enum Seal {
    Missing,
    Broken,
    Intact,
}

/// A digest of all but white space and a byte order mark, as git and editors change those unasked.
#[derive(Default)]
struct ContentDigest(Sha256);

impl ContentDigest {
    fn add(&mut self, bytes: &[u8]) {
        bytes.split(u8::is_ascii_whitespace).for_each(|word| self.0.update(word));
    }
}

/// A writer that takes the digest of all that passes through it.
struct Sealing<'a> {
    out: &'a mut dyn Write,
    contents: ContentDigest,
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
    /// The seal for a file with these `contents`.
    fn line_for(&self, contents: ContentDigest) -> String {
        let digest = data_encoding::HEXLOWER.encode(&contents.0.finalize()[..DIGEST_BYTES]);
        format!("{}{digest}{}", self.start, self.end)
    }

    /// Writes what `write` does, and then its seal.
    pub(super) fn write_sealed(
        &self,
        out: &mut dyn Write,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut sealing = Sealing { out, contents: ContentDigest::default() };
        write(&mut sealing)?;
        writeln!(sealing.out, "\n{}", self.line_for(sealing.contents))
    }

    pub(super) fn seal_of_file(&self, path: &Path) -> io::Result<Seal> {
        self.seal_of(BufReader::new(File::open(path)?))
    }

    /// Checks the first seal in `text`. Anything but blank lines after the seal is an edit too.
    fn seal_of(&self, text: impl BufRead) -> io::Result<Seal> {
        let mut contents = ContentDigest::default();
        let mut lines = text.split(b'\n');
        while let Some(line) = lines.next().transpose()? {
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            if line.starts_with(self.start.as_bytes()) {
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
