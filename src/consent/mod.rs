//! Appendix A: the user approves each session, for one opening of one project (ADR 0014).
//!
//! An app keeps a [`Consent`] and implements [`Project`]; a host asks with [`Access`]. Nothing in
//! sections 4 to 10 knows of this module.

#[cfg(feature = "host")]
pub(crate) mod access;
#[cfg(feature = "provider")]
mod gate;
#[cfg(feature = "provider")]
mod grants;
mod lock;
mod refusal;
#[cfg(feature = "provider")]
mod switch;

#[cfg(feature = "host")]
pub use access::{Access, Grant};
pub use lock::ProjectLock;
pub use refusal::{Reason, Refusal};
#[cfg(feature = "provider")]
pub use {
    gate::Project,
    grants::Client,
    switch::{Consent, Event, Opening},
};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

const EXTENSION: &str = "rs.ambient-context/consent";
const VERSION: &str = "1";
const TICKET_KEY: &str = "rs.ambient-context/ticket";
const ENVELOPE_KEY: &str = "rs.ambient-context/context";
pub(crate) const DESCRIPTOR_FIELD: &str = "consent";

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

impl crate::discovery::Descriptor {
    /// Whether this provider gives content only to sessions that its user has approved.
    pub fn asks_consent(&self) -> bool {
        self.extensions.contains_key(DESCRIPTOR_FIELD)
    }
}
