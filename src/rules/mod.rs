//! Section 9: the two parties, each made of the sections above and keeping the rules that a library can.
//!
//! Copies with all the other numbered sections, and needs the features `provider` and `host`.

#[cfg(feature = "provider")]
pub(crate) mod inbox;
#[cfg(feature = "provider")]
mod provider;
#[cfg(feature = "provider")]
mod snapshot;

#[cfg(feature = "host")]
mod host;
#[cfg(feature = "host")]
pub(crate) mod model;
#[cfg(feature = "host")]
mod no_context;
#[cfg(feature = "host")]
mod reading;
#[cfg(feature = "host")]
mod remote;
#[cfg(feature = "host")]
mod stopper;
#[cfg(feature = "host")]
mod watch;

#[cfg(feature = "host")]
pub use {
    host::Host,
    model::{ForModel, Image},
    no_context::NoContext,
    reading::{Reading, Withheld},
    remote::Remote,
    stopper::Stopper,
    watch::{Watch, WatchEnd},
};
#[cfg(feature = "provider")]
pub use {
    inbox::Inbox,
    provider::{Builder, Provider, StartError},
    snapshot::Snapshot,
};

use super::{binding, discovery, elements, locations, operations, versioning};
