//! 7.2 and 7.3: the declaration and the two resources.

use crate::support::*;
use serde_json::json;

#[test]
fn r7_05_discover_declares_the_extension_and_ping_is_answered() {
    assert_holds("R7.5");
    assert_eq!(App::start().wire.send(&example("discover-request")).json(), example("discover-response"));
    let declared = |app: App| app.wire.result("server/discover", json!({}))["capabilities"].take();
    let extensions = json!({ EXTENSION: { "version": "0.2.4" } });
    assert_eq!(declared(App::with(|plain| plain)), json!({ "resources": {}, "extensions": extensions }));
    assert_eq!(declared(App::with(|b| b.tool())), json!({ "resources": {}, "tools": {}, "extensions": extensions }));
}

#[test]
fn r7_06_current_and_the_location_template_are_listed() {
    assert_holds("R7.6");
    let app = App::with(|plain| plain);
    assert_eq!(app.wire.result("resources/templates/list", json!({}))["resourceTemplates"], json!([]));
    let reply = app.wire.send(&read_request("ambient://location/sel-4"));
    assert_says(reply.body, &["-32602", "does not report positions"]);
}

#[test]
fn r7_07_a_read_gives_one_entry_with_json_in_its_text() {
    assert_holds("R7.7");
    let app = App::start();
    assert_eq!(app.wire.send(&example("read-request")).json(), example("read-response"));
    let text: String = ('\0'..='\u{ff}').chain("\\\"\\\\n\\u0041\u{2028}🌊\\".chars()).collect();
    app.show(selecting(&text));
    assert_eq!(app.wire.read(CURRENT)["root"]["children"][0]["content"][0]["text"], text);
}

#[test]
fn r7_08_each_result_is_complete_names_the_server_and_may_not_be_cached() {
    assert_holds("R7.8");
    let app = App::with(|builder| builder.tool());
    let meta = json!({ "io.modelcontextprotocol/serverInfo": { "name": "Notes", "version": "1.0" } });
    for (method, params, cacheable) in [
        ("tools/list", json!({}), true),
        ("tools/call", json!({ "name": "context_current" }), false),
        ("ping", json!({}), false),
    ] {
        let result = app.wire.result(method, params);
        assert_eq!((&result["resultType"], &result["_meta"]), (&json!("complete"), &meta), "{method}");
        let expected = if cacheable { json!([0, "private"]) } else { json!([null, null]) };
        assert_eq!(json!([result["ttlMs"], result["cacheScope"]]), expected, "{method}");
    }
}
