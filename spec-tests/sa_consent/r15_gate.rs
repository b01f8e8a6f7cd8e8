//! A.4: the gate.

use super::{apps::*, editor::ask, model, race};
use crate::support::*;
use serde_json::{Value, json};

#[test]
fn ra_15_every_route_needs_a_live_grant_and_refuses_without_waiting_for_the_app() {
    for app in WAYS.map(Gated::start_by) {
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
        content_routes()
            .into_iter()
            .for_each(|route| assert_eq!(project_of(&app.send(&tickets[0], route).unwrap()), 1));
    }
}

#[test]
fn ra_15_a_watch_tells_of_changes_until_its_own_grant_ends() {
    for app in WAYS.map(Gated::start_by) {
        let (first, second) = (app.watch(&app.grant("s")), app.grant("t"));
        let mut watch = app.watch(&second);
        assert!(app.consent.revoke(1));
        assert_ends(first);
        app.send(&second, operation("add", &app.envelope(&second))).unwrap();
        assert_eq!(watch.event().unwrap()["method"], "notifications/resources/updated");
    }
}

#[test]
fn ra_15_an_answer_is_held_back_if_the_user_revokes_while_it_is_made() {
    for app in WAYS.map(Gated::start_by) {
        for route in content_routes() {
            let (ticket, number, consent) = (app.grant("s"), app.prompt(), app.consent.clone());
            app.edit(|case| case.meanwhile = Box::new(move || assert!(consent.revoke(number))));
            assert_eq!(app.send(&ticket, route).unwrap_err(), "access_revoked");
        }
    }
}

#[test]
fn ra_15_an_app_that_panics_fails_one_request_and_keeps_its_lock() {
    for app in WAYS.map(Gated::start_by) {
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
}

#[test]
fn ra_16_a_grant_for_one_opening_never_reads_the_project_of_another() {
    for app in WAYS.map(Gated::start_by) {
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
}

#[test]
fn ra_16_a_request_that_waits_for_the_app_does_not_reach_the_project_that_is_opened_meanwhile() {
    for app in WAYS.map(Gated::start_by) {
        let ticket = app.grant("s");
        let add = operation("add", &app.envelope(&ticket));
        let mut busy = app.project.lock().unwrap();
        let waiting = [app.begin(&ticket, read_request(CURRENT)), app.begin(&ticket, add)];
        *busy = Some(Case { meanwhile: Box::new(|| panic!("it was reached")), ..app.case(2) });
        drop(busy);
        for connection in waiting {
            assert_eq!(reply_on(connection).json()["error"]["data"]["reason"], "project_changed");
        }
        assert_eq!(app.edit(|case| case.revision), 0);
    }
}

#[test]
fn ra_16_in_a_random_history_content_flows_only_under_a_live_grant_for_this_opening() {
    for way in WAYS {
        let reached = model::history(way, 1, 500);
        for outcome in [("read", "granted"), ("read", "project_changed"), ("mutate", "granted")] {
            assert!(reached.contains(&outcome), "never reached: {outcome:?}");
        }
    }
}

#[test]
fn ra_16_no_order_of_the_apps_calls_lets_a_conversation_cross_projects() {
    for way in WAYS {
        race::switch_projects(way, 6);
    }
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
        let mut seen = vec![app.descriptor().to_string()];
        for ticket in [Value::Null, ended.clone().into(), app.ask("t").unwrap().into()] {
            seen.extend(probes.iter().cloned().map(|mut probe| {
                probe["params"]["_meta"][TICKET] = ticket.clone();
                let reply = app.wire().send(&probe);
                format!("{} {}", reply.status, reply.body)
            }));
        }
        seen
    };
    let first = view(1);
    assert_eq!(first, view(2));
    assert!(!first.concat().contains("secret"));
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
fn ra_18_a_host_takes_no_content_without_its_envelope() {
    let mock = approving(|request, stream| respond(stream, 200, request.contents(example("answer"))));
    let access = ask(&mock.folder, "s", "Assistant");
    let grant = access.wait(PATIENCE).unwrap();
    assert_says(grant.read().unwrap_err(), &["no envelope"]);
    assert!(!format!("{grant:?}").contains("t-1234"));
}
