//! The features that no peer has: through the library, the command and the bridge.

use crate::client::{HEADERS, READ, endpoint};
use crate::measure::{Contender, row, timed};
use crate::{Bench, app, cargo, checkout};
use ambient_context::consent::Access;
use ambient_context::{Answer, Host, Provider};
use serde_json::{Value, json};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

const LONG: Duration = Duration::from_secs(5);

fn program(args: &[&str]) -> Command {
    static BUILD: std::sync::Once = std::sync::Once::new();
    BUILD.call_once(|| drop(cargo("", &["build", "--release"])));
    let mut command = Command::new(checkout("target/release/ambient-context"));
    command.args(args);
    command
}

impl Bench {
    fn host(&self) -> Host {
        Host::in_folder(&self.folder).timeout(LONG)
    }
}

pub fn library(bench: &Bench) {
    let host = bench.host();
    for (size, root) in app::documents() {
        let answers = [Answer::new(root.clone()).unwrap(), Answer::new(root.clone().title("Changed")).unwrap()];
        let shown = Arc::new(Mutex::new(0));
        let (source, builder) = (shown.clone(), Provider::builder("Bench", "1").folder(&bench.folder).watch());
        let provider = builder.start(move || Ok(answers[*source.lock().unwrap()].clone())).unwrap();
        let bearer = format!("Bearer {}", endpoint(provider.descriptor_path()).1);
        let headers = [&HEADERS[..], &[("Authorization", &bearer)]].concat();
        let respond =
            || provider.responder().respond("POST", &headers, READ.as_bytes()).write_http(io::sink()).unwrap();
        let change = || *shown.lock().unwrap() ^= 1;
        row(&format!("responder, {size}"), [timed("unchanged", respond), timed("changed", || (change(), respond()))]);

        let mut watch = host.read(std::process::id()).unwrap().watch().unwrap();
        let (_, mut notice) = timed("", || (change(), provider.changed(), watch.next().unwrap().unwrap()));
        let after_the_gathering = move || (thread::sleep(Duration::from_millis(270)), notice()).1;
        let ours: Contender = ("ours", Box::new(after_the_gathering));
        row(&format!("from change to notice to tree, {size}"), [ours]);

        let (plain, gated) = (bench.ours(&root, "unchanged"), bench.ours(&root, "gated"));
        let access = Access::request(host.find(gated.pid()).unwrap(), "bench", "Bench").unwrap();
        let (grant, plain) = (access.wait(LONG).unwrap(), (host.find(plain.pid()).unwrap().remove(0), plain));
        row(
            &format!("read, {size}"),
            [timed("plain", || plain.0.read().unwrap()), timed("gated", || grant.read().unwrap())],
        );
        row(
            &format!("locate, {size}"),
            [timed("plain", || plain.0.locate("sel-1").unwrap()), timed("gated", || grant.locate("sel-1").unwrap())],
        );
    }
}

pub fn crowd(bench: &Bench) {
    let (server, host) = (bench.ours(&app::tree(10, 80), "unchanged"), bench.host());
    let read = || timed("ours", || host.read(server.pid()).unwrap());
    row("from pid to tree, 10, alone", [read()]);
    let stale: Vec<_> = (0..1000).map(|n| bench.folder.join(format!("crashed.{}.json", 5_000_000 + n))).collect();
    stale.iter().for_each(|file| fs::write(file, "{}").unwrap());
    let sockets: Vec<_> = (0..10_000).map_while(|_| std::net::TcpListener::bind("127.0.0.1:0").ok()).collect();
    assert_eq!(sockets.len(), 10_000, "this group needs `ulimit -n 11000`");
    row("with 1,000 stale files and 10,000 sockets", [read()]);
    stale.iter().for_each(|file| fs::remove_file(file).unwrap());
}

/// Memory after one read, and how often any thread wakes in 5 s. The count is for Linux only.
pub fn idle(bench: &Bench) {
    let (provider, mut bridge) = (bench.ours(&app::tree(10, 80), "gated"), bench.start(&mut program(&["mcp"])));
    let binding = binding(&bridge.call("request_access", json!({})));
    bridge.call("context_current", binding);
    for (name, child) in [("provider", &provider.child), ("bridge, holding a grant", &bridge)] {
        let wakes = || -> u64 {
            let threads = fs::read_dir(format!("/proc/{}/task", child.process.id())).into_iter().flatten().flatten();
            let statuses: String =
                threads.filter_map(|thread| fs::read_to_string(thread.path().join("status")).ok()).collect();
            statuses.lines().filter_map(|line| line.split_once("ctxt_switches:")?.1.trim().parse::<u64>().ok()).sum()
        };
        thread::sleep(Duration::from_millis(500));
        let before = wakes();
        thread::sleep(LONG);
        println!("  {name:44}  {:.1} MiB, {} wake-ups", child.resident_mib(), wakes().saturating_sub(before));
    }
}

pub fn command(bench: &Bench) {
    for (size, root) in app::documents() {
        let server = bench.ours(&root, "unchanged");
        let whole = |name, flags: &[&str]| {
            let mut read = program(&["read", "--pid", &server.pid().to_string()]);
            read.args(flags).env("AMBIENT_CONTEXT_DIR", &bench.folder).stdout(Stdio::null());
            timed(name, move || assert!(read.status().unwrap().success()))
        };
        row(&format!("the whole process of read, {size}"), [whole("--json", &["--json"]), whole("outline", &[])]);
    }
}

pub fn serve(bench: &Bench) {
    let (mut serve, host) = (bench.start(&mut program(&["serve"])), bench.host());
    serve.line();
    let mut updates = 0;
    let mut send = |serve: &mut crate::client::Child, root: &str, count| {
        let started = Instant::now();
        for _ in 0..count {
            updates += 1;
            let root = root.replacen("sel-1", &format!("sel-{updates}"), 1);
            serve.say(&format!(r#"{{"root":{root},"display":{{"title":"{updates}"}}}}"#));
        }
        let shown = || Some(host.read(std::process::id()).ok()?.display()?.title.clone());
        while shown() != Some(updates.to_string()) {}
        f64::from(count) / started.elapsed().as_secs_f64()
    };
    for ((size, root), count) in app::documents().into_iter().zip([50_000, 500, 50, 100]) {
        let root = serde_json::to_string(&root).unwrap();
        let (_, before) = (send(&mut serve, &root, count), serve.resident_mib());
        let rate = send(&mut serve, &root, count);
        let title = format!("{count} updates after as many, {size}");
        println!("  {title:44}  {rate:.0}/s, from {before:.1} to {:.1} MiB", serve.resident_mib());
    }
}

fn binding(reply: &str) -> Value {
    json!({ "binding": serde_json::from_str::<Value>(reply).unwrap()["result"]["structuredContent"]["binding"] })
}

pub fn bridge(bench: &Bench) {
    let start = || {
        let mut bridge = bench.start(&mut program(&["mcp"]));
        bridge.say(r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#);
        assert!(bridge.line().contains("request_access"));
        bridge
    };
    row("from start to the list of tools", [timed("ours", start)]);
    for (size, root) in app::documents() {
        let (app, mut bridge) = (bench.ours(&root, "gated"), start());
        let binding = binding(&bridge.call("request_access", json!({})));
        let access = Access::request(bench.host().find(app.pid()).unwrap(), "bench", "Bench").unwrap();
        let grant = access.wait(LONG).unwrap();
        let through = timed("bridge", || bridge.call("context_current", binding.clone()));
        row(&format!("gated read, {size}"), [timed("library", || grant.read().unwrap()), through]);
    }
}
