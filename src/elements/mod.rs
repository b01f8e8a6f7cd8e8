//! Section 5: the tree of things that an app shows.
//!
//! Copies alone. Needs `serde` and `serde_json`.

pub(crate) mod budget;
mod content;
mod decode;
mod element;
mod tree;

pub use content::{Block, BlockType};
pub use decode::{Flaw, Received};
pub use element::{Element, Role, Visit, is_id, is_via};
pub use tree::{Rule, TreeError};
