//! Section 9: the rules.

mod host;
mod provider;
mod r20_model;
