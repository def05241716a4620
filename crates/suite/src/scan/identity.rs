//! Works out the kind name and the schema of a fixture file, from the config or from the file.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{FixtureFile, Suite, envelopes, kind_of_schema};
use crate::config::{Kind, SchemaPath};
use crate::exact::Value;
use crate::{Document, ErrorCode, Problem, Template};

/// The kind name and the schema that a file has for one of the tables that read it.
#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    /// The index of the table in the config's `kinds`.
    pub kind: usize,
    /// The name of the kind, as adapters are told it.
    pub kind_name: String,
    /// The path of the file's schema. If each kind of the table has its own, this is `None` until
    /// the kind is known.
    pub schema: Option<String>,
    /// Whether the file's member `schema` names that schema, which gives the member a use.
    pub(super) is_schema_stated: bool,
}

/// What a file says about its own schema.
#[derive(Clone, Copy)]
struct StatedSchema<'a> {
    /// The member that says it: `schema` or `$schema`.
    member: &'static str,
    /// The path, URL or file name that the member has.
    reference: &'a str,
}

impl<'a> StatedSchema<'a> {
    fn in_document(document: &'a Document) -> Option<Self> {
        ["schema", "$schema"].into_iter().find_map(|member| {
            let reference = document.value.get(member)?.as_str()?;
            Some(Self { member, reference })
        })
    }
}

impl Suite {
    /// The identity of `file` for each table that takes cases from it. This does as little as it
    /// can: it parses the file only if the config leaves the answer open, and reads the cases only
    /// if they name their own kinds.
    pub fn identify(&self, file: &FixtureFile) -> Result<Vec<Identity>, Problem> {
        let mut by_table = Vec::new();
        for &kind_index in &file.kinds {
            let identity = self.identify_for_table(file, kind_index);
            by_table
                .extend(identity.map_err(|problem| problem.or_in_file(self.path_on_disk(file)))?);
        }
        Ok(by_table
            .into_iter()
            .flat_map(|identity| self.split_by_kind_name(file, identity))
            .collect())
    }

    /// The identity of `file` for one table. The file is parsed if it could name its own schema.
    fn identify_for_table(
        &self,
        file: &FixtureFile,
        kind_index: usize,
    ) -> Result<Option<Identity>, Problem> {
        let kind = &self.config.kinds[kind_index];
        let may_name_its_schema = kind.layout.is_envelope
            || (kind.layout.schema.is_none() && kind.format.properties().has_own_shape);
        if !may_name_its_schema {
            return self.identity(file, kind_index, None);
        }
        match self.contents(file, kind)? {
            Some(contents) => self.identity(file, kind_index, Some(&contents.document)),
            None => Ok(None),
        }
    }

    /// If the cases of the table name their own kinds, gives a copy of `identity` for each kind
    /// that is named in `file`. Otherwise it gives just `identity`.
    fn split_by_kind_name(&self, file: &FixtureFile, identity: Identity) -> Vec<Identity> {
        let kind = &self.config.kinds[identity.kind];
        if kind.name_by_case().is_none() {
            return vec![identity];
        }

        let cases = self.read(file, &()).cases;
        let names: BTreeSet<String> = cases
            .iter()
            .filter(|case| Arc::ptr_eq(&case.kind, kind))
            .map(|case| case.origin.kind_name.to_string())
            .collect();
        names.into_iter().map(|kind_name| self.with_kind_name(&identity, kind_name)).collect()
    }

    /// The `identity` of those cases of a table that have this `kind_name`.
    pub(super) fn with_kind_name(&self, identity: &Identity, kind_name: String) -> Identity {
        let schema = match &self.config.kinds[identity.kind].layout.schema {
            Some(SchemaPath::ByKind(paths)) => {
                Some(paths.path_of(&kind_name)).filter(|path| self.schemas.position(path).is_some())
            }
            _ => identity.schema.clone(),
        };
        Identity { kind_name, schema, ..identity.clone() }
    }

