//! R8.1, R8.3: what a descriptor's file is called.

use super::app::Process;
use std::fmt;

/// A descriptor's file name: `<app>.<pid>.json`, or a helper's `<app>.<pid>.for.<helper>.json`.
#[derive(PartialEq)]
pub(super) struct Name {
    pub app: Process,
    pub helper: Option<u32>,
}

impl Name {
    /// Reads from the right, since an app's id may itself hold dots and digits.
    pub fn parse(file_name: &str) -> Option<Self> {
        let process = |text: &str| {
            let (id, pid) = text.rsplit_once('.')?;
            Some(Process { id: id.into(), pid: number(pid)? })
        };
        let last = process(file_name.strip_suffix(".json")?)?;
        Some(match last.id.strip_suffix(".for").and_then(process) {
            Some(app) => Self { app, helper: Some(last.pid) },
            None => Self { app: last, helper: None },
        })
    }

    /// The process that wrote the file.
    pub fn provider(&self) -> u32 {
        self.helper.unwrap_or(self.app.pid)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Process { id, pid } = &self.app;
        match self.helper {
            Some(helper) => write!(f, "{id}.{pid}.for.{helper}.json"),
            None => write!(f, "{id}.{pid}.json"),
        }
    }
}

/// A number in its one plain spelling: no sign, no leading zero.
pub(super) fn number<T: std::str::FromStr + ToString>(text: &str) -> Option<T> {
    text.parse().ok().filter(|number: &T| number.to_string() == text)
}
