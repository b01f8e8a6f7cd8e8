//! 5.1 to 5.4: an element, its role and its states.

use super::content::Block;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::{iter, ops::Not};

/// A node of the tree (5.1).
///
/// ```
/// use ambient_context::{Element, Role};
///
/// let passage = Element::new("sel-1", Role::Text).selected().text("Is this true?");
/// let document = Element::new("doc-1", Role::Document).title("tides.md").focused().child(passage);
/// let root = Element::new("app", Role::Application).child(document);
/// assert_eq!(root.selected_text().collect::<Vec<_>>(), ["Is this true?"]);
/// assert_eq!(root.focus_path().count(), 1);
/// ```
// R5.3, R5.8: what is empty or false is left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Element {
    /// Names this thing, and no other, for as long as the provider runs (5.4).
    pub id: String,
    /// Its part in the interface.
    pub role: Role,
    /// The app's own name for its kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subrole: Option<String>,
    /// Its name, for a person.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// Its address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// It is part of the selection.
    #[serde(skip_serializing_if = "Not::not")]
    pub selected: bool,
    /// The cursor is in it.
    #[serde(skip_serializing_if = "Not::not")]
    pub focused: bool,
    /// The pointer is over it, which says less than a selection does.
    #[serde(skip_serializing_if = "Not::not")]
    pub hovered: bool,
    /// Whether it is drawn. `None` stands for the parent's value, which [`Element::walk`] works out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub visible: Option<bool>,
    /// The material that an agent gets (5.5).
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub content: Vec<Block>,
    /// Further facts, under names that the app picks (5.6).
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub attributes: Map<String, Value>,
    /// What it holds, as the app orders them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<Element>,
}

/// An element's part in the interface (5.2).
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Application,
    Window,
    List,
    Table,
    Row,
    Cell,
    Text,
    Heading,
    Link,
    Image,
    Page,
    Document,
    /// Also what a role that we do not know is read as (R5.4).
    #[default]
    #[serde(other)]
    Group,
}

impl Element {
    /// An element with nothing else said about it.
    pub fn new(id: impl Into<String>, role: Role) -> Self {
        Self { id: id.into(), role, ..Self::default() }
    }

    /// Sets `subrole`.
    pub fn subrole(self, subrole: impl Into<String>) -> Self {
        Self { subrole: Some(subrole.into()), ..self }
    }

    /// Sets `title`.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: Some(title.into()), ..self }
    }

    /// Sets `url`.
    pub fn url(self, url: impl Into<String>) -> Self {
        Self { url: Some(url.into()), ..self }
    }

    /// Marks it `selected`.
    pub fn selected(self) -> Self {
        Self { selected: true, ..self }
    }

    /// Marks it `focused`. Its ancestors below the root need the mark too.
    pub fn focused(self) -> Self {
        Self { focused: true, ..self }
    }

    /// Marks it `hovered`.
    pub fn hovered(self) -> Self {
        Self { hovered: true, ..self }
    }

    /// Says whether it is drawn.
    pub fn visible(self, visible: bool) -> Self {
        Self { visible: Some(visible), ..self }
    }

    /// Adds a block of content.
    pub fn block(mut self, block: Block) -> Self {
        self.content.push(block);
        self
    }

    /// Adds a text block.
    pub fn text(self, text: impl Into<String>) -> Self {
        self.block(Block::text(text))
    }

    /// Sets an attribute.
    pub fn attribute(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.attributes.insert(name.into(), value.into());
        self
    }

    /// Adds a child.
    pub fn child(self, child: Element) -> Self {
        self.children([child])
    }

    /// Adds several children.
    pub fn children(mut self, children: impl IntoIterator<Item = Element>) -> Self {
        self.children.extend(children);
        self
    }

    /// This element and all inside it, each before its children.
    pub fn walk(&self) -> impl Iterator<Item = Visit<'_>> {
        let mut stack = vec![(std::slice::from_ref(self).iter(), true)];
        iter::from_fn(move || {
            loop {
                let (siblings, inherited) = stack.last_mut()?;
                if let Some(element) = siblings.next() {
                    let visible = element.visible.unwrap_or(*inherited);
                    stack.push((element.children.iter(), visible));
                    return Some(Visit { element, depth: stack.len() - 2, visible });
                }
                stack.pop();
            }
        })
    }

    /// The focused elements below this one, down to the user's position (5.3).
    pub fn focus_path(&self) -> impl Iterator<Item = &Element> {
        iter::successors(Some(self), |parent| parent.children.iter().find(|e| e.focused)).skip(1)
    }

    /// The selected elements, in order.
    pub fn selection(&self) -> impl Iterator<Item = &Element> {
        self.walk().map(|visit| visit.element).filter(|element| element.selected)
    }

    /// The selected elements and all that is inside them, in order.
    ///
    /// ```
    /// use ambient_context::{Element, Role};
    ///
    /// let row = Element::new("row-1", Role::Row).selected().child(Element::new("cell-1", Role::Cell));
    /// let table = Element::new("table", Role::Table).children([row, Element::new("row-2", Role::Row)]);
    /// let ids: Vec<_> = table.within_selection().map(|element| &element.id).collect();
    /// assert_eq!(ids, ["row-1", "cell-1"]);
    /// ```
    pub fn within_selection(&self) -> impl Iterator<Item = &Element> {
        // The depth of the selected element that the walk is in.
        let mut selected_at = None;
        self.walk().filter_map(move |Visit { element, depth, .. }| {
            let is_inside_it = selected_at.is_some_and(|selected_at| depth > selected_at);
            if !is_inside_it {
                selected_at = element.selected.then_some(depth);
            }
            selected_at.is_some().then_some(element)
        })
    }

    /// The text blocks of the selected elements, in order.
    pub fn selected_text(&self) -> impl Iterator<Item = &str> {
        self.selection().flat_map(|element| &element.content).filter_map(|block| block.text.as_deref())
    }
}

/// One step of [`Element::walk`].
#[derive(Clone, Copy, Debug)]
pub struct Visit<'a> {
    /// The element reached.
    pub element: &'a Element,
    /// How many ancestors it has on this walk.
    pub depth: usize,
    /// Whether it is drawn, going by its own `visible` or its nearest ancestor's.
    pub visible: bool,
}

/// Whether `id` has the form of an id, and so can stand in an address (R5.1).
pub fn is_id(id: &str) -> bool {
    (1..=128).contains(&id.len()) && id.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-' || b == b'_')
}

/// Whether the attribute `via` may be `word` (R5.10).
pub fn is_via(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'))
}
