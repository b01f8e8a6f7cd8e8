//! Consent for an app whose project belongs to one thread.

use super::{project::Project, shared::Event, switch::Consent};
use crate::rules::{self, Builder, StartError};
use std::sync::{Arc, mpsc};

/// Where requests and consent's events wait for the thread that owns the project, `P`. The project need
/// not be `Send`, and no lock is needed.
///
/// ```no_run
/// use ambient_context::consent::{Call, Consent, Event, Opening, Operation, Project};
/// use ambient_context::{Answer, Element, Provider, Role, Source, SourceError};
///
/// struct Case {
///     opening: Opening,
///     title: String,
///     revision: u64,
/// }
///
/// impl Source for Case {
///     fn current(&self) -> Result<Answer, SourceError> {
///         Ok(Answer::new(Element::new("app", Role::Application).title(&self.title))?)
///     }
/// }
///
/// impl Project for Case {
///     fn opening(&self) -> &Opening {
///         &self.opening
///     }
///
///     fn working_revision(&self) -> u64 {
///         self.revision
///     }
///
///     fn operations() -> Vec<Operation> {
///         vec![Operation::mutation("rename", "Gives the case another title.")]
///     }
///
///     fn call(&mut self, _session: &str, call: &Call) -> Result<serde_json::Value, SourceError> {
///         self.title = call.arguments.get("title").and_then(|title| title.as_str()).ok_or("it needs a title")?.into();
///         self.revision += 1;
///         Ok("renamed".into())
///     }
/// }
///
/// // This channel stands for a toolkit's event loop.
/// let (wake, event_loop) = std::sync::mpsc::channel();
/// let (consent, inbox) = Consent::with_inbox(move || _ = wake.send(()));
/// consent.turn_on_with_inbox(Provider::builder("Cases", "1.0").watch().reports_use(), &inbox)?;
/// let mut project = Some(Case { opening: consent.open("brakes"), title: "Brakes".into(), revision: 0 });
///
/// // After each action of the user's, also call the opening's `changed`.
/// consent.used();
///
/// # let user_agrees = |_: &str| true;
/// for () in event_loop {
///     for event in inbox.run(&mut project) {
///         if let Event::Requested(client) = event {
///             if user_agrees(&client.label) { consent.approve(client.number) } else { consent.deny(client.number) };
///         }
///     }
/// }
/// # Ok::<(), ambient_context::rules::StartError>(())
/// ```
pub struct Inbox<P> {
    jobs: rules::Inbox<Option<P>>,
    events: mpsc::Receiver<Event>,
}

impl<P> Inbox<P> {
    /// Runs the waiting requests against the open project, and returns the events since the last call.
    #[must_use = "the user has to be shown each request"]
    pub fn run(&self, project: &mut Option<P>) -> Vec<Event> {
        self.jobs.run(project);
        self.events.try_iter().collect()
    }
}

impl Consent {
    /// Consent with sharing off, and its inbox. `wake` is called on one of the provider's threads whenever
    /// something has arrived. It should only make the app's loop call [`Inbox::run`] soon.
    pub fn with_inbox<P: Project>(wake: impl Fn() + Send + Sync + 'static) -> (Self, Inbox<P>) {
        let wake_for_job = Arc::new(wake);
        let wake_for_event = wake_for_job.clone();
        let (sender, events) = mpsc::channel();
        let consent = Self::new(move |event| {
            let _ = sender.send(event);
            wake_for_event();
        });
        (consent, Inbox { jobs: rules::Inbox::new(move || wake_for_job()), events })
    }

    /// As [`turn_on`](Self::turn_on), for the inbox that [`with_inbox`](Self::with_inbox) returned.
    pub fn turn_on_with_inbox<P: Project>(&self, builder: Builder, inbox: &Inbox<P>) -> Result<(), StartError> {
        self.start(builder, inbox.jobs.sender())
    }
}
