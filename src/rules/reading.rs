//! What a read gives: an answer that stays with its provider, and the hold on a sensitive one.

use super::{NoContext, Remote, Watch};
use crate::discovery::Process;
use crate::locations::Location;
use crate::operations::{Current, Display};
use std::fmt;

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
    pub(super) remote: Remote,
    pub(super) current: Current,
    /// The `_meta` of the result, for extensions.
    pub(crate) meta: serde_json::Value,
}

/// The app marked its answer sensitive, and the user has not agreed to send it on.
#[derive(Clone, Debug, PartialEq)]
pub struct Withheld {
    /// The id of the app to name to the user.
    pub app: String,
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

    /// Step 5: where an element of this answer is now.
    pub fn locate(&self, id: &str) -> Result<Location, NoContext> {
        self.remote.locate(id)
    }

    /// Watches this provider, and ends the watch that the host had before.
    pub fn watch(&self) -> Result<Watch, NoContext> {
        Watch::open(self.remote.clone())
    }
}

impl Current {
    pub(crate) fn for_agent(&self, app: String, allowed: &[String]) -> Result<&Self, Withheld> {
        if self.sensitive && !allowed.contains(&app) { Err(Withheld { app }) } else { Ok(self) }
    }
}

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
