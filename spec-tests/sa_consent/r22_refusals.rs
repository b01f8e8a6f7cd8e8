//! A.7: refusals.

use super::apps::*;
use crate::support::*;
use serde_json::json;

#[test]
fn ra_22_a_malformed_ticket_or_argument_is_refused_with_a_reason() {
    let app = Gated::start();
    let ticket = app.grant("s");
    assert_eq!(app.wire().send(&read_request(CURRENT)).json()["error"], example("refusal"));
    let wrong = [json!(null), json!(true), json!(1), json!([ticket]), json!({ "ticket": ticket })];
    for meta in wrong.iter().flat_map(|odd| [odd.clone(), json!({ TICKET: odd })]).chain([json!(ticket)]) {
        for mut route in content_routes() {
            route["params"]["_meta"] = meta.clone();
            assert_eq!(outcome(&app.wire(), &route).unwrap_err(), "access_required");
        }
    }
    for params in [json!({}), json!({ "operation": 7 }), json!({ "operation": "peek", "arguments": [] })] {
        assert_eq!(app.send(&ticket, request("operations/call", params)).unwrap_err(), "invalid_arguments");
    }
}
