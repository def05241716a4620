//! Writes a form as a Python annotation.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashSet};

use conformkit_suite::exact::Value;

use super::{LINE_LENGTH, identifier};
use crate::ir::{Declaration, DeclarationId, Form, Ir, ModuleId};

/// The lower-case names that annotations use. An imported module must not hide one of them.
const BUILT_IN: [&str; 7] = ["bool", "dict", "final", "float", "int", "list", "str"];
/// Merging the lists of a union makes a union of their items, which may have lists again. For
/// recursive types that would never end, so past this many merges the items are `Any`.
pub(super) const MAX_MERGES: usize = 3;

/// Writes the annotations of one module, and notes what they need imported.
pub(super) struct Annotator<'a> {
    pub ir: &'a Ir,
    pub module: Option<ModuleId>,
    /// The names of the module's own types.
    pub own_names: HashSet<&'a str>,
    /// The declarations that do not exist yet when Python reads the annotation.
    pub pending: HashSet<DeclarationId>,
    /// The names from `typing` that the annotations have used.
    pub typing: RefCell<BTreeSet<&'static str>>,
    /// The other modules that the annotations have used.
    pub modules: RefCell<BTreeSet<ModuleId>>,
    /// Whether an annotation has named a pending declaration, since this was last reset.
    pub has_quoted_a_name: Cell<bool>,
}

/// A built-in type that holds other values. mypy finds no type for a literal among several lists,
/// or among several dicts, so those of a union are merged into one of each.
#[derive(Clone, Copy)]
enum Container {
    List,
    Dict,
}

impl Container {
    fn matches(self, form: &Form) -> bool {
        matches!((self, form), (Self::List, Form::Array(_)) | (Self::Dict, Form::Object(_)))
    }
}

/// Whether `form` is written as a `TypedDict`. An object whose listed members are all forbidden is
/// a plain `dict`.
pub(super) fn is_typed_dict(form: &Form) -> bool {
    let Form::Object(object) = form else { return false };
    object.members.iter().any(|member| member.is_required || member.form != Form::NEVER)
}

/// The options of `form`, with each alias replaced by its options. Only a `TypedDict` keeps its name.
pub(super) fn expanded<'a>(ir: &'a Ir, form: &'a Form) -> Vec<&'a Form> {
    let mut expanded = Vec::new();
    let mut seen = HashSet::new();
    let mut pending = vec![form];
    while let Some(form) = pending.pop() {
        match form {
            Form::Either(options) => pending.extend(options.iter().rev()),
            Form::Named(id) if !is_typed_dict(&ir.declarations[*id].form) => {
                if seen.insert(*id) {
                    pending.push(&ir.declarations[*id].form);
                }
            }
            plain => expanded.push(plain),
        }
    }
    expanded
}

/// What a module is called in the modules that import it.
pub(super) fn module_alias(name: &str) -> String {
    if BUILT_IN.contains(&name) { format!("{name}_") } else { identifier(name) }
}

/// The forms of the items of a list, or of the values of a dict.
pub(super) fn contents(form: &Form) -> Vec<Form> {
    match form {
        Form::Array(array) => array.prefix.iter().chain([&array.rest]).cloned().collect(),
        Form::Object(object) => vec![object.rest.clone()],
        _ => Vec::new(),
    }
}

