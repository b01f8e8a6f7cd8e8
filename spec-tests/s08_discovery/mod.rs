//! Section 8: discovery.

mod r01_descriptor;
mod r05_lifetime;
mod r08_finding;
mod r12_reading;
mod r18_profile;
mod r23_last_use;

use crate::support::*;
use ambient_context::discovery::{Folder, Process};
use ambient_context::{Provider, rules::Builder};
use serde_json::{Value, json};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

/// No system has a process with this id, or with a higher one.
const DEAD: u32 = 2_000_000_000;

const QUICK: Duration = Duration::from_millis(1);

fn us() -> Process {
    Process::of(std::process::id()).unwrap()
}

fn is_root() -> bool {
    // SAFETY: takes nothing and cannot fail.
    unsafe { libc::geteuid() == 0 }
}

fn mode(path: &Path) -> u32 {
    fs::symlink_metadata(path).unwrap().permissions().mode() & 0o7777
}

fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// What a program prints. It has to succeed.
#[track_caller]
fn output(command: &mut Command) -> String {
    let ended = run(command);
    assert!(ended.status.success(), "{ended:?}");
    ended.out.trim_end().into()
}

fn builder(folder: &Path) -> Builder {
    Provider::builder("Notes", "1.0").folder(folder)
}

#[track_caller]
fn start(builder: Builder) -> Provider {
    builder.start(|| Ok(notes())).unwrap()
}

/// The check that stops our host from reading `pid`, with its remedy.
#[track_caller]
fn refusal(folder: &Path, pid: u32) -> String {
    host_in(folder).read(pid).unwrap_err().to_string()
}

/// A child that is no provider.
fn bystander() -> (Child, Process) {
    let mut child = Child::start(&mut Command::new("/bin/cat"));
    child.say("running");
    assert_eq!(child.line(), "running");
    let process = Process::of(child.pid()).unwrap();
    (child, process)
}

/// A provider of this process that gives SPEC.md's example answer.
fn mock() -> Mock {
    Mock::answering(example("answer"))
}

fn modified(file: &Path) -> SystemTime {
    file.metadata().unwrap().modified().unwrap()
}

fn make_old(file: &Path) {
    fs::File::open(file).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
}

fn await_heartbeat(file: &Path) {
    make_old(file);
    eventually("the file is touched", || modified(file) != SystemTime::UNIX_EPOCH);
}

/// Waits until a child has stopped or exited, as `state` says, and leaves it unreaped.
fn await_state(child: &Child, state: i32) {
    // SAFETY: the struct is plain numbers, and outlives the call.
    assert_eq!(unsafe { libc::waitid(libc::P_PID, child.pid(), &mut std::mem::zeroed(), state | libc::WNOWAIT) }, 0);
}

/// Writes a descriptor which claims that `app` is at the mock's endpoint.
fn claim(mock: &Mock, app: &Process) -> PathBuf {
    let mut descriptor = mock.descriptor.clone();
    (descriptor["app"]["id"], descriptor["pid"]) = (json!(app.id), json!(app.pid));
    mock.folder.write(&format!("{}.{}.json", app.id, app.pid), descriptor.to_string())
}

/// The same for a helper of `app`, with a change.
fn claim_helper(mock: &Mock, app: &Process, helper: u32, change: impl FnOnce(&mut Value)) -> PathBuf {
    let mut descriptor = mock.descriptor.clone();
    (descriptor["for"], descriptor["pid"]) = (json!({ "id": app.id, "pid": app.pid }), json!(helper));
    change(&mut descriptor);
    mock.folder.write(&format!("{}.{}.for.{helper}.json", app.id, app.pid), descriptor.to_string())
}

/// Starts a helper of this process, whose selected text is the helper's own pid.
fn helper(folder: &Path, focused: bool) -> Child {
    let mut helper = Serving::start(folder, &[]);
    let mut line = line_selecting(&helper.process.pid().to_string());
    line["root"]["children"][0]["focused"] = focused.into();
    helper.takes(line);
    helper.process
}

/// The folders that hold a process's private sockets.
fn socket_folders(pid: u32) -> Vec<String> {
    let names = fs::read_dir("/tmp").unwrap().flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    names.filter(|name| name.starts_with(&format!("ambient-context.{pid}."))).collect()
}

/// How many files and sockets this process has open.
fn open_files() -> usize {
    fs::read_dir("/dev/fd").unwrap().count()
}
