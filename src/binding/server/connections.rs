//! The open connections: how many there may be, which one makes room, and closing them all.

use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const MAX_CONNECTIONS: usize = 56;
/// How long a new connection is safe from eviction, so that a flood cannot push out a host that has
/// yet to send its request.
const GRACE: Duration = Duration::from_millis(10);
/// How long a connection that is making room may go on with what it has already received.
const NOTICE: Duration = Duration::from_secs(1);

/// Who is on a connection, in the order in which they make room.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// Has not shown the token.
    Stranger,
    /// Has, and is not being answered.
    Idle,
    /// Is being answered, and is never evicted.
    Busy,
}

#[derive(Default)]
pub struct Connections {
    state: Mutex<State>,
    change: Condvar,
}

#[derive(Default)]
struct State {
    /// Each with its standing, and since when it has had that.
    open: Vec<(Arc<TcpStream>, Standing, Instant)>,
    closed: bool,
}

impl Connections {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for room, and makes it if it can. `false` once the door is closed.
    pub fn enter(&self, stream: &Arc<TcpStream>) -> bool {
        let mut state = self.lock();
        while !state.closed && state.open.len() >= MAX_CONNECTIONS {
            if let Some((oldest, standing, since)) =
                state.open.iter().min_by_key(|(_, standing, since)| (*standing, *since))
                && *standing != Standing::Busy
                && since.elapsed() >= GRACE
            {
                // A whole request may have arrived that its thread has had no turn to read.
                if since.elapsed() < NOTICE { _ = oldest.shutdown(Shutdown::Read) } else { cut(oldest) }
            }
            state = self.change.wait_timeout(state, GRACE / 4).unwrap_or_else(PoisonError::into_inner).0;
        }
        if !state.closed {
            state.open.push((stream.clone(), Standing::Stranger, Instant::now()));
        }
        !state.closed
    }

    pub fn mark(&self, stream: &Arc<TcpStream>, standing: Standing) {
        let mut state = self.lock();
        if let Some(entry) = state.open.iter_mut().find(|entry| Arc::ptr_eq(&entry.0, stream) && entry.1 != standing) {
            (entry.1, entry.2) = (standing, Instant::now());
        }
        if state.closed {
            self.change.notify_all();
        }
    }

    /// Returns whether it was the last one.
    pub fn leave(&self, stream: Arc<TcpStream>) -> bool {
        let mut state = self.lock();
        state.open.retain(|(open, ..)| !Arc::ptr_eq(open, &stream));
        drop(stream);
        self.change.notify_one();
        state.open.is_empty()
    }

    pub fn closed(&self) -> bool {
        self.lock().closed
    }

    /// Lets nobody else in, gives the responses under way `grace` to finish, and cuts every connection.
    pub fn close(&self, grace: Duration) {
        let mut state = self.lock();
        state.closed = true;
        self.change.notify_all();
        let busy = |state: &mut State| state.open.iter().any(|(_, standing, _)| *standing == Standing::Busy);
        let state = self.change.wait_timeout_while(state, grace, busy).unwrap_or_else(PoisonError::into_inner).0;
        state.open.iter().for_each(|(stream, ..)| cut(stream));
    }
}

/// Ends both directions, one at a time: macOS refuses `Both` once either has ended.
pub fn cut(stream: &TcpStream) {
    let _ = (stream.shutdown(Shutdown::Write), stream.shutdown(Shutdown::Read));
}
