//! 9.2: a host, and steps 1 to 5 of section 8 under one deadline.

use super::{Reading, Stopper};
use crate::binding::client::{CallError, Target, malformed};
use crate::binding::{CURRENT, LOCATION, rpc::Object};
use crate::discovery::{Descriptor, Folder, Ignored, front_app};
use crate::{Current, Location, elements::is_id, versioning};
use serde_json::Value;
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{fmt, path::Path, thread};

/// An assistant's side of the protocol. Clones share one watch (R9.11).
///
/// ```no_run
/// match ambient_context::Host::new()?.read_front() {
///     Ok(reading) => println!("{:?}", reading.for_agent(&[])?.root.selected_text().next()),
///     Err(why) => println!("no context: {why}"),
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Host {
    folder: Folder,
    pub(super) timeout: Duration,
    pub(super) watch: Arc<Mutex<Option<Stopper>>>,
}

/// Why there is no context: the check that failed.
#[derive(Debug)]
#[non_exhaustive]
pub enum NoContext {
    /// Steps 1 to 3. No token was sent.
    Ignored(Ignored),
    /// The request of step 4 or 5.
    Call(CallError),
    /// Step 4: the answer comes from another run than the descriptor's.
    OtherInstance,
    /// Step 4: the answer names another version than the descriptor.
    OtherProtocol,
    /// Step 5: that is not the form of an id, so no provider issued it.
    NotAnId,
}

impl Host {
    /// How long a whole read may take, unless [`timeout`](Self::timeout) says otherwise.
    pub const TIMEOUT: Duration = Duration::from_millis(300);

    /// A host that looks in [`Folder::standard`].
    pub fn new() -> Result<Self, NoContext> {
        Ok(Self::with(Folder::standard()?))
    }

    /// A host that looks in another folder.
    pub fn in_folder(path: impl AsRef<Path>) -> Self {
        Self::with(Folder::at(path))
    }

    fn with(folder: Folder) -> Self {
        Self { folder, timeout: Self::TIMEOUT, watch: Arc::default() }
    }

    /// How long a whole read may take. 300 ms unless set, and a day at most.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: timeout.min(Duration::from_secs(86_400)), ..self }
    }

    /// The folder that it looks in.
    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    /// Steps 1 to 4: reads the app in front, and never another.
    pub fn read_front(&self) -> Result<Reading, NoContext> {
        let deadline = self.deadline();
        self.read_by(front_app(self.timeout)?, deadline)
    }

    /// Steps 2 to 4: reads the app with this process id.
    pub fn read(&self, pid: u32) -> Result<Reading, NoContext> {
        self.read_by(pid, self.deadline())
    }

    /// Step 2: the providers that answer for a process.
    pub fn find(&self, pid: u32) -> Result<Vec<Remote>, NoContext> {
        Ok(self.folder.find(pid)?.into_iter().map(|descriptor| self.remote(descriptor)).collect())
    }

    /// Every provider that passes steps 2 and 3. Nothing is read from them.
    pub fn running(&self) -> Result<Vec<Remote>, NoContext> {
        Ok(self.folder.survey()?.into_iter().filter_map(|(_, verdict)| Some(self.remote(verdict.ok()?))).collect())
    }

    fn remote(&self, descriptor: Descriptor) -> Remote {
        Remote { host: self.clone(), descriptor: Arc::new(descriptor), meta: Object::new() }
    }

    fn deadline(&self) -> Instant {
        Instant::now() + self.timeout
    }

    /// R8.16: of several helpers, the one with a focus path, or else the first to answer.
    fn read_by(&self, pid: u32, deadline: Instant) -> Result<Reading, NoContext> {
        let remotes = self.find(pid)?;
        if let [only] = &remotes[..] {
            return only.read_by(deadline);
        }
        let (sender, outcomes) = mpsc::channel();
        for remote in remotes {
            let sender = sender.clone();
            thread::Builder::new().spawn(move || _ = sender.send(remote.read_by(deadline))).map_err(CallError::from)?;
        }
        drop(sender);
        let mut best = Err(CallError::Timeout.into());
        while let Ok(outcome) = outcomes.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            match outcome {
                Ok(reading) if reading.current.root.focus_path().next().is_some() => return Ok(reading),
                outcome if best.is_err() => best = outcome,
                _ => {}
            }
        }
        best
    }
}

