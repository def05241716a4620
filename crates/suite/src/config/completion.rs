//! The steps that complete a case. A case as it is written may lack fields that it inherits, takes
//! from defaults, or derives from other fields.
//!
//! For each step, this file says both what it does to a case and what that means for the schema of
//! the case, so that the two cannot drift apart.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::{Include, Included, Rewrite};
use crate::exact::Value;
use crate::fates::{Claim, Fates, Source, Traced, children_mut, is_empty_container};
use crate::fields::CopyBudget;
use crate::template::CaseLocation;
use crate::{ErrorCode, Held, Pointer, Problem, Template};

/// One step in completing a case.
#[derive(Debug)]
pub enum Completion {
    /// The items of a case that is a list have these names.
    Positions {
        /// The names.
        names: Vec<String>,
        /// Whether the case is a stretch of a longer list, and so has no schema of its own.
        is_flat: bool,
    },
    /// A case that lacks this field takes it from the case before. `null` cancels it.
    Carry(String),
    /// A case that lacks this field takes it from the nearest enclosing object that has it.
    Inherit(String),
    /// Like `Inherit`, and objects are merged at every depth with those of all enclosing objects.
    Merge(String),
    /// The field becomes a list: what each enclosing object has of it, and last the case's own.
    Stack(String),
    /// A case takes the fields that it lacks from the object at this place in its file.
    FileDefaults(Pointer),
    /// A case that lacks this field has this value.
    Default(String, Arc<Value>),
    /// A case gets this field from the template.
    Derive(String, Template),
    /// A case gets a field from another file.
    Include(Include),
    /// Some fields of the case are changed.
    Rewrite(Box<Rewrite>),
}

/// What a step means for the schema of one field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect<'a> {
    /// The field has the schema of the item at this position.
    FromPosition(usize),
    /// The field may be absent, even if each case as written must have it.
    MayBeCancelled,
    /// The field may also have the schema that it has in an enclosing object.
    FromEnclosing,
    /// The field is put together from several values, and no schema describes the result.
    Merged,
    /// The field may also have the schema that it has in the file's defaults, which are here.
    FromFileDefaults(&'a Pointer),
    /// The field is always there, and may have this value.
    Defaulted(&'a Value),
    /// The field is a string.
    Text,
    /// The field has the schema that this other field has as it is written.
    CopyOf(&'a Pointer),
    /// A case that can fill a template gets the field from it. Any other keeps what it had.
    Filled(Filling<'a>),
    /// The field may be anything, or absent.
    Unknown,
}

/// How `derive` or `include` gives a case a field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Filling<'a> {
    /// A case that has something other than `null` for one of its pointers fills it, or is broken.
    pub template: &'a Template,
    /// Whether the value is a string. Otherwise it may be anything.
    pub is_text: bool,
    /// Whether a case may fill the template and still get nothing, as its file is missing.
    pub may_give_nothing: bool,
    /// What a case may have written in the field.
    pub own_value: OwnValue,
}

/// What a case may itself have written in a field that a template fills.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OwnValue {
    /// Nothing, unless the schema declares the field, since the config made it up.
    IfDeclared,
    /// The contents, in place of the name of a file that has them.
    Contents,
    /// The name of the file, which the contents replace.
    FileName,
}

/// The state that is kept from one case to the next while the cases of a file are completed.
pub(crate) struct FileState<'a> {
    /// The last value of each field that `carry` names.
    carried: HashMap<String, (Held, Source)>,
    /// The values that cases have inherited, by their address in the document. Each is copied once,
    /// and then shared.
    shared: HashMap<*const Value, Arc<Value>>,
    /// How many bytes `{repeat, times}` parts have added, which is limited.
    pub repeated_bytes: usize,
    /// How much the cases have copied, which is limited too.
    pub copies: CopyBudget,
    pub included: Included,
    pub fates: &'a mut Fates,
}

