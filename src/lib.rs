#![cfg_attr(all(feature = "provider", feature = "host"), doc = include_str!("../README.md"))]
#![cfg_attr(not(all(feature = "provider", feature = "host")), doc = "One half of the Ambient Context Protocol.")]
// Modules that both halves use are not cut up by feature, so that they can be read and copied whole.
#![cfg_attr(not(all(feature = "provider", feature = "host")), allow(dead_code, unused_imports))]
#![deny(unsafe_code)]
#![warn(missing_docs, clippy::print_stdout, clippy::print_stderr, clippy::exit)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::undocumented_unsafe_blocks)]

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
compile_error!("ambient-context builds only for macOS and Linux: no other platform has a profile (SPEC.md, 8.1)");

#[cfg(any(target_os = "linux", target_os = "macos"))]
pub mod binding;
#[cfg(all(feature = "host", any(target_os = "linux", target_os = "macos")))]
pub mod bridge;
#[cfg(any(target_os = "linux", target_os = "macos"))]
pub mod consent;
#[cfg(any(target_os = "linux", target_os = "macos"))]
pub mod discovery;
pub mod elements;
pub mod locations;
pub mod operations;
#[cfg(any(target_os = "linux", target_os = "macos"))]
pub mod rules;
pub mod versioning;

pub use elements::{Element, Role};
pub use locations::{Location, Rect};
pub use operations::{Answer, Current, Source, SourceError};
#[cfg(all(feature = "provider", any(target_os = "linux", target_os = "macos")))]
pub use rules::Provider;
#[cfg(all(feature = "host", any(target_os = "linux", target_os = "macos")))]
pub use rules::{Host, NoContext, Reading};
