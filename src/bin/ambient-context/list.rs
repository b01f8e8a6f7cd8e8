//! `list`, the doctor, and `prune`.

use crate::{Stop, args::Args, print};
use ambient_context::discovery::{Folder, Verdict};
use ambient_context::operations::one_line;
use serde_json::{Value, json};

pub fn list(args: &Args) -> Result<(), Stop> {
    let folder = Folder::standard()?;
    let survey = folder.survey();
    let files = survey.iter().flatten();
    if args.has("--json") {
        let files: Vec<_> = files.map(as_json).collect();
        let mut listing = json!({ "folder": folder.path().to_string_lossy(), "why": folder.why(), "files": files });
        if let Err(why) = &survey {
            (listing["check"], listing["remedy"]) = (why.check().into(), why.remedy().into());
        }
        print(&listing.to_string())?;
    } else {
        print(&format!("Folder: {} ({})", one_line(&folder.path().to_string_lossy(), 4096), folder.why()))?;
        files.map(as_text).try_for_each(|entry| print(&entry))?;
        if survey.as_ref().is_ok_and(Vec::is_empty) {
            print("No descriptors: no provider is running, or it uses another folder.")?;
        }
    }
    Ok(survey.map(drop)?)
}

fn file_name((path, _): &Verdict) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

fn as_text(verdict: &Verdict) -> String {
    let file = one_line(&file_name(verdict), 255);
    match &verdict.1 {
        Ok(found) => {
            let (name, instance) = (one_line(&found.app.name, 80), one_line(&found.instance, 128));
            let (app, ask) = (found.answers_for(), if found.asks_consent() { " --ask" } else { "" });
            let (id, pid) = (one_line(&app.id, 255), app.pid);
            format!(
                "\n{file}\n  usable: {name} (app {id}, instance {instance})\n  try: ambient-context read --pid {pid}{ask}"
            )
        }
        Err(why) => format!("\n{file}\n  ignored: {}\n  remedy: {}", why.check(), why.remedy()),
    }
}

fn as_json(verdict: &Verdict) -> Value {
    let file = file_name(verdict);
    match &verdict.1 {
        Ok(found) => json!({
            "file": file,
            "usable": true,
            "app": found.answers_for().id,
            "pid": found.answers_for().pid,
            "name": found.app.name,
            "instance": found.instance,
            "protocol": found.protocol,
            "asks_consent": found.asks_consent(),
        }),
        Err(why) => json!({ "file": file, "usable": false, "check": why.check(), "remedy": why.remedy() }),
    }
}

pub fn prune(_: &Args) -> Result<(), Stop> {
    let removed = Folder::standard()?.prune()?;
    if removed.is_empty() {
        return print("Nothing to remove.");
    }
    removed.iter().try_for_each(|path| print(&format!("Removed {}", one_line(&path.to_string_lossy(), 4096))))
}
