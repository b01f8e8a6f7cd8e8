//! R8.8, R8.9: which files can be trusted, and reading one safely.

use super::{ignored::Ignored, profile};
use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

/// R8.8: refuses a file or folder that is someone else's, or open to others.
pub(super) fn check_private(path: &Path, file: &Metadata) -> Result<(), Ignored> {
    let mode = file.mode() & 0o7777;
    if file.uid() != profile::user() {
        Err(Ignored::NotOurs { path: path.into(), mode, owner: file.uid() })
    } else if mode & 0o077 != 0 {
        Err(Ignored::OpenToOthers { path: path.into(), mode, should_be: if file.is_dir() { 0o700 } else { 0o600 } })
    } else {
        Ok(())
    }
}

/// R8.9: opens a regular file. It follows no link, and never waits on a FIFO.
fn open_plain_file(path: &Path) -> io::Result<(Metadata, File)> {
    let opened = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path);
    let metadata = match &opened {
        Ok(file) => file.metadata()?,
        Err(_) => fs::symlink_metadata(path)?,
    };
    if metadata.is_file() {
        return Ok((metadata, opened?));
    }
    let kind = if metadata.is_symlink() {
        "a symlink"
    } else if metadata.is_dir() {
        "a folder"
    } else {
        "a FIFO, socket or device"
    };
    let mode = metadata.mode() & 0o7777;
    Err(io::Error::new(ErrorKind::InvalidData, format!("{kind} (mode {mode:04o}), not a regular file")))
}

/// Reads a regular file of at most `limit` bytes.
pub(super) fn read_plain_file(path: &Path, limit: u64) -> io::Result<(Metadata, Vec<u8>)> {
    let (metadata, file) = open_plain_file(path)?;
    if metadata.len() > limit {
        return Err(io::Error::new(ErrorKind::InvalidData, format!("larger than the limit of {} KiB", limit >> 10)));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok((metadata, bytes))
}

/// R8.7: whether a running provider holds the lock on this file. Unlike a pid, a lock can be seen
/// from every pid namespace.
pub(super) fn is_locked(path: &Path) -> bool {
    open_plain_file(path).is_ok_and(|(_, file)| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
