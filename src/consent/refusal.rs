//! A.7: why a session was refused, in a word that programs can rely on and a sentence for people.

use crate::binding::Failure;
#[cfg(feature = "host")]
use crate::{NoContext, binding::CallError};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::fmt;

/// The JSON-RPC code of every refusal, outside the range that JSON-RPC reserves.
const REFUSED: i64 = 4030;

/// Why a session was refused, for a program to match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// The app needs consent, and the request had no ticket that it knows.
    AccessRequired,
    /// The user has not answered yet.
    AccessPending,
    /// The user said no, for this opening of the project.
    AccessDenied,
    /// The grant was revoked, released, or replaced by the session's new one.
    AccessRevoked,
    /// The user did not answer in time.
    AccessExpired,
    /// The project has been closed, or another opened.
    ProjectChanged,
    /// Access was requested with no project open.
    NoProject,
    /// A mutation expected another `context_generation`, so nothing was done.
    StaleContextGeneration,
    /// A mutation expected another `working_revision`, so nothing was done.
    StaleWorkingRevision,
    /// An argument is missing or wrong.
    InvalidArguments,
    /// The app has no such operation.
    UnknownOperation,
    /// The app returned an error.
    OperationFailed,
    /// A limit has been reached.
    Busy,
    /// The app has quit, restarted or turned sharing off.
    AppGone,
    /// No running app matches.
    NoApps,
    /// The caller has to choose an app.
    SeveralInstances,
    /// The answer is sensitive, and the user has not allowed that.
    SensitiveWithheld,
    /// A saved answer, or an app without consent, has no operations.
    ReadOnly,
    /// The app does not know the id, or cannot place it.
    CannotLocate,
    /// An operation's response was lost, or the app panicked during a mutation. It may have taken effect.
    OutcomeUnknown,
    /// Any other check failed.
    NoContext,
}

/// A reason, and a sentence that says what happened.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    /// For programs.
    pub reason: Reason,
    /// For people and models.
    pub message: String,
}

impl Reason {
    /// A refusal with a sentence of its own.
    pub(crate) fn because(self, message: impl ToString) -> Refusal {
        Refusal { reason: self, message: message.to_string() }
    }
}

impl From<Reason> for Refusal {
    fn from(reason: Reason) -> Self {
        reason.because(match reason {
            Reason::AccessRequired => "the app shares only with a session that its user has approved",
            Reason::AccessPending => "the user has not answered this session's request yet",
            Reason::AccessDenied => "the user denied this session access to the open project",
            Reason::AccessRevoked => "access was taken back",
            Reason::AccessExpired => "the request expired before the user answered it",
            Reason::ProjectChanged => "the project that access was asked for has been closed, or another opened",
            Reason::NoProject => "the app has no project open",
            Reason::StaleContextGeneration => "the context has changed since it was read, and nothing was done",
            Reason::StaleWorkingRevision => "the work has changed since it was read, and nothing was done",
            Reason::InvalidArguments => "an argument is missing or wrong",
            Reason::UnknownOperation => "the app has no such operation",
            Reason::OperationFailed => "the operation failed",
            Reason::Busy => "too many requests are waiting",
            Reason::AppGone => "the app has quit, restarted or turned sharing off",
            Reason::NoApps => "no such app is running with sharing on",
            Reason::SeveralInstances => "several instances match, and none is ever picked for the user",
            Reason::SensitiveWithheld => "the app marked its answer sensitive, so it is withheld",
            Reason::ReadOnly => "this is a saved answer, which has no operations",
            Reason::CannotLocate => "that element cannot be placed on screen",
            Reason::OutcomeUnknown => "the call was sent but its answer was lost, so it may have taken effect",
            Reason::NoContext => "the app could not be read",
        })
    }
}

impl Refusal {
    /// RA.22: the JSON-RPC error in which a provider sends this.
    pub(super) fn to_wire(&self) -> Failure {
        Failure { code: REFUSED, message: self.message.clone(), data: json!({ "reason": self.reason }) }
    }
}

#[cfg(feature = "host")]
impl NoContext {
    /// The stable word for this failure. [`Reason::AccessRequired`] means that the app needs consent (RA.30).
    ///
    /// ```no_run
    /// use ambient_context::{Host, consent::{Access, Reason}};
    ///
    /// let app = Host::new()?.last_used()?;
    /// match app.read() {
    ///     Ok(reading) => println!("{:?}", reading.display()),
    ///     Err(why) if why.reason() == Reason::AccessRequired => {
    ///         let access = Access::request(vec![app], &Access::new_session()?, "My assistant")?;
    ///         let (_, reading) = access.wait(std::time::Duration::from_secs(60))?.read()?;
    ///         println!("{:?}", reading.display());
    ///     }
    ///     Err(why) => println!("no context: {why}"),
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn reason(&self) -> Reason {
        match self {
            Self::Call(CallError::Failed(Failure { code: REFUSED, data, .. })) => {
                Reason::deserialize(&data["reason"]).unwrap_or(Reason::NoContext)
            }
            Self::NotAnId => Reason::InvalidArguments,
            _ if self.provider_is_gone() => Reason::AppGone,
            _ => Reason::NoContext,
        }
    }
}

#[cfg(feature = "host")]
impl From<NoContext> for Refusal {
    fn from(why: NoContext) -> Self {
        match (why.reason(), why) {
            (reason, NoContext::Call(CallError::Failed(Failure { code: REFUSED, message, .. }))) => {
                reason.because(message)
            }
            (Reason::AppGone, _) => Reason::AppGone.into(),
            (reason, why) => reason.because(why),
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}
