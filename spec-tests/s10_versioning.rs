//! Section 10: versioning.

use crate::support::*;
use ambient_context::versioning::{from_json, supported};
use serde_json::{Value, json};

#[test]
fn r10_01_descriptor_declaration_and_answer_give_one_version() {
    assert_holds("R10.1");
}

#[test]
fn r10_02_major_and_minor_must_agree() {
    for version in ["0.2.0", "0.2.4", "0.2.117"] {
        let mut answer = example("answer");
        answer["protocol"] = version.into();
        let mock = Mock::answering(answer);
        mock.publish(|descriptor| descriptor["protocol"] = version.into());
        assert_eq!(mock.read().unwrap().confirmed().protocol, version);
    }
    for version in ["0.1.4", "0.3.0", "0.20.4", "1.2.4", "0.2", "0.2.", "0.2.4.1", "0.2.x", "v0.2.4", ""] {
        assert!(!supported(version), "{version}");
    }
}

#[test]
fn r10_03_unknown_fields_are_ignored() {
    let mut answer = example("answer");
    answer["mood"] = json!({ "calm": true });
    answer["root"]["children"][0]["tint"] = "blue".into();
    let mock = Mock::answering(&answer);
    mock.publish(|descriptor| (descriptor["beacon"], descriptor["app"]["vendor"]) = (7.into(), "someone".into()));
    let reading = mock.read().unwrap();
    assert_eq!(json!(reading.confirmed().root), example("answer")["root"]);
    assert_eq!(reading.confirmed().json(), answer.to_string());
}

#[test]
fn r10_04_a_byte_order_mark_and_crlf_change_nothing() {
    let as_saved = |json: &Value| format!("\u{feff}{json:#}\n").replace('\n', "\r\n");
    let mock = Mock::answering(as_saved(&example("answer")));
    mock.folder.write(&mock.file_name(), as_saved(&mock.descriptor));
    let json = mock.read().unwrap().confirmed().json().to_owned();
    assert!(!json.contains(['\r', '\n']), "{json:?}");
    assert_eq!(serde_json::from_str::<Value>(&json).unwrap(), example("answer"));
}

#[test]
fn r10_04_half_a_surrogate_pair_reads_as_the_replacement_character() {
    for (written, read) in [
        (r"cut \ud83d", "cut \u{fffd}"),
        (r"\uDE00 start", "\u{fffd} start"),
        (r"\ud83d\ud83d\ude00\ude00", "\u{fffd}😀\u{fffd}"),
        (r"é\ud83d\n\ud7ff", "é\u{fffd}\n\u{d7ff}"),
        (r"\\ud83d \\\ud83d", "\\ud83d \\\u{fffd}"),
    ] {
        assert_eq!(from_json::<String>(format!("\"{written}\"")).unwrap(), read);
    }
    // A provider may leave the half in its answer, or in the string that carries the answer.
    let answer = example("answer").to_string().replace("a day.", "HALF");
    let outer = Mock::start({
        let answer = answer.clone();
        move |request, stream| respond(stream, 200, request.contents(&answer).to_string().replace("HALF", r"\ud83d"))
    });
    for mock in [Mock::answering(answer.replace("HALF", r"\ud83d")), outer] {
        assert_eq!(selected(&mock.read().unwrap()), "The Moon causes two tides \u{fffd}");
    }
}

#[test]
fn r10_05_a_block_that_cannot_be_handled_is_skipped() {
    let (mut answer, kept) = (example("answer"), json!({ "type": "text", "text": "kept" }));
    answer["root"]["content"] =
        json!([{ "type": "hologram", "text": "?" }, { "type": "image" }, kept, { "type": "text", "text": 5 }, {}]);
    assert_eq!(json!(Mock::answering(answer).read().unwrap().confirmed().root.content), json!([kept]));
}
