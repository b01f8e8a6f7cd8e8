//! Section 10: which versions work together, and what a receiver tolerates.
//!
//! Copies alone. Needs `serde` and `serde_json`.

use serde::de::DeserializeOwned;
use std::fmt;

/// The version of the protocol that this crate speaks. A provider gives it everywhere (R10.1).
pub const PROTOCOL: &str = "0.2.4";

/// Whether we work with a peer that speaks `version` (R10.2).
///
/// ```
/// use ambient_context::versioning::supported;
/// assert!(supported("0.2.0") && !supported("0.3.0") && !supported("0.2"));
/// ```
pub fn supported(version: &str) -> bool {
    let major_and_minor = PROTOCOL.trim_end_matches(|c: char| c.is_ascii_digit());
    let Some(patch) = version.strip_prefix(major_and_minor) else { return false };
    !patch.is_empty() && patch.bytes().all(|b| b.is_ascii_digit())
}

/// Parses JSON that another program wrote (R10.4).
///
/// ```
/// let text: String = ambient_context::versioning::from_json(r#""cut \ud83d""#)?;
/// assert_eq!(text, "cut \u{fffd}");
/// # Ok::<(), ambient_context::versioning::Malformed>(())
/// ```
pub fn from_json<T: DeserializeOwned>(json: impl Into<Vec<u8>>) -> Result<T, Malformed> {
    let mut json =
        String::from_utf8(json.into()).map_err(|error| Malformed { message: error.to_string(), is_json: false })?;
    repair(&mut json);
    Ok(serde_json::from_str(&json)?)
}

/// Drops a byte-order mark, and turns each half of a surrogate pair that stands alone into U+FFFD.
/// JavaScript writes such halves when it cuts a string through an emoji, and `serde_json` would
/// refuse the whole document for one.
pub(crate) fn repair(json: &mut String) {
    if json.starts_with('\u{feff}') {
        json.remove(0);
    }
    if !json.contains("\\ud") && !json.contains("\\uD") {
        return;
    }
    let mut at = 0;
    while let Some(skipped) = json.bytes().skip(at).position(|byte| byte == b'\\') {
        at += skipped;
        match (escaped_unit(json, at), escaped_unit(json, at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at += 6, // a whole pair
            (Some(0xD800..=0xDFFF), _) => json.replace_range(at + 2..at + 6, "fffd"),
            _ => {}
        }
        at += 2; // the backslash, and the character that it escapes
    }
}

/// The number in the `\uXXXX` that starts at `at`, if one does.
fn escaped_unit(json: &str, at: usize) -> Option<u16> {
    let digits = json.get(at..at + 6)?.strip_prefix("\\u")?;
    u16::from_str_radix(digits, 16).ok()
}

/// Why a text is not the JSON that was expected. It never quotes a value, which may be a token or
/// something private.
#[derive(Clone, Debug, PartialEq)]
pub struct Malformed {
    message: String,
    is_json: bool,
}

impl Malformed {
    /// JSON that is not what was expected.
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), is_json: true }
    }

    /// Whether the text is JSON, as far as it was read, and only its shape or its size is wrong.
    pub fn is_json(&self) -> bool {
        self.is_json
    }
}

impl From<serde_json::Error> for Malformed {
    fn from(error: serde_json::Error) -> Self {
        let message = error.to_string();
        // R9.5: these messages of serde's quote a value. Keep only what they say after it.
        let quotes_a_value =
            ["invalid type", "invalid value", "unknown variant"].iter().any(|s| message.starts_with(s));
        if quotes_a_value {
            let (_, expected) = message.rsplit_once(", expected ").unwrap_or_default();
            return Self::new(format!("an unexpected value: expected {expected}"));
        }
        Self { message, is_json: error.is_data() }
    }
}

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Malformed {}
