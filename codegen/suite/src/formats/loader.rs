//! `loader = [COMMAND...]`: a program of the suite's own prints the file as JSON.

use std::path::Path;
use std::process::Stdio;

use super::Contents;
use crate::config::Command;
use crate::exact;
use crate::limits::MAX_VALUES;
use crate::{ErrorCode, Problem};

pub(super) fn read(command: &Command, path: &str) -> Result<Contents, Problem> {
    let failed = |reason: String| {
        ErrorCode::CommandFailed.because(format!("the loader `{}` {reason}", command.program()))
    };
    let output = (command.to_process().arg(Path::new(".").join(path)).stdin(Stdio::null()))
        .output()
        .map_err(|error| failed(format!("cannot start: {error}")))?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(failed(format!("ended with {}\n{stderr}", output.status)));
    }
    let text = String::from_utf8(output.stdout)
        .map_err(|_| failed("printed text that is not UTF-8".to_owned()))?;
    let value = exact::parse_within(&text, MAX_VALUES)
        .map_err(|error| failed(format!("did not print JSON: {error}")))?;
    let source = value.to_string();
    Ok(Contents::whole(value.into(), source))
}
