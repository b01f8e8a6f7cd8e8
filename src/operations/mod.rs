//! Section 4: `current`, `locate` and `watch`, apart from anything that carries them.
//!
//! Copies with `elements`, `locations` and `versioning`.

mod answer;
mod current;
mod display;
pub(crate) mod encode;
mod source;
pub(crate) mod watch;

pub use answer::Answer;
pub use current::Current;
pub use display::{Display, is_control, one_line};
pub use encode::MAX_ANSWER;
pub use source::{Source, SourceError};

use super::{elements, locations, versioning};
