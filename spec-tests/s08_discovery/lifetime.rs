//! R8.5 to R8.7: the stop, the heartbeat, and what a crash leaves.

use super::*;
use ambient_context::{NoContext, discovery::Ignored};
use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::{Duration, SystemTime};

const QUICK: Duration = Duration::from_millis(1);

fn age_by_a_year(file: &Path) {
    fs::File::open(file).unwrap().set_modified(SystemTime::now() - Duration::from_secs(366 * 86_400)).unwrap();
}

pub fn await_heartbeat(file: &Path) {
    let is_new = || file.metadata().unwrap().modified().unwrap().elapsed().unwrap_or_default().as_secs() < 86_400;
    age_by_a_year(file);
    eventually("the file is touched", is_new);
}

fn await_free(port: u16) {
    eventually("the port is free", || TcpListener::bind(("127.0.0.1", port)).is_ok());
}

#[test]
fn r8_05_the_file_goes_first_and_then_everything_else() {
    alone("", || {
        let before = held();
        let App { provider, wire, folder, .. } = App::start();
        let (mut half_sent, mut watch) = (wire.connect(), wire.watch());
        half_sent.write_all(&wire.http(&read_request(CURRENT)).bytes()[..150]).unwrap();
        let stopping = thread::spawn(|| drop(provider));
        while watch.event().is_some_and(|message| message["result"].is_null()) {}
        assert_eq!(folder.files(), [""; 0], "the watch ended before the file had gone");
        stopping.join().unwrap();
        let rest = half_sent.read_to_end(&mut Vec::new());
        assert!(rest.is_ok() || rest.is_err_and(|error| error.kind() == std::io::ErrorKind::ConnectionReset));
        assert_eq!(socket_folders(us().pid), [""; 0]);
        await_free(wire.port);
        drop((half_sent, watch));
        eventually("no socket or thread is left", || held() == before);
    });
}

#[test]
fn r8_05_the_stop_does_not_wait_for_the_app() {
    let (app, (asked, asking), (release, released)) = (App::start(), mpsc::channel(), mpsc::channel::<()>());
    let released = Mutex::new(released);
    app.answer_with(move || {
        asked.send("asked")?;
        asked.send(released.lock().unwrap().recv_timeout(PATIENCE).map_or("gave up", |()| "released"))?;
        Ok(notes())
    });
    let mut connection = app.wire.connect();
    connection.write_all(&app.wire.http(&read_request(CURRENT)).bytes()).unwrap();
    asking.recv_timeout(PATIENCE).unwrap();
    drop(app.provider);
    await_free(app.wire.port);
    release.send(()).unwrap();
    assert_eq!(asking.recv_timeout(PATIENCE), Ok("released"));
}

#[test]
fn r8_05_a_child_that_outlives_the_provider_does_not_keep_the_port() {
    let App { provider, wire, .. } = App::start();
    let (mut child, _) = bystander("/bin/cat");
    drop(provider);
    await_free(wire.port);
    child.say("still running");
    assert_eq!(child.line(), "still running");
}

#[test]
fn r8_06_a_heartbeat_touches_the_file_and_brings_back_what_has_vanished() {
    assert_says(format!("{:?}", Provider::builder("Notes", "1.0")), &["heartbeat: 15s"]);
    let app = App::with(|builder| builder.heartbeat(QUICK));
    let file = app.provider.descriptor_path();
    let first = fs::File::open(file).unwrap();
    await_heartbeat(file);
    assert_eq!(std::os::unix::fs::MetadataExt::nlink(&first.metadata().unwrap()), 1, "a touch writes no new file");

    let elsewhere = Scratch::new();
    for vanishing in [file, &app.folder] {
        fs::rename(vanishing, elsewhere.join(vanishing.file_name().unwrap())).unwrap();
        eventually("the file is back", || file.exists());
        assert_eq!((read_json(file), mode(file), mode(&app.folder)), (app.wire.descriptor.clone(), 0o600, 0o700));
    }
}

#[test]
fn r8_06_a_heartbeat_neither_waits_on_nor_follows_what_has_taken_the_files_place() {
    let (app, elsewhere) = (App::with(|builder| builder.heartbeat(QUICK)), Scratch::new());
    // A heartbeat that is stuck would hold up the stop too, and so the report of this test.
    let provider = std::mem::ManuallyDrop::new(app.provider);
    let file = provider.descriptor_path();
    std::os::unix::fs::symlink(elsewhere.write("diary", "mine"), elsewhere.join("link")).unwrap();
    output(Command::new("mkfifo").arg(elsewhere.join("fifo")));
    for intruder in ["fifo", "link"] {
        fs::rename(elsewhere.join(intruder), file).unwrap();
        eventually("the file is back", || file.symlink_metadata().unwrap().is_file());
    }
    assert_eq!(fs::read_to_string(elsewhere.join("diary")).unwrap(), "mine");
    drop(std::mem::ManuallyDrop::into_inner(provider));
}

#[test]
fn r8_06_no_heartbeat_comes_after_the_stop() {
    let (clock, folder) = (App::with(|builder| builder.heartbeat(QUICK)), Scratch::new());
    for _ in 0..10 {
        let provider = start(builder(&folder).heartbeat(Duration::ZERO));
        fs::remove_file(provider.descriptor_path()).unwrap();
        drop(provider);
        await_heartbeat(clock.provider.descriptor_path());
        assert_eq!(folder.files(), [""; 0]);
    }
}

