//! A limit on how many of something there may be at once: a counting semaphore.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub struct Slots {
    limit: usize,
    taken: Mutex<usize>,
    freed: Condvar,
}

/// One taken slot. Dropping it frees the slot.
pub struct Slot(Arc<Slots>);

impl Slots {
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, taken: Mutex::new(0), freed: Condvar::new() })
    }

    /// Waits for a free slot, for `timeout` at most.
    pub fn take(self: &Arc<Self>, timeout: Duration) -> Option<Slot> {
        let mut taken = self.wait_for_fewer_than(self.limit, timeout);
        if *taken == self.limit {
            return None;
        }
        *taken += 1;
        Some(Slot(self.clone()))
    }

    /// Waits until no slot is taken, for `timeout` at most.
    pub fn wait_until_all_free(&self, timeout: Duration) {
        drop(self.wait_for_fewer_than(1, timeout));
    }

    pub fn are_all_taken(&self) -> bool {
        *self.taken() == self.limit
    }

    fn wait_for_fewer_than(&self, count: usize, timeout: Duration) -> MutexGuard<'_, usize> {
        let waited = self.freed.wait_timeout_while(self.taken(), timeout, |taken| *taken >= count);
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    fn taken(&self) -> MutexGuard<'_, usize> {
        self.taken.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        *self.0.taken() -= 1;
        self.0.freed.notify_all();
    }
}
