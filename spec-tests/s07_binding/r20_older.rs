//! 7.6: older MCP clients.

use crate::support::*;
use serde_json::json;

#[test]
fn r7_20_a_request_that_names_no_modern_revision_is_served() {
    assert_holds("R7.20");
    let app = App::start();
    let sent = |message, revision| app.wire.http(message).header("MCP-Protocol-Version", revision).send();
    let (read, handshake) =
        (older_request("resources/read", json!({ "uri": CURRENT })), initialize_request("2026-07-28"));
    for revision in ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"] {
        assert_eq!(Vec::from_iter(sent(&read, revision).result().as_object().unwrap().keys()), ["contents"]);
    }
    assert_eq!(app.wire.send(&older_request("ping", json!(null))).result(), json!({}));
    for (message, revision) in [(&read, "2026-07-28"), (&read, "2099-01-01"), (&handshake, "2099-01-01")] {
        assert_eq!(sent(message, revision).error(), (400, -32602), "{revision}: {message}");
    }
    assert_eq!(sent(&handshake, "2026-07-28").result()["protocolVersion"], "2025-11-25");
}

#[test]
fn r7_21_initialize_declares_the_extension_as_experimental() {
    assert_holds("R7.21");
}

#[test]
fn r7_21_initialize_agrees_to_three_revisions() {
    let app = App::start();
    assert_eq!(app.wire.send(&example("initialize-request")).json(), example("initialize-response"));
    let agreed = |asked| app.wire.send(&initialize_request(asked)).result()["protocolVersion"].take();
    ["2025-11-25", "2025-06-18", "2024-11-05"].into_iter().for_each(|asked| assert_eq!(agreed(asked), asked));
    assert_eq!(["2025-03-26", "2026-07-28", ""].map(agreed), ["2024-11-05", "2025-11-25", "2025-11-25"]);
}

#[test]
fn r7_22_its_errors_come_in_http_200_and_it_has_no_watch() {
    assert_holds("R7.22");
}
