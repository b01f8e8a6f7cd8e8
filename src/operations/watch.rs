//! 4.4: deciding when a watch sends a notice.
//!
//! Whenever the provider sees the app's answer, it compares it with the last one that it saw, and
//! counts a new version if they differ. A watch owes a notice while it is behind that count.

use super::answer::{Answer, Watched};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// R4.9: 250 ms and a little, so that a delay on the way does not bring two notices closer than that.
const GATHER: Duration = Duration::from_millis(260);

/// What all the watches on one provider share.
#[derive(Default)]
pub(crate) struct Watches {
    /// `None` if the app had no answer. It has a lock of its own, since comparing takes time.
    last_seen: Mutex<Option<Watched>>,
    counts: Mutex<Counts>,
    counted: Condvar,
}

#[derive(Default)]
struct Counts {
    /// How often the app has said that its answer may have changed.
    reports: u64,
    /// How often the answer was found to have changed.
    version: u64,
    /// The version that the last read gave.
    version_read: Option<u64>,
}

impl Watches {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has every watch look at the answer again.
    pub(crate) fn changed(&self) {
        self.counts().reports += 1;
        self.counted.notify_all();
    }

    /// Notes the app's answer, or that it has none, and returns the version that this is.
    pub(crate) fn record(&self, seen: Option<Answer>) -> u64 {
        let mut last_seen = self.last_seen.lock().unwrap_or_else(PoisonError::into_inner);
        let seen = seen.as_ref().map(Answer::watched);
        // R4.8: failing to answer is a change, and so is recovering.
        let changed = seen != *last_seen;
        *last_seen = seen;
        let mut counts = self.counts();
        if changed {
            counts.version += 1;
            self.counted.notify_all();
        }
        counts.version
    }

    /// Notes what a host has just been given.
    pub(crate) fn record_read(&self, seen: Option<Answer>) {
        let version = self.record(seen);
        self.counts().version_read = Some(version);
    }

    /// Opens a watch. `look` gives the app's answer, and is called only if nobody has read it yet.
    pub(crate) fn open(self: &Arc<Self>, look: impl FnOnce() -> Option<Answer>) -> Watch {
        // R4.11: start from the last read, so that a change since then is announced at once.
        let version_read = self.counts().version_read;
        let announced = version_read.unwrap_or_else(|| self.record(look()));
        Watch { watches: self.clone(), announced, reports_seen: None, next_notice: Instant::now() }
    }
}

/// One open watch.
pub(crate) struct Watch {
    watches: Arc<Watches>,
    /// R4.12: each watch has its own, so one host's read cannot use up another's notice.
    announced: u64,
    /// `None` until it has looked at the answer once.
    reports_seen: Option<u64>,
    next_notice: Instant,
}

impl Watch {
    /// Waits until the answer is worth a look.
    pub(crate) fn wait_for_change(&mut self) {
        // R4.9: changes are gathered until the next notice may be sent.
        std::thread::sleep(self.next_notice.saturating_duration_since(Instant::now()));

        let is_quiet =
            |counts: &mut Counts| Some(counts.reports) == self.reports_seen && counts.version == self.announced;
        let counts = self.watches.counted.wait_while(self.watches.counts(), is_quiet);
        self.reports_seen = Some(counts.unwrap_or_else(PoisonError::into_inner).reports);
    }

    /// Takes the answer as it is now, and returns whether to send a notice.
    pub(crate) fn needs_notice(&mut self, seen: Option<Answer>) -> bool {
        let version = self.watches.record(seen);
        if version == self.announced {
            return false;
        }
        self.announced = version;
        self.next_notice = Instant::now() + GATHER;
        true
    }
}
