//! Finds the objects that are nodes of a tree, and so get one recursive type at every depth.
//!
//! Objects are sorted into *slots* by the members that lead to them. A slot becomes one with a slot
//! around it if an object in it repeats an object that it lies in. Two slots that become one have
//! their children merged too, so the evidence of one branch carries over to the others.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use conformkit_suite::{Segment, odd};

use super::evidence;
use super::position::Position;
use crate::{Map, Value};

/// Joining a slot to a tree may show that further slots belong to it. This is repeated so often at
/// most, so that the cost stays linear.
const MAX_ROUNDS: usize = 4;

/// The trees in some documents.
#[derive(Default)]
pub(super) struct Trees<'a> {
    /// The nodes of each tree.
    nodes: Vec<Vec<&'a Map>>,
    /// The index of each node's tree, by the node's address.
    tree_by_node: HashMap<*const Map, usize>,
}

impl<'a> Trees<'a> {
    /// Finds the trees in `documents`, which are at `root`. If `has_positions`, each item of a case
    /// is a field of its own.
    pub(super) fn find(documents: &[&'a Value], root: Position<'a>, has_positions: bool) -> Self {
        let mut survey = Survey { has_positions, ..Survey::default() };
        let root_slot = survey.slots.add();
        for document in documents {
            survey.visit(document, root_slot, root, None);
        }

        for (outer, inner) in std::mem::take(&mut survey.repeats) {
            survey.slots.merge_as_tree(outer, inner);
        }
        survey.join_slots_with_fewer_keys();
        for _ in 0..MAX_ROUNDS {
            if !survey.join_slots_with_known_nodes() {
                break;
            }
        }
        survey.into_trees()
    }

    /// The index of the tree that `object` is a node of.
    pub(super) fn tree_of(&self, object: &Map) -> Option<usize> {
        self.tree_by_node.get(&std::ptr::from_ref(object)).copied()
    }

    pub(super) fn is_node(&self, value: &Value) -> bool {
        value.as_object().is_some_and(|object| self.tree_of(object).is_some())
    }

    pub(super) fn nodes(&self, tree: usize) -> &[&'a Map] {
        &self.nodes[tree]
    }
}

/// The way from a slot to one inside it. Lists are no step, so a child and a list of children are alike.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step<'a> {
    /// The member `name` of the objects with this `tag`. Variants may use one name for unrelated things.
    Member { tag: Option<&'a str>, name: &'a str },
    /// An item of a case that is written as a list.
    Item(usize),
    /// Any member of a map of cases.
    Each,
}

#[derive(Default)]
struct Slot<'a> {
    /// The slot that this one has been merged into.
    merged_into: Option<usize>,
    children: BTreeMap<Step<'a>, usize>,
    is_tree: bool,
}

/// All slots, as a union-find structure.
#[derive(Default)]
struct Slots<'a>(Vec<Slot<'a>>);

impl<'a> Slots<'a> {
    fn add(&mut self) -> usize {
        self.0.push(Slot::default());
        self.0.len() - 1
    }

    /// The slot that `step` leads to from `parent`, which is added if it is new.
    fn child(&mut self, parent: usize, step: Step<'a>) -> usize {
        if let Some(child) = self.0[parent].children.get(&step) {
            return *child;
        }
        let child = self.add();
        self.0[parent].children.insert(step, child);
        child
    }

    /// The slot that stands for `slot` and all that are merged with it.
    fn representative(&mut self, mut slot: usize) -> usize {
        while let Some(next) = self.0[slot].merged_into {
            // Skipping a link shortens the way for the next search.
            self.0[slot].merged_into = self.0[next].merged_into.or(Some(next));
            slot = next;
        }
        slot
    }

    /// The representatives of the slots that are one step inside `parent`, each of them once.
    fn children_of(&mut self, parent: usize) -> BTreeSet<usize> {
        let children: Vec<usize> = self.0[parent].children.values().copied().collect();
        children.into_iter().map(|child| self.representative(child)).collect()
    }

