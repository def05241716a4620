//! `format = "bytes"`: the whole file is one case.
//!
//! The case has the fields `path` and `base64`. It also has `text` if the file is UTF-8, and
//! `sidecar` if the table pairs each file with another that holds its expectation.

use std::path::Path;

use super::Contents;
use crate::config::FileReading;
use crate::document::Relations;
use crate::exact::Value;
use crate::{Document, ErrorCode, Problem, files};

// The numbers of the fields among the values of the document. The case itself is value 0.
const PATH_NUMBER: usize = 1;
const BASE64_NUMBER: usize = 2;
const TEXT_NUMBER: usize = 3;

/// Reads the file at `path`, and the one at `sidecar`, both within the suite at `root`.
pub(super) fn read(root: &Path, path: &str, sidecar: Option<String>) -> Result<Contents, Problem> {
    let bytes = files::read_bytes(&root.join(path))?;
    let mut members =
        vec![("path", path.into()), ("base64", data_encoding::BASE64.encode(&bytes).into())];
    let mut relations = Relations { about_the_file: vec![PATH_NUMBER], ..Relations::default() };
    if let Ok(text) = String::from_utf8(bytes) {
        members.push(("text", text.into()));
        // Both fields hold the same bytes, so it is enough to use either.
        relations.twins = Some((BASE64_NUMBER, TEXT_NUMBER));
    }
    if let Some(sidecar) = sidecar {
        members.push(("sidecar", read_sidecar(root, &sidecar, path)?));
    }

    let case = Value::object(members);
    let source = case.canonical();
    let mut document = Document::from(case);
    document.relations = relations;
    Ok(Contents::whole(document, source))
}

/// Reads the `sidecar` of the file at `owner`. Its extension says whether it is data or text.
fn read_sidecar(root: &Path, sidecar: &str, owner: &str) -> Result<Value, Problem> {
    if sidecar == owner {
        return Err(ErrorCode::UnusableConfig.because("`sidecar` names this very file"));
    }
    if files::stays_inside(owner) && !files::stays_inside(sidecar) {
        let message = format!("its sidecar {sidecar} is outside the suite");
        return Err(ErrorCode::UnsafePath.because(message));
    }

    let file = root.join(sidecar);
    if !file.is_file() {
        let message = format!("its sidecar {} is missing", file.display());
        return Err(ErrorCode::MissingFile.because(message));
    }
    FileReading::by_extension(&file).read(&file, false)
}
