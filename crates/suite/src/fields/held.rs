//! Lets the cases of a file share a value, and keeps the cost of sharing within bounds.
//!
//! A large value, such as a schema, may be inherited by thousands of cases. It is held once, and is
//! copied only for a case that changes it.

use std::ops::Deref;
use std::sync::Arc;

use crate::exact::Value;
use crate::limits::{BYTES_PER_VALUE, MAX_COPIED_BYTES};
use crate::{ErrorCode, Problem};

/// The value of a field, which either belongs to one case or is shared by several.
#[derive(Clone, Debug)]
pub enum Held {
    /// No other case has this value.
    Own(Value),
    /// The value comes from an enclosing object, a default or an earlier case.
    Shared(Arc<Value>),
}

impl Deref for Held {
    type Target = Value;

    fn deref(&self) -> &Value {
        match self {
            Self::Own(value) => value,
            Self::Shared(value) => value,
        }
    }
}

impl Held {
    /// The value, for changing it. A shared value is copied first.
    pub(crate) fn to_mut(&mut self) -> &mut Value {
        match self {
            Self::Own(value) => value,
            Self::Shared(value) => Arc::make_mut(value),
        }
    }

    /// Makes the value shared if it is not yet, and returns a second handle on it.
    pub(crate) fn share(&mut self) -> Self {
        if let Self::Own(value) = self {
            *self = Self::Shared(Arc::new(std::mem::take(value)));
        }
        self.clone()
    }
}

/// Counts the bytes that the cases of one file copy from the values they share. Without a limit,
/// many small cases that each change one large value could fill all memory.
#[derive(Debug, Default)]
pub(crate) struct CopyBudget(usize);

impl CopyBudget {
    pub(crate) fn bytes(&self) -> usize {
        self.0
    }

    /// Adds `bytes` to the count, and fails if that passes the limit.
    pub(crate) fn count_bytes(&mut self, bytes: usize) -> Result<(), Problem> {
        self.0 += bytes;
        if self.0 > MAX_COPIED_BYTES {
            return Err(ErrorCode::LimitExceeded.because(format!(
                "the cases change, merge or take apart what they share, and their copies are past the limit of {} MiB",
                MAX_COPIED_BYTES >> 20
            )));
        }
        Ok(())
    }

    /// Counts a copy of `value`, with everything inside it.
    pub(crate) fn count(&mut self, value: &Value) -> Result<(), Problem> {
        self.count_bytes(BYTES_PER_VALUE + value.as_str().map_or(0, str::len))?;
        match value {
            Value::Array(items) => items.iter().try_for_each(|item| self.count(item)),
            Value::Object(members) => members.iter().try_for_each(|(name, member)| {
                self.0 += name.len();
                self.count(member)
            }),
            _ => Ok(()),
        }
    }

    /// Counts a copy of `held` if changing it would make one, because another case has it too.
    pub(crate) fn count_shared(&mut self, held: &Held) -> Result<(), Problem> {
        match held {
            Held::Shared(value) if Arc::strong_count(value) > 1 => self.count(value),
            _ => Ok(()),
        }
    }
}
