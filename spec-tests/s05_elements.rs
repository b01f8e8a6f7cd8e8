//! Section 5: elements. Each rule is checked of what a provider sends, and of what an app may build.

use crate::support::*;
use ambient_context::elements::{Block, Rule};
use ambient_context::{Answer, Current, Element, Role};
use serde_json::{Value, json};

fn group(id: &str) -> Element {
    Element::new(id, Role::Group)
}

fn app(children: impl IntoIterator<Item = Element>) -> Element {
    Element::new("app", Role::Application).children(children)
}

#[track_caller]
fn assert_breaks(root: Element, element: &str, rule: Rule) {
    let error = Answer::new(root).unwrap_err();
    assert_eq!((error.element.as_str(), error.rule), (element, rule));
}

/// A tree as it would go on the wire.
#[track_caller]
fn built(root: Element) -> Value {
    json!(Answer::new(root).unwrap().root())
}

fn received(root: Value) -> Element {
    Current::from_json(json!({ "protocol": "0.2.4", "instance": "i", "root": root }).to_string()).unwrap().root
}

#[test]
fn r5_01_an_id_is_1_to_128_letters_digits_hyphens_and_underscores() {
    assert_holds("R5.1");
    assert!(Answer::new(app([group("aZ-09_"), group(&"x".repeat(128))])).is_ok());
    for id in ["", "a b", "a/b", "a.b", "é", "a\n"] {
        assert_breaks(app([group(id)]), id, Rule::IdForm);
    }
    assert_breaks(app([group(&"x".repeat(129))]), &"x".repeat(128), Rule::IdForm);
}

#[test]
fn r5_02_ids_are_unique_in_an_answer() {
    assert_holds("R5.2");
    assert_breaks(app([group("a").child(group("twin")), group("b").child(group("twin"))]), "twin", Rule::UniqueId);
}

#[test]
fn r5_03_empty_children_subrole_and_url_are_not_sent() {
    assert_holds("R5.3");
    assert_eq!(built(app([])), json!({ "id": "app", "role": "Application" }));
    assert_breaks(app([group("a").subrole("")]), "a", Rule::NotEmpty);
    assert_breaks(app([group("a").url("")]), "a", Rule::NotEmpty);
}

#[test]
fn r5_04_there_are_thirteen_roles_and_any_other_reads_as_group() {
    assert_holds("R5.4");
    for role in ROLES {
        assert_eq!(json!(received(json!({ "id": "a", "role": role })).role), role);
    }
    for role in ["Button", "window", ""] {
        assert_eq!(received(json!({ "id": "a", "role": role })).role, Role::Group);
    }
}

#[test]
fn r5_05_the_root_and_only_the_root_is_an_application() {
    assert_holds("R5.5");
    assert_breaks(group("a"), "a", Rule::Root);
    assert_breaks(app([Element::new("inner", Role::Application)]), "inner", Rule::Root);
}

#[test]
fn r5_06_focus_is_one_unbroken_path() {
    assert_holds("R5.6");
    let path = Answer::new(app([group("a"), group("b").focused().child(group("c").focused())])).unwrap();
    assert_eq!(path.root().focus_path().map(|element| &element.id).collect::<Vec<_>>(), ["b", "c"]);
    assert_breaks(app([group("a").focused(), group("b"), group("c").focused()]), "c", Rule::FocusPath);
    assert_breaks(app([group("a").child(group("b").focused())]).focused(), "b", Rule::FocusPath);
}

#[test]
fn r5_07_at_most_one_element_is_hovered() {
    assert_holds("R5.7");
    assert!(Answer::new(app([group("a").hovered(), group("b")])).is_ok());
    assert_breaks(app([group("a").hovered(), group("b").child(group("c").hovered())]), "c", Rule::OneHovered);
}

#[test]
fn r5_08_states_are_sent_only_when_true_and_visible_only_where_it_differs() {
    assert_holds("R5.8");
    let hidden = group("b").visible(false).children([group("c").visible(false), group("d").visible(true)]);
    let root = built(app([group("a").visible(true), hidden, group("e")]));
    let said: Value = all_elements(&root).iter().map(|element| element["visible"].clone()).collect();
    assert_eq!(said, json!([null, null, false, null, true, null]));
    let read: Vec<_> = received(root).walk().map(|visit| (visit.depth, visit.visible)).collect();
    assert_eq!(read, [(0, true), (1, true), (1, false), (2, false), (2, true), (1, true)]);
}

