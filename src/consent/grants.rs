//! A.2 and A.3: the table of requests and grants. It does no I/O and reads no clock.

use super::refusal::Reason;
use crate::binding::secret::same_secret;
use std::time::{Duration, Instant};

/// How long a request waits after its host last asked about it.
const LEASE: Duration = Duration::from_secs(60);
const MAX_PROMPTS: usize = 16;
const MAX_ENTRIES: usize = 256;

/// A session that is waiting for the user's answer, or has been approved.
#[derive(Clone, Debug, PartialEq)]
pub struct Client {
    /// Names the prompt, and then the grant. No number is used twice.
    pub number: u64,
    /// The id that the session gave. Attribution, not proof.
    pub session: String,
    /// What it calls itself, as one harmless line. Attribution, not proof.
    pub label: String,
    /// Whether the user has approved it.
    pub granted: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Pending,
    /// Taken back by its host before the user had answered.
    Withdrawn,
    Granted,
    Ended(Reason),
}

struct Entry {
    client: Client,
    ticket: String,
    opening: u64,
    state: State,
    lease: Instant,
}

/// What a granted ticket is good for.
pub(super) struct Permit {
    pub session: String,
    pub opening: u64,
}

impl Entry {
    fn is_live(&self) -> bool {
        matches!(self.state, State::Pending | State::Granted)
    }

    fn is_denial_for(&self, opening: u64) -> bool {
        self.opening == opening && self.state == State::Ended(Reason::AccessDenied)
    }
}

#[derive(Default)]
pub(super) struct Grants {
    /// The oldest first. Ended entries stay while there is room, so that their hosts learn why.
    entries: Vec<Entry>,
    numbers: u64,
    /// RA.18: the envelope's `context_generation`.
    pub generation: u64,
    pub opening: Option<u64>,
    /// Names the run of the provider while the master switch is on.
    pub run: Option<u64>,
}

impl Grants {
    pub fn expire(&mut self, now: Instant) {
        // RA.7
        self.end(Reason::AccessExpired, |entry| entry.state == State::Pending && now >= entry.lease);
        self.end(Reason::AccessRevoked, |entry| entry.state == State::Withdrawn && now >= entry.lease);
    }

    /// The one way out of the table's live states. Nothing leads back (RA.13).
    fn end(&mut self, reason: Reason, which: impl Fn(&Entry) -> bool) -> bool {
        let mut any = false;
        for entry in self.entries.iter_mut().filter(|entry| which(entry)) {
            if entry.state == State::Granted {
                self.generation += 1;
            }
            entry.state = State::Ended(reason);
            any = true;
        }
        any
    }

    pub fn switch_project(&mut self, opening: Option<u64>) {
        self.end(Reason::ProjectChanged, Entry::is_live);
        self.opening = opening;
        self.generation += 1;
    }

    /// Ends the grants of an opening that the app does not have in its place.
    pub fn lose_project(&mut self, opening: u64) {
        self.end(Reason::ProjectChanged, |entry| entry.opening == opening && entry.state == State::Granted);
    }

    pub fn turn_off(&mut self) {
        self.end(Reason::AccessRevoked, Entry::is_live);
        self.run = None;
    }

    /// RA.5
    pub fn request(&mut self, session: &str, label: String, ticket: String, now: Instant) -> Result<Client, Reason> {
        let opening = self.opening.ok_or(Reason::NoProject)?;
        // RA.9: a session that was denied, or is waiting, raises no other prompt.
        let mut earlier = self.entries.iter().filter(|entry| entry.client.session == session);
        if earlier.clone().any(|entry| entry.is_denial_for(opening)) {
            return Err(Reason::AccessDenied);
        }
        // Its ticket is not given out again: whoever asks may only know the session's id.
        if earlier.any(|entry| entry.state == State::Pending) {
            return Err(Reason::AccessPending);
        }
        // RA.10: a withdrawn request counts until its lease is over, or asking and withdrawing could prompt without end.
        let is_prompt = |entry: &Entry| matches!(entry.state, State::Pending | State::Withdrawn);
        if self.entries.iter().filter(|entry| is_prompt(entry)).count() >= MAX_PROMPTS {
            return Err(Reason::Busy);
        }
        if self.entries.len() >= MAX_ENTRIES {
            let forgettable = |entry: &Entry| matches!(entry.state, State::Ended(_)) && !entry.is_denial_for(opening);
            let oldest = self.entries.iter().position(forgettable).ok_or(Reason::Busy)?;
            self.entries.remove(oldest);
        }
        self.numbers += 1;
        let client = Client { number: self.numbers, session: session.into(), label, granted: false };
        let lease = now + LEASE;
        self.entries.push(Entry { client: client.clone(), ticket, opening, state: State::Pending, lease });
        Ok(client)
    }

    /// RA.11: only a prompt that is still waiting can be approved, and it ends the session's earlier grant.
    pub fn approve(&mut self, number: u64) -> bool {
        let Some(at) = self.entries.iter().position(|e| e.client.number == number && e.state == State::Pending) else {
            return false;
        };
        let session = self.entries[at].client.session.clone();
        self.end(Reason::AccessRevoked, |entry| entry.client.session == session && entry.state == State::Granted);
        self.entries[at].state = State::Granted;
        self.entries[at].client.granted = true;
        self.generation += 1;
        true
    }

    pub fn deny(&mut self, number: u64) -> bool {
        self.end(Reason::AccessDenied, |entry| entry.client.number == number && entry.state == State::Pending)
    }

    pub fn revoke(&mut self, number: u64) -> bool {
        self.end(Reason::AccessRevoked, |entry| entry.client.number == number && entry.state == State::Granted)
    }

    pub fn clients(&self) -> Vec<Client> {
        self.entries.iter().filter(|entry| entry.is_live()).map(|entry| entry.client.clone()).collect()
    }

    /// RA.6: the ticket is the only authority.
    fn entry(&mut self, ticket: &str) -> Result<&mut Entry, Reason> {
        self.entries.iter_mut().find(|entry| same_secret(&entry.ticket, ticket)).ok_or(Reason::AccessRequired)
    }

    pub fn permit(&mut self, ticket: &str) -> Result<Permit, Reason> {
        let entry = self.entry(ticket)?;
        match entry.state {
            State::Granted => Ok(Permit { session: entry.client.session.clone(), opening: entry.opening }),
            State::Pending => Err(Reason::AccessPending),
            State::Withdrawn => Err(Reason::AccessRevoked),
            State::Ended(reason) => Err(reason),
        }
    }

    pub fn renew(&mut self, ticket: &str, now: Instant) -> Result<(), Reason> {
        self.entry(ticket)?.lease = now + LEASE;
        Ok(())
    }

    /// RA.8. Returns the client, if it was still waiting or connected.
    pub fn release(&mut self, ticket: &str) -> Result<Option<Client>, Reason> {
        let entry = self.entry(ticket)?;
        let client = entry.is_live().then(|| entry.client.clone());
        if entry.state == State::Pending {
            entry.state = State::Withdrawn;
        }
        let number = entry.client.number;
        self.revoke(number);
        Ok(client)
    }
}
