//! Appendix B: the bridge, as a process on pipes.

mod bindings;
mod client;
mod faults;
mod passed_on;
mod server;
mod tools;
