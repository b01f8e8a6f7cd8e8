//! Threads on demand. One waits for the next job, and then does it while another takes its place.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError};
use std::{io, thread};

/// How many threads stay when there is nothing to do.
const MAX_IDLE: usize = 4;

/// Waits for the next job. `None` means that there will be no more.
type Source<Job> = Box<dyn FnMut() -> Option<Job> + Send>;

pub struct Pool<Job> {
    /// The thread that waits for a job holds the lock. `None` once there are no more jobs.
    source: Mutex<Option<Source<Job>>>,
    handle: Box<dyn Fn(Job) + Send + Sync>,
    idle: AtomicUsize,
}

impl<Job: 'static> Pool<Job> {
    /// Calls `handle` with each job from `source`.
    pub fn start(source: Source<Job>, handle: impl Fn(Job) + Send + Sync + 'static) -> io::Result<Arc<Self>> {
        let pool = Arc::new(Self { source: Mutex::new(Some(source)), handle: Box::new(handle), idle: 0.into() });
        pool.add_thread()?;
        Ok(pool)
    }

    /// Drops the source, which the caller must wake first. Each thread ends when its job is done.
    pub fn stop(&self) {
        *self.source.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }

    fn add_thread(self: &Arc<Self>) -> io::Result<()> {
        let pool = self.clone();
        thread::Builder::new().name("ambient-context".into()).spawn(|| pool.work())?;
        Ok(())
    }

    fn work(self: Arc<Self>) {
        // The thread joins the idle ones, or ends if there are enough of those.
        while self.idle.try_update(SeqCst, SeqCst, |idle| (idle < MAX_IDLE).then_some(idle + 1)).is_ok() {
            let Some(job) = self.next_job() else { return };
            let was_last_idle = self.idle.fetch_sub(1, SeqCst) == 1;
            if was_last_idle {
                // If no thread can be had, the next job waits until one of ours is free.
                let _ = self.add_thread();
            }
            (self.handle)(job);
        }
    }

    fn next_job(&self) -> Option<Job> {
        let mut source = self.source.lock().unwrap_or_else(PoisonError::into_inner);
        let job = source.as_mut()?();
        if job.is_none() {
            *source = None;
        }
        job
    }
}
