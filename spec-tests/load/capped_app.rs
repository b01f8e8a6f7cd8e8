//! A provider in a process of its own, with the 256 file descriptors of a macOS app and a cap on memory.

use crate::support::*;
use ambient_context::Provider;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

/// Left to itself, glibc reserves 64 MiB of address space for each thread, until the cap leaves none,
/// and counts what a thread has cached as in use.
pub const GLIBC: &str = "export GLIBC_TUNABLES=glibc.malloc.arena_max=4:glibc.malloc.tcache_count=0";
const CAPS: &str = if cfg!(target_os = "linux") { "ulimit -n 256; ulimit -v 786432" } else { "ulimit -n 256" };
/// Four for each of our two pools and for tiny_http's, one that accepts for tiny_http, and the heartbeat.
const IDLE_THREADS: usize = 14;

/// What a process holds. Threads and memory are known only on Linux, and are 0 elsewhere.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Usage {
    pub descriptors: usize,
    pub threads: usize,
    /// Allocated and not freed. Unlike the resident size, it does not creep up as threads come and go.
    pub heap_kib: usize,
    pub peak_kib: usize,
}

impl Usage {
    pub fn now() -> Self {
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let field = |name| status.split_once(name).map_or("0", |(_, rest)| rest.split_whitespace().next().unwrap());
        let [threads, peak_kib] = ["Threads:", "VmHWM:"].map(|name| field(name).parse().unwrap());
        #[cfg(target_env = "gnu")]
        // SAFETY: it only reads the allocator's counts.
        let heap_kib = {
            let heap = unsafe { libc::mallinfo() };
            (heap.uordblks + heap.hblkhd) as usize >> 10
        };
        #[cfg(not(target_env = "gnu"))]
        let heap_kib = 0;
        Self { descriptors: fs::read_dir("/dev/fd").unwrap().count(), threads, heap_kib, peak_kib }
    }
}

pub struct CappedApp {
    pub child: Child,
    pub wire: Wire,
    pub folder: Scratch,
    /// Before the provider was started, and just after.
    off: Usage,
    started: Usage,
    slowest_read: Duration,
}

/// Runs `test` against such a provider, which must then stop cleanly. Returns its standard error.
pub fn with_capped_app(test: impl FnOnce(&mut CappedApp)) -> String {
    if is_again() {
        be_the_app();
        return String::new();
    }
    let folder = Scratch::new();
    let mut command = this_test_again(&format!("{CAPS}; {GLIBC}"));
    // Printing a backtrace loads about 35 MiB of symbols, which would count as the provider's.
    command.env("RUST_BACKTRACE", "0").env("AMBIENT_CONTEXT_DIR", &*folder);
    // With one thread, the harness prints no warning about a slow test.
    let child = Child::start(command.arg("--test-threads=1"));
    while child.line() != "running 1 test" {}
    let [off, started] = [(); 2].map(|()| serde_json::from_str(&child.line()).unwrap());
    let wire = Wire::to(&folder.join(&folder.files()[0]));
    let mut app = CappedApp { wire, child, folder, off, started, slowest_read: Duration::ZERO };
    test(&mut app);
    let (pid, ended) = (app.child.pid(), app.child.finish());
    assert!(ended.status.success() && private_folders(pid).is_empty(), "{ended:?}");
    ended.err
}

fn be_the_app() {
    let (gate, calls) = (Arc::new(RwLock::new(())), Arc::new(AtomicUsize::new(0)));
    let (passing, counting) = (gate.clone(), calls.clone());
    let current = move || {
        counting.fetch_add(1, SeqCst);
        drop(passing.read());
        counting.fetch_sub(1, SeqCst);
        Ok(notes())
    };
    let usage = || serde_json::to_string(&Usage::now()).unwrap();
    println!("{}", usage());
    let _provider = Provider::builder("Notes", "1.0").watch().start(current).unwrap();
    println!("{}", usage());

    let (mut blocked, mut files) = (Vec::new(), Vec::new());
    for order in std::io::stdin().lines().map(Result::unwrap) {
        match order.as_str() {
            "block" => blocked.push(gate.write()),
            "unblock" => blocked.clear(),
            "take every descriptor" => files.extend((0..256).map_while(|_| File::open("/dev/null").ok())),
            "free one" => drop(files.pop()),
            "free all" => files.clear(),
            "calls" => print!("{calls:?}"),
            "usage" => print!("{}", usage()),
            _ => panic!("unknown order"),
        }
        println!();
    }
}

impl CappedApp {
    /// Has the app do one of the things in [`be_the_app`].
    pub fn order(&mut self, order: &str) -> String {
        self.child.say(order);
        self.child.line()
    }

    /// How many calls of `current` are under way.
    pub fn calls(&mut self) -> usize {
        self.order("calls").parse().unwrap()
    }

    /// What the app holds. It must have grown by less than 40 MiB.
    #[track_caller]
    pub fn usage(&mut self) -> Usage {
        let now: Usage = serde_json::from_str(&self.order("usage")).unwrap();
        assert!(now.peak_kib < self.started.peak_kib + (40 << 10), "{now:?} from {:?}", self.started);
        now
    }

    /// A real host is answered.
    #[track_caller]
    pub fn assert_serving(&mut self) {
        let asked = Instant::now();
        let reading = host_in(&self.folder).read(self.child.pid()).unwrap();
        self.slowest_read = self.slowest_read.max(asked.elapsed());
        assert_eq!(selected(&reading), "The Moon causes two tides a day.");
    }

    #[track_caller]
    pub fn assert_descriptors_come_back(&mut self) {
        eventually("descriptors are given back", || self.usage().descriptors <= self.started.descriptors);
    }

    /// Its threads and descriptors are given back. `--nocapture` shows the figures.
    #[track_caller]
    pub fn assert_comes_to_rest(&mut self) {
        let (busy, most_threads) = (self.usage(), self.off.threads + IDLE_THREADS);
        self.assert_descriptors_come_back();
        eventually("threads are given back", || self.usage().threads <= most_threads);
        let (started, rest, slowest) = (self.started, self.usage(), self.slowest_read);
        println!("slowest read {slowest:?}\n  started {started:?}\n  busy    {busy:?}\n  at rest {rest:?}");
    }
}
