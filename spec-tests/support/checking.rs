//! The checks of the conformance run, put to our own provider.

use super::{App, PATIENCE, notes};
use crate::checker::{self, Outcome, Plan, Report};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// Time limits that a busy machine keeps. The run waits for events, and for none unless a field is changed.
pub const PATIENT: Plan = Plan {
    response: PATIENCE,
    at_once: PATIENCE,
    listen: Duration::ZERO,
    longest_listen: PATIENCE,
    silence: PATIENCE,
    jitter: Duration::from_millis(200),
    await_comment: false,
    await_notices: 0,
    large_body: (1 << 20) + 1,
};

/// Holds that our provider, with everything turned on, keeps this requirement and draws no warning.
#[track_caller]
pub fn assert_holds(id: &str) {
    let report = match id {
        "R4.7" | "R7.24" => check_ours_while_it_changes(Some(id)),
        _ => {
            let app = App::with(|builder| builder.locate().watch().tool());
            checker::check(app.provider.descriptor_path(), Plan { await_comment: id == "R7.25", ..PATIENT }, Some(id))
        }
    };
    assert_eq!(report.outcome(id), &Outcome::Held, "{report}");
}

/// The same for the provider that wrote this descriptor.
#[track_caller]
pub fn assert_holds_of(descriptor: &Path, id: &str) {
    let report = checker::check(descriptor, PATIENT, Some(id));
    assert_eq!(report.outcome(id), &Outcome::Held, "{report}");
}

/// Checks our provider, whose app changes all the time so that there are notices to judge.
pub fn check_ours_while_it_changes(only: Option<&str>) -> Report {
    let app = &App::with(|builder| builder.locate().watch().tool());
    let (running, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let _running = running;
        scope.spawn(move || {
            let mut line = 0;
            while ended.recv_timeout(Duration::from_millis(20)) == Err(RecvTimeoutError::Timeout) {
                line += 1;
                app.show(notes().display("tides.md", Some(&format!("line {line}"))));
            }
        });
        // Only a whole run judges the time between notices.
        let await_notices = if only.is_some() { 1 } else { 3 };
        checker::check(app.provider.descriptor_path(), Plan { await_notices, ..PATIENT }, only)
    })
}
