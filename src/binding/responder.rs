//! 7.2 to 7.7: the response to each request. Nothing here touches a socket.

use super::caller::{Caller, Callers};
use super::checks::Headers;
use super::elements::is_id;
use super::names::{CURRENT, EXTENSION, LISTEN, LOCATION};
use super::operations::{Answer, encode, watch::Watches};
use super::response::{Body, Response};
use super::rpc::{Era, Failure, MAX_REQUEST, Object, Request, ServerInfo, ToolResult, to_json};
use super::secret::random_hex;
use super::service::{Served, Service};
use super::{stream::Streams, versioning::PROTOCOL};
use serde_json::{Value, json};
use std::io::{self, Read};
use std::sync::Arc;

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
    pub(crate) instance: String,
    pub(crate) token: String,
    pub(crate) watches: Arc<Watches>,
    pub(super) callers: Arc<Callers>,
    info: ServerInfo,
    offers: Offers,
    service: Arc<dyn Service>,
    streams: Streams,
}

impl Responder {
    pub(crate) fn new(name: &str, version: &str, offers: Offers, service: Arc<dyn Service>) -> io::Result<Self> {
        Ok(Self {
            instance: random_hex::<8>()?, // R4.2
            token: random_hex::<32>()?,   // R7.3
            watches: Arc::default(),
            callers: Callers::new(),
            info: ServerInfo { name: name.into(), version: version.into(), instructions: None },
            offers,
            service,
            streams: Streams::default(),
        })
    }

    /// Ends every watch, and refuses all later requests.
    pub(crate) fn stop(&self) {
        self.callers.stop();
        self.watches.changed();
    }

    /// Answers one request. `body` is read only if the headers pass. Once the provider has stopped, a
    /// caller with the token gets 404.
    pub fn respond(&self, method: &str, headers: &[(&str, &str)], body: impl Read) -> Response {
        self.respond_to(&self.callers.without_connection(), method, Headers(headers), body)
    }

    /// The steps of 7.4, in order.
    pub(super) fn respond_to(&self, caller: &Caller, method: &str, headers: Headers, body: impl Read) -> Response {
        let body = match self.check_head(method, headers).and_then(|()| read_body(body, headers)) {
            Ok(body) => body,
            Err(status) => return Response::empty(status),
        };
        // R7.12
        let request = match Request::parse(body) {
            Ok(notification) if notification.id.is_none() => return Response::empty(202),
            Ok(request) => request,
            Err(reply) => return Response::new(400, Body::Json(reply)),
        };
        let refuse = |status, failure: Failure| Response::new(status, Body::Json(failure.reply(request.id.as_deref())));
        let era = match headers.check_against(&request) {
            Ok(era) => era,
            Err(failure) => return refuse(400, failure),
        };
        match self.dispatch(caller, &request, era) {
            Ok(body) => Response::new(200, body),
            Err(failure) => refuse(status_of(&failure, &request, era), failure),
        }
    }

    /// The checks that need no body. The error is an HTTP status.
    pub(super) fn check_head(&self, method: &str, headers: Headers) -> Result<(), u16> {
        headers.check_caller(&self.token)?;
        // R7.4: an app's own listener outlives the provider.
        if self.callers.provider_has_stopped() {
            return Err(404);
        }
        headers.check_method_and_length(method)
    }

    fn dispatch(&self, caller: &Caller, request: &Request, era: Era) -> Result<Body, Failure> {
        let (result, meta) = match request.method.as_str() {
            "resources/read" => return self.read(caller, request, era),
            "tools/call" if self.offers.tool => return self.call_tool(caller, request, era),
            // R7.22: an older client is offered no watch.
            LISTEN if self.offers.watch && era == Era::Modern => {
                let events = self.streams.open(request, caller, &self.service, &self.watches)?;
                return Ok(Body::Events(Box::new(events)));
            }
            LISTEN => return Err(Failure::new(Failure::UNKNOWN_METHOD, "this provider offers no watch")),
            "ping" | "server/discover" | "initialize" => {
                (self.info.handshake(request, era, self.capabilities(era))?, Object::new())
            }
            method if let Some(list) = self.list(method) => (list, Object::new()),
            method => self.service.other_method(caller, method, &request.params)?,
        };
        Ok(Body::Json(self.info.reply(request, era, result, meta)))
    }

    /// R7.5
    fn capabilities(&self, era: Era) -> Value {
        let mut capabilities = json!({ "resources": {}, "extensions": self.service.mcp_extensions() });
        capabilities["extensions"][EXTENSION] = json!({ "version": PROTOCOL });
        if self.offers.watch && era == Era::Modern {
            capabilities["resources"]["subscribe"] = true.into();
        }
        if self.offers.tool {
            capabilities["tools"] = json!({});
        }
        capabilities
    }

