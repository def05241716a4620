//! Conducts cases on an implementation in this process, and turns its panics into failures.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use conformkit_suite::cases::Case;
use conformkit_suite::{Fields, odd};

use super::exit_guard;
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

/// Makes a new instance of the implementation.
pub type MakeDriver<'a> = &'a mut dyn FnMut() -> Box<dyn Driver>;

/// An implementation that is made when it is first needed. After a panic it may be in any state,
/// so the next case gets a new instance.
pub(super) struct InProcess<'a> {
    make_driver: MakeDriver<'a>,
    driver: Option<Box<dyn Driver>>,
    hello: Option<Hello>,
}

impl<'a> InProcess<'a> {
    pub(super) fn new(make_driver: MakeDriver<'a>) -> Self {
        Self { make_driver, driver: None, hello: None }
    }

    /// What the implementation says about itself, once it has been made.
    pub(super) fn hello(&self) -> Option<&Hello> {
        self.hello.as_ref()
    }

    pub(super) fn conduct(&mut self, case: &Case) -> Verdict {
        if case.is_skipped {
            return Verdict::Skipped;
        }

        // Making the implementation may panic too, so that is done inside the `catch_unwind`.
        let conduct = AssertUnwindSafe(|| {
            let driver = &mut **self.driver.get_or_insert_with(&mut *self.make_driver);
            let hello = self.hello.get_or_insert_with(|| driver.hello());
            let kind = &case.origin.kind_name;
            dialects::conduct(case, &mut DriverConversation { driver, hello, kind })
        });

        match exit_guard::during_case(&case.id, || catch_unwind(conduct)) {
            Ok(verdict) => verdict,
            Err(payload) => {
                // The broken instance may well panic again as it is dropped.
                let _ = catch_unwind(AssertUnwindSafe(|| self.driver = None));
                let message = format!("the implementation panicked: {}", panic_message(&*payload));
                Failure::new(ErrorCode::Panicked, message).into()
            }
        }
    }
}

/// The text of a panic. Its `payload` is a `String` if the message was formatted, and else a `&str`.
fn panic_message(payload: &(dyn Any + Send)) -> &str {
    match payload.downcast_ref::<String>() {
        Some(text) => text,
        None => payload.downcast_ref::<&str>().copied().unwrap_or("(no message)"),
    }
}

/// Passes the requests of one case to a driver.
struct DriverConversation<'a> {
    driver: &'a mut dyn Driver,
    hello: &'a Hello,
    kind: &'a str,
}

impl Conversation for DriverConversation<'_> {
    fn ask(&mut self, input: &Fields) -> Result<Reply, Failure> {
        if input.iter().any(|(_, field)| odd::is_in(field)) {
            return Ok(decline_odd_input());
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

/// The reply to an input that is valid JSON text, and that no generated type can represent.
pub(super) fn decline_odd_input() -> Reply {
    Reply::unsupported("Rust's types cannot hold a repeated key or half a surrogate pair")
}
