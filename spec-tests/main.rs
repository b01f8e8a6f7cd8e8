//! SPEC.md, executable: a module for each section, and a test named after each requirement.

mod a_consent;
mod any_provider;
mod b_bridge;
mod c_command;
mod ledger;
mod s04_operations;
mod s05_elements;
mod s06_locations;
mod s07_binding;
mod s08_discovery;
mod s09_rules;
mod s10_versioning;
mod support;
