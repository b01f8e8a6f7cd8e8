//! Where an HTTP message begins and ends, found within limits of size and time.

use super::super::MAX_BODY;
use super::super::responder::{Header, values};
use super::{PATIENCE, connections::cut};
use std::io::{self, BufRead, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

const MAX_HEAD: usize = 16 << 10;
/// The socket's own limit, for [`Patient`]. It is short, since it begins anew after a write that was done in part.
pub const WRITE_TIMEOUT: Duration = Duration::from_millis(200);

/// A connection whose reads fail after a deadline, however slowly the bytes drip.
pub struct Timed<'a> {
    pub stream: &'a TcpStream,
    pub deadline: Instant,
}

impl Read for Timed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let left = self.deadline.checked_duration_since(Instant::now()).ok_or(ErrorKind::TimedOut)?;
            // macOS refuses this once the peer has closed, and the read then returns at once.
            let _ = self.stream.set_read_timeout(Some(left.max(Duration::from_millis(1))));
            match self.stream.read(buffer) {
                // The system never restarts a read that has a timeout, whatever the app's signal handlers ask.
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                outcome => return outcome,
            }
        }
    }
}

/// A connection that is cut when its peer has left, or takes nothing of a response for too long.
pub struct Patient<'a>(pub &'a TcpStream);

impl Write for Patient<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.0.write(bytes).map_err(|error| error.kind()) {
                Err(ErrorKind::WouldBlock | ErrorKind::Interrupted) if Instant::now() < deadline => {}
                outcome => return Ok(outcome.inspect_err(|_| cut(self.0))?),
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Reads through the next empty line. Here and below, an error is the HTTP status to refuse with.
pub fn read_head(from: &mut impl BufRead) -> Result<String, u16> {
    let mut head = Vec::with_capacity(512);
    while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        let room = (MAX_HEAD - head.len()) as u64;
        if from.take(room).read_until(b'\n', &mut head).or(Err(408u16))? == 0 {
            return Err(if room == 0 { 431 } else { 400 });
        }
    }
    Ok(String::from_utf8_lossy(&head).into())
}

/// A head's first line and its headers.
pub fn split_head(head: &str) -> Result<(&str, Vec<Header<'_>>), u16> {
    let mut lines = head.lines().filter(|line| !line.is_empty());
    let first = lines.next().unwrap_or_default();
    let headers = lines.map(|line| {
        let (name, value) = line.split_once(':')?;
        (!name.is_empty() && name.bytes().all(|b| b.is_ascii_graphic())).then_some((name, value.trim_ascii()))
    });
    Ok((first, headers.collect::<Option<_>>().ok_or(400u16)?))
}

/// Reads a request's whole body, by its length or by its chunks.
pub fn read_body(from: &mut impl BufRead, headers: &[Header]) -> Result<Vec<u8>, u16> {
    let mut body = Vec::new();
    let mut read = |from: &mut dyn Read, length: usize| {
        if length > MAX_BODY - body.len() {
            return Err(413);
        }
        from.take(length as u64).read_to_end(&mut body).ok().filter(|read| *read == length).ok_or(400u16)
    };
    let all = |name| values(headers, name).collect::<Vec<_>>();
    match (&all("Content-Length")[..], &all("Transfer-Encoding")[..]) {
        ([], []) => {}
        ([length], []) => _ = read(from, number(length, 10)?)?,
        ([], [coding]) if coding.eq_ignore_ascii_case("chunked") => {
            while let size @ 1.. = number(read_line(from)?.split(';').next().unwrap_or_default().trim_ascii(), 16)? {
                read(from, size)?;
                if !read_line(from)?.is_empty() {
                    return Err(400);
                }
            }
            // Trailers, which say nothing to us.
            while !read_line(from)?.is_empty() {}
        }
        _ => return Err(400),
    }
    Ok(body)
}

/// Digits and nothing else. One that is too large to hold is over every limit.
fn number(digits: &str, radix: u32) -> Result<usize, u16> {
    let is_number = !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix));
    is_number.then(|| usize::from_str_radix(digits, radix).unwrap_or(usize::MAX)).ok_or(400)
}

fn read_line(from: &mut impl BufRead) -> Result<String, u16> {
    super::super::lines(from, 256).next().and_then(Result::ok).ok_or(400)
}
