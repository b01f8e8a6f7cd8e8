//! A.2, A.4 and A.5: the gate, which every route to a project's content goes through (RA.15).

use super::project::{Project, envelope_of};
use super::refusal::{Reason, Refusal};
use super::shared::{Event, Shared};
use super::wire::{self, Call, Envelope};
use crate::binding::caller::{Caller, catch_panic};
use crate::binding::rpc::{Failure, Object};
use crate::binding::secret::random_hex;
use crate::binding::service::{Served, Service, answer_of};
use crate::{Answer, Location, Source, SourceError, elements::is_id, operations::one_line, rules::inbox::Runner};
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{marker::PhantomData, sync::Arc};

/// Stands in front of a project `P`, which it reaches through `R`: a mutex, or an inbox.
pub(super) struct Gate<P, R> {
    shared: Arc<Shared>,
    /// Names this run of the provider.
    run: u64,
    runner: R,
    project: PhantomData<fn(P)>,
}

impl<P: Project, R: Runner<Option<P>>> Service for Gate<P, R> {
    fn current(&self, caller: &Caller, meta: &Value) -> Served<Answer> {
        self.enter(caller, meta, |project, _| answer_of(project))
    }

    fn locate(&self, caller: &Caller, meta: &Value, id: &str) -> Served<Option<Location>> {
        let id = id.to_owned();
        self.enter(caller, meta, move |project, _| Ok(Source::locate(project, &id)))
    }

    fn may_watch(&self, meta: &Value) -> Result<(), Failure> {
        self.require_grant(meta)
    }

    fn other_method(&self, caller: &Caller, method: &str, params: &Value) -> Served<Value> {
        // RA.27: the three methods of access never wait for the project.
        let result = match method {
            "access/request" => self.request(caller, params)?,
            "access/status" => self.status(ticket(&params["_meta"]))?,
            "access/release" => self.release(ticket(&params["_meta"]))?,
            "operations/call" => return self.operate(caller, params),
            _ => return Err(Failure::unknown_method()),
        };
        Ok((result, Object::new()))
    }

    /// RA.1
    fn mcp_extensions(&self) -> Object {
        Object::from_iter([(wire::EXTENSION.into(), json!({ "version": wire::VERSION }))])
    }

    fn descriptor_fields(&self) -> Object {
        Object::from_iter([(wire::DESCRIPTOR_FIELD.into(), self.shared.descriptor_field())])
    }
}

impl<P: Project, R: Runner<Option<P>>> Gate<P, R> {
    pub fn new(shared: Arc<Shared>, run: u64, runner: R) -> Self {
        Self { shared, run, runner, project: PhantomData }
    }

    fn require_grant(&self, meta: &Value) -> Result<(), Failure> {
        self.shared.grants().permit(ticket(meta)).map_err(refuse)?;
        Ok(())
    }

