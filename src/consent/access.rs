//! A.8: asking every candidate, and taking the first approval.
//!
//! One thread follows the request: it raises the prompts, and asks about them until one is answered.
//! Everyone else waits for what it finds. No lock is held across a call to an app.

use super::grant::{Grant, Ticket};
use super::refusal::{Reason, Refusal};
use crate::{binding::secret::random_hex, rules::Remote};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// How often a waiting request is asked about. A granted one costs nothing.
const POLL: Duration = Duration::from_millis(100);
/// RA.23: how long a request is kept waiting for the user.
const GIVE_UP: Duration = Duration::from_mins(10);

/// A request for access, and then the grant that it led to. Dropping it withdraws either.
///
/// ```no_run
/// use ambient_context::{Host, consent::Access};
///
/// let apps = Host::new()?.running()?.into_iter().filter(|app| app.descriptor().asks_consent());
/// let access = Access::request(apps.collect(), &Access::new_session()?, "My assistant")?;
/// let (envelope, reading) = access.wait(std::time::Duration::from_secs(60))?.read()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Access(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// The apps that have yet to be asked.
    unasked: Vec<Remote>,
    /// The tickets that stand, as far as we know: one for each prompt, and later the grant's alone.
    tickets: Vec<Ticket>,
    /// Whether any app has shown a prompt.
    prompted: bool,
    /// How the prompts that are over have ended.
    refusals: Vec<Refusal>,
    /// `None` while the request is pending.
    outcome: Option<Result<Grant, Refusal>>,
    /// The following thread works in rounds. A waiter sets `rounds_wanted` to have one begin at once.
    rounds_begun: u64,
    rounds_done: u64,
    rounds_wanted: u64,
}

impl Access {
    /// A new session id. Keep it for as long as the session's work should be known as its own.
    pub fn new_session() -> std::io::Result<String> {
        random_hex::<16>()
    }

    /// Raises a prompt in each candidate (RA.24). It fails only if none of them shows one.
    pub fn request(candidates: Vec<Remote>, session: &str, label: &str) -> Result<Self, Refusal> {
        let access = Self::begin(candidates, session, label)?;
        drop(access.0.wait_while(access.0.lock(), Duration::MAX, |state| state.rounds_done == 0));
        if access.ended_without_prompt() {
            access.wait(Duration::ZERO)?;
        }
        Ok(access)
    }

    /// As `request`, but it returns before any app has been asked.
    pub(crate) fn begin(candidates: Vec<Remote>, session: &str, label: &str) -> Result<Self, Refusal> {
        let state = Mutex::new(State { unasked: candidates, ..State::default() });
        let shared = Arc::new(Shared { state, changed: Condvar::new() });
        let follower = Follower { shared: shared.clone(), session: session.into(), label: label.into() };
        thread::Builder::new().name("ambient-access".into()).spawn(move || follower.run()).or(Err(Reason::Busy))?;
        Ok(Self(shared))
    }

    /// If the request is still pending, also asks those of `candidates` that show no prompt.
    pub(crate) fn also_ask(&self, candidates: &[Remote]) {
        let mut state = self.0.lock();
        if state.outcome.is_none() {
            let asked = state.remotes();
            state.unasked.extend(candidates.iter().filter(|app| !asked.iter().any(|other| other.is(app))).cloned());
        }
    }

    /// The grant, as soon as there is one. [`Reason::AccessPending`] if `timeout` passes first.
    pub fn wait(&self, timeout: Duration) -> Result<Grant, Refusal> {
        let mut state = self.0.lock();
        // The user may have answered since the last round, so we need one that begins after now.
        state.rounds_wanted = state.rounds_begun + 1;
        let wanted = state.rounds_wanted;
        self.0.changed.notify_all();
        let state = self.0.wait_while(state, Duration::MAX, |state| state.rounds_done < wanted);
        let state = self.0.wait_while(state, timeout, |_| true);
        state.outcome.clone().unwrap_or_else(|| Err(Reason::AccessPending.into()))
    }

    /// Withdraws the request, or gives the grant back (RA.23).
    pub fn release(&self) {
        self.0.end(Reason::AccessRevoked.into());
    }

    /// Asks the app whether the grant still stands, and remembers if it has ended.
    pub(crate) fn check(&self) -> Result<(), Refusal> {
        let checked = self.wait(Duration::ZERO)?.check();
        if let Err(refusal) = &checked
            && refusal.is_final()
        {
            let mut state = self.0.lock();
            state.outcome = Some(Err(refusal.clone()));
            state.tickets.clear();
        }
        checked
    }

    /// Whether it has ended without any app showing a prompt.
    pub(crate) fn ended_without_prompt(&self) -> bool {
        let state = self.0.lock();
        state.outcome.is_some() && !state.prompted
    }

    /// The apps that are being asked, or the one that granted. None once it has ended and they have been told.
    pub(crate) fn remotes(&self) -> Vec<Remote> {
        self.0.lock().remotes()
    }
}

impl Drop for Access {
    fn drop(&mut self) {
        self.release();
    }
}

