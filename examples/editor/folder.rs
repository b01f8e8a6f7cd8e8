//! The editor's open project: a folder of text files, and what sessions may see and do in it.

use crate::drafts::{Draft, Drafts, plain_files};
use ambient_context::consent::{Call, Opening, Operation, Project, ProjectLock};
use ambient_context::{Answer, Element, Location, Role, Source, SourceError};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::{fs, path::PathBuf, rc::Rc};

type Outcome<T> = Result<T, SourceError>;

pub struct Folder {
    pub path: PathBuf,
    pub opening: Opening,
    pub claim: Rc<ProjectLock>,
    revision: u64,
    document: Option<Document>,
}

struct Document {
    id: String,
    name: String,
    text: String,
    /// Every selection made in it, as an id and line numbers. The last one stands.
    selections: Vec<(String, usize, usize)>,
}

/// How many ids have been issued. None is used twice.
static ISSUED: AtomicU64 = AtomicU64::new(0);

fn new_id() -> String {
    format!("e{}", ISSUED.fetch_add(1, SeqCst))
}

impl Folder {
    /// Shows the first file, if there is one that can be read.
    pub fn open(path: PathBuf, opening: Opening, claim: Rc<ProjectLock>) -> Self {
        let mut folder = Self { path, opening, claim, revision: 0, document: None };
        if let Some(first) = folder.files().first() {
            let _ = folder.show(first);
        }
        folder
    }

    fn files(&self) -> Vec<String> {
        plain_files(&self.path)
    }

    /// A name may come from a session, so only a listed one counts: no path, link or hidden file.
    fn file(&self, name: &str) -> Outcome<PathBuf> {
        if !self.files().iter().any(|file| file == name) {
            return Err(format!("the project has no file {name:?}").into());
        }
        Ok(self.path.join(name))
    }

    pub fn show(&mut self, name: &str) -> Outcome<()> {
        let text = fs::read_to_string(self.file(name)?).map_err(|error| format!("cannot read {name:?}: {error}"))?;
        let text = text.trim_start_matches('\u{feff}').to_owned();
        match &self.document {
            Some(shown) if shown.name == name && shown.text == text => return Ok(()),
            Some(shown) if shown.name == name => self.opening.document_replaced(),
            _ => {}
        }
        self.document = Some(Document { id: new_id(), name: name.into(), text, selections: Vec::new() });
        // A draft goes to the file that is shown, so one written for the last file is stale now.
        self.revision += 1;
        Ok(())
    }

    pub fn select(&mut self, range: &str) -> Outcome<()> {
        let document = self.document.as_mut().ok_or("no file is shown")?;
        let last = document.text.lines().count();
        match range.split_whitespace().map(str::parse).collect::<Vec<_>>()[..] {
            [Ok(from), Ok(to)] if 1 <= from && from <= to && to <= last => {
                document.selections.push((new_id(), from, to))
            }
            _ => return Err(format!("select takes two line numbers, in order, from 1 to {last}").into()),
        }
        Ok(())
    }

    pub fn drafts(&self) -> Outcome<Drafts> {
        Drafts::of(&self.path)
    }

    fn draft(&mut self, session: &str, text: &str) -> Outcome<u64> {
        let file = self.document.as_ref().ok_or("no file is shown; call open_file first")?.name.clone();
        let number = self.drafts()?.add(&Draft { session: session.into(), file, text: text.into() })?;
        self.revision += 1;
        Ok(number)
    }

    /// The only thing that changes a file, and only the user can ask for it.
    pub fn accept(&mut self, number: u64) -> Outcome<()> {
        let drafts = self.drafts()?;
        let draft = drafts.get(number)?;
        let added = drafts.accept(number, &draft, &self.file(&draft.file)?)?;
        if let Some(shown) = self.document.as_mut().filter(|shown| shown.name == draft.file) {
            shown.text += &added;
        }
        self.revision += 1;
        Ok(())
    }
}

impl Source for Folder {
    fn current(&self) -> Outcome<Answer> {
        let app = Element::new("app", Role::Application).title("Example editor");
        let Some(Document { id, name, text, selections }) = &self.document else { return Ok(Answer::new(app)?) };
        let selection = selections.last().map(|(id, from, to)| {
            let lines: Vec<_> = text.lines().take(*to).skip(from - 1).collect();
            Element::new(id, Role::Text).selected().text(lines.join("\n")).attribute("lines", [*from, *to])
        });
        let document = Element::new(id, Role::Document).title(name).focused().children(selection);
        let detail = selections.last().map(|(_, from, to)| format!("lines {from}–{to}"));
        Ok(Answer::new(app.child(document))?.display(name, detail.as_deref()))
    }

    /// The editor has no window, so what exists is off screen.
    fn locate(&self, id: &str) -> Option<Location> {
        let holds = |shown: &Document| shown.id == id || shown.selections.iter().any(|(known, ..)| known == id);
        if id == "app" || self.document.as_ref().is_some_and(holds) {
            return Some(Location::offscreen(id));
        }
        let number: u64 = id.strip_prefix('e')?.parse().ok()?;
        (number < ISSUED.load(SeqCst)).then(|| Location::gone(id))
    }
}

impl Project for Folder {
    fn opening(&self) -> &Opening {
        &self.opening
    }

    fn working_revision(&self) -> u64 {
        self.revision
    }

    fn document(&self) -> Option<String> {
        self.document.as_ref().map(|shown| shown.name.clone())
    }

    fn operations() -> Vec<Operation> {
        let takes =
            |name: &str| json!({ "type": "object", "properties": { name: { "type": "string" } }, "required": [name] });
        vec![
            Operation::read("open_file", "Shows another file of the project, and lists them all.")
                .input_schema(takes("name")),
            Operation::read("list_drafts", "Lists the drafts that this session has made in the project."),
            Operation::mutation("draft", "Proposes text to add to the shown file. Only the user can accept it.")
                .input_schema(takes("text")),
        ]
    }

    fn call(&mut self, session: &str, call: &Call) -> Outcome<Value> {
        let text = |name| call.arguments.get(name).and_then(Value::as_str).ok_or(format!("it needs the string {name}"));
        match call.operation.as_str() {
            "open_file" => {
                self.show(text("name")?)?;
                Ok(json!({ "files": self.files() }))
            }
            "draft" => Ok(json!({ "draft": self.draft(session, text("text")?)? })),
            _ => {
                let mut own = Vec::new();
                for (number, draft) in self.drafts()?.all() {
                    if let Ok(draft) = draft
                        && draft.session == session
                    {
                        own.push(json!({ "draft": number, "file": draft.file, "text": draft.text }));
                    }
                }
                Ok(json!({ "drafts": own }))
            }
        }
    }
}
