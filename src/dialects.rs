//! Conducting one case: what is asked, in which order, and who judges the answers.

#[cfg(feature = "suites")]
mod command;
#[cfg(feature = "suites")]
mod mdbase;
mod toml;

use conformkit_suite::Suite;
use conformkit_suite::cases::Case;
use conformkit_suite::config::Judge;

use crate::judge::{Failure, Verdict, judge};
use crate::{ErrorCode, Hello, Problem, Reply, Value};

/// The implementation under test, in this process or behind an adapter.
pub trait Conversation {
    /// Puts one input to it. A failure is a crash, a time-out or a broken protocol.
    fn ask(&mut self, input: Value) -> Result<Reply, Failure>;

    /// What it has said about itself so far.
    fn hello(&self) -> Hello;
}

/// Conducts and judges cases that the config's checks cannot describe.
pub trait Procedure: Send + Sync {
    /// Says why `case` could never be judged, which is the suite's fault.
    fn validate(&self, _case: &Case) -> Result<(), Problem> {
        Ok(())
    }

    /// Asks what the case needs, and judges the answers.
    fn conduct(
        &self,
        case: &Case,
        implementation: &mut dyn Conversation,
    ) -> Result<Verdict, Failure>;
}

/// The procedure of a table with no `judge`: every run is sent, and the checks decide.
struct Declared;

impl Procedure for Declared {
    fn conduct(
        &self,
        case: &Case,
        implementation: &mut dyn Conversation,
    ) -> Result<Verdict, Failure> {
        let replies = case.runs().map(|run| {
            implementation.ask(run.input.into_owned()).map_err(|failure| failure.within(&run.label))
        });
        Ok(judge(case, &replies.collect::<Result<Vec<_>, _>>()?, &implementation.hello()))
    }
}

/// The procedure of each table of a suite.
pub struct Procedures<'a> {
    suite: &'a Suite,
    by_table: Vec<Box<dyn Procedure>>,
}

impl<'a> Procedures<'a> {
    /// Fails if the config names a judge that there is not.
    pub fn of(suite: &'a Suite) -> Result<Self, Problem> {
        let procedure = |judge: &Option<Judge>| -> Result<Box<dyn Procedure>, Problem> {
            match judge {
                None => Ok(Box::new(Declared)),
                Some(Judge::BuiltIn(name)) if name == "toml" => Ok(Box::new(toml::TaggedJson)),
                #[cfg(feature = "suites")]
                Some(Judge::BuiltIn(name)) if name == "mdbase" => Ok(Box::new(mdbase::Mdbase)),
                #[cfg(feature = "suites")]
                Some(Judge::Command(words)) if !words.is_empty() => Ok(Box::new(command::External::new(suite, &words[0], &words[1..]))),
                Some(_) => Err(ErrorCode::UnusableConfig.because("a `judge` is \"toml\" or, with conformkit's feature `suites`, \"mdbase\" or a list of words")),
            }
        };
        Ok(Self {
            suite,
            by_table: suite
                .tables
                .iter()
                .map(|table| procedure(&table.config.judge))
                .collect::<Result<_, _>>()?,
        })
    }

    fn procedure(&self, case: &Case) -> &dyn Procedure {
        let index =
            self.suite.tables.iter().position(|table| std::sync::Arc::ptr_eq(table, &case.table));
        index.map_or(&Declared, |index| &*self.by_table[index])
    }

    /// Whether what is sent can depend on what was answered, so that nothing can be sent ahead.
    pub fn take_turns(&self) -> bool {
        self.suite.tables.iter().any(|table| table.config.judge.is_some())
    }

    /// Says why `case` could never be judged.
    pub fn validate(&self, case: &Case) -> Result<(), Problem> {
        let placed = |problem: Problem| Problem {
            message: format!("case {:?}: {}", case.name(), problem.message),
            ..problem
        };
        let checked = if case.table.config.judge.is_some() {
            self.procedure(case).validate(case)
        } else {
            Ok(())
        };
        checked.map_err(|problem| {
            placed(problem).in_file(self.suite.root.join(&*case.origin.file)).on_line(case.line)
        })
    }

    /// The verdict on `case`.
    pub fn conduct(&self, case: &Case, implementation: &mut dyn Conversation) -> Verdict {
        if case.is_skipped {
            Verdict::Skipped
        } else {
            self.procedure(case).conduct(case, implementation).unwrap_or_else(Verdict::from)
        }
    }
}
