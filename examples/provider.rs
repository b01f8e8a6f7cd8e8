//! A provider whose selection is the last line that you typed. End it with Ctrl-D.
use ambient_context::{Answer, Element, Provider, Role};
use std::sync::{Arc, Mutex};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let selection = Arc::new(Mutex::new((0, String::from("The Moon causes two tides a day."))));

    let state = selection.clone();
    let provider = Provider::builder("Notes", "1.0").watch().start(move || {
        let (number, text) = state.lock().unwrap().clone();
        let passage = Element::new(format!("sel-{number}"), Role::Text).selected().text(text);
        let document = Element::new("doc-1", Role::Document).title("tides.md").focused().child(passage);
        let app = Element::new("app", Role::Application).title("Notes").child(document);
        Ok(Answer::new(app)?.display("tides.md", Some("one line")))
    })?;
    println!("pid {}", std::process::id());

    for (number, line) in (1..).zip(std::io::stdin().lines()) {
        *selection.lock().unwrap() = (number, line?);
        provider.changed();
    }
    Ok(()) // dropping the provider removes its descriptor and closes its port
}