impl<'a> FileState<'a> {
    /// Starts on a file of the suite at `root`.
    pub(crate) fn new(root: &Path, fates: &'a mut Fates) -> Self {
        Self {
            carried: HashMap::new(),
            shared: HashMap::new(),
            repeated_bytes: 0,
            copies: CopyBudget::default(),
            included: Included::new(root),
            fates,
        }
    }

    /// The member `name` of each object around a case that has such a member, nearest first.
    fn enclosing<'v>(
        &mut self,
        location: CaseLocation<'v>,
        name: &str,
    ) -> Vec<(&'v Value, Source)> {
        let mut members = Vec::new();
        let mut ancestor = Some((&location.document.value, Source::ROOT));
        for token in location.place.tokens() {
            let Some((value, source)) = ancestor else { break };
            if value.as_object().is_some() {
                members.extend(self.fates.locate(value, &source, &[name]));
            }
            ancestor = self.fates.locate(value, &source, &[token]);
        }
        members.reverse();
        members
    }

    /// Gives `case` the field `name`, unless it has its own.
    fn offer(&mut self, case: &mut Traced, name: &str, value: &Value, source: Source) {
        if case.field(name).is_none() {
            let shared = self.shared.entry(value).or_insert_with(|| Arc::new(value.clone()));
            self.fates.claim(&source, Claim::Taken);
            case.push(name, Held::Shared(Arc::clone(shared)), source);
        }
    }

    /// Remembers the field `name` of `case` for later cases or, if `case` lacks it, supplies the
    /// remembered value. A `null` removes the field and forgets the value.
    fn carry(&mut self, case: &mut Traced, name: &str) {
        match case.field_mut(name) {
            Some((value, source)) if **value == Value::Null => {
                self.fates.claim(source, Claim::Carry);
                case.remove(&Pointer::of([name]), self.fates);
                self.carried.remove(name);
            }
            Some((value, source)) => {
                self.carried.insert(name.to_owned(), (value.share(), source.clone()));
            }
            None => {
                if let Some((carried, source)) = self.carried.get(name) {
                    case.push(name, carried.clone(), source.clone());
                }
            }
        }
    }

    /// Offers `case` the member `name` of the nearest enclosing object that has it.
    fn inherit(&mut self, case: &mut Traced, name: &str, location: CaseLocation<'_>) {
        if let Some((nearest, source)) = self.enclosing(location, name).into_iter().next() {
            self.offer(case, name, nearest, source);
        }
    }

    /// Merges the member `name` of each enclosing object into that field of `case`. Where two have
    /// a value at the same place, the nearer one wins.
    fn merge(
        &mut self,
        case: &mut Traced,
        name: &str,
        location: CaseLocation<'_>,
    ) -> Result<(), Problem> {
        for (outer, outer_source) in self.enclosing(location, name) {
            match case.field_mut(name) {
                None => self.offer(case, name, outer, outer_source),
                Some((inner, source)) if outer.as_object().is_some() => {
                    self.copies.count_shared(inner)?;
                    self.copies.count(outer)?;
                    add_missing_members(inner.to_mut(), source, outer, &outer_source, self.fates);
                }
                Some(_) => {}
            }
        }
        Ok(())
    }

    /// Sets the field `name` to a list of the values that the enclosing objects and `case` have for
    /// it, outermost first.
    fn stack(
        &mut self,
        case: &mut Traced,
        name: &str,
        location: CaseLocation<'_>,
    ) -> Result<(), Problem> {
        let mut layers = self.enclosing(location, name);
        layers.reverse();
        layers.extend(case.traced_field(name).map(|(value, source)| (value, source.clone())));
        if layers.is_empty() {
            return Ok(());
        }

        for (layer, source) in &layers {
            self.copies.count(layer)?;
            self.fates.claim(source, Claim::Taken);
        }

        let (values, sources) =
            layers.into_iter().map(|(layer, source)| (layer.clone(), source)).unzip();
        let stack = Held::Own(Value::Array(values));
        case.set(&Pointer::of([name]), stack, Source::Children(sources), self.fates);
        Ok(())
    }

    /// Offers `case` each member of the object at `pointer` in its file.
    fn offer_file_defaults(
        &mut self,
        case: &mut Traced,
        pointer: &Pointer,
        location: CaseLocation<'_>,
    ) {
        let located = self.fates.locate(&location.document.value, &Source::ROOT, pointer.tokens());
        let Some((defaults @ Value::Object(members), source)) = located else { return };
        for ((name, value), source) in members.iter().zip(self.fates.children(defaults, &source)) {
            self.offer(case, name, value, source);
        }
    }

    /// Gives `case` the field `name` from `template`, unless there is nothing to fill the template
    /// with.
    fn derive(
        &mut self,
        case: &mut Traced,
        name: &str,
        template: &Template,
        location: CaseLocation<'_>,
    ) -> Result<(), Problem> {
        let source = template.source(case, location, self.fates);
        let Some(value) = template.value(case, location).map(Cow::into_owned) else {
            // The holes found nothing or `null`. Such a `null` has been read, so it is not unused.
            self.fates.claim(&source, Claim::Blank);
            return Ok(());
        };
        if case.field(name).is_some() {
            let message = format!("`derive` would replace its own `{name}`");
            return Err(ErrorCode::MalformedCase.because(message));
        }
        self.copies.count(&value)?;
        case.push(name, Held::Own(value), source);
        Ok(())
    }
}

