//! 4.1 and 4.2: the two questions that an app answers.

use super::answer::Answer;
use super::locations::Location;

/// Why an app has no answer. Its text goes to the host that asked.
pub type SourceError = Box<dyn std::error::Error + Send + Sync>;

/// An app's state, as its provider sees it. It is asked at each read (R9.7), and answers from memory.
/// A closure is a source that cannot locate.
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
    /// 4.1: the tree as it stands now. A clone of an earlier answer costs nothing.
    fn current(&self) -> Result<Answer, SourceError>;

    /// 4.2: where an element is. Return [`Location::gone`] if it has vanished (R4.3), and `None` if
    /// the id was never issued or cannot be placed (R4.4). It needs `.locate()` on the provider's builder.
    fn locate(&self, _id: &str) -> Option<Location> {
        None
    }
}

impl<F: Fn() -> Result<Answer, SourceError>> Source for F {
    fn current(&self) -> Result<Answer, SourceError> {
        self()
    }
}
