//! Whoever is waiting for a response, and calling into the app for them (R9.6).

use super::{rpc::Failure, slots::Slots, socket};
use std::collections::HashMap;
use std::net::TcpStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

/// How many calls may be inside the app at once. This bounds what hangs in the app can hold.
const MAX_CALLS: usize = 24;
/// How long one more call waits for one of those to return.
const WAIT_FOR_ROOM: Duration = Duration::from_secs(1);

/// What all the callers of one provider share.
pub(crate) struct Callers {
    stopped: AtomicBool,
    calls_in_app: Arc<Slots>,
    /// The connections whose requests are on their way through tiny_http, by number.
    connections: Mutex<HashMap<String, Weak<TcpStream>>>,
    numbers: AtomicU64,
}

/// The sender of one request.
#[derive(Clone)]
pub(crate) struct Caller {
    callers: Arc<Callers>,
    /// `None` on an app's own listener, where we cannot see it.
    connection: Option<Weak<TcpStream>>,
}

impl Callers {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            stopped: AtomicBool::new(false),
            calls_in_app: Slots::new(MAX_CALLS),
            connections: Mutex::default(),
            numbers: AtomicU64::new(0),
        })
    }

    pub fn stop(&self) {
        self.stopped.store(true, SeqCst);
    }

    pub fn provider_has_stopped(&self) -> bool {
        self.stopped.load(SeqCst)
    }

    /// Gives a connection a number, by which [`Callers::caller_for`] finds it for as long as it is open.
    pub fn register(&self, connection: &Arc<TcpStream>) -> String {
        let number = self.numbers.fetch_add(1, SeqCst).to_string();
        let mut connections = self.connections();
        connections.retain(|_, earlier| earlier.strong_count() > 0);
        connections.insert(number.clone(), Arc::downgrade(connection));
        number
    }

    /// An unknown number gives a caller that is gone.
    pub fn caller_for(self: &Arc<Self>, number: &str) -> Caller {
        let connection = self.connections().remove(number).unwrap_or_default();
        Caller { callers: self.clone(), connection: Some(connection) }
    }

    pub fn without_connection(self: &Arc<Self>) -> Caller {
        Caller { callers: self.clone(), connection: None }
    }

    fn connections(&self) -> MutexGuard<'_, HashMap<String, Weak<TcpStream>>> {
        self.connections.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Caller {
    pub fn provider_has_stopped(&self) -> bool {
        self.callers.provider_has_stopped()
    }

    /// Whether nobody waits for the response any more: the caller has hung up, or the provider has stopped.
    pub fn is_gone(&self) -> bool {
        let is_closed =
            |connection: &Weak<TcpStream>| connection.upgrade().is_none_or(|open| socket::peer_has_closed(&open));
        self.provider_has_stopped() || self.connection.as_ref().is_some_and(is_closed)
    }

    /// Runs code that enters the app, or waits for it. A panic or a hang there costs this request only.
    pub fn enter_app<T>(&self, call: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
        let Some(_slot) = self.callers.calls_in_app.take(WAIT_FOR_ROOM) else {
            return Err(Failure::internal(format!("the app is busy: {MAX_CALLS} earlier calls have not returned")));
        };
        catch_panic(call)
    }
}

/// Turns a panic in the app's code into an error for the host.
pub(crate) fn catch_panic<T>(call: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| Err(Failure::internal("the app's code panicked")))
}
