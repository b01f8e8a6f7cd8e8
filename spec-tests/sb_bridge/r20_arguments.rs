//! B.6: arguments as clients really write them, and annotations.

use super::client::*;
use crate::sa_consent::apps::*;
use crate::support::*;
use serde_json::{Value, json};

#[test]
fn rb_20_null_and_an_empty_string_are_left_out() {
    let app = App::start();
    let (mut mcp, binding) = Mcp::allowed(&app.folder);
    for nothing in [json!(null), json!(""), json!(" ")] {
        assert_eq!(mcp.granted(json!({ "app": nothing, "instance": nothing, "wait_seconds": nothing })), binding);
        let all = json!({ "binding": nothing, "app": nothing, "instance": nothing, "project": nothing });
        for arguments in [all, nothing.clone()] {
            assert_eq!(mcp.tool("context_current", arguments)["binding"], binding);
        }
        mcp.refused(
            "context_locate",
            json!({ "binding": binding, "id": nothing }),
            "invalid_arguments",
            &["id is missing"],
        );
    }
}

#[test]
fn rb_20_a_value_that_can_mean_only_one_thing_is_read_as_that() {
    let app = Gated::start();
    let mut mcp = Mcp::start(&app.folder, &[]);
    assert_eq!(mcp.tool("request_access", json!({ "wait_seconds": "0" }))["state"], "pending");
    let binding = mcp.admitted(json!({}), || app.consent.approve(1));
    for (done, revision) in [json!("0"), json!(1.0), json!(" 2.0 ")].into_iter().enumerate() {
        let add = json!({
            "binding": binding, "operation": "add", "arguments": r#"{"text": "", "n": "3"}"#,
            "expected_context_generation": "2", "expected_working_revision": revision,
        });
        // The whole of the arguments may be a string too.
        let result = mcp.tool("call", if done == 0 { add.to_string().into() } else { add });
        assert_eq!(result["context"]["working_revision"], done + 1, "{result}");
        assert_eq!(result["result"]["arguments"], json!({ "text": "", "n": "3" }), "the app's own are untouched");
    }
    mcp.refused("context_locate", json!({ "binding": binding, "id": 7 }), "cannot_locate", &[]);
}

#[test]
fn rb_20_any_other_value_is_refused() {
    let app = Gated::start();
    let mut mcp = Mcp::start(&app.folder, &[]);
    let binding = mcp.admitted(json!({}), || app.consent.approve(1));
    let numbers = json!([-1, 0.5, "0.5", "zero", "0 1", "0x0", "\"0\"", false, [0], 1e300]);
    let objects = json!(["text", "[]", "{} {}", "{", [], 0]);
    for (name, values) in
        [("expected_working_revision", numbers), ("arguments", objects), ("operation", json!([true, ["add"]]))]
    {
        for value in values.as_array().unwrap() {
            let mut add = json!({
                "binding": binding, "operation": "add", "expected_context_generation": 2, "expected_working_revision": 0,
            });
            add[name] = value.clone();
            mcp.refused("call", add, "invalid_arguments", &[&format!("{name} has to be of type")]);
        }
    }
    mcp.refused("request_access", json!({ "wait_seconds": -1 }), "invalid_arguments", &["not negative"]);
    mcp.refused("status", json!([]), "invalid_arguments", &["an object"]);
    assert_eq!(mcp.read(&binding), "secret-1 at 0");
}

#[test]
fn rb_20_an_unknown_argument_is_ignored_and_named() {
    let app = App::start();
    let (mut mcp, binding) = Mcp::allowed(&app.folder);
    for (tool, mut arguments, unknown) in [
        ("status", json!({}), json!("because")),
        ("request_access", json!({}), json!(true)),
        ("request_access", json!({ "app": "Notes" }), json!("because")),
        ("context_current", json!({}), json!({ "n": 1 })),
        ("context_locate", json!({ "binding": binding, "id": "sel-4" }), json!("because")),
        ("release_access", json!({ "binding": binding }), json!(0)),
    ] {
        arguments["wait_for_previous"] = unknown;
        assert_eq!(mcp.tool(tool, arguments)["ignored_arguments"], json!(["wait_for_previous"]), "{tool}");
    }
    mcp.refused("context_current", json!({ "app": "Vim", "why": 1 }), "no_apps", &["were ignored: why"]);
}

#[test]
fn rb_20_an_unknown_string_in_a_call_that_names_no_app_is_refused() {
    let mock = Mock::answering(example("answer"));
    let mut mcp = Mcp::start(&mock.folder, &["--allow", "Notes"]);
    for tool in ["request_access", "context_current", "call"] {
        for arguments in [json!({ "App": "Vim" }), json!({ "App": "Vim", "app": "", "binding": null })] {
            mcp.refused(tool, arguments, "invalid_arguments", &["no argument \"App\", only "]);
        }
    }
    assert!(mock.received().is_empty());
}

#[test]
fn rb_21_reads_are_annotated_as_reads_and_only_call_can_destroy_or_reach_out() {
    let folder = Scratch::new();
    let tools = Mcp::start(&folder, &[]).ask("tools/list", json!({}))["result"]["tools"].take();
    let hints = |tool: &Value| {
        let hints = &tool["annotations"];
        json!([tool["name"], hints["readOnlyHint"], hints["destructiveHint"], hints["openWorldHint"]])
    };
    let expected = json!([
        ["status", true, false, false],
        ["request_access", false, false, false],
        ["context_current", true, false, false],
        ["context_locate", true, false, false],
        ["call", false, true, true],
        ["release_access", false, false, false],
    ]);
    assert_eq!(Value::from_iter(tools.as_array().unwrap().iter().map(hints)), expected);
}
