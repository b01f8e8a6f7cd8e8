//! Appendix C: the command. It uses only the library's public API.

#![deny(unsafe_code)]
#![warn(clippy::undocumented_unsafe_blocks)]

mod args;
mod list;
mod mcp;
mod outline;
mod read;
mod serve;
#[allow(unsafe_code)]
mod system;
mod update;

use ambient_context::operations::is_control;
use std::io::{self, Write};
use std::process::ExitCode;

/// Why the command ends early. Each but the last has an exit status of its own (RC.3).
enum Stop {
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

fn main() -> ExitCode {
    system::share_allocator();
    let Err(stop) = args::run(std::env::args_os().skip(1)) else { return ExitCode::SUCCESS };
    ExitCode::from(stop.report())
}

impl Stop {
    /// Says why on standard error, and returns the exit status.
    fn report(self) -> u8 {
        let (status, message) = match self {
            Self::NoContext(message) => (1, message),
            Self::Usage(message) => (2, message),
            Self::Withheld(message) => (3, message),
            Self::ClosedPipe => return 0,
        };
        warn(&message);
        status
    }
}

/// Writes to standard output. Everything that the command prints passes here or through [`warn`].
fn print(text: &str) -> Result<(), Stop> {
    let mut out = io::stdout().lock();
    out.write_all((harmless(text) + "\n").as_bytes()).and_then(|()| out.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Stop::ClosedPipe,
        _ => Stop::NoContext(format!("cannot write to standard output: {error}")),
    })
}

fn warn(message: &str) {
    let _ = io::stderr().write_all(format!("ambient-context: {}\n", harmless(message)).as_bytes());
}

/// RC.5: spells out every control character but the line break. JSON keeps its meaning: it has no raw
/// tab inside a string, and the other controls only there.
fn harmless(text: &str) -> String {
    let mut safe = String::with_capacity(text.len() + 1);
    let mut done = 0;
    for (at, control) in text.match_indices(|c| !matches!(c, ' '..='~' | '\n') && is_control(c)) {
        safe += &text[done..at];
        safe.extend(control.chars().map(|c| if c == '\t' { "    ".into() } else { format!("\\u{:04x}", c as u32) }));
        done = at + control.len();
    }
    safe + &text[done..]
}