    /// Calls `act` with the project and the session's id, and adds the envelope to what it returns.
    fn enter<T: Send + 'static>(
        &self,
        caller: &Caller,
        meta: &Value,
        act: impl FnOnce(&mut P, &str) -> Result<T, Failure> + Send + 'static,
    ) -> Served<T> {
        // RA.17: a caller with no grant never waits for the app, and so learns nothing about it.
        self.require_grant(meta)?;

        let (shared, ticket) = (self.shared.clone(), ticket(meta).to_owned());
        // RA.16: the check, the act and the envelope are one job, so they belong to one moment.
        let served = self.runner.run(caller, move |project| {
            let permit = shared.grants().permit(&ticket).map_err(refuse)?;
            let Some(project) = project.as_mut().filter(|project| project.opening().id == permit.opening) else {
                // RA.13: the refusal is final, even if the app puts that project back later.
                shared.update(|grants| grants.lose_project(permit.opening));
                return Err(refuse(Reason::ProjectChanged));
            };
            let content = act(project, &permit.session)?;
            Ok((content, Object::from_iter([(wire::ENVELOPE_KEY.into(), json!(envelope_of(project)))])))
        });

        // The user may have revoked the grant while the app was answering.
        self.require_grant(meta)?;
        served
    }

    /// RA.5
    fn request(&self, caller: &Caller, params: &Value) -> Result<Value, Failure> {
        let session = params["session"].as_str().unwrap_or_default();
        // RA.6: the label is shown to the user, so it is made one harmless line.
        let label = one_line(params["label"].as_str().unwrap_or_default(), 80);
        if !is_id(session) || label.is_empty() {
            return Err(refuse(
                Reason::InvalidArguments.because("a request has a label, and a session in the form of an id"),
            ));
        }
        let waiter = Waiter::new(caller, params);
        waiter.require_waiting()?;

        let ticket = random_hex::<32>().map_err(Failure::internal)?;
        let now = (self.shared.clock)();
        let client = {
            let mut grants = self.shared.grants();
            // Sharing may have been turned off, and on again, since this request arrived.
            if grants.run != Some(self.run) {
                return Err(refuse(Reason::AccessRevoked));
            }
            grants.request(session, label, ticket.clone(), now).map_err(refuse)?
        };
        // RA.28: if the ticket is not going to reach its caller, nobody could use or release a grant.
        if let Err(failure) = self.tell_app(Event::Requested(client)).and_then(|()| waiter.require_waiting()) {
            self.release(&ticket)?;
            return Err(failure);
        }
        Ok(json!({ "state": "pending", "ticket": ticket }))
    }

    /// RA.7
    fn status(&self, ticket: &str) -> Result<Value, Failure> {
        let permit = self.shared.grants().permit(ticket);
        match permit {
            Ok(_) => Ok(json!({ "state": "granted", "operations": catch_panic(|| Ok(P::operations()))? })),
            Err(Reason::AccessPending) => {
                let now = (self.shared.clock)();
                self.shared.grants().renew(ticket, now).map_err(refuse)?;
                Ok(json!({ "state": "pending" }))
            }
            Err(reason) => Err(refuse(reason)),
        }
    }

    /// RA.8
    fn release(&self, ticket: &str) -> Result<Value, Failure> {
        if let Some(client) = self.shared.update(|grants| grants.release(ticket)).map_err(refuse)? {
            self.tell_app(Event::Released(client))?;
        }
        Ok(json!({}))
    }

    fn tell_app(&self, event: Event) -> Result<(), Failure> {
        catch_panic(|| {
            (self.shared.on_event)(event);
            Ok(())
        })
    }

    /// RA.19
    fn operate(&self, caller: &Caller, params: &Value) -> Served<Value> {
        let call = Call::deserialize(params).map_err(|error| Reason::InvalidArguments.because(error));
        let waiter = Waiter::new(caller, params);
        let committed = Arc::new(AtomicBool::new(false));
        let has_committed = committed.clone();

        let served = self.enter(caller, &params["_meta"], move |project, session| {
            waiter.require_waiting()?;
            let call = call.map_err(refuse)?;
            let operation = P::operations().into_iter().find(|operation| operation.name == call.operation);
            let is_mutation = operation.ok_or(Reason::UnknownOperation).map_err(refuse)?.mutation;
            check_expectations(&call, is_mutation, &envelope_of(project)).map_err(refuse)?;

            let returned = catch_panic(|| Ok(project.call(session, &call)));
            project.opening().changed();
            match returned {
                Ok(Ok(result)) => {
                    committed.store(is_mutation, SeqCst);
                    Ok(result)
                }
                Ok(Err(error)) => Err(refuse(refusal_for(&error))),
                Err(_) if is_mutation => {
                    Err(refuse(Reason::OutcomeUnknown.because("the app's code panicked during the change")))
                }
                Err(panicked) => Err(panicked),
            }
        });
        match served {
            Ok((result, meta)) => Ok((json!({ "result": result }), meta)),
            Err(failure) if has_committed.load(SeqCst) => {
                Err(Failure { message: format!("the change was made, and then {}", failure.message), ..failure })
            }
            Err(failure) => Err(failure),
        }
    }
}

/// The app may say that the arguments were wrong. Any other reason is ours to give.
fn refusal_for(error: &SourceError) -> Refusal {
    match error.downcast_ref::<Refusal>() {
        Some(refusal) if refusal.reason == Reason::InvalidArguments => refusal.clone(),
        _ => Reason::OperationFailed.because(error),
    }
}

/// RA.20: compared in the same job that commits.
fn check_expectations(call: &Call, is_mutation: bool, now: &Envelope) -> Result<(), Refusal> {
    match (call.expected_context_generation, call.expected_working_revision) {
        (None, _) | (_, None) if is_mutation => Err(Reason::InvalidArguments
            .because("a mutation names expected_context_generation and expected_working_revision")),
        (Some(expected), _) if expected != now.context_generation => Err(Reason::StaleContextGeneration.into()),
        (_, Some(expected)) if expected != now.working_revision => Err(Reason::StaleWorkingRevision.into()),
        _ => Ok(()),
    }
}

/// A caller, and the deadline that it has named.
struct Waiter {
    caller: Caller,
    deadline: Option<u64>,
}

impl Waiter {
    fn new(caller: &Caller, params: &Value) -> Self {
        Self { caller: caller.clone(), deadline: params["_meta"][wire::DEADLINE_KEY].as_u64() }
    }

    /// RA.26: nothing is done for a caller that has given up.
    fn require_waiting(&self) -> Result<(), Failure> {
        let is_late = self.deadline.is_some_and(|deadline| wire::milliseconds_since_1970() >= deadline);
        if is_late || self.caller.is_gone() {
            return Err(Failure::internal("the caller had stopped waiting, so nothing was done"));
        }
        Ok(())
    }
}

/// A missing ticket is as good as an unknown one.
fn ticket(meta: &Value) -> &str {
    meta[wire::TICKET_KEY].as_str().unwrap_or_default()
}

fn refuse(refusal: impl Into<Refusal>) -> Failure {
    refusal.into().to_wire()
}
