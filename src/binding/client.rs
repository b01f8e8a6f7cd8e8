//! A host's side of the wire: one request on one new connection, and the stream of a watch.

use super::elements::budget::any_value;
use super::lines::lines;
use super::names::{ACKNOWLEDGED, CAPABILITIES_KEY, CURRENT, LISTEN, MODERN, UPDATED, VERSION_KEY};
use super::operations::{MAX_ANSWER, one_line};
use super::rpc::{Failure, Object};
use super::versioning::{Malformed, from_json};
use serde::{Deserialize, de::DeserializeOwned, de::IgnoredAny};
use serde_json::{Value, json};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::{fmt, time::Duration};
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{NextTimeout, TcpConnector};
use ureq::{Agent, Body, config::Config, http::Uri};

/// R7.29: the largest answer, and room for the JSON-RPC around it.
const MAX_RESPONSE: usize = MAX_ANSWER + (64 << 10);
const MAX_WATCH_EVENT: usize = 64 << 10;

/// Why a request to a provider brought no result.
#[derive(Debug)]
#[non_exhaustive]
pub enum CallError {
    /// The deadline passed.
    Timeout,
    /// The response is larger than an answer may be.
    TooLarge,
    /// The connection failed.
    Connection(String),
    /// An HTTP status with no JSON-RPC in it, a redirect included.
    Status(u16),
    /// A JSON-RPC error. Its message has been made one harmless line.
    Failed(Failure),
    /// The response is not what the protocol says.
    Malformed(Malformed),
}

/// An endpoint that has just been checked, and what to add to `_meta`.
pub(crate) struct Target<'a> {
    pub url: &'a str,
    pub token: &'a str,
    pub meta: &'a Object,
}

/// A response or a notification.
#[derive(Deserialize)]
#[serde(expecting = "a JSON-RPC message")]
struct Message<T> {
    #[serde(default, deserialize_with = "any_value")]
    id: Value,
    method: Option<String>,
    result: Option<T>,
    error: Option<Failure>,
}

/// R7.27: by default ureq would take the token to a proxy, after a redirect, or to whoever holds the
/// port when a pooled connection has died.
///
/// A watch has no `timeout`. On loopback, its connection closes when the provider's process ends.
pub(crate) fn agent(timeout: Option<Duration>) -> Agent {
    let direct = Agent::config_builder().proxy(None).max_redirects(0).max_idle_connections(0);
    let config = direct.timeout_global(timeout).http_status_as_error(false);
    let config = config.input_buffer_size(64 << 10).output_buffer_size(8 << 10).build();
    Agent::with_parts(config, TcpConnector::default(), Loopback)
}

/// An endpoint is always on 127.0.0.1. ureq's own resolver would start a thread to find that out.
#[derive(Debug)]
struct Loopback;

impl Resolver for Loopback {
    fn resolve(&self, uri: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let mut addresses = self.empty();
        addresses.push(([127, 0, 0, 1], uri.port_u16().ok_or(ureq::Error::HostNotFound)?).into());
        Ok(addresses)
    }
}

impl Target<'_> {
    /// Reads a resource, and returns its text and the result's `_meta`.
    pub fn read(&self, uri: &str, timeout: Duration) -> Result<(String, Value), CallError> {
        #[derive(Deserialize)]
        struct ReadResult {
            contents: Vec<Entry>,
            #[serde(default, deserialize_with = "any_value")]
            _meta: Value,
        }
        #[derive(Deserialize)]
        struct Entry {
            uri: String,
            text: String,
        }
        let ReadResult { contents, _meta } = self.call("resources/read", json!({ "uri": uri }), timeout)?;
        let entry = contents.into_iter().find(|entry| entry.uri == uri);
        let entry = entry.ok_or_else(|| malformed("it has no entry for the address that was read"))?;
        Ok((entry.text, _meta))
    }

    /// Makes one request. `timeout` covers all of it.
    pub fn call<T: DeserializeOwned>(&self, method: &str, params: Value, timeout: Duration) -> Result<T, CallError> {
        if timeout.is_zero() {
            return Err(CallError::Timeout);
        }
        let (status, body) = self.post(&agent(Some(timeout)), method, params)?;
        // R7.28: the response may be one JSON object, or an event stream.
        let message = if is_stream(&body) { response_in_stream(body)? } else { response_in_body(status, body)? };
        self.outcome(message)
    }

    /// Opens a watch (7.7). Once the provider has acknowledged it, each item is a notice.
    pub fn listen(&self, agent: &Agent) -> Result<impl Iterator<Item = ()> + use<>, CallError> {
        let filter = json!({ "notifications": { "resourceSubscriptions": [CURRENT] } });
        let (status, body) = self.post(agent, LISTEN, filter)?;
        if !is_stream(&body) {
            self.outcome::<IgnoredAny>(response_in_body(status, body)?)?;
            return Err(malformed("a watch is an event stream"));
        }
        let mut events = events(BufReader::new(body.into_reader()), MAX_WATCH_EVENT);
        let first: Message<IgnoredAny> = parse(events.next().ok_or_else(|| malformed("its stream is empty"))??)?;
        if first.method.as_deref() != Some(ACKNOWLEDGED) {
            self.outcome(first)?;
            return Err(malformed("a watch begins with its acknowledgment"));
        }
        // Anything that is not a notification ends the watch.
        let methods = events.map_while(|event| parse::<IgnoredAny>(event.ok()?).ok()?.method);
        Ok(methods.filter(|method| method == UPDATED).map(|_| ()))
    }

    /// Sends one POST with MCP's headers (R7.26) to the unchanged endpoint (R7.2).
    fn post(&self, agent: &Agent, method: &str, mut params: Value) -> Result<(u16, Body), CallError> {
        let mut request = agent
            .post(self.url)
            .header("Authorization", format!("Bearer {}", self.token))
            .header("Content-Type", "application/json")
            .header("Accept", "application/json, text/event-stream")
            .header("MCP-Protocol-Version", MODERN)
            .header("Mcp-Method", method);
        if let Some(uri) = params["uri"].as_str() {
            request = request.header("Mcp-Name", uri);
        }
        for (name, value) in self.meta {
            params["_meta"][name] = value.clone();
        }
        params["_meta"][VERSION_KEY] = MODERN.into();
        params["_meta"][CAPABILITIES_KEY] = json!({});
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let response = request.send(body.to_string())?;
        match response.status().as_u16() {
            status @ (200 | 400 | 404 | 500) => Ok((status, response.into_body())),
            status => Err(CallError::Status(status)),
        }
    }

    fn outcome<T>(&self, message: Message<T>) -> Result<T, CallError> {
        match message {
            Message { error: Some(failure), .. } => Err(CallError::Failed(self.without_secrets(failure))),
            Message { result: Some(result), id, .. } if id == 1 => Ok(result),
            _ => Err(malformed("it is not the result of our request")),
        }
    }

    /// R9.5: a provider may echo the request, with the token and what an extension has put in `_meta`.
    fn without_secrets(&self, mut failure: Failure) -> Failure {
        let secrets = self.meta.values().filter_map(Value::as_str).chain([self.token]);
        for secret in secrets.filter(|secret| !secret.is_empty()) {
            failure.message = failure.message.replace(secret, "<redacted>");
            if failure.data.to_string().contains(secret) {
                failure.data = Value::Null;
            }
        }
        Failure { message: one_line(&failure.message, 400), ..failure }
    }
}

