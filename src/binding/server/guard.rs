//! The guard owns the TCP port. For each connection it checks one request's head, and then relays
//! bytes to and from tiny_http. A peer without the token gets no further than this file (R7.31).

use super::checks::{Headers, split_head};
use super::http::{CONNECTION_NUMBER, Server};
use super::slots::{Slot, Slots};
use super::socket::{connected_at, wait_readable, widen_backlog};
use super::{names::LISTEN, pool::Pool, responder::Responder, response::Response, rpc::MAX_REQUEST};
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::{fd::AsFd, unix::net::UnixStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

const PATH: &str = "/mcp";
const MAX_HEAD: usize = 16 << 10;
/// The most that is taken from a peer after its head. It leaves room for a body in the smallest chunks.
const MAX_AFTER_HEAD: usize = 8 * MAX_REQUEST;
const MAX_CONNECTIONS: usize = 64;
/// How many of the connections may be relayed at once, at four file descriptors each. That is the app's
/// 24 calls, its 8 watches, and 4 for requests that do not enter the app.
const MAX_RELAYS: usize = 36;
/// How long a head may take to arrive, a request to get its turn, or a write to make progress.
const TIMEOUT: Duration = Duration::from_secs(10);
/// How long after connecting a peer may still be waited for, once there is no room for new connections.
const TIMEOUT_WHEN_CROWDED: Duration = Duration::from_millis(50);
/// How often a thread that waits looks again at whether it should give up.
const TICK: Duration = Duration::from_millis(10);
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
    /// Only to see whether a connection is queued. It is weak, so that stopping the pool closes the port.
    listener: Weak<TcpListener>,
    /// `None` once stopped.
    server: Mutex<Option<Server>>,
    connections: Arc<Slots>,
    relays: Arc<Slots>,
}

