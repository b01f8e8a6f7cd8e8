//! A.2: asking.

use super::apps::*;
use crate::support::*;
use ambient_context::consent::{Client, Event};
use serde_json::{Value, json};
use std::time::Duration;

const LEASE: Duration = Duration::from_secs(60);
const INSTANT: Duration = Duration::from_nanos(1);

#[test]
fn ra_05_a_request_raises_one_prompt_and_nothing_else_does() {
    let app = Gated::start();
    let result = app.wire().send(&example("access-request")).result();
    assert_eq!(result["state"], "pending");
    for ticket in [result["ticket"].as_str().unwrap(), "unknown"] {
        app.status(ticket);
        content_routes().into_iter().for_each(|route| _ = app.send(ticket, route).unwrap_err());
    }
    let client = Client { number: 1, session: "7c41e09b".into(), label: "Assistant".into(), granted: false };
    assert_eq!(app.events(), [Event::Requested(client)]);
}

#[test]
fn ra_05_a_request_needs_a_session_a_label_and_an_open_project() {
    let app = Gated::start();
    let ask = |session: Value, label: Value| {
        outcome(&app.wire(), &request("access/request", json!({ "session": session, "label": label })))
    };
    for session in [json!(null), json!(7), json!(""), json!("a b"), json!("s".repeat(129))] {
        assert_eq!(ask(session, json!("Assistant")).unwrap_err(), "invalid_arguments");
    }
    for label in [json!(null), json!(["x"]), json!(""), json!("\n"), json!("\u{7} \u{7}")] {
        assert_eq!(ask(json!("s"), label).unwrap_err(), "invalid_arguments");
    }
    assert!(app.ask(&"s".repeat(128)).is_ok());
    app.close();
    assert_eq!((app.ask("s").unwrap_err(), app.prompts().len()), ("no_project".into(), 1));
}

#[test]
fn ra_06_the_ticket_is_given_once_and_is_the_only_authority() {
    let app = Gated::start();
    let (ticket, other) = (app.grant("s"), app.ask("s").unwrap());
    assert!(ticket.len() == 64 && ticket.chars().zip(other.chars()).filter(|(a, b)| a == b).count() < 32);
    assert_eq!(app.ask("s").unwrap_err(), "access_pending");
    assert_eq!(app.status(&other), "pending", "naming a session that has a grant earns nothing");
    for wrong in ["s", "1", "", &ticket[..63], &format!("{ticket}0"), &app.wire().token] {
        assert_eq!(app.status(wrong), "access_required");
    }
    assert!(!format!("{:?} {:?}", app.events(), app.consent.clients()).contains(&ticket));
}

#[test]
fn ra_06_the_label_is_one_harmless_line() {
    let app = Gated::start();
    let (longest, cut) = ("é".repeat(80), "é".repeat(79) + "…");
    let labels = [("Eve\u{1b}[2J\nok\u{202e}", "Eve[2J ok"), (&longest, &longest), (&"é".repeat(81), &cut)];
    for (session, (label, shown)) in labels.into_iter().enumerate() {
        app.wire().result("access/request", json!({ "session": session.to_string(), "label": label }));
        assert_eq!(app.prompts()[session].label, shown);
    }
}

#[test]
fn ra_07_status_renews_a_lease_and_one_that_runs_out_expires() {
    let app = Gated::start();
    let (granted, attended, left) = (app.grant("r"), app.ask("s").unwrap(), app.ask("t").unwrap());
    app.pass(LEASE - INSTANT);
    assert_eq!(app.send(&left, read_request(CURRENT)).unwrap_err(), "access_pending", "a read renews nothing");
    assert_eq!(app.status(&attended), "pending");
    app.pass(INSTANT);
    assert!(!app.consent.approve(3));
    assert_eq!(app.status(&left), "access_expired");
    app.pass(LEASE - INSTANT * 2);
    assert_eq!(app.consent.clients().len(), 2);
    app.pass(INSTANT);
    assert_eq!([app.status(&attended), app.status(&granted)], ["access_expired", "granted"]);
    assert!(app.ask("t").is_ok(), "no answer is not a denial");
}

#[test]
fn ra_08_release_withdraws_a_request_or_gives_a_grant_back() {
    let app = Gated::start();
    let (tickets, kept) = ([app.grant("s"), app.ask("t").unwrap()], app.grant("u"));
    let clients = app.consent.clients();
    tickets.iter().chain(&tickets).for_each(|ticket| app.release(ticket));
    assert_eq!(app.events()[3..], [Event::Released(clients[0].clone()), Event::Released(clients[1].clone())]);
    assert_eq!(app.consent.clients(), clients[2..]);
    assert!(!app.consent.approve(2));
    for _ in 0..2 {
        assert_eq!(tickets.each_ref().map(|ticket| app.status(ticket)), ["access_revoked"; 2]);
        app.pass(LEASE);
    }
    assert_eq!(app.send("unknown", request("access/release", json!({}))).unwrap_err(), "access_required");
    assert_eq!(app.status(&kept), "granted");
}

#[test]
fn ra_09_a_denied_session_raises_no_prompt_for_the_rest_of_the_opening() {
    let app = Gated::start();
    let ticket = app.ask("s").unwrap();
    assert_eq!(app.ask("s").unwrap_err(), "access_pending");
    assert!(app.consent.deny(1));
    app.release(&ticket);
    app.pass(LEASE);
    app.consent.turn_off();
    app.on();
    assert_eq!([app.status(&ticket), app.ask("s").unwrap_err()], ["access_denied"; 2]);
    assert_eq!(app.prompts().len(), 1);
    assert!(app.ask("t").is_ok());
    app.open(1);
    assert!(app.ask("s").is_ok());
}

#[test]
fn ra_10_sixteen_prompts_wait_and_a_withdrawn_one_counts_until_its_lease_ends() {
    let app = Gated::start();
    let granted = app.grant("early");
    let tickets: Vec<_> = (0..16).map(|n| app.ask(&format!("s{n}")).unwrap()).collect();
    assert_eq!(app.ask("late").unwrap_err(), "busy");
    tickets.iter().for_each(|ticket| app.release(ticket));
    app.pass(LEASE - INSTANT);
    (0..100).for_each(|n| assert_eq!(app.ask(&format!("flood{n}")).unwrap_err(), "busy"));
    assert_eq!((app.prompts().len(), app.status(&granted)), (17, "granted".into()));
    app.pass(INSTANT);
    assert!(app.ask("late").is_ok());
}

#[test]
fn ra_10_256_tickets_are_remembered_and_no_grant_or_denial_is_forgotten_for_room() {
    let app = Gated::start();
    let (granted, denied, ended) = (app.grant("granted"), app.ask("denied").unwrap(), app.grant("ended"));
    assert!(app.consent.deny(2) && app.consent.revoke(3));
    (3..256).for_each(|n| _ = app.grant(&format!("s{n}")));
    assert_eq!(app.status(&ended), "access_revoked");
    app.grant("s256");
    assert_eq!(app.ask("s257").unwrap_err(), "busy");
    assert_eq!([granted, denied, ended].map(|t| app.status(&t)), ["granted", "access_denied", "access_required"]);
}
