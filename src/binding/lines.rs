//! Lines of bounded length, for everything that comes one message a line.

use std::io::{self, BufRead, ErrorKind, Read};

const MARK: &[u8] = "\u{feff}".as_bytes();

/// The lines of `input`, without their endings or a byte-order mark.
///
/// A line of more than `limit` bytes gives [`ErrorKind::FileTooLarge`] without waiting for its end, and
/// one that is not UTF-8 gives [`ErrorKind::InvalidData`]; the lines after them still come. Any other
/// error is the last item.
///
/// ```
/// let lines = |text: &str, limit| -> Vec<_> {
///     ambient_context::binding::lines(text.as_bytes(), limit).map(Result::ok).collect()
/// };
/// assert_eq!(lines("\u{feff}one\r\nfar too long\ntwo", 3), [Some("one".into()), None, Some("two".into())]);
/// assert_eq!(lines("four", 3), [None]);
/// assert_eq!(lines("four", usize::MAX), [Some("four".into())]);
/// ```
pub fn lines(input: impl BufRead, limit: usize) -> impl Iterator<Item = io::Result<String>> {
    Lines { input, limit, within_line: false, failed: false }
}

struct Lines<R> {
    input: R,
    limit: usize,
    /// The last read stopped before the end of its line.
    within_line: bool,
    failed: bool,
}

impl<R: BufRead> Iterator for Lines<R> {
    type Item = io::Result<String>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failed {
            return None;
        }
        match self.read_line() {
            Ok(line) if line.is_empty() => None,
            Ok(line) => Some(self.text_of(line)),
            Err(error) => {
                self.failed = true;
                Some(Err(error))
            }
        }
    }
}

impl<R: BufRead> Lines<R> {
    /// The next line with its ending, or as much of it as shows that it is too long.
    fn read_line(&mut self) -> io::Result<Vec<u8>> {
        if self.within_line {
            self.input.skip_until(b'\n')?;
        }
        let room = self.limit.saturating_add(MARK.len() + "\r\n".len());
        let mut line = Vec::new();
        self.input.by_ref().take(room as u64).read_until(b'\n', &mut line)?;
        self.within_line = !line.ends_with(b"\n");
        Ok(line)
    }

    fn text_of(&self, mut line: Vec<u8>) -> io::Result<String> {
        line.pop_if(|last| *last == b'\n');
        line.pop_if(|last| *last == b'\r');
        if line.starts_with(MARK) {
            line.drain(..MARK.len());
        }
        if line.len() > self.limit {
            let message = format!("longer than the limit of {}", size(self.limit));
            return Err(io::Error::new(ErrorKind::FileTooLarge, message));
        }
        String::from_utf8(line).map_err(|error| io::Error::new(ErrorKind::InvalidData, error))
    }
}

fn size(bytes: usize) -> String {
    if bytes >= 1 << 20 { format!("{} MiB", bytes >> 20) } else { format!("{bytes} bytes") }
}
