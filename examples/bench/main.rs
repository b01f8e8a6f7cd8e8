//! Times every feature through every interface, beside rmcp and the TypeScript SDK where they can do
//! the same: `cargo run --release --example bench [GROUP]...`
//!
//! Providers run in processes of their own and get the same documents from the same client. The
//! contenders of a row take turns, so that they meet the same load. Times are the median and, in
//! brackets, the 99th percentile.

mod app;
mod client;
mod documents;
mod interfaces;
mod measure;
mod peers;

use std::path::{Path, PathBuf};
use std::process::Command;

type Group = (&'static str, fn(&Bench));

const GROUPS: [Group; 11] = [
    ("provider", peers::provider),
    ("rate", peers::rate),
    ("host", peers::host),
    ("library", interfaces::library),
    ("crowd", interfaces::crowd),
    ("idle", interfaces::idle),
    ("command", interfaces::command),
    ("serve", interfaces::serve),
    ("bridge", interfaces::bridge),
    ("last", interfaces::last_used),
    ("weight", peers::weight),
];

/// Where a run keeps its descriptors and documents.
pub struct Bench {
    scratch: PathBuf,
    folder: PathBuf,
}

fn main() {
    let args: Vec<_> = std::env::args().skip(1).collect();
    if let [role, file, mode] = &args[..]
        && role == app::ROLE
    {
        return app::serve(Path::new(file), mode);
    }
    let names = GROUPS.map(|(name, _)| name);
    assert!(args.iter().all(|arg| names.contains(&arg.as_str())), "the groups are {names:?}");
    let scratch = std::env::temp_dir().join(format!("ambient-bench-{}", std::process::id()));
    std::fs::create_dir(&scratch).unwrap();
    let bench = Bench { folder: scratch.join("providers"), scratch };
    for (name, run) in GROUPS.iter().filter(|(name, _)| args.is_empty() || args.iter().any(|arg| arg == name)) {
        println!("\n{name}");
        run(&bench);
    }
    std::fs::remove_dir_all(&bench.scratch).unwrap();
}

/// `cargo` with these arguments, in a folder of the checkout. Returns what it printed.
fn cargo(folder: &str, args: &[&str]) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    let output = cargo.args(args).current_dir(checkout(folder)).env_remove("CARGO_TARGET_DIR").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
