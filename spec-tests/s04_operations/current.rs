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
fn r4_1_an_answer_has_these_fields_and_no_other() {
    let target = target();
    let answer = target.wire.read(CURRENT);
    assert!(answer["protocol"].is_string() && answer["instance"].is_string() && answer["root"].is_object(), "{answer}");
    for field in answer.as_object().unwrap().keys() {
        assert!(["protocol", "instance", "root", "display", "sensitive"].contains(&field.as_str()), "{field}");
    }
}

#[test]
fn r4_1_the_example_is_sent_and_read_as_it_stands() {
    ours_only();
    let [mut answer] = sent([notes()]);
    answer["instance"] = example("answer")["instance"].take();
    assert_eq!(answer, example("answer"));
    let reading = Mock::answering(&answer).read().unwrap();
    assert_eq!((&json!(reading.confirmed().root), &json!(reading.display())), (&answer["root"], &answer["display"]));
}

#[test]
fn r4_2_the_instance_is_the_same_for_the_whole_run() {
    let target = target();
    let instance = &target.wire.descriptor["instance"];
    assert!(instance.as_str().is_some_and(|instance| !instance.is_empty()), "{instance}");
    (0..3).for_each(|_| assert_eq!(&target.wire.read(CURRENT)["instance"], instance));
}

#[test]
fn r4_2_each_start_mints_an_instance() {
    ours_only();
    let run = |_| {
        let [first, changed] = sent([notes(), selecting("other")]);
        assert_eq!(first["instance"], changed["instance"]);
        first["instance"].as_str().unwrap().to_owned()
    };
    let instances: BTreeSet<_> = (0..3).map(run).collect();
    assert!(instances.len() == 3 && instances.iter().all(|instance| instance.len() >= 16), "{instances:?}");
}

#[test]
fn r4_3_a_vanished_element_is_gone_and_no_error() {
    ours_only();
    assert_eq!(App::start().wire.read("ambient://location/sel-3"), json!({ "id": "sel-3", "state": "gone" }));
}

#[test]
fn r4_4_an_id_never_issued_is_an_error() {
    let target = target();
    let reply = target.wire.send(&read_request("ambient://location/never-issued-7f3a9c")).json();
    assert!(reply["error"].is_object() && reply.get("result").is_none(), "{reply}");
}

#[test]
fn r4_4_an_element_that_cannot_be_placed_is_an_error() {
    ours_only();
    assert_eq!(App::start().wire.send(&read_request("ambient://location/win-1")).error(), (200, -32602));
}

#[test]
fn r4_5_each_part_of_display_is_one_line_of_80_characters() {
    let target = target();
    let answer = target.wire.read(CURRENT);
    let Some(display) = answer.get("display") else { return skip("its answer has no display") };
    assert!(display.is_object(), "{display}");
    for part in ["title", "detail"].iter().filter_map(|part| display.get(part)) {
        assert!(part.as_str().is_some_and(|text| text.chars().count() <= 80 && !text.contains(['\n', '\r'])), "{part}");
    }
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
fn r4_5_whatever_the_app_words_is_made_such_a_line() {
    ours_only();
    let answers = sent(lines().map(|(text, _)| notes().display(&text, Some(&text))));
    for (answer, (_, line)) in answers.iter().zip(lines()) {
        assert_eq!(answer["display"], json!({ "title": line, "detail": line }));
    }
    let [no_detail, no_title] = sent([notes().display("a", Some("\n")), notes().display("", Some("b"))]);
    assert_eq!((&no_detail["display"], no_title.get("display")), (&json!({ "title": "a" }), None));
}

#[test]
fn r4_6_a_host_makes_each_part_one_harmless_line() {
    for (text, line) in lines() {
        let reading = received("display", json!({ "title": text, "detail": text }));
        assert_eq!(json!(reading.display()), json!({ "title": line, "detail": line }));
    }
}

#[test]
fn r4_6_a_malformed_display_is_absent_and_the_answer_is_kept() {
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
    let target = target();
    let answer = target.wire.read(CURRENT);
    assert!(answer.get("sensitive").is_none_or(|mark| mark == true), "{}", answer["sensitive"]);
}

#[test]
fn r4_13_each_answer_carries_its_own_mark() {
    ours_only();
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
