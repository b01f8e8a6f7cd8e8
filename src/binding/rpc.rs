//! JSON-RPC and the two eras of MCP (7.2, 7.4, 7.6), whatever carries them.

use super::elements::budget::any_value;
use super::names::{CAPABILITIES_KEY, MODERN, VERSION_KEY};
use super::versioning::{self, Malformed};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json, value::RawValue};
use std::collections::HashMap;

/// The most bytes that a request may have.
pub(crate) const MAX_REQUEST: usize = 1 << 20;
/// The revisions that open with `initialize`, the newest first.
const OLDER: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

pub(crate) type Object = Map<String, Value>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Era {
    /// MCP 2026-07-28.
    Modern,
    /// A revision that opens with `initialize` (7.6).
    Older,
}

/// A JSON-RPC error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// The JSON-RPC error code.
    pub code: i64,
    /// The error message.
    #[serde(default)]
    pub message: String,
    /// Further details, or null.
    #[serde(default, deserialize_with = "any_value", skip_serializing_if = "Value::is_null")]
    pub data: Value,
}

impl Failure {
    pub(crate) const PARSE: i64 = -32700;
    pub(crate) const INVALID_REQUEST: i64 = -32600;
    pub(crate) const UNKNOWN_METHOD: i64 = -32601;
    pub(crate) const INVALID_PARAMS: i64 = -32602;
    pub(crate) const INTERNAL: i64 = -32603;
    pub(crate) const OLDER_UNKNOWN_RESOURCE: i64 = -32002;
    pub(crate) const HEADER_MISMATCH: i64 = -32020;
    pub(crate) const UNKNOWN_VERSION: i64 = -32022;

    pub(crate) fn new(code: i64, message: impl ToString) -> Self {
        Self { code, message: message.to_string(), data: Value::Null }
    }

    pub(crate) fn internal(message: impl ToString) -> Self {
        Self::new(Self::INTERNAL, message)
    }

    pub(crate) fn unknown_method() -> Self {
        Self::new(Self::UNKNOWN_METHOD, "this server has no such method")
    }

    /// Whether the code is an extension's own, outside the range that JSON-RPC reserves.
    pub(crate) fn is_from_extension(&self) -> bool {
        !(-32768..=-32000).contains(&self.code)
    }

    /// The whole response. R7.12: it has no id if the request's could not be read.
    pub(crate) fn reply(&self, id: Option<&RawValue>) -> String {
        #[derive(Serialize)]
        struct Reply<'a> {
            jsonrpc: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            id: Option<&'a RawValue>,
            error: &'a Failure,
        }
        to_json(&Reply { jsonrpc: "2.0", id, error: self })
    }
}

/// A request or, with no id, a notification.
#[derive(Deserialize)]
pub(crate) struct Request {
    jsonrpc: String,
    /// Kept as it was written: an integer id may be of any size.
    #[serde(default, deserialize_with = "even_if_null")]
    pub id: Option<Box<RawValue>>,
    pub method: String,
    #[serde(default, deserialize_with = "any_value")]
    pub params: Value,
}

/// `"id": null` is a malformed request, not a notification.
fn even_if_null<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Box<RawValue>>, D::Error> {
    Box::deserialize(from).map(Some)
}

impl Request {
    /// R7.12: tells what is not JSON from what is not a request. The error is the whole response.
    pub fn parse(json: Vec<u8>) -> Result<Self, String> {
        let json: Box<RawValue> = versioning::from_json(json)
            .map_err(|why| Failure::new(Failure::PARSE, format!("not JSON: {why}")).reply(None))?;
        Self::from_json(json.get()).map_err(|why| {
            let failure = Failure::new(Failure::INVALID_REQUEST, format!("not a request: {why}"));
            failure.reply(id_in(json.get()))
        })
    }

    fn from_json(json: &str) -> Result<Self, String> {
        if !json.starts_with('{') {
            return Err("expected one object, and no batch".into());
        }
        let request: Self = serde_json::from_str(json).map_err(|error| Malformed::from(error).to_string())?;
        if request.jsonrpc != "2.0" {
            Err(r#"expected "jsonrpc": "2.0""#.into())
        } else if request.id.as_ref().is_some_and(|id| !is_id(id)) {
            Err("an id is a string or an integer".into())
        } else if !request.params.is_object() && !request.params.is_null() {
            Err("params is an object".into())
        } else {
            Ok(request)
        }
    }

    pub fn meta(&self) -> &Value {
        &self.params["_meta"]
    }

    /// The revision that a modern request names, or `None` for an older client's. `header` is the value
    /// of `MCP-Protocol-Version`.
    pub fn revision(&self, header: Option<&str>) -> Result<Option<&str>, Failure> {
        let header_is_older = match header {
            None => true,
            // rmcp puts the revision that it hopes for in the header of `initialize`.
            Some(MODERN) => self.method == "initialize",
            Some(header) => OLDER.contains(&header),
        };
        match self.meta().get(VERSION_KEY) {
            // R7.20
            None if header_is_older => Ok(None),
            Some(Value::String(revision)) if self.meta()[CAPABILITIES_KEY].is_object() => Ok(Some(revision)),
            // R7.13
            _ => {
                Err(Failure::new(Failure::INVALID_PARAMS, format!("_meta needs {VERSION_KEY} and {CAPABILITIES_KEY}")))
            }
        }
    }

    /// The whole response, with `result` as it is.
    pub fn reply(&self, result: impl Serialize) -> String {
        #[derive(Serialize)]
        struct Reply<'a, T> {
            jsonrpc: &'a str,
            id: Option<&'a RawValue>,
            result: T,
        }
        to_json(&Reply { jsonrpc: "2.0", id: self.id.as_deref(), result })
    }
}