#[test]
fn r8_07_a_launch_removes_what_dead_runs_of_its_own_app_left() {
    let (folder, Process { id, pid }, (living, _)) = (Scratch::new(), us(), bystander("/bin/cat"));
    let living = living.pid();
    let mut kept = vec![
        format!("{id}.{living}.json"),
        format!("{id}.{living}.json.tmp"),
        format!("{id}.{DEAD}.for.{living}.json"),
        format!("{id}.2.{DEAD}.json"),
        format!("other.{DEAD}.json"),
        format!("{id}.0{DEAD}.json"),
        format!("{id}.{DEAD}.txt"),
    ];
    let left = [format!("{id}.{DEAD}.json.tmp"), format!("{id}.{pid}.for.{DEAD}.json")];
    let crashes = (DEAD..DEAD + 500).map(|pid| format!("{id}.{pid}.json"));
    kept.iter().cloned().chain(left).chain(crashes).for_each(|name| drop(folder.write(&name, "")));
    drop(start(builder(&folder)));
    kept.sort();
    assert_eq!(folder.files(), kept);
}

#[test]
fn r8_07_only_a_process_that_is_gone_loses_its_file_and_never_to_a_read() {
    let mock = Mock::answering(example("answer"));
    age_by_a_year(&mock.folder.join(mock.file_name()));
    // To a host in a container, a living provider looks just like these.
    let gone = [0, DEAD, u32::MAX].map(|pid| claim(&mock, &Process { id: "other".into(), pid }));
    // Unless we are root, we may neither inspect nor signal this one.
    claim(&mock, &Process { id: "first".into(), pid: 1 });
    let (files, host) = (mock.folder.files(), host_in(&mock.folder));
    assert!(mock.read().is_ok() && host.read(DEAD).is_err() && host.running().unwrap().len() == 1);
    assert_eq!(mock.folder.files(), files);

    assert_eq!(host.folder().prune().unwrap(), gone);
    assert_eq!(mock.folder.files().len(), 2);
    assert!(mock.read().is_ok());
}

#[test]
fn r8_07_a_launch_removes_no_socket_folder_but_a_dead_providers() {
    let elsewhere = Scratch::new();
    let living = helper(&elsewhere, false);
    let path = |what| PathBuf::from(format!("/tmp/ambient-context.{}.{what}", DEAD + us().pid));
    let (link, foreign, bait) = (path("link"), path("foreign"), elsewhere.write("socket", ""));
    std::os::unix::fs::symlink(&elsewhere, &link).unwrap();
    if is_root() {
        // Every launch on the machine looks there, so it is first given to a user who runs nothing.
        let made = format!("/tmp/ambient-spec-{}-foreign", us().pid);
        fs::create_dir(&made).and_then(|()| std::os::unix::fs::chown(&made, Some(54321), None)).unwrap();
        fs::rename(made, &foreign).unwrap();
    }
    let sockets = socket_folders(living.pid());
    drop(App::start());
    let kept = (fs::remove_file(link).is_ok(), bait.exists(), fs::remove_dir(foreign).is_ok());
    assert_eq!(kept, (true, true, is_root()));
    assert_eq!((sockets.len(), socket_folders(living.pid())), (1, sockets));
    assert!(living.finish().status.success());
}

#[test]
fn r8_07_providers_killed_at_any_moment_mislead_no_host_and_the_next_launch_clears_up() {
    let (folder, last_read) = (Scratch::new(), AtomicU32::new(0));
    let check = |host: &ambient_context::Host| {
        match host.read(std::process::id()) {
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
    // Dropping the child kills it.
    let crash = |seed| {
        let (mut rng, provider) = (Rng(seed), launch_helper(&folder, true));
        match rng.below(3) {
            0 => eventually("a host has read it", || last_read.load(SeqCst) == provider.pid()),
            1 => drop(provider.line()),
            _ => {}
        }
        thread::sleep(Duration::from_micros(rng.below(4000) as u64));
        provider.pid()
    };
    let killed: Vec<u32> = thread::scope(|scope| {
        let crashes = scope.spawn(|| (0..40).map(crash).collect());
        let read = || {
            while !crashes.is_finished() {
                check(&host_in(&folder));
            }
        };
        thread::scope(|hosts| (0..2).for_each(|_| drop(hosts.spawn(read))));
        crashes.join().unwrap()
    });

    let last = helper(&folder, true);
    let last_pid = last.pid();
    assert_eq!((folder.files().len(), socket_folders(last_pid).len()), (1, 1));
    drop(last);
    assert_eq!(folder.files().len(), 1, "a killed provider leaves its file");
    output(&mut command(&folder, &["serve"]));
    assert_eq!(folder.files(), [""; 0]);
    assert_eq!(killed.into_iter().chain([last_pid]).flat_map(socket_folders).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn r8_05_the_stop_closes_a_connection_that_rests_between_requests() {
    let app = App::start();
    // Left alone it would rest for longer than a test waits.
    let (_, mut resting) = app.wire.http(&read_request(CURRENT)).open().finish();
    drop(app);
    assert_eq!(std::io::Read::read(&mut resting, &mut [0]).unwrap(), 0);
}
