//! One session: its settings, and what it holds.

use super::{apps::Apps, bindings::Bindings};
use crate::{Current, Host, SourceError, consent::Access};
use std::{io, path::Path, sync::Arc, time::Duration};

/// One session: its id, what its user allows, and its bindings.
pub struct Bridge {
    pub(super) session: String,
    pub(super) apps: Apps,
    /// RB.16: with a saved answer there is no host, so no refusal can fall back from one to the other.
    pub(super) saved: Option<Arc<Current>>,
    pub(super) allowed_sensitive: Vec<String>,
    pub(super) max_bytes: usize,
    pub(super) bindings: Bindings,
}

impl Bridge {
    /// The budget for a result's text, unless [`max_bytes`](Self::max_bytes) sets another. Common clients
    /// cut a result blindly at 40,000 characters, or at about 10,000 tokens.
    pub const MAX_BYTES: usize = 30_000;
    /// The smallest budget that has room for a result's own fields.
    pub const LEAST_MAX_BYTES: usize = 1_000;

    /// A bridge to the apps that `host` finds, at each call. No user waits on a keypress here, so
    /// each read may take 5 s.
    pub fn new(host: Host) -> io::Result<Self> {
        Self::to(Some(host.timeout(Duration::from_secs(5))), None)
    }

    /// A bridge that serves what `load` makes of `path`, read-only, and connects to nothing.
    ///
    /// ```no_run
    /// # use ambient_context::{Current, bridge::Bridge};
    /// let bridge = Bridge::offline("saved.json".as_ref(), |path| Ok(Current::from_json(std::fs::read_to_string(path)?)?))?;
    /// # Ok::<(), ambient_context::SourceError>(())
    /// ```
    pub fn offline(path: &Path, load: impl FnOnce(&Path) -> Result<Current, SourceError>) -> Result<Self, SourceError> {
        Ok(Self::to(None, Some(Arc::new(load(path)?)))?)
    }

    fn to(host: Option<Host>, saved: Option<Arc<Current>>) -> io::Result<Self> {
        Ok(Self {
            session: Access::new_session()?,
            apps: Apps { host, allowed: Vec::new() },
            saved,
            allowed_sensitive: Vec::new(),
            max_bytes: Self::MAX_BYTES,
            bindings: Bindings::default(),
        })
    }

    /// Reads this app although it has no way to ask its user. `app` is its id, or its name in any letter case.
    #[must_use]
    pub fn allow(mut self, app: &str) -> Self {
        self.apps.allowed.push(app.into());
        self
    }

    /// Passes on the answers that the app with this id marks sensitive.
    #[must_use]
    pub fn allow_sensitive(mut self, app: &str) -> Self {
        self.allowed_sensitive.push(app.into());
        self
    }

    /// Sets the budget for a result's text. Less than 1,000 counts as 1,000.
    #[must_use]
    pub fn max_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes: max_bytes.max(Self::LEAST_MAX_BYTES), ..self }
    }

    /// Withdraws every request and grant, and makes no more. [`Bridge::run`] ends with this. Call it
    /// when the program has to end sooner.
    pub fn close(&self) {
        self.bindings.close();
    }
}
