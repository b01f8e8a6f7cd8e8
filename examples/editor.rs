//! Consent at work in a tiny editor, whose projects are folders of text (SPEC.md, appendix A).
//!
//! It starts with sharing off. Type `on` and `open DIR`, have an assistant call `request_access`,
//! and `approve` its request. Each command's output ends with a line that starts `ok`, `warning` or `error`.
//!
//! Like a GUI app, it keeps all its state on one thread, and takes the sessions' requests from an inbox.

#[path = "editor/drafts.rs"]
mod drafts;
#[path = "editor/folder.rs"]
mod folder;

use ambient_context::consent::{Consent, Event, Inbox, ProjectLock};
use ambient_context::{Provider, SourceError, binding::lines, operations::one_line};
use folder::Folder;
use std::{fs, io, rc::Rc, sync::mpsc, thread};

const COMMANDS: &str = "on, off, open DIR, open --anyway DIR, close, show FILE, select FROM TO, approve N, deny N, \
    revoke N, clients, drafts, accept N, quit";

/// What wakes the editor's loop.
enum Wake {
    Typed(io::Result<String>),
    EndOfInput,
    Inbox,
}

struct Editor {
    consent: Consent,
    inbox: Inbox<Folder>,
    project: Option<Folder>,
}

fn main() {
    let (wake, event_loop) = mpsc::channel();
    let keyboard = wake.clone();
    thread::spawn(move || {
        for typed in lines(io::stdin().lock(), 1 << 16).map(Wake::Typed).chain([Wake::EndOfInput]) {
            let _ = keyboard.send(typed);
        }
    });
    let (consent, inbox) = Consent::with_inbox(move || _ = wake.send(Wake::Inbox));
    let mut editor = Editor { consent, inbox, project: None };

    for wake in event_loop {
        match wake {
            Wake::Inbox => editor.serve_sessions(),
            Wake::Typed(Ok(line)) if line.trim() == "quit" => break,
            Wake::Typed(Ok(line)) => editor.obey(line.trim()),
            Wake::Typed(Err(why)) => say(&format!("error: cannot read that line: {why}")),
            Wake::EndOfInput => break,
        }
    }
    drop(editor);
    say("ok, bye");
}

fn say(line: &str) {
    println!("{}", one_line(line, 400));
}

impl Editor {
    fn serve_sessions(&mut self) {
        for event in self.inbox.run(&mut self.project) {
            match event {
                Event::Requested(client) => say(&format!("request {} from {}", client.number, client.label)),
                Event::Released(client) => say(&format!("released {} by {}", client.number, client.label)),
                _ => {}
            }
        }
    }

    fn obey(&mut self, line: &str) {
        if line.is_empty() {
            return;
        }
        let (command, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let outcome = self.run(command, rest.trim());
        if let Some(folder) = &self.project {
            folder.opening.changed();
        }
        // What the user types is a use. What a session does is not.
        self.consent.used();
        say(&outcome.unwrap_or_else(|why| format!("error: {why}")));
    }

    fn run(&mut self, command: &str, rest: &str) -> Result<String, SourceError> {
        let number = || rest.parse::<u64>().map_err(|_| format!("{command} takes a number"));
        match command {
            "on" => {
                let builder = Provider::builder("Example editor", env!("CARGO_PKG_VERSION"));
                self.consent.turn_on_with_inbox(builder.locate().watch().reports_use(), &self.inbox)?;
            }
            "off" => self.consent.turn_off(),
            "help" => say(COMMANDS),
            "open" => return self.open(rest),
            "close" => drop(self.project.take().ok_or("no project is open")?),
            "approve" => self.consent.approve(number()?).ok_or(format!("no waiting request {rest}"))?,
            "deny" => self.consent.deny(number()?).ok_or(format!("no waiting request {rest}"))?,
            "revoke" => self.consent.revoke(number()?).ok_or(format!("no grant {rest}"))?,
            "clients" => {
                for client in self.consent.clients() {
                    let state = if client.granted { "granted" } else { "waiting" };
                    say(&format!("client {} {state}: {}", client.number, client.label));
                }
            }
            "show" => self.folder()?.show(rest)?,
            "select" => self.folder()?.select(rest)?,
            "accept" => self.folder()?.accept(number()?)?,
            "drafts" => {
                for (number, draft) in self.folder()?.drafts()?.all() {
                    match draft {
                        Ok(draft) => println!("draft {number} for {draft}"),
                        Err(why) => say(&format!("draft {number} cannot be read: {why}")),
                    }
                }
            }
            _ => return Err(format!("unknown command {command}; there are: {COMMANDS}").into()),
        }
        Ok("ok".into())
    }

    fn folder(&mut self) -> Result<&mut Folder, &'static str> {
        self.project.as_mut().ok_or("no project is open")
    }

    fn open(&mut self, words: &str) -> Result<String, SourceError> {
        let anyway = words.starts_with("--anyway ");
        let name = words.trim_prefix("--anyway ").trim();
        let path = fs::canonicalize(name).ok().filter(|path| path.is_dir()).ok_or(format!("{name} is not a folder"))?;
        let claim = match &self.project {
            // Our own claim is no reason to warn.
            Some(open) if open.path == path => open.claim.clone(),
            _ => {
                let claim = ProjectLock::take(&path)?;
                if claim.contested() && !anyway {
                    return Ok(format!(
                        "warning: another instance has this project open; open --anyway {name} goes on"
                    ));
                }
                Rc::new(claim)
            }
        };
        let opening = self.consent.open(&path.to_string_lossy());
        self.project = Some(Folder::open(path, opening, claim));
        Ok("ok".into())
    }
}