#[test]
fn r5_09_content_is_mcp_blocks_with_the_fields_of_their_type() {
    assert_holds("R5.9");
    let blocks = [
        Block::text("Heights at the harbour, by day").with("annotations", json!({ "priority": 0.5 })),
        Block::image("iVBORw0KGgo=", "image/png"),
        Block::audio("UklGRg==", "audio/wav"),
        Block::resource_link("file:///notes/heights.csv", "heights.csv"),
        Block::text_resource("file:///notes/legend.txt", "metres"),
    ];
    assert_eq!(json!(blocks), example("element")["content"]);
    assert_eq!(built(app([received(example("element"))]))["children"][0], example("element"));
    assert!(Answer::new(app([]).block(Block::blob_resource("file:///a", "AA=="))).is_ok());
    let [text, image, _, link, resource] = blocks;
    for wrong in [
        Block { text: None, ..text.clone() },
        text.clone().with("text", "twice"),
        text.with("type", "image"),
        image.clone().with("data", 1),
        image.with("mimeType", 1),
        link.clone().with("uri", 1),
        link.with("name", 1),
        resource.clone().with("resource", json!({ "uri": "file:///a" })),
        resource.with("resource", json!({ "text": "a" })),
    ] {
        assert_breaks(app([group("a").block(wrong)]), "a", Rule::Content);
    }
}

#[test]
fn r5_10_three_attribute_names_are_reserved() {
    assert_holds("R5.10");
    assert!(Answer::new(app([]).attribute("via", "stdin").attribute("anything", json!([null]))).is_ok());
    for (name, value) in [("author", json!(7)), ("related", json!({})), ("related", json!(["a"]))] {
        assert_breaks(app([]).attribute(name, value), "app", Rule::ReservedAttribute);
    }
    for via in ["", "Browser", "a browser"] {
        assert_breaks(app([]).attribute("via", via), "app", Rule::ReservedAttribute);
    }
    assert_breaks(app([group("a").attribute("via", "stdin")]), "a", Rule::ReservedAttribute);
}

