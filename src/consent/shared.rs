//! What the app's controls, its opening and the gate share: the table of grants, and the provider.

use super::grants::{Client, Grants};
use super::wire::{DESCRIPTOR_FIELD, VERSION};
use crate::rules::Provider;
use serde_json::{Value, json};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// What a session has done.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// Show the user a prompt.
    Requested(Client),
    /// Take the prompt down, or the client off the list. An expiry is no event: see
    /// [`Consent::clients`](super::Consent::clients).
    Released(Client),
}

type OnEvent = Box<dyn Fn(Event) + Send + Sync>;
type Clock = Box<dyn Fn() -> Instant + Send + Sync>;

pub(super) struct Shared {
    /// Locked before `grants`, when both are.
    provider: Mutex<Option<Provider>>,
    grants: Mutex<Grants>,
    pub on_event: OnEvent,
    pub clock: Clock,
}

impl Shared {
    pub fn new(on_event: OnEvent, clock: Clock) -> Self {
        Self { provider: Mutex::default(), grants: Mutex::default(), on_event, clock }
    }

    pub fn provider(&self) -> MutexGuard<'_, Option<Provider>> {
        self.provider.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The table as it stands now.
    pub fn grants(&self) -> MutexGuard<'_, Grants> {
        let now = (self.clock)();
        let mut grants = self.grants.lock().unwrap_or_else(PoisonError::into_inner);
        grants.expire(now);
        grants
    }

    /// Changes the table, and has the descriptor and the watches follow.
    pub fn update<T>(&self, change: impl FnOnce(&mut Grants) -> T) -> T {
        let outcome = change(&mut self.grants());
        if let Some(provider) = &*self.provider() {
            provider.set_descriptor_field(DESCRIPTOR_FIELD, self.descriptor_field());
            provider.changed();
        }
        outcome
    }

    /// RA.3: whether a project is open, and nothing about which.
    pub fn descriptor_field(&self) -> Value {
        let state = if self.grants().opening.is_some() { "project_open" } else { "no_project" };
        json!({ "version": VERSION, "state": state })
    }
}

/// A number that is unique in the process, so that nothing from one `Consent` can pass for another's.
pub(super) fn unique() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, SeqCst)
}
