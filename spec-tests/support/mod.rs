//! What the sections share. Wire tests speak through raw sockets and literal JSON, so that the
//! library's types are never on both ends.

mod app;
mod checking;
mod incoming;
mod mock;
mod process;
pub mod responses;
mod watching;
mod wire;

pub use {app::*, checking::*, incoming::*, mock::*, process::*, watching::*, wire::*};

use serde_json::Value;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{fs, io::Write};

pub const SPEC: &str = include_str!("../../SPEC.md");
/// How long a test waits for an event before it fails. No passing test depends on it.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// One of SPEC.md's named examples.
#[track_caller]
pub fn example(name: &str) -> Value {
    let (_, rest) = SPEC.split_once(&format!("```json {name}\n")).expect("SPEC.md has an example of that name");
    serde_json::from_str(rest.split_once("```").unwrap().0).unwrap()
}

/// Waits for a state that no event announces.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Holds that a time limit which began at `started` has just run out. The system's timers may be a tick early,
/// or seconds late.
#[track_caller]
pub fn assert_ran_out(started: Instant, seconds: u64) {
    let took = started.elapsed() + Duration::from_millis(100);
    assert!((seconds..seconds + 6).contains(&took.as_secs()), "a limit of {seconds} s took {took:?}");
}

#[track_caller]
pub fn assert_says(text: impl ToString, words: &[&str]) {
    let text = text.to_string();
    words.iter().for_each(|word| assert!(text.contains(word), "expected {word:?} in: {text}"));
}

/// A private folder, removed afterwards.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let name = format!("ambient-spec-{}-{}", std::process::id(), MADE.fetch_add(1, SeqCst));
        let path = std::env::temp_dir().canonicalize().unwrap().join(name);
        let _ = fs::remove_dir_all(&path);
        fs::DirBuilder::new().mode(0o700).create(&path).unwrap();
        Self(path)
    }

    /// Writes a file that only we can read.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.join(name);
        let mut file = fs::File::options().write(true).create(true).truncate(true).mode(0o600).open(&path).unwrap();
        file.write_all(contents.as_ref()).unwrap();
        path
    }

    /// The names in it, sorted.
    pub fn files(&self) -> Vec<String> {
        let mut names: Vec<_> =
            self.read_dir().unwrap().map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

impl std::ops::Deref for Scratch {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl AsRef<Path> for Scratch {
    fn as_ref(&self) -> &Path {
        self
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// Seeded randomness (SplitMix64), so that a failure can be replayed.
pub struct Rng(pub u64);

impl Rng {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (z ^ (z >> 31)) as usize % bound
    }

    pub fn one_in(&mut self, n: usize) -> bool {
        self.below(n) == 0
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    /// `bytes` with a few of them changed, dropped, repeated or cut off.
    pub fn damage(&mut self, bytes: &[u8]) -> Vec<u8> {
        const AWKWARD: [&[u8]; 10] =
            [b"\"", b"\\", b"\\ud83d", b"\r\n", b"\0", b"[[[[", b"}", b"\xff", b"null", b"99999999999999999999999"];
        let mut bytes = bytes.to_vec();
        for _ in 0..=self.below(3) {
            let from = self.below(bytes.len() + 1);
            let to = (from + self.below(12)).min(bytes.len());
            match self.below(8) {
                0 => bytes.truncate(from),
                1 | 2 => drop(bytes.drain(from..to)),
                3 => drop(bytes.splice(from..from, bytes[from..to].to_vec())),
                4 => bytes.insert(from, self.below(256) as u8),
                _ => drop(bytes.splice(from..to, self.pick(&AWKWARD).iter().copied())),
            }
        }
        bytes
    }
}

mod serving;
pub use serving::*;
