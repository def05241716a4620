//! Loads JSON Schemas with everything that they refer to. Nothing is fetched.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::locator::{FILE_SCHEME, Locator, SchemaLocation, file_uri};
use conformkit_exact::validation::{Documents, Validator, innermost};
use jsonschema::{Draft, ReferencingError, Registry, Retrieve, Uri};
use percent_encoding::percent_decode_str;

use crate::openapi::{self, Version};
use crate::subschemas::find_definitions;
use crate::{Place, dialects, fragments, recognition, repair};
use conformkit_exact::{Map, Tape, Value, escape_token};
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
    /// The URI that references know it by. A file's URI leaves out the folders of this machine.
    pub uri: String,
    /// The file that it is in.
    pub file: PathBuf,
    /// Its JSON Pointer within that file; empty unless it is embedded there.
    pub pointer: String,
    /// The whole file as it is written, with line numbers.
    pub source: Arc<Document>,
    /// Its contents as the validator is given them: repaired, and with the draft stated.
    pub contents: Value,
    /// If it is an OpenAPI document, the JSON Pointer of each entry of its `components/schemas`.
    pub components: Vec<String>,
    /// Whether it is written by the rules of OpenAPI 3.0, as a document or as a fragment of one.
    pub is_openapi_3_0: bool,
}

impl SchemaDocument {
    /// Its file, as a [`Place`] names it.
    pub fn canonical_file(&self) -> PathBuf {
        files::real_path(&self.file)
    }

    /// The JSON Pointer of each of its components and definitions.
    pub(crate) fn definitions(&self) -> Vec<String> {
        let mut pointers = self.components.clone();
        if self.components.is_empty() {
            find_definitions(&self.contents, "", &mut pointers);
        } else {
            for (pointer, component) in openapi::components(&self.contents) {
                find_definitions(component, &pointer, &mut pointers);
            }
        }
        pointers
    }
}

/// A schema, and every document that it refers to.
#[derive(Debug)]
pub struct LoadedSchema {
    /// The schema's own document comes first.
    pub documents: Vec<SchemaDocument>,
    /// The same documents, as the validator reads them.
    pub copies: Documents,
    /// The compiled schema, which decides what is valid.
    pub validator: Validator,
}

/// Loads schemas, looking for their references among one another and in mapped folders.
#[derive(Clone)]
pub struct SchemaLoader {
    locator: Arc<Locator>,
    /// The fragments of OpenAPI 3.0 documents, found when they are first needed.
    fragments: Arc<OnceLock<HashSet<PathBuf>>>,
    asserts_formats: bool,
}

impl SchemaLoader {
    /// `files` can be referred to by their `$id`. `map` pairs URL prefixes with folders.
    pub fn new(files: &[PathBuf], map: &[(String, PathBuf)]) -> Self {
        let locator = Arc::new(Locator::new(files, map));
        Self { locator, fragments: Arc::default(), asserts_formats: false }
    }

    /// A copy of this loader that, if `is_asked`, also checks `format` in every dialect.
    pub fn asserting_formats(&self, is_asked: bool) -> Self {
        Self { asserts_formats: self.asserts_formats || is_asked, ..self.clone() }
    }

    /// A copy of this loader that reads each of `files`, given by its canonical path, as the document
    /// beside it, whatever is on disk.
    pub fn as_if(&self, files: impl IntoIterator<Item = (PathBuf, Document)>) -> Self {
        Self { locator: Arc::new(self.locator.as_if(files)), fragments: Arc::default(), ..*self }
    }

    /// Fails for each of the loader's files that plainly has no schemas to make types from.
    pub fn require_schemas(&self) -> Result<()> {
        // A file that cannot be read is reported when it is loaded.
        let files = self.locator.files().iter();
        let sources: Vec<_> =
            files.filter_map(|file| Some((file, self.locator.read(file).ok()?))).collect();
        let referred_to: HashSet<PathBuf> = sources
            .iter()
            .flat_map(|(file, source)| {
                fragments::files_referred_to(&source.value, file, &self.locator)
            })
            .collect();

        let mut problems = Problems::default();
        for (file, source) in &sources {
            let is_referred_to = referred_to.contains(&files::real_path(file));
            problems.absorb(recognition::require_schemas(source, file, is_referred_to));
        }
        problems.fail_or(())
    }

