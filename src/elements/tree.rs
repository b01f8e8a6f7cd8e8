//! The rules of section 5 that types cannot keep, checked once before a tree may be sent.

use super::content::{Block, BlockType};
use super::element::{Element, Role, is_id, is_via};
use serde_json::Value;
use std::{collections::HashSet, fmt};

/// How many levels a tree may have, the root's included.
const MAX_DEPTH: usize = 60;
/// How deep `serde_json` reads. Each level of elements takes two.
const MAX_JSON_DEPTH: usize = 127;

/// An element that breaks a rule.
#[derive(Clone, Debug, PartialEq)]
pub struct TreeError {
    /// The element's id.
    pub element: String,
    /// The rule that it breaks.
    pub rule: Rule,
}

impl TreeError {
    pub(crate) fn new(id: &str, rule: Rule) -> Self {
        Self { element: id.chars().take(128).collect(), rule }
    }
}

/// A rule of section 5. Its `Display` form states it.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    IdForm,
    UniqueId,
    Root,
    NotEmpty,
    FocusPath,
    OneHovered,
    Content,
    ReservedAttribute,
    Depth,
    Size,
}

impl Element {
    /// R5.13: checks the tree under this root, and returns it as it will be sent.
    pub(crate) fn into_checked(mut self) -> Result<Self, TreeError> {
        let mut check = Check { ids: HashSet::with_capacity(self.walk().count()), hovered: false };
        let root = Place { depth: 1, parent_visible: true, may_focus: true };
        let Err(error) = check.tree(&mut self, root) else { return Ok(self) };
        // Take it apart level by level: dropping a very deep tree whole would overflow the stack.
        let mut rest = vec![self];
        while let Some(element) = rest.pop() {
            rest.extend(element.children);
        }
        Err(error)
    }
}

/// What has been met so far in the whole tree.
struct Check<'a> {
    ids: HashSet<&'a str>,
    hovered: bool,
}

/// Where an element stands in the tree.
#[derive(Clone, Copy)]
struct Place {
    /// 1 for the root.
    depth: usize,
    parent_visible: bool,
    /// The focus path reaches its parent, and has not gone on to an earlier sibling.
    may_focus: bool,
}

impl<'a> Check<'a> {
    fn tree(&mut self, element: &'a mut Element, place: Place) -> Result<(), TreeError> {
        if let Some(rule) = self.broken_rule(element, place) {
            return Err(TreeError::new(&element.id, rule));
        }
        // R5.2
        if !self.ids.insert(&element.id) {
            return Err(TreeError::new(&element.id, Rule::UniqueId));
        }
        self.hovered |= element.hovered;

        // R5.8: `visible` is sent only where it differs from the parent's.
        let visible = element.visible.unwrap_or(place.parent_visible);
        if visible == place.parent_visible {
            element.visible = None;
        }
        // R5.17: a Text element has a text block.
        if element.role == Role::Text && !element.content.iter().any(|block| block.r#type == BlockType::Text) {
            element.content.reserve_exact(1);
            element.content.push(Block::text(element.title.clone().unwrap_or_default()));
        }

        let may_focus = place.depth == 1 || element.focused;
        let mut inside = Place { depth: place.depth + 1, parent_visible: visible, may_focus };
        for child in &mut element.children {
            let focused = child.focused;
            self.tree(child, inside)?;
            inside.may_focus &= !focused;
        }
        Ok(())
    }

    fn broken_rule(&self, element: &Element, place: Place) -> Option<Rule> {
        let is_root = place.depth == 1;
        if !is_id(&element.id) {
            Some(Rule::IdForm) // R5.1
        } else if (element.role == Role::Application) != is_root {
            Some(Rule::Root) // R5.5
        } else if element.subrole.as_deref() == Some("") || element.url.as_deref() == Some("") {
            Some(Rule::NotEmpty) // R5.3
        } else if element.focused && !place.may_focus {
            Some(Rule::FocusPath) // R5.6
        } else if element.hovered && self.hovered {
            Some(Rule::OneHovered) // R5.7
        } else if !element.content.iter().all(Block::is_complete) {
            Some(Rule::Content) // R5.9
        } else if !element.attributes.iter().all(|(name, value)| may_hold(name, value, is_root)) {
            Some(Rule::ReservedAttribute) // R5.10
        } else if is_too_deep(element, place.depth) {
            Some(Rule::Depth) // R5.11
        } else {
            None
        }
    }
}

fn is_too_deep(element: &Element, depth: usize) -> bool {
    if depth > MAX_DEPTH {
        return true;
    }
    // `attributes` takes one more level of JSON. `content` and a block in it take two.
    let levels_left = MAX_JSON_DEPTH - 2 * depth;
    let mut block_fields = element.content.iter().flat_map(|block| block.fields.values());
    !element.attributes.values().all(|value| nests_within(value, levels_left - 1))
        || !block_fields.all(|value| nests_within(value, levels_left - 2))
}

/// 5.6: what the reserved attributes may hold.
fn may_hold(name: &str, value: &Value, root: bool) -> bool {
    match name {
        "author" => value.is_string(),
        "related" => value.as_array().is_some_and(|links| links.iter().all(Value::is_object)),
        "via" => root && value.as_str().is_some_and(is_via),
        _ => true,
    }
}

fn nests_within(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels > 0 && items.iter().all(|item| nests_within(item, levels - 1)),
        Value::Object(map) => levels > 0 && map.values().all(|item| nests_within(item, levels - 1)),
        _ => true,
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::IdForm => "an id is 1 to 128 of A-Z, a-z, 0-9, - and _ (R5.1)",
            Self::UniqueId => "an id appears only once in a tree (R5.2)",
            Self::NotEmpty => "a subrole or url is never empty (R5.3)",
            Self::Root => "the root, and only the root, is an Application (R5.5)",
            Self::FocusPath => "focus is one unbroken path down from the root (R5.6)",
            Self::OneHovered => "at most one element is hovered (R5.7)",
            Self::Content => "a content block has a known type and the fields of that type (R5.9)",
            Self::ReservedAttribute => {
                "author is a string, related a list of objects, via one lowercase word on the root (R5.10)"
            }
            Self::Depth => "a tree is at most 60 elements deep, and 127 levels of JSON (R5.11)",
            Self::Size => "a tree is at most 16 MiB as it travels (R5.15)",
        })
    }
}

impl fmt::Display for TreeError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "element {:?} breaks a rule: {}", self.element, self.rule)
    }
}

impl std::error::Error for TreeError {}
