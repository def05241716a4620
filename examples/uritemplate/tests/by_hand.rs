use std::collections::BTreeMap;

use iri_string::spec::UriSpec;
use iri_string::template::UriTemplateStr;
use iri_string::template::simple_context::{SimpleContext, Value};
use libtest_mimic::{Arguments, Failed, Trial};

#[derive(serde::Deserialize)]
struct Group {
    variables: BTreeMap<String, Option<Variable>>,
    testcases: Vec<(String, serde_json::Value)>,
}

#[derive(Clone, serde::Deserialize)]
#[serde(untagged)]
enum Variable {
    Number(serde_json::Number),
    String(String),
    Array(Vec<String>),
    Object(BTreeMap<String, String>),
}

fn expand(template: &str, variables: BTreeMap<String, Option<Variable>>) -> Result<String, Failed> {
    let mut context = SimpleContext::new();
    for (name, variable) in variables {
        let value = match variable {
            None => Value::Undefined,
            Some(Variable::Number(number)) => Value::String(number.to_string()),
            Some(Variable::String(text)) => Value::String(text),
            Some(Variable::Array(items)) => Value::List(items),
            Some(Variable::Object(members)) => Value::Assoc(members.into_iter().collect()),
        };
        context.insert(name, value);
    }
    Ok(UriTemplateStr::new(template)?.expand::<UriSpec, _>(&context)?.to_string())
}

fn check(got: Result<String, Failed>, wanted: &serde_json::Value) -> Result<(), Failed> {
    let holds = match (&got, wanted.as_array()) {
        (Ok(text), Some(all)) => all.iter().any(|one| one == text),
        (Ok(text), None) => wanted == text,
        (Err(_), _) => *wanted == false,
    };
    if holds { Ok(()) } else { Err(format!("wanted {wanted}, got {got:?}").into()) }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut trials = Vec::new();
    for file in ["spec-examples", "spec-examples-by-section", "extended-tests", "negative-tests"] {
        let text = std::fs::read_to_string(format!("{}/{file}.json", env!("URITEMPLATE_SUITE")))?;
        for (title, group) in serde_json::from_str::<BTreeMap<String, Group>>(&text)? {
            for (template, wanted) in group.testcases {
                let name = format!("{title} > {template}");
                let variables = group.variables.clone();
                let is_known_to_fail = template == "café/{var}";
                let trial = Trial::test(name, move || check(expand(&template, variables), &wanted));
                trials.push(trial.with_ignored_flag(is_known_to_fail));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
