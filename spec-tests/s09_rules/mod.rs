//! Section 9: the rules.

mod played;
mod r02_provider;
mod r09_host;
mod r17_app_state;
mod r19_end_of_watch;
mod r20_model;
