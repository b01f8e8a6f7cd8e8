//! Appendices A and B under load.

#[path = "../sa_consent/apps.rs"]
#[allow(dead_code)]
mod apps;
#[path = "../sb_bridge/client.rs"]
#[allow(dead_code)]
mod client;
#[path = "../sa_consent/editor.rs"]
#[allow(dead_code)]
mod editor;
#[path = "../sa_consent/model.rs"]
mod model;
#[path = "../sb_bridge/plain.rs"]
#[allow(dead_code)]
mod plain;
#[path = "../sa_consent/race.rs"]
mod race;

use crate::support::*;
use serde_json::{Value, json};
use std::io::Write;
use std::time::{Duration, Instant};
use {apps::*, client::*, editor::*, plain::*};

#[test]
fn ra_16_in_long_random_histories_content_flows_only_under_a_live_grant_for_this_opening() {
    for way in WAYS {
        let reached = (1..=4).flat_map(|seed| model::history(way, seed, 1500)).collect();
        assert_eq!(model::missed(&reached), [], "{way:?}");
    }
}

#[test]
fn ra_16_in_a_long_race_no_conversation_crosses_projects() {
    for way in WAYS {
        race::switch_projects(way, 60);
    }
}

#[test]
fn ra_22_a_damaged_request_gets_no_content_unless_its_ticket_is_whole() {
    let (app, mut rng) = (Gated::start(), Rng(22));
    let (ended, granted, pending) = (app.grant("s"), app.grant("s"), app.ask("t").unwrap());
    let others = [example("access-request"), request("access/status", json!({})), operation("add", &json!({}))];
    let (routes, mut refused) = ([content_routes(), others.into()].concat(), 0);
    for _ in 0..1000 {
        let mut route = rng.pick(&routes).clone();
        route["params"]["_meta"][TICKET] = json!(rng.pick(&[&ended, &granted, &pending]));
        let damaged = rng.damage(route.to_string().as_bytes());
        let (sent, reply) = (String::from_utf8_lossy(&damaged), app.wire().http(&route).body(damaged.clone()).send());
        assert!([200, 202, 400, 404].contains(&reply.status) && !reply.body.contains("-32603"), "{sent}: {reply:?}");
        assert!(sent.contains(&granted) || !reply.body.contains("secret"), "{sent}: {reply:?}");
        refused += usize::from(reply.body.contains("4030"));
    }
    assert!(refused > 50, "only {refused} got as far as the gate");
    assert_eq!(app.envelope(&granted)["working_revision"], 0);
}

#[test]
fn ra_28_an_app_that_is_frozen_past_the_bridges_time_limit_keeps_no_grant_for_it() {
    let (folder, project) = (Scratch::new(), project("one"));
    let (mut editor, mut mcp) = (Editor::on(&folder, &project), Mcp::start(&folder, &[]));
    editor.freeze();
    mcp.refused("request_access", json!({}), "no_context", &["time limit"]);
    editor.child.signal(libc::SIGCONT);
    assert_says(editor.run("approve 1"), &["no waiting request"]);
    let binding = mcp.admitted(json!({}), || _ = editor.ok("approve 1"));
    assert_eq!((mcp.read(&binding), editor.list("clients").len()), ("one".into(), 1));
}

#[test]
fn rb_02_damaged_lines_crash_nothing_and_get_no_content() {
    let (app, mut rng) = (Gated::start(), Rng(2));
    let mut mcp = Mcp::start(&app.folder, &[]);
    let ended = mcp.admitted(json!({}), || app.consent.approve(1));
    app.open(2);
    mcp.admitted(json!({}), || app.consent.approve(2));
    let calls = [
        ("context_current", json!({ "binding": ended })),
        ("context_locate", json!({ "binding": ended, "id": "sel-1" })),
        ("call", json!({ "binding": ended, "operation": "add", "expected_working_revision": 0, "arguments": {} })),
        ("request_access", json!({ "app": "Cases", "wait_seconds": 0 })),
    ];
    let mut lines = vec![example("initialize-request"), cancel(json!(5))];
    lines.extend(calls.map(|(name, arguments)| request("tools/call", json!({ "name": name, "arguments": arguments }))));
    for _ in 0..3000 {
        let line = rng.pick(&lines).to_string();
        mcp.child.input.as_mut().unwrap().write_all(&[&rng.damage(line.as_bytes())[..], b"\n"].concat()).unwrap();
    }
    let ended = mcp.child.finish();
    assert!(ended.status.success() && ended.err.is_empty(), "{}", ended.err);
    assert!(!ended.out.contains("secret") && app.edit(|case| case.revision) == 0);
    assert_says(&ended.out, &["project_changed", "access_required", "invalid_arguments", "-32700", "-32600"]);
    ended.out.lines().for_each(|line| assert_eq!(serde_json::from_str::<Value>(line).unwrap()["jsonrpc"], "2.0"));
}

