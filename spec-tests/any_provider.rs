//! `AMBIENT_SPEC_TARGET=<descriptor> cargo test` checks any provider. Here that is itself checked, by
//! running these tests again against providers that are right, or wrong on purpose.

use crate::support::*;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

/// Runs the tests that match, and gives the requirements whose tests failed and what was said.
fn check(descriptor: &Path, filters: &[&str]) -> (BTreeSet<String>, String) {
    let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
    tests.args(filters).args(["--skip", "any_provider::", "--test-threads", "2", "--color", "never"]);
    let ended = tests.env("AMBIENT_SPEC_TARGET", descriptor).env("RUST_BACKTRACE", "0").output().unwrap();
    let said = String::from_utf8_lossy(&[ended.stdout, ended.stderr].concat()).into_owned();
    let failed = said.lines().filter_map(|line| line.strip_suffix(" ... FAILED")?.rsplit("::").next());
    let failed: BTreeSet<_> = failed.map(|name| name.split('_').take(2).collect::<Vec<_>>().join(".")).collect();
    assert!(ended.status.success() == failed.is_empty() && !said.contains(" 0 passed"), "{said}");
    (failed, said)
}

/// A provider in front of `app`, on a path of its own, that may change each request and each response.
fn relay(app: &App, to_app: fn(Http, &Wire) -> Http, to_host: fn(&mut u16, &mut Value)) -> Mock {
    let wire = app.wire.clone();
    let mut mock = Mock::start(move |request, mut stream| {
        let mut http = wire.http(&json!({})).method(request.head.line.split(' ').next().unwrap());
        http.headers = request.head.headers.clone();
        let mut response = to_app(http.body(request.json.to_string()), &wire).open();
        if is_stream(&response) {
            let _ = stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n");
            let _ = std::iter::from_fn(|| response.line()).try_for_each(|line| write!(stream, "{line}\r\n"));
            return;
        }
        let mut reply = response.finish().0;
        if let Ok(mut json) = serde_json::from_str(&reply.body) {
            to_host(&mut reply.status, &mut json);
            reply.body = json.to_string();
        }
        respond(stream, reply.status, reply.body);
    });
    mock.descriptor = app.wire.descriptor.clone();
    mock.descriptor["endpoint"] = format!("http://127.0.0.1:{}/some/where", mock.port).into();
    mock
}

/// Changes the answer to `current`, if this response has one.
fn in_answer(response: &mut Value, change: fn(&mut Value)) {
    if response["result"]["contents"][0]["uri"] == CURRENT {
        let text = &mut response["result"]["contents"][0]["text"];
        let mut answer = serde_json::from_str(text.as_str().unwrap()).unwrap();
        change(&mut answer);
        *text = answer.to_string().into();
    }
}

/// Holds that this provider fails the tests of one requirement, and of none of the others tried here.
#[track_caller]
fn assert_fails_only(requirement: &str, to_app: fn(Http, &Wire) -> Http, to_host: fn(&mut u16, &mut Value)) {
    const TRIED: [&str; 11] = [
        "r4_1_an",
        "r4_2_the",
        "r4_13_s",
        "r5_2_",
        "r7_7_a_",
        "r7_8_each",
        "r7_9_any",
        "r7_10_a_",
        "r7_16_an",
        "r7_17_an_u",
        "r10_1_",
    ];
    let app = App::start();
    let mock = relay(&app, to_app, to_host);
    let (failed, said) = check(&mock.publish(|_| {}), &TRIED);
    assert_says(&said, &[&format!("running {} tests", TRIED.len())]);
    assert_eq!(failed, BTreeSet::from([requirement.to_owned()]), "{said}");
}

#[test]
fn a_provider_that_lets_too_much_in_fails_that_requirement() {
    assert_fails_only("r7.9", |http, _| http.without("Origin"), |_, _| {});
    assert_fails_only("r7.10", |http, app| http.header("Authorization", &format!("Bearer {}", app.token)), |_, _| {});
}

