//! JSON-RPC and the two eras of MCP (7.2, 7.4, 7.6), whatever carries them.

use crate::versioning;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json, value::RawValue};

/// The MCP revision that this protocol rests on.
pub(crate) const MODERN: &str = "2026-07-28";
/// The revisions that open with `initialize`, the newest first.
const OLDER: [&str; 4] = ["2025-11-25", "2025-06-18", NEEDS_BATCHES, "2024-11-05"];
const NEEDS_BATCHES: &str = "2025-03-26";
pub(crate) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub(crate) const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";

pub(crate) type Object = Map<String, Value>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Era {
    Modern,
    Older,
}

/// A JSON-RPC error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// Its number.
    pub code: i64,
    /// Its sentence.
    #[serde(default)]
    pub message: String,
    /// Its details, or null.
    #[serde(default, skip_serializing_if = "Value::is_null")]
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

    pub(crate) fn unknown_method() -> Self {
        Self::new(Self::UNKNOWN_METHOD, "this server has no such method")
    }

    /// The whole response. Its id is null when the request's could not be read.
    pub(crate) fn reply(&self, id: Option<&RawValue>) -> String {
        format!(r#"{{"jsonrpc":"2.0","id":{},"error":{}}}"#, id.map_or("null", RawValue::get), json!(self))
    }
}

/// A request or, with no id, a notification.
#[derive(Deserialize)]
pub(crate) struct Request {
    jsonrpc: String,
    /// Kept as it was written: an integer id may be of any size.
    #[serde(default, deserialize_with = "present")]
    pub id: Option<Box<RawValue>>,
    pub method: String,
    #[serde(default)]
    pub params: Value,
}

fn present<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Box<RawValue>>, D::Error> {
    Box::deserialize(from).map(Some)
}

impl Request {
    /// R7.12. A batch is not a request.
    pub fn parse(json: Vec<u8>) -> Result<Self, Failure> {
        let json: Box<RawValue> =
            versioning::from_json(json).map_err(|why| Failure::new(Failure::PARSE, format!("not JSON: {why}")))?;
        let is_id = |id: &str| id.starts_with('"') || id.bytes().all(|b| b.is_ascii_digit() || b == b'-');
        let well_formed = |request: &Self| {
            json.get().starts_with('{')
                && request.jsonrpc == "2.0"
                && request.id.as_ref().is_none_or(|id| is_id(id.get()))
                && (request.params.is_object() || request.params.is_null())
        };
        let expected = r#"not a request: expected one object with "jsonrpc": "2.0", a method, a string or integer id"#;
        let request = serde_json::from_str(json.get()).ok().filter(well_formed);
        request.ok_or_else(|| Failure::new(Failure::INVALID_REQUEST, expected))
    }

    pub fn meta(&self) -> &Value {
        &self.params["_meta"]
    }

    /// The revision that a modern request names, or `None` for an older client's (R7.13, R7.20).
    pub fn revision(&self, header: Option<&str>) -> Result<Option<&str>, Failure> {
        // rmcp puts the revision that it hopes for in the header of `initialize`.
        let older =
            header.is_none_or(|header| OLDER.contains(&header) || (header == MODERN && self.method == "initialize"));
        match self.meta().get(VERSION_KEY) {
            None if older => Ok(None),
            Some(Value::String(revision)) if self.meta()[CAPABILITIES_KEY].is_object() => Ok(Some(revision)),
            _ => {
                Err(Failure::new(Failure::INVALID_PARAMS, format!("_meta needs {VERSION_KEY} and {CAPABILITIES_KEY}")))
            }
        }
    }
}

impl Era {
    /// R7.15.
    pub fn of(revision: Option<&str>) -> Result<Self, Failure> {
        match revision {
            None => Ok(Self::Older),
            Some(MODERN) => Ok(Self::Modern),
            Some(requested) => Err(Failure {
                data: json!({ "supported": [MODERN], "requested": requested }),
                ..Failure::new(Failure::UNKNOWN_VERSION, "this server does not speak that revision of MCP")
            }),
        }
    }
}

/// What any MCP server says about itself.
pub(crate) struct Server {
    pub name: String,
    pub version: String,
    pub instructions: Option<&'static str>,
}

impl Server {
    /// Answers `server/discover`, `initialize` and `ping`. `capabilities` are in the modern form.
    pub fn handshake(&self, request: &Request, era: Era, mut capabilities: Value) -> Result<Value, Failure> {
        let mut result = match (request.method.as_str(), era) {
            ("ping", _) => return Ok(json!({})),
            ("server/discover", Era::Modern) => json!({ "supportedVersions": [MODERN] }),
            ("initialize", Era::Older) => {
                let asked = request.params["protocolVersion"].as_str();
                let agreed = asked.filter(|asked| OLDER.contains(asked) && *asked != NEEDS_BATCHES);
                if let Some(extensions) = capabilities.as_object_mut().and_then(|all| all.remove("extensions")) {
                    capabilities["experimental"] = extensions;
                }
                json!({ "protocolVersion": agreed.unwrap_or(OLDER[0]), "serverInfo": self.info() })
            }
            _ => return Err(Failure::unknown_method()),
        };
        result["capabilities"] = capabilities;
        if let Some(instructions) = self.instructions {
            result["instructions"] = instructions.into();
        }
        Ok(result)
    }

    fn info(&self) -> Value {
        json!({ "name": self.name, "version": self.version })
    }

    /// A whole response around the object `result`.
    pub fn reply(&self, request: &Request, era: Era, result: Value) -> String {
        self.begin_reply(request, era, result).trim_end_matches(',').to_owned() + "}}"
    }

    /// A response whose result is left open, for members that are JSON already and then `}}`.
    /// It adds what MCP asks of a modern result (R7.8).
    pub fn begin_reply(&self, request: &Request, era: Era, mut result: Value) -> String {
        if era == Era::Modern {
            result["resultType"] = "complete".into();
            result["_meta"]["io.modelcontextprotocol/serverInfo"] = self.info();
            if ["/discover", "/list", "/read"].iter().any(|cacheable| request.method.ends_with(cacheable)) {
                result["ttlMs"] = 0.into();
                result["cacheScope"] = "private".into();
            }
        }
        let id = request.id.as_deref().map_or("null", RawValue::get);
        let mut reply = format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}"#);
        reply.pop();
        if !reply.ends_with('{') {
            reply.push(',');
        }
        reply
    }

    /// A tool's response: `json` as structured content, and again as text.
    pub fn tool_reply(&self, request: &Request, era: Era, result: Value, json: &str) -> String {
        let (begun, text) = (self.begin_reply(request, era, result), Value::from(json));
        format!(r#"{begun}"content":[{{"type":"text","text":{text}}}],"structuredContent":{json}}}}}"#)
    }
}
