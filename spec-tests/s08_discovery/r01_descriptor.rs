//! R8.1 to R8.4: the file that a provider writes.

use super::*;
use std::os::unix::process::ExitStatusExt;

#[path = "../../src/discovery/utc.rs"]
mod calendar;

fn date(args: &[&str]) -> String {
    output(Command::new("date").arg("-u").args(args).arg("+%Y-%m-%dT%H:%M:%SZ"))
}

#[test]
fn r8_01_a_provider_has_one_file_which_is_named_for_it_and_private() {
    assert_holds("R8.1");
}

#[test]
fn r8_01_the_modes_do_not_depend_on_the_umask() {
    for umask in ["umask 000", "umask 277"] {
        alone(umask, || {
            let home = Scratch::new();
            chmod(&home, 0o755);
            let provider = start(builder(&home.join("state/providers")));
            let modes: Vec<_> = provider.descriptor_path().ancestors().take(4).map(mode).collect();
            assert_eq!(modes, [0o600, 0o700, 0o700, 0o755], "what was there keeps its mode");
            assert_eq!(Wire::to(provider.descriptor_path()).read(CURRENT)["root"], example("answer")["root"]);
        });
    }
}

#[test]
fn r8_01_a_second_provider_of_one_process_does_not_take_the_file() {
    let App { provider, folder, wire, .. } = App::start();
    let refused = builder(&folder).start(|| Ok(notes())).unwrap_err();
    assert_says(refused, &["has already published", "stop one of the two"]);
    assert_eq!(read_json(provider.descriptor_path()), wire.descriptor);
    drop(provider);
    assert_ne!(read_json(start(builder(&folder)).descriptor_path()), wire.descriptor);
}

#[test]
fn r8_02_it_holds_the_fields() {
    assert_holds("R8.2");
}

#[test]
fn r8_02_ours_is_the_example_and_started_is_utc_in_any_time_zone() {
    alone("export TZ=EAST-11", || {
        let (before, app, after) = (date(&[]), App::start(), date(&[]));
        let (written, mut expected) = (&app.wire.descriptor, example("descriptor"));
        assert!((&*before..=&*after).contains(&written["started"].as_str().unwrap()), "{before}, {written}, {after}");
        (expected["app"]["id"], expected["pid"]) = (us().id.into(), us().pid.into());
        for field in ["instance", "endpoint", "token", "started"] {
            expected[field] = written[field].clone();
        }
        assert_eq!(*written, expected);
    });
}

#[test]
fn r8_02_the_calendar_agrees_with_the_date_command() {
    // The last second of 1970, and of 28 February in 2000, 2027, 2028 and 2100, and the one after each.
    let edges = [31_535_999, 951_782_399, 1_803_859_199, 1_835_395_199, 4_107_542_399].map(|last| [last, last + 1]);
    for seconds in edges.into_iter().flatten() {
        let expected = match cfg!(target_os = "macos") {
            true => date(&["-r", &seconds.to_string()]),
            false => date(&["-d", &format!("@{seconds}")]),
        };
        assert_eq!(calendar::utc(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)), expected);
    }
}

#[test]
fn r8_03_for_names_the_direct_parent() {
    let folder = Scratch::new();
    let helper = helper(&folder, false);
    let name = format!("{}.{}.for.{}.json", us().id, us().pid, helper.pid());
    assert_eq!(folder.files(), [name.as_str()]);
    assert_holds_of(&folder.join(&name), "R8.3");
    let descriptor = read_json(&folder.join(&name));
    assert_eq!((&descriptor["app"]["id"], &descriptor["pid"]), (&json!("ambient-context"), &json!(helper.pid())));
    assert_eq!(descriptor["for"], json!({ "id": us().id, "pid": us().pid }));
    assert_eq!(mode(&folder.join(name)), 0o600);
}

#[test]
fn r8_03_a_helpers_file_goes_when_the_app_does() {
    if is_again() {
        let helper = start(Provider::builder("Helper", "1.0").helper().heartbeat(Duration::from_millis(2)));
        await_heartbeat(helper.descriptor_path());
        eprintln!("beating");
        return eventually("the file goes while the helper runs", || !helper.descriptor_path().exists());
    }
    // The app is a shell that starts the helper and waits.
    let folder = Scratch::new();
    let app = Child::start(this_test_again("\"$@\" & wait; exit").env("AMBIENT_CONTEXT_DIR", &*folder));
    assert_eq!(app.error_line(), "beating");
    assert_says(folder.files().concat(), &[&format!(".{}.for.", app.pid())]);
    app.signal(libc::SIGKILL);
    assert_says(app.wait().out, &["1 passed"]);
}

#[test]
fn r8_04_the_file_is_renamed_into_place_and_not_written_there() {
    let (folder, name) = (Scratch::new(), format!("{}.{}.json", us().id, us().pid));
    // An earlier process with our pid left both.
    let earlier = fs::File::open(folder.write(&name, "earlier")).unwrap();
    folder.write(&format!("{name}.tmp"), "half");
    let provider = start(builder(&folder));
    assert_eq!((std::io::read_to_string(earlier).unwrap(), folder.files()), ("earlier".into(), vec![name]));
    assert!(Wire::to(provider.descriptor_path()).result("ping", json!({})).is_object());
}

#[test]
fn r8_04_a_death_at_the_first_byte_leaves_only_a_private_file_of_another_name() {
    let folder = Scratch::new();
    let script = "umask 0; ulimit -c 0; ulimit -f 0; exec \"$0\" serve";
    let ended = run(program("/bin/sh", &folder).args(["-c", script, COMMAND]));
    assert_eq!(ended.status.signal(), Some(libc::SIGXFSZ), "{ended:?}");
    let [left] = &folder.files()[..] else { panic!("{:?}", folder.files()) };
    assert_eq!(mode(&folder.join(left)), 0o600);
    assert_says(refusal(&folder, us().pid), &["is not a provider"]);
    let _next = start(builder(&folder));
    assert!(!folder.join(left).exists());
}

#[test]
fn r8_04_a_full_or_read_only_disk_is_an_error_that_leaves_nothing() {
    alone("trap '' XFSZ; ulimit -f 0", || {
        let (before, full, read_only) = (open_files(), Scratch::new(), Scratch::new());
        chmod(&read_only, 0o500);
        let under_a_file = Path::new(COMMAND).join("providers");
        // No mode holds root back, so for root the second is only another full disk.
        for folder in [&*full, &read_only, &read_only.join("providers"), &under_a_file] {
            let error = builder(folder).start(|| Ok(notes())).unwrap_err();
            assert_says(error, &["cannot publish the descriptor", folder.to_str().unwrap(), "remedy: check the path"]);
            assert_eq!(folder.read_dir().map_or(0, Iterator::count), 0);
            assert_eq!(socket_folders(us().pid), [""; 0]);
            eventually("no listener is left", || open_files() == before);
        }
    });
}

#[test]
fn r8_04_no_file_is_written_that_a_host_would_find_too_large() {
    use ambient_context::discovery::Descriptor;
    let folder = Scratch::new();
    let publish = |length| {
        let descriptor = Descriptor::new(&"n".repeat(length), "1.0", "run-1", "http://127.0.0.1:1/", "token").unwrap();
        let publication = Folder::at(&folder).publish(descriptor, PATIENCE);
        publication.map(|publication| publication.path().metadata().unwrap().len() as usize)
    };
    let room = (64 << 10) - publish(0).unwrap();
    assert_eq!(publish(room).unwrap(), 64 << 10);
    assert_says(publish(room + 1).unwrap_err(), &["64 KiB"]);
    assert_eq!(folder.files(), [""; 0]);
}
