//! The requirements that can be checked from outside a provider, in the order of SPEC.md.

use super::{Checked, Target, s04_operations as s4, s05_elements as s5, s06_locations as s6, s07_binding as s7};
use super::{s07_older as older, s07_refusals as refusals, s07_watch as watch, s08_discovery as s8};
use Check::{Advice, Duty, Mcp, Ours};

/// A check, by who asks for it. Only a `Duty` can fail, and the others draw a warning.
pub enum Check {
    /// Upstream's pages demand it.
    Duty(fn(&Target) -> Checked),
    /// Upstream's pages recommend it.
    Advice(fn(&Target) -> Checked),
    Mcp(fn(&Target) -> Checked),
    Ours(fn(&Target) -> Checked),
}

/// Each requirement's id, its title and its checks.
pub const TABLE: &[(&str, &str, &[Check])] = &[
    ("R4.1", "An answer has its fields and no other", &[Duty(s4::fields)]),
    ("R4.2", "The instance stays the same", &[Duty(s4::instance)]),
    ("R4.4", "An id that was never issued is an error", &[Duty(s4::unknown_id)]),
    ("R4.5", "Each part of display is one short line", &[Duty(s4::display)]),
    ("R4.7", "A notice carries nothing from the app", &[Duty(watch::notices_are_empty)]),
    ("R4.9", "At most one notice comes in 250 ms", &[Duty(watch::notices_are_gathered)]),
    ("R4.13", "sensitive is sent only as true", &[Duty(s4::sensitive)]),
    ("R5.1", "An id has the allowed form", &[Duty(s5::id_form)]),
    ("R5.2", "Ids are unique", &[Duty(s5::unique_ids)]),
    ("R5.3", "An element's fields have their types, and are not empty", &[Duty(s5::fields)]),
    ("R5.4", "A role is one of the thirteen", &[Duty(s5::roles)]),
    ("R5.5", "Only the root is an Application", &[Duty(s5::root)]),
    ("R5.6", "Focus is one path", &[Duty(s5::focus)]),
    ("R5.7", "At most one element is hovered", &[Duty(s5::hover)]),
    ("R5.8", "A state is sent only where it says something", &[Duty(s5::states), Ours(s5::visible_differs)]),
    ("R5.9", "Content is MCP's blocks", &[Duty(s5::content)]),
    ("R5.10", "The reserved attributes have their types", &[Duty(s5::attributes), Ours(s5::via_form)]),
    ("R5.11", "A tree keeps to the limit on depth", &[Ours(s5::depth)]),
    ("R5.15", "A tree keeps to the limit on size", &[Ours(s5::size)]),
    ("R5.17", "A Text element has a text block", &[Duty(s5::text_block)]),
    ("R6.1", "A location has the id and a state", &[Duty(s6::id_and_state)]),
    ("R6.2", "A visible location has rectangles", &[Duty(s6::visible_has_rects)]),
    ("R6.3", "A rectangle is four numbers", &[Duty(s6::rects), Ours(s6::sizes)]),
    ("R6.4", "A hint has its type", &[Duty(s6::hints), Ours(s6::whole_window)]),
    ("R7.1", "It serves JSON on 127.0.0.1 only", &[Duty(s7::one_object), Duty(s7::address), Ours(s7::any_accept)]),
    ("R7.2", "The path has no query or fragment", &[Duty(s7::path)]),
    ("R7.3", "The token is in no response", &[Duty(s7::token_is_private), Ours(s7::token_is_long)]),
    ("R7.4", "No response allows another origin", &[Duty(s7::no_cors_if_shared), Ours(s7::no_cors)]),
    ("R7.5", "It declares the extension", &[Duty(s7::declaration), Mcp(s7::revisions), Advice(s7::ping)]),
    ("R7.6", "It lists its resources", &[Duty(s7::lists)]),
    ("R7.7", "A read gives one entry with JSON in its text", &[Duty(s7::contents)]),
    ("R7.8", "A result has MCP's common fields", &[Mcp(s7::result_fields), Ours(s7::no_caching)]),
    ("R7.9", "Any Origin gets 403", &[Duty(refusals::origin)]),
    ("R7.10", "A request without the token gets 401", &[Duty(refusals::token), Ours(refusals::token_at_once)]),
    (
        "R7.11",
        "Another method gets 405, and a large body 413",
        &[Duty(refusals::method), Duty(refusals::large_body), Ours(refusals::large_body_at_once)],
    ),
    (
        "R7.12",
        "A body is one JSON-RPC request",
        &[Duty(refusals::bad_body), Mcp(refusals::ids), Mcp(refusals::unread_id), Mcp(refusals::notification)],
    ),
    ("R7.13", "_meta needs the version and the capabilities", &[Duty(refusals::meta)]),
    ("R7.14", "The headers mirror the body", &[Duty(refusals::headers), Mcp(refusals::base64_name)]),
    ("R7.15", "An unknown revision gets -32022", &[Duty(refusals::revision), Mcp(refusals::revision_data)]),
    ("R7.16", "A method that is not offered gets -32601", &[Duty(refusals::unknown_method)]),
    (
        "R7.17",
        "An unknown resource gets -32602",
        &[Duty(refusals::unknown_resource), Ours(refusals::unknown_resource_status)],
    ),
    ("R7.19", "The tool gives the answer twice", &[Duty(s7::tool)]),
    ("R7.20", "A request with no version is an older client's", &[Duty(older::served)]),
    (
        "R7.21",
        "initialize declares the extension",
        &[Advice(older::handshake), Duty(older::declaration), Mcp(older::revision), Ours(older::known_revision)],
    ),
    ("R7.22", "An older client gets its errors in HTTP 200", &[Duty(older::errors), Duty(older::no_watch)]),
    (
        "R7.23",
        "A watch is checked like a read, and is for current alone",
        &[Duty(watch::checked_like_a_read), Duty(watch::names_current), Duty(watch::agrees_to_no_more)],
    ),
    (
        "R7.24",
        "A watch streams its acknowledgment, then notices",
        &[Duty(watch::acknowledgment), Duty(watch::later_messages), Ours(watch::bare_acknowledgment)],
    ),
    ("R7.25", "A quiet watch gets a comment", &[Duty(watch::ending), Duty(watch::comments)]),
    ("R7.33", "Another Host gets 403", &[Ours(refusals::host)]),
    ("R8.1", "The descriptor is private, and named for its app", &[Duty(s8::private), Ours(s8::one_file)]),
    ("R8.2", "The descriptor has its fields", &[Duty(s8::fields)]),
    ("R8.3", "A helper's descriptor names its parent", &[Duty(s8::helper)]),
    ("R8.12", "The endpoint is on 127.0.0.1", &[Duty(s8::endpoint)]),
    ("R8.13", "The descriptor's process listens on the port", &[Duty(s8::endpoint)]),
    ("R9.3", "It holds four watches", &[Duty(watch::four_open), Ours(watch::four_stay)]),
    ("R9.4", "A helper says how it learned", &[Duty(s5::helper_has_via)]),
    ("R10.1", "It gives one version in three places", &[Duty(s4::version)]),
];
