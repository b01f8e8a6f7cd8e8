//! Consent at work in a tiny editor, whose projects are folders of text (SPEC.md, appendix A).
//!
//! It starts with sharing off. Type `on` and `open DIR`, have an assistant call `request_access`,
//! and `approve` its request. Each command's output ends with a line that starts `ok`, `warning` or `error`.
use ambient_context::consent::{Call, Consent, Event, Opening, Operation, Project, ProjectLock};
use ambient_context::operations::one_line;
use ambient_context::{Answer, Element, Location, Provider, Role, Source, SourceError};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

const COMMANDS: &str = "on, off, open DIR, open --anyway DIR, close, show FILE, select FROM TO, approve N, deny N, \
    revoke N, clients, drafts, accept N, quit";
const DRAFTS: &str = ".drafts";

type Outcome<T = String> = Result<T, SourceError>;

fn main() {
    let consent = Consent::new(|event| match event {
        Event::Requested(client) => println!("request {} from {}", client.number, client.label),
        Event::Released(client) => println!("released {} by {}", client.number, client.label),
        _ => {}
    });
    let editor = Editor { consent, project: Arc::default() };
    for line in ambient_context::binding::lines(std::io::stdin().lock(), 1 << 16) {
        let line = line.unwrap_or_else(|_| "?".into());
        let (command, rest) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
        match command {
            "" => {}
            "quit" => break,
            _ => say(&editor.run(command, rest.trim()).unwrap_or_else(|why| format!("error: {why}"))),
        }
    }
    drop(editor);
    say("ok, bye");
}

fn say(line: &str) {
    println!("{}", one_line(line, 400));
}

struct Editor {
    consent: Consent,
    /// The gate locks this for each request, so a request sees one project at one moment.
    project: Arc<Mutex<Option<Folder>>>,
}

impl Editor {
    fn run(&self, command: &str, rest: &str) -> Outcome {
        let number = || rest.parse::<u64>().map_err(|_| format!("{command} takes a number"));
        let done = |worked: bool, missing: &str| if worked { Ok(()) } else { Err(format!("no {missing} {rest}")) };
        match command {
            "on" => {
                let builder = Provider::builder("Example editor", env!("CARGO_PKG_VERSION")).locate().watch();
                self.consent.turn_on(builder, self.project.clone())?;
            }
            "off" => self.consent.turn_off(),
            "help" => say(COMMANDS),
            "open" => return self.open(rest),
            "close" => drop(self.project.lock().unwrap().take().ok_or("no project is open")?),
            "approve" => done(self.consent.approve(number()?), "waiting request")?,
            "deny" => done(self.consent.deny(number()?), "waiting request")?,
            "revoke" => done(self.consent.revoke(number()?), "grant")?,
            "clients" => self.consent.clients().iter().for_each(|client| {
                say(&format!(
                    "client {} {}: {}",
                    client.number,
                    if client.granted { "granted" } else { "waiting" },
                    client.label
                ));
            }),
            "show" => self.edit(|folder| folder.show(rest))?,
            "select" => self.edit(|folder| folder.select(rest))?,
            "accept" => self.edit(|folder| folder.accept(number()?))?,
            "drafts" => self.edit(|folder| {
                // All of it, since all of it is what the user would accept.
                for (number, Draft { file, text, .. }) in folder.drafts() {
                    let lines: Vec<_> = text.lines().map(|line| one_line(line, usize::MAX)).collect();
                    println!("draft {number} for {}: {}", one_line(&file, 255), lines.join("\n    | "));
                }
                Ok(())
            })?,
            _ => return Err(format!("unknown command {command}; there are: {COMMANDS}").into()),
        }
        Ok("ok".into())
    }

    fn edit(&self, change: impl FnOnce(&mut Folder) -> Outcome<()>) -> Outcome<()> {
        let mut project = self.project.lock().unwrap();
        let folder = project.as_mut().ok_or("no project is open")?;
        change(folder).inspect(|()| folder.opening.changed())
    }

