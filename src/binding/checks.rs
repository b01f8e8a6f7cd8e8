//! 7.4: the checks on a request's headers.

use super::rpc::{Era, Failure, MAX_REQUEST, Request};
use super::secret::same_secret;

/// A name and a value.
type Header<'a> = (&'a str, &'a str);

/// A request's headers.
#[derive(Clone, Copy)]
pub(super) struct Headers<'a>(pub &'a [Header<'a>]);

impl<'a> Headers<'a> {
    pub fn all(self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(field, _)| field.eq_ignore_ascii_case(name)).map(|(_, value)| *value)
    }

    pub fn first(self, name: &str) -> Option<&'a str> {
        self.all(name).next()
    }

    /// Whether the caller is let in at all. The error is an HTTP status.
    pub fn check_caller(self, token: &str) -> Result<(), u16> {
        // R7.9: a web page sends an Origin.
        if self.first("Origin").is_some() {
            return Err(403);
        }
        // R7.33: a web page whose name has been pointed at 127.0.0.1 sends that name as the Host.
        if !self.all("Host").all(is_loopback) {
            return Err(403);
        }
        // R7.10
        let (scheme, sent) = self.first("Authorization").and_then(|value| value.split_once(' ')).ok_or(401u16)?;
        if !scheme.eq_ignore_ascii_case("Bearer") || !same_secret(sent.trim_start(), token) {
            return Err(401);
        }
        Ok(())
    }

    /// R7.11: whether the body is worth reading. The error is an HTTP status.
    pub fn check_method_and_length(self, method: &str) -> Result<(), u16> {
        // Parsed as a float, so that a length too large for any integer is over the limit too.
        let is_too_long = |length: &str| length.parse().is_ok_and(|length: f64| length > MAX_REQUEST as f64);
        if method != "POST" {
            Err(405)
        } else if self.all("Content-Length").any(is_too_long) {
            Err(413)
        } else {
            Ok(())
        }
    }

    /// R7.13, R7.14 and R7.15, in that order. Returns the era that the request belongs to.
    pub fn check_against(self, request: &Request) -> Result<Era, Failure> {
        let revision = request.revision(self.first("MCP-Protocol-Version"))?;
        if let Some(revision) = revision {
            self.require("MCP-Protocol-Version", |sent| sent == revision)?;
            self.require("Mcp-Method", |sent| sent == request.method)?;
            let name = match request.method.as_str() {
                "resources/read" => request.params["uri"].as_str(),
                "tools/call" | "prompts/get" => request.params["name"].as_str(),
                _ => None,
            };
            if let Some(name) = name {
                self.require("Mcp-Name", |sent| sent == name || sent == format!("=?base64?{}?=", base64(name)))?;
            }
        }
        Era::of(revision)
    }

    fn require(self, name: &str, matches_body: impl Fn(&str) -> bool) -> Result<(), Failure> {
        if self.first(name).is_none() || !self.all(name).all(matches_body) {
            return Err(Failure::new(
                Failure::HEADER_MISMATCH,
                format!("{name} is missing or does not match the body"),
            ));
        }
        Ok(())
    }
}

/// A request's first line, and its headers. The error is an HTTP status.
pub(super) fn split_head(head: &str) -> Result<(&str, Vec<Header<'_>>), u16> {
    let mut lines = head.lines().filter(|line| !line.is_empty());
    let request_line = lines.next().unwrap_or_default();
    let mut headers = Vec::new();
    for line in lines {
        let (name, value) = line.split_once(':').ok_or(400u16)?;
        if name.is_empty() || !name.bytes().all(|b| b.is_ascii_graphic()) {
            return Err(400);
        }
        headers.push((name, value.trim_ascii()));
    }
    Ok((request_line, headers))
}

fn is_loopback(host: &str) -> bool {
    let (name, port) = host.split_once(':').unwrap_or((host, ""));
    (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost")) && port.bytes().all(|b| b.is_ascii_digit())
}

fn base64(text: &str) -> String {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let mut encoded = String::new();
    for chunk in text.as_bytes().chunks(3) {
        let byte = |index| usize::from(*chunk.get(index).unwrap_or(&0));
        let bits = (byte(0) << 16) | (byte(1) << 8) | byte(2);
        for (index, shift) in [18, 12, 6, 0].into_iter().enumerate() {
            encoded.push(if index <= chunk.len() { DIGITS[(bits >> shift) % 64].into() } else { '=' });
        }
    }
    encoded
}
