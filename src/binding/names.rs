//! The names that both sides write on the wire.

pub const EXTENSION: &str = "io.github.ambientcontextprotocol/context";
pub const CURRENT: &str = "ambient://current";
/// An element's id follows it.
pub const LOCATION: &str = "ambient://location/";

pub const LISTEN: &str = "subscriptions/listen";
pub const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
pub const UPDATED: &str = "notifications/resources/updated";

/// The MCP revision that this protocol rests on.
pub const MODERN: &str = "2026-07-28";
pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
