//! Appendix B: one MCP server on standard input and output, for every app and every project.
//!
//! ```no_run
//! use ambient_context::{Host, bridge::Bridge};
//!
//! let bridge = Bridge::new(Host::new()?)?.allow("vim");
//! std::sync::Arc::new(bridge).run(std::io::stdin().lock(), std::io::stdout())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bindings;
mod catalog;
mod cut;
mod stdio;
mod tools;

use crate::{Current, Host, SourceError, consent::Access};
use bindings::Bindings;
use std::{io, path::Path, time::Duration};

/// What a saved answer goes by, as an app's id and as an instance.
const OFFLINE: &str = "offline";

/// One session: its id, what its user allows, and its bindings.
pub struct Bridge {
    apps: Apps,
    session: String,
    allowed: Vec<String>,
    allowed_sensitive: Vec<String>,
    bindings: Bindings,
}

/// Chosen at the start, so that no refusal can fall back from one to the other (RB.16).
enum Apps {
    Running(Host),
    Saved(Box<Current>),
}

impl Bridge {
    /// A bridge to the apps that `host` finds, at each call. No user waits on a keypress here, so
    /// each request to an app may take 5 s.
    pub fn new(host: Host) -> io::Result<Self> {
        Self::to(Apps::Running(host.timeout(Duration::from_secs(5))))
    }

    /// A bridge that serves what `load` makes of `path`, read-only, and connects to nothing.
    ///
    /// ```no_run
    /// # use ambient_context::{Current, bridge::Bridge};
    /// let bridge = Bridge::offline("saved.json".as_ref(), |path| Ok(Current::from_json(std::fs::read_to_string(path)?)?))?;
    /// # Ok::<(), ambient_context::SourceError>(())
    /// ```
    pub fn offline(path: &Path, load: impl FnOnce(&Path) -> Result<Current, SourceError>) -> Result<Self, SourceError> {
        Ok(Self::to(Apps::Saved(Box::new(load(path)?)))?)
    }

    fn to(apps: Apps) -> io::Result<Self> {
        let (allowed, allowed_sensitive, bindings) = Default::default();
        Ok(Self { apps, session: Access::new_session()?, allowed, allowed_sensitive, bindings })
    }

    /// Reads the app with this id although it has no way to ask its user.
    #[must_use]
    pub fn allow(mut self, app: &str) -> Self {
        self.allowed.push(app.into());
        self
    }

    /// Passes on the answers that the app with this id marks sensitive.
    #[must_use]
    pub fn allow_sensitive(mut self, app: &str) -> Self {
        self.allowed_sensitive.push(app.into());
        self
    }

    /// Withdraws every request and grant, and makes no more. [`Bridge::run`] ends with this; call it
    /// when the program has to end sooner.
    pub fn close(&self) {
        self.bindings.close();
    }
}
