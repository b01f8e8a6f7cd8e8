//! Appendix C: the command. It uses only the library's public API.

#![deny(unsafe_code)]
#![warn(clippy::undocumented_unsafe_blocks)]

mod args;
mod ask;
mod commands;
mod input;
mod list;
mod mcp;
mod outline;
mod output;
mod read;
mod serve;
#[allow(unsafe_code)]
mod system;
mod update;

use args::{Command, Typed};
use commands::COMMANDS;
use output::{Stop, print};
use std::ffi::{OsStr, OsString};
use std::process::ExitCode;

const VERSION: &str = concat!("ambient-context ", env!("CARGO_PKG_VERSION"));

fn main() -> ExitCode {
    system::share_allocator();
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    match run(&words) {
        Ok(()) => ExitCode::SUCCESS,
        Err(stop) => ExitCode::from(stop.report()),
    }
}

fn run(words: &[OsString]) -> Result<(), Stop> {
    let Some((first, rest)) = words.split_first() else {
        return Err(Stop::Usage(format!("name a subcommand\n\n{}", overview())));
    };
    // RC.1
    let command = match (first.to_str().unwrap_or_default(), rest.first()) {
        ("--help" | "-h" | "help", None) => return print(overview()),
        ("--help" | "-h" | "help", Some(name)) => return print(find(name)?.help()),
        ("--version" | "-V", _) => return print(VERSION),
        _ => find(first)?,
    };
    if command.name == "mcp" {
        mcp::refuse_retired_flag(rest)?;
    }
    match command.parse(rest) {
        Ok(Typed::Help) => print(command.help()),
        Ok(Typed::Version) => print(VERSION),
        Ok(Typed::Args(args)) => (command.run)(&args),
        Err(problem) => Err(Stop::Usage(format!("{problem}; try ambient-context {} --help", command.name))),
    }
}

fn find(name: &OsStr) -> Result<&'static Command, Stop> {
    let command = COMMANDS.iter().find(|command| name == command.name);
    command.ok_or_else(|| Stop::Usage(format!("unknown subcommand {name:?}; try --help")))
}

fn overview() -> String {
    let commands: String = COMMANDS.iter().map(|command| format!("  {:8}{}\n", command.name, command.about)).collect();
    format!(
        "Usage: ambient-context SUBCOMMAND [OPTIONS]\n\n{commands}\n\
         Each takes --help, and --version prints the version. AMBIENT_CONTEXT_DIR replaces the descriptor folder.\n\
         Exit status: 0 done, 1 no context, 2 usage, 3 withheld as sensitive.\n\n\
         Example:\n  {}",
        COMMANDS[0].example
    )
}
