//! 7.4: errors and refusals.

use crate::support::*;
use ambient_context::{Answer, Element, Role};
use serde_json::json;
use std::io::{self, Read};

#[test]
fn r7_09_any_origin_is_refused_first_and_with_no_body() {
    assert_holds("R7.9");
}

#[test]
fn r7_09_the_checks_come_in_the_order_given_and_serving_goes_on() {
    let app = App::start();
    let with = |http: Http, meta| {
        http.body(json!({ "jsonrpc": "2.0", "id": 1, "method": "no/such", "params": meta }).to_string())
    };
    let unknown_method = app.wire.http(&request("no/such", json!({})));
    let future = json!({ "_meta": { VERSION: "2099-01-01", CAPABILITIES: {} } });
    // Each request has one more fault than the one before.
    let faults: [(&dyn Fn(Http) -> Http, _, _); 9] = [
        (&|http| http, 404, "-32601"),
        (&|http| with(http, future.clone()).header("MCP-Protocol-Version", "2099-01-01"), 400, "-32022"),
        (&|http| http.without("Mcp-Method"), 400, "-32020"),
        (&|http| with(http, json!({ "_meta": { VERSION: "2099-01-01" } })), 400, "-32602"),
        (&|http| http.body("{"), 400, "-32700"),
        (&|http| http.header("Content-Length", "1048577"), 413, ""),
        (&|http| http.method("PUT"), 405, ""),
        (&|http| http.without("Authorization"), 401, ""),
        (&|http| http.header("Origin", ""), 403, ""),
    ];
    faults.into_iter().fold(unknown_method, |http, (fault, status, code)| {
        let http = fault(http);
        let reply = http.send();
        assert!(reply.status == status && reply.body.contains(code), "expected {status} {code}, got {reply:?}");
        assert_eq!(app.wire.good_read().send().status, 200);
        http
    });
}

#[test]
fn r7_10_a_request_without_the_token_is_refused() {
    assert_holds("R7.10");
    let app = App::start();
    let sent = |credentials: &str| app.wire.good_read().header("authorization", credentials).send();
    assert_eq!(sent(&app.wire.token).head.header("WWW-Authenticate"), Some("Bearer"));
    assert_eq!(sent(&format!("bearer  {}", app.wire.token)).status, 200);
}

#[test]
fn r7_10_a_token_with_any_one_character_wrong_is_refused() {
    let app = App::start();
    for index in 0..app.wire.token.len() {
        let mut token = app.wire.token.clone();
        token.replace_range(index..=index, "x");
        assert_eq!(app.wire.good_read().header("Authorization", &format!("Bearer {token}")).send().status, 401);
    }
}

#[test]
fn r7_11_another_method_gets_405_and_a_large_body_413() {
    assert_holds("R7.11");
}

#[test]
fn r7_11_the_limit_is_one_mebibyte_declared_or_not() {
    let app = App::start();
    assert_eq!([1 << 20, (1 << 20) + 1].map(|length| app.wire.good_read().padded_to(length).send().status), [200, 413]);
    for length in ["1048577", "1073741824", "99999999999999999999999"] {
        assert_eq!(
            app.wire.good_read().body("").header("Content-Length", length).send().status,
            413,
            "with no body sent"
        );
    }
    assert_eq!(app.wire.good_read().method("GET").send().head.header("Allow"), Some("POST"));

    // On an app's own listener, the responder is alone with the body.
    let http = app.wire.good_read().without("Content-Length");
    let headers: Vec<_> = http.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    let status = |rest: &mut dyn Read| app.provider.responder().respond("POST", &headers, http.body.chain(rest)).status;
    let spaces = |total: usize| io::repeat(b' ').take((total - http.body.len()) as u64);
    assert_eq!([1 << 20, (1 << 20) + 1, usize::MAX].map(|total| status(&mut spaces(total))), [200, 413, 413]);
    assert_eq!(status(&mut std::fs::File::open(&*app.folder).unwrap()), 400, "a body that cannot be read");
}

