//! RC.13 to RC.17: `serve`, with this process as the program that started it.

use super::*;
use std::io::Write;
use std::process::Stdio;

fn serve(flags: &[&str]) -> (Serving, Scratch) {
    let folder = Scratch::new();
    (Serving::start(&folder, flags), folder)
}

#[test]
fn rc_13_serve_is_a_helper_for_the_program_that_started_it() {
    let (mut serve, folder) = serve(&["--name", "Scratch", "--via", "test-2"]);
    let (id, pid) = (our_id(), std::process::id());
    assert_eq!(folder.files(), [format!("{id}.{pid}.for.{}.json", serve.process.pid())]);
    assert_eq!(serve.wire.descriptor["for"], json!({ "id": id, "pid": pid }));

    let mut expected = example("serve-line");
    let answer = serve.takes(&expected);
    let location = expected.as_object_mut().unwrap().remove("locations").unwrap()[0].take();
    (expected["protocol"], expected["instance"]) = ("0.2.4".into(), serve.wire.descriptor["instance"].clone());
    expected["root"]["attributes"]["via"] = "test-2".into();
    assert_eq!((answer, serve.wire.read("ambient://location/sel-1")), (expected, location));

    fails(3, of_us(&folder, "read --allow-sensitive ambient-context"));
    let outline = done(of_us(&folder, &format!("read --allow-sensitive {id}")));
    assert_says(outline, &[&format!("Scratch (app {id}, pid {pid},"), ", via test-2, sensitive)", "Is this true?"]);
}

#[test]
fn rc_13_each_line_is_the_whole_new_state_and_reaches_a_watch() {
    let (mut serve, folder) = serve(&[]);
    assert_eq!(serve.wire.descriptor["app"]["name"], our_id());
    serve.takes(line_selecting("spring"));
    let watch = Child::start(&mut of_us(&folder, "watch --json"));
    assert_says(watch.line(), &["spring"]);
    serve.write(line_with(json!([])).to_string());
    let bare = json!({ "id": "app", "role": "Application", "attributes": { "via": "stdin" } });
    assert_eq!(parsed(watch.line())["root"], bare);
}

#[test]
fn rc_13_via_is_the_flag_or_else_what_the_line_says() {
    let via = |word| json!({ "root": { "id": "app", "role": "Application", "attributes": { "via": word } } });
    assert_eq!(serve(&["--via", "flag"]).0.takes(via("line"))["root"], via("flag")["root"]);
    let (mut serve, _folder) = serve(&[]);
    assert_eq!(serve.takes(via("line"))["root"], via("line")["root"]);
    assert_says(serve.refuses(via("Two Words").to_string()), &["via", "lowercase word"]);
}

#[test]
fn rc_13_nobody_need_read_the_descriptors_path() {
    let folder = Scratch::new();
    let mut serve = typed(&folder, "serve").stdin(Stdio::piped()).stdout(closed_pipe()).spawn().unwrap();
    writeln!(serve.stdin.as_mut().unwrap(), "{}", line_selecting("spring")).unwrap();
    eventually("it serves", || run(&mut of_us(&folder, "read")).out.contains("spring"));
    assert!(serve.wait().unwrap().success());
}

#[test]
fn rc_14_what_says_nothing_changes_nothing() {
    let ((mut serve, _folder), line) = (serve(&[]), line_selecting("spring"));
    let clean = serve.takes(&line);
    let mut wordy = line.clone();
    (wordy["sensitive"], wordy["display"], wordy["locations"]) = (json!(false), json!(null), json!([]));
    let nothing =
        [("focused", json!(false)), ("visible", json!(true)), ("title", json!(null)), ("children", json!([]))];
    for (field, value) in nothing.into_iter().chain([("attributes", json!({}))]) {
        wordy["root"]["children"][0][field] = value;
    }
    let mut from_lua = line.clone();
    (from_lua["display"], from_lua["locations"]) = (json!([]), json!([{ "id": "app", "state": "gone", "rects": {} }]));
    for same in
        [from_lua.to_string(), wordy.to_string(), format!("\u{feff}{line}\r"), format!(" \t{line} "), clean.to_string()]
    {
        assert_eq!(serve.takes(same), clean);
    }
    for blank in ["", "\r", " \t", "\u{feff}"] {
        serve.write(blank);
    }
    assert_says(serve.refuses("?"), &["not JSON"]);
}

#[test]
fn rc_14_every_field_and_block_is_passed_on_and_half_an_emoji_is_replaced() {
    let (mut serve, _folder) = serve(&[]);
    let mut line = line_with(json!([example("element"), example("answer")["root"]["children"][0]]));
    line["locations"] = json!([example("location")]);
    line["locations"][0]["rects"][0]["x"] = json!(310.0);
    assert_eq!(serve.takes(&line)["root"]["children"], line["root"]["children"]);
    assert_eq!(serve.wire.read("ambient://location/sel-4"), example("location"));
    let cut = serve.takes(line_selecting("wave ?").to_string().replace('?', r"\ud83c"));
    assert_eq!(cut["root"]["children"], line_selecting("wave \u{fffd}")["root"]["children"]);
}

