//! 4.1 and 4.5: the answer to `current`, as a provider sends it and as a host receives it.

use super::display::{self, Display};
use super::elements::{Element, TreeError, or_absent};
use super::versioning::{self, Malformed, PROTOCOL};
use serde::{Deserialize, Serialize};
use std::{ops::Not, sync::Arc};

/// The most bytes that an answer may take as it travels, inside a JSON string.
pub const MAX_ANSWER: usize = 16 << 20;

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
#[derive(Clone, Debug)]
pub struct Answer {
    root: Arc<Element>,
    display: Option<Display>,
    sensitive: bool,
}

impl Answer {
    /// Checks the tree. The error names the element and the rule.
    pub fn new(root: Element) -> Result<Self, TreeError> {
        Ok(Self { root: Arc::new(root.into_checked()?), display: None, sensitive: false })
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

    /// The answer on the wire: these fields and no others (R4.1).
    pub(crate) fn of_instance<'a>(&'a self, instance: &'a str) -> impl Serialize {
        #[derive(Serialize)]
        struct Wire<'a> {
            protocol: &'a str,
            instance: &'a str,
            #[serde(skip_serializing_if = "Not::not")]
            sensitive: bool,
            #[serde(skip_serializing_if = "Option::is_none")]
            display: &'a Option<Display>,
            root: &'a Element,
        }
        Wire { protocol: PROTOCOL, instance, sensitive: self.sensitive, display: &self.display, root: &self.root }
    }

    /// Whether this is a clone of `other`.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.root, &other.root) && self.same_but_for_hover(other)
    }

    /// Whether a watch has nothing to tell about going from `other` to this (R4.10).
    pub(crate) fn same_but_for_hover(&self, other: &Self) -> bool {
        fn same(a: &Element, b: &Element) -> bool {
            let Element {
                id,
                role,
                subrole,
                title,
                url,
                selected,
                focused,
                hovered: _,
                visible,
                content,
                attributes,
                children,
            } = a;
            (id, role, subrole, title, url) == (&b.id, &b.role, &b.subrole, &b.title, &b.url)
                && (selected, focused, visible) == (&b.selected, &b.focused, &b.visible)
                && (content, attributes, children.len()) == (&b.content, &b.attributes, b.children.len())
                && children.iter().zip(&b.children).all(|(a, b)| same(a, b))
        }
        (&self.display, self.sensitive) == (&other.display, other.sensitive)
            && (Arc::ptr_eq(&self.root, &other.root) || same(&self.root, &other.root))
    }
}

/// An answer as it was received, and read with tolerance.
///
/// ```
/// let json = r#"{"protocol":"0.2.9","instance":"k3","root":{"id":"app","role":"Application"},"display":7}"#;
/// let current = ambient_context::Current::from_json(json.into())?;
/// assert_eq!((current.root.id.as_str(), current.display), ("app", None));
/// # Ok::<(), ambient_context::versioning::Malformed>(())
/// ```
#[derive(Clone, Debug, Deserialize)]
pub struct Current {
    /// The version that the provider speaks.
    pub protocol: String,
    /// The run of the provider that gave it.
    pub instance: String,
    /// The app, with all that it reports inside.
    pub root: Element,
    /// The app's words for it, safe to draw.
    #[serde(default, deserialize_with = "display::received")]
    pub display: Option<Display>,
    /// The app says that it is likely private. `false` says nothing.
    #[serde(default, deserialize_with = "or_absent")]
    pub sensitive: bool,
    #[serde(skip)]
    json: String,
}

impl Current {
    /// Reads an answer.
    pub fn from_json(mut json: String) -> Result<Self, Malformed> {
        versioning::mend(&mut json);
        let current = serde_json::from_str(&json)?;
        // In JSON that has parsed, a line break can only stand between values.
        if json.contains('\n') || json.contains('\r') {
            json.retain(|c| c != '\n' && c != '\r');
        }
        Ok(Self { json, ..current })
    }

    /// The answer in the provider's own words, unknown fields included, on one line.
    pub fn json(&self) -> &str {
        &self.json
    }
}