    /// Loads the schema in `file`, checking it and all that it refers to against their drafts.
    pub fn load(&self, file: &Path) -> Result<LoadedSchema> {
        let mut documents = self.read_with_references(file)?;
        make_portable(&mut documents);
        let asserts_formats = self.apply_dialects(&mut documents)?;

        let copies = copies_of(&documents, asserts_formats);
        let validator = copies
            .compile(&documents[0].uri, "")
            .map_err(|error| uncompilable(&error, &documents))?;
        Ok(LoadedSchema { documents, copies, validator })
    }

    /// The document in `file`, and then all that its references lead to, sorted by URI.
    fn read_with_references(&self, file: &Path) -> Result<Vec<SchemaDocument>> {
        let root = read_document(file_uri(file), file, "", None, self)?;
        let root_json = root.contents.to_serde();

        // Preparing a registry follows every reference, and the retriever keeps what is read.
        let retrieved = Arc::new(Mutex::new(Vec::new()));
        let retriever = RecordingRetriever {
            loader: self.clone(),
            draft: Draft::default().detect(&root_json),
            retrieved: Arc::clone(&retrieved),
        };
        let prepared = Registry::new()
            .retriever(retriever)
            .add(&root.uri, &root_json)
            .and_then(|builder| builder.prepare())
            .map(drop);

        let mut documents = vec![root];
        for document in retrieved.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
            documents.push(document?);
        }
        documents[1..].sort_by(|left, right| left.uri.cmp(&right.uri));
        prepared.map_err(|error| unresolved(&error, &documents))?;
        Ok(documents)
    }

    /// Whether `file` is a fragment of an OpenAPI 3.0 document.
    fn is_fragment(&self, file: &Path) -> bool {
        let fragments = self.fragments.get_or_init(|| fragments::find(&self.locator));
        fragments.contains(&files::real_path(file))
    }

    /// Removes the keywords that are switched off. Returns whether `format` is to be checked.
    fn apply_dialects(&self, documents: &mut [SchemaDocument]) -> Result<bool> {
        let copies = copies_of(documents, false);
        let registry = copies.registry().map_err(|error| unresolved(&error, documents))?;
        let mut contents: Vec<&mut Value> =
            documents.iter_mut().map(|document| &mut document.contents).collect();
        Ok(dialects::apply(&mut contents, &copies, &registry, self.asserts_formats))
    }
}

/// Drops from file URIs the folders that all of them share, so that generated code is the same
/// on every machine. Folders that a reference climbs out of, and back into, have to stay.
fn make_portable(documents: &mut [SchemaDocument]) {
    let original: Vec<String> = documents.iter().map(|document| document.uri.clone()).collect();
    let is_shared = |folder: &&str| {
        let mut file_uris = original.iter().filter(|uri| uri.starts_with(FILE_SCHEME));
        folder.len() >= FILE_SCHEME.len() && file_uris.all(|uri| uri.starts_with(folder))
    };

    // The deepest folder is tried first, and the first with which all references resolve is kept.
    let folders = original[0].rmatch_indices('/').map(|(slash, _)| &original[0][..=slash]);
    for folder in folders.filter(is_shared) {
        for (document, uri) in documents.iter_mut().zip(&original) {
            document.uri =
                uri.strip_prefix(folder).map_or(uri.clone(), |rest| format!("{FILE_SCHEME}{rest}"));
        }
        if copies_of(documents, false).registry().is_ok() {
            return;
        }
    }
}

/// `documents` in the form that the validator reads.
fn copies_of(documents: &[SchemaDocument], asserts_formats: bool) -> Documents {
    let contents = documents.iter().map(|document| (document.uri.as_str(), &document.contents));
    Documents::new(&contents.collect::<Vec<_>>(), asserts_formats)
}

