//! 4.1 and 4.5: the answer to `current`, as a provider sends it.

use super::display::Display;
use super::elements::{Element, Rule, TreeError};
use super::encode;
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
    root: Arc<Element>,
    /// The tree as it travels.
    text: Arc<Vec<u8>>,
    text_without_hover: Arc<Vec<u8>>,
    display: Option<Display>,
    sensitive: bool,
}

/// R4.8: all of an answer that a watch compares. R4.10: that leaves out `hovered`.
#[derive(PartialEq, Eq)]
pub(super) struct Watched {
    text_without_hover: Arc<Vec<u8>>,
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
        let text = encoded(&root)?;
        let has_hover = root.walk().any(|visit| visit.element.hovered);
        let text_without_hover = if has_hover { encoded(&without_hover(root.clone()))? } else { text.clone() };
        Ok(Self { root: Arc::new(root), text, text_without_hover, display: None, sensitive: false })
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
        &self.root
    }

    /// The tree as it travels, inside a JSON string.
    pub(crate) fn encoded_root(&self) -> &[u8] {
        &self.text
    }

    pub(crate) fn fields<'a>(&'a self, instance: &'a str) -> Fields<'a> {
        Fields { root: Some(self.root()), ..self.fields_besides_root(instance) }
    }

    pub(crate) fn fields_besides_root<'a>(&'a self, instance: &'a str) -> Fields<'a> {
        Fields { protocol: PROTOCOL, instance, sensitive: self.sensitive, display: &self.display, root: None }
    }

    pub(super) fn watched(&self) -> Watched {
        let Self { text_without_hover, display, sensitive, .. } = self.clone();
        Watched { text_without_hover, display, sensitive }
    }
}

/// R5.15: the app learns here that its tree is too large to send.
fn encoded(root: &Element) -> Result<Arc<Vec<u8>>, TreeError> {
    encode::in_string(root).map(Arc::new).ok_or_else(|| TreeError::new(&root.id, Rule::Size))
}

fn without_hover(element: Element) -> Element {
    Element { hovered: false, children: element.children.into_iter().map(without_hover).collect(), ..element }
}

impl fmt::Debug for Answer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut shown = f.debug_struct("Answer");
        shown.field("root", self.root()).field("display", &self.display).field("sensitive", &self.sensitive).finish()
    }
}
