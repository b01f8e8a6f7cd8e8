//! Threads that grow on demand: each takes a job and sees it through, and one always waits for the next.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{io, thread};

/// How many threads wait when there is nothing to do.
pub const SPARE: usize = 4;

struct Pool<N> {
    next: N,
    waiting: AtomicUsize,
    stack: usize,
}

/// Runs the jobs that `next` waits for. A thread ends when it gets `None`.
pub fn start<J: FnOnce()>(stack: usize, next: impl Fn() -> Option<J> + Send + Sync + 'static) -> io::Result<()> {
    let pool = Arc::new(Pool { next, waiting: AtomicUsize::new(0), stack });
    (0..SPARE).try_for_each(|_| pool.grow())
}

impl<J: FnOnce(), N: Fn() -> Option<J> + Send + Sync + 'static> Pool<N> {
    fn grow(self: &Arc<Self>) -> io::Result<()> {
        let pool = self.clone();
        self.waiting.fetch_add(1, SeqCst);
        let spawned =
            thread::Builder::new().name("ambient-context".into()).stack_size(self.stack).spawn(|| pool.work());
        spawned.map(drop).inspect_err(|_| _ = self.waiting.fetch_sub(1, SeqCst))
    }

    fn work(self: Arc<Self>) {
        while let Some(job) = (self.next)() {
            if self.waiting.fetch_sub(1, SeqCst) == 1 {
                // If no thread can be had, the next job waits until one of ours is free.
                let _ = self.grow();
            }
            job();
            if self.waiting.try_update(SeqCst, SeqCst, |waiting| (waiting < SPARE).then_some(waiting + 1)).is_err() {
                break;
            }
        }
    }
}
