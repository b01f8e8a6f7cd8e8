//! What the tests of a watch share, in sections 4, 7 and 9.

use super::*;
use ambient_context::{Answer, SourceError};
use std::sync::mpsc;

/// The next line that is not blank.
#[allow(dead_code, reason = "only the load tests wait for a comment")]
pub fn next_line(watch: &mut Incoming) -> Option<String> {
    std::iter::from_fn(|| watch.line()).find(|line| !line.is_empty())
}

#[track_caller]
pub fn assert_told(watch: &mut Incoming) {
    assert_eq!(watch.event().expect("the watch is open")["method"], NOTICE);
}

pub fn fail(app: &App) {
    app.answer_with(|| Err("the document is loading".into()));
    app.provider.changed();
}

/// Reports a change to `answer`, and waits until the app's only watch has asked for it.
pub fn show_and_wait(app: &App, answer: Result<Answer, &'static str>) {
    let (asked, was_asked) = mpsc::channel();
    app.answer_with(move || {
        let _ = asked.send(());
        answer.clone().map_err(SourceError::from)
    });
    app.provider.changed();
    was_asked.recv_timeout(PATIENCE).unwrap();
}

/// Holds that the app's only watch has no more to tell, with the app at `answer`. A watch sends what one
/// look has found before it looks again, so after two looks the stream can be ended and read.
#[track_caller]
pub fn assert_no_more_notices(app: App, mut watch: Incoming, answer: Result<Answer, &'static str>) {
    (0..2).for_each(|_| show_and_wait(&app, answer.clone()));
    drop(app);
    assert_eq!(std::iter::from_fn(|| watch.event()).filter(|event| event["method"] == NOTICE).count(), 0);
}
