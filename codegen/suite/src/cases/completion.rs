//! Completes a case as written: what it inherits, its defaults, and rewrites of its text.

use crate::Pointer;
use crate::config::{Fixtures, Reading, Rewrite};
use crate::exact::{Map, Value};
use crate::limits::MAX_REPEAT_BYTES;
use crate::{ErrorCode, Problem};

/// Completes the cases of one file, in order.
pub(super) struct Completion<'a> {
    config: &'a Fixtures,
    carried: Map,
    repeated_bytes: usize,
}

impl<'a> Completion<'a> {
    pub(super) fn new(config: &'a Fixtures) -> Self {
        Self { config, carried: Map::default(), repeated_bytes: 0 }
    }

    /// Fills in what `case` lacks. The nearest source wins: the case before, the enclosing
    /// objects, the file's defaults, the config's.
    pub(super) fn fill(&mut self, case: &mut Value, place: &Pointer, document: &Value) {
        let Value::Object(fields) = case else { return };
        for name in &self.config.carry {
            match fields.get(name) {
                Some(Value::Null) => {
                    drop((fields.shift_remove(name), self.carried.shift_remove(name)))
                }
                Some(own) => drop(self.carried.insert(name.clone(), own.clone())),
                None => {
                    fields.extend(self.carried.get(name).map(|value| (name.clone(), value.clone())))
                }
            }
        }
        if !(self.config.inherit.is_empty() && self.config.merge.is_empty()) {
            let tokens = place.tokens();
            for ancestor in (0..tokens.len())
                .rev()
                .filter_map(|depth| Pointer::of(&tokens[..depth]).get(document)?.as_object())
            {
                let offered = |name: &'a String| Some((name, ancestor.get(name)?));
                add_missing(
                    fields,
                    self.config.inherit.iter().chain(&self.config.merge).filter_map(offered),
                );
                for (name, outer) in self.config.merge.iter().filter_map(offered) {
                    if let (Some(Value::Object(own)), Value::Object(outer)) =
                        (fields.get_mut(name), outer)
                    {
                        merge(own, outer);
                    }
                }
            }
        }
        let from_file = self
            .config
            .defaults_from
            .as_ref()
            .and_then(|pointer| pointer.get(document)?.as_object());
        add_missing(fields, from_file.into_iter().flatten());
        add_missing(fields, &self.config.defaults);
    }

    pub(super) fn rewrite(&mut self, case: &mut Value) -> Result<(), Problem> {
        for rewrite in &self.config.rewrite {
            for pointer in &rewrite.at {
                let Some(field) = pointer.get_mut(case) else { continue };
                let placed = |problem: Problem| Problem {
                    message: format!("{pointer}: {}", problem.message),
                    ..problem
                };
                match self.rewritten(rewrite, field).map_err(placed)? {
                    Some(value) => *field = value,
                    None => drop(pointer.remove(case)),
                }
            }
        }
        Ok(())
    }

    fn rewritten(&mut self, rewrite: &Rewrite, field: &Value) -> Result<Option<Value>, Problem> {
        if rewrite.reading == Some(Reading::Joined) {
            return self.joined(field).map(|text| Some(text.into()));
        }
        let not_text = || {
            ErrorCode::MalformedCase
                .because(format!("expected text to rewrite, found {}", field.type_name()))
        };
        let text = field.as_str().ok_or_else(not_text)?;
        if let (Some(pattern), Some(with)) = (&rewrite.replace, &rewrite.with) {
            return Ok(Some(
                pattern.0.replace_all(text, regex::NoExpand(with)).into_owned().into(),
            ));
        }
        let values: Result<Vec<Value>, _> =
            serde_json::Deserializer::from_str(text).into_iter().collect();
        let mut values = values.map_err(|error| {
            ErrorCode::MalformedCase.because(format!("the text is not JSON: {error}"))
        })?;
        Ok(values.pop().filter(|_| values.is_empty()))
    }

    fn joined(&mut self, field: &Value) -> Result<String, Problem> {
        let mut text = String::new();
        for part in field.one_or_many() {
            if let Some(literal) = part.as_str() {
                text.push_str(literal);
                continue;
            }
            let piece = part.get("repeat").and_then(Value::as_str);
            let times = part
                .get("times")
                .and_then(Value::as_number)
                .filter(|times| times.is_integer() && times.as_f64() >= 0.0);
            let (Some(piece), Some(times), Some(2)) =
                (piece, times, part.as_object().map(Map::len))
            else {
                return Err(ErrorCode::MalformedCase.because(
                    "a part is a string, or `{repeat, times}` with a string and a count",
                ));
            };
            let times = times.as_integer().unwrap_or(usize::MAX);
            self.repeated_bytes =
                self.repeated_bytes.saturating_add(piece.len().saturating_mul(times));
            if self.repeated_bytes > MAX_REPEAT_BYTES {
                let message = format!(
                    "`repeat` expands the file past the limit of {} MiB",
                    MAX_REPEAT_BYTES >> 20
                );
                return Err(ErrorCode::LimitExceeded.because(message));
            }
            text.push_str(&piece.repeat(times));
        }
        Ok(text)
    }
}

fn merge(own: &mut Map, outer: &Map) {
    for (name, value) in outer {
        match (own.get_mut(name), value) {
            (Some(Value::Object(own)), Value::Object(outer)) => merge(own, outer),
            (Some(_), _) => {}
            (None, _) => drop(own.insert(name.clone(), value.clone())),
        }
    }
}

fn add_missing<'a>(fields: &mut Map, offered: impl IntoIterator<Item = (&'a String, &'a Value)>) {
    for (name, value) in offered {
        if !fields.contains_key(name) {
            fields.insert(name.clone(), value.clone());
        }
    }
}