fn is_id(id: &RawValue) -> bool {
    id.get().starts_with('"') || id.get().bytes().all(|b| b.is_ascii_digit() || b == b'-')
}

/// The id of a message that is no valid request, if it has one. Its sender may be waiting for that id.
fn id_in(json: &str) -> Option<&RawValue> {
    let fields: HashMap<String, &RawValue> = serde_json::from_str(json).ok()?;
    fields.get("id").copied().filter(|id| is_id(id))
}

impl Era {
    pub fn of(revision: Option<&str>) -> Result<Self, Failure> {
        match revision {
            None => Ok(Self::Older),
            Some(MODERN) => Ok(Self::Modern),
            // R7.15
            Some(requested) => Err(Failure {
                data: json!({ "supported": [MODERN], "requested": requested }),
                ..Failure::new(Failure::UNKNOWN_VERSION, "this server does not speak that revision of MCP")
            }),
        }
    }
}

/// What any MCP server says about itself.
pub(crate) struct ServerInfo {
    pub name: String,
    pub version: String,
    pub instructions: Option<&'static str>,
}

impl ServerInfo {
    /// Answers `server/discover`, `initialize` and `ping`. `capabilities` are in the modern form.
    pub fn handshake(&self, request: &Request, era: Era, mut capabilities: Value) -> Result<Value, Failure> {
        let mut result = match (request.method.as_str(), era) {
            ("ping", _) => return Ok(json!({})),
            ("server/discover", Era::Modern) => json!({ "supportedVersions": [MODERN] }),
            // R7.21
            ("initialize", Era::Older) => {
                if let Some(extensions) = capabilities.as_object_mut().and_then(|all| all.remove("extensions")) {
                    capabilities["experimental"] = extensions;
                }
                let agreed = match request.params["protocolVersion"].as_str() {
                    // That revision needs batches. Its clients know the one before it too.
                    Some("2025-03-26") => "2024-11-05",
                    Some(asked) if OLDER.contains(&asked) => asked,
                    _ => OLDER[0],
                };
                json!({ "protocolVersion": agreed, "serverInfo": self.name_and_version() })
            }
            _ => return Err(Failure::unknown_method()),
        };
        result["capabilities"] = capabilities;
        if let Some(instructions) = self.instructions {
            result["instructions"] = instructions.into();
        }
        Ok(result)
    }

    fn name_and_version(&self) -> Value {
        json!({ "name": self.name, "version": self.version })
    }

    /// The whole response. Its result has the fields of `body`, `meta` as its `_meta`, and what MCP asks
    /// of every modern result (R7.8).
    pub fn reply(&self, request: &Request, era: Era, body: impl Serialize, meta: Object) -> String {
        #[derive(Serialize)]
        struct Joined<T> {
            #[serde(flatten)]
            common: Value,
            #[serde(flatten)]
            body: T,
        }
        let mut common = if meta.is_empty() { json!({}) } else { json!({ "_meta": meta }) };
        if era == Era::Modern {
            common["resultType"] = "complete".into();
            common["_meta"]["io.modelcontextprotocol/serverInfo"] = self.name_and_version();
            if ["/discover", "/list", "/read"].iter().any(|cacheable| request.method.ends_with(cacheable)) {
                common["ttlMs"] = 0.into();
                common["cacheScope"] = "private".into();
            }
        }
        request.reply(Joined { common, body })
    }
}

/// The result of `tools/call`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ToolResult {
    pub content: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub structured_content: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_error: bool,
}

impl ToolResult {
    /// `content` as structured content, and again as a text block.
    pub fn of(content: &impl Serialize) -> Self {
        let structured_content = serde_json::value::to_raw_value(content).ok();
        let text = json!({ "type": "text", "text": structured_content.as_deref().map(RawValue::get) });
        Self { content: vec![text], structured_content, is_error: false }
    }
}

/// serde_json fails only for a map whose keys are not strings, and we have none.
pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}
