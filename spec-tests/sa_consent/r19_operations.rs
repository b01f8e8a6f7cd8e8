//! A.5: operations.

use super::apps::*;
use crate::support::*;
use serde_json::{Value, json};

#[test]
fn ra_19_operations_are_listed_and_told_the_grants_session() {
    let app = Gated::start();
    let ticket = app.grant("s");
    let listed = app.send(&ticket, request("access/status", json!({}))).unwrap()["operations"].take();
    let schema = json!({ "type": "object" });
    assert_eq!(
        listed[0],
        json!({ "name": "peek", "description": "Looks.", "mutation": false, "input_schema": schema })
    );
    assert_eq!(listed[1]["mutation"], true);

    let call = |params| app.send(&ticket, request("operations/call", params));
    let peeked = call(json!({ "operation": "peek", "arguments": { "n": 1 }, "session": "forged" })).unwrap();
    assert_eq!(peeked["result"], json!({ "text": "secret-1 at 0", "session": "s", "arguments": { "n": 1 } }));
    assert_eq!(call(json!({ "operation": "poke" })).unwrap_err(), "unknown_operation");
    assert_eq!(call(json!({ "operation": "fail" })).unwrap_err(), "operation_failed");
    assert_eq!(call(json!({ "operation": "peek", "arguments": { "wrong": 1 } })).unwrap_err(), "invalid_arguments");
}

#[test]
fn ra_19_a_mutation_that_panics_has_an_unknown_outcome() {
    let app = Gated::start();
    let ticket = app.grant("s");
    let mut add = operation("add", &app.envelope(&ticket));
    add["params"]["arguments"] = json!({ "panic": true });
    assert_eq!(app.send(&ticket, add).unwrap_err(), "outcome_unknown");
}

#[test]
fn ra_20_a_mutation_commits_only_against_the_envelope_that_is_true() {
    for app in WAYS.map(Gated::start_by) {
        let ticket = app.grant("s");
        let add = |expected: Value| app.send(&ticket, operation("add", &expected));
        let expecting =
            |generation, revision| json!({ "context_generation": generation, "working_revision": revision });
        assert_eq!(add(expecting(2, 0)).unwrap()["_meta"][ENVELOPE]["working_revision"], 1);
        for (expected, reason) in [
            (json!({}), "invalid_arguments"),
            (json!({ "context_generation": 2 }), "invalid_arguments"),
            (json!({ "working_revision": 1 }), "invalid_arguments"),
            (expecting(-2, 1), "invalid_arguments"),
            (expecting(1, 1), "stale_context_generation"),
            (expecting(3, 1), "stale_context_generation"),
            (expecting(2, 0), "stale_working_revision"),
            (expecting(2, 2), "stale_working_revision"),
        ] {
            assert_eq!((add(expected).unwrap_err(), app.edit(|case| case.revision)), (reason.into(), 1));
        }
    }
}

#[test]
fn ra_20_a_refusal_that_comes_after_the_commit_says_that_the_change_was_made() {
    for app in WAYS.map(Gated::start_by) {
        for (name, committed) in [("add", true), ("peek", false)] {
            let (ticket, number, consent) = (app.grant("s"), app.prompt(), app.consent.clone());
            let mut call = operation(name, &app.envelope(&ticket));
            call["params"]["_meta"][TICKET] = ticket.into();
            app.edit(|case| case.meanwhile = Box::new(move || _ = consent.revoke(number)));
            let body = app.wire().send(&call).body;
            assert!(body.contains("access_revoked") && body.contains("the change was made") == committed, "{body}");
        }
    }
}
