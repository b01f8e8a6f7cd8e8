//! R8.5 to R8.7: the stop, the heartbeat, and what a crash leaves.

use super::*;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::{Mutex, mpsc};
use std::thread;

fn await_free(port: u16) {
    eventually("the port is free", || TcpListener::bind(("127.0.0.1", port)).is_ok());
}

#[test]
fn r8_05_the_file_goes_first_and_then_everything_else() {
    alone("", || {
        let before = open_files();
        let App { provider, wire, folder, .. } = App::start();
        let (mut half_sent, mut watch) = (wire.connect(), wire.watch());
        half_sent.write_all(b"POST ").unwrap();
        let stopping = thread::spawn(|| drop(provider));
        while watch.event().is_some_and(|message| message["result"].is_null()) {}
        assert_eq!(folder.files(), [""; 0], "the watch ended before the file had gone");
        stopping.join().unwrap();
        let rest = half_sent.read_to_end(&mut Vec::new());
        assert!(rest.is_ok() || rest.is_err_and(|error| error.kind() == std::io::ErrorKind::ConnectionReset));
        assert_eq!(socket_folders(us().pid), [""; 0]);
        await_free(wire.port);
        drop((half_sent, watch));
        eventually("no socket is left", || open_files() == before);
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
fn r8_05_a_forked_child_that_drops_its_copy_changes_nothing_for_the_parent() {
    alone("", || {
        let app = App::start();
        let mut watch = app.wire.watch();
        let mut status = -1;
        // SAFETY: the child only drops the provider and exits, and `status` outlives the call.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                drop(app.provider);
                libc::_exit(0);
            }
            libc::waitpid(child, &mut status, 0);
        }
        assert_eq!(status, 0);
        app.show(selecting("after the fork"));
        assert_told(&mut watch);
        assert_eq!(selected(&app.read()), "after the fork");
    });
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
    for _ in 0..5 {
        let provider = start(builder(&folder).heartbeat(Duration::ZERO));
        fs::remove_file(provider.descriptor_path()).unwrap();
        drop(provider);
        await_heartbeat(clock.provider.descriptor_path());
        assert_eq!(folder.files(), [""; 0]);
    }
}

#[test]
fn r8_07_a_launch_removes_what_dead_runs_of_its_own_app_left() {
    let (folder, Process { id, pid }, (living, _)) = (Scratch::new(), us(), bystander());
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
    let crashes = (DEAD..DEAD + 3).map(|pid| format!("{id}.{pid}.json"));
    for name in kept.iter().cloned().chain(left).chain(crashes) {
        folder.write(&name, "");
    }
    drop(start(builder(&folder)));
    kept.sort();
    assert_eq!(folder.files(), kept);
}

#[test]
fn r8_07_only_a_process_that_is_gone_loses_its_file_and_never_to_a_read() {
    let mock = mock();
    make_old(&mock.folder.join(mock.file_name()));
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
fn r8_07_a_provider_holds_a_lock_on_its_descriptor_even_after_writing_it_again() {
    let app = App::start();
    let is_locked = || fs::File::open(app.provider.descriptor_path()).unwrap().try_lock_shared().is_err();
    assert!(is_locked());
    app.provider.used();
    assert!(is_locked());
}

#[test]
fn r8_07_a_locked_file_stays_although_its_pid_cannot_be_seen() {
    // This is how a running provider looks from another pid namespace.
    let (mock, folder) = (mock(), Scratch::new());
    let path = folder.join(format!("{}.{DEAD}.json", us().id));
    fs::rename(claim(&mock, &Process { pid: DEAD, ..us() }), &path).unwrap();
    let file = fs::File::open(&path).unwrap();
    file.lock().unwrap();
    drop(start(builder(&folder)));
    assert!(Folder::at(&folder).prune().unwrap().is_empty() && path.exists());
    assert_says(Folder::at(&folder).survey().unwrap().remove(0).1.unwrap_err(), &["in another pid namespace"]);

    file.unlock().unwrap();
    assert_eq!(Folder::at(&folder).prune().unwrap(), [path]);
}

#[test]
fn r8_07_a_launch_leaves_a_running_providers_socket_and_follows_no_link() {
    let elsewhere = Scratch::new();
    let (running, bait) = (helper(&elsewhere, false), elsewhere.write("socket", ""));
    let link = format!("/tmp/ambient-context.{}.link", DEAD + us().pid);
    std::os::unix::fs::symlink(&elsewhere, &link).unwrap();
    drop(App::start());
    fs::remove_file(link).unwrap();
    assert!(bait.exists());
    assert_eq!(socket_folders(running.pid()).len(), 1);
}
