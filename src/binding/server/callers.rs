//! The connections that wait for a response, so that tiny_http's worker can write it straight to one.
//! Copying it back through the door would cost a hand-over, and up to half the time of a large read.

use super::{PATIENCE, connections::cut};
use std::collections::HashMap;
use std::io::{self, ErrorKind, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// The socket's own time limit. It is short, since it begins anew after a write that was done in part.
pub const WRITE_TIMEOUT: Duration = Duration::from_secs(1);

pub struct Caller {
    pub stream: Arc<TcpStream>,
    /// The door closes the connection after this response.
    pub last: bool,
}

/// A caller that has left, or takes nothing for too long, is cut off.
impl Write for &Caller {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            match (&*self.stream).write(bytes).map_err(|error| error.kind()) {
                Err(ErrorKind::WouldBlock | ErrorKind::Interrupted) if Instant::now() < deadline => {}
                outcome => return Ok(outcome.inspect_err(|_| cut(&self.stream))?),
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Default)]
pub struct Callers {
    numbers: AtomicU64,
    waiting: Mutex<HashMap<u64, Caller>>,
}

impl Callers {
    /// Returns the number that the request goes under.
    pub fn add(&self, caller: Caller) -> u64 {
        let number = self.numbers.fetch_add(1, Relaxed);
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner).insert(number, caller);
        number
    }

    /// Whoever takes a caller is the one to answer it: the worker, or the door when it gives up.
    pub fn take(&self, number: u64) -> Option<Caller> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner).remove(&number)
    }
}
