//! What each request is answered with, sockets apart: 7.2 to 7.7, in the order of 7.4.

use super::response::{Response, encode};
use super::rpc::{self, Era, Failure, Object, Request};
use super::service::Service;
use super::{ACKNOWLEDGED, CURRENT, EXTENSION, LOCATION, MAX_BODY, UPDATED, same_secret};
use crate::operations::watch::{Event, Watches};
use crate::{Answer, elements::is_id, versioning::PROTOCOL};
use serde_json::{Value, json, value::RawValue};
use std::io::Read;
use std::sync::{Arc, Mutex, PoisonError};

/// The headers that the responder reads, besides `Origin` and `Content-Length`.
pub(super) const HEADERS: [&str; 4] = ["Authorization", "MCP-Protocol-Version", "Mcp-Method", "Mcp-Name"];
const TOOL: &str = "context_current";

/// The optional parts of the protocol that a provider offers.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Offers {
    pub locate: bool,
    pub watch: bool,
    pub tool: bool,
    pub helper: bool,
}

/// Answers the requests to a provider's endpoint. An app that has a listener of its own hands them
/// over before anything else sees them, as `examples/shared_listener.rs` does.
///
/// ```no_run
/// # use ambient_context::{Answer, Element, Provider, Role};
/// # let current = || Ok(Answer::new(Element::new("app", Role::Application))?);
/// let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
/// let provider = Provider::builder("Notes", "1.0").route(listener.local_addr()?, "/ambient").start(current)?;
/// # let (method, headers, body, connection) = ("POST", [], std::io::empty(), listener.accept()?.0);
/// // For each request whose path is /ambient:
/// provider.responder().respond(method, &headers, body).write_http(connection)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Responder {
    pub(crate) server: rpc::Server,
    pub(crate) instance: String,
    pub(crate) token: String,
    pub(crate) offers: Offers,
    pub(crate) service: Arc<dyn Service>,
    pub(crate) watches: Arc<Watches>,
    /// The last answer sent, and its text.
    pub(crate) encoded: Mutex<Option<(Answer, Arc<Vec<u8>>)>>,
}

pub(super) type Header<'a> = (&'a str, &'a str);

pub(super) fn values<'a>(headers: &'a [Header], name: &'a str) -> impl Iterator<Item = &'a str> {
    headers.iter().filter(move |(field, _)| field.eq_ignore_ascii_case(name)).map(|(_, value)| *value)
}

impl Responder {
    /// Answers one request. `body` is read only if the head has passed. Once the provider has stopped,
    /// a caller with the token gets 404.
    pub fn respond(&self, method: &str, headers: &[(&str, &str)], body: impl Read) -> Response {
        if let Err(status) = self.admit(headers).and_then(|()| Self::worth_reading(method, headers)) {
            return Response::empty(status);
        }
        let mut json = Vec::with_capacity(1024);
        match body.take(MAX_BODY as u64 + 1).read_to_end(&mut json) {
            Ok(length) if length > MAX_BODY => return Response::empty(413),
            Ok(_) => {}
            Err(_) => return Response::empty(400),
        }
        let request = match Request::parse(json) {
            Ok(request) if request.id.is_none() => return Response::empty(202),
            Ok(request) => request,
            Err(failure) => return Response::json(400, failure.reply(None)),
        };
        let refuse = |status, failure: Failure| Response::json(status, failure.reply(request.id.as_deref()));
        match era(&request, headers) {
            Err(failure) => refuse(400, failure),
            Ok(era) => self.dispatch(&request, era).unwrap_or_else(|failure| match failure.code {
                _ if era == Era::Older => refuse(200, failure),
                Failure::UNKNOWN_METHOD => refuse(404, failure),
                Failure::INVALID_PARAMS if request.method == "subscriptions/listen" => refuse(400, failure),
                _ => refuse(200, failure),
            }),
        }
    }

    /// R7.9 and R7.10: whether the caller is let in at all. The error is an HTTP status.
    pub(super) fn admit(&self, headers: &[Header]) -> Result<(), u16> {
        let credentials = values(headers, "Authorization").next().and_then(|value| value.split_once(' '));
        let is_ours = |(scheme, token): (&str, &str)| {
            scheme.eq_ignore_ascii_case("Bearer") && same_secret(token.trim_start(), &self.token)
        };
        if values(headers, "Origin").next().is_some() {
            Err(403)
        } else if !credentials.is_some_and(is_ours) {
            Err(401)
        } else if self.watches.ended() {
            Err(404)
        } else {
            Ok(())
        }
    }

