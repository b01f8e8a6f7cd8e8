//! Section 4: the operations.

mod r01_reads;
mod r07_watch;
mod r13_sensitive;

use crate::support::*;
use ambient_context::{Answer, Reading};
use serde_json::{Value, json};

/// What our provider sends for each of these answers.
fn sent<const N: usize>(answers: [Answer; N]) -> [Value; N] {
    let app = App::start();
    answers.map(|answer| {
        app.show(answer);
        app.wire.read(CURRENT)
    })
}

/// What our host makes of the example answer with this field set.
fn received(field: &str, value: Value) -> Reading {
    let mut answer = example("answer");
    answer[field] = value;
    Mock::answering(answer).read().unwrap()
}
