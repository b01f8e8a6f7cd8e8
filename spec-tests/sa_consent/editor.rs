//! The editor example, and a session's work in it.

use crate::support::*;
use ambient_context::consent::{Access, Call, Envelope, Grant, Refusal};
use serde_json::Value;
use std::path::Path;

/// `examples/editor.rs`, running.
pub struct Editor {
    pub child: Child,
    /// What it has printed besides the last line of each command.
    pub said: Vec<String>,
}

impl Editor {
    pub fn off(folder: &Path) -> Self {
        Self { child: Child::start(&mut program(example_program("editor"), folder)), said: Vec::new() }
    }

    /// With sharing on, `project` open and its first line selected.
    #[track_caller]
    pub fn on(folder: &Path, project: &Path) -> Self {
        let mut editor = Self::off(folder);
        editor.ok("on").ok(format!("open {}", project.display())).ok("select 1 1");
        editor
    }

    /// The line that ends a command's output.
    #[track_caller]
    pub fn run(&mut self, command: impl ToString) -> String {
        self.child.say(command);
        loop {
            match self.child.line() {
                line if ["ok", "warning", "error"].iter().any(|word| line.starts_with(word)) => return line,
                line => self.said.push(line),
            }
        }
    }

    #[track_caller]
    pub fn ok(&mut self, command: impl ToString) -> &mut Self {
        assert_eq!(self.run(command), "ok");
        self
    }

    /// Stops the process, and returns when it has stopped.
    pub fn freeze(&self) {
        self.child.signal(libc::SIGSTOP);
        // SAFETY: a null status is allowed, and a stopped child is not reaped.
        unsafe { libc::waitpid(self.child.pid() as i32, std::ptr::null_mut(), libc::WUNTRACED) };
    }

    /// The lines of `clients` or `drafts`.
    #[track_caller]
    pub fn list(&mut self, command: &str) -> Vec<String> {
        self.said.clear();
        let is_event = |line: &String| line.starts_with("request ") || line.starts_with("released ");
        self.ok(command).said.drain(..).filter(|line| !is_event(line)).collect()
    }
}

/// A folder for the editor, whose `a.txt` begins with `line`.
pub fn project(line: &str) -> Scratch {
    let project = Scratch::new();
    project.write("a.txt", format!("{line}\nmore\n"));
    project.write("b.txt", "other");
    project
}

pub fn ask(folder: &Path, session: &str, label: &str) -> Access {
    Access::request(host_in(folder).running().unwrap(), session, label).unwrap()
}

/// A grant for `session`, whose request is the editor's `number`.
pub fn admit(editor: &mut Editor, folder: &Path, session: &str, number: u64) -> (Grant, Access) {
    let access = ask(folder, session, "Assistant");
    editor.ok(format!("approve {number}"));
    (access.wait(PATIENCE).unwrap(), access)
}

pub fn call_at(seen: &Envelope, grant: &Grant, operation: &str, arguments: Value) -> Result<Value, Refusal> {
    let call = Call {
        operation: operation.into(),
        arguments: arguments.as_object().unwrap().clone(),
        expected_context_generation: Some(seen.context_generation),
        expected_working_revision: Some(seen.working_revision),
    };
    grant.call(&call).map(|(_, result)| result)
}

pub fn call(grant: &Grant, operation: &str, arguments: Value) -> Result<Value, Refusal> {
    call_at(&grant.read()?.0, grant, operation, arguments)
}
