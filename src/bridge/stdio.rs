//! B.1: MCP on standard input and output, in both eras.

use super::{Bridge, catalog};
use crate::binding::rpc::{Era, Failure, Request, Server};
use crate::binding::{MAX_BODY, lines};
use crate::consent::Reason;
use serde_json::{Value, json};
use std::io::{self, BufRead, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::{thread, time::Duration};

const MAX_CALLS: usize = 32;
/// How long the calls under way have to finish once the input has ended.
const LAST_CALLS: Duration = Duration::from_millis(400);

/// A call's id, unless that is a number too large to compare, and whether it has been cancelled.
type Underway = (Option<Value>, Arc<AtomicBool>);

struct Session {
    bridge: Arc<Bridge>,
    server: Server,
    output: Mutex<Box<dyn Write + Send>>,
    calls: Mutex<Vec<Underway>>,
    finished: Condvar,
    /// The client has gone, or is going.
    ending: AtomicBool,
}

impl Bridge {
    /// Serves until `input` ends, or until the next line after `output` has failed.
    /// Each tool call has a thread, so one that waits for
    /// the user holds up no other.
    pub fn run(self: Arc<Self>, input: impl BufRead, output: impl Write + Send + 'static) -> io::Result<()> {
        let (name, version) = (env!("CARGO_PKG_NAME").into(), env!("CARGO_PKG_VERSION").into());
        let session = Arc::new(Session {
            bridge: self.clone(),
            server: Server { name, version, instructions: Some(catalog::INSTRUCTIONS) },
            output: Mutex::new(Box::new(output)),
            calls: Mutex::default(),
            finished: Condvar::new(),
            ending: AtomicBool::new(false),
        });
        let outcome = session.serve(input);
        session.ending.store(true, SeqCst);
        drop(session.finished.wait_timeout_while(session.calls(), LAST_CALLS, |calls| !calls.is_empty()));
        self.close();
        outcome
    }
}

impl Session {
    fn calls(&self) -> MutexGuard<'_, Vec<Underway>> {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn send(&self, message: String) {
        let mut output = self.output.lock().unwrap_or_else(PoisonError::into_inner);
        if output.write_all((message + "\n").as_bytes()).and_then(|()| output.flush()).is_err() {
            self.ending.store(true, SeqCst);
        }
    }

    fn serve(self: &Arc<Self>, input: impl BufRead) -> io::Result<()> {
        let mut label = String::from("an MCP client");
        for line in lines(input, MAX_BODY) {
            let request = match line {
                Ok(line) if line.trim().is_empty() => continue,
                Ok(line) => Request::parse(line.into()),
                Err(error) if matches!(error.kind(), ErrorKind::FileTooLarge | ErrorKind::InvalidData) => {
                    Err(Failure::new(Failure::PARSE, format!("cannot read that line: {error}")))
                }
                Err(error) => return Err(error),
            };
            match request {
                Err(failure) => self.send(failure.reply(None)),
                Ok(request) => {
                    let clients =
                        [&request.params["clientInfo"], &request.meta()["io.modelcontextprotocol/clientInfo"]];
                    if let Some(name) = clients.iter().find_map(|client| client["name"].as_str()) {
                        label = Some(crate::operations::one_line(name, 80))
                            .filter(|name| !name.is_empty())
                            .unwrap_or(label);
                    }
                    let id = request.id.clone();
                    self.answer(request, &label).unwrap_or_else(|failure| self.send(failure.reply(id.as_deref())));
                }
            }
            if self.ending.load(SeqCst) {
                break;
            }
        }
        Ok(())
    }

    fn answer(self: &Arc<Self>, request: Request, label: &str) -> Result<(), Failure> {
        if request.id.is_none() {
            let cancels = |id: &Option<Value>| {
                request.method == "notifications/cancelled" && id.as_ref() == Some(&request.params["requestId"])
            };
            self.calls().iter().filter(|(id, _)| cancels(id)).for_each(|(_, cancelled)| cancelled.store(true, SeqCst));
            return Ok(());
        }
        let era = Era::of(request.revision(None)?)?;
        let result = match request.method.as_str() {
            "tools/call" => return self.start_call(request, era, label.into()),
            "tools/list" => json!({ "tools": *catalog::TOOLS }),
            _ => self.server.handshake(&request, era, json!({ "tools": {} }))?,
        };
        self.send(self.server.reply(&request, era, result));
        Ok(())
    }

    fn start_call(self: &Arc<Self>, request: Request, era: Era, label: String) -> Result<(), Failure> {
        let tool = catalog::Tool::named(&request.params["name"])?;
        let (session, cancelled) = (self.clone(), Arc::new(AtomicBool::new(false)));
        let mut calls = self.calls();
        if calls.len() >= MAX_CALLS {
            drop(calls);
            self.reply(&request, era, Err(Reason::Busy.into()));
            return Ok(());
        }
        let entry = (serde_json::to_value(&request.id).ok(), cancelled.clone());
        let call = move || {
            let given_up = || cancelled.load(SeqCst) || session.ending.load(SeqCst);
            let outcome = session.bridge.call_tool(tool, &request.params["arguments"], &label, &given_up);
            if !cancelled.load(SeqCst) {
                session.reply(&request, era, outcome);
            }
            session.calls().retain(|(_, other)| !Arc::ptr_eq(other, &cancelled));
            session.finished.notify_all();
        };
        thread::Builder::new().spawn(call).map_err(|error| Failure::new(Failure::INTERNAL, error))?;
        calls.push(entry);
        Ok(())
    }

    fn reply(&self, request: &Request, era: Era, outcome: Result<String, crate::consent::Refusal>) {
        self.send(match outcome {
            Ok(json) => self.server.tool_reply(request, era, json!({}), &json),
            Err(refusal) => self.server.reply(request, era, catalog::refused(&refusal)),
        });
    }
}
