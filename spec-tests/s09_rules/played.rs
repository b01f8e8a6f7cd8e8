//! A provider that a test plays by hand, to see what a host does next.

use crate::support::*;
use ambient_context::{Host, Reading, rules::Watch};
use serde_json::Value;
use std::io::{Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::{net::TcpStream, process, thread};

/// A provider that the test plays, one request at a time.
pub struct Played {
    pub mock: Mock,
    pub requests: Receiver<Request>,
}

pub struct Request(Received, pub TcpStream);

impl Played {
    pub fn new() -> Self {
        let (sender, requests) = mpsc::channel();
        let mock = Mock::start(move |request, to| _ = sender.send(Request(request.clone(), to.try_clone().unwrap())));
        Self { mock, requests }
    }

    /// The next request, which has to be of this method.
    #[track_caller]
    pub fn expect(&self, method: &str) -> Request {
        let request = self.requests.recv_timeout(PATIENCE).unwrap();
        assert_eq!(request.0.json["method"], method);
        request
    }

    pub fn read_by(&self, host: &Host) -> Reading {
        during(|| host.read(process::id()).unwrap(), || self.expect(READ).answer(example("answer"))).0
    }

    pub fn watched(&self, reading: &Reading) -> (Watch, Request) {
        during(|| reading.watch().unwrap(), || self.expect(LISTEN).stream(&[example("watch-acknowledgment")]))
    }

    /// One that a host has read, and now watches.
    pub fn being_watched() -> (Self, Watch, Request) {
        let provider = Self::new();
        let (watch, stream) = provider.watched(&provider.read_by(&host_in(&provider.mock.folder)));
        (provider, watch, stream)
    }
}

pub const READ: &str = "resources/read";
pub const LISTEN: &str = "subscriptions/listen";

impl Request {
    pub fn answer(self, text: Value) {
        respond(&self.1, 200, self.0.contents(text));
    }

    pub fn stream(mut self, messages: &[Value]) -> Self {
        self.1.write_all(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n").unwrap();
        for message in messages {
            self.send(message);
        }
        self
    }

    pub fn send(&mut self, message: &Value) {
        self.1.write_all(format!(":\n\ndata: {message}\n\n").as_bytes()).unwrap();
    }

    #[track_caller]
    pub fn await_hang_up(mut self) {
        self.1.set_read_timeout(Some(PATIENCE)).unwrap();
        let ended = self.1.read(&mut [0]).map_err(|error| error.kind());
        assert!(matches!(ended, Ok(0) | Err(std::io::ErrorKind::ConnectionReset)), "{ended:?}");
    }
}

/// Runs the host's side on a thread while the test plays the provider's.
pub fn during<H: Send, P>(host: impl FnOnce() -> H + Send, provider: impl FnOnce() -> P) -> (H, P) {
    thread::scope(|scope| {
        let (host, provider) = (scope.spawn(host), provider());
        (host.join().unwrap(), provider)
    })
}
