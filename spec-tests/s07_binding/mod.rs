//! Section 7: the MCP binding.

mod client;
mod properties;
mod responder;
mod server;
mod watch;