#[test]
fn rb_03_a_call_that_follows_a_cancelled_one_is_never_refused_for_it() {
    let (app, mut rng) = (Gated::start(), Rng(3));
    let mut mcp = Mcp::start(&app.folder, &[]);
    for id in 0..40 {
        // Withdrawn prompts count against the limit until their leases end.
        app.pass(Duration::from_secs(60));
        mcp.begin(id, "request_access", json!({}));
        eventually("the prompt", || !app.consent.clients().is_empty());
        mcp.child.say(cancel(json!(id)));
        // The cancelled call notices within about 100 ms.
        std::thread::sleep(Duration::from_millis(85 + rng.below(25) as u64));
        let binding = mcp.pending(json!({}));
        mcp.tool("release_access", json!({ "binding": binding }));
    }
}

#[test]
fn rb_05_request_access_waits_25_seconds_unless_it_is_told_otherwise() {
    let app = Gated::start();
    let (mut mcp, started) = (Mcp::start(&app.folder, &[]), Instant::now());
    assert_eq!(mcp.tool("request_access", json!({}))["state"], "pending");
    assert_ran_out(started, 25);
}

#[test]
fn rb_07_256_bindings_are_remembered_and_a_live_one_is_not_forgotten_for_room() {
    let app = Gated::start();
    let mut mcp = Mcp::start(&app.folder, &["--allow", "Vim"]);
    let live = mcp.admitted(json!({}), || app.consent.approve(1));
    let quitting = Plain::start(&app.folder, "Vim", "one");
    let gone = mcp.granted(json!({ "app": "Vim" }));
    quitting.child.finish();

    let _vim = Plain::start(&app.folder, "Vim", "two");
    let cycle = |mcp: &mut Mcp| {
        let binding = mcp.granted(json!({ "app": "Vim" }));
        mcp.tool("release_access", json!({ "binding": binding }));
        binding
    };
    let released: Vec<_> = (2..256).map(|_| cycle(&mut mcp)).collect();
    assert_eq!(mcp.read(&gone), "app_gone");
    cycle(&mut mcp);
    let reads = [&live, &gone, &released[0]].map(|binding| mcp.read(binding));
    assert_eq!(reads, ["secret-1 at 0", "access_required", "access_revoked"]);
}

#[test]
fn rb_13_a_silent_app_costs_one_time_limit_and_holds_up_no_other_call() {
    let mock = Mock::start(|_, mut stream| _ = std::io::copy(&mut stream, &mut std::io::sink()));
    let ((mut mcp, binding), started) = (Mcp::allowed(&mock.folder), Instant::now());
    mcp.begin(1, "context_current", json!({ "binding": binding }));
    assert!(mcp.tool("status", json!({}))["apps"].is_array());
    assert_says(mcp.next(), &["no_context", "time limit"]);
    assert_ran_out(started, 5);
}

#[test]
fn rb_16_a_saved_answer_of_3_mb_comes_through_whole_with_a_budget_to_match() {
    let row = |n| json!({ "id": format!("row-{n}"), "role": "Row", "later": n, "title": "marée ".repeat(80) });
    let root = json!({ "id": "app", "role": "Application", "children": Value::from_iter((0..5000).map(row)) });
    let (answer, folder) = (json!({ "protocol": "0.2.4", "instance": "k3", "root": root }), Scratch::new());
    let file = folder.write("answer.json", answer.to_string());
    let mut mcp = Mcp::start(&folder, &["--offline-project", file.to_str().unwrap(), "--max-bytes=20000000"]);
    assert!(mcp.tool("context_current", json!({}))["current"] == answer);
}

#[test]
fn rb_22_an_operations_result_or_error_of_5_mb_is_cut_and_marked() {
    let (app, long) = (Gated::start(), "marée 🌊\n".repeat(420_000));
    let mut mcp = Mcp::start(&app.folder, &[]);
    let peek = json!({ "binding": mcp.admitted(json!({}), || app.consent.approve(1)), "operation": "peek" });
    for result in [json!(long), json!(Vec::from_iter(long.lines()))] {
        app.edit(|case| case.peeked = Some(Ok(result)));
        let told = mcp.tool("call", peek.clone());
        assert!(told["cut"].is_string() && told["result"].to_string().len() > 29_000);
    }
    app.edit(|case| case.peeked = Some(Err(long)));
    mcp.refused("call", peek, "operation_failed", &["Marée 🌊", "…"]);
}
