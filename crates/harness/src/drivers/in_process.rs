//! An implementation in this process.

use std::panic::{AssertUnwindSafe, catch_unwind};

use conformkit_suite::cases::Case;
use conformkit_suite::{Fields, odd};

use super::last_words;
use crate::exact::{self, Json, Tape};
use crate::judge::{Conversation, Failure, Verdict};
use crate::{ErrorCode, Hello, Reply, dialects};

/// Answers requests of any kind. The generated `driver` function makes one from the typed trait.
pub trait Driver {
    /// What the implementation says about itself.
    fn hello(&self) -> Hello {
        Hello::default()
    }

    /// Answers one request, or says why its input is not of the kind's type.
    fn answer(&mut self, kind: &str, input: Json<'_>) -> exact::Result<Reply>;
}

/// Makes the implementation anew.
pub type MakeDriver<'a> = &'a mut dyn FnMut() -> Box<dyn Driver>;

/// An implementation that is made when it is first needed. After a panic it may be in any state,
/// so the next case gets a new one.
pub(super) struct InProcess<'a> {
    make_driver: MakeDriver<'a>,
    driver: Option<Box<dyn Driver>>,
    hello: Option<Hello>,
}

impl<'a> InProcess<'a> {
    pub(super) fn new(make_driver: MakeDriver<'a>) -> Self {
        Self { make_driver, driver: None, hello: None }
    }

    /// What it says about itself, once it has been made.
    pub(super) fn hello(&self) -> Option<&Hello> {
        self.hello.as_ref()
    }

    pub(super) fn conduct(&mut self, case: &Case) -> Verdict {
        if case.is_skipped {
            return Verdict::Skipped;
        }
        let conduct = AssertUnwindSafe(|| {
            let driver = &mut **self.driver.get_or_insert_with(&mut *self.make_driver);
            let hello = self.hello.get_or_insert_with(|| driver.hello());
            dialects::conduct(case, &mut Calls { driver, hello, kind: &case.origin.kind_name })
        });
        let attempt = last_words::during(&case.id, || catch_unwind(conduct));
        attempt.unwrap_or_else(|panic| {
            // It may well panic again as it is dropped.
            let _ = catch_unwind(AssertUnwindSafe(|| self.driver = None));
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("(no message)");
            Failure::new(ErrorCode::Panicked, format!("the implementation panicked: {text}")).into()
        })
    }
}

/// The calls that one case makes to a driver.
struct Calls<'a> {
    driver: &'a mut dyn Driver,
    hello: &'a Hello,
    kind: &'a str,
}

impl Conversation for Calls<'_> {
    fn ask(&mut self, input: &Fields) -> Result<Reply, Failure> {
        if input.iter().any(|(_, field)| odd::is_in(field)) {
            return Ok(odd_input());
        }
        self.driver.answer(self.kind, Tape::of(&input.to_value()).root()).map_err(|error| {
            let message = format!("the input is not of its generated type: {error}");
            Failure::new(ErrorCode::FixtureBreaksItsSchema, message)
        })
    }

    fn hello(&self) -> &Hello {
        self.hello
    }
}

pub(super) fn odd_input() -> Reply {
    Reply::unsupported("Rust's types cannot hold a repeated key or half a surrogate pair")
}
