//! Ending a host's watch from outside.

use super::binding::client;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError};

/// Ends a [`Watch`](super::Watch) from another thread.
#[derive(Clone, Debug)]
pub struct Stopper {
    /// The watch's own. Shutting it down closes the stream.
    pub(super) agent: ureq::Agent,
    stopped: Arc<AtomicBool>,
}

impl Stopper {
    /// Closes the stream. An answer that is on its way is dropped (R9.15).
    pub fn stop(&self) {
        self.stopped.store(true, SeqCst);
        self.agent.clone().shutdown();
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.stopped.load(SeqCst)
    }
}

/// R9.11: a host holds one watch.
#[derive(Clone, Debug, Default)]
pub(super) struct OneWatch(Arc<Mutex<Option<Stopper>>>);

impl OneWatch {
    /// Stops the host's watch, and returns the stopper for its next one.
    pub fn replace(&self) -> Stopper {
        let next = Stopper { agent: client::agent(None), stopped: Arc::default() };
        let earlier = self.0.lock().unwrap_or_else(PoisonError::into_inner).replace(next.clone());
        if let Some(earlier) = earlier {
            earlier.stop();
        }
        next
    }
}
