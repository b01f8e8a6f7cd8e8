//! Apps that ask their user: one in this process, and a scripted one.

use crate::support::*;
use ambient_context::consent::{Call, Client, Consent, Event, Inbox, Opening, Operation, Project, Reason, Refusal};
use ambient_context::rules::{Builder, Remote};
use ambient_context::{Answer, Location, Provider, Source, SourceError};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{io::Write, net::TcpStream};

pub const TICKET: &str = "rs.ambient-context/ticket";
pub const DEADLINE: &str = "rs.ambient-context/deadline";
pub const ENVELOPE: &str = "rs.ambient-context/context";

/// The app id of this process, and so of the providers in it.
pub fn our_id() -> String {
    ambient_context::discovery::Process::of(std::process::id()).unwrap().id
}

/// A project. All its content says "secret-N at R", with its number and its revision.
pub struct Case {
    pub opening: Opening,
    pub number: u64,
    pub revision: u64,
    pub document: &'static str,
    /// Given in place of the usual answer.
    pub answer: Option<Answer>,
    /// What the operation `peek` returns in place of its usual result.
    pub peeked: Option<Result<Value, String>>,
    /// Runs whenever the gate has let a request in.
    pub meanwhile: Box<dyn Fn() + Send>,
}

impl Case {
    fn text(&self) -> String {
        (self.meanwhile)();
        format!("secret-{} at {}", self.number, self.revision)
    }
}

impl Source for Case {
    fn current(&self) -> Result<Answer, SourceError> {
        Ok(self.answer.clone().unwrap_or_else(|| selecting(&self.text())))
    }

    fn locate(&self, id: &str) -> Option<Location> {
        (self.meanwhile)();
        (id == "sel-1").then(|| Location { window: self.number.try_into().ok(), ..Location::offscreen(id) })
    }
}

impl Project for Case {
    fn opening(&self) -> &Opening {
        &self.opening
    }

    fn working_revision(&self) -> u64 {
        self.revision
    }

    fn document(&self) -> Option<String> {
        Some(self.document.into())
    }

    fn operations() -> Vec<Operation> {
        let peek = Operation::read("peek", "Looks.").input_schema(json!({ "type": "object" }));
        vec![peek, Operation::mutation("add", "Adds."), Operation::read("fail", "Fails.")]
    }

    fn call(&mut self, session: &str, call: &Call) -> Result<Value, SourceError> {
        if call.arguments.contains_key("wrong") {
            return Err(Box::new(Refusal { reason: Reason::InvalidArguments, message: "no such argument".into() }));
        }
        assert!(!call.arguments.contains_key("panic"), "the app panics, as it was asked to");
        if call.operation == "fail" {
            return Err("the disk is full".into());
        }
        if let Some(peeked) = self.peeked.clone().filter(|_| call.operation == "peek") {
            return Ok(peeked?);
        }
        self.revision += u64::from(call.operation == "add");
        Ok(json!({ "text": self.text(), "session": session, "arguments": call.arguments }))
    }
}

/// How the provider reaches the project.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    Mutex,
    Inbox,
}

pub const WAYS: [Way; 2] = [Way::Mutex, Way::Inbox];

/// The thread that empties an app's inbox. The provider knows nothing of the lock on the project: a test
/// that holds it stands for that thread while it is busy with the user.
struct EventLoop {
    inbox: Arc<Mutex<Inbox<Case>>>,
    /// `true` wakes the thread, and `false` ends it.
    wake: mpsc::Sender<bool>,
}

impl EventLoop {
    fn start(project: Arc<Mutex<Option<Case>>>) -> Self {
        let (wake, wakes) = mpsc::channel();
        let waking = wake.clone();
        // The app's own `Consent` is another, because it needs the test's clock.
        let (_, inbox) = Consent::with_inbox(move || _ = waking.send(true));
        let inbox = Arc::new(Mutex::new(inbox));
        let emptied = inbox.clone();
        std::thread::spawn(move || {
            while wakes.recv() == Ok(true) {
                let mut project = project.lock().unwrap();
                let _ = emptied.lock().unwrap().run(&mut project);
            }
        });
        Self { inbox, wake }
    }
}

impl Drop for EventLoop {
    fn drop(&mut self) {
        let _ = self.wake.send(false);
    }
}

/// An app with consent, in this process. Its clock moves only when the test says so.
pub struct Gated {
    pub consent: Arc<Consent>,
    pub project: Arc<Mutex<Option<Case>>>,
    pub folder: Scratch,
    pub way: Way,
    event_loop: Option<EventLoop>,
    clock_reads: Arc<AtomicUsize>,
    events: Arc<Mutex<Vec<Event>>>,
    clock: Arc<Mutex<Instant>>,
    wire: Mutex<Option<Wire>>,
}

