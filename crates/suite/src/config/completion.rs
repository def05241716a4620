//! The steps that complete a case as written. Each says here what it does to a case, and what
//! that means for the case's schema.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::{Include, Included, Rewrite};
use crate::exact::Value;
use crate::fates::{Claim, Fates, Source, Traced, children_mut, is_empty_container};
use crate::fields::Copies;
use crate::template::CaseLocation;
use crate::{ErrorCode, Held, Pointer, Problem, Template};

/// One step.
#[derive(Debug)]
pub enum Completion {
    /// The items of a case that is a list have these names.
    Positions {
        /// The names.
        names: Vec<String>,
        /// Whether the list is a stretch of a longer one, and so has no schema of its own.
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
    /// A case takes the fields that it lacks from the object here in its file.
    FileDefaults(Pointer),
    /// A case that lacks this field has this value.
    Default(String, Arc<Value>),
    /// A case gets this field from the template.
    Derive(String, Template),
    /// A case gets a field from another file.
    Include(Include),
    /// Some of its fields are changed.
    Rewrite(Box<Rewrite>),
}

/// What a step means for the schema of one field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect<'a> {
    /// It is what the schema says of the item at this position.
    FromPosition(usize),
    /// The field may be absent, even if each case as written must have it.
    MayBeCancelled,
    /// It may also be what the schema says of it in an enclosing object.
    FromEnclosing,
    /// It is put together from several values, and no schema describes the result.
    Merged,
    /// It may also be what the schema says of it in the object here.
    FromFileDefaults(&'a Pointer),
    /// It is always there, and may be this value.
    Defaulted(&'a Value),
    /// It is a string.
    Text,
    /// It is what this other field is, as that is written.
    CopyOf(&'a Pointer),
    /// It is a string, and always there.
    AlwaysText,
    /// It may be anything, or absent.
    Unknown,
}

/// What completing the cases of one file keeps from one case to the next.
pub(crate) struct FileState<'a> {
    carried: HashMap<String, (Held, Source)>,
    /// The values that cases have taken from the document, by their address in it.
    shared: HashMap<*const Value, Arc<Value>>,
    pub repeated_bytes: usize,
    pub copies: Copies,
    pub included: Included,
    pub fates: &'a mut Fates,
}

impl<'a> FileState<'a> {
    /// For a file of the suite at `root`.
    pub(crate) fn new(root: &Path, fates: &'a mut Fates) -> Self {
        Self {
            carried: HashMap::new(),
            shared: HashMap::new(),
            repeated_bytes: 0,
            copies: Copies::default(),
            included: Included::new(root),
            fates,
        }
    }

    /// What the objects around a case have under `name`, nearest first.
    fn enclosing<'v>(&mut self, at: CaseLocation<'v>, name: &str) -> Vec<(&'v Value, Source)> {
        let mut found = Vec::new();
        let mut around = Some((&at.document.value, Source::ROOT));
        for token in at.place.tokens() {
            let Some((value, source)) = around else { break };
            if value.as_object().is_some() {
                found.extend(self.fates.locate(value, &source, &[name]));
            }
            around = self.fates.locate(value, &source, &[token]);
        }
        found.reverse();
        found
    }

    /// Gives `case` the field `name`, unless it has its own.
    fn offer(&mut self, case: &mut Traced, name: &str, value: &Value, source: Source) {
        if case.field(name).is_none() {
            let shared = self.shared.entry(value).or_insert_with(|| Arc::new(value.clone()));
            self.fates.claim(&source, Claim::Taken);
            case.push(name, Held::Shared(Arc::clone(shared)), source);
        }
    }

    fn carry(&mut self, case: &mut Traced, name: &str) {
        match case.field_mut(name) {
            Some((own, source)) if **own == Value::Null => {
                self.fates.claim(source, Claim::Carry);
                case.remove(&Pointer::of([name]), self.fates);
                self.carried.remove(name);
            }
            Some((own, source)) => {
                self.carried.insert(name.to_owned(), (own.share(), source.clone()));
            }
            None => {
                if let Some((carried, source)) = self.carried.get(name) {
                    case.push(name, carried.clone(), source.clone());
                }
            }
        }
    }

    fn merge(
        &mut self,
        case: &mut Traced,
        name: &str,
        at: CaseLocation<'_>,
    ) -> Result<(), Problem> {
        for (outer, outer_source) in self.enclosing(at, name) {
            match case.field_mut(name) {
                None => self.offer(case, name, outer, outer_source),
                Some((own, source)) if outer.as_object().is_some() => {
                    self.copies.count_shared(own)?;
                    self.copies.count(outer)?;
                    merge(own.to_mut(), source, outer, &outer_source, self.fates);
                }
                Some(_) => {}
            }
        }
        Ok(())
    }

    fn stack(
        &mut self,
        case: &mut Traced,
        name: &str,
        at: CaseLocation<'_>,
    ) -> Result<(), Problem> {
        let mut layers = self.enclosing(at, name);
        layers.reverse();
        layers.extend(case.traced_field(name).map(|(own, source)| (own, source.clone())));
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

    fn offer_file_defaults(&mut self, case: &mut Traced, pointer: &Pointer, at: CaseLocation<'_>) {
        let found = self.fates.locate(&at.document.value, &Source::ROOT, pointer.tokens());
        let Some((defaults @ Value::Object(members), source)) = found else { return };
        for ((name, value), source) in members.iter().zip(self.fates.children(defaults, &source)) {
            self.offer(case, name, value, source);
        }
    }

    fn derive(
        &mut self,
        case: &mut Traced,
        name: &str,
        template: &Template,
        at: CaseLocation<'_>,
    ) -> Result<(), Problem> {
        let source = template.source(case, at, self.fates);
        let Some(value) = template.value(case, at).map(Cow::into_owned) else {
            // Its holes found nothing, or `null`.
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
    /// What it means for the schema of `field`, if anything.
    pub fn effect_on(&self, field: &Pointer) -> Option<Effect<'_>> {
        let is_named = |name: &str| field.field() == Some(name);
        match self {
            Self::Positions { names, is_flat: true } => {
                names.iter().any(|name| is_named(name)).then_some(Effect::Unknown)
            }
            Self::Positions { names, .. } => {
                names.iter().position(|name| is_named(name)).map(Effect::FromPosition)
            }
            Self::Derive(name, template) if template.pointers().next().is_none() => {
                is_named(name).then_some(Effect::AlwaysText)
            }
            Self::Derive(name, template) => is_named(name).then(|| match template.lone_field() {
                Some(source) => Effect::CopyOf(source),
                None if !template.is_one_hole() => Effect::Text,
                None => Effect::Unknown,
            }),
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

    /// The field that it passes down from enclosing objects, if it does.
    pub(crate) fn inherited(&self) -> Option<&str> {
        match self {
            Self::Inherit(name) | Self::Merge(name) | Self::Stack(name) => Some(name),
            _ => None,
        }
    }

    /// Whether it may give other cases the value at `place`, or a value that holds that one.
    pub(crate) fn may_pass_down(&self, place: &Pointer) -> bool {
        match self {
            Self::FileDefaults(defaults) => place.overlaps(defaults),
            _ => self
                .inherited()
                .is_some_and(|name| place.tokens().iter().any(|token| token == name)),
        }
    }

    /// The field that it gives to many cases alike, if it gives one.
    pub(crate) fn shared_field(&self) -> Option<&str> {
        match self {
            Self::Carry(name) | Self::Default(name, _) => Some(name),
            _ => self.inherited(),
        }
    }

    /// The rewrite that it is, if it is one.
    pub(crate) fn rewrite(&self) -> Option<&Rewrite> {
        if let Self::Rewrite(rewrite) = self { Some(rewrite) } else { None }
    }

    /// The template that it fills, if it has one.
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
        at: CaseLocation<'_>,
        around: &mut FileState<'_>,
    ) -> Result<(), Problem> {
        self.template().map_or(Ok(()), |template| template.refuse_half_filled(case, at))?;
        // A case may have cases inside it. What it has for itself is then more than their default.
        if let Some((_, own)) = self.inherited().and_then(|name| case.traced_field(name)) {
            around.fates.claim(own, Claim::Taken);
        }
        match self {
            Self::Positions { names, .. } => case.name_items(names),
            Self::Carry(name) => around.carry(case, name),
            Self::Inherit(name) => {
                if let Some((nearest, source)) = around.enclosing(at, name).into_iter().next() {
                    around.offer(case, name, nearest, source);
                }
            }
            Self::Merge(name) => around.merge(case, name, at)?,
            Self::Stack(name) => around.stack(case, name, at)?,
            Self::FileDefaults(pointer) => around.offer_file_defaults(case, pointer, at),
            Self::Default(name, value) => {
                if case.field(name).is_none() {
                    case.push(name, Held::Shared(Arc::clone(value)), Source::Config);
                }
            }
            Self::Derive(name, template) => around.derive(case, name, template, at)?,
            Self::Include(include) => {
                around.included.add_to(case, include, at, &mut around.copies, around.fates)?;
            }
            // Rewrites come last, and follow-ups get them too, so they are applied apart.
            Self::Rewrite(_) => {}
        }
        Ok(())
    }
}

/// Gives `own` the members of `outer` that it lacks, at every depth.
fn merge(
    own: &mut Value,
    own_source: &mut Source,
    outer: &Value,
    outer_source: &Source,
    fates: &mut Fates,
) {
    let Some(offered) = outer.as_object().filter(|offered| !offered.is_empty()) else { return };
    if own.as_object().is_none() {
        return;
    } else if is_empty_container(own) {
        fates.claim(own_source, Claim::Blank);
    }
    let own_sources = children_mut(own, own_source, fates);
    let Value::Object(members) = own else { return };
    for ((name, value), source) in offered.iter().zip(fates.children(outer, outer_source)) {
        if let Some((position, _, member)) = members.get_full_mut(name) {
            merge(member, &mut own_sources[position], value, &source, fates);
        } else {
            fates.claim(&source, Claim::Taken);
            members.insert(name.clone(), value.clone());
            own_sources.push(source);
        }
    }
}
