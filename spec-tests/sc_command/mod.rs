//! Appendix C: the command, run as a user runs it.

mod asking;
mod every;
mod folder;
mod reading;
mod serve;

use crate::support::*;
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;

/// `ambient-context` with these words.
fn typed(folder: &Path, words: &str) -> Command {
    command(folder, &words.split_whitespace().collect::<Vec<_>>())
}

/// The same, waiting for the app as long as a busy test machine needs.
fn patient(folder: &Path, words: &str) -> Command {
    typed(folder, &format!("{words} --timeout {}", PATIENCE.as_millis()))
}

/// `read` or `watch` of this process, which is the app in most of these tests.
fn of_us(folder: &Path, words: &str) -> Command {
    patient(folder, &format!("{words} --pid {}", std::process::id()))
}

fn our_id() -> String {
    ambient_context::discovery::Process::of(std::process::id()).unwrap().id
}

/// The output of a command that succeeds, with nothing on standard error.
#[track_caller]
fn done(mut command: Command) -> String {
    let ended = run(&mut command);
    assert!(ended.status.success() && ended.err.is_empty(), "{ended:?}");
    ended.out
}

/// The standard error of a command that fails with `status`, with no output.
#[track_caller]
fn fails(status: i32, mut command: Command) -> String {
    let ended = run(&mut command);
    assert!(ended.status.code() == Some(status) && ended.out.is_empty(), "{ended:?}");
    ended.err
}

#[track_caller]
fn parsed(line: String) -> Value {
    assert_eq!(line.lines().count(), 1, "{line}");
    serde_json::from_str(&line).unwrap()
}

/// A provider's process. It is asked to end and not killed, so that it removes its private socket.
struct Running(Option<Child>);

impl Running {
    fn start(mut command: Command) -> Self {
        Self(Some(Child::start(&mut command)))
    }
}

impl std::ops::Deref for Running {
    type Target = Child;

    fn deref(&self) -> &Child {
        self.0.as_ref().unwrap()
    }
}

impl std::ops::DerefMut for Running {
    fn deref_mut(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.take_if(|_| !std::thread::panicking()).map(Child::finish);
    }
}

/// SPEC.md's example answer, with a change.
fn mock_with(change: impl FnOnce(&mut Value)) -> Mock {
    let mut answer = example("answer");
    change(&mut answer);
    Mock::answering(answer)
}

/// A line for `serve` whose root has these children.
fn state(children: Value) -> Value {
    json!({ "root": { "id": "app", "role": "Application", "children": children } })
}
