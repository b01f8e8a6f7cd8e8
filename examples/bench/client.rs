//! The load client, and the child processes that it is pointed at.

use crate::Bench;
use ambient_context::Element;
use serde_json::{Value, json};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{ChildStdout, Command, Stdio};

const READ: &str = r#"{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"ambient://current","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}"#;
const HEADERS: [(&str, &str); 5] = [
    ("Content-Type", "application/json"),
    ("Accept", "application/json, text/event-stream"),
    ("MCP-Protocol-Version", "2026-07-28"),
    ("Mcp-Method", "resources/read"),
    ("Mcp-Name", "ambient://current"),
];

/// The port and the token in a descriptor.
pub fn endpoint(descriptor: &Path) -> (u16, String) {
    let descriptor: Value = serde_json::from_slice(&std::fs::read(descriptor).unwrap()).unwrap();
    let port = descriptor["endpoint"].as_str().unwrap().rsplit([':', '/']).nth(1).unwrap();
    (port.parse().unwrap(), descriptor["token"].as_str().unwrap().into())
}

/// A child that is talked to in lines.
pub struct Child {
    pub process: std::process::Child,
    output: BufReader<ChildStdout>,
}

impl Bench {
    pub fn start(&self, command: &mut Command) -> Child {
        command.env("AMBIENT_CONTEXT_DIR", &self.folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        Child { output: BufReader::new(process.stdout.take().unwrap()), process }
    }

    /// Starts a provider of `root`. They all take a file and a mode, and print a port and a token.
    pub fn provider(&self, mut command: Command, root: &Element, mode: &str) -> Server {
        let (file, root) = (self.scratch.join("answer.json"), serde_json::to_string(root).unwrap());
        std::fs::write(&file, format!(r#"{{"protocol":"0.2.4","instance":"5f0c1e9a7b3d2c48","root":{root}}}"#))
            .unwrap();
        let mut child = self.start(command.arg(file).arg(mode));
        let line = child.line();
        let (port, token) = line.trim().split_once(' ').expect("a port and a token");
        let headers: String = HEADERS.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let request = format!(
            "POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nAuthorization: Bearer {token}\r\n{headers}\
             Content-Length: {}\r\n\r\n{READ}",
            READ.len()
        );
        Server { child, port: port.parse().unwrap(), token: token.into(), request, at_least: root.len() as u64 }
    }

    pub fn ours(&self, root: &Element, mode: &str) -> Server {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.arg(crate::app::ROLE);
        self.provider(command, root, mode)
    }
}

impl Child {
    pub fn say(&mut self, line: &str) {
        self.process.stdin.as_mut().unwrap().write_all([line, "\n"].concat().as_bytes()).unwrap();
    }

    pub fn line(&mut self) -> String {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line
    }

    /// Calls one of the bridge's tools.
    pub fn call(&mut self, name: &str, arguments: Value) -> String {
        let params = json!({ "name": name, "arguments": arguments });
        self.say(&json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }).to_string());
        let reply = self.line();
        assert!(!reply.contains(r#""isError":true"#), "{reply}");
        reply
    }

    pub fn resident_mib(&self) -> f64 {
        let ps = Command::new("ps").args(["-o", "rss=", "-p", &self.process.id().to_string()]).output().unwrap();
        String::from_utf8(ps.stdout).unwrap().trim().parse::<f64>().unwrap() / 1024.0
    }
}

impl Drop for Child {
    /// Ours clean up at the end of their input. The peers have nothing to clean up.
    fn drop(&mut self) {
        self.process.stdin = None;
        std::thread::sleep(std::time::Duration::from_millis(30));
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

pub struct Server {
    pub child: Child,
    pub port: u16,
    pub token: String,
    request: String,
    at_least: u64,
}

impl Server {
    pub fn pid(&self) -> u32 {
        self.child.process.id()
    }

    /// One read on a new connection, to the last byte of its body, which is not parsed.
    pub fn read(&self) {
        let stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_nodelay(true).unwrap();
        let connection = &mut BufReader::with_capacity(120 << 10, stream);
        connection.get_mut().write_all(self.request.as_bytes()).unwrap();
        let head: Vec<_> = connection.lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let declared = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
        let mut received = 0;
        loop {
            let chunk = || u64::from_str_radix(&connection.lines().next().unwrap().unwrap(), 16).unwrap() + 2;
            let length = declared.unwrap_or_else(chunk);
            received += io::copy(&mut connection.take(length), &mut io::sink()).unwrap();
            if declared.is_some() || length == 2 {
                break;
            }
        }
        assert!(head[0].contains(" 200 ") && received > self.at_least, "{head:?}");
    }
}
