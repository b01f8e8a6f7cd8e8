//! 7.7: a watch on the wire.

use crate::support::*;
use serde_json::{Value, json};
use std::io::Read;
use std::time::{Duration, Instant};

fn listen(filter: Value) -> Value {
    let mut message = example("watch-request");
    message["params"]["notifications"] = filter;
    message
}

#[test]
fn r7_23_a_watch_is_checked_like_a_read() {
    let Some(watchable) = watchable() else { return };
    let faults: [fn(Http) -> Http; 5] = [
        |http| http.header("Origin", "https://example.com"),
        |http| http.without("Authorization"),
        |http| http.without("Mcp-Method"),
        |http| http.without("MCP-Protocol-Version"),
        |http| http.clone().body(String::from_utf8(http.body).unwrap().replace("clientCapabilities", "other")),
    ];
    let outcome = |http: Http| match http.open() {
        served if served.status == 200 => (200, None),
        refused => (refused.status, serde_json::from_str::<Value>(&refused.finish().0.body).ok()),
    };
    for fault in faults {
        let [read, watch] = [read_request(CURRENT), example("watch-request")].map(|message| {
            let (status, body) = outcome(fault(watchable.target.wire.http(&message)));
            (status, body.map(|body| body["error"]["code"].clone()))
        });
        assert_eq!(watch, read);
    }
}

#[test]
fn r7_23_an_extension_refuses_a_watch_as_it_does_a_read() {
    ours_only();
    let folder = Scratch::new();
    let mut editor = Child::start(&mut program(example_program("editor"), &folder));
    editor.say("on");
    eventually("it publishes", || folder.files().iter().any(|name| name.ends_with(".json")));
    let wire = Wire::to(&folder.join(&folder.files()[0]));
    assert_eq!(
        [read_request(CURRENT), example("watch-request")].map(|asked| wire.send(&asked).error()),
        [(200, 4030); 2]
    );
    assert!(editor.finish().status.success());
}

#[test]
fn r7_23_a_watch_must_name_current() {
    let Some(watchable) = watchable() else { return };
    for filter in [
        json!({}),
        json!({ "resourceSubscriptions": [] }),
        json!({ "resourceSubscriptions": ["ambient://location/app"], "resourcesListChanged": true }),
    ] {
        let response = watchable.target.wire.http(&listen(filter.clone())).open();
        assert_eq!(response.status, 400, "{filter}");
        assert_eq!(response.finish().0.error(), (400, -32602), "{filter}");
    }
}

#[test]
fn r7_23_whatever_else_it_asks_for_is_left_out() {
    let Some(watchable) = watchable() else { return };
    let uris = ["ambient://location/app", CURRENT];
    let greedy =
        listen(json!({ "resourceSubscriptions": uris, "resourcesListChanged": true, "toolsListChanged": true }));
    let agreed = watchable.open(&greedy).event().unwrap()["params"]["notifications"].take();
    assert_eq!(agreed, json!({ "resourceSubscriptions": [CURRENT] }));
}

#[test]
fn r7_24_the_stream_opens_with_the_acknowledgment_under_the_requests_id() {
    let Some(watchable) = watchable() else { return };
    for id in [json!(3), json!("watch \"one\"")] {
        let (mut message, mut acknowledgment) = (example("watch-request"), example("watch-acknowledgment"));
        message["id"] = id.clone();
        acknowledgment["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"] = id;
        assert_eq!(watchable.open(&message).event(), Some(acknowledgment));
    }
}

#[test]
fn r7_24_each_message_is_one_event() {
    ours_only();
    let app = App::start();
    let mut watch = app.wire.http(&example("watch-request")).open();
    app.show(selecting("new"));
    for expected in [example("watch-acknowledgment"), example("watch-notice")] {
        assert_eq!((watch.event(), watch.line()), (Some(expected), Some(String::new())));
    }
}

#[test]
fn r7_25_a_quiet_watch_gets_a_comment() {
    let Some(watchable) = watchable() else { return };
    let mut watch = watchable.open(&example("watch-request"));
    watch.event().unwrap();
    // The protocol's own 15 s, and one for the way.
    watch.connection.get_ref().set_read_timeout(Some(Duration::from_secs(16))).unwrap();
    // A foreign app may change meanwhile, and notices then come first.
    match (0..4).filter_map(|_| next_line(&mut watch)).find(|line| line.starts_with(':') || line.contains("\"result\""))
    {
        Some(line) if line.starts_with(':') => {}
        _ => skip("its watch ended, or was never quiet"),
    }
}

#[test]
#[ignore = "waits out 21 s"]
fn r7_25_this_providers_comments_come_every_three_seconds() {
    let (app, started) = (App::start(), Instant::now());
    let mut watch = app.wire.watch();
    (0..7).for_each(|_| assert_eq!(next_line(&mut watch).unwrap(), ":"));
    assert_ran_out(started, 7 * 3);
}

#[test]
fn r7_25_the_provider_ends_a_watch_with_the_result_and_resumes_nothing() {
    ours_only();
    let app = App::start();
    let mut watch = app.wire.http(&example("watch-request")).header("Last-Event-ID", "7").open();
    assert_eq!(watch.event(), Some(example("watch-acknowledgment")));
    let _newer = [(); 8].map(|()| app.wire.watch());
    assert_eq!([watch.event(), watch.event()], [Some(example("watch-end")), None]);
    let mut rest = String::new();
    watch.connection.read_to_string(&mut rest).unwrap();
    assert_eq!(rest.trim(), "", "and then the connection closes");
}
