//! R9.18: a provider that serves the last answer that the app has set.

use super::locations::Location;
use super::operations::{Answer, Source, SourceError};
use super::provider::{Builder, Provider, StartError};
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::{fmt, mem, ops::Deref, time::Duration};

/// How many vanished ids are remembered at least, to answer `gone` for them.
const REMEMBERED: usize = 7_000;
/// How long a read waits for the first answer, since a host can find the provider before the app has set one.
const FIRST_ANSWER: Duration = Duration::from_millis(200);

/// A provider for an app that would rather push its state than be asked for it. It offers `watch` and
/// `locate`, and has the methods of [`Provider`] too. Dropping it stops the provider.
///
/// ```no_run
/// use ambient_context::{Answer, Element, Provider, Role};
///
/// let provider = Provider::builder("Notes", "1.0").start_snapshot()?;
/// // From each event that changes what is open or selected:
/// provider.set(Answer::new(Element::new("app", Role::Application).title("Notes"))?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "a provider stops when it is dropped"]
pub struct Snapshot {
    provider: Provider,
    latest: Latest,
}

#[derive(Clone, Default)]
struct Latest(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    was_set: Condvar,
}

#[derive(Default)]
struct State {
    /// The answer, or why there is none. `None` until the app has set either.
    answer: Option<Result<Answer, String>>,
    locations: Vec<Location>,
    ids: Ids,
}

/// The ids that the app has issued, as hashes.
#[derive(Default)]
struct Ids {
    present: HashSet<u64>,
    vanished_lately: HashSet<u64>,
    vanished_earlier: HashSet<u64>,
    hasher: RandomState,
}

impl Builder {
    /// Starts a provider that serves what [`Snapshot::set`] was last given.
    pub fn start_snapshot(self) -> Result<Snapshot, StartError> {
        let latest = Latest::default();
        Ok(Snapshot { provider: self.locate().watch().start(latest.clone())?, latest })
    }
}

impl Snapshot {
    /// Serves `answer` from now on, and tells the watches if it is a change.
    pub fn set(&self, answer: Answer) {
        self.set_with_locations(answer, []);
    }

    /// The same, with the places on screen of some of its elements. They replace all earlier ones.
    pub fn set_with_locations(&self, answer: Answer, locations: impl IntoIterator<Item = Location>) {
        let locations = Vec::from_iter(locations);
        let in_tree = answer.root().walk().map(|visit| &visit.element.id);
        let mut state = self.latest.lock();
        state.ids.replace(in_tree.chain(locations.iter().map(|location| &location.id)));
        state.locations = locations;
        self.serve(state, Ok(answer));
    }

    /// Has reads fail with this reason until the next answer is set. An old answer is never served instead.
    pub fn fail(&self, why: impl ToString) {
        self.serve(self.latest.lock(), Err(why.to_string()));
    }

    fn serve(&self, mut state: MutexGuard<State>, answer: Result<Answer, String>) {
        self.provider.responder().watches.record(answer.clone().ok());
        let replaced = state.answer.replace(answer);
        self.latest.0.was_set.notify_all();
        // Freeing a large tree takes time, so readers are let in first.
        drop(state);
        drop(replaced);
    }
}

impl Deref for Snapshot {
    type Target = Provider;

    fn deref(&self) -> &Provider {
        &self.provider
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.provider.fmt(f)
    }
}

impl Latest {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn once_set(&self) -> MutexGuard<'_, State> {
        let waited = self.0.was_set.wait_timeout_while(self.lock(), FIRST_ANSWER, |state| state.answer.is_none());
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

impl Source for Latest {
    fn current(&self) -> Result<Answer, SourceError> {
        let answer = self.once_set().answer.clone();
        Ok(answer.ok_or("the app has not sent its state yet")??)
    }

    fn locate(&self, id: &str) -> Option<Location> {
        let state = self.once_set();
        if !matches!(state.answer, Some(Ok(_))) {
            return None;
        }
        match state.locations.iter().rfind(|location| location.id == id) {
            Some(location) => Some(location.clone()),
            // R4.3
            None if state.ids.has_vanished(id) => Some(Location::gone(id)),
            None => None,
        }
    }
}

impl Ids {
    fn replace<'a>(&mut self, present: impl Iterator<Item = &'a String>) {
        let present = present.map(|id| self.hasher.hash_one(id)).collect();
        let before = mem::replace(&mut self.present, present);
        if self.vanished_lately.len() >= REMEMBERED {
            self.vanished_earlier = mem::take(&mut self.vanished_lately);
        }
        self.vanished_lately.extend(before.difference(&self.present));
    }

    fn has_vanished(&self, id: &str) -> bool {
        let id = self.hasher.hash_one(id);
        !self.present.contains(&id) && (self.vanished_lately.contains(&id) || self.vanished_earlier.contains(&id))
    }
}
