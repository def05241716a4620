mod parsing;

use conformkit::{Refusal, Value};
use fixtures::expected::{
    BareItem, BareItemObject, BareItemObjectOtherType as Tag, ListItem, Member,
};
use sfv::FieldType;

conformkit::tests!(Subject);

struct Subject;

type Parameters = Vec<(String, BareItem)>;

fn bare(item: BareItem) -> Result<sfv::BareItem, Refusal> {
    Ok(match item {
        BareItem::Boolean(flag) => flag.into(),
        BareItem::Number(it) if it.is_written_as_integer() => {
            sfv::Integer::try_from(it.to_string().parse::<i64>()?)?.into()
        }
        BareItem::Number(it) => sfv::Decimal::try_from(it.as_f64())?.into(),
        BareItem::String(text) => sfv::String::try_from(text)?.into(),
        BareItem::Object(BareItemObject::Other(it)) if it.r#type == Tag::Token => {
            sfv::TokenRef::from_str(&it.value)?.to_owned().into()
        }
        BareItem::Object(other) => {
            return Err(Refusal::unsupported(format!("no case has {other:?}")));
        }
    })
}

fn key(name: &str) -> Result<sfv::Key, Refusal> {
    Ok(sfv::KeyRef::from_str(name)?.to_owned())
}

fn item((value, all): (BareItem, Parameters)) -> Result<sfv::Item, Refusal> {
    let all = all.into_iter().map(|(name, value)| Ok((key(&name)?, bare(value)?)));
    Ok(sfv::Item::with_params(bare(value)?, all.collect::<Result<_, Refusal>>()?))
}

impl fixtures::TypedImplementation for Subject {
    fn parse(&mut self, input: fixtures::ParseInput) -> Result<fixtures::ParseOutput, Refusal> {
        let (parsed, serialized) = parsing::parse(input.header_type.as_str(), &input.raw)?;
        Ok(fixtures::ParseOutput { parsed: Value::from(parsed).deserialize_as()?, serialized })
    }

    fn serialize(&mut self, input: fixtures::SerializeInput) -> Result<Vec<String>, Refusal> {
        let mut list = sfv::List::new();
        let mut dictionary = sfv::Dictionary::new();
        let members = match input.value {
            fixtures::Value::Item(one) => return Ok(vec![item(one)?.serialize()]),
            fixtures::Value::List(members) => members,
        };
        for member in members {
            match member {
                ListItem::Item(one) => list.push(item(one)?.into()),
                ListItem::Pair((name, Member::Item(one))) => {
                    dictionary.insert(key(&name)?, item(one)?.into());
                }
                other => return Err(Refusal::unsupported(format!("no case has {other:?}"))),
            }
        }
        Ok(list.serialize().or(dictionary.serialize()).into_iter().collect())
    }
}
