//! Section 8: how a provider announces itself, and how a host finds and checks it. No HTTP.
//!
//! Copies with `versioning`. Needs `serde`, `serde_json` and `libc`.
//!
//! ```no_run
//! use ambient_context::discovery::{Folder, front_app};
//! use std::time::Duration;
//!
//! let pid = front_app(Duration::from_millis(300))?; // step 1
//! for descriptor in Folder::standard()?.find(pid)? { // step 2
//!     let endpoint = descriptor.check_endpoint()?; // step 3
//!     println!("{} is at {}", descriptor.app.name, endpoint.url);
//! }
//! # Ok::<(), ambient_context::discovery::Ignored>(())
//! ```

mod descriptor;
mod favicon;
mod find;
mod folder;
mod ignored;
#[allow(unsafe_code)]
#[cfg(target_os = "linux")]
#[path = "linux.rs"]
mod profile;
#[allow(unsafe_code)]
#[cfg(target_os = "macos")]
#[path = "macos.rs"]
mod profile;
mod publish;
mod utc;

pub use descriptor::{App, Descriptor, Endpoint, Process};
pub use favicon::Favicon;
pub use find::Verdict;
pub use folder::Folder;
pub use ignored::Ignored;
pub use profile::front_app;
pub(crate) use profile::widen_backlog;
pub use publish::Publication;

use super::versioning;

/// Whether the process provably runs no more. One that we may not inspect is not gone.
pub(crate) fn is_gone(pid: u32) -> bool {
    i32::try_from(pid).ok().filter(|&pid| pid > 0).is_none_or(profile::is_gone)
}

/// Whether a file belongs to the user that we run as.
pub(crate) fn is_ours(file: &std::fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::uid(file) == profile::user()
}
