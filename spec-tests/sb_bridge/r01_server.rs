//! B.1: the server.

use super::{client::*, plain::*};
use crate::sa_consent::{apps::*, editor::*};
use crate::support::*;
use ambient_context::bridge::Bridge;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::Arc;

const PING: &str = r#"{"jsonrpc":"2.0","id":7,"method":"ping"}"#;

#[test]
fn rb_01_it_speaks_both_eras_and_starts_with_no_app() {
    let folder = Scratch::new();
    let mut mcp = Mcp::start(&folder.join("not-made-yet"), &[]);
    let discovered = mcp.ask("server/discover", json!({}))["result"].take();
    assert_eq!(discovered["supportedVersions"], json!(["2026-07-28"]));
    assert_eq!((&discovered["capabilities"], &discovered["ttlMs"]), (&json!({ "tools": {} }), &json!(0)));
    assert_says(&discovered["instructions"], &["context_current with no arguments", "request_access"]);
    for (from, to, code) in [("2026-07-28", "2030-01-01", -32022), ("clientCapabilities", "other", -32602)] {
        mcp.child.say(request("tools/list", json!({})).to_string().replace(from, to));
        assert_eq!(mcp.next()["error"]["code"], code);
    }
    mcp.child.say(example("initialize-request"));
    assert_eq!(mcp.next()["result"]["instructions"], discovered["instructions"]);
    mcp.child.say(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
    for modern in [false, true] {
        mcp.modern = modern;
        assert_eq!(mcp.tool("status", json!(null)), json!({ "apps": [], "bindings": [] }));
        mcp.refused("request_access", json!({}), "no_apps", &["turn sharing on"]);
    }
    assert!(folder.files().is_empty());
}

#[test]
fn rb_01_initialize_is_answered_with_a_version_that_the_client_knows() {
    let folder = Scratch::new();
    let mut mcp = Mcp::start(&folder, &[]);
    for (asked, answered) in [
        ("2024-11-05", "2024-11-05"),
        ("2025-03-26", "2024-11-05"),
        ("2025-06-18", "2025-06-18"),
        ("2025-11-25", "2025-11-25"),
        ("2031-01-01", "2025-11-25"),
    ] {
        mcp.child.say(initialize_request(asked));
        assert_eq!(mcp.next()["result"]["protocolVersion"], answered);
    }
}

#[test]
fn rb_01_the_lists_that_it_does_not_declare_are_empty() {
    let folder = Scratch::new();
    let mut mcp = Mcp::start(&folder, &[]);
    for modern in [false, true] {
        mcp.modern = modern;
        assert_eq!(mcp.ask("resources/list", json!({}))["result"]["resources"], json!([]));
        assert_eq!(mcp.ask("resources/templates/list", json!({}))["result"]["resourceTemplates"], json!([]));
        assert_eq!(mcp.ask("prompts/list", json!({}))["result"]["prompts"], json!([]));
        assert_eq!(mcp.ask("prompts/get", json!({}))["error"]["code"], -32601);
    }
}

#[test]
fn rb_01_a_message_is_one_line_to_every_reader() {
    let text = "a\u{85}b\u{2028}c\u{2029}d\re\u{b}f\u{c}g\u{1c}h\n";
    let mock = Mock::answering(answer(json!([selection("sel-1", text)])));
    let mut mcp = Mcp::start(&mock.folder, &["--allow", "Notes"]);
    mcp.begin(text, "context_current", json!({}));
    let line = mcp.child.line();
    assert!(line.bytes().all(|byte| (b' '..=b'~').contains(&byte)), "{line}");
    assert_eq!(serde_json::from_str::<Value>(&line).unwrap()["id"], text);
    assert_eq!(mcp.selection(json!({})), text);
}

#[test]
fn rb_01_apps_are_found_at_each_call_and_the_tools_never_vary() {
    for modern in [true, false] {
        let app = Gated::off();
        let mut mcp = Mcp { modern, ..Mcp::start(&app.folder, &[]) };
        let tools = mcp.ask("tools/list", json!({}));
        app.on();
        mcp.refused("request_access", json!({}), "no_project", &["open one"]);
        app.open(1);
        let binding = mcp.admitted(json!({}), || app.consent.approve(1));
        assert_eq!(mcp.read(&binding), "secret-1 at 0");
        assert_eq!(mcp.ask("tools/list", json!({})), tools);
    }
}

#[test]
fn rb_01_an_id_of_any_size_comes_back_unchanged() {
    let folder = Scratch::new();
    let mut mcp = Mcp::start(&folder, &[]);
    for id in ["0", "-1", r#""""#, &"9".repeat(30), &"9".repeat(400)] {
        mcp.child.say(format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{{"name":"status"}}}}"#));
        assert_says(mcp.child.line(), &[&format!(r#""id":{id},"result""#)]);
    }
}

#[test]
fn rb_01_the_library_serves_the_same_and_raises_no_prompt_once_closed() {
    let app = Gated::start();
    let bridge = Arc::new(Bridge::new(host_in(&app.folder)).unwrap());
    let ((input, mut to), (from, output)) = (std::io::pipe().unwrap(), std::io::pipe().unwrap());
    let (running, mut replies) = (bridge.clone(), BufReader::new(from).lines());
    let running = std::thread::spawn(move || running.run(BufReader::new(input), output));
    let mut ask = || {
        let params = json!({ "name": "request_access", "arguments": { "wait_seconds": 0 } });
        writeln!(to, "{}", request("tools/call", params)).unwrap();
        replies.next().unwrap().unwrap()
    };
    assert_says(ask(), &[r#""state":"pending""#]);
    bridge.close();
    eventually("the request is withdrawn", || app.consent.clients().is_empty());
    assert_says(ask(), &["access_revoked"]);
    assert_eq!(app.prompts().len(), 1);
    drop(to);
    running.join().unwrap().unwrap();
}

#[test]
fn rb_02_a_bad_line_gets_an_error_and_the_next_is_served() {
    let folder = Scratch::new();
    let mut mcp = Mcp::start(&folder, &[]);
    let padded = |length: usize| PING.to_owned() + &" ".repeat(length - PING.len());
    let lines: [(Vec<u8>, Value); 8] = [
        (b"{".into(), json!(-32700)),
        (b"\xff".into(), json!(-32700)),
        ("[".repeat(100_000).into(), json!(-32700)),
        (format!("[{PING}]").into(), json!(-32600)),
        (padded((1 << 20) + 1).into(), json!(-32700)),
        (padded(3 << 20).into(), json!(-32700)),
        (padded(1 << 20).into(), json!(null)),
        (format!("\n \r\n\u{feff}{PING}\r").into(), json!(null)),
    ];
    for (line, code) in lines {
        mcp.child.input.as_mut().unwrap().write_all(&[&line[..], b"\n"].concat()).unwrap();
        assert_eq!(mcp.next()["error"]["code"], code);
        assert!(mcp.ask("ping", json!({}))["result"].is_object());
    }
}

#[test]
fn rb_03_thirty_two_calls_wait_on_one_prompt_and_others_are_answered_meanwhile() {
    let app = Gated::start();
    let mut mcp = Mcp::start(&app.folder, &[]);
    (0..32).for_each(|id| mcp.begin(id, "request_access", json!({ "wait_seconds": 1e300 })));
    mcp.refused("status", json!({}), "busy", &["try again"]);
    assert!(mcp.ask("tools/list", json!({}))["result"].is_object());
    eventually("the prompt", || app.consent.approve(1));
    (0..32).for_each(|_| assert_eq!(mcp.next()["result"]["structuredContent"]["state"], "granted"));
    assert_eq!(app.prompts().len(), 1);
    eventually("there is room again", || mcp.tool("status", json!({}))["apps"].is_array());
}

#[test]
fn rb_03_a_cancelled_call_gets_no_reply_and_withdraws_its_request() {
    let app = Gated::start();
    let mut mcp = Mcp::start(&app.folder, &[]);
    mcp.begin(1, "request_access", json!({}));
    eventually("the prompt", || app.prompts().len() == 1);
    mcp.child.say(cancel(json!(1)));
    eventually("it is withdrawn", || app.consent.clients().is_empty());

    mcp.begin(2, "request_access", json!({}));
    let other_method = cancel(json!(2)).to_string().replace("cancelled", "progress");
    mcp.child.say(format!("{}\n{}\n{other_method}", cancel(json!("2")), cancel(json!(1))));
    assert!(mcp.tool("status", json!({}))["apps"].is_array());
    eventually("the second prompt", || app.consent.approve(2));
    assert_eq!(mcp.next()["id"], 2);
    assert_eq!(mcp.child.finish().out, "");
}

#[test]
fn rb_03_of_two_calls_that_wait_one_is_cancelled_and_the_other_goes_on() {
    let mock = Mock::start(|_, stream| respond(stream, 200, r#"{"id":1,"result":{"state":"pending","ticket":"t"}}"#));
    mock.publish(|descriptor| descriptor["consent"] = json!({}));
    let sent = |method: &str| mock.received().iter().filter(|request| request.json["method"] == method).count();
    // The bridge looks at its calls about as often as it asks the app.
    let let_it_notice = || {
        let before = sent("access/status");
        eventually("the request is renewed", || sent("access/status") >= before + 4 || sent("access/release") > 0);
    };
    let mut mcp = Mcp::start(&mock.folder, &[]);
    mcp.begin(1, "request_access", json!({}));
    mcp.begin(2, "request_access", json!({}));
    let_it_notice();
    mcp.child.say(cancel(json!(1)));
    let_it_notice();
    assert_eq!([sent("access/request"), sent("access/release")], [1, 0]);
    mcp.child.say(cancel(json!(2)));
    eventually("the last one withdraws it", || sent("access/release") == 1);
    assert_eq!(mcp.child.finish().out, "");
}

#[test]
fn rb_04_at_end_of_input_or_a_signal_it_withdraws_everything_and_exits() {
    for signal in [None, Some(libc::SIGINT), Some(libc::SIGTERM), Some(libc::SIGHUP)] {
        let (app, project) = (Gated::start(), project("one"));
        let (mut editor, mut mcp) = (Editor::on(&app.folder, &project), Mcp::start(&app.folder, &[]));
        mcp.admitted(json!({ "app": "Cases" }), || app.consent.approve(1));
        mcp.pending(json!({ "app": "editor" }));
        mcp.begin(1, "request_access", json!({ "app": "editor", "wait_seconds": 50 }));
        match signal {
            Some(signal) => mcp.child.signal(signal),
            None => mcp.child.input = None,
        }
        let ended = mcp.child.wait();
        assert!(ended.status.success() && ended.err.is_empty(), "{ended:?}");
        eventually("all is withdrawn", || app.consent.clients().is_empty() && editor.list("clients").is_empty());
    }
}

#[test]
fn rb_04_at_the_first_failed_write_it_withdraws_everything_and_exits() {
    let (app, (_, unheard)) = (Gated::start(), std::io::pipe().unwrap());
    let mut bridge = command(&app.folder, &["mcp"]).stdin(Stdio::piped()).stdout(unheard).spawn().unwrap();
    let mut input = bridge.stdin.take().unwrap();
    writeln!(input, "{}", request("tools/call", json!({ "name": "request_access" }))).unwrap();
    eventually("the prompt", || app.consent.approve(1));
    eventually("it exits, with its input open", || bridge.try_wait().unwrap().is_some());
    assert!(bridge.wait().unwrap().success());
    eventually("the grant is given back", || app.consent.clients().is_empty());
}

#[test]
fn rb_04_a_frozen_app_does_not_keep_it_from_exiting() {
    let (folder, project) = (Scratch::new(), project("one"));
    let (mut editor, mut mcp) = (Editor::on(&folder, &project), Mcp::start(&folder, &[]));
    let binding = mcp.admitted(json!({}), || _ = editor.ok("approve 1"));
    editor.freeze();
    mcp.begin(1, "context_current", json!({ "binding": binding }));
    assert!(mcp.child.finish().status.success());
    editor.child.signal(libc::SIGCONT);
    editor.ok("off");
}