impl LoadedSchema {
    /// Like [`Self::copies`], but with `contents` in place of what the documents hold.
    pub(crate) fn copies_with(&self, contents: &[Value]) -> Documents {
        let uris = self.documents.iter().map(|document| document.uri.as_str());
        Documents::new(&uris.zip(contents).collect::<Vec<_>>(), false)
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
struct RecordingRetriever {
    loader: SchemaLoader,
    /// The draft of the root document, which a document inherits if it names none.
    draft: Draft,
    retrieved: Arc<Mutex<Vec<Result<SchemaDocument>>>>,
}

impl Retrieve for RecordingRetriever {
    fn retrieve(
        &self,
        uri: &Uri<String>,
    ) -> Result<serde_json::Value, Box<dyn std::error::Error + Send + Sync>> {
        let SchemaLocation { file, pointer } =
            self.loader.locator.locate(uri.as_str()).ok_or("no file stands for it")?;
        let document =
            read_document(uri.to_string(), &file, &pointer, Some(self.draft), &self.loader);
        let contents = document
            .as_ref()
            .map(|document| document.contents.to_serde())
            .map_err(|problems| problems.clone().into());
        self.retrieved.lock().unwrap_or_else(PoisonError::into_inner).push(document);
        contents
    }
}

/// Reads the schema at `pointer` in `file`, repairs it, and checks it against its meta-schema.
fn read_document(
    uri: String,
    file: &Path,
    pointer: &str,
    inherited: Option<Draft>,
    loader: &SchemaLoader,
) -> Result<SchemaDocument> {
    let source = loader.locator.read(file)?;
    let embedded = pointer.parse::<Pointer>().ok().and_then(|pointer| pointer.get(&source.value));
    let written = embedded.unwrap_or(&Value::Null);
    let version = if pointer.is_empty() { Version::of(&source, file)? } else { None };
    let is_fragment = source.value.get("$schema").is_none() && loader.is_fragment(file);

    let contents = match version {
        Some(version) => openapi::as_schema(written, version),
        None => repaired(written.clone(), is_fragment, inherited),
    };
    let components = if version.is_some() { openapi::components(&contents) } else { Vec::new() };

    let mut errors = meta_errors(&contents);
    for (pointer, component) in &components {
        errors.extend(component_errors(&contents, pointer, component));
    }
    let malformed = errors.into_iter().map(|error| {
        ErrorCode::MalformedSchema
            .because(&error)
            .in_file(file)
            .on_line(source.line_of(&format!("{pointer}{}", error.pointer)))
    });
    Problems(malformed.collect()).fail_or(SchemaDocument {
        uri,
        file: file.to_owned(),
        pointer: pointer.to_owned(),
        source,
        components: components.into_iter().map(|(pointer, _)| pointer).collect(),
        contents,
        is_openapi_3_0: is_fragment || version == Some(Version::V3_0),
    })
}

/// `schema` as the validator is given it: repaired, and with its draft stated.
fn repaired(mut schema: Value, is_fragment: bool, inherited: Option<Draft>) -> Value {
    if is_fragment {
        openapi::rewrite_fragment(&mut schema);
    }
    openapi::name_standard_dialects(&mut schema);
    repair::repair(&mut schema);
    match &schema {
        Value::Object(members) if !members.contains_key("$schema") => {
            with_draft_stated(members, inherited)
        }
        _ => schema,
    }
}

/// Where the `component` at `pointer` in an OpenAPI `document` breaks its meta-schema. No
/// meta-schema looks under `components`, so each is checked by itself.
fn component_errors(
    document: &Value,
    pointer: &str,
    component: &Value,
) -> Vec<conformkit_exact::Error> {
    let mut stated = component.clone();
    if let (Value::Object(members), Some(dialect)) = (&mut stated, document.get("$schema")) {
        members.entry("$schema".to_owned()).or_insert_with(|| dialect.clone());
    }

    let mut errors = meta_errors(&stated);
    for error in &mut errors {
        error.pointer.insert_str(0, pointer);
    }
    errors
}

/// `schema` with a `$schema` added: the `inherited` draft of the schema that refers to it, or else
/// the newest draft. A draft whose meta-schema rejects the schema is passed over.
fn with_draft_stated(schema: &Map, inherited: Option<Draft>) -> Value {
    let stating = |(_, uri): &(Draft, &str)| {
        let mut stated = schema.clone();
        stated.insert_sorted("$schema".to_owned(), (*uri).into());
        Value::Object(stated)
    };
    let candidates = DRAFTS.iter().filter(|(draft, _)| Some(*draft) == inherited).chain(&DRAFTS);
    candidates
        .map(stating)
        .find(|stated| meta_errors(stated).is_empty())
        .unwrap_or_else(|| stating(&DRAFTS[0]))
}

/// Where a schema breaks the meta-schema of its draft. A schema with a custom meta-schema gets no
/// errors here; it is checked once that meta-schema has been loaded.
fn meta_errors(contents: &Value) -> Vec<conformkit_exact::Error> {
    let contents = &contents.to_serde();
    let Ok(meta) = jsonschema::meta::validator_for(contents) else { return Vec::new() };
    let mut errors: Vec<_> = meta.iter_errors(contents).map(|error| innermost(&error)).collect();
    errors.dedup_by(|left, right| left.pointer == right.pointer);
    errors
}

/// The problem of a reference that leads nowhere. The resolver says what it could not find, but not
/// where that was asked for. So the problem is placed at the first reference that names the target.
pub(crate) fn unresolved(error: &ReferencingError, documents: &[SchemaDocument]) -> Problem {
    let (message, missing) = match error {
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

    let missing = percent_decode_str(missing).decode_utf8_lossy();
    let names_missing_target = |target: &str| {
        let target = percent_decode_str(target).decode_utf8_lossy();
        target.ends_with(&*missing) || target.contains(&format!("{missing}#"))
    };
    placed_at_culprit(
        ErrorCode::UnresolvedReference.because(message),
        documents,
        &|token, value| {
            matches!(token, "$ref" | "$dynamicRef" | "$schema" | "jsonSchemaDialect")
                && value.as_str().is_some_and(names_missing_target)
        },
    )
}

/// The problem of a schema that does not compile, as with a bad pattern. The error has the value at
/// fault but no file, so the problem is placed where that value is first written.
fn uncompilable(error: &jsonschema::ValidationError<'_>, documents: &[SchemaDocument]) -> Problem {
    if let jsonschema::error::ValidationErrorKind::Referencing(error) = error.kind() {
        return unresolved(error, documents);
    }
    let at_fault = Value::from(&**error.instance());
    let problem = ErrorCode::MalformedSchema.because(innermost(error).message);
    placed_at_culprit(problem, documents, &|token, value| {
        *value == at_fault || at_fault.as_str() == Some(token)
    })
}

/// Places `problem` at the first member or item of `documents` whose key and value satisfy `is_culprit`.
fn placed_at_culprit(
    problem: Problem,
    documents: &[SchemaDocument],
    is_culprit: &dyn Fn(&str, &Value) -> bool,
) -> Problem {
    let culprit = documents
        .iter()
        .find_map(|document| Some((document, find(&document.source.value, is_culprit)?)));
    let (document, pointer) = culprit.unwrap_or((&documents[0], String::new()));
    let problem =
        if pointer.is_empty() { problem } else { problem.within(format!("at {pointer}")) };
    problem.in_file(&document.file).on_line(document.source.line_of(&pointer))
}

/// The JSON Pointer of the first member or item within `value` that satisfies `is_culprit`.
fn find(value: &Value, is_culprit: &dyn Fn(&str, &Value) -> bool) -> Option<String> {
    value.children().find_map(|(token, child)| {
        let rest = if is_culprit(&token, child) { String::new() } else { find(child, is_culprit)? };
        Some(format!("/{}{rest}", escape_token(&token)))
    })
}
