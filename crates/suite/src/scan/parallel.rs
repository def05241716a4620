//! Reads fixture files on several threads, and delivers the results in the order of the files.

use std::ops::ControlFlow;
use std::sync::mpsc::sync_channel;
use std::thread;

use super::{FixtureFile, Reading, Suite};

/// The most threads to read on. Each of them holds a file or two in memory.
const MAX_THREADS: usize = 8;
/// How many bytes of files may be parsed at once. A file takes many times its size once it is
/// parsed, so a suite with large files gets fewer threads.
const BYTES_READ_AT_ONCE: u64 = 16 << 20;
/// The stack of each thread. Validation recurses through both the document and the schema.
const STACK_BYTES: usize = 16 << 20;

/// Calls `read_file` on each of the `files`, and passes the readings to `take` in that order, until
/// `take` returns `Break`. `take` runs on the calling thread.
pub(super) fn read_in_order(
    suite: &Suite,
    files: &[&FixtureFile],
    read_file: &(impl Fn(&FixtureFile) -> Reading + Sync),
    mut take: impl FnMut(Reading) -> ControlFlow<()>,
) {
    let largest_size = files.iter().map(|file| suite.size_of(file)).max().unwrap_or(0);
    let files_at_once = (BYTES_READ_AT_ONCE / largest_size.max(1)) as usize;
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let thread_count = cores.min(MAX_THREADS).min(files_at_once.max(1)).min(files.len());
    // If a single file is over the budget, no finished reading may wait in a queue.
    let queue_length = if files_at_once == 0 { 0 } else { 1 };

    thread::scope(|scope| {
        let mut receivers = Vec::new();
        for first_file in 0..thread_count {
            let (sender, receiver) = sync_channel(queue_length);
            receivers.push(receiver);
            let read_share = move || {
                for file in files.iter().skip(first_file).step_by(thread_count) {
                    if sender.send(read_file(file)).is_err() {
                        break;
                    }
                }
            };
            // If the thread cannot start, its channel closes and the loop below reads its files.
            let _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, read_share);
        }

        // The files were dealt out in turn, so asking the threads in turn keeps their order.
        for (file, receiver) in files.iter().zip(receivers.iter().cycle()) {
            let reading = receiver.recv().unwrap_or_else(|_| read_file(file));
            if take(reading).is_break() {
                break;
            }
        }
    });
}
