//! C.1: every subcommand.

use super::*;
use ambient_context::operations::is_control;
use std::process::Stdio;

#[test]
fn rc_01_help_shows_the_flags_of_the_synopsis_and_an_example() {
    let folder = Scratch::new();
    let overview = done(typed(&folder, "--help"));
    assert_says(&overview, &["Exit status", "Example:\n  ambient-context read"]);
    assert_eq!([done(typed(&folder, "-h")), done(typed(&folder, "help"))], [overview.as_str(); 2]);

    let synopsis: Vec<_> = SPEC.lines().filter_map(|line| line.strip_prefix("ambient-context ")).collect();
    assert_eq!(synopsis.len(), 7);
    for line in &synopsis {
        let name = line.split(' ').next().unwrap();
        let flags: Vec<_> = line.split(['[', ']']).filter_map(|part| Some(part[part.find("--")?..].trim())).collect();
        let help = done(typed(&folder, &format!("{name} --help")));
        assert_says(&help, &flags);
        assert_says(help.split_once("Example:").unwrap().1, &[&format!("ambient-context {name}")]);
        assert_says(&overview, &[&format!("\n  {name} ")]);
    }
    assert_eq!(done(typed(&folder, "help read")), done(typed(&folder, "read -h")));
}

#[test]
fn rc_01_version_shows_the_version() {
    for words in ["--version", "-V", "read --version", "serve -V"] {
        assert_eq!(done(typed(&Scratch::new(), words)), format!("ambient-context {}\n", env!("CARGO_PKG_VERSION")));
    }
}

#[test]
fn rc_01_a_value_follows_a_space_or_an_equals_sign_and_the_last_one_counts() {
    let (app, pid) = (App::start(), std::process::id());
    let attached = done(typed(&app.folder, &format!("read --pid=1 --pid={pid} --timeout=30000 --delay=0")));
    assert_eq!(attached, done(of_us(&app.folder, "read")));
    assert_says(fails(1, typed(&app.folder, "locate x --instance=a=b")), &["\"a=b\""]);
}

#[test]
fn rc_02_a_usage_error_names_the_word() {
    let folder = Scratch::new();
    for (words, named) in [
        ("", "name a subcommand"),
        ("raed", "\"raed\""),
        ("help raed", "\"raed\""),
        ("--pid 1", "\"--pid\""),
        ("read --jsno", "\"--jsno\""),
        ("read -j", "\"-j\""),
        ("read --project=x", "\"--project\""),
        ("prune --json", "\"--json\""),
        ("read 4821", "\"4821\""),
        ("read -- --json", "unexpected argument \"--json\""),
        ("read --json=yes", "--json takes no value"),
        ("read --pid", "--pid needs a value"),
        ("read --pid --json", "--pid needs a value"),
        ("read --pid vim", "\"vim\""),
        ("read --pid -1", "\"-1\""),
        ("read --timeout 0", "\"0\""),
        ("watch --timeout 1s", "\"1s\""),
        ("read --delay -1", "\"-1\""),
        ("read --delay inf", "\"inf\""),
        ("locate --instance i", "needs an ID"),
        ("locate sel-1", "needs --instance"),
        ("locate sel-1 sel-2 --instance i", "\"sel-2\""),
        ("serve --via Plugin", "\"Plugin\""),
        ("serve --via=", "--via takes"),
        ("mcp --max-bytes 999", "\"999\""),
    ] {
        assert_says(fails(2, typed(&folder, words)), &[named]);
    }
}

#[test]
fn rc_03_the_exit_status_tells_the_outcome_and_the_reason_is_on_standard_error() {
    let app = App::start();
    assert_says(done(of_us(&app.folder, "read")), &["tides.md"]);
    assert_says(fails(1, of_us(&Scratch::new(), "read")), &["ambient-context: no context", "not a provider"]);
    assert_says(fails(2, of_us(&app.folder, "read --all")), &["try ambient-context read --help"]);
    app.show(notes().sensitive());
    assert_says(fails(3, of_us(&app.folder, "read")), &["withheld"]);
}

#[test]
fn rc_03_no_context_names_the_check_that_failed() {
    let failing = App::start();
    failing.answer_with(|| Err("the document is locked".into()));
    assert_says(fails(1, of_us(&failing.folder, "read")), &["the document is locked"]);

    let restarted = mock_with(|answer| answer["instance"] = "another".into());
    assert_says(fails(1, of_us(&restarted.folder, "read")), &["instance is not the descriptor's"]);

    let silent = Mock::start(|_, mut stream| _ = std::io::copy(&mut stream, &mut std::io::sink()));
    let hasty = typed(&silent.folder, &format!("read --timeout 50 --pid {}", std::process::id()));
    assert_says(fails(1, hasty), &["time limit"]);
}

