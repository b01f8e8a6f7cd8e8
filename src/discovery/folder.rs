//! The descriptor folder, and keeping it and its files to the user.

use super::descriptor::{Descriptor, Name};
use super::{Ignored, is_gone, is_ours, profile};
use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

pub(super) const MAX_DESCRIPTOR: u64 = 64 << 10;
/// What a descriptor's name ends in until it is whole.
pub(super) const UNFINISHED: &str = ".tmp";

/// Where descriptors are kept.
#[derive(Clone, Debug)]
pub struct Folder {
    path: PathBuf,
    why: &'static str,
}

impl Folder {
    /// `AMBIENT_CONTEXT_DIR` if it is set, and otherwise the profile's folder (R8.19).
    pub fn standard() -> Result<Self, Ignored> {
        if let Some(path) = std::env::var_os("AMBIENT_CONTEXT_DIR").filter(|path| !path.is_empty()) {
            return Ok(Self { why: "set by AMBIENT_CONTEXT_DIR", ..Self::at(path) });
        }
        let home = std::env::home_dir().filter(|home| home.is_absolute()).ok_or(Ignored::NoHome)?;
        Ok(Self { path: home.join(profile::FOLDER), why: "this platform's default" })
    }

    /// A folder of the caller's choosing. The other side has to choose the same.
    pub fn at(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        Self { path: std::path::absolute(path).unwrap_or_else(|_| path.into()), why: "chosen by the program" }
    }

    /// Its path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Why it is this folder and no other, for a person.
    pub fn why(&self) -> &str {
        self.why
    }

    /// Removes what providers that are provably gone have left, and returns the paths (R8.7).
    pub fn prune(&self) -> Result<Vec<PathBuf>, Ignored> {
        self.prune_where(|_| true)
    }

    pub(super) fn prune_where(&self, ours: impl Fn(&Name) -> bool) -> Result<Vec<PathBuf>, Ignored> {
        let stale = |file: &String| {
            let name = Name::parse(file.strip_suffix(UNFINISHED).unwrap_or(file));
            name.is_some_and(|name| ours(&name) && is_gone(name.provider()))
        };
        let mut paths: Vec<_> = self.file_names()?.into_iter().filter(stale).map(|f| self.path.join(f)).collect();
        paths.retain(|path| fs::remove_file(path).is_ok());
        Ok(paths)
    }

    /// Refuses a folder that is not private (R8.8). One that is missing is as good as empty.
    pub(super) fn check(&self) -> Result<(), Ignored> {
        match fs::metadata(&self.path) {
            Ok(folder) if folder.is_dir() => private(&self.path, &folder),
            Ok(_) => Err(Ignored::Io(self.path.clone(), ErrorKind::NotADirectory.into())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            Err(error) => Err(Ignored::Io(self.path.clone(), error)),
        }
    }

    /// Creates what is missing of the path, as 0700 whatever the umask. What exists keeps its mode.
    pub(super) fn create(&self) -> Result<(), Ignored> {
        let missing: Vec<_> = self.path.ancestors().take_while(|path| !path.exists()).collect();
        for path in missing.into_iter().rev() {
            match DirBuilder::new().mode(0o700).create(path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
                created => created.and_then(|()| fs::set_permissions(path, Permissions::from_mode(0o700))),
            }
            .map_err(|error| Ignored::Io(path.into(), error))?;
        }
        self.check()
    }

    pub(super) fn file_names(&self) -> Result<Vec<String>, Ignored> {
        self.check()?;
        let entries = match fs::read_dir(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(|error| Ignored::Io(self.path.clone(), error))?,
        };
        let mut names: Vec<String> = entries.flatten().map(|e| e.file_name().to_string_lossy().into()).collect();
        names.sort_unstable();
        Ok(names)
    }

    /// Reads one file of a folder that has passed [`Folder::check`] (R8.8, R8.9).
    pub(super) fn load(&self, name: &Name) -> Result<Descriptor, Ignored> {
        let path = self.path.join(name.to_string());
        let unreadable = |error: io::Error| match fs::symlink_metadata(&path).map(|file| private(&path, &file)) {
            // Someone else's file cannot be opened, and whose it is says more than "permission denied".
            Ok(Err(not_private)) if error.kind() == ErrorKind::PermissionDenied => not_private,
            _ => Ignored::Io(path.clone(), error),
        };
        let (metadata, json) = read_plain_file(&path, MAX_DESCRIPTOR).map_err(unreadable)?;
        private(&path, &metadata)?;
        Descriptor::from_json(json)
    }
}

fn private(path: &Path, file: &Metadata) -> Result<(), Ignored> {
    let (path, mode) = (path.into(), file.mode() & 0o7777);
    if !is_ours(file) {
        Err(Ignored::NotOurs { path, mode, owner: file.uid() })
    } else if mode & 0o077 != 0 {
        Err(Ignored::OpenToOthers { path, mode, should_be: if file.is_dir() { 0o700 } else { 0o600 } })
    } else {
        Ok(())
    }
}

/// Opens a regular file. It follows no link and never waits on a FIFO.
pub(super) fn open_plain_file(path: &Path) -> io::Result<(Metadata, File)> {
    let opened = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path);
    let metadata = opened.as_ref().map_or_else(|_| fs::symlink_metadata(path), File::metadata)?;
    if !metadata.is_file() {
        let kind = if metadata.is_symlink() {
            "a symlink"
        } else if metadata.is_dir() {
            "a folder"
        } else {
            "a FIFO, socket or device"
        };
        let mode = metadata.mode() & 0o7777;
        return Err(io::Error::new(ErrorKind::InvalidData, format!("{kind} (mode {mode:04o}), not a regular file")));
    }
    Ok((metadata, opened?))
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
