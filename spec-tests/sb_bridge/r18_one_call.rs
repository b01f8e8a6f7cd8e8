//! B.5: reading in one call, and choosing the app.

use super::{client::*, plain::*};
use crate::sa_consent::{apps::*, editor::*};
use crate::support::*;
use serde_json::json;
use std::time::{Duration, SystemTime};

const ALLOW_BOTH: [&str; 4] = ["--allow", "vim", "--allow", "browser"];

#[test]
fn rb_18_the_result_names_the_app_its_age_and_the_others_and_has_a_binding() {
    let folder = Scratch::new();
    let (vim, mail) = (Plain::start_used(&folder, "Vim", "one"), Plain::start(&folder, "Mail", "two"));
    let used = SystemTime::now() - Duration::from_secs(3600);
    std::fs::File::open(&vim.descriptor).unwrap().set_modified(used).unwrap();
    let mut mcp = Mcp::start(&folder, &["--allow", "vim"]);
    let mut result = mcp.tool("context_current", json!({}));

    let ages = [
        result["last_used_seconds_ago"].take(),
        mcp.tool("status", json!({}))["apps"][0]["last_used_seconds_ago"].take(),
    ];
    assert!(ages.iter().all(|age| (3600..3660).contains(&age.as_u64().unwrap())), "{ages:?}");
    let id = read_json(&vim.descriptor)["for"]["id"].take();
    let identity = ["app", "name", "pid", "instance"].map(|field| &result[field]);
    assert_eq!(json!(identity), json!([id, "Vim", vim.child.pid(), vim.instance]));
    let other = json!({ "app": id, "name": "Mail", "pid": mail.child.pid(), "instance": mail.instance, "access": "not_allowed" });
    assert_eq!(result["other_apps"], json!([other]));

    let located = mcp.tool("context_locate", json!({ "binding": result["binding"], "id": "sel-1" }));
    assert_eq!(located["location"], json!({ "id": "sel-1", "state": "offscreen" }), "{located}");
    assert_eq!(mcp.tool("context_current", json!({}))["binding"], result["binding"]);
}

#[test]
fn rb_18_an_app_with_consent_is_not_read_without_its_binding_even_under_a_grant() {
    let app = Gated::start();
    let _older = Plain::start_used(&app.folder, "Vim", "older");
    app.consent.used();
    let mut mcp = Mcp::start(&app.folder, &ALLOW_BOTH);
    mcp.refused("context_current", json!({}), "access_required", &["\"Cases\"", "request_access"]);
    assert_eq!(app.prompts(), []);
    let binding = mcp.admitted(json!({}), || app.consent.approve(1));
    for wanted in [json!({}), json!({ "app": "Cases" }), json!({ "instance": app.descriptor()["instance"] })] {
        assert_eq!(mcp.selection(wanted), "access_required");
    }
    assert_eq!(mcp.selection(json!({ "binding": binding, "app": "cases" })), "secret-1 at 0");
    assert_eq!(mcp.selection(json!({ "binding": binding, "app": "Vim" })), "invalid_arguments");
}

#[test]
fn rb_19_each_call_goes_to_the_last_used_of_the_apps_that_match() {
    let folder = Scratch::new();
    let mut apps =
        [("Vim", "0"), ("Browser", "1"), ("Vim", "2")].map(|(name, text)| Plain::start_used(&folder, name, text));
    let mut mcp = Mcp::start(&folder, &ALLOW_BOTH);
    for (used, last_vim) in [(0, "0"), (1, "0"), (2, "2"), (1, "2"), (0, "0")] {
        apps[used].report(true);
        assert_eq!(mcp.selection(json!({})), used.to_string());
        assert_eq!(mcp.tool("request_access", json!({}))["instance"], apps[used].instance);
        assert_eq!(mcp.selection(json!({ "app": "VIM" })), last_vim);
        assert_eq!(mcp.selection(json!({ "instance": apps[2].instance })), "2");
    }
}

