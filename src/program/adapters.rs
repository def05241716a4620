//! Talks to adapters, which are the child processes through which an implementation is tested.
//!
//! There are three ways in. A [`Run`] judges the cases of a suite, a [`Pool`] collects the replies
//! to made-up inputs, and an [`AdapterConversation`] asks one question at a time.
//!
//! A run and a pool work alike. The `scheduler` turns cases into numbered jobs and deals them out.
//! Each `worker` is a thread that sends its `backlog` of jobs over a `session` with an adapter
//! process of its own. The scheduler then puts the finished jobs back in their original order.

mod adapter;
mod backlog;
mod command_line;
mod conversation;
mod failures;
mod job;
mod messages;
mod misbehaviour;
mod pool;
mod run;
mod scheduler;
mod session;
mod shared_state;
mod single_use;
mod worker;

pub use adapter::Adapter;
pub use conversation::AdapterConversation;
pub use messages::Messages;
pub use pool::Pool;
pub use run::{Finished, Observer, Run};
