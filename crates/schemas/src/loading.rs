//! Loading JSON Schemas with everything they refer to. Nothing is fetched.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::locator::{FILE_SCHEME, Locator, file_uri};
use conformkit_exact::validation::{Documents, Validator, innermost};
use jsonschema::{Draft, ReferencingError, Registry, Retrieve, Uri};
use percent_encoding::percent_decode_str;

use crate::{Place, dialects, repair};
use conformkit_exact::{Tape, Value, escape_token};
use conformkit_suite::{Document, ErrorCode, Pointer, Problem, Problems, Result, files};

/// Each draft with its meta-schema's URI, newest first.
const DRAFTS: [(Draft, &str); 5] = [
    (Draft::Draft202012, "https://json-schema.org/draft/2020-12/schema"),
    (Draft::Draft201909, "https://json-schema.org/draft/2019-09/schema"),
    (Draft::Draft7, "http://json-schema.org/draft-07/schema#"),
    (Draft::Draft6, "http://json-schema.org/draft-06/schema#"),
    (Draft::Draft4, "http://json-schema.org/draft-04/schema#"),
];

/// The meta-schema of the draft that is called `name`, such as `7` or `2020-12`.
pub fn meta_schema_of(name: &str) -> Option<&'static str> {
    let parts = [format!("/draft/{name}/"), format!("/draft-0{name}/")];
    DRAFTS.iter().map(|(_, uri)| *uri).find(|uri| parts.iter().any(|part| uri.contains(part)))
}

/// One document that a schema needs.
#[derive(Debug)]
pub struct SchemaDocument {
    /// What it is known by. For a file this is relative to the other files, never to the machine.
    pub uri: String,
    /// The file that it is in.
    pub file: PathBuf,
    /// Its JSON Pointer within that file; empty unless it is embedded there.
    pub pointer: String,
    /// The file as written, with their lines.
    pub source: Arc<Document>,
    /// Its contents as the validator is given them: repaired, and with the draft stated.
    pub contents: Value,
}

impl SchemaDocument {
    /// Its file, as a [`Place`] names it.
    pub fn canonical_file(&self) -> PathBuf {
        files::real_path(&self.file)
    }
}

/// A schema, and every document that it refers to.
#[derive(Debug)]
pub struct LoadedSchema {
    /// The schema's own document comes first.
    pub documents: Vec<SchemaDocument>,
    /// The same documents, as the validator reads them.
    pub copies: Documents,
    /// Decides what is valid.
    pub validator: Validator,
}

/// Loads schemas, looking for their references among one another and in mapped folders.
pub struct SchemaLoader {
    locator: Arc<Locator>,
    asserts_formats: bool,
}

impl SchemaLoader {
    /// `files` can be referred to by their `$id`. `map` pairs URL prefixes with folders.
    pub fn new(files: &[PathBuf], map: &[(String, PathBuf)]) -> Self {
        Self { locator: Arc::new(Locator::new(files, map)), asserts_formats: false }
    }

    /// A loader that also checks `format` in every dialect, if `is_asked`.
    pub fn asserting_formats(&self, is_asked: bool) -> Self {
        Self {
            locator: Arc::clone(&self.locator),
            asserts_formats: self.asserts_formats || is_asked,
        }
    }

    /// A loader for which each of `files`, by its canonical path, holds the given schema.
    pub fn as_if(&self, files: impl IntoIterator<Item = (PathBuf, Document)>) -> Self {
        Self { locator: Arc::new(self.locator.as_if(files)), ..*self }
    }

    /// Loads the schema in `file`, checking it and all it refers to against their drafts.
    pub fn load(&self, file: &Path) -> Result<LoadedSchema> {
        let root = read_document(file_uri(file), file, "", None, &self.locator)?;
        let copy = root.contents.to_serde();
        let gatherer = Gatherer {
            locator: Arc::clone(&self.locator),
            draft: Draft::default().detect(&copy),
            found: Arc::default(),
        };
        let found = Arc::clone(&gatherer.found);
        let prepared = Registry::new()
            .retriever(gatherer)
            .add(&root.uri, &copy)
            .and_then(|builder| builder.prepare())
            .map(drop);
        let found = std::mem::take(&mut *found.lock().unwrap_or_else(PoisonError::into_inner));
        let mut documents = vec![root];
        documents.extend(found.into_iter().collect::<Result<Vec<_>>>()?);
        documents[1..].sort_by(|left, right| left.uri.cmp(&right.uri));
        prepared.map_err(|error| unresolved(&error, &documents))?;
        make_portable(&mut documents);
        let copies = copies_of(&documents, false);
        let registry = copies.registry().map_err(|error| unresolved(&error, &documents))?;
        let mut contents = Vec::from_iter(documents.iter_mut().map(|it| &mut it.contents));
        let asserts_formats =
            dialects::apply(&mut contents, &copies, &registry, self.asserts_formats);
        let copies = copies_of(&documents, asserts_formats);
        let validator = copies
            .compile(&documents[0].uri, "")
            .map_err(|error| uncompilable(&error, &documents))?;
        Ok(LoadedSchema { documents, copies, validator })
    }
}

