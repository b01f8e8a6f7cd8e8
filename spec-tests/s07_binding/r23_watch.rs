//! 7.7: a watch on the wire.

use crate::support::*;
use std::io::Read;

#[test]
fn r7_23_a_watch_is_checked_like_a_read_and_is_for_current_alone() {
    assert_holds("R7.23");
}

#[test]
fn r7_23_an_extension_refuses_a_watch_as_it_does_a_read() {
    let folder = Scratch::new();
    let (editor, descriptor) = editor_turned_on(&folder);
    let wire = Wire::to(&descriptor);
    assert_eq!(
        [read_request(CURRENT), example("watch-request")].map(|asked| wire.send(&asked).error()),
        [(200, 4030); 2]
    );
    assert!(editor.finish().status.success());
}

#[test]
fn r7_24_the_stream_has_the_acknowledgment_and_then_notices() {
    assert_holds("R7.24");
    let app = App::start();
    let mut watch = app.wire.http(&example("watch-request")).open();
    app.show(selecting("new"));
    for expected in [example("watch-acknowledgment"), example("watch-notice")] {
        assert_eq!((watch.event(), watch.line()), (Some(expected), Some(String::new())));
    }
}

/// The comments on a quiet watch are tested in `load/time_limits.rs`.
#[test]
fn r7_25_the_provider_ends_a_watch_with_the_result_and_resumes_nothing() {
    let app = App::start();
    let mut watch = app.wire.http(&example("watch-request")).header("Last-Event-ID", "7").open();
    assert_eq!(watch.event(), Some(example("watch-acknowledgment")));
    let _newer = [(); 8].map(|()| app.wire.watch());
    assert_eq!([watch.event(), watch.event()], [Some(example("watch-end")), None]);
    let mut rest = String::new();
    watch.connection.read_to_string(&mut rest).unwrap();
    assert_eq!(rest.trim(), "", "and then the connection closes");
}
