//! The connections that wait for a response, so that tiny_http's worker can write it straight to one.
//! Copying it back through the door would double the time of a read.

use std::net::TcpStream;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub struct Client {
    pub stream: Arc<TcpStream>,
    /// The door closes the connection after this response.
    pub last: bool,
}

#[derive(Default)]
pub struct Clients(Mutex<(u64, Vec<(u64, Client)>)>);

impl Clients {
    fn lock(&self) -> MutexGuard<'_, (u64, Vec<(u64, Client)>)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the number that the request goes under.
    pub fn add(&self, client: Client) -> u64 {
        let (numbers, waiting) = &mut *self.lock();
        *numbers += 1;
        waiting.push((*numbers, client));
        *numbers
    }

    pub fn has(&self, number: u64) -> bool {
        self.lock().1.iter().any(|(known, _)| *known == number)
    }

    /// Whoever takes a client is the one to answer it: the worker, or the door when it gives up.
    pub fn take(&self, number: u64) -> Option<Client> {
        let (_, waiting) = &mut *self.lock();
        Some(waiting.swap_remove(waiting.iter().position(|(known, _)| *known == number)?).1)
    }
}