#[test]
fn r5_11_a_tree_is_at_most_60_deep_and_whatever_is_sent_can_be_read() {
    assert_holds("R5.11");
    let chain =
        |depth: usize, leaf: Element| app([(2..depth).fold(leaf, |inner, n| group(&format!("g{n}")).child(inner))]);
    let nested =
        |levels| (0..levels).fold(json!(1), |inner, n| if n % 2 == 0 { json!([inner]) } else { json!({ "a": inner }) });
    let deepest = group("leaf").attribute("deep", nested(6)).block(Block::text("").with("_meta", nested(5)));
    let (ours, tree) = (App::start(), chain(60, deepest));
    ours.show(Answer::new(tree.clone()).unwrap());
    assert_eq!(ours.read().confirmed().root, tree);

    assert_breaks(chain(61, group("leaf")), "leaf", Rule::Depth);
    assert_breaks(chain(60, group("leaf").attribute("deep", nested(7))), "leaf", Rule::Depth);
    assert_breaks(chain(60, group("leaf").block(Block::text("").with("_meta", nested(6)))), "leaf", Rule::Depth);
    assert_eq!(Answer::new(chain(50_000, group("leaf"))).unwrap_err().rule, Rule::Depth);
    let endless = format!(r#"{{"root":{}"#, r#"{"id":"a","role":"Group","children":["#.repeat(1000));
    assert_says(Mock::answering(endless).read().unwrap_err(), &["recursion limit"]);
}

#[test]
fn r5_12_a_receiver_keeps_a_tree_that_breaks_the_rules() {
    let twin = json!({ "id": "a b", "role": "Application", "focused": true, "hovered": true, "children": [] });
    assert_eq!(received(json!({ "id": "w", "role": "Window", "children": [twin, twin] })).children.len(), 2);
    let sloppy = json!({
        "id": "a", "role": "Group", "title": 7, "subrole": null, "url": {}, "selected": "yes", "focused": false,
        "hovered": 1, "visible": "no", "content": null, "children": null, "attributes": [],
    });
    assert_eq!(received(sloppy), group("a"));
    let nameless = json!({ "protocol": "0.2.4", "instance": "i", "root": { "role": "Application" } });
    assert_says(Current::from_json(nameless.to_string()).unwrap_err(), &["missing field `id`"]);
}

#[test]
fn r5_13_a_wrong_tree_is_not_sent_and_the_error_names_element_and_rule() {
    let ours = App::start();
    ours.answer_with(|| Ok(Answer::new(app([group("row-7"), group("row-7")]))?));
    let reply = ours.wire.send(&read_request(CURRENT));
    assert_eq!(reply.error(), (200, -32603));
    assert_says(reply.body, &["row-7", "only once", "R5.2"]);
}

#[test]
fn r5_13_any_tree_that_keeps_the_rules_survives_the_wire() {
    fn text(rng: &mut Rng) -> String {
        let pieces = [
            "a",
            "\"",
            "\\",
            "\\ud83d",
            "\n",
            "\r",
            "\0",
            "\u{7f}",
            "é",
            "😀",
            "\u{2028}",
            "\u{feff}",
            "/",
            "plain words",
        ];
        (0..=rng.below(8)).map(|_| *rng.pick(&pieces)).collect()
    }
    fn element(rng: &mut Rng, id: String, focused: bool, visible: bool) -> Element {
        let role = serde_json::from_value(json!(rng.pick(&ROLES[1..]))).unwrap();
        let blocks = if role == Role::Text { 1 } else { rng.below(3) };
        let mut e = Element { focused, selected: rng.one_in(3), ..Element::new(&id, role) };
        let number = f64::from_bits(rng.below(usize::MAX) as u64);
        e.visible = rng.one_in(4).then_some(!visible);
        [e.title, e.subrole, e.url] = [(); 3].map(|()| rng.one_in(2).then(|| text(rng)));
        e.content.extend((0..blocks).map(|_| Block::text(text(rng))));
        e.attributes.extend((0..rng.below(3)).map(|_| (text(rng), json!([text(rng), number, { "n": u64::MAX }]))));
        let (count, focus) = (rng.below(12 - id.len()) / 2, rng.below(3));
        let visible = e.visible.unwrap_or(visible);
        e.children((0..count).map(|n| element(rng, format!("{id}-{n}"), focused && n == focus, visible)))
    }
    let ours = App::start();
    for seed in 0..25 {
        let tree = app([element(&mut Rng(seed), "e".into(), true, true)]);
        ours.show(Answer::new(tree.clone()).unwrap());
        assert_eq!(ours.read().confirmed().root, tree, "seed {seed}");
        assert_eq!(ours.wire.read(CURRENT)["root"], json!(tree), "seed {seed}");
    }
}

#[test]
fn r5_15_the_app_learns_that_its_tree_is_too_large() {
    assert_holds("R5.15");
    let line = "x".repeat(1 << 20);
    let error = Answer::new(app((0..16).map(|n| group(&format!("line-{n}")).text(&line)))).unwrap_err();
    assert_eq!((error.element.as_str(), error.rule), ("app", Rule::Size));
    assert_says(error, &["16 MiB", "R5.15"]);
}

/// The limit on a tree is tested in `load/sizes.rs`.
#[test]
fn r5_16_a_host_refuses_a_field_that_weighs_too_much_and_names_the_limit() {
    // The list weighs 2, and each object with its one field and its place in the list weighs 12.
    let of_weight = |weight: usize| {
        let (objects, numbers) = ((weight - 2) / 12, (weight - 2) % 12);
        let list = [vec![r#"{"":0}"#; objects], vec!["0"; numbers]].concat().join(",");
        Mock::answering(format!(r#"{{"sensitive":[{list}],{}"#, &example("answer").to_string()[1..])).read()
    };
    assert_eq!(selected(&of_weight(250_000).unwrap()), "The Moon causes two tides a day.");
    assert_says(of_weight(250_001).unwrap_err(), &["the limit is a weight of 250000"]);
}

#[test]
fn r5_17_a_text_element_has_a_text_block() {
    assert_holds("R5.17");
    let content = |element| built(app([element]))["children"][0]["content"].take();
    let text = || Element::new("a", Role::Text);
    assert_eq!(content(text()), json!([{ "type": "text", "text": "" }]));
    assert_eq!(content(text().title("Tides")), json!([{ "type": "text", "text": "Tides" }]));
    assert_eq!(content(text().title("Tides").text("Moon")), json!([{ "type": "text", "text": "Moon" }]));
    assert_eq!(content(group("a").title("Tides")), Value::Null);
    let with_an_image = content(text().block(Block::image("AA==", "image/png")));
    assert!(with_an_image.as_array().unwrap().contains(&json!({ "type": "text", "text": "" })), "{with_an_image}");
}
