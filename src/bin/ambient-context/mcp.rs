//! `mcp`: the bridge.

use crate::{args::Args, output::Stop, system};
use ambient_context::operations::{MAX_ANSWER, one_line};
use ambient_context::{Current, Host, SourceError, bridge::Bridge, versioning};
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::sync::{Arc, mpsc};
use std::{fs::File, path::Path, thread};

/// The largest tree, and room for the answer's other fields.
const MAX_SAVED: usize = MAX_ANSWER + (64 << 10);

pub fn mcp(args: &Args) -> Result<(), Stop> {
    if std::env::var_os("AF_MCP_PROJECT").is_some_and(|value| !value.is_empty()) {
        return Err(retired("AF_MCP_PROJECT"));
    }
    let bridge = Arc::new(bridge(args)?);

    // RB.4: a signal, a failed write or the end of input, whichever comes first.
    let (ended, end) = mpsc::channel();
    let signalled = ended.clone();
    system::on_signal(move |_| _ = signalled.send(Ok(())))?;
    let (running, output) = (bridge.clone(), Output { ended: ended.clone() });
    thread::Builder::new().spawn(move || ended.send(running.run(io::stdin().lock(), output)))?;
    let outcome = end.recv()?;
    bridge.close();
    Ok(outcome?)
}

fn bridge(args: &Args) -> Result<Bridge, Stop> {
    let expected = format!("a number of bytes, at least {}", Bridge::LEAST_MAX_BYTES);
    let max_bytes =
        args.value("--max-bytes", &expected, |n| n.parse().ok().filter(|&n| n >= Bridge::LEAST_MAX_BYTES))?;
    let mut bridge = match args.raw("--offline-project").map(Path::new) {
        Some(path) => Bridge::offline(path, saved_answer)
            .map_err(|why| Stop::NoContext(format!("{path:?} is not an answer saved by read --json: {why}")))?,
        None => Bridge::new(Host::new()?)?,
    };
    for app in args.all("--allow") {
        bridge = bridge.allow(&app);
    }
    for app in args.all("--allow-sensitive") {
        bridge = bridge.allow_sensitive(&app);
    }
    Ok(bridge.max_bytes(max_bytes.unwrap_or(Bridge::MAX_BYTES)))
}

/// Standard output, which ends the command when a write fails. The client may leave our input open.
struct Output {
    ended: mpsc::Sender<io::Result<()>>,
}

impl Output {
    fn end_on_error<T>(&self, outcome: io::Result<T>) -> io::Result<T> {
        if outcome.as_ref().is_err_and(|error| error.kind() != io::ErrorKind::Interrupted) {
            let _ = self.ended.send(Ok(()));
        }
        outcome
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.end_on_error(io::stdout().write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.end_on_error(io::stdout().flush())
    }
}

/// RB.17: `--project` gets a message of its own, and not "unknown option".
pub fn refuse_retired_flag(words: &[OsString]) -> Result<(), Stop> {
    if words.iter().any(|word| word == "--project" || word.to_string_lossy().starts_with("--project=")) {
        return Err(retired("--project"));
    }
    Ok(())
}

fn retired(route: &str) -> Stop {
    Stop::Usage(format!(
        "{route} is retired: a configuration names no project. Remove it. The assistant calls request_access, and you \
         approve that in the running app. To read a saved answer without the app, use --offline-project PATH."
    ))
}

fn saved_answer(path: &Path) -> Result<Current, SourceError> {
    let mut json = Vec::new();
    if File::open(path)?.take(MAX_SAVED as u64 + 1).read_to_end(&mut json)? > MAX_SAVED {
        return Err("it is larger than the limit of 16 MiB".into());
    }
    let current = Current::from_json(String::from_utf8(json)?)?;
    if !versioning::supported(&current.protocol) {
        return Err(format!("its protocol version is {:?}, not 0.2.x", one_line(&current.protocol, 20)).into());
    }
    Ok(current)
}
