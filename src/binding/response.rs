//! A response, and how an answer becomes the text inside one.

use super::rpc::Failure;
use crate::operations::{Answer, MAX_ANSWER};
use serde::Serialize;
use serde_json::ser::{CharEscape, CompactFormatter, Formatter, Serializer};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::sync::Arc;

/// What the [`Responder`](super::Responder) says. Send it as it is, and add no CORS header (R7.4).
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    body: Body,
}

enum Body {
    Empty,
    /// The answer is the one that this response made obsolete. Freeing a large tree takes long, so
    /// that waits until the response has been sent.
    Json {
        before: String,
        text: Arc<Vec<u8>>,
        after: &'static str,
        _replaced: Option<Answer>,
    },
    Events(Box<dyn Iterator<Item = String> + Send>),
}

impl Response {
    pub(super) fn empty(status: u16) -> Self {
        Self { status, body: Body::Empty }
    }

    pub(super) fn json(status: u16, json: String) -> Self {
        Self { status, ..Self::around(json, Arc::default(), "", None) }
    }

    pub(super) fn around(before: String, text: Arc<Vec<u8>>, after: &'static str, _replaced: Option<Answer>) -> Self {
        Self { status: 200, body: Body::Json { before, text, after, _replaced } }
    }

    pub(super) fn events(events: impl Iterator<Item = String> + Send + 'static) -> Self {
        Self { status: 200, body: Body::Events(Box::new(events)) }
    }

    /// The headers, but for those that frame the body.
    pub fn headers(&self) -> &'static [(&'static str, &'static str)] {
        match (&self.body, self.status) {
            (Body::Json { .. }, _) => &[("Content-Type", "application/json"), ("Cache-Control", "no-store")],
            (Body::Events(_), _) => &[("Content-Type", "text/event-stream"), ("Cache-Control", "no-store")],
            (Body::Empty, 401) => &[("WWW-Authenticate", "Bearer")],
            (Body::Empty, 405) => &[("Allow", "POST")],
            (Body::Empty, _) => &[],
        }
    }

    /// Writes the body alone, for a server that does its own framing. A watch flushes each event, and
    /// returns only when it has ended.
    pub fn write_body(self, mut to: impl Write) -> io::Result<()> {
        match self.body {
            Body::Empty => to.flush(),
            Body::Json { before, text, after, _replaced } => {
                [before.as_bytes(), &text, after.as_bytes()].iter().try_for_each(|part| to.write_all(part))?;
                to.flush()
            }
            Body::Events(mut events) => events.try_for_each(|event| to.write_all(event.as_bytes()).and(to.flush())),
        }
    }

    /// Writes the whole response as HTTP/1.1.
    pub fn write_http(self, to: impl Write) -> io::Result<()> {
        self.write_http_closing(to, false)
    }

    pub(super) fn write_http_closing(mut self, to: impl Write, last: bool) -> io::Result<()> {
        let mut to = BufWriter::with_capacity(32 << 10, to);
        let reason = match self.status {
            200 => "OK",
            202 => "Accepted",
            _ => "Refused",
        };
        write!(to, "HTTP/1.1 {} {reason}\r\n", self.status)?;
        self.headers().iter().try_for_each(|(name, value)| write!(to, "{name}: {value}\r\n"))?;
        // After a refusal the request's body may be unread, and must not be taken for the next request.
        if last || (matches!(self.body, Body::Empty) && self.status != 202) {
            write!(to, "Connection: close\r\n")?;
        }
        match self.body {
            Body::Empty => write!(to, "Content-Length: 0\r\n\r\n")?,
            Body::Json { ref before, ref text, after, .. } => {
                write!(to, "Content-Length: {}\r\n\r\n", before.len() + text.len() + after.len())?;
            }
            Body::Events(events) => {
                write!(to, "Transfer-Encoding: chunked\r\n\r\n")?;
                let chunks = events.chain([String::new()]).map(|event| format!("{:x}\r\n{event}\r\n", event.len()));
                self.body = Body::Events(Box::new(chunks));
            }
        }
        self.write_body(to)
    }
}

/// `value` as JSON inside a JSON string (R7.7), written in one pass that stops at the limit.
/// serde_json looks ahead to a text's next escape, so a text that has none is still scanned to its end.
pub(super) fn encode(value: &impl Serialize, likely_size: usize) -> Result<Arc<Vec<u8>>, Failure> {
    let mut text = Bounded(Vec::with_capacity(likely_size));
    let too_large = |_| Failure::new(Failure::INTERNAL, "the answer is larger than the limit of 16 MiB");
    value.serialize(&mut Serializer::with_formatter(&mut text, InString)).map_err(too_large)?;
    Ok(Arc::new(text.0))
}

struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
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
