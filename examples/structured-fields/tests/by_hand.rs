mod parsing;

use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::{Value, from_value};
use sfv::FieldType;

#[derive(serde::Deserialize)]
struct Case {
    name: String,
    header_type: String,
    raw: Option<Vec<String>>,
    expected: Option<Value>,
    canonical: Option<Vec<String>>,
    #[serde(default)]
    must_fail: bool,
    #[serde(default)]
    can_fail: bool,
}

type Item = (Value, Vec<(String, Value)>);

fn bare(item: Value) -> Result<sfv::BareItem, Failed> {
    Ok(match item {
        Value::Bool(flag) => flag.into(),
        Value::Number(it) if it.is_i64() => {
            sfv::Integer::try_from(it.to_string().parse::<i64>()?)?.into()
        }
        Value::Number(it) => sfv::Decimal::try_from(it.as_f64().ok_or("no float")?)?.into(),
        Value::String(text) => sfv::String::try_from(text)?.into(),
        token if token["__type"] == "token" => {
            sfv::TokenRef::from_str(token["value"].as_str().ok_or("not a text")?)?.to_owned().into()
        }
        other => panic!("no case has {other}"),
    })
}

fn key(name: &str) -> Result<sfv::Key, Failed> {
    Ok(sfv::KeyRef::from_str(name)?.to_owned())
}

fn item((value, all): Item) -> Result<sfv::Item, Failed> {
    let all = all.into_iter().map(|(name, value)| Ok((key(&name)?, bare(value)?)));
    Ok(sfv::Item::with_params(bare(value)?, all.collect::<Result<_, Failed>>()?))
}

fn serialize(header_type: &str, value: Value) -> Result<Option<String>, Failed> {
    let mut list = sfv::List::new();
    let mut dictionary = sfv::Dictionary::new();
    if header_type == "item" {
        return Ok(Some(item(from_value(value)?)?.serialize()));
    } else if header_type == "list" {
        for one in from_value::<Vec<Item>>(value)? {
            list.push(item(one)?.into());
        }
    } else {
        for (name, one) in from_value::<Vec<(String, Item)>>(value)? {
            dictionary.insert(key(&name)?, item(one)?.into());
        }
    }
    Ok(list.serialize().or(dictionary.serialize()))
}

fn check(case: Case) -> Result<(), Failed> {
    let expected = case.expected.unwrap_or_default();
    let got = match &case.raw {
        Some(raw) => parsing::parse(&case.header_type, raw).map_err(Failed::from),
        None => serialize(&case.header_type, expected.clone())
            .map(|line| (expected.clone(), line.into_iter().collect::<Vec<_>>())),
    };
    let wanted = (expected, case.canonical.or(case.raw).unwrap_or_default());
    match got {
        Err(_) if case.must_fail || case.can_fail => Ok(()),
        Ok(got) if !case.must_fail && got == wanted => Ok(()),
        got => Err(format!("wanted {wanted:?}, got {got:?}").into()),
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let suite = std::path::Path::new(env!("STRUCTURED_FIELDS_SUITE"));
    let mut trials = Vec::new();
    for entry in suite.read_dir()?.chain(suite.join("serialisation-tests").read_dir()?) {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "json") {
            for case in serde_json::from_slice::<Vec<Case>>(&std::fs::read(&path)?)? {
                trials.push(Trial::test(format!("{}::{}", path.display(), case.name), || {
                    check(case)
                }));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
