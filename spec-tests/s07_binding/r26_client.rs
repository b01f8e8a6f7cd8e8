//! R7.26 to R7.29: a host's requests, and the responses that it takes.

use crate::support::{responses::*, *};
use ambient_context::{NoContext, binding::CallError};
use serde_json::{Value, json};
use std::io::Read;
use std::sync::mpsc;

#[test]
fn r7_26_a_host_sends_the_requests_of_the_examples_with_their_headers() {
    let mock = Mock::answering(example("answer"));
    let reading = mock.read().unwrap();
    // Only the requests matter: the mock has nothing fit to say to these two.
    assert!(reading.locate("doc-2").is_err() && reading.watch().is_err());
    let expected = [read_request(CURRENT), example("read-request"), example("watch-request")];
    assert_eq!(mock.received().len(), expected.len());
    for (Received { head, json }, mut expected) in mock.received().into_iter().zip(expected) {
        expected["id"] = json["id"].clone();
        assert_eq!((&*head.line, &json), ("POST /mcp HTTP/1.1", &expected));
        for (name, value) in [
            ("Host", Some(&*format!("127.0.0.1:{}", mock.port))),
            ("Authorization", Some("Bearer 9d1f6b0c3a7e48d2b5c8f0a1e4d7c6b3")),
            ("Content-Type", Some("application/json")),
            ("Accept", Some("application/json, text/event-stream")),
            ("MCP-Protocol-Version", Some("2026-07-28")),
            ("Mcp-Method", json["method"].as_str()),
            ("Mcp-Name", json["params"]["uri"].as_str()),
            ("Origin", None),
        ] {
            assert_eq!(head.header(name), value, "{name}");
        }
    }
}

#[test]
fn r7_27_a_connection_carries_one_request() {
    let (sender, afterwards) = mpsc::channel();
    let mock = Mock::start(move |request, mut stream| {
        respond(stream, 200, request.contents(example("answer")));
        sender.send(stream.read(&mut [0]).unwrap_or(0)).unwrap();
    });
    let reading = mock.read().unwrap();
    reading.remote().read().unwrap();
    assert_eq!([(); 2].map(|()| afterwards.recv_timeout(PATIENCE)), [Ok(0), Ok(0)]);
}

#[test]
fn r7_27_no_proxy_is_used() {
    let proxy = Mock::start(|_, stream| respond(stream, 502, ""));
    let names = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"];
    let exports = names.map(|name| format!("export {name}=http://127.0.0.1:{}\n", proxy.port)).concat();
    alone(&(exports + "unset NO_PROXY no_proxy"), || assert!(App::start().read().watch().is_ok()));
    assert_eq!(proxy.received().len(), 0);
}

#[test]
fn r7_27_no_redirect_is_followed() {
    let elsewhere = Mock::answering(example("answer"));
    for status in [301, 302, 303, 307, 308] {
        let head = format!("HTTP/1.1 {status} X\r\nLocation: http://127.0.0.1:{}/mcp\r\n", elsewhere.port);
        assert_says(given(sized(&head, result())).unwrap_err(), &[&format!("redirects (HTTP {status})")]);
    }
    assert_eq!(elsewhere.received().len(), 0);
}

#[test]
fn r7_28_a_bare_result_is_accepted_however_it_is_framed() {
    let (result, notice) = (result(), example("watch-notice"));
    let in_lines = format!("{result:#}").replace('\n', "\r\ndata:");
    let mut among_others = result.clone();
    among_others["result"]["contents"].as_array_mut().unwrap().insert(0, json!({ "uri": "other:", "text": "" }));
    for response in [
        sized(JSON, &result),
        sized(JSON, among_others),
        chunked(JSON, &result.to_string()),
        format!("HTTP/1.0 200 OK\r\n\r\n{result}"),
        format!("{STREAM}\r\ndata: {result}\n\n"),
        chunked(STREAM, &format!(": hello\n\nid: 0\ndata:\n\ndata: {notice}\n\nevent: message\ndata: {result}\n\n")),
        format!("HTTP/1.1 200 OK\r\ncontent-type: Text/Event-Stream ; charset=utf-8\r\n\r\ndata:{in_lines}\r\n\r\n"),
    ] {
        let reading = given(response.clone()).unwrap_or_else(|why| panic!("{why}: {response}"));
        assert_eq!(reading.confirmed().json(), example("answer").to_string());
    }
}

#[test]
fn r7_28_an_error_is_read_inside_200_400_or_404_and_made_harmless() {
    let token = example("descriptor")["token"].take();
    for (data, kept) in [(json!({ "reason": "closed" }), true), (json!({ "echo": token }), false)] {
        let message = format!("no\u{1b}\nwindow for {}", token.as_str().unwrap());
        let error = json!({ "jsonrpc": "2.0", "id": 1, "error": { "code": -32603, "message": message, "data": data } });
        let plain = [200, 400, 404, 500].map(|status| sized(&format!("HTTP/1.1 {status} X\r\n"), &error));
        for response in plain.into_iter().chain([format!("{STREAM}\r\ndata: {error}\n\n")]) {
            let why = given(response).unwrap_err();
            assert_says(&why, &["the provider says: no", "window for <redacted> (error -32603)"]);
            let NoContext::Call(CallError::Failed(failure)) = why else { panic!("{why}") };
            assert!(!failure.message.contains(char::is_control), "{failure:?}");
            assert_eq!(failure.data, if kept { data.clone() } else { Value::Null });
        }
    }
}

#[test]
fn r7_28_anything_else_is_no_context_with_its_reason() {
    let changed = |field, value: Value| {
        let mut result = result();
        *result.pointer_mut(field).unwrap() = value;
        sized(JSON, result)
    };
    for (response, reason) in [
        (changed("/id", json!(2)), "not the result of our request"),
        (changed("/result", Value::Null), "not the result of our request"),
        (changed("/result/contents/0/uri", json!("other:")), "no entry for the address"),
        (changed("/result/contents/0/text", json!("{}")), "malformed: missing field"),
        (sized(JSON, "<html>"), "malformed"),
        (format!("{STREAM}\r\ndata: {}\n\n", example("watch-notice")), "ended without a result"),
        (sized("HTTP/1.1 400 X\r\n", result()), "answered HTTP 400"),
        (sized("HTTP/1.1 401 X\r\n", ""), "refused the descriptor's token"),
        (sized("HTTP/1.1 404 X\r\n", "<html>"), "answered HTTP 404"),
        (sized("HTTP/1.1 503 X\r\n", result()), "answered HTTP 503"),
        (format!("{JSON}Content-Length: 9000\r\n\r\n{}", result()), "connection to the provider failed"),
        ("SSH-2.0\r\n\r\n".into(), "connection to the provider failed"),
        (String::new(), "connection to the provider failed"),
    ] {
        assert_says(given(response).unwrap_err(), &[reason]);
    }
}

/// The exact limit, in each framing, is tested in `load/sizes.rs`.
#[test]
fn r7_29_a_response_that_is_declared_too_large_is_refused_unread() {
    let response = format!("{JSON}Content-Length: 16842753\r\n\r\n");
    assert_says(given(response).unwrap_err(), &["larger than the limit of 16 MiB"]);
}
