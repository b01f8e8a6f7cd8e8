//! A provider's side: writing the descriptor, keeping it there, and removing it.

use super::folder::{MAX_DESCRIPTOR, UNFINISHED, open_plain_file};
use super::{Descriptor, Folder, Ignored};
use serde_json::Value;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

/// The files that this process has published. Its providers share a pid, and so would share a name.
static PUBLISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A published descriptor. Dropping it removes the file for good.
pub struct Publication {
    path: PathBuf,
    /// `None` once withdrawn. The lock keeps a heartbeat from writing after that.
    file: Arc<Mutex<Option<Published>>>,
    _heartbeat: mpsc::Sender<()>,
}

struct Published {
    folder: Folder,
    path: PathBuf,
    descriptor: Descriptor,
    written: bool,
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
        let path = self.path().join(name.to_string());
        self.prune_where(|left| left.app.id == name.app.id)?;

        let mut published = lock(&PUBLISHED);
        if published.contains(&path) {
            return Err(Ignored::AlreadyPublished(path));
        }
        let mut file = Published { folder: self.clone(), path: path.clone(), descriptor, written: false };
        file.write()?;
        published.push(path.clone());
        drop(published);

        let (file, (sender, stop)) = (Arc::new(Mutex::new(Some(file))), mpsc::channel());
        let publication = Publication { path, file: file.clone(), _heartbeat: sender };
        let beat = move || {
            while stop.recv_timeout(heartbeat) == Err(RecvTimeoutError::Timeout) {
                lock(&file).iter_mut().for_each(Published::beat);
            }
        };
        let thread = std::thread::Builder::new().name("ambient-heartbeat".into());
        thread.spawn(beat).map_err(|error| Ignored::Io(publication.path.clone(), error))?;
        Ok(publication)
    }
}

impl Publication {
    /// The descriptor's file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Sets a field of an extension. If the file cannot be written now, the heartbeat tries again.
    pub(crate) fn set(&self, field: &str, value: Value) {
        if let Some(file) = &mut *lock(&self.file)
            && file.descriptor.extensions.insert(field.into(), value.clone()) != Some(value)
        {
            let _ = file.write();
        }
    }
}

impl Drop for Publication {
    fn drop(&mut self) {
        lock(&self.file).take();
        let _ = fs::remove_file(&self.path);
        lock(&PUBLISHED).retain(|path| *path != self.path);
    }
}

impl Published {
    /// R8.1, R8.4: private from its first byte, and whole when it appears.
    fn write(&mut self) -> Result<(), Ignored> {
        self.written = false;
        self.folder.create()?;
        let unfinished = self.folder.path().join(format!("{}{UNFINISHED}", self.descriptor.name()));
        let _ = fs::remove_file(&unfinished);
        let write = || {
            let json = self.descriptor.to_json()?;
            if json.len() as u64 > MAX_DESCRIPTOR {
                return Err(io::Error::new(ErrorKind::InvalidInput, "the descriptor would pass its limit of 64 KiB"));
            }
            let mut file = File::options().write(true).create_new(true).mode(0o600).open(&unfinished)?;
            file.set_permissions(Permissions::from_mode(0o600))?;
            file.write_all(json.as_bytes())?;
            fs::rename(&unfinished, &self.path)
        };
        write().map_err(|error| {
            let _ = fs::remove_file(&unfinished);
            Ignored::Io(self.path.clone(), error)
        })?;
        self.written = true;
        Ok(())
    }

    /// R8.6. A failure has nobody to go to, and the next beat tries again.
    fn beat(&mut self) {
        if self.descriptor.r#for.as_ref().is_some_and(|app| app.pid != std::os::unix::process::parent_id()) {
            let _ = fs::remove_file(&self.path);
        } else if !self.written || self.touch().is_err() {
            let _ = self.write();
        }
    }

    fn touch(&self) -> io::Result<()> {
        open_plain_file(&self.path)?.1.set_modified(SystemTime::now())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
