//! 5.5: content, which is MCP's blocks unchanged.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// One block of an element's content.
///
/// ```
/// use ambient_context::elements::Block;
///
/// let link = Block::resource_link("file:///notes/plan.md", "plan.md").with("size", 2048);
/// assert_eq!(link.fields["name"], "plan.md");
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Block {
    /// Decides which fields the block needs.
    pub r#type: BlockType,
    /// The text of a text block.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Every other field, under its MCP name.
    #[serde(flatten)]
    pub fields: Map<String, Value>,
}

/// The types of block that MCP 2026-07-28 has.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlockType {
    Text,
    Image,
    Audio,
    ResourceLink,
    Resource,
    /// Never sent, and skipped when received.
    #[default]
    #[serde(other)]
    Unknown,
}

impl Block {
    /// Selected text, or a short description.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..Self::empty(BlockType::Text) }
    }

    /// A small picture.
    pub fn image(base64: &str, mime_type: &str) -> Self {
        Self::empty(BlockType::Image).with("data", base64).with("mimeType", mime_type)
    }

    /// A short sound.
    pub fn audio(base64: &str, mime_type: &str) -> Self {
        Self { r#type: BlockType::Audio, ..Self::image(base64, mime_type) }
    }

    /// A pointer to something too large to send.
    pub fn resource_link(uri: &str, name: &str) -> Self {
        Self::empty(BlockType::ResourceLink).with("uri", uri).with("name", name)
    }

    /// A whole text, embedded.
    pub fn text_resource(uri: &str, text: &str) -> Self {
        Self::empty(BlockType::Resource).with("resource", json!({ "uri": uri, "text": text }))
    }

    /// A whole binary file, embedded.
    pub fn blob_resource(uri: &str, base64: &str) -> Self {
        Self::empty(BlockType::Resource).with("resource", json!({ "uri": uri, "blob": base64 }))
    }

    /// Sets one of MCP's optional fields, such as `annotations`.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.fields.insert(name.into(), value.into());
        self
    }

    pub(super) fn empty(r#type: BlockType) -> Self {
        Self { r#type, text: None, fields: Map::new() }
    }

    /// Whether it has what its type requires (R5.9), and has no field twice.
    pub(super) fn is_complete(&self) -> bool {
        let field = |name| self.fields.get(name).unwrap_or(&Value::Null);
        let embedded = |name| field("resource")[name].is_string();
        let complete = match self.r#type {
            BlockType::Text => self.text.is_some(),
            BlockType::Image | BlockType::Audio => field("data").is_string() && field("mimeType").is_string(),
            BlockType::ResourceLink => field("uri").is_string() && field("name").is_string(),
            BlockType::Resource => embedded("uri") && (embedded("text") || embedded("blob")),
            BlockType::Unknown => false,
        };
        complete && !self.fields.contains_key("type") && !self.fields.contains_key("text")
    }
}
