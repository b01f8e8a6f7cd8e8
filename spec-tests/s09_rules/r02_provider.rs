//! 9.1: the rules for providers.

use crate::support::*;
use ambient_context::{Answer, Element, Location, Provider, Role, Source, SourceError};
use serde_json::json;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::thread;

#[test]
fn r9_02_the_app_is_asked_only_for_a_read_or_a_watched_change() {
    let (app, asked) = (App::start(), Arc::new(AtomicUsize::new(0)));
    let count = asked.clone();
    app.answer_with(move || Ok(selecting(&count.fetch_add(1, SeqCst).to_string())));
    app.provider.changed();
    app.wire.result("resources/list", json!({}));
    app.wire.read(CURRENT);
    assert_eq!(asked.load(SeqCst), 1, "with no watch, a change costs nothing");

    let mut watch = app.wire.watch();
    assert_told(&mut watch);
    app.provider.changed();
    assert_told(&mut watch);
    assert_eq!(asked.load(SeqCst), 3, "once as the watch opens, and once for the change");
}

#[test]
fn r9_03_it_holds_four_watches() {
    assert_holds("R9.3");
}

#[test]
fn r9_03_eight_watches_are_held_and_a_ninth_ends_the_oldest() {
    let app = App::start();
    let mut watches = Vec::from([(); 9].map(|()| app.wire.watch()));
    assert_eq!(watches.remove(0).event().unwrap()["result"]["resultType"], "complete");
    app.show(selecting("nine"));
    watches.iter_mut().for_each(assert_told);
}

#[test]
fn r9_03_watches_whose_hosts_have_left_do_not_push_out_a_live_one() {
    let app = App::start();
    let mut live = app.wire.watch();
    for _ in 0..20 {
        drop(app.wire.watch());
    }
    app.show(selecting("later"));
    assert_told(&mut live);
}

#[test]
fn r9_03_a_watcher_that_never_reads_holds_up_nobody() {
    let app = App::start();
    // With this id, no socket has room for even the acknowledgment.
    let mut message = example("watch-request");
    message["id"] = "x".repeat(1_000_000).into();
    let http = app.wire.http(&message);
    let headers: Vec<_> = http.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    let (response, (ours, theirs)) =
        (app.provider.responder().respond("POST", &headers, &http.body[..]), UnixStream::pair().unwrap());
    let stuck = thread::spawn(move || response.write_body(ours));
    assert!(BufReader::new(&theirs).fill_buf().unwrap().starts_with(b"data:"));

    let (_deaf_on_the_port, mut live) = (http.open(), app.wire.watch());
    app.show(selecting("new"));
    assert_told(&mut live);
    assert_eq!(selected(&app.read()), "new");
    drop(app);
    assert!(!stuck.is_finished());
    drop(theirs);
    assert!(stuck.join().unwrap().is_err());
}

#[test]
fn r9_03_a_stop_ends_every_watch() {
    let app = App::start();
    let watches = [(); 4].map(|()| app.wire.watch());
    drop(app);
    for mut watch in watches {
        assert_eq!(watch.event().unwrap()["result"]["resultType"], "complete");
        assert_eq!(watch.event(), None);
    }
}

#[test]
fn r9_04_a_helpers_root_says_how_it_learned() {
    let app = App::with(|builder| builder.helper());
    app.show(Answer::new(Element::new("app", Role::Application).attribute("via", "stdin")).unwrap());
    assert_holds_of(app.provider.descriptor_path(), "R9.4");
}

#[test]
fn r9_04_a_helpers_answer_without_such_a_word_is_not_sent() {
    let app = App::with(|builder| builder.helper().watch().tool());
    app.show(Answer::new(Element::new("app", Role::Application).attribute("via", "browser-extension")).unwrap());
    assert_eq!(app.wire.read(CURRENT)["root"]["attributes"]["via"], "browser-extension");
    app.show(notes());
    assert_says(app.wire.send(&read_request(CURRENT)).body, &["-32603", "R9.4"]);
    assert_says(app.wire.send(&request("tools/call", json!({ "name": "context_current" }))).body, &["R9.4"]);
    // A host reads at each notice, so a refused read must not bring another.
    let watch = app.wire.watch();
    app.wire.send(&read_request(CURRENT));
    assert_no_more_notices(app, watch, Ok(notes()));
}

