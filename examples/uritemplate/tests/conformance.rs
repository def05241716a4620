use conformkit::Refusal;
use fixtures::expand::Variable;
use iri_string::spec::UriSpec;
use iri_string::template::UriTemplateStr;
use iri_string::template::simple_context::{SimpleContext, Value};

conformkit::tests!(Subject);

struct Subject;

impl fixtures::TypedImplementation for Subject {
    fn expand(&mut self, input: fixtures::ExpandInput) -> Result<String, Refusal> {
        let mut context = SimpleContext::new();
        for (name, variable) in input.variables {
            let value = match variable {
                None => Value::Undefined,
                Some(Variable::Number(number)) => Value::String(number.to_string()),
                Some(Variable::String(text)) => Value::String(text),
                Some(Variable::Array(items)) => Value::List(items),
                Some(Variable::Object(members)) => Value::Assoc(members.into_iter().collect()),
            };
            context.insert(name, value);
        }
        Ok(UriTemplateStr::new(&input.template)?.expand::<UriSpec, _>(&context)?.to_string())
    }
}
