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
pub fn lines(mut input: impl BufRead, limit: usize) -> impl Iterator<Item = io::Result<String>> {
    let (mut unfinished, mut failed) = (false, false);
    std::iter::from_fn(move || {
        if failed {
            return None;
        }
        let mut line = Vec::new();
        let skipped = if unfinished { input.skip_until(b'\n') } else { Ok(0) };
        let room = limit.saturating_add(MARK.len() + "\r\n".len()) as u64;
        match skipped.and_then(|_| input.by_ref().take(room).read_until(b'\n', &mut line)) {
            Ok(0) => return None,
            Ok(_) => unfinished = line.pop_if(|last| *last == b'\n').is_none(),
            Err(error) => {
                failed = true;
                return Some(Err(error));
            }
        }
        line.pop_if(|last| *last == b'\r');
        if line.starts_with(MARK) {
            line.drain(..MARK.len());
        }
        if line.len() > limit {
            return Some(Err(io::Error::new(
                ErrorKind::FileTooLarge,
                format!("longer than the limit of {}", size(limit)),
            )));
        }
        Some(String::from_utf8(line).map_err(|error| io::Error::new(ErrorKind::InvalidData, error)))
    })
}

fn size(bytes: usize) -> String {
    if bytes >= 1 << 20 { format!("{} MiB", bytes >> 20) } else { format!("{bytes} bytes") }
}
