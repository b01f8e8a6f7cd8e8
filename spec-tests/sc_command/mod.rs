//! Appendix C: the command, run as a user runs it.

mod r01_every_subcommand;
mod r06_read;
mod r08_ask;
mod r09_watch_and_locate;
mod r11_folder;
mod r13_serve;
mod r18_last_and_selection;
mod r20_more_input;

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

/// A socket that is shut is as a closed pipe, even while another test's fork holds a copy of its other end.
fn closed_pipe() -> std::os::fd::OwnedFd {
    let (socket, _) = std::os::unix::net::UnixStream::pair().unwrap();
    let _ = socket.shutdown(std::net::Shutdown::Write);
    socket.into()
}

/// A mock whose root has these children.
fn mock_showing(children: Value) -> Mock {
    mock_with(|answer| answer["root"] = line_with(children)["root"].take())
}

/// `read`, on a desktop that says that `pid` is in front.
#[cfg(target_os = "linux")]
fn read_with_in_front(pid: u32, folder: &Path, desktop: &Scratch) -> Command {
    // A shell writes it, because a file that this process has open when a test forks cannot be run.
    let xprop = format!("#!/bin/sh\ncase $1 in -root) echo 'is 0x7' ;; *) echo 'pid = {pid}' ;; esac");
    let install = ["-ec", r#"printf '%s\n' "$0" >xprop; chmod +x xprop"#, &xprop];
    assert!(Command::new("/bin/sh").args(install).current_dir(desktop).status().unwrap().success());
    let mut read = patient(folder, "read");
    read.env("PATH", &**desktop).env("DISPLAY", "none");
    read
}
