//! An HTTP client with nothing between the test and the socket.

use super::{PATIENCE, read_json};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;

pub const CURRENT: &str = "ambient://current";

/// A modern request, with id 1.
pub fn request(method: &str, mut params: Value) -> Value {
    params["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
    params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}

pub fn read_request(uri: &str) -> Value {
    request("resources/read", json!({ "uri": uri }))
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
        let descriptor = read_json(file);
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
        if let Some(revision) = params["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str() {
            http =
                http.header("MCP-Protocol-Version", revision).header("Mcp-Method", message["method"].as_str().unwrap());
            if let Some(name) = params["uri"].as_str().or(params["name"].as_str()) {
                http = http.header("Mcp-Name", name);
            }
        }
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
        let filter = json!({ "notifications": { "resourceSubscriptions": [CURRENT] } });
        let mut stream = self.http(&request("subscriptions/listen", filter)).open();
        assert_eq!(stream.event().unwrap()["method"], "notifications/subscriptions/acknowledged");
        stream
    }

    pub fn connect(&self) -> TcpStream {
        connect(self.port)
    }
}

fn connect(port: u16) -> TcpStream {
    let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).and(stream.set_write_timeout(Some(PATIENCE))).unwrap();
    stream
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

    pub fn bytes(&self) -> Vec<u8> {
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        [format!("{}\r\n{headers}\r\n", self.line).as_bytes(), &self.body].concat()
    }

    /// Sends it on a new connection, and reads the response's head.
    #[track_caller]
    pub fn open(&self) -> Incoming {
        let mut stream = connect(self.port);
        // A server may refuse, and close, before it has read everything.
        let _ = stream.write_all(&self.bytes());
        Incoming::on(BufReader::new(stream))
    }

    #[track_caller]
    pub fn send(&self) -> Reply {
        self.open().finish().0
    }
}

/// A message's first line and headers, or `None` if the connection has ended.
pub fn read_head(from: &mut impl BufRead) -> Option<Head> {
    let mut lines = from.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let line = lines.next()?;
    let header =
        |line: String| line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()));
    Some(Head { line, headers: lines.filter_map(header).collect() })
}

#[derive(Clone, Debug)]
pub struct Head {
    pub line: String,
    /// The names are in lower case.
    pub headers: Vec<(String, String)>,
}

impl Head {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }
}

/// A response whose body is still to come.
pub struct Incoming {
    pub status: u16,
    pub head: Head,
    pub connection: BufReader<TcpStream>,
    unread: Vec<u8>,
    ended: bool,
}

impl Incoming {
    #[track_caller]
    pub fn on(mut connection: BufReader<TcpStream>) -> Self {
        let head = read_head(&mut connection).expect("a response");
        let status = head.line.split(' ').nth(1).unwrap().parse().unwrap();
        Self { status, head, connection, unread: Vec::new(), ended: false }
    }

    /// Takes in the next piece of the body, however it is framed.
    fn more(&mut self) {
        let from = &mut self.connection;
        let length = if self.head.header("Transfer-Encoding").is_some() {
            let size = from.lines().map(Result::unwrap).find(|line| !line.is_empty());
            let length = size.map_or(0, |size| usize::from_str_radix(&size, 16).unwrap());
            self.ended = length == 0;
            length
        } else if let Some(length) = self.head.header("Content-Length") {
            self.ended = true;
            length.parse().unwrap()
        } else {
            let length = from.fill_buf().unwrap().len();
            self.ended = length == 0;
            length
        };
        assert_eq!(from.take(length as u64).read_to_end(&mut self.unread).unwrap(), length, "the body is cut short");
    }

    /// The stream's next line, or `None` at its end.
    pub fn line(&mut self) -> Option<String> {
        while !self.unread.contains(&b'\n') && !self.ended {
            self.more();
        }
        let end = self.unread.iter().position(|&byte| byte == b'\n')?;
        Some(String::from_utf8(self.unread.drain(..=end).collect()).unwrap().trim_end().into())
    }

    /// The stream's next message, or `None` at its end.
    #[track_caller]
    pub fn event(&mut self) -> Option<Value> {
        let started = std::time::Instant::now();
        loop {
            if let Some(data) = self.line()?.strip_prefix("data:") {
                return Some(serde_json::from_str(data).unwrap());
            }
            assert!(started.elapsed() < PATIENCE, "no event came");
        }
    }

    /// The whole response, and the connection for the next request.
    pub fn finish(mut self) -> (Reply, BufReader<TcpStream>) {
        while !self.ended {
            self.more();
        }
        (Reply { status: self.status, head: self.head, body: String::from_utf8(self.unread).unwrap() }, self.connection)
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub head: Head,
    pub body: String,
}

impl Reply {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("expected JSON, got {self:?}"))
    }

    #[track_caller]
    pub fn result(&self) -> Value {
        let result = self.json()["result"].take();
        assert!(self.status == 200 && result.is_object(), "expected a result, got {self:?}");
        result
    }

    /// The HTTP status and the JSON-RPC code.
    #[track_caller]
    pub fn error(&self) -> (u16, i64) {
        (
            self.status,
            self.json()["error"]["code"].as_i64().unwrap_or_else(|| panic!("expected an error, got {self:?}")),
        )
    }
}

/// An element on the wire and all inside it, each before its children.
pub fn all_elements(element: &Value) -> Vec<&Value> {
    let inside = element["children"].as_array().into_iter().flatten().flat_map(all_elements);
    [element].into_iter().chain(inside).collect()
}
