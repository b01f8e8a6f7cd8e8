//! `read`, `watch` and `locate`.

use crate::{Stop, args::Args, outline, print, system, warn};
use ambient_context::consent::{Access, Reason, Refusal};
use ambient_context::discovery::{Ignored, front_app};
use ambient_context::{Host, NoContext, Reading, rules::Remote};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const WAYS_ON: &str = "Typed in a terminal, the app in front is the terminal. Use --delay 3 and switch to the app, or name \
    it with --pid N; `ambient-context list` shows the providers that are running.";

pub fn read(args: &Args) -> Result<(), Stop> {
    let (reading, _held) = first_reading(args)?;
    show(&reading, args)
}

pub fn watch(args: &Args) -> Result<(), Stop> {
    let (reading, held) = first_reading(args)?;
    let watch = reading.watch();
    show(&reading, args)?;
    for reading in
        watch.map_err(|why| Stop::NoContext(format!("cannot watch this app, which may offer no watch: {why}")))?
    {
        match reading.map_err(no_context).and_then(|reading| show(&reading, args)) {
            Err(Stop::ClosedPipe) => return Ok(()),
            Err(stop) => _ = stop.report(),
            Ok(()) => {}
        }
    }
    drop(held);
    warn("the app has ended the watch");
    Ok(())
}

pub fn locate(args: &Args) -> Result<(), Stop> {
    let instance =
        args.all("--instance").pop().ok_or(Stop::Usage("locate needs --instance I, as read prints it".into()))?;
    let issuer = host(args)?.running()?.into_iter().find(|remote| remote.descriptor().instance == instance);
    let gone = || Stop::NoContext(format!("no running provider is instance {instance:?}, so its elements are gone"));
    let issuer = issuer.ok_or_else(gone)?;
    let granted = ask(vec![issuer.clone()], args)?;
    let remote = granted.as_ref().map_or(&issuer, |(remote, _held)| remote);
    print(&serde_json::to_string(&remote.locate(args.operand.trim_start_matches('#')).map_err(no_context)?)?)
}

fn timeout(args: &Args) -> Result<Duration, Stop> {
    let milliseconds =
        args.value("--timeout", "a number of milliseconds above 0", |ms| ms.parse().ok().filter(|&ms| ms > 0))?;
    Ok(milliseconds.map_or(Host::TIMEOUT, Duration::from_millis))
}

fn host(args: &Args) -> Result<Host, Stop> {
    Ok(Host::new()?.timeout(timeout(args)?))
}

/// Keeps a grant until it is dropped.
#[derive(Default)]
struct Held(Arc<Mutex<Option<Arc<Access>>>>);

impl Held {
    /// A signal keeps this until the exit, so that the main thread cannot exit first, half way through the release.
    fn lock(&self) -> MutexGuard<'_, Option<Arc<Access>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.lock().iter().for_each(|access| access.release());
    }
}

fn first_reading(args: &Args) -> Result<(Reading, Option<Held>), Stop> {
    let (host, pid) = (host(args)?, args.value("--pid", "a process id", |pid| pid.parse::<u32>().ok())?);
    let delay = args.value("--delay", "a number of seconds", |s| Duration::try_from_secs_f64(s.parse().ok()?).ok())?;
    std::thread::sleep(delay.unwrap_or_default());
    let explain = |why| match why {
        NoContext::Ignored(Ignored::NoFrontApp(_) | Ignored::NoDescriptor { .. }) if pid.is_none() => {
            Stop::NoContext(format!("no context: {why}\n{WAYS_ON}"))
        }
        why => no_context(why),
    };
    if !args.has("--ask") {
        return Ok((pid.map_or_else(|| host.read_front(), |pid| host.read(pid)).map_err(explain)?, None));
    }
    let limit = timeout(args)?;
    let pid = pid.map_or_else(|| front_app(limit), Ok).map_err(|why| explain(why.into()))?;
    match ask(host.find(pid).map_err(explain)?, args)? {
        Some((remote, held)) => Ok((remote.read().map_err(no_context)?, Some(held))),
        None => Ok((host.read(pid).map_err(no_context)?, None)),
    }
}

fn no_context(why: NoContext) -> Stop {
    let message = format!("no context: {why}");
    let hint = if Refusal::from(why).reason == Reason::AccessRequired { "; request that with --ask" } else { "" };
    Stop::NoContext(message + hint)
}

/// With `--ask`, waits for the user to approve in one of `remotes`, and returns that one.
fn ask(mut remotes: Vec<Remote>, args: &Args) -> Result<Option<(Remote, Held)>, Stop> {
    remotes.retain(|remote| remote.descriptor().asks_consent());
    if !args.has("--ask") || remotes.is_empty() {
        return Ok(None);
    }
    let held = Held::default();
    let interrupted = Held(held.0.clone());
    system::on_signal(move |signal| {
        let access = interrupted.lock();
        access.iter().for_each(|access| access.release());
        std::process::exit(128 + signal)
    })?;
    let refused = |why: Refusal| Stop::NoContext(format!("no context: {why} ({})", serde_json::json!(why.reason)));
    let access = {
        let (mut kept, session) = (held.lock(), Access::new_session()?);
        kept.insert(Access::request(remotes, &session, "the ambient-context command").map_err(refused)?.into()).clone()
    };
    warn("waiting for you to approve the request in the app");
    let grant = access.wait(Duration::from_secs(3600)).map_err(refused)?;
    Ok(Some((grant.remote().clone(), held)))
}

fn show(reading: &Reading, args: &Args) -> Result<(), Stop> {
    let current = reading.for_agent(&args.all("--allow-sensitive")).map_err(|withheld| {
        Stop::Withheld(format!("{withheld}; to see it, add --allow-sensitive {:?}", withheld.app))
    })?;
    if args.has("--json") { print(current.json()) } else { print(&outline::of(reading, current)) }
}
