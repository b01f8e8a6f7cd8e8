//! An MCP client for the bridge. It holds every message that it gets to RB.1, RB.5, RB.6, RB.7 and RB.22.

use crate::support::*;
use serde_json::{Value, json};
use std::{path::Path, process::Command};

pub struct Mcp {
    pub child: Child,
    pub modern: bool,
    pub max_bytes: usize,
}

pub fn cancel(id: Value) -> Value {
    json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } })
}

impl Mcp {
    pub fn start(folder: &Path, flags: &[&str]) -> Self {
        Self::of(command(folder, &["mcp"]).args(flags))
    }

    pub fn of(command: &mut Command) -> Self {
        let budget = command.get_args().find_map(|flag| flag.to_str()?.strip_prefix("--max-bytes=")?.parse().ok());
        Self { child: Child::start(command), modern: true, max_bytes: budget.unwrap_or(30_000) }
    }

    /// One that may read the app Notes, and its binding to that.
    #[track_caller]
    pub fn allowed(folder: &Path) -> (Self, Value) {
        let mut mcp = Self::start(folder, &["--allow", "Notes"]);
        let binding = mcp.granted(json!({}));
        (mcp, binding)
    }

    pub fn send(&mut self, id: impl Into<Value>, method: &str, params: Value) {
        let older = json!({ "jsonrpc": "2.0", "method": method, "params": params });
        let mut message = if self.modern { request(method, params) } else { older };
        message["id"] = id.into();
        self.child.say(message);
    }

    #[track_caller]
    pub fn next(&self) -> Value {
        let line = self.child.line();
        assert!(line.split(|c: char| !c.is_ascii_hexdigit()).all(|run| run.len() < 64), "a token or ticket: {line}");
        assert!(!line.contains(['\u{85}', '\u{2028}', '\u{2029}']), "more than one line to some readers");
        serde_json::from_str(&line).unwrap()
    }

    /// A request's response, which has to be the next message.
    #[track_caller]
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send("next", method, params);
        let response = self.next();
        assert_eq!(response["id"], "next", "{response}");
        response
    }

    /// Starts a tool call, and does not wait for it.
    pub fn begin(&mut self, id: impl Into<Value>, tool: &str, arguments: Value) {
        self.send(id, "tools/call", json!({ "name": tool, "arguments": arguments }));
    }

    /// A tool's whole result.
    #[track_caller]
    pub fn result(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.ask("tools/call", json!({ "name": tool, "arguments": arguments }))["result"].take();
        let text = result["content"][0]["text"].as_str().unwrap();
        for length in [text.len(), result["structuredContent"].to_string().len()] {
            assert!(length <= self.max_bytes, "{length} bytes, over the budget of {}", self.max_bytes);
        }
        result
    }

    /// A tool's structured content, which for a refusal is `reason` and `message`.
    #[track_caller]
    pub fn tool(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.result(tool, arguments);
        let (content, text) = (&result["structuredContent"], result["content"][0]["text"].as_str().unwrap());
        assert_eq!(result["resultType"] == "complete", self.modern);
        assert_eq!(result["isError"] == true, content["reason"].is_string(), "{result}");
        match result["isError"] == true {
            true => assert!(content["message"] == text && text.contains(". ") && !text.contains("secret"), "{result}"),
            false => assert_eq!(serde_json::from_str::<Value>(text).unwrap(), *content),
        }
        content.clone()
    }

    #[track_caller]
    pub fn refused(&mut self, tool: &str, arguments: Value, reason: &str, words: &[&str]) {
        let refusal = self.tool(tool, arguments);
        assert_eq!(refusal["reason"], reason, "{refusal}");
        assert_says(refusal["message"].as_str().unwrap(), words);
    }

    /// The binding of a request that waits for the user.
    #[track_caller]
    pub fn pending(&mut self, mut wanted: Value) -> Value {
        wanted["wait_seconds"] = 0.into();
        let mut result = self.tool("request_access", wanted);
        assert_eq!(result["state"], "pending", "{result}");
        result["binding"].take()
    }

    /// The binding of a request that is granted.
    #[track_caller]
    pub fn granted(&mut self, wanted: Value) -> Value {
        let mut result = self.tool("request_access", wanted);
        assert_eq!(result["state"], "granted", "{result}");
        result["binding"].take()
    }

    /// Asks, has the user `approve`, and returns the binding.
    #[track_caller]
    pub fn admitted<T>(&mut self, wanted: Value, approve: impl FnOnce() -> T) -> Value {
        let binding = self.pending(wanted.clone());
        approve();
        assert_eq!(self.granted(wanted), binding);
        binding
    }

    #[track_caller]
    pub fn current(&mut self, binding: &Value) -> Value {
        self.tool("context_current", json!({ "binding": binding }))
    }

    /// The selected text that a binding gives, or the reason why it gives none.
    #[track_caller]
    pub fn read(&mut self, binding: &Value) -> String {
        self.selection(json!({ "binding": binding }))
    }

    /// The same for any arguments of `context_current`.
    #[track_caller]
    pub fn selection(&mut self, arguments: Value) -> String {
        let result = self.tool("context_current", arguments);
        let selection = all_elements(&result["current"]["root"]).into_iter().find(|e| e["selected"] == true);
        selection.map_or(&result["reason"], |selection| &selection["content"][0]["text"]).as_str().unwrap().into()
    }

    /// The instance of the app with this pid.
    #[track_caller]
    pub fn instance(&mut self, pid: u32) -> Value {
        let status = self.tool("status", json!({}));
        status["apps"].as_array().unwrap().iter().find(|app| app["pid"] == pid).unwrap()["instance"].clone()
    }
}
