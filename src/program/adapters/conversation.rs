//! A conversation with an adapter, in which each request waits for its reply.

use conformkit_harness::judge::{Conversation, Failure};
use conformkit_suite::Fields;
use conformkit_suite::config::Interface;

use super::adapter::Adapter;
use super::backlog::RequestSink;
use super::session::Session;
use super::single_use;
use crate::{Hello, Reply};

/// Asks an adapter one request at a time. Dropping the conversation lets the adapter exit.
pub struct AdapterConversation<'a> {
    adapter: &'a Adapter,
    /// The process that answered the last request, if it can take another.
    session: Option<Session<'a>>,
    /// The kind that the next requests are said to be of.
    kind: String,
    next_seq: u64,
    /// The end of the stderr of the last process.
    pub(super) stderr: String,
    /// Whether any request has been answered.
    pub(super) has_answered: bool,
    /// The first crash, hang or breach of the protocol that ended a process in the current case.
    pub(super) fault: Option<Failure>,
}

impl<'a> AdapterConversation<'a> {
    /// Opens a conversation with `adapter`. No process is started until there is a request.
    pub fn with(adapter: &'a Adapter) -> Self {
        Self {
            adapter,
            session: None,
            kind: String::new(),
            next_seq: 0,
            stderr: String::new(),
            has_answered: false,
            fault: None,
        }
    }

    /// Begins a case: the next requests are of this `kind`, and are numbered from `first_seq`.
    pub fn begin(&mut self, kind: &str, first_seq: u64) -> &mut Self {
        kind.clone_into(&mut self.kind);
        self.next_seq = first_seq;
        self.fault = None;
        self
    }

    /// Whether the next request will go to a process that has answered others.
    pub(super) fn has_used_process(&self) -> bool {
        self.session.is_some()
    }

    /// Lets the process exit, so that the next request starts a new one.
    pub(super) fn end_process(&mut self) {
        if let Some(mut session) = self.session.take()
            && let Err(failure) = session.finish()
        {
            let failure = Failure { stderr: session.end(), ..failure };
            self.adapter.note_fault(failure, "this was after its last reply");
        }
    }

    /// Asks a new process, by one of the interfaces in which a process answers only once.
    fn ask_single_use_process(&mut self, input: &Fields) -> Result<Reply, Failure> {
        let mut process = self.adapter.spawn()?;
        let reply = single_use::ask(self.adapter, &mut process, input);
        process.kill();
        self.stderr = process.stderr();
        reply
    }

    /// Asks in JSON lines. The process is kept for the next request if it is fit for one.
    fn ask_session(&mut self, input: &Fields) -> Result<Reply, Failure> {
        let is_one_shot = self.adapter.is_one_shot;
        let mut session = match self.session.take() {
            Some(session) => session,
            None => Session::start(self.adapter)?,
        };

        session.queue(self.next_seq, &self.kind, input);
        session.flush(is_one_shot);
        let mut outcome = session.reply_to(self.next_seq, &mut |_| {});
        if is_one_shot
            && outcome.is_ok()
            && let Err(failure) = session.finish()
        {
            outcome = Err(failure);
        }

        if outcome.is_ok() && !is_one_shot {
            self.stderr = session.stderr();
            self.session = Some(session);
        } else {
            self.stderr = session.end();
        }

        if let Err(failure) = &outcome {
            self.fault
                .get_or_insert_with(|| Failure { stderr: self.stderr.clone(), ..failure.clone() });
        }

        // A crash that the adapter caught fails the request, yet shows that the adapter works.
        let reply_or_crash = outcome?;
        self.has_answered = true;
        reply_or_crash
    }
}

impl Conversation for AdapterConversation<'_> {
    fn ask(&mut self, input: &Fields) -> Result<Reply, Failure> {
        let mut reply = if self.adapter.interface == Interface::Lines {
            self.ask_session(input)
        } else {
            self.ask_single_use_process(input)
        };
        self.next_seq += 1;

        match &mut reply {
            Ok(_) => self.has_answered = true,
            Err(failure) => failure.add_stderr(&self.stderr),
        }
        reply
    }

    fn hello(&self) -> &Hello {
        self.adapter.hello()
    }
}

impl Drop for AdapterConversation<'_> {
    fn drop(&mut self) {
        self.end_process();
    }
}
