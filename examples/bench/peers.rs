//! Ours beside the peers in `spec-tests/interop/peers`.

use crate::client::Server;
use crate::measure::{ROUNDS, row, self_timed, timed};
use crate::{Bench, cargo, checkout, documents};
use ambient_context::{Element, Host};
use std::collections::BTreeSet;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const PEERS: &str = "spec-tests/interop/peers";

fn rmcp(program: &str) -> Command {
    cargo(PEERS, &["build", "--release", "--locked", "--examples"]);
    Command::new(checkout(PEERS).join("target/release/examples").join(program))
}

/// The TypeScript one runs only with Node.js 26 on the path, after `npm ci` in `spec-tests/interop`.
fn providers(bench: &Bench, root: &Element, mode: &str) -> Vec<(&'static str, Server)> {
    let mut all = vec![("ours", bench.ours(root, mode)), ("rmcp", bench.provider(rmcp("rmcp-provider"), root, mode))];
    let node = || {
        let mut node = Command::new("node");
        node.stderr(Stdio::null());
        node
    };
    let works = node().args(["-e", ""]).status().is_ok_and(|status| status.success());
    if works && checkout("spec-tests/interop/node_modules").exists() && mode != "built" {
        let mut script = node();
        script.arg(checkout(PEERS).join("provider.ts"));
        all.push(("TypeScript", bench.provider(script, root, mode)));
    }
    all
}

pub fn provider(bench: &Bench) {
    for mode in ["unchanged", "changed", "built"] {
        for (size, root) in documents::all() {
            let servers = providers(bench, &root, mode);
            row(&format!("{mode}, {size}"), servers.iter().map(|(name, server)| timed(name, || server.read())));
        }
    }
}

pub fn rate(bench: &Bench) {
    let per_second = |server: &Server| {
        let started = Instant::now();
        let client = || {
            let mut reads = 0;
            while started.elapsed() < Duration::from_millis(200) {
                server.read();
                reads += 1;
            }
            reads
        };
        let reads: usize =
            std::thread::scope(|scope| [(); 8].map(|()| scope.spawn(client)).map(|c| c.join().unwrap()).iter().sum());
        (reads as f64 / started.elapsed().as_secs_f64()) as usize
    };
    for (size, root) in documents::all().into_iter().take(4) {
        let servers = providers(bench, &root, "unchanged");
        let rounds = [(); ROUNDS].map(|()| servers.iter().map(|(_, server)| per_second(server)).collect::<Vec<_>>());
        let median = |n: usize| *rounds.each_ref().map(|round| round[n]).select_nth_unstable(ROUNDS / 2).1;
        print!("  {:44}  ours {}/s", format!("unchanged, {size}, 8 clients"), median(0));
        for (n, (name, _)) in servers.iter().enumerate().skip(1) {
            print!("  {name} {}/s = {:.2}x", median(n), median(0) as f64 / median(n) as f64);
        }
        println!();
    }
}

/// Both hosts read our provider, so the difference is theirs alone.
pub fn host(bench: &Bench) {
    for (size, root) in documents::all().into_iter().chain([("100,000", documents::tasks(100_000, 80))]) {
        let server = bench.ours(&root, "unchanged");
        let host = Host::in_folder(&bench.folder).timeout(Duration::from_secs(5));
        let mut peer = bench.start(rmcp("rmcp-host").args([&server.port.to_string(), &server.token]));
        let theirs = move || {
            peer.say("");
            Duration::from_nanos(peer.line().trim().parse().unwrap())
        };
        let contenders = [timed("ours", || host.read(server.pid()).unwrap()), self_timed("rmcp", theirs)];
        row(&format!("from pid to tree, {size}"), contenders);
    }
}

/// The smallest provider on each, built from nothing.
pub fn weight(bench: &Bench) {
    for (name, folder, target, file) in [
        ("ours", "", "--example=provider", "examples/provider"),
        ("rmcp", PEERS, "--example=rmcp-provider", "examples/rmcp-provider"),
    ] {
        let only = ["--no-default-features", "--features=provider", "--locked"];
        let tree = cargo(folder, &[&["tree", "--edges=no-dev", "--prefix=none"][..], &only].concat());
        let crates: BTreeSet<_> = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect();
        let (built, started) = (bench.scratch.join(name), Instant::now());
        let build = ["build", "--release", target, "--config=profile.release.strip=true", "--target-dir"];
        cargo(folder, &[&build[..], &[built.to_str().unwrap()], &only].concat());
        let (seconds, bytes) =
            (started.elapsed().as_secs(), built.join("release").join(file).metadata().unwrap().len());
        println!("  {name}: {} crates, {seconds} s to build, {:.2} MB stripped", crates.len(), bytes as f64 / 1e6);
    }
}
