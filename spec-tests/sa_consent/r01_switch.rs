//! A.1: opting in, and the master switch.

use super::{apps::*, editor::*};
use crate::support::*;
use ambient_context::consent::{Consent, Event, Opening, Project};
use ambient_context::{Answer, Provider, Source, SourceError};
use serde_json::json;
use std::{cell::Cell, fs, os::unix::fs::PermissionsExt, rc::Rc, sync::mpsc, thread};

const EXTENSION: &str = "rs.ambient-context/consent";

#[test]
fn ra_01_a_provider_that_does_not_opt_in_is_plain() {
    let app = App::start();
    assert_eq!(app.wire.descriptor.get("consent"), None);
    for message in [request("server/discover", json!({})), read_request(CURRENT)] {
        assert!(!app.wire.send(&message).result().to_string().contains("rs.ambient-context"));
    }
    for method in ["access/request", "access/status", "access/release", "operations/call"] {
        assert_eq!(app.wire.send(&request(method, json!({}))).error(), (404, -32601));
    }
}

#[test]
fn ra_01_one_that_does_declares_it_and_keeps_the_answers_shape() {
    let app = Gated::start();
    let modern = app.wire().result("server/discover", json!({}));
    let older = app.wire().send(&example("initialize-request")).result();
    assert_eq!(modern["capabilities"]["extensions"][EXTENSION], json!({ "version": "1" }));
    assert_eq!(older["capabilities"]["experimental"][EXTENSION], json!({ "version": "1" }));
    assert_eq!(app.wire().send(&request("access/other", json!({}))).error(), (404, -32601));

    let answer = app.send(&app.grant("s"), request("tools/call", json!({ "name": "context_current" }))).unwrap();
    assert!(answer["structuredContent"].as_object().unwrap().keys().eq(["instance", "protocol", "root"]), "{answer}");
}

#[test]
fn ra_02_the_switch_starts_off_and_stays_off_after_a_failure() {
    let app = Gated::off();
    app.open(1);
    assert!(app.folder.files().is_empty() && app.consent.responder().is_none());
    let chmod = |mode| fs::set_permissions(&app.folder, fs::Permissions::from_mode(mode)).unwrap();
    chmod(0o755);
    assert_says(app.consent.turn_on(app.builder(), app.project.clone()).unwrap_err(), &["0755"]);
    assert!(app.folder.files().is_empty() && app.consent.responder().is_none());
    chmod(0o700);
    app.on();
    assert!(app.ask("s").is_ok() && app.consent.responder().is_some());
}

#[test]
fn ra_02_off_leaves_nothing_and_on_is_a_new_instance() {
    // Alone, so that no other test's listener can take the port.
    alone("", || {
        let app = Gated::start();
        let (before, remote, tickets) = (app.wire(), app.remote(), [app.grant("s"), app.ask("t").unwrap()]);
        app.on();
        assert_eq!((app.wire().token, app.status(&tickets[0])), (before.token.clone(), "granted".into()));

        app.consent.turn_off();
        assert!(app.folder.files().is_empty() && app.consent.clients().is_empty() && !app.consent.approve(2));
        assert_says(remote.read().unwrap_err(), &["is not the one listening"]);
        app.on();
        assert_ne!(app.wire().token, before.token);
        assert_ne!(app.wire().descriptor["instance"], before.descriptor["instance"]);
        assert_eq!(tickets.map(|ticket| app.status(&ticket)), ["access_revoked"; 2]);
    });
}

#[test]
fn ra_02_dropping_consent_turns_it_off() {
    let (app, consent) = (Gated::off(), Consent::new(drop));
    consent.turn_on(app.builder(), app.project.clone()).unwrap();
    let _opening = consent.open("outlives it");
    drop(consent);
    assert!(app.folder.files().is_empty());
}

/// A project that cannot leave its thread. It counts its reads.
struct Local(Opening, Rc<Cell<u32>>);

