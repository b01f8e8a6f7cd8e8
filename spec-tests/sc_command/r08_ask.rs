//! RC.8: `--ask`, against the example editor.

use super::*;

struct Editor {
    process: Child,
    folder: Scratch,
    _project: Scratch,
    /// Lines that came while a command's outcome was awaited.
    events: std::collections::VecDeque<String>,
}

impl Editor {
    fn start() -> Self {
        let (folder, project) = (Scratch::new(), Scratch::new());
        let open = format!("open {}", project.write("tides.md", "Spring\nNeap\n").parent().unwrap().display());
        let process = Child::start(&mut program(example_program("editor"), &folder));
        let mut editor = Self { process, folder, _project: project, events: [].into() };
        for command in ["on", &open, "select 1 1"] {
            editor.does(command);
        }
        editor
    }

    fn does(&mut self, command: &str) {
        self.process.say(command);
        let lines = std::iter::repeat_with(|| self.process.line()).take_while(|line| line != "ok");
        self.events.extend(lines.inspect(|line| assert!(!line.starts_with("error"), "{line}")));
    }

    fn event(&mut self) -> String {
        self.events.pop_front().unwrap_or_else(|| self.process.line())
    }

    fn read_with(&self, words: &str) -> Command {
        patient(&self.folder, &format!("{words} --pid {}", self.process.pid()))
    }

    /// Starts a command with `--ask`, and gives the number of its request once it is waiting.
    fn asked_by(&mut self, mut command: Command) -> (Child, String) {
        let asking = Child::start(command.arg("--ask"));
        assert_says(asking.error_line(), &["waiting for you to approve"]);
        (asking, self.event().replace("request ", "").replace(" from the ambient-context command", ""))
    }

    #[track_caller]
    fn assert_released(&mut self, number: &str) {
        assert_eq!(self.event(), format!("released {number} by the ambient-context command"));
    }
}

#[test]
fn rc_08_without_ask_nothing_is_requested_and_the_message_leads_to_it() {
    let mut editor = Editor::start();
    assert_says(fails(1, editor.read_with("read")), &["--ask"]);
    assert_says(done(typed(&editor.folder, "list")), &[&format!("read --pid {} --ask\n", editor.process.pid())]);
    editor.does("clients");
    assert!(editor.events.is_empty(), "{:?}", editor.events);
}

#[test]
fn rc_08_ask_waits_for_the_user_and_releases_the_grant_at_the_end() {
    let mut editor = Editor::start();
    let listed = parsed(done(typed(&editor.folder, "list --json")))["files"][0].take();
    assert_eq!(listed["asks_consent"], true);
    let locate = || patient(&editor.folder, &format!("locate app --instance {}", listed["instance"].as_str().unwrap()));
    assert_says(fails(1, locate()), &["--ask"]);
    for (command, expected) in [(editor.read_with("read"), "\n  Spring\n"), (locate(), "offscreen")] {
        let (asking, number) = editor.asked_by(command);
        editor.does(&format!("approve {number}"));
        let ended = asking.wait();
        assert!(ended.status.success() && ended.out.contains(expected), "{ended:?}");
        editor.assert_released(&number);
    }
}

#[test]
fn rc_08_a_refusal_is_no_context_with_its_reason() {
    let mut editor = Editor::start();
    let (asking, number) = editor.asked_by(editor.read_with("read"));
    editor.does(&format!("deny {number}"));
    let ended = asking.wait();
    assert_eq!((ended.status.code(), ended.out.as_str()), (Some(1), ""));
    assert_says(ended.err, &["access_denied"]);
    editor.does("close");
    assert_says(fails(1, editor.read_with("read --ask")), &["no_project"]);
}

#[test]
fn rc_08_a_signal_withdraws_the_request_or_gives_the_grant_back() {
    let mut editor = Editor::start();
    let (waiting, number) = editor.asked_by(editor.read_with("read"));
    waiting.signal(libc::SIGTERM);
    assert_eq!(waiting.wait().status.code(), Some(128 + libc::SIGTERM));
    editor.assert_released(&number);

    let (watch, number) = editor.asked_by(editor.read_with("watch --json"));
    editor.does(&format!("approve {number}"));
    assert_says(watch.line(), &["Spring"]);
    editor.does("select 2 2");
    assert_says(watch.line(), &["Neap"]);
    watch.signal(libc::SIGINT);
    assert_eq!(watch.wait().status.code(), Some(128 + libc::SIGINT));
    editor.assert_released(&number);
}

#[test]
fn rc_08_ask_works_with_last_and_a_watch_says_when_access_has_ended() {
    let mut editor = Editor::start();
    let watch = Child::start(&mut patient(&editor.folder, "watch --last --json --ask"));
    assert_says(watch.error_line(), &["Example editor", "last used"]);
    assert_eq!(editor.event(), "request 1 from the ambient-context command");
    editor.does("approve 1");
    assert_says(watch.line(), &["Spring"]);
    editor.does("revoke 1");
    assert_says(watch.wait().err, &["access to the app has ended"]);
}

#[test]
fn rc_08_an_app_that_needs_no_consent_is_just_read() {
    assert_says(done(of_us(&App::start().folder, "read --ask")), &["two tides"]);
}
