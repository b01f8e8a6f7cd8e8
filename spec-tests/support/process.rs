//! Other processes: the command, the examples, and a test run again by itself.

use super::{PATIENCE, Scratch, eventually};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};

pub const COMMAND: &str = env!("CARGO_BIN_EXE_ambient-context");

/// An example's executable. `cargo test` builds them, unless it is told to build only one target.
pub fn example_program(name: &str) -> PathBuf {
    let path = Path::new(COMMAND).with_file_name("examples").join(name);
    assert!(path.exists(), "{path:?} is missing: run cargo build --examples");
    path
}

/// A program that sees `folder` as the descriptor folder, and no desktop or home.
pub fn program(path: impl AsRef<Path>, folder: &Path) -> Command {
    let mut command = Command::new(path.as_ref());
    command.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", "/dev/null/home").env("AMBIENT_CONTEXT_DIR", folder);
    command
}

/// `ambient-context` with these arguments.
pub fn command(folder: &Path, args: &[&str]) -> Command {
    let mut command = program(COMMAND, folder);
    command.args(args);
    command
}

/// The editor example, which needs consent, with sharing turned on; and its descriptor.
pub fn editor_turned_on(folder: &Scratch) -> (Child, PathBuf) {
    let mut editor = Child::start(&mut program(example_program("editor"), folder));
    editor.say("on");
    let descriptor = || folder.files().into_iter().find(|name| name.starts_with("editor.") && name.ends_with(".json"));
    eventually("it publishes", || descriptor().is_some());
    (editor, folder.join(descriptor().unwrap()))
}

/// A child that is talked to in lines, and killed if the test ends first.
pub struct Child {
    process: std::process::Child,
    pub input: Option<ChildStdin>,
    out: Receiver<String>,
    err: Receiver<String>,
}

/// How a child ended, and the output that had not been taken yet.
#[derive(Debug)]
pub struct Ended {
    pub status: ExitStatus,
    pub out: String,
    pub err: String,
}

fn forward(from: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    let mut from = BufReader::new(from).split(b'\n').map_while(Result::ok);
    std::thread::spawn(move || from.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into())));
    lines
}

impl Child {
    pub fn start(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (out, err) = (forward(process.stdout.take().unwrap()), forward(process.stderr.take().unwrap()));
        Self { input: process.stdin.take(), process, out, err }
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// Writes a line to its input.
    pub fn say(&mut self, line: impl ToString) {
        self.input.as_mut().unwrap().write_all((line.to_string() + "\n").as_bytes()).unwrap();
    }

    /// Its next line of standard output.
    #[track_caller]
    pub fn line(&self) -> String {
        let line = self.out.recv_timeout(PATIENCE);
        line.unwrap_or_else(|why| panic!("no line: {why}; it said {:?}", self.err.try_iter().collect::<Vec<_>>()))
    }

    /// Its next line of standard error.
    #[track_caller]
    pub fn error_line(&self) -> String {
        self.err.recv_timeout(PATIENCE).unwrap()
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: the child has not been waited for, so the pid is still its own.
        assert_eq!(unsafe { libc::kill(self.pid() as i32, signal) }, 0);
    }

    /// Waits for it to end by itself.
    #[track_caller]
    pub fn wait(mut self) -> Ended {
        let rest = |lines: &Receiver<String>| {
            let next = || {
                lines.recv_timeout(PATIENCE).inspect_err(|why| assert_eq!(*why, RecvTimeoutError::Disconnected)).ok()
            };
            std::iter::from_fn(next).map(|line| line + "\n").collect()
        };
        Ended { out: rest(&self.out), err: rest(&self.err), status: self.process.wait().unwrap() }
    }

    /// Closes its input, and waits for it to end.
    #[track_caller]
    pub fn finish(mut self) -> Ended {
        self.input = None;
        self.wait()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// Runs a program with no input, to its end.
#[track_caller]
pub fn run(command: &mut Command) -> Ended {
    Child::start(command).finish()
}

const AGAIN: &str = "AMBIENT_SPEC_AGAIN";

/// Whether this process is one that [`this_test_again`] started.
pub fn is_again() -> bool {
    std::env::var_os(AGAIN).is_some()
}

/// The running test, alone in a new process, after the shell has run `setup` (`umask 0`, `ulimit -n 256`).
pub fn this_test_again(setup: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-ec", &format!("{setup}\nexec \"$@\""), "sh"]).arg(std::env::current_exe().unwrap());
    command.args([std::thread::current().name().unwrap(), "--exact", "--nocapture", "--quiet"]);
    command.env(AGAIN, "1");
    command
}

/// Runs `test` in a process of its own, for what is true of a whole process: its umask, limits,
/// environment, threads and descriptors.
#[track_caller]
pub fn alone(setup: &str, test: impl FnOnce()) {
    if is_again() {
        return test();
    }
    let ended = this_test_again(setup).stdin(Stdio::null()).output().unwrap();
    let (out, err) = (String::from_utf8_lossy(&ended.stdout), String::from_utf8_lossy(&ended.stderr));
    assert!(ended.status.success() && out.contains("1 passed"), "{}\n{out}\n{err}", ended.status);
}

/// The folders of a process's private sockets.
pub fn private_folders(pid: u32) -> Vec<PathBuf> {
    let paths = std::fs::read_dir("/tmp").unwrap().flatten().map(|entry| entry.path());
    paths.filter(|path| path.to_string_lossy().starts_with(&format!("/tmp/ambient-context.{pid}."))).collect()
}
