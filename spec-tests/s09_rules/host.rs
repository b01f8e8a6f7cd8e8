//! 9.2: the rules for hosts.

use crate::support::*;
use ambient_context::rules::{Watch, Withheld};
use ambient_context::{Host, Location, NoContext, Reading, discovery::Process};
use serde_json::{Value, json};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{fs, process, thread};

/// A provider that the test plays, one request at a time.
struct Played {
    mock: Mock,
    requests: Receiver<Request>,
}

struct Request(Received, TcpStream);

impl Played {
    fn new() -> Self {
        let (sender, requests) = mpsc::channel();
        let mock = Mock::start(move |request, to| _ = sender.send(Request(request.clone(), to.try_clone().unwrap())));
        Self { mock, requests }
    }

    /// The next request, which has to be of this method.
    #[track_caller]
    fn expect(&self, method: &str) -> Request {
        let request = self.requests.recv_timeout(PATIENCE).unwrap();
        assert_eq!(request.0.json["method"], method);
        request
    }

    fn read_by(&self, host: &Host) -> Reading {
        during(|| host.read(process::id()).unwrap(), || self.expect(READ).answer(example("answer"))).0
    }

    fn watched(&self, reading: &Reading) -> (Watch, Request) {
        during(|| reading.watch().unwrap(), || self.expect(LISTEN).stream(&[example("watch-acknowledgment")]))
    }

    /// One that a host has read, and now watches.
    fn being_watched() -> (Self, Watch, Request) {
        let provider = Self::new();
        let (watch, stream) = provider.watched(&provider.read_by(&host_in(&provider.mock.folder)));
        (provider, watch, stream)
    }
}

const READ: &str = "resources/read";
const LISTEN: &str = "subscriptions/listen";

impl Request {
    fn answer(self, text: Value) {
        respond(&self.1, 200, self.0.contents(text));
    }

