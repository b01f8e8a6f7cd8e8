//! A provider's side: writing the descriptor, keeping it there, and removing it.

use super::descriptor::{Descriptor, USED};
use super::folder::{Folder, MAX_DESCRIPTOR, UNFINISHED};
use super::{file::is_locked, ignored::Ignored};
use serde_json::Value;
use std::fs::{self, File, FileTimes, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

/// A published descriptor. Dropping it removes the file for good.
pub struct Publication {
    path: PathBuf,
    /// `None` once withdrawn. The lock keeps a heartbeat from writing after that.
    published: Arc<Mutex<Option<Published>>>,
    /// The process that published it.
    owner: u32,
    /// Dropping it ends the heartbeat's thread.
    heartbeat: Option<mpsc::Sender<()>>,
}

struct Published {
    folder: Folder,
    path: PathBuf,
    descriptor: Descriptor,
    /// The file that was written last. It stays open, to hold its lock (R8.7).
    file: Option<File>,
    /// The descriptor has changed since then.
    outdated: bool,
    last_use: Option<SystemTime>,
}

impl Folder {
    /// Clears what earlier runs of this app left, and publishes `descriptor`. Its listener must be up.
    ///
    /// ```no_run
    /// # use ambient_context::discovery::{Descriptor, Folder, Ignored};
    /// # let (instance, token) = ("", "");
    /// let descriptor = Descriptor::new("Notes", "1.0", instance, "http://127.0.0.1:50412/mcp", token)?;
    /// let publication = Folder::standard()?.publish(descriptor, std::time::Duration::from_secs(15))?;
    /// # Ok::<(), Ignored>(())
    /// ```
    pub fn publish(&self, descriptor: Descriptor, heartbeat: Duration) -> Result<Publication, Ignored> {
        let name = descriptor.name();
        // R8.7
        self.prune_where(|left| left.app.id == name.app.id)?;

        let path = self.path().join(name.to_string());
        let mut published = Published {
            folder: self.clone(),
            path: path.clone(),
            descriptor,
            file: None,
            outdated: true,
            last_use: None,
        };
        published.write()?;
        let published = Arc::new(Mutex::new(Some(published)));

        let (sender, stop) = mpsc::channel();
        let publication =
            Publication { path, published: published.clone(), owner: std::process::id(), heartbeat: Some(sender) };
        let beat_until_stopped = move || {
            while stop.recv_timeout(heartbeat) == Err(RecvTimeoutError::Timeout) {
                beat(&mut lock(&published));
            }
        };
        let thread = std::thread::Builder::new().name("ambient-heartbeat".into());
        thread.spawn(beat_until_stopped).map_err(|error| Ignored::Io(publication.path.clone(), error))?;
        Ok(publication)
    }
}

impl Publication {
    /// The descriptor's file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// R8.23: records that the user has just acted in the app. It takes a few microseconds.
    pub fn used(&self) {
        if let Some(published) = &mut *lock(&self.published) {
            published.last_use = Some(SystemTime::now());
            published.set_field(USED, true.into());
            published.refresh();
        }
    }

    /// R8.23: says that uses will be reported, although there has been none yet.
    pub fn will_report_use(&self) {
        if let Some(published) = &mut *lock(&self.published) {
            published.set_field(USED, published.last_use.is_some().into());
        }
    }

    /// Sets a field of an extension.
    pub(crate) fn set_field(&self, name: &str, value: Value) {
        if let Some(published) = &mut *lock(&self.published) {
            published.set_field(name, value);
        }
    }
}

impl Drop for Publication {
    fn drop(&mut self) {
        if self.owner == std::process::id() {
            withdraw(&mut lock(&self.published));
        } else {
            // R8.5: we are a forked child. The file and the heartbeat's thread are our parent's.
            std::mem::forget(self.heartbeat.take());
        }
    }
}

fn withdraw(published: &mut Option<Published>) {
    if let Some(published) = published.take()
        && !published.name_is_taken()
    {
        let _ = fs::remove_file(&published.path);
    }
}

/// R8.6: the heartbeat. A failure has nobody to go to, and the next beat tries again.
fn beat(slot: &mut Option<Published>) {
    let Some(published) = slot else { return };
    if published.descriptor.r#for.as_ref().is_some_and(|app| app.pid != std::os::unix::process::parent_id()) {
        // R8.3: a helper's file goes when its app does.
        withdraw(slot);
    } else {
        published.refresh();
    }
}

impl Published {
    /// If the file cannot be written now, the heartbeat tries again.
    fn set_field(&mut self, name: &str, value: Value) {
        if self.descriptor.extensions.get(name) != Some(&value) {
            self.descriptor.extensions.insert(name.into(), value);
            self.outdated = true;
            let _ = self.write();
        }
    }

    /// R8.4: the file is written under another name and then renamed, so it is whole when it appears.
    fn write(&mut self) -> Result<(), Ignored> {
        // Two providers of one process have the same file name, so they take turns here.
        static WRITING: Mutex<()> = Mutex::new(());
        let _turn = lock(&WRITING);

        self.folder.create()?;
        if self.name_is_taken() {
            return Err(Ignored::AlreadyPublished(self.path.clone()));
        }
        let unfinished = self.folder.path().join(format!("{}{UNFINISHED}", self.descriptor.name()));
        let _ = fs::remove_file(&unfinished);
        match self.write_and_rename(&unfinished) {
            Ok(file) => {
                self.file = Some(file);
                self.outdated = false;
                Ok(())
            }
            Err(error) => {
                let _ = fs::remove_file(&unfinished);
                Err(Ignored::Io(self.path.clone(), error))
            }
        }
    }

    fn write_and_rename(&self, unfinished: &Path) -> io::Result<File> {
        let json = self.descriptor.to_json()?;
        if json.len() as u64 > MAX_DESCRIPTOR {
            return Err(io::Error::new(ErrorKind::InvalidInput, "the descriptor would pass its limit of 64 KiB"));
        }
        // R8.1: private from its first byte, whatever the umask.
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(unfinished)?;
        file.set_permissions(Permissions::from_mode(0o600))?;
        // On a file system that has no locks, the pid alone protects the file.
        let _ = file.lock();
        file.write_all(json.as_bytes())?;
        file.set_times(self.times())?;
        fs::rename(unfinished, &self.path)?;
        Ok(file)
    }

    /// Sets the file's times, or writes it again if it has vanished.
    fn refresh(&mut self) {
        match &self.file {
            Some(file) if !self.outdated && self.is_in_place() => _ = file.set_times(self.times()),
            _ => _ = self.write(),
        }
    }

    /// R8.23: once there has been a use, only another use moves the modification time.
    fn times(&self) -> FileTimes {
        let now = SystemTime::now();
        FileTimes::new().set_accessed(now).set_modified(self.last_use.unwrap_or(now))
    }

    /// Whether the file at our path is the one that we wrote.
    fn is_in_place(&self) -> bool {
        match (self.file.as_ref().map(File::metadata), fs::symlink_metadata(&self.path)) {
            (Some(Ok(ours)), Ok(there)) => ours.ino() == there.ino() && ours.dev() == there.dev(),
            _ => false,
        }
    }

    /// Whether the file at our path is another running provider's.
    fn name_is_taken(&self) -> bool {
        !self.is_in_place() && is_locked(&self.path)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
