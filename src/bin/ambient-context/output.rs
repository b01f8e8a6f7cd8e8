//! Everything that the command prints, and how it ends.

use ambient_context::operations::is_control;
use std::fmt::{self, Display, Write as _};
use std::io::{self, BufWriter, IsTerminal, Write};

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
pub fn print(text: impl Display) -> Result<(), Stop> {
    write(format_args!("{}\n", harmless(text)))
}

/// RC.19: writes an app's text unchanged for another program to read, but not to a terminal.
pub fn print_for_pipe(text: &str) -> Result<(), Stop> {
    if io::stdout().is_terminal() { print(text.trim_suffix('\n')) } else { write(text) }
}

/// The text goes out as it is formatted, so a long one takes no memory.
fn write(text: impl Display) -> Result<(), Stop> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    write!(out, "{text}").and_then(|()| out.flush()).map_err(|error| match error.kind() {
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
fn harmless(text: impl Display) -> impl Display {
    fmt::from_fn(move |out| write!(Harmless(out), "{text}"))
}

struct Harmless<W>(W);

impl<W: fmt::Write> fmt::Write for Harmless<W> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let mut written = 0;
        for (at, c) in text.char_indices() {
            if matches!(c, ' '..='~' | '\n') || !is_control(c) {
                continue;
            }
            self.0.write_str(&text[written..at])?;
            match c {
                '\t' => self.0.write_str("    ")?,
                _ => write!(self.0, "\\u{:04x}", c as u32)?,
            }
            written = at + c.len_utf8();
        }
        self.0.write_str(&text[written..])
    }
}
