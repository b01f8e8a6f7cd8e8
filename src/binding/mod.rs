//! Section 7: the operations as MCP, over HTTP on loopback.
//!
//! A request passes the door and tiny_http (`server`), the [`Responder`], and JSON-RPC (`rpc`).
//! An app with a listener of its own starts at the responder. A host's side is `client`.

#[cfg(feature = "host")]
pub(crate) mod client;
mod lines;
#[cfg(feature = "provider")]
pub(crate) mod responder;
#[cfg(feature = "provider")]
mod response;
pub(crate) mod rpc;
#[cfg(feature = "provider")]
pub(crate) mod server;
#[cfg(feature = "provider")]
pub(crate) mod service;

#[cfg(feature = "host")]
pub use client::CallError;
pub use lines::lines;
pub use rpc::Failure;
#[cfg(feature = "provider")]
pub use {responder::Responder, response::Response};

const EXTENSION: &str = "io.github.ambientcontextprotocol/context";
pub(crate) const CURRENT: &str = "ambient://current";
pub(crate) const LOCATION: &str = "ambient://location/";
const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
const UPDATED: &str = "notifications/resources/updated";
/// The most bytes that a request's body may have.
pub(crate) const MAX_BODY: usize = 1 << 20;

/// `N` random bytes from the operating system, in hexadecimal.
pub(crate) fn mint<const N: usize>() -> std::io::Result<String> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

/// Compares secrets in a time that does not tell where they differ.
pub(crate) fn same_secret(a: &str, b: &str) -> bool {
    a.len() == b.len() && a.bytes().zip(b.bytes()).fold(0, |found, (a, b)| std::hint::black_box(found | (a ^ b))) == 0
}