#[test]
fn r9_05_the_token_and_the_answer_are_in_no_output_error_or_debugging_text() {
    const SECRET: &str = "the safe opens with 4711";
    if !is_again() {
        let ended = run(&mut this_test_again(""));
        assert!(ended.status.success() && ended.out.contains("1 passed"), "{ended:?}");
        let said: Vec<_> = ended.out.lines().filter(|line| !line.is_empty()).collect();
        return assert!(ended.err.is_empty() && said.len() == 3, "more than the harness's three lines: {ended:?}");
    }
    let app = App::start();
    app.show(selecting(SECRET).display(SECRET, None));
    let (reading, _watch) = (app.read(), app.wire.watch());
    let mut texts = vec![format!("{:?} {reading:?} {:?}", app.provider, app.host().find(std::process::id()))];
    texts.push(format!("{:?}", reading.locate("win-1").unwrap_err()));
    let read = app.wire.http(&read_request(CURRENT));
    for http in [read.clone().body(format!("[\"{SECRET}\"")), read.clone().header("Origin", "null"), read.method("GET")]
    {
        texts.push(format!("{:?}", http.send()));
    }
    let twin = || Element::new("twin", Role::Text).title(SECRET).text(SECRET);
    texts.push(format!("{:?}", Answer::new(Element::new("app", Role::Application).children([twin(), twin()]))));
    for text in texts {
        assert!(!text.contains(SECRET) && !text.contains(&app.wire.token), "{text}");
    }
}

/// A panic that the test's own output is spared.
fn panic_quietly() -> ! {
    std::panic::resume_unwind(Box::new("the safe opens with 4711"))
}

#[test]
fn r9_06_a_panic_in_the_app_fails_one_request() {
    #[derive(Debug)]
    struct Broken;
    impl Source for Broken {
        fn current(&self) -> Result<Answer, SourceError> {
            Err(Box::new(Broken))
        }
        fn locate(&self, _: &str) -> Option<Location> {
            panic_quietly()
        }
    }
    impl std::error::Error for Broken {}
    impl std::fmt::Display for Broken {
        fn fmt(&self, _: &mut std::fmt::Formatter) -> std::fmt::Result {
            panic_quietly()
        }
    }
    let panicked = json!({ "code": -32603, "message": "the app's code panicked" });
    let folder = Scratch::new();
    let provider = Provider::builder("Notes", "1.0").folder(&folder).locate().start(Broken).unwrap();
    for uri in [CURRENT, "ambient://location/app"] {
        assert_eq!(Wire::to(provider.descriptor_path()).send(&read_request(uri)).json()["error"], panicked);
    }

    let app = App::start();
    let mut watch = app.wire.watch();
    app.answer_with(|| panic_quietly());
    // More often than there may be calls inside the app.
    for _ in 0..25 {
        assert_eq!(app.wire.send(&read_request(CURRENT)).json()["error"], panicked);
    }
    assert_told(&mut watch);
    app.show(selecting("well again"));
    assert_eq!(selected(&app.read()), "well again");
}

#[test]
fn r9_06_an_app_that_blocks_holds_up_only_that_request() {
    let (app, gate) = (App::start(), Arc::new(Barrier::new(2)));
    let held = gate.clone();
    app.answer_with(move || {
        held.wait();
        held.wait();
        Ok(notes())
    });
    let mut blocked = app.wire.connect();
    blocked.write_all(&app.wire.http(&read_request(CURRENT)).bytes()).unwrap();
    gate.wait();

    app.show(selecting("meanwhile"));
    assert_eq!(selected(&app.read()), "meanwhile");
    let mut watch = app.wire.watch();
    app.show(selecting("and again"));
    assert_told(&mut watch);
    drop(app);
    assert!(read_head(&mut BufReader::new(blocked)).is_none_or(|head| !head.line.contains("200")), "the stop fails it");
    gate.wait();
}

#[test]
fn r9_07_each_read_asks_the_app_so_closed_text_is_in_no_later_answer() {
    let app = App::with(|builder| builder.tool());
    let call = request("tools/call", json!({ "name": "context_current" }));
    let shown = || [&read_request(CURRENT), &call].map(|message| app.wire.send(message).body.contains("closed since"));
    for after in [Ok(notes()), Err("nothing is open")] {
        app.answer_with(|| Ok(selecting("closed since")));
        assert_eq!(shown(), [true, true]);
        app.answer_with(move || Ok(after.clone()?));
        assert_eq!(shown(), [false, false]);
    }
}
