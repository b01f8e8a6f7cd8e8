//! Appendix A: the user approves each session, for one opening of one project (ADR 0014).
//!
//! An app keeps a [`Consent`] and implements [`Project`]. If its state belongs to its UI thread, it
//! starts from [`Inbox`]. A host asks with [`Access`]. Nothing in sections 4 to 10 knows of this module.

mod lock;
mod refusal;
mod wire;

#[cfg(feature = "provider")]
mod gate;
#[cfg(feature = "provider")]
mod grants;
#[cfg(feature = "provider")]
mod inbox;
#[cfg(feature = "provider")]
mod project;
#[cfg(feature = "provider")]
mod shared;
#[cfg(feature = "provider")]
mod switch;

#[cfg(feature = "host")]
pub(crate) mod access;
#[cfg(feature = "host")]
pub(crate) mod grant;

pub use lock::ProjectLock;
pub use refusal::{Reason, Refusal};
pub use wire::{Call, Envelope, Operation};
#[cfg(feature = "host")]
pub use {access::Access, grant::Grant};
#[cfg(feature = "provider")]
pub use {
    grants::Client,
    inbox::Inbox,
    project::{Opening, Project},
    shared::Event,
    switch::Consent,
};
