//! B.3: bindings.

use super::{client::*, plain::*};
use crate::sa_consent::{apps::*, editor::*};
use crate::support::*;
use serde_json::{Value, json};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// Two editors in one folder, with "one" and "two" selected, and a bridge.
fn two_editors() -> (Mcp, [Editor; 2], [Scratch; 3]) {
    let [folder, one, two] = [Scratch::new(), project("one"), project("two")];
    (Mcp::start(&folder, &[]), [Editor::on(&folder, &one), Editor::on(&folder, &two)], [folder, one, two])
}

#[test]
fn rb_07_a_pending_binding_starts_to_work_on_approval_and_only_in_its_own_session() {
    let app = Gated::start();
    let (mut mcp, mut other) = (Mcp::start(&app.folder, &[]), Mcp::start(&app.folder, &[]));
    let (binding, others) = (mcp.pending(json!({})), other.pending(json!({})));
    assert!(binding != others && app.prompts()[0].session != app.prompts()[1].session);
    assert!(app.consent.approve(1));
    eventually("the binding works", || mcp.read(&binding) == "secret-1 at 0");
    assert_eq!([other.read(&binding), other.read(&others)], ["access_required", "access_pending"]);
    assert_eq!(app.status(binding.as_str().unwrap()), "access_required", "a binding is no ticket");
    assert!(app.consent.revoke(1));
    mcp.refused("context_current", json!({ "binding": binding }), "access_revoked", &["only if the user asks"]);
}

#[test]
fn rb_07_a_provider_that_echoes_a_request_gives_away_neither_ticket_nor_token() {
    let mock = approving(|request, stream| {
        let echo = format!("{:?} {}", request.head.header("Authorization"), request.json["params"]["_meta"][TICKET]);
        respond(stream, 200, json!({ "id": 1, "error": { "code": -32602, "message": echo, "data": echo } }));
    });
    let mut mcp = Mcp::start(&mock.folder, &[]);
    let binding = mcp.granted(json!({}));
    for (tool, arguments) in [
        ("context_current", json!({ "binding": binding })),
        ("context_locate", json!({ "binding": binding, "id": "sel-1" })),
        ("call", json!({ "binding": binding, "operation": "peek" })),
    ] {
        let told = mcp.tool(tool, arguments).to_string();
        assert!(told.contains("Bearer") && !told.contains(mock.descriptor["token"].as_str().unwrap()), "{told}");
        assert!(!told.contains("t-1234"), "{told}");
    }
    assert_eq!(mcp.child.finish().err, "");
}

#[test]
fn rb_08_a_binding_never_follows_a_switch_or_a_new_grant() {
    let app = Gated::start();
    let (mut mcp, mut old) = (Mcp::start(&app.folder, &[]), Vec::<Value>::new());
    for number in [1, 2, 1] {
        app.open(number);
        let binding = mcp.admitted(json!({}), || app.consent.approve(app.prompt()));
        assert_eq!(mcp.read(&binding), format!("secret-{number} at 0"));
        for old in &old {
            assert_eq!(mcp.read(old), "project_changed");
            mcp.refused("context_locate", json!({ "binding": old, "id": "sel-1" }), "project_changed", &[]);
            mcp.refused("call", json!({ "binding": old, "operation": "peek" }), "project_changed", &[]);
        }
        old.push(binding);
    }
}

#[test]
fn rb_08_after_a_restart_the_old_binding_is_gone_and_the_session_gets_its_drafts_back() {
    let (folder, project) = (Scratch::new(), project("one"));
    let (mut editor, mut mcp) = (Editor::on(&folder, &project), Mcp::start(&folder, &[]));
    let old = mcp.admitted(json!({}), || _ = editor.ok("approve 1"));
    let seen = mcp.current(&old)["context"].take();
    let draft = json!({
        "binding": old, "operation": "draft", "arguments": { "text": "three" },
        "expected_context_generation": seen["context_generation"], "expected_working_revision": seen["working_revision"],
    });
    assert_eq!(mcp.tool("call", draft.clone())["result"], json!({ "draft": 1 }));
    drop(editor);
    mcp.refused("call", draft, "app_gone", &["call request_access"]);

    let mut editor = Editor::on(&folder, &project);
    let new = mcp.admitted(json!({}), || _ = editor.ok("approve 1"));
    let listed = mcp.tool("call", json!({ "binding": new, "operation": "list_drafts" }));
    assert_eq!(listed["result"]["drafts"][0]["text"], "three");
    assert_eq!([mcp.read(&old), mcp.read(&new)], ["app_gone", "one"]);
}

