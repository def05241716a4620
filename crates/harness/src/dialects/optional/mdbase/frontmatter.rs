//! Reads the frontmatter of a Markdown file: the YAML between two lines of `---` at its start.

use conformkit_suite::{Document, Pointer};

use crate::{Map, Value};

/// The two parts of a Markdown file, with LF line ends.
pub(super) struct Markdown {
    /// The frontmatter as it is written, without its fences. It is empty if the file has none.
    pub yaml: String,
    pub body: String,
}

impl Markdown {
    pub(super) fn split(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let mut fences = (0..lines.len()).filter(|index| lines[*index].trim_end() == "---");

        if fences.next() == Some(0)
            && let Some(end) = fences.next()
        {
            return Self { yaml: lines[1..end].concat(), body: lines[end + 1..].concat() };
        }
        Self { yaml: String::new(), body: text }
    }

    /// The parsed frontmatter, or `None` if it is not YAML. Empty frontmatter is an empty object.
    pub(super) fn frontmatter(&self) -> Option<Value> {
        match Document::parse(&self.yaml, true).ok()?.value {
            Value::Null => Some(Value::Object(Map::default())),
            value => Some(value),
        }
    }

    /// Whether the field `name` is written with nothing after its colon.
    pub(super) fn has_bare_key(&self, name: &str) -> bool {
        self.yaml.lines().any(|line| line.trim_end().strip_suffix(':') == Some(name))
    }

    /// Turns an unquoted `yes`, `no`, `on` or `off` in the parsed `frontmatter` into a boolean,
    /// wherever `want` has a boolean. The reference runner reads files as YAML 1.1, in which those
    /// words are booleans, and fixtures rely on that.
    pub(super) fn read_yaml_1_1_booleans(&self, frontmatter: &mut Value, want: &Value) {
        for (name, _) in want.children().filter(|(_, wanted)| matches!(wanted, Value::Bool(_))) {
            let spelling =
                self.yaml.lines().find_map(|line| line.strip_prefix(&*name)?.strip_prefix(':'));
            let flag = match spelling.unwrap_or_default().trim().to_lowercase().as_str() {
                "yes" | "on" => true,
                "no" | "off" => false,
                _ => continue,
            };
            Pointer::of([name]).set(frontmatter, flag.into());
        }
    }
}
