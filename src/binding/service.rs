//! What stands behind the responder. This is also the provider's whole interface for extensions.

use super::caller::Caller;
use super::elements::{Rule, TreeError};
use super::locations::Location;
use super::operations::{Answer, Source};
use super::rpc::{Failure, Object};
use serde_json::Value;

/// A result, and the fields to put in its `_meta`.
pub(crate) type Served<T> = Result<(T, Object), Failure>;

/// Answers the two reads. An app's [`Source`] is a service as it is. An extension implements this
/// itself, and can then refuse a request, use `_meta` in both directions, and add methods.
///
/// Each `meta` is the request's `_meta`. Whatever calls the app goes through [`Caller::enter_app`].
pub(crate) trait Service: Send + Sync {
    fn current(&self, caller: &Caller, meta: &Value) -> Served<Answer>;

    fn locate(&self, caller: &Caller, meta: &Value, id: &str) -> Served<Option<Location>>;

    /// Whether a watch may open, and stay open.
    fn may_watch(&self, _meta: &Value) -> Result<(), Failure> {
        Ok(())
    }

    /// Answers a method that the protocol does not have.
    fn other_method(&self, _caller: &Caller, _method: &str, _params: &Value) -> Served<Value> {
        // R7.16
        Err(Failure::unknown_method())
    }

    /// MCP extensions to declare beside the protocol's own.
    fn mcp_extensions(&self) -> Object {
        Object::new()
    }

    /// Fields to add to the descriptor. `Provider::set_descriptor_field` changes one later.
    fn descriptor_fields(&self) -> Object {
        Object::new()
    }
}

impl<S: Source + Send + Sync> Service for S {
    fn current(&self, caller: &Caller, _meta: &Value) -> Served<Answer> {
        Ok((caller.enter_app(|| answer_of(self))?, Object::new()))
    }

    fn locate(&self, caller: &Caller, _meta: &Value, id: &str) -> Served<Option<Location>> {
        Ok((caller.enter_app(|| Ok(Source::locate(self, id)))?, Object::new()))
    }
}

/// R7.18: if the app has no answer, the host is told why.
pub(crate) fn answer_of(source: &impl Source) -> Result<Answer, Failure> {
    source.current().map_err(|error| match error.downcast_ref::<TreeError>() {
        // R9.5: an id that is not well-formed may be any text of the user's, such as a file's name.
        Some(TreeError { rule: rule @ Rule::IdForm, .. }) => {
            Failure::internal(format!("an element breaks a rule: {rule}"))
        }
        _ => Failure::internal(error),
    })
}
