//! Our provider, with a source that the test controls.

use super::{PATIENCE, Scratch, Wire, example};
use ambient_context::rules::Builder;
use ambient_context::{Answer, Element, Host, Location, Provider, Reading, Role, Source, SourceError};
use serde_json::Value;
use std::path::Path;
use std::sync::{Arc, Mutex};

/// SPEC.md's example answer.
pub fn notes() -> Answer {
    let root = serde_json::from_value(example("answer")["root"].take()).unwrap();
    Answer::new(root).unwrap().display("tides.md", Some("line 12"))
}

/// An answer in which `text` is selected, as `sel-1`.
pub fn selecting(text: &str) -> Answer {
    let selection = Element::new("sel-1", Role::Text).selected().text(text);
    Answer::new(Element::new("app", Role::Application).child(selection)).unwrap()
}

/// All the selected text of a reading.
pub fn selected(reading: &Reading) -> String {
    reading.confirmed().root.selected_text().collect()
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// A host that waits as long as a busy test machine needs.
pub fn host_in(folder: &Path) -> Host {
    Host::in_folder(folder).timeout(PATIENCE)
}

type Current = Arc<dyn Fn() -> Result<Answer, SourceError> + Send + Sync>;

#[derive(Clone)]
struct Controlled(Arc<Mutex<Current>>);

impl Source for Controlled {
    fn current(&self) -> Result<Answer, SourceError> {
        let current = self.0.lock().unwrap().clone();
        current()
    }

    fn locate(&self, id: &str) -> Option<Location> {
        match id {
            "sel-4" => serde_json::from_value(example("location")).ok(),
            "doc-2" => Some(Location::offscreen(id)),
            "sel-3" => Some(Location::gone(id)),
            _ => None,
        }
    }
}

/// Our provider, in this process and in a folder of its own. It starts out answering [`notes`], in
/// which `sel-4` is visible, `doc-2` is offscreen and `sel-3` is gone.
pub struct App {
    pub provider: Provider,
    pub wire: Wire,
    pub folder: Scratch,
    source: Controlled,
}

impl App {
    /// With `locate` and `watch`.
    pub fn start() -> Self {
        Self::with(|builder| builder.locate().watch())
    }

    pub fn with(options: impl FnOnce(Builder) -> Builder) -> Self {
        let (folder, source) = (Scratch::new(), Controlled(Arc::new(Mutex::new(Arc::new(|| Ok(notes()))))));
        let provider = options(Provider::builder("Notes", "1.0").folder(&folder)).start(source.clone()).unwrap();
        Self { wire: Wire::to(provider.descriptor_path()), provider, folder, source }
    }

    /// Swaps the app's `current`, and does not tell the provider.
    pub fn answer_with(&self, current: impl Fn() -> Result<Answer, SourceError> + Send + Sync + 'static) {
        *self.source.0.lock().unwrap() = Arc::new(current);
    }

    /// Changes the answer, and tells the provider.
    pub fn show(&self, answer: Answer) {
        self.answer_with(move || Ok(answer.clone()));
        self.provider.changed();
    }

    pub fn host(&self) -> Host {
        host_in(&self.folder)
    }

    #[track_caller]
    pub fn read(&self) -> Reading {
        self.host().read(std::process::id()).unwrap()
    }
}
