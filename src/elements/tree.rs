//! The rules of section 5 that types cannot keep, checked once before a tree may be sent.

use super::{Block, Element, Role, is_id, is_via};
use serde_json::{Map, Value};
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

/// A rule of section 5. Its `Display` form states it.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

impl Element {
    /// Checks the tree under this root, and drops each `visible` that repeats the parent's (R5.8).
    pub(crate) fn into_checked(mut self) -> Result<Self, TreeError> {
        let mut check = Check { ids: HashSet::with_capacity(self.walk().count()), hovered: false };
        let Err(error) = check.tree(&mut self, 1, true, true) else { return Ok(self) };
        // Taken apart level by level: dropping a very deep tree whole would overflow the stack.
        let mut rest = vec![self];
        while let Some(element) = rest.pop() {
            rest.extend(element.children);
        }
        Err(error)
    }
}

struct Check<'a> {
    ids: HashSet<&'a str>,
    hovered: bool,
}

impl<'a> Check<'a> {
    fn tree(&mut self, e: &'a mut Element, depth: usize, inherited: bool, may_focus: bool) -> Result<(), TreeError> {
        let root = depth == 1;
        let require = |holds, rule| match holds {
            true => Ok(()),
            false => Err(TreeError { element: e.id.chars().take(128).collect(), rule }),
        };
        let fit = |fields: &Map<String, Value>, below| {
            fields.values().all(|value| nests_within(value, MAX_JSON_DEPTH - 2 * depth - below))
        };
        require(is_id(&e.id), Rule::IdForm)?;
        require(self.ids.insert(&e.id), Rule::UniqueId)?;
        require((e.role == Role::Application) == root, Rule::Root)?;
        require(e.subrole.as_deref() != Some("") && e.url.as_deref() != Some(""), Rule::NotEmpty)?;
        require(may_focus || !e.focused, Rule::FocusPath)?;
        require(!(e.hovered && self.hovered), Rule::OneHovered)?;
        require(e.content.iter().all(Block::is_complete), Rule::Content)?;
        require(e.attributes.iter().all(|(name, value)| may_hold(name, value, root)), Rule::ReservedAttribute)?;
        require(
            depth <= MAX_DEPTH && fit(&e.attributes, 1) && e.content.iter().all(|block| fit(&block.fields, 2)),
            Rule::Depth,
        )?;

        self.hovered |= e.hovered;
        e.visible.take_if(|visible| *visible == inherited);
        let mut may_focus = root || e.focused;
        for child in &mut e.children {
            let focused = child.focused;
            self.tree(child, depth + 1, e.visible.unwrap_or(inherited), may_focus)?;
            may_focus &= !focused;
        }
        Ok(())
    }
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
            Self::UniqueId => "an id stands only once in a tree (R5.2)",
            Self::NotEmpty => "a subrole or url is never empty (R5.3)",
            Self::Root => "the root, and only the root, is an Application (R5.5)",
            Self::FocusPath => "focus is one unbroken path down from the root (R5.6)",
            Self::OneHovered => "at most one element is hovered (R5.7)",
            Self::Content => "a content block has a known type and the fields of that type (R5.9)",
            Self::ReservedAttribute => {
                "author is a string, related a list of objects, via one lowercase word on the root (R5.10)"
            }
            Self::Depth => "a tree is at most 60 elements deep, and 127 levels of JSON (R5.11)",
        })
    }
}

impl fmt::Display for TreeError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "element {:?} breaks a rule: {}", self.element, self.rule)
    }
}

impl std::error::Error for TreeError {}
