//! A.3: grants.

use super::apps::*;
use crate::support::*;
use ambient_context::consent::{Consent, Event};
use std::sync::{Arc, Weak};

#[test]
fn ra_11_a_grant_comes_from_the_approval_of_that_very_prompt() {
    let (app, other) = (Gated::start(), Gated::start());
    let old = app.ask("s").unwrap();
    app.open(2);
    let (new, bystander) = (app.ask("s").unwrap(), app.ask("t").unwrap());
    assert!(!app.consent.approve(1) && !app.consent.deny(1) && !app.consent.approve(4) && !app.consent.revoke(2));
    assert_eq!([app.status(&old), app.status(&new)], ["project_changed", "pending"]);
    assert!(app.consent.approve(2) && !app.consent.approve(2) && !app.consent.deny(2));
    assert_eq!([app.status(&new), app.status(&bystander)], ["granted", "pending"]);
    other.grant("s");
    assert_eq!(other.status(&new), "access_required");
}

#[test]
fn ra_11_a_sessions_new_grant_ends_its_old_one() {
    let app = Gated::start();
    let tickets = [app.grant("s"), app.grant("t"), app.ask("s").unwrap()];
    assert_eq!(app.status(&tickets[0]), "granted", "asking alone ends nothing");
    assert!(app.consent.approve(3));
    assert_eq!(tickets.map(|ticket| app.status(&ticket)), ["access_revoked", "granted", "granted"]);
}

#[test]
fn ra_11_the_app_may_answer_from_inside_the_event() {
    let mut app = Gated::off();
    app.consent = Arc::new_cyclic(|consent: &Weak<Consent>| {
        let consent = consent.clone();
        Consent::new(move |event| {
            if let Event::Requested(client) = event {
                consent.upgrade().unwrap().approve(client.number);
            }
        })
    });
    app.on();
    app.open(1);
    assert_eq!(app.status(&app.ask("s").unwrap()), "granted");
}

#[test]
fn ra_12_the_user_lists_the_sessions_and_revokes_any_grant() {
    let app = Gated::start();
    let tickets = [app.grant("s"), app.grant("t"), app.ask("u").unwrap()];
    let listed = || Vec::from_iter(app.consent.clients().into_iter().map(|c| (c.number, c.session, c.granted)));
    assert_eq!(listed(), [(1, "s".into(), true), (2, "t".into(), true), (3, "u".into(), false)]);
    assert!(app.consent.revoke(2) && !app.consent.revoke(2));
    assert_eq!(listed(), [(1, "s".into(), true), (3, "u".into(), false)]);
    assert_eq!(tickets.map(|ticket| app.status(&ticket)), ["granted", "access_revoked", "pending"]);
}

#[test]
fn ra_13_a_grant_ends_on_every_route_and_never_revives() {
    type Ending = fn(&Gated, &str);
    let endings: [(Ending, &str); 6] = [
        (|app, _| app.open(2), "project_changed"),
        (|app, _| app.open(1), "project_changed"),
        (|app, _| app.close(), "project_changed"),
        (|app, _| app.consent.turn_off(), "access_revoked"),
        (|app, _| assert!(app.consent.revoke(1)), "access_revoked"),
        (|app, ticket| app.release(ticket), "access_revoked"),
    ];
    for (end, reason) in endings {
        let app = Gated::start();
        let ticket = app.grant("s");
        let watch = app.watch(&ticket);
        end(&app, &ticket);
        assert_ends(watch);
        app.on();
        assert!(!app.consent.approve(1));
        app.open(1);
        app.grant("s");
        for route in content_routes().into_iter().chain([watch_request()]) {
            assert_eq!(app.send(&ticket, route).unwrap_err(), reason);
        }
    }
}

#[test]
fn ra_13_a_grant_that_found_its_project_missing_stays_ended_when_the_app_puts_it_back() {
    let app = Gated::start();
    let ticket = app.grant("s");
    let set_aside = app.project.lock().unwrap().take();
    assert_eq!(app.send(&ticket, read_request(CURRENT)).unwrap_err(), "project_changed");
    *app.project.lock().unwrap() = set_aside;
    assert_eq!(app.send(&ticket, read_request(CURRENT)).unwrap_err(), "project_changed");
    assert_eq!(app.consent.clients(), []);
}

#[test]
fn ra_13_moving_between_documents_keeps_the_grant() {
    let app = Gated::start();
    let ticket = app.grant("s");
    app.edit(|case| {
        case.document = "sources.md";
        case.opening.document_replaced();
    });
    assert_eq!(app.envelope(&ticket)["document"], "sources.md");
}
