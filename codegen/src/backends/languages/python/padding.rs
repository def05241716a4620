//! Works around mypy's simplification of unions.
//!
//! mypy drops a `TypedDict` from a union if a smaller one has just some of its members, and then
//! refuses the larger one's other members. To prevent that, the smaller one is padded: it also
//! lists one of those members, as optional and with the type of its own undeclared members.

use std::collections::{BTreeMap, BTreeSet};

use super::annotations::{MAX_MERGES, contents, expanded, is_typed_dict};
use crate::ir::{DeclarationId, Form, Ir, Member, Object};

/// For each declaration, the names of the members to list besides its own.
pub(super) type Padding = BTreeMap<DeclarationId, BTreeSet<String>>;

/// Sets of `TypedDict`s that are options of one union.
type Unions = BTreeSet<BTreeSet<DeclarationId>>;

pub(super) fn padding(ir: &Ir) -> Padding {
    let mut padding = Padding::new();
    for union in unions(ir) {
        let mut objects = Vec::new();
        for id in union {
            if let Form::Object(object) = &ir.declarations[id].form {
                objects.push((id, object));
            }
        }

        for (id, smaller) in &objects {
            for (_, larger) in &objects {
                if let Some(name) = padding_member(ir, smaller, larger) {
                    padding.entry(*id).or_default().insert(name.to_owned());
                }
            }
        }
    }
    padding
}

/// Every union of several `TypedDict`s that the annotations will have.
fn unions(ir: &Ir) -> Unions {
    let mut unions = Unions::new();
    for declaration in &ir.declarations {
        match &declaration.form {
            Form::Object(object) if is_typed_dict(&declaration.form) => {
                for member in &object.members {
                    find_unions(ir, &member.form, 0, &mut unions);
                }
            }
            alias => find_unions(ir, alias, 0, &mut unions),
        }
    }
    unions
}

/// Adds the union in `form` to `unions`, and then those in what its lists and its dicts hold.
fn find_unions(ir: &Ir, form: &Form, mut merges: usize, unions: &mut Unions) {
    // A name alone is looked into as a declaration of its own.
    if matches!(form, Form::Named(_)) || merges > MAX_MERGES {
        return;
    }

    let options = expanded(ir, form);
    let mut typed_dicts = BTreeSet::new();
    let mut list_items = Vec::new();
    let mut dict_values = Vec::new();
    for option in &options {
        match option {
            Form::Named(id) => {
                typed_dicts.insert(*id);
            }
            Form::Array(_) => list_items.extend(contents(option)),
            Form::Object(_) => dict_values.extend(contents(option)),
            _ => {}
        }
    }
    if typed_dicts.len() > 1 {
        unions.insert(typed_dicts);
    }

    if options.len() > 1 {
        merges += 1;
    }
    for held in [list_items, dict_values] {
        if !held.is_empty() {
            find_unions(ir, &Form::either(held), merges, unions);
        }
    }
}

/// A member that only `larger` has, if nothing in the members of `smaller` tells the two apart.
fn padding_member<'a>(ir: &Ir, smaller: &Object, larger: &'a Object) -> Option<&'a str> {
    let is_alike_in_larger = |member: &Member| {
        let namesake = larger.members.iter().find(|candidate| candidate.name == member.name);
        namesake.is_some_and(|namesake| !are_told_apart(ir, member, namesake))
    };
    if larger.members.len() <= smaller.members.len()
        || !smaller.members.iter().all(is_alike_in_larger)
    {
        return None;
    }

    let mut names = larger.members.iter().map(|member| member.name.as_str());
    names.find(|name| smaller.members.iter().all(|member| member.name != *name))
}

/// Whether mypy tells two objects apart by a member that both have: because only one requires
/// it, or because it is a tag with different constants.
fn are_told_apart(ir: &Ir, in_smaller: &Member, in_larger: &Member) -> bool {
    let options = expanded(ir, &in_smaller.form);
    let is_tag = options.iter().all(|option| matches!(option, Form::Constant(..)));
    in_smaller.is_required != in_larger.is_required
        || is_tag && options != expanded(ir, &in_larger.form)
}
