//! Sidecars: with `format = "bytes"` a whole file is one input, and a second file, its sidecar,
//! holds the expectation.

use std::path::Path;

use crate::template::Hole;
use crate::{FileName, Template, files};

/// How the path of a sidecar follows from the path of the input file.
#[derive(Debug, PartialEq)]
pub enum Sidecar {
    /// The sidecar has the same path as the input file, but with this extension.
    Extension(String),
    /// The sidecar is at this path, whose holes are parts of the input file's path.
    Path(Template),
}

impl Sidecar {
    /// Reads the key `sidecar`, which is a path if it has holes, and otherwise an extension.
    pub(super) fn lower(template: &Template) -> Result<Self, &'static str> {
        let Some(text) = template.literal() else {
            if !template.holes().all(|hole| matches!(hole, Hole::File(_))) {
                return Err("the holes of `sidecar` are parts of the path, such as {file.stem}");
            }
            return Ok(Self::Path(template.clone()));
        };

        let extension = text.trim_start_matches('.');
        if extension.is_empty() || extension.contains(['/', '\\', '\0']) {
            return Err("`sidecar` is an extension, such as \"json\", \
                        or a path with a hole, such as \"expected/{file.stem}.json\"");
        }
        Ok(Self::Extension(extension.to_owned()))
    }

    /// The path of the sidecar of `file`.
    pub(super) fn path_for(&self, file: FileName<'_>) -> String {
        match self {
            Self::Extension(extension) => {
                files::slashed(&Path::new(file.path).with_extension(extension))
            }
            Self::Path(template) => {
                let path = template.fill_from(file);
                files::simplified(&path).unwrap_or(path)
            }
        }
    }
}
