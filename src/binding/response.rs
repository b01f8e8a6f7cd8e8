//! A response, and how it is written.

use super::operations::Answer;
use std::io::{self, BufWriter, Write};

/// What the [`Responder`](super::Responder) says. Send it as it is, and add no CORS header (R7.4).
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    body: Body,
}

pub(super) enum Body {
    Empty,
    Json(String),
    /// JSON with an answer's tree in the middle. The tree is encoded already, and is not copied.
    Answer {
        before: Vec<u8>,
        answer: Answer,
        after: Vec<u8>,
    },
    /// A watch. The iterator waits for each event.
    Events(Box<dyn Iterator<Item = String> + Send>),
}

impl Response {
    pub(super) fn new(status: u16, body: Body) -> Self {
        Self { status, body }
    }

    pub(super) fn empty(status: u16) -> Self {
        Self::new(status, Body::Empty)
    }

    /// The headers, apart from those that frame the body.
    pub fn headers(&self) -> &'static [(&'static str, &'static str)] {
        match self.body {
            Body::Empty if self.status == 401 => &[("WWW-Authenticate", "Bearer")],
            Body::Empty if self.status == 405 => &[("Allow", "POST")],
            Body::Empty => &[],
            Body::Events(_) => &[("Content-Type", "text/event-stream"), ("Cache-Control", "no-store")],
            _ => &[("Content-Type", "application/json"), ("Cache-Control", "no-store")],
        }
    }

    /// Writes the body alone, for a server that does its own framing. A watch flushes each event, and
    /// returns only when it has ended.
    pub fn write_body(self, mut to: impl Write) -> io::Result<()> {
        for part in self.body.parts() {
            to.write_all(part)?;
        }
        to.flush()?;
        if let Body::Events(events) = self.body {
            for event in events {
                to.write_all(event.as_bytes())?;
                to.flush()?;
            }
        }
        Ok(())
    }

    /// Writes the whole response as HTTP/1.1. It tells the client to close the connection afterwards.
    pub fn write_http(mut self, to: impl Write) -> io::Result<()> {
        let mut to = BufWriter::with_capacity(32 << 10, to);
        let reason = match self.status {
            200 => "OK",
            202 => "Accepted",
            _ => "Refused",
        };
        write!(to, "HTTP/1.1 {} {reason}\r\nConnection: close\r\n", self.status)?;
        for (name, value) in self.headers() {
            write!(to, "{name}: {value}\r\n")?;
        }
        if let Body::Events(events) = self.body {
            write!(to, "Transfer-Encoding: chunked\r\n\r\n")?;
            // An empty chunk ends the body.
            let chunks = events.chain([String::new()]).map(|event| format!("{:x}\r\n{event}\r\n", event.len()));
            self.body = Body::Events(Box::new(chunks));
        } else {
            let length: usize = self.body.parts().iter().map(|part| part.len()).sum();
            write!(to, "Content-Length: {length}\r\n\r\n")?;
        }
        self.write_body(to)
    }
}

impl Body {
    /// The bytes that are known from the start.
    fn parts(&self) -> Vec<&[u8]> {
        match self {
            Self::Empty | Self::Events(_) => Vec::new(),
            Self::Json(json) => vec![json.as_bytes()],
            Self::Answer { before, answer, after } => vec![before, answer.encoded_root(), after],
        }
    }
}
