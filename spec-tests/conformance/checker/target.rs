//! The provider that is being checked: how a request reaches it, and what several checks need from it.

use super::recording::{self, Recording};
use super::*;
use ambient_context::discovery::Descriptor;
use ambient_context::versioning::from_json;
use std::cell::{Cell, OnceCell, RefCell};
use std::io::{self, ErrorKind};
use std::path::PathBuf;

pub const LOCATION: &str = "ambient://location/";
pub const NEVER_ISSUED: &str = "ambient://location/never-issued-7f3a9c";
/// After this many requests that got no response in time, the run gives up.
const MAX_TIMEOUTS: u32 = 3;
const MAX_LOCATIONS: usize = 50;

pub struct Target {
    pub wire: Wire,
    pub file: PathBuf,
    pub plan: Plan,
    pub needs_consent: Cell<bool>,
    /// Why no more requests are sent.
    pub given_up: RefCell<Option<String>>,
    descriptor: Descriptor,
    timeouts: Cell<u32>,
    current: OnceCell<Checked<Response>>,
    answer: OnceCell<Checked<Value>>,
    discovered: OnceCell<Checked<Value>>,
    located: OnceCell<Checked<Vec<Located>>>,
    recordings: OnceCell<Vec<Checked<Recording>>>,
}

/// A whole response. It has no `Debug`, so that it cannot get into a finding.
pub struct Response {
    pub reply: Reply,
    /// Null if the body is not JSON.
    pub json: Value,
    /// What was sent, in words.
    pub asked: String,
}

/// What `locate` gave for an element.
pub struct Located {
    pub id: String,
    pub response: Response,
}

impl Target {
    /// `descriptor` has passed steps 2 and 3, and `wire` is made of the same file.
    pub fn new(file: PathBuf, descriptor: Descriptor, wire: Wire, plan: Plan) -> Self {
        Self {
            wire,
            file,
            plan,
            descriptor,
            needs_consent: Cell::default(),
            given_up: RefCell::default(),
            timeouts: Cell::default(),
            current: OnceCell::new(),
            answer: OnceCell::new(),
            discovered: OnceCell::new(),
            located: OnceCell::new(),
            recordings: OnceCell::new(),
        }
    }

    /// Step 3, which comes before every connection: a port can change hands during the run.
    pub fn check_endpoint(&self) -> Checked {
        if let Err(ignored) = self.descriptor.check_endpoint() {
            self.give_up(ignored.check());
        }
        if self.given_up.borrow().is_some() { skipped("the run could not go on") } else { Ok(()) }
    }

    fn give_up(&self, why: String) {
        self.given_up.borrow_mut().get_or_insert(why);
    }

    /// Sends a request, and reads the response's head. The inner error is the connection's.
    pub fn try_open(&self, http: &Http, limit: Duration) -> Checked<io::Result<Incoming>> {
        self.check_endpoint()?;
        Ok(http.open_within(limit))
    }

    pub fn open(&self, asked: &str, http: &Http) -> Checked<Incoming> {
        self.try_open(http, self.plan.response)?.map_err(|error| self.no_response(asked, &error))
    }

    fn no_response(&self, asked: &str, error: &io::Error) -> Finding {
        // An app that quits during the run has broken no rule.
        if let Err(skip) = self.check_endpoint() {
            return skip;
        }
        match error.kind() {
            ErrorKind::TimedOut => {
                self.timeouts.update(|count| count + 1);
                if self.timeouts.get() == MAX_TIMEOUTS {
                    self.give_up(format!("{MAX_TIMEOUTS} requests got no response in time"));
                }
                expected(format!("a whole response to {asked} within {:?}", self.plan.response))
            }
            ErrorKind::FileTooLarge => {
                self.give_up(format!("the response to {asked} is over 64 MiB"));
                Finding::Skipped("the response is too large to read".into())
            }
            _ => expected(format!("a response to {asked}, got: {error}")),
        }
    }

    /// Reads the rest of a response that must not be a stream.
    pub fn finish(&self, asked: &str, incoming: Incoming) -> Checked<Response> {
        expect(!incoming.is_stream(), format!("one JSON object for {asked}, got an event stream"))?;
        let reply = incoming.try_finish().map_err(|error| self.no_response(asked, &error))?.0;
        let response = Response { json: from_json(&*reply.body).unwrap_or_default(), reply, asked: asked.into() };
        if response.code() == Some(4030) {
            self.needs_consent.set(true);
            return skipped("it needs its user's consent");
        }
        Ok(response)
    }

    pub fn send(&self, asked: &str, http: &Http) -> Checked<Response> {
        self.finish(asked, self.open(asked, http)?)
    }

