//! RB.13: the checks of section 8 hold behind the bridge.

use super::{client::*, plain::*};
use crate::sa_consent::{apps::*, editor::*};
use crate::support::*;
use serde_json::{Value, json};
use std::os::unix::fs::PermissionsExt;
use std::{fs, io::Write, net::TcpStream, path::Path};

/// Leaves `count` descriptors of a process that has ended, whose names sort first.
fn litter(folder: &Scratch, count: usize, like: &Value) {
    let child = Child::start(&mut command(folder, &["--version"]));
    let (mut descriptor, pid) = (like.clone(), child.pid());
    child.finish();
    for id in (0..count).map(|n| format!("crashed{n}")) {
        (descriptor["app"]["id"], descriptor["pid"]) = (id.clone().into(), pid.into());
        folder.write(&format!("{id}.{pid}.json"), descriptor.to_string());
    }
}

fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
fn rb_13_stale_and_bad_descriptors_hide_no_app_and_are_neither_dialled_nor_deleted() {
    let (app, mock) = (Gated::start(), Mock::answering(example("answer")));
    litter(&app.folder, 100, &mock.descriptor);
    app.folder.write("empty.1.json", "");
    app.folder.write("half.1.json", r#"{"protocol":"#);
    fs::create_dir(app.folder.join("folder.1.json")).unwrap();
    fs::File::options().write(true).open(app.folder.write("huge.1.json", "")).unwrap().set_len(1 << 30).unwrap();
    assert!(run(program("mkfifo", &app.folder).arg(app.folder.join("fifo.1.json"))).status.success());

    let (mut mcp, files) = (Mcp::start(&app.folder, &[]), app.folder.files());
    let binding = mcp.admitted(json!({}), || app.consent.approve(1));
    assert_eq!(mcp.read(&binding), "secret-1 at 0");
    assert!(mock.received().is_empty() && app.folder.files() == files);
}

#[test]
fn rb_13_a_refusal_names_the_check_that_a_descriptor_fails_however_many_are_stale() {
    let mock = Mock::answering(example("answer"));
    litter(&mock.folder, 2, &mock.descriptor);
    let mut mcp = Mcp::start(&mock.folder, &["--allow", &our_id()]);
    let remote = format!("http://localhost:{}/mcp", mock.port);
    for (field, value, check) in [("protocol", "0.3.0", "not 0.2.x"), ("endpoint", &remote, "the endpoint is not")] {
        mock.publish(|descriptor| descriptor[field] = value.into());
        mcp.refused("request_access", json!({}), "no_apps", &[check, "remedy"]);
    }
    let file = mock.publish(|_| {});
    chmod(&file, 0o644);
    mcp.refused("request_access", json!({}), "no_apps", &["0644", "chmod 600"]);
    fs::remove_file(file).unwrap();
    mcp.refused("request_access", json!({}), "no_apps", &["is not running"]);
    chmod(&mock.folder, 0o755);
    for tool in ["status", "request_access"] {
        mcp.refused(tool, json!({}), "no_context", &[mock.folder.to_str().unwrap(), "0755", "chmod 700"]);
    }
    assert!(mock.received().is_empty());
}

#[test]
fn rb_13_no_older_app_is_read_when_the_last_used_one_fails_a_check() {
    let older = Mock::answering(example("answer"));
    let file = older.publish(|descriptor| descriptor["used"] = true.into());
    fs::File::open(file).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let (_editor, its_descriptor) = editor_turned_on(&older.folder);
    eventually("the editor has reported a use", || read_json(&its_descriptor)["used"] == true);
    chmod(&its_descriptor, 0o644);

    let mut mcp = Mcp::start(&older.folder, &["--allow", "Notes"]);
    mcp.refused("context_current", json!({}), "no_apps", &["was used last", "chmod 600"]);
    let named = mcp.tool("context_current", json!({ "app": "Notes" }));
    assert_eq!(named["name"], "Notes", "{named}");
}

#[test]
fn rb_13_another_process_on_the_port_never_sees_the_token() {
    let (mock, folder) = (Mock::answering(example("answer")), Scratch::new());
    let editor = Editor::off(&folder);
    let (pid, mut descriptor) = (editor.child.pid(), mock.descriptor.clone());
    (descriptor["app"]["id"], descriptor["pid"], descriptor["consent"]) = ("editor".into(), pid.into(), json!({}));
    folder.write(&format!("editor.{pid}.json"), descriptor.to_string());
    let check = format!("process {pid} is not the one listening on port {}", mock.port);
    Mcp::start(&folder, &[]).refused("request_access", json!({}), "no_apps", &[&check]);
    assert!(mock.received().is_empty());
}

#[test]
fn rb_13_proxy_variables_and_redirects_take_the_token_nowhere() {
    let (app, elsewhere) = (Gated::start(), Mock::answering(example("answer")));
    let address = format!("http://127.0.0.1:{}", elsewhere.port);
    let proxies = ["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "ALL_PROXY", "all_proxy"].map(|name| (name, &address));
    let mut mcp = Mcp::of(command(&app.folder, &["mcp"]).envs(proxies));
    let binding = mcp.admitted(json!({}), || app.consent.approve(1));
    assert_eq!(mcp.read(&binding), "secret-1 at 0");

    let redirect = format!("HTTP/1.1 307 X\r\nLocation: {address}/mcp\r\nContent-Length: 0\r\n\r\n");
    let redirecting = approving(move |_, mut stream: &TcpStream| _ = stream.write_all(redirect.as_bytes()));
    let mut mcp = Mcp::start(&redirecting.folder, &[]);
    let binding = mcp.granted(json!({}));
    mcp.refused("context_current", json!({ "binding": binding }), "no_context", &["redirects"]);
    assert!(elsewhere.received().is_empty());
}

#[test]
fn rb_13_an_answer_that_is_not_the_descriptors_is_not_passed_on() {
    for (field, value, reason, check) in
        [("protocol", "0.2.3", "no_context", "protocol version"), ("instance", "other", "app_gone", "restarted")]
    {
        let mut answer = example("answer");
        answer[field] = value.into();
        let mock = Mock::answering(answer);
        let (mut mcp, binding) = Mcp::allowed(&mock.folder);
        mcp.refused("context_current", json!({ "binding": binding }), reason, &[check]);
    }
}

#[test]
fn rb_13_if_the_last_used_app_fails_a_check_the_refusal_names_it_and_no_older_app_is_read() {
    let mock = Mock::answering(example("answer"));
    let _older = Plain::start_used(&mock.folder, "Vim", "older");
    let file = mock.publish(|descriptor| {
        descriptor["used"] = true.into();
        descriptor["endpoint"] = format!("http://localhost:{}/mcp", mock.port).into();
    });
    fs::File::open(file).unwrap().set_modified(std::time::SystemTime::now()).unwrap();
    let mut mcp = Mcp::start(&mock.folder, &["--allow", "Notes", "--allow", "Vim"]);
    for tool in ["context_current", "request_access"] {
        mcp.refused(tool, json!({}), "no_apps", &["\"Notes\"", "the endpoint is not"]);
    }
    assert!(mock.received().is_empty());
}