impl Annotator<'_> {
    /// Imports `name` from `typing`, and returns what it is called here. It gets a leading `_` if
    /// one of the module's own types has that name.
    pub(super) fn typing(&self, name: &'static str) -> String {
        self.typing.borrow_mut().insert(name);
        format!("{}{name}", if self.own_names.contains(name) { "_" } else { "" })
    }

    /// `value` as an argument of `Literal`; `None` for a number that may be a float.
    pub(super) fn literal(&self, value: &Value) -> Option<String> {
        match value {
            Value::Bool(true) => Some("True".to_owned()),
            Value::Bool(false) => Some("False".to_owned()),
            Value::Number(_) if self.ir.has_whole_floats => None,
            Value::Number(number) => number.as_integer::<i128>().map(|whole| whole.to_string()),
            text => Some(text.to_string()),
        }
    }

    pub(super) fn annotation(&self, form: &Form) -> String {
        self.union(form, 0, false)
    }

    /// The annotation for the right side of an alias, which may take several lines and must not be a mere string.
    pub(super) fn alias(&self, form: &Form) -> String {
        self.union(form, 0, true)
    }

    /// The annotation of `form`. `merges` counts the merged containers that it is within.
    fn union(&self, form: &Form, merges: usize, is_alias: bool) -> String {
        let options = self.options(form, merges);
        let is_quoted = options.iter().any(|option| option.starts_with('"'));
        let is_none = |option: &Form| expanded(self.ir, option) == [&Form::Null];
        let line = options.join(" | ");
        match options.as_slice() {
            [] => self.typing("Never"),
            [_] if !(is_quoted && is_alias) => line,
            _ if is_alias && line.len() > LINE_LENGTH => {
                let lines: String =
                    options.iter().map(|option| format!("    {option},\n")).collect();
                format!("{}[\n{lines}]", self.typing("Union"))
            }
            // At run time, there is no `|` for a string, nor for `None` twice.
            _ if is_quoted
                || form.options().iter().filter(|option| is_none(option)).count() > 1 =>
            {
                format!("{}[{}]", self.typing("Union"), options.join(", "))
            }
            _ => line,
        }
    }

    /// The annotation of each option of `form`, with at most one `list`, `dict` and `Literal`.
    fn options(&self, form: &Form, mut merges: usize) -> Vec<String> {
        let has = |option: &Form, container: Container| {
            expanded(self.ir, option).into_iter().any(|inner| container.matches(inner))
        };
        let mut repeated = vec![Container::List, Container::Dict];
        repeated.retain(|container| {
            form.options().iter().filter(|option| has(option, *container)).count() > 1
        });
        if !repeated.is_empty() {
            merges += 1;
        }

        // An alias keeps its name, unless it has a container that must be merged with another.
        let mut options: Vec<&Form> = Vec::new();
        for option in form.options() {
            if repeated.iter().any(|container| has(option, *container)) {
                options.extend(expanded(self.ir, option));
            } else {
                options.push(option);
            }
        }
        self.annotate_options(&options, merges)
    }

    /// The distinct annotations of `options`. The first list stands for all the lists, and so do
    /// the first dict and the first constant.
    fn annotate_options(&self, options: &[&Form], merges: usize) -> Vec<String> {
        let mut annotations = Vec::new();
        let mut seen = HashSet::new();
        for (index, option) in options.iter().enumerate() {
            let is_first = |container: Container| {
                !options[..index].iter().any(|earlier| container.matches(earlier))
            };
            let annotation = match option {
                Form::Any => return vec![self.typing("Any")],
                Form::Array(_) if is_first(Container::List) => {
                    format!("list[{}]", self.merged_contents(options, Container::List, merges))
                }
                Form::Object(_) if is_first(Container::Dict) => {
                    let values = self.merged_contents(options, Container::Dict, merges);
                    format!("dict[{}, {values}]", self.merged_keys(options))
                }
                Form::Constant(value, _) if self.literal(value).is_none() => "float".to_owned(),
                Form::Constant(..) if seen.insert("Literal".to_owned()) => self.literals(options),
                Form::Array(_) | Form::Object(_) | Form::Constant(..) | Form::Either(_) => continue,
                Form::Null => "None".to_owned(),
                Form::Bool => "bool".to_owned(),
                Form::Number { is_whole: true, .. } if !self.ir.has_whole_floats => {
                    "int".to_owned()
                }
                Form::Number { .. } => "float".to_owned(),
                Form::String => "str".to_owned(),
                Form::Named(id) => self.reference(*id),
            };
            if seen.insert(annotation.clone()) {
                annotations.push(annotation);
            }
        }
        annotations
    }

    /// The annotation of what any `container` among `options` holds.
    fn merged_contents(&self, options: &[&Form], container: Container, merges: usize) -> String {
        if merges > MAX_MERGES {
            return self.typing("Any");
        }
        let containers = options.iter().copied().filter(|option| container.matches(option));
        self.union(&Form::either(containers.flat_map(contents)), merges, false)
    }

    /// The annotation of the keys of any dict among `options`.
    fn merged_keys(&self, options: &[&Form]) -> String {
        let mut keys = Vec::new();
        for option in options {
            if let Form::Object(object) = option {
                keys.push(object.keys.clone());
            }
        }
        if keys.contains(&Form::String) {
            return "str".to_owned();
        }
        self.annotation(&Form::either(keys))
    }

    /// One `Literal` for all the constants among `options`.
    fn literals(&self, options: &[&Form]) -> String {
        let mut seen = HashSet::new();
        let mut literals = Vec::new();
        for option in options {
            if let Form::Constant(value, _) = option
                && let Some(literal) = self.literal(value)
                && seen.insert(literal.clone())
            {
                literals.push(literal);
            }
        }
        format!("{}[{}]", self.typing("Literal"), literals.join(", "))
    }

    /// The name of the declaration `id`, in quotes if it does not exist yet.
    fn reference(&self, id: DeclarationId) -> String {
        let Declaration { module, name, .. } = &self.ir.declarations[id];
        let mut path = identifier(name);
        if *module != self.module
            && let Some(imported) = *module
        {
            self.modules.borrow_mut().insert(imported);
            path = format!("{}.{path}", module_alias(&self.ir.modules[imported].name));
        }
        if !self.pending.contains(&id) {
            return path;
        }
        self.has_quoted_a_name.set(true);
        format!("\"{path}\"")
    }
}
