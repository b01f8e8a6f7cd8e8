//! The conformance run. `AMBIENT_SPEC_TARGET=<descriptor> cargo test --test conformance` checks the provider
//! that wrote that file. Without the variable it checks this crate's.
//!
//! The exit status is 0 if no requirement failed, 1 if one did, and 2 if the target could not be checked.

// These two are shared with the spec tests, which use more of them.
#[allow(dead_code)]
mod checker;
#[allow(dead_code, unused_imports)]
#[path = "../support/mod.rs"]
mod support;

use checker::{Plan, Verdict};
use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

/// For a real app. The protocol allows 15 s of silence, and a timer may be a little late.
const REAL: Plan = Plan {
    response: Duration::from_secs(3),
    at_once: Duration::from_millis(500),
    listen: Duration::from_secs(2),
    longest_listen: Duration::from_secs(16),
    silence: Duration::from_millis(15_500),
    jitter: Duration::from_millis(100),
    await_comment: true,
    await_notices: 0,
    large_body: 8 << 20,
};

fn main() -> ExitCode {
    if !is_selected(std::env::args().skip(1)) {
        return ExitCode::SUCCESS;
    }
    let report = match std::env::var_os("AMBIENT_SPEC_TARGET").filter(|file| !file.is_empty()) {
        Some(file) => {
            say(format!("Checking {file:?}."));
            say("If it offers a watch, this takes up to 16 s. Select a few things in the app, then leave it alone.\n");
            checker::check(file.as_ref(), REAL, None)
        }
        None => {
            say("Checking this crate's provider. To check another, set AMBIENT_SPEC_TARGET to its descriptor file.\n");
            support::check_ours_while_it_changes(None)
        }
    };
    say(&report);
    match report.verdict() {
        Verdict::Passed | Verdict::NeedsConsent => ExitCode::SUCCESS,
        Verdict::Failed => ExitCode::from(1),
        Verdict::Unfinished(_) => ExitCode::from(2),
    }
}

/// A closed pipe does not change the verdict.
fn say(text: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

/// Cargo hands every test program the same arguments. To them, this one is a test named `conformance`.
fn is_selected(mut args: impl Iterator<Item = String>) -> bool {
    let names_us = |filter: &str| "conformance".contains(filter);
    let mut filters = Vec::new();
    while let Some(arg) = args.next() {
        match arg.as_str() {
            "--list" | "--ignored" | "--bench" | "--help" | "-h" => return false,
            "--skip" if args.next().is_some_and(|filter| names_us(&filter)) => return false,
            "--test-threads" | "--color" | "--format" | "--logfile" | "--shuffle-seed" | "-Z" => drop(args.next()),
            flag if flag.strip_prefix("--skip=").is_some_and(names_us) => return false,
            flag if flag.starts_with('-') => {}
            _ => filters.push(arg),
        }
    }
    filters.is_empty() || filters.iter().any(|filter| names_us(filter))
}
