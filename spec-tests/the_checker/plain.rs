//! A provider in literal JSON that does what upstream's pages demand and no more, but for one fault.

use crate::support::*;
use serde_json::{Value, json};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

/// The user's content, which no report may show. It is also an id and the title.
pub const SECRET: &str = "harbour-secret";
pub const SUBSCRIPTION: &str = "/params/_meta/io.modelcontextprotocol~1subscriptionId";

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    None,
    /// In the document of this name, the value at this JSON pointer is another.
    Has(&'static str, &'static str, Value),
    /// It sends the second HTTP status in place of the first.
    Status(u16, u16),
    /// It sends the second error code in place of the first.
    Code(i64, i64),
    /// It leaves out the check of this name.
    Skips(&'static str),
    /// Each response has this header.
    Header(&'static str),
    RefusesOlderReads,
    NoticesInABurst,
    NoComments,
    /// It opens a stream that it does not declare.
    UndeclaredWatch,
    /// It refuses the watch with this id.
    RefusesWatch(u64),
    /// It sends the start of a response, and then a byte at a time for ever.
    Trickles,
}

impl Fault {
    /// The document, with the fault if it is in this one.
    fn apply(&self, name: &str, mut document: Value) -> Value {
        if let Self::Has(faulty, pointer, value) = self
            && *faulty == name
        {
            match document.pointer_mut(pointer) {
                Some(old) => *old = value.clone(),
                None => {
                    let (parent, field) = pointer.rsplit_once('/').unwrap();
                    document.pointer_mut(parent).unwrap()[field] = value.clone();
                }
            }
        }
        document
    }

    fn checks(&self, name: &'static str) -> bool {
        *self != Self::Skips(name)
    }
}

/// The provider, which has published its descriptor.
pub fn start(fault: &Fault) -> Mock {
    let its_fault = fault.clone();
    let mut mock = Mock::start(move |request, stream| {
        let _ = serve(&its_fault, request, stream);
    });
    mock.descriptor["endpoint"] = format!("http://127.0.0.1:{}/ambient", mock.port).into();
    mock.publish(|descriptor| *descriptor = fault.apply("descriptor", descriptor.take()));
    mock
}

fn serve(fault: &Fault, request: &Received, mut to: &TcpStream) -> std::io::Result<()> {
    if *fault == Fault::Trickles {
        to.write_all(b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n")?;
        return repeat(" ", to);
    }
    let (mut status, mut body) = match refusal(fault, &request.head) {
        Some(status) => (status, None),
        None => match outcome(fault, request) {
            Ok(Value::Null) => return stream(fault, &request.json["id"], to),
            Ok(result) => (200, Some(json!({ "jsonrpc": "2.0", "id": request.json["id"], "result": result }))),
            Err((status, code)) => {
                let error = json!({ "code": code, "message": SECRET });
                (status, Some(json!({ "jsonrpc": "2.0", "id": request.json["id"], "error": error })))
            }
        },
    };
    let mut headers = String::from("Content-Type: application/json; charset=utf-8\r\n");
    match (fault, &mut body) {
        (Fault::Status(right, wrong), _) if status == *right => status = *wrong,
        (Fault::Code(right, wrong), Some(body)) if body["error"]["code"] == *right => {
            body["error"]["code"] = json!(wrong)
        }
        (Fault::Header(header), _) => headers = format!("{header}\r\n{headers}"),
        _ => {}
    }
    let body = body.map_or(String::new(), |body| body.to_string());
    to.write_all(format!("HTTP/1.1 {status} X\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
}

fn refusal(fault: &Fault, head: &Head) -> Option<u16> {
    let credentials = format!("Bearer {}", example("descriptor")["token"].as_str().unwrap());
    let has_token = match head.header("Authorization") {
        Some(given) if !fault.checks("the token's end") => given.starts_with(&credentials),
        given => given == Some(&credentials),
    };
    if head.header("Origin").is_some() && fault.checks("Origin") {
        Some(403)
    } else if !has_token && fault.checks("the token") {
        Some(401)
    } else if !head.line.starts_with("POST ") {
        Some(405)
    } else {
        (head.length() > MAX_BODY).then_some(413)
    }
}

/// A result, null for a watch, or an HTTP status and an error code.
fn outcome(fault: &Fault, Received { head, json }: &Received) -> Result<Value, (u16, i64)> {
    let method = json["method"].as_str().ok_or((400, -32600))?;
    let (params, meta) = (&json["params"], &json["params"]["_meta"]);
    if meta.get(VERSION).is_none() && head.header("MCP-Protocol-Version") != Some("2026-07-28") {
        return older_outcome(fault, method, params);
    }
    if (meta.get(VERSION).is_none() || meta.get(CAPABILITIES).is_none()) && fault.checks("_meta") {
        return Err((400, -32602));
    }
    if head.header("MCP-Protocol-Version") != meta[VERSION].as_str()
        || head.header("Mcp-Method") != Some(method)
        || (head.header("Mcp-Name") != params["uri"].as_str().or(params["name"].as_str()) && fault.checks("Mcp-Name"))
    {
        return Err((400, -32020));
    }
    if meta[VERSION] != "2026-07-28" {
        return Err((400, -32022));
    }
    let result = match method {
        "server/discover" => json!({ "capabilities": {
            "resources": { "subscribe": *fault != Fault::UndeclaredWatch },
            "tools": matches!(fault, Fault::Has("tools/call", ..)).then(|| json!({})),
            "extensions": { EXTENSION: { "version": "0.2.4" } },
        } }),
        "resources/list" => {
            json!({ "resources": [{ "uri": CURRENT, "name": "current", "mimeType": "application/json" }] })
        }
        "resources/templates/list" => json!({ "resourceTemplates": [
            { "uriTemplate": "ambient://location/{id}", "name": "location", "mimeType": "application/json" },
        ] }),
        "resources/read" => {
            let text = resource(fault, params["uri"].as_str().unwrap()).ok_or((400, -32602))?.to_string();
            json!({ "contents": [{ "uri": params["uri"], "mimeType": "application/json", "text": text }] })
        }
        "tools/list" => json!({ "tools": [{ "name": "context_current", "inputSchema": { "type": "object" } }] }),
        "tools/call" => {
            let answer = resource(fault, CURRENT).unwrap();
            json!({ "structuredContent": answer, "content": [{ "type": "text", "text": answer.to_string() }] })
        }
        "subscriptions/listen" => {
            let uris = params["notifications"]["resourceSubscriptions"].as_array();
            if !uris.is_some_and(|uris| uris.contains(&json!(CURRENT))) && fault.checks("the filter") {
                return Err((400, -32602));
            }
            let is_full = matches!(fault, Fault::RefusesWatch(id) if json["id"] == *id);
            return if is_full { Err((503, -32603)) } else { Ok(Value::Null) };
        }
        _ => return Err((404, -32601)),
    };
    Ok(fault.apply(method, result))
}

/// It serves older clients only if its fault is there.
fn older_outcome(fault: &Fault, method: &str, params: &Value) -> Result<Value, (u16, i64)> {
    if !matches!(fault, Fault::Has("initialize", ..) | Fault::Code(-32002, _) | Fault::RefusesOlderReads) {
        return Err((200, -32601));
    }
    match method {
        "initialize" => {
            let capabilities = json!({ "resources": {}, "experimental": { EXTENSION: { "version": "0.2.4" } } });
            Ok(fault.apply(method, json!({ "protocolVersion": "2025-11-25", "capabilities": capabilities })))
        }
        "resources/read" if params["uri"] != CURRENT => Err((200, -32002)),
        "resources/read" if *fault == Fault::RefusesOlderReads => Err((400, -32602)),
        "resources/read" => Ok(json!({ "contents": [] })),
        _ => Err((200, -32601)),
    }
}

fn resource(fault: &Fault, uri: &str) -> Option<Value> {
    if uri == CURRENT {
        let selection =
            json!({ "id": "sel", "role": "Text", "selected": true, "content": [{ "type": "text", "text": SECRET }] });
        let root = json!({ "id": "app", "role": "Application", "children": [
            { "id": SECRET, "role": "Window", "focused": true, "hovered": true, "visible": true, "children": [selection] },
            { "id": "other", "role": "Window" },
        ] });
        let instance = &example("descriptor")["instance"];
        let answer = json!({ "protocol": "0.2.4", "instance": instance, "display": { "title": SECRET }, "root": root });
        return Some(fault.apply("answer", answer));
    }
    let id = uri.strip_prefix("ambient://location/").filter(|id| *id == SECRET || !fault.checks("the id"))?;
    let rects = json!([{ "x": 1, "y": 2, "w": -3, "h": 4 }]);
    Some(fault.apply("location", json!({ "id": id, "state": "visible", "rects": rects })))
}

/// The acknowledgment, a notice, and then comments. Each event's data takes several lines.
fn stream(fault: &Fault, id: &Value, mut to: &TcpStream) -> std::io::Result<()> {
    let [acknowledgment, notice] = ["watch-acknowledgment", "watch-notice"].map(|name| {
        let mut message = example(name);
        *message.pointer_mut(SUBSCRIPTION).unwrap() = id.clone();
        let data = format!("{:#}", fault.apply(name, message)).replace('\n', "\r\ndata:");
        format!("event: message\r\ndata: {data}\r\n\r\n")
    });
    let notices = notice.repeat(if *fault == Fault::NoticesInABurst { 200 } else { 1 });
    let head = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n";
    to.write_all(format!("{head}{acknowledgment}: hello\r\n{notices}").as_bytes())?;
    if *fault == Fault::NoComments {
        return to.read_exact(&mut [0]);
    }
    repeat(":\r\n", to)
}

/// Writes this again and again, until the peer leaves.
fn repeat(text: &str, mut to: &TcpStream) -> std::io::Result<()> {
    loop {
        std::thread::sleep(Duration::from_millis(10));
        to.write_all(text.as_bytes())?;
    }
}
