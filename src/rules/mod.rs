//! Section 9: the two parties, each made of the sections above and keeping the rules that a library can.

#[cfg(feature = "host")]
mod host;
#[cfg(feature = "provider")]
mod provider;
#[cfg(feature = "host")]
mod reading;
#[cfg(feature = "host")]
mod watch;

#[cfg(feature = "provider")]
pub use provider::{Builder, Provider, StartError};
#[cfg(feature = "host")]
pub use {
    host::{Host, NoContext, Remote},
    reading::{Reading, Withheld},
    watch::{Stopper, Watch},
};
