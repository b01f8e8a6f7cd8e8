//! Measuring and cutting text by the bytes that it takes in JSON.

use serde::Serialize;
use std::{borrow::Cow, io};

/// Ends a text that goes on.
pub(crate) const MARK: &str = "… [cut]";

/// How many bytes `value` takes as JSON.
pub(crate) fn json_size(value: &(impl Serialize + ?Sized)) -> usize {
    let mut counter = Counter(0);
    let _ = serde_json::to_writer(&mut counter, value);
    counter.0
}

/// `text`, or as much of it as takes `room` bytes as a JSON string with the mark. If `room` is too small
/// for the mark, it is the mark alone.
pub(crate) fn clip(text: &str, room: usize) -> Cow<'_, str> {
    if text.len() <= room && json_size(text) <= room {
        return text.into();
    }
    let mut size = json_size(MARK);
    let is_over = |(_, c): &(usize, char)| {
        size += json_size(c) - r#""""#.len();
        size > room
    };
    let end = text.char_indices().find(is_over).map_or(text.len(), |(at, _)| at);
    format!("{}{MARK}", &text[..end]).into()
}

struct Counter(usize);

impl io::Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
