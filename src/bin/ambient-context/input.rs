//! RC.21: a browser's native messages, as `serve` reads them in place of lines.

use ambient_context::operations::MAX_ANSWER;
use std::io::{self, ErrorKind, Read};

/// Each message is its length, as 32 bits in native byte order, and then its text. As with `lines`, one
/// that is too long gives an error at once, and the messages after it still come.
pub fn native_messages(mut input: impl Read) -> impl Iterator<Item = io::Result<String>> {
    let mut to_skip = 0;
    std::iter::from_fn(move || {
        io::copy(&mut input.by_ref().take(std::mem::take(&mut to_skip)), &mut io::sink()).ok()?;
        let mut length = [0; 4];
        input.read_exact(&mut length).ok()?;
        let length = u32::from_ne_bytes(length) as usize;
        if length > MAX_ANSWER {
            to_skip = length as u64;
            return Some(Err(io::Error::new(ErrorKind::FileTooLarge, "longer than the limit of 16 MiB")));
        }
        Some(read_text(&mut input, length))
    })
}

fn read_text(input: &mut impl Read, length: usize) -> io::Result<String> {
    let mut text = vec![0; length];
    input.read_exact(&mut text).map_err(|_| io::Error::new(ErrorKind::UnexpectedEof, "the input ends inside it"))?;
    String::from_utf8(text).map_err(|error| io::Error::new(ErrorKind::InvalidData, error))
}
