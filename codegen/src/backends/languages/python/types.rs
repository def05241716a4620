//! A module of Python types: a `TypedDict` for each object, and an alias for all else.

use std::collections::{BTreeSet, HashSet};

use conformkit_suite::exact::Value;
use conformkit_suite::visible;

use super::annotations::{Annotator, is_typed_dict, module_alias};
use super::rivals::{Additions, additions};
use super::{LINE_LENGTH, docstring, file_header, identifier, is_keyword};
use crate::backends::TYPES_FOLDER;
use crate::backends::languages::{description_lines, quoted};
use crate::ir::{Declaration, DeclarationId, Form, Ir, Member, ModuleId, Notes, Object};

/// What the modules of a package have in common.
pub(super) struct Package<'a> {
    ir: &'a Ir,
    imports: Imports,
    additions: Additions,
}

/// For each module, those that importing it may import.
struct Imports(Vec<BTreeSet<ModuleId>>);

impl Imports {
    fn of(ir: &Ir) -> Self {
        let mut direct = vec![BTreeSet::new(); ir.modules.len()];
        for declaration in &ir.declarations {
            if let Some(module) = declaration.module {
                let used = declaration.form.references().into_iter();
                direct[module].extend(used.filter_map(|id| ir.declarations[id].module));
            }
        }
        let reached_from = |start: ModuleId| {
            let (mut found, mut pending) = (BTreeSet::new(), vec![start]);
            while let Some(module) = pending.pop() {
                if found.insert(module) {
                    pending.extend(&direct[module]);
                }
            }
            found
        };
        Self((0..ir.modules.len()).map(reached_from).collect())
    }

    /// Whether `other` may still be loading when `module` is read. So it is if they are the same.
    fn may_be_unfinished(&self, other: Option<ModuleId>, module: Option<ModuleId>) -> bool {
        other.zip(module).map_or(other == module, |(other, module)| self.0[other].contains(&module))
    }
}

/// The declarations of `module`, each after those that it uses, as far as recursion allows.
fn in_order_of_use(ir: &Ir, module: Option<ModuleId>) -> Vec<DeclarationId> {
    fn visit(
        ir: &Ir,
        id: DeclarationId,
        unseen: &mut HashSet<DeclarationId>,
        order: &mut Vec<DeclarationId>,
    ) {
        if unseen.remove(&id) {
            for used in ir.declarations[id].form.references() {
                visit(ir, used, unseen, order);
            }
            order.push(id);
        }
    }
    let (all, mut order) = (ir.declarations_of(module), Vec::new());
    let mut unseen = HashSet::from_iter(all.iter().copied());
    for id in all {
        visit(ir, id, &mut unseen, &mut order);
    }
    order
}

impl<'a> Package<'a> {
    pub(super) fn of(ir: &'a Ir) -> Self {
        Self { ir, imports: Imports::of(ir), additions: additions(ir) }
    }

    /// The types of `module`; `None` is that of the inputs and outputs.
    pub(super) fn source(&self, module: Option<ModuleId>) -> String {
        let (ir, order) = (self.ir, in_order_of_use(self.ir, module));
        let is_pending =
            |id: &usize| self.imports.may_be_unfinished(ir.declarations[*id].module, module);
        let mut annotator = Annotator {
            ir,
            module,
            own_names: order.iter().map(|id| ir.declarations[*id].name.as_str()).collect(),
            pending: order
                .iter()
                .flat_map(|id| ir.declarations[*id].form.references())
                .filter(is_pending)
                .collect(),
            typing: Default::default(),
            modules: Default::default(),
        };
        let mut parts = Vec::new();
        for id in order {
            parts.push(self.declaration(&annotator, id));
            annotator.pending.remove(&id);
        }
        parts.insert(0, format!("{}{}", file_header(), import_lines(&annotator)));
        parts.join("\n\n")
    }

    fn declaration(&self, annotator: &Annotator<'_>, id: DeclarationId) -> String {
        let Declaration { name, notes, form, .. } = &self.ir.declarations[id];
        let (name, docs) = (identifier(name), doc_lines(notes, None));
        match form {
            Form::Object(object) if is_typed_dict(form) => {
                let mut object = object.clone();
                for name in self.additions.get(&id).into_iter().flatten().cloned() {
                    let (form, notes) = (object.rest.clone(), Notes::default());
                    object.members.push(Member {
                        name,
                        form,
                        is_required: false,
                        default: None,
                        notes,
                    });
                }
                typed_dict(annotator, &name, &docs, &object)
            }
            _ => {
                let value =
                    listed_literals(annotator, form).unwrap_or_else(|| annotator.alias(form));
                format!(
                    "{name}: {} = {value}\n{}",
                    annotator.typing("TypeAlias"),
                    docstring(&docs, "")
                )
            }
        }
    }
}

