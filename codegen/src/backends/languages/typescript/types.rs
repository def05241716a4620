//! Writes a module of TypeScript types. It uses no global type, so a schema's types may have any name.

use std::collections::BTreeSet;

use conformkit_suite::exact::Value;
use conformkit_suite::visible;

use super::{Flavour, doc, file_header};
use crate::backends::TYPES_FOLDER;
use crate::backends::languages::{description_lines, plain_lines, quoted};
use crate::ir::{Array, Declaration, Form, Ir, Member, ModuleId, NamePattern, Notes, Object};

const LINE_LENGTH: usize = 100;
/// TypeScript can bound the length of a list only by repeating its item, so larger bounds are dropped.
const MAX_REPEATS: usize = 8;
/// From this size on, `serve` gives an integer as a `bigint`.
const FIRST_UNSAFE_INTEGER: f64 = (1_u64 << 53) as f64;

/// The properties that every JavaScript object inherits, and so has even if its JSON lacks them.
pub(super) const INHERITED: [&str; 7] = [
    "constructor",
    "hasOwnProperty",
    "isPrototypeOf",
    "propertyIsEnumerable",
    "toLocaleString",
    "toString",
    "valueOf",
];

const RESERVED_WORDS: &str = "any arguments await bigint boolean break case catch class const continue debugger \
    default delete do else enum eval export extends false finally for function if implements import in infer \
    instanceof interface keyof let never new null number object package private protected public readonly return \
    static string super switch symbol this throw true try typeof undefined unique unknown var void while with yield";

/// Writes the types of one module.
struct Writer<'a> {
    ir: &'a Ir,
    module: Option<ModuleId>,
    /// Whether values come from `serve`, which gives a long integer as a `bigint`.
    is_served: bool,
}

