//! RC.9, RC.10: `watch` and `locate`, and the demo that does the same.

use super::*;

#[test]
fn rc_09_watch_prints_each_answer_and_outlives_reads_that_fail() {
    let app = App::start();
    let watch = Child::start(&mut of_us(&app.folder, "watch --json"));
    assert_eq!(parsed(watch.line())["root"], example("answer")["root"]);
    app.show(selecting("4111 1111").sensitive());
    assert_says(watch.error_line(), &["withheld"]);
    app.answer_with(|| Err("the document is locked".into()));
    app.provider.changed();
    assert_says(watch.error_line(), &["no context", "the document is locked"]);
    app.show(selecting("neap"));
    assert_says(watch.line(), &["neap"]);

    drop(app);
    let ended = watch.wait();
    assert!(ended.status.success() && ended.out.is_empty(), "{ended:?}");
    assert_says(ended.err, &["the app is gone"]);
}

#[test]
fn rc_09_an_app_with_no_watch_is_read_once() {
    let app = App::with(|builder| builder);
    let ended = run(&mut of_us(&app.folder, "watch"));
    assert_eq!((ended.status.code(), ended.out), (Some(1), done(of_us(&app.folder, "read"))));
    assert_says(ended.err, &["cannot watch this app"]);
}

#[test]
fn rc_09_the_demo_reads_watches_and_locates_across_two_processes() {
    let (folder, files) = (Scratch::new(), Scratch::new());
    let demo = |text: &[u8]| {
        let mut demo = program(example_program("demo"), &folder);
        demo.arg(files.write("tides.txt", text));
        demo
    };
    let first = "tides.txt, lines 1–2\n  > Spring\n  > tide\n  sel-0 is on screen at x 0, y 0, 48 wide, 32 high\n";
    let second = "change.\n\ntides.txt, lines 4–4\n  > Neap\n  sel-1 is on screen at x 0, y 48, 32 wide, 16 high\n";
    let from_windows = "\u{feff}Spring\r\ntide\r\n \r\nNeap\r\n";
    assert_says(done(demo(from_windows.as_bytes())), &[first, second, "its descriptor is gone"]);
    assert_says(fails(1, demo(b"\n")), &["tides.txt", "no text"]);
    assert_says(fails(1, demo(b"caf\xe9")), &["tides.txt", "UTF-8"]);
    assert_says(done(program(example_program("demo"), &folder)), &["README.md, lines 1"]);
    assert!(folder.files().is_empty());
}

#[test]
fn rc_10_locate_prints_the_location_that_the_issuing_instance_gives() {
    let app = App::start();
    let instance = app.wire.descriptor["instance"].as_str().unwrap();
    let locate = |id: &str| patient(&app.folder, &format!("locate {id} --instance {instance}"));
    assert_eq!(parsed(done(locate("sel-4"))), example("location"));
    assert_eq!(parsed(done(locate("sel-3 --ask"))), json!({ "id": "sel-3", "state": "gone" }));
    assert_says(fails(1, locate("never-issued")), &["no context"]);
    assert_eq!(parsed(done(locate("#sel-4"))), example("location"), "as the outline writes it");
    assert_says(fails(1, locate("sel/4")), &["R5.1"]);
    assert_says(fails(1, patient(&app.folder, "locate sel-4 --instance earlier")), &["\"earlier\"", "gone"]);
}
