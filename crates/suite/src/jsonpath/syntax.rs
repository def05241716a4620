//! The syntax tree of a JSONPath query, and its parser.
//!
//! The parser reads every valid query. It also lets some invalid ones pass, as the evaluator's own
//! parser is the one that refuses those and says why.

use std::ops::Range;

use crate::exact::Value;

/// How deep brackets and parentheses may be nested.
pub(super) const MAX_BRACKETS: usize = 8;

const WHITE_SPACE: [char; 4] = [' ', '\t', '\n', '\r'];
/// An operator comes before any shorter one with which it starts.
const COMPARISONS: [&str; 6] = ["==", "!=", "<=", ">=", "<", ">"];

/// `$` or `@`, and the steps from there.
#[derive(Debug)]
pub(super) struct Query {
    /// The offset of its first character.
    pub start: usize,
    /// Whether it starts at `$`, the whole document.
    pub is_absolute: bool,
    pub steps: Vec<Step>,
}

/// What RFC 9535 calls a segment: `.name`, `[0, 1]` or `..*`.
#[derive(Debug)]
pub(super) struct Step {
    /// Where it stands in the text.
    pub span: Range<usize>,
    /// Whether it starts with `..`, and so looks at every depth.
    pub is_descendant: bool,
    pub selectors: Vec<Selector>,
}

#[derive(Debug)]
pub(super) enum Selector {
    Name(String),
    Index(i64),
    Wildcard,
    Slice,
    /// `?` and an expression, which starts at the offset `start`.
    Filter {
        start: usize,
        expression: Expression,
    },
}

/// A part of a filter.
#[derive(Debug)]
pub(super) enum Expression {
    Query(Query),
    Literal(Value),
    Call {
        function: String,
        arguments: Vec<Expression>,
    },
    Comparison {
        operator: &'static str,
        left: Box<Expression>,
        right: Box<Expression>,
    },
    /// Expressions joined by `&&` and `||`, each perhaps with `!`. Only what they read matters here,
    /// so the operators are not kept.
    Logical(Vec<Expression>),
}

#[derive(Debug, PartialEq)]
pub(super) enum SyntaxError {
    TooDeep,
    Malformed,
}

impl Step {
    /// The expression of each filter among its selectors.
    pub(super) fn filters(&self) -> impl Iterator<Item = &Expression> {
        self.selectors.iter().filter_map(|selector| match selector {
            Selector::Filter { expression, .. } => Some(expression),
            _ => None,
        })
    }

    /// Where the text between `[?` and `]` is, if all of its selectors are filters.
    pub(super) fn filter_span(&self) -> Option<Range<usize>> {
        let Some(Selector::Filter { start, .. }) = self.selectors.first() else { return None };
        let has_only_filters = self.filters().count() == self.selectors.len();
        has_only_filters.then(|| *start..self.span.end - "]".len())
    }
}

impl Expression {
    /// Whether `test` holds for this expression, or for any that is inside it.
    pub(super) fn contains(&self, test: fn(&Self) -> bool) -> bool {
        let contains = |inner: &Self| inner.contains(test);
        test(self)
            || match self {
                Self::Query(query) => query.steps.iter().flat_map(Step::filters).any(contains),
                Self::Literal(_) => false,
                Self::Call { arguments: parts, .. } | Self::Logical(parts) => {
                    parts.iter().any(contains)
                }
                Self::Comparison { left, right, .. } => contains(left) || contains(right),
            }
    }
}

/// The tree of the query that is all of `text`.
pub(super) fn parse(text: &str) -> Result<Query, SyntaxError> {
    let mut parser = Parser { text, offset: 0, depth: 0 };
    let query = parser.query()?;
    if parser.rest().is_empty() { Ok(query) } else { Err(SyntaxError::Malformed) }
}

struct Parser<'t> {
    text: &'t str,
    /// How much of the text has been read.
    offset: usize,
    /// How many brackets and parentheses are open.
    depth: usize,
}

