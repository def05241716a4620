//! Reads files, within the limits on their size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::limits::MAX_FILE_BYTES;
use crate::{ErrorCode, Problem};

pub(super) const BYTE_ORDER_MARK: char = '\u{feff}';

/// Reads the bytes of a file, which must be within the usual size limit.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Problem> {
    read_bytes_within(path, MAX_FILE_BYTES)
}

/// Like [`read_bytes`], for a kind of file with a limit of its own.
pub fn read_bytes_within(path: &Path, limit: usize) -> Result<Vec<u8>, Problem> {
    let unreadable = |error: io::Error| ErrorCode::UnreadableFile.because(error).in_file(path);
    let too_large = || {
        let message = format!("the file is larger than the limit of {} MiB", limit >> 20);
        ErrorCode::LimitExceeded.because(message).in_file(path)
    };

    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    if size > limit as u64 {
        return Err(too_large());
    }

    // A pipe or a device reports no size, so the limit is checked again while reading.
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > limit {
        return Err(too_large());
    }
    Ok(bytes)
}

/// Reads the text of a UTF-8 file, without a byte order mark and with LF line ends.
pub fn read_text(path: &Path) -> Result<String, Problem> {
    read_text_within(path, MAX_FILE_BYTES)
}

/// Like [`read_text`], for a kind of file with a limit of its own.
pub fn read_text_within(path: &Path, limit: usize) -> Result<String, Problem> {
    let bytes = read_bytes_within(path, limit)?;
    Ok(normalized(decode_utf8(bytes, path)?))
}

/// Like [`read_text`], for a file in which a CR may be data. A CR before an LF is removed only if
/// every line ends that way.
pub(crate) fn read_text_keeping_cr(path: &Path) -> Result<String, Problem> {
    let text = read_verbatim(path)?;
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text);
    let is_crlf = text.match_indices('\n').all(|(offset, _)| text[..offset].ends_with('\r'));
    Ok(if is_crlf { text.replace("\r\n", "\n") } else { text.to_owned() })
}

/// Reads the text of a UTF-8 file, exactly as it is.
pub fn read_verbatim(path: &Path) -> Result<String, Problem> {
    decode_utf8(read_bytes(path)?, path)
}

/// Returns `text` without a byte order mark, and with LF line ends.
pub(super) fn normalized(mut text: String) -> String {
    if text.starts_with(BYTE_ORDER_MARK) {
        text.remove(0);
    }
    if text.contains('\r') { text.replace("\r\n", "\n") } else { text }
}

/// Decodes the `bytes` of the file at `path`. An error names the line of the first invalid byte.
fn decode_utf8(bytes: Vec<u8>, path: &Path) -> Result<String, Problem> {
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.iter().filter(|byte| **byte == b'\n').count() as u32 + 1;
        ErrorCode::UnreadableFile.because("the text is not UTF-8").in_file(path).on_line(line)
    })
}
