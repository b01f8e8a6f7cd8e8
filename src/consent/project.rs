//! What an app implements: its open project, which carries its opening.

use super::shared::{Shared, unique};
use super::wire::{Call, Envelope, Operation};
use crate::{Source, SourceError};
use serde_json::Value;
use std::sync::Arc;

/// An app's open project. It is called only for a session that was approved for this very [`Opening`].
/// That check, the call and the envelope are one step, during which the app cannot change the project.
pub trait Project: Source + 'static {
    /// What [`Consent::open`](super::Consent::open) returned for this project.
    fn opening(&self) -> &Opening;

    /// Rises with each change to the work that should make a waiting mutation stale. An app with
    /// mutations needs this: if it stays 0, a mutation runs even after the work has changed.
    fn working_revision(&self) -> u64 {
        0
    }

    /// The document that is open.
    fn document(&self) -> Option<String> {
        None
    }

    /// What sessions may do besides reading (RA.19). It is called on the provider's threads.
    fn operations() -> Vec<Operation> {
        Vec::new()
    }

    /// Runs one of the operations. The revisions that the call expects have been checked. `session` stays
    /// the same when the app restarts, so the app can give a session its earlier work back (RA.14).
    ///
    /// The watches are told afterwards. An error reaches the host as `operation_failed`, unless it is a
    /// [`Refusal`](super::Refusal) with the reason `InvalidArguments`.
    fn call(&mut self, _session: &str, call: &Call) -> Result<Value, SourceError> {
        Err(format!("{} is declared, but the app does not handle it", call.operation).into())
    }
}

/// One opening of one project. Keep it inside the [`Project`]: that is how content says where it comes
/// from. Dropping it closes the project and ends its grants.
pub struct Opening {
    pub(super) id: u64,
    workspace_id: String,
    shared: Arc<Shared>,
}

impl Opening {
    pub(super) fn new(shared: Arc<Shared>, workspace_id: &str) -> Self {
        let id = unique();
        shared.update(|grants| grants.switch_project(Some(id)));
        Self { id, workspace_id: workspace_id.into(), shared }
    }

    /// Says that the answer may have changed, as [`Provider::changed`](crate::Provider::changed) does. Hosts
    /// can watch only if the provider's builder was told `.watch()`.
    pub fn changed(&self) {
        if let Some(provider) = &*self.shared.provider() {
            provider.changed();
        }
    }

    /// Says that the document's contents were swapped for others, as by a reload. Call it in the same step
    /// as the swap. The generation rises, and the grants stay.
    pub fn document_replaced(&self) {
        self.shared.update(|grants| grants.generation += 1);
    }
}

impl Drop for Opening {
    fn drop(&mut self) {
        self.shared.update(|grants| {
            if grants.opening == Some(self.id) {
                grants.switch_project(None);
            }
        });
    }
}

/// RA.18: where and when the project's content comes from, at this moment.
pub(super) fn envelope_of(project: &impl Project) -> Envelope {
    let opening = project.opening();
    let context_generation = opening.shared.grants().generation;
    Envelope {
        context_generation,
        working_revision: project.working_revision(),
        workspace_id: opening.workspace_id.clone(),
        document: project.document(),
    }
}
