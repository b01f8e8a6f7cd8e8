//! 9.1: a provider, from start to stop.

use super::binding::responder::{Offers, Responder};
use super::binding::{server::Guard, service::Service};
use super::discovery::{Descriptor, Folder, Ignored, Process, Publication};
use super::operations::Source;
use std::net::{Ipv4Addr, SocketAddr};
use std::{fmt, io, path::Path, sync::Arc, time::Duration};

/// An app's running provider. To turn sharing off, drop it: its descriptor, watches and port go,
/// in that order.
///
/// ```no_run
/// use ambient_context::{Answer, Element, Provider, Role};
///
/// let current = || Ok(Answer::new(Element::new("app", Role::Application).title("Notes"))?);
/// let provider = Provider::builder("Notes", "1.0").watch().start(current)?;
/// provider.changed(); // from each event that may have changed the answer
/// # Ok::<(), ambient_context::rules::StartError>(())
/// ```
#[must_use = "a provider stops when it is dropped"]
pub struct Provider {
    // R8.5: fields are dropped in order, so the file goes first.
    publication: Publication,
    server: Server,
}

/// Dropping it ends the watches, and then closes the port.
struct Server {
    responder: Arc<Responder>,
    /// `None` on an app's own listener.
    guard: Option<Guard>,
    /// The process that started it.
    owner: u32,
}

impl Drop for Server {
    fn drop(&mut self) {
        if self.owner == std::process::id() {
            self.responder.stop();
        } else {
            // R8.5: we are a forked child, and the sockets are our parent's.
            std::mem::forget(self.guard.take());
        }
    }
}

/// What a provider offers, and where. See [`Provider::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    name: String,
    version: String,
    offers: Offers,
    route: Option<(SocketAddr, String)>,
    folder: Option<Folder>,
    heartbeat: Duration,
    reports_use: bool,
}

/// Why a provider did not start. It has left no file and no listener.
#[derive(Debug)]
#[non_exhaustive]
pub enum StartError {
    /// The listener could not be opened.
    Listen(io::Error),
    /// The descriptor could not be published.
    Publish(Ignored),
    /// The app's own listener or path may not carry an endpoint.
    Route,
}

impl Provider {
    /// Begins with the app's name and version. Its id comes from the operating system.
    pub fn builder(name: &str, version: &str) -> Builder {
        Builder {
            name: name.into(),
            version: version.into(),
            offers: Offers::default(),
            route: None,
            folder: None,
            heartbeat: Duration::from_secs(15),
            reports_use: false,
        }
    }

    /// Says that the answer may have changed. Call it from the app's events: the provider never polls
    /// (R9.2). It never waits for a host, and with no watch open it does nothing.
    pub fn changed(&self) {
        self.server.responder.watches.changed();
    }

    /// Says that the user has just acted in the app, so that a host can pick the app that was used last
    /// (R8.23). It is cheap enough for every key. Do not call it for a timer or a background change.
    pub fn used(&self) {
        self.publication.used();
    }

    /// As [`Builder::reports_use`], for an app that learns only later that it will.
    pub fn will_report_use(&self) {
        self.publication.will_report_use();
    }

    /// Changes one of the fields that a [`Service`] has added to the descriptor.
    pub(crate) fn set_descriptor_field(&self, name: &str, value: serde_json::Value) {
        self.publication.set_field(name, value);
    }

    /// The descriptor's file.
    pub fn descriptor_path(&self) -> &Path {
        self.publication.path()
    }

    /// What answers the requests, for [`Builder::route`].
    pub fn responder(&self) -> Arc<Responder> {
        self.server.responder.clone()
    }
}

impl Builder {
    /// Offers `locate`, which the source then answers.
    pub fn locate(mut self) -> Self {
        self.offers.locate = true;
        self
    }

    /// Offers `watch`. The app then calls [`Provider::changed`] from its own events.
    pub fn watch(mut self) -> Self {
        self.offers.watch = true;
        self
    }