/// The source of `module`, where `None` is the module of inputs and outputs.
pub(super) fn source(
    ir: &Ir,
    module: Option<ModuleId>,
    flavour: Flavour,
    is_served: bool,
) -> String {
    let writer = Writer { ir, module, is_served };
    let declarations: Vec<&Declaration> =
        ir.declarations_of(module).into_iter().map(|id| &ir.declarations[id]).collect();

    let mut parts = vec![file_header(), writer.imports(&declarations, flavour)];
    parts.extend(declarations.iter().map(|declaration| writer.declaration(declaration)));
    // A file is a module only if it exports something.
    if declarations.is_empty() {
        parts.push("export {};\n".to_owned());
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// The doc comment of a type, a member or a constant.
fn doc_of(notes: &Notes, default: Option<&Value>, indent: &str) -> String {
    let mut tags = Vec::new();
    if let Some(value) = default {
        tags.push(format!("@default {}", visible(&value.to_string())));
    }
    if notes.is_deprecated {
        tags.push("@deprecated".to_owned());
    }
    doc(&description_lines(notes), &tags, indent)
}

/// The doc comment of an option of a union. Only a constant can have one.
fn option_doc(option: &Form) -> String {
    match option {
        Form::Constant(_, notes) => doc_of(notes, None, "  "),
        _ => String::new(),
    }
}

pub(super) fn doc_line(text: &str, indent: &str) -> String {
    doc(&plain_lines(text), &[], indent)
}

fn property_name(name: &str) -> String {
    let is_plain =
        name.chars().all(|character| character.is_ascii_alphanumeric() || "_$".contains(character))
            && name.starts_with(|first: char| !first.is_ascii_digit());
    if is_plain { name.to_owned() } else { quoted(name) }
}

/// The type of the property `name` that every object inherits.
fn inherited_type(name: &str) -> String {
    format!("{{}}[{}]", quoted(name))
}

/// The template literal type of the names that fit `pattern`.
fn template(pattern: &NamePattern) -> String {
    let before = if pattern.is_at_start { "" } else { "${string}" };
    let after = if pattern.is_at_end { "" } else { "${string}" };
    format!("`{before}{}{after}`", pattern.text)
}

/// Whether an option of `form` is a list or a tuple that refers to a declaration.
fn has_list_of_names(form: &Form) -> bool {
    let mut lists = form.options().iter().filter(|option| matches!(option, Form::Array(_)));
    lists.any(|list| !list.references().is_empty())
}

fn union(options: &[String]) -> String {
    match options {
        [] => "never".to_owned(),
        _ if options.iter().any(|option| option == "unknown") => "unknown".to_owned(),
        _ => options.join(" | "),
    }
}

impl Writer<'_> {
    /// An import of each other module that `declarations` refer to.
    fn imports(&self, declarations: &[&Declaration], flavour: Flavour) -> String {
        let imported: BTreeSet<ModuleId> = declarations
            .iter()
            .flat_map(|declaration| declaration.form.references())
            .filter_map(|id| self.ir.declarations[id].module)
            .filter(|module| Some(*module) != self.module)
            .collect();
        let folder = if self.module.is_none() { format!("{TYPES_FOLDER}/") } else { String::new() };

        let mut text = String::new();
        for module in imported {
            let path = format!("./{folder}{}", self.ir.modules[module].name);
            let statement = format!("import type * as {}", self.namespace(module));
            text += &flavour.types_from(&statement, &path);
        }
        text
    }

    /// What `module` is called in the modules that import it.
    fn namespace(&self, module: ModuleId) -> String {
        let name = &self.ir.modules[module].name;
        let is_reserved = RESERVED_WORDS.split(' ').any(|word| word == name);
        format!("{name}{}", if is_reserved { "_" } else { "" })
    }

    fn declaration(&self, Declaration { name, notes, form, .. }: &Declaration) -> String {
        let text = match form {
            Form::Object(object) if !object.members.is_empty() => {
                format!("interface {name} {{\n{}}}", self.members(object))
            }
            _ => self.alias(name, form),
        };
        format!("{}export {text}\n", doc_of(notes, None, ""))
    }

    /// A type alias. A union that is long, or has a described option, gets a line for each option.
    fn alias(&self, name: &str, form: &Form) -> String {
        let one_line = format!("type {name} = {};", self.spell(form));
        let options = form.options();
        let has_docs = options.iter().any(|option| !option_doc(option).is_empty());
        if options.len() < 2 || one_line.len() <= LINE_LENGTH && !has_docs {
            return one_line;
        }

        let lines: Vec<String> = options
            .iter()
            .map(|option| format!("{}  | {}", option_doc(option), self.spell(option)))
            .collect();
        format!("type {name} =\n{};", lines.join("\n"))
    }

    /// The body of the interface for `object`.
    fn members(&self, object: &Object) -> String {
        let mut text = String::new();
        for member in &object.members {
            let docs = doc_of(&member.notes, member.default.as_ref(), "  ");
            let name = property_name(&member.name);
            let mark = if member.is_required { "" } else { "?" };
            text += &format!("{docs}  {name}{mark}: {};\n", union(&self.member_options(member)));
        }
        for signature in self.index_signatures(object) {
            text += &format!("  {signature};\n");
        }
        text
    }

    /// The types that `member` can have. An absent member called `toString`, say, has the type of
    /// the inherited property.
    fn member_options(&self, member: &Member) -> Vec<String> {
        let mut options = self.options(&member.form);
        if !member.is_required && INHERITED.contains(&member.name.as_str()) {
            options.push(inherited_type(&member.name));
        }
        options
    }

    /// A signature for each pattern of `object`, and one for any other name if those are allowed.
    fn index_signatures(&self, object: &Object) -> Vec<String> {
        let mut signatures = Vec::new();
        for (pattern, form) in &object.patterns {
            signatures.push(self.signature(object, Some(pattern), form));
        }

        let is_closed =
            object.has_only_patterns || object.rest == Form::NEVER && !object.members.is_empty();
        if !is_closed {
            signatures.push(self.signature(object, None, &object.rest));
        }
        signatures
    }

    /// The index signature that gives `form` to the names that fit `pattern`, or to all names.
    /// TypeScript checks each member and each narrower signature that it covers against it, so it
    /// must allow their types too.
    fn signature(&self, object: &Object, pattern: Option<&NamePattern>, form: &Form) -> String {
        let covers = |name: &str| pattern.is_none_or(|pattern| name.contains(&pattern.text));
        let mut options = self.options(form);
        for member in object.members.iter().filter(|member| covers(&member.name)) {
            options.extend(self.member_options(member));
            if !member.is_required {
                options.push("undefined".to_owned());
            }
        }
        for (narrower, form) in &object.patterns {
            if covers(&narrower.text) {
                options.extend(self.options(form));
            }
        }

        let mut seen = BTreeSet::new();
        options.retain(|option| seen.insert(option.clone()));
        options.sort_by_key(|option| option == "undefined");
        format!("[key: {}]: {}", pattern.map_or("string".to_owned(), template), union(&options))
    }

    /// The type of a map whose keys are listed. Any of them may be absent.
    fn mapped_type(&self, object: &Object) -> String {
        let mut values = self.options(&object.rest);
        // As for a member, an absent key such as `toString` has the type of the inherited property.
        for name in INHERITED {
            if self.lists(&object.keys, name) {
                values.push(inherited_type(name));
            }
        }
        format!("{{ [key in {}]?: {} }}", self.spell(&object.keys), union(&values))
    }

    /// Whether `text` is among the constants of `form`.
    fn lists(&self, form: &Form, text: &str) -> bool {
        form.options().iter().any(|option| match option {
            Form::Constant(value, _) => value.as_str() == Some(text),
            Form::Named(id) => self.lists(&self.ir.declarations[*id].form, text),
            _ => false,
        })
    }

    /// `form` as a type.
    fn spell(&self, form: &Form) -> String {
        union(&self.options(form))
    }

    /// `form` as a type that a `[]` or a `?` can follow: a union is put in parentheses.
    fn spell_as_one(&self, form: &Form) -> String {
        let options = self.options(form);
        if options.len() > 1 { format!("({})", union(&options)) } else { union(&options) }
    }

    /// The type of each option of `form`.
    fn options(&self, form: &Form) -> Vec<String> {
        let only = match form {
            Form::Either(options) => {
                return options.iter().flat_map(|option| self.options(option)).collect();
            }
            Form::Number { can_be_long: true, .. } if self.is_served => {
                return vec!["number".to_owned(), "bigint".to_owned()];
            }
            Form::Constant(Value::Number(number), _)
                if self.is_served && number.as_f64().abs() >= FIRST_UNSAFE_INTEGER =>
            {
                return vec![number.to_string(), "bigint".to_owned()];
            }
            Form::Any => "unknown".to_owned(),
            Form::Null => "null".to_owned(),
            Form::Bool => "boolean".to_owned(),
            Form::Number { .. } => "number".to_owned(),
            Form::String => "string".to_owned(),
            Form::Constant(value, _) => value.to_string(),
            Form::Array(array) => self.array(array),
            Form::Object(object) if object.keys != Form::String => self.mapped_type(object),
            Form::Object(object) => format!("{{ {} }}", self.index_signatures(object).join("; ")),
            Form::Named(id) => match &self.ir.declarations[*id] {
                Declaration { module: Some(other), name, .. } if self.module != Some(*other) => {
                    format!("{}.{name}", self.namespace(*other))
                }
                local => local.name.clone(),
            },
        };
        vec![only]
    }

    /// A tuple of `listed` items that have labels. Within an optional item or a rest that has no
    /// label, TypeScript resolves a list at once, and so finds a recursive alias circular.
    fn labelled_tuple(&self, array: &Array, listed: usize) -> String {
        let mut items = Vec::new();
        for index in 0..listed {
            let form = array.prefix.get(index).unwrap_or(&array.rest);
            let mark = if index < array.min_length { "" } else { "?" };
            items.push(format!("item{index}{mark}: {}", self.spell(form)));
        }
        if array.max_length > listed {
            items.push(format!("...rest: {}[]", self.spell_as_one(&array.rest)));
        }
        format!("[{}]", items.join(", "))
    }

    fn array(&self, array: &Array) -> String {
        let Array { prefix: first, rest, min_length: least, max_length: most } = array;
        let rest_text = self.spell_as_one(rest);
        let can_repeat =
            |count: &usize| *count <= first.len() + MAX_REPEATS && rest_text.len() <= LINE_LENGTH;
        let listed = [*most, *least].into_iter().find(can_repeat).unwrap_or(0).max(first.len());
        if listed == 0 && *most > 0 {
            return format!("{rest_text}[]");
        }
        if first.iter().chain([rest]).any(has_list_of_names) {
            return self.labelled_tuple(array, listed);
        }
        let item = |index: usize| match first.get(index) {
            Some(form) if index < *least => self.spell(form),
            Some(form) => format!("{}?", self.spell_as_one(form)),
            None => format!("{rest_text}{}", if index < *least { "" } else { "?" }),
        };
        let more = (*most > listed).then(|| format!("...{rest_text}[]"));
        let items: Vec<String> = (0..listed).map(item).chain(more).collect();
        format!("[{}]", items.join(", "))
    }
}
