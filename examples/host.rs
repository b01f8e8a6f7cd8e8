//! A host that prints what is selected in the app in front, or in the process that you name.
use ambient_context::Host;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let host = Host::new()?;
    let reading = match std::env::args().nth(1) {
        Some(pid) => host.read(pid.parse()?),
        None => host.read_front(),
    };
    let reading = reading.map_err(|why| format!("no context: {why}"))?;

    // Refused if the app marked its answer sensitive: ask the user, then take `reading.confirmed()`.
    let current = reading.for_agent(&[])?;
    for text in current.root.selected_text() {
        println!("selected: {text:?}");
    }
    for element in current.root.selection() {
        if let Ok(location) = reading.locate(&element.id) {
            println!("{} is {:?} at {:?}", location.id, location.state, location.rects);
        }
    }
    Ok(())
}
