//! 4.1 and 4.5: the answer to `current`, as a host receives it.

use super::display::{self, Display};
use super::elements::{Element, Received, budget::or_absent};
use super::versioning::{self, Malformed};
use serde::{Deserialize, de::DeserializeOwned};

/// An answer as it was received, and read with tolerance.
///
/// ```
/// let json = r#"{"protocol":"0.2.9","instance":"k3","root":{"id":"app","role":"Application"},"display":7}"#;
/// let current = ambient_context::Current::from_json(json.into())?;
/// assert_eq!((current.root.id.as_str(), current.display), ("app", None));
/// # Ok::<(), ambient_context::versioning::Malformed>(())
/// ```
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Fields<Element>")]
pub struct Current {
    /// The version that the provider speaks.
    pub protocol: String,
    /// The run of the provider that gave it.
    pub instance: String,
    /// The app, with all that it reports inside.
    pub root: Element,
    /// The app's words for it, safe to draw.
    pub display: Option<Display>,
    /// The app says that it is likely private. `false` says nothing.
    pub sensitive: bool,
    json: String,
}

/// `Root` is [`Received`] to apply the limit on memory, or [`Element`] not to.
#[derive(Deserialize)]
#[serde(expecting = "an answer")]
struct Fields<Root> {
    protocol: String,
    instance: String,
    root: Root,
    #[serde(default, deserialize_with = "display::received")]
    display: Option<Display>,
    /// R4.14: any value but `true` is read as absent.
    #[serde(default, deserialize_with = "or_absent")]
    sensitive: bool,
}

impl Current {
    /// Reads an answer that was saved, however many objects it has.
    pub fn from_json(json: String) -> Result<Self, Malformed> {
        Self::parse::<Element>(json)
    }

    /// Reads an answer from a provider, within the limit on memory (R5.16).
    pub(crate) fn from_provider(json: String) -> Result<Self, Malformed> {
        Self::parse::<Received>(json)
    }

    fn parse<Root: DeserializeOwned + Into<Element>>(mut json: String) -> Result<Self, Malformed> {
        versioning::repair(&mut json);
        let fields: Fields<Root> = serde_json::from_str(&json)?;
        // In JSON that has parsed, a line break can only stand between values.
        if json.contains('\n') || json.contains('\r') {
            json.retain(|c| c != '\n' && c != '\r');
        }
        Ok(Self { json, ..fields.into() })
    }

    /// The answer in the provider's own words, unknown fields included, on one line.
    pub fn json(&self) -> &str {
        &self.json
    }
}

impl<Root: Into<Element>> From<Fields<Root>> for Current {
    fn from(Fields { protocol, instance, root, display, sensitive }: Fields<Root>) -> Self {
        Self { protocol, instance, root: root.into(), display, sensitive, json: String::new() }
    }
}
