//! 4.3: the app's own words for an answer, and making any app's text safe to show.

use super::elements::budget::any_value;
use serde::{Deserializer, Serialize};

/// A caption for an answer, which a host may show its user. Draw it as plain text, never as markup.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Display {
    /// What is open. Never empty.
    pub title: String,
    /// Which part of it the user is on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

impl Display {
    /// R4.5 for a provider, R4.6 for a host: each part is one line, and an empty title is no display.
    pub(super) fn new(title: &str, detail: Option<&str>) -> Option<Self> {
        let line = |text| Some(one_line(text, 80)).filter(|line| !line.is_empty());
        Some(Self { title: line(title)?, detail: detail.and_then(line) })
    }
}

/// R4.6: a malformed `display` is absent, and the answer is kept.
pub(super) fn received<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Display>, D::Error> {
    let display = any_value(from)?;
    Ok(display["title"].as_str().and_then(|title| Display::new(title, display["detail"].as_str())))
}

/// Another program's text as one harmless line of at most `max` characters. `…` marks a cut.
///
/// ```
/// assert_eq!(ambient_context::operations::one_line("one\n\x07two three", 8), "one two…");
/// ```
pub fn one_line(text: &str, max: usize) -> String {
    let text = text.trim_matches(|c: char| c.is_whitespace() || is_control(c));
    let spaced = text.chars().map(|c| if is_control(c) && c.is_whitespace() { ' ' } else { c });
    let mut harmless = spaced.filter(|&c| !is_control(c));
    let mut line: String = harmless.by_ref().take(max).collect();
    if harmless.next().is_some() && line.pop().is_some() {
        line.push('…');
    }
    line
}

/// Whether `c` can steer a terminal, break a line or reorder the text around it.
pub fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