/// One run of one provider, as a host knows it.
#[derive(Clone)]
pub struct Remote {
    pub(super) host: Host,
    descriptor: Arc<Descriptor>,
    /// What an extension adds to each request.
    pub(crate) meta: Object,
}

impl Remote {
    /// What the provider says about itself.
    pub fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// Steps 3 and 4.
    pub fn read(&self) -> Result<Reading, NoContext> {
        self.read_by(self.host.deadline())
    }

    fn read_by(&self, deadline: Instant) -> Result<Reading, NoContext> {
        let (text, meta) = self.target()?.read(CURRENT, deadline.saturating_duration_since(Instant::now()))?;
        let current = Current::from_json(text).map_err(CallError::Malformed)?;
        if current.instance != self.descriptor.instance {
            Err(NoContext::OtherInstance)
        } else if current.protocol != self.descriptor.protocol {
            Err(NoContext::OtherProtocol)
        } else {
            Ok(Reading { remote: self.clone(), current, meta })
        }
    }

    /// Steps 3 and 5. If this run of the provider is over, the element is gone (R9.14).
    pub fn locate(&self, id: &str) -> Result<Location, NoContext> {
        match self.locate_with_meta(id) {
            Err(why) if why.provider_is_gone() => Ok(Location::gone(id)),
            located => located.map(|(location, _)| location),
        }
    }

    pub(crate) fn locate_with_meta(&self, id: &str) -> Result<(Location, Value), NoContext> {
        if !is_id(id) {
            return Err(NoContext::NotAnId);
        }
        // A location names no instance, and a later run may have the same process and port.
        if let Err(NoContext::OtherInstance) = self.find_again() {
            return Err(NoContext::OtherInstance);
        }
        let (text, meta) = self.target()?.read(&format!("{LOCATION}{id}"), self.host.timeout)?;
        let location: Location = versioning::from_json(text).map_err(CallError::Malformed)?;
        location.check(id).map_err(malformed)?;
        Ok((location, meta))
    }

    /// Step 2 again: the descriptor still passes, and is still this run's.
    pub(super) fn find_again(&self) -> Result<(), NoContext> {
        let now = self.host.folder.find_again(&self.descriptor)?;
        if now.instance == self.descriptor.instance { Ok(()) } else { Err(NoContext::OtherInstance) }
    }

    /// Step 3, and then a request of an extension's, within `limit` and the host's own.
    pub(crate) fn call(&self, method: &str, params: Value, limit: Duration) -> Result<Value, NoContext> {
        Ok(self.target()?.call(method, params, self.host.timeout.min(limit))?)
    }

    /// The only way to the token, so step 3 comes before every connection.
    pub(super) fn target(&self) -> Result<Target<'_>, Ignored> {
        let endpoint = self.descriptor.check_endpoint()?;
        Ok(Target { url: endpoint.url, token: endpoint.token, meta: &self.meta })
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.descriptor.fmt(f)
    }
}

impl NoContext {
    /// Whether the run that was asked has quit, or given way to another with another token.
    pub(crate) fn provider_is_gone(&self) -> bool {
        matches!(
            self,
            Self::Ignored(Ignored::Gone(_) | Ignored::NotListening { .. })
                | Self::Call(CallError::Status(401 | 404))
                | Self::OtherInstance
        )
    }
}

impl From<Ignored> for NoContext {
    fn from(ignored: Ignored) -> Self {
        Self::Ignored(ignored)
    }
}

impl From<CallError> for NoContext {
    fn from(error: CallError) -> Self {
        Self::Call(error)
    }
}

impl fmt::Display for NoContext {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Ignored(why) => why.fmt(f),
            Self::Call(why) => why.fmt(f),
            Self::OtherInstance => f.write_str("the answer's instance is not the descriptor's"),
            Self::OtherProtocol => f.write_str("the answer's protocol version is not the descriptor's"),
            Self::NotAnId => crate::elements::Rule::IdForm.fmt(f),
        }
    }
}

impl std::error::Error for NoContext {}