    /// The representative of `slot`, if that holds the nodes of a tree.
    fn tree(&mut self, slot: usize) -> Option<usize> {
        let slot = self.representative(slot);
        self.0[slot].is_tree.then_some(slot)
    }

    /// Merges two slots into one of a tree's nodes, and then their children step by step.
    fn merge_as_tree(&mut self, one: usize, other: usize) {
        let representative = self.representative(one);
        self.0[representative].is_tree = true;

        let mut pending = vec![(one, other)];
        while let Some((one, other)) = pending.pop() {
            let mut pair = [self.representative(one), self.representative(other)];
            pair.sort_by_key(|slot| self.0[*slot].children.len());
            let [smaller, larger] = pair;
            if smaller == larger {
                continue;
            }

            let merged = std::mem::take(&mut self.0[smaller]);
            self.0[smaller].merged_into = Some(larger);
            self.0[larger].is_tree |= merged.is_tree;
            for (step, child) in merged.children {
                let counterpart = *self.0[larger].children.entry(step).or_insert(child);
                pending.push((counterpart, child));
            }
        }
    }
}

/// An object within a case, or beside the way to the cases.
#[derive(Clone, Copy)]
struct Found<'a> {
    object: &'a Map,
    slot: usize,
    /// The name of the nearest member around it.
    name: &'a str,
    /// The number of its set of keys.
    keys: usize,
    tag: Option<&'a str>,
}

#[derive(Default)]
struct Survey<'a> {
    has_positions: bool,
    slots: Slots<'a>,
    found: Vec<Found<'a>>,
    /// A number for each set of keys.
    key_sets: HashMap<BTreeSet<&'a str>, usize>,
    /// For each set of keys, the slots of the objects with it around the value that is being visited.
    enclosing: HashMap<usize, Vec<usize>>,
    /// The slots of each object and of an object inside it that repeats it.
    repeats: BTreeSet<(usize, usize)>,
}

impl<'a> Survey<'a> {
    /// Sorts the objects in `value` into slots. `parent` is the nearest object around it.
    fn visit(
        &mut self,
        value: &'a Value,
        slot: usize,
        position: Position<'a>,
        parent: Option<Found<'a>>,
    ) {
        match value {
            Value::Array(items) if position.is_case() && self.has_positions => {
                for (index, item) in items.iter().enumerate() {
                    let slot = self.slots.child(slot, Step::Item(index));
                    self.visit(item, slot, position.within_tuple(), None);
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.visit(item, slot, position.item(), parent);
                }
            }
            Value::Object(object) if position.path_to_cases.is_some() => {
                self.visit_case_or_group(object, slot, position);
            }
            Value::Object(object) => self.visit_object(object, slot, position, parent),
            _ => {}
        }
    }

    /// Cases and the groups around them have types of their own, and so are never nodes.
    fn visit_case_or_group(&mut self, object: &'a Map, slot: usize, position: Position<'a>) {
        for (name, member) in containers_in(object) {
            let (step, inside) = match position.path_to_cases {
                Some([Segment::Each, ..]) => (Step::Each, position.map_value()),
                _ => (Step::Member { tag: None, name }, position.member(name)),
            };
            let slot = self.slots.child(slot, step);
            self.visit(member, slot, inside, None);
        }
    }

    fn visit_object(
        &mut self,
        object: &'a Map,
        slot: usize,
        position: Position<'a>,
        parent: Option<Found<'a>>,
    ) {
        let next_number = self.key_sets.len();
        let key_set = object.keys().map(String::as_str).collect();
        let keys = *self.key_sets.entry(key_set).or_insert(next_number);
        let found = Found { object, slot, name: position.name, keys, tag: evidence::tag(object) };
        self.found.push(found);

        if let Some(outer_slot) = self.repeated_slot(found, parent) {
            self.repeats.insert((outer_slot, slot));
        }

        self.enclosing.entry(keys).or_default().push(slot);
        for (name, member) in containers_in(object) {
            let slot = self.slots.child(slot, Step::Member { tag: found.tag, name });
            self.visit(member, slot, position.member(name), Some(found));
        }
        self.enclosing.entry(keys).or_default().pop();
    }

