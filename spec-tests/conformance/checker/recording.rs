//! Opens four watches and writes down what they say, for the checks in `s07_watch.rs` to judge.

use super::*;
use std::io::ErrorKind;
use std::time::Instant;

/// A flood of messages ends the recording here.
const MAX_MESSAGES: usize = 1000;
/// A comment that comes this soon after the acknowledgment is a greeting, and does not show a keep-alive.
const GREETING: Duration = Duration::from_millis(50);

/// One event of a stream. It arrived between the two moments.
pub struct Message {
    /// Null if the event's data is not JSON.
    pub json: Value,
    pub earliest: Instant,
    pub latest: Instant,
}

pub struct Recording {
    /// The id of the request that opened the watch.
    pub id: Value,
    pub messages: Vec<Message>,
    pub saw_comment: bool,
    /// The longest time in which it certainly sent nothing.
    pub longest_silence: Duration,
    /// Whether the provider ended it.
    pub ended: bool,
}

impl Recording {
    /// The messages between the acknowledgment and the request's result.
    pub fn notices(&self) -> impl Iterator<Item = &Message> {
        self.messages.iter().skip(1).filter(|message| !is_ending(&message.json))
    }

    fn has_all_that_is_awaited(&self, plan: Plan) -> bool {
        (self.saw_comment || !plan.await_comment) && self.notices().count() >= plan.await_notices
    }
}

pub fn is_ending(message: &Value) -> bool {
    message.get("method").is_none() && message.get("id").is_some()
}

/// The second has a string for its id, and asks for more than a provider may agree to.
pub fn record_four(target: &Target) -> Vec<Checked<Recording>> {
    let mut requests = [json!(1), json!("watch \"two\""), json!(3), json!(4)].map(|id| {
        let mut request = watch_request();
        request["id"] = id;
        request
    });
    requests[1]["params"]["notifications"] = json!({
        "resourceSubscriptions": ["ambient://location/app", CURRENT],
        "resourcesListChanged": true,
        "toolsListChanged": true,
    });
    let (started, plan) = (Instant::now(), target.plan);
    let streams = requests.map(|request| Ok((open(target, &request)?, request["id"].clone())));
    std::thread::scope(|scope| {
        let listeners =
            streams.map(|stream| scope.spawn(move || stream.map(|(stream, id)| listen(stream, id, started, plan))));
        listeners.into_iter().map(|listener| listener.join().unwrap()).collect()
    })
}

fn open(target: &Target, request: &Value) -> Checked<Incoming> {
    let incoming = target.open("a watch", &target.wire.http(request))?;
    if incoming.is_stream() {
        return Ok(incoming);
    }
    Err(target.finish("a watch", incoming)?.unlike("HTTP 200 with text/event-stream"))
}

fn listen(mut stream: Incoming, id: Value, started: Instant, plan: Plan) -> Recording {
    let mut heard =
        Recording { id, messages: vec![], saw_comment: false, longest_silence: Duration::ZERO, ended: false };
    // An event may have arrived while the other watches were being opened.
    stream.quiet_at = started;
    let opened = Instant::now();
    let mut last_line = opened;
    let mut data: Option<String> = None;
    while heard.messages.len() < MAX_MESSAGES {
        let limit = match heard.messages.is_empty() {
            true => plan.response,
            false if heard.has_all_that_is_awaited(plan) => plan.listen,
            false => plan.longest_listen,
        };
        stream.deadline = Some(opened + limit);
        let line = stream.try_line();
        heard.longest_silence = heard.longest_silence.max(stream.quiet_at.saturating_duration_since(last_line));
        last_line = Instant::now();
        let Ok(Some(line)) = line else {
            heard.ended = !line.is_err_and(|error| error.kind() == ErrorKind::TimedOut);
            break;
        };
        if line.starts_with(':') {
            heard.saw_comment |= heard.messages.first().is_some_and(|first| first.latest.elapsed() > GREETING);
        } else if let Some(part) = line.strip_prefix("data:") {
            data.get_or_insert_default().extend([part, "\n"]);
        } else if line.is_empty()
            // An event with empty data is dropped, as a browser's parser drops it.
            && let Some(data) = data.take().filter(|data| !data.trim().is_empty())
        {
            let json = serde_json::from_str(&data).unwrap_or_default();
            heard.messages.push(Message { json, earliest: stream.quiet_at, latest: last_line });
        }
    }
    heard
}
