//! A.6, RA.21: the advisory lock that tells an instance when another has its project open.

use std::fs::{File, TryLockError};
use std::{io, path::Path};

/// A claim on a project. The kernel holds it, so it sees through symlinks, writes nothing and dies
/// with its holder.
///
/// ```
/// use ambient_context::consent::ProjectLock;
///
/// let first = ProjectLock::take(env!("CARGO_MANIFEST_DIR"))?;
/// let second = ProjectLock::take(env!("CARGO_MANIFEST_DIR"))?;
/// assert!(second.contested()); // warn the user, who may go on
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct ProjectLock {
    file: File,
    contested: bool,
    /// The process that took it.
    owner: u32,
}

impl ProjectLock {
    /// Claims a project's folder, or a file that is not replaced when it is saved. It waits 20 ms at most.
    pub fn take(project: impl AsRef<Path>) -> io::Result<Self> {
        let file = File::open(project)?;
        // The exclusive lock is only a test. Every opener ends with a shared lock, so a third is warned
        // even after the first has left.
        let mut contested = !taken(file.try_lock())?;
        for _ in 0..20 {
            if taken(file.try_lock_shared())? {
                break;
            }
            // Another opener is between its two steps.
            contested = true;
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        Ok(Self { file, contested, owner: std::process::id() })
    }

    /// Whether someone else had the project open when this claim was made.
    pub fn contested(&self) -> bool {
        self.contested
    }
}

fn taken(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

impl Drop for ProjectLock {
    /// Closing is not enough while a child that is being started holds a copy of the descriptor.
    fn drop(&mut self) {
        // A forked child shares the lock with its parent, and so leaves it alone.
        if self.owner == std::process::id() {
            let _ = self.file.unlock();
        }
    }
}
