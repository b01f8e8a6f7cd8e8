//! R8.18 to R8.22: the platform profiles, and the favicon.

use super::*;
use ambient_context::discovery::Favicon;

/// Puts a copy of our command at `path`. If this process wrote it, a fork on another thread could hold it
/// open for writing just when it is to run.
fn install(path: &Path) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    output(Command::new("cp").arg(COMMAND).arg(path));
}

/// Starts that copy as a provider, and returns what the system says it is.
fn launch(path: &Path, folder: &Path) -> (Serving, Process) {
    let running = Serving::by(program(path, folder).arg("serve"));
    let app = Process::of(running.process.pid()).unwrap();
    (running, app)
}

#[test]
fn r8_18_both_sides_take_the_executables_file_name_as_the_id_even_after_an_upgrade() {
    let (folder, programs, name) = (Scratch::new(), Scratch::new(), "a) Z 1 long name é.7");
    install(&programs.join(name));
    std::os::unix::fs::symlink(name, programs.join("link")).unwrap();
    let (running, app) = launch(&programs.join("link"), &folder);
    assert_eq!((app.id.as_str(), &running.wire.descriptor["app"]["id"]), (name, &json!(name)));
    assert_eq!(host_in(&folder).running().unwrap().len(), 1);

    // Once the file has gone, macOS knows only the path that it was started by.
    let (_running, app) = launch(&programs.join(name), &folder);
    fs::rename(programs.write("upgrade", ""), programs.join(name)).unwrap();
    assert_eq!(Process::of(app.pid).unwrap().id, name);
}

#[test]
fn r8_18_a_zombie_is_not_running() {
    let (mock, (child, app)) = (mock(), bystander());
    let file = claim(&mock, &app);
    let remote = host_in(&mock.folder).find(app.pid).unwrap().remove(0);
    child.signal(libc::SIGKILL);
    await_state(&child, libc::WEXITED);
    for said in [refusal(&mock.folder, app.pid), remote.read().unwrap_err().to_string()] {
        assert_says(said, &[&format!("process {} is not running", app.pid)]);
    }
    assert_eq!(Folder::at(&mock.folder).prune().unwrap(), [file]);
}

#[test]
fn r8_19_both_sides_use_the_profiles_folder_or_the_one_variable() {
    let (home, decoy) = (Scratch::new(), Scratch::new());
    let state = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/state" };
    let standard = home.join(state).join("AmbientContext/providers");
    for (variable, folder, why) in [
        (None, &standard, "default"),
        (Some(""), &standard, "default"),
        (Some("chosen"), &home.join("chosen"), "set by AMBIENT_CONTEXT_DIR"),
    ] {
        let side = |args: &[&str]| {
            let mut side = command(&decoy, args);
            side.current_dir(&home).env("HOME", &*home).env_remove("AMBIENT_CONTEXT_DIR");
            side.envs(variable.map(|value| ("AMBIENT_CONTEXT_DIR", value)));
            side
        };
        let others = ["TMPDIR", "XDG_STATE_HOME", "XDG_RUNTIME_DIR", "XDG_DATA_HOME", "XDG_CONFIG_HOME"];
        let provider = Child::start(side(&["serve"]).envs(others.map(|name| (name, &*decoy))));
        assert_eq!(Path::new(&provider.line()).parent().unwrap(), folder);
        let listed: Value = serde_json::from_str(&output(&mut side(&["list", "--json"]))).unwrap();
        assert_eq!((&listed["folder"], &listed["files"][0]["usable"]), (&json!(folder), &json!(true)));
        assert_says(&listed["why"], &[why]);
        assert_eq!(decoy.files(), [""; 0]);
    }
    let homeless = run(command(&decoy, &["list"]).env_remove("AMBIENT_CONTEXT_DIR").env("HOME", "relative"));
    assert_says(homeless.err, &["no home folder", "set HOME or AMBIENT_CONTEXT_DIR"]);
}

#[test]
fn r8_20_a_front_app_that_is_unknown_or_no_provider_is_no_context() {
    let mock = mock();
    let ended = run(&mut command(&mock.folder, &["read"]));
    assert_eq!((ended.status.code(), mock.received().len()), (Some(1), 0));
    assert_says(ended.err, &["pid"]);
}

