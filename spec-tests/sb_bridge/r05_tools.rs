//! B.2: the tools, and their refusals.

use super::client::*;
use crate::sa_consent::apps::*;
use crate::support::*;
use serde_json::{Value, json};
use std::time::{Duration, Instant};

#[test]
fn rb_05_the_six_tools_have_the_arguments_of_the_specs_table() {
    let folder = Scratch::new();
    let mut mcp = Mcp::start(&folder, &[]);
    let tools = mcp.ask("tools/list", json!({}))["result"]["tools"].take();
    let table = SPEC.split_once("### B.2").unwrap().1.lines().skip(4).take_while(|row| row.starts_with('|'));
    let rows: Vec<Vec<_>> =
        table.map(|row| row.split('|').map(|cell| cell.replace(['`', ' '], "")).collect()).collect();
    assert_eq!((tools.as_array().unwrap().len(), rows.len()), (6, 6));
    for (tool, row) in tools.as_array().unwrap().iter().zip(rows) {
        let (schema, mut arguments) = (&tool["inputSchema"], Vec::from_iter(row[2].split_terminator(',')));
        assert_eq!(tool["name"], row[1]);
        assert_eq!(schema["required"], Value::from_iter(arguments.iter().copied().filter(|a| !a.ends_with('?'))));
        arguments.sort();
        assert!(schema["properties"].as_object().unwrap().keys().eq(arguments.iter().map(|a| a.trim_end_matches('?'))));
    }
    for name in [json!("read"), json!(null), json!({ "status": null })] {
        assert_eq!(mcp.ask("tools/call", json!({ "name": name }))["error"]["code"], -32602);
    }
}

#[test]
fn rb_05_status_shows_apps_and_bindings_but_no_content_and_raises_no_prompt() {
    let app = Gated::start();
    let (mut mcp, instance) = (Mcp::start(&app.folder, &[]), app.wire().descriptor["instance"].take());
    let described = |access: &str| json!([{ "app": our_id(), "pid": std::process::id(), "name": "Cases", "instance": instance, "access": access }]);
    assert_eq!(mcp.tool("status", json!({})), json!({ "apps": described("asks_the_user"), "bindings": [] }));
    assert_eq!(app.prompts(), []);

    let binding = mcp.pending(json!({}));
    let mut shows = |access: &str, state: &str, instances: Value| {
        let bindings = json!([{ "binding": binding, "state": state, "instances": instances }]);
        eventually(state, || {
            mcp.tool("status", json!({})) == json!({ "apps": described(access), "bindings": bindings })
        });
    };
    shows("asks_the_user", "pending", json!([instance]));
    app.consent.approve(1);
    shows("asks_the_user", "granted", json!([instance]));
    app.close();
    shows("no_project", "project_changed", json!([]));
}

#[test]
fn rb_05_a_granted_binding_reads_locates_calls_and_is_released() {
    let app = Gated::start();
    let mut mcp = Mcp::start(&app.folder, &[]);
    let binding = mcp.admitted(json!({}), || app.consent.approve(1));
    let granted = mcp.tool("request_access", json!({ "app": null }));
    assert_eq!((&granted["app"], &granted["instance"]), (&json!(our_id()), &app.wire().descriptor["instance"]));
    assert_eq!(granted["operations"][1]["name"], "add");

    let mut context =
        json!({ "context_generation": 2, "working_revision": 0, "workspace_id": "secret-1", "document": "tides.md" });
    assert_eq!(mcp.current(&binding)["context"], context);
    let located = mcp.tool("context_locate", json!({ "binding": binding, "id": "sel-1" }));
    assert_eq!(
        located,
        json!({ "context": context, "location": { "id": "sel-1", "state": "offscreen", "window": 1 } })
    );
    let add = json!({
        "binding": binding, "operation": "add", "arguments": { "n": null },
        "expected_context_generation": 2, "expected_working_revision": 0,
    });
    context["working_revision"] = 1.into();
    let result = json!({ "text": "secret-1 at 1", "session": app.prompts()[0].session, "arguments": { "n": null } });
    assert_eq!(mcp.tool("call", add), json!({ "context": context, "result": result }));

    assert_eq!(mcp.tool("release_access", json!({ "binding": binding })), json!({ "state": "released" }));
    eventually("the grant is given back", || app.consent.clients().is_empty());
    assert_eq!(mcp.read(&binding), "access_revoked");
    assert_eq!(mcp.tool("status", json!({}))["bindings"], json!([]));
}

