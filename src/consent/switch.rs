//! A.1: the app's controls: the master switch, the open project, and the user's answers.

use super::gate::Gate;
use super::grants::Client;
use super::project::{Opening, Project};
use super::shared::{Event, Shared, unique};
use crate::binding::Responder;
use crate::rules::{Builder, Provider, StartError, inbox::Runner};
use std::sync::{Arc, Mutex};
use std::time::Instant;

/// An app's consent. It starts off (RA.2), and dropping it turns it off.
///
/// This app keeps its project behind a mutex. For one that keeps it on its UI thread, see
/// [`Inbox`](super::Inbox).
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

impl Consent {
    /// Consent with sharing off and no project open. `on_event` is called on the provider's threads, with
    /// no lock held.
    pub fn new(on_event: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self::with_clock(on_event, Instant::now)
    }

    /// The same, with requests that expire by `clock`.
    pub fn with_clock(
        on_event: impl Fn(Event) + Send + Sync + 'static,
        clock: impl Fn() -> Instant + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(Shared::new(Box::new(on_event), Box::new(clock))))
    }

    /// Starts a provider behind the gate, unless one is running. `project` is where the app keeps its
    /// open project, and the gate locks it for each request. After an error, sharing is off.
    pub fn turn_on<P: Project + Send>(
        &self,
        builder: Builder,
        project: Arc<Mutex<Option<P>>>,
    ) -> Result<(), StartError> {
        // A clone, so that a failed start cannot drop the project, and its opening, under our lock.
        self.start(builder, project.clone())
    }

    pub(super) fn start<P: Project>(&self, builder: Builder, runner: impl Runner<Option<P>>) -> Result<(), StartError> {
        let mut provider = self.0.provider();
        if provider.is_some() {
            return Ok(());
        }
        let run = unique();
        self.0.grants().run = Some(run);
        match builder.start_service(Arc::new(Gate::new(self.0.clone(), run, runner))) {
            Ok(started) => *provider = Some(started),
            Err(error) => {
                self.0.grants().turn_off();
                return Err(error);
            }
        }
        Ok(())
    }

    /// Ends every request and grant, and leaves no descriptor and no listener (RA.2).
    pub fn turn_off(&self) {
        let mut provider = self.0.provider();
        self.0.grants().turn_off();
        let stopping = provider.take();
        // Stopping waits for the responses under way, and they may need the lock.
        drop(provider);
        drop(stopping);
    }

    /// What answers the requests while sharing is on, for [`Builder::route`].
    pub fn responder(&self) -> Option<Arc<Responder>> {
        self.0.provider().as_ref().map(Provider::responder)
    }

    /// Says that the user has just acted in the app, as [`Provider::used`] does.
    pub fn used(&self) {
        if let Some(provider) = &*self.0.provider() {
            provider.used();
        }
    }

    /// Opens a project, and ends all requests and grants for the one before, even if it is the same. The
    /// provider runs on (RA.4). Only approved sessions see `workspace_id`.
    #[must_use = "dropping an opening closes the project"]
    pub fn open(&self, workspace_id: &str) -> Opening {
        Opening::new(self.0.clone(), workspace_id)
    }

    /// Grants a request. `false` if that prompt is no longer waiting, and then nothing is granted.
    pub fn approve(&self, number: u64) -> bool {
        self.0.update(|grants| grants.approve(number))
    }

    /// Refuses a request, and that session's later ones for this opening. `false` if it is not waiting.
    pub fn deny(&self, number: u64) -> bool {
        self.0.update(|grants| grants.deny(number))
    }

    /// Ends a grant (RA.12). `false` if there is none of that number.
    pub fn revoke(&self, number: u64) -> bool {
        self.0.update(|grants| grants.revoke(number))
    }

    /// The sessions that are waiting or connected now (RA.12).
    pub fn clients(&self) -> Vec<Client> {
        self.0.grants().clients()
    }
}

impl Drop for Consent {
    fn drop(&mut self) {
        self.turn_off();
    }
}
