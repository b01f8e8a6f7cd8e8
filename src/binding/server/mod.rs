//! 7.1: a listener of the provider's own.
//!
//! tiny_http reads a request's head without limit, before anyone can check a token. So it listens on
//! a private Unix socket (`http`), and a `guard` owns the TCP port and relays the requests that pass.
//! Both get their threads from a `pool`.

mod guard;
mod http;
mod pool;

pub(crate) use guard::Guard;

use super::{checks, discovery, names, responder, response, rpc, secret, slots, socket};
