//! B.4: what is passed on. How a tree is cut is tested with R9.20.

use super::{client::*, plain::*};
use crate::sa_consent::apps::*;
use crate::support::*;
use serde_json::{Value, json};

/// What `context_current` gives for this answer.
#[track_caller]
fn passed_on(answer: impl ToString) -> Value {
    let mock = Mock::answering(answer);
    let (mut mcp, binding) = Mcp::allowed(&mock.folder);
    mcp.current(&binding)
}

fn rows(count: usize) -> Vec<Value> {
    (0..count).map(|n| json!({ "id": format!("row-{n}"), "role": "Row", "title": "High water at 06:12" })).collect()
}

#[test]
fn rb_14_an_answer_that_fits_is_whole_but_for_its_display() {
    let mut answer = example("answer");
    answer["root"]["children"][0]["later"] = "x".repeat(28_000).into();
    let result = passed_on(&answer);
    assert!(result["current"] == without_display(answer) && result.get("cut").is_none());
}

#[test]
fn rb_14_an_answer_of_60_kb_is_cut_with_its_selection_whole() {
    let (mut children, passage) = (rows(600), selection("sel-1", &"Is this true? ".repeat(1800)));
    children.push(passage.clone());
    let result = passed_on(answer(json!(children)));
    let root = &result["current"]["root"];
    let kept = root["children"].as_array().unwrap();
    assert!(kept.last() == Some(&passage));
    assert_eq!(root["attributes"]["cut_children"], 601 - kept.len());
    assert_says(&result["cut"], &["[cut]", "cut_children"]);
}

#[test]
fn rb_14_a_selected_passage_and_a_selected_table_share_the_whole_budget() {
    let table = json!({ "id": "table", "role": "Table", "selected": true, "children": rows(2000) });
    let result = passed_on(answer(json!([table, selection("sel-1", &"marée 🌊 ".repeat(5000))])));
    let sizes = [0, 1].map(|at| result["current"]["root"]["children"][at].to_string().len());
    assert!(sizes.iter().all(|&size| size > 13_500) && result.to_string().len() > 28_500, "{sizes:?}");
}

#[test]
fn rb_14_a_selected_image_is_an_image_block_outside_the_budget_with_no_structured_content() {
    let data = "iVBO".repeat(25_000);
    let with = |block: Value| {
        answer(json!([{ "id": "pic", "role": "Image", "selected": true, "later": 1, "content": [block] }]))
    };
    let image = json!({ "type": "image", "mimeType": "image/png", "data": data });
    let mock = Mock::answering(with(image.clone()));
    let result = Mcp::start(&mock.folder, &["--allow", "Notes"]).result("context_current", json!({}));
    assert!(result["content"].as_array().unwrap()[1..] == [image] && result.get("structuredContent").is_none());
    let text: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
    assert_eq!(text["current"], with(json!({ "type": "text", "text": "[attached image 1]" })));
    assert!(text["binding"].is_string() && text.get("cut").is_none());
}

#[test]
fn rb_14_half_an_emoji_and_line_breaks_in_the_json_spoil_nothing() {
    let pretty = serde_json::to_string_pretty(&answer(json!([selection("sel-1", "wave HALF")]))).unwrap();
    let result = passed_on(format!("\u{feff}{}", pretty.replace("HALF", "\\ud83d").replace('\n', "\r\n")));
    assert_eq!(result["current"], answer(json!([selection("sel-1", "wave \u{fffd}")])));
}

#[test]
fn rb_14_a_budget_under_1000_bytes_is_refused() {
    let folder = Scratch::new();
    for budget in ["999", "-1", "30k"] {
        let ended = run(&mut command(&folder, &["mcp", &format!("--max-bytes={budget}")]));
        assert!(ended.status.code() == Some(2) && ended.err.contains("at least 1000"), "{ended:?}");
    }
}

#[test]
fn rb_15_a_sensitive_answer_is_withheld_unless_that_apps_id_is_given() {
    let (mut answer, id) = (answer(json!([selection("sel-1", "secret")])), our_id());
    answer["sensitive"] = true.into();
    let mock = Mock::answering(answer);
    let mut mcp = Mcp::start(&mock.folder, &["--allow", &id, "--allow-sensitive", "Notes"]);
    let binding = mcp.granted(json!({}));
    for arguments in [json!({}), json!({ "binding": binding })] {
        mcp.refused("context_current", arguments, "sensitive_withheld", &[&format!("--allow-sensitive {id}.")]);
    }
    let mut mcp = Mcp::start(&mock.folder, &["--allow", &id, "--allow-sensitive", &id]);
    assert_eq!(mcp.selection(json!({})), "secret");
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
    assert_eq!(
        (&result["current"], &result["context"]["workspace_id"]),
        (&without_display(example("answer")), &json!("offline"))
    );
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
fn rb_16_an_answer_that_the_released_command_saved_comes_through_whole_if_the_budget_allows() {
    let (folder, file) = (Scratch::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/spec-tests/released/answer.json"));
    let whole = Mcp::start(&folder, &["--offline-project", file]).tool("context_current", json!({}));
    assert_eq!((&whole["current"], whole.get("cut")), (&without_display(read_json(file.as_ref())), None));
    assert_eq!(whole["current"]["captured"], json!({ "by": "Notes 2.0" }));

    let mut mcp = Mcp::start(&folder, &["--offline-project", file, "--max-bytes=1000"]);
    assert!(mcp.tool("context_current", json!({}))["cut"].is_string());
    assert_eq!(mcp.selection(json!({})), "La Lune cause deux marées par jour. 🌊");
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
