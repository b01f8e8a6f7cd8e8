//! RB.22: every result and error keeps to the budget. [`Mcp::result`] checks the size of each.

use super::{client::*, plain::*};
use crate::sa_consent::apps::*;
use crate::support::*;
use serde_json::{Value, json};

const MARK: &str = "… [cut]";

/// An app, a bridge with this budget, and the arguments that call the app's `peek`.
fn peeking(max_bytes: usize) -> (Gated, Mcp, Value) {
    let app = Gated::start();
    let mut mcp = Mcp::start(&app.folder, &[&format!("--max-bytes={max_bytes}")]);
    let binding = mcp.admitted(json!({}), || app.consent.approve(1));
    (app, mcp, json!({ "binding": binding, "operation": "peek" }))
}

fn random_text(rng: &mut Rng) -> String {
    rng.pick(&["x", "é", "🌊", "\"", "\u{1}", "\u{2028}"]).repeat(*rng.pick(&[0, 1, 20, 150, 600]))
}

fn random_json(rng: &mut Rng, depth: usize) -> Value {
    let count = *rng.pick(&[0, 1, 2, 6]);
    match rng.below(if depth == 0 { 2 } else { 5 }) {
        0 => rng.pick(&[json!(null), json!(true), json!(u64::MAX), json!(-1.234_567_890_123_456_7e-300)]).clone(),
        1 => random_text(rng).into(),
        2 => (0..count).map(|_| random_json(rng, depth - 1)).collect(),
        _ => (0..count).map(|_| (random_text(rng), random_json(rng, depth - 1))).collect(),
    }
}

#[test]
fn rb_22_an_operations_large_result_keeps_its_start_its_small_fields_and_the_envelope() {
    let (app, mut mcp, peek) = peeking(1000);
    let mut cut = |result: Value| {
        app.edit(|case| case.peeked = Some(Ok(result)));
        let mut told = mcp.tool("call", peek.clone());
        assert_eq!(
            (&told["context"]["context_generation"], &told["context"]["workspace_id"]),
            (&json!(2), &json!("secret-1"))
        );
        assert!(told["cut"].is_string() && told.to_string().len() > 800, "{told}");
        told["result"].take()
    };
    let long = "🌊".repeat(10_000);
    assert!(long.starts_with(cut(json!(long)).as_str().unwrap().strip_suffix(MARK).unwrap()));

    let object = cut(json!({ "log": long, "ok": true, "rows": ["first", long] }));
    assert_eq!((&object["ok"], &object["rows"][0]), (&json!(true), &json!("first")));
    assert!([&object["log"], &object["rows"][1]].iter().all(|text| text.as_str().unwrap().ends_with(MARK)));

    let list = cut((0..5000).collect());
    assert_eq!((&list[0], list.as_array().unwrap().last().unwrap()), (&json!(0), &json!(MARK)));
    let wide = cut((0..2000).map(|n| (n.to_string(), n)).collect());
    assert_eq!((&wide["0"], &wide[MARK]), (&json!(0), &json!(true)));
}

#[test]
fn rb_22_a_result_of_any_shape_is_whole_or_else_marked() {
    let ((app, mut mcp, peek), mut rng) = (peeking(1000), Rng(22));
    let deep = (0..100).fold(json!("x".repeat(2000)), |inner, _| json!({ "in": inner }));
    for result in (0..30).map(|_| random_json(&mut rng, 3)).chain([deep, json!({ "k".repeat(5000): 1 })]) {
        app.edit(|case| case.peeked = Some(Ok(result.clone())));
        let told = mcp.tool("call", peek.clone());
        let is_whole = told["result"] == result;
        assert!(is_whole || told["result"].to_string().contains(MARK), "{told}");
        assert_eq!((told["cut"].is_string(), &told["context"]["working_revision"]), (!is_whole, &json!(0)), "{told}");
    }
}

#[test]
fn rb_22_an_operations_large_error_is_cut_and_keeps_its_next_step() {
    let (app, mut mcp, mut peek) = peeking(1000);
    for n in 0..200 {
        peek[format!("{n}{}", "\"🌊".repeat(30))] = true.into();
    }
    for unit in ["x", "ΐ🌊", "\"\\"] {
        app.edit(|case| case.peeked = Some(Err(unit.repeat(20_000))));
        mcp.refused("call", peek.clone(), "operation_failed", &["…", "tell the user", "were ignored"]);
    }
}

#[test]
fn rb_22_a_huge_envelope_and_list_of_operations_leave_the_counters_the_binding_and_the_selection() {
    let long = "é\"".repeat(10_000);
    let envelope =
        json!({ "context_generation": u64::MAX, "working_revision": 7, "workspace_id": long, "document": long });
    let operations = vec![json!({ "name": "add", "description": long, "mutation": true, "input_schema": {} }); 3];
    let mock = Mock::start(move |request, stream| {
        let mut response = request.contents(answer(json!([selection("sel-1", "kept")])));
        response["result"]["_meta"][ENVELOPE] = envelope.clone();
        if request.json["method"].as_str().unwrap().starts_with("access/") {
            response["result"] = json!({ "state": "granted", "ticket": "t-1", "operations": operations });
        }
        respond(stream, 200, response);
    });
    mock.publish(|descriptor| {
        (descriptor["consent"], descriptor["app"]["name"]) = (json!({}), json!("🌊".repeat(500)))
    });
    let mut mcp = Mcp::start(&mock.folder, &["--max-bytes=1000"]);
    let granted = mcp.tool("request_access", json!({}));
    assert!(granted["state"] == "granted" && granted["cut"].is_string(), "{granted}");

    let binding = &granted["binding"];
    assert_eq!(mcp.read(binding), "kept");
    for told in [mcp.current(binding), mcp.tool("call", json!({ "binding": binding, "operation": "add" }))] {
        let counters = [&told["context"]["context_generation"], &told["context"]["working_revision"]];
        assert_eq!((json!(counters), told["cut"].is_string()), (json!([u64::MAX, 7]), true), "{told}");
    }
}

#[test]
fn rb_22_many_apps_with_long_names_and_an_answer_with_long_labels_fit_the_least_budget() {
    let (long, instance) = ("🌊\"".repeat(500), "\"".repeat(128));
    let mut answer = answer(json!([selection("sel-1", &long)]));
    answer["root"]["id"] = long.clone().into();
    (answer["instance"], answer["root"]["title"], answer["root"]["subrole"]) =
        (json!(instance), json!(long), json!(long));
    let mock = Mock::answering(answer);
    mock.publish(|descriptor| (descriptor["instance"], descriptor["app"]["name"]) = (json!(instance), json!(long)));
    let _others: Vec<_> = (0..6).map(|n| Plain::start(&mock.folder, &long, &n.to_string())).collect();

    for max_bytes in [1000, 1400, 2500] {
        let mut mcp = Mcp::start(&mock.folder, &["--allow", &long, &format!("--max-bytes={max_bytes}")]);
        mcp.refused("context_current", json!({}), "several_instances", &[MARK, "Ask the user"]);
        let status = mcp.tool("status", json!({}));
        assert!(status["apps"][0]["pid"].is_u64() && status["cut"].is_string(), "{status}");

        let mut arguments: Value = (0..100).map(|n| (format!("{n}{long}"), n)).collect();
        arguments["instance"] = instance.clone().into();
        let read = mcp.tool("context_current", arguments);
        assert!(read["current"]["root"]["role"] == "Application" && read["cut"].is_string(), "{read}");
        assert_eq!(mcp.granted(json!({ "instance": instance })), read["binding"]);
    }
}
