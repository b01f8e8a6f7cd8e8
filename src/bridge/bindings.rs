//! B.3: a session's table of bindings. Its lock is never held across a call to an app.

use super::apps::is_same_program;
use super::binding::{Binding, Target};
use crate::consent::{Reason, Refusal, access::all_at_once};
use crate::{binding::secret::random_hex, rules::Remote};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const MAX_BINDINGS: usize = 256;

#[derive(Default)]
pub(super) struct Bindings(Mutex<Table>);

#[derive(Default)]
struct Table {
    /// The oldest first. Ended ones stay, so that their conversations learn why.
    bindings: Vec<Arc<Binding>>,
    closed: bool,
}

impl Bindings {
    fn lock(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The session's bindings, the oldest first.
    pub fn all(&self) -> Vec<Arc<Binding>> {
        self.lock().bindings.iter().filter(|binding| !binding.is_hidden()).cloned().collect()
    }

    pub fn get(&self, handle: &str) -> Result<Arc<Binding>, Refusal> {
        let found = self.lock().bindings.iter().find(|binding| binding.handle == handle).cloned();
        found.ok_or_else(|| Reason::AccessRequired.because("this session has no such binding"))
    }

    /// RB.9: the binding that already leads to `apps`, or else a new one. With no apps, it is the saved
    /// answer's. `new_target` runs under the lock, so that two calls at once raise one prompt.
    ///
    /// If the apps ask their user, the caller counts as waiting until it calls [`Binding::stop_waiting`].
    pub fn find_or_create(
        &self,
        apps: &[Remote],
        new_target: impl Fn() -> Result<Target, Refusal>,
    ) -> Result<Arc<Binding>, Refusal> {
        loop {
            let mut table = self.lock();
            if table.closed {
                return Err(Reason::AccessRevoked.into());
            }
            let Some(existing) = table.bindings.iter().rfind(|binding| leads_to(binding, apps)).cloned() else {
                let handle = format!("b-{}", random_hex::<8>().map_err(|error| Reason::NoContext.because(error))?);
                let binding = Arc::new(Binding::new(handle, new_target()?));
                let displaced = table.add(binding.clone());
                // Dropping a binding releases it, which calls its app.
                drop(table);
                drop(displaced);
                return Ok(binding);
            };
            drop(table);

            let Target::Consent(access) = &existing.target else { return Ok(existing) };
            // RB.3: before the check, or a call that is cancelled meanwhile could withdraw what we return.
            existing.start_waiting();
            if existing.is_pending_or_granted() {
                access.also_ask(apps);
                return Ok(existing);
            }
            // It has ended. Once its apps have been told, they take a new request, and the next iteration creates one.
            access.release();
        }
    }

    /// RB.10: once `newer` is granted, the earlier bindings to other instances of that app end. One that
    /// has ended already keeps its own reason.
    pub fn release_rivals_of(&self, newer: &Binding) {
        let Target::Consent(access) = &newer.target else { return };
        let Ok(grant) = access.wait(std::time::Duration::ZERO) else { return };
        let is_rival = |other: &Remote| {
            other.descriptor().asks_consent()
                && is_same_program(other.descriptor(), grant.remote().descriptor())
                && !other.is(grant.remote())
        };
        for earlier in self.all().iter().take_while(|binding| binding.handle != newer.handle) {
            if earlier.remotes().iter().all(is_rival) && earlier.is_pending_or_granted() {
                earlier.release();
            }
        }
    }

    /// RB.4: releases every binding, and makes no more.
    pub fn close(&self) {
        let bindings = {
            let mut table = self.lock();
            table.closed = true;
            table.bindings.clone()
        };
        all_at_once(&bindings, |binding| binding.release());
    }
}

impl Table {
    /// If the table is full, returns the binding that had to go: the oldest that has ended, or else the oldest.
    fn add(&mut self, binding: Arc<Binding>) -> Option<Arc<Binding>> {
        let mut displaced = None;
        if self.bindings.len() == MAX_BINDINGS {
            let ended = self.bindings.iter().position(|binding| binding.remotes().iter().all(Remote::is_gone));
            displaced = Some(self.bindings.remove(ended.unwrap_or(0)));
        }
        self.bindings.push(binding);
        displaced
    }
}

/// Whether `binding` leads to some of `apps`, and to no other app that is still running.
fn leads_to(binding: &Binding, apps: &[Remote]) -> bool {
    if let Target::Saved(_) = binding.target {
        return !binding.is_hidden();
    }
    let is_among = |remote: &Remote| apps.iter().any(|app| app.is(remote));
    let remotes = binding.remotes();
    remotes.iter().any(is_among) && remotes.iter().all(|remote| is_among(remote) || remote.is_gone())
}