impl Completion {
    /// What this step means for the schema of `field`. Returns `None` if it leaves the field alone.
    pub fn effect_on(&self, field: &Pointer) -> Option<Effect<'_>> {
        let is_named = |name: &str| field.field() == Some(name);
        match self {
            Self::Positions { names, is_flat: true } => {
                names.iter().any(|name| is_named(name)).then_some(Effect::Unknown)
            }
            Self::Positions { names, .. } => {
                names.iter().position(|name| is_named(name)).map(Effect::FromPosition)
            }
            Self::Derive(name, template) => {
                is_named(name).then(|| effect_of_deriving(template, field))
            }
            Self::Include(include) if include.at == *field => Some(Effect::Filled(Filling {
                template: &include.file,
                is_text: include.gives_text(),
                may_give_nothing: include.if_present,
                own_value: if include.replaces_the_name() {
                    OwnValue::FileName
                } else {
                    OwnValue::Contents
                },
            })),
            Self::Include(include) => include.at.overlaps(field).then_some(Effect::Unknown),
            Self::Carry(name) => is_named(name).then_some(Effect::MayBeCancelled),
            Self::Inherit(name) => is_named(name).then_some(Effect::FromEnclosing),
            Self::Merge(name) | Self::Stack(name) => is_named(name).then_some(Effect::Merged),
            Self::FileDefaults(pointer) => Some(Effect::FromFileDefaults(pointer)),
            Self::Default(name, value) => {
                (field.tokens() == [name.as_str()]).then_some(Effect::Defaulted(value))
            }
            Self::Rewrite(rewrite) => rewrite.effect_on(field),
        }
    }

    /// The field that this step passes down from enclosing objects, if it is such a step.
    pub(crate) fn inherited(&self) -> Option<&str> {
        match self {
            Self::Inherit(name) | Self::Merge(name) | Self::Stack(name) => Some(name),
            _ => None,
        }
    }

    /// Whether this step may give cases the value at `place` in the file, or a value that contains
    /// it.
    pub(crate) fn may_pass_down(&self, place: &Pointer) -> bool {
        match self {
            Self::FileDefaults(defaults) => place.overlaps(defaults),
            _ => self
                .inherited()
                .is_some_and(|name| place.tokens().iter().any(|token| token == name)),
        }
    }

    /// The field for which this step may give many cases the same value, if there is such a field.
    pub(crate) fn shared_field(&self) -> Option<&str> {
        match self {
            Self::Carry(name) | Self::Default(name, _) => Some(name),
            _ => self.inherited(),
        }
    }

    /// The rewrite, if this step is one.
    pub(crate) fn rewrite(&self) -> Option<&Rewrite> {
        if let Self::Rewrite(rewrite) = self { Some(rewrite) } else { None }
    }

    /// The template that this step fills, if it has one.
    pub(crate) fn template(&self) -> Option<&Template> {
        match self {
            Self::Derive(_, template) | Self::Include(Include { file: template, .. }) => {
                Some(template)
            }
            _ => None,
        }
    }

    /// Adds to `case` what this step gives it.
    pub(crate) fn fill(
        &self,
        case: &mut Traced,
        location: CaseLocation<'_>,
        state: &mut FileState<'_>,
    ) -> Result<(), Problem> {
        if let Some(template) = self.template() {
            template.refuse_half_filled(case, location)?;
        }

        // A case may enclose other cases, which makes its field a default for them. But the case
        // also has the field for itself, so the value must not be excused as an overridden default.
        if let Some((_, source)) = self.inherited().and_then(|name| case.traced_field(name)) {
            state.fates.claim(source, Claim::Taken);
        }

        match self {
            Self::Positions { names, .. } => case.name_items(names),
            Self::Carry(name) => state.carry(case, name),
            Self::Inherit(name) => state.inherit(case, name, location),
            Self::Merge(name) => state.merge(case, name, location)?,
            Self::Stack(name) => state.stack(case, name, location)?,
            Self::FileDefaults(pointer) => state.offer_file_defaults(case, pointer, location),
            Self::Default(name, value) => {
                if case.field(name).is_none() {
                    case.push(name, Held::Shared(Arc::clone(value)), Source::Config);
                }
            }
            Self::Derive(name, template) => state.derive(case, name, template, location)?,
            Self::Include(include) => {
                state.included.add_to(case, include, location, &mut state.copies, state.fates)?;
            }
            // The caller applies rewrites separately, because follow-up steps get them too.
            Self::Rewrite(_) => {}
        }
        Ok(())
    }
}

