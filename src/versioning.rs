//! Section 10: which versions work together, and what a receiver puts up with.
//!
//! Copies alone. Needs `serde` and `serde_json`.

use serde::de::DeserializeOwned;
use std::fmt;

/// The version of the protocol that this crate speaks.
pub const PROTOCOL: &str = "0.2.4";

/// Whether we work with a peer that speaks `version` (R10.2).
///
/// ```
/// use ambient_context::versioning::supported;
/// assert!(supported("0.2.0") && !supported("0.3.0") && !supported("0.2"));
/// ```
pub fn supported(version: &str) -> bool {
    let ours = PROTOCOL.trim_end_matches(|c| c != '.');
    let patch = version.strip_prefix(ours).unwrap_or_default();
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
    let mut json = String::from_utf8(json.into()).map_err(|error| Malformed(error.to_string()))?;
    mend(&mut json);
    Ok(serde_json::from_str(&json)?)
}

/// Drops a byte-order mark, and turns each half of a surrogate pair that stands alone into U+FFFD.
/// JavaScript writes such halves when it cuts a string through an emoji, and `serde_json` would
/// refuse the whole document for one.
pub(crate) fn mend(json: &mut String) {
    if json.starts_with('\u{feff}') {
        json.remove(0);
    }
    if !json.contains("\\ud") && !json.contains("\\uD") {
        return;
    }
    let mut at = 0;
    while let Some(skipped) = json.bytes().skip(at).position(|byte| byte == b'\\') {
        at += skipped;
        let unit = |at| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
        match (unit(at), unit(at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at += 6,
            (Some(0xD800..=0xDFFF), _) => json.replace_range(at + 2..at + 6, "fffd"),
            _ => {}
        }
        at += 2;
    }
}

/// Why a text is not the JSON that was expected. It never quotes the text, which may hold a token
/// or something private.
#[derive(Clone, Debug, PartialEq)]
pub struct Malformed(pub(crate) String);

impl From<serde_json::Error> for Malformed {
    fn from(error: serde_json::Error) -> Self {
        let (message, line, column) = (error.to_string(), error.line(), error.column());
        if error.is_data() && !message.starts_with("missing field") {
            return Self(format!("an unexpected value at line {line} column {column}"));
        }
        Self(message)
    }
}

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Malformed {}
