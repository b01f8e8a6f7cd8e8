//! B.4: what is passed on.

use super::client::*;
use crate::sa_consent::apps::*;
use crate::support::*;
use serde_json::{Value, json};

const LIMIT: usize = 100_000;

fn answer(children: Value) -> Value {
    let root = json!({ "id": "app", "role": "Application", "children": children });
    json!({ "protocol": "0.2.4", "instance": example("descriptor")["instance"], "root": root })
}

fn selection(id: &str, text: &str) -> Value {
    json!({ "id": id, "role": "Text", "selected": true, "content": [{ "type": "text", "text": text }] })
}

/// What `context_current` gives for this answer, which is within the limit.
#[track_caller]
fn passed_on(answer: impl ToString) -> Value {
    let mock = Mock::answering(answer);
    let (mut mcp, binding) = Mcp::allowed(&mock.folder);
    let result = mcp.current(&binding);
    assert!(result["current"].is_object() && result["current"].to_string().len() <= LIMIT);
    result
}

#[test]
fn rb_14_an_answer_at_the_limit_is_whole_and_one_over_is_cut_to_focus_and_selection() {
    let sized = |length: usize| {
        let mut answer = example("answer");
        answer["root"]["children"][0]["children"][1]["title"] = "".into();
        answer["root"]["children"][0]["children"][1]["title"] = "x".repeat(length - answer.to_string().len()).into();
        answer
    };
    let whole = passed_on(sized(LIMIT));
    assert!(whole["current"] == sized(LIMIT) && whole.get("cut").is_none());

    let (cut, mut expected) = (passed_on(sized(LIMIT + 1)), example("answer"));
    expected["root"]["children"][0]["children"].as_array_mut().unwrap().pop();
    assert_eq!(cut["current"], expected);
    assert_says(&cut["cut"], &["focus path", "selection"]);
}

#[test]
fn rb_14_a_long_selection_is_cut_between_characters_and_marked() {
    for text in ["🌊".repeat(50_000), format!("x{}", "🌊".repeat(50_000)), "\u{1}\"".repeat(60_000)] {
        let result = passed_on(answer(json!([selection("sel-1", &text)])));
        let kept = result["current"]["root"]["children"][0]["content"][0]["text"].as_str().unwrap();
        assert!(kept.len() > 10_000 && text.starts_with(kept.strip_suffix("… [cut]").unwrap()));
    }
}

#[test]
fn rb_14_whatever_makes_an_answer_large_it_is_cut_and_the_cut_shows() {
    let long = "x".repeat(2 * LIMIT);
    let with = |field: &str, value: Value| {
        let mut element = selection("sel-1", "kept");
        element[field] = value;
        passed_on(answer(json!([element])))["current"]["root"]["children"][0].take()
    };
    assert_says(&with("title", json!(long))["title"], &["x… [cut]"]);
    assert_eq!(with("url", json!(long)), selection("sel-1", "kept"));
    assert_eq!(with("attributes", json!({ "large": long, "small": 1 }))["attributes"], json!({ "small": 1 }));
    let image = json!({ "type": "image", "mimeType": "image/png", "data": long });
    for blocks in [vec![image], vec![json!({ "type": "text", "text": "a line" }); 5000]] {
        assert_eq!(with("content", json!(blocks))["content"].as_array().unwrap().last().unwrap()["text"], "… [cut]");
    }

    let mut rows: Vec<_> = (0..3000).map(|n| selection(&format!("row-{n}"), "a row")).collect();
    rows.push(json!({ "id": "cursor", "role": "Text", "focused": true }));
    let root = passed_on(answer(json!(rows)))["current"]["root"].take();
    let kept = root["children"].as_array().unwrap();
    assert_eq!((&kept[0], kept.last()), (&rows[0], rows.last()));
    assert_eq!(root["attributes"]["cut_children"], rows.len() - kept.len());
}

#[test]
fn rb_14_the_selection_outranks_what_leads_to_it_and_keeps_what_is_inside() {
    let mut selected = selection("sel-1", &"y".repeat(LIMIT / 2));
    selected["children"] = json!([{ "id": "inside", "role": "Link" }]);
    let content = json!([{ "type": "text", "text": "x".repeat(LIMIT) }]);
    let result =
        passed_on(answer(json!([{ "id": "doc", "role": "Page", "content": content, "children": [selected] }])));
    assert!(result["current"]["root"]["children"][0]["children"][0] == selected);
}

#[test]
fn rb_14_half_an_emoji_and_line_breaks_in_the_json_spoil_nothing() {
    let pretty = serde_json::to_string_pretty(&answer(json!([selection("sel-1", "wave HALF")]))).unwrap();
    let result = passed_on(format!("\u{feff}{}", pretty.replace("HALF", "\\ud83d").replace('\n', "\r\n")));
    assert_eq!(result["current"], answer(json!([selection("sel-1", "wave \u{fffd}")])));
}

