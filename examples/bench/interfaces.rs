//! The features that no peer has: through the library, the command and the bridge.

use crate::measure::{row, self_timed, timed};
use crate::{Bench, cargo, checkout, documents};
use ambient_context::consent::Access;
use ambient_context::{Answer, Host, Provider};
use serde_json::{Value, json};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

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
    for (size, root) in documents::all() {
        let (plain, inbox) = (bench.ours(&root, "unchanged"), bench.ours(&root, "inbox"));
        row(&format!("serving, {size}"), [timed("source", || plain.read()), timed("inbox", || inbox.read())]);

        let make_answer = || {
            let (tree, started) = (root.clone(), Instant::now());
            let _answer = Answer::new(tree).unwrap();
            started.elapsed()
        };
        row(&format!("checking and encoding, {size}"), [self_timed("ours", make_answer)]);

        let answers = [Answer::new(root.clone()).unwrap(), Answer::new(root.clone().title("Changed")).unwrap()];
        let provider = Provider::builder("Bench", "1").folder(&bench.folder).start_snapshot().unwrap();
        provider.set(answers[0].clone());
        let mut watch = host.read(std::process::id()).unwrap().watch().unwrap();
        let mut changes = answers.iter().cycle().skip(1);
        let notice = || {
            // Notices are 250 ms apart at least, and that wait is not timed.
            thread::sleep(Duration::from_millis(270));
            let started = Instant::now();
            provider.set(changes.next().unwrap().clone());
            let _reading = watch.next().unwrap().unwrap();
            started.elapsed()
        };
        row(&format!("from change to notice to tree, {size}"), [self_timed("ours", notice)]);

        let gated = bench.ours(&root, "gated");
        let access = Access::request(host.find(gated.pid()).unwrap(), "bench", "Bench").unwrap();
        let (grant, plain) = (access.wait(LONG).unwrap(), host.find(plain.pid()).unwrap().remove(0));
        row(
            &format!("read, {size}"),
            [timed("plain", || plain.read().unwrap()), timed("gated", || grant.read().unwrap())],
        );
        row(
            &format!("locate, {size}"),
            [timed("plain", || plain.locate("sel-1").unwrap()), timed("gated", || grant.locate("sel-1").unwrap())],
        );
    }
}

pub fn crowd(bench: &Bench) {
    let (server, host) = (bench.ours(&documents::tasks(10, 80), "unchanged"), bench.host());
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
    let (provider, mut bridge) = (bench.ours(&documents::tasks(10, 80), "gated"), bench.start(&mut program(&["mcp"])));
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
    for (size, root) in documents::all() {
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
    for ((size, root), count) in documents::all().into_iter().zip([50_000, 1000, 200, 200, 200, 100, 200, 100]) {
        let root = serde_json::to_string(&root).unwrap();
        let (_, before) = (send(&mut serve, &root, count), serve.resident_mib());
        let rate = send(&mut serve, &root, count);
        let title = format!("{count} updates after as many, {size}");
        println!("  {title:44}  {:.3} ms each, from {before:.1} to {:.1} MiB", 1e3 / rate, serve.resident_mib());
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
    for (size, root) in documents::all().into_iter().chain([("100,000", documents::tasks(100_000, 80))]) {
        let (app, mut bridge) = (bench.ours(&root, "gated"), start());
        let binding = binding(&bridge.call("request_access", json!({})));
        let access = Access::request(bench.host().find(app.pid()).unwrap(), "bench", "Bench").unwrap();
        let grant = access.wait(LONG).unwrap();
        let through = timed("bridge", || bridge.call("context_current", binding.clone()));
        row(&format!("gated read, {size}"), [timed("library", || grant.read().unwrap()), through]);
    }
}

/// Reading the app that was used last, beside reading one that is named, with 20 apps running.
pub fn last_used(bench: &Bench) {
    let apps: Vec<_> = (0..20).map(|_| bench.ours(&documents::tasks(10, 80), "unchanged")).collect();
    let (pid, host) = (apps[19].pid(), bench.host());
    row("the library", [timed("by pid", || host.read(pid).unwrap()), timed("last", || host.read_last().unwrap())]);

    let whole = |name, args: &[&str]| {
        let mut read = program(args);
        read.env("AMBIENT_CONTEXT_DIR", &bench.folder).stdout(Stdio::null()).stderr(Stdio::null());
        timed(name, move || assert!(read.status().unwrap().success()))
    };
    row("the command", [whole("--pid", &["read", "--pid", &pid.to_string()]), whole("--last", &["read", "--last"])]);

    let [mut bound, mut unbound] = [(); 2].map(|()| bench.start(&mut program(&["mcp", "--allow", "Bench"])));
    let binding = binding(&bound.call("context_current", json!({})));
    let with_binding = timed("binding", || bound.call("context_current", binding.clone()));
    row("the bridge", [with_binding, timed("one call", || unbound.call("context_current", json!({})))]);

    let provider = Provider::builder("Bench", "1").folder(&bench.folder).start_snapshot().unwrap();
    row("reporting a use", [timed("ours", || provider.used())]);
}
