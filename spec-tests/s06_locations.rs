//! Section 6: locations.

use crate::support::*;
use ambient_context::locations::State;
use ambient_context::{Answer, Location, NoContext, Provider, Rect, Source, SourceError};
use serde_json::{Value, json};

const LINE: Rect = Rect { x: -1440.0, y: 0.5, w: 0.0, h: 0.0 };

/// What our host makes of this location for `sel-4`.
fn received(location: Value) -> Result<Location, NoContext> {
    let mock = Mock::answering(location);
    host_in(&mock.folder).find(std::process::id())?[0].locate("sel-4")
}

/// What our provider sends when its app gives this location for `sel-4`.
fn sent(location: Location) -> Reply {
    struct Placing(Location);
    impl Source for Placing {
        fn current(&self) -> Result<Answer, SourceError> {
            Ok(notes())
        }
        fn locate(&self, _: &str) -> Option<Location> {
            Some(self.0.clone())
        }
    }
    let folder = Scratch::new();
    let provider = Provider::builder("Notes", "1.0").folder(&folder).locate().start(Placing(location)).unwrap();
    Wire::to(provider.descriptor_path()).send(&read_request("ambient://location/sel-4"))
}

#[test]
fn r6_01_a_location_has_the_id_asked_about_and_a_state() {
    assert_holds("R6.1");
    assert_says(sent(Location::gone("sel-5")).body, &["-32603", "R6.1"]);
    assert_says(received(json!({ "id": "sel-5", "state": "gone" })).unwrap_err(), &["R6.1"]);
    assert_says(received(json!({ "id": "sel-4", "state": "lost" })).unwrap_err(), &["malformed"]);
    assert_eq!(received(json!({ "id": "sel-4", "state": "offscreen" })).unwrap().state, State::Offscreen);
}

#[test]
fn r6_02_a_visible_location_has_rectangles() {
    assert_holds("R6.2");
    assert_says(sent(Location::visible("sel-4", [])).body, &["-32603", "R6.2"]);
    assert_says(received(json!({ "id": "sel-4", "state": "visible" })).unwrap_err(), &["R6.2"]);
}

#[test]
fn r6_03_a_rectangle_is_four_finite_numbers() {
    assert_holds("R6.3");
    assert_says(sent(Location::visible("sel-4", [LINE])).body, &[r#"\"x\":-1440,\"y\":0.5,\"w\":0,"#]);
    let wrong = [
        Rect { x: f64::NAN, ..LINE },
        Rect { y: f64::INFINITY, ..LINE },
        Rect { w: -1.0, ..LINE },
        Rect { h: -1.0, ..LINE },
    ];
    for rect in wrong {
        assert_says(sent(Location::visible("sel-4", [LINE, rect])).body, &["-32603", "R6.3"]);
        assert_says(sent(Location { avoid: Some(rect), ..Location::offscreen("sel-4") }).body, &["-32603", "R6.3"]);
    }
}

#[test]
fn r6_04_hints_are_optional_and_an_unreadable_one_is_absent() {
    assert_holds("R6.4");
    assert_eq!(App::start().wire.read("ambient://location/sel-4"), example("location"));
    assert_eq!(json!(received(example("location")).unwrap()), example("location"));
    let odd = |window| json!({ "id": "sel-4", "state": "offscreen", "window": window, "avoid": [], "edge": "middle" });
    assert_eq!(received(odd(json!(7.5))).unwrap(), Location::offscreen("sel-4"));
    assert_eq!(received(odd(json!(731.0))).unwrap().window, Some(731));
    let inverted = json!({ "id": "sel-4", "state": "offscreen", "avoid": { "x": 0, "y": 0, "w": -1, "h": 5 } });
    assert_eq!(received(inverted).unwrap(), Location::offscreen("sel-4"));
}
