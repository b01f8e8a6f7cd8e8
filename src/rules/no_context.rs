//! R8.15: any failure of a read is "no context", with the check that failed.

use super::binding::CallError;
use super::{discovery::Ignored, elements::Rule};
use std::fmt;

/// Why there is no context: the check that failed.
#[derive(Debug)]
#[non_exhaustive]
pub enum NoContext {
    /// Steps 1 to 3. No token was sent.
    Ignored(Ignored),
    /// The request of step 4 or 5.
    Call(CallError),
    /// Step 4: the answer comes from another run than the descriptor's.
    OtherInstance,
    /// Step 4: the answer names another version than the descriptor.
    OtherProtocol,
    /// Step 5: that is not the form of an id, so no provider issued it.
    NotAnId,
}

impl NoContext {
    /// Whether the run that was asked has quit, or given way to another with another token.
    pub(crate) fn provider_is_gone(&self) -> bool {
        matches!(
            self,
            Self::Ignored(Ignored::Gone(_) | Ignored::NotListening { .. })
                | Self::Call(CallError::Status(401 | 404))
                | Self::OtherInstance
        )
    }
}

impl From<Ignored> for NoContext {
    fn from(ignored: Ignored) -> Self {
        Self::Ignored(ignored)
    }
}

impl From<CallError> for NoContext {
    fn from(error: CallError) -> Self {
        Self::Call(error)
    }
}

impl fmt::Display for NoContext {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Ignored(why) => why.fmt(f),
            Self::Call(why) => why.fmt(f),
            Self::OtherInstance => f.write_str("the answer's instance is not the descriptor's"),
            Self::OtherProtocol => f.write_str("the answer's protocol version is not the descriptor's"),
            Self::NotAnId => Rule::IdForm.fmt(f),
        }
    }
}

impl std::error::Error for NoContext {}
