//! A host's side: asking every candidate, taking the first approval, and working under it.

use super::{Call, ENVELOPE_KEY, Envelope, Operation, Reason, Refusal, TICKET_KEY};
use crate::binding::{CallError, Failure};
use crate::{Location, NoContext, Reading, rules::Remote};
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// How often a waiting request is asked about. A granted one costs nothing.
const POLL: Duration = Duration::from_millis(100);
/// How long a request is kept waiting for the user.
const GIVE_UP: Duration = Duration::from_secs(600);
/// The time limit of a question about a ticket, so that one frozen app holds nothing up.
const BRIEF: Duration = Duration::from_millis(400);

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
    stage: Mutex<Stage>,
    decided: Condvar,
}

/// Each `Remote` here carries its ticket.
#[derive(Clone)]
enum Stage {
    Pending(Vec<Remote>),
    Granted(Grant),
    Ended(Refusal),
}

/// What an approval allows, for as long as the app says that it stands.
#[derive(Clone, Debug)]
pub struct Grant {
    remote: Remote,
    /// What the app lets this session do.
    pub operations: Vec<Operation>,
}

impl Access {
    /// A new session id. Keep it for as long as the session's work should be known as its own.
    pub fn new_session() -> std::io::Result<String> {
        crate::binding::mint::<16>()
    }

    /// Raises a prompt in each candidate. It fails only if none of them shows one.
    pub fn request(candidates: Vec<Remote>, session: &str, label: &str) -> Result<Self, Refusal> {
        let params = json!({ "session": session, "label": label });
        let asked = each(&candidates, |remote| {
            let mut ticket = remote.call("access/request", params.clone(), Duration::MAX)?;
            let mut remote = remote.clone();
            remote.meta.insert(TICKET_KEY.into(), ticket.get_mut("ticket").ok_or(Reason::NoContext)?.take());
            Ok(remote)
        });
        let waiting: Vec<_> = asked.iter().flatten().cloned().collect();
        if waiting.is_empty() {
            return Err(most_telling(asked));
        }
        let access = Self(Arc::new(Shared { stage: Mutex::new(Stage::Pending(waiting)), decided: Condvar::new() }));
        let (shared, started) = (access.0.clone(), Instant::now());
        let attend = move || {
            while matches!(shared.wait(POLL), Stage::Pending(_)) {
                if started.elapsed() < GIVE_UP { shared.poll() } else { shared.end(Reason::AccessExpired) }
            }
        };
        thread::Builder::new().name("ambient-access".into()).spawn(attend).or(Err(Reason::Busy))?;
        Ok(access)
    }

    /// The grant, as soon as there is one. [`Reason::AccessPending`] if `timeout` passes first.
    pub fn wait(&self, timeout: Duration) -> Result<Grant, Refusal> {
        self.0.wait(timeout);
        self.0.poll();
        match self.0.lock().clone() {
            Stage::Pending(_) => Err(Reason::AccessPending.into()),
            Stage::Granted(grant) => Ok(grant),
            Stage::Ended(refusal) => Err(refusal),
        }
    }

    /// Withdraws the request, or gives the grant back.
    pub fn release(&self) {
        self.0.end(Reason::AccessRevoked);
    }

    /// The grant, if the app says that it stands. If it has ended, the app is not asked again.
    pub(crate) fn check(&self) -> Result<Grant, Refusal> {
        let grant = self.wait(Duration::ZERO)?;
        let checked = grant.check().map(|()| grant);
        if let Some(end) = checked.as_ref().err().filter(|why| why.is_final()) {
            *self.0.lock() = Stage::Ended(end.clone());
        }
        checked
    }

    /// The providers that show the prompt, or the one that granted.
    pub(crate) fn remotes(&self) -> Vec<Remote> {
        self.0.lock().remotes()
    }
}

impl Drop for Access {
    fn drop(&mut self) {
        self.release();
    }
}

