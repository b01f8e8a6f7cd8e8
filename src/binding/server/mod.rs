//! 7.1: a listener of the provider's own.
//!
//! tiny_http buffers without limit before a token can be checked, and it cannot close a connection.
//! So the `door` owns the TCP port, and passes on only whole, small requests that carry the token.
//! They go down a lane (`lanes`) to tiny_http on its private Unix socket (`engine`). The worker that
//! gets one from tiny_http writes the response straight to the TCP connection (`callers`), and then
//! a bare 202 up the lane, which tells the door that it is done.

mod callers;
mod connections;
mod door;
mod engine;
mod lanes;
mod message;
mod pool;

pub(crate) use door::Door;
pub(crate) use engine::{SOCKET_FOLDERS, remove_socket_folder, socket_folder_owner};

/// The endpoint's path.
pub(crate) const PATH: &str = "/mcp";
/// How long a request may take to arrive, the app to answer it, or a host to take some of the answer.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(10);
