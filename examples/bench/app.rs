//! The documents, and our provider of them.

use ambient_context::consent::{Consent, Event, Opening, Project};
use ambient_context::{Answer, Current, Element, Location, Provider, Rect, Role, Source, SourceError};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, mpsc};

pub const ROLE: &str = "--as-provider";
const PROSE: &str = include_str!("../../SPEC.md");

/// A name, and the tree. "1 MB" is ten elements with that much selected.
pub fn documents() -> [(&'static str, Element); 4] {
    [("10", tree(10, 80)), ("1,000", tree(1000, 80)), ("10,000", tree(10_000, 80)), ("1 MB", tree(10, 1_000_000))]
}

/// A task list of `elements` elements. Its text is SPEC.md's, with the quotes and line breaks in that.
pub fn tree(elements: usize, selected_bytes: usize) -> Element {
    let mut words = PROSE.split_whitespace().cycle();
    let mut phrase = |count| words.by_ref().take(count).collect::<Vec<_>>().join(" ");
    let mut row = |n: usize| {
        let row = Element::new(format!("row-{n}"), Role::Row).subrole("task").title(phrase(4));
        match n % 4 {
            0 => row.text(phrase(10)),
            1 => row.attribute("line", n),
            2 => row.url(format!("tasks://row/{n}")),
            _ => row,
        }
    };
    let lists = (4..elements).step_by(50).map(|first| {
        Element::new(format!("list-{first}"), Role::List).children((first + 1..elements.min(first + 50)).map(&mut row))
    });
    let text: String = PROSE.chars().filter(char::is_ascii).cycle().take(selected_bytes).collect();
    let selection = Element::new("sel-1", Role::Text).selected().text(text);
    let notes = Element::new("doc-1", Role::Document).title("notes.md").focused().child(selection);
    let tasks = Element::new("doc-2", Role::Document).title("Tasks").children(lists);
    Element::new("app", Role::Application).title("Bench").children([notes, tasks])
}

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
/// `unchanged`: the same answer each time. `changed`: the app has swapped in another since the last
/// read. `built`: the app makes a new tree during each read. `gated`: unchanged, behind consent.
pub fn serve(file: &Path, mode: &str) {
    let root = Current::from_json(std::fs::read_to_string(file).unwrap()).unwrap().root;
    let answer = || Answer::new(root.clone()).unwrap();
    let current: Box<dyn Fn() -> Answer + Send + Sync> = match (mode, answer()) {
        ("changed", first) => {
            let (answers, reads) = ([first, answer()], AtomicUsize::new(0));
            Box::new(move || answers[reads.fetch_add(1, Relaxed) % 2].clone())
        }
        ("built", _) => Box::new(move || Answer::new(root.clone()).unwrap()),
        (_, only) => Box::new(move || only.clone()),
    };
    let builder = Provider::builder("Bench", "1").locate().watch();
    if mode == "gated" {
        let (prompt, prompts) = mpsc::channel();
        let consent = Arc::new(Consent::new(move |event| prompt.send(event).unwrap()));
        let app = App { current, opening: Some(consent.open("bench")) };
        consent.turn_on(builder, Arc::new(Mutex::new(Some(app)))).unwrap();
        let user = consent.clone();
        std::thread::spawn(move || {
            for event in prompts {
                if let Event::Requested(client) = event {
                    user.approve(client.number);
                }
            }
        });
        println!("0 none");
        std::io::stdin().lines().for_each(drop);
        return consent.turn_off();
    }
    let provider = builder.start(App { current, opening: None }).unwrap();
    let (port, token) = crate::client::endpoint(provider.descriptor_path());
    println!("{port} {token}");
    std::io::stdin().lines().for_each(drop);
}