#[test]
fn r7_12_a_body_is_one_json_rpc_request() {
    assert_holds("R7.12");
    let app = App::start();
    let ping = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
    let with = |old, new| (ping.replace(old, new), -32600);
    let not_json = ["", "{", &ping.repeat(2), &"[".repeat(100_000)].map(|body| (body.to_owned(), -32700));
    let not_a_request = [
        (format!("[{ping}]"), -32600),
        (r#"["2.0",1,"ping",{}]"#.into(), -32600),
        with("2.0", "1.0"),
        with(r#""jsonrpc":"2.0","#, ""),
        with(r#""method":"ping""#, r#""result":{}"#),
        with(r#""ping""#, "7"),
        with("}", r#","params":[]}"#),
        with(":1", ":null"),
        with(":1", ":1.5"),
        with(":1", ":true"),
        with(":1", ":[1]"),
    ];
    for (body, code) in not_json.into_iter().chain(not_a_request) {
        let reply = app.wire.http(&json!({})).body(body.clone()).send();
        let id_can_be_read = code == -32600 && body.starts_with('{') && body.contains(r#""id":1,"#);
        let id = id_can_be_read.then_some(json!(1));
        assert_eq!((reply.error(), reply.json().get("id").cloned()), ((400, code), id), "{body:.80}");
    }
    assert_eq!(app.wire.good_read().body(*b"\"\xff\"").send().error(), (400, -32700));
}

#[test]
fn r7_12_an_id_may_be_of_any_size() {
    let app = App::start();
    let id = format!(r#""id":{},"#, "9".repeat(400));
    let body = read_request(CURRENT).to_string().replace(r#""id":1,"#, &id);
    assert_says(app.wire.good_read().body(body).send().body, &[&id, "contents"]);
    assert_eq!(app.wire.send(&json!({ "jsonrpc": "2.0", "method": "resources/read" })).status, 202, "with none");
}

#[test]
fn r7_13_meta_needs_the_version_and_the_capabilities() {
    assert_holds("R7.13");
    let app = App::start();
    for meta in
        [json!(7), json!({ VERSION: 2026, CAPABILITIES: {} }), json!({ VERSION: "2026-07-28", CAPABILITIES: [] })]
    {
        assert_eq!(app.wire.read_with_meta(meta.clone()).send().error(), (400, -32602), "{meta}");
    }
}

#[test]
fn r7_14_the_headers_mirror_the_body() {
    assert_holds("R7.14");
    let app = App::with(|builder| builder.tool());
    let call = app.wire.http(&request("tools/call", json!({ "name": "context_current" })));
    let mut twice = call.clone();
    twice.headers.push(("Mcp-Name".into(), "other".into()));
    for http in [call.clone().without("Mcp-Name"), call.header("Mcp-Name", "other"), twice] {
        assert_eq!(http.send().error(), (400, -32020));
    }
}

#[test]
fn r7_14_only_the_name_may_be_in_base64() {
    let app = App::start();
    let sent =
        |uri, name, base64| app.wire.http(&read_request(uri)).header(name, &format!("=?base64?{base64}?=")).send();

    for (unknown, base64) in [("🌊", "8J+Mig=="), ("???", "Pz8/")] {
        assert_eq!(sent(unknown, "Mcp-Name", base64).error(), (200, -32602));
    }
    assert_eq!(sent(CURRENT, "Mcp-Name", "Pz8/").error(), (400, -32020));
    assert_eq!(sent(CURRENT, "Mcp-Method", "cmVzb3VyY2VzL3JlYWQ=").error(), (400, -32020));
}

#[test]
fn r7_15_an_unknown_revision_is_told_the_supported_ones() {
    assert_holds("R7.15");
}

#[test]
fn r7_16_an_unknown_method_or_one_not_offered_is_404() {
    assert_holds("R7.16");
    let app = App::with(|plain| plain);
    for message in [example("watch-request"), request("initialize", json!({}))] {
        assert_eq!(app.wire.http(&message).open().status, 404, "{message}");
    }
}

#[test]
fn r7_17_an_unknown_resource_is_an_error() {
    assert_holds("R7.17");
    let app = App::start();
    for uri in ["ambient://current/", "ambient://location/", "ambient://location/a\"b", "ambient://location/sel-4?x"] {
        let error = app.wire.send(&read_request(uri)).json()["error"].take();
        assert_eq!(
            error,
            json!({ "code": -32602, "message": "this server has no such resource", "data": { "uri": uri } })
        );
    }
    assert_eq!(app.wire.send(&request("resources/read", json!({}))).error(), (200, -32602));
}

#[test]
fn r7_18_an_app_with_no_answer_says_why() {
    let app = App::start();
    fail(&app);
    assert_eq!(
        app.wire.good_read().send().json()["error"],
        json!({ "code": -32603, "message": "the document is loading" })
    );
    app.answer_with(|| Ok(Answer::new(Element::new("Divorce lawyer.pdf", Role::Application))?));
    let message = app.wire.good_read().send().json()["error"]["message"].take();
    assert_eq!(message, "an element breaks a rule: an id is 1 to 128 of A-Z, a-z, 0-9, - and _ (R5.1)");
}