impl State {
    fn remotes(&self) -> Vec<Remote> {
        let mut remotes: Vec<_> = self.tickets.iter().map(|ticket| ticket.remote.clone()).collect();
        if self.outcome.is_none() {
            remotes.extend_from_slice(&self.unasked);
        }
        remotes
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits while the request is pending and `condition` holds.
    fn wait_while<'a>(
        &self,
        state: MutexGuard<'a, State>,
        timeout: Duration,
        condition: impl Fn(&State) -> bool,
    ) -> MutexGuard<'a, State> {
        let waited =
            self.changed.wait_timeout_while(state, timeout, |state| state.outcome.is_none() && condition(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    /// Ends the request or the grant, and returns when the apps have been told. The first reason stands.
    fn end(&self, refusal: Refusal) {
        let tickets = {
            let mut state = self.lock();
            if !matches!(state.outcome, Some(Err(_))) {
                state.outcome = Some(Err(refusal));
            }
            // They stay until they have been released, so that a second caller does not return before that.
            state.tickets.clone()
        };
        all_at_once(&tickets, Ticket::release);
        self.lock().tickets.clear();
        self.changed.notify_all();
    }
}

/// The thread that follows one request.
struct Follower {
    shared: Arc<Shared>,
    session: String,
    label: String,
}

impl Follower {
    fn run(self) {
        let started = Instant::now();
        loop {
            self.shared.lock().rounds_begun += 1;
            if started.elapsed() < GIVE_UP {
                self.round();
            } else {
                self.shared.end(Reason::AccessExpired.into());
            }
            let mut state = self.shared.lock();
            state.rounds_done += 1;
            self.shared.changed.notify_all();
            let state = self.shared.wait_while(state, POLL, |state| state.rounds_wanted <= state.rounds_done);
            if state.outcome.is_some() {
                return;
            }
        }
    }

    /// Raises the prompts that are due, and asks about all of them, which renews their leases (RA.23).
    fn round(&self) {
        let unprompted = self.raise_prompts();
        let tickets = self.shared.lock().tickets.clone();
        for (ticket, status) in all_at_once(&tickets, |ticket| (ticket.clone(), ticket.status())) {
            match status {
                Ok(grant) => return self.take(grant),
                Err(refusal) if refusal.is_final() => {
                    // That app shows no prompt any more, so it can be asked again.
                    let mut state = self.shared.lock();
                    state.tickets.retain(|other| !other.remote.is(&ticket.remote));
                    state.refusals.push(refusal);
                }
                Err(_) => {}
            }
        }
        let mut state = self.shared.lock();
        if state.outcome.is_none() && state.tickets.is_empty() && state.unasked.is_empty() {
            state.refusals.extend(unprompted);
            state.outcome = Some(Err(most_telling(&state.refusals)));
        }
    }

    /// Returns the refusals of the apps that show no prompt.
    fn raise_prompts(&self) -> Vec<Refusal> {
        let unasked = self.shared.lock().unasked.clone();
        let asked = all_at_once(&unasked, |app| {
            let ticket = Ticket::request(app, &self.session, &self.label)?;
            self.keep(ticket);
            Ok(())
        });
        self.shared.lock().unasked.drain(..unasked.len());
        asked.into_iter().filter_map(Result::err).collect()
    }

    fn keep(&self, ticket: Ticket) {
        let mut state = self.shared.lock();
        if state.outcome.is_none() {
            state.prompted = true;
            state.tickets.push(ticket);
        } else {
            // The request was withdrawn while we were asking.
            drop(state);
            ticket.release();
        }
    }

    /// RA.24: the first approval wins. Whoever sees the grant also sees the other prompts gone.
    fn take(&self, grant: Grant) {
        let mut others = self.shared.lock().tickets.clone();
        others.retain(|ticket| !ticket.remote.is(grant.remote()));
        all_at_once(&others, Ticket::release);
        let mut state = self.shared.lock();
        if state.outcome.is_none() {
            state.tickets = vec![grant.ticket.clone()];
            state.outcome = Some(Ok(grant));
        }
    }
}

impl Refusal {
    /// Whether this status ends a request or a grant. An app that is slow to answer has not refused.
    pub(crate) fn is_final(&self) -> bool {
        !matches!(self.reason, Reason::AccessPending | Reason::NoContext)
    }
}

/// Of several refusals, the user's own word says the most, and an instance with nothing open the least.
fn most_telling(refusals: &[Refusal]) -> Refusal {
    let rank = |refusal: &&Refusal| match refusal.reason {
        Reason::AccessDenied => 0,
        Reason::NoProject => 2,
        _ => 1,
    };
    refusals.iter().min_by_key(rank).cloned().unwrap_or_else(|| Reason::NoApps.into())
}

/// Calls `call` for every item, each on a thread, so that a frozen app delays none of the others.
pub(crate) fn all_at_once<I: Sync, T: Send>(items: &[I], call: impl Fn(&I) -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let threads: Vec<_> =
            items.iter().map(|item| thread::Builder::new().spawn_scoped(scope, || call(item))).collect();
        let finish = |(thread, item): (std::io::Result<thread::ScopedJoinHandle<T>>, &I)| match thread {
            Ok(thread) => thread.join().ok(),
            // No thread could be had, so it is done here.
            Err(_) => Some(call(item)),
        };
        threads.into_iter().zip(items).filter_map(finish).collect()
    })
}
