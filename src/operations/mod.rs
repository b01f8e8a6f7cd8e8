//! Section 4: `current`, `locate` and `watch`, apart from anything that carries them.
//!
//! Copies with `elements`, `locations` and `versioning`.

mod current;
mod display;
pub(crate) mod watch;

pub use current::{Answer, Current, MAX_ANSWER};
pub use display::{Display, is_control, one_line};

use super::{elements, locations::Location, versioning};

/// Why an app has no answer. Its text goes to the host that asked.
pub type SourceError = Box<dyn std::error::Error + Send + Sync>;

/// What an app gives its provider. It is asked at each read, on the provider's threads, and
/// answers from memory. A closure is a source that cannot locate.
///
/// ```
/// use ambient_context::{Answer, Element, Location, Role, Source, SourceError};
///
/// struct Clock;
///
/// impl Source for Clock {
///     fn current(&self) -> Result<Answer, SourceError> {
///         Ok(Answer::new(Element::new("app", Role::Application).title("Clock"))?)
///     }
///
///     fn locate(&self, id: &str) -> Option<Location> {
///         (id == "app").then(|| Location::offscreen(id))
///     }
/// }
/// ```
pub trait Source {
    /// 4.1: the tree as it stands now. A clone of the last answer is not encoded again.
    fn current(&self) -> Result<Answer, SourceError>;

    /// 4.2: where an element is. [`Location::gone`] if it has vanished; `None` if the id was never
    /// issued or cannot be placed. Asked only if the provider's builder was told `.locate()`.
    fn locate(&self, _id: &str) -> Option<Location> {
        None
    }
}

impl<F: Fn() -> Result<Answer, SourceError>> Source for F {
    fn current(&self) -> Result<Answer, SourceError> {
        self()
    }
}
