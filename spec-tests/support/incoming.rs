//! The other half of the HTTP client: the responses. The `try_` methods are for a server that may do
//! anything, and the others panic in place of an error.

use super::PATIENCE;
use serde_json::Value;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::net::TcpStream;
use std::time::{Duration, Instant};

/// The most that is held of one response: four times the largest answer of SPEC.md's Limits.
const MAX_UNREAD: usize = 64 << 20;

/// A message's first line and headers, or `None` if the connection has ended.
pub fn read_head(from: &mut impl BufRead) -> Option<Head> {
    let mut lines = from.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let line = lines.next()?;
    let header =
        |line: String| line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()));
    Some(Head { line, headers: lines.filter_map(header).collect() })
}

#[derive(Clone, Debug)]
pub struct Head {
    pub line: String,
    /// The names are in lower case.
    pub headers: Vec<(String, String)>,
}

impl Head {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// Whether `Content-Type` names this media type, with any parameters.
    pub fn has_type(&self, media_type: &str) -> bool {
        let named = self.header("Content-Type").and_then(|value| value.split(';').next());
        named.is_some_and(|named| named.trim().eq_ignore_ascii_case(media_type))
    }

    /// The length that a request declares.
    pub fn length(&self) -> u64 {
        self.header("Content-Length").map_or(0, |length| length.parse().unwrap())
    }

    pub fn allows_other_origins(&self) -> bool {
        self.headers.iter().any(|(name, _)| name.starts_with("access-control-allow-"))
    }
}

/// A response whose body is still to come.
pub struct Incoming {
    pub status: u16,
    pub head: Head,
    pub connection: BufReader<TcpStream>,
    /// When reading gives up with [`ErrorKind::TimedOut`], however the server trickles.
    pub deadline: Option<Instant>,
    /// The last moment at which nothing new had arrived. What is read next arrived after it, even if
    /// this thread is held up meanwhile.
    pub quiet_at: Instant,
    unread: Vec<u8>,
    /// What is left of the chunk that is being read, or of a body whose length was declared.
    left: usize,
    ended: bool,
}

fn malformed(what: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, what)
}

impl Incoming {
    #[track_caller]
    pub fn on(connection: BufReader<TcpStream>) -> Self {
        Self::start(connection, None).expect("a response")
    }

    /// Reads the head.
    pub fn start(connection: BufReader<TcpStream>, deadline: Option<Instant>) -> io::Result<Self> {
        let (head, quiet_at) = (Head { line: String::new(), headers: Vec::new() }, Instant::now());
        let mut this = Self { status: 0, head, connection, deadline, quiet_at, unread: vec![], left: 0, ended: false };
        let mut text = Vec::new();
        while !text.ends_with(b"\n\r\n") && !text.ends_with(b"\n\n") {
            this.add_framing_line(&mut text)?;
        }
        this.head = read_head(&mut &text[..]).ok_or_else(|| malformed("the response has no head"))?;
        let status = this.head.line.split(' ').nth(1).and_then(|status| status.parse().ok());
        this.status = status.ok_or_else(|| malformed("the response has no status"))?;
        if let Some(length) = this.head.header("Content-Length").filter(|_| !this.is_chunked()) {
            this.left = length.parse().map_err(|_| malformed("Content-Length is not a number"))?;
            this.ended = this.left == 0;
        }
        this.ended |= this.status == 204;
        Ok(this)
    }

    fn is_chunked(&self) -> bool {
        self.head.header("Transfer-Encoding").is_some()
    }

    pub fn is_stream(&self) -> bool {
        self.status == 200 && self.head.has_type("text/event-stream")
    }

    /// Waits for the connection's buffer to hold something, and says how much: 0 at the connection's end.
    fn fill(&mut self) -> io::Result<usize> {
        let Some(deadline) = self.deadline.filter(|_| self.connection.buffer().is_empty()) else {
            return Ok(self.connection.fill_buf()?.len());
        };
        // macOS refuses this once the peer has closed, and then the read does not wait.
        let _ = self.connection.get_ref().set_read_timeout(Some(Duration::from_millis(10)));
        loop {
            let now = Instant::now();
            if now >= deadline {
                return Err(ErrorKind::TimedOut.into());
            }
            match self.connection.fill_buf() {
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.quiet_at = now,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                filled => return Ok(filled?.len()),
            }
        }
    }

