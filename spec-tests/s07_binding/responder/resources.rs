//! 7.2, 7.3 and 7.5: the declaration, the two resources and the tool.

use super::EXTENSION;
use crate::support::*;
use serde_json::{Value, json};

const TEMPLATE: &str = "ambient://location/{id}";

/// The entry of a list that has this value in this field.
fn listed(wire: &Wire, method: &str, list: &str, field: &str, value: &str) -> Option<Value> {
    wire.result(method, json!({}))[list].as_array().expect(list).iter().find(|entry| entry[field] == value).cloned()
}

fn template(wire: &Wire) -> Option<Value> {
    listed(wire, "resources/templates/list", "resourceTemplates", "uriTemplate", TEMPLATE)
}

#[test]
fn r7_5_discover_declares_the_extension() {
    let target = target();
    let result = target.wire.result("server/discover", json!({}));
    assert!(result["supportedVersions"].as_array().is_some_and(|all| all.contains(&json!("2026-07-28"))), "{result}");
    assert!(result["capabilities"]["resources"].is_object(), "{result}");
    assert!(result["capabilities"]["extensions"][EXTENSION]["version"].is_string(), "{result}");
}

#[test]
fn r7_5_discover_declares_only_what_is_offered() {
    ours_only();
    assert_eq!(App::start().wire.send(&example("discover-request")).json(), example("discover-response"));
    let declared = |app: App| app.wire.result("server/discover", json!({}))["capabilities"].take();
    let extensions = json!({ EXTENSION: { "version": "0.2.4" } });
    assert_eq!(declared(App::with(|plain| plain)), json!({ "resources": {}, "extensions": extensions }));
    assert_eq!(declared(App::with(|b| b.tool())), json!({ "resources": {}, "tools": {}, "extensions": extensions }));
}

#[test]
fn r7_5_ping_gives_an_empty_result() {
    let target = target();
    let reply = target.wire.send(&request("ping", json!({})));
    if reply.json()["error"]["code"] == -32601 {
        return skip("it does not answer ping, which upstream only recommends");
    }
    assert!(reply.result().as_object().unwrap().keys().all(|key| key == "resultType" || key == "_meta"), "{reply:?}");
}

#[test]
fn r7_6_current_is_listed() {
    let target = target();
    let entry = listed(&target.wire, "resources/list", "resources", "uri", CURRENT).expect("it is listed");
    assert!(entry["name"].is_string() && entry["mimeType"] == "application/json", "{entry}");
}

#[test]
fn r7_6_the_location_template_is_listed_only_with_locate() {
    let target = target();
    let Some(entry) = template(&target.wire) else {
        let root = format!("ambient://location/{}", target.wire.read(CURRENT)["root"]["id"].as_str().unwrap());
        assert!(target.wire.send(&read_request(&root)).json()["error"].is_object(), "it locates, and does not say so");
        return skip("it offers no locate");
    };
    assert!(entry["name"].is_string() && entry["mimeType"] == "application/json", "{entry}");
}

#[test]
fn r7_6_without_locate_there_is_no_template_and_no_location() {
    ours_only();
    let app = App::with(|plain| plain);
    assert_eq!(app.wire.result("resources/templates/list", json!({}))["resourceTemplates"], json!([]));
    let reply = app.wire.send(&read_request("ambient://location/sel-4"));
    assert_says(reply.body, &["-32602", "does not report positions"]);
}

#[test]
fn r7_7_a_read_gives_one_entry_with_json_in_its_text() {
    let target = target();
    let answer = target.wire.read(CURRENT);
    let places = all_elements(&answer["root"]).into_iter().take(20).filter_map(|element| element["id"].as_str());
    for uri in places.map(|id| format!("ambient://location/{id}")).chain([CURRENT.into()]) {
        let reply = target.wire.send(&read_request(&uri));
        if uri == CURRENT || reply.json().get("error").is_none() {
            let result = reply.result();
            let [entry] = &result["contents"].as_array().unwrap()[..] else { panic!("not one entry: {result}") };
            assert_eq!((&entry["uri"], &entry["mimeType"]), (&json!(uri), &json!("application/json")));
            assert!(serde_json::from_str::<Value>(entry["text"].as_str().unwrap()).unwrap().is_object(), "{entry}");
        }
    }
}

#[test]
fn r7_7_any_text_survives_being_json_inside_json() {
    ours_only();
    let app = App::start();
    assert_eq!(app.wire.send(&example("read-request")).json(), example("read-response"));
    let text: String = ('\0'..='\u{ff}').chain("\\\"\\\\n\\u0041\u{2028}🌊\\".chars()).collect();
    app.show(selecting(&text));
    assert_eq!(app.wire.read(CURRENT)["root"]["children"][0]["content"][0]["text"], text);
}

#[test]
fn r7_8_each_result_is_complete_names_the_server_and_may_not_be_cached() {
    let target = target();
    let lists = ["server/discover", "resources/list", "resources/templates/list"].map(|name| request(name, json!({})));
    for message in lists.iter().chain([&read_request(CURRENT)]) {
        let (method, result) = (&message["method"], target.wire.send(message).result());
        for (field, expected) in
            [("resultType", json!("complete")), ("ttlMs", json!(0)), ("cacheScope", json!("private"))]
        {
            assert_eq!(result[field], expected, "{field} of {method}");
        }
        assert!(
            result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"].is_string(),
            "{method} has no serverInfo"
        );
    }
}

#[test]
fn r7_8_so_do_a_tools_results_but_a_call_says_nothing_of_caching() {
    ours_only();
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
    let target = target();
    let has_tools = target.wire.result("server/discover", json!({}))["capabilities"]["tools"].is_object();
    let tool = has_tools.then(|| listed(&target.wire, "tools/list", "tools", "name", "context_current")).flatten();
    let Some(tool) = tool else { return skip("it offers no tool") };
    assert!(tool["inputSchema"]["type"] == "object" && tool["inputSchema"]["required"].get(0).is_none(), "{tool}");
    let result = target.wire.result("tools/call", json!({ "name": "context_current", "arguments": {} }));
    let (answer, text) = (&result["structuredContent"], &result["content"][0]);
    assert!(answer["instance"] == target.wire.descriptor["instance"] && answer["root"].is_object(), "{result}");
    assert_eq!(text["type"], "text");
    assert_eq!(&serde_json::from_str::<Value>(text["text"].as_str().unwrap()).unwrap(), answer);
}

#[test]
fn r7_19_the_tool_is_off_unless_turned_on_and_is_the_only_one() {
    ours_only();
    let call = |name| request("tools/call", json!({ "name": name }));
    let (off, on) = (App::start(), App::with(|builder| builder.tool()));
    assert_eq!(off.wire.send(&request("tools/list", json!({}))).error(), (404, -32601));
    assert_eq!(off.wire.send(&call("context_current")).error(), (404, -32601));
    assert_eq!(on.wire.send(&call("context_current")).result()["structuredContent"], on.wire.read(CURRENT));
    assert_eq!(on.wire.send(&call("context_other")).error(), (200, -32602));
    fail(&on);
    assert_eq!(on.wire.send(&call("context_current")).error(), (200, -32603));
}
