//! RC.6, RC.7: `read`, and the examples that do the same.

use super::*;
use std::time::{Duration, Instant};

#[test]
fn rc_06_read_prints_an_outline() {
    let expected = format!(
        r#"Notes (app {}, pid {}, instance 5f0c1e9a7b3d2c48)
tides.md — line 12

Application "Notes" #app
  Window #win-1 [focused]
    Document (markdown) "tides.md" #doc-1 [focused]
      Text #sel-4 [selected]
    Document "sources.md" #doc-2 [not visible]

Focus: win-1 > tides.md
Selected #sel-4:
  The Moon causes two tides a day.
"#,
        our_id(),
        std::process::id()
    );
    assert_eq!(done(of_us(&mock_with(|_| {}).folder, "read")), expected);
}

#[test]
fn rc_06_the_outline_shows_all_that_is_selected_once_or_says_that_nothing_is() {
    let outline = |children| done(of_us(&mock_showing(children).folder, "read"));
    assert!(outline(json!([])).ends_with("Application #app\n\nNothing is selected.\n"));

    let cell = |id, selected| json!({ "id": id, "role": "Cell", "selected": selected, "content": [{ "type": "text", "text": id }] });
    let row = json!({ "id": "row", "role": "Row", "selected": true, "children": [cell("a", false), cell("b", true)] });
    let expected = "Selected #chart-2 \"High water\":\n  Heights at the harbour, by day\n  [Image image/png]\n  \
        [Audio audio/wav]\n  [ResourceLink file:///notes/heights.csv]\n  [Resource]\nSelected #row:\n  a\nSelected #b:\n  b\n";
    assert_says(outline(json!([example("element"), row])), &["#chart-2 [selected] [hovered]\n", expected]);
}

#[test]
fn rc_06_with_json_it_prints_the_answer_itself_on_one_line() {
    let mut answer = example("answer");
    answer["from-a-later-version"] = json!([1]);
    let mock = Mock::answering(format!("\u{feff}{answer:#}").replace('\n', "\r\n"));
    assert_eq!(parsed(done(of_us(&mock.folder, "read --json"))), answer);
}

#[test]
fn rc_06_half_an_emoji_is_printed_as_a_replacement_character() {
    let mock = Mock::answering(example("answer").to_string().replace("a day.", r"a day \ud83d"));
    assert_says(done(of_us(&mock.folder, "read")), &["two tides a day \u{fffd}\n"]);
}

#[test]
fn rc_06_delay_waits_before_the_read() {
    let (app, started) = (App::start(), Instant::now());
    assert_says(done(of_us(&app.folder, "read --delay 0.2")), &["two tides"]);
    assert!(started.elapsed() >= Duration::from_millis(200));
}

#[test]
fn rc_06_proxy_variables_change_nothing() {
    let (app, proxy) = (App::start(), Mock::answering(""));
    let mut read = of_us(&app.folder, "read");
    read.envs(["http_proxy", "HTTP_PROXY", "ALL_PROXY"].map(|name| (name, format!("http://127.0.0.1:{}", proxy.port))));
    assert_says(done(read), &["two tides"]);
    assert_eq!(proxy.received().len(), 0);
}

const WAYS_ON: [&str; 3] = ["--delay", "--pid", "ambient-context list"];

#[test]
fn rc_06_with_no_provider_in_front_the_message_leads_on() {
    let folder = Scratch::new();
    for words in ["read", "watch", "read --ask"] {
        assert_says(fails(1, patient(&folder, words)), &WAYS_ON);
    }
    assert!(!fails(1, of_us(&folder, "read")).contains("--delay"), "the user has named the app");
}

#[test]
#[cfg(target_os = "linux")]
fn rc_06_read_reads_the_app_in_front_and_never_another() {
    let (mock, desktop) = (mock_with(|_| {}), Scratch::new());
    let terminal = Child::start(&mut Command::new("cat"));
    let reason = fails(1, read_with_in_front(terminal.pid(), &mock.folder, &desktop));
    assert_says(&reason, &WAYS_ON);
    assert_says(&reason, &[&format!("(pid {}) is not a provider", terminal.pid())]);
    assert_eq!(mock.received().len(), 0);
    assert_says(done(read_with_in_front(std::process::id(), &mock.folder, &desktop)), &["two tides"]);
}

#[test]
#[cfg(target_os = "linux")]
fn rc_06_a_front_window_with_a_foreign_pid_is_explained() {
    let (folder, desktop) = (Scratch::new(), Scratch::new());
    // No process has the first pid. The second is some other program's, or another user's.
    for pid in [99_000_000, 1] {
        let reason = fails(1, read_with_in_front(pid, &folder, &desktop));
        assert_says(reason, &["a sandbox or another machine", "--last"]);
    }
}

#[test]
fn rc_06_the_host_example_reads_the_provider_example() {
    let folder = Scratch::new();
    let mut provider = Child::start(&mut program(example_program("provider"), &folder));
    let pid = provider.line().replace("pid ", "");
    assert_says(done(patient(&folder, &format!("read --pid {pid}"))), &["tides.md — one line", "two tides a day."]);
    provider.say("Is this true?");
    let host = |args: &[&str]| run(program(example_program("host"), &folder).args(args));
    for args in [&[pid.as_str()][..], &[]] {
        eventually("the host prints the new selection", || host(args).out.starts_with("selected: \"Is this true?\"\n"));
    }
    assert!(provider.finish().status.success() && folder.files().is_empty());
    assert_says(host(&[&pid]).err, &["no context", "not running"]);
}

#[test]
fn rc_07_a_sensitive_answer_is_withheld_unless_that_app_is_allowed() {
    let (app, id) = (App::start(), our_id());
    app.show(selecting("4111 1111").sensitive());
    for words in ["read", "read --json", "watch", "read --allow-sensitive Notes", "read --allow-sensitive *"] {
        let reason = fails(3, of_us(&app.folder, words));
        assert_says(&reason, &[&format!("--allow-sensitive {id:?}")]);
        assert!(!reason.contains("4111"));
    }
    let allowed = done(of_us(&app.folder, &format!("read --allow-sensitive {id} --allow-sensitive other")));
    assert_says(allowed, &[", sensitive)\n", "4111 1111"]);
}