impl Stage {
    fn remotes(&self) -> Vec<Remote> {
        match self {
            Self::Pending(remotes) => remotes.clone(),
            Self::Granted(grant) => vec![grant.remote.clone()],
            Self::Ended(_) => Vec::new(),
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Stage> {
        self.stage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait(&self, timeout: Duration) -> Stage {
        let waited = self.decided.wait_timeout_while(self.lock(), timeout, |stage| matches!(stage, Stage::Pending(_)));
        waited.unwrap_or_else(PoisonError::into_inner).0.clone()
    }

    /// Asks each candidate, which renews its lease. The first approval seen wins (RA.24).
    fn poll(&self) {
        let Stage::Pending(mut remotes) = self.lock().clone() else { return };
        let statuses = each(&remotes, status);
        let waits = |status: &Result<_, Refusal>| status.as_ref().is_err_and(|why| !why.is_final());
        let next = match statuses.iter().position(Result::is_ok).map(|winner| (winner, &statuses[winner])) {
            Some((winner, Ok(grant))) => {
                remotes.remove(winner);
                Stage::Granted(grant.clone())
            }
            _ if statuses.iter().any(waits) => return,
            _ => Stage::Ended(most_telling(statuses)),
        };
        let mut stage = self.lock();
        if matches!(*stage, Stage::Pending(_)) {
            *stage = next;
            // Under the lock, so that whoever sees the grant also sees the other prompts gone.
            release(&remotes);
            self.decided.notify_all();
        }
    }

    fn end(&self, reason: Reason) {
        let mut stage = self.lock();
        if !matches!(*stage, Stage::Ended(_)) {
            release(&std::mem::replace(&mut *stage, Stage::Ended(reason.into())).remotes());
            self.decided.notify_all();
        }
    }
}

impl Refusal {
    /// Whether this status ends a request or a grant. A provider that is slow to answer has not refused.
    pub(crate) fn is_final(&self) -> bool {
        !matches!(self.reason, Reason::AccessPending | Reason::NoContext)
    }
}

fn status(remote: &Remote) -> Result<Grant, Refusal> {
    let status = remote.call("access/status", json!({}), BRIEF)?;
    if status["state"] != "granted" {
        return Err(Reason::AccessPending.into());
    }
    Ok(Grant { remote: remote.clone(), operations: Vec::deserialize(&status["operations"]).unwrap_or_default() })
}

/// A provider that does not hear of this lets the request expire, and lists the grant for its user to revoke.
fn release(remotes: &[Remote]) {
    each(remotes, |remote| Ok(remote.call("access/release", json!({}), BRIEF)?));
}

/// Asks all at once.
fn each<T: Send>(remotes: &[Remote], ask: impl Fn(&Remote) -> Result<T, Refusal> + Sync) -> Vec<Result<T, Refusal>> {
    thread::scope(|scope| {
        let ask = &ask;
        let start = |remote| thread::Builder::new().spawn_scoped(scope, move || ask(remote));
        let threads: Vec<_> = remotes.iter().map(start).collect();
        threads.into_iter().map(|thread| thread.ok().and_then(|t| t.join().ok()).ok_or(Reason::Busy)?).collect()
    })
}

/// Of several refusals, the user's own word first, and an instance with nothing open last.
fn most_telling<T>(outcomes: Vec<Result<T, Refusal>>) -> Refusal {
    let rank = |why: &Refusal| (why.reason != Reason::AccessDenied, why.reason == Reason::NoProject);
    outcomes.into_iter().filter_map(Result::err).min_by_key(rank).unwrap_or(Reason::NoApps.into())
}

impl Grant {
    /// The run of the provider that granted it. Its requests carry the ticket.
    pub fn remote(&self) -> &Remote {
        &self.remote
    }

    /// Asks the app whether the grant still stands.
    pub fn check(&self) -> Result<(), Refusal> {
        status(&self.remote).map(drop)
    }

    /// Reads `current`. The reading's `locate` and `watch` go under this grant too.
    pub fn read(&self) -> Result<(Envelope, Reading), Refusal> {
        let reading = self.remote.read()?;
        Ok((envelope(&reading.meta)?, reading))
    }

    /// Reads a location.
    pub fn locate(&self, id: &str) -> Result<(Envelope, Location), Refusal> {
        let (location, meta) = self.remote.locate_with_meta(id).map_err(unplaced)?;
        Ok((envelope(&meta)?, location))
    }

    /// Runs an operation, once. It is never sent again, whatever becomes of it (RA.25).
    ///
    /// ```no_run
    /// # use ambient_context::consent::{Call, Grant, Refusal};
    /// # fn propose(grant: Grant) -> Result<(), Refusal> {
    /// let (seen, _) = grant.read()?;
    /// let (now, result) = grant.call(&Call {
    ///     operation: "draft".into(),
    ///     arguments: [("text".into(), "Two, in most harbours.".into())].into_iter().collect(),
    ///     expected_context_generation: Some(seen.context_generation),
    ///     expected_working_revision: Some(seen.working_revision),
    /// })?;
    /// # Ok(()) }
    /// ```
    pub fn call(&self, call: &Call) -> Result<(Envelope, Value), Refusal> {
        let reply = self.remote.call("operations/call", json!(call), Duration::MAX).map_err(|why| match why {
            NoContext::Call(CallError::Status(413)) => Reason::InvalidArguments.because("a call is at most 1 MiB"),
            NoContext::Call(CallError::Failed(_)) => why.into(),
            NoContext::Call(_) if !why.provider_is_gone() => Reason::OutcomeUnknown.into(),
            why => why.into(),
        })?;
        Ok((envelope(&reply["_meta"]).or(Err(Reason::OutcomeUnknown))?, reply["result"].clone()))
    }
}

fn envelope(meta: &Value) -> Result<Envelope, Refusal> {
    Envelope::deserialize(&meta[ENVELOPE_KEY]).map_err(|_| Reason::NoContext.because("the app sent no envelope"))
}

/// The refusal for a `locate` that failed.
pub(crate) fn unplaced(why: NoContext) -> Refusal {
    match why {
        NoContext::Call(CallError::Failed(Failure { code: Failure::INVALID_PARAMS, message, .. })) => {
            Reason::CannotLocate.because(message)
        }
        why => why.into(),
    }
}
