//! B.3: bindings. Each is a handle for one request, so an old conversation cannot follow a new grant.

use crate::consent::{Access, Reason, Refusal};
use crate::{NoContext, binding::mint, rules::Remote};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

const MAX_BINDINGS: usize = 256;

pub(super) enum Binding {
    /// An app that asks its user.
    Asked(Access),
    /// An app that cannot, and that the user named with `--allow`.
    Allowed(Remote),
    Saved,
    /// One of those, given back.
    Released,
}

impl Binding {
    /// The providers that it leads to, or may yet.
    pub fn remotes(&self) -> Vec<Remote> {
        match self {
            Self::Asked(access) => access.remotes(),
            Self::Allowed(remote) => vec![remote.clone()],
            Self::Saved | Self::Released => Vec::new(),
        }
    }

    /// Finds out whether it would work now.
    pub fn check(&self) -> Result<(), Refusal> {
        match self {
            Self::Asked(access) => access.check().map(drop),
            Self::Allowed(remote) => remote.descriptor().check_endpoint().map(drop).or(Err(Reason::AppGone.into())),
            Self::Saved => Ok(()),
            Self::Released => Err(Reason::AccessRevoked.into()),
        }
    }

    /// Whether it works, or may yet.
    fn stands(&self) -> bool {
        !self.check().is_err_and(|why| why.is_final())
    }

    fn release(&self) {
        if let Self::Asked(access) = self {
            access.release();
        }
    }
}

type Entry = (String, Arc<Binding>);

#[derive(Default)]
pub(super) struct Bindings {
    table: Mutex<Table>,
    /// Held while a binding is looked for and made, so that two calls at once raise one prompt.
    making: Mutex<()>,
}

#[derive(Default)]
struct Table {
    /// The oldest first. Ended ones stay, so that their conversations learn why.
    entries: Vec<Entry>,
    closed: bool,
}

impl Bindings {
    fn lock(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn unless_closed(&self) -> Result<MutexGuard<'_, Table>, Reason> {
        Some(self.lock()).filter(|table| !table.closed).ok_or(Reason::AccessRevoked)
    }

    /// All that the session has not given back.
    pub fn all(&self) -> Vec<Entry> {
        self.lock().entries.iter().filter(|(_, binding)| !matches!(**binding, Binding::Released)).cloned().collect()
    }

    pub fn get(&self, handle: &str) -> Result<Arc<Binding>, Refusal> {
        let found = self.lock().entries.iter().find(|(known, _)| known == handle).map(|(_, binding)| binding.clone());
        found.ok_or_else(|| Reason::AccessRequired.because("this session has no such binding"))
    }

    /// A binding that leads only to `candidates` and still stands or waits, or else a new one (RB.9).
    pub fn to(&self, candidates: &[Remote], make: impl FnOnce() -> Result<Binding, Refusal>) -> Result<Entry, Refusal> {
        let _making = self.making.lock().unwrap_or_else(PoisonError::into_inner);
        let is_candidate =
            |remote: &Remote| candidates.iter().any(|c| c.descriptor().instance == remote.descriptor().instance);
        let is_gone = |remote: &Remote| {
            remote.descriptor().check_endpoint().is_err_and(|why| NoContext::from(why).provider_is_gone())
        };
        let fits = |binding: &Binding| binding.remotes().iter().all(|remote| is_candidate(remote) || is_gone(remote));
        if let Some(entry) = self.all().into_iter().rfind(|(_, binding)| fits(binding) && binding.stands()) {
            return Ok(entry);
        }
        // Before, so that no prompt is raised, and after, so that none is left behind.
        drop(self.unless_closed()?);
        let entry =
            (format!("b-{}", mint::<8>().map_err(|error| Reason::NoContext.because(error))?), Arc::new(make()?));
        let mut table = self.unless_closed()?;
        let ended = table.entries.iter().position(|(_, binding)| binding.remotes().is_empty());
        let forgotten = (table.entries.len() == MAX_BINDINGS).then(|| table.entries.remove(ended.unwrap_or(0)));
        table.entries.push(entry.clone());
        drop((table, forgotten));
        Ok(entry)
    }

    /// RB.10: once `handle` leads to `remote`, the earlier bindings to other instances of that app end.
    /// One that has ended already keeps its own reason.
    pub fn supersede(&self, handle: &str, remote: &Remote) {
        let new = remote.descriptor();
        let is_rival = |remote: &Remote| {
            let old = remote.descriptor();
            old.answers_for().id == new.answers_for().id && old.instance != new.instance
        };
        let earlier = self.all().into_iter().rev().skip_while(|(known, _)| known != handle).skip(1);
        for (rival, _) in earlier.filter(|(_, binding)| binding.remotes().iter().all(is_rival) && binding.stands()) {
            let _ = self.release(&rival);
        }
    }

    pub fn release(&self, handle: &str) -> Result<(), Refusal> {
        self.get(handle)?.release();
        if let Some((_, binding)) = self.lock().entries.iter_mut().find(|(known, _)| known == handle) {
            *binding = Arc::new(Binding::Released);
        }
        Ok(())
    }

    /// Releases all at once, so that a frozen app costs one time limit and not one for each binding.
    pub fn close(&self) {
        self.lock().closed = true;
        thread::scope(|scope| {
            for (_, binding) in self.all() {
                let _ = thread::Builder::new().spawn_scoped(scope, move || binding.release());
            }
        });
    }
}
