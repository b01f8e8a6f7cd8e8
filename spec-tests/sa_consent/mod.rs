//! Appendix A: consent.

pub mod apps;
pub mod editor;
mod model;
mod race;

mod r01_switch;
mod r05_asking;
mod r11_grants;
mod r15_gate;
mod r19_operations;
mod r20_drafts;
mod r21_lock;
mod r22_refusals;
mod r23_host;
mod r26_slow_apps;
