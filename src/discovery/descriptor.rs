//! The descriptor: what it holds, and step 3.

use super::app::{App, Process};
use super::ignored::Ignored;
use super::name::{Name, number};
use super::process::{is_gone, uninspectable};
use super::{profile, utc::utc, versioning};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::{fmt, time::SystemTime};

/// R8.23: the field that says whether the file's modification time is the time of the last use.
pub(super) const USED: &str = "used";

/// What a running provider says about itself (R8.2). It is a claim until steps 2 and 3 have checked it, so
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
    /// The modification time of the file that it was read from.
    #[serde(skip)]
    pub(super) modified: Option<SystemTime>,
}

/// An endpoint that has just passed step 3. Good for one connection.
pub struct Endpoint<'a> {
    /// Where to send requests.
    pub url: &'a str,
    /// The bearer token.
    pub token: &'a str,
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
            modified: None,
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

    /// Whether the app says when its user acts in it (R8.23).
    pub fn reports_use(&self) -> bool {
        self.extensions.get(USED).is_some_and(Value::is_boolean)
    }

    /// When the user had last acted in the app, at the moment that this descriptor was read.
    pub fn last_used(&self) -> Option<SystemTime> {
        self.modified.filter(|_| self.extensions.get(USED) == Some(&Value::Bool(true)))
    }

    /// How many whole seconds have passed since [`last_used`](Self::last_used).
    pub fn seconds_since_use(&self) -> Option<u64> {
        Some(self.last_used()?.elapsed().unwrap_or_default().as_secs())
    }

    pub(super) fn name(&self) -> Name {
        Name { app: self.answers_for(), helper: self.r#for.as_ref().map(|_| self.pid) }
    }

    /// Step 3. Call it before every connection: a port can change hands.
    pub fn check_endpoint(&self) -> Result<Endpoint<'_>, Ignored> {
        // R8.12
        let port = self.port().ok_or(Ignored::Endpoint)?;
        if self.token.is_empty() || !self.token.bytes().all(|b| b.is_ascii_graphic()) {
            return Err(Ignored::Token);
        }
        // R8.13
        let pid = self.pid;
        if profile::listens(pid, port).map_err(|error| uninspectable(pid, error))? {
            Ok(Endpoint { url: &self.endpoint, token: &self.token })
        } else if is_gone(pid) {
            Err(Ignored::Gone(pid))
        } else {
            Err(Ignored::NotListening { pid, port })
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

/// R9.5: it leaves the token out.
impl fmt::Debug for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut shown = f.debug_struct("Descriptor");
        shown.field("file", &self.name().to_string()).field("instance", &self.instance).finish_non_exhaustive()
    }
}
