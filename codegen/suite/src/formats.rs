//! From a file to a [`Document`], with one module for each format. All else works on the document
//! without knowing which format it came from.

mod bytes;
#[cfg(feature = "gherkin")]
mod gherkin;
mod loader;

use std::path::Path;

use crate::config::Format;
use crate::{Document, Problem, Problems, files};

/// A file, read.
pub(crate) struct Contents {
    pub document: Document,
    /// A digest of all that the document was made from.
    pub digest: String,
    /// What is wrong with parts of the file, which the document then lacks.
    pub lost: Problems,
}

impl Contents {
    pub(crate) fn whole(document: Document, source: impl AsRef<[u8]>) -> Self {
        Self { document, digest: files::digest(source), lost: Problems::default() }
    }
}

/// Reads the file at `path` within the suite at `root`. Problems may lack the file's name.
pub(crate) fn read(format: &Format, root: &Path, path: &str) -> Result<Contents, Problem> {
    let file = root.join(path);
    match format {
        Format::ByExtension | Format::Json | Format::Yaml => {
            let text = files::read_text(&file)?;
            let document = Document::parse(&text, format.reads_as_yaml(&file) == Some(true))?;
            Ok(Contents::whole(document, text))
        }
        Format::Bytes(_) => bytes::read(root, path, format.sidecar_of(path)),
        Format::Loader(command) => loader::read(command, path),
        #[cfg(feature = "gherkin")]
        Format::Gherkin(vocabulary) => gherkin::read(
            &files::read_text_within(&file, crate::limits::MAX_TEXT_BYTES)?,
            vocabulary,
        ),
        #[cfg(not(feature = "gherkin"))]
        Format::Gherkin(_) => Err(crate::ErrorCode::UnusableConfig.because(
            "Gherkin needs the `suites` feature of both conformkit and conformkit-codegen",
        )),
    }
}
