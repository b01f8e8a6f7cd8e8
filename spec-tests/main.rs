//! SPEC.md, executable: a module for each section, and a test named after each requirement.
//!
//! Tests are listed by name, so the names keep the spec's order: sections 4 to 10, appendices A to C,
//! and then the tests of the checker and the ledger.

mod s04_operations;
mod s05_elements;
mod s06_locations;
mod s07_binding;
mod s08_discovery;
mod s09_rules;
mod s10_versioning;
mod sa_consent;
mod sb_bridge;
mod sc_command;
mod the_checker;
mod the_ledger;

#[path = "conformance/checker/mod.rs"]
mod checker;
// Some of it is for the `load` target only.
#[allow(dead_code)]
mod support;
