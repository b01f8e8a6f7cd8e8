//! A host's side: its requests to one app, and working under a grant.

use super::refusal::{Reason, Refusal};
use super::wire::{self, Call, Envelope, Operation};
use crate::binding::{CallError, Failure};
use crate::elements::budget::{any_value, large_value, or_absent};
use crate::{Location, NoContext, Reading, rules::Remote};
use serde::{Deserialize, de::DeserializeOwned, de::IgnoredAny};
use serde_json::{Value, json};
use std::time::Duration;

/// The time limit of a question about a ticket, so that one frozen app holds nothing up.
const BRIEF: Duration = Duration::from_millis(400);

/// One app's ticket for one request.
#[derive(Clone, Debug)]
pub(super) struct Ticket {
    /// Its requests carry the ticket.
    pub remote: Remote,
}

impl Ticket {
    /// Raises a prompt in the app.
    pub fn request(app: &Remote, session: &str, label: &str) -> Result<Self, Refusal> {
        #[derive(Deserialize)]
        struct Pending {
            ticket: String,
        }
        let params = json!({ "session": session, "label": label });
        let Pending { ticket } = call_by_deadline(app, "access/request", params, app.timeout)?;
        Ok(Self { remote: app.with_meta(wire::TICKET_KEY, ticket.into()) })
    }

    /// The grant, if the user has approved. Asking also renews a pending request's lease.
    pub fn status(&self) -> Result<Grant, Refusal> {
        #[derive(Deserialize)]
        struct Status {
            state: String,
            #[serde(default, deserialize_with = "or_absent")]
            operations: Vec<Operation>,
        }
        let Status { state, operations } = self.ask("access/status")?;
        if state != "granted" {
            return Err(Reason::AccessPending.into());
        }
        Ok(Grant { ticket: self.clone(), operations })
    }

    /// An app that does not hear this lets the request expire, or lists the grant for its user to revoke.
    pub fn release(&self) {
        let _ = self.ask::<IgnoredAny>("access/release");
    }

    fn ask<T: DeserializeOwned>(&self, method: &str) -> Result<T, NoContext> {
        self.remote.call(method, json!({}), BRIEF.min(self.remote.timeout))
    }
}

/// RA.26: tells the app when we will stop waiting, so that it does nothing after that.
fn call_by_deadline<T: DeserializeOwned>(
    app: &Remote,
    method: &str,
    mut params: Value,
    timeout: Duration,
) -> Result<T, NoContext> {
    let timeout = timeout.min(Duration::from_hours(24));
    params["_meta"][wire::DEADLINE_KEY] = (wire::milliseconds_since_1970() + timeout.as_millis() as u64).into();
    app.call(method, params, timeout)
}

/// What an approval allows, for as long as the app says that it stands.
#[derive(Clone, Debug)]
pub struct Grant {
    pub(super) ticket: Ticket,
    /// What the app lets this session do.
    pub operations: Vec<Operation>,
}

impl Grant {
    /// RA.29: how long [`call`](Self::call) waits, unless the host's limit for a read is even longer.
    pub const OPERATION_TIMEOUT: Duration = Duration::from_secs(30);

    /// The run of the provider that granted it. Its requests carry the ticket.
    pub fn remote(&self) -> &Remote {
        &self.ticket.remote
    }

    /// Asks the app whether the grant still stands.
    pub fn check(&self) -> Result<(), Refusal> {
        self.ticket.status()?;
        Ok(())
    }

    /// Reads `current`. The reading's `locate` and `watch` go under this grant too.
    pub fn read(&self) -> Result<(Envelope, Reading), Refusal> {
        let reading = self.remote().read()?;
        Ok((envelope(&reading.meta)?, reading))
    }

    /// Reads a location.
    pub fn locate(&self, id: &str) -> Result<(Envelope, Location), Refusal> {
        let (location, meta) = self.remote().locate_with_meta(id).map_err(unplaced)?;
        Ok((envelope(&meta)?, location))
    }

    /// Runs an operation, once, and waits 30 s for it. It is never sent again, whatever becomes of it.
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
        self.call_within(call, Self::OPERATION_TIMEOUT.max(self.remote().timeout))
    }

    /// The same, with a time limit of the caller's. If the app has not started the operation by then, it
    /// never does.
    pub fn call_within(&self, call: &Call, timeout: Duration) -> Result<(Envelope, Value), Refusal> {
        #[derive(Deserialize)]
        struct Done {
            #[serde(default, deserialize_with = "large_value")]
            result: Value,
            #[serde(default, deserialize_with = "any_value")]
            _meta: Value,
        }
        match call_by_deadline(self.remote(), "operations/call", json!(call), timeout) {
            Ok(Done { result, _meta }) => Ok((envelope(&_meta).or(Err(Reason::OutcomeUnknown))?, result)),
            Err(NoContext::Call(CallError::Status(413))) => {
                Err(Reason::InvalidArguments.because("a call is at most 1 MiB"))
            }
            Err(why @ (NoContext::Ignored(_) | NoContext::Call(CallError::Failed(_)))) => Err(why.into()),
            Err(why) if why.provider_is_gone() => Err(why.into()),
            // RA.25: it may have reached the app, so it is not sent again.
            Err(why) => {
                Err(Reason::OutcomeUnknown.because(format!("{} ({why})", Refusal::from(Reason::OutcomeUnknown))))
            }
        }
    }
}

fn envelope(meta: &Value) -> Result<Envelope, Refusal> {
    Envelope::deserialize(&meta[wire::ENVELOPE_KEY]).map_err(|_| Reason::NoContext.because("the app sent no envelope"))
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
