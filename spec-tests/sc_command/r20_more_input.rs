//! RC.20, RC.21: use and native messages in `serve`.

use super::*;
use std::io::Write;

#[test]
fn rc_20_a_line_says_whether_it_is_a_use() {
    let folder = Scratch::new();
    let mut serve = Serving::start(&folder, &[]);
    // The descriptor once `serve` has finished with the line, which the error for the next one shows.
    let mut after = |used: Value| {
        let mut line = line_selecting("spring");
        line["used"] = used;
        serve.write(line.to_string());
        serve.refuses("?");
        (read_json(&serve.file)["used"].take(), serve.file.metadata().unwrap().modified().unwrap())
    };
    assert_eq!(after(json!(null)).0, json!(null));
    assert_eq!(after(json!(false)).0, false);
    let first_use = after(json!(true));
    assert_eq!(first_use.0, true);
    assert_eq!([after(json!(false)), after(json!(null))], [first_use.clone(), first_use.clone()]);
    assert!(after(json!(true)).1 > first_use.1);
}

#[test]
fn rc_20_a_line_with_only_used_keeps_the_state() {
    let folder = Scratch::new();
    let mut serve = Serving::start(&folder, &[]);
    let answer = serve.takes(example("serve-line"));
    serve.is_used();
    assert_eq!((serve.wire.read(CURRENT), state_of(&serve.wire, "sel-1")), (answer, json!("visible")));
    assert_eq!(serve.refuses(r#"{"used": true, "sensitive": true}"#), "missing field `root`");
}

fn send(serve: &mut Child, length: usize, message: &[u8]) {
    serve.input.as_mut().unwrap().write_all(&[&(length as u32).to_ne_bytes(), message].concat()).unwrap();
}

#[test]
fn rc_21_native_messages_take_the_place_of_lines_and_nothing_is_printed() {
    let folder = Scratch::new();
    let mut serve =
        Child::start(&mut typed(&folder, "serve --native-messaging --name Browser --via browser-extension"));
    let mut message = line_selecting("Gezeiten: Ebbe → Flut");
    message["used"] = true.into();
    let on_several_lines = format!("{message:#}");
    send(&mut serve, on_several_lines.len(), on_several_lines.as_bytes());
    let read = || run(&mut patient(&folder, "read --last"));
    eventually("it serves", || read().status.success());
    assert_says(read().out, &["Browser (app ", "via browser-extension", "Gezeiten: Ebbe → Flut"]);

    send(&mut serve, 2, b"{}");
    assert_eq!(serve.error_line(), "ambient-context: message 2: missing field `root`");
    assert_says(read().err, &["message 2, was not valid"]);
    let ended = serve.finish();
    assert!(ended.status.success() && ended.out.is_empty() && folder.files().is_empty(), "{ended:?}");
}

#[test]
fn rc_21_a_message_that_is_too_long_or_cut_short_is_an_error() {
    let folder = Scratch::new();
    let mut serve = Child::start(&mut typed(&folder, "serve --native-messaging"));
    let too_long = vec![b' '; (16 << 20) + 1];
    send(&mut serve, too_long.len(), &too_long);
    assert_eq!(serve.error_line(), "ambient-context: message 1: longer than the limit of 16 MiB");
    send(&mut serve, 100, b"{");
    assert_eq!(serve.finish().err, "ambient-context: message 2: the input ends inside it\n");
}
