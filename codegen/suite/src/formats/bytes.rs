//! `format = "bytes"`: the file is one case, of `path`, `base64`, `text` and `sidecar`.

use std::path::Path;

use super::Contents;
use crate::exact::Value;
use crate::{Document, ErrorCode, Problem, files};

pub(super) fn read(root: &Path, path: &str, sidecar: Option<String>) -> Result<Contents, Problem> {
    let bytes = files::read_bytes(&root.join(path))?;
    let mut members =
        vec![("path", path.into()), ("base64", data_encoding::BASE64.encode(&bytes).into())];
    members.extend(String::from_utf8(bytes).ok().map(|text| ("text", text.into())));
    if let Some(sidecar) = sidecar {
        members.push(("sidecar", read_sidecar(&root.join(sidecar))?));
    }
    let case = Value::object(members);
    let source = case.canonical();
    Ok(Contents::whole(case.into(), source))
}

/// Text is taken as it is, like the file beside it: its line ends may be what the case is about.
fn read_sidecar(file: &Path) -> Result<Value, Problem> {
    let is_json = file.extension().is_some_and(|found| found.eq_ignore_ascii_case("json"));
    if !file.is_file() {
        Err(ErrorCode::MissingFile.because(format!("its sidecar {} is missing", file.display())))
    } else if is_json || Document::is_yaml(file) {
        Ok(Document::read(file)?.value)
    } else {
        Ok(files::read_verbatim(file)?.into())
    }
}
