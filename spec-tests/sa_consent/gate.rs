//! A.4, A.5 and A.7: the gate, operations and refusals.

use super::apps::*;
use crate::support::*;
use serde_json::{Value, json};

#[test]
fn ra_15_every_route_needs_a_live_grant_and_refuses_without_waiting_for_the_app() {
    let app = Gated::start();
    let tickets = [app.ask("s").unwrap(), app.ask("t").unwrap(), "unknown".into()];
    assert!(app.consent.deny(2));
    let busy = app.project.lock().unwrap();
    for route in content_routes().into_iter().chain([watch_request()]) {
        assert_eq!(outcome(&app.wire(), &route).unwrap_err(), "access_required");
        let reasons = tickets.each_ref().map(|ticket| app.send(ticket, route.clone()).unwrap_err());
        assert_eq!(reasons, ["access_pending", "access_denied", "access_required"]);
    }
    assert_says(app.remote().read().unwrap_err(), &["approved", "4030"]);
    drop(busy);
    assert!(app.consent.approve(1));
    content_routes().into_iter().for_each(|route| assert_eq!(project_of(&app.send(&tickets[0], route).unwrap()), 1));
}

#[test]
fn ra_15_a_watch_tells_of_changes_until_its_own_grant_ends() {
    let app = Gated::start();
    let (first, second) = (app.watch(&app.grant("s")), app.grant("t"));
    let mut watch = app.watch(&second);
    assert!(app.consent.revoke(1));
    assert_ends(first);
    app.send(&second, operation("add", &app.envelope(&second))).unwrap();
    assert_eq!(watch.event().unwrap()["method"], "notifications/resources/updated");
}

#[test]
fn ra_15_an_answer_is_held_back_if_the_user_revokes_while_it_is_made() {
    let app = Gated::start();
    for route in content_routes() {
        let (ticket, number, consent) = (app.grant("s"), app.prompt(), app.consent.clone());
        app.edit(|case| case.meanwhile = Box::new(move || assert!(consent.revoke(number))));
        assert_eq!(app.send(&ticket, route).unwrap_err(), "access_revoked");
    }
}

#[test]
fn ra_15_an_app_that_panics_fails_one_request_and_keeps_its_lock() {
    let app = Gated::start();
    let ticket = app.grant("s");
    app.edit(|case| case.meanwhile = Box::new(|| panic!("secret")));
    for mut route in content_routes() {
        route["params"]["_meta"][TICKET] = ticket.clone().into();
        let reply = app.wire().send(&route);
        assert!(reply.error().1 == -32603 && !reply.body.contains("secret"), "{reply:?}");
    }
    app.edit(|case| case.meanwhile = Box::new(|| {}));
    assert_eq!(app.envelope(&ticket)["workspace_id"], "secret-1");
}

#[test]
fn ra_16_a_grant_for_one_opening_never_reads_the_project_of_another() {
    let app = Gated::start();
    let (before, next) = (app.grant("s"), app.case(2));
    for route in content_routes() {
        assert_eq!(app.send(&before, route.clone()).unwrap_err(), "project_changed");
        assert_eq!(app.send(&app.grant("t"), route).unwrap_err(), "project_changed", "project 1 is still in place");
    }
    let after = app.grant("t");
    *app.project.lock().unwrap() = Some(next);
    assert_eq!(app.envelope(&after)["workspace_id"], "secret-2", "dropping an old opening closes nothing");

    let stranger = Gated::off();
    let _set_aside = app.project.lock().unwrap().replace(stranger.case(3));
    let waiting = app.ask("u").unwrap();
    assert_eq!(app.send(&after, read_request(CURRENT)).unwrap_err(), "project_changed");
    assert_eq!(app.status(&waiting), "pending", "only grants end: the app may yet put the project in its place");
}

#[test]
fn ra_17_a_caller_without_a_grant_sees_the_same_whichever_project_is_open() {
    let app = Gated::start();
    let ended = app.grant("s");
    let lists = ["server/discover", "resources/list", "resources/templates/list", "tools/list", "access/status"];
    let mut probes = [content_routes(), lists.map(|method| request(method, json!({}))).into()].concat();
    probes.extend([watch_request(), read_request("ambient://location/sel-2"), operation("unknown", &json!({}))]);
    probes.extend([0, 1].map(|n| operation("add", &json!({ "context_generation": n, "working_revision": n }))));
    let view = |number| {
        app.open(number);
        app.edit(|case| case.revision = number);
        let mut seen = vec![read_json(&app.folder.join(&app.folder.files()[0])).to_string()];
        for ticket in [Value::Null, ended.clone().into(), app.ask("t").unwrap().into()] {
            seen.extend(probes.iter().cloned().map(|mut probe| {
                probe["params"]["_meta"][TICKET] = ticket.clone();
                let reply = app.wire().send(&probe);
                format!("{} {}", reply.status, reply.body)
            }));
        }
        seen
    };
    assert_eq!(view(1), view(2));
    assert!(!view(1).concat().contains("secret"));
}

