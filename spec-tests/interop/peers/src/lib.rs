//! The benchmark's documents as plain derived structs, the fastest way that serde offers.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::ops::Not;

#[derive(Clone, Serialize, Deserialize)]
pub struct Answer {
    pub protocol: String,
    pub instance: String,
    pub root: Element,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Element {
    pub id: String,
    role: Role,
    #[serde(skip_serializing_if = "Option::is_none")]
    subrole: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    #[serde(skip_serializing_if = "Not::not")]
    selected: bool,
    #[serde(skip_serializing_if = "Not::not")]
    focused: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    visible: Option<bool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    content: Vec<Block>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    attributes: Map<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<Element>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
enum Role {
    Application,
    List,
    Row,
    Text,
    Document,
    #[default]
    Group,
}

#[derive(Clone, Serialize, Deserialize)]
struct Block {
    r#type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<String>,
    #[serde(rename = "mimeType", skip_serializing_if = "Option::is_none")]
    mime_type: Option<String>,
}
