//! Every check of section 8 that can fail, and what to do about it.

use super::{app::Process, versioning};
use std::{fmt, io, path::PathBuf};

/// Why an app, a folder or a descriptor cannot be used. `Display` names the check, and then the
/// remedy. It never shows a token, and it escapes text that other programs chose.
#[allow(missing_docs)]
#[derive(Debug)]
#[non_exhaustive]
pub enum Ignored {
    /// Step 1: the system does not say which app is in front.
    NoFrontApp(String),
    /// No running provider has reported a use.
    NoLastUse,
    /// The app that was used last fails this check.
    LastUsed(Process, Box<Ignored>),
    /// There is no home folder for the descriptor folder to be in.
    NoHome,
    /// The app is not a provider.
    NoDescriptor { app: Process, folder: PathBuf },
    /// The folder or file cannot be read or written, or is not a small regular file.
    Io(PathBuf, io::Error),
    /// The folder or file is another user's.
    NotOurs { path: PathBuf, mode: u32, owner: u32 },
    /// Other users can get at the folder or file.
    OpenToOthers { path: PathBuf, mode: u32, should_be: u32 },
    /// The file is not named as descriptors are.
    FileName,
    /// The file does not hold a descriptor.
    Malformed(versioning::Malformed),
    /// The provider speaks this version, which we do not.
    Version(String),
    /// The file's contents call for this other name.
    Misnamed(String),
    /// This process has ended.
    Gone(u32),
    /// The system will not tell us about this process.
    Uninspectable(u32, io::Error),
    /// The pid belongs to another program than the descriptor says.
    OtherApp { claimed: String, running: Process },
    /// The app did not start this helper.
    NotChild { helper: u32, app: u32 },
    /// This process has a descriptor of its own, so its helpers do not count.
    HasOwnDescriptor(u32),
    /// Step 3: the endpoint is not a plain address on 127.0.0.1.
    Endpoint,
    /// The token cannot stand in a header.
    Token,
    /// Step 3: the named process is not the one that listens on the port.
    NotListening { pid: u32, port: u16 },
    /// A provider with this app id and pid is running: in this process, or in another pid namespace.
    AlreadyPublished(PathBuf),
}

impl Ignored {
    /// The failure to show, of several. A file that a crash left behind says the least.
    pub(crate) fn most_telling(failures: impl IntoIterator<Item = Self>) -> Option<Self> {
        failures.into_iter().min_by_key(|why| matches!(why, Self::Gone(_)))
    }

    /// The check that failed.
    pub fn check(&self) -> String {
        match self {
            Self::NoFrontApp(why) => format!("cannot tell which app is in front: {why}"),
            Self::NoLastUse => "no running app has reported a use".into(),
            Self::LastUsed(Process { id, pid }, why) => {
                format!("{id:?} (pid {pid}) was used last, but {}", why.check())
            }
            Self::NoHome => "there is no home folder".into(),
            Self::NoDescriptor { app, folder } => {
                format!("{:?} (pid {}) is not a provider: it has no descriptor in {folder:?}", app.id, app.pid)
            }
            Self::Io(path, error) => format!("cannot use {path:?}: {error}"),
            Self::NotOurs { path, mode, owner } => format!("{path:?} (mode {mode:04o}) belongs to user {owner}"),
            Self::OpenToOthers { path, mode, .. } => format!("{path:?} is open to other users (mode {mode:04o})"),
            Self::FileName => "the file is not named <app id>.<pid>.json".into(),
            Self::Malformed(why) => format!("the descriptor is not valid JSON of the right shape: {why}"),
            Self::Version(version) => format!("the provider speaks protocol version {version:?}, not 0.2.x"),
            Self::Misnamed(name) => format!("the descriptor does not match its file name, which should be {name:?}"),
            Self::Gone(pid) => format!("process {pid} is not running"),
            Self::Uninspectable(pid, error) => format!("cannot inspect process {pid}: {error}"),
            Self::OtherApp { claimed, running: Process { id, pid } } => {
                format!("pid {pid} belongs to the app {id:?}, not to {claimed:?} as the descriptor says")
            }
            Self::NotChild { helper, app } => format!("process {app} is not the direct parent of helper {helper}"),
            Self::HasOwnDescriptor(pid) => format!("process {pid} has its own descriptor, which outranks a helper's"),
            Self::Endpoint => "the endpoint is not http://127.0.0.1:<port>/<path> with no query or fragment".into(),
            Self::Token => "the token is empty, or not printable ASCII".into(),
            Self::NotListening { pid, port } => format!("process {pid} is not the one listening on port {port}"),
            Self::AlreadyPublished(path) => format!("a running provider has already published {path:?}"),
        }
    }

    /// What the user can do about it.
    pub fn remedy(&self) -> String {
        match self {
            Self::LastUsed(_, why) => return why.remedy(),
            Self::OpenToOthers { should_be, .. } => return format!("run chmod {should_be:o} on it"),
            // R8.20
            Self::NoFrontApp(_) => "pass the app's pid",
            Self::NoLastUse => "do something in the app with sharing on, or pass its pid",
            Self::NoHome => "set HOME or AMBIENT_CONTEXT_DIR",
            Self::NoDescriptor { .. } => "turn sharing on in the app, if it has that; for a helper, name its parent",
            Self::Io(_, error) if error.kind() != io::ErrorKind::InvalidData => "check the path and its permissions",
            Self::NotOurs { .. } => "chown it, remove it, or set AMBIENT_CONTEXT_DIR to a folder of your own",
            Self::Io(..) | Self::FileName | Self::OtherApp { .. } => "remove the file",
            Self::Version(_) => "update the app or this host, whichever is older",
            Self::Gone(_) => "start the app again; prune removes any file that it left",
            Self::Uninspectable(..) => "run as the app's user, outside any sandbox or container",
            Self::NotChild { .. } => "have the app start the helper itself, with no shell between them",
            Self::HasOwnDescriptor(_) | Self::AlreadyPublished(_) => "stop one of the two providers",
            // Without that module, the kernel answers as if nobody listened.
            Self::NotListening { .. } if cfg!(target_os = "linux") => {
                "restart the app; if this happens with every app, load the kernel module tcp_diag"
            }
            Self::Malformed(_) | Self::Misnamed(_) | Self::Endpoint | Self::Token | Self::NotListening { .. } => {
                "remove the file and restart the app; if it happens again, tell the app's makers"
            }
        }
        .into()
    }
}

impl fmt::Display for Ignored {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} (remedy: {})", self.check(), self.remedy())
    }
}

impl std::error::Error for Ignored {}
