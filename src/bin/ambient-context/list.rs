//! `list`, which explains why there is no context, and `prune`.

use crate::output::{Stop, print};
use crate::{args::Args, outline};
use ambient_context::discovery::{Folder, Verdict};
use ambient_context::operations::one_line;
use serde_json::{Value, json};

/// RC.11
pub fn list(args: &Args) -> Result<(), Stop> {
    let folder = Folder::standard()?;
    let survey = folder.survey();
    let files = survey.iter().flatten();
    if args.has("--json") {
        let files: Vec<_> = files.map(as_json).collect();
        let mut listing = json!({ "folder": folder.path().to_string_lossy(), "why": folder.why(), "files": files });
        if let Err(why) = &survey {
            listing["check"] = why.check().into();
            listing["remedy"] = why.remedy().into();
        }
        print(listing.to_string())?;
    } else {
        print(format!("Folder: {} ({})", one_line(&folder.path().to_string_lossy(), 4096), folder.why()))?;
        for verdict in files {
            print(as_text(verdict))?;
        }
        if survey.as_ref().is_ok_and(Vec::is_empty) {
            print("No descriptors: no provider is running, or it uses another folder.")?;
        }
    }
    survey?;
    Ok(())
}

fn file_name((path, _): &Verdict) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

fn as_text(verdict: &Verdict) -> String {
    let mut lines = vec![String::new(), one_line(&file_name(verdict), 255)];
    match &verdict.1 {
        Ok(found) => {
            let app = found.answers_for();
            let (name, id, instance) =
                (one_line(&found.app.name, 80), one_line(&app.id, 255), one_line(&found.instance, 128));
            lines.push(format!("  usable: {name} (app {id}, instance {instance})"));
            lines.push(format!("  {}", outline::last_use(found)));
            let ask = if found.asks_consent() { " --ask" } else { "" };
            lines.push(format!("  try: ambient-context read --pid {}{ask}", app.pid));
        }
        Err(why) => {
            lines.push(format!("  ignored: {}", why.check()));
            lines.push(format!("  remedy: {}", why.remedy()));
        }
    }
    lines.join("\n")
}

fn as_json(verdict: &Verdict) -> Value {
    let file = file_name(verdict);
    let found = match &verdict.1 {
        Ok(found) => found,
        Err(why) => return json!({ "file": file, "usable": false, "check": why.check(), "remedy": why.remedy() }),
    };
    let mut entry = json!({
        "file": file,
        "usable": true,
        "app": found.answers_for().id,
        "pid": found.answers_for().pid,
        "name": found.app.name,
        "instance": found.instance,
        "protocol": found.protocol,
        "asks_consent": found.asks_consent(),
    });
    // RC.18
    if let Some(seconds) = found.seconds_since_use() {
        entry["last_used_seconds_ago"] = seconds.into();
    }
    entry
}

/// RC.12
pub fn prune(_: &Args) -> Result<(), Stop> {
    let removed = Folder::standard()?.prune()?;
    if removed.is_empty() {
        return print("Nothing to remove.");
    }
    for path in removed {
        print(format!("Removed {}", one_line(&path.to_string_lossy(), 4096)))?;
    }
    Ok(())
}
