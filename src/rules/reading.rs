//! Step 4 and what it gives: an answer that stays with its provider, and the hold on a sensitive one.

use super::binding::{CallError, names::CURRENT};
use super::operations::{Current, Display};
use super::{discovery::Process, locations::Location, no_context::NoContext, remote::Remote};
use std::{fmt, time::Instant};

/// An answer that has passed every check, with the run of the provider that gave it.
///
/// ```no_run
/// # let (reading, user_agrees) = (ambient_context::Host::new()?.read_front()?, |_: &str| true);
/// let current = match reading.for_agent(&[]) {
///     Ok(current) => Some(current),
///     Err(withheld) => user_agrees(&withheld.app).then(|| reading.confirmed()),
/// };
/// # Ok::<(), ambient_context::NoContext>(())
/// ```
#[derive(Clone)]
pub struct Reading {
    remote: Remote,
    current: Current,
    /// The `_meta` of the result, for extensions.
    pub(crate) meta: serde_json::Value,
}

/// The app marked its answer sensitive, and the user has not agreed to send it on.
#[derive(Clone, Debug, PartialEq)]
pub struct Withheld {
    /// The id of the app to name to the user.
    pub app: String,
}

impl Remote {
    /// Steps 3 and 4.
    pub fn read(&self) -> Result<Reading, NoContext> {
        self.read_by(Instant::now() + self.timeout)
    }

    pub(super) fn read_by(&self, deadline: Instant) -> Result<Reading, NoContext> {
        let (text, meta) = self.target()?.read(CURRENT, deadline.saturating_duration_since(Instant::now()))?;
        let current = Current::from_provider(text).map_err(CallError::Malformed)?;
        // R8.14
        if current.instance != self.descriptor().instance {
            Err(NoContext::OtherInstance)
        } else if current.protocol != self.descriptor().protocol {
            Err(NoContext::OtherProtocol)
        } else {
            Ok(Reading { remote: self.clone(), current, meta })
        }
    }
}

impl Reading {
    /// The app that the answer is about, even when a helper gave it.
    pub fn app(&self) -> Process {
        self.remote.descriptor().answers_for()
    }

    /// The run of the provider that gave it.
    pub fn remote(&self) -> &Remote {
        &self.remote
    }

    /// The app's words for the answer, to show the user.
    pub fn display(&self) -> Option<&Display> {
        self.current.display.as_ref()
    }

    /// The answer, unless it is sensitive and its app is not among `allowed`: the ids of the apps
    /// for which the user has chosen not to be asked (R9.9).
    pub fn for_agent(&self, allowed: &[String]) -> Result<&Current, Withheld> {
        self.current.for_agent(self.app().id, allowed)
    }

    /// The answer, sensitive or not. Send it on only if the user has just agreed to that, knowing the app.
    pub fn confirmed(&self) -> &Current {
        &self.current
    }

    /// The answer, sensitive or not, for a caller that applies R9.9 itself.
    pub(crate) fn into_current(self) -> Current {
        self.current
    }

    /// Step 5: where an element of this answer is now. It asks the run that gave the answer (R8.17).
    pub fn locate(&self, id: &str) -> Result<Location, NoContext> {
        self.remote.locate(id)
    }
}

impl Current {
    pub(crate) fn for_agent(&self, app: String, allowed: &[String]) -> Result<&Self, Withheld> {
        if self.sensitive && !allowed.contains(&app) { Err(Withheld { app }) } else { Ok(self) }
    }
}

/// R9.5: it leaves the content out.
impl fmt::Debug for Reading {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Reading").field("remote", &self.remote).finish_non_exhaustive()
    }
}

impl fmt::Display for Withheld {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the app {:?} marked this answer sensitive, so it is withheld", self.app)
    }
}

impl std::error::Error for Withheld {}
