//! What a model gets of an answer.

use crate::support::*;
use ambient_context::{Current, rules::ForModel};
use serde_json::{Value, json};

fn answer(children: Value) -> Value {
    json!({ "protocol": "0.2.4", "instance": "k3", "root": { "id": "app", "role": "Application", "children": children } })
}

fn passage(id: &str, text: &str) -> Value {
    json!({ "id": id, "role": "Text", "selected": true, "content": [{ "type": "text", "text": text }] })
}

fn rows(count: usize) -> Value {
    (0..count).map(|n| json!({ "id": format!("row-{n}"), "role": "Row", "title": "High water at noon" })).collect()
}

fn image(id: &str, mime_type: &str, data: &str) -> Value {
    json!({ "id": id, "role": "Image", "selected": true, "content": [{ "type": "image", "mimeType": mime_type, "data": data }] })
}

/// Fits `answer`, holds it to the budget, and parses it.
#[track_caller]
fn fit(answer: &Value, budget: usize) -> (ForModel, Value) {
    let fitted = Current::from_json(answer.to_string()).unwrap().for_model(budget);
    let size = fitted.json.len() + fitted.cut.map_or(0, str::len);
    assert!(size <= budget, "{size} bytes for a budget of {budget}");
    let parsed = serde_json::from_str(&fitted.json).unwrap();
    (fitted, parsed)
}

fn descendants(element: &Value) -> Vec<&Value> {
    let inside = element["children"].as_array().into_iter().flatten().flat_map(descendants);
    [element].into_iter().chain(inside).collect()
}

fn find<'a>(answer: &'a Value, id: &str) -> &'a Value {
    descendants(&answer["root"]).into_iter().find(|element| element["id"] == id).unwrap_or(&Value::Null)
}

fn text<'a>(answer: &'a Value, id: &str) -> &'a str {
    find(answer, id)["content"][0]["text"].as_str().unwrap()
}

#[test]
fn r9_20_an_answer_that_fits_is_whole_but_for_display() {
    let (fitted, got) = fit(&example("answer"), 30_000);
    let mut expected = example("answer");
    expected.as_object_mut().unwrap().remove("display");
    assert_eq!((got, fitted.cut), (expected, None));
}

#[test]
fn r9_20_the_budget_goes_to_the_selection_then_the_focus_path_then_the_rest() {
    let focused = json!({ "id": "doc", "role": "Document", "focused": true,
        "content": [{ "type": "text", "text": "f".repeat(5000) }], "children": [passage("sel", &"s".repeat(5000))] });
    let answer = answer(json!([{ "id": "list", "role": "List", "children": rows(1000) }, focused]));

    let (_, small) = fit(&answer, 3000);
    assert!(text(&small, "sel").ends_with("s… [cut]"));
    assert_eq!(find(&small, "doc")["attributes"], json!({ "cut_fields": true }));
    assert_eq!(small["root"]["attributes"], json!({ "cut_children": 1 }));

    let (_, medium) = fit(&answer, 8000);
    assert_eq!(text(&medium, "sel").len(), 5000);
    assert!(text(&medium, "doc").ends_with("f… [cut]") && find(&medium, "list").is_null());

    let (_, large) = fit(&answer, 20_000);
    assert_eq!((text(&large, "sel").len(), text(&large, "doc").len()), (5000, 5000));
    let list = find(&large, "list");
    let kept = list["children"].as_array().unwrap();
    assert_eq!(kept[..], rows(1000).as_array().unwrap()[..kept.len()]);
    assert_eq!(list["attributes"]["cut_children"], 1000 - kept.len());
}

#[test]
fn r9_20_selected_things_share_fairly_and_the_budget_is_used() {
    let table = json!({ "id": "table", "role": "Table", "selected": true, "children": rows(5000) });
    let (fitted, got) =
        fit(&answer(json!([table, passage("long", &"x".repeat(50_000)), passage("short", "Two")])), 30_000);
    assert_eq!(text(&got, "short"), "Two");
    assert!((14_000..15_000).contains(&text(&got, "long").len()));
    assert!((14_000..15_000).contains(&find(&got, "table").to_string().len()));
    assert!(fitted.json.len() > 29_000);
}

#[test]
fn r9_20_a_selection_that_fits_is_not_cut_for_what_could_never_fit() {
    let mut selected = passage("sel", &"s".repeat(28_000));
    selected["attributes"] = json!({ "raw": "r".repeat(100_000) });
    let (_, got) = fit(&answer(json!([image("scan", "image/tiff", &"A".repeat(100_000)), selected])), 30_000);
    assert_eq!(text(&got, "sel").len(), 28_000);
    assert_eq!(find(&got, "sel")["attributes"], json!({ "cut_fields": true }));
    assert_eq!(find(&got, "scan")["attributes"], json!({ "cut_fields": true }));
}

