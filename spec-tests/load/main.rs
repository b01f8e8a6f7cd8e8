//! The spec tests that take seconds: floods, long races, large inputs and caps on memory.
//!
//! `cargo test` leaves them out. Run them with `cargo test --test load`.

#[path = "../conformance/checker/mod.rs"]
#[allow(dead_code)]
mod checker;
#[path = "../support/mod.rs"]
#[allow(dead_code, unused_imports)]
mod support;
#[path = "../the_checker/mod.rs"]
mod the_checker;

mod capped_app;
mod command;
mod consent;
mod damage;
mod discovery;
mod floods;
mod sizes;
mod time_limits;
