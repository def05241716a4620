//! `conformkit ask`, which puts one input to an implementation.

use std::path::{Path, PathBuf};

use clap::Args;
use conformkit_harness::judge::{Conversation, one_reply};
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::config::{Description, Interface};
use conformkit_suite::{Document, Fields, Pointer, Result, files, visible};

use super::implementation::{AdapterArgs, ConfiguredImplementations, DEFAULT_TIMEOUT};
use super::location::{DescriptionArgs, config_folder_for, root_around, within_suite};
use super::terminal::{complain, emit};
use crate::program::adapters::{Adapter, AdapterConversation};
use crate::program::tools::append::Target;
use crate::types::answer;
use crate::{Answer, ErrorCode, Map, Problem, Reply, Value};

/// Put one input to an implementation, and print its answer or keep it as a new case
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit ask --impl ./adapter --kind render --input '{\"template\": \"{{a}}\", \"data\": {\"a\": 1}}'
  conformkit ask --impl ./adapter --kind render --text template=Hello --json
  conformkit ask --impl ./adapter --input @case.yaml --append conformance/render/text.json --name greeting")]
pub struct Ask {
    /// An adapter's command, or the name of an implementation in the config
    #[arg(long = "impl", value_name = "COMMAND")]
    command: String,
    /// The kind of fixture [default: that of the file to append to]
    #[arg(long, required_unless_present = "append")]
    kind: Option<String>,
    /// The input: a JSON object, or @FILE in JSON or YAML
    #[arg(long, value_name = "JSON", required_unless_present = "text")]
    input: Option<String>,
    /// Set one field of the input to a string
    #[arg(long, value_name = "FIELD=TEXT")]
    text: Vec<String>,
    /// Print JSON, as `conformkit schema answer` describes it
    #[arg(long)]
    json: bool,
    /// Add the input and the answer to this fixture file, as its last case
    #[arg(long, value_name = "FILE", requires = "name")]
    append: Option<PathBuf>,
    /// The folder in which the adapter finds assets, without --append [default: conformance]
    #[arg(long, value_name = "DIR", conflicts_with = "append")]
    suite: Option<PathBuf>,
    /// The new case's name
    #[arg(long, requires = "append")]
    name: Option<String>,
    #[command(flatten)]
    description_args: DescriptionArgs,
    #[command(flatten)]
    adapter: AdapterArgs,
}

impl Ask {
    /// The exit status is 1 if the implementation declines the input. Nothing is appended then.
    pub fn execute(self) -> Result<u8> {
        let input = self.input()?;
        let description = self.description_args.description();
        let folder = self.suite_folder(&description)?;

        // The suite is opened only to append to it, so a plain question works without one.
        let suite = match self.append {
            Some(_) => Some(ValidatedSuite::open(&folder, &description)?),
            None => None,
        };
        let target = match (&suite, &self.append) {
            (Some(suite), Some(path)) => Some(open_target(suite, path)?),
            _ => None,
        };

        let kind = self.kind(target.as_ref())?;
        let adapter = self.adapter(&folder, &description, suite.as_ref())?;
        let reply = ask(&adapter, kind, &input, target.as_ref())?;

        let text = if self.json {
            reply_as_json(&adapter, kind, &input, &reply)
        } else {
            for diagnostic in &reply.diagnostics {
                complain(format!("diagnostic: {}", visible(&diagnostic.to_text())));
            }
            answer_as_text(&reply.answer)
        };
        emit(|out| writeln!(out, "{text}"))?;

        if matches!(reply.answer, Answer::Unsupported(_)) {
            return Ok(1);
        }
        if let (Some(mut target), Some(name)) = (target, &self.name) {
            target.hello = adapter.hello().clone();
            let id = target.append(name, &input, &reply)?;
            complain(format!("appended {}", visible(&id)));
        }
        Ok(0)
    }

    /// The object given by `--input`, with the fields given by `--text` set in it.
    fn input(&self) -> Result<Value, Problem> {
        let mut input = match &self.input {
            Some(argument) => read_input(argument)
                .map_err(|problem| Problem { code: ErrorCode::UnusableCall, ..problem })?,
            None => Value::Object(Map::default()),
        };
        if input.as_object().is_none() {
            return Err(ErrorCode::UnusableCall.because("the input is an object of fields"));
        }

        for setting in &self.text {
            let (field, text) = setting
                .split_once('=')
                .ok_or_else(|| ErrorCode::UnusableCall.because("write --text as FIELD=TEXT"))?;
            Pointer::of([field]).set(&mut input, text.into());
        }
        Ok(input)
    }

