//! Appendix B: the bridge, as a process on pipes.

mod client;
mod plain;

mod r01_server;
mod r05_tools;
mod r07_bindings;
mod r13_faults;
mod r14_passed_on;
mod r18_one_call;
mod r20_arguments;
mod r22_budget;
