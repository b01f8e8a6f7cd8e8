//! RB.6: a refusal as a model gets it, with what to do next.

use crate::consent::{Reason, Refusal};

pub(super) struct Refused {
    pub refusal: Refusal,
    pub next_step: &'static str,
}

impl<T: Into<Refusal>> From<T> for Refused {
    fn from(refusal: T) -> Self {
        let refusal = refusal.into();
        Self { next_step: usual_next_step(refusal.reason), refusal }
    }
}

fn usual_next_step(reason: Reason) -> &'static str {
    match reason {
        Reason::AccessRequired | Reason::AccessExpired => "Call request_access for a binding.",
        Reason::AccessPending => "Ask the user to approve the request in the app, then try again.",
        Reason::AccessDenied => "Do not ask again; go on without the app's context.",
        Reason::AccessRevoked => "Call request_access again only if the user asks you to.",
        Reason::ProjectChanged => {
            "Tell the user. Call request_access only if they want this conversation to go on with what is open now."
        }
        Reason::NoProject => "Ask the user to open one, then call request_access.",
        Reason::StaleContextGeneration | Reason::StaleWorkingRevision => {
            "Call context_current, check that your change still makes sense, and send it with the new values."
        }
        Reason::InvalidArguments => "Correct the arguments and call again.",
        Reason::UnknownOperation => "Use one of the operations that request_access lists.",
        Reason::OperationFailed | Reason::NoContext => "Fix the cause if you can; otherwise tell the user.",
        Reason::Busy => "Wait a little, then try again.",
        Reason::AppGone => "Once it runs with sharing on, call request_access for a new binding.",
        Reason::NoApps => "Call status to see what runs, or ask the user to start the app and turn sharing on.",
        Reason::SeveralInstances => "Ask the user which one they mean, and call again with that instance.",
        Reason::SensitiveWithheld => "Tell the user that it was left out.",
        Reason::ReadOnly => "Describe the change to the user instead.",
        Reason::CannotLocate => "Use an id from context_current, or go on without the position.",
        Reason::OutcomeUnknown => "Do not repeat it before you have read the app's state again.",
    }
}
