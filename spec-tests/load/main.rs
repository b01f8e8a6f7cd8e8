//! The spec tests that take seconds: floods, long races, large inputs and caps on memory.
//!
//! `cargo test` leaves them out. Run them with `cargo test --test load`.

#[path = "../conformance/checker/mod.rs"]
#[allow(dead_code)]
mod checker;
#[path = "../support/mod.rs"]
#[allow(dead_code)]
mod support;

mod command;
mod consent;
mod discovery;