impl Guard {
    pub fn start(responder: Arc<Responder>) -> io::Result<Self> {
        // R7.1
        let listener = Arc::new(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?);
        widen_backlog(&listener);
        let address = listener.local_addr()?;
        let server = Mutex::new(Some(Server::start(responder.clone())?));
        let (connections, relays) = (Slots::new(MAX_CONNECTIONS), Slots::new(MAX_RELAYS));
        let shared = Arc::new(Shared { responder, listener: Arc::downgrade(&listener), server, connections, relays });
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
            let Some(slot) = self.connections.take(TICK) else { continue };
            match listener.accept() {
                Ok((peer, _)) => return Some((peer, slot)),
                // R7.32: the app is out of file descriptors, most likely, and may soon have some again.
                Err(_) => std::thread::sleep(TICK),
            }
        }
        None
    }

    fn serve(&self, peer: TcpStream) {
        let peer = Arc::new(peer);
        let _ = peer.set_nodelay(true);
        let _ = peer.set_write_timeout(Some(TIMEOUT));
        // R7.31: time spent waiting to be accepted counts, so a long queue of silent peers is soon cleared.
        let connected = connected_at(&peer);
        if let Err(status) = self.pass_on(&peer, connected) {
            let _ = Response::empty(status).write_http(&*peer);
        }
        // Closing with unread bytes would reset the connection, and the response could be lost.
        let _ = peer.shutdown(Shutdown::Write);
        let deadline = Instant::now() + LINGER;
        while let Ok(1..) = self.read_by(&peer, &mut [0; 8192], connected, deadline) {
            if self.has_timed_out(connected, deadline) {
                break;
            }
        }
    }

    /// R7.30: one request and its response. Here and below, an error is the HTTP status to refuse with.
    fn pass_on(&self, peer: &Arc<TcpStream>, connected: Instant) -> Result<(), u16> {
        let (head, start_of_body) = self.read_head(peer, connected)?;
        let (request_line, headers) = split_head(&head)?;
        self.check(request_line, Headers(&headers))?;

        let _slot = self.relays.take(TIMEOUT).ok_or(503u16)?;
        let server = self.connect_to_server(peer).or(Err(503u16))?;
        // tiny_http goes by the first header of a name, so ours come first.
        let number = self.responder.callers.register(peer);
        let mut head = format!("{request_line}\r\nConnection: close\r\n{CONNECTION_NUMBER}: {number}\r\n");
        for (name, value) in headers {
            head.extend([name, ": ", value, "\r\n"]);
        }
        // tiny_http closes the connection on a head that is not ASCII.
        let head = head.replace(|c: char| !c.is_ascii(), "?");
        (&server).write_all(&[head.as_bytes(), b"\r\n", &start_of_body].concat()).or(Err(503u16))?;
        self.relay(peer, &server)
    }

    /// Returns the head, and what has been read beyond it.
    fn read_head(&self, peer: &TcpStream, connected: Instant) -> Result<(String, Vec<u8>), u16> {
        let deadline = connected + TIMEOUT;
        let mut buffer = [0; MAX_HEAD];
        let mut filled = 0;
        loop {
            let length = self.read_by(peer, &mut buffer[filled..], connected, deadline)?;
            let is_end = |&at: &usize| buffer[..at].ends_with(b"\n\r\n") || buffer[..at].ends_with(b"\n\n");
            let end = (filled..=filled + length).find(is_end);
            filled += length;
            match end {
                Some(end) => return Ok((String::from_utf8_lossy(&buffer[..end]).into(), buffer[end..filled].into())),
                None if filled == MAX_HEAD => return Err(431),
                None if length == 0 => return Err(400),
                None if self.has_timed_out(connected, deadline) => return Err(408),
                None => {}
            }
        }
    }

    /// Reads what has arrived, or waits for it. Returns 0 if the peer has closed.
    fn read_by(
        &self,
        mut peer: &TcpStream,
        buffer: &mut [u8],
        connected: Instant,
        deadline: Instant,
    ) -> Result<usize, u16> {
        let mut wait = Duration::ZERO;
        while wait_readable([Some(peer.as_fd())], wait) == [false] {
            if self.has_timed_out(connected, deadline) {
                return Err(408);
            }
            wait = TICK;
        }
        Ok(peer.read(buffer).unwrap_or(0))
    }

    /// R7.31: a slow peer has until its deadline, because an honest host can be slow too. Its time is cut
    /// short only when a new connection needs its place.
    fn has_timed_out(&self, connected: Instant, deadline: Instant) -> bool {
        let must_make_room = connected.elapsed() >= TIMEOUT_WHEN_CROWDED && self.is_crowded();
        must_make_room || Instant::now() >= deadline || self.has_stopped()
    }

    /// Whether a connection is queued, and no place would be left after it.
    fn is_crowded(&self) -> bool {
        let has_queue = |listener: Arc<TcpListener>| wait_readable([Some(listener.as_fd())], Duration::ZERO) == [true];
        self.connections.are_all_taken() && self.listener.upgrade().is_some_and(has_queue)
    }

    fn check(&self, request_line: &str, headers: Headers) -> Result<(), u16> {
        // R7.9 and R7.10 come before anything else.
        headers.check_caller(&self.responder.token)?;
        let [method, path, version] = request_line.split(' ').collect::<Vec<_>>()[..] else { return Err(400) };
        // A watch is sent in chunks, which HTTP/1.0 lacks.
        let is_watch = headers.first("Mcp-Method") == Some(LISTEN);
        let is_supported = version == "HTTP/1.1" || (version == "HTTP/1.0" && !is_watch);
        if path != PATH {
            Err(404)
        } else if !is_supported {
            Err(505)
        } else if headers.first("Expect").is_some_and(|expect| !expect.eq_ignore_ascii_case("100-continue")) {
            // tiny_http would refuse it too, but without `Connection: close`.
            Err(417)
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
        stream.set_write_timeout(Some(TIMEOUT))?;
        Ok(stream)
    }

    /// Copies bytes both ways until tiny_http closes, which it does after one response.
    fn relay(&self, mut peer: &TcpStream, mut server: &UnixStream) -> Result<(), u16> {
        let mut buffer = [0; 64 << 10];
        let mut peer_is_open = true;
        let (mut from_peer, mut from_server) = (0, 0);
        loop {
            let sockets = [Some(server.as_fd()), peer_is_open.then(|| peer.as_fd())];
            let [server_is_ready, peer_is_ready] = wait_readable(sockets, LINGER);
            if server_is_ready {
                let length = server.read(&mut buffer).unwrap_or(0);
                from_server += length;
                if length == 0 || peer.write_all(&buffer[..length]).is_err() {
                    break;
                }
            } else if peer_is_ready {
                let length = peer.read(&mut buffer).unwrap_or(0);
                from_peer += length;
                // tiny_http refuses what follows the request, and that is no reason to drop the response.
                let _ = server.write_all(&buffer[..length]);
                if length == 0 || from_peer > MAX_AFTER_HEAD {
                    peer_is_open = false;
                    let _ = server.shutdown(Shutdown::Write);
                }
            } else if !peer_is_open || self.has_stopped() {
                // Nobody waits for a response any more, and tiny_http has sent none for a while.
                return Ok(());
            }
        }
        match from_server {
            // tiny_http sends no response for a body that was cut short.
            0 if !peer_is_open => Err(400),
            0 => Err(503),
            _ => Ok(()),
        }
    }
}
