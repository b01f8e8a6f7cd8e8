//! Section 7: the MCP binding. Floods, time limits and large responses are in `load/`.

mod r01_endpoint;
mod r05_resources;
mod r09_refusals;
mod r19_tool;
mod r20_older;
mod r23_watch;
mod r26_client;
mod r30_listener;
