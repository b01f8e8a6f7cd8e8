//! Raw HTTP responses to a read of `current`, for testing our host.

use super::{CURRENT, Mock, example};
use ambient_context::{NoContext, Reading};
use serde_json::{Value, json};
use std::io::Write;

pub const JSON: &str = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n";
pub const STREAM: &str = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n";

/// The least that a provider can say to a host's read.
pub fn result() -> Value {
    let contents = json!([{ "uri": CURRENT, "text": example("answer").to_string() }]);
    json!({ "jsonrpc": "2.0", "id": 1, "result": { "contents": contents } })
}

pub fn sized(head: &str, body: impl ToString) -> String {
    let body = body.to_string();
    format!("{head}Content-Length: {}\r\n\r\n{body}", body.len())
}

pub fn chunked(head: &str, body: &str) -> String {
    let chunk = |bytes| format!("{:x}\r\n{}\r\n", <[u8]>::len(bytes), str::from_utf8(bytes).unwrap());
    let chunks: String = body.as_bytes().chunks(body.len() / 5).map(chunk).collect();
    format!("{head}Transfer-Encoding: chunked\r\n\r\n{chunks}0\r\n\r\n")
}

/// What our host makes of these bytes, after which the connection closes.
pub fn given(response: String) -> Result<Reading, NoContext> {
    Mock::start(move |_, mut stream| _ = stream.write_all(response.as_bytes())).read()
}