    /// R7.11: whether the body is worth reading.
    pub(super) fn worth_reading(method: &str, headers: &[Header]) -> Result<(), u16> {
        if method != "POST" {
            Err(405)
        } else if values(headers, "Content-Length").any(|n| n.parse().is_ok_and(|n: f64| n > MAX_BODY as f64)) {
            Err(413)
        } else {
            Ok(())
        }
    }

    fn dispatch(&self, request: &Request, era: Era) -> Result<Response, Failure> {
        let result = match request.method.as_str() {
            "resources/read" => return self.read(request, era),
            "subscriptions/listen" if self.offers.watch && era == Era::Modern => return self.watch(request),
            "tools/call" if self.offers.tool => return self.call_tool(request, era),
            "resources/list" => json!({ "resources": [{
                "uri": CURRENT,
                "name": "current",
                "title": "Current context",
                "description": "What is open, selected and in focus in this app at the moment of the read.",
                "mimeType": "application/json",
            }] }),
            "resources/templates/list" if !self.offers.locate => json!({ "resourceTemplates": [] }),
            "resources/templates/list" => json!({ "resourceTemplates": [{
                "uriTemplate": format!("{LOCATION}{{id}}"),
                "name": "location",
                "title": "Location of an element",
                "description": "The place on screen of the element that has this id.",
                "mimeType": "application/json",
            }] }),
            "tools/list" if self.offers.tool => json!({ "tools": [{
                "name": TOOL,
                "description": "Tells what is open, selected and in focus in this app at this moment.",
                "inputSchema": { "type": "object", "properties": {} },
                "annotations": { "readOnlyHint": true },
            }] }),
            "ping" | "server/discover" | "initialize" => self.server.handshake(request, era, self.capabilities(era))?,
            method => self.service.call(method, &request.params)?,
        };
        Ok(Response::json(200, self.server.reply(request, era, result)))
    }

    /// 7.2.
    fn capabilities(&self, era: Era) -> Value {
        let mut capabilities = json!({ "resources": {}, "extensions": self.service.extensions() });
        capabilities["extensions"][EXTENSION] = json!({ "version": PROTOCOL });
        if self.offers.watch && era == Era::Modern {
            capabilities["resources"]["subscribe"] = true.into();
        }
        if self.offers.tool {
            capabilities["tools"] = json!({});
        }
        capabilities
    }

