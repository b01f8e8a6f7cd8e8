//! The guard owns the TCP port. For each connection it checks one request's head, and then relays
//! bytes to and from tiny_http. A peer without the token gets no further than this file (R7.31).

use super::checks::Headers;
use super::http::{CONNECTION_NUMBER, Server};
use super::slots::{Slot, Slots};
use super::socket::{wait_readable, widen_backlog};
use super::{names::LISTEN, pool::Pool, responder::Responder, response::Response, rpc::MAX_REQUEST};
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::{fd::AsFd, unix::net::UnixStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const PATH: &str = "/mcp";
const MAX_HEAD: usize = 16 << 10;
/// The most that is taken from a peer after its head. It leaves room for a body in the smallest chunks.
const MAX_AFTER_HEAD: usize = 8 * MAX_REQUEST;
const MAX_CONNECTIONS: usize = 64;
/// How many of the connections may be relayed at once, at four file descriptors each. It leaves a few
/// over when the app's 24 calls and 8 watches are all taken.
const MAX_RELAYS: usize = 36;
/// How long a head may take to arrive, a request to get its turn, or a write to make progress.
const PATIENCE: Duration = Duration::from_secs(10);
/// How long a peer may keep us waiting while all the connections are taken.
const PATIENCE_WHEN_FULL: Duration = Duration::from_millis(10);
/// How long a connection stays open after one side is done with it.
const LINGER: Duration = Duration::from_millis(500);

/// A running server. Dropping it closes the port. Stop the responder first.
pub(crate) struct Guard {
    address: SocketAddr,
    threads: Arc<Pool<(TcpStream, Slot)>>,
    shared: Arc<Shared>,
}

struct Shared {
    responder: Arc<Responder>,
    /// `None` once stopped.
    server: Mutex<Option<Server>>,
    connections: Arc<Slots>,
    relays: Arc<Slots>,
}

impl Guard {
    pub fn start(responder: Arc<Responder>) -> io::Result<Self> {
        // R7.1
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        widen_backlog(&listener);
        let address = listener.local_addr()?;
        let server = Mutex::new(Some(Server::start(responder.clone())?));
        let (connections, relays) = (Slots::new(MAX_CONNECTIONS), Slots::new(MAX_RELAYS));
        let shared = Arc::new(Shared { responder, server, connections, relays });
        let (accepting, serving) = (shared.clone(), shared.clone());
        let next_peer = Box::new(move || accepting.accept(&listener));
        let threads = Pool::start(next_peer, move |(peer, _slot)| serving.serve(peer))?;
        Ok(Self { address, threads, shared })
    }

    pub fn endpoint(&self) -> String {
        format!("http://{}{PATH}", self.address)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        // Only a connection wakes a thread in `accept` on every platform. If ours fails, the next one will.
        if TcpStream::connect_timeout(&self.address, Duration::from_millis(50)).is_ok() {
            self.threads.stop();
        }
        // Let the responses under way finish, the last event of each watch among them.
        self.shared.relays.wait_until_all_free(LINGER);
        self.shared.server().take();
    }
}

impl Shared {
    fn has_stopped(&self) -> bool {
        self.responder.callers.provider_has_stopped()
    }

    fn server(&self) -> MutexGuard<'_, Option<Server>> {
        self.server.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn accept(&self, listener: &TcpListener) -> Option<(TcpStream, Slot)> {
        while !self.has_stopped() {
            let Some(slot) = self.connections.take(PATIENCE_WHEN_FULL) else { continue };
            match listener.accept() {
                Ok((peer, _)) => return Some((peer, slot)),
                // R7.32: the app is out of file descriptors, most likely, and may soon have some again.
                Err(_) => std::thread::sleep(Duration::from_millis(20)),
            }
        }
        None
    }

    fn serve(&self, peer: TcpStream) {
        let peer = Arc::new(peer);
        let _ = peer.set_nodelay(true);
        let _ = peer.set_write_timeout(Some(PATIENCE));
        if let Err(status) = self.pass_on(&peer) {
            let _ = Response::empty(status).write_http(&*peer);
            // R7.31: a peer that has been too slow gets no more time.
            if status == 408 {
                return;
            }
        }
        // Closing with unread bytes would reset the connection, and the response could be lost.
        let _ = peer.shutdown(Shutdown::Write);
        let since = Instant::now();
        while !self.is_impatient(since, LINGER) && self.read_within(&peer, &mut [0; 8192], since, LINGER) > 0 {}
    }

    /// R7.30: one request and its response. Here and below, an error is the HTTP status to refuse with.
    fn pass_on(&self, peer: &Arc<TcpStream>) -> Result<(), u16> {
        let (head, start_of_body) = self.read_head(peer)?;
        let mut lines = head.lines().filter(|line| !line.is_empty());
        let request_line = lines.next().unwrap_or_default();
        let headers: Vec<_> = lines.map(split_header).collect::<Result<_, _>>()?;
        self.check(request_line, Headers(&headers))?;

        let _slot = self.relays.take(PATIENCE).ok_or(503u16)?;
        let server = self.connect_to_server(peer).or(Err(503u16))?;
        // tiny_http goes by the first header of a name, so ours come first.
        let number = self.responder.callers.number(peer);
        let mut head = format!("{request_line}\r\nConnection: close\r\n{CONNECTION_NUMBER}: {number}\r\n");
        for (name, value) in headers {
            head.extend([name, ": ", value, "\r\n"]);
        }
        // It hangs up on a head that is not ASCII.
        let head = head.replace(|c: char| !c.is_ascii(), "?");
        (&server).write_all(&[head.as_bytes(), b"\r\n", &start_of_body].concat()).or(Err(503u16))?;
        self.relay(peer, &server)
    }

    /// Returns the head, and what has been read beyond it.
    fn read_head(&self, peer: &TcpStream) -> Result<(String, Vec<u8>), u16> {
        let since = Instant::now();
        let mut buffer = [0; MAX_HEAD];
        let mut filled = 0;
        loop {
            let length = self.read_within(peer, &mut buffer[filled..], since, PATIENCE);
            let is_end = |&at: &usize| buffer[..at].ends_with(b"\n\r\n") || buffer[..at].ends_with(b"\n\n");
            let end = (filled..=filled + length).find(is_end);
            filled += length;
            match end {
                Some(end) => return Ok((String::from_utf8_lossy(&buffer[..end]).into(), buffer[end..filled].into())),
                None if filled == MAX_HEAD => return Err(431),
                None if self.is_impatient(since, PATIENCE) => return Err(408),
                None if length == 0 => return Err(400),
                None => {}
            }
        }
    }

    /// Returns 0 if the peer has closed, or has kept us waiting for too long.
    fn read_within(&self, mut peer: &TcpStream, buffer: &mut [u8], since: Instant, patience: Duration) -> usize {
        while wait_readable([Some(peer.as_fd())], PATIENCE_WHEN_FULL) == [false] {
            if self.is_impatient(since, patience) {
                return 0;
            }
        }
        peer.read(buffer).unwrap_or(0)
    }

    /// R7.31: while all the connections are taken, those that keep us waiting make room.
    fn is_impatient(&self, since: Instant, patience: Duration) -> bool {
        let patience = if self.connections.are_all_taken() { PATIENCE_WHEN_FULL } else { patience };
        since.elapsed() >= patience || self.has_stopped()
    }

    fn check(&self, request_line: &str, headers: Headers) -> Result<(), u16> {
        // R7.9 and R7.10 come before anything else.
        headers.check_caller(&self.responder.token)?;
        let [method, path, version] = request_line.split(' ').collect::<Vec<_>>()[..] else { return Err(400) };
        // A watch is sent in chunks, which HTTP/1.0 lacks.
        let is_watch = headers.first("Mcp-Method") == Some(LISTEN);
        if path != PATH {
            Err(404)
        } else if version != "HTTP/1.1" && (version != "HTTP/1.0" || is_watch) {
            Err(505)
        } else {
            self.responder.check_head(method, headers)
        }
    }

    fn connect_to_server(&self, peer: &TcpStream) -> io::Result<UnixStream> {
        let mut server = self.server();
        let server = server.as_mut().ok_or(io::ErrorKind::NotConnected)?;
        // A thread of tiny_http's panics if it cannot get a file descriptor, so first see that there are enough.
        // If another thread takes them in between, the panic costs this request only.
        drop([peer.try_clone()?, peer.try_clone()?, peer.try_clone()?, peer.try_clone()?]);
        let stream = server.connect().or_else(|_| {
            // R7.32: tiny_http has stopped accepting, or its socket has been deleted.
            *server = Server::start(self.responder.clone())?;
            server.connect()
        })?;
        stream.set_write_timeout(Some(PATIENCE))?;
        Ok(stream)
    }

    /// Copies bytes both ways until tiny_http closes, which it does after one response.
    fn relay(&self, mut peer: &TcpStream, mut server: &UnixStream) -> Result<(), u16> {
        let mut buffer = [0; 64 << 10];
        let mut peer_is_open = true;
        let (mut from_peer, mut from_server) = (0, 0);
        loop {
            match wait_readable([Some(server.as_fd()), peer_is_open.then(|| peer.as_fd())], LINGER) {
                [true, _] => {
                    let length = server.read(&mut buffer).unwrap_or(0);
                    from_server += length;
                    if length == 0 || peer.write_all(&buffer[..length]).is_err() {
                        break;
                    }
                }
                [_, true] => {
                    let length = peer.read(&mut buffer).unwrap_or(0);
                    from_peer += length;
                    // tiny_http refuses what follows the request, and that is no reason to drop the response.
                    let _ = server.write_all(&buffer[..length]);
                    if length == 0 || from_peer > MAX_AFTER_HEAD {
                        peer_is_open = false;
                        let _ = server.shutdown(Shutdown::Write);
                    }
                }
                // The app may take as long as the peer is willing to wait.
                _ if peer_is_open && !self.has_stopped() => {}
                _ => return Ok(()),
            }
        }
        // tiny_http closes without a word on a body that was cut short.
        if from_server == 0 { Err(if peer_is_open { 503 } else { 400 }) } else { Ok(()) }
    }
}

fn split_header(line: &str) -> Result<(&str, &str), u16> {
    let (name, value) = line.split_once(':').ok_or(400u16)?;
    let is_name = !name.is_empty() && name.bytes().all(|b| b.is_ascii_graphic());
    if is_name { Ok((name, value.trim_ascii())) } else { Err(400) }
}
