//! The calls on sockets that the standard library lacks.

use std::io::{self, ErrorKind};
use std::net::{TcpListener, TcpStream};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::{Duration, Instant};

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

/// When a connection that has just been accepted was made. It may have waited in the backlog since.
#[cfg(target_os = "linux")]
pub fn connected_at(stream: &TcpStream) -> Instant {
    // SAFETY: the struct is plain numbers, and the call is told its size. If it fails, they stay zero.
    let info = unsafe {
        let mut info: libc::tcp_info = std::mem::zeroed();
        let mut size = size_of_val(&info) as libc::socklen_t;
        libc::getsockopt(stream.as_raw_fd(), libc::IPPROTO_TCP, libc::TCP_INFO, (&raw mut info).cast(), &mut size);
        info
    };
    // We have sent nothing yet, so this counts from the handshake.
    let age = Duration::from_millis(info.tcpi_last_data_sent.into());
    Instant::now().checked_sub(age).unwrap_or_else(Instant::now)
}

/// macOS does not tell, but its backlog holds only 128 connections.
#[cfg(target_os = "macos")]
pub fn connected_at(_: &TcpStream) -> Instant {
    Instant::now()
}

/// Lets more connections wait to be accepted. One that finds no room tries again only after a second.
pub fn widen_backlog(listener: &TcpListener) {
    // SAFETY: takes only numbers. The kernel lowers the backlog to its own limit.
    unsafe { libc::listen(listener.as_raw_fd(), 4096) };
}
