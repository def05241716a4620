//! From a fixture file to its cases.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use super::{FileSummary, FixtureFile, Suite};
use crate::cases::{self, Case, Origin, Table};
use crate::config::Format;
use crate::exact::Value;
use crate::{Document, ErrorCode, Problem, Problems, Result, files};

/// The cases of one file.
#[derive(Debug, Default)]
pub struct LoadedFile {
    /// In the order of the file.
    pub cases: Vec<Case>,
    /// The path of its schema, if it has one.
    pub schema: Option<String>,
    /// What the manifest and the suite's digest need of it.
    pub summary: FileSummary,
}

impl Suite {
    /// Reads the cases of `file`. A file among envelopes that is no fixture gives none.
    pub fn load(&self, file: &FixtureFile) -> Result<LoadedFile> {
        self.load_inspecting(file, &mut |_, _| {})
    }

    /// Like [`Suite::load`], showing `inspect` the parsed file and the path of its schema first.
    pub fn load_inspecting(
        &self,
        file: &FixtureFile,
        inspect: &mut dyn FnMut(&Document, Option<&str>),
    ) -> Result<LoadedFile> {
        let (loaded, problems) = self.load_leniently(file, inspect);
        problems.or(loaded)
    }

    /// Like [`Suite::load_inspecting`], giving the sound cases of a file beside its problems.
    pub fn load_leniently(
        &self,
        file: &FixtureFile,
        inspect: &mut dyn FnMut(&Document, Option<&str>),
    ) -> (LoadedFile, Problems) {
        let path = self.root.join(&*file.path);
        let mut loaded = LoadedFile::default();
        let mut problems = Problems::default();
        for table in file.tables.iter().map(|index| &self.tables[*index]) {
            let added = self.add_cases(file, table, &mut loaded, inspect);
            problems.absorb(added);
        }
        for problem in problems.0.iter_mut().filter(|problem| problem.file.is_none()) {
            *problem = problem.clone().in_file(&path);
        }
        cases::make_ids_unique(&mut loaded.cases);
        loaded.summary.cases = loaded.cases.len();
        (loaded, problems)
    }

    fn add_cases(
        &self,
        file: &FixtureFile,
        table: &Arc<Table>,
        loaded: &mut LoadedFile,
        inspect: &mut dyn FnMut(&Document, Option<&str>),
    ) -> Result<()> {
        let path = self.root.join(&*file.path);
        let config = &table.config;
        let origin = |kind: &str| Origin {
            file: Arc::clone(&file.path),
            tier: Arc::clone(&file.tier),
            kind: kind.into(),
        };
        if config.format == Some(Format::Gherkin) {
            let text = files::read_text(&path)?;
            loaded.summary.digest = files::digest(&text);
            loaded.cases.extend(
                table.scenarios(&text, &origin(config.kind.as_deref().unwrap_or_default()))?,
            );
            return Ok(());
        }
        let document = if config.format == Some(Format::Bytes) {
            let case = read_as_case(&path, &file.path, config.sidecar.as_deref())?;
            loaded.summary.digest = files::digest(case.canonical());
            Document::from(case)
        } else if let [program, arguments @ ..] = config.loader.as_slice() {
            let document = self.run_loader(program, arguments, &file.path)?;
            loaded.summary.digest = files::digest(document.value.to_string());
            document
        } else {
            let text = files::read_text(&path)?;
            loaded.summary.digest = files::digest(&text);
            Document::parse(
                &text,
                config.format.map_or(Document::is_yaml(&path), |format| format == Format::Yaml),
            )?
        };
        let named =
            ["schema", "$schema"].iter().find_map(|member| document.value.get(member)?.as_str());
        let schema = match &config.schema {
            Some(schema) => Some(files::slashed(Path::new(schema))),
            None => named
                .and_then(|reference| self.schema_named(reference, &file.path))
                .map(str::to_owned),
        };
        if config.envelope && !self.is_meant_as_envelope(&document.value, named, schema.as_deref())
        {
            return Ok(());
        }
        if config.envelope && schema.is_none() && (named.is_none() || !self.schemas.is_empty()) {
            let message = match named {
                Some(reference) => {
                    format!("its schema {reference} is not exactly one of the suite's schemas")
                }
                None => "it has `cases`, and no `schema`".to_owned(),
            };
            return Err(ErrorCode::UnknownSchema
                .because(message)
                .on_line(document.line_of("/schema"))
                .into());
        }
        inspect(&document, schema.as_deref());
        let kind = config.kind.clone().unwrap_or_else(|| {
            cases::kind_of_schema(schema.as_deref().or(named).unwrap_or_default())
        });
        loaded.summary.version = document
            .value
            .get("version")
            .filter(|version| matches!(version, Value::String(_) | Value::Number(_)))
            .map(|version| version.to_text().into_owned());
        loaded.schema = schema;
        let mut problems = Problems::default();
        loaded.cases.append(&mut table.extract(document, &origin(&kind), &mut problems));
        problems.or(())
    }

