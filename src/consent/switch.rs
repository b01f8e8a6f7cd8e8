//! A.1: the app's controls: the master switch, the open project, and the user's answers.

use super::gate::{Gate, Project};
use super::grants::{Client, Grants};
use super::{DESCRIPTOR_FIELD, VERSION};
use crate::rules::{Builder, Provider, StartError};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// An app's consent. It starts off, and dropping it turns it off.
///
/// ```no_run
/// use ambient_context::consent::{Consent, Event, Opening, Project};
/// use ambient_context::{Answer, Element, Provider, Role, Source, SourceError};
/// use std::sync::{Arc, Mutex};
///
/// struct Case(Opening);
///
/// impl Source for Case {
///     fn current(&self) -> Result<Answer, SourceError> {
///         Ok(Answer::new(Element::new("app", Role::Application))?)
///     }
/// }
///
/// impl Project for Case {
///     fn opening(&self) -> &Opening {
///         &self.0
///     }
/// }
///
/// let consent = Consent::new(|event| {
///     if let Event::Requested(client) = event {
///         println!("Let {} in? ({})", client.label, client.number);
///     }
/// });
/// let project = Arc::new(Mutex::new(None));
/// consent.turn_on(Provider::builder("Cases", "1.0"), project.clone())?;
/// *project.lock().unwrap() = Some(Case(consent.open("brakes")));
/// consent.approve(1); // when the user says so
/// # Ok::<(), ambient_context::rules::StartError>(())
/// ```
pub struct Consent(Arc<Shared>);

/// What sessions do. It is told on the provider's threads, with no lock held.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// Show the user a prompt.
    Requested(Client),
    /// Take the prompt down, or the client off the list. An expiry is not told: see [`Consent::clients`].
    Released(Client),
}

/// One opening of one project. Keep it inside the [`Project`]: that is how content says where it comes
/// from. Dropping it closes the project and ends its grants.
pub struct Opening {
    pub(super) id: u64,
    pub(super) workspace_id: String,
    shared: Arc<Shared>,
}

pub(super) struct Shared {
    /// Locked before `grants`, when both are.
    provider: Mutex<Option<Provider>>,
    grants: Mutex<Grants>,
    pub clock: Box<dyn Fn() -> Instant + Send + Sync>,
    pub on_event: Box<dyn Fn(Event) + Send + Sync>,
}

/// Unique in the process, so that nothing from one `Consent` can pass for another's.
fn unique() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, SeqCst)
}

impl Consent {
    /// Consent with sharing off and no project open.
    pub fn new(on_event: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self::with_clock(on_event, Instant::now)
    }

    /// The same, with requests that expire by `clock`.
    pub fn with_clock(
        on_event: impl Fn(Event) + Send + Sync + 'static,
        clock: impl Fn() -> Instant + Send + Sync + 'static,
    ) -> Self {
        let (clock, on_event) = (Box::new(clock), Box::new(on_event));
        Self(Arc::new(Shared { provider: Mutex::default(), grants: Mutex::default(), clock, on_event }))
    }

    /// Starts a provider behind the gate, unless one is running. `project` is where the app keeps its
    /// open project; the gate locks it for each request. After an error, sharing is off.
    pub fn turn_on<P: Project>(&self, mut builder: Builder, project: Arc<Mutex<Option<P>>>) -> Result<(), StartError> {
        let mut provider = self.0.provider();
        if provider.is_none() {
            let run = unique();
            builder.descriptor_fields.insert(DESCRIPTOR_FIELD.into(), self.0.coarse_state());
            self.0.grants().run = Some(run);
            // A clone, so that a failed start cannot drop the project, and its opening, under our lock.
            let gate = Gate { shared: self.0.clone(), run, project: project.clone() };
            let started = builder.start_service(Arc::new(gate));
            *provider = Some(started.inspect_err(|_| self.0.grants().turn_off())?);
        }
        Ok(())
    }

    /// Ends every request and grant, and leaves no descriptor and no listener.
    pub fn turn_off(&self) {
        let mut provider = self.0.provider();
        self.0.grants().turn_off();
        let stopping = provider.take();
        // Stopping waits for the responses under way, and they may need the lock.
        drop(provider);
        drop(stopping);
    }

    /// What answers the requests while sharing is on, for [`Builder::route`].
    pub fn responder(&self) -> Option<Arc<crate::binding::Responder>> {
        self.0.provider().as_ref().map(Provider::responder)
    }

    /// Opens a project, and ends all requests and grants for the one before, even if it is the same.
    /// Only approved sessions see `workspace_id`.
    #[must_use = "dropping an opening closes the project"]
    pub fn open(&self, workspace_id: &str) -> Opening {
        let id = unique();
        self.0.update(|grants| grants.switch_project(Some(id)));
        Opening { id, workspace_id: workspace_id.into(), shared: self.0.clone() }
    }

    /// Grants a request. `false` if that prompt is no longer waiting, and then nothing is granted.
    pub fn approve(&self, number: u64) -> bool {
        self.0.update(|grants| grants.approve(number))
    }

    /// Refuses a request, and that session's later ones for this opening. `false` if it is not waiting.
    pub fn deny(&self, number: u64) -> bool {
        self.0.update(|grants| grants.deny(number))
    }

    /// Ends a grant. `false` if there is none of that number.
    pub fn revoke(&self, number: u64) -> bool {
        self.0.update(|grants| grants.revoke(number))
    }

    /// The sessions that are waiting or connected now.
    pub fn clients(&self) -> Vec<Client> {
        self.0.grants().clients()
    }
}

impl Drop for Consent {
    fn drop(&mut self) {
        self.turn_off();
    }
}

impl Opening {
    /// Says that the answer may have changed, as [`Provider::changed`] does.
    pub fn changed(&self) {
        self.shared.provider().iter().for_each(Provider::changed);
    }

    /// Says that the document's contents were swapped for others, as by a reload. Call it while the
    /// project is locked. The generation rises, and the grants stay.
    pub fn document_replaced(&self) {
        self.shared.update(|grants| grants.generation += 1);
    }
}

impl Drop for Opening {
    fn drop(&mut self) {
        self.shared.update(|grants| {
            if grants.opening == Some(self.id) {
                grants.switch_project(None);
            }
        });
    }
}

impl Shared {
    fn provider(&self) -> MutexGuard<'_, Option<Provider>> {
        self.provider.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The table as it stands now.
    pub fn grants(&self) -> MutexGuard<'_, Grants> {
        let now = (self.clock)();
        let mut grants = self.grants.lock().unwrap_or_else(PoisonError::into_inner);
        grants.expire(now);
        grants
    }

    /// Changes the table, and has the descriptor and the watches follow.
    pub fn update<T>(&self, change: impl FnOnce(&mut Grants) -> T) -> T {
        let outcome = change(&mut self.grants());
        if let Some(provider) = &*self.provider() {
            provider.publication.set(DESCRIPTOR_FIELD, self.coarse_state());
            provider.changed();
        }
        outcome
    }

    /// RA.3: whether a project is open, and nothing about which.
    fn coarse_state(&self) -> Value {
        json!({ "version": VERSION, "state": self.grants().opening.map_or("no_project", |_| "project_open") })
    }
}
