//! A provider that says whatever a test tells it to, for testing hosts.

use super::{Head, Scratch, example, host_in, read_head};
use ambient_context::{NoContext, Reading, discovery::Process};
use serde_json::{Value, json};
use std::io::{BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

/// A mock reads nothing of a body that is longer.
pub const MAX_BODY: u64 = 1 << 20;

/// A request that a mock received.
#[derive(Clone, Debug)]
pub struct Received {
    pub head: Head,
    pub json: Value,
}

impl Received {
    /// The response in which `text` is the resource that was read.
    pub fn contents(&self, text: impl ToString) -> Value {
        let entry =
            json!({ "uri": self.json["params"]["uri"], "mimeType": "application/json", "text": text.to_string() });
        json!({ "jsonrpc": "2.0", "id": self.json["id"], "result": { "contents": [entry] } })
    }
}

/// Writes a JSON response.
pub fn respond(mut to: &TcpStream, status: u16, body: impl ToString) {
    let body = body.to_string();
    let head =
        format!("HTTP/1.1 {status} X\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n", body.len());
    let _ = to.write_all((head + &body).as_bytes());
}

/// A listener in this process, and SPEC.md's example descriptor made true of it.
pub struct Mock {
    pub folder: Scratch,
    pub descriptor: Value,
    pub port: u16,
    received: Arc<Mutex<Vec<Received>>>,
    stopped: Arc<AtomicBool>,
}

impl Mock {
    /// `handle` runs on a thread for each connection, which is closed when it returns.
    pub fn start(handle: impl Fn(&Received, &TcpStream) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, us) = (listener.local_addr().unwrap().port(), Process::of(std::process::id()).unwrap());
        let mut descriptor = example("descriptor");
        (descriptor["app"]["id"], descriptor["pid"]) = (us.id.into(), us.pid.into());
        descriptor["endpoint"] = format!("http://127.0.0.1:{port}/mcp").into();
        let mock = Self { folder: Scratch::new(), descriptor, port, received: Arc::default(), stopped: Arc::default() };
        mock.publish(|_| {});

        let (handle, received, stopped) = (Arc::new(handle), mock.received.clone(), mock.stopped.clone());
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !stopped.load(SeqCst)) {
                let (handle, received) = (handle.clone(), received.clone());
                thread::spawn(move || {
                    let mut from = BufReader::new(&stream);
                    let head = read_head(&mut from)?;
                    let mut body = Vec::new();
                    let length = Some(head.length()).filter(|&length| length <= MAX_BODY);
                    from.take(length.unwrap_or(0)).read_to_end(&mut body).ok()?;
                    let request = Received { head, json: serde_json::from_slice(&body).unwrap_or_default() };
                    received.lock().unwrap().push(request.clone());
                    handle(&request, &stream);
                    Some(())
                });
            }
        });
        mock
    }

    /// One that gives `text` for every read.
    pub fn answering(text: impl ToString) -> Self {
        let text = text.to_string();
        Self::start(move |request, stream| respond(stream, 200, request.contents(&text)))
    }

    /// The name of this process's own descriptor.
    pub fn file_name(&self) -> String {
        format!("{}.{}.json", self.descriptor["app"]["id"].as_str().unwrap(), self.descriptor["pid"])
    }

    /// Writes the descriptor again, with a change.
    pub fn publish(&self, change: impl FnOnce(&mut Value)) -> std::path::PathBuf {
        let mut descriptor = self.descriptor.clone();
        change(&mut descriptor);
        self.folder.write(&self.file_name(), descriptor.to_string())
    }

    /// What our host makes of it.
    pub fn read(&self) -> Result<Reading, NoContext> {
        host_in(&self.folder).read(std::process::id())
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.stopped.store(true, SeqCst);
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}
