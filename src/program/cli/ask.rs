//! `conformkit ask`, which puts one input to an implementation.

use std::path::{Path, PathBuf};

use crate::program::adapters::{Adapter, AdapterConversation};
use crate::program::tools::append::Target;
use crate::types::answer;
use crate::{Answer, ErrorCode, Map, Problem, Reply, Value};
use clap::Args;
use conformkit_harness::judge::{Conversation, one_reply};
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::config::Interface;

use conformkit_suite::{Document, Fields, Pointer, Result, files, visible};

use super::implementation::{AdapterArgs, ConfiguredImplementations, DEFAULT_TIMEOUT};
use super::location::{DescriptionArgs, config_folder_for, root_around, within_suite};
use super::terminal::{complain, emit};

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

/// The reply to `input`. For a `target`, it is sent as often as a case of that file is, and the replies must agree.
fn ask(adapter: &Adapter, kind: &str, input: &Value, target: Option<&Target<'_>>) -> Result<Reply> {
    let (mut conversation, input) =
        (AdapterConversation::with(adapter), Fields::of(input.clone())?);
    let conversation = conversation.begin(kind, 1);
    let reply = match target.map(|target| target.sending(input.clone())) {
        None => conversation.ask(&input),
        Some(case) => {
            one_reply(&case, case.runs().map(|run| conversation.ask(&run.input)).collect())
        }
    };
    Ok(reply.map_err(|failure| {
        failure.code.because(format!("{}\n{}{}", failure.message, failure.diff, failure.stderr))
    })?)
}

impl Ask {
    fn input(&self) -> Result<Value, Problem> {
        let unusable = |problem: Problem| Problem { code: ErrorCode::UnusableCall, ..problem };
        let mut input = match self.input.as_deref().map(|text| (text, text.strip_prefix('@'))) {
            None => Value::Object(Map::default()),
            Some((_, Some(file))) => Document::read(Path::new(file)).map_err(unusable)?.value,
            Some((text, None)) => {
                Document::parse_fixture(text, false)
                    .map_err(|problem| unusable(problem).in_file("--input"))?
                    .value
            }
        };
        input
            .as_object()
            .ok_or_else(|| ErrorCode::UnusableCall.because("the input is an object of fields"))?;
        for setting in &self.text {
            let (field, text) = setting
                .split_once('=')
                .ok_or_else(|| ErrorCode::UnusableCall.because("write --text as FIELD=TEXT"))?;
            Pointer::of([field]).set(&mut input, text.into());
        }
        Ok(input)
    }

    pub fn execute(self) -> Result<u8> {
        let (input, description) = (self.input()?, self.description_args.description());
        let source = match &self.append {
            Some(file) => {
                let paths = std::slice::from_ref(file);
                config_folder_for(paths, &description)
                    .map_or_else(|| root_around(paths, &description), Ok)?
            }
            None => self.description_args.suite_or_default(self.suite.as_deref()),
        };
        let suite = self
            .append
            .is_some()
            .then(|| ValidatedSuite::open(&source, &description))
            .transpose()?;
        let target = suite.as_ref().zip(self.append.as_ref()).map(|(suite, path)| {
            let file = suite.file(&within_suite(&suite.root, path)?).ok_or_else(|| {
                ErrorCode::UnusableCall.because("this is not a fixture file").in_file(path)
            })?;
            Target::new(suite, file)
        });
        let target = target.transpose()?;
        let kind = target.as_ref().map(Target::kind).or(self.kind.as_deref()).unwrap_or_default();
        if self.kind.as_ref().is_some_and(|asked| asked != kind) {
            return Err(ErrorCode::UnusableCall
                .because(format!("the file's cases are of the kind {kind}"))
                .into());
        }
        let configured = ConfiguredImplementations::read(&source, &description)?;
        let mut adapter = self
            .adapter
            .subject(&self.command, &configured, suite.as_ref(), DEFAULT_TIMEOUT)?
            .adapter;
        adapter.interface = Interface::Lines;
        if suite.is_none() && source.is_dir() {
            adapter.suite_folder = Some(files::real_path(&description.follow(&source)?.0));
        }
        adapter.is_one_shot = true;
        let reply = ask(&adapter, kind, &input, target.as_ref())?;
        let (output, error, unsupported) = match reply.answer.clone() {
            Answer::Output(output) => (Some(output), None, None),
            Answer::Error(error) => (None, error.as_object().cloned(), None),
            Answer::Unsupported(reason) => (None, None, Some(reason)),
        };
        let status = u8::from(unsupported.is_some());
        let text = if self.json {
            let (input, diagnostics) =
                (input.as_object().cloned().unwrap_or_default(), reply.diagnostics.clone());
            let answer = answer::Root {
                schema: Default::default(),
                implementation: adapter.name(),
                kind: kind.to_owned(),
                input,
                output,
                error,
                unsupported,
                diagnostics,
            };
            format!("{:#}", Value::from_serialize(&answer).unwrap_or_default())
        } else {
            reply.diagnostics.iter().for_each(|diagnostic| {
                complain(format!("diagnostic: {}", visible(&diagnostic.to_text())))
            });
            match &reply.answer {
                Answer::Output(Value::String(text)) => {
                    text.split('\n').map(visible).collect::<Vec<_>>().join("\n")
                }
                Answer::Output(output) => format!("{output:#}"),
                Answer::Error(error) => format!("error: {error}"),
                Answer::Unsupported(reason) => format!("unsupported: {}", visible(reason)),
            }
        };
        emit(|out| writeln!(out, "{text}"))?;
        if let (Some(mut target), Some(name), 0) = (target, &self.name, status) {
            target.hello = adapter.hello().clone();
            complain(format!("appended {}", visible(&target.append(name, &input, &reply)?)));
        }
        Ok(status)
    }
}