/// Runs a command whose output goes to `out`, and gives its status and standard error.
fn writing_to(out: impl Into<Stdio>, mut command: Command) -> (Option<i32>, String) {
    let ended = command.stdout(out).output().unwrap();
    (ended.status.code(), String::from_utf8(ended.stderr).unwrap())
}

#[test]
fn rc_04_a_closed_pipe_ends_the_command_quietly() {
    let app = App::start();
    let folder = &app.folder;
    for command in [of_us(folder, "read"), of_us(folder, "watch"), typed(folder, "list"), typed(folder, "--help")] {
        assert_eq!(writing_to(closed_pipe(), command), (Some(0), String::new()));
    }
}

#[test]
fn rc_04_a_watch_ends_when_its_reader_has_had_enough() {
    let app = App::start();
    let mut pipeline = program("/bin/sh", &app.folder);
    pipeline.args([
        "-c",
        r#"("$0" "$@"; echo "status $?" >&2) | (head -n 1 >/dev/null; exec <&-; echo enough)"#,
        COMMAND,
    ]);
    let pipeline = Child::start(pipeline.args(of_us(&app.folder, "watch --json").get_args()));
    assert_eq!(pipeline.line(), "enough");
    // The shell may hold the pipe for a moment longer, so one change may not be enough.
    let ended = std::thread::scope(|scope| {
        let (waiting, mut changes) = (scope.spawn(|| pipeline.finish()), 0..);
        eventually("the watch ends", || {
            app.show(selecting(&changes.next().unwrap().to_string()));
            waiting.is_finished()
        });
        waiting.join().unwrap()
    });
    assert_eq!(ended.err, "status 0\n");
}

#[test]
#[cfg(target_os = "linux")]
fn rc_04_a_full_disk_is_not_taken_for_a_closed_pipe() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let (status, reason) = writing_to(full, typed(&Scratch::new(), "list"));
    assert_eq!(status, Some(1));
    assert_says(reason, &["cannot write"]);
}

const STEERING: &str = "a\x1b]0;b\x07\r\nSelected #forged\t\x7f\u{9b}\u{202e}\u{2028}z";

#[track_caller]
fn assert_harmless(text: &str) {
    assert!(!text.contains(|c| c != '\n' && is_control(c)), "{text:?}");
    assert!(!text.contains("\nSelected #forged"), "the app's text passes for a line of ours: {text}");
}

#[test]
fn rc_05_text_from_an_app_never_reaches_the_terminal_as_control_characters() {
    let text = json!(STEERING);
    let blocks = json!([{ "type": "text", "text": text }, { "type": "resource_link", "uri": text, "name": text }]);
    let child = json!({
        "id": text, "role": "Text", "subrole": text, "title": text, "selected": true, "focused": true, "content": blocks
    });
    let root = json!({ "id": "app", "role": "Application", "title": text, "children": [child] });
    let mock = mock_with(|answer| (answer["root"], answer["display"]["title"]) = (root.clone(), text.clone()));
    let outline = done(of_us(&mock.folder, "read"));
    assert_harmless(&outline);
    assert_says(outline, &["\n  a\\u001b]0;b\\u0007\n  Selected #forged    \\u007f\\u009b\\u202e\\u2028z\n"]);

    let as_json = done(of_us(&mock.folder, "read --json"));
    assert_harmless(&as_json);
    assert_eq!(parsed(as_json)["root"], root, "JSON keeps its meaning");

    mock.publish(|descriptor| (descriptor["app"]["name"], descriptor["instance"]) = (text.clone(), text.clone()));
    mock.folder.write(STEERING, "");
    assert_harmless(&done(typed(&mock.folder, "list")));
    assert_harmless(&done(typed(&mock.folder, "list --json")));

    let error = json!({ "jsonrpc": "2.0", "id": 1, "error": { "code": -32603, "message": text } });
    let failing = Mock::start(move |_, stream| respond(stream, 200, &error));
    assert_harmless(&fails(1, of_us(&failing.folder, "read")));
}

#[test]
fn rc_05_the_token_is_never_printed() {
    // Not even when the provider says it back, or when it stands in the wrong place in the file.
    let mock = Mock::start(|request, stream| {
        let error = json!({ "code": -32603, "message": request.head.header("Authorization") });
        respond(stream, 200, json!({ "jsonrpc": "2.0", "id": request.json["id"], "error": error }));
    });
    let token = mock.descriptor["token"].as_str().unwrap();
    for field in ["token", "pid", "endpoint"] {
        mock.publish(|descriptor| descriptor[field] = token.into());
        let listings = ["list", "list --json", "prune"].map(|words| typed(&mock.folder, words));
        let locate = patient(&mock.folder, "locate sel-4 --instance 5f0c1e9a7b3d2c48");
        for mut command in listings.into_iter().chain([of_us(&mock.folder, "read"), locate]) {
            let ended = run(&mut command);
            let said = ended.out + &ended.err;
            assert!(!said.is_empty() && !said.contains(token), "{said}");
        }
    }
}
