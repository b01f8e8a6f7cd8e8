//! B.3: one binding, and what can be done with it.

use crate::consent::{Access, Call, Envelope, Operation, Reason, Refusal, grant::unplaced};
use crate::{Current, Location, NoContext, rules::Remote};
use serde_json::Value;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::{sync::Arc, time::Duration};

/// What a saved answer goes by, as an app's id and as an instance.
pub(super) const OFFLINE: &str = "offline";

/// RB.8: a binding leads to one target for good, so an old conversation cannot follow a new grant.
pub(super) struct Binding {
    /// RB.7: random, and never the ticket.
    pub handle: String,
    pub target: Target,
    /// How many calls are waiting for the user to answer its request. The call that made it is the first.
    waiting_calls: AtomicUsize,
    released: AtomicBool,
}

pub(super) enum Target {
    /// An app that asks its user.
    Consent(Access),
    /// An app that cannot, and that the user named with `--allow`.
    Allowed(Remote),
    Saved(Arc<Current>),
}

impl Binding {
    pub fn new(handle: String, target: Target) -> Self {
        Self { handle, target, waiting_calls: AtomicUsize::new(1), released: AtomicBool::new(false) }
    }

    pub fn start_waiting(&self) {
        self.waiting_calls.fetch_add(1, SeqCst);
    }

    /// Returns `true` if no other call is waiting.
    pub fn stop_waiting(&self) -> bool {
        self.waiting_calls.fetch_sub(1, SeqCst) == 1
    }

    /// The providers that it leads to, or may yet. None once it has ended.
    pub fn remotes(&self) -> Vec<Remote> {
        match self.open_target() {
            Ok(Target::Consent(access)) => access.remotes(),
            Ok(Target::Allowed(remote)) => vec![remote.clone()],
            Ok(Target::Saved(_)) | Err(_) => Vec::new(),
        }
    }

    /// Whether the client has given it back, or never had reason to know of it.
    pub fn is_hidden(&self) -> bool {
        self.released.load(SeqCst) || matches!(&self.target, Target::Consent(access) if access.ended_without_prompt())
    }

    pub fn release(&self) {
        self.released.store(true, SeqCst);
        if let Target::Consent(access) = &self.target {
            access.release();
        }
    }

    fn open_target(&self) -> Result<&Target, Reason> {
        if self.released.load(SeqCst) { Err(Reason::AccessRevoked) } else { Ok(&self.target) }
    }

    /// Finds out whether it would work now.
    pub fn check(&self) -> Result<(), Refusal> {
        match self.open_target()? {
            Target::Consent(access) => access.check()?,
            Target::Allowed(remote) => _ = remote.descriptor().check_endpoint().map_err(NoContext::from)?,
            Target::Saved(_) => {}
        }
        Ok(())
    }

    /// Whether it works, or may yet.
    pub fn is_pending_or_granted(&self) -> bool {
        !self.check().is_err_and(|why| why.is_final())
    }

    pub fn operations(&self) -> Result<Vec<Operation>, Refusal> {
        match self.open_target()? {
            Target::Consent(access) => Ok(access.wait(Duration::ZERO)?.operations),
            Target::Allowed(_) | Target::Saved(_) => Ok(Vec::new()),
        }
    }

    /// The answer, sensitive or not, and the id of its app.
    pub fn read(&self) -> Result<(Envelope, Arc<Current>, String), Refusal> {
        let (envelope, reading) = match self.open_target()? {
            Target::Consent(access) => access.wait(Duration::ZERO)?.read()?,
            Target::Allowed(remote) => (plain_envelope(&remote.descriptor().instance), remote.read()?),
            Target::Saved(current) => return Ok((plain_envelope(OFFLINE), current.clone(), OFFLINE.into())),
        };
        let app = reading.app().id;
        Ok((envelope, Arc::new(reading.into_current()), app))
    }

    pub fn locate(&self, id: &str) -> Result<(Envelope, Location), Refusal> {
        match self.open_target()? {
            Target::Consent(access) => access.wait(Duration::ZERO)?.locate(id),
            Target::Allowed(remote) => {
                let (location, _) = remote.locate_with_meta(id).map_err(unplaced)?;
                Ok((plain_envelope(&remote.descriptor().instance), location))
            }
            Target::Saved(_) => Err(Reason::CannotLocate.because("a saved answer is not on screen")),
        }
    }

    pub fn call(&self, call: &Call) -> Result<(Envelope, Value), Refusal> {
        match self.open_target()? {
            Target::Consent(access) => access.wait(Duration::ZERO)?.call(call),
            Target::Allowed(_) => Err(Reason::ReadOnly.because("this app can only be read")),
            Target::Saved(_) => Err(Reason::ReadOnly.into()),
        }
    }
}

/// RB.12: the envelope for an app that has no projects and counts nothing.
fn plain_envelope(instance: &str) -> Envelope {
    Envelope { workspace_id: instance.into(), ..Envelope::default() }
}
