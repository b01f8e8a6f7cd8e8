//! The provider that every client here talks to. It offers all that a provider can: locate, watch and the tool.
//!
//! It prints its descriptor's path. Each line of input is the user's new selection, and end of input stops it.
use ambient_context::{Answer, Element, Location, Provider, Rect, Role, Source, SourceError};
use std::sync::{Arc, Mutex};

#[derive(Clone)]
struct Selection(Arc<Mutex<String>>);

impl Source for Selection {
    fn current(&self) -> Result<Answer, SourceError> {
        let passage = Element::new("passage", Role::Text).selected().text(self.0.lock().unwrap().clone());
        Ok(Answer::new(Element::new("app", Role::Application).child(passage))?)
    }

    fn locate(&self, id: &str) -> Option<Location> {
        (id == "passage").then(|| Location::visible(id, [Rect { x: 10.0, y: 20.0, w: 104.5, h: 16.0 }]))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let selection = Selection(Arc::new(Mutex::new("high tide 🌊".into())));
    let provider = Provider::builder("Notes", "1.0").locate().watch().tool().reports_use().start(selection.clone())?;
    println!("{}", provider.descriptor_path().display());
    for line in std::io::stdin().lines() {
        let line = line?;
        *selection.0.lock().unwrap() = line;
        provider.changed();
        provider.used();
    }
    Ok(())
}
