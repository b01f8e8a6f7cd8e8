//! Threads on demand. One waits for the next job, and then does it while another takes its place.

use super::slots::Slots;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError};
use std::{io, thread, time::Duration};

/// How many threads stay when there is nothing to do.
const SPARE: usize = 4;

/// A handle on running threads. They end when their source of jobs does.
pub struct Pool {
    /// Its one slot is taken for as long as the source exists.
    has_source: Arc<Slots>,
}

struct Threads<S, H> {
    source: Mutex<Option<S>>,
    handle: H,
    idle: AtomicUsize,
}

impl Pool {
    /// Calls `handle` with each job that `next_job` waits for, until that returns `None`.
    pub fn start<J>(
        next_job: impl FnMut() -> Option<J> + Send + 'static,
        handle: impl Fn(J) + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let has_source = Slots::new(1);
        let mut source = (next_job, has_source.take(Duration::ZERO));
        let source = Mutex::new(Some(move || {
            let (next_job, _slot) = &mut source;
            next_job()
        }));
        let threads = Arc::new(Threads { source, handle, idle: AtomicUsize::new(0) });
        threads.add()?;
        for _ in 1..SPARE {
            let _ = threads.add();
        }
        Ok(Self { has_source })
    }

    /// Waits until `next_job` has returned `None` and has been dropped, for a moment at most.
    pub fn wait_for_end(&self) {
        self.has_source.wait_until_all_free(Duration::from_millis(200));
    }
}

impl<J, S: FnMut() -> Option<J> + Send + 'static, H: Fn(J) + Send + Sync + 'static> Threads<S, H> {
    fn add(self: &Arc<Self>) -> io::Result<()> {
        let threads = self.clone();
        self.idle.fetch_add(1, SeqCst);
        if let Err(error) = thread::Builder::new().name("ambient-context".into()).spawn(|| threads.work()) {
            self.idle.fetch_sub(1, SeqCst);
            return Err(error);
        }
        Ok(())
    }

    fn work(self: Arc<Self>) {
        while let Some(job) = self.next_job() {
            if self.idle.fetch_sub(1, SeqCst) == 1 {
                // If no thread can be had, the next job waits until one of ours is free.
                let _ = self.add();
            }
            (self.handle)(job);
            let stays = self.idle.try_update(SeqCst, SeqCst, |idle| (idle < SPARE).then_some(idle + 1)).is_ok();
            if !stays {
                break;
            }
        }
    }

    fn next_job(&self) -> Option<J> {
        let mut source = self.source.lock().unwrap_or_else(PoisonError::into_inner);
        let job = source.as_mut()?();
        if job.is_none() {
            *source = None;
        }
        job
    }
}
