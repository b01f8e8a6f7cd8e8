//! An ordinary tiny_http server, on a Unix socket that no other user can reach.

use super::{checks::Headers, discovery::is_gone, pool::Pool, responder::Responder, secret::random_hex};
use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tiny_http::Request;

/// The header in which the guard says which of its connections a request came on.
pub const CONNECTION_NUMBER: &str = "Ambient-Connection";
/// Not `TMPDIR`: a socket's path must be short, and the next launch must find what a crash left.
const PARENT: &str = "/tmp";
const PREFIX: &str = "ambient-context.";
const SOCKET: &str = "socket";

pub struct Server {
    tiny_http: Arc<tiny_http::Server>,
    workers: Arc<Pool<Request>>,
    /// Dropped last, because tiny_http stops by connecting to its own socket.
    folder: PrivateFolder,
}

impl Server {
    pub fn start(responder: Arc<Responder>) -> io::Result<Self> {
        let folder = PrivateFolder::create()?;
        folder.remove_abandoned_ones();
        let socket = folder.path.join(SOCKET);
        // tiny_http panics if no thread can be had.
        let started = std::panic::catch_unwind(|| tiny_http::Server::http_unix(&socket));
        let tiny_http = Arc::new(started.or(Err(ErrorKind::OutOfMemory))?.map_err(io::Error::other)?);
        fs::set_permissions(&socket, Permissions::from_mode(0o600))?;

        let requests = tiny_http.clone();
        let workers = Pool::start(Box::new(move || requests.recv().ok()), move |request| answer(&responder, request))?;
        Ok(Self { tiny_http, workers, folder })
    }

    pub fn connect(&self) -> io::Result<UnixStream> {
        // If our folder has been deleted, another user may have made one of the same name.
        if !self.folder.has_same_owner_as(&self.folder.path) {
            return Err(ErrorKind::NotFound.into());
        }
        UnixStream::connect(self.folder.path.join(SOCKET))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.tiny_http.unblock();
        self.workers.stop();
    }
}

fn answer(responder: &Responder, mut request: Request) {
    let (method, headers) = (request.method().clone(), request.headers().to_vec());
    let headers: Vec<_> =
        headers.iter().map(|header| (header.field.as_str().as_str(), header.value.as_str())).collect();
    let headers = Headers(&headers);
    let caller = responder.callers.caller_for(headers.first(CONNECTION_NUMBER).unwrap_or_default());
    let response = responder.respond_to(&caller, method.as_str(), headers, request.as_reader());
    // `request.respond` would hold back a watch's events until its end. An error means that the host has left.
    let _ = response.write_http(request.into_writer());
}

/// A folder for the socket. Dropping it removes both.
struct PrivateFolder {
    path: PathBuf,
    owner: u32,
}

impl PrivateFolder {
    fn create() -> io::Result<Self> {
        let path = Path::new(PARENT).join(format!("{PREFIX}{}.{}", std::process::id(), random_hex::<8>()?));
        DirBuilder::new().mode(0o700).create(&path)?;
        let folder = Self { owner: fs::metadata(&path)?.uid(), path };
        fs::set_permissions(&folder.path, Permissions::from_mode(0o700))?;
        Ok(folder)
    }

    fn has_same_owner_as(&self, path: &Path) -> bool {
        fs::symlink_metadata(path).is_ok_and(|folder| folder.is_dir() && folder.uid() == self.owner)
    }

    /// Removes the folders that this user's providers have left by crashing.
    fn remove_abandoned_ones(&self) {
        for entry in fs::read_dir(PARENT).into_iter().flatten().flatten() {
            let path = entry.path();
            // A pid that we cannot see may be running in another pid namespace, but then its socket answers.
            if pid_in_name(&entry.file_name().to_string_lossy()).is_some_and(is_gone)
                && self.has_same_owner_as(&path)
                && UnixStream::connect(path.join(SOCKET)).is_err()
            {
                drop(Self { path, owner: self.owner });
            }
        }
    }
}

fn pid_in_name(folder: &str) -> Option<u32> {
    folder.strip_prefix(PREFIX)?.split_once('.')?.0.parse().ok()
}

impl Drop for PrivateFolder {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.path.join(SOCKET));
        let _ = fs::remove_dir(&self.path);
    }
}