    /// The slot of an object around `inner` that is of the same sort, if there is one.
    fn repeated_slot(&self, inner: Found<'a>, parent: Option<Found<'a>>) -> Option<usize> {
        // One key in common is little, unless it could lead on to a further node.
        let is_telling = inner.object.len() > 1 || inner.object.values().any(could_hold_nodes);
        let with_same_keys = self.enclosing.get(&inner.keys).and_then(|slots| slots.last());
        if is_telling && let Some(slot) = with_same_keys {
            return Some(*slot);
        }

        // With optional members the keys differ. The object must then have the member that it is in.
        let parent = parent?;
        let goes_on = inner.object.get(inner.name).is_some_and(could_hold_nodes);
        let shared = inner.object.keys().filter(|key| parent.object.contains_key(*key)).count();
        let are_alike = shared > 1 && shared == inner.object.len().min(parent.object.len());
        (goes_on && are_alike).then_some(parent.slot)
    }

    /// Finds the trees whose nodes leave out the children that they lack, so that no node need
    /// repeat one around it. Over all its objects, a slot then has no key that the slot around it
    /// lacks, and neither has a slot within it.
    fn join_slots_with_fewer_keys(&mut self) {
        let mut keys_by_slot = BTreeMap::<usize, BTreeSet<&str>>::new();
        for found in &self.found {
            let keys = keys_by_slot.entry(self.slots.representative(found.slot)).or_default();
            keys.extend(found.object.keys().map(String::as_str));
        }

        let mut pairs = Vec::new();
        for (&outer, outer_keys) in &keys_by_slot {
            let is_alike = |slot: &usize| {
                let keys = keys_by_slot.get(slot);
                keys.is_some_and(|keys| !keys.is_empty() && keys.is_subset(outer_keys))
            };
            for inner in self.slots.children_of(outer).into_iter().filter(is_alike) {
                if self.slots.children_of(inner).iter().any(is_alike) {
                    pairs.push((outer, inner));
                }
            }
        }
        for (outer, inner) in pairs {
            self.slots.merge_as_tree(outer, inner);
        }
    }

    /// Merges into a tree each slot with an object that is unmistakably like one of the tree's nodes.
    /// Returns whether there was such a slot.
    fn join_slots_with_known_nodes(&mut self) -> bool {
        let mut tree_by_form = HashMap::new();
        for index in 0..self.found.len() {
            let node = self.found[index];
            // A leaf such as `{"name": "a"}` could be anything. A tag or a child tells more.
            if let Some(tree) = self.slots.tree(node.slot)
                && (node.tag.is_some() || self.has_member_for_nodes(node.object, tree))
            {
                tree_by_form.entry((node.keys, node.tag)).or_insert(tree);
            }
        }

        let mut has_joined = false;
        for found in &self.found {
            if let Some(&tree) = tree_by_form.get(&(found.keys, found.tag))
                && self.slots.representative(tree) != self.slots.representative(found.slot)
            {
                self.slots.merge_as_tree(tree, found.slot);
                has_joined = true;
            }
        }
        has_joined
    }

    /// Whether `node`, which has no tag, has a member in which the nodes of `tree` keep further nodes.
    fn has_member_for_nodes(&mut self, node: &'a Map, tree: usize) -> bool {
        node.keys().any(|name| {
            let child = self.slots.0[tree].children.get(&Step::Member { tag: None, name }).copied();
            child.is_some_and(|child| self.slots.tree(child).is_some())
        })
    }

    /// The trees whose nodes are structs or variants. Free-form data may well repeat its keys too.
    fn into_trees(mut self) -> Trees<'a> {
        let mut by_slot = Map::<usize, Vec<Found<'a>>>::default();
        for found in self.found {
            if let Some(slot) = self.slots.tree(found.slot) {
                by_slot.entry(slot).or_default().push(found);
            }
        }

