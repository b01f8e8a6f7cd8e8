//! Section 8: discovery.

mod descriptor;
mod finding;
mod lifetime;
mod profile;
mod reading;

use crate::support::*;
use ambient_context::discovery::{Folder, Process};
use ambient_context::{Provider, rules::Builder};
use serde_json::{Value, json};
use std::fs::{self, Permissions};
use std::os::unix::{fs::PermissionsExt, process::CommandExt};
use std::path::{Path, PathBuf};
use std::process::Command;

/// No system has a process with this id, or with a higher one.
const DEAD: u32 = 2_000_000_000;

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

/// A child that runs `cat`, or a copy of it, and is no provider.
fn bystander(cat: impl AsRef<Path>) -> (Child, Process) {
    let mut child = Child::start(Command::new(cat.as_ref()).arg0("cat"));
    child.say("running");
    assert_eq!(child.line(), "running");
    let process = Process::of(child.pid()).unwrap();
    (child, process)
}

/// Waits until a child has stopped or exited, as `state` says, and leaves it unreaped.
fn until(child: &Child, state: i32) {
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

/// Starts `serve`, as a helper of this process whose selected text is its own pid.
fn launch_helper(folder: &Path, focused: bool) -> Child {
    let mut helper = Child::start(&mut command(folder, &["serve", "--via", "test"]));
    let content = json!([{ "type": "text", "text": helper.pid().to_string() }]);
    let selection = json!({ "id": "sel-1", "role": "Text", "selected": true, "focused": focused, "content": content });
    helper.say(json!({ "root": { "id": "app", "role": "Application", "children": [selection] } }));
    helper
}

/// The same, once it answers.
fn helper(folder: &Path, focused: bool) -> Child {
    let helper = launch_helper(folder, focused);
    helper.line();
    let remotes = host_in(folder).find(us().pid).unwrap();
    let remote = remotes.iter().find(|remote| remote.descriptor().pid == helper.pid()).unwrap();
    eventually("the helper has its first line", || remote.read().is_ok());
    helper
}

/// The folders that hold a process's private sockets.
fn socket_folders(pid: u32) -> Vec<String> {
    let names = fs::read_dir("/tmp").unwrap().flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    names.filter(|name| name.starts_with(&format!("ambient-context.{pid}."))).collect()
}

/// How many files and sockets this process has open, and on Linux how many threads it has.
fn held() -> [usize; 2] {
    ["/dev/fd", "/proc/self/task"].map(|list| fs::read_dir(list).map_or(0, Iterator::count))
}
