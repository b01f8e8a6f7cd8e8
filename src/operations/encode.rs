//! The encoder. It is here for speed, and a reader of the spec can skip it.
//!
//! An answer travels as JSON inside a JSON string (R7.7). This writes both layers in one pass. An
//! answer keeps the result, so that sending it again is only a copy.

use serde::Serialize;
use serde_json::ser::{CharEscape, CompactFormatter, Formatter, Serializer};
use std::io::{self, ErrorKind, Write};

/// The most bytes that an answer's tree may take as it travels, inside a JSON string.
pub const MAX_ANSWER: usize = 16 << 20;

/// `value` as JSON, escaped to stand between quotes. `None` if that is over [`MAX_ANSWER`].
pub(super) fn in_string(value: &impl Serialize) -> Option<Vec<u8>> {
    let mut text = Bounded(Vec::with_capacity(1024));
    value.serialize(&mut Serializer::with_formatter(&mut text, InString)).ok()?;
    Some(text.0)
}

/// Splits a `response` whose last `text` is empty, at the place where the answer's tree belongs.
/// `other_fields` are the answer's fields besides `root`.
pub(crate) fn around_root(response: &str, other_fields: &impl Serialize) -> Option<(Vec<u8>, Vec<u8>)> {
    let (before, after) = response.rsplit_once(r#""text":"""#)?;
    let other_fields = in_string(other_fields)?;
    let before = [before.as_bytes(), br#""text":""#, other_fields.strip_suffix(b"}")?, br#",\"root\":"#].concat();
    Some((before, [br#"}""#, after.as_bytes()].concat()))
}

/// A buffer that refuses to grow past the limit.
struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes)?;
        Ok(bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.0.len() + bytes.len() > MAX_ANSWER {
            return Err(ErrorKind::FileTooLarge.into());
        }
        self.0.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes each quote and backslash of the JSON with a backslash before it.
struct InString;

impl Formatter for InString {
    fn begin_string<W: Write + ?Sized>(&mut self, to: &mut W) -> io::Result<()> {
        to.write_all(br#"\""#)
    }

    fn end_string<W: Write + ?Sized>(&mut self, to: &mut W) -> io::Result<()> {
        to.write_all(br#"\""#)
    }

    fn write_char_escape<W: Write + ?Sized>(&mut self, to: &mut W, escape: CharEscape) -> io::Result<()> {
        match escape {
            CharEscape::Quote | CharEscape::ReverseSolidus => to.write_all(br"\\")?,
            _ => to.write_all(br"\")?,
        }
        CompactFormatter.write_char_escape(to, escape)
    }
}
