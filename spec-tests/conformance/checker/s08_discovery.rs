//! Section 8: the descriptor. Steps 2 and 3 are this crate's own, and they come before any request.

use super::*;
use ambient_context::discovery::{Folder, Ignored};
use ambient_context::versioning::from_json;
use std::os::unix::fs::PermissionsExt;

/// The target, if a host would send it the token. Otherwise the report of a run that sent nothing.
pub fn admit(file: &Path, plan: Plan) -> Result<Target, Report> {
    let not_a_file = || refusal(None, format!("{file:?} is not a file; name the descriptor of a running provider"));
    let file = std::path::absolute(file).ok().filter(|file| file.is_file()).ok_or_else(not_a_file)?;
    let survey = Folder::at(file.parent().ok_or_else(not_a_file)?).survey().map_err(ignored)?;
    let found = survey.into_iter().find(|(other, _)| other.file_name() == file.file_name());
    let descriptor = found.ok_or_else(not_a_file)?.1.map_err(ignored)?;

    // The checks judge the file's own JSON. Its address and token count only if they are the ones just checked.
    let json: Value = std::fs::read(&file).ok().and_then(|json| from_json(json).ok()).unwrap_or_default();
    let endpoint = descriptor.check_endpoint().map_err(ignored)?;
    if json["endpoint"] != endpoint.url || json["token"] != endpoint.token {
        return Err(refusal(None, "the descriptor changed while it was being read".into()));
    }
    Ok(Target::new(file, descriptor, Wire::of(json), plan))
}

fn ignored(why: Ignored) -> Report {
    let duty = match why {
        Ignored::OpenToOthers { .. } | Ignored::FileName | Ignored::Misnamed(_) => Some("R8.1"),
        // The parser's message can quote the file, and so the token.
        Ignored::Malformed(_) => return refusal(Some("R8.2"), "expected a JSON object with the fields of R8.2".into()),
        // Upstream says what an app's id is on macOS only.
        Ignored::OtherApp { .. } if cfg!(target_os = "macos") => Some("R8.2"),
        Ignored::NotChild { .. } => Some("R8.3"),
        Ignored::Endpoint => Some("R8.12"),
        Ignored::NotListening { .. } => Some("R8.13"),
        _ => None,
    };
    refusal(duty, why.to_string())
}

/// `duty` is the requirement that the descriptor breaks, if the provider is at fault.
fn refusal(duty: Option<&'static str>, why: String) -> Report {
    let outcome = |id| match duty == Some(id) {
        true => Outcome::Failed(why.clone()),
        false => Outcome::Skipped("the run could not go on".into()),
    };
    let lines = TABLE.iter().map(|&(id, ..)| (id, outcome(id))).collect();
    let unfinished = format!("{}. A host would ignore this descriptor, so nothing was sent", why.trim_end_matches('.'));
    Report { lines, needs_consent: false, unfinished: Some(unfinished) }
}

/// Step 2 has checked the file's name and owner.
pub fn private(target: &Target) -> Checked {
    for path in target.file.ancestors().take(2) {
        let Ok(metadata) = path.metadata() else { return skipped("the descriptor has gone") };
        let mode = metadata.permissions().mode() & 0o777;
        expect(mode & 0o077 == 0, format!("no access for other users to {path:?}, got mode {mode:04o}"))?;
    }
    Ok(())
}

pub fn one_file(target: &Target) -> Checked {
    let ending = format!(".{}.json", target.wire.descriptor["pid"]);
    let files = target.file.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let count = files.filter(|file| file.file_name().to_string_lossy().ends_with(&ending)).count();
    expect(count <= 1, format!("one file in the folder whose name ends in {ending}, got {count}"))
}

pub fn fields(target: &Target) -> Checked {
    let descriptor = &target.wire.descriptor;
    for field in ["/protocol", "/app/id", "/app/name", "/app/version", "/instance", "/endpoint", "/token", "/started"] {
        expect(
            descriptor.pointer(field).is_some_and(Value::is_string),
            format!("a string at {field} of the descriptor"),
        )?;
    }
    let started = descriptor["started"].as_str().unwrap_or_default();
    let is_utc = ["Z", "+00:00", "+0000", "UTC", "GMT"].iter().any(|zone| started.ends_with(zone));
    expect(is_utc, "a time in UTC, such as 2027-01-02T09:30:00Z, at /started of the descriptor")
}

/// The descriptor's `for`.
pub fn app_of_helper(target: &Target) -> Checked<&Value> {
    match &target.wire.descriptor["for"] {
        Value::Null => skipped("it is not a helper"),
        app => Ok(app),
    }
}

/// Step 2 has checked that this app is the helper's direct parent.
pub fn helper(target: &Target) -> Checked {
    let app = app_of_helper(target)?;
    expect(app["id"].is_string() && app["pid"].is_u64(), "the app's id and pid at /for of the descriptor")
}

/// Step 3.
pub fn endpoint(target: &Target) -> Checked {
    target.check_endpoint()
}