/// Drops from file URIs the folders that all of them share, so that generated code is the same
/// on every machine. Folders that a reference climbs out of, and back into, have to stay.
fn make_portable(documents: &mut [SchemaDocument]) {
    let original: Vec<String> = documents.iter().map(|document| document.uri.clone()).collect();
    let shared_folders =
        original[0].rmatch_indices('/').map(|(at, _)| &original[0][..=at]).filter(|folder| {
            folder.len() >= FILE_SCHEME.len()
                && original
                    .iter()
                    .all(|uri| !uri.starts_with(FILE_SCHEME) || uri.starts_with(folder))
        });
    for folder in shared_folders {
        for (document, uri) in documents.iter_mut().zip(&original) {
            document.uri =
                uri.strip_prefix(folder).map_or(uri.clone(), |rest| format!("{FILE_SCHEME}{rest}"));
        }
        if copies_of(documents, false).registry().is_ok() {
            return;
        }
    }
}

fn copies_of(documents: &[SchemaDocument], asserts_formats: bool) -> Documents {
    let contents = documents.iter().map(|document| (document.uri.as_str(), &document.contents));
    Documents::new(&Vec::from_iter(contents), asserts_formats)
}

impl LoadedSchema {
    /// Like its `copies`, with `contents` in place of those of its documents.
    pub(crate) fn copies_with(&self, contents: &[Value]) -> Documents {
        let uris = self.documents.iter().map(|document| document.uri.as_str());
        Documents::new(&Vec::from_iter(uris.zip(contents)), false)
    }

    /// The document that holds `place`, and the place's JSON Pointer within it.
    pub fn document_of<'a>(&self, place: &'a Place) -> Option<(&SchemaDocument, &'a str)> {
        let mut in_file =
            self.documents.iter().filter(|document| document.canonical_file() == *place.file);
        in_file
            .find_map(|document| Some((document, place.pointer.strip_prefix(&document.pointer)?)))
    }

    /// Whether `value` is valid.
    pub fn accepts(&self, value: &Value) -> bool {
        self.validator.accepts(Tape::of(value).root())
    }

    /// Every place where `document` breaks the schema. The problems lack the file's name.
    pub fn violations(&self, document: &Document) -> Vec<Problem> {
        violations(&self.validator, &self.name(), document)
    }

    /// The name of its file.
    pub fn name(&self) -> String {
        self.documents[0].file.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}

/// Every place where `document` breaks the schema called `name`.
pub(crate) fn violations(validator: &Validator, name: &str, document: &Document) -> Vec<Problem> {
    let violation = |error: conformkit_exact::Error| {
        ErrorCode::FixtureBreaksItsSchema
            .because(format!("breaks {name} {error}"))
            .on_line(document.line_of(&error.pointer))
    };
    let value = document.without_repeats();
    let tape = Tape::of_counted(&value, document.count_values());
    validator.errors(tape.root()).into_iter().map(violation).collect()
}

/// Reads the documents that references lead to, and remembers them.
struct Gatherer {
    locator: Arc<Locator>,
    draft: Draft,
    found: Arc<Mutex<Vec<Result<SchemaDocument>>>>,
}

impl Retrieve for Gatherer {
    fn retrieve(
        &self,
        uri: &Uri<String>,
    ) -> Result<serde_json::Value, Box<dyn std::error::Error + Send + Sync>> {
        let (file, pointer) = self.locator.locate(uri.as_str()).ok_or("no file stands for it")?;
        let document =
            read_document(uri.to_string(), &file, &pointer, Some(self.draft), &self.locator);
        let contents = document
            .as_ref()
            .map(|document| document.contents.to_serde())
            .map_err(|problems| problems.clone().into());
        self.found.lock().unwrap_or_else(PoisonError::into_inner).push(document);
        contents
    }
}

