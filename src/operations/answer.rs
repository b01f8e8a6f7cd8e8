//! 4.1 and 4.5: the answer to `current`, as a provider sends it.

use super::display::Display;
use super::elements::{Element, Rule, TreeError};
use super::encode::{self, Encoded};
use super::versioning::PROTOCOL;
use serde::Serialize;
use std::{fmt, ops::Not, sync::Arc};

/// An answer that keeps every rule of section 5, and so may be sent. Clones share one tree.
///
/// ```
/// use ambient_context::{Answer, Element, Role};
///
/// let root = Element::new("app", Role::Application).child(Element::new("mail-7", Role::Document));
/// let answer = Answer::new(root)?.display("Mooring fees", None).sensitive();
///
/// let wrong = Answer::new(Element::new("win-1", Role::Window)).unwrap_err();
/// assert_eq!(wrong.element, "win-1");
/// # Ok::<(), ambient_context::elements::TreeError>(())
/// ```
#[derive(Clone)]
pub struct Answer {
    tree: Arc<Encoded>,
    display: Option<Display>,
    sensitive: bool,
}

/// R4.1: an answer on the wire has these fields and no others.
#[derive(Serialize)]
pub(crate) struct Fields<'a> {
    protocol: &'a str,
    instance: &'a str,
    /// R4.13: never sent as `false`.
    #[serde(skip_serializing_if = "Not::not")]
    sensitive: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    display: &'a Option<Display>,
    #[serde(skip_serializing_if = "Option::is_none")]
    root: Option<&'a Element>,
}

impl Answer {
    /// Checks the tree's rules and its size. The error names the element and the rule.
    pub fn new(root: Element) -> Result<Self, TreeError> {
        let root = root.into_checked()?;
        // R5.15: the app learns here that its tree is too large to send.
        let text = encode::in_string(&root).ok_or_else(|| TreeError::new(&root.id, Rule::Size))?;
        Ok(Self { tree: Arc::new(Encoded { root, text }), display: None, sensitive: false })
    }

    /// Words the line that a host shows the user (4.3). Each part is made one line of 80 characters.
    pub fn display(self, title: &str, detail: Option<&str>) -> Self {
        Self { display: Display::new(title, detail), ..self }
    }

    /// Has the host ask the user before this goes to an agent (4.5).
    pub fn sensitive(self) -> Self {
        Self { sensitive: true, ..self }
    }

    /// The tree, as it will be sent.
    pub fn root(&self) -> &Element {
        &self.tree.root
    }

    /// The tree as it travels, inside a JSON string.
    pub(crate) fn encoded_root(&self) -> &[u8] {
        &self.tree.text
    }

    pub(crate) fn fields<'a>(&'a self, instance: &'a str) -> Fields<'a> {
        Fields { root: Some(self.root()), ..self.fields_besides_root(instance) }
    }

    pub(crate) fn fields_besides_root<'a>(&'a self, instance: &'a str) -> Fields<'a> {
        Fields { protocol: PROTOCOL, instance, sensitive: self.sensitive, display: &self.display, root: None }
    }

    /// R4.8: whether going from `other` to this is a change that a watch announces.
    pub(super) fn differs_from(&self, other: &Self) -> bool {
        let same_tree = Arc::ptr_eq(&self.tree, &other.tree) || same_but_for_hover(self.root(), other.root());
        !same_tree || self.display != other.display || self.sensitive != other.sensitive
    }
}

/// R4.10: compares every field but `hovered`.
fn same_but_for_hover(a: &Element, b: &Element) -> bool {
    a.id == b.id
        && a.role == b.role
        && a.subrole == b.subrole
        && a.title == b.title
        && a.url == b.url
        && a.selected == b.selected
        && a.focused == b.focused
        && a.visible == b.visible
        && a.content == b.content
        && a.attributes == b.attributes
        && a.children.len() == b.children.len()
        && a.children.iter().zip(&b.children).all(|(a, b)| same_but_for_hover(a, b))
}

impl fmt::Debug for Answer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut shown = f.debug_struct("Answer");
        shown.field("root", self.root()).field("display", &self.display).field("sensitive", &self.sensitive).finish()
    }
}
