//! mypy drops a `TypedDict` from a union if another has just some of its members, and then refuses
//! its other members. So that other one also lists one of those, as its schema has it.

use std::collections::{BTreeMap, BTreeSet};

use super::annotations::{MAX_MERGES, contents, expanded, is_typed_dict};
use crate::ir::{DeclarationId, Form, Ir, Object};

/// For each declaration, the members to list besides its own.
pub(super) type Additions = BTreeMap<DeclarationId, BTreeSet<String>>;

pub(super) fn additions(ir: &Ir) -> Additions {
    let mut unions = BTreeSet::new();
    for declaration in &ir.declarations {
        match &declaration.form {
            Form::Object(object) if is_typed_dict(&declaration.form) => {
                for member in &object.members {
                    find_unions(ir, &member.form, 0, &mut unions);
                }
            }
            other => find_unions(ir, other, 0, &mut unions),
        }
    }
    let mut additions = Additions::new();
    for union in unions {
        let objects =
            Vec::from_iter(union.into_iter().filter_map(|id| match &ir.declarations[id].form {
                Form::Object(object) => Some((id, &**object)),
                _ => None,
            }));
        for (id, smaller) in &objects {
            let names =
                objects.iter().filter_map(|(_, larger)| further_member(ir, smaller, larger));
            for name in names {
                additions.entry(*id).or_default().insert(name.to_owned());
            }
        }
    }
    additions
}

/// Adds the `TypedDict`s of `form`, and of what its lists and its dicts hold, where there are several.
fn find_unions(
    ir: &Ir,
    form: &Form,
    merges: usize,
    unions: &mut BTreeSet<BTreeSet<DeclarationId>>,
) {
    // An alias alone is looked into as a declaration of its own.
    if matches!(form, Form::Named(_)) || merges > MAX_MERGES {
        return;
    }
    let options = expanded(ir, form);
    let (mut named, mut items, mut values) = (BTreeSet::new(), Vec::new(), Vec::new());
    for option in &options {
        match option {
            Form::Named(id) => drop(named.insert(*id)),
            Form::Array(_) => items.extend(contents(option)),
            Form::Object(_) => values.extend(contents(option)),
            _ => {}
        }
    }
    unions.extend((named.len() > 1).then_some(named));
    for held in [items, values].into_iter().filter(|held| !held.is_empty()) {
        find_unions(ir, &Form::either(held), merges + usize::from(options.len() > 1), unions);
    }
}

/// A member that only `larger` has, if nothing in the members of `smaller` tells the two apart.
fn further_member<'a>(ir: &Ir, smaller: &Object, larger: &'a Object) -> Option<&'a str> {
    let is_constant =
        |form: &Form| expanded(ir, form).iter().all(|it| matches!(it, Form::Constant(..)));
    let mut further =
        larger.members.iter().filter(|it| smaller.members.iter().all(|own| own.name != it.name));
    let is_part = larger.members.len() > smaller.members.len()
        && smaller.members.iter().all(|own| {
            larger.members.iter().find(|it| it.name == own.name).is_some_and(|other| {
                let is_tag =
                    is_constant(&own.form) && expanded(ir, &own.form) != expanded(ir, &other.form);
                own.is_required == other.is_required && !is_tag
            })
        });
    is_part.then(|| further.next().map(|member| member.name.as_str()))?
}
