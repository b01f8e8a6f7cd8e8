//! A.7: why a session was refused, in a word that programs can rely on and a sentence for people.

use crate::binding::Failure;
#[cfg(feature = "host")]
use crate::{NoContext, binding::CallError};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::fmt;

/// The JSON-RPC code of every refusal, outside the range that JSON-RPC reserves.
const REFUSED: i64 = 4030;

/// The stable word. Each one's meaning is its [`Refusal`]'s sentence.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    AccessRequired,
    AccessPending,
    AccessDenied,
    AccessRevoked,
    AccessExpired,
    ProjectChanged,
    NoProject,
    StaleContextGeneration,
    StaleWorkingRevision,
    InvalidArguments,
    UnknownOperation,
    OperationFailed,
    Busy,
    // The rest are found by a host, not sent by a provider.
    AppGone,
    NoApps,
    SeveralInstances,
    SensitiveWithheld,
    ReadOnly,
    CannotLocate,
    OutcomeUnknown,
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
    /// use ambient_context::{Host, consent::Reason};
    ///
    /// match Host::new()?.read_last() {
    ///     Ok(reading) => println!("{:?}", reading.display()),
    ///     Err(why) if why.reason() == Reason::AccessRequired => println!("ask with Access::request"),
    ///     Err(why) => println!("no context: {why}"),
    /// }
    /// # Ok::<(), ambient_context::NoContext>(())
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
