//! A filter over one case, such as `fails = "@.invalid == true"`.

use std::str::FromStr;

use serde_json_path::JsonPath;

use super::Parsed;
use super::mention::{Mention, Reads, Test};
use super::syntax::Expression;
use crate::exact::Value;
use crate::pointer::from_config_string;
use crate::{ErrorCode, Fields, Pointer, Problem};

/// A filter expression over one case, such as `@.invalid == true`.
#[derive(Clone, Debug)]
pub struct Filter {
    text: String,
    /// The query `$[?TEXT]`, which is asked of a list that holds only the case.
    query: JsonPath,
    pub(crate) mentions: Vec<Mention>,
    /// Whether it counts the items of a case that is a list, as `@[1]` does.
    is_positional: bool,
    /// Its answer for a case that has none of the fields which it names. This is `None` if it also
    /// reads fields that it does not name.
    answer_without_fields: Option<bool>,
}

from_config_string!(Filter);

impl FromStr for Filter {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let query_text = format!("$[?{text}]");
        let Parsed { evaluator, tree } = super::parse(&query_text)?;
        let step = match tree.steps.as_slice() {
            [only] if only.filter_span().is_some() => only,
            _ => {
                return Err(format!(
                    "{text} is more than one filter; join its parts with `&&` or `||`"
                ));
            }
        };

        let reads_the_file =
            |part: &Expression| matches!(part, Expression::Query(query) if query.is_absolute);
        let mut reads = Reads::default();
        for expression in step.filters() {
            if expression.contains(reads_the_file) {
                return Err("a filter sees one case, as `@`; use `inherit` for more".to_owned());
            }
            reads.add(expression, Test::Exists, &query_text);
        }
        if reads.by_position && reads.by_name {
            return Err("a filter names the fields of a case by position or by name, not both; \
                        `@['0']` is the name of the first item"
                .to_owned());
        }

        let holds_for_no_fields = !evaluator.query(&serde_json::json!([{}])).is_empty();
        Ok(Self {
            text: text.to_owned(),
            query: evaluator,
            mentions: reads.mentions,
            is_positional: reads.by_position,
            answer_without_fields: (!reads.unnamed_fields).then_some(holds_for_no_fields),
        })
    }
}

impl Filter {
    /// The expression as written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The fields that it names.
    pub fn fields(&self) -> impl Iterator<Item = &Pointer> {
        self.mentions.iter().map(|mention| &mention.field)
    }

    /// Whether it compares `field` with something, and does not only ask whether that exists.
    pub(crate) fn compares(&self, field: &Pointer) -> bool {
        self.mentions.iter().any(|mention| mention.field == *field && mention.test != Test::Exists)
    }

    /// Whether it holds for `case`.
    pub fn matches(&self, case: &Fields) -> bool {
        let is_by_position = self.is_positional || self.mentions.is_empty();
        if is_by_position && let Some(items) = case.items() {
            return self.holds_for(items.map(Value::to_serde).collect());
        } else if self.text == "@" {
            return true;
        }

        // The evaluator needs a copy of the case, so it is given only the fields that it reads.
        let read = case.iter().filter(|(name, _)| self.reads(name));
        let members: serde_json::Map<_, _> =
            read.map(|(name, value)| (name.to_owned(), value.to_serde())).collect();
        match self.answer_without_fields {
            Some(answer) if members.is_empty() => answer,
            _ => self.holds_for(members.into()),
        }
    }

    /// Whether its answer may depend on the field `name`.
    fn reads(&self, name: &str) -> bool {
        self.answer_without_fields.is_none()
            || self.fields().any(|field| field.field() == Some(name))
    }

    fn holds_for(&self, case: serde_json::Value) -> bool {
        !self.query.query(&serde_json::Value::Array(vec![case])).is_empty()
    }

    /// Fails if it asks only whether a field exists, and `get` finds the field false or null: the
    /// filter would then take a no for a yes. `key` is where the config has the filter.
    pub(crate) fn refuse_misread<'a>(
        &self,
        key: &str,
        get: impl Fn(&Pointer) -> Option<&'a Value>,
    ) -> Result<(), Problem> {
        for Mention { field, spelling, test } in &self.mentions {
            if *test != Test::Exists {
                continue;
            }
            let Some(value @ (Value::Bool(false) | Value::Null)) = get(field) else { continue };

            // A filter such as `@.a && @.a != false` has thought of this value.
            let of_field = || self.mentions.iter().filter(|other| other.field == *field);
            let mut literals = of_field().filter_map(|other| other.test.literal());
            if literals.any(|literal| literal.type_name() == value.type_name()) {
                continue;
            }

            let fix = match value {
                Value::Bool(_) if of_field().count() == 1 => format!("{spelling} == true"),
                _ => format!("{spelling} && {spelling} != {value}"),
            };
            return Err(ErrorCode::MisreadFlag.because(format!(
                "{field} is {value}, and `{spelling}` in `{key}` is true of any value; write `({fix})` in its place"
            )));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each field that the filter `text` names, with its literal or else its test.
    fn tests(text: &str) -> Vec<String> {
        let describe = |mention: &Mention| match mention.test.literal() {
            Some(literal) => format!("{} with {literal}", mention.field),
            None => format!("{} {:?}", mention.field, mention.test),
        };
        text.parse::<Filter>().unwrap().mentions.iter().map(describe).collect()
    }

    #[test]
    fn each_mention_has_its_test() {
        assert_eq!(tests("!@.a && (@['b c'][0])"), ["/a Exists", "/b c/0 Exists"]);
        assert_eq!(tests("@.a!=null"), ["/a with null"]);
        assert_eq!(tests("'@.x == 1' == @.a"), [r#"/a with "@.x == 1""#]);
        assert_eq!(tests("-2 <= @[1]"), ["/1 with -2"]);
        assert_eq!(tests("@.a1 == @.b"), ["/a1 Compared(None)", "/b Compared(None)"]);
        assert_eq!(tests("match(@.path, 'a.*') || @.a[*]"), ["/path Matched", "/a Measured"]);
        assert_eq!(
            tests("@.tags[?@ == 'x'] || length(@.b) > 0"),
            ["/tags Searched", "/b Measured"]
        );
    }

    #[test]
    fn the_text_of_a_literal_is_never_taken_for_syntax() {
        assert_eq!(tests("@.tags[?@ != 'a==b']"), ["/tags Measured"]);
        assert_eq!(tests("@.tags[?@['kind'] == 'x']"), ["/tags Searched"]);
        assert_eq!(tests(r"@['it\'s'] == 'a\tb'"), [r#"/it's with "a\tb""#]);
        assert_eq!(tests("length( @ .a ) > 0"), ["/a Measured"]);
    }

    #[test]
    fn a_filter_is_one_expression_about_one_case() {
        for text in ["@.a][?@.b", "@.a, 0", "@.a[?@ == $.b]", "@.a && @[0]"] {
            assert!(text.parse::<Filter>().is_err(), "{text}");
        }
    }
}
