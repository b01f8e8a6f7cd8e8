//! The names and shapes that both sides of appendix A put on the wire.

use crate::discovery::Descriptor;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::time::UNIX_EPOCH;

pub(super) const EXTENSION: &str = "rs.ambient-context/consent";
pub(super) const VERSION: &str = "1";
pub(super) const DESCRIPTOR_FIELD: &str = "consent";
pub(super) const TICKET_KEY: &str = "rs.ambient-context/ticket";
pub(super) const ENVELOPE_KEY: &str = "rs.ambient-context/context";
/// RA.26: when the host will stop waiting, in milliseconds since 1970.
pub(super) const DEADLINE_KEY: &str = "rs.ambient-context/deadline";

/// The time of day, as a deadline counts it. Both sides are on one machine, and so share this clock.
pub(super) fn milliseconds_since_1970() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

/// Where and when a piece of content comes from (A.4).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Envelope {
    /// Rises when the project, its document or the grants change. It never falls.
    pub context_generation: u64,
    /// The app's count of changes to the work.
    pub working_revision: u64,
    /// The app's name for the project.
    pub workspace_id: String,
    /// The document that is open in it.
    pub document: Option<String>,
}

/// Something that the app lets a session do (A.5).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operation {
    /// What to call it by.
    pub name: String,
    /// What it does, for a model.
    pub description: String,
    /// Whether it changes the work, and so runs only against an envelope that is still true.
    pub mutation: bool,
    /// A JSON Schema for its arguments.
    pub input_schema: Value,
}

impl Operation {
    /// An operation that leaves the work as it is.
    pub fn read(name: &str, description: &str) -> Self {
        let input_schema = json!({ "type": "object", "properties": {} });
        Self { name: name.into(), description: description.into(), mutation: false, input_schema }
    }

    /// An operation that changes the work.
    pub fn mutation(name: &str, description: &str) -> Self {
        Self { mutation: true, ..Self::read(name, description) }
    }

    /// Describes the arguments. Checking them is the app's job.
    #[must_use]
    pub fn input_schema(self, input_schema: Value) -> Self {
        Self { input_schema, ..self }
    }
}

/// One use of an [`Operation`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// The operation's name.
    pub operation: String,
    /// Its arguments.
    #[serde(default)]
    pub arguments: Map<String, Value>,
    /// From the envelope that the caller last saw. A mutation needs it.
    pub expected_context_generation: Option<u64>,
    /// From the same envelope. A mutation needs it.
    pub expected_working_revision: Option<u64>,
}

impl Descriptor {
    /// Whether this provider gives content only to sessions that its user has approved.
    pub fn asks_consent(&self) -> bool {
        self.extensions.contains_key(DESCRIPTOR_FIELD)
    }

    /// Whether it asks for consent and has no project open (RA.3).
    pub(crate) fn has_no_project(&self) -> bool {
        self.extensions.get(DESCRIPTOR_FIELD).is_some_and(|consent| consent["state"] == "no_project")
    }
}