    fn open(&self, words: &str) -> Outcome {
        let (anyway, name) = words.strip_prefix("--anyway ").map_or((false, words), |name| (true, name.trim()));
        let path = fs::canonicalize(name).ok().filter(|path| path.is_dir()).ok_or(format!("{name} is not a folder"))?;
        let mut project = self.project.lock().unwrap();
        let ours = project.as_ref().filter(|open| open.path == path).map(|open| open.lock.clone());
        let lock = match ours {
            Some(lock) => lock,
            None => match ProjectLock::take(&path)? {
                lock if lock.contested() && !anyway => {
                    return Ok(format!(
                        "warning: another instance has this project open; open --anyway {name} goes on"
                    ));
                }
                lock => Arc::new(lock),
            },
        };
        let opening = self.consent.open(&path.to_string_lossy());
        let folder = project.insert(Folder { opening, path, lock, revision: 0, document: None });
        if let Some(first) = folder.files().first() {
            let _ = folder.show(first);
        }
        Ok("ok".into())
    }
}

/// The open project.
struct Folder {
    opening: Opening,
    path: PathBuf,
    lock: Arc<ProjectLock>,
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

/// Text that a session proposes to add to a file. It is kept in the project, so it outlives the editor.
#[derive(Serialize, Deserialize)]
struct Draft {
    session: String,
    file: String,
    text: String,
}

/// How many ids have been issued. None is used twice.
static ISSUED: AtomicU64 = AtomicU64::new(0);

fn new_id() -> String {
    format!("e{}", ISSUED.fetch_add(1, SeqCst))
}

fn plain_files(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    let mut names: Vec<_> = files.filter_map(|file| file.file_name().into_string().ok()).collect();
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    names
}

impl Folder {
    fn files(&self) -> Vec<String> {
        plain_files(&self.path)
    }

    /// A name may come from a session, so only a listed one counts: no path, link or hidden file.
    fn file(&self, name: &str) -> Outcome<PathBuf> {
        let listed = self.files().iter().any(|file| file == name);
        Ok(listed.then(|| self.path.join(name)).ok_or(format!("the project has no file {name:?}"))?)
    }

    fn show(&mut self, name: &str) -> Outcome<()> {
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

    fn select(&mut self, range: &str) -> Outcome<()> {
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

    fn draft_path(&self, number: u64) -> PathBuf {
        self.path.join(DRAFTS).join(number.to_string())
    }

    fn drafts(&self) -> Vec<(u64, Draft)> {
        let numbers = plain_files(&self.path.join(DRAFTS)).into_iter().filter_map(|name| name.parse().ok());
        let load = |number| Some((number, serde_json::from_slice(&fs::read(self.draft_path(number)).ok()?).ok()?));
        let mut drafts: Vec<_> = numbers.filter_map(load).collect();
        drafts.sort_by_key(|(number, _)| *number);
        drafts
    }

    fn draft(&mut self, session: &str, text: &str) -> Outcome<u64> {
        let file = self.document.as_ref().ok_or("no file is shown; call open_file first")?.name.clone();
        let draft = serde_json::to_vec(&Draft { session: session.into(), file, text: text.into() })?;
        fs::create_dir_all(self.path.join(DRAFTS))?;
        let number = (1..).find(|&number| !self.draft_path(number).exists()).ok_or("too many drafts")?;
        File::create_new(self.draft_path(number))?.write_all(&draft)?;
        self.revision += 1;
        Ok(number)
    }

    /// The only thing that changes a file, and only the user can ask for it.
    fn accept(&mut self, number: u64) -> Outcome<()> {
        let (_, draft) = self.drafts().into_iter().find(|(n, _)| *n == number).ok_or(format!("no draft {number}"))?;
        let path = self.file(&draft.file)?;
        let before = fs::read_to_string(&path)?;
        let newline = if before.contains("\r\n") { "\r\n" } else { "\n" };
        let start = if before.is_empty() || before.ends_with('\n') { "" } else { newline };
        let added = draft.text.lines().fold(start.to_owned(), |added, line| added + line + newline);
        File::options().append(true).open(path)?.write_all(added.as_bytes())?;
        // Emptied and not removed, so that its number never names another draft.
        File::create(self.draft_path(number))?;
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
        (id.strip_prefix('e')?.parse::<u64>().ok()? < ISSUED.load(SeqCst)).then(|| Location::gone(id))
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
        Ok(match call.operation.as_str() {
            "open_file" => self.show(text("name")?).map(|()| json!({ "files": self.files() }))?,
            "draft" => json!({ "draft": self.draft(session, text("text")?)? }),
            _ => {
                let own = self.drafts().into_iter().filter(|(_, draft)| draft.session == session);
                json!({ "drafts": Value::from_iter(own.map(|(n, d)| json!({ "draft": n, "file": d.file, "text": d.text }))) })
            }
        })
    }
}
