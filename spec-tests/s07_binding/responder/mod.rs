//! 7.1 to 7.6: what a provider answers. A test that calls `target()` asks only what upstream asks.

mod endpoint;
mod older;
mod refusals;
mod resources;

const EXTENSION: &str = "io.github.ambientcontextprotocol/context";
