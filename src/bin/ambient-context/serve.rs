//! `serve`: a provider whose state comes in as lines.

use crate::update::Update;
use crate::{Stop, args::Args, print, system, warn};
use ambient_context::operations::MAX_ANSWER;
use ambient_context::{
    Answer, Location, Provider, Source, SourceError, binding::lines, discovery::Process, elements::is_via,
};
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::{io, thread, time::Duration};

/// How many vanished ids are remembered at least, to answer `gone` for them.
const REMEMBERED: usize = 7_000;

#[derive(Clone, Default)]
struct Program(Arc<(Mutex<State>, Condvar)>);

#[derive(Default)]
struct State {
    /// The last line that was not blank, or 0.
    line: usize,
    /// What that line said, if it was good.
    update: Option<Update>,
    /// Hashes of the ids in the last good line, and of those that have vanished lately and earlier.
    present: HashSet<u64>,
    vanished: [HashSet<u64>; 2],
    hasher: RandomState,
}

pub fn serve(args: &Args) -> Result<(), Stop> {
    let via = args.value("--via", "one lowercase word", |word| is_via(word).then(|| word.to_owned()))?;
    let parent = Process::of(std::os::unix::process::parent_id())?;

    // `None` ends it, whichever thread sends that.
    let (sender, input) = mpsc::sync_channel(0);
    let (signalled, orphaned) = (sender.clone(), sender.clone());
    system::on_signal(move |_| _ = signalled.send(None))?;
    system::on_parent_exit(parent.pid, move || _ = orphaned.send(None))?;

    let (program, name) = (Program::default(), args.all("--name").pop().unwrap_or(parent.id));
    let provider =
        Provider::builder(&name, env!("CARGO_PKG_VERSION")).helper().locate().watch().start(program.clone())?;
    let path = provider.descriptor_path().to_string_lossy().into_owned();
    // The program need not listen to us.
    let _ = print(&path);

    thread::Builder::new().spawn(move || {
        for (number, line) in (1..).zip(lines(io::stdin().lock(), MAX_ANSWER)) {
            let update = match line {
                Ok(line) if line.trim().is_empty() => continue,
                line => line.map_err(SourceError::from).and_then(|line| Update::parse(line, via.as_deref())),
            };
            let _ = sender.send(Some((number, update)));
        }
        sender.send(None)
    })?;
    for (number, update) in input.iter().map_while(|event| event) {
        let (update, problem) = update.map_or_else(|problem| (None, Some(problem)), |update| (Some(update), None));
        program.set(number, update);
        provider.changed();
        problem.inspect(|problem| warn(&format!("line {number}: {problem}")));
    }
    Ok(())
}

impl Program {
    /// Gives the first line a moment, since a host can find us before we have read it.
    fn state(&self) -> MutexGuard<'_, State> {
        let (state, first_line) = &*self.0;
        let state = state.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = first_line.wait_timeout_while(state, Duration::from_millis(200), |state| state.line == 0);
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    fn set(&self, line: usize, update: Option<Update>) {
        let mut guard = self.0.0.lock().unwrap_or_else(PoisonError::into_inner);
        let state = &mut *guard;
        if let Some(update) = &update {
            let ids = update.answer.root().walk().map(|visit| &visit.element.id).chain(update.locations.keys());
            let earlier = std::mem::replace(&mut state.present, ids.map(|id| state.hasher.hash_one(id)).collect());
            if state.vanished[0].len() >= REMEMBERED {
                state.vanished.swap(0, 1);
                state.vanished[0].clear();
            }
            state.vanished[0].extend(earlier.difference(&state.present));
        }
        (state.line, state.update) = (line, update);
        self.0.1.notify_all();
    }
}

impl Source for Program {
    /// RC.15: after a bad line there is no answer, not an old one.
    fn current(&self) -> Result<Answer, SourceError> {
        match &*self.state() {
            State { update: Some(update), .. } => Ok(update.answer.clone()),
            State { line: 0, .. } => Err("the app has not sent its state yet".into()),
            State { line, .. } => Err(format!("the app's last update, line {line}, was not valid").into()),
        }
    }

    fn locate(&self, id: &str) -> Option<Location> {
        let state = self.state();
        let hash = state.hasher.hash_one(id);
        let gone = !state.present.contains(&hash) && state.vanished.iter().any(|ids| ids.contains(&hash));
        state.update.as_ref()?.locations.get(id).cloned().or_else(|| gone.then(|| Location::gone(id)))
    }
}
