//! The conformance run's checker is itself checked, against providers that are right, or wrong in one way.

mod plain;

use crate::checker::{Outcome, Plan, Report, TABLE, Verdict, check};
use crate::support::*;
use plain::Fault::{self, Code, Has, Header, Skips, Status};
use plain::{SECRET, SUBSCRIPTION};
use serde_json::json;
use std::fs::{Permissions, set_permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

/// A mock waits for a declared body, so each run waits out `at_once`.
const QUICK: Plan = Plan { at_once: Duration::from_millis(10), await_notices: 1, ..PATIENT };

/// The report on a mock, which must not show the token or the content.
#[track_caller]
fn report_on(mock: &Mock, plan: Plan, only: Option<&str>) -> Report {
    let report = check(&mock.folder.join(mock.file_name()), plan, only);
    let text = report.to_string();
    assert!(!text.contains(SECRET) && !text.contains(&mock.descriptor["token"].as_str().unwrap()[..16]), "{text}");
    assert!(text.lines().count() < 200 && report.lines.len() == only.map_or(TABLE.len(), |_| 1), "{text}");
    report
}

/// Holds that each fault fails these requirements, and that the report has these words.
///
/// The `load` target includes this module and makes a whole run for each, to see that nothing else fails.
#[track_caller]
fn assert_each_fails<const N: usize>(faults: [(Fault, &str, &str); N]) {
    for (fault, ids, words) in faults {
        let is_whole_run = env!("CARGO_CRATE_NAME") == "load" || ids.contains(' ');
        let report = report_on(&plain::start(&fault), QUICK, (!is_whole_run).then_some(ids));
        assert_eq!(report.ids("FAILED").join(" "), ids, "{fault:?}\n{report}");
        assert_says(report, &[words, "Verdict: FAILED."]);
    }
}

#[test]
fn a_provider_that_does_only_what_upstream_demands_passes_with_warnings() {
    let report = report_on(&plain::start(&Fault::None), Plan { await_comment: true, ..QUICK }, None);
    // R7.11 draws a warning only if the machine is too busy for `at_once`.
    let warnings = report.ids("warning").into_iter().filter(|id| *id != "R7.11");
    let expected = "R5.8 R6.3 R7.5 R7.8 R7.10 R7.12 R7.14 R7.15 R7.17 R7.21 R7.33";
    assert_eq!(warnings.collect::<Vec<_>>().join(" "), expected, "{report}");
    assert_eq!(report.verdict(), Verdict::Passed, "{report}");
    assert_eq!([report.outcome("R4.7"), report.outcome("R7.25")], [&Outcome::Held; 2]);
}

#[test]
fn our_provider_with_nothing_optional_passes_and_each_skip_has_its_reason() {
    let app = App::with(|plain| plain);
    app.show(selecting("Is this true?"));
    let report = check(app.provider.descriptor_path(), PATIENT, None);
    let skipped = "R4.5 R4.7 R4.9 R6.1 R6.2 R6.3 R6.4 R7.19 R7.23 R7.24 R7.25 R8.3 R9.3 R9.4";
    assert_eq!(report.ids("skipped").join(" "), skipped, "{report}");
    assert_says(&report, &["no display", "no watch", "no tool", "places none", "not a helper"]);
    assert_says(&report, &["\nVerdict: PASSED. 43 held, 0 failed, 0 drew a warning, 14 skipped."]);
}

#[test]
fn a_wrong_answer_fails_its_requirement() {
    assert_each_fails([
        (Has("answer", "/harbour-secret", json!(1)), "R4.1", "no field in the answer but"),
        (Has("answer", "/instance", json!(SECRET)), "R4.2", "at /instance"),
        (Has("answer", "/display/detail", json!(SECRET.repeat(6))), "R4.5", "at /display/detail"),
        (Has("answer", "/sensitive", json!(false)), "R4.13", "at /sensitive"),
        (Has("answer", "/protocol", json!("0.2.1")), "R10.1", "at /protocol"),
    ]);
}

#[test]
fn a_wrong_tree_fails_its_requirement_at_its_place() {
    let second = |pointer, value, id| (Has("answer", pointer, value), id, "at /root/children/1\n");
    assert_each_fails([
        second("/root/children/1/id", json!("harbour-secret\r\n"), "R5.1"),
        second("/root/children/1/id", json!("sel"), "R5.2"),
        second("/root/children/1/children", json!([]), "R5.3"),
        second("/root/children/1/role", json!(SECRET), "R5.4"),
        second("/root/children/1/role", json!("Application"), "R5.5"),
        (Has("answer", "/root/children/1/focused", json!(true)), "R5.6", "one focused child at /root\n"),
        second("/root/children/1/children", json!([{ "id": "a", "role": "Row", "focused": true }]), "R5.6"),
        second("/root/children/1/hovered", json!(true), "R5.7"),
        second("/root/children/1/selected", json!(false), "R5.8"),
        second("/root/children/1/content", json!([{ "type": "image", "data": SECRET }]), "R5.9"),
        second("/root/children/1/attributes", json!({ "author": [SECRET] }), "R5.10"),
        second("/root/children/1/role", json!("Text"), "R5.17"),
    ]);
}

#[test]
fn a_wrong_location_fails_its_requirement() {
    assert_each_fails([
        (Skips("the id"), "R4.4 R7.17", "expected an error for the location of an id that was never issued"),
        (Has("location", "/id", json!("other")), "R6.1", "at /id"),
        (Has("location", "/rects", json!([])), "R6.2", "at /rects"),
        (Has("location", "/rects/0/x", json!("1")), "R6.3", "x, y, w and h"),
        (Has("location", "/edge", json!("middle")), "R6.4", "at /edge"),
    ]);
}

#[test]
fn a_wrong_response_fails_its_requirement() {
    assert_each_fails([
        (Header("Content-Type: text/plain"), "R7.1", "Content-Type: application/json"),
        (Header("X-Token: 9d1f6b0c3a7e48d2b5c8f0a1e4d7c6b3"), "R7.3", "no token in the response"),
        (Header("Access-Control-Allow-Origin: *"), "R7.4", "no Access-Control-Allow-*"),
        (Has("server/discover", "/capabilities/extensions", json!({})), "R7.5", "/capabilities/extensions"),
        (Has("resources/list", "/resources", json!([])), "R7.6", "in resources/list"),
        (Has("resources/templates/list", "/resourceTemplates", json!([])), "R7.6", "since it gives locations"),
        (Has("resources/read", "/contents/0/text", json!(SECRET)), "R7.7", "in /result/contents/0/text"),
        (Has("descriptor", "/started", json!("2027-01-02T09:30:00+02:00")), "R8.2", "at /started"),
    ]);
}

#[test]
fn a_wrong_refusal_fails_its_requirement() {
    assert_each_fails([
        (Skips("Origin"), "R7.9", "from the Origin https://example.com, got HTTP 200 with a result"),
        (Skips("the token"), "R7.10", "expected HTTP 401"),
        (Skips("the token's end"), "R7.10", "a token with one more character"),
        (Status(405, 404), "R7.11", "expected HTTP 405 for the method GET, got HTTP 404"),
        (Code(-32600, -32000), "R7.12", "got HTTP 400 with error -32000"),
        (Skips("_meta"), "R7.13", "a read whose _meta is {}"),
        (Skips("Mcp-Name"), "R7.14", "a read with no Mcp-Name"),
        (Code(-32022, -32602), "R7.15", "expected HTTP 400 with error -32022"),
        (Status(404, 200), "R7.16", "expected HTTP 404 with error -32601 for no/such"),
    ]);
}

#[test]
fn an_optional_part_that_is_wrong_fails_its_requirement() {
    assert_each_fails([
        (Has("tools/call", "/content/0/text", json!(SECRET)), "R7.19", "the same JSON in a text block"),
        (Fault::RefusesOlderReads, "R7.20", "a read that names no revision"),
        (Has("initialize", "/capabilities/experimental", json!({})), "R7.21", "/capabilities/experimental"),
        (Code(-32002, -32602), "R7.22", "expected HTTP 200 with error -32002"),
    ]);
}

#[test]
fn a_wrong_watch_fails_its_requirement() {
    assert_each_fails([
        (Has("watch-notice", "/params/harbour-secret", json!(SECRET)), "R4.7", "in notice 1 of watch 1"),
        (Fault::NoticesInABurst, "R4.9", "expected 250 ms between notices"),
        (Fault::UndeclaredWatch, "R7.16", "got an event stream"),
        (Skips("the filter"), "R7.23", "a watch with the filter {}, got an event stream"),
        (Has("watch-acknowledgment", "/params/notifications/toolsListChanged", json!(true)), "R7.23", "alone"),
        (Has("watch-acknowledgment", SUBSCRIPTION, json!(1)), "R7.24", "subscriptionId in the first message"),
        (Has("watch-notice", "/method", json!(SECRET)), "R7.24", "notifications/resources/updated"),
        (Has("watch-notice", "/params/uri", json!(SECRET)), "R7.24", "at /params/uri"),
        (Has("watch-notice", SUBSCRIPTION, json!(1)), "R7.24", "subscriptionId in notice 1"),
        (Fault::RefusesWatch(1), "R7.24", "got HTTP 503"),
        (Fault::RefusesWatch(4), "R9.3", "with 3 already open"),
    ]);
}

#[test]
fn a_watch_that_stays_silent_fails() {
    let mock = plain::start(&Fault::NoComments);
    let (silence, longest_listen) = (Duration::from_millis(20), Duration::from_millis(500));
    let report = report_on(&mock, Plan { silence, longest_listen, await_notices: 2, ..QUICK }, Some("R7.25"));
    assert_eq!(report.ids("FAILED"), ["R7.25"], "{report}");
}

#[test]
fn with_no_notice_it_says_how_to_cause_one() {
    let report = check(App::start().provider.descriptor_path(), PATIENT, Some("R4.7"));
    assert_says(report, &["skipped  R4.7", "it sent no notice", "change the selection"]);
}

#[test]
fn a_response_that_never_ends_does_not_hold_up_the_run() {
    let report =
        report_on(&plain::start(&Fault::Trickles), Plan { response: Duration::from_millis(30), ..QUICK }, None);
    assert_eq!(report.verdict(), Verdict::Failed);
    assert_says(report, &["a whole response to a read of current within 30ms", "3 requests got no response in time"]);
}

#[test]
fn a_descriptor_that_a_host_would_ignore_is_sent_nothing() {
    let refused = |mock: Mock, ids: &str, words| {
        let report = report_on(&mock, QUICK, None);
        assert_eq!((report.ids("FAILED").join(" ").as_str(), mock.received().len()), (ids, 0), "{report}");
        assert_says(report, &[words, "nothing was sent"]);
    };
    let with = |pointer, value| plain::start(&Has("descriptor", pointer, value));
    refused(with("/pid", example("descriptor")["token"].take()), "R8.2", "the fields of R8.2");
    refused(with("/protocol", json!("0.3.0")), "", "Verdict: INCOMPLETE.");

    let mock = plain::start(&Fault::None);
    mock.publish(|descriptor| descriptor["endpoint"] = format!("http://localhost:{}/mcp", mock.port).into());
    refused(mock, "R8.12", "not http://127.0.0.1");

    let mock = plain::start(&Fault::None);
    set_permissions(mock.publish(|_| {}), Permissions::from_mode(0o644)).unwrap();
    refused(mock, "R8.1", "mode 0644");
}

#[test]
fn a_listener_in_another_process_is_sent_nothing() {
    let (mock, folder) = (plain::start(&Fault::None), Scratch::new());
    let app = Child::start(&mut program(example_program("shared_listener"), &folder));
    app.line();
    let name = folder.files().remove(0);
    let mut descriptor = read_json(&folder.join(&name));
    descriptor["endpoint"] = mock.descriptor["endpoint"].clone();
    let report = check(&folder.write(&name, descriptor.to_string()), QUICK, None);
    assert_eq!((report.ids("FAILED"), mock.received().len()), (vec!["R8.13"], 0), "{report}");
}

#[test]
fn a_missing_descriptor_or_an_app_with_no_answer_does_not_pass() {
    let app = App::start();
    assert_says(check(&app.folder.join("none.json"), QUICK, None), &["is not a file", "Verdict: INCOMPLETE."]);
    fail(&app);
    assert_says(check(app.provider.descriptor_path(), QUICK, None), &["the app has no answer", "Verdict: INCOMPLETE."]);
}

#[test]
fn it_says_when_the_target_needs_consent() {
    let folder = Scratch::new();
    let (_editor, descriptor) = editor_turned_on(&folder);
    let report = check(&descriptor, PATIENT, None);
    assert_eq!(report.verdict(), Verdict::NeedsConsent, "{report}");
    assert_says(report, &["The target needs its user's consent"]);
}

#[test]
fn the_table_has_requirements_of_the_spec_in_its_order() {
    let place = |id| SPEC.find(&format!("**{id}**")).unwrap_or_else(|| panic!("{id} is not in SPEC.md"));
    let sections: Vec<_> = TABLE.iter().map(|row| SPEC[..place(row.0)].rfind("\n## ")).collect();
    assert!(sections.is_sorted());
}
