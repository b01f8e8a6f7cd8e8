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
