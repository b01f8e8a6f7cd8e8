//! Section 5: the tree.

use super::*;
use std::collections::HashSet;

pub const TOO_DEEP: &str = "its JSON is too deep to read (R5.11)";

/// An element, and its place in the answer.
struct Visit<'a> {
    element: &'a Value,
    /// A JSON pointer.
    at: String,
    /// The root's is 1.
    depth: usize,
    parent_is_visible: bool,
}

/// Holds that each element is `what`, and names the place of the first that is not.
fn each<'a>(target: &'a Target, what: &str, mut holds: impl FnMut(&Visit<'a>) -> bool) -> Checked {
    let root = &target.answer()?["root"];
    if !root.is_object() {
        return skipped("it depends on R4.1");
    }
    let mut waiting = vec![Visit { element: root, at: "/root".into(), depth: 1, parent_is_visible: true }];
    while let Some(visit) = waiting.pop() {
        expect(holds(&visit), format_args!("{what} at {}", visit.at))?;
        let parent_is_visible = visit.element["visible"].as_bool().unwrap_or(visit.parent_is_visible);
        for (index, element) in items(&visit.element["children"]).iter().enumerate().rev() {
            let at = format!("{}/children/{index}", visit.at);
            waiting.push(Visit { element, at, depth: visit.depth + 1, parent_is_visible });
        }
    }
    Ok(())
}

/// Holds that `field`, in each element that has it, is `what`.
fn each_field(target: &Target, field: &str, what: &str, holds: fn(&Value) -> bool) -> Checked {
    let pointer = format!("/{field}");
    each(target, &format!("{field} to be {what}"), |visit| visit.element.pointer(&pointer).is_none_or(holds))
}

pub fn is_id(id: &str) -> bool {
    (1..=128).contains(&id.len()) && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
}

fn is_text(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.is_empty())
}

pub fn id_form(target: &Target) -> Checked {
    each(target, "an id of 1 to 128 letters, digits, - and _", |visit| visit.element["id"].as_str().is_some_and(is_id))
}

pub fn unique_ids(target: &Target) -> Checked {
    let mut seen = HashSet::new();
    each(target, "an id that no earlier element has", |visit| {
        visit.element["id"].as_str().is_none_or(|id| seen.insert(id))
    })
}

pub fn fields(target: &Target) -> Checked {
    each_field(target, "children", "a list that is not empty", |children| !items(children).is_empty())?;
    each_field(target, "subrole", "a string that is not empty", is_text)?;
    each_field(target, "url", "a string that is not empty", is_text)?;
    each_field(target, "title", "a string", Value::is_string)?;
    each_field(target, "attributes", "an object", Value::is_object)
}

pub fn roles(target: &Target) -> Checked {
    each(target, "one of the thirteen roles", |visit| is_one_of(&visit.element["role"], &ROLES))
}

pub fn root(target: &Target) -> Checked {
    let is_application = |visit: &Visit| visit.element["role"] == "Application";
    each(target, "the role Application", |visit| visit.depth > 1 || is_application(visit))?;
    each(target, "another role than Application", |visit| visit.depth == 1 || !is_application(visit))
}

pub fn focus(target: &Target) -> Checked {
    let focused_children =
        |visit: &Visit| items(&visit.element["children"]).iter().filter(|child| child["focused"] == true).count();
    each(target, "at most one focused child", |visit| focused_children(visit) <= 1)?;
    each(target, "focused on the parent of a focused element", |visit| {
        visit.depth == 1 || visit.element["focused"] == true || focused_children(visit) == 0
    })
}

pub fn hover(target: &Target) -> Checked {
    let mut hovered = 0;
    each(target, "no second hovered element", |visit| {
        hovered += u32::from(visit.element["hovered"] == true);
        hovered <= 1
    })
}

pub fn states(target: &Target) -> Checked {
    for state in ["selected", "focused", "hovered"] {
        each_field(target, state, "true or left out", |state| state == true)?;
    }
    each_field(target, "visible", "a boolean", Value::is_boolean)
}

pub fn visible_differs(target: &Target) -> Checked {
    each(target, "no visible that repeats the parent's", |visit| visit.element["visible"] != visit.parent_is_visible)
}

fn is_block(block: &Value) -> bool {
    let resource = &block["resource"];
    match block["type"].as_str() {
        Some("text") => block["text"].is_string(),
        Some("image" | "audio") => block["data"].is_string() && block["mimeType"].is_string(),
        Some("resource_link") => block["uri"].is_string() && block["name"].is_string(),
        Some("resource") => {
            resource["uri"].is_string() && (resource["text"].is_string() || resource["blob"].is_string())
        }
        _ => false,
    }
}

pub fn content(target: &Target) -> Checked {
    each_field(target, "content", "a list of blocks, each with the fields of its type", |content| {
        content.is_array() && items(content).iter().all(is_block)
    })
}

pub fn attributes(target: &Target) -> Checked {
    each_field(target, "attributes/author", "a string", Value::is_string)?;
    each_field(target, "attributes/related", "a list of objects", |links| {
        links.is_array() && items(links).iter().all(Value::is_object)
    })?;
    each_field(target, "attributes/via", "a string that is not empty", is_text)?;
    each(target, "no via below the root", |visit| visit.depth == 1 || visit.element["attributes"].get("via").is_none())
}

pub fn via_form(target: &Target) -> Checked {
    each_field(target, "attributes/via", "one word of a-z, 0-9, - and _", |via| {
        via.as_str().is_some_and(|via| is_id(via) && via == via.to_lowercase())
    })
}

pub fn depth(target: &Target) -> Checked {
    if matches!(target.answer(), Err(Finding::Skipped(why)) if why == TOO_DEEP) {
        return Err(expected("at most 127 levels of JSON in the answer"));
    }
    each(target, "a depth of at most 60 elements", |visit| visit.depth <= 60)
}

/// The response around the answer may take 64 KiB more.
pub fn size(target: &Target) -> Checked {
    let size = given("R7.7", target.current())?.reply.body.len();
    expect(size <= (16 << 20) + (64 << 10), format!("an answer of at most 16 MiB, got a response of {size} bytes"))
}

pub fn text_block(target: &Target) -> Checked {
    each(target, "a text block in the Text element", |visit| {
        visit.element["role"] != "Text" || items(&visit.element["content"]).iter().any(|block| block["type"] == "text")
    })
}

pub fn helper_has_via(target: &Target) -> Checked {
    s08_discovery::app_of_helper(target)?;
    let via = &target.answer()?["root"]["attributes"]["via"];
    let is_word = |via: &str| !via.is_empty() && !via.contains(|c: char| c.is_uppercase() || c.is_whitespace());
    expect(via.as_str().is_some_and(is_word), "a lowercase word at /root/attributes/via")
}
