//! The limits on how much input conformkit takes. docs/limits.md gives the reasons.

pub use crate::exact::MAX_DEPTH;

const MIB: usize = 1 << 20;

/// What one value is taken to cost in memory, besides its text, when copies are counted.
pub(crate) const BYTES_PER_VALUE: usize = 64;

/// Bytes in one fixture or schema.
pub const MAX_FILE_BYTES: usize = 128 * MIB;
/// Bytes in one file of TOML, YAML, XML or Gherkin, whose parsers take far more memory than JSON's.
pub const MAX_TEXT_BYTES: usize = 16 * MIB;
/// Values, at any depth, in one file or reply.
pub const MAX_VALUES: usize = 3_000_000;
/// Tables and lists in one file of TOML, each of which costs its parser about a kilobyte.
pub const MAX_TOML_TABLES: usize = 1_000_000;
/// Attributes of one element of XML. The parser compares each with all the others.
pub const MAX_XML_ATTRIBUTES: usize = 1000;
/// Namespaces that are in scope at one element, for the same reason.
pub const MAX_XML_NAMESPACES: usize = 100;
/// Entities that one file of XML declares. The parser searches them for each reference.
pub const MAX_XML_ENTITIES: usize = 1000;
/// Digits in a hexadecimal or octal integer of YAML. To convert them takes quadratic time.
pub const MAX_RADIX_DIGITS: usize = 10_000;
/// Cases in one file.
pub const MAX_CASES: usize = 500_000;
/// Keys that repeat an earlier one of their object, in the input of one file.
pub const MAX_REPEATED_KEYS: usize = 1000;
/// Bytes that aliases may add to one YAML file, counting 64 for each value besides its text.
pub const MAX_ALIAS_BYTES: usize = 128 * MIB;
/// Bytes that the cases of one file may copy from the values they share, counted in the same way.
pub const MAX_COPIED_BYTES: usize = 256 * MIB;
/// Bytes that `repeat` parts may add to one file.
pub const MAX_REPEAT_BYTES: usize = 64 * MIB;
/// Chunks in one run of a case.
pub const MAX_CHUNKS: usize = MIB;
/// Bytes that an adapter may write for one request.
pub const MAX_REPLY_BYTES: usize = 32 * MIB;
/// Distinct types that one schema may expand to.
pub const MAX_SHAPES: usize = 20_000;
/// Bytes in one report that is read back.
pub const MAX_REPORT_BYTES: usize = 1024 * MIB;
/// Bytes that an archive may unpack to.
pub const MAX_ARCHIVE_BYTES: u64 = 2048 * MIB as u64;
/// How many times its own size an archive may unpack to, once it has unpacked to more than 16 MiB.
pub const MAX_ARCHIVE_RATIO: u64 = 200;
/// Entries in one archive.
pub const MAX_ARCHIVE_ENTRIES: usize = 200_000;
