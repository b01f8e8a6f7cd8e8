//! Three calls on sockets that the standard library lacks.

use std::io::{self, ErrorKind};
use std::net::{TcpListener, TcpStream};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::Duration;

/// Waits until one of `sockets` has data or has closed, for `timeout` at most. Returns which have.
pub fn wait_readable<const N: usize>(sockets: [Option<BorrowedFd>; N], timeout: Duration) -> [bool; N] {
    // `poll` skips a negative descriptor.
    let mut polled = sockets.map(|socket| libc::pollfd {
        fd: socket.map_or(-1, |socket| socket.as_raw_fd()),
        events: libc::POLLIN,
        revents: 0,
    });
    // SAFETY: the call is told the array's length. If it fails, no socket is marked.
    unsafe { libc::poll(polled.as_mut_ptr(), N as libc::nfds_t, timeout.as_millis() as libc::c_int) };
    polled.map(|socket| socket.revents != 0)
}

/// Whether the peer has closed its side. It never waits, and takes no data.
pub fn peer_has_closed(stream: &TcpStream) -> bool {
    let mut byte = 0u8;
    // SAFETY: the call is told that the buffer has one byte.
    let length =
        unsafe { libc::recv(stream.as_raw_fd(), (&raw mut byte).cast(), 1, libc::MSG_PEEK | libc::MSG_DONTWAIT) };
    length == 0 || (length < 0 && io::Error::last_os_error().kind() == ErrorKind::ConnectionReset)
}

/// Lets more connections wait to be accepted. One that finds no room tries again only after a second.
pub fn widen_backlog(listener: &TcpListener) {
    // SAFETY: takes only numbers. The kernel lowers the backlog to its own limit.
    unsafe { libc::listen(listener.as_raw_fd(), 4096) };
}