#[test]
fn rb_19_a_running_editor_is_neither_asked_nor_read_once_the_user_has_moved_to_vim() {
    let (folder, project) = (Scratch::new(), project("in the editor"));
    let mut editor = Editor::on(&folder, &project);
    let mut vim = Plain::start_used(&folder, "Vim", "in Vim");
    let mut mcp = Mcp::start(&folder, &ALLOW_BOTH);
    let to_vim = mcp.granted(json!({}));
    assert_eq!(mcp.read(&to_vim), "in Vim");
    assert!(editor.list("clients").is_empty());

    let to_editor = mcp.admitted(json!({}), || _ = editor.ok("approve 1"));
    vim.report(true);
    assert_eq!(mcp.read(&to_editor), "in the editor");
    assert_eq!(mcp.granted(json!({})), to_vim, "what a session does in the editor is no use");
}

#[test]
fn rb_19_if_the_last_used_app_may_not_be_read_it_is_named_and_no_older_one_is() {
    let mock = Mock::answering(example("answer"));
    let file = mock.publish(|descriptor| descriptor["used"] = true.into());
    std::fs::File::open(file).unwrap().set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    let _latest = Plain::start_used(&mock.folder, "Mail", "secret");
    let mut mcp = Mcp::start(&mock.folder, &["--allow", "Notes"]);
    for tool in ["context_current", "request_access"] {
        mcp.refused(tool, json!({}), "access_required", &["\"Mail\"", "--allow"]);
    }
    assert!(mock.received().is_empty());
}

#[test]
fn rb_19_a_last_used_app_with_no_project_is_not_passed_over() {
    let app = Gated::off();
    app.on();
    let _older = Plain::start_used(&app.folder, "Vim", "older");
    app.consent.used();
    Mcp::start(&app.folder, &ALLOW_BOTH).refused("request_access", json!({}), "no_project", &[]);
}

#[test]
fn rb_19_a_single_candidate_that_reports_no_use_is_chosen() {
    let folder = Scratch::new();
    let _apps = [Plain::start(&folder, "Vim", "one"), Plain::start_used(&folder, "Mail", "two")];
    let result = Mcp::start(&folder, &ALLOW_BOTH).tool("context_current", json!({}));
    assert_eq!((&result["name"], result.get("last_used_seconds_ago")), (&json!("Vim"), None));
}

#[test]
fn rb_19_candidates_that_cannot_be_ranked_are_listed_for_the_caller_to_choose_from() {
    let folder = Scratch::new();
    let [mut vim, mut browser, _not_allowed] = ["Vim", "Browser", "Mail"].map(|name| Plain::start(&folder, name, name));
    let instances = [&vim, &browser].map(|app| app.instance.as_str().unwrap().to_owned());
    let mut mcp = Mcp::start(&folder, &ALLOW_BOTH);
    let assert_listed = |mcp: &mut Mcp| {
        for tool in ["context_current", "request_access"] {
            mcp.refused(tool, json!({}), "several_instances", &[&instances[0], &instances[1]]);
        }
        assert!(!mcp.tool("context_current", json!({})).to_string().contains("Mail"));
        assert_eq!(mcp.selection(json!({ "instance": instances[1] })), "Browser");
    };
    assert_listed(&mut mcp);
    vim.report(false);
    browser.report(false);
    assert_listed(&mut mcp);
    // An app that reports use and has had none is not the one that the user was last in.
    vim.report(true);
    assert_eq!(mcp.selection(json!({})), "Vim");

    browser.child.finish();
    let _silent = Plain::start(&folder, "Browser", "Browser");
    assert_eq!(mcp.selection(json!({})), "several_instances");
}

#[test]
fn rb_19_apps_with_consent_are_all_asked_unless_all_report_use_and_not_beside_an_allowed_app() {
    let (app, project) = (Gated::start(), project("one"));
    let mut editor = Editor::on(&app.folder, &project);
    let mut mcp = Mcp::start(&app.folder, &ALLOW_BOTH);
    let binding = mcp.pending(json!({}));
    assert_eq!([app.prompts().len(), editor.list("clients").len()], [1, 1]);
    mcp.tool("release_access", json!({ "binding": binding }));

    let _vim = Plain::start_used(&app.folder, "Vim", "two");
    mcp.refused("request_access", json!({}), "several_instances", &["Cases", "Example editor", "Vim"]);
    app.consent.used();
    mcp.pending(json!({}));
    assert_eq!([app.prompts().len(), editor.list("clients").len()], [2, 0]);
}
