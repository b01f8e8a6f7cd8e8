//! A.3: grants.

use super::{apps::*, editor::*};
use crate::support::*;
use ambient_context::consent::{Consent, Event, Reason};
use ambient_context::locations::State;
use serde_json::json;
use std::sync::{Arc, Weak};
use std::{fs, os::unix::fs::symlink, path::Path};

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
fn ra_12_the_editor_shows_prompts_and_clients_and_revokes() {
    let (folder, project) = (Scratch::new(), project("one"));
    let mut editor = Editor::on(&folder, &project);
    let (first, second) = (ask(&folder, "s", "Assistant"), ask(&folder, "t", "Eve\u{1b}[2J\nok"));
    assert_eq!([editor.child.line(), editor.child.line()], ["request 1 from Assistant", "request 2 from Eve[2J ok"]);
    editor.ok("approve 1");
    assert_eq!(editor.list("clients"), ["client 1 granted: Assistant", "client 2 waiting: Eve[2J ok"]);
    let grant = first.wait(PATIENCE).unwrap();
    assert_eq!(selected(&grant.read().unwrap().1), "one");

    editor.ok("deny 2").ok("revoke 1");
    assert_eq!(second.wait(PATIENCE).unwrap_err().reason, Reason::AccessDenied);
    assert_eq!(grant.read().unwrap_err().reason, Reason::AccessRevoked);
    assert!(editor.list("clients").is_empty());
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

#[test]
fn ra_13_the_editors_grant_covers_the_files_of_its_project_and_no_others() {
    let (folder, project, outside) = (Scratch::new(), project("one"), project("outside"));
    let mut editor = Editor::on(&folder, &project);
    let (grant, _access) = admit(&mut editor, &folder, "s", 1);
    let selection = grant.read().unwrap().1.confirmed().root.selection().next().unwrap().id.clone();
    assert_eq!(grant.locate(&selection).unwrap().1.state, State::Offscreen);

    project.write(".hidden", "private");
    symlink(outside.join("a.txt"), project.join("link.txt")).unwrap();
    let climbing = Path::new("..").join(outside.file_name().unwrap()).join("a.txt");
    for name in [json!(".hidden"), json!("link.txt"), json!(climbing), json!(outside.join("a.txt")), json!(7)] {
        assert_eq!(call(&grant, "open_file", json!({ "name": name })).unwrap_err().reason, Reason::OperationFailed);
    }
    assert_eq!(call(&grant, "open_file", json!({ "name": "b.txt" })).unwrap(), json!({ "files": ["a.txt", "b.txt"] }));
    let (envelope, reading) = grant.read().unwrap();
    assert_eq!((envelope.document.as_deref(), &*selected(&reading)), (Some("b.txt"), ""));
    assert_eq!(grant.locate(&selection).unwrap().1.state, State::Gone);
    assert_eq!(grant.locate("e999").unwrap_err().reason, Reason::CannotLocate);

    editor.ok(format!("open {}", outside.display()));
    assert_eq!(grant.read().unwrap_err().reason, Reason::ProjectChanged);
}

#[test]
fn ra_14_a_session_gets_its_drafts_back_after_a_restart_and_a_new_approval() {
    let (folder, project) = (Scratch::new(), project("one"));
    let mut editor = Editor::on(&folder, &project);
    let (old, _access) = admit(&mut editor, &folder, "s", 1);
    call(&old, "draft", json!({ "text": "three" })).unwrap();
    drop(editor);

    let mut editor = Editor::on(&folder, &project);
    assert_eq!(old.read().unwrap_err().reason, Reason::AppGone);
    let [same, other] = [("s", 1), ("t", 2)].map(|(session, number)| admit(&mut editor, &folder, session, number));
    let drafts = |grant| call(grant, "list_drafts", json!({})).unwrap()["drafts"].take();
    assert_eq!(drafts(&same.0), json!([{ "draft": 1, "file": "a.txt", "text": "three" }]));
    assert_eq!(drafts(&other.0), json!([]));
}

#[test]
fn ra_14_drafts_that_the_released_editor_stored_open_whole() {
    let (folder, project) = (Scratch::new(), Scratch::new());
    let released = Path::new(env!("CARGO_MANIFEST_DIR")).join("spec-tests/released/project");
    fs::create_dir(project.join(".drafts")).unwrap();
    for file in ["tides.md", ".drafts/1", ".drafts/2", ".drafts/3"] {
        project.write(file, fs::read(released.join(file)).unwrap());
    }
    let (first, second) = ("Spring tides follow a full moon.", "Neap tides — the “small” ones — do not. 🌊");
    let mut editor = Editor::on(&folder, &project);
    let listed = [
        &format!("draft 2 for tides.md: {first}"),
        &format!("    | {second}"),
        "draft 3 for tides.md: Check the almanac.",
    ];
    assert_eq!(editor.list("drafts"), listed);
    assert_eq!(editor.run("accept 1"), "error: no draft 1");

    let (grant, _access) = admit(&mut editor, &folder, "d25c798025e0dea2f8872fa277c9cb21", 1);
    assert_eq!(call(&grant, "list_drafts", json!({})).unwrap()["drafts"][0]["text"], format!("{first}\n{second}"));
    assert_eq!(call(&grant, "draft", json!({ "text": "new" })).unwrap(), json!({ "draft": 4 }));
    editor.ok("accept 2");
    let file = fs::read_to_string(project.join("tides.md")).unwrap();
    assert_eq!(file, format!("The Moon causes the tides.\nTwo a day, in most harbours.\n{first}\n{second}\n"));
}
