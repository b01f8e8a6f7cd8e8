//! 7.7: a watch as a stream of events, and how many streams may be open.

use super::caller::Caller;
use super::names::{ACKNOWLEDGED, CURRENT, UPDATED};
use super::operations::Answer;
use super::operations::watch::{Watch, Watches};
use super::rpc::{Failure, Request, to_json};
use super::service::Service;
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::{thread, time::Duration};

const MAX_STREAMS: usize = 8;
/// R7.25 allows 15 s, but 5 s of silence make the official Python client hang up.
const KEEP_ALIVE: Duration = Duration::from_secs(3);

/// A provider's open streams, the oldest first.
#[derive(Default)]
pub(super) struct Streams(Mutex<Vec<Weak<Watcher>>>);

/// The host at the other end of one stream.
struct Watcher {
    service: Arc<dyn Service>,
    caller: Caller,
    /// The `_meta` of its request.
    meta: Value,
    /// Its stream is closed, or has had to make room for another.
    ended: AtomicBool,
}

impl Streams {
    /// Checks the request, and returns the events of its stream.
    pub fn open(
        &self,
        request: &Request,
        caller: &Caller,
        service: &Arc<dyn Service>,
        watches: &Arc<Watches>,
    ) -> Result<impl Iterator<Item = String> + Send + use<>, Failure> {
        // R7.23
        let asked = request.params["notifications"]["resourceSubscriptions"].as_array();
        if !asked.is_some_and(|uris| uris.iter().any(|uri| uri == CURRENT)) {
            return Err(Failure::new(Failure::INVALID_PARAMS, format!("a watch names {CURRENT}")));
        }
        service.may_watch(request.meta())?;

        let meta = request.meta().clone();
        let watcher = Arc::new(Watcher { service: service.clone(), caller: caller.clone(), meta, ended: false.into() });
        let watch = watches.open(|| watcher.look());
        self.add(&watcher, watches);
        // The app is asked on a thread of its own, so that the comments go on while the app is slow.
        let (notify, notices) = mpsc::sync_channel(0);
        let looking = watcher.clone();
        let thread = thread::Builder::new().name("ambient-watch".into());
        thread.spawn(move || looking.find_changes(watch, &notify)).map_err(Failure::internal)?;

        // R7.24: the acknowledgment comes first. R4.7: a notice carries nothing from the app.
        let agreed = json!({ "notifications": { "resourceSubscriptions": [CURRENT] } });
        let acknowledgment = notification(request, ACKNOWLEDGED, agreed);
        let notice = notification(request, UPDATED, json!({ "uri": CURRENT }));
        // R7.25: the request's result ends the stream.
        let end = event(request.reply(Tagged::new(request, json!({ "resultType": "complete" }))));

        let between = Events { watcher, watches: watches.clone(), notices, notice };
        Ok([acknowledgment].into_iter().chain(between).chain([end]))
    }

    /// R9.3: one stream over the limit ends one whose host has left, or else the oldest.
    fn add(&self, watcher: &Arc<Watcher>, watches: &Watches) {
        let mut streams = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut open: Vec<_> = streams.iter().filter_map(Weak::upgrade).collect();
        open.retain(|other| !other.ended.load(SeqCst));
        if open.len() == MAX_STREAMS {
            let abandoned = open.iter().position(|other| other.caller.is_gone());
            open.remove(abandoned.unwrap_or(0)).end(watches);
        }
        *streams = open.iter().chain([watcher]).map(Arc::downgrade).collect();
    }
}

impl Watcher {
    /// Sends on `notify` each time that a notice is due, until the watch is over.
    fn find_changes(&self, mut watch: Watch, notify: &SyncSender<()>) {
        loop {
            watch.wait_for_change();
            if self.is_over() {
                return;
            }
            let seen = self.look();
            // If the watch ended during the look, what was seen may be a refusal and not the app's state.
            if self.is_over() || (watch.needs_notice(seen) && notify.send(()).is_err()) {
                return;
            }
        }
    }

    fn end(&self, watches: &Watches) {
        self.ended.store(true, SeqCst);
        // This wakes its thread, so that it finds out.
        watches.changed();
    }

    fn look(&self) -> Option<Answer> {
        let (answer, _) = self.service.current(&self.caller, &self.meta).ok()?;
        Some(answer)
    }

    fn is_over(&self) -> bool {
        self.ended.load(SeqCst) || self.caller.is_gone() || self.service.may_watch(&self.meta).is_err()
    }
}

/// The events of a stream between its first and its last.
struct Events {
    watcher: Arc<Watcher>,
    watches: Arc<Watches>,
    notices: Receiver<()>,
    notice: String,
}

impl Iterator for Events {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        match self.notices.recv_timeout(KEEP_ALIVE) {
            Ok(()) => Some(self.notice.clone()),
            Err(RecvTimeoutError::Timeout) if !self.watcher.is_over() => Some(":\n\n".into()),
            Err(_) => None,
        }
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        self.watcher.end(&self.watches);
    }
}

/// Some fields, and the request's id as the subscription's (R7.24).
#[derive(Serialize)]
struct Tagged<'a> {
    _meta: Tag<'a>,
    #[serde(flatten)]
    fields: Value,
}

#[derive(Serialize)]
struct Tag<'a> {
    #[serde(rename = "io.modelcontextprotocol/subscriptionId")]
    id: Option<&'a RawValue>,
}

impl<'a> Tagged<'a> {
    fn new(request: &'a Request, fields: Value) -> Self {
        Self { _meta: Tag { id: request.id.as_deref() }, fields }
    }
}

fn notification(request: &Request, method: &str, params: Value) -> String {
    #[derive(Serialize)]
    struct Notification<'a> {
        jsonrpc: &'a str,
        method: &'a str,
        params: Tagged<'a>,
    }
    event(to_json(&Notification { jsonrpc: "2.0", method, params: Tagged::new(request, params) }))
}

fn event(message: String) -> String {
    format!("data: {message}\n\n")
}
