//! RC.8: `--ask`, which requests consent and gives the grant back at the end.

use crate::output::{Stop, warn};
use crate::system;
use ambient_context::consent::{Access, Refusal};
use ambient_context::rules::Remote;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Holds a request or its grant, and releases it when dropped or on a signal.
#[derive(Default)]
pub struct Asker(Arc<Mutex<Option<Arc<Access>>>>);

impl Asker {
    /// Waits for the user to approve in one of `apps`, and returns that one.
    pub fn ask(&self, apps: Vec<Remote>) -> Result<Remote, Stop> {
        let on_signal = Self(self.0.clone());
        system::on_signal(move |signal| {
            // The lock is kept until the exit, so that the main thread cannot exit first with another status.
            let access = on_signal.lock();
            if let Some(access) = &*access {
                access.release();
            }
            std::process::exit(128 + signal)
        })?;

        // A signal that comes while the prompt is being raised waits for this lock, and then withdraws it.
        let mut held = self.lock();
        let access =
            Arc::new(Access::request(apps, &Access::new_session()?, "the ambient-context command").map_err(refused)?);
        *held = Some(access.clone());
        drop(held);

        warn("waiting for you to approve the request in the app");
        Ok(access.wait(Duration::MAX).map_err(refused)?.remote().clone())
    }

    fn lock(&self) -> MutexGuard<'_, Option<Arc<Access>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Asker {
    fn drop(&mut self) {
        if let Some(access) = &*self.lock() {
            access.release();
        }
    }
}

fn refused(why: Refusal) -> Stop {
    Stop::NoContext(format!("no context: {why} ({})", serde_json::json!(why.reason)))
}
