//! Which kind and which schema a fixture file has.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{FixtureFile, Suite, envelopes, kind_of_schema};
use crate::exact::Value;
use crate::{Document, ErrorCode, Problem, Template};

/// What a file is to one of the kinds that reach it.
#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    /// The kind's index in the config.
    pub kind: usize,
    /// What adapters are told of the kind.
    pub kind_name: String,
    /// The path of the file's schema.
    pub schema: Option<String>,
    /// Whether the file's member `schema` names that schema.
    pub(super) is_schema_stated: bool,
}

impl Suite {
    /// What `file` is to each kind that takes cases from it. It is read only if the config leaves
    /// that open, and its cases are looked at only if they name their own kinds.
    pub fn identify(&self, file: &FixtureFile) -> Result<Vec<Identity>, Problem> {
        let identify = |index: &usize| {
            let kind = &self.config.kinds[*index];
            let has_own_shape = kind.format.properties().has_own_shape;
            if !(kind.layout.is_envelope || kind.layout.schema.is_none() && has_own_shape) {
                return self.identity(file, *index, None);
            }
            match self.contents(file, kind)? {
                Some(contents) => self.identity(file, *index, Some(&contents.document)),
                None => Ok(None),
            }
        };
        let identities = file.kinds.iter().filter_map(|index| identify(index).transpose());
        let identities = identities.collect::<Result<Vec<_>, Problem>>();
        let identities =
            identities.map_err(|problem| problem.or_in_file(self.root.join(&*file.path)))?;
        Ok(identities.into_iter().flat_map(|it| self.for_each_kind_name(file, it)).collect())
    }

    /// `identity` or, if the cases of its table name their own kinds, one for each of those.
    fn for_each_kind_name(&self, file: &FixtureFile, identity: Identity) -> Vec<Identity> {
        let kind = &self.config.kinds[identity.kind];
        if kind.name_by_case().is_none() {
            return vec![identity];
        }
        let cases = self.read(file, &()).cases;
        let of_table = cases.iter().filter(|case| Arc::ptr_eq(&case.kind, kind));
        let names = BTreeSet::from_iter(of_table.map(|case| case.origin.kind_name.to_string()));
        names.into_iter().map(|kind_name| Identity { kind_name, ..identity.clone() }).collect()
    }

    /// `None` if the kind is of envelopes, and `document` is other data.
    pub(super) fn identity(
        &self,
        file: &FixtureFile,
        index: usize,
        document: Option<&Document>,
    ) -> Result<Option<Identity>, Problem> {
        let kind = &self.config.kinds[index];
        let stated = |member| Some((member, document?.value.get(member)?.as_str()?));
        let stated = stated("schema").or_else(|| stated("$schema"));
        let named = || self.schemas.named(stated?.1, &file.path);
        let schema = kind.layout.schema.as_deref().or_else(named);
        if let Some(document) = document.filter(|_| kind.layout.is_envelope)
            && !self.is_envelope(file, &document.value, named())?
        {
            return Ok(None);
        }
        let unknown = |message: String, member: &str| {
            let line = document.map_or(1, |document| document.line_of(&format!("/{member}")));
            Err(ErrorCode::UnknownSchema.because(message).on_line(line))
        };
        match stated.filter(|_| schema.is_none()) {
            // Outside envelopes, `schema` is a member like any other.
            Some((member, reference))
                if !self.schemas.paths().is_empty()
                    && (kind.layout.is_envelope
                        || member == "$schema" && !reference.contains("json-schema.org")) =>
            {
                let message =
                    format!("its schema {reference} is not exactly one of the suite's schemas");
                return unknown(message, member);
            }
            None if kind.layout.is_envelope && schema.is_none() => {
                return unknown("it has `cases`, and no `schema`".to_owned(), "schema");
            }
            _ => {}
        }
        let of_schema =
            || kind_of_schema(schema.or(stated.map(|(_, name)| name)).unwrap_or_default());
        let kind_name =
            kind.name.as_ref().and_then(Template::literal).map_or_else(of_schema, str::to_owned);
        let is_schema_stated = stated
            .is_some_and(|(member, _)| member == "schema" && schema.is_some() && named() == schema);
        Ok(Some(Identity {
            kind: index,
            kind_name,
            schema: schema.map(str::to_owned),
            is_schema_stated,
        }))
    }

    /// Whether `value` is an envelope, and not other data. Fails if it is a mistyped one.
    fn is_envelope(
        &self,
        file: &FixtureFile,
        value: &Value,
        schema: Option<&str>,
    ) -> Result<bool, Problem> {
        if file.is_in_tool_folder {
            return Ok(envelopes::has_cases(value) && value.get("schema").is_some());
        } else if envelopes::has_cases(value) {
            return Ok(true);
        }
        let of_envelopes = schema.filter(|schema| self.schemas.describes_envelopes(schema));
        let likeness = (of_envelopes.map(|schema| format!("it names the schema {schema}")))
            .or_else(|| envelopes::likeness(value).filter(|_| !self.assets.contains(&*file.path)));
        match likeness {
            Some(likeness) => Err(ErrorCode::MistypedFixture
                .because(format!("{likeness}, but it has no `cases` at its top level"))
                .on_line(1)),
            None => Ok(false),
        }
    }
}
