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

mod app;
mod descriptor;
mod favicon;
mod file;
mod find;
mod folder;
mod ignored;
mod name;
mod process;
#[allow(unsafe_code)]
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod profile;
mod program;
mod publish;
mod rank;
mod utc;

pub use app::{App, Process};
pub use descriptor::{Descriptor, Endpoint};
pub use favicon::Favicon;
pub use find::Verdict;
pub use folder::Folder;
pub use ignored::Ignored;
pub(crate) use process::is_gone;
pub use profile::front_app;
pub use publish::Publication;
pub(crate) use rank::Ranking;

use super::versioning;