impl Gated {
    /// With sharing off and nothing open.
    pub fn off() -> Self {
        Self::off_by(Way::Mutex)
    }

    pub fn off_by(way: Way) -> Self {
        let (events, clock) = (Arc::new(Mutex::new(Vec::new())), Arc::new(Mutex::new(Instant::now())));
        let clock_reads = Arc::new(AtomicUsize::new(0));
        let (told, time, reads) = (events.clone(), clock.clone(), clock_reads.clone());
        let now = move || {
            reads.fetch_add(1, SeqCst);
            *time.lock().unwrap()
        };
        let consent = Arc::new(Consent::with_clock(move |event| told.lock().unwrap().push(event), now));
        let project: Arc<Mutex<Option<Case>>> = Arc::default();
        let event_loop = (way == Way::Inbox).then(|| EventLoop::start(project.clone()));
        let (folder, wire) = (Scratch::new(), Mutex::default());
        Self { consent, project, folder, way, event_loop, clock_reads, events, clock, wire }
    }

    /// With sharing on and project 1 open.
    pub fn start() -> Self {
        Self::start_by(Way::Mutex)
    }

    pub fn start_by(way: Way) -> Self {
        let app = Self::off_by(way);
        app.on();
        app.open(1);
        app
    }

    pub fn builder(&self) -> Builder {
        Provider::builder("Cases", "1.0").folder(&self.folder).locate().watch().tool()
    }

    pub fn on(&self) {
        match &self.event_loop {
            Some(EventLoop { inbox, .. }) => self.consent.turn_on_with_inbox(self.builder(), &inbox.lock().unwrap()),
            None => self.consent.turn_on(self.builder(), self.project.clone()),
        }
        .unwrap();
        *self.wire.lock().unwrap() = Some(Wire::of(self.descriptor()));
    }

    /// The descriptor, as it is on disk.
    pub fn descriptor(&self) -> Value {
        read_json(&self.folder.join(format!("{}.{}.json", our_id(), std::process::id())))
    }

    /// Sends a request under `ticket`, and returns its connection once the gate has begun to check it.
    pub fn begin(&self, ticket: &str, mut message: Value) -> TcpStream {
        message["params"]["_meta"][TICKET] = ticket.into();
        let (mut connection, reads) = (self.wire().connect(), self.clock_reads.load(SeqCst));
        connection.write_all(&self.wire().http(&message).bytes()).unwrap();
        eventually("the request reaches the gate", || self.clock_reads.load(SeqCst) > reads);
        connection
    }

    pub fn wire(&self) -> Wire {
        self.wire.lock().unwrap().clone().unwrap()
    }

    pub fn remote(&self) -> Remote {
        host_in(&self.folder).running().unwrap().remove(0)
    }

    /// Tells consent of an opening, and leaves it to the caller to put the project in its place.
    pub fn case(&self, number: u64) -> Case {
        let opening = self.consent.open(&format!("secret-{number}"));
        Case {
            opening,
            number,
            revision: 0,
            document: "tides.md",
            answer: None,
            peeked: None,
            meanwhile: Box::new(|| {}),
        }
    }

    pub fn open(&self, number: u64) {
        let mut project = self.project.lock().unwrap();
        *project = Some(self.case(number));
    }

    pub fn close(&self) {
        self.project.lock().unwrap().take();
    }

    pub fn edit<T>(&self, change: impl FnOnce(&mut Case) -> T) -> T {
        change(self.project.lock().unwrap().as_mut().unwrap())
    }

    pub fn pass(&self, time: Duration) {
        *self.clock.lock().unwrap() += time;
    }

    pub fn events(&self) -> Vec<Event> {
        self.events.lock().unwrap().clone()
    }

    /// Every prompt that was ever raised.
    pub fn prompts(&self) -> Vec<Client> {
        self.events().into_iter().filter_map(|e| if let Event::Requested(c) = e { Some(c) } else { None }).collect()
    }

    /// The number of the last prompt.
    pub fn prompt(&self) -> u64 {
        self.prompts().last().unwrap().number
    }

    /// The result of a request under `ticket`, or the reason for its refusal.
    #[track_caller]
    pub fn send(&self, ticket: &str, mut message: Value) -> Result<Value, String> {
        message["params"]["_meta"][TICKET] = ticket.into();
        outcome(&self.wire(), &message)
    }

    /// Asks for access, and returns the ticket.
    #[track_caller]
    pub fn ask(&self, session: &str) -> Result<String, String> {
        let asked = request("access/request", json!({ "session": session, "label": "Assistant" }));
        outcome(&self.wire(), &asked).map(|result| result["ticket"].as_str().unwrap().into())
    }

