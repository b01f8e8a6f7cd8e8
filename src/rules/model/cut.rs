//! The second pass: keeping what fits.
//!
//! The budget covers the first tiers whole, and runs out in one. Later tiers are left out. So only that
//! one tier's bytes have to be shared out, from the root down.

use super::elements::{Block, Element};
use super::measure::{ATTRIBUTES, CONTENT, LABEL, LEAST_SHARE, MARKS, Measured, Measurer, Tier, field_size, text_of};
use super::text::{clip, json_size};

/// If siblings cannot all get the least share, the first ones get at least this much, or all that they need.
const GOOD_SHARE: usize = 1024;

/// The tree, in `room` bytes.
pub(super) fn tree(measurer: &Measurer, root: &Measured, mut room: usize) -> Element {
    let mut last_tier = Tier::Rest;
    for tier in [Tier::Selection, Tier::Focus] {
        if root.need(tier) > room {
            last_tier = tier;
            break;
        }
        room -= root.need(tier);
    }
    let bare_root = || Element::new(clip(&root.element.id, LABEL), root.element.role).attribute("cut_fields", true);
    keep(measurer, root, last_tier, room).unwrap_or_else(bare_root)
}

/// The element with all of the tiers before `tier`, and `room` bytes of that one. `None` if it is left out.
fn keep(measurer: &Measurer, measured: &Measured, tier: Tier, mut room: usize) -> Option<Element> {
    let Measured { element, head, body, children, .. } = measured;
    if head.tier > tier {
        return None;
    }
    // A head of an earlier tier is paid for already. One of this tier comes first, with the marks of a cut.
    if head.tier == tier && measured.need(tier) > room {
        room = room.checked_sub(head.bytes + MARKS)?;
    }

    // The body and the children share what is left.
    let mut needs = vec![if body.tier == tier { body.bytes } else { 0 }];
    needs.extend(children.iter().map(|child| child.need(tier)));
    let shares = share(room, &needs);
    let (body_share, child_shares) = (shares[0], &shares[1..]);

    let mut kept = head_of(element);
    let body_room = if body.tier < tier { body.bytes } else { body_share };
    let body_is_whole = add_body(measurer, &mut kept, element, body_room);
    if !body_is_whole {
        kept = kept.attribute("cut_fields", true);
    }
    for (child, &child_share) in children.iter().zip(child_shares) {
        kept.children.extend(keep(measurer, child, tier, child_share));
    }
    let left_out = element.children.len() - kept.children.len();
    if left_out > 0 {
        kept = kept.attribute("cut_children", left_out);
    }
    Some(kept)
}

/// Shares `room` fairly, and returns a share for each of the `needs`.
fn share(mut room: usize, needs: &[usize]) -> Vec<usize> {
    let mut takers = takers(room, needs);
    // The smallest needs first, so that what they leave goes to the larger ones.
    takers.sort_by_key(|&index| needs[index]);
    let mut shares = vec![0; needs.len()];
    for (served, &index) in takers.iter().enumerate() {
        let equal_share = room / (takers.len() - served);
        shares[index] = needs[index].min(equal_share);
        room -= shares[index];
    }
    shares
}

/// The indexes of the needs that get a share. That is all of them, unless the shares would be too small
/// to be of use. Then it is as many of the first ones as can have a good share, and at least one.
fn takers(room: usize, needs: &[usize]) -> Vec<usize> {
    let least_for_all: usize = needs.iter().map(|&need| need.min(LEAST_SHARE)).sum();
    let is_crowded = least_for_all > room;
    let mut takers = Vec::new();
    let mut promised = 0;
    for (index, &need) in needs.iter().enumerate().filter(|&(_, &need)| need > 0) {
        promised += need.min(GOOD_SHARE);
        if is_crowded && promised > room && !takers.is_empty() {
            break;
        }
        takers.push(index);
    }
    takers
}

fn head_of(element: &Element) -> Element {
    let label = |text: &String| clip(text, LABEL).into_owned();
    Element {
        subrole: element.subrole.as_ref().map(label),
        title: element.title.as_ref().map(label),
        selected: element.selected,
        focused: element.focused,
        hovered: element.hovered,
        visible: element.visible,
        ..Element::new(label(&element.id), element.role)
    }
}

/// Adds `room` bytes of the element's body to `kept`. Returns `false` if a block or a field is left out.
fn add_body(measurer: &Measurer, kept: &mut Element, element: &Element, room: usize) -> bool {
    // The content comes first. If it has to be cut anyway, the details may have a quarter.
    let content = measurer.body_size(element).content;
    let mut for_details = if content <= room { room - content } else { room / 4 };
    let mut for_content = room - for_details;
    add_details(kept, element, &mut for_details);
    for_content += for_details;
    add_content(measurer, kept, element, for_content);

    // A block that was cut keeps only its text.
    let with_other_fields = |element: &Element| {
        element.content.iter().filter(|block| text_of(block).is_some() && !block.fields.is_empty()).count()
    };
    kept.url == element.url
        && kept.attributes.len() == element.attributes.len()
        && kept.content.len() == element.content.len()
        && with_other_fields(kept) == with_other_fields(element)
}

fn add_details(kept: &mut Element, element: &Element, room: &mut usize) {
    if let Some(url) = &element.url
        && spend(room, field_size("url", url))
    {
        kept.url = Some(url.clone());
    }
    for (name, value) in &element.attributes {
        let braces = if kept.attributes.is_empty() { ATTRIBUTES } else { 0 };
        if spend(room, braces + field_size(name, value)) {
            kept.attributes.insert(name.clone(), value.clone());
        }
    }
    for (label, whole) in [(&mut kept.title, &element.title), (&mut kept.subrole, &element.subrole)] {
        if let Some(whole) = whole {
            let longer = clip(whole, LABEL + *room);
            *room -= json_size(&longer).saturating_sub(LABEL);
            *label = Some(longer.into());
        }
    }
}

fn add_content(measurer: &Measurer, kept: &mut Element, element: &Element, room: usize) {
    let mut room = room.saturating_sub(CONTENT);
    for block in &element.content {
        let block = measurer.attached.in_tree(block);
        if spend(&mut room, json_size(&block) + ",".len()) {
            kept.content.push(block.into_owned());
        } else if let Some(text) = text_of(&block) {
            let around_text = r#"{"type":"text","text":},"#.len();
            let start = Block::text(clip(text, room.saturating_sub(around_text)));
            if spend(&mut room, json_size(&start) + ",".len()) {
                kept.content.push(start);
            }
        }
    }
}

/// Takes `bytes` from `room`, if it has that many.
fn spend(room: &mut usize, bytes: usize) -> bool {
    let fits = bytes <= *room;
    if fits {
        *room -= bytes;
    }
    fits
}