    /// Adds a line of the head, or the line that gives a chunk's size.
    fn add_framing_line(&mut self, to: &mut Vec<u8>) -> io::Result<()> {
        loop {
            let length = self.fill()?;
            if length == 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            (&mut self.connection).take(length as u64).read_until(b'\n', to)?;
            if to.len() > 64 << 10 {
                return Err(malformed("the head, or a chunk's size, is over 64 KiB"));
            }
            if to.ends_with(b"\n") {
                return Ok(());
            }
        }
    }

    /// The next chunk's size. A stream that closes between two chunks has ended too.
    fn chunk_size(&mut self) -> io::Result<usize> {
        let mut line = Vec::new();
        while line.trim_ascii().is_empty() {
            if self.fill()? == 0 {
                return Ok(0);
            }
            self.add_framing_line(&mut line)?;
        }
        let line = String::from_utf8_lossy(&line);
        let digits = line.split(';').next().unwrap_or_default().trim();
        usize::from_str_radix(digits, 16).map_err(|_| malformed("a chunk's size is not a number"))
    }

    /// Takes in the next piece of the body, however it is framed.
    fn more(&mut self) -> io::Result<()> {
        if self.is_chunked() && self.left == 0 {
            self.left = self.chunk_size()?;
            self.ended = self.left == 0;
            return Ok(());
        }
        let mut length = self.fill()?;
        if self.left == 0 {
            self.ended = length == 0;
        } else if length == 0 {
            return Err(malformed("the body is cut short"));
        } else {
            length = length.min(self.left);
            self.left -= length;
            self.ended = self.left == 0 && !self.is_chunked();
        }
        self.unread.extend_from_slice(&self.connection.buffer()[..length]);
        self.connection.consume(length);
        if self.unread.len() > MAX_UNREAD { Err(ErrorKind::FileTooLarge.into()) } else { Ok(()) }
    }

    /// The stream's next line, or `None` at its end.
    pub fn try_line(&mut self) -> io::Result<Option<String>> {
        let mut searched = 0;
        while !self.unread[searched..].contains(&b'\n') {
            if self.ended {
                return Ok(None);
            }
            searched = self.unread.len();
            self.more()?;
        }
        let mut line = Vec::new();
        let length = (&self.unread[..]).read_until(b'\n', &mut line)?;
        self.unread.drain(..length);
        Ok(Some(String::from_utf8_lossy(&line).trim_end().into()))
    }

    #[track_caller]
    pub fn line(&mut self) -> Option<String> {
        self.try_line().unwrap()
    }

    /// The stream's next message, or `None` at its end.
    #[track_caller]
    pub fn event(&mut self) -> Option<Value> {
        let started = Instant::now();
        loop {
            if let Some(data) = self.line()?.strip_prefix("data:") {
                return Some(serde_json::from_str(data).unwrap());
            }
            assert!(started.elapsed() < PATIENCE, "no event came");
        }
    }

    /// The whole response, and the connection.
    pub fn try_finish(mut self) -> io::Result<(Reply, BufReader<TcpStream>)> {
        while !self.ended {
            self.more()?;
        }
        let body = String::from_utf8(self.unread).map_err(|_| malformed("the body is not UTF-8"))?;
        Ok((Reply { status: self.status, head: self.head, body }, self.connection))
    }

    #[track_caller]
    pub fn finish(self) -> (Reply, BufReader<TcpStream>) {
        self.try_finish().unwrap()
    }
}

/// The response on a connection, after which the provider must close it.
#[track_caller]
pub fn only_reply(connection: TcpStream) -> Reply {
    let (reply, mut rest) = Incoming::on(BufReader::new(connection)).finish();
    let next = rest.read(&mut [0]).map_err(|error| error.kind());
    assert!(matches!(next, Ok(0) | Err(ErrorKind::ConnectionReset)), "still open after {reply:?}: {next:?}");
    reply
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub head: Head,
    pub body: String,
}

impl Reply {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("expected JSON, got {self:?}"))
    }

    #[track_caller]
    pub fn result(&self) -> Value {
        let result = self.json()["result"].take();
        assert!(self.status == 200 && result.is_object(), "expected a result, got {self:?}");
        result
    }

    /// The HTTP status and the JSON-RPC code.
    #[track_caller]
    pub fn error(&self) -> (u16, i64) {
        (
            self.status,
            self.json()["error"]["code"].as_i64().unwrap_or_else(|| panic!("expected an error, got {self:?}")),
        )
    }
}