    fn stream(mut self, messages: &[Value]) -> Self {
        self.1.write_all(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n").unwrap();
        messages.iter().for_each(|message| self.send(message));
        self
    }

    fn send(&mut self, message: &Value) {
        self.1.write_all(format!(":\n\ndata: {message}\n\n").as_bytes()).unwrap();
    }

    #[track_caller]
    fn await_hang_up(mut self) {
        // Shorter than the silence after which a host gives a watch up anyway.
        self.1.set_read_timeout(Some(Duration::from_secs(15))).unwrap();
        let ended = self.1.read(&mut [0]).map_err(|error| error.kind());
        assert!(matches!(ended, Ok(0) | Err(std::io::ErrorKind::ConnectionReset)), "{ended:?}");
    }
}

/// Runs the host's side on a thread while the test plays the provider's.
fn during<H: Send, P>(host: impl FnOnce() -> H + Send, provider: impl FnOnce() -> P) -> (H, P) {
    thread::scope(|scope| {
        let (host, provider) = (scope.spawn(host), provider());
        (host.join().unwrap(), provider)
    })
}

#[test]
fn r9_09_a_sensitive_answer_is_withheld_until_the_user_confirms_or_has_chosen() {
    let (app, id) = (App::start(), Process::of(process::id()).unwrap().id);
    assert!(app.read().for_agent(&[]).is_ok());
    app.show(selecting("the code is 4417").sensitive());
    let reading = app.read();
    assert!(reading.for_agent(&["other".into(), id.clone()]).unwrap().sensitive);
    // The choice is the caller's list, so it is undone by leaving the app out. An app's name is only a claim.
    for allowed in [vec![], vec!["other".into(), "Notes".into()]] {
        let withheld = reading.for_agent(&allowed).unwrap_err();
        assert_says(&withheld, &[&id, "sensitive", "withheld"]);
        assert!(!format!("{withheld:?} {reading:?}").contains("code is"));
    }
    assert_eq!(selected(&reading), "the code is 4417");
}

#[test]
fn r9_09_for_a_helper_the_choice_is_about_the_app_answered_for() {
    let (folder, id) = (Scratch::new(), Process::of(process::id()).unwrap().id);
    let mut helper = Child::start(&mut command(&folder, &["serve", "--via", "test"]));
    helper.say(example("serve-line"));
    eventually("the helper answers", || host_in(&folder).read(process::id()).is_ok());
    let reading = host_in(&folder).read(process::id()).unwrap();
    let helpers_id = reading.remote().descriptor().app.id.clone();
    assert_eq!(reading.for_agent(&[helpers_id]).unwrap_err(), Withheld { app: id.clone() });
    assert!(reading.for_agent(&[id]).is_ok());
    helper.finish();
}

#[test]
fn r9_10_finding_and_checking_send_nothing() {
    let (mock, listener) = (Mock::answering(""), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let address = listener.local_addr().unwrap();
    mock.publish(|descriptor| descriptor["endpoint"] = format!("http://{address}/").into());
    let (host, other_app) = (host_in(&mock.folder), Child::start(&mut process::Command::new("cat")));
    assert!(host.find(process::id()).unwrap()[0].descriptor().check_endpoint().is_ok());
    assert!(host.running().unwrap().len() == 1 && host.read(other_app.pid()).is_err());
    let first = TcpStream::connect(address).unwrap();
    assert_eq!(listener.accept().unwrap().1, first.local_addr().unwrap());
}

#[test]
fn r9_11_a_host_and_its_clones_hold_one_watch() {
    let provider = Played::new();
    let host = host_in(&provider.mock.folder);
    let (mut first, first_stream) = provider.watched(&provider.read_by(&host));
    let (mut second, mut second_stream) = provider.watched(&provider.read_by(&host.clone()));
    first_stream.await_hang_up();
    assert!(first.next().is_none());
    drop(first);

    second_stream.send(&example("watch-notice"));
    during(|| second.next().unwrap().unwrap(), || provider.expect(READ).answer(example("answer")));
    drop(second);
    second_stream.await_hang_up();
}

#[test]
fn r9_11_a_watch_that_is_not_acknowledged_in_time_is_an_error_and_is_closed() {
    let provider = Played::new();
    let reading = provider.read_by(&host_in(&provider.mock.folder));
    let refused = json!({ "jsonrpc": "2.0", "id": 1, "error": { "code": -32601, "message": "no watch" } });
    type Reply<'a> = &'a dyn Fn(Request);
    let replies: [(Reply, &str); 6] = [
        (&|request| respond(&request.1, 404, &refused), "no watch"),
        (&|request| drop(request.stream(std::slice::from_ref(&refused))), "no watch"),
        (&|request| request.answer(json!({})), "a watch is an event stream"),
        (&|request| drop(request.stream(&[])), "its stream is empty"),
        (&|request| request.stream(&[example("watch-notice")]).await_hang_up(), "malformed"),
        (&|request| drop(request.stream(&[json!({ "id": 1, "result": {} })])), "begins with its acknowledgment"),
    ];
    for (reply, reason) in replies {
        assert_says(during(|| reading.watch().unwrap_err(), || reply(provider.expect(LISTEN))).0, &[reason]);
    }

    let silent = Mock::start(|request, mut stream| match request.json["method"] == READ {
        true => respond(stream, 200, request.contents(example("answer"))),
        false => _ = stream.read(&mut [0]),
    });
    let hasty = Host::in_folder(&silent.folder).timeout(Duration::from_millis(100));
    let reading = (0..300).find_map(|_| hasty.read(process::id()).ok()).unwrap();
    assert_says(reading.watch().unwrap_err(), &["within the time limit"]);
}

#[test]
fn r9_12_a_notice_leads_to_a_read_with_every_check() {
    let (provider, mut watch, mut stream) = Played::being_watched();
    let mut other_run = example("answer");
    other_run["instance"] = "another".into();
    stream.send(&example("watch-notice"));
    let (outcome, ()) = during(|| watch.next().unwrap(), || provider.expect(READ).answer(other_run));
    assert!(matches!(outcome, Err(NoContext::OtherInstance)));

    // Step 2 is among them.
    let file = provider.mock.publish(|_| {});
    let chmod = |mode| fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
    chmod(0o644);
    stream.send(&example("watch-notice"));
    assert_says(watch.next().unwrap().unwrap_err(), &["open to other users"]);

    chmod(0o600);
    stream.send(&example("watch-notice"));
    let (outcome, ()) = during(|| watch.next().unwrap(), || provider.expect(READ).answer(example("answer")));
    assert_eq!(selected(&outcome.unwrap()), "The Moon causes two tides a day.");
}

#[test]
fn r9_12_the_notices_that_come_during_a_read_lead_to_one_more() {
    let (provider, watch, mut stream) = Played::being_watched();
    let play = || {
        stream.send(&example("watch-notice"));
        let outstanding = provider.expect(READ);
        (0..5).for_each(|_| stream.send(&example("watch-notice")));
        // The host hangs up when it comes to the end, so by then it has seen all five.
        stream.send(&example("watch-end"));
        stream.await_hang_up();
        assert_eq!(provider.mock.received().len(), 3, "the first read, the watch, and the outstanding read");
        outstanding.answer(example("answer"));
        provider.expect(READ).answer(example("answer"));
        drop(provider.expect(LISTEN));
    };
    assert_eq!(during(|| watch.map(Result::unwrap).count(), play).0, 2);
}

fn notice_of_size(size: usize) -> Value {
    let padded = |room| json!({ "method": NOTICE, "padding": " ".repeat(room) });
    padded(size - padded(0).to_string().len())
}

#[test]
fn r9_12_a_notice_may_have_64_kib() {
    let (provider, mut watch, mut stream) = Played::being_watched();
    stream.send(&notice_of_size(64 << 10));
    assert!(during(|| watch.next().unwrap(), || provider.expect(READ).answer(example("answer"))).0.is_ok());
}

#[test]
fn r9_13_a_lost_watch_is_opened_again_once_and_is_no_error() {
    let too_long = notice_of_size((64 << 10) + 1);
    let not_a_notice = json!({ "jsonrpc": "2.0", "method": "notifications/message" });
    for last_words in [example("watch-end"), json!("nonsense"), too_long, not_a_notice] {
        let (provider, mut watch, mut stream) = Played::being_watched();
        let _ = write!(stream.1, "data: {last_words}\n\n");
        drop(stream);
        let play = || {
            let reopened = provider.expect(LISTEN).stream(&[example("watch-acknowledgment")]);
            provider.expect(READ).answer(example("answer"));
            drop(reopened);
        };
        during(|| watch.next().unwrap().unwrap(), play);
        assert!(watch.next().is_none() && watch.next().is_none());
        assert_eq!(provider.mock.received().len(), 4);
    }
}

#[test]
#[ignore = "waits out 20 s"]
fn r9_13_a_watch_is_lost_after_twenty_seconds_of_silence() {
    let (started, (provider, mut watch, _silent)) = (Instant::now(), Played::being_watched());
    assert!(during(|| watch.next(), || drop(provider.expect(LISTEN))).0.is_none());
    assert_ran_out(started, 20);
}

#[test]
fn r9_13_a_watch_ends_quietly_with_its_provider() {
    let app = App::start();
    let mut watch = app.read().watch().unwrap();
    app.show(selecting("later"));
    assert_eq!(selected(&watch.next().unwrap().unwrap()), "later");
    drop(app.provider);
    assert!(watch.next().is_none());
}

#[test]
fn r9_14_an_element_of_a_run_that_is_over_is_gone() {
    let App { provider, folder, .. } = App::start();
    let reading = host_in(&folder).read(process::id()).unwrap();
    assert_eq!(json!(reading.locate("sel-4").unwrap()), example("location"));
    assert_says(reading.locate("never-issued").unwrap_err(), &["-32602"]);
    // A file that has been deleted does not end a run.
    fs::remove_file(provider.descriptor_path()).unwrap();
    assert_eq!(json!(reading.locate("sel-4").unwrap()), example("location"));
    drop(provider);
    assert_eq!(reading.locate("sel-4").unwrap(), Location::gone("sel-4"));
}

#[test]
fn r9_14_a_later_run_on_the_same_port_is_not_asked() {
    let provider = Played::new();
    let reading = provider.read_by(&host_in(&provider.mock.folder));
    // Until its descriptor is there, only its refusal of the old token or path tells.
    for (status, gone) in [(401, true), (404, true), (503, false)] {
        let (located, ()) = during(|| reading.locate("sel-4"), || respond(&provider.expect(READ).1, status, ""));
        assert_eq!(located.ok(), gone.then(|| Location::gone("sel-4")));
    }
    provider.mock.publish(|descriptor| descriptor["instance"] = "later".into());
    drop(provider.requests);
    assert_eq!(reading.locate("sel-4").unwrap(), Location::gone("sel-4"));
    assert_eq!(provider.mock.received().len(), 4);
}

#[test]
fn r9_15_an_answer_that_arrives_after_the_stop_is_dropped() {
    let (provider, mut watch, mut stream) = Played::being_watched();
    let stopper = watch.stopper();
    let play = || {
        stream.send(&example("watch-notice"));
        let on_its_way = provider.expect(READ);
        stream.send(&example("watch-notice"));
        stopper.stop();
        on_its_way.answer(example("answer"));
        stream.await_hang_up();
    };
    assert!(during(|| watch.next(), play).0.is_none());
    assert!(watch.next().is_none() && watch.next().is_none());
    assert_eq!(provider.mock.received().len(), 3, "nothing is read or opened after the stop");
}
