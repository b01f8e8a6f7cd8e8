//! Section 6: the locations of the answer's elements. One that has vanished since is `gone`, or left out.

use super::*;

/// Holds that each location is `what`. `holds` also gets the id that was asked about.
fn each(target: &Target, what: &str, holds: impl Fn(&Value, &str) -> bool) -> Checked {
    let located = given("R7.7", target.located())?;
    if located.is_empty() {
        return skipped("it places none of its elements");
    }
    for (index, place) in located.iter().enumerate() {
        let location = place.response.document();
        let holds = holds(given("R7.7", &location)?, &place.id);
        expect(holds, format!("{what} in location {} of the {} that it gave", index + 1, located.len()))?;
    }
    Ok(())
}

fn is_rect(rect: &Value) -> bool {
    ["x", "y", "w", "h"].iter().all(|side| rect[side].is_number())
}

pub fn id_and_state(target: &Target) -> Checked {
    each(target, "the id that was asked about at /id", |location, id| location["id"] == id)?;
    each(target, "visible, offscreen or gone at /state", |location, _| {
        is_one_of(&location["state"], &["visible", "offscreen", "gone"])
    })
}

pub fn visible_has_rects(target: &Target) -> Checked {
    each(target, "one rectangle or more at /rects", |location, _| {
        location["state"] != "visible" || !items(&location["rects"]).is_empty()
    })
}

pub fn rects(target: &Target) -> Checked {
    each(target, "the numbers x, y, w and h in each of /rects", |location, _| {
        items(&location["rects"]).iter().all(is_rect)
    })
}

pub fn sizes(target: &Target) -> Checked {
    let is_negative = |rect: &Value| ["w", "h"].iter().any(|side| rect[side].as_f64().is_some_and(|size| size < 0.0));
    each(target, "no negative w or h", |location, _| {
        !items(&location["rects"]).iter().chain(location.get("avoid")).any(is_negative)
    })
}

pub fn hints(target: &Target) -> Checked {
    each(target, "a number at /window", |location, _| location.get("window").is_none_or(Value::is_number))?;
    each(target, "a rectangle at /avoid", |location, _| location.get("avoid").is_none_or(is_rect))?;
    each(target, "left, right, top or bottom at /edge", |location, _| {
        location.get("edge").is_none_or(|edge| is_one_of(edge, &["left", "right", "top", "bottom"]))
    })
}

pub fn whole_window(target: &Target) -> Checked {
    each(target, "an integer at /window", |location, _| location["window"].as_f64().is_none_or(|n| n.fract() == 0.0))
}