#[test]
fn a_provider_with_a_wrong_answer_fails_that_requirement() {
    assert_fails_only("r4.1", |http, _| http, |_, json| in_answer(json, |answer| answer["mood"] = "calm".into()));
    assert_fails_only("r4.2", |http, _| http, |_, json| in_answer(json, |answer| answer["instance"] = "new".into()));
    assert_fails_only("r4.13", |http, _| http, |_, json| in_answer(json, |answer| answer["sensitive"] = false.into()));
    assert_fails_only(
        "r5.2",
        |http, _| http,
        |_, json| in_answer(json, |answer| answer["root"]["id"] = "doc-1".into()),
    );
    assert_fails_only("r7.8", |http, _| http, |_, json| _ = json.pointer_mut("/result/ttlMs").map(Value::take));
    assert_fails_only("r10.1", |http, _| http, |_, json| in_answer(json, |answer| answer["protocol"] = "0.2.1".into()));
}

#[test]
fn a_provider_with_a_wrong_error_fails_that_requirement() {
    assert_fails_only("r7.16", |http, _| http, |status, _| *status = if *status == 404 { 200 } else { *status });
    assert_fails_only(
        "r7.17",
        |http, _| http,
        |_, json| {
            json.pointer_mut("/error/code")
                .filter(|code| **code == -32602)
                .into_iter()
                .for_each(|code| *code = (-32002).into());
        },
    );
}

/// The tests that put questions to the target, less the one that waits for a comment, and one that cannot.
fn of_any_provider() -> Vec<&'static str> {
    let files = [
        include_str!("s04_operations/current.rs"),
        include_str!("s07_binding/responder/endpoint.rs"),
        include_str!("s07_binding/responder/older.rs"),
        include_str!("s07_binding/responder/refusals.rs"),
        include_str!("s07_binding/responder/resources.rs"),
        include_str!("s07_binding/watch.rs"),
        include_str!("s09_rules/provider.rs"),
    ];
    let tests = files.into_iter().flat_map(|file| file.split("#[test]\nfn ").skip(1));
    let tests = tests.filter_map(|test| test.split_once("\n}")?.0.split_once("()"));
    let asking =
        tests.filter(|(_, body)| ["target()", "watchable()", "initialized()"].iter().any(|call| body.contains(call)));
    asking.map(|(name, _)| name).chain(["r5_2_", "r6_1_", "r10_1_", "--skip=r7_25_a_quiet", "r4_3_"]).collect()
}

#[test]
fn a_provider_with_everything_passes_and_only_what_needs_the_app_is_skipped() {
    let app = App::with(|builder| builder.locate().watch().tool());
    let (failed, said) = check(app.provider.descriptor_path(), &of_any_provider());
    assert!(failed.is_empty(), "{said}");
    let mut skips = said.lines().filter(|line| line.contains("SKIPPED")).peekable();
    assert!(skips.peek().is_some() && skips.all(|line| line.contains("it controls the app")), "{said}");
}

#[test]
fn a_provider_with_nothing_optional_passes_and_each_skip_is_announced() {
    let app = App::with(|plain| plain);
    app.show(selecting("Is this true?"));
    let without_extras = |http: Http, _: &Wire| {
        let body = String::from_utf8(http.body.clone()).unwrap().replace("\"initialize\"", "\"none\"");
        let ping = body.contains("\"ping\"");
        let http = http.body(body.replace("\"ping\"", "\"none\""));
        if ping { http.header("Mcp-Method", "none") } else { http }
    };
    let mock = relay(&app, without_extras, |_, json| {
        *json = serde_json::from_str(&json.to_string().replace("0.2.4", "0.2.0").replace("Current context", "Now"))
            .unwrap();
    });
    let (failed, said) = check(&mock.publish(|descriptor| descriptor["protocol"] = "0.2.0".into()), &of_any_provider());
    assert!(failed.is_empty(), "{said}");
    for (test, why) in [
        ("r4_5_each_part", "no display"),
        ("r7_5_ping", "does not answer ping"),
        ("r7_6_the_location", "no locate"),
        ("r7_11_a_body", "takes a body of 8 MiB"),
        ("r7_19_the_tool_gives", "no tool"),
        ("r7_21_initialize_declares", "does not answer initialize"),
        ("r7_24_the_stream", "no watch"),
    ] {
        let announces = |line: &str| line.contains("SKIPPED") && line.contains(test) && line.contains(why);
        assert!(said.lines().any(announces), "{test}: {said}");
    }
}
