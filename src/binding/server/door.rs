//! The door: a thread for each TCP connection, which checks each request and passes it to tiny_http.

use super::super::responder::{HEADERS, Responder, values};
use super::super::{MAX_BODY, response::Response};
use super::callers::{Caller, Callers};
use super::connections::{Connections, Standing};
use super::message::{Patient, Timed, WRITE_TIMEOUT, read_body, read_head, split_head};
use super::{PATH, PATIENCE, lanes::Lanes, pool};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How long a connection that has shown the token may rest between requests.
const IDLE: Duration = Duration::from_secs(60);
/// How long a peer has to close its side after the last response.
const LINGER: Duration = Duration::from_secs(1);
/// How long each of the two steps of stopping may take.
const STOP: Duration = Duration::from_millis(350);

/// A running server. Dropping it closes the port and every connection.
pub(crate) struct Door(Arc<Guard>);

struct Guard {
    listener: TcpListener,
    responder: Arc<Responder>,
    connections: Connections,
    callers: Arc<Callers>,
    lanes: Lanes,
}

impl Door {
    pub fn open(listener: TcpListener, responder: Arc<Responder>) -> io::Result<Self> {
        let (connections, callers) = (Connections::default(), Arc::<Callers>::default());
        let lanes = Lanes::start(responder.clone(), callers.clone())?;
        let door = Self(Arc::new(Guard { listener, responder, connections, callers, lanes }));
        let guard = door.0.clone();
        pool::start(256 << 10, move || {
            let (stream, guard) = (guard.accept()?, guard.clone());
            Some(move || guard.attend(stream))
        })?;
        Ok(door)
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        self.0.connections.close(STOP);
        self.0.lanes.stop();
        // Only a connection wakes a thread in `accept` on every platform.
        let (deadline, Ok(address)) = (Instant::now() + STOP, self.0.listener.local_addr()) else { return };
        while Arc::strong_count(&self.0) > 1 && Instant::now() < deadline {
            (0..pool::SPARE).for_each(|_| _ = TcpStream::connect_timeout(&address, Duration::from_millis(10)));
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Guard {
    fn accept(&self) -> Option<Arc<TcpStream>> {
        while !self.connections.closed() {
            self.lanes.let_open();
            match self.listener.accept() {
                Ok((stream, _)) => return Some(Arc::new(stream)).filter(|stream| self.connections.enter(stream)),
                // The app is out of descriptors, most likely, and may soon have some again.
                Err(_) => std::thread::sleep(Duration::from_millis(20)),
            }
        }
        None
    }

    fn attend(&self, stream: Arc<TcpStream>) {
        let _ = stream.set_nodelay(true).and(stream.set_write_timeout(Some(WRITE_TIMEOUT)));
        let mut from = BufReader::new(Timed { stream: &stream, deadline: Instant::now() + PATIENCE });
        let mut trusted = false;
        while from.fill_buf().is_ok_and(|bytes| !bytes.is_empty()) {
            if trusted {
                from.get_mut().deadline = Instant::now() + PATIENCE;
            }
            let outcome = self.pass(&stream, &mut from, &mut trusted);
            self.connections.mark(&stream, if trusted { Standing::Idle } else { Standing::Stranger });
            if outcome == Ok(true) {
                from.get_mut().deadline = Instant::now() + IDLE;
                continue;
            }
            if let Err(status) = outcome {
                let _ = Response::empty(status).write_http(Patient(&stream));
            }
            // Closing on unread bytes resets the connection, and the last response could be lost.
            let _ = stream.shutdown(Shutdown::Write);
            from.get_mut().deadline = Instant::now() + LINGER;
            let _ = io::copy(&mut from.take(if trusted { u64::MAX } else { MAX_BODY as u64 }), &mut io::sink());
            break;
        }
        if self.connections.leave(stream) {
            self.lanes.shrink();
        }
    }

    /// One request and its response. Returns whether the connection goes on, or a status to end it with.
    fn pass(&self, stream: &Arc<TcpStream>, from: &mut impl BufRead, trusted: &mut bool) -> Result<bool, u16> {
        let head = read_head(from)?;
        let (line, headers) = split_head(&head)?;
        self.responder.admit(&headers)?;
        *trusted = true;
        self.connections.mark(stream, Standing::Idle);
        let (method, version) = match line.split(' ').collect::<Vec<_>>()[..] {
            [method, PATH, version @ ("HTTP/1.0" | "HTTP/1.1")] => (method, version),
            [_, PATH, _] => return Err(505),
            [_, _, _] => return Err(404),
            _ => return Err(400),
        };
        Responder::worth_reading(method, &headers)?;
        let says = |name, word: &str| values(&headers, name).any(|value| value.to_ascii_lowercase().contains(word));
        if says("Expect", "100-continue") && version == "HTTP/1.1" {
            Patient(stream).write_all(b"HTTP/1.1 100 Continue\r\n\r\n").or(Err(400u16))?;
        }
        let body = read_body(from, &headers)?;
        let watch = says("Mcp-Method", "subscriptions/listen");
        if watch && version == "HTTP/1.0" {
            return Err(505); // a stream is sent in chunks
        }
        let last = watch || says("Connection", "close") || version == "HTTP/1.0";

        self.connections.mark(stream, Standing::Busy);
        let lane = self.lanes.take().or(Err(503u16))?;
        let number = self.callers.add(Caller { stream: stream.clone(), last });
        // If this fails, so does the wait.
        let _ = (&lane.stream).write_all(&forwarded(number, &headers, &body));
        let done = self.await_worker(number, &lane.stream, stream);
        self.lanes.give_back(lane, done == Ok(true));
        Ok(done? && !last)
    }

    /// Waits for tiny_http's worker to say that it is done, and returns whether it did. The app has a
    /// time limit to begin its answer. A watch then has none, for as long as its host is there.
    fn await_worker(&self, number: u64, lane: &UnixStream, stream: &TcpStream) -> Result<bool, u16> {
        loop {
            let report = read_head(&mut BufReader::with_capacity(128, lane));
            if self.callers.take(number).is_some() {
                return Err(503);
            } else if report != Err(408) || has_left(stream) {
                return Ok(report.is_ok());
            }
        }
    }
}

/// A watch that is stuck in the app's code writes nothing, and so would never find this out.
fn has_left(stream: &TcpStream) -> bool {
    let _ = stream.set_read_timeout(Some(Duration::from_millis(1)));
    stream.peek(&mut [0]).map_or_else(|error| error.kind() == io::ErrorKind::ConnectionReset, |length| length == 0)
}

/// The request as tiny_http gets it: in one plain shape, with only the headers that the responder reads.
fn forwarded(number: u64, headers: &[(&str, &str)], body: &[u8]) -> Vec<u8> {
    let mut head = format!("POST /{number} HTTP/1.1\r\nContent-Length:{}\r\n", body.len());
    for name in HEADERS {
        for value in values(headers, name) {
            head.extend([name, ":", &value.replace(|c| !matches!(c, ' '..='~'), "?"), "\r\n"]);
        }
    }
    [head.as_bytes(), b"\r\n", body].concat()
}
