//! A host's one watch: a read for each notice, one reopening, and nothing after the stop.

use super::{NoContext, Reading, Remote};
use crate::binding::client::{CallError, watch_agent};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, PoisonError};
use std::thread;

/// The readings that follow one. `next` waits for a notice and then reads, with every check; it gives
/// `None` when the watch is over, which is no error. Dropping it ends the watch.
///
/// ```no_run
/// let watch = ambient_context::Host::new()?.read_front()?.watch()?;
/// let stopper = watch.stopper();
/// std::thread::spawn(|| watch.flatten().for_each(|reading| println!("{:?}", reading.display())));
/// stopper.stop(); // the user has sent the message, or removed the context
/// # Ok::<(), ambient_context::NoContext>(())
/// ```
#[derive(Debug)]
pub struct Watch {
    remote: Remote,
    stopper: Stopper,
    notices: Receiver<()>,
    reopened: bool,
}

/// Ends a [`Watch`] from another thread.
#[derive(Clone, Debug)]
pub struct Stopper {
    agent: ureq::Agent,
    stopped: Arc<AtomicBool>,
}

impl Stopper {
    /// Closes the stream. An answer that is on its way is dropped (R9.15).
    pub fn stop(&self) {
        self.stopped.store(true, SeqCst);
        self.agent.clone().shutdown();
    }
}

impl Watch {
    pub(super) fn open(remote: Remote) -> Result<Self, NoContext> {
        let stopper = Stopper { agent: watch_agent(), stopped: Arc::default() };
        let earlier = remote.host.watch.lock().unwrap_or_else(PoisonError::into_inner).replace(stopper.clone());
        earlier.inspect(Stopper::stop);
        Ok(Self { notices: listen(&remote, &stopper)?, remote, stopper, reopened: false })
    }

    /// A handle that ends this watch.
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }
}

/// Reads the stream on a thread. The channel holds one notice, so all that come during a read
/// lead to one more read (R9.12).
fn listen(remote: &Remote, stopper: &Stopper) -> Result<Receiver<()>, NoContext> {
    let ((opened, opening), (notify, notices)) = (mpsc::channel(), mpsc::sync_channel(1));
    let (timeout, remote, agent) = (remote.host.timeout, remote.clone(), stopper.agent.clone());
    let run = move || match remote.target().map_err(NoContext::from).and_then(|target| Ok(target.listen(&agent)?)) {
        Ok(stream) => {
            let _ = opened.send(Ok(()));
            stream.for_each(|()| _ = notify.try_send(()));
        }
        Err(why) => _ = opened.send(Err(why)),
    };
    thread::Builder::new().name("ambient-watch".into()).spawn(run).map_err(CallError::from)?;
    let opened = opening.recv_timeout(timeout).unwrap_or(Err(CallError::Timeout.into()));
    opened.map(|()| notices).inspect_err(|_| stopper.stop())
}

impl Iterator for Watch {
    type Item = Result<Reading, NoContext>;

    fn next(&mut self) -> Option<Self::Item> {
        let going = || !self.stopper.stopped.load(SeqCst);
        if self.notices.recv().is_err() {
            // R9.13. Nothing is resumed, so the read below stands in for any notice that was lost.
            if std::mem::replace(&mut self.reopened, true) || !going() {
                return None;
            }
            self.notices = listen(&self.remote, &self.stopper).ok()?;
        }
        going().then(|| self.remote.find_again().and_then(|()| self.remote.read())).filter(|_| going())
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.stopper.stop();
    }
}