    /// Says that the app calls [`Provider::used`]. Hosts then know when it has not been used yet. Without
    /// this, they cannot rule out that it is the app which the user means.
    pub fn reports_use(self) -> Self {
        Self { reports_use: true, ..self }
    }

    /// Offers the tool `context_current` (7.5).
    pub fn tool(mut self) -> Self {
        self.offers.tool = true;
        self
    }

    /// Answers for the process that started this one. Each answer's root needs the attribute `via`.
    pub fn helper(mut self) -> Self {
        self.offers.helper = true;
        self
    }

    /// Opens no listener. The app's own, bound to `address`, hands each request for `path` to
    /// [`Provider::responder`] (7.1).
    pub fn route(self, address: SocketAddr, path: &str) -> Self {
        Self { route: Some((address, path.into())), ..self }
    }

    /// Publishes in this folder, not in [`Folder::standard`].
    pub fn folder(self, path: impl AsRef<Path>) -> Self {
        Self { folder: Some(Folder::at(path)), ..self }
    }

    /// How often the descriptor is touched, and written again if it has vanished. 15 s unless set.
    pub fn heartbeat(self, heartbeat: Duration) -> Self {
        Self { heartbeat: heartbeat.max(Duration::from_millis(1)), ..self }
    }

    /// Starts a provider that asks `source` at each read, on the provider's own threads.
    pub fn start(self, source: impl Source + Send + Sync + 'static) -> Result<Provider, StartError> {
        self.start_service(Arc::new(source))
    }

    /// R8.4: listens, and then publishes.
    pub(crate) fn start_service(self, service: Arc<dyn Service>) -> Result<Provider, StartError> {
        let folder = self.folder.map_or_else(Folder::standard, Ok)?;
        let extensions = service.descriptor_fields();
        let responder = Arc::new(Responder::new(&self.name, &self.version, self.offers, service)?);
        let (endpoint, guard) = match self.route {
            Some((address, path)) => (endpoint_of_route(address, &path)?, None),
            None => {
                let guard = Guard::start(responder.clone())?;
                (guard.endpoint(), Some(guard))
            }
        };
        let server = Server { responder: responder.clone(), guard, owner: std::process::id() };

        let mut descriptor =
            Descriptor::new(&self.name, &self.version, &responder.instance, &endpoint, &responder.token)?;
        descriptor.extensions = extensions;
        if self.offers.helper {
            // R8.3
            descriptor.r#for = Some(Process::of(std::os::unix::process::parent_id())?);
        }
        let provider = Provider { publication: folder.publish(descriptor, self.heartbeat)?, server };
        if self.reports_use {
            provider.will_report_use();
        }
        Ok(provider)
    }
}

/// R7.1, R7.2, R7.4: the app's own listener has to be on 127.0.0.1 too.
fn endpoint_of_route(address: SocketAddr, path: &str) -> Result<String, StartError> {
    if address.ip() != Ipv4Addr::LOCALHOST || address.port() == 0 || !Descriptor::is_path(path) {
        return Err(StartError::Route);
    }
    Ok(format!("http://{address}{path}"))
}

impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Provider").field(&self.descriptor_path()).finish()
    }
}

impl From<io::Error> for StartError {
    fn from(error: io::Error) -> Self {
        Self::Listen(error)
    }
}

impl From<Ignored> for StartError {
    fn from(ignored: Ignored) -> Self {
        Self::Publish(ignored)
    }
}

impl fmt::Display for StartError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Listen(error) => write!(f, "cannot listen on 127.0.0.1 and on a private socket in /tmp: {error}"),
            Self::Publish(why) => write!(f, "cannot publish the descriptor: {why}"),
            Self::Route => write!(f, "a route needs a port on 127.0.0.1, and a path from / with no query or fragment"),
        }
    }
}

impl std::error::Error for StartError {}
