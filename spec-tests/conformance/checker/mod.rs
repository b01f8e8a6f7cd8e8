//! Checks any provider from outside, over raw sockets and literal JSON. `table.rs` lists the checks.
//!
//! A finding says what was expected and where. It never quotes the provider: an answer is the user's
//! content, and so may be an id or a field's name. It gives positions, statuses and error codes only.

mod recording;
mod report;
mod s04_operations;
mod s05_elements;
mod s06_locations;
mod s07_binding;
mod s07_older;
mod s07_refusals;
mod s07_watch;
mod s08_discovery;
mod table;
mod target;

pub use report::{Outcome, Report, Verdict};
pub use table::TABLE;

use crate::support::*;
use serde_json::{Value, json};
use std::fmt::Display;
use std::path::Path;
use std::time::Duration;
use table::Check;
use target::{Response, Target};

/// How long a run waits, and for what.
#[derive(Clone, Copy)]
pub struct Plan {
    /// For a whole response, and for a watch's acknowledgment.
    pub response: Duration,
    /// For a refusal that needs no body.
    pub at_once: Duration,
    /// The least time to listen to a watch.
    pub listen: Duration,
    /// The most, if what is awaited does not come.
    pub longest_listen: Duration,
    /// The longest that a watch may say nothing.
    pub silence: Duration,
    /// How much later than the next one a notice may have left the provider.
    pub jitter: Duration,
    /// Whether to listen until a comment has come.
    pub await_comment: bool,
    /// The number of notices to listen for.
    pub await_notices: usize,
    /// The size of the body that may be too large for the provider, in bytes.
    pub large_body: usize,
}

/// Why a check did not hold. The table decides whether `Broken` is a failure or a warning.
#[derive(Clone)]
pub enum Finding {
    Broken(String),
    Skipped(String),
}

type Checked<T = ()> = Result<T, Finding>;

fn expect(holds: bool, what: impl Display) -> Checked {
    if holds { Ok(()) } else { Err(expected(what)) }
}

fn expected(what: impl Display) -> Finding {
    Finding::Broken(format!("expected {what}"))
}

fn skipped<T>(why: impl Display) -> Checked<T> {
    Err(Finding::Skipped(why.to_string()))
}

/// What a check builds on. If that is broken, requirement `id` reports it and this check is skipped.
fn given<'a, T>(id: &str, checked: &'a Checked<T>) -> Checked<&'a T> {
    match checked {
        Ok(value) => Ok(value),
        Err(Finding::Broken(_)) => skipped(format!("it depends on {id}")),
        Err(skip) => Err(skip.clone()),
    }
}

/// The items of a list, or none if it is no list.
fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn is_one_of(value: &Value, words: &[&str]) -> bool {
    value.as_str().is_some_and(|word| words.contains(&word))
}

fn has_only(object: &Value, fields: &[&str]) -> bool {
    object.as_object().is_some_and(|object| object.keys().all(|field| fields.contains(&field.as_str())))
}

/// Checks the provider that wrote this descriptor, against every requirement or against `only` one.
pub fn check(descriptor: &Path, plan: Plan, only: Option<&str>) -> Report {
    let target = match s08_discovery::admit(descriptor, plan) {
        Ok(target) => target,
        Err(report) => return report,
    };
    let rows = TABLE.iter().filter(|(id, ..)| only.is_none_or(|only| only == *id));
    let lines = rows.map(|&(id, _, checks)| (id, judge(&target, checks))).collect();
    Report { lines, needs_consent: target.needs_consent.get(), unfinished: target.given_up.take() }
}

/// The worst outcome of a requirement's checks.
fn judge(target: &Target, checks: &[Check]) -> Outcome {
    let mut warnings = Vec::new();
    let mut skip = None;
    for check in checks {
        let (run, asked_by) = match check {
            Check::Duty(run) => (run, None),
            Check::Advice(run) => (run, Some("upstream recommends this")),
            Check::Mcp(run) => (run, Some("MCP asks for this")),
            Check::Ours(run) => (run, Some("this project asks for this")),
        };
        match (run(target), asked_by) {
            (Ok(()), _) => {}
            (Err(Finding::Broken(what)), None) => return Outcome::Failed(what),
            (Err(Finding::Broken(what)), Some(asked_by)) => warnings.push(format!("{what} ({asked_by})")),
            (Err(Finding::Skipped(why)), _) => skip = skip.or(Some(why)),
        }
    }
    if warnings.is_empty() {
        skip.map_or(Outcome::Held, Outcome::Skipped)
    } else {
        Outcome::Warning(warnings.join("; "))
    }
}
