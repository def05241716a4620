//! `format = "bytes"`: the file is one case, of `path`, `base64`, `text` and `sidecar`.

use std::path::Path;

use super::Contents;
use crate::config::FileReading;
use crate::exact::Value;
use crate::{ErrorCode, Problem, files};

pub(super) fn read(root: &Path, path: &str, sidecar: Option<String>) -> Result<Contents, Problem> {
    let bytes = files::read_bytes(&root.join(path))?;
    let mut members =
        vec![("path", path.into()), ("base64", data_encoding::BASE64.encode(&bytes).into())];
    members.extend(String::from_utf8(bytes).ok().map(|text| ("text", text.into())));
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
    Ok(Contents::whole(case.into(), source))
}

fn read_sidecar(root: &Path, path: &str) -> Result<Value, Problem> {
    let file = root.join(path);
    if !file.is_file() {
        let message = format!("its sidecar {} is missing", file.display());
        return Err(ErrorCode::MissingFile.because(message));
    }
    FileReading::by_extension(&file).read(&file, false)
}
