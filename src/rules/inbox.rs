//! R9.17: running the provider's jobs against state that is behind a lock, or belongs to one thread.

use super::binding::caller::{Caller, catch_panic};
use super::binding::rpc::{Failure, Object};
use super::binding::service::{Served, Service, answer_of};
use super::locations::Location;
use super::operations::{Answer, Source};
use super::provider::{Builder, Provider, StartError};
use serde_json::Value;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// Where a provider leaves its jobs for the thread that owns the app's state, `S`. The state need not
/// be `Send`, so this is the way for a GUI app.
///
/// ```no_run
/// use ambient_context::{Answer, Element, Inbox, Provider, Role, Source, SourceError};
/// use std::{rc::Rc, sync::mpsc};
///
/// struct Notes(Rc<str>);
///
/// impl Source for Notes {
///     fn current(&self) -> Result<Answer, SourceError> {
///         Ok(Answer::new(Element::new("app", Role::Application).title(&*self.0))?)
///     }
/// }
///
/// // This channel stands for a toolkit's event loop: winit's `EventLoopProxy`, say.
/// let (wake, event_loop) = mpsc::channel();
/// let inbox = Inbox::new(move || _ = wake.send(()));
/// let provider = Provider::builder("Notes", "1.0").start_with_inbox(&inbox)?;
///
/// let mut notes = Notes("Notes".into());
/// for () in event_loop {
///     inbox.run(&mut notes);
/// }
/// # Ok::<(), ambient_context::rules::StartError>(())
/// ```
pub struct Inbox<S> {
    jobs: Receiver<Job<S>>,
    sender: Sender<S>,
}

type Job<S> = Box<dyn FnOnce(&mut S) + Send>;

/// The provider's end of an inbox.
pub(crate) struct Sender<S> {
    jobs: mpsc::Sender<Job<S>>,
    wake: Arc<dyn Fn() + Send + Sync>,
}

impl<S> Inbox<S> {
    /// `wake` is called on one of the provider's threads whenever a job has arrived. It should only
    /// make the app's loop call [`run`](Self::run) soon.
    pub fn new(wake: impl Fn() + Send + Sync + 'static) -> Self {
        let (sender, jobs) = mpsc::channel();
        Self { jobs, sender: Sender { jobs: sender, wake: Arc::new(wake) } }
    }

    /// Runs the jobs that are waiting now. It never waits for a host, and costs nothing if there is none.
    pub fn run(&self, state: &mut S) {
        // Jobs that arrive meanwhile wait for the next call, so that hosts cannot keep the loop here.
        let waiting: Vec<_> = self.jobs.try_iter().collect();
        for job in waiting {
            job(state);
        }
    }

    pub(crate) fn sender(&self) -> Sender<S> {
        Sender { jobs: self.sender.jobs.clone(), wake: self.sender.wake.clone() }
    }
}

impl Builder {
    /// Starts a provider whose source is asked on the app's own thread, in [`Inbox::run`].
    pub fn start_with_inbox<S: Source + 'static>(self, inbox: &Inbox<S>) -> Result<Provider, StartError> {
        self.start_service(Arc::new(inbox.sender()))
    }
}

/// Something that runs a job against the app's state, `S`, and waits for its result.
pub(crate) trait Runner<S>: Send + Sync + 'static {
    fn run<T: Send + 'static>(
        &self,
        caller: &Caller,
        job: impl FnOnce(&mut S) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure>;
}

impl<S: Send + 'static> Runner<S> for Arc<Mutex<S>> {
    fn run<T>(&self, caller: &Caller, job: impl FnOnce(&mut S) -> Result<T, Failure>) -> Result<T, Failure> {
        caller.enter_app(|| {
            let mut state = self.lock().map_err(|_| Failure::internal("the app has panicked"))?;
            // A panic is caught while the lock is still held, so it does not poison the app's mutex.
            catch_panic(|| job(&mut state))
        })
    }
}

impl<S: 'static> Runner<S> for Sender<S> {
    fn run<T: Send + 'static>(
        &self,
        caller: &Caller,
        job: impl FnOnce(&mut S) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        // Whoever sets this first decides: the app's thread runs the job, or we abandon it.
        let claimed = Arc::new(AtomicBool::new(false));
        let (reply, replied) = mpsc::channel();
        let queued = {
            let (caller, claimed) = (caller.clone(), claimed.clone());
            move |state: &mut S| {
                // A job whose caller has given up never starts.
                if !caller.is_gone() && !claimed.swap(true, SeqCst) {
                    let _ = reply.send(catch_panic(|| job(state)));
                }
            }
        };
        let not_run = || Failure::internal("the app did not take the request");
        caller.enter_app(|| {
            self.jobs.send(Box::new(queued)).map_err(|_| not_run())?;
            (self.wake)();
            loop {
                match replied.recv_timeout(Duration::from_millis(20)) {
                    Ok(outcome) => return outcome,
                    Err(RecvTimeoutError::Disconnected) => return Err(not_run()),
                    // The app's thread may be the one that is stopping the provider, and waiting for us.
                    Err(_) if caller.provider_has_stopped() && !claimed.swap(true, SeqCst) => return Err(not_run()),
                    Err(RecvTimeoutError::Timeout) => {}
                }
            }
        })
    }
}

impl<S: Source + 'static> Service for Sender<S> {
    fn current(&self, caller: &Caller, _meta: &Value) -> Served<Answer> {
        Ok((self.run(caller, |source| answer_of(source))?, Object::new()))
    }

    fn locate(&self, caller: &Caller, _meta: &Value, id: &str) -> Served<Option<Location>> {
        let id = id.to_owned();
        Ok((self.run(caller, move |source| Ok(Source::locate(source, &id)))?, Object::new()))
    }
}
