//! A.4 and A.5: the gate, which every route to a project's content goes through.

use super::switch::{Event, Opening, Shared};
use super::{Call, ENVELOPE_KEY, EXTENSION, Envelope, Operation, Reason, TICKET_KEY, VERSION};
use crate::binding::rpc::{Failure, Object};
use crate::binding::service::{Served, Service, ask_app};
use crate::operations::{Answer, Source, SourceError, one_line};
use crate::{Location, binding::mint, elements::is_id};
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};

/// An app's open project. The gate calls it only for a session that was approved for this very
/// [`Opening`], and holds the app's lock from that check until the envelope is made.
pub trait Project: Source + Send + 'static {
    /// What [`Consent::open`](super::Consent::open) returned for this project.
    fn opening(&self) -> &Opening;

    /// Rises with each change to the work that should make a waiting mutation stale.
    fn working_revision(&self) -> u64 {
        0
    }

    /// The document that is open.
    fn document(&self) -> Option<String> {
        None
    }

    /// What sessions may do besides reading.
    fn operations() -> Vec<Operation> {
        Vec::new()
    }

    /// Runs one of the operations for `session`. What the call expects has been found true.
    fn call(&mut self, _session: &str, call: &Call) -> Result<Value, SourceError> {
        Err(format!("{} is declared, but the app does not handle it", call.operation).into())
    }
}

pub(super) struct Gate<P> {
    pub shared: Arc<Shared>,
    pub run: u64,
    pub project: Arc<Mutex<Option<P>>>,
}

fn ticket(meta: &Value) -> Result<&str, Reason> {
    meta[TICKET_KEY].as_str().ok_or(Reason::AccessRequired)
}

impl<P: Project> Gate<P> {
    fn granted(&self, meta: &Value) -> Result<(String, u64), Reason> {
        self.shared.grants().granted(ticket(meta)?)
    }

    /// Lets `act` at the project, and puts an envelope on what it returns.
    fn enter<T>(&self, meta: &Value, act: impl FnOnce(&mut P, &str) -> Result<T, Failure>) -> Served<T> {
        // A caller with no grant never waits for the app's lock, and so learns nothing from it.
        self.granted(meta)?;
        let mut locked = self.project.lock().map_err(|_| Failure::new(Failure::INTERNAL, "the app has panicked"))?;
        let (session, opening) = self.granted(meta)?;
        // A panic is caught while the lock is still held, so it does not poison the app's mutex.
        let served = ask_app(|| {
            let Some(project) = locked.as_mut().filter(|project| project.opening().id == opening) else {
                // RA.13: the refusal is final, even if the app puts that project in its place later.
                self.shared.update(|grants| grants.lose_project(opening));
                return Ok(Err(Reason::ProjectChanged.into()));
            };
            Ok(act(project, &session)
                .map(|content| (content, Object::from_iter([(ENVELOPE_KEY.into(), json!(self.envelope(project)))]))))
        });
        // The user may have revoked while the app was answering.
        self.granted(meta)?;
        served?
    }

    fn envelope(&self, project: &P) -> Envelope {
        let context_generation = self.shared.grants().generation;
        let workspace_id = project.opening().workspace_id.clone();
        let (working_revision, document) = (project.working_revision(), project.document());
        Envelope { context_generation, working_revision, workspace_id, document }
    }

    fn request(&self, params: &Value) -> Result<Value, Failure> {
        let label = params["label"].as_str().map(|label| one_line(label, 80)).filter(|label| !label.is_empty());
        let (Some(session), Some(label)) = (params["session"].as_str().filter(|id| is_id(id)), label) else {
            return Err(Reason::InvalidArguments
                .because("a request has a label, and a session in the form of an id")
                .into());
        };
        let (ticket, now) =
            (mint::<32>().map_err(|error| Failure::new(Failure::INTERNAL, error))?, (self.shared.clock)());
        let mut grants = self.shared.grants();
        if grants.run != Some(self.run) {
            return Err(Reason::AccessRevoked.into());
        }
        let client = grants.request(session, label, ticket.clone(), now)?;
        drop(grants);
        self.tell(Event::Requested(client))?;
        Ok(json!({ "state": "pending", "ticket": ticket }))
    }

    fn status(&self, meta: &Value) -> Result<Value, Failure> {
        match self.granted(meta) {
            Ok(_) => Ok(json!({ "state": "granted", "operations": ask_app(|| Ok(P::operations()))? })),
            Err(Reason::AccessPending) => {
                let now = (self.shared.clock)();
                self.shared.grants().renew(ticket(meta)?, now)?;
                Ok(json!({ "state": "pending" }))
            }
            Err(reason) => Err(reason.into()),
        }
    }

    fn release(&self, meta: &Value) -> Result<Value, Failure> {
        if let Some(client) = self.shared.update(|grants| grants.release(ticket(meta)?))? {
            self.tell(Event::Released(client))?;
        }
        Ok(json!({}))
    }

    fn tell(&self, event: Event) -> Result<(), Failure> {
        ask_app(|| {
            (self.shared.on_event)(event);
            Ok(())
        })
    }

    fn operate(&self, params: &Value) -> Result<Value, Failure> {
        let mut committed = false;
        let served = self.enter(&params["_meta"], |project, session| {
            let call = Call::deserialize(params).map_err(|error| Reason::InvalidArguments.because(error))?;
            let operation = P::operations().into_iter().find(|operation| operation.name == call.operation);
            let mutation = operation.ok_or(Reason::UnknownOperation)?.mutation;
            check(&call, mutation, &self.envelope(project))?;
            let result = project.call(session, &call).map_err(|error| Reason::OperationFailed.because(error));
            committed = mutation && result.is_ok();
            project.opening().changed();
            Ok(result?)
        });
        match served {
            Ok((result, meta)) => Ok(json!({ "result": result, "_meta": meta })),
            Err(failure) if committed => {
                Err(Failure { message: format!("the change was made, and then {}", failure.message), ..failure })
            }
            Err(failure) => Err(failure),
        }
    }
}

/// RA.20: compared under the lock that the call commits under.
fn check(call: &Call, mutation: bool, now: &Envelope) -> Result<(), Failure> {
    match (call.expected_context_generation, call.expected_working_revision) {
        (None, _) | (_, None) if mutation => {
            let needed = "a mutation names expected_context_generation and expected_working_revision";
            Err(Reason::InvalidArguments.because(needed).into())
        }
        (Some(expected), _) if expected != now.context_generation => Err(Reason::StaleContextGeneration.into()),
        (_, Some(expected)) if expected != now.working_revision => Err(Reason::StaleWorkingRevision.into()),
        _ => Ok(()),
    }
}

impl<P: Project> Service for Gate<P> {
    fn current(&self, meta: &Value) -> Served<Answer> {
        self.enter(meta, |project, _| ask_app(|| Source::current(project)))
    }

    fn locate(&self, meta: &Value, id: &str) -> Served<Option<Location>> {
        self.enter(meta, |project, _| Ok(Source::locate(project, id)))
    }

    fn admit(&self, meta: &Value) -> Result<(), Failure> {
        Ok(self.granted(meta).map(drop)?)
    }

    fn extensions(&self) -> Object {
        Object::from_iter([(EXTENSION.into(), json!({ "version": VERSION }))])
    }

    fn call(&self, method: &str, params: &Value) -> Result<Value, Failure> {
        match method {
            "access/request" => self.request(params),
            "access/status" => self.status(&params["_meta"]),
            "access/release" => self.release(&params["_meta"]),
            "operations/call" => self.operate(params),
            _ => Err(Failure::unknown_method()),
        }
    }
}