    /// A ticket that the user has approved.
    #[track_caller]
    pub fn grant(&self, session: &str) -> String {
        let ticket = self.ask(session).unwrap();
        assert!(self.consent.approve(self.prompt()));
        ticket
    }

    /// A ticket's state, or the reason why it has none.
    #[track_caller]
    pub fn status(&self, ticket: &str) -> String {
        let status = self.send(ticket, request("access/status", json!({})));
        status.map_or_else(|reason| reason, |result| result["state"].as_str().unwrap().into())
    }

    #[track_caller]
    pub fn release(&self, ticket: &str) {
        self.send(ticket, request("access/release", json!({}))).unwrap();
    }

    #[track_caller]
    pub fn envelope(&self, ticket: &str) -> Value {
        self.send(ticket, read_request(CURRENT)).unwrap()["_meta"][ENVELOPE].take()
    }

    #[track_caller]
    pub fn watch(&self, ticket: &str) -> Incoming {
        let mut message = watch_request();
        message["params"]["_meta"][TICKET] = ticket.into();
        let mut stream = self.wire().http(&message).open();
        assert_eq!(stream.event().unwrap()["method"], "notifications/subscriptions/acknowledged");
        stream
    }
}

impl Drop for Gated {
    fn drop(&mut self) {
        self.consent.turn_off();
    }
}

/// A result (for a watch, its acknowledgment), or the reason of a refusal that holds no content.
#[track_caller]
pub fn outcome(wire: &Wire, message: &Value) -> Result<Value, String> {
    let mut incoming = wire.http(message).open();
    if incoming.head.header("Content-Type") == Some("text/event-stream") {
        return Ok(incoming.event().unwrap());
    }
    let reply = incoming.finish().0;
    let Some(reason) = reply.json()["error"]["data"]["reason"].as_str().map(String::from) else {
        return Ok(reply.result());
    };
    assert!(reply.error().1 == 4030 && !reply.body.contains("secret"), "{reply:?}");
    Err(reason)
}

/// The response to a request that [`Gated::begin`] has sent.
#[track_caller]
pub fn reply_on(connection: TcpStream) -> Reply {
    Incoming::on(std::io::BufReader::new(connection)).finish().0
}

/// A call of `operation` that expects what `envelope` says.
pub fn operation(operation: &str, envelope: &Value) -> Value {
    let mut params = json!({ "operation": operation });
    for count in ["context_generation", "working_revision"].into_iter().filter(|count| envelope.get(count).is_some()) {
        params[format!("expected_{count}")] = envelope[count].clone();
    }
    request("operations/call", params)
}

/// A request on each route that gives content at once, in both eras.
pub fn content_routes() -> Vec<Value> {
    let tool = request("tools/call", json!({ "name": "context_current" }));
    let modern = [read_request(CURRENT), read_request("ambient://location/sel-1"), tool, operation("peek", &json!({}))];
    let older = modern.clone().map(|mut message| {
        message["params"].as_object_mut().unwrap().remove("_meta");
        message
    });
    [modern, older].concat()
}

/// Checks that a result's content and its envelope are of one moment, and gives the project's number.
#[track_caller]
pub fn project_of(result: &Value) -> u64 {
    let envelope = &result["_meta"][ENVELOPE];
    let number = envelope["workspace_id"].as_str().unwrap().trim_start_matches("secret-");
    let signs = [format!("secret-{number} at {}\\", envelope["working_revision"]), format!(r#"window\":{number}}}"#)];
    let content = format!("{}{}", result, json!(result["result"].to_string()));
    assert!(signs.iter().any(|sign| content.contains(sign)), "{result}");
    number.parse().unwrap()
}

/// Reads a watch to its end, which has to be the request's result.
#[track_caller]
pub fn assert_ends(mut watch: Incoming) {
    assert_eq!(std::iter::from_fn(|| watch.event()).last().unwrap()["result"]["resultType"], "complete");
}

/// A provider that approves every request at once, with the ticket `t-1234`, and leaves the rest to `handle`.
pub fn approving(handle: impl Fn(&Received, &TcpStream) + Send + Sync + 'static) -> Mock {
    let mock = Mock::start(move |request, stream| {
        let result = json!({ "state": "granted", "ticket": "t-1234" });
        match request.json["method"].as_str().unwrap().starts_with("access/") {
            true => respond(stream, 200, json!({ "jsonrpc": "2.0", "id": 1, "result": result })),
            false => handle(request, stream),
        }
    });
    mock.publish(|descriptor| descriptor["consent"] = json!({ "version": "1", "state": "project_open" }));
    mock
}