#[test]
fn r9_20_an_embedded_text_is_cut_like_any_other_and_the_loss_of_its_uri_is_marked() {
    let mut file = passage("file", "");
    file["content"][0] = json!({ "type": "resource", "resource": { "uri": "file:///a", "text": "x".repeat(5000) } });
    let (_, got) = fit(&answer(json!([file])), 2000);
    assert!(text(&got, "file").ends_with("x… [cut]"));
    assert_eq!(find(&got, "file")["attributes"], json!({ "cut_fields": true }));
}

#[test]
fn r9_20_text_is_cut_between_characters_by_its_size_in_json() {
    for unit in ["é", "🌊", "\"", "\u{1}"] {
        let (fitted, got) = fit(&answer(json!([passage("sel", &unit.repeat(5000))])), 2000);
        assert_eq!(text(&got, "sel").trim_start_matches(unit), "… [cut]");
        assert!(fitted.json.len() > 1700);
    }
}

fn random_element(rng: &mut Rng, next_id: &mut usize, depth: usize) -> Value {
    let words = |rng: &mut Rng| rng.pick(&["a", "é\n", "\"", "🌊"]).repeat(*rng.pick(&[1, 10, 60, 400, 3000]));
    *next_id += 1;
    let mut element = json!({ "id": format!("e{next_id}"), "role": "Group" });
    for name in ["title", "subrole", "url"] {
        if rng.one_in(4) {
            element[name] = words(rng).into();
        }
    }
    for name in ["selected", "focused"] {
        if rng.one_in(6) {
            element[name] = true.into();
        }
    }
    if rng.one_in(4) {
        element["attributes"] = json!({ "note": words(rng), "lines": [1, 2] });
    }
    if rng.one_in(2) {
        let link = json!({ "type": "resource_link", "uri": words(rng), "name": "plan" });
        element["content"] = json!([{ "type": "text", "text": words(rng) }, link]);
    }
    if depth < 3 && !rng.one_in(3) {
        element["children"] = (0..=rng.below(3)).map(|_| random_element(rng, next_id, depth + 1)).collect();
    }
    element
}

#[test]
fn r9_20_any_tree_keeps_to_any_budget_and_every_loss_is_marked() {
    for seed in 0..60 {
        let mut rng = Rng(seed);
        let answer = answer(json!([random_element(&mut rng, &mut 0, 0)]));
        let (fitted, got) = fit(&answer, *rng.pick(&[500, 1000, 4000, 30_000]));
        assert!(fitted.cut.is_some() || got == answer, "seed {seed}");
        for kept in descendants(&got["root"]).into_iter().skip(1) {
            let whole = find(&answer, kept["id"].as_str().unwrap());
            let count = |element: &Value| element["children"].as_array().map_or(0, Vec::len) as u64;
            let left_out = kept["attributes"]["cut_children"].as_u64().unwrap_or(0);
            assert_eq!(count(kept) + left_out, count(whole), "seed {seed}");
            for field in ["/title", "/subrole", "/url", "/attributes/note", "/content/0/text", "/content/1"] {
                let is_marked = match kept.pointer(field).and_then(Value::as_str) {
                    Some(text) => text.ends_with("… [cut]"),
                    None => kept["attributes"]["cut_fields"] == true,
                };
                assert!(kept.pointer(field) == whole.pointer(field) || is_marked, "seed {seed}: {field}");
            }
        }
    }
}

#[test]
fn r9_21_selected_and_focused_images_go_beside_the_tree() {
    let [mut focused, mut other] = [image("focused", "image/jpeg", "BBBB"), image("other", "image/png", "CCCC")];
    (focused["selected"], focused["focused"], other["selected"]) = (false.into(), true.into(), false.into());
    let (fitted, got) = fit(&answer(json!([focused, other, image("selected", "image/png", "AAA=")])), 30_000);

    let images: Vec<_> = fitted.images.iter().map(|image| (&*image.mime_type, &*image.data)).collect();
    assert_eq!(images, [("image/png", "AAA="), ("image/jpeg", "BBBB")]);
    assert_eq!([text(&got, "selected"), text(&got, "focused")], ["[attached image 1]", "[attached image 2]"]);
    assert_eq!(find(&got, "other")["content"][0]["data"], "CCCC");
    assert_eq!(fitted.cut, None);
}

#[test]
fn r9_21_at_most_eight_images_go_and_only_those_that_a_model_can_take() {
    let nine = (0..9).map(|n| image(&format!("image-{n}"), "image/png", "AAAA")).collect();
    assert_eq!(fit(&answer(nine), 30_000).0.images.len(), 8);
    let unusable = json!([image("svg", "image/svg+xml", "AAAA"), image("damaged", "image/png", "not base64!!")]);
    assert_eq!(fit(&answer(unusable), 30_000).0.images, []);
}

#[test]
fn r9_21_the_images_have_4_mib_in_all() {
    let mut current =
        Current::from_json(answer(json!([image("a", "image/png", ""), image("b", "image/png", "AAAA")])).to_string())
            .unwrap();
    current.root.children[0].content[0].fields["data"] = "A".repeat(4 << 20).into();
    let sizes: Vec<_> = current.for_model(30_000).images.iter().map(|image| image.data.len()).collect();
    assert_eq!(sizes, [4 << 20]);
}
