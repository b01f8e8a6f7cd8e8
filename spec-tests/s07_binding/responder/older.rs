//! 7.6: older MCP clients.

use super::EXTENSION;
use crate::support::*;
use serde_json::{Value, json};

fn older(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}

fn initialize(revision: &str) -> Value {
    let mut message = example("initialize-request");
    message["params"]["protocolVersion"] = revision.into();
    message
}

/// The target and the result of its handshake, if it has one.
fn initialized() -> Option<(Target, Value)> {
    let target = target();
    let reply = target.wire.send(&initialize("2025-11-25"));
    if reply.status != 200 || reply.json().get("error").is_some() {
        skip("it does not answer initialize, which upstream only recommends");
        return None;
    }
    Some((target, reply.result()))
}

#[test]
fn r7_20_a_request_that_names_no_modern_revision_is_served() {
    let Some((target, result)) = initialized() else { return };
    let read = target.wire.http(&older("resources/read", json!({ "uri": CURRENT })));
    for http in [read.clone().header("MCP-Protocol-Version", result["protocolVersion"].as_str().unwrap()), read] {
        assert_eq!(http.send().result()["contents"][0]["uri"], CURRENT);
    }
}

#[test]
fn r7_20_it_gets_no_modern_field_and_no_other_revision_is_older() {
    ours_only();
    let app = App::start();
    let sent = |message, revision| app.wire.http(message).header("MCP-Protocol-Version", revision).send();
    let (read, handshake) = (older("resources/read", json!({ "uri": CURRENT })), initialize("2026-07-28"));
    for revision in ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"] {
        assert_eq!(Vec::from_iter(sent(&read, revision).result().as_object().unwrap().keys()), ["contents"]);
    }
    assert_eq!(app.wire.send(&older("ping", json!(null))).result(), json!({}));
    for (message, revision) in [(&read, "2026-07-28"), (&read, "2099-01-01"), (&handshake, "2099-01-01")] {
        assert_eq!(sent(message, revision).error(), (400, -32602), "{revision}: {message}");
    }
    assert_eq!(sent(&handshake, "2026-07-28").result()["protocolVersion"], "2025-11-25");
}

#[test]
fn r7_21_initialize_declares_the_extension_as_experimental() {
    let Some((target, result)) = initialized() else { return };
    assert_eq!(result["capabilities"]["experimental"][EXTENSION]["version"], target.wire.descriptor["protocol"]);
}

#[test]
fn r7_21_initialize_never_agrees_to_a_revision_that_has_none() {
    let Some((target, _)) = initialized() else { return };
    for asked in ["2026-07-28", "2099-01-01"] {
        assert_eq!(target.wire.send(&initialize(asked)).result()["protocolVersion"], "2025-11-25", "asked for {asked}");
    }
}

#[test]
fn r7_21_initialize_agrees_to_three_revisions() {
    ours_only();
    let app = App::start();
    assert_eq!(app.wire.send(&example("initialize-request")).json(), example("initialize-response"));
    let agreed = |asked| app.wire.send(&initialize(asked)).result()["protocolVersion"].take();
    ["2025-11-25", "2025-06-18", "2024-11-05"].into_iter().for_each(|asked| assert_eq!(agreed(asked), asked));
    ["2025-03-26", "2026-07-28", ""].into_iter().for_each(|asked| assert_eq!(agreed(asked), "2025-11-25"));
}

#[test]
fn r7_22_its_errors_come_in_http_200_and_it_has_no_watch() {
    let Some((target, result)) = initialized() else { return };
    assert_ne!(result["capabilities"]["resources"]["subscribe"], true);
    for (method, params, code) in [
        ("resources/read", json!({ "uri": "ambient://nothing" }), -32002),
        ("resources/read", json!({ "uri": "ambient://location/never-issued-7f3a9c" }), -32002),
        ("no/such", json!({}), -32601),
        ("subscriptions/listen", json!({ "notifications": { "resourceSubscriptions": [CURRENT] } }), -32601),
    ] {
        let response = target.wire.http(&older(method, params)).open();
        assert!(!is_stream(&response), "{method} is streamed");
        assert_eq!(response.finish().0.error(), (200, code), "{method}");
    }
}
