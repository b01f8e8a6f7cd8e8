//! Projects are switched while sessions read and mutate without a pause.

use super::apps::*;
use crate::support::*;
use serde_json::Value;
use std::collections::HashMap;
use std::sync::mpsc::{self, Sender};
use std::{sync::Mutex, thread};

/// For each session, the project that was open when the user approved it.
type Approved = Mutex<HashMap<String, u64>>;

/// Holds one conversation after another, and reports each outcome with the project that it is for,
/// until nobody listens.
fn converse(app: &Gated, approved: &Approved, seed: u64, report: Sender<(Option<u64>, &str)>) -> Option<()> {
    let (mut rng, routes, mut ended, mut generation) = (Rng(seed), content_routes(), Vec::<String>::new(), 0);
    for session in (0..).map(|n| format!("s{seed}-{n}")) {
        report.send((None, "asking")).ok()?;
        let Ok(ticket) = app.ask(&session) else { continue };
        let mut seen = Value::Null;
        loop {
            if !ended.is_empty() && rng.one_in(4) {
                app.send(rng.pick::<String>(&ended), rng.pick(&routes).clone()).expect_err("an ended grant revived");
            }
            let mutates = !seen.is_null() && rng.one_in(2);
            let outcome = app.send(&ticket, if mutates { operation("add", &seen) } else { rng.pick(&routes).clone() });
            let project = approved.lock().unwrap().get(&session).copied();
            match outcome.as_ref().map_err(String::as_str) {
                Ok(result) => {
                    let envelope = &result["_meta"][ENVELOPE];
                    let count = |envelope: &Value, name: &str| envelope[name].as_u64().unwrap();
                    assert_eq!(Some(project_of(result)), project);
                    assert!(count(envelope, "context_generation") >= generation);
                    assert!(!mutates || count(envelope, "working_revision") == count(&seen, "working_revision") + 1);
                    (generation, seen) = (count(envelope, "context_generation"), envelope.clone());
                    report.send((project, if mutates { "mutated" } else { "read" })).ok()?;
                }
                Err("project_changed") => break report.send((project, "refused")).ok()?,
                Err(reason) => {
                    assert!(reason == "access_pending" || reason.starts_with("stale_"), "{reason}");
                    report.send((project, "held up")).ok()?;
                }
            }
        }
        ended.push(ticket);
    }
    None
}

/// Opens `count` projects, in each of six orders of the app's calls in turn, while three sessions converse.
pub fn switch_projects(way: Way, count: u64) {
    let (app, approved) = (&Gated::start_by(way), &Approved::default());
    thread::scope(|scope| {
        let (report, reports) = mpsc::channel();
        for (seed, report) in (0..).zip(vec![report; 3]) {
            scope.spawn(move || converse(app, approved, seed, report));
        }
        let approve_until = |number: u64, outcome: &str| {
            let started = std::time::Instant::now();
            while reports.recv_timeout(PATIENCE).unwrap() != (Some(number), outcome) {
                assert!(started.elapsed() < PATIENCE, "project {number} was never {outcome}");
                for client in app.consent.clients().into_iter().filter(|client| !client.granted) {
                    approved.lock().unwrap().insert(client.session, number);
                    app.consent.approve(client.number);
                }
            }
        };
        // Yielding inside the app's code gives a switch the best chance to fall between check and read.
        let case = |number| Case { meanwhile: Box::new(thread::yield_now), ..app.case(number) };
        let put = |case| std::mem::replace(&mut *app.project.lock().unwrap(), case);
        let mut never_closed = Vec::new();
        for number in 2..2 + count {
            match number % 6 {
                // As the documentation has it: all under the app's lock.
                0 => app.open(number),
                // Closed first.
                1 => drop((put(None).map(drop), put(Some(case(number))))),
                // Opened outside the lock, and the old one closed afterwards.
                2 => drop(put(Some(case(number)))),
                // The old one never closed.
                3 => never_closed.push(put(Some(case(number)))),
                // Approved while the old project, or none, is still in its place.
                order => {
                    let (_old, new) = ((order == 4).then(|| put(None)), case(number));
                    approve_until(number, "refused");
                    put(Some(new));
                }
            }
            approve_until(number, "mutated");
        }
    });
}