#[test]
fn rb_09_asking_again_gives_the_same_binding_even_after_a_candidate_has_quit() {
    let (mut mcp, [first, mut second], _folders) = two_editors();
    let binding = mcp.pending(json!({}));
    assert_eq!(mcp.pending(json!({ "app": "editor" })), binding);
    drop(first);
    assert_eq!(mcp.admitted(json!({}), || _ = second.ok("approve 1")), binding);
    assert_eq!(second.list("clients"), ["client 1 granted: an MCP client"]);
}

#[test]
fn rb_09_an_app_that_fails_to_answer_once_gets_no_new_prompt() {
    static SILENT: AtomicBool = AtomicBool::new(false);
    let mock = Mock::start(|request, stream| {
        if request.json["method"] != "access/status" || !SILENT.load(SeqCst) {
            respond(stream, 200, r#"{"id":1,"result":{"state":"granted","ticket":"t-1"}}"#);
        }
    });
    mock.publish(|descriptor| descriptor["consent"] = json!({ "version": "1", "state": "project_open" }));
    let mut mcp = Mcp::start(&mock.folder, &[]);
    let binding = mcp.granted(json!({}));
    SILENT.store(true, SeqCst);
    assert_eq!(mcp.granted(json!({ "wait_seconds": 0 })), binding);
}

#[test]
fn rb_09_asking_again_raises_a_prompt_in_each_instance_that_shows_none() {
    let [folder, one, two] = [Scratch::new(), project("one"), project("two")];
    let (mut mcp, mut first) = (Mcp::start(&folder, &[]), Editor::on(&folder, &one));
    let binding = mcp.pending(json!({}));
    let mut second = Editor::on(&folder, &two);
    assert_eq!(mcp.pending(json!({})), binding);
    assert_eq!([first.list("clients"), second.list("clients")], [["client 1 waiting: an MCP client"]; 2]);

    // Opening a project takes the prompt down.
    second.ok(format!("open {}", two.display())).ok("select 1 1");
    assert_eq!(mcp.pending(json!({})), binding);
    assert_eq!(first.list("clients"), ["client 1 waiting: an MCP client"]);
    second.ok("approve 2");
    assert_eq!(mcp.read(&binding), "two");
}

#[test]
fn rb_09_asking_one_of_the_instances_that_show_the_prompt_is_told_to_wait_for_it() {
    let (mut mcp, [mut first, _second], _folders) = two_editors();
    let binding = mcp.pending(json!({}));
    let one = json!({ "instance": mcp.instance(first.child.pid()) });
    mcp.refused("request_access", one.clone(), "access_pending", &["approve the request"]);
    first.ok("approve 1");
    assert_eq!(mcp.read(&binding), "one");
    assert_eq!(mcp.granted(one), binding);
}

#[test]
fn rb_10_using_another_instance_of_an_app_releases_the_first() {
    let (mut mcp, [mut first, mut second], _folders) = two_editors();
    let [one, two] = [&first, &second].map(|editor| json!({ "instance": mcp.instance(editor.child.pid()) }));
    let older = mcp.admitted(one, || _ = first.ok("approve 1"));
    mcp.pending(two.clone());
    assert_eq!(mcp.read(&older), "one", "asking alone releases nothing");
    let newer = mcp.admitted(two, || _ = second.ok("approve 1"));
    assert_eq!([mcp.read(&older), mcp.read(&newer)], ["access_revoked", "two"]);
    eventually("the first editor hears of it", || first.list("clients").is_empty());
}

#[test]
fn rb_10_instances_of_an_app_without_consent_are_held_together() {
    let folder = Scratch::new();
    let apps = ["one", "two"].map(|text| Plain::start(&folder, "Vim", text));
    let mut mcp = Mcp::start(&folder, &["--allow", "Vim"]);
    let [older, newer] = apps.each_ref().map(|app| mcp.granted(json!({ "instance": app.instance })));
    assert_eq!([mcp.read(&newer), mcp.read(&older)], ["two", "one"]);
}

#[test]
fn rb_11_every_instance_shows_the_request_and_the_user_picks_by_approving() {
    for (picked, text) in [(0, "one"), (1, "two")] {
        let (mut mcp, mut editors, _folders) = two_editors();
        let binding = mcp.pending(json!({}));
        editors.iter().for_each(|editor| assert_eq!(editor.child.line(), "request 1 from an MCP client"));
        editors[picked].ok("approve 1");
        assert_eq!(editors[1 - picked].child.line(), "released 1 by an MCP client");
        assert_says(editors[1 - picked].run("approve 1"), &["error"]);
        assert_eq!(mcp.read(&binding), text);
    }
}

#[test]
fn rb_11_an_app_is_named_by_its_id_or_its_name() {
    let (app, project) = (Gated::start(), project("one"));
    let (mut editor, mut mcp) = (Editor::on(&app.folder, &project), Mcp::start(&app.folder, &[]));
    for wanted in [json!({ "app": "edit" }), json!({ "instance": "0" }), json!({ "app": "editor", "instance": "0" })] {
        mcp.refused("request_access", wanted, "no_apps", &["Call status"]);
    }
    let first = mcp.admitted(json!({ "app": "editor" }), || _ = editor.ok("approve 1"));
    assert_eq!((mcp.granted(json!({ "app": "example EDITOR" })), app.prompts()), (first.clone(), vec![]));
    let second = mcp.admitted(json!({ "app": our_id() }), || app.consent.approve(1));
    assert_eq!([mcp.read(&second), mcp.read(&first)], ["secret-1 at 0", "one"]);
}

#[test]
fn rb_11_the_prompt_names_the_client_in_one_harmless_line() {
    let app = Gated::start();
    for (name, shown) in [("Eve\u{1b}[2J\nok", "Eve[2J ok"), ("\u{7} \u{7}", "an MCP client")] {
        let older = ("initialize", json!({ "clientInfo": { "name": name } }));
        let modern = ("ping", json!({ "_meta": { "io.modelcontextprotocol/clientInfo": { "name": name } } }));
        for (method, params) in [older, modern] {
            let mut mcp = Mcp { modern: method == "ping", ..Mcp::start(&app.folder, &[]) };
            mcp.ask(method, params);
            mcp.pending(json!({}));
            assert_eq!(app.prompts().last().unwrap().label, shown);
        }
    }
}

#[test]
fn rb_12_allow_takes_an_apps_id_or_its_name_in_any_letter_case() {
    let mock = Mock::answering(example("answer"));
    mock.publish(|descriptor| descriptor["app"]["name"] = "Éditeur".into());
    let (id, text) = (our_id(), "The Moon causes two tides a day.");
    for (word, read) in
        [(&*id, text), ("éDITEUR", text), ("Édit", "access_required"), (&id.to_uppercase(), "access_required")]
    {
        assert_eq!(Mcp::start(&mock.folder, &["--allow", word]).selection(json!({})), read, "--allow {word}");
    }
}

#[test]
fn rb_12_an_app_that_is_not_allowed_is_sent_nothing_and_the_refusal_says_what_to_add() {
    let (mock, id) = (Mock::answering(example("answer")), our_id());
    let mut mcp = Mcp::start(&mock.folder, &["--allow", "Vim", "--allow-sensitive", &id]);
    let words =
        [&format!("\"Notes\" (id {id})"), &format!("--allow {id}."), &format!("--allow-sensitive {id} "), "restart"];
    for tool in ["context_current", "request_access"] {
        mcp.refused(tool, json!({}), "access_required", &words);
    }
    assert_eq!(mcp.tool("status", json!({}))["apps"][0]["access"], "not_allowed");
    assert!(mock.received().is_empty());
}

#[test]
fn rb_12_allow_does_not_get_around_an_apps_consent() {
    let app = Gated::start();
    let mut mcp = Mcp::start(&app.folder, &["--allow", "Cases"]);
    let binding = mcp.pending(json!({}));
    assert_eq!([mcp.selection(json!({})), mcp.read(&binding)], ["access_required", "access_pending"]);
}

#[test]
fn rb_12_an_allowed_app_is_read_and_located_with_a_plain_envelope() {
    let app = App::start();
    let (mut mcp, binding) = Mcp::allowed(&app.folder);
    let instance = &app.wire.descriptor["instance"];
    let context = json!({ "context_generation": 0, "working_revision": 0, "workspace_id": instance, "document": null });
    assert_eq!(
        mcp.current(&binding),
        json!({ "context": context, "current": without_display(app.wire.read(CURRENT)) })
    );
    let locate = |id| json!({ "binding": binding, "id": id });
    assert_eq!(mcp.tool("context_locate", locate("sel-4"))["location"], example("location"));
    mcp.refused("context_locate", locate("sel-9"), "cannot_locate", &[]);
    mcp.refused("call", json!({ "binding": binding, "operation": "add" }), "read_only", &["Describe the change"]);
    assert_eq!(mcp.tool("status", json!({}))["apps"][0]["access"], "allowed");
    assert_eq!(mcp.granted(json!({})), binding);
    drop(app.provider);
    assert_eq!(mcp.read(&binding), "app_gone");
    assert_eq!(mcp.tool("status", json!({}))["bindings"][0]["state"], "app_gone");
}