#[test]
fn rc_14_what_is_unknown_or_breaks_a_rule_is_an_error_that_quotes_no_text() {
    let (mut serve, _folder) = serve(&[]);
    for (pointer, field, value, cause) in [
        ("", "sensitve", json!(true), "`sensitve`"),
        ("", "sensitive", json!("Is this true?"), "\"sensitive\", an unexpected value: expected a boolean"),
        ("", "used", json!(1), "\"used\""),
        ("", "display", json!("Is this true?"), "a display with a title"),
        ("", "root", json!(null), "missing field `root`"),
        ("/display", "details", json!("x"), "`details`"),
        ("/display", "title", json!(null), "needs a title"),
        ("/root", "role", json!("Window"), "R5.5"),
        ("/root", "children", json!("Is this true?"), "children are lists"),
        ("/root/children/0", "id", json!("app"), "R5.2"),
        ("/root/children/0", "id", json!("sel 1"), "R5.1"),
        ("/root/children/0", "role", json!("Button"), "in element \"sel-1\", the field \"role\" is none of"),
        ("/root/children/0", "visibel", json!(false), "\"visibel\""),
        ("/root/children/0", "selcted", json!(true), "\"selcted\""),
        ("/root/children/0", "selected", json!(1), "\"selected\""),
        ("/root/children/0", "childern", json!([{}]), "\"childern\""),
        ("/root/children/0", "atributes", json!({ "a": 1 }), "\"atributes\""),
        ("/root/children/0/content/0", "type", json!("video"), "\"content\""),
        ("/locations/0", "rects", json!([]), "R6.2"),
        ("/locations/0", "edge", json!("middle"), "\"edge\""),
        ("/locations/0", "window", json!(1.5), "\"window\""),
        ("/locations/0", "egde", json!("top"), "`egde`"),
        ("/locations/0/rects/0", "w", json!(-1), "R6.3"),
    ] {
        let mut line = example("serve-line");
        line.pointer_mut(pointer).unwrap()[field] = value;
        let said = serve.refuses(line.to_string());
        assert!(said.contains(cause) && !said.contains("Is this"), "{pointer}/{field}: {said}");
    }
}

#[test]
fn rc_15_after_a_bad_line_reads_fail_until_a_good_one() {
    let (mut serve, folder) = serve(&[]);
    let deep = r#"{"root": {"title": "#.to_owned() + &"[".repeat(100_000);
    for (line, cause) in [
        (&b"{\"root\": "[..], "not JSON"),
        (b"{}", "missing field `root`"),
        (b"7", "an object with a root"),
        (b"{\"root\": \"caf\xe9\"}", "utf-8"),
        (deep.as_bytes(), "recursion limit"),
    ] {
        assert_says(serve.takes(example("serve-line")), &["Is this true?"]);
        assert_says(serve.refuses(line), &[cause]);
        assert_says(fails(1, of_us(&folder, "read")), &[&format!("line {}, was not valid", serve.lines)]);
        assert_eq!(state_of(&serve.wire, "sel-1"), -32602);
    }
}

#[test]
fn rc_15_a_host_hears_the_cause_and_the_fields_name_but_no_value() {
    let (mut serve, folder) = serve(&[]);
    for (line, cause) in [
        (json!({ "root": { "id": "secret", "role": "Application", "titel": "secret" } }), "\"titel\" is unknown"),
        (json!({ "root": { "id": "secret", "role": "secret" } }), "\"role\" is none of the roles"),
        (json!({ "root": { "id": "secret", "role": "Window" } }), "R5.5"),
        (json!({ "sensitve": "secret" }), "unknown field `sensitve`"),
        (json!({ "used": "secret" }), "\"used\", an unexpected value: expected a boolean"),
    ] {
        serve.refuses(line.to_string());
        let heard = fails(1, of_us(&folder, "read"));
        assert!(heard.contains(cause) && !heard.contains("secret"), "{heard}");
    }
}

#[test]
fn rc_15_serve_goes_on_and_stops_on_a_signal_when_nobody_reads_its_errors() {
    let folder = Scratch::new();
    let mut command = typed(&folder, "serve");
    let mut serve = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    // The lines fit in a pipe, and their errors do not.
    let mut input = serve.stdin.take().unwrap();
    writeln!(input, "{}{}", "?\n".repeat(5_000), line_selecting("spring")).unwrap();
    eventually("it serves", || run(&mut of_us(&folder, "read")).out.contains("spring"));
    // SAFETY: the child has not been waited for, so the pid is still its own.
    unsafe { libc::kill(serve.id() as i32, libc::SIGTERM) };
    eventually("it exits", || serve.try_wait().unwrap().is_some());
    assert!(serve.wait().unwrap().success() && folder.files().is_empty());
}

#[test]
fn rc_16_locate_gives_the_entry_or_gone_for_an_id_that_has_vanished() {
    let (mut serve, _folder) = serve(&[]);
    serve.takes(example("serve-line"));
    assert_eq!(serve.wire.read("ambient://location/sel-1"), example("serve-line")["locations"][0]);
    serve.takes(line_with(json!([])));
    assert_eq!((state_of(&serve.wire, "sel-1"), state_of(&serve.wire, "never")), (json!("gone"), json!(-32602)));
}

#[test]
fn rc_17_the_descriptor_goes_at_end_of_input_and_at_a_signal() {
    for signal in [None, Some(libc::SIGINT), Some(libc::SIGTERM), Some(libc::SIGHUP)] {
        let (mut serve, folder) = serve(&[]);
        serve.takes(example("serve-line"));
        let _open = serve.wire.watch();
        match signal {
            Some(signal) => serve.process.signal(signal),
            None => serve.process.input = None,
        }
        let ended = serve.process.wait();
        assert!(ended.status.success() && folder.files().is_empty(), "{signal:?}: {ended:?}");
    }
}

#[test]
fn rc_17_the_descriptor_goes_when_the_parent_is_killed_though_the_input_stays_open() {
    let folder = Scratch::new();
    let parent = Child::start(program("/bin/sh", &folder).args(["-c", "\"$0\" serve; exit", COMMAND]));
    assert_eq!(read_json(parent.line().as_ref())["for"]["pid"], parent.pid());
    parent.signal(libc::SIGKILL);
    // Its output ends only when serve, which shares it, has ended too.
    assert_eq!((parent.wait().err, folder.files()), (String::new(), Vec::new()));
}
