//! A form as an annotation, in one module.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};

use conformkit_suite::exact::Value;

use super::{LINE_LENGTH, identifier};
use crate::ir::{Declaration, DeclarationId, Form, Ir, ModuleId};

const BUILT_IN: [&str; 7] = ["bool", "dict", "final", "float", "int", "list", "str"];
/// How often lists within merged lists are merged in turn. Recursive ones would go on for ever.
pub(super) const MAX_MERGES: usize = 3;

pub(super) struct Annotator<'a> {
    pub ir: &'a Ir,
    pub module: Option<ModuleId>,
    /// The names of the module's own types.
    pub own_names: HashSet<&'a str>,
    /// The declarations that do not exist yet when Python reads the annotation.
    pub pending: HashSet<DeclarationId>,
    /// What the annotations have used of `typing`, and of other modules.
    pub typing: RefCell<BTreeSet<&'static str>>,
    pub modules: RefCell<BTreeSet<ModuleId>>,
}

/// An object of which it is only known what it lacks is a `dict`.
pub(super) fn is_typed_dict(form: &Form) -> bool {
    matches!(form, Form::Object(object) if object.members.iter().any(|it| it.is_required || it.form != Form::NEVER))
}

/// The options of `form`, with each alias replaced by its own. Only a `TypedDict` keeps its name.
pub(super) fn expanded<'a>(ir: &'a Ir, form: &'a Form) -> Vec<&'a Form> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut pending = vec![form];
    while let Some(form) = pending.pop() {
        match form {
            Form::Either(options) => pending.extend(options.iter().rev()),
            Form::Named(id) if !is_typed_dict(&ir.declarations[*id].form) => {
                pending.extend(seen.insert(*id).then_some(&ir.declarations[*id].form));
            }
            plain => found.push(plain),
        }
    }
    found
}

/// How a module is called in those that import it.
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
    /// The name of something from `typing`. It gives way to a type of the schema's.
    pub(super) fn typing(&self, name: &'static str) -> String {
        self.typing.borrow_mut().insert(name);
        format!("{}{name}", if self.own_names.contains(name) { "_" } else { "" })
    }

    /// What `Literal` can hold of `value`.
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

    /// For the right side of an alias, which may take several lines and must not be a mere string.
    pub(super) fn alias(&self, form: &Form) -> String {
        self.union(form, 0, true)
    }

    fn union(&self, form: &Form, merges: usize, is_alias: bool) -> String {
        let options = self.options(form, merges);
        let is_quoted = options.iter().any(|option| option.starts_with('"'));
        let is_none = |option: &Form| expanded(self.ir, option) == [&Form::Null];
        let line = options.join(" | ");
        match options.as_slice() {
            [] => self.typing("Never"),
            [_] if !(is_quoted && is_alias) => line,
            _ if is_alias && line.len() > LINE_LENGTH => {
                let lines =
                    String::from_iter(options.iter().map(|option| format!("    {option},\n")));
                format!("{}[\n{lines}]", self.typing("Union"))
            }
            // At run time, there is no `|` for a string, nor for `None` twice.
            _ if is_quoted || form.options().iter().filter(|it| is_none(it)).count() > 1 => {
                format!("{}[{}]", self.typing("Union"), options.join(", "))
            }
            _ => line,
        }
    }

    /// mypy finds no type for a literal among several lists, or several dicts. So a union has one of each.
    fn options(&self, form: &Form, merges: usize) -> Vec<String> {
        let sorts: [fn(&Form) -> bool; 2] =
            [|it| matches!(it, Form::Array(_)), |it| matches!(it, Form::Object(_))];
        let holds = |option: &Form, is_of_sort: &fn(&Form) -> bool| {
            expanded(self.ir, option).into_iter().any(is_of_sort)
        };
        let is_shared = |sort: &&fn(&Form) -> bool| {
            form.options().iter().filter(|it| holds(it, sort)).count() > 1
        };
        let shared = Vec::from_iter(sorts.iter().filter(is_shared));
        let flat = form.options().iter().flat_map(|option| {
            match shared.iter().any(|it| holds(option, it)) {
                true => expanded(self.ir, option),
                false => vec![option],
            }
        });
        let (flat, merges) = (Vec::from_iter(flat), merges + usize::from(!shared.is_empty()));
        let merged = |is_of_sort: fn(&Form) -> bool| match merges > MAX_MERGES {
            true => self.typing("Any"),
            false => {
                let all = flat.iter().filter(|it| is_of_sort(it)).flat_map(|it| contents(it));
                self.union(&Form::either(all), merges, false)
            }
        };
        let (mut options, mut seen) = (Vec::new(), HashSet::new());
        for (index, option) in flat.iter().enumerate() {
            let is_first =
                |is_of_sort: fn(&Form) -> bool| !flat[..index].iter().any(|it| is_of_sort(it));
            let text = match option {
                Form::Any => return vec![self.typing("Any")],
                Form::Array(_) if is_first(sorts[0]) => format!("list[{}]", merged(sorts[0])),
                Form::Object(_) if is_first(sorts[1]) => format!("dict[str, {}]", merged(sorts[1])),
                Form::Constant(value, _) if self.literal(value).is_none() => "float".to_owned(),
                Form::Constant(..) if seen.insert("Literal".to_owned()) => self.literals(&flat),
                Form::Array(_) | Form::Object(_) | Form::Constant(..) | Form::Either(_) => continue,
                Form::Null => "None".to_owned(),
                Form::Bool => "bool".to_owned(),
                Form::Number { is_whole: true, .. } if !self.ir.has_whole_floats => {
                    "int".to_owned()
                }
                Form::Number { .. } => "float".to_owned(),
                Form::String => "str".to_owned(),
                Form::Named(id) => self.name(*id),
            };
            options.extend(seen.insert(text.clone()).then_some(text));
        }
        options
    }

    fn literals(&self, options: &[&Form]) -> String {
        let mut seen = HashSet::new();
        let texts = options.iter().filter_map(|option| match option {
            Form::Constant(value, _) => {
                self.literal(value).filter(|text| seen.insert(text.clone()))
            }
            _ => None,
        });
        format!("{}[{}]", self.typing("Literal"), Vec::from_iter(texts).join(", "))
    }

    fn name(&self, id: DeclarationId) -> String {
        let Declaration { module, name, .. } = &self.ir.declarations[id];
        let mut path = identifier(name);
        if let Some(other) = module.filter(|_| *module != self.module) {
            self.modules.borrow_mut().insert(other);
            path = format!("{}.{path}", module_alias(&self.ir.modules[other].name));
        }
        if self.pending.contains(&id) { format!("\"{path}\"") } else { path }
    }
}
