//! The example editor, and the project lock (A.6).

use super::apps::*;
use crate::support::*;
use ambient_context::consent::{Access, Call, Envelope, Grant, ProjectLock, Reason, Refusal};
use ambient_context::locations::State;
use serde_json::{Value, json};
use std::{fs, os::unix::fs::symlink, path::Path};

fn ask(folder: &Path, session: &str, label: &str) -> Access {
    Access::request(host_in(folder).running().unwrap(), session, label).unwrap()
}

/// A grant for `session`, whose request is the editor's `number`.
fn admit(editor: &mut Editor, folder: &Path, session: &str, number: u64) -> (Grant, Access) {
    let access = ask(folder, session, "Assistant");
    editor.ok(format!("approve {number}"));
    (access.wait(PATIENCE).unwrap(), access)
}

fn call_at(seen: &Envelope, grant: &Grant, operation: &str, arguments: Value) -> Result<Value, Refusal> {
    let call = Call {
        operation: operation.into(),
        arguments: arguments.as_object().unwrap().clone(),
        expected_context_generation: Some(seen.context_generation),
        expected_working_revision: Some(seen.working_revision),
    };
    grant.call(&call).map(|(_, result)| result)
}

fn call(grant: &Grant, operation: &str, arguments: Value) -> Result<Value, Refusal> {
    call_at(&grant.read()?.0, grant, operation, arguments)
}

#[test]
fn ra_02_the_editor_starts_with_sharing_off_and_survives_wrong_commands() {
    let (folder, project) = (Scratch::new(), project("one"));
    let mut editor = Editor::off(&folder);
    for wrong in ["close", "show a.txt", "drafts", "open", "open /dev/null/none", "approve", "approve 1", "deny 1", "x"]
    {
        assert_says(editor.run(wrong), &["error: "]);
    }
    editor.ok(format!("\u{feff}open {}\r", project.display()));
    for wrong in ["select 0 1", "select 2 1", "select 1 3", "select 1", "show c.txt", "revoke 1", "accept 1"] {
        assert_says(editor.run(wrong), &["error: "]);
    }
    for (command, files) in [("select 1 2", 0), ("on", 1), ("close", 1), ("off", 0), ("on", 1)] {
        editor.ok(command);
        assert_eq!(folder.files().len(), files, "after {command}");
    }
    assert_says(editor.run("quit"), &["ok"]);
    assert!(editor.child.wait().status.success() && folder.files().is_empty());
}

#[test]
fn ra_12_the_editor_shows_prompts_and_clients_and_revokes() {
    let (folder, project) = (Scratch::new(), project("one"));
    let mut editor = Editor::on(&folder, &project);
    let (first, second) = (ask(&folder, "s", "Assistant"), ask(&folder, "t", "Eve\u{1b}[2J\nok"));
    assert_eq!([editor.child.line(), editor.child.line()], ["request 1 from Assistant", "request 2 from Eve[2J ok"]);
    editor.ok("approve 1");
    assert_eq!(editor.list("clients"), ["client 1 granted: Assistant", "client 2 waiting: Eve[2J ok"]);
    let grant = first.wait(PATIENCE).unwrap();
    assert_eq!(selected(&grant.read().unwrap().1), "one");

    editor.ok("deny 2").ok("revoke 1");
    assert_eq!(second.wait(PATIENCE).unwrap_err().reason, Reason::AccessDenied);
    assert_eq!(grant.read().unwrap_err().reason, Reason::AccessRevoked);
    assert!(editor.list("clients").is_empty());
}

#[test]
fn ra_13_the_editors_grant_covers_the_files_of_its_project_and_no_others() {
    let (folder, project, outside) = (Scratch::new(), project("one"), project("outside"));
    let mut editor = Editor::on(&folder, &project);
    let (grant, _access) = admit(&mut editor, &folder, "s", 1);
    let selection = grant.read().unwrap().1.confirmed().root.selection().next().unwrap().id.clone();
    assert_eq!(grant.locate(&selection).unwrap().1.state, State::Offscreen);

    project.write(".hidden", "private");
    symlink(outside.join("a.txt"), project.join("link.txt")).unwrap();
    let climbing = Path::new("..").join(outside.file_name().unwrap()).join("a.txt");
    for name in [json!(".hidden"), json!("link.txt"), json!(climbing), json!(outside.join("a.txt")), json!(7)] {
        assert_eq!(call(&grant, "open_file", json!({ "name": name })).unwrap_err().reason, Reason::OperationFailed);
    }
    assert_eq!(call(&grant, "open_file", json!({ "name": "b.txt" })).unwrap(), json!({ "files": ["a.txt", "b.txt"] }));
    let (envelope, reading) = grant.read().unwrap();
    assert_eq!((envelope.document.as_deref(), &*selected(&reading)), (Some("b.txt"), ""));
    assert_eq!(grant.locate(&selection).unwrap().1.state, State::Gone);
    assert_eq!(grant.locate("e999").unwrap_err().reason, Reason::CannotLocate);

    editor.ok(format!("open {}", outside.display()));
    assert_eq!(grant.read().unwrap_err().reason, Reason::ProjectChanged);
}

