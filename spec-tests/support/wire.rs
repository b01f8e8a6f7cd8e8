//! An HTTP client with nothing between the test and the socket: the requests.

use super::{Incoming, PATIENCE, Reply, read_json};
use serde_json::{Value, json};
use std::io::{self, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::Path;
use std::time::{Duration, Instant};

pub const CURRENT: &str = "ambient://current";
pub const EXTENSION: &str = "io.github.ambientcontextprotocol/context";
pub const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
pub const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
pub const NOTICE: &str = "notifications/resources/updated";
pub const ROLES: [&str; 13] = [
    "Application",
    "Window",
    "Group",
    "List",
    "Table",
    "Row",
    "Cell",
    "Text",
    "Heading",
    "Link",
    "Image",
    "Page",
    "Document",
];

/// A modern request, with id 1.
pub fn request(method: &str, mut params: Value) -> Value {
    params["_meta"][VERSION] = "2026-07-28".into();
    params["_meta"][CAPABILITIES] = json!({});
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}

pub fn read_request(uri: &str) -> Value {
    request("resources/read", json!({ "uri": uri }))
}

pub fn watch_request() -> Value {
    request("subscriptions/listen", json!({ "notifications": { "resourceSubscriptions": [CURRENT] } }))
}

/// An older client's request, with id 1.
pub fn older_request(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}

pub fn initialize_request(revision: &str) -> Value {
    let client = json!({ "name": "Assistant", "version": "3" });
    older_request("initialize", json!({ "protocolVersion": revision, "capabilities": {}, "clientInfo": client }))
}

/// A provider, as its descriptor gives it.
#[derive(Clone)]
pub struct Wire {
    pub descriptor: Value,
    pub port: u16,
    pub path: String,
    pub token: String,
}

/// A request that is right until the test makes it wrong.
#[derive(Clone)]
pub struct Http {
    port: u16,
    pub line: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Wire {
    #[track_caller]
    pub fn to(file: &Path) -> Self {
        Self::of(read_json(file))
    }

    #[track_caller]
    pub fn of(descriptor: Value) -> Self {
        let address = descriptor["endpoint"].as_str().and_then(|url| url.strip_prefix("http://127.0.0.1:"));
        let address = address.expect("R8.12: the endpoint is on 127.0.0.1");
        let (port, path) = address.split_at(address.find('/').expect("R7.2: the endpoint has a path"));
        let token = descriptor["token"].as_str().expect("R8.2: the descriptor has a token").into();
        Self { port: port.parse().unwrap(), path: path.into(), token, descriptor }
    }

    /// The request that carries `message`, with the headers that its era calls for.
    pub fn http(&self, message: &Value) -> Http {
        let (params, line) = (&message["params"], format!("POST {} HTTP/1.1", self.path));
        let mut http = Http { port: self.port, line, headers: Vec::new(), body: Vec::new() }
            .header("Host", &format!("127.0.0.1:{}", self.port))
            .header("Authorization", &format!("Bearer {}", self.token))
            .header("Content-Type", "application/json")
            .header("Accept", "application/json, text/event-stream");
        if let Some(revision) = params["_meta"][VERSION].as_str() {
            http =
                http.header("MCP-Protocol-Version", revision).header("Mcp-Method", message["method"].as_str().unwrap());
            if let Some(name) = params["uri"].as_str().or(params["name"].as_str()) {
                http = http.header("Mcp-Name", name);
            }
        }
        http.body(message.to_string())
    }

    /// A read of `current` with nothing wrong.
    pub fn good_read(&self) -> Http {
        self.http(&read_request(CURRENT))
    }

    /// A read of `current` whose headers are right, and whose `_meta` is this.
    pub fn read_with_meta(&self, meta: Value) -> Http {
        let mut message = read_request(CURRENT);
        let http = self.http(&message);
        message["params"]["_meta"] = meta;
        http.body(message.to_string())
    }

    #[track_caller]
    pub fn send(&self, message: &Value) -> Reply {
        self.http(message).send()
    }

    /// The result of a modern request.
    #[track_caller]
    pub fn result(&self, method: &str, params: Value) -> Value {
        self.send(&request(method, params)).result()
    }

    /// The JSON in a resource's text.
    #[track_caller]
    pub fn read(&self, uri: &str) -> Value {
        serde_json::from_str(self.send(&read_request(uri)).result()["contents"][0]["text"].as_str().unwrap()).unwrap()
    }

    /// A watch whose acknowledgment has come.
    #[track_caller]
    pub fn watch(&self) -> Incoming {
        let mut stream = self.http(&watch_request()).open();
        assert_eq!(stream.event().unwrap()["method"], "notifications/subscriptions/acknowledged");
        stream
    }

    pub fn connect(&self) -> TcpStream {
        connect(self.port, PATIENCE).unwrap()
    }

    /// A new connection on which `bytes` have been sent, or as many as the provider took.
    pub fn send_bytes(&self, bytes: impl AsRef<[u8]>) -> TcpStream {
        let mut connection = self.connect();
        let _ = connection.write_all(bytes.as_ref());
        connection
    }
}

fn connect(port: u16, limit: Duration) -> io::Result<TcpStream> {
    let stream = TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, port).into(), limit)?;
    stream.set_read_timeout(Some(limit))?;
    stream.set_write_timeout(Some(limit))?;
    Ok(stream)
}

