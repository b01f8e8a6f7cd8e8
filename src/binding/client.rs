//! A host's side of the wire: one request on one new connection, and the stream of a watch.

use super::rpc::{CAPABILITIES_KEY, Failure, MODERN, Object, VERSION_KEY};
use super::{ACKNOWLEDGED, CURRENT, UPDATED, lines};
use crate::operations::{MAX_ANSWER, one_line};
use crate::versioning::{Malformed, from_json};
use serde::{Deserialize, de::DeserializeOwned, de::IgnoredAny};
use serde_json::{Value, json};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::{fmt, time::Duration};
use ureq::{Agent, Body, config::ConfigBuilder, typestate::AgentScope};

/// The largest answer, and room for the JSON-RPC around it.
const MAX_RESPONSE: usize = MAX_ANSWER + (64 << 10);
/// A provider writes to a watch at least every 15 s.
const MAX_SILENCE: Duration = Duration::from_secs(20);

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

#[derive(Deserialize)]
struct Message<T> {
    #[serde(default)]
    id: Value,
    method: Option<String>,
    result: Option<T>,
    error: Option<Failure>,
}

/// R7.27: by default ureq would take the token to a proxy, after a redirect, or to whoever holds
/// the port when a pooled connection has died.
fn config() -> ConfigBuilder<AgentScope> {
    let direct = Agent::config_builder().proxy(None).max_redirects(0).max_idle_connections(0);
    direct.http_status_as_error(false).input_buffer_size(64 << 10).output_buffer_size(8 << 10)
}

/// The agent for one watch. Shutting it down ends the watch.
pub(crate) fn watch_agent() -> Agent {
    config().timeout_per_read(Some(MAX_SILENCE)).build().into()
}

impl Target<'_> {
    /// Reads a resource, and returns its text and the result's `_meta`.
    pub fn read(&self, uri: &str, timeout: Duration) -> Result<(String, Value), CallError> {
        #[derive(Deserialize)]
        struct ReadResult {
            contents: Vec<Entry>,
            #[serde(default)]
            _meta: Value,
        }
        #[derive(Deserialize)]
        struct Entry {
            uri: String,
            text: String,
        }
        let ReadResult { contents, _meta } = self.call("resources/read", json!({ "uri": uri }), timeout)?;
        let entry = contents.into_iter().find(|entry| entry.uri == uri);
        Ok((entry.ok_or_else(|| malformed("it has no entry for the address that was read"))?.text, _meta))
    }

    /// Makes one request. `timeout` covers all of it.
    pub fn call<T: DeserializeOwned>(&self, method: &str, params: Value, timeout: Duration) -> Result<T, CallError> {
        if timeout.is_zero() {
            return Err(CallError::Timeout);
        }
        let agent = config().timeout_global(Some(timeout)).build().into();
        let (status, body) = self.post(&agent, method, params)?;
        if !is_stream(&body) {
            return self.single(status, body);
        }
        // Between a stream's start and its result there may be notifications, but not without end.
        let mut reader = BufReader::new(body.into_reader()).take(MAX_RESPONSE as u64 + 1);
        let response = events(&mut reader, MAX_RESPONSE).find(|m| !matches!(m, Ok(Message { method: Some(_), .. })));
        match response {
            _ if reader.limit() == 0 => Err(CallError::TooLarge),
            Some(message) => self.outcome(message?),
            None => Err(malformed("its stream ended without a result")),
        }
    }

    /// Opens a watch (7.7). Once the provider has acknowledged it, each item is a notice.
    pub fn listen(&self, agent: &Agent) -> Result<impl Iterator<Item = ()> + use<>, CallError> {
        let filter = json!({ "notifications": { "resourceSubscriptions": [CURRENT] } });
        let (status, body) = self.post(agent, "subscriptions/listen", filter)?;
        if !is_stream(&body) {
            return self.single::<IgnoredAny>(status, body).and(Err(malformed("a watch is an event stream")));
        }
        let mut messages = events::<IgnoredAny>(BufReader::new(body.into_reader()), 64 << 10);
        let first = messages.next().ok_or_else(|| malformed("its stream is empty"))??;
        if first.method.as_deref() != Some(ACKNOWLEDGED) {
            return self.outcome(first).and(Err(malformed("a watch begins with its acknowledgment")));
        }
        Ok(messages.map_while(|message| message.ok()?.method).filter(|method| method == UPDATED).map(drop))
    }

    /// R7.26.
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
        params["_meta"] = self.meta.clone().into();
        params["_meta"][VERSION_KEY] = MODERN.into();
        params["_meta"][CAPABILITIES_KEY] = json!({});
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let response = request.send(body.to_string())?;
        match response.status().as_u16() {
            status @ (200 | 400 | 404 | 500) => Ok((status, response.into_body())),
            status => Err(CallError::Status(status)),
        }
    }

    fn single<T: DeserializeOwned>(&self, status: u16, body: Body) -> Result<T, CallError> {
        let declared = body.content_length().unwrap_or(0);
        if declared > MAX_RESPONSE as u64 {
            return Err(CallError::TooLarge);
        }
        let mut json = Vec::with_capacity(declared as usize + 1);
        if body.into_reader().take(MAX_RESPONSE as u64 + 1).read_to_end(&mut json)? > MAX_RESPONSE {
            return Err(CallError::TooLarge);
        }
        match from_json(json) {
            Ok(message @ Message { error: Some(_), .. }) => self.outcome(message),
            _ if status != 200 => Err(CallError::Status(status)),
            message => self.outcome(message.map_err(CallError::Malformed)?),
        }
    }

    fn outcome<T>(&self, message: Message<T>) -> Result<T, CallError> {
        // A provider may echo the request, with the token and what an extension has put in `_meta`.
        let secrets = self.meta.values().filter_map(Value::as_str).chain([self.token]).filter(|s| !s.is_empty());
        match message {
            Message { error: Some(Failure { code, message, data }), .. } => {
                let data =
                    if secrets.clone().any(|secret| data.to_string().contains(secret)) { Value::Null } else { data };
                let message = one_line(&secrets.fold(message, |text, secret| text.replace(secret, "<redacted>")), 400);
                Err(CallError::Failed(Failure { code, message, data }))
            }
            Message { result: Some(result), id, .. } if id == 1 => Ok(result),
            _ => Err(malformed("it is not the result of our request")),
        }
    }
}

fn is_stream(body: &Body) -> bool {
    body.mime_type().is_some_and(|mime| mime.trim().eq_ignore_ascii_case("text/event-stream"))
}

/// The messages of a server-sent event stream, each of at most `limit` bytes.
fn events<T: DeserializeOwned>(
    from: impl BufRead,
    limit: usize,
) -> impl Iterator<Item = Result<Message<T>, CallError>> {
    let mut data = String::new();
    lines(from, limit + "data: ".len()).filter_map(move |line| {
        match line.as_deref().map(|line| (line, line.strip_prefix("data:").map(str::trim_start))) {
            Err(_) => return line.err().map(|error| Err(error.into())),
            Ok((_, Some(more))) if data.len() + more.len() > limit => return Some(Err(CallError::TooLarge)),
            Ok((_, Some(more))) => data += more,
            Ok(("", _)) if !data.is_empty() => {
                return Some(from_json(std::mem::take(&mut data)).map_err(CallError::Malformed));
            }
            Ok(_) => {}
        }
        None
    })
}

pub(crate) fn malformed(why: &str) -> CallError {
    CallError::Malformed(Malformed(why.into()))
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
