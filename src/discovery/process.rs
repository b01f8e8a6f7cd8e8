//! What the operating system says about a process, on either platform.

use super::{app::Process, ignored::Ignored, profile};
use std::io;

impl Process {
    /// Asks the operating system (R8.18). Providers and hosts both do, so they cannot disagree.
    pub fn of(pid: u32) -> Result<Self, Ignored> {
        let id = profile::app_id(pid).map_err(|error| uninspectable(pid, error))?;
        // An id becomes part of a file name, and a bundle may claim any text as its id.
        Ok(Self { id: id.replace('/', "_"), pid })
    }
}

/// Whether no process has this pid, as far as we can see. One that we may not inspect is not gone.
pub(crate) fn is_gone(pid: u32) -> bool {
    match i32::try_from(pid) {
        Ok(pid @ 1..) => profile::is_gone(pid),
        _ => true,
    }
}

/// Why a question about a process failed with `error`.
pub(super) fn uninspectable(pid: u32, error: io::Error) -> Ignored {
    if is_gone(pid) { Ignored::Gone(pid) } else { Ignored::Uninspectable(pid, error) }
}
