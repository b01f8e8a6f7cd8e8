//! The command `serve`, as a provider in another process.

use super::*;
use serde_json::json;
use std::process::Command;

/// A line for `serve` whose root has these children.
pub fn line_with(children: Value) -> Value {
    json!({ "root": { "id": "app", "role": "Application", "children": children } })
}

/// A line for `serve` in which `text` is selected, as `sel-1`.
pub fn line_selecting(text: &str) -> Value {
    line_with(
        json!([{ "id": "sel-1", "role": "Text", "selected": true, "content": [{ "type": "text", "text": text }] }]),
    )
}

/// A running `serve`.
pub struct Serving {
    pub process: Child,
    pub file: PathBuf,
    pub wire: Wire,
    /// How many lines it has been sent.
    pub lines: usize,
}

impl Serving {
    /// A helper of this process.
    pub fn start(folder: &Path, flags: &[&str]) -> Self {
        Self::by(command(folder, &["serve"]).args(flags))
    }

    /// A helper of an app of its own, a shell, which has its name selected.
    pub fn app(folder: &Path, name: &str) -> Self {
        let mut app =
            Self::by(program("/bin/sh", folder).args(["-c", r#""$0" serve --name "$1"; exit"#, COMMAND, name]));
        app.takes(line_selecting(name));
        app
    }

    pub fn by(command: &mut Command) -> Self {
        let process = Child::start(command);
        let file = PathBuf::from(process.line());
        Self { wire: Wire::to(&file), process, file, lines: 0 }
    }

    pub fn write(&mut self, line: impl AsRef<[u8]>) {
        self.lines += 1;
        self.process.input.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    /// Sends a bad line, and returns the cause that standard error gives.
    #[track_caller]
    pub fn refuses(&mut self, line: impl AsRef<[u8]>) -> String {
        self.write(line);
        let said = self.process.error_line();
        said.strip_prefix(&format!("ambient-context: line {}: ", self.lines)).expect(&said).into()
    }

    /// Sends a good line, and returns the answer. A bad line goes first, so that no earlier answer can pass for it.
    #[track_caller]
    pub fn takes(&mut self, line: impl ToString) -> Value {
        self.refuses("?");
        self.write(line.to_string());
        eventually("the line is served", || self.wire.send(&read_request(CURRENT)).json()["error"].is_null());
        self.wire.read(CURRENT)
    }

    /// Reports a use, and waits until the descriptor shows it.
    pub fn is_used(&mut self) {
        let before = std::time::SystemTime::now();
        self.write(r#"{"used": true}"#);
        eventually("the use is recorded", || {
            read_json(&self.file)["used"] == true && self.file.metadata().unwrap().modified().unwrap() >= before
        });
    }
}

/// The state of an element's location, or the error's code.
pub fn state_of(wire: &Wire, id: &str) -> Value {
    let mut reply = wire.send(&read_request(&format!("ambient://location/{id}"))).json();
    match reply["result"]["contents"][0]["text"].as_str() {
        Some(text) => serde_json::from_str::<Value>(text).unwrap()["state"].take(),
        None => reply["error"]["code"].take(),
    }
}