    /// The folder from which the suite is opened. With `--append`, the file decides which it is.
    fn suite_folder(&self, description: &Description) -> Result<PathBuf> {
        let Some(file) = &self.append else {
            return Ok(self.description_args.suite_or_default(self.suite.as_deref()));
        };
        let paths = std::slice::from_ref(file);
        match config_folder_for(paths, description) {
            Some(folder) => Ok(folder),
            None => root_around(paths, description),
        }
    }

    /// The kind to ask for. Fails if `--kind` contradicts the file to append to.
    fn kind<'a>(&'a self, target: Option<&'a Target<'_>>) -> Result<&'a str, Problem> {
        let kind = target.map(Target::kind).or(self.kind.as_deref()).unwrap_or_default();
        if self.kind.as_ref().is_some_and(|asked| asked != kind) {
            let message = format!("the file's cases are of the kind {kind}");
            return Err(ErrorCode::UnusableCall.because(message));
        }
        Ok(kind)
    }

    /// The adapter that `--impl` stands for, set up for a single question.
    fn adapter(
        &self,
        folder: &Path,
        description: &Description,
        suite: Option<&ValidatedSuite>,
    ) -> Result<Adapter> {
        let configured = ConfiguredImplementations::read(folder, description)?;
        let subject = self.adapter.subject(&self.command, &configured, suite, DEFAULT_TIMEOUT)?;

        let mut adapter = subject.adapter;
        adapter.interface = Interface::Lines;
        adapter.is_one_shot = true;
        if suite.is_none() && folder.is_dir() {
            let (root, _) = description.follow(folder)?;
            adapter.suite_folder = Some(files::real_path(&root));
        }
        Ok(adapter)
    }
}

/// Reads the `argument` of `--input`, which is JSON or `@FILE`.
fn read_input(argument: &str) -> Result<Value, Problem> {
    let document = match argument.strip_prefix('@') {
        Some(file) => Document::read(Path::new(file))?,
        None => Document::parse_fixture(argument, false)
            .map_err(|problem| problem.in_file("--input"))?,
    };
    Ok(document.value)
}

/// Opens the fixture file at `path`, so that a case can be appended to it.
fn open_target<'a>(suite: &'a ValidatedSuite, path: &Path) -> Result<Target<'a>> {
    let file = suite.file(&within_suite(&suite.root, path)?).ok_or_else(|| {
        ErrorCode::UnusableCall.because("this is not a fixture file").in_file(path)
    })?;
    Target::new(suite, file)
}

/// Returns the reply to `input`. If there is a `target`, the input is sent as often as a case of
/// that file would be, and the replies must agree.
fn ask(adapter: &Adapter, kind: &str, input: &Value, target: Option<&Target<'_>>) -> Result<Reply> {
    let mut conversation = AdapterConversation::with(adapter);
    let input = Fields::of(input.clone())?;
    let conversation = conversation.begin(kind, 1);

    let reply = match target {
        None => conversation.ask(&input),
        Some(target) => {
            let case = target.sending(input);
            let replies = case.runs().map(|run| conversation.ask(&run.input)).collect();
            one_reply(&case, replies)
        }
    };
    reply.map_err(|failure| {
        let message = format!("{}\n{}{}", failure.message, failure.diff, failure.stderr);
        failure.code.because(message).into()
    })
}

fn reply_as_json(adapter: &Adapter, kind: &str, input: &Value, reply: &Reply) -> String {
    let mut root = answer::Root {
        schema: Default::default(),
        implementation: adapter.name(),
        kind: kind.to_owned(),
        input: input.as_object().cloned().unwrap_or_default(),
        output: None,
        error: None,
        unsupported: None,
        diagnostics: reply.diagnostics.clone(),
    };
    match &reply.answer {
        Answer::Output(output) => root.output = Some(output.clone()),
        Answer::Error(error) => root.error = error.as_object().cloned(),
        Answer::Unsupported(reason) => root.unsupported = Some(reason.clone()),
    }
    format!("{:#}", Value::from_serialize(&root).unwrap_or_default())
}

/// An output that is a string is shown without quotes, and keeps its line breaks.
fn answer_as_text(answer: &Answer) -> String {
    match answer {
        Answer::Output(Value::String(text)) => {
            let lines: Vec<String> = text.split('\n').map(visible).collect();
            lines.join("\n")
        }
        Answer::Output(output) => format!("{output:#}"),
        Answer::Error(error) => format!("error: {error}"),
        Answer::Unsupported(reason) => format!("unsupported: {}", visible(reason)),
    }
}