fn import_lines(annotator: &Annotator<'_>) -> String {
    let renamed = |name: &str, alias: String| {
        if name == alias { alias } else { format!("{name} as {alias}") }
    };
    let typing =
        annotator.typing.take().into_iter().map(|name| renamed(name, annotator.typing(name)));
    let modules = annotator.modules.take().into_iter().map(|module| {
        let name = &annotator.ir.modules[module].name;
        renamed(&identifier(name), module_alias(name))
    });
    let package = format!(".{}", if annotator.module.is_none() { TYPES_FOLDER } else { "" });
    let line = |(from, names): (&str, Vec<String>)| match names.is_empty() {
        true => String::new(),
        false => format!("\nfrom {from} import {}\n", names.join(", ")),
    };
    [("typing", typing.collect()), (&package, modules.collect())].map(line).concat()
}

fn doc_lines(notes: &Notes, default: Option<&Value>) -> Vec<String> {
    let mut lines = description_lines(notes);
    lines.extend(default.map(|value| format!("The default is {}.", visible(&value.to_string()))));
    lines.extend(notes.is_deprecated.then(|| "Deprecated.".to_owned()));
    lines
}

/// With a colon, so that no text is taken for a comment such as `# type: ignore`.
fn comment(lines: &[String]) -> String {
    lines.iter().map(|line| format!("    #: {line}").trim_end().to_owned() + "\n").collect()
}

/// A `Literal` with a value on each line, if they are many or some are described.
fn listed_literals(annotator: &Annotator<'_>, form: &Form) -> Option<String> {
    let lines = form.options().iter().map(|option| match option {
        Form::Constant(value, notes) => Some(format!(
            "{}    {},\n",
            comment(&doc_lines(notes, None)),
            annotator.literal(value)?
        )),
        _ => None,
    });
    let lines: String = lines.collect::<Option<_>>()?;
    (lines.len() > LINE_LENGTH || lines.starts_with("    #") || lines.contains("\n    #"))
        .then(|| format!("{}[\n{lines}]", annotator.typing("Literal")))
}

fn typed_dict(annotator: &Annotator<'_>, name: &str, docs: &[String], object: &Object) -> String {
    let annotated = |member: &Member| match annotator.annotation(&member.form) {
        annotation if member.is_required => annotation,
        annotation => format!("{}[{annotation}]", annotator.typing("NotRequired")),
    };
    let members = Vec::from_iter(
        object
            .members
            .iter()
            .map(|it| (it, annotated(it), doc_lines(&it.notes, it.default.as_ref()))),
    );
    let base = annotator.typing("TypedDict");
    if !can_be_a_class(&members) {
        let entry = |(member, annotation, docs): &Annotated<'_>| {
            format!("{}    {}: {annotation},\n", comment(docs), quoted(&member.name))
        };
        let entries = String::from_iter(members.iter().map(entry));
        return format!("{name} = {base}(\"{name}\", {{\n{entries}}})\n{}", docstring(docs, ""));
    }
    // A checker can then tell the options of a union apart by `"member" in value`.
    let closed = (object.rest == Form::NEVER).then(|| format!("@{}\n", annotator.typing("final")));
    let mut text = format!("{}class {name}({base}):\n", closed.unwrap_or_default());
    if !docs.is_empty() {
        text += &format!("{}\n", docstring(docs, "    "));
    }
    for (member, annotation, docs) in &members {
        text += &format!("    {}: {annotation}\n{}", member.name, docstring(docs, "    "));
    }
    text
}

/// A member, with its annotation and the lines of its documentation.
type Annotated<'a> = (&'a Member, String, Vec<String>);

/// In a class, a member must be an identifier that Python does not mangle, and that hides no type.
fn can_be_a_class(members: &[Annotated<'_>]) -> bool {
    let is_in_word = |it: char| it.is_ascii_alphanumeric() || it == '_';
    let outside_literals =
        |annotation: &'_ String| {
            let parts = annotation.split("Literal[").enumerate();
            let kept = parts.map(|(index, part)| {
                if index == 0 { part } else { part.split_once(']').map_or("", |it| it.1) }
            });
            Vec::from_iter(kept).join(" Literal ")
        };
    let code =
        Vec::from_iter(members.iter().map(|(_, annotation, _)| outside_literals(annotation)));
    let used: HashSet<&str> = code.iter().flat_map(|it| it.split(|it| !is_in_word(it))).collect();
    members.iter().map(|(member, ..)| member.name.as_str()).all(|name| {
        let is_word =
            name.chars().all(is_in_word) && name.starts_with(|first: char| !first.is_ascii_digit());
        is_word && !is_keyword(name) && !name.starts_with("__") && !used.contains(name)
    })
}
