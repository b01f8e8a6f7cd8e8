//! The door's connections to tiny_http. Each carries one request at a time, and is then used again.

use super::super::Responder;
use super::{PATIENCE, engine::Engine};
use std::io::{self, ErrorKind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::{fs, net::Shutdown, os::unix::net::UnixStream};

/// Each lane costs three file descriptors.
const MAX_LANES: usize = 16;

pub struct Lanes {
    responder: Arc<Responder>,
    state: Mutex<State>,
    returned: Condvar,
}

#[derive(Default)]
struct State {
    /// `None` once stopped.
    engine: Option<Engine>,
    /// A lane is free when this is its only handle.
    lanes: Vec<Arc<UnixStream>>,
}

impl Lanes {
    pub fn start(responder: Arc<Responder>) -> io::Result<Self> {
        let state = State { engine: Some(Engine::start(responder.clone())?), lanes: Vec::new() };
        let lanes = Self { responder, state: Mutex::new(state), returned: Condvar::new() };
        lanes.take()?;
        Ok(lanes)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a free lane. If tiny_http cannot be reached, it is started anew.
    pub fn take(&self) -> io::Result<Arc<UnixStream>> {
        let is_free = |lane: &Arc<UnixStream>| Arc::strong_count(lane) == 1;
        let all_taken = |state: &mut State| state.lanes.len() >= MAX_LANES && !state.lanes.iter().any(is_free);
        let mut state = self.returned.wait_while(self.lock(), all_taken).unwrap_or_else(PoisonError::into_inner);
        let State { engine: Some(engine), lanes } = &mut *state else { return Err(ErrorKind::NotConnected.into()) };
        if let Some(lane) = lanes.iter().find(|lane| is_free(lane)) {
            return Ok(lane.clone());
        }
        // tiny_http panics if it runs out of descriptors halfway through accepting.
        drop((0..8).map(|_| fs::File::open("/dev/null")).collect::<io::Result<Vec<_>>>()?);
        let lane = engine.connect().or_else(|_| {
            *engine = Engine::start(self.responder.clone())?;
            lanes.clear();
            engine.connect()
        })?;
        lane.set_read_timeout(Some(PATIENCE)).and(lane.set_write_timeout(Some(PATIENCE)))?;
        let lane = Arc::new(lane);
        lanes.push(lane.clone());
        Ok(lane)
    }

    pub fn give_back(&self, lane: Arc<UnixStream>, reusable: bool) {
        let mut state = self.lock();
        state.lanes.retain(|other| reusable || !Arc::ptr_eq(other, &lane));
        drop(lane);
        self.returned.notify_one();
    }

    /// Closes the free lanes but one.
    pub fn shrink(&self) {
        let mut free = 0;
        self.lock().lanes.retain(|lane| {
            free += usize::from(Arc::strong_count(lane) == 1);
            Arc::strong_count(lane) > 1 || free == 1
        });
    }

    pub fn stop(&self) {
        let State { engine, lanes } = std::mem::take(&mut *self.lock());
        lanes.iter().for_each(|lane| _ = lane.shutdown(Shutdown::Both));
        self.returned.notify_all();
        drop(engine);
    }
}
