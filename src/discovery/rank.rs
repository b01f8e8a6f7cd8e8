//! R8.24: ranking the providers by their last use. No provider is sent anything.

use super::descriptor::{Descriptor, USED};
use super::file::read_plain_file;
use super::folder::{Folder, MAX_DESCRIPTOR};
use super::{ignored::Ignored, name::Name, process::is_gone, versioning};
use serde_json::Value;
use std::{cmp::Reverse, time::SystemTime};

/// The running providers, as descriptors or as something made of them.
pub(crate) struct Ranking<T> {
    /// The one that was used last comes first. Those that have reported no use come at the end.
    pub running: Vec<T>,
    /// If an app that fails step 2 was used later than all of those, why it cannot be read.
    pub unusable_last: Option<Ignored>,
}

impl Folder {
    pub(crate) fn rank(&self) -> Result<Ranking<Descriptor>, Ignored> {
        let mut running = Vec::new();
        let mut unusable = Vec::new();
        for name in self.file_names()?.iter().filter_map(|file| Name::parse(file)) {
            match self.check_file(&name) {
                // One that was used keeps its place even if it fails step 3, so that no older app is read instead.
                Ok(app) if app.last_used().is_some() || app.check_endpoint().is_ok() => running.push(app),
                Ok(_) => {}
                // These files answer for no running app.
                Err(Ignored::OtherApp { .. } | Ignored::NotChild { .. } | Ignored::HasOwnDescriptor(_)) => {}
                Err(_) if is_gone(name.provider()) || is_gone(name.app.pid) => {}
                Err(why) => unusable.extend(self.claimed_use(&name).map(|time| (time, name.app, why))),
            }
        }
        running.sort_by_key(|app| Reverse(app.last_used()));

        let latest_usable = running.first().and_then(Descriptor::last_used);
        let unusable_last = match unusable.into_iter().max_by_key(|(time, ..)| *time) {
            Some((time, app, why)) if Some(time) > latest_usable => Some(Ignored::LastUsed(app, why.into())),
            _ => None,
        };
        Ok(Ranking { running, unusable_last })
    }

    /// The time of last use in a file that has failed a check. It is trusted only to refuse a read.
    fn claimed_use(&self, name: &Name) -> Option<SystemTime> {
        let (file, json) = read_plain_file(&self.path().join(name.to_string()), MAX_DESCRIPTOR).ok()?;
        let fields: Value = versioning::from_json(json).ok()?;
        file.modified().ok().filter(|_| fields[USED] == true)
    }
}
