//! `read`, `watch` and `locate`.

use crate::output::{Stop, print, print_for_pipe, warn};
use crate::{args::Args, ask::Asker, outline};
use ambient_context::discovery::{Ignored, front_app};
use ambient_context::{Host, NoContext, Reading, consent::Reason, rules::Remote};
use std::time::Duration;

pub fn read(args: &Args) -> Result<(), Stop> {
    args.refuse_both("--selection", "--json")?;
    let asker = Asker::default();
    let reading = first_reading(args, &asker)?;
    // RC.19. With --last, this has been said already.
    if args.has("--selection") && !args.has("--last") {
        say_which_app(reading.remote());
    }
    show(&reading, args)
}

/// RC.9
pub fn watch(args: &Args) -> Result<(), Stop> {
    let asker = Asker::default();
    let first = first_reading(args, &asker)?;
    let watch = first.watch();
    show(&first, args)?;
    drop(first);

    let mut watch =
        watch.map_err(|why| Stop::NoContext(format!("cannot watch this app, which may offer no watch: {why}")))?;
    for reading in watch.by_ref() {
        match reading.map_err(no_context).and_then(|reading| show(&reading, args)) {
            Ok(()) => {}
            Err(Stop::ClosedPipe) => return Ok(()),
            Err(stop) => _ = stop.report(),
        }
    }
    if let Some(why) = watch.end() {
        warn(&why.to_string());
    }
    Ok(())
}

/// RC.10
pub fn locate(args: &Args) -> Result<(), Stop> {
    let Some(instance) = args.all("--instance").pop() else {
        return Err(Stop::Usage("locate needs --instance I, as read prints it".into()));
    };
    let running = Host::new()?.timeout(timeout(args)?).running()?;
    let Some(issuer) = running.into_iter().find(|remote| remote.descriptor().instance == instance) else {
        return Err(Stop::NoContext(format!("no running provider is instance {instance:?}, so its elements are gone")));
    };
    let asker = Asker::default();
    let location = with_consent(issuer, args, &asker)?.locate(args.operand.trim_prefix('#')).map_err(no_context)?;
    print(serde_json::to_string(&location)?)
}

fn timeout(args: &Args) -> Result<Duration, Stop> {
    let milliseconds =
        args.value("--timeout", "a number of milliseconds above 0", |ms| ms.parse().ok().filter(|&ms| ms > 0))?;
    Ok(milliseconds.map_or(Host::TIMEOUT, Duration::from_millis))
}

/// Steps 1 to 4, for the app that the flags name.
fn first_reading(args: &Args, asker: &Asker) -> Result<Reading, Stop> {
    args.refuse_both("--last", "--pid")?;
    let timeout = timeout(args)?;
    let pid = args.value("--pid", "a process id", |pid| pid.parse::<u32>().ok())?;
    let delay = args.value("--delay", "a number of seconds", |s| Duration::try_from_secs_f64(s.parse().ok()?).ok())?;
    let host = Host::new()?.timeout(timeout);
    std::thread::sleep(delay.unwrap_or_default());

    if args.has("--last") {
        return with_consent(last_used(&host)?, args, asker)?.read().map_err(no_context);
    }
    let is_front = pid.is_none();
    let explain = |why| if is_front { no_context_in_front(why, &host) } else { no_context(why) };
    let pid = match pid {
        Some(pid) => pid,
        None if args.has("--ask") => front_app(timeout).map_err(|why| explain(why.into()))?,
        None => return host.read_front().map_err(explain),
    };
    if args.has("--ask") {
        let mut apps = host.find(pid).map_err(explain)?;
        apps.retain(|app| app.descriptor().asks_consent());
        if !apps.is_empty() {
            return asker.ask(apps)?.read().map_err(no_context);
        }
    }
    host.read(pid).map_err(no_context)
}

/// RC.18: the app that was used last. It names on standard error the ones that cannot be ranked.
fn last_used(host: &Host) -> Result<Remote, Stop> {
    for app in host.by_last_use().map_err(no_context)?.iter().map(Remote::descriptor).filter(|app| !app.reports_use()) {
        let (name, pid) = (outline::app_name(app), app.answers_for().pid);
        warn(&format!("{name} does not report when it is used, so --last leaves it out; read it with --pid {pid}"));
    }
    let last = host.last_used().map_err(no_context)?;
    // The user may since have moved to an app that is no provider.
    say_which_app(&last);
    Ok(last)
}

fn say_which_app(app: &Remote) {
    warn(&format!("{}, {}", outline::app_name(app.descriptor()), outline::last_use(app.descriptor())));
}

fn with_consent(app: Remote, args: &Args, asker: &Asker) -> Result<Remote, Stop> {
    if args.has("--ask") && app.descriptor().asks_consent() { asker.ask(vec![app]) } else { Ok(app) }
}

fn no_context(why: NoContext) -> Stop {
    let hint = if why.reason() == Reason::AccessRequired { "; request that with --ask" } else { "" };
    Stop::NoContext(format!("no context: {why}{hint}"))
}

/// RC.6, RC.18: if the app in front is no provider, says how to get at the one that was meant.
fn no_context_in_front(why: NoContext, host: &Host) -> Stop {
    let mut lines = vec![format!("no context: {why}")];
    match why {
        NoContext::Ignored(Ignored::NoFrontApp(_)) => {}
        NoContext::Ignored(Ignored::NoDescriptor { .. } | Ignored::Gone(_) | Ignored::Uninspectable(..)) => {
            if cfg!(target_os = "linux") {
                let foreign_pid = "If that is not your app: on X11, a window from a sandbox or another machine gives a pid \
                    that means nothing here.";
                lines.push(foreign_pid.into());
            }
        }
        why => return no_context(why),
    }
    if let Ok(last) = host.last_used() {
        let last = last.descriptor();
        lines.push(format!("{} was {}: add --last to read it.", outline::app_name(last), outline::last_use(last)));
    }
    let suggestions = "Typed in a terminal, the app in front is the terminal. Use --last, or --delay 3 and switch to the app, \
        or name it with --pid N. `ambient-context list` shows the providers that are running.";
    lines.push(suggestions.into());
    Stop::NoContext(lines.join("\n"))
}

fn show(reading: &Reading, args: &Args) -> Result<(), Stop> {
    // RC.7
    let current = reading.for_agent(&args.all("--allow-sensitive")).map_err(|withheld| {
        Stop::Withheld(format!("{withheld}; to see it, add --allow-sensitive {:?}", withheld.app))
    })?;
    if args.has("--json") {
        print(current.json())
    } else if args.has("--selection") {
        let text = outline::selected_text(current);
        if text.is_empty() {
            // The caption may say why, as when the app withholds a file's text.
            let caption = outline::caption(current).map(|caption| format!(" (the app shows: {caption})"));
            return Err(Stop::NoContext(format!("no text is selected{}", caption.unwrap_or_default())));
        }
        print_for_pipe(&text)
    } else {
        print(outline::of(reading, current))
    }
}
