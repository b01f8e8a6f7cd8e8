//! One run of tiny_http, where no other user can reach it, and the workers that answer its requests.

use super::super::{Responder, Response, mint};
use super::message::{Patient, read_head};
use super::{callers::Callers, pool};
use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, BufReader, ErrorKind, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tiny_http::{Request, Server};

/// Where the private folders go. Not `TMPDIR`: a socket's path must be short, and the next launch
/// must look in the same place for what a crash left.
pub(crate) const SOCKET_FOLDERS: &str = "/tmp";
const PREFIX: &str = "ambient-context.";
const SOCKET: &str = "socket";

/// The pid in the name of a private folder.
pub(crate) fn socket_folder_owner(name: &str) -> Option<u32> {
    name.strip_prefix(PREFIX)?.split_once('.')?.0.parse().ok()
}

pub(crate) fn remove_socket_folder(folder: &Path) {
    let _ = fs::remove_file(folder.join(SOCKET));
    let _ = fs::remove_dir(folder);
}

/// One run of tiny_http.
pub struct Engine {
    folder: PathBuf,
    owner: u32,
    /// The workers hold it only while they wait for a request, and end when it has gone.
    server: Option<Arc<Server>>,
    /// A second handle on tiny_http's listener. On Linux, shutting it down ends the accepting
    /// thread even when the socket's file has been deleted.
    listener: Arc<Mutex<Option<UnixStream>>>,
}

impl Engine {
    pub fn start(responder: Arc<Responder>, callers: Arc<Callers>) -> io::Result<Self> {
        let folder = Path::new(SOCKET_FOLDERS).join(format!("{PREFIX}{}.{}", std::process::id(), mint::<8>()?));
        DirBuilder::new().mode(0o700).create(&folder)?;
        let mut engine = Self { owner: fs::metadata(&folder)?.uid(), folder, server: None, listener: Arc::default() };
        let socket = engine.folder.join(SOCKET);
        fs::set_permissions(&engine.folder, Permissions::from_mode(0o700))?;
        let listener = UnixListener::bind(&socket)?;
        fs::set_permissions(&socket, Permissions::from_mode(0o600))?;
        engine.listener = Arc::new(Mutex::new(Some(OwnedFd::from(listener.try_clone()?).into())));
        // It panics if no thread can be had.
        let server = std::panic::catch_unwind(|| Server::from_listener(listener, None));
        let server = Arc::new(server.or(Err(ErrorKind::OutOfMemory))?.map_err(io::Error::other)?);

        let (server, listener) = (Arc::downgrade(engine.server.insert(server)), Arc::downgrade(&engine.listener));
        pool::start(2 << 20, move || {
            loop {
                if let Ok(request) = server.upgrade()?.recv() {
                    let (responder, callers) = (responder.clone(), callers.clone());
                    return Some(move || answer(&responder, &callers, request));
                }
                // tiny_http accepts no more. With our handle gone too, a new lane is refused, not left waiting.
                listener.upgrade()?.lock().ok()?.take();
            }
        })?;
        Ok(engine)
    }

    /// A connection on which tiny_http has answered within `patience`.
    pub fn connect(&self, patience: Duration) -> io::Result<UnixStream> {
        // If our folder has been deleted, another user may have made one of the same name.
        if fs::symlink_metadata(&self.folder)?.uid() != self.owner {
            return Err(ErrorKind::PermissionDenied.into());
        }
        // Connecting succeeds even if the accepting thread has died. This has no caller, so the app is not asked.
        let mut stream = UnixStream::connect(self.folder.join(SOCKET))?;
        stream.set_read_timeout(Some(patience))?;
        stream.write_all(b"GET / HTTP/1.1\r\n\r\n")?;
        read_head(&mut BufReader::new(&stream)).or(Err(ErrorKind::NotConnected))?;
        Ok(stream)
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        let listener = std::mem::take(&mut self.listener).lock().ok().and_then(|mut listener| listener.take());
        // tiny_http stops by connecting to its own socket, so it has to be dropped before that is removed.
        let deadline = Instant::now() + Duration::from_millis(100);
        while let Some(Err(server)) = self.server.take().map(Arc::try_unwrap) {
            (0..pool::SPARE).for_each(|_| server.unblock());
            std::thread::sleep(Duration::from_micros(200));
            self.server = (Instant::now() < deadline).then_some(server);
        }
        let _ = listener.map(|listener| listener.shutdown(Shutdown::Both));
        remove_socket_folder(&self.folder);
    }
}

/// Writes the response to the request's caller, and then reports to the door. A caller that is left
/// waiting gets the door's 503.
fn answer(responder: &Responder, callers: &Callers, mut request: Request) {
    if let Ok(number) = request.url().trim_start_matches('/').parse()
        && let Some(_room) = callers.room()
    {
        let headers = request.headers().to_vec();
        let headers: Vec<_> = headers.iter().map(|h| (h.field.as_str().as_str(), h.value.as_str())).collect();
        let response = responder.respond("POST", &headers, request.as_reader());
        if let Some(caller) = callers.take(number) {
            let _ = response.write_http_closing(Patient(&caller.stream), caller.last);
        }
    }
    let _ = Response::empty(202).write_http(request.into_writer());
}
