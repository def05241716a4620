//! The names that the settings give in place of the generated ones.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_suite::{Problems, Result};

use super::naming::is_reserved;
use crate::identifiers::{camel, snake};
use crate::ir::{Body, Ir, Role};
use crate::settings::Settings;

/// A name, with the path by which the settings know it.
struct Named<'a> {
    path: String,
    /// Names within one scope must differ.
    scope: String,
    name: &'a mut String,
    sort: Sort,
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Root,
    Type { is_input: bool },
    Variant,
    Field,
}

fn names(ir: &mut Ir) -> Vec<Named<'_>> {
    let paths = Vec::from_iter(ir.types.iter().map(|named| ir.path_of(named)));
    let mut all = Vec::new();
    for (named, path) in ir.types.iter_mut().zip(paths) {
        let (parts, separator, sort): (Vec<&mut String>, _, _) = match &mut named.body {
            Body::Struct { fields, rest } => {
                let rest = rest.iter_mut().map(|rest| &mut rest.name);
                (
                    fields.iter_mut().map(|field| &mut field.name).chain(rest).collect(),
                    ".",
                    Sort::Field,
                )
            }
            Body::Strings(words) => {
                (words.iter_mut().map(|it| &mut it.name).collect(), "::", Sort::Variant)
            }
            Body::Union { variants, .. } => {
                (variants.iter_mut().map(|it| &mut it.name).collect(), "::", Sort::Variant)
            }
            Body::Newtype(_) => (Vec::new(), "", Sort::Field),
        };
        for name in parts {
            all.push(Named {
                path: format!("{path}{separator}{name}"),
                scope: path.clone(),
                name,
                sort,
            });
        }
        let is_input = named.module.is_none();
        let sort = if named.role == Role::Root { Sort::Root } else { Sort::Type { is_input } };
        all.push(Named { path, scope: format!("{:?}", named.module), name: &mut named.name, sort });
    }
    all
}

/// Why `new` cannot be a name of this sort.
fn objection(new: &str, sort: Sort) -> Option<String> {
    let is_camel = new.starts_with(|first: char| first.is_ascii_uppercase())
        && new.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && new != "Self";
    match sort {
        Sort::Root => Some("every module has a `Root`".to_owned()),
        Sort::Field => (snake(new) != new).then(|| format!("write it as `{}`", snake(new))),
        _ if !is_camel => Some(format!("write it as `{}`", camel(new))),
        Sort::Type { is_input } => {
            is_reserved(new, is_input).then(|| "generated code uses that name".to_owned())
        }
        Sort::Variant => (new == "ALL").then(|| "generated code uses that name".to_owned()),
    }
}

pub(super) fn rename(ir: &mut Ir, settings: &Settings) -> Result<()> {
    let renames = &settings.keys.rename;
    if renames.is_empty() {
        return Ok(());
    }
    let (mut all, mut problems) = (names(ir), Problems::default());
    let mut uses: BTreeMap<(String, String), usize> = BTreeMap::new();
    for named in &mut all {
        if let Some(new) = renames.get(&named.path) {
            new.clone_into(named.name);
        }
        *uses.entry((named.scope.clone(), named.name.clone())).or_default() += 1;
    }
    for Named { path, scope, name, sort } in
        all.iter().filter(|named| renames.contains_key(&named.path))
    {
        let is_shared = uses[&(scope.clone(), (*name).clone())] > 1;
        let reason = objection(name, *sort).or(is_shared.then(|| "that name is taken".to_owned()));
        problems.extend(
            reason.map(|reason| settings.fault(path, format!("cannot be `{name}`: {reason}"))),
        );
    }
    let paths = BTreeSet::from_iter(all.into_iter().map(|named| named.path));
    for key in renames.keys().filter(|key| !paths.contains(*key)) {
        problems.push(settings.unknown(
            key,
            "generated type, field or variant",
            paths.iter().cloned(),
        ));
    }
    problems.or(())
}
