//! What the responder asks: an app's source, or an extension that stands in front of one.

use super::rpc::{Failure, Object};
use crate::locations::Location;
use crate::operations::{Answer, Source, SourceError};
use serde_json::Value;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A result, and what to put in its `_meta`.
pub(crate) type Served<T> = Result<(T, Object), Failure>;

/// Each `meta` is a request's `_meta`.
pub(crate) trait Service: Send + Sync {
    fn current(&self, meta: &Value) -> Served<Answer>;

    fn locate(&self, meta: &Value, id: &str) -> Served<Option<Location>>;

    /// Whether a watch may open, and stay open.
    fn admit(&self, _meta: &Value) -> Result<(), Failure> {
        Ok(())
    }

    /// MCP extensions to declare beside the protocol's own.
    fn extensions(&self) -> Object {
        Object::new()
    }

    /// A method that the protocol does not have.
    fn call(&self, _method: &str, _params: &Value) -> Result<Value, Failure> {
        Err(Failure::unknown_method())
    }
}

impl<S: Source + Send + Sync> Service for S {
    fn current(&self, _meta: &Value) -> Served<Answer> {
        Ok((ask_app(|| Source::current(self))?, Object::new()))
    }

    fn locate(&self, _meta: &Value, id: &str) -> Served<Option<Location>> {
        Ok((ask_app(|| Ok(Source::locate(self, id)))?, Object::new()))
    }
}

/// Runs the app's code. If it fails or panics, one request fails (R9.6).
pub(crate) fn ask_app<T>(ask: impl FnOnce() -> Result<T, SourceError>) -> Result<T, Failure> {
    // Wording the app's error runs the app's code too.
    let outcome = catch_unwind(AssertUnwindSafe(|| ask().map_err(|error| error.to_string())));
    let outcome = outcome.unwrap_or_else(|_| Err("the app's code panicked".into()));
    outcome.map_err(|why| Failure::new(Failure::INTERNAL, why))
}