#[test]
fn ra_14_a_session_gets_its_drafts_back_after_a_restart_and_a_new_approval() {
    let (folder, project) = (Scratch::new(), project("one"));
    let mut editor = Editor::on(&folder, &project);
    let (old, _access) = admit(&mut editor, &folder, "s", 1);
    call(&old, "draft", json!({ "text": "three" })).unwrap();
    drop(editor);

    let mut editor = Editor::on(&folder, &project);
    assert_eq!(old.read().unwrap_err().reason, Reason::AppGone);
    let [same, other] = [("s", 1), ("t", 2)].map(|(session, number)| admit(&mut editor, &folder, session, number));
    let drafts = |grant| call(grant, "list_drafts", json!({})).unwrap()["drafts"].take();
    assert_eq!(drafts(&same.0), json!([{ "draft": 1, "file": "a.txt", "text": "three" }]));
    assert_eq!(drafts(&other.0), json!([]));
}

#[test]
fn ra_20_a_draft_needs_a_true_envelope_and_only_the_user_changes_a_file() {
    let (folder, project) = (Scratch::new(), project("one"));
    let mut editor = Editor::on(&folder, &project);
    let (grant, _access) = admit(&mut editor, &folder, "s", 1);
    project.write("a.txt", "new\r\nlines");
    for (command, reason) in
        [("show a.txt", Reason::StaleContextGeneration), ("show b.txt", Reason::StaleWorkingRevision)]
    {
        let seen = grant.read().unwrap().0;
        editor.ok(command);
        assert_eq!(call_at(&seen, &grant, "draft", json!({ "text": "late" })).unwrap_err().reason, reason);
    }
    editor.ok("show a.txt");
    let file = || fs::read_to_string(project.join("a.txt")).unwrap();
    assert_eq!(call(&grant, "draft", json!({ "text": "x\nok" })).unwrap(), json!({ "draft": 1 }));
    assert_eq!((editor.list("drafts"), file()), (vec!["draft 1 for a.txt: x".into()], "new\r\nlines".into()));
    assert_eq!(
        editor.ok("drafts").said.last().unwrap(),
        "    | ok",
        "the rest is shown, and cannot pass for the editor's word"
    );

    editor.ok("accept 1").ok("select 2 4");
    assert_eq!([file(), selected(&grant.read().unwrap().1)], ["new\r\nlines\r\nx\r\nok\r\n", "lines\nx\nok"]);
    assert_eq!(call(&grant, "draft", json!({ "text": "y" })).unwrap(), json!({ "draft": 2 }));
    assert_says(editor.run("accept 1"), &["error: no draft 1"]);
}

#[test]
fn ra_21_every_later_opener_is_told_until_the_last_has_left() {
    let (project, other) = (Scratch::new(), Scratch::new());
    let take = |path: &Path| ProjectLock::take(path).unwrap();
    let (first, second) = (take(&project), take(&project));
    assert_eq!([first.contested(), second.contested(), take(&other).contested()], [false, true, false]);
    drop(first);
    assert!(take(&project).contested());
    drop(second);
    assert!(!take(&project).contested() && project.files().is_empty());

    let exclusive = fs::File::open(&other).unwrap();
    exclusive.lock().unwrap();
    assert!(take(&other).contested() && ProjectLock::take(project.join("missing")).is_err());
}

#[test]
fn ra_21_a_second_editor_is_warned_by_any_path_until_the_first_is_killed() {
    let (folder, project, links) = (Scratch::new(), project("one"), Scratch::new());
    let (link, open) = (links.join("link"), |path: &Path| format!("open {}", path.display()));
    symlink(&project, &link).unwrap();
    let (mut first, mut second) = (Editor::on(&folder, &project), Editor::off(&folder));
    first.ok(open(&link));
    for path in [&*project, &link] {
        assert_says(second.run(open(path)), &["warning: another instance", "--anyway"]);
        assert_says(second.run("close"), &["no project is open"]);
    }
    second.ok(format!("open --anyway {}", link.display())).ok("select 1 1").ok("close");
    assert_says(second.run(open(&project)), &["warning"]);
    first.child.signal(libc::SIGKILL);
    first.child.wait();
    second.ok(open(&project));
}