fn is_stream(body: &Body) -> bool {
    body.mime_type().is_some_and(|mime| mime.trim().eq_ignore_ascii_case("text/event-stream"))
}

fn parse<T: DeserializeOwned>(json: impl Into<Vec<u8>>) -> Result<Message<T>, CallError> {
    from_json(json).map_err(CallError::Malformed)
}

fn response_in_body<T: DeserializeOwned>(status: u16, body: Body) -> Result<Message<T>, CallError> {
    let declared = body.content_length().unwrap_or(0);
    if declared > MAX_RESPONSE as u64 {
        return Err(CallError::TooLarge);
    }
    let mut json = Vec::with_capacity(declared as usize + 1);
    if body.into_reader().take(MAX_RESPONSE as u64 + 1).read_to_end(&mut json)? > MAX_RESPONSE {
        return Err(CallError::TooLarge);
    }
    match parse(json) {
        Ok(message @ Message { error: Some(_), .. }) => Ok(message),
        _ if status != 200 => Err(CallError::Status(status)),
        parsed => parsed,
    }
}

/// Notifications may come before the response, but not without end.
fn response_in_stream<T: DeserializeOwned>(body: Body) -> Result<Message<T>, CallError> {
    let mut reader = BufReader::new(body.into_reader()).take(MAX_RESPONSE as u64 + 1);
    let mut response = None;
    for event in events(&mut reader, MAX_RESPONSE) {
        let message = parse(event?)?;
        if message.method.is_none() {
            response = Some(message);
            break;
        }
    }
    if reader.limit() == 0 {
        return Err(CallError::TooLarge);
    }
    response.ok_or_else(|| malformed("its stream ended without a result"))
}

/// The data of each server-sent event, of at most `limit` bytes.
fn events(from: impl BufRead, limit: usize) -> impl Iterator<Item = Result<String, CallError>> {
    let mut lines = lines(from, limit + "data: ".len());
    std::iter::from_fn(move || {
        let mut data = String::new();
        loop {
            let line = match lines.next()? {
                Ok(line) => line,
                Err(error) => return Some(Err(error.into())),
            };
            if let Some(more) = line.strip_prefix("data:") {
                data += more.trim_start();
            }
            if data.len() > limit {
                return Some(Err(CallError::TooLarge));
            }
            // An empty line ends an event.
            if line.is_empty() && !data.is_empty() {
                return Some(Ok(data));
            }
        }
    })
}

pub(crate) fn malformed(why: &str) -> CallError {
    CallError::Malformed(Malformed::new(why))
}

impl From<ureq::Error> for CallError {
    fn from(error: ureq::Error) -> Self {
        match error {
            ureq::Error::Timeout(_) => Self::Timeout,
            ureq::Error::Io(error) if error.kind() == ErrorKind::FileTooLarge => Self::TooLarge,
            ureq::Error::Io(error) => Self::Connection(error.to_string()),
            error => Self::Connection(one_line(&error.to_string(), 200)),
        }
    }
}

impl From<io::Error> for CallError {
    fn from(error: io::Error) -> Self {
        ureq::Error::from(error).into()
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Timeout => write!(f, "the provider did not answer within the time limit"),
            Self::TooLarge => write!(f, "the provider's answer is larger than the limit of 16 MiB"),
            Self::Connection(why) => write!(f, "the connection to the provider failed: {why}"),
            Self::Status(401) => write!(f, "the provider refused the descriptor's token (HTTP 401)"),
            Self::Status(status @ 300..=399) => {
                write!(f, "the provider redirects (HTTP {status}), and hosts do not follow")
            }
            Self::Status(status) => write!(f, "the provider answered HTTP {status}"),
            Self::Failed(Failure { code, message, .. }) => write!(f, "the provider says: {message} (error {code})"),
            Self::Malformed(why) => write!(f, "the provider's answer is malformed: {why}"),
        }
    }
}

impl std::error::Error for CallError {}
