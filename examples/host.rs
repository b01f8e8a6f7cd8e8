//! A host that reads the app that you used last, or the process that you name.
use ambient_context::Host;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let host = Host::new()?;
    let reading = match std::env::args().nth(1) {
        Some(pid) => host.read(pid.parse()?),
        None => host.read_last(), // a host with a hotkey calls read_front()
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

    let prompt = current.for_model(30_000);
    println!("a model would get {} bytes of JSON and {} images", prompt.json.len(), prompt.images.len());
    Ok(())
}
