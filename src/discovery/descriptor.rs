//! The descriptor: what it holds, what its file is called, and step 3.

use super::{Ignored, is_gone, profile, utc::utc, versioning};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::{fmt, io, time::SystemTime};

/// What a running provider says about itself. It is a claim until steps 2 and 3 have checked it, so
/// the token can only be had from [`Descriptor::check_endpoint`].
#[derive(Clone, Serialize, Deserialize)]
pub struct Descriptor {
    /// The version that the provider speaks.
    pub protocol: String,
    /// The provider's own program.
    pub app: App,
    /// The provider's own process.
    pub pid: u32,
    /// The app that a helper answers for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#for: Option<Process>,
    /// This run of the provider.
    pub instance: String,
    endpoint: String,
    #[serde(skip_serializing)]
    token: String,
    /// When it started, in UTC.
    #[serde(default)]
    pub started: String,
    /// The fields that this version does not define.
    #[serde(flatten)]
    pub extensions: Map<String, Value>,
}

/// A program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct App {
    /// Its identifier on this platform (8.1).
    pub id: String,
    /// What it calls itself.
    #[serde(default)]
    pub name: String,
    /// Its own version.
    #[serde(default)]
    pub version: String,
}

/// A running app.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Process {
    /// Its identifier on this platform (8.1).
    pub id: String,
    /// Its process id.
    pub pid: u32,
}

/// An endpoint that has just passed step 3. Good for one connection.
pub struct Endpoint<'a> {
    /// Where to send requests.
    pub url: &'a str,
    /// The bearer token.
    pub token: &'a str,
}

impl Process {
    /// Asks the operating system. Providers and hosts both do, so they cannot disagree.
    pub fn of(pid: u32) -> Result<Self, Ignored> {
        // An id becomes part of a file name, and a bundle may claim any text as its id.
        let id = profile::app_id(pid).map_err(|error| uninspectable(pid, error))?.replace('/', "_");
        Ok(Self { id, pid })
    }
}

fn uninspectable(pid: u32, error: io::Error) -> Ignored {
    if is_gone(pid) { Ignored::Gone(pid) } else { Ignored::Uninspectable(pid, error) }
}

impl Descriptor {
    /// Describes this process, starting now.
    pub fn new(name: &str, version: &str, instance: &str, endpoint: &str, token: &str) -> Result<Self, Ignored> {
        let Process { id, pid } = Process::of(std::process::id())?;
        Ok(Self {
            protocol: versioning::PROTOCOL.into(),
            app: App { id, name: name.into(), version: version.into() },
            pid,
            r#for: None,
            instance: instance.into(),
            endpoint: endpoint.into(),
            token: token.into(),
            started: utc(SystemTime::now()),
            extensions: Map::new(),
        })
    }

    /// Reads the version first: another version's descriptor may have another shape.
    pub(super) fn from_json(json: Vec<u8>) -> Result<Self, Ignored> {
        let fields: Map<String, Value> = versioning::from_json(json).map_err(Ignored::Malformed)?;
        match fields.get("protocol").and_then(Value::as_str) {
            Some(version) if !versioning::supported(version) => {
                Err(Ignored::Version(version.chars().take(20).collect()))
            }
            _ => Self::deserialize(fields).map_err(|error| Ignored::Malformed(error.into())),
        }
    }

    /// The file's contents, which alone have the token.
    pub(super) fn to_json(&self) -> serde_json::Result<String> {
        #[derive(Serialize)]
        struct File<'a> {
            #[serde(flatten)]
            descriptor: &'a Descriptor,
            token: &'a str,
        }
        Ok(serde_json::to_string_pretty(&File { descriptor: self, token: &self.token })? + "\n")
    }

    /// The app whose context this provider gives: the one to name to the user.
    pub fn answers_for(&self) -> Process {
        self.r#for.clone().unwrap_or_else(|| Process { id: self.app.id.clone(), pid: self.pid })
    }

    pub(super) fn name(&self) -> Name {
        Name { app: self.answers_for(), helper: self.r#for.as_ref().map(|_| self.pid) }
    }

    /// Step 3 (R8.12, R8.13). Call it before every connection: a port can change hands.
    pub fn check_endpoint(&self) -> Result<Endpoint<'_>, Ignored> {
        let (pid, port) = (self.pid, self.port().ok_or(Ignored::Endpoint)?);
        if self.token.is_empty() || !self.token.bytes().all(|b| b.is_ascii_graphic()) {
            return Err(Ignored::Token);
        }
        match profile::listens(pid, port).map_err(|error| uninspectable(pid, error))? {
            true => Ok(Endpoint { url: &self.endpoint, token: &self.token }),
            false if is_gone(pid) => Err(Ignored::Gone(pid)),
            false => Err(Ignored::NotListening { pid, port }),
        }
    }

    fn port(&self) -> Option<u16> {
        let address = self.endpoint.strip_prefix("http://127.0.0.1:")?;
        let (port, path) = address.split_at(address.find('/')?);
        number(port).filter(|&port| port != 0 && Self::is_path(path))
    }

    /// Whether an endpoint may have this path (R7.2).
    pub(crate) fn is_path(path: &str) -> bool {
        path.starts_with('/') && path.bytes().all(|b| b.is_ascii_graphic() && b != b'?' && b != b'#')
    }
}

impl fmt::Debug for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut shown = f.debug_struct("Descriptor");
        shown.field("file", &self.name().to_string()).field("instance", &self.instance).finish_non_exhaustive()
    }
}

/// A descriptor's file name: `<app>.<pid>.json`, or a helper's `<app>.<pid>.for.<helper>.json`.
#[derive(PartialEq)]
pub(super) struct Name {
    pub app: Process,
    pub helper: Option<u32>,
}

impl Name {
    /// Reads from the right, since an app's id may itself hold dots and digits.
    pub fn parse(file_name: &str) -> Option<Self> {
        let process = |text: &str| {
            let (id, pid) = text.rsplit_once('.')?;
            Some(Process { id: id.into(), pid: number(pid)? })
        };
        let last = process(file_name.strip_suffix(".json")?)?;
        Some(match last.id.strip_suffix(".for").and_then(process) {
            Some(app) => Self { app, helper: Some(last.pid) },
            None => Self { app: last, helper: None },
        })
    }

    /// The process that wrote the file.
    pub fn provider(&self) -> u32 {
        self.helper.unwrap_or(self.app.pid)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Process { id, pid } = &self.app;
        match self.helper {
            Some(helper) => write!(f, "{id}.{pid}.for.{helper}.json"),
            None => write!(f, "{id}.{pid}.json"),
        }
    }
}

/// A number in its one plain spelling: no sign, no leading zero.
fn number<T: std::str::FromStr + ToString>(text: &str) -> Option<T> {
    text.parse().ok().filter(|number: &T| number.to_string() == text)
}
