//! Writes a module of Python types: a `TypedDict` for each object, and an alias for all else.

use std::collections::{BTreeSet, HashSet};

use conformkit_suite::exact::Value;
use conformkit_suite::visible;

use super::annotations::{Annotator, is_typed_dict, module_alias};
use super::padding::{Padding, padding};
use super::{LINE_LENGTH, docstring, file_header, identifier, is_keyword, pydantic, renamed};
use crate::backends::TYPES_FOLDER;
use crate::backends::languages::{description_lines, quoted};
use crate::ir::{Declaration, DeclarationId, Form, Ir, Member, ModuleId, Notes, Object};

/// What the modules of a package have in common.
pub(super) struct Package<'a> {
    ir: &'a Ir,
    imports: Imports,
    padding: Padding,
}

/// For each module, itself and every module that it imports, directly or not.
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
            let mut reached = BTreeSet::new();
            let mut pending = vec![start];
            while let Some(module) = pending.pop() {
                if reached.insert(module) {
                    pending.extend(&direct[module]);
                }
            }
            reached
        };
        Self((0..ir.modules.len()).map(reached_from).collect())
    }

    /// Whether the module `used` may still be loading when Python reads the module `user`. That is
    /// so if they are the same module, or if they import each other.
    fn may_be_unfinished(&self, used: Option<ModuleId>, user: Option<ModuleId>) -> bool {
        match (used, user) {
            (Some(used), Some(user)) => self.0[used].contains(&user),
            _ => used == user,
        }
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

    let ids = ir.declarations_of(module);
    let mut unseen = ids.iter().copied().collect();
    let mut order = Vec::new();
    for id in ids {
        visit(ir, id, &mut unseen, &mut order);
    }
    order
}

impl<'a> Package<'a> {
    pub(super) fn of(ir: &'a Ir) -> Self {
        Self { ir, imports: Imports::of(ir), padding: padding(ir) }
    }

    /// The source of `module`, where `None` is the module of inputs and outputs.
    pub(super) fn source(&self, module: Option<ModuleId>) -> String {
        let ir = self.ir;
        let order = in_order_of_use(ir, module);
        let is_pending = |id: &DeclarationId| {
            self.imports.may_be_unfinished(ir.declarations[*id].module, module)
        };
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
            has_quoted_a_name: Default::default(),
        };

        let mut parts = Vec::new();
        for id in order {
            parts.push(self.declaration(&annotator, id));
            annotator.pending.remove(&id);
        }
        // Only now is it known what must be imported.
        let replacements = pydantic::replacements(&annotator);
        parts.insert(0, format!("{}{}{replacements}", file_header(), import_lines(&annotator)));
        parts.join("\n\n")
    }

    fn declaration(&self, annotator: &Annotator<'_>, id: DeclarationId) -> String {
        let Declaration { name, notes, form, .. } = &self.ir.declarations[id];
        let name = identifier(name);
        let docs = doc_lines(notes, None);
        if let Form::Object(object) = form
            && is_typed_dict(form)
        {
            return typed_dict(annotator, &name, &docs, &self.padded(id, object));
        }

        annotator.has_quoted_a_name.set(false);
        let value = listed_literals(annotator, form).unwrap_or_else(|| annotator.alias(form));
        let mut text = format!("{name}: {} = {value}\n", annotator.typing("TypeAlias"));
        text += &docstring(&docs, "");
        if annotator.has_quoted_a_name.get() {
            text += &pydantic::named_alias(annotator, &name);
        }
        text
    }

    /// `object`, which is the form of the declaration `id`, with the members that mypy needs added.
    fn padded(&self, id: DeclarationId, object: &Object) -> Object {
        let mut padded = object.clone();
        for name in self.padding.get(&id).into_iter().flatten() {
            padded.members.push(Member {
                name: name.clone(),
                form: object.rest.clone(),
                is_required: false,
                default: None,
                notes: Notes::default(),
            });
        }
        padded
    }
}

/// The imports of everything that `annotator` has used.
fn import_lines(annotator: &Annotator<'_>) -> String {
    let typing =
        annotator.typing.take().into_iter().map(|name| renamed(name, annotator.typing(name)));
    let modules = annotator.modules.take().into_iter().map(|module| {
        let name = &annotator.ir.modules[module].name;
        renamed(&identifier(name), module_alias(name))
    });

    // The module of inputs and outputs is one folder above those of the schemas.
    let package = format!(".{}", if annotator.module.is_none() { TYPES_FOLDER } else { "" });
    import_line("typing", typing.collect()) + &import_line(&package, modules.collect())
}

