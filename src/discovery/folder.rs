//! The descriptor folder: where it is, what is in it, and removing what is stale.

use super::descriptor::Descriptor;
use super::file::{check_private, is_locked, read_plain_file};
use super::{ignored::Ignored, name::Name, process::is_gone, profile};
use std::fs::{self, DirBuilder, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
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

    pub(super) fn prune_where(&self, concerns_us: impl Fn(&Name) -> bool) -> Result<Vec<PathBuf>, Ignored> {
        let mut removed = Vec::new();
        for file in self.file_names()? {
            let Some(name) = Name::parse(file.trim_suffix(UNFINISHED)) else { continue };
            let path = self.path.join(file);
            let is_stale = concerns_us(&name) && is_gone(name.provider()) && !is_locked(&path);
            if is_stale && fs::remove_file(&path).is_ok() {
                removed.push(path);
            }
        }
        Ok(removed)
    }

    /// Refuses a folder that is not private (R8.8). One that is missing is as good as empty.
    pub(super) fn check(&self) -> Result<(), Ignored> {
        match fs::metadata(&self.path) {
            Ok(folder) if folder.is_dir() => check_private(&self.path, &folder),
            Ok(_) => Err(Ignored::Io(self.path.clone(), ErrorKind::NotADirectory.into())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            Err(error) => Err(Ignored::Io(self.path.clone(), error)),
        }
    }

    /// R8.1: creates what is missing of the path, as 0700 whatever the umask. What exists keeps its mode.
    pub(super) fn create(&self) -> Result<(), Ignored> {
        let missing: Vec<_> = self.path.ancestors().take_while(|path| !path.exists()).collect();
        for path in missing.into_iter().rev() {
            let created = match DirBuilder::new().mode(0o700).create(path) {
                Ok(()) => fs::set_permissions(path, Permissions::from_mode(0o700)),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
                Err(error) => Err(error),
            };
            created.map_err(|error| Ignored::Io(path.into(), error))?;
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
        let (metadata, json) = match read_plain_file(&path, MAX_DESCRIPTOR) {
            Ok(read) => read,
            Err(error) => {
                // Someone else's file cannot be opened, and whose it is says more than "permission denied".
                if error.kind() == ErrorKind::PermissionDenied
                    && let Ok(metadata) = fs::symlink_metadata(&path)
                {
                    check_private(&path, &metadata)?;
                }
                return Err(Ignored::Io(path, error));
            }
        };
        check_private(&path, &metadata)?;
        let mut descriptor = Descriptor::from_json(json)?;
        descriptor.modified = metadata.modified().ok();
        Ok(descriptor)
    }
}
