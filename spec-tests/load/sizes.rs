//! R5.15, R5.16 and R7.29: each limit on size, reached and then passed by one.

use crate::support::{responses::*, *};
use ambient_context::{Answer, Current, Element, Role, elements::Rule};
use serde_json::json;
use std::io::Write;

/// The largest answer, and what a host allows around it.
const LIMIT: usize = (16 << 20) + (64 << 10);

#[test]
fn r5_15_a_tree_may_take_16_mib_as_it_travels_and_no_more() {
    let tree = |title: &str| Element::new("app", Role::Application).title(title);
    // Escaped twice, each of these takes four bytes.
    let quotes = "\"".repeat(1000);
    let travelling = json!(json!(tree(&quotes)).to_string()).to_string().len() - 2;
    let title = quotes + &"x".repeat((16 << 20) - travelling);

    let app = App::start();
    app.show(Answer::new(tree(&title)).unwrap().display(&"\u{1f30a}".repeat(80), None));
    assert!(app.read().confirmed().root == tree(&title));
    assert_eq!(Answer::new(tree(&(title + "x"))).unwrap_err().rule, Rule::Size);
}

/// An answer whose root has these fields.
fn answer_with(fields: &str) -> String {
    format!(r#"{{"protocol":"0.2.4","instance":"5f0c1e9a7b3d2c48","root":{{"id":"a","role":"Application",{fields}}}}}"#)
}

#[test]
fn r5_16_a_tree_may_weigh_2_400_000_and_no_more_unless_it_was_saved() {
    // The root 4, its attributes 10 + 1, and the list 2. Each part is there 1,000 times, and numbers fill the rest.
    let element = r#"{"id":"b","role":"Text","content":[{"type":"text","text":"","_meta":[]}]}"#;
    let (element_weight, object_weight, list_weight) = (4 + 2 + (10 + 1 + 2), 1 + 10 + 1, 1 + 2);
    let of_weight = |weight: usize| {
        let numbers = weight - 17 - 1000 * (element_weight + object_weight + list_weight);
        let list = [vec![r#"{"":0}"#; 1000], vec!["[]"; 1000], vec!["0"; numbers]].concat().join(",");
        answer_with(&format!(r#""attributes":{{"list":[{list}]}},"children":[{}]"#, [element; 1000].join(",")))
    };
    assert_eq!(Mock::answering(of_weight(2_400_000)).read().unwrap().confirmed().root.children.len(), 1000);
    assert_says(Mock::answering(of_weight(2_400_001)).read().unwrap_err(), &["the limit is a weight of 2400000"]);
    assert_eq!(Current::from_json(of_weight(2_400_001)).unwrap().root.children.len(), 1000);
}

#[test]
fn r5_16_a_hundred_thousand_ordinary_elements_are_within_the_limit() {
    let row = |n| Element::new(format!("row-{n}"), Role::Text).text("High water").attribute("line", n);
    let app = App::start();
    app.show(Answer::new(Element::new("app", Role::Application).children((0..100_000).map(row))).unwrap());
    assert_eq!(app.read().confirmed().root.children.len(), 100_000);
}

#[test]
fn r5_16_the_params_of_a_request_may_weigh_250_000_and_no_more() {
    let app = App::start();
    // The object 10 + 1, and the list 2.
    let of_weight = |weight: usize| app.wire.send(&older_request("ping", json!({ "list": vec![0; weight - 13] })));
    assert_eq!(of_weight(250_000).result(), json!({}));
    assert_says(of_weight(250_001).body, &["-32600", "the limit is a weight of 250000"]);
}

#[test]
fn r7_29_a_response_may_reach_the_limit_and_not_pass_it() {
    let padded = |before: &str, after: &str, length: usize| {
        let text = format!("{before}{}", result());
        [&*text, &" ".repeat(length - text.len() - after.len()), after].concat()
    };
    let framings: [&dyn Fn(usize) -> String; 3] = [
        &|length| sized(JSON, padded("", "", length)),
        &|length| format!("{JSON}\r\n{}", padded("", "", length)),
        &|length| format!("{STREAM}\r\n{}", padded("data: ", "\n\n", length)),
    ];
    for response in framings {
        given(response(LIMIT)).unwrap();
        assert_says(given(response(LIMIT + 1)).unwrap_err(), &["larger than the limit of 16 MiB"]);
    }
}

#[test]
fn r7_29_the_rest_is_not_read() {
    let piece = " ".repeat(0xffff);
    // None of these bodies ever ends.
    for (head, more) in [
        (format!("{JSON}Transfer-Encoding: chunked\r\n\r\n"), format!("ffff\r\n{piece}\r\n")),
        (format!("{STREAM}\r\ndata: "), piece.clone()),
        (format!("{STREAM}\r\n"), format!(":{piece}\n\n")),
    ] {
        let mock = Mock::start(move |_, mut stream| {
            let _ = stream.write_all(head.as_bytes());
            while stream.write_all(more.as_bytes()).is_ok() {}
        });
        assert_says(mock.read().unwrap_err(), &["larger than the limit of 16 MiB"]);
    }
}
