//! Apps without consent, any number of them in one folder, and the parts of their answers.

use crate::support::*;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// A shell that shares through `serve`, under a name of its own.
pub struct Plain {
    pub child: Child,
    pub instance: Value,
    pub descriptor: PathBuf,
}

impl Plain {
    /// It has `text` selected, and reports no use.
    pub fn start(folder: &Path, name: &str, text: &str) -> Self {
        let mut child =
            Child::start(program("/bin/sh", folder).args(["-c", r#""$0" serve --name "$1"; exit"#, COMMAND, name]));
        let root = answer(json!([selection("sel-1", text)]))["root"].take();
        child.say(json!({ "root": root, "locations": [{ "id": "sel-1", "state": "offscreen" }] }));
        let descriptor = PathBuf::from(child.line());
        let wire = Wire::to(&descriptor);
        eventually("it has its answer", || wire.send(&read_request(CURRENT)).json()["result"].is_object());
        Self { child, instance: wire.descriptor["instance"].clone(), descriptor }
    }

    /// The same, and the user has just acted in it.
    pub fn start_used(folder: &Path, name: &str, text: &str) -> Self {
        let mut app = Self::start(folder, name, text);
        app.report(true);
        app
    }

    /// Reports a use, or else that it would report one. Returns when a host can see that.
    pub fn report(&mut self, used: bool) {
        let before = std::time::SystemTime::now();
        self.child.say(json!({ "used": used }));
        let is_touched = || self.descriptor.metadata().unwrap().modified().unwrap() >= before;
        eventually("it has said so", || read_json(&self.descriptor)["used"] == used && (!used || is_touched()));
    }
}

/// An answer that fits the descriptor of a [`Mock`].
pub fn answer(children: Value) -> Value {
    let root = json!({ "id": "app", "role": "Application", "children": children });
    json!({ "protocol": "0.2.4", "instance": example("descriptor")["instance"], "root": root })
}

pub fn selection(id: &str, text: &str) -> Value {
    json!({ "id": id, "role": "Text", "selected": true, "content": [{ "type": "text", "text": text }] })
}

/// An answer as the bridge passes it on.
pub fn without_display(mut answer: Value) -> Value {
    answer.as_object_mut().unwrap().remove("display").unwrap();
    answer
}
