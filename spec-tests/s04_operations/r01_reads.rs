//! 4.1 to 4.3: `current`, `locate` and `display`.

use super::*;
use std::collections::BTreeSet;

#[test]
fn r4_01_an_answer_has_these_fields_and_no_other() {
    assert_holds("R4.1");
    let [mut answer] = sent([notes()]);
    answer["instance"] = example("answer")["instance"].take();
    assert_eq!(answer, example("answer"));
    let reading = Mock::answering(&answer).read().unwrap();
    assert_eq!((&json!(reading.confirmed().root), &json!(reading.display())), (&answer["root"], &answer["display"]));
}

#[test]
fn r4_02_the_instance_is_the_same_for_the_whole_run() {
    assert_holds("R4.2");
}

#[test]
fn r4_02_each_start_has_a_new_instance() {
    let run = |_| {
        let [first, changed] = sent([notes(), selecting("other")]);
        assert_eq!(first["instance"], changed["instance"]);
        first["instance"].as_str().unwrap().to_owned()
    };
    let instances: BTreeSet<_> = (0..3).map(run).collect();
    assert!(instances.len() == 3 && instances.iter().all(|instance| instance.len() >= 16), "{instances:?}");
}

#[test]
fn r4_03_a_vanished_element_is_gone_and_no_error() {
    assert_eq!(App::start().wire.read("ambient://location/sel-3"), json!({ "id": "sel-3", "state": "gone" }));
}

#[test]
fn r4_04_an_id_that_was_never_issued_or_cannot_be_placed_is_an_error() {
    assert_holds("R4.4");
    assert_eq!(App::start().wire.send(&read_request("ambient://location/win-1")).error(), (200, -32602));
}

/// An app's text, and the line that it becomes.
fn lines() -> [(String, String); 7] {
    [
        ("🌊".repeat(80), "🌊".repeat(80)),
        ("🌊".repeat(81), "🌊".repeat(79) + "…"),
        ("x".repeat(80) + "\n", "x".repeat(80)),
        ("one\ntwo\tthree\u{2028}four".into(), "one two three four".into()),
        ("\x1b[2Jwiped\u{9b}\0\x7f".into(), "[2Jwiped".into()),
        ("a\u{202e}b\u{2066}c\u{2069}".into(), "abc".into()),
        ("\x07 padded \x07".into(), "padded".into()),
    ]
}

#[test]
fn r4_05_each_part_of_display_is_one_line_of_80_characters() {
    assert_holds("R4.5");
    let answers = sent(lines().map(|(text, _)| notes().display(&text, Some(&text))));
    for (answer, (_, line)) in answers.iter().zip(lines()) {
        assert_eq!(answer["display"], json!({ "title": line, "detail": line }));
    }
    let [no_detail, no_title] = sent([notes().display("a", Some("\n")), notes().display("", Some("b"))]);
    assert_eq!((&no_detail["display"], no_title.get("display")), (&json!({ "title": "a" }), None));
}

#[test]
fn r4_06_a_host_makes_each_part_one_harmless_line() {
    for (text, line) in lines() {
        let reading = received("display", json!({ "title": text, "detail": text }));
        assert_eq!(json!(reading.display()), json!({ "title": line, "detail": line }));
    }
}

#[test]
fn r4_06_a_malformed_display_is_absent_and_the_answer_is_kept() {
    for (display, read) in [
        (json!("tides.md"), json!(null)),
        (json!(["tides.md"]), json!(null)),
        (json!(null), json!(null)),
        (json!({ "detail": "line 12" }), json!(null)),
        (json!({ "title": 7, "detail": "line 12" }), json!(null)),
        (json!({ "title": "", "detail": "line 12" }), json!(null)),
        (json!({ "title": "\x07 \x07" }), json!(null)),
        (json!({ "title": "tides.md", "detail": 12 }), json!({ "title": "tides.md" })),
    ] {
        let reading = received("display", display.clone());
        assert_eq!(json!(reading.display()), read, "{display}");
        assert_eq!(selected(&reading), "The Moon causes two tides a day.");
    }
}