        let mut trees = Trees::default();
        for found in by_slot.into_values() {
            let nodes: Vec<&Map> = found.iter().map(|node| node.object).collect();
            let is_typed = evidence::variants_of_nodes(&nodes).is_some()
                || evidence::is_struct(&nodes, found[0].name);
            if is_typed {
                let tree = trees.nodes.len();
                let addresses = nodes.iter().map(|node| std::ptr::from_ref(*node));
                trees.tree_by_node.extend(addresses.map(|address| (address, tree)));
                trees.nodes.push(nodes);
            }
        }
        trees
    }
}

/// Whether `value` is a child, a list of children, or the `null` that stands for none.
fn could_hold_nodes(value: &Value) -> bool {
    evidence::is_container(value) || *value == Value::Null
}

/// The members of `object` that are lists or objects. A schema sees only the first of a repeated key.
fn containers_in(object: &Map) -> impl Iterator<Item = (&str, &Value)> {
    let members = object.iter().map(|(name, value)| (name.as_str(), value));
    members.filter(|(name, value)| evidence::is_container(value) && odd::repeated(name).is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many nodes each tree has in a case whose field `x` is each of the JSON `values`.
    fn sizes(values: &[&str]) -> Vec<usize> {
        let case = |value: &&str| format!(r#"{{"x": {value}}}"#).parse().unwrap();
        let cases: Vec<Value> = values.iter().map(case).collect();
        let cases: Vec<&Value> = cases.iter().collect();
        let trees = Trees::find(&cases, Position::root(Some(&[])), false);
        trees.nodes.iter().map(Vec::len).collect()
    }

    #[test]
    fn children_may_be_null_absent_or_in_a_list() {
        assert_eq!(sizes(&[r#"{"n": 1, "next": {"n": 2, "next": null}}"#]), [2]);
        assert_eq!(sizes(&[r#"{"n": 1, "kids": [{"n": 2}, {"n": 3, "kids": [{"n": 4}]}]}"#]), [4]);
        assert_eq!(sizes(&[r#"{"n": 1, "red": true, "l": {"n": 2, "l": {"n": 3}}}"#]), [3]);
    }

    #[test]
    fn no_node_need_have_the_keys_of_one_around_it() {
        let zig = r#"{"n": 1, "left": {"n": 2, "right": {"n": 3}}}"#;
        let zag = r#"{"n": 4, "right": {"n": 5, "left": {"n": 6}}}"#;
        assert_eq!(sizes(&[zig, zag]), [6]);
    }

    #[test]
    fn a_known_variant_brings_its_slot_into_the_tree() {
        let sum = r#"{"op": "add", "l": {"op": "add", "l": {"op": "one"}, "r": {"op": "one"}},
                      "r": {"op": "neg", "of": {"op": "one"}}}"#;
        assert_eq!(sizes(&[sum]), [6]);
    }

    #[test]
    fn what_a_node_merely_has_is_no_node() {
        let owned = r#"{"name": "a", "owner": {"name": "b"},
                        "kids": [{"name": "c", "owner": {"name": "d"}, "kids": [{"name": "e"}]}]}"#;
        assert_eq!(sizes(&[owned]), [3]);
    }

    #[test]
    fn objects_that_only_share_a_key_are_no_tree() {
        for value in [
            r#"{"name": "a", "owner": {"name": "b"}}"#,
            r#"{"type": "call", "auth": {"type": "basic", "user": "a"}}"#,
            r#"{"size": {"size": 1}}"#,
            r#"{"name": "a", "home": {"town": "b"}, "owner": {"name": "c", "home": {"town": "d"}}}"#,
            r#"{"a": 1, "options": {"b": 2, "options": {"c": 3}}}"#,
        ] {
            assert_eq!(sizes(&[value]), [0; 0], "{value}");
        }
    }
}
