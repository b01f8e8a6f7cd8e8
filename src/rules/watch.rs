//! A host's watch: a read for each notice, one reopening, and nothing after the stop.

use super::binding::CallError;
use super::{no_context::NoContext, reading::Reading, remote::Remote, stopper::Stopper};
use std::sync::mpsc::{self, Receiver};
use std::{fmt, thread};

/// The readings that follow one. `next` waits for a notice and then reads, with every check. It gives
/// `None` when the watch is over, and [`Watch::end`] then says why. Dropping it ends the watch.
///
/// ```no_run
/// let mut watch = ambient_context::Host::new()?.read_front()?.watch()?;
/// let stopper = watch.stopper();
/// std::thread::spawn(move || {
///     for reading in watch.by_ref() {
///         match reading {
///             Ok(reading) => println!("{:?}", reading.display()),
///             Err(why) => println!("no context just now: {why}"), // the watch goes on
///         }
///     }
///     println!("{:?}", watch.end());
/// });
/// stopper.stop(); // the user has sent the message, or removed the context
/// # Ok::<(), ambient_context::NoContext>(())
/// ```
#[derive(Debug)]
pub struct Watch {
    remote: Remote,
    stopper: Stopper,
    notices: Receiver<()>,
    reopened: bool,
    end: Option<WatchEnd>,
}

/// Why a watch is over (R9.19).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WatchEnd {
    /// The host stopped it, or opened another.
    Stopped,
    /// The app ended it, and is still running. It can still be read.
    EndedByApp,
    /// The app has quit, restarted or turned sharing off.
    AppGone,
    /// The app refuses this host now, as when a grant has ended. `Grant::check` then says how.
    AccessEnded,
}

impl Reading {
    /// Watches this provider, and ends the watch that the host had before (R9.11).
    pub fn watch(&self) -> Result<Watch, NoContext> {
        let remote = self.remote().clone();
        let stopper = remote.host_watch.replace();
        match listen(&remote, &stopper) {
            Ok(notices) => Ok(Watch { remote, stopper, notices, reopened: false, end: None }),
            Err(why) => {
                stopper.stop();
                Err(why)
            }
        }
    }
}

/// Opens the stream, and reads it on a thread.
fn listen(remote: &Remote, stopper: &Stopper) -> Result<Receiver<()>, NoContext> {
    let (opened, opening) = mpsc::channel();
    let (provider, agent) = (remote.clone(), stopper.agent.clone());
    let read_stream = move || {
        let stream = provider.target().map_err(NoContext::from).and_then(|target| Ok(target.listen(&agent)?));
        match stream {
            Ok(stream) => {
                // R9.12: the channel holds one notice, so all that come during a read lead to one more read.
                let (notify, notices) = mpsc::sync_channel(1);
                let _ = opened.send(Ok(notices));
                for () in stream {
                    let _ = notify.try_send(());
                }
            }
            Err(why) => {
                let _ = opened.send(Err(why));
            }
        }
    };
    thread::Builder::new().name("ambient-watch".into()).spawn(read_stream).map_err(CallError::from)?;
    opening.recv_timeout(remote.timeout).unwrap_or(Err(CallError::Timeout.into()))
}

impl Watch {
    /// A handle that ends this watch.
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    /// Why the watch is over, once `next` has given `None`.
    pub fn end(&self) -> Option<WatchEnd> {
        self.end
    }

    fn next_reading(&mut self) -> Result<Result<Reading, NoContext>, WatchEnd> {
        let stream_is_lost = self.notices.recv().is_err();
        if self.stopper.is_stopped() {
            return Err(WatchEnd::Stopped);
        }
        if stream_is_lost && !self.reopen() {
            return Err(self.why_lost());
        }
        // R9.12: a read with every check. After a reopening, it makes up for any notice that was lost.
        let reading = self.remote.find_again().and_then(|()| self.remote.read());
        // R9.15: drop an answer that arrives after the stop.
        if self.stopper.is_stopped() { Err(WatchEnd::Stopped) } else { Ok(reading) }
    }

    /// R9.13: a lost watch is opened again once.
    fn reopen(&mut self) -> bool {
        // A provider that is stopping may still accept a watch, but its descriptor has gone (R8.5).
        if self.reopened || self.remote.find_again().is_err() {
            return false;
        }
        self.reopened = true;
        let Ok(notices) = listen(&self.remote, &self.stopper) else { return false };
        self.notices = notices;
        true
    }

    /// A stream does not say why it ends, but the way in which one more read fails does.
    fn why_lost(&self) -> WatchEnd {
        if self.stopper.is_stopped() {
            return WatchEnd::Stopped;
        }
        // R8.5: a provider that stops removes its descriptor first.
        if self.remote.find_again().is_err() {
            return WatchEnd::AppGone;
        }
        match self.remote.read() {
            Err(NoContext::Call(CallError::Failed(failure))) if failure.is_from_extension() => WatchEnd::AccessEnded,
            Err(why) if why.provider_is_gone() || self.remote.is_gone() => WatchEnd::AppGone,
            _ => WatchEnd::EndedByApp,
        }
    }
}

impl Iterator for Watch {
    type Item = Result<Reading, NoContext>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.end.is_some() {
            return None;
        }
        match self.next_reading() {
            Ok(reading) => Some(reading),
            Err(end) => {
                self.end = Some(end);
                self.stopper.stop();
                None
            }
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.stopper.stop();
    }
}

impl fmt::Display for WatchEnd {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Stopped => "the watch was stopped",
            Self::EndedByApp => "the app has ended the watch",
            Self::AppGone => "the app is gone: it has quit, restarted or turned sharing off",
            Self::AccessEnded => "access to the app has ended",
        })
    }
}
