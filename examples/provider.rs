//! A provider whose selection is the last line that you typed. End it with Ctrl-D.
use ambient_context::{Answer, Element, Provider, Role, SourceError};

fn main() -> Result<(), SourceError> {
    let provider = Provider::builder("Notes", "1.0").start_snapshot()?;
    provider.set(selecting(0, "The Moon causes two tides a day.")?);
    provider.used(); // the user has just acted here
    println!("pid {}", std::process::id());

    for (number, line) in (1..).zip(std::io::stdin().lines()) {
        provider.set(selecting(number, &line?)?);
        provider.used();
    }
    Ok(()) // dropping the provider removes its descriptor and closes its port
}

fn selecting(number: u64, text: &str) -> Result<Answer, SourceError> {
    // Each new passage gets a new id.
    let passage = Element::new(format!("sel-{number}"), Role::Text).selected().text(text);
    let document = Element::new("doc-1", Role::Document).title("tides.md").focused().child(passage);
    let app = Element::new("app", Role::Application).title("Notes").child(document);
    Ok(Answer::new(app)?.display("tides.md", Some("one line")))
}
