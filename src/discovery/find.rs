//! Step 2: from a process to the descriptors that may answer for it. Nothing here deletes a file.

use super::descriptor::{Descriptor, Name, Process};
use super::{Folder, Ignored, is_gone, profile};
use std::path::PathBuf;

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
        let mut helpers = Vec::new();
        let mut why_not = None;
        let names = self.file_names()?.into_iter().filter_map(|file| Name::parse(&file));
        for name in names.filter(|name| name.app.pid == pid) {
            match self.check_file(&name) {
                Ok(helper) if helpers.len() < MAX_HELPERS => helpers.push(helper),
                Ok(_) => break,
                Err(ignored) if matches!(why_not, None | Some(Ignored::Gone(_))) => why_not = Some(ignored),
                Err(_) => {}
            }
        }
        match helpers.is_empty() {
            true => Err(why_not.unwrap_or(Ignored::NoDescriptor { app, folder: self.path().into() })),
            false => Ok(helpers),
        }
    }

    /// Every file in the folder, put through steps 2 and 3. Nothing is dialled.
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
    fn check_file(&self, name: &Name) -> Result<Descriptor, Ignored> {
        let descriptor = self.load(name)?;
        if descriptor.name() != *name {
            return Err(Ignored::Misnamed(descriptor.name().to_string()));
        }
        if is_gone(descriptor.pid) {
            return Err(Ignored::Gone(descriptor.pid));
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