impl Http {
    /// Sets a header, in place of any of that name.
    pub fn header(self, name: &str, value: &str) -> Self {
        let mut http = self.without(name);
        http.headers.push((name.into(), value.into()));
        http
    }

    pub fn without(mut self, name: &str) -> Self {
        self.headers.retain(|(other, _)| !other.eq_ignore_ascii_case(name));
        self
    }

    pub fn method(self, method: &str) -> Self {
        Self { line: self.line.replacen("POST", method, 1), ..self }
    }

    /// Sets the body, and its length.
    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        let body = body.into();
        let http = self.header("Content-Length", &body.len().to_string());
        Self { body, ..http }
    }

    /// Adds spaces to the body, up to this length.
    pub fn padded_to(self, length: usize) -> Self {
        let spaces = vec![b' '; length - self.body.len()];
        let body = [&self.body[..], &spaces].concat();
        self.body(body)
    }

    /// Sends the body in chunks of this size.
    pub fn in_chunks(self, size: usize) -> Self {
        let chunk = |piece: &[u8]| [format!("{:x}\r\n", piece.len()).as_bytes(), piece, b"\r\n"].concat();
        let chunks: Vec<_> = self.body.chunks(size).chain([&b""[..]]).map(chunk).collect();
        self.body(chunks.concat()).without("Content-Length").header("Transfer-Encoding", "chunked")
    }

    pub fn bytes(&self) -> Vec<u8> {
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        [format!("{}\r\n{headers}\r\n", self.line).as_bytes(), &self.body].concat()
    }

    /// Sends it on a new connection, and reads the response's head. `limit` covers the body too.
    pub fn open_within(&self, limit: Duration) -> io::Result<Incoming> {
        let deadline = Instant::now() + limit;
        Incoming::start(self.write(limit)?, Some(deadline))
    }

    /// The same for a test, which gives each read from the socket its own time.
    #[track_caller]
    pub fn open(&self) -> Incoming {
        Incoming::on(self.write(PATIENCE).unwrap())
    }

    /// A server may refuse before it has read everything, and then close or stop reading. So a write
    /// that fails is no error, and one that the socket's buffer may not hold gets a thread.
    fn write(&self, limit: Duration) -> io::Result<BufReader<TcpStream>> {
        let (mut stream, bytes) = (connect(self.port, limit)?, self.bytes());
        if bytes.len() < 16 << 10 {
            let _ = stream.write_all(&bytes);
        } else {
            let mut stream = stream.try_clone()?;
            std::thread::spawn(move || stream.write_all(&bytes));
        }
        Ok(BufReader::new(stream))
    }

    #[track_caller]
    pub fn send(&self) -> Reply {
        self.open().finish().0
    }
}

/// An element on the wire and all inside it, each before its children.
pub fn all_elements(element: &Value) -> Vec<&Value> {
    let inside = element["children"].as_array().into_iter().flatten().flat_map(all_elements);
    [element].into_iter().chain(inside).collect()
}