#[test]
fn rb_05_request_access_waits_as_long_as_it_is_told_to() {
    let app = Gated::start();
    let (mut mcp, started) = (Mcp::start(&app.folder, &[]), Instant::now());
    let result = mcp.tool("request_access", json!({ "wait_seconds": 0.15 }));
    assert!(result["state"] == "pending" && started.elapsed() >= Duration::from_millis(150), "{result}");
}

#[test]
fn rb_06_a_wrong_call_is_refused_with_its_reason_and_the_next_step() {
    let app = Gated::start();
    let mut mcp = Mcp::start(&app.folder, &[]);
    let b = mcp.admitted(json!({}), || app.consent.approve(1));
    let add = |generation: u64, revision: u64| {
        json!({
            "binding": b, "operation": "add",
            "expected_context_generation": generation, "expected_working_revision": revision,
        })
    };
    for (tool, arguments, reason, says) in [
        ("context_locate", json!({ "id": "sel-1" }), "access_required", "Call request_access"),
        ("context_current", json!({ "binding": "b-0" }), "access_required", "Call request_access"),
        ("release_access", json!({ "binding": "b-0" }), "access_required", "no such binding"),
        ("context_locate", json!({ "binding": b }), "invalid_arguments", "Correct the arguments"),
        ("context_locate", json!({ "binding": b, "id": "../current" }), "invalid_arguments", "Correct the arguments"),
        ("context_locate", json!({ "binding": b, "id": "sel-2" }), "cannot_locate", "an id from context_current"),
        ("call", json!({ "binding": b }), "invalid_arguments", "operation"),
        ("call", json!({ "binding": b, "operation": "add" }), "invalid_arguments", "expected_working_revision"),
        ("call", json!({ "binding": b, "operation": "poke" }), "unknown_operation", "that request_access lists"),
        ("call", json!({ "binding": b, "operation": "fail" }), "operation_failed", "The disk is full. "),
        ("call", add(1, 0), "stale_context_generation", "Call context_current"),
        ("call", add(2, 1), "stale_working_revision", "Call context_current"),
    ] {
        mcp.refused(tool, arguments, reason, &[says]);
    }
    assert_eq!((mcp.read(&b), app.prompts().len()), ("secret-1 at 0".into(), 1));
}

#[test]
fn rb_06_a_request_that_ends_ungranted_says_how() {
    let app = Gated::start();
    let mut mcp = Mcp::start(&app.folder, &[]);
    let endings: [(&dyn Fn(), &str, &str); 4] = [
        (&|| app.pass(Duration::from_secs(60)), "access_expired", "Call request_access"),
        (&|| app.open(2), "project_changed", "Tell the user"),
        (&|| app.consent.turn_off(), "app_gone", "for a new binding"),
        (&|| _ = app.consent.deny(app.prompt()), "access_denied", "Do not ask again"),
    ];
    for (end, reason, next) in endings {
        app.on();
        let binding = mcp.pending(json!({}));
        mcp.refused("context_current", json!({ "binding": binding }), "access_pending", &["approve the request"]);
        // More than once, since a renewal that is under way may outrun the clock's jump.
        eventually(reason, || {
            end();
            mcp.read(&binding) != "access_pending"
        });
        let told = mcp.current(&binding);
        // A request that meets the provider while it stops is told that it was taken back.
        if (reason, told["reason"].as_str()) != ("app_gone", Some("access_revoked")) {
            mcp.refused("context_current", json!({ "binding": binding }), reason, &[next]);
        }
    }
    mcp.refused("request_access", json!({}), "access_denied", &[]);
    assert_eq!(app.prompts().len(), 4);
}

#[test]
fn rb_06_a_call_whose_answer_is_lost_has_an_unknown_outcome() {
    let mock = approving(|_, _| {});
    let mut mcp = Mcp::start(&mock.folder, &[]);
    let binding = mcp.granted(json!({}));
    mcp.refused("call", json!({ "binding": binding, "operation": "add" }), "outcome_unknown", &["Do not repeat"]);
}
