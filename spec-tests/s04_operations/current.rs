//! 4.1 to 4.3 and 4.5: what the two reads give.

use crate::support::*;
use ambient_context::{Answer, Reading};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// What our provider sends for each of these answers.
fn sent<const N: usize>(answers: [Answer; N]) -> [Value; N] {
    let app = App::start();
    answers.map(|answer| {
        app.show(answer);
        app.wire.read(CURRENT)
    })
}

/// What our host makes of the example answer with this field set.
fn received(field: &str, value: Value) -> Reading {
    let mut answer = example("answer");
    answer[field] = value;
    Mock::answering(answer).read().unwrap()
}

#[test]
fn r4_01_an_answer_has_these_fields_and_no_other() {
    assert_holds("R4.1");
}

#[test]
fn r4_01_the_example_is_sent_and_read_as_it_stands() {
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
fn r4_02_each_start_mints_an_instance() {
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
fn r4_04_an_id_never_issued_is_an_error() {
    assert_holds("R4.4");
}

#[test]
fn r4_04_an_element_that_cannot_be_placed_is_an_error() {
    assert_eq!(App::start().wire.send(&read_request("ambient://location/win-1")).error(), (200, -32602));
}

#[test]
fn r4_05_each_part_of_display_is_one_line_of_80_characters() {
    assert_holds("R4.5");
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
fn r4_05_whatever_the_app_words_is_made_such_a_line() {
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

#[test]
fn r4_13_sensitive_is_sent_only_as_true() {
    assert_holds("R4.13");
}

#[test]
fn r4_13_each_answer_carries_its_own_mark() {
    let tree = notes();
    let marks = sent([tree.clone(), tree.clone().sensitive(), tree]).map(|answer| answer.get("sensitive").cloned());
    assert_eq!(marks, [None, Some(json!(true)), None]);
}

#[test]
fn r4_14_a_host_reads_any_other_value_as_absent() {
    for value in [json!(true), json!(false), json!("true"), json!(1), json!(null), json!([true]), json!({})] {
        assert_eq!(received("sensitive", value.clone()).confirmed().sensitive, value == true, "{value}");
    }
}
