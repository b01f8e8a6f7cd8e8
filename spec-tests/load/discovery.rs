//! Sections 8 and 9 under load: damage, crashes, and what takes seconds to show.

use crate::support::*;
use ambient_context::discovery::{Folder, Ignored};
use ambient_context::{Host, NoContext};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::{fs, process, thread, time::Duration};

#[test]
#[cfg(target_os = "linux")]
fn r8_05_no_thread_is_left_after_a_stop_or_a_failed_start() {
    alone("", || {
        let threads = || fs::read_dir("/proc/self/task").unwrap().count();
        let (before, app) = (threads(), App::start());
        let _watch = app.wire.watch();
        let second = ambient_context::Provider::builder("Notes", "1.0").folder(&app.folder).start(|| Ok(notes()));
        assert!(second.is_err());
        drop(app);
        // tiny_http's idle threads take five seconds to end.
        eventually("the threads end", || threads() == before);
    });
}

#[test]
fn r8_07_providers_killed_at_any_moment_mislead_no_host_and_the_next_launch_clears_up() {
    let (folder, last_read) = (Scratch::new(), AtomicU32::new(0));
    let check = |host: Host| {
        match host.read(process::id()) {
            Ok(reading) => {
                assert_eq!(selected(&reading), reading.remote().descriptor().pid.to_string());
                last_read.store(reading.remote().descriptor().pid, SeqCst);
            }
            Err(why) => assert!(!matches!(why, NoContext::OtherInstance), "{why}"),
        }
        for (file, verdict) in host.folder().survey().unwrap() {
            assert!(!matches!(verdict, Err(Ignored::Malformed(_) | Ignored::OpenToOthers { .. })), "{file:?}");
        }
    };
    let launch_and_kill = |seed| {
        let (mut rng, mut provider) = (Rng(seed), Child::start(&mut command(&folder, &["serve"])));
        provider.say(line_selecting(&provider.pid().to_string()));
        match rng.below(3) {
            0 => eventually("a host has read it", || last_read.load(SeqCst) == provider.pid()),
            1 => drop(provider.line()),
            _ => {}
        }
        thread::sleep(Duration::from_micros(rng.below(4000) as u64));
        // Dropping the child kills it.
        provider.pid()
    };
    let killed: Vec<u32> = thread::scope(|scope| {
        let crashes = scope.spawn(|| (0..60).map(launch_and_kill).collect());
        while !crashes.is_finished() {
            check(host_in(&folder));
        }
        crashes.join().unwrap()
    });

    assert!(run(&mut command(&folder, &["serve"])).status.success());
    assert_eq!(folder.files(), [""; 0]);
    let in_tmp = fs::read_dir("/tmp").unwrap().flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let is_left = |name: &String| killed.iter().any(|pid| name.starts_with(&format!("ambient-context.{pid}.")));
    assert_eq!(in_tmp.filter(is_left).collect::<Vec<_>>(), [""; 0], "private sockets are left");
}

#[test]
fn r8_09_no_damage_to_a_descriptor_causes_a_panic_or_frees_the_token_for_another_port() {
    // Alone, so that the mock's port is the only one that this process listens on.
    alone("", || {
        let (mock, mut harmless) = (Mock::answering(example("answer")), 0);
        for seed in 0..3000 {
            mock.folder.write(&mock.file_name(), Rng(seed).damage(mock.descriptor.to_string().as_bytes()));
            let found = Folder::at(&mock.folder).find(process::id());
            match found.and_then(|found| Ok(found[0].check_endpoint()?.url.to_owned())) {
                Ok(url) => {
                    assert!(url.starts_with(&format!("http://127.0.0.1:{}/", mock.port)), "seed {seed}: {url}");
                    harmless += usize::from(mock.read().is_ok());
                }
                Err(why) => {
                    let said = format!("{why} {why:?}");
                    assert!(!said.contains("3a7e48d2b5c8") && !said.contains(char::is_control), "seed {seed}: {said}");
                }
            }
        }
        assert!(harmless > 0, "no damage was harmless, so none reached step 4");
    });
}

#[test]
fn r9_02_a_quiet_watch_does_not_poll_the_app() {
    let (app, asked) = (App::start(), Arc::new(AtomicU32::new(0)));
    let count = asked.clone();
    app.answer_with(move || Ok(selecting(&count.fetch_add(1, SeqCst).to_string())));
    app.read();
    let mut watch = app.wire.watch();
    assert_told(&mut watch);
    // Each answer of this app is new, so a poll would bring a notice before the comment.
    assert_eq!((next_line(&mut watch).as_deref(), asked.load(SeqCst)), (Some(":"), 2));
}

#[test]
fn r9_13_a_watch_outlasts_an_app_that_is_frozen_and_sends_no_comments() {
    let folder = Scratch::new();
    let mut app = Serving::start(&folder, &[]);
    app.takes(line_selecting("spring"));
    let mut watch = host_in(&folder).read(process::id()).unwrap().watch().unwrap();
    let next = thread::spawn(move || watch.next());
    app.process.signal(libc::SIGSTOP);
    // Two comments are missed.
    thread::sleep(Duration::from_secs(7));
    app.process.signal(libc::SIGCONT);
    app.write(line_selecting("neap").to_string());
    assert_eq!(selected(&next.join().unwrap().unwrap().unwrap()), "neap");
}
