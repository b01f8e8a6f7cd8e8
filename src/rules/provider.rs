//! 9.1: a provider, from start to stop.

use crate::binding::responder::{Offers, Responder};
use crate::binding::server::{self, Door};
use crate::binding::{mint, rpc, service::Service};
use crate::discovery::{self, Descriptor, Folder, Ignored, Process, Publication};
use crate::operations::Source;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::Path;
use std::{fmt, fs, io, sync::Arc, time::Duration};

/// An app's running provider. Off is having none: drop it, and its descriptor, watches and port go,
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
    // Dropped in this order (R8.5).
    pub(crate) publication: Publication,
    running: Running,
}

struct Running {
    responder: Arc<Responder>,
    _door: Option<Door>,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.responder.watches.end();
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
    pub(crate) descriptor_fields: rpc::Object,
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
            descriptor_fields: rpc::Object::new(),
        }
    }

    /// Says that the answer may have changed. It never waits for a host, and with no watch open it
    /// does nothing.
    pub fn changed(&self) {
        self.running.responder.watches.changed();
    }

    /// The descriptor's file.
    pub fn descriptor_path(&self) -> &Path {
        self.publication.path()
    }

    /// What answers the requests, for [`Builder::route`].
    pub fn responder(&self) -> Arc<Responder> {
        self.running.responder.clone()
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

    /// Listens, and then publishes.
    pub fn start(self, source: impl Source + Send + Sync + 'static) -> Result<Provider, StartError> {
        self.start_service(Arc::new(source))
    }

    pub(crate) fn start_service(self, service: Arc<dyn Service>) -> Result<Provider, StartError> {
        let folder = self.folder.map_or_else(Folder::standard, Ok)?;
        let responder = Arc::new(Responder {
            server: rpc::Server { name: self.name.clone(), version: self.version.clone(), instructions: None },
            instance: mint::<8>()?,
            token: mint::<32>()?,
            offers: self.offers,
            service,
            watches: Arc::default(),
            encoded: Default::default(),
        });
        let (endpoint, _door) = match self.route {
            Some((address, path))
                if address.ip() == Ipv4Addr::LOCALHOST && address.port() != 0 && Descriptor::is_path(&path) =>
            {
                (format!("http://{address}{path}"), None)
            }
            Some(_) => return Err(StartError::Route),
            None => {
                clear_socket_folders();
                let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
                // A connection that finds the backlog full tries again only after a second.
                discovery::widen_backlog(&listener);
                let endpoint = format!("http://{}{}", listener.local_addr()?, server::PATH);
                (endpoint, Some(Door::open(listener, responder.clone())?))
            }
        };
        let mut descriptor =
            Descriptor::new(&self.name, &self.version, &responder.instance, &endpoint, &responder.token)?;
        descriptor.extensions = self.descriptor_fields;
        if self.offers.helper {
            descriptor.r#for = Some(Process::of(std::os::unix::process::parent_id())?);
        }
        Ok(Provider { publication: folder.publish(descriptor, self.heartbeat)?, running: Running { responder, _door } })
    }
}

/// Removes the private sockets of this user's providers that have crashed.
fn clear_socket_folders() {
    for entry in fs::read_dir(server::SOCKET_FOLDERS).into_iter().flatten().flatten() {
        if entry.file_name().to_str().and_then(server::socket_folder_owner).is_some_and(discovery::is_gone)
            && entry.metadata().is_ok_and(|folder| folder.is_dir() && discovery::is_ours(&folder))
        {
            server::remove_socket_folder(&entry.path());
        }
    }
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
