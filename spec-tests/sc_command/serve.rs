//! C.4: `serve`, with this process as the program that started it.

use super::*;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;

struct Serve {
    process: Running,
    wire: Wire,
    folder: Scratch,
    lines: usize,
}

impl Serve {
    fn start(flags: &str) -> Self {
        let folder = Scratch::new();
        let process = Running::start(typed(&folder, &format!("serve {flags}")));
        Self { wire: Wire::to(process.line().as_ref()), process, folder, lines: 0 }
    }

    fn write(&mut self, line: impl AsRef<[u8]>) {
        self.lines += 1;
        self.process.input.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    /// Sends a bad line, and gives the cause that is named.
    #[track_caller]
    fn refuses(&mut self, line: impl AsRef<[u8]>) -> String {
        self.write(line);
        let said = self.process.error_line();
        said.strip_prefix(&format!("ambient-context: line {}: ", self.lines)).expect(&said).into()
    }

    /// Sends a good line, and gives the answer. A bad line goes first, so that no earlier answer can be taken for it.
    #[track_caller]
    fn takes(&mut self, line: impl ToString) -> Value {
        self.refuses("?");
        self.write(line.to_string());
        eventually("the line is served", || self.wire.send(&read_request(CURRENT)).json()["error"].is_null());
        self.wire.read(CURRENT)
    }

    /// An element's state, or the error's code.
    fn place_of(&self, id: &str) -> Value {
        let mut reply = self.wire.send(&read_request(&format!("ambient://location/{id}"))).json();
        let text = reply["result"]["contents"][0]["text"].as_str();
        text.map(|text| parsed(text.into())["state"].take()).unwrap_or_else(|| reply["error"]["code"].take())
    }
}

fn selection(id: &str, text: &str) -> Value {
    state(json!([{ "id": id, "role": "Text", "selected": true, "content": [{ "type": "text", "text": text }] }]))
}

#[test]
fn rc_13_serve_is_a_helper_for_the_program_that_started_it() {
    let (mut serve, id, pid) = (Serve::start("--name Scratch --via test-2"), our_id(), std::process::id());
    assert_eq!(serve.folder.files(), [format!("{id}.{pid}.for.{}.json", serve.process.pid())]);
    assert_eq!(serve.wire.descriptor["for"], json!({ "id": id, "pid": pid }));
    assert_says(fails(1, of_us(&serve.folder, "read")), &["has not sent its state yet"]);

    let mut expected = example("serve-line");
    let answer = serve.takes(&expected);
    let location = expected.as_object_mut().unwrap().remove("locations").unwrap()[0].take();
    (expected["protocol"], expected["instance"]) = ("0.2.4".into(), serve.wire.descriptor["instance"].clone());
    expected["root"]["attributes"]["via"] = "test-2".into();
    assert_eq!((answer, serve.wire.read("ambient://location/sel-1")), (expected, location));

    fails(3, of_us(&serve.folder, "read --allow-sensitive ambient-context"));
    let outline = done(of_us(&serve.folder, &format!("read --allow-sensitive {id}")));
    assert_says(outline, &[&format!("Scratch (app {id}, pid {pid},"), ", via test-2, sensitive)", "Is this true?"]);
}

#[test]
fn rc_13_each_line_is_the_whole_new_state_and_reaches_a_watch() {
    let mut serve = Serve::start("");
    assert_eq!(serve.wire.descriptor["app"]["name"], our_id());
    serve.takes(selection("sel-1", "spring"));
    let watch = Child::start(&mut of_us(&serve.folder, "watch --json"));
    assert_says(watch.line(), &["spring"]);
    serve.write(state(json!([])).to_string());
    let bare = json!({ "id": "app", "role": "Application", "attributes": { "via": "stdin" } });
    assert_eq!(parsed(watch.line())["root"], bare);
    serve.refuses("?");
    assert_says(watch.error_line(), &["line 4, was not valid"]);
}

#[test]
fn rc_13_via_is_the_flag_or_else_what_the_line_says() {
    let via = |word| json!({ "root": { "id": "app", "role": "Application", "attributes": { "via": word } } });
    assert_eq!(Serve::start("--via flag").takes(via("line"))["root"], via("flag")["root"]);
    let mut serve = Serve::start("");
    assert_eq!(serve.takes(via("line"))["root"], via("line")["root"]);
    assert_says(serve.refuses(via("Two Words").to_string()), &["via", "lowercase word"]);
}

#[test]
fn rc_13_the_descriptor_is_private_whatever_the_umask_and_nobody_need_read_its_path() {
    for umask in ["000", "277"] {
        let scratch = Scratch::new();
        let folder = scratch.join("providers");
        let mut shell = program("/bin/sh", &folder);
        shell.args(["-c", &format!("umask {umask}; exec \"$0\" serve"), COMMAND]).stdout(every::closed_pipe());
        let mut serve = shell.stdin(std::process::Stdio::piped()).spawn().unwrap();
        serve.stdin.as_mut().unwrap().write_all(format!("{}\n", selection("sel-1", "spring")).as_bytes()).unwrap();
        eventually("it serves", || run(&mut of_us(&folder, "read")).out.contains("spring"));
        let file = folder.read_dir().unwrap().next().unwrap().unwrap().path();
        assert_eq!([folder, file].map(|path| path.metadata().unwrap().permissions().mode() & 0o777), [0o700, 0o600]);
        assert!(serve.wait().unwrap().success());
    }
}

#[test]
fn rc_14_what_says_nothing_changes_nothing() {
    let (mut serve, line) = (Serve::start(""), selection("sel-1", "spring"));
    let clean = serve.takes(&line);
    let mut wordy = line.clone();
    (wordy["sensitive"], wordy["display"], wordy["locations"]) = (json!(false), json!(null), json!([]));
    let nothing =
        [("focused", json!(false)), ("visible", json!(true)), ("title", json!(null)), ("children", json!([]))];
    for (field, value) in nothing.into_iter().chain([("attributes", json!({}))]) {
        wordy["root"]["children"][0][field] = value;
    }
    for same in [wordy.to_string(), format!("\u{feff}{line}\r"), format!(" \t{line} "), clean.to_string()] {
        assert_eq!(serve.takes(same), clean);
    }
    for blank in ["", "\r", " \t", "\u{feff}"] {
        serve.write(blank);
    }
    assert_says(serve.refuses("?"), &["not JSON"]);
}

#[test]
fn rc_14_every_field_and_block_is_passed_on_and_half_an_emoji_is_mended() {
    let mut serve = Serve::start("");
    let mut line = state(json!([example("element"), example("answer")["root"]["children"][0]]));
    line["locations"] = json!([example("location")]);
    line["locations"][0]["rects"][0]["x"] = json!(310.0);
    assert_eq!(serve.takes(&line)["root"]["children"], line["root"]["children"]);
    assert_eq!(serve.wire.read("ambient://location/sel-4"), example("location"));
    let cut = serve.takes(selection("sel-1", "wave ?").to_string().replace('?', r"\ud83c"));
    assert_eq!(cut["root"]["children"], selection("sel-1", "wave \u{fffd}")["root"]["children"]);
}

#[test]
fn rc_14_what_is_unknown_or_breaks_a_rule_is_an_error_that_quotes_no_text() {
    let mut serve = Serve::start("");
    for (pointer, field, value, cause) in [
        ("", "sensitve", json!(true), "`sensitve`"),
        ("", "sensitive", json!("Is this true?"), "expected a boolean"),
        ("", "display", json!("Is this true?"), "a display with a title"),
        ("", "root", json!(null), "in root"),
        ("/display", "details", json!("x"), "`details`"),
        ("/display", "title", json!(null), "needs a title"),
        ("/root", "role", json!("Window"), "R5.5"),
        ("/root", "children", json!("Is this true?"), "in root"),
        ("/root/children/0", "id", json!("app"), "R5.2"),
        ("/root/children/0", "id", json!("sel 1"), "R5.1"),
        ("/root/children/0", "role", json!("Button"), "\"role\" of element \"sel-1\" is none of the roles"),
        ("/root/children/0", "visibel", json!(false), "\"visibel\""),
        ("/root/children/0", "selcted", json!(true), "\"selcted\""),
        ("/root/children/0", "selected", json!(1), "\"selected\""),
        ("/root/children/0", "childern", json!([{}]), "\"childern\""),
        ("/root/children/0", "atributes", json!({ "a": 1 }), "\"atributes\""),
        ("/root/children/0/content/0", "type", json!("video"), "\"content\""),
        ("/locations/0", "rects", json!([]), "R6.2"),
        ("/locations/0", "edge", json!("middle"), "\"edge\""),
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
    let mut serve = Serve::start("");
    for (line, cause) in [
        (&b"{\"root\": "[..], "not JSON"),
        (b"{}", "missing field `root`"),
        (b"7", "an object with a root"),
        (b"{\"root\": \"caf\xe9\"}", "utf-8"),
        (&[b'['; 100_000], "recursion limit"),
    ] {
        assert_says(serve.takes(example("serve-line")), &["Is this true?"]);
        assert_says(serve.refuses(line), &[cause]);
        assert_says(fails(1, of_us(&serve.folder, "read")), &[&format!("line {}, was not valid", serve.lines)]);
        assert_eq!(serve.place_of("sel-1"), -32602);
    }
}

#[test]
fn rc_15_a_line_keeps_to_the_limit() {
    let (mut serve, line) = (Serve::start(""), selection("sel-1", "spring").to_string());
    let padded = |length: usize| line.clone() + &" ".repeat(length - line.len());
    for length in [(16 << 20) + 1, 50_000_000] {
        assert_says(serve.refuses(padded(length)), &["limit of 16 MiB"]);
    }
    assert_says(serve.takes(padded(16 << 20)), &["spring"]);
}

#[test]
fn rc_16_locate_gives_the_entry_or_gone_for_an_id_that_has_vanished() {
    let mut serve = Serve::start("");
    let places = |serve: &Serve| json!(["sel-1", "sel-2", "never"].map(|id| serve.place_of(id)));
    serve.takes(example("serve-line"));
    assert_eq!(places(&serve), json!(["visible", -32602, -32602]));
    let mut line = selection("sel-2", "neap");
    serve.takes(&line);
    assert_eq!(places(&serve), json!(["gone", -32602, -32602]));
    line["locations"] = json!([{ "id": "sel-1", "state": "offscreen" }]);
    serve.takes(&line);
    assert_eq!(places(&serve), json!(["offscreen", -32602, -32602]));
    serve.takes(selection("sel-1", "spring"));
    assert_eq!(places(&serve), json!([-32602, "gone", -32602]), "it is back, and has no place");
}

#[test]
fn rc_16_the_last_7000_vanished_ids_are_remembered_and_not_all() {
    let mut serve = Serve::start("");
    let rows =
        |ids: std::ops::Range<u32>| state(ids.map(|n| json!({ "id": format!("r{n}"), "role": "Row" })).collect());
    // The last of the first 7,000 to vanish, when 0, 6,999 and 7,000 have vanished after it.
    for (ids, expected) in [(0..7_000, json!("gone")), (7_000..13_999, json!("gone")), (13_999..14_000, json!(-32602))]
    {
        for ids in [ids, 0..0, 0..0] {
            serve.takes(rows(ids));
        }
        assert_eq!(serve.place_of("r6999"), expected);
    }
    assert_eq!(serve.place_of("r7000"), "gone");
}

#[test]
fn rc_17_the_descriptor_goes_at_end_of_input_and_at_a_signal() {
    for signal in [None, Some(libc::SIGINT), Some(libc::SIGTERM), Some(libc::SIGHUP)] {
        let mut serve = Serve::start("");
        serve.takes(example("serve-line"));
        let _open = serve.wire.watch();
        match signal {
            Some(signal) => serve.process.signal(signal),
            None => serve.process.input = None,
        }
        let ended = serve.process.0.take().unwrap().wait();
        assert!(ended.status.success() && serve.folder.files().is_empty(), "{signal:?}: {ended:?}");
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