    /// A modern request with no parameters.
    pub fn call(&self, method: &str) -> Checked<Response> {
        self.send(method, &self.wire.http(&request(method, json!({}))))
    }

    /// A right read of `current`, for a check to send or to make wrong.
    pub fn read_http(&self) -> Http {
        self.wire.http(&read_request(CURRENT))
    }

    pub fn read(&self, asked: &str, uri: &str) -> Checked<Response> {
        self.send(asked, &self.wire.http(&read_request(uri)))
    }

    /// The run's first read of `current`. The checks of an answer judge this one, so the app may change.
    pub fn current(&self) -> &Checked<Response> {
        self.current.get_or_init(|| {
            let response = self.read("a read of current", CURRENT)?;
            if response.code() == Some(-32603) {
                self.give_up("the app has no answer (error -32603); open something in it, and run this again".into());
            }
            response.unless_app_failed()
        })
    }

    pub fn answer(&self) -> Checked<&Value> {
        given("R7.7", self.answer.get_or_init(|| given("R7.7", self.current())?.document()))
    }

    /// The result of `server/discover`.
    pub fn discovered(&self) -> &Checked<Value> {
        self.discovered.get_or_init(|| self.call("server/discover")?.result().cloned())
    }

    pub fn capabilities(&self) -> Checked<&Value> {
        Ok(&given("R7.5", self.discovered())?["capabilities"])
    }

    pub fn offers_watch(&self) -> Checked<bool> {
        Ok(self.capabilities()?["resources"]["subscribe"] == true)
    }

    /// The responses to `locate` for the answer's first elements, less those that it cannot place.
    pub fn located(&self) -> &Checked<Vec<Located>> {
        self.located.get_or_init(|| {
            let ids = all_elements(&self.answer()?["root"]).into_iter().filter_map(|element| element["id"].as_str());
            let mut located = Vec::new();
            // An id of another form could not stand in a header.
            for id in ids.filter(|id| s05_elements::is_id(id)).take(MAX_LOCATIONS) {
                let response = self.read("a read of a location", &format!("{LOCATION}{id}"))?;
                if response.code().is_none() {
                    located.push(Located { id: id.into(), response });
                }
            }
            Ok(located)
        })
    }

    /// Four watches that were open together. The list is never empty.
    pub fn recordings(&self) -> Checked<&[Checked<Recording>]> {
        if !self.offers_watch()? {
            return skipped("it offers no watch");
        }
        Ok(self.recordings.get_or_init(|| recording::record_four(self)))
    }
}

impl Response {
    /// The JSON-RPC error's code.
    pub fn code(&self) -> Option<i64> {
        self.json["error"]["code"].as_i64()
    }

    pub fn expect(&self, holds: bool, what: impl Display) -> Checked {
        if holds { Ok(()) } else { Err(self.unlike(what)) }
    }

    /// Says what the response should have been, and what it was.
    pub fn unlike(&self, what: impl Display) -> Finding {
        let body = match self.code() {
            Some(code) => format!("error {code}"),
            None if self.json["result"].is_object() => "a result".into(),
            None if self.reply.body.is_empty() => "no body".into(),
            None => "a body that is no JSON-RPC response".into(),
        };
        expected(format!("{what} for {}, got HTTP {} with {body}", self.asked, self.reply.status))
    }

    pub fn has_status(&self, status: u16) -> Checked {
        self.expect(self.reply.status == status, format!("HTTP {status}"))
    }

    pub fn has_error(&self, status: u16, code: i64) -> Checked {
        self.expect(
            (self.reply.status, self.code()) == (status, Some(code)),
            format!("HTTP {status} with error {code}"),
        )
    }

    pub fn result(&self) -> Checked<&Value> {
        self.expect(self.reply.status == 200 && self.json["result"].is_object(), "HTTP 200 with a result")?;
        Ok(&self.json["result"])
    }

    /// An app may have no answer for a moment, as while it loads a document.
    pub fn unless_app_failed(self) -> Checked<Self> {
        if self.code() == Some(-32603) { skipped("the app had no answer (error -32603)") } else { Ok(self) }
    }

    /// The JSON object in the text of a read's result.
    pub fn document(&self) -> Checked<Value> {
        match from_json::<Value>(self.result()?["contents"][0]["text"].as_str().unwrap_or_default()) {
            Ok(document) if document.is_object() => Ok(document),
            Err(error) if error.to_string().contains("recursion limit") => skipped(s05_elements::TOO_DEEP),
            _ => Err(expected(format!("a JSON object in /result/contents/0/text for {}", self.asked))),
        }
    }
}
