//! 9.2: the rules for hosts.

use super::played::*;
use crate::support::*;
use ambient_context::{Host, Location, NoContext, discovery::Process, rules::Withheld};
use serde_json::{Value, json};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::{fs, process, time::Duration};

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
    let mut helper = Serving::start(&folder, &[]);
    helper.takes(example("serve-line"));
    let reading = host_in(&folder).read(process::id()).unwrap();
    let helpers_id = reading.remote().descriptor().app.id.clone();
    assert_eq!(reading.for_agent(&[helpers_id]).unwrap_err(), Withheld { app: id.clone() });
    assert!(reading.for_agent(&[id]).is_ok());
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
    let hasty = Host::in_folder(&silent.folder).timeout(Duration::from_millis(50));
    let reading = (0..600).find_map(|_| hasty.read(process::id()).ok()).unwrap();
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
        let last = provider.expect(READ);
        // The run ends, and so the watch does.
        provider.mock.publish(|descriptor| descriptor["instance"] = "later".into());
        last.answer(example("answer"));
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
        // This read only finds out why the watch has ended.
        assert!(during(|| watch.next(), || provider.expect(READ).answer(example("answer"))).0.is_none());
        assert_eq!(provider.mock.received().len(), 5);
    }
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
