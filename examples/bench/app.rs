//! Our provider, in a process of its own.

use ambient_context::consent::{Consent, Event, Opening, Project};
use ambient_context::rules::Builder;
use ambient_context::{Answer, Current, Inbox, Location, Provider, Rect, Source, SourceError};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;

pub const ROLE: &str = "--as-provider";

struct App {
    current: Box<dyn Fn() -> Answer + Send + Sync>,
    opening: Option<Opening>,
}

impl Source for App {
    fn current(&self) -> Result<Answer, SourceError> {
        Ok((self.current)())
    }

    fn locate(&self, id: &str) -> Option<Location> {
        Some(Location::visible(id, [Rect { x: 10.0, y: 20.0, w: 300.0, h: 16.0 }]))
    }
}

impl Project for App {
    fn opening(&self) -> &Opening {
        self.opening.as_ref().unwrap()
    }
}

/// Serves the answer in `file` until its input ends, and prints its port and token.
///
/// - `unchanged`: the same answer each time.
/// - `changed`: the app has made another answer since the last read. Making one encodes it, so that is not timed.
/// - `built`: the app makes a new tree and a new answer during each read.
/// - `inbox`: unchanged, from the app's own thread.
/// - `gated`: unchanged, behind consent.
pub fn serve(file: &Path, mode: &str) {
    let root = Current::from_json(std::fs::read_to_string(file).unwrap()).unwrap().root;
    let first = Answer::new(root.clone()).unwrap();
    let current: Box<dyn Fn() -> Answer + Send + Sync> = match mode {
        "changed" => {
            let (answers, reads) = ([first, Answer::new(root.title("Other")).unwrap()], AtomicUsize::new(0));
            Box::new(move || answers[reads.fetch_add(1, Relaxed) % 2].clone())
        }
        "built" => Box::new(move || Answer::new(root.clone()).unwrap()),
        _ => Box::new(move || first.clone()),
    };
    let mut app = App { current, opening: None };
    let builder = Provider::builder("Bench", "1").locate().watch();
    let provider = match mode {
        "gated" => return serve_with_consent(builder, app),
        "inbox" => {
            let (wake, event_loop) = mpsc::channel();
            let inbox = Inbox::new(move || _ = wake.send(()));
            let provider = builder.start_with_inbox(&inbox);
            thread::spawn(move || event_loop.iter().for_each(|()| inbox.run(&mut app)));
            provider
        }
        _ => builder.start(app),
    };
    let provider = provider.unwrap();
    provider.used();
    let (port, token) = crate::client::endpoint(provider.descriptor_path());
    println!("{port} {token}");
    std::io::stdin().lines().for_each(drop);
}

/// Approves every request.
fn serve_with_consent(builder: Builder, mut app: App) {
    let (prompt, prompts) = mpsc::channel();
    let consent = Arc::new(Consent::new(move |event| prompt.send(event).unwrap()));
    app.opening = Some(consent.open("bench"));
    consent.turn_on(builder, Arc::new(Mutex::new(Some(app)))).unwrap();
    let user = consent.clone();
    thread::spawn(move || {
        for event in prompts {
            if let Event::Requested(client) = event {
                user.approve(client.number);
            }
        }
    });
    println!("0 none");
    std::io::stdin().lines().for_each(drop);
    consent.turn_off();
}