    /// A file that misspells `cases` must be an error, and not just some other file.
    fn is_meant_as_envelope(
        &self,
        file: &Value,
        named: Option<&str>,
        schema: Option<&str>,
    ) -> bool {
        let is_like_cases =
            |name: &str| ["cases", "case", "tests"].contains(&name.to_lowercase().as_str());
        let has_cases = file.get("cases").is_some()
            || file.get("schema").is_some()
                && file.children().any(|(name, _)| is_like_cases(&name));
        file.get("reportFormat").is_none()
            && (has_cases
                || file.get("schema").is_some()
                    && named.is_some_and(|name| name.contains("fixture"))
                || schema.is_some_and(|schema| self.describes_envelopes(schema)))
    }

    /// Whether the schema at `path` declares the members of an envelope: `schema` and `cases`.
    pub fn describes_envelopes(&self, path: &str) -> bool {
        let schema = Document::read(&self.root.join(path)).unwrap_or_default().value;
        let declares =
            |name| schema.get("properties").and_then(|properties| properties.get(name)).is_some();
        declares("schema") && declares("cases") && cases::kind_of_schema(path) != "error-codes"
    }

    /// The suite's schema that `reference`, written in the file `from`, stands for: by its path
    /// from that file, by its `$id`, or by its file name if only one has it.
    pub fn schema_named(&self, reference: &str, from: &str) -> Option<&str> {
        let reference = reference.trim_end_matches('#');
        let canonical = |path: &Path| self.root.join(path).canonicalize().ok();
        let by_path = || {
            let target = canonical(&Path::new(from).with_file_name(reference))?;
            self.schemas.iter().find(|path| canonical(Path::new(path)).as_ref() == Some(&target))
        };
        let by_id = || {
            let ids = self.schema_ids.get_or_init(|| {
                self.schemas.iter().map(|path| own_id(&self.root.join(path))).collect()
            });
            ids.iter()
                .position(|id| id.as_deref() == Some(reference))
                .map(|index| &self.schemas[index])
        };
        let by_name = || {
            let mut same = self
                .schemas
                .iter()
                .filter(|path| path.rsplit('/').next() == reference.rsplit('/').next());
            same.next().filter(|_| same.next().is_none())
        };
        by_path().or_else(by_id).or_else(by_name).map(String::as_str)
    }

    fn run_loader(
        &self,
        program: &str,
        arguments: &[String],
        file: &str,
    ) -> Result<Document, Problem> {
        let failed = |reason: String| {
            ErrorCode::CommandFailed.because(format!("the loader `{program}` {reason}"))
        };
        let output = Command::new(self.program_path(program))
            .args(arguments)
            .arg(Path::new(".").join(file))
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .output()
            .map_err(|error| failed(format!("cannot start: {error}")))?;
        if !output.status.success() {
            return Err(failed(format!(
                "ended with {}\n{}",
                output.status,
                String::from_utf8_lossy(&output.stderr)
            )));
        }
        let text = String::from_utf8(output.stdout)
            .map_err(|_| failed("printed text that is not UTF-8".to_owned()))?;
        let value = text
            .parse::<Value>()
            .map_err(|error| failed(format!("did not print JSON: {error}")))?;
        Ok(value.into())
    }

    /// A program from the config: a path starts at the suite, and a bare name is looked up.
    pub fn program_path(&self, program: &str) -> std::path::PathBuf {
        let in_suite =
            std::path::absolute(self.root.join(program)).ok().filter(|_| program.contains('/'));
        in_suite.unwrap_or_else(|| program.into())
    }
}

fn own_id(schema: &Path) -> Option<String> {
    let value = Document::read(schema).ok()?.value;
    Some(value.get("$id").or_else(|| value.get("id"))?.as_str()?.trim_end_matches('#').to_owned())
}

fn read_as_case(path: &Path, name: &str, sidecar: Option<&str>) -> Result<Value, Problem> {
    let bytes = files::read_bytes(path)?;
    let mut members =
        vec![("path", name.into()), ("base64", data_encoding::BASE64.encode(&bytes).into())];
    members.extend(String::from_utf8(bytes).ok().map(|text| ("text", text.into())));
    if let Some(extension) = sidecar {
        let sidecar = path.with_extension(extension.trim_start_matches('.'));
        if !sidecar.is_file() {
            return Err(ErrorCode::MissingFile
                .because(format!("its sidecar {} is missing", sidecar.display())));
        }
        let is_data =
            Document::is_yaml(&sidecar) || sidecar.extension().is_some_and(|found| found == "json");
        members.push((
            "sidecar",
            if is_data {
                Document::read(&sidecar)?.value
            } else {
                files::read_text(&sidecar)?.into()
            },
        ));
    }
    Ok(Value::object(members))
}
