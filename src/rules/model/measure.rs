//! The first pass: how many bytes each element takes, and how much each matters.
//!
//! An element has two parts. Its *head* says what it is: the id, the role, the states and the start of
//! its title. Its *body* is all the rest, apart from its children.

use super::elements::{Block, Element};
use super::images::Attached;
use super::text::json_size;
use serde::Serialize;

/// How many bytes of an id, a subrole or a title belong to the head.
pub(super) const LABEL: usize = 160;
/// Room for the attributes that mark an element as cut.
pub(super) const MARKS: usize = r#","attributes":{"cut_children":1000000,"cut_fields":true}"#.len();
/// The least share that is worth having. If siblings cannot all get this much, only the first ones get any.
pub(super) const LEAST_SHARE: usize = 256;
pub(super) const CONTENT: usize = r#","content":[]"#.len();
pub(super) const ATTRIBUTES: usize = r#","attributes":{}"#.len();

/// The order in which the budget is spent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tier {
    /// The selected elements with all that is in them, and the heads of their ancestors.
    Selection,
    /// The focus path, and the bodies of the selection's ancestors.
    Focus,
    Rest,
}

#[derive(Clone, Copy)]
pub(super) struct Part {
    pub tier: Tier,
    pub bytes: usize,
}

pub(super) struct Measured<'a> {
    pub element: &'a Element,
    pub head: Part,
    pub body: Part,
    pub children: Vec<Measured<'a>>,
    /// What each tier needs, in this element and all inside it.
    needs: [usize; 3],
    /// The bytes of this element and all inside it, if nothing is cut. Once past the budget, it is not exact.
    pub whole: usize,
}

impl Measured<'_> {
    pub fn need(&self, tier: Tier) -> usize {
        self.needs[tier as usize]
    }
}

pub(super) struct Measurer<'a> {
    pub attached: &'a Attached<'a>,
    pub budget: usize,
}

/// The size of a body.
#[derive(Default)]
pub(super) struct BodySize {
    pub content: usize,
    /// The url, the attributes, and the ends of a long subrole and title.
    pub details: usize,
    /// What cannot be cut and is larger than the whole budget. It is left out, and so claims no share.
    oversized: usize,
}

impl Measurer<'_> {
    pub fn measure<'a>(&self, element: &'a Element, in_selection: bool) -> Measured<'a> {
        let in_selection = in_selection || element.selected;
        let children = self.measure_children(element, in_selection);

        let own_tier = match (in_selection, element.focused) {
            (true, _) => Tier::Selection,
            (false, true) => Tier::Focus,
            (false, false) => Tier::Rest,
        };
        // An element's head is needed as soon as anything inside it is.
        let head_tier = children.iter().map(|child| child.head.tier).fold(own_tier, Tier::min);
        let body_tier = if in_selection { Tier::Selection } else { head_tier.max(Tier::Focus) };

        let size = self.body_size(element);
        let mut head = Part { tier: head_tier, bytes: head_size(element) };
        let body = Part { tier: body_tier, bytes: size.content + size.details };
        let mut whole = head.bytes + body.bytes + size.oversized;
        let mut needs = [0; 3];
        needs[body.tier as usize] = body.bytes;
        for child in &children {
            whole += child.whole;
            needs = [0, 1, 2].map(|tier| needs[tier] + child.needs[tier]);
        }
        // If the head may be kept while something else is not, it has to pay for the marks.
        if size.oversized > 0 || needs[head.tier as usize + 1..].iter().any(|&need| need > 0) {
            head.bytes += MARKS;
        }
        needs[head.tier as usize] += head.bytes;
        Measured { element, head, body, children, needs, whole }
    }

    /// Leaves out the children that have no chance: those after the budget is used up by the least shares of
    /// earlier ones of their tier.
    fn measure_children<'a>(&self, parent: &'a Element, in_selection: bool) -> Vec<Measured<'a>> {
        let usual_tier = if in_selection { Tier::Selection } else { Tier::Rest };
        let mut promised = 0;
        let mut children = Vec::new();
        for child in &parent.children {
            if promised <= self.budget || (!in_selection && is_pointed_at(child)) {
                let measured = self.measure(child, in_selection);
                promised += measured.need(usual_tier).min(LEAST_SHARE);
                children.push(measured);
            }
        }
        children
    }

    pub fn body_size(&self, element: &Element) -> BodySize {
        let mut size = BodySize::default();
        for block in &element.content {
            let bytes = json_size(&self.attached.in_tree(block)) + ",".len();
            if bytes > self.budget && text_of(block).is_none() {
                size.oversized += bytes;
            } else {
                size.content += bytes;
            }
        }
        let attributes = element.attributes.iter().map(|(name, value)| field_size(name, value));
        for bytes in attributes.chain(element.url.iter().map(|url| field_size("url", url))) {
            if bytes > self.budget {
                size.oversized += bytes;
            } else {
                size.details += bytes;
            }
        }
        for label in [&element.subrole, &element.title].into_iter().flatten() {
            size.details += json_size(label).saturating_sub(LABEL);
        }
        size.content += if element.content.is_empty() { 0 } else { CONTENT };
        size.details += if element.attributes.is_empty() { 0 } else { ATTRIBUTES };
        size
    }
}

/// Whether the element, or anything inside it, is selected or focused.
fn is_pointed_at(element: &Element) -> bool {
    element.selected || element.focused || element.children.iter().any(is_pointed_at)
}

fn head_size(element: &Element) -> usize {
    let mut bytes = "{}".len() + field_size("role", &element.role);
    let labels = [("id", Some(&element.id)), ("subrole", element.subrole.as_ref()), ("title", element.title.as_ref())];
    for (name, label) in labels {
        bytes += label.map_or(0, |label| name.len() + r#","":"#.len() + json_size(label).min(LABEL));
    }
    for (name, holds) in [("selected", element.selected), ("focused", element.focused), ("hovered", element.hovered)] {
        bytes += if holds { field_size(name, &true) } else { 0 };
    }
    bytes += element.visible.map_or(0, |visible| field_size("visible", &visible));
    bytes + if element.children.is_empty() { 0 } else { r#","children":[]"#.len() }
}

/// The bytes of `,"name":value`.
pub(super) fn field_size(name: &str, value: &impl Serialize) -> usize {
    json_size(name) + json_size(value) + ",:".len()
}

/// A block's text, or that of the resource that it embeds. Such a block can be cut.
pub(super) fn text_of(block: &Block) -> Option<&str> {
    block.text.as_deref().or_else(|| block.fields.get("resource")?["text"].as_str())
}