    /// R7.6: the result of `method`, if it is one of the lists.
    fn list(&self, method: &str) -> Option<Value> {
        match method {
            "resources/list" => Some(json!({ "resources": [{
                "uri": CURRENT,
                "name": "current",
                "title": "Current context",
                "description": "What is open, selected and in focus in this app at the moment of the read.",
                "mimeType": "application/json",
            }] })),
            "resources/templates/list" if self.offers.locate => Some(json!({ "resourceTemplates": [{
                "uriTemplate": format!("{LOCATION}{{id}}"),
                "name": "location",
                "title": "Location of an element",
                "description": "The place on screen of the element that has this id.",
                "mimeType": "application/json",
            }] })),
            "resources/templates/list" => Some(json!({ "resourceTemplates": [] })),
            "tools/list" if self.offers.tool => Some(json!({ "tools": [{
                "name": TOOL,
                "description": "Tells what is open, selected and in focus in this app at this moment.",
                "inputSchema": { "type": "object", "properties": {} },
                "annotations": { "readOnlyHint": true },
            }] })),
            _ => None,
        }
    }

    /// 7.3
    fn read(&self, caller: &Caller, request: &Request, era: Era) -> Result<Body, Failure> {
        let Some(uri) = request.params["uri"].as_str() else {
            return Err(Failure::new(Failure::INVALID_PARAMS, "resources/read needs a uri"));
        };
        match uri.strip_prefix(LOCATION) {
            None if uri == CURRENT => self.read_current(caller, request, era),
            Some(_) if !self.offers.locate => Err(unknown_resource(uri, era, "this app does not report positions")),
            Some(id) if is_id(id) => {
                let (location, meta) = self.service.locate(caller, request.meta(), id)?;
                let Some(location) = location else {
                    return Err(unknown_resource(uri, era, "the app never issued that id, or cannot place it"));
                };
                location.check(id).map_err(Failure::internal)?;
                Ok(Body::Json(self.info.reply(request, era, contents(uri, &to_json(&location)), meta)))
            }
            _ => Err(unknown_resource(uri, era, "this server has no such resource")),
        }
    }

    fn read_current(&self, caller: &Caller, request: &Request, era: Era) -> Result<Body, Failure> {
        let (answer, meta) = self.current(caller, request)?;
        let reply = self.info.reply(request, era, contents(CURRENT, ""), meta);
        let (before, after) = encode::around_root(&reply, &answer.fields_besides_root(&self.instance))
            .ok_or_else(|| Failure::internal("the answer cannot be encoded"))?;
        Ok(Body::Answer { before, answer, after })
    }

    /// R7.19
    fn call_tool(&self, caller: &Caller, request: &Request, era: Era) -> Result<Body, Failure> {
        if request.params["name"] != TOOL {
            return Err(Failure::new(Failure::INVALID_PARAMS, format!("the only tool is {TOOL}")));
        }
        let (answer, meta) = self.current(caller, request)?;
        let result = ToolResult::of(&answer.fields(&self.instance));
        Ok(Body::Json(self.info.reply(request, era, result, meta)))
    }

    /// The app's answer, if it may be sent.
    fn current(&self, caller: &Caller, request: &Request) -> Served<Answer> {
        let served = self.service.current(caller, request.meta());
        // A refusal by an extension, or a job that was abandoned, says nothing about the app's state.
        let is_of_the_app = !served.as_ref().is_err_and(|failure| failure.is_from_extension() || caller.is_gone());
        if self.offers.watch && is_of_the_app {
            // R4.8, R4.11: a watch measures changes from what the last read gave.
            self.watches.record_read(served.as_ref().ok().map(|(answer, _)| answer.clone()));
        }
        let (answer, meta) = served?;
        // R9.4
        if self.offers.helper && !answer.root().attributes.contains_key("via") {
            return Err(Failure::internal("a helper's root has the attribute via (R9.4)"));
        }
        Ok((answer, meta))
    }
}

/// The error is an HTTP status.
fn read_body(body: impl Read, headers: Headers) -> Result<Vec<u8>, u16> {
    let mut bytes = Vec::with_capacity(1024);
    body.take(MAX_REQUEST as u64 + 1).read_to_end(&mut bytes).or(Err(400u16))?;
    let declared: Option<usize> = headers.first("Content-Length").and_then(|length| length.parse().ok());
    if bytes.len() > MAX_REQUEST {
        // R7.11, for a body that comes in chunks.
        Err(413)
    } else if declared.is_some_and(|declared| bytes.len() < declared) {
        // tiny_http reads a body that was cut short without an error.
        Err(400)
    } else {
        Ok(bytes)
    }
}

/// The HTTP status that carries a JSON-RPC error.
fn status_of(failure: &Failure, request: &Request, era: Era) -> u16 {
    match failure.code {
        _ if era == Era::Older => 200,                              // R7.22
        Failure::UNKNOWN_METHOD => 404,                             // R7.16
        Failure::INVALID_PARAMS if request.method == LISTEN => 400, // R7.23
        _ => 200,                                                   // R7.17, R7.18
    }
}

/// R7.7
fn contents(uri: &str, text: &str) -> Value {
    json!({ "contents": [{ "uri": uri, "mimeType": "application/json", "text": text }] })
}

/// R7.17, and R7.22 for an older client.
fn unknown_resource(uri: &str, era: Era, message: &str) -> Failure {
    let code = if era == Era::Modern { Failure::INVALID_PARAMS } else { Failure::OLDER_UNKNOWN_RESOURCE };
    Failure { data: json!({ "uri": uri }), ..Failure::new(code, message) }
}
