//! One run of one provider, as a host knows it: steps 3 and 5.
//!
//! The host's whole interface for extensions is [`Remote::with_meta`], [`Remote::call`], and the `_meta`
//! that comes back with a reading or a location.

use super::binding::client::{CallError, Target, malformed};
use super::binding::{names::LOCATION, rpc::Object};
use super::discovery::{Descriptor, Folder, Ignored};
use super::{elements::is_id, locations::Location, no_context::NoContext, stopper::OneWatch, versioning};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::{fmt, sync::Arc, time::Duration};

/// One run of one provider, as a host knows it.
#[derive(Clone)]
pub struct Remote {
    descriptor: Arc<Descriptor>,
    folder: Folder,
    /// The host's time limit for a read.
    pub(crate) timeout: Duration,
    pub(super) host_watch: OneWatch,
    /// What an extension adds to each request.
    meta: Object,
}

impl Remote {
    pub(super) fn new(descriptor: Descriptor, folder: Folder, timeout: Duration, host_watch: OneWatch) -> Self {
        Self { descriptor: Arc::new(descriptor), folder, timeout, host_watch, meta: Object::new() }
    }

    /// What the provider says about itself.
    pub fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// Whether both are the same run of the same provider.
    pub(crate) fn is(&self, other: &Self) -> bool {
        self.descriptor.instance == other.descriptor.instance && self.descriptor.pid == other.descriptor.pid
    }

    /// Steps 3 and 5. If this run of the provider is over, the element is gone (R9.14).
    pub fn locate(&self, id: &str) -> Result<Location, NoContext> {
        match self.locate_with_meta(id) {
            Ok((location, _)) => Ok(location),
            Err(why) if why.provider_is_gone() => Ok(Location::gone(id)),
            Err(why) => Err(why),
        }
    }

    /// A location, and the `_meta` of its result.
    pub(crate) fn locate_with_meta(&self, id: &str) -> Result<(Location, Value), NoContext> {
        if !is_id(id) {
            return Err(NoContext::NotAnId);
        }
        // R9.14: a location names no instance, and a later run may have the same process and port.
        if let Err(NoContext::OtherInstance) = self.find_again() {
            return Err(NoContext::OtherInstance);
        }
        let (text, meta) = self.target()?.read(&format!("{LOCATION}{id}"), self.timeout)?;
        let location: Location = versioning::from_json(text).map_err(CallError::Malformed)?;
        location.check(id).map_err(malformed)?;
        Ok((location, meta))
    }

    /// The same provider, with one more field in the `_meta` of every request. Its value is kept out of errors.
    pub(crate) fn with_meta(&self, name: &str, value: Value) -> Self {
        let mut remote = self.clone();
        remote.meta.insert(name.into(), value);
        remote
    }

    /// Step 3, and then a request with a method that the protocol does not have.
    pub(crate) fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
        timeout: Duration,
    ) -> Result<T, NoContext> {
        Ok(self.target()?.call(method, params, timeout)?)
    }

    /// Whether step 3 shows that this run is over.
    pub(crate) fn is_gone(&self) -> bool {
        self.target().is_err_and(|why| NoContext::from(why).provider_is_gone())
    }

    /// Step 2 again: the descriptor still passes, and is still this run's.
    pub(super) fn find_again(&self) -> Result<(), NoContext> {
        let now = self.folder.find_again(&self.descriptor)?;
        if now.instance == self.descriptor.instance { Ok(()) } else { Err(NoContext::OtherInstance) }
    }

    /// The only way to the token, so step 3 comes before every connection.
    pub(super) fn target(&self) -> Result<Target<'_>, Ignored> {
        let endpoint = self.descriptor.check_endpoint()?;
        Ok(Target { url: endpoint.url, token: endpoint.token, meta: &self.meta })
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.descriptor.fmt(f)
    }
}
