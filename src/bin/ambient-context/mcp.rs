//! `mcp`: the bridge.

use crate::{Stop, args::Args, system};
use ambient_context::operations::{MAX_ANSWER, one_line};
use ambient_context::{Current, Host, SourceError, bridge::Bridge, versioning};
use std::io::{self, Read};
use std::{fs::File, path::Path, sync::Arc};

pub fn mcp(args: &Args) -> Result<(), Stop> {
    if std::env::var_os("AF_MCP_PROJECT").is_some_and(|value| !value.is_empty()) {
        return Err(retired("AF_MCP_PROJECT"));
    }
    let bridge = match args.raw("--offline-project").map(Path::new) {
        Some(path) => Bridge::offline(path, saved_answer)
            .map_err(|why| Stop::NoContext(format!("{path:?} is not an answer saved by read --json: {why}")))?,
        None => Bridge::new(Host::new()?)?,
    };
    let bridge = args.all("--allow").iter().fold(bridge, |bridge, app| bridge.allow(app));
    let bridge = Arc::new(args.all("--allow-sensitive").iter().fold(bridge, |bridge, app| bridge.allow_sensitive(app)));
    let interrupted = bridge.clone();
    system::on_signal(move |_| {
        interrupted.close();
        std::process::exit(0)
    })?;
    Ok(bridge.run(io::stdin().lock(), io::stdout())?)
}

pub fn retired(route: &str) -> Stop {
    Stop::Usage(format!(
        "{route} is retired: a configuration names no project. Remove it. The assistant calls request_access, and you \
         approve that in the running app. To read a saved answer without the app, use --offline-project PATH."
    ))
}

fn saved_answer(path: &Path) -> Result<Current, SourceError> {
    let mut json = Vec::new();
    if File::open(path)?.take(MAX_ANSWER as u64 + 1).read_to_end(&mut json)? > MAX_ANSWER {
        return Err("it is larger than the limit of 16 MiB".into());
    }
    let current = Current::from_json(String::from_utf8(json)?)?;
    match versioning::supported(&current.protocol) {
        true => Ok(current),
        false => Err(format!("its protocol version is {:?}, not 0.2.x", one_line(&current.protocol, 20)).into()),
    }
}
