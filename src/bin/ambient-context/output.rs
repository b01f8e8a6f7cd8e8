//! Everything that the command prints, and how it ends.

use ambient_context::operations::is_control;
use std::io::{self, IsTerminal, Write};

/// Why the command ends early.
pub enum Stop {
    NoContext(String),
    Usage(String),
    Withheld(String),
    ClosedPipe,
}

impl<E: std::error::Error> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::NoContext(error.to_string())
    }
}

impl Stop {
    /// RC.3: says why on standard error, and returns the exit status.
    pub fn report(self) -> u8 {
        let (status, message) = match self {
            Self::NoContext(message) => (1, message),
            Self::Usage(message) => (2, message),
            Self::Withheld(message) => (3, message),
            // RC.4
            Self::ClosedPipe => return 0,
        };
        warn(&message);
        status
    }
}

/// Writes a line to standard output.
pub fn print(text: &str) -> Result<(), Stop> {
    write(&(harmless(text) + "\n"))
}

/// RC.19: writes an app's text unchanged for another program to read, but not to a terminal.
pub fn print_for_pipe(text: &str) -> Result<(), Stop> {
    let text = text.trim_suffix('\n');
    if io::stdout().is_terminal() { print(text) } else { write(&format!("{text}\n")) }
}

fn write(text: &str) -> Result<(), Stop> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Stop::ClosedPipe,
        _ => Stop::NoContext(format!("cannot write to standard output: {error}")),
    })
}

/// Writes a line to standard error.
pub fn warn(message: &str) {
    let _ = io::stderr().write_all(format!("ambient-context: {}\n", harmless(message)).as_bytes());
}

/// RC.5: spells out every control character but the line break. JSON keeps its meaning: it has no raw
/// tab inside a string, and the other controls only there.
fn harmless(text: &str) -> String {
    let mut safe = String::with_capacity(text.len() + 1);
    for c in text.chars() {
        match c {
            ' '..='~' | '\n' => safe.push(c),
            '\t' => safe.push_str("    "),
            _ if is_control(c) => safe.push_str(&format!("\\u{:04x}", c as u32)),
            _ => safe.push(c),
        }
    }
    safe
}
