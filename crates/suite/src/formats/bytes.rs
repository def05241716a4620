//! `format = "bytes"`: the file is one case, of `path`, `base64`, `text` and `sidecar`.

use std::path::Path;

use super::Contents;
use crate::config::FileReading;
use crate::document::Relations;
use crate::exact::Value;
use crate::{Document, ErrorCode, Problem, files};

pub(super) fn read(root: &Path, path: &str, sidecar: Option<String>) -> Result<Contents, Problem> {
    let bytes = files::read_bytes(&root.join(path))?;
    let mut members =
        vec![("path", path.into()), ("base64", data_encoding::BASE64.encode(&bytes).into())];
    members.extend(String::from_utf8(bytes).ok().map(|text| ("text", text.into())));
    // The case itself is value 0, and these members follow it.
    let twins = (members.len() == 3).then_some((2, 3));
    let relations = Relations { about_the_file: vec![1], twins, ..Relations::default() };
    if let Some(sidecar) = sidecar {
        if sidecar == path {
            return Err(ErrorCode::UnusableConfig.because("`sidecar` names this very file"));
        } else if files::stays_inside(path) && !files::stays_inside(&sidecar) {
            let message = format!("its sidecar {sidecar} is outside the suite");
            return Err(ErrorCode::UnsafePath.because(message));
        }
        members.push(("sidecar", read_sidecar(root, &sidecar)?));
    }
    let case = Value::object(members);
    let source = case.canonical();
    let mut document = Document::from(case);
    document.relations = relations;
    Ok(Contents::whole(document, source))
}

fn read_sidecar(root: &Path, path: &str) -> Result<Value, Problem> {
    let file = root.join(path);
    if !file.is_file() {
        let message = format!("its sidecar {} is missing", file.display());
        return Err(ErrorCode::MissingFile.because(message));
    }
    FileReading::by_extension(&file).read(&file, false)
}