impl Source for Local {
    fn current(&self) -> Result<Answer, SourceError> {
        self.1.update(|reads| reads + 1);
        Ok(selecting("secret"))
    }
}

impl Project for Local {
    fn opening(&self) -> &Opening {
        &self.0
    }
}

#[test]
fn ra_02_the_thread_that_owns_the_project_can_end_sharing_while_reads_are_queued() {
    for ending in ["turn off", "drop consent", "drop the inbox"] {
        let (folder, reads, (wake, wakes)) = (Scratch::new(), Rc::new(Cell::new(0)), mpsc::channel());
        let (consent, inbox) = Consent::with_inbox(move || _ = wake.send(()));
        consent.turn_on_with_inbox(Provider::builder("Cases", "1.0").folder(&folder), &inbox).unwrap();
        let mut project = Some(Local(consent.open("brakes"), reads.clone()));

        let access = ask(&folder, "s", "Assistant");
        wakes.recv_timeout(PATIENCE).unwrap();
        let [Event::Requested(client)] = &inbox.run(&mut project)[..] else { panic!("expected one prompt") };
        assert!(consent.approve(client.number));
        let grant = access.wait(PATIENCE).unwrap();
        let queue_a_read = || {
            let grant = grant.clone();
            let reader = thread::spawn(move || grant.read().is_ok());
            wakes.recv_timeout(PATIENCE).unwrap();
            reader
        };
        let served = queue_a_read();
        assert_eq!(inbox.run(&mut project), []);
        assert!(served.join().unwrap());

        let queued = [queue_a_read(), queue_a_read()];
        if ending == "drop the inbox" {
            drop(inbox);
        } else {
            if ending == "turn off" {
                consent.turn_off()
            } else {
                drop(consent)
            }
            assert!(folder.files().is_empty());
            assert_eq!(inbox.run(&mut project), []);
        }
        assert_eq!((queued.map(|reader| reader.join().unwrap()), reads.get()), ([false; 2], 1), "{ending}");
    }
}

#[test]
fn ra_02_the_editor_starts_with_sharing_off_and_survives_wrong_commands() {
    let (folder, project) = (Scratch::new(), project("one"));
    let mut editor = Editor::off(&folder);
    for wrong in ["close", "show a.txt", "drafts", "open", "open /dev/null/none", "approve", "approve 1", "deny 1", "x"]
    {
        assert_says(editor.run(wrong), &["error: "]);
    }
    editor.ok(format!("\u{feff}open {}\r", project.display()));
    for wrong in ["select 0 1", "select 2 1", "select 1 3", "select 1", "show c.txt", "revoke 1", "accept 1"] {
        assert_says(editor.run(wrong), &["error: "]);
    }
    for (command, files) in [("select 1 2", 0), ("on", 1), ("close", 1), ("off", 0), ("on", 1)] {
        editor.ok(command);
        assert_eq!(folder.files().len(), files, "after {command}");
    }
    assert_says(editor.run("quit"), &["ok"]);
    assert!(editor.child.wait().status.success() && folder.files().is_empty());
}

#[test]
fn ra_03_the_descriptor_says_only_whether_a_project_is_open() {
    let app = Gated::off();
    app.on();
    let mut expected = app.descriptor();
    assert_eq!(expected["consent"], json!({ "version": "1", "state": "no_project" }));
    for (project, state) in [(Some(1), "project_open"), (Some(2), "project_open"), (None, "no_project")] {
        project.map_or_else(|| app.close(), |number| app.open(number));
        expected["consent"]["state"] = state.into();
        assert_eq!(app.descriptor(), expected);
    }
}

#[test]
fn ra_04_the_listener_instance_and_token_outlive_projects() {
    let app = Gated::start();
    for number in [2, 1] {
        app.close();
        app.open(number);
        let read = app.send(&app.grant("s"), read_request(CURRENT)).unwrap();
        assert_eq!(project_of(&read), number);
        assert_says(read, &[app.wire().descriptor["instance"].as_str().unwrap()]);
    }
}
