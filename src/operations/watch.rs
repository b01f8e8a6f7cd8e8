//! 4.4: deciding when a watch has something to tell.

use super::Answer;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const MAX_WATCHES: usize = 8;
/// 250 ms and a little, so that a delay on the way does not bring two notices closer than that.
const GATHER: Duration = Duration::from_millis(260);
/// The protocol allows 15 s, but 5 s of silence make the official Python client hang up.
const KEEP_ALIVE: Duration = Duration::from_secs(3);
/// With no place free, how often and at what pace the watches write before the oldest is ended.
const PROBES: usize = 10;
const PROBE: Duration = Duration::from_millis(15);

/// What a read gives: an answer, or a failure. Going from one to the other is a change too.
type Seen = Option<Answer>;

fn same(a: &Seen, b: &Seen) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => a.same_but_for_hover(b),
        _ => a.is_none() && b.is_none(),
    }
}

/// All the watches on one provider.
#[derive(Default)]
pub(crate) struct Watches {
    state: Mutex<State>,
    wake: Condvar,
}

#[derive(Default)]
struct State {
    /// The oldest first.
    open: Vec<Slot>,
    opened: u64,
    /// How often the watches have been told to write.
    probes: u64,
    last_read: Option<Seen>,
    ended: bool,
}

struct Slot {
    number: u64,
    /// Each watch has its own, so that every host is told (R4.12).
    announced: Seen,
    /// The app has reported a change since this watch last looked.
    stirred: bool,
    /// A read has shown something unannounced: a notice is due even if the app changes back.
    owed: bool,
}

impl Watches {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The app's answer may have changed.
    pub(crate) fn changed(&self) {
        self.lock().open.iter_mut().for_each(|slot| self.stir(slot));
    }

    fn stir(&self, slot: &mut Slot) {
        if !std::mem::replace(&mut slot.stirred, true) {
            self.wake.notify_all();
        }
    }

    /// A host was given `seen`. Returns what it replaces, for the caller to drop when it has time.
    pub(crate) fn record_read(&self, seen: Seen) -> Seen {
        let mut state = self.lock();
        for slot in state.open.iter_mut().filter(|slot| !slot.owed && !same(&slot.announced, &seen)) {
            slot.owed = true;
            self.stir(slot);
        }
        state.last_read.replace(seen).flatten()
    }

    /// Opens a watch. It starts stirred, so a change since the last read is told at once (R4.11).
    pub(crate) fn open(self: &Arc<Self>, current: impl FnOnce() -> Seen) -> Watch {
        let last_read = self.lock().last_read.clone();
        let announced = last_read.unwrap_or_else(current);
        let mut state = self.lock();
        // Only a write shows that a host has left, and never the first. So the open watches write now,
        // and the abandoned ones free their places before a live one loses its own.
        for _ in 0..PROBES {
            state.probes += 1;
            self.wake.notify_all();
            if state.open.len() < MAX_WATCHES {
                break;
            }
            drop(state);
            std::thread::sleep(PROBE);
            state = self.lock();
        }
        state.opened += 1;
        let number = state.opened;
        if state.open.len() == MAX_WATCHES {
            state.open.remove(0);
        }
        state.open.push(Slot { number, announced, stirred: true, owed: false });
        self.wake.notify_all();
        Watch { watches: self.clone(), number, probes: state.probes, next_notice: Instant::now() }
    }

    /// Ends every watch, and any that opens later.
    pub(crate) fn end(&self) {
        self.lock().ended = true;
        self.wake.notify_all();
    }

    pub(crate) fn ended(&self) -> bool {
        self.lock().ended
    }
}

/// One open watch.
pub(crate) struct Watch {
    watches: Arc<Watches>,
    number: u64,
    probes: u64,
    next_notice: Instant,
}

pub(crate) enum Event {
    Notice,
    KeepAlive,
}

impl Watch {
    /// Sleeps until there is something to send. `None`, here and from `look`, ends the watch.
    pub(crate) fn next(&mut self, look: impl Fn() -> Option<Seen>) -> Option<Event> {
        let keep_alive = Instant::now() + KEEP_ALIVE;
        let mut state = self.watches.lock();
        loop {
            let (now, probes) = (Instant::now(), state.probes);
            let slot = state.slot(self.number)?;
            if now >= keep_alive || std::mem::replace(&mut self.probes, probes) != probes {
                return Some(Event::KeepAlive);
            }
            if !slot.stirred || now < self.next_notice {
                let until = if slot.stirred { self.next_notice } else { keep_alive };
                state = self.watches.wake.wait_timeout(state, until - now).unwrap_or_else(PoisonError::into_inner).0;
                continue;
            }
            slot.stirred = false;
            let announced = slot.announced.clone();
            drop(state);
            let seen = look()?;
            let changed = !same(&seen, &announced);
            state = self.watches.lock();
            let slot = state.slot(self.number)?;
            slot.announced = seen;
            if std::mem::take(&mut slot.owed) || changed {
                self.next_notice = Instant::now() + GATHER;
                return Some(Event::Notice);
            }
        }
    }
}

impl State {
    fn slot(&mut self, number: u64) -> Option<&mut Slot> {
        self.open.iter_mut().find(|slot| slot.number == number && !self.ended)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.watches.lock().open.retain(|slot| slot.number != self.number);
    }
}