#[test]
#[cfg(target_os = "linux")]
fn r8_20_the_front_app_is_what_sway_or_x11_says_in_time_or_else_the_user_passes_a_pid() {
    let (mock, tools) = (mock(), Scratch::new());
    // Scripts that know only the right questions, and answer them from the environment.
    let script = r#"#!/bin/sh
        case "${0##*/} $*" in
            "swaymsg -r -t get_tree" | "xprop -root "*" _NET_ACTIVE_WINDOW") answer=$FIRST ;;
            "xprop -id 0x2a0007 _NET_WM_PID") answer=$SECOND ;;
        esac
        if [ "$answer" = silence ]; then exec /bin/sleep 60; else echo "$answer"; fi"#;
    let write = r#"for tool in swaymsg xprop; do printf '%s\n' "$0" > $tool; chmod +x $tool; done"#;
    output(Command::new("/bin/sh").args(["-ec", write, script]).current_dir(&tools));

    let (ours, other) = (json!({ "focused": true, "pid": us().pid }), json!({ "focused": false, "pid": DEAD }));
    let tiled = json!({ "nodes": [other, { "nodes": [other, ours] }] }).to_string();
    let floating = json!({ "nodes": [{ "nodes": [other], "floating_nodes": [ours] }] }).to_string();
    let workspace = json!({ "nodes": [{ "focused": true, "nodes": [other] }] }).to_string();
    let (window, owner) = ("_NET_ACTIVE_WINDOW(WINDOW) is 0x2a0007 ", format!("_NET_WM_PID(CARDINAL) = {}", us().pid));
    for (set, first, second, failure) in [
        ("SWAYSOCK WAYLAND_DISPLAY DISPLAY", &*tiled, "", None),
        ("SWAYSOCK", &floating, "", None),
        ("SWAYSOCK", &workspace, "", Some("no window has the focus")),
        ("SWAYSOCK", "", "", Some("sway gave no tree")),
        ("SWAYSOCK", "silence", "", Some("running swaymsg: timed out")),
        ("DISPLAY", window, &owner, None),
        ("DISPLAY", window, "_NET_WM_PID:  not found.", Some("the active window names no process")),
        ("DISPLAY", "_NET_ACTIVE_WINDOW(WINDOW) is 0x0 ", &owner, Some("no active window")),
        ("DISPLAY", "_NET_ACTIVE_WINDOW:  not found.", &owner, Some("no active window")),
        ("DISPLAY", "silence", "", Some("running xprop: timed out")),
        ("DISPLAY PATH", window, &owner, Some("running xprop: No such file")),
        ("WAYLAND_DISPLAY DISPLAY", window, &owner, Some("only sway is asked")),
        ("", window, &owner, Some("neither DISPLAY nor SWAYSOCK")),
    ] {
        let timeout = if first == "silence" { "50" } else { "30000" };
        let mut read = command(&mock.folder, &["read", "--json", "--timeout", timeout]);
        read.env("PATH", &*tools).envs([("SWAYSOCK", ""), ("FIRST", first), ("SECOND", second)]);
        let ended = run(read.envs(set.split_whitespace().map(|name| (name, tools.join("none")))));
        match failure {
            Some(why) => assert_says(ended.err, &["cannot tell which app is in front", why, "pass the app's pid"]),
            None => assert_eq!(ended.out.trim_end(), example("answer").to_string(), "{}", ended.err),
        }
    }
    assert_eq!(mock.received().len(), 3);
}

#[test]
fn r8_22_the_favicon_is_a_small_image_at_the_profiles_place_in_the_app() {
    let folder = Scratch::new();
    let (executable, place) = match cfg!(target_os = "macos") {
        true => ("Notes.app/Contents/MacOS/notes", folder.join("Notes.app/Contents/Resources")),
        false => ("bin/notes", folder.join("share/notes")),
    };
    install(&folder.join(executable));
    fs::create_dir_all(&place).unwrap();
    let (_running, app) = launch(&folder.join(executable), &folder);
    assert_eq!(app.favicon(), None);

    let padded = |start: &[u8], length: usize| [start, &vec![b' '; length - start.len()]].concat();
    let svg = |length| padded(b"<?xml version='1.0'?><svg/>", length);
    let png = |length| padded(b"\x89PNG\r\n\x1a\n", length);
    const LIMIT: usize = 256 << 10;
    let cases = [
        (svg(LIMIT + 1), png(LIMIT), Some(Favicon::Png(png(LIMIT)))),
        (svg(LIMIT + 1), png(LIMIT + 1), None),
        (png(40), svg(40), None),
        (Vec::new(), png(40), Some(Favicon::Png(png(40)))),
        (svg(LIMIT), png(40), Some(Favicon::Svg(svg(LIMIT)))),
    ];
    for (case, (as_svg, as_png, expected)) in cases.into_iter().enumerate() {
        fs::write(place.join("favicon.svg"), as_svg).and(fs::write(place.join("favicon.png"), as_png)).unwrap();
        assert!(app.favicon() == expected, "case {case}");
    }
    fs::rename(place.join("favicon.svg"), place.join("real.svg")).unwrap();
    std::os::unix::fs::symlink("real.svg", place.join("favicon.svg")).unwrap();
    assert_eq!(app.favicon(), Some(Favicon::Png(png(40))), "a symlink is absent");
    assert!(Process { id: "had this pid before".into(), ..app }.favicon().is_none());
}