#[test]
fn ra_18_each_result_with_content_has_the_envelope() {
    let app = Gated::start();
    let (ticket, mut expected) = (app.grant("s"), example("envelope"));
    app.edit(|case| case.revision = 17);
    expected["workspace_id"] = "secret-1".into();
    for route in content_routes() {
        assert_eq!(app.send(&ticket, route).unwrap()["_meta"][ENVELOPE], expected);
    }
}

#[test]
fn ra_18_the_generation_rises_with_the_context_and_not_with_the_work() {
    let app = Gated::start();
    let generation = |ticket: &str| app.envelope(ticket)["context_generation"].as_u64().unwrap();
    let (ticket, other) = (app.grant("s"), app.grant("t"));
    let steps: [(&dyn Fn(), u64); 7] = [
        (&|| _ = app.ask("u"), 0),
        (&|| _ = app.consent.approve(3), 1),
        (&|| _ = app.consent.revoke(3), 1),
        (&|| app.release(&other), 1),
        (&|| _ = (app.ask("u"), app.consent.deny(4)), 0),
        (&|| app.edit(|case| case.opening.document_replaced()), 1),
        (&|| _ = app.send(&ticket, operation("add", &app.envelope(&ticket))), 0),
    ];
    for (at, (step, rise)) in steps.into_iter().enumerate() {
        let before = generation(&ticket);
        step();
        assert_eq!(generation(&ticket), before + rise, "step {at}");
    }
    let before = generation(&ticket);
    app.close();
    app.consent.turn_off();
    app.on();
    app.open(2);
    assert_eq!(generation(&app.grant("s")), before + 4, "a close, a grant's end, an open and an approval");
}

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
}

#[test]
fn ra_20_a_mutation_commits_only_against_the_envelope_that_is_true() {
    let app = Gated::start();
    let ticket = app.grant("s");
    let add = |expected: Value| app.send(&ticket, operation("add", &expected));
    let expecting = |generation, revision| json!({ "context_generation": generation, "working_revision": revision });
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

#[test]
fn ra_20_a_refusal_that_comes_after_the_commit_says_that_the_change_was_made() {
    let app = Gated::start();
    for (name, committed) in [("add", true), ("peek", false)] {
        let (ticket, number, consent) = (app.grant("s"), app.prompt(), app.consent.clone());
        let mut call = operation(name, &app.envelope(&ticket));
        call["params"]["_meta"][TICKET] = ticket.into();
        app.edit(|case| case.meanwhile = Box::new(move || _ = consent.revoke(number)));
        let body = app.wire().send(&call).body;
        assert!(body.contains("access_revoked") && body.contains("the change was made") == committed, "{body}");
    }
}

#[test]
fn ra_22_a_malformed_ticket_or_argument_is_refused_with_a_reason() {
    let app = Gated::start();
    let ticket = app.grant("s");
    assert_eq!(app.wire().send(&read_request(CURRENT)).json()["error"], example("refusal"));
    let wrong = [json!(null), json!(true), json!(1), json!([ticket]), json!({ "ticket": ticket })];
    for meta in wrong.iter().flat_map(|odd| [odd.clone(), json!({ TICKET: odd })]).chain([json!(ticket)]) {
        for mut route in content_routes() {
            route["params"]["_meta"] = meta.clone();
            assert_eq!(outcome(&app.wire(), &route).unwrap_err(), "access_required");
        }
    }
    for params in [json!({}), json!({ "operation": 7 }), json!({ "operation": "peek", "arguments": [] })] {
        assert_eq!(app.send(&ticket, request("operations/call", params)).unwrap_err(), "invalid_arguments");
    }
}

#[test]
fn ra_22_a_damaged_request_gets_no_content_unless_its_ticket_is_whole() {
    let (app, mut rng) = (Gated::start(), Rng(22));
    let (ended, granted, pending) = (app.grant("s"), app.grant("s"), app.ask("t").unwrap());
    let others = [example("access-request"), request("access/status", json!({})), operation("add", &json!({}))];
    let (routes, mut refused) = ([content_routes(), others.into()].concat(), 0);
    for _ in 0..1000 {
        let mut route = rng.pick(&routes).clone();
        route["params"]["_meta"][TICKET] = json!(rng.pick(&[&ended, &granted, &pending]));
        let damaged = rng.damage(route.to_string().as_bytes());
        let (sent, reply) = (String::from_utf8_lossy(&damaged), app.wire().http(&route).body(damaged.clone()).send());
        assert!([200, 202, 400, 404].contains(&reply.status) && !reply.body.contains("-32603"), "{sent}: {reply:?}");
        assert!(sent.contains(&granted) || !reply.body.contains("secret"), "{sent}: {reply:?}");
        refused += usize::from(reply.body.contains("4030"));
    }
    assert!(refused > 50, "only {refused} got as far as the gate");
    assert_eq!(app.envelope(&granted)["working_revision"], 0);
}