    /// The identity of `file` for one table, given its `document` if it has been parsed. The result
    /// is `None` if the table reads envelopes, and the document is other data.
    pub(super) fn identity(
        &self,
        file: &FixtureFile,
        kind_index: usize,
        document: Option<&Document>,
    ) -> Result<Option<Identity>, Problem> {
        let kind = &self.config.kinds[kind_index];
        let stated = document.and_then(StatedSchema::in_document);
        // This is a closure because the first lookup reads every schema of the suite.
        let resolve_stated = || self.schemas.resolve(stated?.reference, &file.path);
        let schema = match &kind.layout.schema {
            Some(SchemaPath::Fixed(path)) => Some(path.as_str()),
            Some(SchemaPath::ByKind(_)) => None,
            None => resolve_stated(),
        };

        if kind.layout.is_envelope
            && let Some(document) = document
            && !self.is_envelope(file, &document.value, resolve_stated())?
        {
            return Ok(None);
        }
        if schema.is_none() && kind.layout.schema.is_none() {
            self.refuse_missing_schema(kind, stated, document)?;
        }

        let kind_name = match kind.name.as_ref().and_then(Template::literal) {
            Some(name) => name.to_owned(),
            None => {
                kind_of_schema(schema.or(stated.map(|stated| stated.reference)).unwrap_or_default())
            }
        };
        let is_schema_stated = stated.is_some_and(|stated| stated.member == "schema")
            && schema.is_some()
            && resolve_stated() == schema;
        let schema = schema.map(str::to_owned);
        Ok(Some(Identity { kind: kind_index, kind_name, schema, is_schema_stated }))
    }

    /// For a file whose schema was not found: fails if it was meant to have one of the suite's.
    fn refuse_missing_schema(
        &self,
        kind: &Kind,
        stated: Option<StatedSchema<'_>>,
        document: Option<&Document>,
    ) -> Result<(), Problem> {
        let unknown_schema = |message: &str, member: &str| {
            let line = document.map_or(1, |document| document.line_of(&format!("/{member}")));
            ErrorCode::UnknownSchema.because(message).on_line(line)
        };
        let Some(StatedSchema { member, reference }) = stated else {
            if kind.layout.is_envelope {
                return Err(unknown_schema("it has `cases`, and no `schema`", "schema"));
            }
            return Ok(());
        };

        // Outside envelopes, `schema` is a member like any other, and `$schema` may name a draft.
        let means_a_schema_of_the_suite = kind.layout.is_envelope
            || (member == "$schema" && !reference.contains("json-schema.org"));
        if means_a_schema_of_the_suite && !self.schemas.paths().is_empty() {
            let message =
                format!("its schema {reference} is not exactly one of the suite's schemas");
            return Err(unknown_schema(&message, member));
        }
        Ok(())
    }

    /// Whether `value`, which `file` holds, is an envelope and not other data. Fails if it looks
    /// like an envelope whose `cases` is misspelt. `schema` is the suite's schema that it names, if
    /// any.
    fn is_envelope(
        &self,
        file: &FixtureFile,
        value: &Value,
        schema: Option<&str>,
    ) -> Result<bool, Problem> {
        if file.is_in_tool_folder {
            return Ok(envelopes::has_cases(value) && value.get("schema").is_some());
        }
        if envelopes::has_cases(value) {
            return Ok(true);
        }

        let sign = match schema {
            Some(schema) if self.schemas.describes_envelopes(schema) => {
                Some(format!("it names the schema {schema}"))
            }
            _ if self.assets.contains(&*file.path) => None,
            _ => envelopes::sign_of_a_fixture(value),
        };
        let Some(sign) = sign else { return Ok(false) };
        let message = format!("{sign}, but it has no `cases` at its top level");
        Err(ErrorCode::MistypedFixture.because(message).on_line(1))
    }
}
