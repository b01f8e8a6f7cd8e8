//! The connections that wait for a response, so that tiny_http's worker can write it straight to one.
//! Copying it back through the door would cost a hand-over, and up to half the time of a large read.

use std::collections::HashMap;
use std::net::TcpStream;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

/// More than there are lanes, so it is reached only when some are stuck in the app's code.
const MAX_CALLS: usize = 24;

pub struct Caller {
    pub stream: Arc<TcpStream>,
    /// The door closes the connection after this response.
    pub last: bool,
}

#[derive(Default)]
pub struct Callers {
    numbers: AtomicU64,
    waiting: Mutex<HashMap<u64, Caller>>,
    /// Each call under way holds a clone, whichever run of tiny_http it came through.
    calls: Arc<()>,
}

impl Callers {
    /// Returns the number that the request goes under.
    pub fn add(&self, caller: Caller) -> u64 {
        let number = self.numbers.fetch_add(1, Relaxed);
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner).insert(number, caller);
        number
    }

    /// Room for one more call into the app, until it is dropped.
    pub fn room(&self) -> Option<Arc<()>> {
        Some(self.calls.clone()).filter(|calls| Arc::strong_count(calls) - 1 <= MAX_CALLS)
    }

    /// Whoever takes a caller is the one to answer it: the worker, or the door when it gives up.
    pub fn take(&self, number: u64) -> Option<Caller> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner).remove(&number)
    }
}
