//! The door's connections to tiny_http. Each carries one request at a time, and is then used again.

use super::super::Responder;
use super::{PATIENCE, callers::Callers, engine::Engine, pool};
use std::io::{self, ErrorKind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::{fs, net::Shutdown, os::unix::net::UnixStream, time::Duration};

/// Each lane costs three file descriptors.
const MAX_LANES: usize = 16;
/// How many stay open. A host may be back before the lane of its last request is.
const SPARE: usize = 2;
/// How long a running tiny_http may take to accept a lane before it is given up for dead.
const ACCEPT: Duration = Duration::from_secs(1);

pub struct Lane {
    pub stream: UnixStream,
    /// An engine that has been replaced runs on until the requests in its lanes are over.
    engine: Arc<Engine>,
}

pub struct Lanes {
    responder: Arc<Responder>,
    callers: Arc<Callers>,
    state: Mutex<State>,
    returned: Condvar,
}

#[derive(Default)]
struct State {
    /// `None` once stopped.
    engine: Option<Arc<Engine>>,
    /// A lane is free when this is its only handle.
    lanes: Vec<Arc<Lane>>,
}

impl Lanes {
    pub fn start(responder: Arc<Responder>, callers: Arc<Callers>) -> io::Result<Self> {
        let state =
            State { engine: Some(Arc::new(Engine::start(responder.clone(), callers.clone())?)), lanes: Vec::new() };
        let lanes = Self { responder, callers, state: Mutex::new(state), returned: Condvar::new() };
        (0..SPARE).map(|_| lanes.take()).collect::<io::Result<Vec<_>>>()?;
        Ok(lanes)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a free lane. A tiny_http that does not answer is replaced.
    pub fn take(&self) -> io::Result<Arc<Lane>> {
        let all_taken = |state: &mut State| state.lanes.len() >= MAX_LANES && !state.lanes.iter().any(is_free);
        let waited = self.returned.wait_timeout_while(self.lock(), PATIENCE, all_taken);
        let (mut state, waited) = waited.unwrap_or_else(PoisonError::into_inner);
        if waited.timed_out() {
            return Err(ErrorKind::TimedOut.into());
        }
        let State { engine: Some(engine), lanes } = &mut *state else { return Err(ErrorKind::NotConnected.into()) };
        if let Some(lane) = lanes.iter().find(|lane| is_free(lane)) {
            return Ok(lane.clone());
        }
        // tiny_http panics if it runs out of descriptors halfway through accepting. A lane needs four
        // for a moment, and each of the door's waiting threads may take one meanwhile.
        drop((0..4 + pool::SPARE).map(|_| fs::File::open("/dev/null")).collect::<io::Result<Vec<_>>>()?);
        let stream = engine.connect(ACCEPT).or_else(|_| {
            *engine = Arc::new(Engine::start(self.responder.clone(), self.callers.clone())?);
            engine.connect(PATIENCE)
        })?;
        stream.set_read_timeout(Some(PATIENCE)).and(stream.set_write_timeout(Some(PATIENCE)))?;
        let lane = Arc::new(Lane { stream, engine: engine.clone() });
        lanes.push(lane.clone());
        Ok(lane)
    }

    /// Waits while a lane is being opened, so as not to take the descriptors that were counted for it.
    pub fn let_open(&self) {
        drop(self.lock());
    }

    pub fn give_back(&self, lane: Arc<Lane>, reusable: bool) {
        let mut state = self.lock();
        if !reusable || !state.engine.as_ref().is_some_and(|engine| Arc::ptr_eq(engine, &lane.engine)) {
            state.lanes.retain(|other| !Arc::ptr_eq(other, &lane));
        }
        drop(lane);
        // All of them, since one that fails to open a lane has none to give back.
        self.returned.notify_all();
    }

    /// Closes the free lanes but the spare ones.
    pub fn shrink(&self) {
        let mut spare = 0..SPARE;
        self.lock().lanes.retain(|lane| !is_free(lane) || spare.next().is_some());
    }

    pub fn stop(&self) {
        let State { engine, lanes } = std::mem::take(&mut *self.lock());
        lanes.iter().for_each(|lane| _ = lane.stream.shutdown(Shutdown::Both));
        self.returned.notify_all();
        drop((lanes, engine));
    }
}

fn is_free(lane: &Arc<Lane>) -> bool {
    Arc::strong_count(lane) == 1
}
