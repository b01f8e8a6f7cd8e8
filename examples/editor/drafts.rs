//! Drafts: text that a session proposes to add to a file.
//!
//! They are kept in the project, so they outlive the editor. Each is a JSON file in `.drafts`, named by
//! its number. An accepted one is emptied and not removed, so that its number never names another.

use ambient_context::SourceError;
use serde::{Deserialize, Serialize};
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::{fmt, io::ErrorKind};

#[derive(Serialize, Deserialize)]
pub struct Draft {
    pub session: String,
    pub file: String,
    pub text: String,
}

/// A project's `.drafts` folder.
pub struct Drafts(PathBuf);

impl Drafts {
    pub fn of(project: &Path) -> Result<Self, SourceError> {
        let folder = project.join(".drafts");
        // A project may come from anyone, and a link would have us read and write outside it.
        if folder.is_symlink() {
            return Err(".drafts is a symlink, and the editor follows none".into());
        }
        Ok(Self(folder))
    }

    fn path(&self, number: u64) -> PathBuf {
        self.0.join(number.to_string())
    }

    /// The drafts that have not been accepted, in order. One that is damaged is listed with the cause.
    pub fn all(&self) -> Vec<(u64, Result<Draft, SourceError>)> {
        let mut numbers: Vec<u64> = plain_files(&self.0).iter().filter_map(|name| name.parse().ok()).collect();
        numbers.retain(|&number| self.is_waiting(number));
        numbers.sort();
        numbers.into_iter().map(|number| (number, self.get(number))).collect()
    }

    fn is_waiting(&self, number: u64) -> bool {
        self.path(number).symlink_metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
    }

    pub fn get(&self, number: u64) -> Result<Draft, SourceError> {
        if !self.is_waiting(number) {
            return Err(format!("no draft {number}").into());
        }
        Ok(serde_json::from_slice(&fs::read(self.path(number))?)?)
    }

    /// Stores a draft where only the user can read it, and returns its number.
    pub fn add(&self, draft: &Draft) -> Result<u64, SourceError> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
        let mut number = 1;
        let file = loop {
            match File::options().write(true).create_new(true).mode(0o600).open(self.path(number)) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
                opened => break opened?,
            }
        };
        append_whole(&file, &serde_json::to_vec(draft)?)?;
        Ok(number)
    }

    /// Adds the draft's lines to the file at `path`, with that file's line endings, and returns what was
    /// added. After an error, the file is as it was and the draft is kept.
    pub fn accept(&self, number: u64, draft: &Draft, path: &Path) -> Result<String, SourceError> {
        let before = fs::read_to_string(path)?;
        let before = before.trim_prefix('\u{feff}');
        let newline = if before.contains("\r\n") { "\r\n" } else { "\n" };
        let mut added = String::new();
        if !before.is_empty() && !before.ends_with('\n') {
            added += newline;
        }
        for line in draft.text.lines() {
            added.extend([line, newline]);
        }

        // Opened first, so that a draft which cannot be emptied is not added either.
        let stored = File::options().write(true).open(self.path(number))?;
        // Appending in place keeps the file's owner, mode and links.
        append_whole(&File::options().append(true).open(path)?, added.as_bytes())?;
        stored.set_len(0)?;
        Ok(added)
    }
}

/// Appends all of `bytes` and has them reach the disk, or else leaves the file as it was.
fn append_whole(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    let length = file.metadata()?.len();
    let outcome = match file.write(bytes) {
        Ok(written) if written < bytes.len() => Err(ErrorKind::StorageFull.into()),
        Ok(_) => file.sync_all(),
        Err(error) => Err(error),
    };
    if outcome.is_err() {
        file.set_len(length)?;
    }
    outcome
}

/// The names of a folder's regular files that are not hidden, in order.
pub fn plain_files(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    let mut names: Vec<_> = files.filter_map(|file| file.file_name().into_string().ok()).collect();
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    names
}

/// The file's name and the whole text, since all of it is what the user would accept.
impl fmt::Display for Draft {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lines: Vec<_> = self.text.lines().map(visible).collect();
        write!(f, "{}: {}", visible(&self.file), lines.join("\n    | "))
    }
}

/// Spells out each character that would not show, or would steer the terminal: ESC becomes `\u{1b}`.
fn visible(line: &str) -> String {
    let mut shown = String::new();
    for c in line.chars() {
        // Rust escapes backslashes, quotes, and whatever does not print by itself.
        let is_printable = "\\\"'".contains(c) || c.escape_debug().len() == 1;
        if is_printable { shown.push(c) } else { shown.extend(c.escape_unicode()) }
    }
    shown
}
