//! 9.2: a host, and which provider it reads.

use super::binding::CallError;
use super::discovery::{Descriptor, Folder, Ignored, Ranking, front_app};
use super::{no_context::NoContext, reading::Reading, remote::Remote, stopper::OneWatch};
use std::time::{Duration, Instant};
use std::{path::Path, sync::mpsc, thread};

/// An assistant's side of the protocol. Clones share one watch (R9.11).
///
/// ```no_run
/// match ambient_context::Host::new()?.read_front() {
///     Ok(reading) => println!("{:?}", reading.for_agent(&[])?.root.selected_text().next()),
///     Err(why) => println!("no context: {why}"),
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Host {
    folder: Folder,
    timeout: Duration,
    watch: OneWatch,
}

impl Host {
    /// How long a whole read may take, unless [`timeout`](Self::timeout) says otherwise.
    pub const TIMEOUT: Duration = Duration::from_millis(300);

    /// A host that looks in [`Folder::standard`].
    pub fn new() -> Result<Self, NoContext> {
        Ok(Self::with(Folder::standard()?))
    }

    /// A host that looks in another folder.
    pub fn in_folder(path: impl AsRef<Path>) -> Self {
        Self::with(Folder::at(path))
    }

    fn with(folder: Folder) -> Self {
        Self { folder, timeout: Self::TIMEOUT, watch: OneWatch::default() }
    }

    /// How long a whole read may take. 300 ms unless set, and a day at most.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: timeout.min(Duration::from_hours(24)), ..self }
    }

    /// The folder that it looks in.
    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    /// Steps 1 to 4: reads the app in front, and never another (R9.10).
    pub fn read_front(&self) -> Result<Reading, NoContext> {
        // R8.15: one deadline covers all the steps.
        let deadline = Instant::now() + self.timeout;
        self.read_by(front_app(self.timeout)?, deadline)
    }

    /// Steps 2 to 4: reads the app with this process id.
    pub fn read(&self, pid: u32) -> Result<Reading, NoContext> {
        self.read_by(pid, Instant::now() + self.timeout)
    }

    /// Reads the app that the user was last in, and never an older one in its place (R8.24). This is for
    /// an assistant in a terminal, which is itself the app in front.
    ///
    /// The user may since have moved to an app that is no provider, so show them which app it was:
    ///
    /// ```no_run
    /// let reading = ambient_context::Host::new()?.read_last()?;
    /// let descriptor = reading.remote().descriptor();
    /// println!("{:?}, used {:?} s ago", descriptor.app.name, descriptor.seconds_since_use());
    /// # Ok::<(), ambient_context::NoContext>(())
    /// ```
    pub fn read_last(&self) -> Result<Reading, NoContext> {
        let deadline = Instant::now() + self.timeout;
        self.last_used()?.read_by(deadline)
    }

    /// The app that [`read_last`](Self::read_last) would read. Nothing is read from it.
    pub fn last_used(&self) -> Result<Remote, NoContext> {
        let Ranking { running, unusable_last } = self.rank()?;
        if let Some(why) = unusable_last {
            return Err(why.into());
        }
        let last = running.into_iter().find(|app| app.descriptor().last_used().is_some());
        Ok(last.ok_or(Ignored::NoLastUse)?)
    }

    /// The running providers, the one that was used last first. Those that have reported no use come at
    /// the end. Nothing is read from them.
    pub fn by_last_use(&self) -> Result<Vec<Remote>, NoContext> {
        Ok(self.rank()?.running)
    }

    pub(crate) fn rank(&self) -> Result<Ranking<Remote>, NoContext> {
        let Ranking { running, unusable_last } = self.folder.rank()?;
        Ok(Ranking { running: self.remotes(running), unusable_last })
    }

    /// Step 2: the providers that answer for a process.
    pub fn find(&self, pid: u32) -> Result<Vec<Remote>, NoContext> {
        Ok(self.remotes(self.folder.find(pid)?))
    }

    /// Every provider that passes steps 2 and 3. Nothing is read from them.
    pub fn running(&self) -> Result<Vec<Remote>, NoContext> {
        Ok(self.remotes(self.folder.survey()?.into_iter().filter_map(|(_, verdict)| verdict.ok())))
    }

    fn remotes(&self, descriptors: impl IntoIterator<Item = Descriptor>) -> Vec<Remote> {
        let remote = |descriptor| Remote::new(descriptor, self.folder.clone(), self.timeout, self.watch.clone());
        descriptors.into_iter().map(remote).collect()
    }

    fn read_by(&self, pid: u32, deadline: Instant) -> Result<Reading, NoContext> {
        let remotes = self.find(pid)?;
        match &remotes[..] {
            [only] => only.read_by(deadline),
            _ => read_helpers(remotes, deadline),
        }
    }
}

/// R8.16: reads several helpers at once. Takes the one with a focus path, or else the first to answer.
fn read_helpers(helpers: Vec<Remote>, deadline: Instant) -> Result<Reading, NoContext> {
    let (sender, outcomes) = mpsc::channel();
    for helper in helpers {
        let sender = sender.clone();
        let read = move || {
            let _ = sender.send(helper.read_by(deadline));
        };
        thread::Builder::new().spawn(read).map_err(CallError::from)?;
    }
    drop(sender);

    let mut best = Err(CallError::Timeout.into());
    while let Ok(outcome) = outcomes.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
        match outcome {
            Ok(reading) if reading.confirmed().root.focus_path().next().is_some() => return Ok(reading),
            outcome if best.is_err() => best = outcome,
            _ => {}
        }
    }
    best
}
