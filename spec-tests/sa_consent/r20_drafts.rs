//! The editor example's one mutation, a draft, and what becomes of the user's files.

use super::editor::*;
use crate::support::*;
use ambient_context::consent::Reason;
use serde_json::json;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::{fs, os::unix::process::CommandExt, path::Path};

/// The editor on `project`, with the umask 022 and room for 8 KiB in any file. A session has drafted `text`.
fn editor_with_draft(folder: &Path, project: &Path, text: &str) -> Editor {
    let mut command = program(example_program("editor"), folder);
    // SAFETY: these three system calls are allowed between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::umask(0o022);
            libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: 8192, rlim_max: 8192 });
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            Ok(())
        })
    };
    let mut editor = Editor { child: Child::start(&mut command), said: Vec::new() };
    editor.ok("on").ok(format!("open {}", project.display()));
    let (grant, _access) = admit(&mut editor, folder, "s", 1);
    assert_eq!(call(&grant, "draft", json!({ "text": text })).unwrap(), json!({ "draft": 1 }));
    editor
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
    assert_eq!(editor.list("drafts"), ["draft 1 for a.txt: x", "    | ok"], "no line can pass for the editor's own");
    assert_eq!(file(), "new\r\nlines");

    editor.ok("accept 1").ok("select 2 4");
    assert_eq!([file(), selected(&grant.read().unwrap().1)], ["new\r\nlines\r\nx\r\nok\r\n", "lines\nx\nok"]);
    assert_eq!(call(&grant, "draft", json!({ "text": "y" })).unwrap(), json!({ "draft": 2 }));
    assert_says(editor.run("accept 1"), &["error: no draft 1"]);
}

#[test]
fn ra_20_the_user_sees_every_character_that_accepting_a_draft_would_write() {
    let (folder, project, long) = (Scratch::new(), project("one"), "long ".repeat(1000));
    let text = format!("é 🌊 \u{1b}[2J\0\u{202e}\u{200b}\u{e0041}\u{3164}\u{fe0f}\u{9b}\u{2028}a\rb\n\n{long}");
    let mut editor = editor_with_draft(&folder, &project, &text);
    let first = r"draft 1 for a.txt: é 🌊 \u{1b}[2J\u{0}\u{202e}\u{200b}\u{e0041}\u{3164}\u{fe0f}\u{9b}\u{2028}a\u{d}b";
    assert_eq!(editor.list("drafts"), [first, "    | ", &format!("    | {long}")]);
    editor.ok("accept 1");
    assert_eq!(fs::read_to_string(project.join("a.txt")).unwrap(), format!("one\nmore\n{text}\n"));
}

#[test]
fn ra_20_if_the_disk_fills_the_file_is_as_it_was_and_the_draft_is_kept() {
    let (folder, project, text) = (Scratch::new(), project("one"), "y".repeat(3000));
    let mut editor = editor_with_draft(&folder, &project, &text);
    // The disk fills part of the way through, or is full already.
    for length in [7000, 8192] {
        let before = "x".repeat(length);
        let file = project.write("a.txt", &before);
        assert_says(editor.run("accept 1"), &["error: "]);
        assert!(fs::read_to_string(file).unwrap() == before);
        assert_eq!(editor.list("drafts"), [format!("draft 1 for a.txt: {text}")]);
    }
}

#[test]
fn ra_20_drafts_are_private_and_an_accepted_file_keeps_its_mode_and_links() {
    let (folder, project) = (Scratch::new(), project("one"));
    fs::set_permissions(project.join("a.txt"), fs::Permissions::from_mode(0o640)).unwrap();
    fs::hard_link(project.join("a.txt"), project.join("same.txt")).unwrap();
    let mut editor = editor_with_draft(&folder, &project, "two");
    let mode = |name| project.join(name).metadata().unwrap().mode() & 0o777;
    assert_eq!([mode(".drafts"), mode(".drafts/1")], [0o700, 0o600]);
    editor.ok("accept 1");
    assert_eq!((mode("a.txt"), &*fs::read_to_string(project.join("same.txt")).unwrap()), (0o640, "one\nmore\ntwo\n"));
}

#[test]
fn ra_20_no_link_or_path_among_the_drafts_leads_out_of_the_project() {
    let (folder, project, outside) = (Scratch::new(), project("one"), Scratch::new());
    let stored = json!({ "session": "s", "file": "a.txt", "text": "planted" }).to_string();
    let planted = outside.write("1", &stored);
    symlink(&outside, project.join(".drafts")).unwrap();
    let mut editor = Editor::on(&folder, &project);
    let (grant, _access) = admit(&mut editor, &folder, "s", 1);
    for operation in ["draft", "list_drafts"] {
        assert_says(call(&grant, operation, json!({ "text": "x" })).unwrap_err(), &[".drafts is a symlink"]);
    }
    for command in ["drafts", "accept 1"] {
        assert_says(editor.run(command), &["error: .drafts is a symlink"]);
    }

    fs::remove_file(project.join(".drafts")).unwrap();
    fs::create_dir(project.join(".drafts")).unwrap();
    symlink(&planted, project.join(".drafts/1")).unwrap();
    project.write(".drafts/2", json!({ "session": "s", "file": planted, "text": "x" }).to_string());
    project.write(".drafts/3", "{");
    assert_eq!(editor.run("accept 1"), "error: no draft 1");
    assert_says(editor.run("accept 2"), &["error: the project has no file"]);
    assert_says(&editor.list("drafts")[1], &["draft 3 cannot be read"]);
    assert_eq!(call(&grant, "draft", json!({ "text": "x" })).unwrap(), json!({ "draft": 4 }));
    assert_eq!((outside.files().len(), fs::read_to_string(planted).unwrap()), (1, stored));
}