#[test]
fn rb_14_a_50_mb_selection_is_refused_naming_the_limit_and_the_grant_stands() {
    let app = Gated::start();
    let mut mcp = Mcp::start(&app.folder, &[]);
    let binding = mcp.admitted(json!({}), || app.consent.approve(1));
    app.edit(|case| case.answer = Some(selecting_50_mb()));
    // On a crowded machine the bridge's time limit may come first.
    eventually("the limit is named", || mcp.current(&binding)["message"].as_str().unwrap().contains("16 MiB"));
    app.edit(|case| case.answer = None);
    assert_eq!(mcp.read(&binding), "secret-1 at 0");
}

#[test]
fn rb_15_a_sensitive_answer_is_withheld_unless_that_app_is_named() {
    let app = Gated::start();
    let long = "x".repeat(2 * LIMIT);
    for (named, text) in [("Cases", "secret"), (&our_id(), "secret"), (&our_id(), &long)] {
        app.edit(|case| case.answer = Some(selecting(text).sensitive()));
        let mut mcp = Mcp::start(&app.folder, &["--allow", &our_id(), "--allow-sensitive", named]);
        let binding = mcp.admitted(json!({}), || app.consent.approve(app.prompt()));
        if named == our_id() {
            assert_eq!(mcp.current(&binding)["current"]["sensitive"], true);
        } else {
            let remedy = format!("--allow-sensitive {:?}", our_id());
            mcp.refused("context_current", json!({ "binding": binding }), "sensitive_withheld", &[&remedy]);
        }
    }
}

#[test]
fn rb_16_a_saved_answer_is_served_read_only_and_nothing_is_connected_to() {
    let (mock, saved) = (Mock::answering(example("answer")), Scratch::new());
    let read = run(&mut command(
        &mock.folder,
        &["read", "--json", "--timeout=30000", &format!("--pid={}", std::process::id())],
    ));
    let file = saved.write("answer.json", read.out);
    let mut mcp = Mcp::start(&mock.folder, &["--offline-project", file.to_str().unwrap(), "--allow", &our_id()]);
    let offline = json!([{ "app": "offline", "instance": "offline", "access": "allowed" }]);
    assert_eq!(mcp.tool("status", json!({}))["apps"], offline);
    for wanted in [json!({ "app": "Notes" }), json!({ "instance": example("descriptor")["instance"] })] {
        mcp.refused("request_access", wanted, "no_apps", &["offline"]);
    }
    let binding = mcp.granted(json!({ "app": "offline", "instance": "offline" }));
    let result = mcp.current(&binding);
    assert_eq!((&result["current"], &result["context"]["workspace_id"]), (&example("answer"), &json!("offline")));
    mcp.refused("call", json!({ "binding": binding, "operation": "add" }), "read_only", &["saved answer"]);
    mcp.refused("context_locate", json!({ "binding": binding, "id": "sel-4" }), "cannot_locate", &["saved answer"]);
    mcp.tool("release_access", json!({ "binding": binding }));
    assert_eq!((mcp.read(&binding), mock.received().len()), ("access_revoked".into(), 1));
}

#[test]
fn rb_16_a_saved_answer_is_checked_like_any_other() {
    let folder = Scratch::new();
    let save = |field: &str, value: Value| {
        let mut answer = example("answer");
        answer[field] = value;
        folder.write("answer.json", answer.to_string()).to_str().unwrap().to_owned()
    };
    for (field, value) in [("protocol", json!("0.3.0")), ("root", json!(7))] {
        let ended = run(&mut command(&folder, &["mcp", "--offline-project", &save(field, value)]));
        assert!(ended.status.code() == Some(1) && ended.err.contains("read --json"), "{ended:?}");
    }
    let file = save("sensitive", json!(true));
    for (named, text) in [("Notes", "sensitive_withheld"), ("offline", "The Moon causes two tides a day.")] {
        let mut mcp = Mcp::start(&folder, &["--offline-project", &file, "--allow-sensitive", named]);
        let binding = mcp.granted(json!({}));
        assert_eq!(mcp.read(&binding), text);
    }
}

#[test]
fn rb_17_the_retired_routes_exit_with_the_way_forward() {
    let folder = Scratch::new();
    let flags: [&[&str]; 3] = [&["mcp", "--project", "a"], &["mcp", "--project=a"], &["mcp", "--project"]];
    let by_flag = flags.map(|flags| run(&mut command(&folder, flags)));
    for ended in by_flag.into_iter().chain([run(command(&folder, &["mcp"]).env("AF_MCP_PROJECT", "a"))]) {
        assert_eq!((ended.status.code(), &*ended.out), (Some(2), ""));
        assert_says(ended.err, &["retired", "request_access", "--offline-project"]);
    }
}
