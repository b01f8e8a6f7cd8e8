//! Appendix B: one MCP server on standard input and output, for every app and every project.
//!
//! ```no_run
//! use ambient_context::{Host, bridge::Bridge};
//!
//! let bridge = Bridge::new(Host::new()?)?.allow("vim");
//! std::sync::Arc::new(bridge).run(std::io::stdin().lock(), std::io::stdout())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod apps;
mod arguments;
mod binding;
mod bindings;
mod catalog;
mod cut;
mod refused;
mod results;
mod session;
mod stdio;
mod tools;

pub use session::Bridge;
