//! R9.20, R9.21: what a model should get of an answer, within a budget.
//!
//! `images` picks the images that go beside the tree, `measure` finds how many bytes each part of the
//! tree takes, and `cut` keeps the parts that fit.

mod cut;
mod for_model;
pub(crate) mod images;
mod measure;
pub(crate) mod text;

pub use for_model::ForModel;
pub use images::Image;

use super::{binding, elements, operations};
