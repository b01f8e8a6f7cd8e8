//! Section 6: where an element is on screen.
//!
//! Copies with `elements`.

use super::elements::{budget::or_absent, is_id};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Where an element is, at one moment.
///
/// ```
/// use ambient_context::locations::{Edge, Location, Rect};
///
/// let line = Rect { x: 310.0, y: 188.0, w: 402.5, h: 18.0 };
/// let location = Location { edge: Some(Edge::Right), ..Location::visible("sel-4", [line]) };
/// assert_eq!(location.rects, [line]);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Location {
    /// The element that was asked about.
    pub id: String,
    /// Whether it is drawn.
    pub state: State,
    /// What covers it: one for each line of a selection that wraps.
    #[serde(default, deserialize_with = "or_absent", skip_serializing_if = "Vec::is_empty")]
    pub rects: Vec<Rect>,
    // R6.4: the three hints. One that cannot be read is taken as absent.
    /// The system's number for its window.
    #[serde(default, deserialize_with = "window", skip_serializing_if = "Option::is_none")]
    pub window: Option<i64>,
    /// What the app would rather not have covered.
    #[serde(default, deserialize_with = "avoid", skip_serializing_if = "Option::is_none")]
    pub avoid: Option<Rect>,
    /// Where the app would rather have things attached.
    #[serde(default, deserialize_with = "or_absent", skip_serializing_if = "Option::is_none")]
    pub edge: Option<Edge>,
}

/// Whether a located element is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// Some of it is.
    Visible,
    /// It exists, out of sight.
    Offscreen,
    /// It exists no longer.
    Gone,
}

/// A rectangle in the platform's global display coordinates (8.1).
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rect {
    #[serde(serialize_with = "number")]
    pub x: f64,
    #[serde(serialize_with = "number")]
    pub y: f64,
    #[serde(serialize_with = "number")]
    pub w: f64,
    #[serde(serialize_with = "number")]
    pub h: f64,
}

/// A side of an element.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Edge {
    Left,
    Right,
    Top,
    Bottom,
}

impl Rect {
    fn is_valid(&self) -> bool {
        [self.x, self.y, self.w, self.h].iter().all(|n| n.is_finite()) && self.w >= 0.0 && self.h >= 0.0
    }
}

impl Location {
    /// The element is drawn within `rects`.
    pub fn visible(id: &str, rects: impl Into<Vec<Rect>>) -> Self {
        Self { state: State::Visible, rects: rects.into(), ..Self::gone(id) }
    }

    /// The element exists, out of sight.
    pub fn offscreen(id: &str) -> Self {
        Self { state: State::Offscreen, ..Self::gone(id) }
    }

    /// The element exists no longer.
    pub fn gone(id: &str) -> Self {
        Self { id: id.into(), state: State::Gone, rects: Vec::new(), window: None, avoid: None, edge: None }
    }

    /// Checks this as the answer about `id`, and names the rule that it breaks (R6.1, R6.2, R6.3).
    pub fn check(&self, id: &str) -> Result<(), &'static str> {
        if self.id != id || !is_id(id) {
            Err("a location names the element that was asked about (R6.1)")
        } else if self.state == State::Visible && self.rects.is_empty() {
            Err("a visible location has at least one rectangle (R6.2)")
        } else if !self.rects.iter().chain(&self.avoid).all(Rect::is_valid) {
            Err("a rectangle is four finite numbers, and its size is not negative (R6.3)")
        } else {
            Ok(())
        }
    }
}

/// Writes 310 for 310.0, which a receiver that expects whole points can read too.
fn number<S: Serializer>(n: &f64, to: S) -> Result<S::Ok, S::Error> {
    if *n as i32 as f64 == *n { to.serialize_i32(*n as i32) } else { to.serialize_f64(*n) }
}

fn avoid<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Rect>, D::Error> {
    let rect: Option<Rect> = or_absent(from)?;
    Ok(rect.filter(Rect::is_valid))
}

/// Reads 731.0 as 731, since some languages have only one kind of number.
fn window<'de, D: Deserializer<'de>>(from: D) -> Result<Option<i64>, D::Error> {
    let number: serde_json::Value = or_absent(from)?;
    match number.as_f64() {
        Some(float) if number.is_f64() && float.fract() == 0.0 => Ok(Some(float as i64)),
        _ => Ok(number.as_i64()),
    }
}
