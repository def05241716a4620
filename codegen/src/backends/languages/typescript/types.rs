//! A module of TypeScript types. It uses no global type, so a schema may have any name for its own.

use std::collections::BTreeSet;

use conformkit_suite::exact::Value;
use conformkit_suite::visible;

use super::{Flavour, doc, file_header};
use crate::backends::TYPES_FOLDER;
use crate::backends::languages::{description_lines, plain_lines, quoted};
use crate::ir::{Array, Declaration, Form, Ir, Member, ModuleId, NamePattern, Notes, Object};

const LINE_LENGTH: usize = 100;
/// A length is said by repeating the item, so only a small one is.
const MAX_REPEATS: usize = 8;

/// What every object inherits, and so has where its JSON has no such member.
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

struct Writer<'a> {
    ir: &'a Ir,
    module: Option<ModuleId>,
    /// Whether values come from `serve`, which gives a long integer as a `bigint`.
    is_served: bool,
}

/// The types of `module`; `None` is that of the inputs and outputs.
pub(super) fn source(
    ir: &Ir,
    module: Option<ModuleId>,
    flavour: Flavour,
    is_served: bool,
) -> String {
    let writer = Writer { ir, module, is_served };
    let own = Vec::from_iter(ir.declarations_of(module).into_iter().map(|id| &ir.declarations[id]));
    let used =
        own.iter().flat_map(|it| it.form.references()).filter_map(|id| ir.declarations[id].module);
    let folder = if module.is_none() { format!("{TYPES_FOLDER}/") } else { String::new() };
    let imports =
        BTreeSet::from_iter(used.filter(|other| Some(*other) != module)).into_iter().map(|other| {
            let (name, extension) = (&ir.modules[other].name, flavour.imported_extension());
            format!(
                "import type * as {} from \"./{folder}{name}.{extension}\";\n",
                writer.namespace(other)
            )
        });
    let mut parts = vec![file_header(), imports.collect()];
    parts.extend(own.iter().map(|declaration| writer.declaration(declaration)));
    parts.extend(own.is_empty().then(|| "export {};\n".to_owned()));
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn doc_of(notes: &Notes, default: Option<&Value>, indent: &str) -> String {
    let default = default.map(|value| format!("@default {}", visible(&value.to_string())));
    let deprecated = notes.is_deprecated.then(|| "@deprecated".to_owned());
    doc(&description_lines(notes), &Vec::from_iter(default.into_iter().chain(deprecated)), indent)
}

pub(super) fn doc_line(text: &str, indent: &str) -> String {
    doc(&plain_lines(text), &[], indent)
}

fn property_name(name: &str) -> String {
    let is_plain = name.chars().all(|it| it.is_ascii_alphanumeric() || "_$".contains(it))
        && name.starts_with(|first: char| !first.is_ascii_digit());
    if is_plain { name.to_owned() } else { quoted(name) }
}

fn template(pattern: &NamePattern) -> String {
    let [before, after] = [pattern.is_at_start, pattern.is_at_end]
        .map(|is_fixed| if is_fixed { "" } else { "${string}" });
    format!("`{before}{}{after}`", pattern.text)
}

fn union(options: &[String]) -> String {
    match options {
        [] => "never".to_owned(),
        _ if options.iter().any(|option| option == "unknown") => "unknown".to_owned(),
        _ => options.join(" | "),
    }
}

impl Writer<'_> {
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
            _ => {
                let line = format!("type {name} = {};", self.spell(form));
                let doc_on = |option: &Form| match option {
                    Form::Constant(_, notes) => doc_of(notes, None, "  "),
                    _ => String::new(),
                };
                let options = form.options();
                let is_long =
                    line.len() > LINE_LENGTH || options.iter().any(|it| !doc_on(it).is_empty());
                if is_long && options.len() > 1 {
                    let lines =
                        options.iter().map(|it| format!("{}  | {}", doc_on(it), self.spell(it)));
                    format!("type {name} =\n{};", Vec::from_iter(lines).join("\n"))
                } else {
                    line
                }
            }
        };
        format!("{}export {text}\n", doc_of(notes, None, ""))
    }

    fn members(&self, object: &Object) -> String {
        let lines = object.members.iter().map(|member| {
            let docs = doc_of(&member.notes, member.default.as_ref(), "  ");
            let mark = if member.is_required { "" } else { "?" };
            format!(
                "{docs}  {}{mark}: {};\n",
                property_name(&member.name),
                union(&self.of_member(member))
            )
        });
        lines
            .chain(self.index_signatures(object).iter().map(|line| format!("  {line};\n")))
            .collect()
    }

    fn of_member(&self, member: &Member) -> Vec<String> {
        let mut options = self.options(&member.form);
        if !member.is_required && INHERITED.contains(&member.name.as_str()) {
            options.push(format!("{{}}[{}]", quoted(&member.name)));
        }
        options
    }

    fn index_signatures(&self, object: &Object) -> Vec<String> {
        let is_closed =
            object.has_only_patterns || object.rest == Form::NEVER && !object.members.is_empty();
        let patterned = object
            .patterns
            .iter()
            .map(|(pattern, form)| self.signature(object, Some(pattern), form));
        let mut all = Vec::from_iter(patterned);
        all.extend((!is_closed).then(|| self.signature(object, None, &object.rest)));
        all
    }

    /// TypeScript holds to it each member and each narrower signature that it covers, so it has their types too.
    fn signature(&self, object: &Object, pattern: Option<&NamePattern>, form: &Form) -> String {
        let covers = |name: &str| pattern.is_none_or(|it| name.contains(&it.text));
        let mut options = self.options(form);
        for member in object.members.iter().filter(|member| covers(&member.name)) {
            options.extend(self.of_member(member));
            options.extend((!member.is_required).then(|| "undefined".to_owned()));
        }
        for (_, other) in object.patterns.iter().filter(|(other, _)| covers(&other.text)) {
            options.extend(self.options(other));
        }
        let mut seen = BTreeSet::new();
        options.retain(|option| seen.insert(option.clone()));
        options.sort_by_key(|option| option == "undefined");
        format!("[key: {}]: {}", pattern.map_or("string".to_owned(), template), union(&options))
    }

    fn spell(&self, form: &Form) -> String {
        union(&self.options(form))
    }

    /// In parentheses, if a `[]` or a `?` after it would bind to a part of it.
    fn spell_as_one(&self, form: &Form) -> String {
        let options = self.options(form);
        if options.len() > 1 { format!("({})", union(&options)) } else { union(&options) }
    }

    fn options(&self, form: &Form) -> Vec<String> {
        let only = match form {
            Form::Either(options) => {
                return options.iter().flat_map(|it| self.options(it)).collect();
            }
            Form::Number { can_be_long: true, .. } if self.is_served => {
                return vec!["number".to_owned(), "bigint".to_owned()];
            }
            Form::Constant(Value::Number(number), _)
                if self.is_served && number.as_f64().abs() >= 2_f64.powi(53) =>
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
            Form::Object(object) => format!("{{ {} }}", self.index_signatures(object).join("; ")),
            Form::Named(id) => match &self.ir.declarations[*id] {
                Declaration { module: Some(other), name, .. } if self.module != Some(*other) => {
                    format!("{}.{name}", self.namespace(*other))
                }
                own => own.name.clone(),
            },
        };
        vec![only]
    }

    fn array(
        &self,
        Array { prefix: first, rest, min_length: least, max_length: most }: &Array,
    ) -> String {
        let rest_text = self.spell_as_one(rest);
        let can_repeat =
            |count: &usize| *count <= first.len() + MAX_REPEATS && rest_text.len() <= LINE_LENGTH;
        let listed = [*most, *least].into_iter().find(can_repeat).unwrap_or(0).max(first.len());
        if listed == 0 && *most > 0 {
            return format!("{rest_text}[]");
        }
        let item = |index: usize| match first.get(index) {
            Some(form) if index < *least => self.spell(form),
            Some(form) => format!("{}?", self.spell_as_one(form)),
            None => format!("{rest_text}{}", if index < *least { "" } else { "?" }),
        };
        let more = (*most > listed).then(|| format!("...{rest_text}[]"));
        format!("[{}]", Vec::from_iter((0..listed).map(item).chain(more)).join(", "))
    }
}
