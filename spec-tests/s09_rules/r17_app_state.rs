//! R9.17, R9.18: an inbox and a snapshot.

use crate::support::*;
use ambient_context::{Answer, Element, Inbox, Location, Provider, Role, Snapshot, Source, SourceError};
use serde_json::{Value, json};
use std::io::Write;
use std::net::{Shutdown, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::{cell::Cell, ops::Range, rc::Rc, thread};

/// State that is not `Send`. It counts the calls that it gets, and has that count selected.
#[derive(Default)]
struct Counter(Rc<Cell<u32>>);

impl Source for Counter {
    fn current(&self) -> Result<Answer, SourceError> {
        self.0.update(|calls| calls + 1);
        Ok(selecting(&self.0.get().to_string()))
    }

    fn locate(&self, id: &str) -> Option<Location> {
        match id {
            "panic" => std::panic::resume_unwind(Box::new(())),
            _ => Some(Location::offscreen(id)),
        }
    }
}

/// An app whose loop is the test's own thread.
struct Gui {
    provider: Provider,
    inbox: Inbox<Counter>,
    state: Counter,
    woken: Receiver<()>,
    wire: Wire,
    _folder: Scratch,
}

impl Gui {
    fn start() -> Self {
        let (folder, (wake, woken)) = (Scratch::new(), mpsc::channel());
        let inbox = Inbox::new(move || _ = wake.send(()));
        let provider = Provider::builder("Notes", "1.0").folder(&folder).locate().start_with_inbox(&inbox).unwrap();
        let wire = Wire::to(provider.descriptor_path());
        Self { provider, inbox, state: Counter::default(), woken, wire, _folder: folder }
    }

    /// Sends a read, and returns its connection once the app has been woken.
    fn queue(&self, uri: &str) -> TcpStream {
        let mut connection = self.wire.connect();
        connection.write_all(&self.wire.http(&read_request(uri)).bytes()).unwrap();
        self.woken.recv_timeout(PATIENCE).unwrap();
        connection
    }
}

fn reply_on(connection: TcpStream) -> Value {
    Incoming::on(std::io::BufReader::new(connection)).finish().0.json()
}

#[test]
fn r9_17_each_call_wakes_the_app_and_waits_until_it_empties_the_inbox() {
    let mut gui = Gui::start();
    let [panic, read, locate] =
        ["ambient://location/panic", CURRENT, "ambient://location/sel-1"].map(|uri| gui.queue(uri));
    assert_eq!(gui.state.0.get(), 0);

    gui.state.0.set(41);
    gui.inbox.run(&mut gui.state);
    let text = |connection| reply_on(connection)["result"]["contents"][0]["text"].as_str().unwrap().to_owned();
    assert_says(text(read), &[r#""text":"42""#]);
    assert_eq!(text(locate), r#"{"id":"sel-1","state":"offscreen"}"#);
    assert_eq!(reply_on(panic)["error"]["message"], "the app's code panicked");
}

#[test]
fn r9_17_a_job_whose_caller_has_given_up_never_runs() {
    let mut gui = Gui::start();
    gui.queue(CURRENT).shutdown(Shutdown::Both).unwrap();
    let waiting = gui.queue(CURRENT);
    gui.inbox.run(&mut gui.state);
    assert_eq!(gui.state.0.get(), 1);
    assert!(reply_on(waiting)["result"].is_object());
}

#[test]
fn r9_17_the_app_can_stop_on_its_own_thread_with_jobs_queued() {
    let (stopped, stop) = mpsc::channel();
    thread::spawn(move || {
        let mut gui = Gui::start();
        let _waiting = [CURRENT; 3].map(|uri| gui.queue(uri));
        drop(gui.provider);
        gui.inbox.run(&mut gui.state);
        stopped.send(gui.state.0.get())
    });
    assert_eq!(stop.recv_timeout(PATIENCE), Ok(0), "no job runs after the stop");
}

#[test]
fn r9_17_a_read_fails_if_the_app_drops_its_inbox() {
    let gui = Gui::start();
    let waiting = gui.queue(CURRENT);
    drop(gui.inbox);
    assert_eq!(reply_on(waiting)["error"], json!({ "code": -32603, "message": "the app did not take the request" }));
}

fn snapshot() -> (Snapshot, Wire, Scratch) {
    let folder = Scratch::new();
    let snapshot = Provider::builder("Notes", "1.0").folder(&folder).start_snapshot().unwrap();
    let wire = Wire::to(snapshot.descriptor_path());
    (snapshot, wire, folder)
}

#[test]
fn r9_18_reads_get_the_answer_or_the_failure_that_was_set_last() {
    let (snapshot, wire, _folder) = snapshot();
    let error = || wire.send(&read_request(CURRENT)).json()["error"].take();
    assert_eq!(error(), json!({ "code": -32603, "message": "the app has not sent its state yet" }));
    snapshot.set(notes());
    assert_eq!(wire.read(CURRENT)["root"], example("answer")["root"]);
    snapshot.fail("the document is loading");
    assert_eq!(error(), json!({ "code": -32603, "message": "the document is loading" }));
    snapshot.set(selecting("spring"));
    assert_says(wire.read(CURRENT), &["spring"]);
}

#[test]
fn r9_18_a_watch_is_told_of_a_new_answer_and_of_a_failure() {
    let (snapshot, wire, _folder) = snapshot();
    snapshot.set(notes());
    let mut watch = wire.watch();
    snapshot.set(selecting("spring"));
    assert_told(&mut watch);
    snapshot.fail("the document is loading");
    assert_told(&mut watch);
}

#[test]
fn r9_18_locate_gives_the_location_that_was_set_or_gone_for_an_id_that_has_vanished() {
    let (snapshot, wire, _folder) = snapshot();
    let states = || json!(["sel-4", "sel-1", "never"].map(|id| state_of(&wire, id)));
    snapshot.set_with_locations(notes(), [Location::offscreen("sel-4")]);
    assert_eq!(states(), json!(["offscreen", -32602, -32602]));
    snapshot.set(selecting("spring"));
    assert_eq!(states(), json!(["gone", -32602, -32602]));
    snapshot.set(notes());
    assert_eq!(states(), json!([-32602, "gone", -32602]), "sel-4 is back, with no location");
}

#[test]
fn r9_18_the_last_7000_vanished_ids_are_remembered_and_not_all() {
    let (snapshot, wire, _folder) = snapshot();
    let show_and_remove = |ids: Range<u32>| {
        let root = || Element::new("app", Role::Application);
        snapshot.set_with_locations(Answer::new(root()).unwrap(), ids.map(|n| Location::offscreen(&format!("r{n}"))));
        snapshot.set(Answer::new(root()).unwrap());
    };
    for end in (250..=15_000).step_by(250) {
        show_and_remove(end - 250..end);
        assert_eq!(state_of(&wire, &format!("r{}", end.saturating_sub(7_000))), "gone", "after {end}");
    }
    assert_eq!(state_of(&wire, "r0"), -32602);
}