/// A schema that names no draft has that of the schema that refers to it, or else the newest
/// draft whose meta-schema accepts it.
fn read_document(
    uri: String,
    file: &Path,
    pointer: &str,
    inherited: Option<Draft>,
    locator: &Locator,
) -> Result<SchemaDocument> {
    let source = locator.read(file)?;
    let embedded = pointer.parse::<Pointer>().ok().and_then(|pointer| pointer.get(&source.value));
    let mut contents = embedded.cloned().unwrap_or_default();
    repair::repair(&mut contents);
    if let Some(members) = contents.as_object().filter(|members| !members.contains_key("$schema")) {
        let candidates =
            DRAFTS.iter().filter(|(draft, _)| Some(*draft) == inherited).chain(&DRAFTS);
        let stating = |(_, meta): &(Draft, &str)| {
            let mut stated = members.clone();
            stated.insert_sorted("$schema".to_owned(), (*meta).into());
            Value::Object(stated)
        };
        contents = candidates
            .map(stating)
            .find(|stated| meta_errors(stated).is_empty())
            .unwrap_or_else(|| stating(&DRAFTS[0]));
    }
    let malformed = meta_errors(&contents).into_iter().map(|error| {
        ErrorCode::MalformedSchema
            .because(&error)
            .in_file(file)
            .on_line(source.line_of(&format!("{pointer}{}", error.pointer)))
    });
    Problems(malformed.collect()).or(SchemaDocument {
        uri,
        file: file.to_owned(),
        pointer: pointer.to_owned(),
        source,
        contents,
    })
}

/// A schema with a meta-schema of its own is checked later, when that has been loaded.
fn meta_errors(contents: &Value) -> Vec<conformkit_exact::Error> {
    let contents = &contents.to_serde();
    let Ok(meta) = jsonschema::meta::validator_for(contents) else { return Vec::new() };
    let mut errors: Vec<_> = meta.iter_errors(contents).map(|error| innermost(&error)).collect();
    errors.dedup_by(|left, right| left.pointer == right.pointer);
    errors
}

/// The resolver says what it missed, but not who asked; the reference that spells it is the place.
pub(crate) fn unresolved(error: &ReferencingError, documents: &[SchemaDocument]) -> Problem {
    let (message, missed) = match error {
        ReferencingError::Unretrievable { uri, .. }
        | ReferencingError::UnknownSpecification { specification: uri } => (
            format!("no file stands for {uri}"),
            uri.trim_end_matches('#').rsplit('/').next().unwrap_or_default(),
        ),
        ReferencingError::PointerToNowhere { pointer }
        | ReferencingError::InvalidArrayIndex { pointer, .. } => {
            (error.to_string(), pointer.as_str())
        }
        ReferencingError::NoSuchAnchor { anchor } => (error.to_string(), anchor.as_str()),
        _ => (error.to_string(), ""),
    };
    let missed = percent_decode_str(missed).decode_utf8_lossy();
    let spells = |target: &str| {
        let target = percent_decode_str(target).decode_utf8_lossy();
        target.ends_with(&*missed) || target.contains(&format!("{missed}#"))
    };
    placed(ErrorCode::UnresolvedReference.because(message), documents, &|token, value| {
        matches!(token, "$ref" | "$dynamicRef" | "$schema") && value.as_str().is_some_and(spells)
    })
}

/// What only compiling finds, such as a bad pattern, comes with the value at fault and no file.
fn uncompilable(error: &jsonschema::ValidationError<'_>, documents: &[SchemaDocument]) -> Problem {
    if let jsonschema::error::ValidationErrorKind::Referencing(error) = error.kind() {
        return unresolved(error, documents);
    }
    let at_fault = Value::from(&**error.instance());
    let problem = ErrorCode::MalformedSchema.because(innermost(error).message);
    placed(problem, documents, &|token, value| {
        *value == at_fault || at_fault.as_str() == Some(token)
    })
}

/// Places `problem` at the first member or item that `is_it`.
fn placed(
    problem: Problem,
    documents: &[SchemaDocument],
    is_it: &dyn Fn(&str, &Value) -> bool,
) -> Problem {
    let found = documents
        .iter()
        .find_map(|document| Some((document, find(&document.source.value, is_it)?)));
    let (document, pointer) = found.unwrap_or((&documents[0], String::new()));
    problem.in_file(&document.file).on_line(document.source.line_of(&pointer))
}

fn find(value: &Value, is_it: &dyn Fn(&str, &Value) -> bool) -> Option<String> {
    value.children().find_map(|(token, child)| {
        let rest = if is_it(&token, child) { String::new() } else { find(child, is_it)? };
        Some(format!("/{}{rest}", escape_token(&token)))
    })
}
