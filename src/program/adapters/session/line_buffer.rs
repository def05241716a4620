//! Cuts a process's output, which arrives in pieces of any size, into lines.

#[derive(Default)]
pub(super) struct LineBuffer {
    bytes: Vec<u8>,
    /// Where the first line starts that has not been handed out.
    line_start: usize,
    /// How far that line is known to have no line break. A long line is thus searched only once.
    searched_to: usize,
}

impl LineBuffer {
    /// Adds the next `piece` of output, and frees the lines that have been handed out.
    pub(super) fn append(&mut self, piece: &[u8]) {
        self.bytes.drain(..self.line_start);
        self.searched_to -= self.line_start;
        self.line_start = 0;
        self.bytes.extend_from_slice(piece);
    }

    /// The next line, without its line break, if all of it has arrived.
    pub(super) fn next_line(&mut self) -> Option<&[u8]> {
        let Some(distance) = memchr::memchr(b'\n', &self.bytes[self.searched_to..]) else {
            self.searched_to = self.bytes.len();
            return None;
        };

        let line = self.line_start..self.searched_to + distance;
        self.line_start = line.end + 1;
        self.searched_to = self.line_start;
        Some(&self.bytes[line])
    }

    /// How many bytes have arrived and have not been handed out.
    pub(super) fn unread_bytes(&self) -> usize {
        self.bytes.len() - self.line_start
    }
}

#[test]
fn a_line_may_arrive_in_pieces() {
    let mut buffer = LineBuffer::default();

    buffer.append(b"one\ntw");
    assert_eq!(buffer.next_line(), Some(&b"one"[..]));
    assert_eq!(buffer.next_line(), None);

    buffer.append(b"o\nthree");
    assert_eq!(buffer.next_line(), Some(&b"two"[..]));
    assert_eq!(buffer.unread_bytes(), "three".len());
}
