//! RB.14: making an answer small enough for a model, around what the user is pointing at.

use crate::Current;
use crate::elements::{Block, Element};
use serde_json::{Value, json};

const MAX_CURRENT: usize = 100_000;
const MARK: &str = "… [cut]";
const NOTE: &str = "The answer was over 100 KB, so only the focus path and the selection are here. \
    Text that ends in … [cut] goes on, and an element with the attribute cut_children has that many more of them. \
    Long urls and attributes are left out.";

/// The members `current` and, if it had to be cut, `cut`.
pub(super) fn members(current: &Current) -> String {
    if current.json().len() <= MAX_CURRENT {
        return format!(r#""current":{}"#, current.json());
    }
    let mut answer = json!({ "protocol": current.protocol, "instance": current.instance });
    if let Some(display) = &current.display {
        answer["display"] = json!(display);
    }
    if current.sensitive {
        answer["sensitive"] = true.into();
    }
    // No one thing may take more than `room`, which shrinks until the whole fits.
    let mut room = MAX_CURRENT * 9 / 10;
    loop {
        answer["root"] = json!(keep(&current.root, false, room));
        let json = answer.to_string();
        if json.len() <= MAX_CURRENT || room == 0 {
            return format!(r#""cut":"{NOTE}","current":{json}"#);
        }
        room = room * 2 / 3;
    }
}

fn matters(element: &Element) -> bool {
    element.selected || element.focused || element.children.iter().any(matters)
}

fn keep(element: &Element, in_selection: bool, room: usize) -> Element {
    let in_selection = in_selection || element.selected;
    // What only leads to the selection gets less room than the selection.
    let own_room = if in_selection { room } else { room / 16 };
    let fits = |value: Value| value.to_string().len() <= own_room;
    let label = |text: &Option<String>| text.as_deref().map(|text| clip(text, own_room.max(128)));
    let block = |block: &Block| match &block.text {
        Some(text) if text.len() > own_room => Block::text(clip(text, own_room)),
        _ if fits(json!(block.fields)) => block.clone(),
        _ => Block::text(MARK),
    };
    let (mut children, mut left_out) = (Vec::new(), 0);
    for child in element.children.iter().filter(|child| in_selection || matters(child)) {
        if children.len() < room / 64 || (child.focused && !children.iter().any(|kept: &Element| kept.focused)) {
            children.push(keep(child, in_selection, room));
        } else {
            left_out += 1;
        }
    }
    let blocks_left_out = (element.content.len() > room / 64).then(|| Block::text(MARK));
    let attributes = element.attributes.iter().filter(|(_, value)| fits(json!(value))).take(room / 64);
    let kept = Element {
        id: clip(&element.id, 128),
        subrole: label(&element.subrole),
        title: label(&element.title),
        url: element.url.clone().filter(|url| url.len() <= own_room),
        content: element.content.iter().take(room / 64).map(block).chain(blocks_left_out).collect(),
        attributes: attributes.map(|(name, value)| (clip(name, 128), value.clone())).collect(),
        children,
        ..*element
    };
    if left_out > 0 { kept.attribute("cut_children", left_out) } else { kept }
}

fn clip(text: &str, room: usize) -> String {
    if text.len() <= room {
        return text.into();
    }
    format!("{}{MARK}", (0..=room).rev().find_map(|end| text.get(..end)).unwrap_or_default())
}
