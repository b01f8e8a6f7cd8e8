//! R9.19: a watch says why it has ended.

use super::played::*;
use crate::support::*;
use ambient_context::rules::{Watch, WatchEnd};
use serde_json::json;

#[track_caller]
fn end_of(watch: &mut Watch) -> WatchEnd {
    assert!(watch.next().is_none());
    watch.end().unwrap()
}

#[test]
fn r9_19_the_caller_stopped_it_or_opened_another() {
    let app = App::start();
    let reading = app.read();
    let (mut first, mut second) = (reading.watch().unwrap(), reading.watch().unwrap());
    assert_eq!((end_of(&mut first), second.end()), (WatchEnd::Stopped, None));
    second.stopper().stop();
    assert_eq!(end_of(&mut second), WatchEnd::Stopped);
}

#[test]
fn r9_19_the_app_has_stopped_or_crashed() {
    let app = App::start();
    let mut watch = app.read().watch().unwrap();
    drop(app.provider);
    assert_eq!(end_of(&mut watch), WatchEnd::AppGone);

    let mut helper = Serving::start(&app.folder, &[]);
    helper.takes(line_selecting("spring"));
    let mut watch = host_in(&app.folder).read(std::process::id()).unwrap().watch().unwrap();
    // Dropping the child kills it.
    drop(helper);
    assert_eq!(end_of(&mut watch), WatchEnd::AppGone);
}

#[test]
fn r9_19_the_app_ended_it_or_access_has_ended() {
    // The first is an app with no answer at present, and the second is a refusal of appendix A.
    for (code, expected) in [(-32603, WatchEnd::EndedByApp), (4030, WatchEnd::AccessEnded)] {
        let (provider, mut watch, mut stream) = Played::being_watched();
        let error = json!({ "jsonrpc": "2.0", "id": 1, "error": { "code": code, "message": "no" } });
        let refuse = || {
            stream.send(&example("watch-end"));
            respond(&provider.expect(LISTEN).1, 200, &error);
            respond(&provider.expect(READ).1, 200, &error);
        };
        assert_eq!(during(|| end_of(&mut watch), refuse).0, expected);
    }
}
