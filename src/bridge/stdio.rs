//! B.1: MCP on standard input and output, in both eras.

use super::catalog::{INSTRUCTIONS, TOOLS, Tool};
use super::{results, session::Bridge, tools::Client};
use crate::binding::lines;
use crate::binding::rpc::{Era, Failure, MAX_REQUEST, Object, Request, ServerInfo};
use crate::{consent::Reason, operations::one_line};
use serde::Serialize;
use serde_json::{Value, json};
use std::io::{self, BufRead, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::{thread, time::Duration};

const MAX_CALLS: usize = 32;
/// How long the calls under way have to finish once the input has ended.
const LAST_CALLS: Duration = Duration::from_millis(400);

struct Server {
    bridge: Arc<Bridge>,
    info: ServerInfo,
    output: Mutex<Box<dyn Write + Send>>,
    calls: Mutex<Vec<Arc<CallUnderWay>>>,
    call_finished: Condvar,
    /// The client has gone, or is going.
    ending: AtomicBool,
}

struct CallUnderWay {
    /// `None` for a number that is too large to compare.
    id: Option<Value>,
    cancelled: AtomicBool,
    /// Its reply is being written, so the client may already be sending another call in its place.
    replying: AtomicBool,
}

impl Bridge {
    /// Serves until `input` ends, or until the next line after a write to `output` has failed. Each tool
    /// call has a thread, so one that waits for the user holds up no other (RB.3).
    pub fn run(self: Arc<Self>, input: impl BufRead, output: impl Write + Send + 'static) -> io::Result<()> {
        let (name, version) = (env!("CARGO_PKG_NAME").into(), env!("CARGO_PKG_VERSION").into());
        let server = Arc::new(Server {
            bridge: self.clone(),
            info: ServerInfo { name, version, instructions: Some(INSTRUCTIONS) },
            output: Mutex::new(Box::new(output)),
            calls: Mutex::default(),
            call_finished: Condvar::new(),
            ending: AtomicBool::new(false),
        });
        let outcome = server.serve(input);
        // RB.4
        server.ending.store(true, SeqCst);
        drop(server.call_finished.wait_timeout_while(server.calls(), LAST_CALLS, |calls| !calls.is_empty()));
        self.close();
        outcome
    }
}

impl Server {
    fn serve(self: &Arc<Self>, input: impl BufRead) -> io::Result<()> {
        let mut label = String::from("an MCP client");
        for line in lines(input, MAX_REQUEST) {
            // RB.2: a bad line gets an error, and the next is served.
            let request = match line {
                Ok(line) if line.trim().is_empty() => continue,
                Ok(line) => Request::parse(line.into()),
                Err(error) if matches!(error.kind(), ErrorKind::FileTooLarge | ErrorKind::InvalidData) => {
                    Err(Failure::new(Failure::PARSE, format!("cannot read that line: {error}")).reply(None))
                }
                Err(error) => return Err(error),
            };
            match request {
                Err(reply) => self.send(reply, None),
                Ok(notification) if notification.id.is_none() => self.handle_notification(&notification),
                Ok(request) => {
                    label = client_name(&request).unwrap_or(label);
                    let id = request.id.clone();
                    if let Err(failure) = self.answer(request, &label) {
                        self.send(failure.reply(id.as_deref()), None);
                    }
                }
            }
            if self.ending.load(SeqCst) {
                break;
            }
        }
        Ok(())
    }

    fn handle_notification(&self, notification: &Request) {
        if notification.method == "notifications/cancelled" {
            for call in self.calls().iter().filter(|call| call.id.as_ref() == Some(&notification.params["requestId"])) {
                call.cancelled.store(true, SeqCst);
            }
        }
    }

    fn answer(self: &Arc<Self>, request: Request, label: &str) -> Result<(), Failure> {
        let era = Era::of(request.revision(None)?)?;
        let result = match request.method.as_str() {
            "tools/call" => return self.start_call(request, era, label.into()),
            "tools/list" => json!({ "tools": TOOLS.map(|tool| tool.to_json()) }),
            // RB.1: some clients ask for these whatever we declare, and take an error as fatal.
            "resources/list" => json!({ "resources": [] }),
            "resources/templates/list" => json!({ "resourceTemplates": [] }),
            "prompts/list" => json!({ "prompts": [] }),
            _ => self.info.handshake(&request, era, json!({ "tools": {} }))?,
        };
        self.reply(&request, era, result, None);
        Ok(())
    }

    fn start_call(self: &Arc<Self>, request: Request, era: Era, label: String) -> Result<(), Failure> {
        let Some(tool) = Tool::named(&request.params["name"]) else {
            return Err(Failure::new(Failure::INVALID_PARAMS, "no such tool: see tools/list"));
        };
        let open_calls = self.calls().iter().filter(|call| !call.replying.load(SeqCst)).count();
        if open_calls >= MAX_CALLS {
            self.reply(&request, era, results::of_refusal(&Reason::Busy.into(), &[], self.bridge.max_bytes), None);
            return Ok(());
        }

        let id = serde_json::to_value(&request.id).ok();
        let call = Arc::new(CallUnderWay { id, cancelled: false.into(), replying: false.into() });
        self.calls().push(call.clone());
        let (server, running) = (self.clone(), call.clone());
        let run = move || {
            let has_given_up = &|| running.cancelled.load(SeqCst) || server.ending.load(SeqCst);
            let client = Client { label: &label, has_given_up };
            server.bridge.call_tool(tool, &request.params["arguments"], client, |result| {
                // RB.3: a cancelled call gets no reply.
                if !running.cancelled.load(SeqCst) {
                    server.reply(&request, era, result, Some(&running));
                }
            });
            server.finish(&running);
        };
        if let Err(error) = thread::Builder::new().spawn(run) {
            self.finish(&call);
            return Err(Failure::internal(error));
        }
        Ok(())
    }

    fn calls(&self) -> MutexGuard<'_, Vec<Arc<CallUnderWay>>> {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn finish(&self, call: &Arc<CallUnderWay>) {
        self.calls().retain(|other| !Arc::ptr_eq(other, call));
        self.call_finished.notify_all();
    }

    fn reply(&self, request: &Request, era: Era, result: impl Serialize, call: Option<&CallUnderWay>) {
        self.send(self.info.reply(request, era, result, Object::new()), call);
    }

    fn send(&self, mut message: String, call: Option<&CallUnderWay>) {
        // RB.1: some readers split lines at these too. In JSON they can only stand inside a string.
        for (line_end, escaped) in [("\u{85}", r"\u0085"), ("\u{2028}", r"\u2028"), ("\u{2029}", r"\u2029")] {
            if message.contains(line_end) {
                message = message.replace(line_end, escaped);
            }
        }
        message.push('\n');
        let mut output = self.output.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(call) = call {
            call.replying.store(true, SeqCst);
        }
        if output.write_all(message.as_bytes()).and_then(|()| output.flush()).is_err() {
            self.ending.store(true, SeqCst);
        }
    }
}

/// What the client calls itself, if this request says.
fn client_name(request: &Request) -> Option<String> {
    let older = request.params["clientInfo"]["name"].as_str();
    let modern = request.meta()["io.modelcontextprotocol/clientInfo"]["name"].as_str();
    Some(one_line(older.or(modern)?, 80)).filter(|name| !name.is_empty())
}
