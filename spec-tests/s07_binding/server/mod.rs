//! A listener of the provider's own: R7.30 to R7.32.

mod apart;
mod http;
mod load;
mod recovery;
mod time;

use crate::support::*;
use std::io::{BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;

const MAX_HEAD: usize = 16 << 10;
const MAX_BODY: usize = 1 << 20;

/// A good read of `current`.
fn read(wire: &Wire) -> Http {
    wire.http(&read_request(CURRENT))
}

/// One connection, for as many requests as it will carry.
struct Client(BufReader<TcpStream>);

impl Client {
    fn to(wire: &Wire) -> Self {
        Self(BufReader::new(wire.connect()))
    }

    /// A new connection on which `bytes` have been sent.
    fn sending(wire: &Wire, bytes: impl AsRef<[u8]>) -> Self {
        Self::to(wire).send(bytes)
    }

    fn send(self, bytes: impl AsRef<[u8]>) -> Self {
        // The provider may refuse, and close, before it has read everything.
        let _ = self.0.get_ref().write_all(bytes.as_ref());
        self
    }

    #[track_caller]
    fn reply(self) -> (Reply, Self) {
        let (reply, connection) = Incoming::on(self.0).finish();
        (reply, Self(connection))
    }

    /// Whether a response, or the end, has come.
    fn has_heard(&self) -> bool {
        let stream = self.0.get_ref();
        stream.set_nonblocking(true).unwrap();
        let peeked = stream.peek(&mut [0]);
        stream.set_nonblocking(false).unwrap();
        !peeked.is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    }

    /// Takes a result.
    #[track_caller]
    fn served(self) -> Self {
        let (reply, client) = self.reply();
        reply.result();
        client
    }

    /// The status of a response after which the provider closes the connection.
    #[track_caller]
    fn last_status(self) -> u16 {
        let (reply, client) = self.reply();
        assert_eq!(reply.head.header("Connection"), Some("close"), "{reply:?}");
        client.assert_closed();
        reply.status
    }

    #[track_caller]
    fn assert_closed(mut self) {
        let next = self.0.read(&mut [0]).map_err(|error| error.kind());
        assert!(matches!(next, Ok(0) | Err(ErrorKind::ConnectionReset)), "still open: {next:?}");
    }
}
