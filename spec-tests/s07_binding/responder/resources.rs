//! 7.2, 7.3 and 7.5: the declaration, the two resources and the tool.

use crate::support::*;
use serde_json::json;

#[test]
fn r7_05_discover_declares_the_extension_and_ping_is_answered() {
    assert_holds("R7.5");
}

#[test]
fn r7_05_discover_declares_only_what_is_offered() {
    assert_eq!(App::start().wire.send(&example("discover-request")).json(), example("discover-response"));
    let declared = |app: App| app.wire.result("server/discover", json!({}))["capabilities"].take();
    let extensions = json!({ EXTENSION: { "version": "0.2.4" } });
    assert_eq!(declared(App::with(|plain| plain)), json!({ "resources": {}, "extensions": extensions }));
    assert_eq!(declared(App::with(|b| b.tool())), json!({ "resources": {}, "tools": {}, "extensions": extensions }));
}

#[test]
fn r7_06_current_and_the_location_template_are_listed() {
    assert_holds("R7.6");
}

#[test]
fn r7_06_without_locate_there_is_no_template_and_no_location() {
    let app = App::with(|plain| plain);
    assert_eq!(app.wire.result("resources/templates/list", json!({}))["resourceTemplates"], json!([]));
    let reply = app.wire.send(&read_request("ambient://location/sel-4"));
    assert_says(reply.body, &["-32602", "does not report positions"]);
}

#[test]
fn r7_07_a_read_gives_one_entry_with_json_in_its_text() {
    assert_holds("R7.7");
}

#[test]
fn r7_07_any_text_survives_being_json_inside_json() {
    let app = App::start();
    assert_eq!(app.wire.send(&example("read-request")).json(), example("read-response"));
    let text: String = ('\0'..='\u{ff}').chain("\\\"\\\\n\\u0041\u{2028}🌊\\".chars()).collect();
    app.show(selecting(&text));
    assert_eq!(app.wire.read(CURRENT)["root"]["children"][0]["content"][0]["text"], text);
}

#[test]
fn r7_08_each_result_is_complete_names_the_server_and_may_not_be_cached() {
    assert_holds("R7.8");
}

#[test]
fn r7_08_so_do_a_tools_results_but_a_call_says_nothing_of_caching() {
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

#[test]
fn r7_19_the_tool_gives_the_answer_twice() {
    assert_holds("R7.19");
}

#[test]
fn r7_19_the_tool_is_off_unless_turned_on_and_is_the_only_one() {
    let call = |name| request("tools/call", json!({ "name": name }));
    let (off, on) = (App::start(), App::with(|builder| builder.tool()));
    assert_eq!(off.wire.send(&request("tools/list", json!({}))).error(), (404, -32601));
    assert_eq!(off.wire.send(&call("context_current")).error(), (404, -32601));
    assert_eq!(on.wire.send(&call("context_current")).result()["structuredContent"], on.wire.read(CURRENT));
    assert_eq!(on.wire.send(&call("context_other")).error(), (200, -32602));
    fail(&on);
    assert_eq!(on.wire.send(&call("context_current")).error(), (200, -32603));
}