/// What is known of the schema of `field`, which is made from `template` or lies in a field that is.
fn effect_of_deriving<'a>(template: &'a Template, field: &Pointer) -> Effect<'a> {
    if let Some(source) = template.lone_field() {
        return Effect::CopyOf(source);
    }
    // Keys and parts of the file's path are text, even where they stand alone.
    let is_text = !template.is_one_hole() || template.pointers().next().is_none();
    if !is_text || field.tokens().len() > 1 {
        return Effect::Unknown;
    }
    Effect::Filled(Filling {
        template,
        is_text,
        may_give_nothing: false,
        own_value: OwnValue::IfDeclared,
    })
}

/// Gives the object `inner` the members of the object `outer` that it lacks, at every depth.
fn add_missing_members(
    inner: &mut Value,
    inner_source: &mut Source,
    outer: &Value,
    outer_source: &Source,
    fates: &mut Fates,
) {
    let Some(offered) = outer.as_object() else { return };
    if offered.is_empty() || inner.as_object().is_none() {
        return;
    }
    // A `{}` is about to be filled and so to vanish, which is its use.
    if is_empty_container(inner) {
        fates.claim(inner_source, Claim::Blank);
    }

    let member_sources = children_mut(inner, inner_source, fates);
    let Value::Object(members) = inner else { return };
    for ((name, value), source) in offered.iter().zip(fates.children(outer, outer_source)) {
        if let Some((position, _, member)) = members.get_full_mut(name) {
            add_missing_members(member, &mut member_sources[position], value, &source, fates);
        } else {
            fates.claim(&source, Claim::Taken);
            members.insert(name.clone(), value.clone());
            member_sources.push(source);
        }
    }
}