impl<'t> Parser<'t> {
    fn rest(&self) -> &'t str {
        &self.text[self.offset..]
    }

    /// The rest of the text after any white space.
    fn next_token(&self) -> &'t str {
        self.rest().trim_start_matches(WHITE_SPACE)
    }

    fn skip_white_space(&mut self) {
        self.offset = self.text.len() - self.next_token().len();
    }

    /// Reads `token` and the white space before it, if that is what comes next.
    fn eat(&mut self, token: &str) -> bool {
        let Some(after) = self.next_token().strip_prefix(token) else { return false };
        self.offset = self.text.len() - after.len();
        true
    }

    fn take_while(&mut self, is_taken: impl Fn(char) -> bool) -> &'t str {
        let rest = self.rest();
        let length = rest.len() - rest.trim_start_matches(is_taken).len();
        self.offset += length;
        &rest[..length]
    }

    /// Reads the items of a list whose opening bracket has been read, and then `closing`.
    fn list<T>(
        &mut self,
        closing: &str,
        item: fn(&mut Self) -> Result<T, SyntaxError>,
    ) -> Result<Vec<T>, SyntaxError> {
        self.depth += 1;
        if self.depth > MAX_BRACKETS {
            return Err(SyntaxError::TooDeep);
        }
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        self.depth -= 1;
        if self.eat(closing) { Ok(items) } else { Err(SyntaxError::Malformed) }
    }

    fn query(&mut self) -> Result<Query, SyntaxError> {
        let start = self.offset;
        let is_absolute = self.eat("$");
        if !is_absolute && !self.eat("@") {
            return Err(SyntaxError::Malformed);
        }

        let mut steps = Vec::new();
        while self.next_token().starts_with(['.', '[']) {
            steps.push(self.step()?);
        }
        Ok(Query { start, is_absolute, steps })
    }

    fn step(&mut self) -> Result<Step, SyntaxError> {
        let start = self.offset;
        let is_descendant = self.eat("..");
        let selectors = if self.eat("[") {
            self.list("]", Self::selector)?
        } else {
            // After `..` there is no further dot.
            self.eat(".");
            vec![self.selector_after_a_dot()]
        };
        Ok(Step { span: start..self.offset, is_descendant, selectors })
    }

    fn selector_after_a_dot(&mut self) -> Selector {
        if self.eat("*") { Selector::Wildcard } else { Selector::Name(self.word().to_owned()) }
    }

    fn word(&mut self) -> &'t str {
        self.take_while(|next| next.is_ascii_alphanumeric() || next == '_' || !next.is_ascii())
    }

    /// One selector in brackets.
    fn selector(&mut self) -> Result<Selector, SyntaxError> {
        if self.eat("*") {
            return Ok(Selector::Wildcard);
        } else if self.eat("?") {
            return Ok(Selector::Filter { start: self.offset, expression: self.logical()? });
        } else if self.next_token().starts_with(['\'', '"']) {
            return Ok(Selector::Name(self.string()?));
        }

        let numbers =
            self.take_while(|next| "0123456789-:".contains(next) || WHITE_SPACE.contains(&next));
        if numbers.contains(':') {
            return Ok(Selector::Slice);
        }
        numbers.trim().parse().map(Selector::Index).map_err(|_| SyntaxError::Malformed)
    }

    /// A string in either sort of quotes. But for `\'`, its escapes are those of JSON.
    fn string(&mut self) -> Result<String, SyntaxError> {
        self.skip_white_space();
        let mut characters = self.rest().chars();
        let quote = characters.next();

        let mut json = String::new();
        loop {
            match characters.next().ok_or(SyntaxError::Malformed)? {
                closing if Some(closing) == quote => break,
                '"' => json.push_str("\\\""),
                '\\' => match characters.next().ok_or(SyntaxError::Malformed)? {
                    '\'' => json.push('\''),
                    escaped => json.extend(['\\', escaped]),
                },
                plain => json.push(plain),
            }
        }
        self.offset = self.text.len() - characters.as_str().len();
        serde_json::from_str(&format!("\"{json}\"")).map_err(|_| SyntaxError::Malformed)
    }

    /// Comparisons and tests, joined by `&&` and `||`.
    fn logical(&mut self) -> Result<Expression, SyntaxError> {
        let mut parts = Vec::new();
        loop {
            self.eat("!");
            parts.push(self.comparison()?);
            if !self.eat("&&") && !self.eat("||") {
                break;
            }
        }
        // The argument of a function is read in this way too, and is mostly one plain operand.
        Ok(if parts.len() == 1 { parts.remove(0) } else { Expression::Logical(parts) })
    }

    /// One operand, or two with an operator between them.
    fn comparison(&mut self) -> Result<Expression, SyntaxError> {
        let left = self.operand()?;
        let Some(operator) = COMPARISONS.into_iter().find(|operator| self.eat(operator)) else {
            return Ok(left);
        };
        let right = self.operand()?;
        Ok(Expression::Comparison { operator, left: Box::new(left), right: Box::new(right) })
    }

    fn operand(&mut self) -> Result<Expression, SyntaxError> {
        self.skip_white_space();
        if self.eat("(") {
            return Ok(Expression::Logical(self.list(")", Self::logical)?));
        } else if self.rest().starts_with(['@', '$']) {
            return Ok(Expression::Query(self.query()?));
        } else if self.rest().starts_with(['\'', '"']) {
            return Ok(Expression::Literal(self.string()?.into()));
        }

        let word = self.take_while(|next| next.is_ascii_alphanumeric() || "_+-.".contains(next));
        if self.eat("(") {
            let arguments = self.list(")", Self::logical)?;
            return Ok(Expression::Call { function: word.to_owned(), arguments });
        }
        // Numbers, `true`, `false` and `null` are written as in JSON.
        word.parse().map(Expression::Literal).map_err(|_| SyntaxError::Malformed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_step_has_its_place_in_the_text() {
        let text = r#"$.a ['b]', "\u00e9"] ..*[-1][1:2][? @.x == ']' ]"#;

        let query = parse(text).unwrap();

        let steps: Vec<&str> = query.steps.iter().map(|step| &text[step.span.clone()]).collect();
        assert_eq!(
            steps,
            [".a", r#" ['b]', "\u00e9"]"#, " ..*", "[-1]", "[1:2]", "[? @.x == ']' ]"]
        );
        assert_eq!(format!("{:?}", query.steps[1].selectors), r#"[Name("b]"), Name("é")]"#);
        assert_eq!(&text[query.steps[5].filter_span().unwrap()], " @.x == ']' ");
    }

    #[test]
    fn whatever_the_evaluator_takes_has_a_tree() {
        const PIECES: [&str; 24] = [
            "@", "@.a", "$", ".é", "..", "[", "]", "[?", "*", "'\\''", "\"'\"", "-0", "1e2", ":",
            ",", " ", "==", "<", "&&", "!", "(", ")", "length(", "null",
        ];
        let mut random = fastrand::Rng::with_seed(26);
        let mut valid = 0;
        for _ in 0..20_000 {
            let pieces = (0..random.usize(..6)).map(|_| PIECES[random.usize(..PIECES.len())]);
            let text = format!("$[?@{}]", pieces.collect::<String>());

            let tree = parse(&text);

            if serde_json_path::JsonPath::parse(&text).is_ok() {
                assert!(tree.is_ok(), "{text}");
                valid += 1;
            }
        }
        assert!(valid > 3000);
    }
}
