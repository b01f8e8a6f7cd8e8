//! Section 7: the operations as MCP, over HTTP on loopback.
//!
//! On a provider's side, a request passes through `server`, the `Responder` and a `Service`. An app
//! with a listener of its own starts at the responder. A host's side is `client`.
//!
//! Copies with sections 4, 5, 6, 8 and 10. The feature `provider` turns on one side, and `host` the other.

mod lines;
pub(crate) mod names;
pub(crate) mod rpc;
pub(crate) mod secret;

#[cfg(feature = "host")]
pub(crate) mod client;

#[cfg(feature = "provider")]
pub(crate) mod caller;
#[cfg(feature = "provider")]
mod checks;
#[cfg(feature = "provider")]
pub(crate) mod responder;
#[cfg(feature = "provider")]
mod response;
#[cfg(feature = "provider")]
pub(crate) mod server;
#[cfg(feature = "provider")]
pub(crate) mod service;
#[cfg(feature = "provider")]
mod slots;
#[cfg(feature = "provider")]
#[allow(unsafe_code)]
mod socket;
#[cfg(feature = "provider")]
mod stream;

#[cfg(feature = "host")]
pub use client::CallError;
pub use lines::lines;
pub use rpc::Failure;
#[cfg(feature = "provider")]
pub use {responder::Responder, response::Response};

use super::{discovery, elements, locations, operations, versioning};
