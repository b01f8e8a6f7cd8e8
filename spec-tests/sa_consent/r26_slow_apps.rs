//! A.9 and A.10: slow apps, callers that give up, and recognising the need for consent.

use super::{apps::*, editor::*};
use crate::support::*;
use ambient_context::consent::{Access, Call, Consent, Event, Reason};
use serde_json::{Value, json};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Weak, mpsc};
use std::time::{Duration, UNIX_EPOCH};
use std::{io::Read, io::Write, thread};

/// The time as a deadline counts it.
fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap().as_millis() as u64
}

fn with_deadline(mut message: Value, deadline: u64) -> Value {
    message["params"]["_meta"][DEADLINE] = deadline.into();
    message
}

/// Closes our side only, so that we can still see when the provider has dealt with the request.
fn hang_up(connection: &TcpStream) {
    connection.shutdown(Shutdown::Write).unwrap();
}

fn wait_for_close(mut connection: TcpStream) {
    let _ = connection.read_to_end(&mut Vec::new());
}

fn peek() -> Call {
    Call { operation: "peek".into(), ..Call::default() }
}

#[test]
fn ra_26_a_mutation_whose_caller_hangs_up_while_the_app_is_busy_never_runs() {
    for app in WAYS.map(Gated::start_by) {
        let ticket = app.grant("s");
        let add = operation("add", &app.envelope(&ticket));
        let busy = app.project.lock().unwrap();
        let connection = app.begin(&ticket, add.clone());
        hang_up(&connection);
        drop(busy);
        wait_for_close(connection);
        assert_eq!(app.envelope(&ticket)["working_revision"], 0, "{:?}", app.way);
        assert!(app.send(&ticket, add).is_ok());
    }
}

#[test]
fn ra_26_a_mutation_whose_deadline_passes_while_the_app_is_busy_never_runs() {
    for app in WAYS.map(Gated::start_by) {
        let ticket = app.grant("s");
        let add = operation("add", &app.envelope(&ticket));
        let (busy, deadline) = (app.project.lock().unwrap(), now() + 50);
        let connection = app.begin(&ticket, with_deadline(add.clone(), deadline));
        eventually("the deadline passes", || now() > deadline);
        drop(busy);
        assert_says(reply_on(connection).body, &["-32603", "nothing was done"]);
        assert_eq!(app.edit(|case| case.revision), 0, "{:?}", app.way);
        assert!(app.send(&ticket, with_deadline(add, now() + 60_000)).is_ok());
    }
}

#[test]
fn ra_26_a_request_for_access_that_is_past_its_deadline_raises_no_prompt() {
    let app = Gated::start();
    assert_eq!(app.wire().send(&with_deadline(example("access-request"), now())).error().1, -32603);
    assert_eq!(app.events(), []);
}

#[test]
fn ra_26_an_app_that_was_frozen_during_a_request_has_nothing_to_approve() {
    let (folder, project) = (Scratch::new(), project("one"));
    let mut editor = Editor::on(&folder, &project);
    let apps = host_in(&folder).timeout(Duration::from_millis(50)).running().unwrap();
    editor.freeze();
    assert_says(Access::request(apps, "s", "Impatient").err().unwrap(), &["time limit"]);
    editor.child.signal(libc::SIGCONT);
    let _access = ask(&folder, "s", "Patient");
    assert_eq!(editor.list("clients"), ["client 1 waiting: Patient"]);
}

#[test]
fn ra_27_access_is_asked_for_checked_and_released_during_a_slow_operation() {
    for app in WAYS.map(Gated::start_by) {
        let (ticket, other) = (app.grant("s"), app.grant("t"));
        let ((started, has_started), (finish, may_finish)) = (mpsc::channel(), mpsc::channel::<()>());
        app.edit(|case| case.meanwhile = Box::new(move || _ = (started.send(()), may_finish.recv())));
        let slow = app.begin(&ticket, operation("peek", &json!({})));
        has_started.recv_timeout(PATIENCE).unwrap();

        assert_eq!(app.status(&ticket), "granted");
        app.release(&other);
        assert_eq!([app.status(&other), app.status(&app.grant("u"))], ["access_revoked", "granted"]);
        drop(finish);
        assert_eq!(reply_on(slow).result()["result"]["text"], "secret-1 at 0");
    }
}

#[test]
fn ra_28_a_grant_is_withdrawn_if_its_caller_has_gone_before_the_ticket_is_sent() {
    let ((told, events), (go_on, may_go_on)) = (mpsc::channel(), mpsc::channel::<()>());
    let (mut app, may_go_on) = (Gated::off(), std::sync::Mutex::new(may_go_on));
    // This app asks its user inside the event, so the ticket is sent only after the answer.
    app.consent = Arc::new_cyclic(|consent: &Weak<Consent>| {
        let consent = consent.clone();
        Consent::new(move |event| {
            let _ = told.send(event.clone());
            if let Event::Requested(client) = event {
                let _ = may_go_on.lock().unwrap().recv();
                consent.upgrade().unwrap().approve(client.number);
            }
        })
    });
    app.on();
    app.open(1);
    let mut connection = app.wire().connect();
    connection.write_all(&app.wire().http(&example("access-request")).bytes()).unwrap();
    assert!(matches!(events.recv_timeout(PATIENCE), Ok(Event::Requested(_))));
    hang_up(&connection);
    drop(go_on);
    assert!(matches!(events.recv_timeout(PATIENCE), Ok(Event::Released(client)) if client.granted));
    assert_eq!(app.consent.clients(), []);
}

#[test]
fn ra_29_an_operation_has_30_seconds_or_the_callers_limit_and_not_a_reads() {
    let done = json!({ "result": "done", "_meta": { ENVELOPE: example("envelope") } });
    let mock = approving(move |_, stream| {
        thread::sleep(Duration::from_millis(400));
        respond(stream, 200, json!({ "id": 1, "result": done }));
    });
    // A busy machine may miss the 300 ms that this host has for asking.
    let apps = ambient_context::Host::in_folder(&mock.folder).running().unwrap();
    let mut access = None;
    eventually("the request is taken", || {
        access = Access::request(apps.clone(), "s", "Assistant").ok();
        access.is_some()
    });
    let grant = access.as_ref().unwrap().wait(PATIENCE).unwrap();

    let before = now();
    assert_eq!(grant.call(&peek()).unwrap().1, "done");
    let sent = mock.received().into_iter().find(|request| request.json["method"] == "operations/call").unwrap();
    let deadline = sent.json["params"]["_meta"][DEADLINE].as_u64().unwrap();
    assert!((before + 30_000..now() + 30_000).contains(&deadline));
    assert_eq!(grant.call_within(&peek(), Duration::from_millis(20)).unwrap_err().reason, Reason::OutcomeUnknown);
}

#[test]
fn ra_30_a_host_can_match_on_the_need_for_consent() {
    let (app, failing) = (Gated::start(), App::start());
    failing.answer_with(|| Err("access_required".into()));
    let reason = |folder| host_in(folder).read(std::process::id()).unwrap_err().reason();
    assert_eq!([reason(&app.folder), reason(&failing.folder)], [Reason::AccessRequired, Reason::NoContext]);
}
