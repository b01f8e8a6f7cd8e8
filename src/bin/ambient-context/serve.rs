//! C.4: `serve`, a snapshot provider whose state comes in on standard input.

use crate::output::{Stop, print, warn};
use crate::update::{Problem, Update};
use crate::{args::Args, input::native_messages, system};
use ambient_context::operations::MAX_ANSWER;
use ambient_context::{Provider, Snapshot, binding::lines, discovery::Process, elements::is_via};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::{io, thread, time::Duration};

enum Event {
    /// A line, or a native message.
    Input(io::Result<String>),
    End,
}

pub fn serve(args: &Args) -> Result<(), Stop> {
    let via = args.value("--via", "one lowercase word", |word| is_via(word).then(|| word.to_owned()))?;
    let is_native = args.has("--native-messaging");
    let parent = Process::of(std::os::unix::process::parent_id())?;

    // RC.17: a signal, the parent's exit and the end of input all end the loop below.
    let (sender, events) = mpsc::sync_channel(0);
    let (signalled, orphaned) = (sender.clone(), sender.clone());
    system::on_signal(move |_| _ = signalled.send(Event::End))?;
    system::on_parent_exit(parent.pid, move || _ = orphaned.send(Event::End))?;
    let warnings = Warnings::start()?;

    // RC.13. RC.16: the snapshot answers `locate`.
    let name = args.all("--name").pop().unwrap_or(parent.id);
    let provider = Provider::builder(&name, env!("CARGO_PKG_VERSION")).helper().start_snapshot()?;
    if !is_native {
        // The program need not listen to us.
        let _ = print(provider.descriptor_path().to_string_lossy());
    }
    thread::Builder::new().spawn(move || read_input(is_native, &sender))?;

    let unit = if is_native { "message" } else { "line" };
    let mut longest = 0;
    for (number, event) in (1..).zip(events) {
        let Event::Input(input) = event else { break };
        let length = input.as_ref().map_or(MAX_ANSWER, String::len);
        // A long line needs large blocks, and the small ones that earlier states have freed are no use for those.
        if length > 4 << 20 {
            system::return_freed_memory();
        }
        match apply(input, &provider, via.as_deref()) {
            Ok(State::Kept) => continue,
            Ok(State::Replaced) => {}
            // RC.15: after a bad line there is no answer, not an old one.
            Err(Problem { cause, id }) => {
                provider.fail(format!("the app's last update, {unit} {number}, was not valid: {cause}"));
                let place = id.map(|id| format!("in element {id:?}, ")).unwrap_or_default();
                warnings.send(format!("{unit} {number}: {place}{cause}"));
            }
        }
        // A much smaller state has replaced a large one.
        if longest > 2 * length + (64 << 10) {
            system::return_freed_memory();
            longest = 0;
        }
        longest = longest.max(length);
    }
    drop(provider);
    warnings.finish();
    Ok(())
}

fn read_input(is_native: bool, sender: &SyncSender<Event>) {
    let stdin = io::stdin().lock();
    let inputs: Box<dyn Iterator<Item = _>> =
        if is_native { Box::new(native_messages(stdin)) } else { Box::new(lines(stdin, MAX_ANSWER)) };
    for event in inputs.map(Event::Input).chain([Event::End]) {
        if sender.send(event).is_err() {
            break;
        }
    }
}

/// What a good line has done to the state.
enum State {
    Kept,
    Replaced,
}

fn apply(input: io::Result<String>, provider: &Snapshot, via: Option<&str>) -> Result<State, Problem> {
    let line = input.map_err(Problem::new)?;
    if line.trim().is_empty() {
        return Ok(State::Kept);
    }
    let update = Update::parse(line)?;
    let used = update.used()?;
    let outcome = if update.is_only_use() { Ok(State::Kept) } else { replace_state(update, provider, via) };
    // RC.20. After the state, so that a host which sees the use also sees what the user did.
    match used {
        Some(true) => provider.used(),
        Some(false) => provider.will_report_use(),
        None => {}
    }
    outcome
}

fn replace_state(update: Update, provider: &Snapshot, via: Option<&str>) -> Result<State, Problem> {
    let (answer, locations) = update.into_state(via)?;
    provider.set_with_locations(answer, locations);
    Ok(State::Replaced)
}

/// RC.15: messages for standard error. A thread writes them, because a write blocks if nobody reads.
struct Warnings {
    queue: SyncSender<String>,
    /// Disconnects when the thread has written them all.
    written: Receiver<()>,
}

impl Warnings {
    fn start() -> io::Result<Self> {
        let (queue, queued) = mpsc::sync_channel::<String>(10_000);
        let (writing, written) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            for message in queued {
                warn(&message);
            }
            drop(writing);
        })?;
        Ok(Self { queue, written })
    }

    /// If the queue is full, the message is dropped.
    fn send(&self, message: String) {
        let _ = self.queue.try_send(message);
    }

    fn finish(self) {
        drop(self.queue);
        let _ = self.written.recv_timeout(Duration::from_millis(300));
    }
}
