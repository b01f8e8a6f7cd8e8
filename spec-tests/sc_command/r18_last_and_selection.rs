//! RC.18, RC.19: `--last` and `--selection`.

use super::*;
use std::io::{BufRead, BufReader};
use std::os::fd::{FromRawFd, OwnedFd};
use std::time::{Duration, SystemTime};
use std::{fs::File, ptr::null_mut, thread};

/// A provider of this process, which was last used three minutes ago.
fn used_earlier() -> Mock {
    let mock = mock_with(|_| {});
    let file = File::open(mock.publish(|descriptor| descriptor["used"] = true.into())).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(180)).unwrap();
    mock
}

#[test]
fn rc_18_last_reads_and_watches_the_app_that_was_used_last_and_says_which() {
    let earlier = used_earlier();
    let ended = run(&mut patient(&earlier.folder, "read --last"));
    assert_eq!(ended.out, done(of_us(&earlier.folder, "read")));
    assert_eq!(ended.err, format!("ambient-context: Notes (app {}), last used 3 min ago\n", our_id()));

    let mut mail = Serving::app(&earlier.folder, "Mail");
    mail.is_used();
    let watch = Child::start(&mut patient(&earlier.folder, "watch --last --json"));
    assert_says(watch.error_line(), &["Mail (app ", " s ago"]);
    assert_says(watch.line(), &["Mail"]);
    mail.write(line_selecting("spring").to_string());
    assert_says(watch.line(), &["spring"]);
}

#[test]
fn rc_18_last_names_the_providers_that_it_cannot_rank() {
    let unranked = mock_with(|_| {});
    let named = ["Notes (app ", "does not report when it is used", &format!("--pid {}", std::process::id())];
    let reason = fails(1, patient(&unranked.folder, "read --last"));
    assert_says(&reason, &named);
    assert_says(&reason, &["no running app has reported a use"]);

    let mut mail = Serving::app(&unranked.folder, "Mail");
    mail.is_used();
    let ended = run(&mut patient(&unranked.folder, "read --last --selection"));
    assert_eq!((ended.out.trim_end(), unranked.received().len()), ("Mail", 0));
    assert_says(ended.err, &named);
}

#[test]
fn rc_18_last_is_refused_together_with_pid() {
    for words in ["read --last", "watch --last"] {
        assert_says(fails(2, of_us(&Scratch::new(), words)), &["--last and --pid cannot be used together"]);
    }
}

#[test]
fn rc_18_list_shows_the_last_use() {
    let mock = used_earlier();
    let file = || parsed(done(typed(&mock.folder, "list --json")))["files"][0].take();
    assert!((180..240).contains(&file()["last_used_seconds_ago"].as_u64().unwrap()));
    assert_says(done(typed(&mock.folder, "list")), &["\n  last used 3 min ago\n"]);

    mock.publish(|descriptor| descriptor["used"] = false.into());
    assert_eq!(file().get("last_used_seconds_ago"), None);
    assert_says(done(typed(&mock.folder, "list")), &["\n  not used yet\n"]);
}

#[test]
fn rc_18_a_plain_read_that_finds_nothing_in_front_names_the_last_used_app() {
    let mock = used_earlier();
    let hint = format!("Notes (app {}) was last used 3 min ago: add --last", our_id());
    assert_says(fails(1, patient(&mock.folder, "read")), &[&hint]);
    assert_eq!(mock.received().len(), 0);
}

fn passage(id: &str, text: &str) -> Value {
    json!({ "id": id, "role": "Text", "selected": true, "content": [{ "type": "text", "text": text }] })
}

#[test]
fn rc_19_a_pipe_gets_the_selected_text_unchanged_and_nothing_else() {
    for (children, expected) in [
        (json!([passage("a", "\tspring\r\n\x1b[2J")]), "\tspring\r\n\x1b[2J"),
        (json!([passage("a", "spring\n\n")]), "spring\n\n"),
        (json!([passage("a", "spring"), { "id": "b", "role": "Row" }, passage("c", "neap")]), "spring\nneap"),
        (
            json!([{ "id": "row", "role": "Row", "selected": true, "children": [
                passage("a", "spring"), { "id": "b", "role": "Cell", "content": [{ "type": "text", "text": "neap" }] }] }]),
            "spring\nneap",
        ),
    ] {
        let mock = mock_showing(children);
        let ended = of_us(&mock.folder, "read --selection").output().unwrap();
        assert_eq!(String::from_utf8(ended.stdout).unwrap(), expected);
        assert_says(String::from_utf8(ended.stderr).unwrap(), &["Notes (app "]);
    }
}

#[test]
fn rc_19_a_terminal_gets_control_characters_spelt_out() {
    let (mut ours, mut theirs) = (0, 0);
    // SAFETY: the call fills in two new descriptors, which nothing else owns.
    let (screen, terminal) = unsafe {
        assert_eq!(libc::openpty(&mut ours, &mut theirs, null_mut(), null_mut(), null_mut()), 0);
        (File::from_raw_fd(ours), OwnedFd::from_raw_fd(theirs))
    };
    let mock = mock_showing(json!([passage("a", "spring\x1b[2J")]));
    let mut read = of_us(&mock.folder, "read --selection");
    let mut reading = read.stdout(terminal).stderr(std::process::Stdio::null()).spawn().unwrap();
    let shown = thread::spawn(move || (BufReader::new(&screen).lines().next().unwrap().unwrap(), screen));
    eventually("a whole line is shown", || shown.is_finished());
    let (line, _screen) = shown.join().unwrap();
    assert_eq!(line, "spring\\u001b[2J");
    assert!(reading.wait().unwrap().success());
}

#[test]
fn rc_19_it_fails_if_no_text_is_selected_or_may_be_shown() {
    let mock = mock_showing(json!([{ "id": "row", "role": "Row", "selected": true }]));
    assert_says(fails(1, of_us(&mock.folder, "read --selection")), &["no text is selected"]);
    let secret = mock_with(|answer| {
        answer["root"]["children"] = json!([]);
        answer["display"] = json!({ "title": ".env", "detail": "withheld" });
    });
    assert_says(fails(1, of_us(&secret.folder, "read --selection")), &["(the app shows: .env — withheld)"]);
    assert_says(fails(2, of_us(&mock.folder, "read --selection --json")), &["cannot be used together"]);
    let sensitive = mock_with(|answer| answer["sensitive"] = true.into());
    assert_says(fails(3, of_us(&sensitive.folder, "read --selection")), &["withheld"]);
}
