//! The [Ambient Context Protocol][protocol]: an app tells an assistant what is open, what is selected, and
//! where. The app is the **provider**, and the assistant's program is the **host**.
//!
//! Each module implements one section of `SPEC.md`, which ships with the crate, and a comment such as
//! "R8.13" names a requirement there.
//!
//! # In an app
//!
//! Describe what is open as a tree of [`Element`]s, make an [`Answer`] of it, and start a [`Provider`]. There
//! are three ways for the provider to reach the app's state:
//!
//! | Choose | If the state | Start with | With consent |
//! |---|---|---|---|
//! | A [`Snapshot`] | Is cheap to describe at each change. This is the simplest way | [`start_snapshot`](rules::Builder::start_snapshot) | Not offered |
//! | An [`Inbox`] | Belongs to one thread, as in most GUI apps | [`start_with_inbox`](rules::Builder::start_with_inbox) | [`consent::Inbox`] |
//! | A [`Source`] | Is shared between threads, behind a lock | [`start`](rules::Builder::start) | [`Consent::turn_on`](consent::Consent::turn_on) |
//!
//! ```no_run
//! use ambient_context::{Answer, Element, Provider, Role};
//!
//! let provider = Provider::builder("Notes", "1.0").reports_use().start_snapshot()?;
//!
//! // Whenever the user selects something:
//! let passage = Element::new("sel-1", Role::Text).selected().text("The Moon causes two tides a day.");
//! provider.set(Answer::new(Element::new("app", Role::Application).child(passage))?);
//! provider.used();
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Any program of the user's can read such a provider. With [`consent`], the user approves each session first.
//!
//! # In an assistant
//!
//! A [`Host`] reads the app in front, or the one that was used last. A [`Reading`] can then locate an element
//! or watch for changes, and [`Current::for_model`] fits its answer into a budget.
//!
//! ```no_run
//! let reading = ambient_context::Host::new()?.read_last()?;
//! println!("{}", reading.for_agent(&[])?.for_model(30_000).json);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! For an app that needs consent, ask with [`consent::Access`]. The [`bridge`] does all of this for any MCP client.
//!
//! # Features
//!
//! `provider` and `host` are both on by default. Each can be used alone.
//!
//! [protocol]: https://github.com/ambientcontextprotocol/ambient-context-protocol

// Modules that both halves use are not cut up by feature, so that they can be read and copied whole.
#![cfg_attr(
    not(all(feature = "provider", feature = "host")),
    allow(dead_code, unused_imports, rustdoc::broken_intra_doc_links)
)]
#![deny(unsafe_code)]
#![warn(missing_docs, clippy::print_stdout, clippy::print_stderr, clippy::exit)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::undocumented_unsafe_blocks)]

cfg_select! {
    any(target_os = "linux", target_os = "macos") => {
        pub mod binding;
        #[cfg(feature = "host")]
        pub mod bridge;
        pub mod consent;
        pub mod discovery;
        pub mod elements;
        pub mod locations;
        pub mod operations;
        pub mod rules;
        pub mod versioning;

        pub use elements::{Element, Role};
        pub use locations::{Location, Rect};
        pub use operations::{Answer, Current, Source, SourceError};
        #[cfg(feature = "host")]
        pub use rules::{Host, NoContext, Reading};
        #[cfg(feature = "provider")]
        pub use rules::{Inbox, Provider, Snapshot};
    }
    _ => {
        compile_error!("ambient-context builds only for macOS and Linux: no other platform has a profile (SPEC.md, 8.1)");
    }
}

/// Has `cargo test` compile the README's examples.
#[cfg(all(doctest, feature = "provider", feature = "host"))]
#[doc = include_str!("../README.md")]
struct Readme;
