//! 4.4: when a watch is told. Each test has to change the app.

use crate::support::*;
use ambient_context::{Answer, Element, Role};
use std::time::{Duration, Instant};

/// An app that has been read, and a watch on it.
fn watched(answer: Answer) -> (App, Incoming) {
    let app = App::start();
    app.show(answer);
    app.wire.read(CURRENT);
    let watch = app.wire.watch();
    (app, watch)
}

fn item() -> Element {
    Element::new("item", Role::Group)
}

fn holding(item: Element) -> Answer {
    Answer::new(Element::new("app", Role::Application).child(item)).unwrap()
}

#[test]
fn r4_07_a_notice_carries_nothing_from_the_app() {
    assert_holds("R4.7");
}

#[test]
fn r4_08_any_difference_is_a_change() {
    let trees = [
        Element::new("other", Role::Group),
        Element::new("item", Role::List),
        item().subrole("task"),
        item().title("Tides"),
        item().url("file:///tides"),
        item().selected(),
        item().focused(),
        item().visible(false),
        item().text("Tides"),
        item().attribute("done", true),
        item().child(Element::new("inside", Role::Text)),
    ];
    let (app, same) = (App::start(), holding(item()));
    for after in trees.map(holding).into_iter().chain([same.clone().display("Tides", None), same.clone().sensitive()]) {
        app.show(same.clone());
        app.wire.read(CURRENT);
        let mut watch = app.wire.watch();
        app.show(after);
        assert_told(&mut watch);
    }
}

#[test]
fn r4_08_with_no_change_there_is_no_notice() {
    let (app, watch) = watched(notes());
    app.wire.read(CURRENT);
    assert_no_more_notices(app, watch, Ok(notes()));
}

#[test]
fn r4_08_a_change_is_told_once_and_recovering_is_one() {
    let (app, mut watch) = watched(notes());
    fail(&app);
    assert_told(&mut watch);
    app.show(notes());
    assert_told(&mut watch);
    app.wire.read(CURRENT);
    assert_no_more_notices(app, watch, Ok(notes()));
}

#[test]
fn r4_08_what_only_a_read_saw_is_a_change_though_the_app_goes_back() {
    for fleeting in [Ok(selecting("fleeting")), Err("the document is loading")] {
        let (app, mut watch) = watched(notes());
        // The app is back before the provider can ask it a second time.
        let once = std::sync::Mutex::new(Some(fleeting));
        show_and_wait(&app, Ok(notes()));
        app.answer_with(move || Ok(once.lock().unwrap().take().unwrap_or(Ok(notes()))?));
        app.wire.send(&read_request(CURRENT));
        assert_told(&mut watch);
    }
}

#[test]
fn r4_08_failing_is_a_change_and_failing_again_is_not() {
    let (app, mut watch) = watched(notes());
    fail(&app);
    assert_told(&mut watch);
    assert_eq!(app.wire.send(&read_request(CURRENT)).error(), (200, -32603));
    assert_no_more_notices(app, watch, Err("still loading"));
}

#[test]
fn r4_09_changes_are_gathered_for_250_ms_and_the_last_is_told() {
    let (app, mut watch) = watched(notes());
    let started = Instant::now();
    for burst in 0..2 {
        app.show(selecting(&format!("burst {burst}")));
        assert_told(&mut watch);
        assert!(started.elapsed() >= Duration::from_millis(250) * burst);
    }
    (0..1000).for_each(|step| app.show(selecting(&format!("step {step}"))));
    show_and_wait(&app, Ok(selecting("last")));
    show_and_wait(&app, Ok(selecting("last")));
    drop(app);
    let later = std::iter::from_fn(|| watch.event()).filter(|event| event["method"] == NOTICE).count() as u32;
    assert!(later > 0 && started.elapsed() >= Duration::from_millis(250) * (1 + later), "{later} notices");
}

#[test]
fn r4_10_hovering_alone_is_no_change() {
    let (app, watch) = watched(holding(item()));
    app.show(holding(item().hovered()));
    assert_eq!(app.wire.read(CURRENT)["root"]["children"][0]["hovered"], true);
    assert_no_more_notices(app, watch, Ok(holding(item().hovered())));
}

#[test]
fn r4_11_a_change_since_the_last_read_is_told_when_the_watch_opens() {
    let app = App::start();
    app.wire.read(CURRENT);
    app.show(selecting("new"));
    assert_told(&mut app.wire.watch());
}

#[test]
fn r4_11_so_is_a_recovery_since_a_read_that_failed() {
    let app = App::start();
    app.wire.read(CURRENT);
    fail(&app);
    assert_eq!(app.wire.send(&read_request(CURRENT)).error(), (200, -32603));
    app.show(notes());
    assert_told(&mut app.wire.watch());
}

#[test]
fn r4_11_before_any_read_there_is_nothing_to_tell() {
    let app = App::start();
    let watch = app.wire.watch();
    assert_no_more_notices(app, watch, Ok(notes()));
}

#[test]
fn r4_12_one_hosts_read_does_not_use_up_anothers_notice() {
    let (app, first) = watched(notes());
    let mut watches = [first, app.wire.watch(), app.wire.watch()];
    // The second read falls in the time when changes are gathered.
    for text in ["one", "two"] {
        app.show(selecting(text));
        app.wire.read(CURRENT);
        watches.iter_mut().for_each(assert_told);
    }
}
