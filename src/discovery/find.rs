//! Step 2: from a process to the descriptors that may answer for it. Nothing here deletes a file.

use super::{app::Process, descriptor::Descriptor, folder::Folder, ignored::Ignored, name::Name};
use super::{file::is_locked, process::is_gone, profile};
use std::{io, path::PathBuf};

const MAX_HELPERS: usize = 16;

/// A file, and the descriptor in it or the check that it fails.
pub type Verdict = (PathBuf, Result<Descriptor, Ignored>);

impl Folder {
    /// The app's own descriptor or, if it has none, its helpers'. The list is never empty.
    pub fn find(&self, pid: u32) -> Result<Vec<Descriptor>, Ignored> {
        let app = Process::of(pid)?;
        self.check()?;
        // Looked up by name, so that other files in the folder cost nothing.
        if self.has_own_descriptor(&app) {
            return Ok(vec![self.check_file(&Name { app, helper: None })?]);
        }
        self.find_helpers(app)
    }

    /// R8.11: called only if no file has the app's own name.
    fn find_helpers(&self, app: Process) -> Result<Vec<Descriptor>, Ignored> {
        let mut helpers = Vec::new();
        let mut failures = Vec::new();
        for file in self.file_names()? {
            let Some(name) = Name::parse(&file).filter(|name| name.app.pid == app.pid) else { continue };
            match self.check_file(&name) {
                Ok(helper) => helpers.push(helper),
                Err(ignored) => failures.push(ignored),
            }
        }
        if helpers.is_empty() {
            return Err(
                Ignored::most_telling(failures).unwrap_or(Ignored::NoDescriptor { app, folder: self.path().into() })
            );
        }
        helpers.truncate(MAX_HELPERS);
        Ok(helpers)
    }

    /// Every file in the folder, put through steps 2 and 3. No provider is sent anything (R9.10).
    pub fn survey(&self) -> Result<Vec<Verdict>, Ignored> {
        let check = |file: &str| {
            let descriptor = self.check_file(&Name::parse(file).ok_or(Ignored::FileName)?)?;
            descriptor.check_endpoint()?;
            Ok(descriptor)
        };
        Ok(self.file_names()?.iter().map(|file| (self.path().join(file), check(file))).collect())
    }

    /// Step 2 again for one provider: its descriptor as it is now, which may be a later run's.
    pub(crate) fn find_again(&self, descriptor: &Descriptor) -> Result<Descriptor, Ignored> {
        self.check()?;
        self.check_file(&descriptor.name())
    }

    fn has_own_descriptor(&self, app: &Process) -> bool {
        self.path().join(Name { app: app.clone(), helper: None }.to_string()).symlink_metadata().is_ok()
    }

    /// R8.10 for every file, and R8.11 for a helper's.
    pub(super) fn check_file(&self, name: &Name) -> Result<Descriptor, Ignored> {
        let descriptor = self.load(name)?;
        if descriptor.name() != *name {
            return Err(Ignored::Misnamed(descriptor.name().to_string()));
        }
        if is_gone(descriptor.pid) {
            // R8.7: only a running provider holds the lock.
            return Err(match is_locked(&self.path().join(name.to_string())) {
                true => Ignored::Uninspectable(descriptor.pid, io::Error::other("it is in another pid namespace")),
                false => Ignored::Gone(descriptor.pid),
            });
        }
        let running = Process::of(name.app.pid)?;
        if running != name.app {
            return Err(Ignored::OtherApp { claimed: name.app.id.clone(), running });
        }
        if let Some(helper) = name.helper {
            // No process is its own parent, so this also refuses an app that poses as its own helper.
            if profile::parent(helper).map_err(|error| Ignored::Uninspectable(helper, error))? != running.pid {
                return Err(Ignored::NotChild { helper, app: running.pid });
            }
            if self.has_own_descriptor(&running) {
                return Err(Ignored::HasOwnDescriptor(running.pid));
            }
        }
        Ok(descriptor)
    }
}