    /// 7.3.
    fn read(&self, request: &Request, era: Era) -> Result<Response, Failure> {
        let uri = request.params["uri"].as_str();
        let uri = uri.ok_or_else(|| Failure::new(Failure::INVALID_PARAMS, "resources/read needs a uri"))?;
        let unknown = |message| {
            let code = if era == Era::Modern { Failure::INVALID_PARAMS } else { Failure::OLDER_UNKNOWN_RESOURCE };
            Failure { data: json!({ "uri": uri }), ..Failure::new(code, message) }
        };
        let (text, meta, replaced) = match uri.strip_prefix(LOCATION) {
            None if uri == CURRENT => {
                let served = self.service.current(request.meta());
                let (answer, meta) = served.inspect_err(|failure| self.record_failure(failure))?;
                // Recorded even if it cannot be sent, since it is what a watch sees too.
                let replaced = self.watches.record_read(Some(answer.clone()));
                (self.text_of(&answer)?, meta, replaced)
            }
            Some(id) if self.offers.locate && is_id(id) => {
                let (location, meta) = self.service.locate(request.meta(), id)?;
                let location = location.ok_or_else(|| unknown("the app never issued that id, or cannot place it"))?;
                location.check(id).map_err(|rule| Failure::new(Failure::INTERNAL, rule))?;
                (encode(&location, 256)?, meta, None)
            }
            Some(_) if !self.offers.locate => return Err(unknown("this app does not report positions")),
            _ => return Err(unknown("this server has no such resource")),
        };
        let begun = self.server.begin_reply(request, era, result_with(meta));
        let before = format!(r#"{begun}"contents":[{{"uri":"{uri}","mimeType":"application/json","text":""#);
        Ok(Response::around(before, text, r#""}]}}"#, replaced))
    }

    /// A host that was told of the app's failure wants to hear of its recovery.
    fn record_failure(&self, failure: &Failure) {
        if failure.code == Failure::INTERNAL {
            self.watches.record_read(None);
        }
    }

    /// The answer as it travels, if it may be sent.
    fn text_of(&self, answer: &Answer) -> Result<Arc<Vec<u8>>, Failure> {
        if self.offers.helper && !answer.root().attributes.contains_key("via") {
            return Err(Failure::new(Failure::INTERNAL, "a helper's root has the attribute via (R9.4)"));
        }
        let cache = || self.encoded.lock().unwrap_or_else(PoisonError::into_inner);
        let likely_size = match &*cache() {
            Some((last, text)) if last.is(answer) => return Ok(text.clone()),
            last => last.as_ref().map_or(0, |(_, text)| text.len()),
        };
        let text = encode(&answer.of_instance(&self.instance), likely_size + 1024)?;
        *cache() = Some((answer.clone(), text.clone()));
        Ok(text)
    }

    /// 7.5.
    fn call_tool(&self, request: &Request, era: Era) -> Result<Response, Failure> {
        if request.params["name"] != TOOL {
            return Err(Failure::new(Failure::INVALID_PARAMS, format!("the only tool is {TOOL}")));
        }
        let (answer, meta) = self.service.current(request.meta())?;
        self.text_of(&answer)?; // for its checks
        let json = serde_json::to_string(&answer.of_instance(&self.instance));
        let json = json.map_err(|error| Failure::new(Failure::INTERNAL, error))?;
        Ok(Response::json(200, self.server.tool_reply(request, era, result_with(meta), &json)))
    }

    /// 7.7.
    fn watch(&self, request: &Request) -> Result<Response, Failure> {
        let asked = request.params["notifications"]["resourceSubscriptions"].as_array();
        if !asked.is_some_and(|uris| uris.iter().any(|uri| uri == CURRENT)) {
            return Err(Failure::new(Failure::INVALID_PARAMS, format!("a watch names {CURRENT}")));
        }
        let (service, meta) = (self.service.clone(), request.meta().clone());
        service.admit(&meta)?;
        let seen = |service: &dyn Service, meta: &Value| service.current(meta).ok().map(|(answer, _)| answer);
        let mut watch = self.watches.open(|| seen(&*service, &meta));

        let id = request.id.as_deref().map_or("null", RawValue::get);
        let tag = format!(r#""_meta":{{"io.modelcontextprotocol/subscriptionId":{id}}}"#);
        let event = |members: String| format!("data: {{\"jsonrpc\":\"2.0\",{members}}}\n\n");
        let notify = |method, param: String| event(format!(r#""method":"{method}","params":{{{tag},{param}}}"#));
        let first = notify(ACKNOWLEDGED, format!(r#""notifications":{{"resourceSubscriptions":["{CURRENT}"]}}"#));
        let notice = notify(UPDATED, format!(r#""uri":"{CURRENT}""#));
        let last = event(format!(r#""id":{id},"result":{{"resultType":"complete",{tag}}}"#));

        let between = std::iter::from_fn(move || {
            let admitted = || service.admit(&meta).is_ok();
            match watch.next(|| admitted().then(|| seen(&*service, &meta))).filter(|_| admitted())? {
                Event::Notice => Some(notice.clone()),
                Event::KeepAlive => Some(":\n\n".into()),
            }
        });
        Ok(Response::events([first].into_iter().chain(between).chain([last])))
    }
}

fn result_with(meta: Object) -> Value {
    Value::Object((!meta.is_empty()).then(|| ("_meta".into(), meta.into())).into_iter().collect())
}

/// R7.13 to R7.15, in that order.
fn era(request: &Request, headers: &[Header]) -> Result<Era, Failure> {
    let revision = request.revision(values(headers, "MCP-Protocol-Version").next())?;
    if revision.is_some() {
        let name = match request.method.as_str() {
            "resources/read" => request.params["uri"].as_str(),
            "tools/call" | "prompts/get" => request.params["name"].as_str(),
            _ => None,
        };
        for (header, body) in HEADERS[1..].iter().zip([revision, Some(&request.method), name]) {
            let Some(body) = body else { continue };
            let mirrors = |sent: &str| match sent.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
                Some(encoded) if *header == "Mcp-Name" => encoded == base64(body.as_bytes()),
                _ => sent == body,
            };
            if values(headers, header).next().is_none() || !values(headers, header).all(mirrors) {
                return Err(Failure::new(Failure::HEADER_MISMATCH, format!("{header} is missing or unlike the body")));
            }
        }
    }
    Era::of(revision)
}

fn base64(bytes: &[u8]) -> String {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let quartet = |chunk: &[u8]| {
        let bits = (0..3).fold(0, |bits, i| bits * 256 + usize::from(*chunk.get(i).unwrap_or(&0)));
        [0, 1, 2, 3].map(|i| if i <= chunk.len() { DIGITS[(bits >> (18 - 6 * i)) % 64] as char } else { '=' })
    };
    bytes.chunks(3).flat_map(quartet).collect()
}