fn import_line(from: &str, names: Vec<String>) -> String {
    if names.is_empty() {
        return String::new();
    }
    format!("\nfrom {from} import {}\n", names.join(", "))
}

fn doc_lines(notes: &Notes, default: Option<&Value>) -> Vec<String> {
    let mut lines = description_lines(notes);
    lines.extend(default.map(|value| format!("The default is {}.", visible(&value.to_string()))));
    if notes.is_deprecated {
        lines.push("Deprecated.".to_owned());
    }
    lines
}

/// `lines` as comments. Each starts with `#:`, so that no text becomes a directive to a tool, such
/// as `# type: ignore`.
fn comment(lines: &[String]) -> String {
    lines.iter().map(|line| format!("    #: {line}").trim_end().to_owned() + "\n").collect()
}

/// A `Literal` with a value on each line, if `form` has only constants, and they are many or some
/// are described.
fn listed_literals(annotator: &Annotator<'_>, form: &Form) -> Option<String> {
    let mut lines = String::new();
    let mut has_comments = false;
    for option in form.options() {
        let Form::Constant(value, notes) = option else { return None };
        let docs = doc_lines(notes, None);
        has_comments |= !docs.is_empty();
        lines += &format!("{}    {},\n", comment(&docs), annotator.literal(value)?);
    }
    (lines.len() > LINE_LENGTH || has_comments)
        .then(|| format!("{}[\n{lines}]", annotator.typing("Literal")))
}

/// A member of a `TypedDict`, ready to be written.
struct Entry<'a> {
    name: &'a str,
    annotation: String,
    docs: Vec<String>,
}

impl<'a> Entry<'a> {
    fn of(annotator: &Annotator<'_>, member: &'a Member) -> Self {
        let mut annotation = annotator.annotation(&member.form);
        if !member.is_required {
            annotation = format!("{}[{annotation}]", annotator.typing("NotRequired"));
        }
        let docs = doc_lines(&member.notes, member.default.as_ref());
        Self { name: &member.name, annotation, docs }
    }
}

/// A `TypedDict` for `object`: a class if the names of its members allow that, or else a call.
fn typed_dict(annotator: &Annotator<'_>, name: &str, docs: &[String], object: &Object) -> String {
    let entries: Vec<Entry<'_>> =
        object.members.iter().map(|member| Entry::of(annotator, member)).collect();
    let base = annotator.typing("TypedDict");

    if !can_be_a_class(&entries) {
        let mut text = format!("{name} = {base}(\"{name}\", {{\n");
        for Entry { name, annotation, docs } in &entries {
            text += &format!("{}    {}: {annotation},\n", comment(docs), quoted(name));
        }
        return text + "})\n" + &docstring(docs, "");
    }

    let mut text = String::new();
    // With `@final`, a checker can tell the options of a union apart by `"member" in value`.
    if object.rest == Form::NEVER {
        text += &format!("@{}\n", annotator.typing("final"));
    }
    text += &format!("class {name}({base}):\n");
    if !docs.is_empty() {
        text += &format!("{}\n", docstring(docs, "    "));
    }
    for Entry { name, annotation, docs } in &entries {
        text += &format!("    {name}: {annotation}\n{}", docstring(docs, "    "));
    }
    text
}

/// In a class, a member must be an identifier that Python does not mangle, and that hides no type.
fn can_be_a_class(entries: &[Entry<'_>]) -> bool {
    let is_in_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let code: Vec<String> =
        entries.iter().map(|entry| without_literal_values(&entry.annotation)).collect();
    let used_names: HashSet<&str> =
        code.iter().flat_map(|code| code.split(|character| !is_in_word(character))).collect();

    entries.iter().all(|Entry { name, .. }| {
        let is_word =
            name.chars().all(is_in_word) && name.starts_with(|first: char| !first.is_ascii_digit());
        is_word && !is_keyword(name) && !name.starts_with("__") && !used_names.contains(name)
    })
}

/// `annotation` without the values of its `Literal`s, which are not names.
fn without_literal_values(annotation: &str) -> String {
    let mut parts = annotation.split("Literal[");
    let mut code = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        code += " Literal ";
        code += part.split_once(']').map_or("", |(_values, after)| after);
    }
    code
}
