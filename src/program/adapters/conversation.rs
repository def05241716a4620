//! A conversation with an adapter, in which each request waits for its reply.

use conformkit_suite::Fields;
use conformkit_suite::config::Interface;

use super::adapter::Adapter;
use super::session::Session;
use super::single_use;
use crate::{Hello, Reply};
use conformkit_harness::judge::{Conversation, Failure};

/// Asks an adapter one request at a time. Dropping it lets the adapter end.
pub struct AdapterConversation<'a> {
    adapter: &'a Adapter,
    session: Option<Session<'a>>,
    kind: String,
    seq: u64,
    /// The end of the stderr of the last process.
    pub(super) stderr: String,
    pub(super) has_answered: bool,
}

impl<'a> AdapterConversation<'a> {
    /// No process is started until there is a request.
    pub fn with(adapter: &'a Adapter) -> Self {
        Self {
            adapter,
            session: None,
            kind: String::new(),
            seq: 0,
            stderr: String::new(),
            has_answered: false,
        }
    }

    /// Says what the next requests are, and how to number them.
    pub fn begin(&mut self, kind: &str, seq: u64) -> &mut Self {
        kind.clone_into(&mut self.kind);
        self.seq = seq;
        self
    }

    fn exchange(&mut self, input: &Fields) -> Result<Reply, Failure> {
        if self.adapter.interface != Interface::Lines {
            let mut process = self.adapter.spawn()?;
            let reply = single_use::ask(self.adapter, &mut process, input);
            process.kill();
            self.stderr = process.stderr();
            return reply;
        }
        let mut session = self.session.take().map_or_else(|| Session::start(self.adapter), Ok)?;
        session.queue(self.seq, &self.kind, input);
        session.flush(self.adapter.is_one_shot);
        let mut reply = session.reply_to(self.seq, &mut |_| {});
        if self.adapter.is_one_shot {
            reply = reply.and_then(|reply| session.finish().map(|()| reply));
        }
        if reply.is_ok() && !self.adapter.is_one_shot {
            self.stderr = session.process.stderr();
            self.session = Some(session);
        } else {
            self.stderr = session.end();
        }
        self.has_answered |= reply.is_ok();
        reply?
    }
}

impl Conversation for AdapterConversation<'_> {
    fn ask(&mut self, input: &Fields) -> Result<Reply, Failure> {
        let reply = self.exchange(input);
        self.seq += 1;
        self.has_answered |= reply.is_ok();
        reply.map_err(|mut failure| {
            failure.add_stderr(&self.stderr);
            failure
        })
    }

    fn hello(&self) -> &Hello {
        self.adapter.hello()
    }
}

impl Drop for AdapterConversation<'_> {
    fn drop(&mut self) {
        if let Some(mut session) = self.session.take()
            && let Err(failure) = session.finish()
        {
            let failure = Failure { stderr: session.end(), ..failure };
            self.adapter.note_fault(failure, "this was after its last reply");
        }
    }
}
