//! B.2: what the six tools do.

use super::apps::{Wanted, as_argument, identify, name_and_id};
use super::arguments::Arguments;
use super::binding::{Binding, OFFLINE, Target};
use super::catalog::{Name, Tool};
use super::{refused::Refused, results, session::Bridge};
use crate::binding::rpc::ToolResult;
use crate::consent::{Access, Call, Reason};
use crate::{Current, discovery::Ranking, operations::one_line, rules::Remote};
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::{Duration, Instant};

const USUAL_WAIT_SECONDS: f64 = 25.0;
/// The official TypeScript client gives up on a call after 60 s.
const MAX_WAIT_SECONDS: f64 = 50.0;

/// The client that makes a call.
pub(super) struct Client<'a> {
    /// What it calls itself.
    pub label: &'a str,
    /// Whether it has stopped waiting for the result.
    pub has_given_up: &'a dyn Fn() -> bool,
}

/// One call of a tool, with its arguments checked.
struct ToolCall<'a> {
    bridge: &'a Bridge,
    arguments: &'a Arguments,
    client: Client<'a>,
}

/// What a tool has to say.
enum Outcome {
    Fields(Value),
    Answer(Value, Arc<Current>),
}

impl Bridge {
    /// Runs a tool, and calls `reply` with its result. A large answer takes time to free, so that comes after.
    pub(super) fn call_tool(&self, tool: &Tool, arguments: &Value, client: Client, reply: impl FnOnce(ToolResult)) {
        let arguments = match Arguments::check(tool, arguments) {
            Ok(arguments) => arguments,
            Err(refusal) => return reply(results::of_refusal(&refusal.into(), &[], self.max_bytes)),
        };
        let call = ToolCall { bridge: self, arguments: &arguments, client };
        match call.run(tool.id) {
            Ok(Outcome::Fields(fields)) => {
                reply(results::of_fields(call.with_ignored_arguments(fields), self.max_bytes))
            }
            Ok(Outcome::Answer(fields, current)) => {
                reply(results::of_answer(call.with_ignored_arguments(fields), &current, self.max_bytes));
            }
            Err(refused) => reply(results::of_refusal(&refused, &arguments.ignored, self.max_bytes)),
        }
    }
}

impl ToolCall<'_> {
    fn run(&self, tool: Name) -> Result<Outcome, Refused> {
        let fields = match tool {
            Name::Status => self.status()?,
            Name::RequestAccess => self.request_access()?,
            Name::ContextCurrent => return self.context_current(),
            Name::ContextLocate => {
                let (envelope, location) = self.binding()?.locate(self.arguments.text("id").unwrap_or_default())?;
                json!({ "context": envelope, "location": location })
            }
            Name::Call => {
                let (envelope, result) = self.binding()?.call(&self.operation())?;
                let mut fields = json!({ "context": envelope });
                fields["result"] = result;
                fields
            }
            Name::ReleaseAccess => {
                self.bridge.bindings.get(self.arguments.text("binding").unwrap_or_default())?.release();
                json!({ "state": "released" })
            }
        };
        Ok(Outcome::Fields(fields))
    }

    /// RB.5: it shows no content, and raises no prompt.
    fn status(&self) -> Result<Value, Refused> {
        let mut apps: Vec<_> =
            self.bridge.apps.rank()?.running.iter().map(|app| self.bridge.apps.describe(app.descriptor())).collect();
        if self.bridge.saved.is_some() {
            apps.push(json!({ "app": OFFLINE, "instance": OFFLINE, "access": "allowed" }));
        }
        let mut bindings = Vec::new();
        for binding in self.bridge.bindings.all() {
            let state = match binding.check() {
                Ok(()) => json!("granted"),
                Err(refusal) if refusal.reason == Reason::AccessPending => json!("pending"),
                Err(refusal) => json!(refusal.reason),
            };
            let instances: Vec<_> =
                binding.remotes().iter().map(|app| one_line(&app.descriptor().instance, 128)).collect();
            bindings.push(json!({ "binding": binding.handle, "state": state, "instances": instances }));
        }
        Ok(json!({ "apps": apps, "bindings": bindings }))
    }

    fn request_access(&self) -> Result<Value, Refused> {
        let chosen = self.choose(&self.bridge.apps.rank()?)?;
        let binding = self.bind(&chosen)?;
        if let Target::Consent(access) = &binding.target
            && !self.wait_for_user(&binding, access)?
        {
            let message = "Ask the user to approve the request in the app, then call request_access again.";
            return Ok(json!({ "state": "pending", "binding": binding.handle, "message": message }));
        }
        self.bridge.bindings.release_rivals_of(&binding);
        let mut fields = identify_target(&binding, &chosen);
        fields["state"] = "granted".into();
        fields["operations"] = json!(binding.operations()?);
        Ok(fields)
    }

    /// Returns `true` when the user has approved, and `false` if the time is up first.
    fn wait_for_user(&self, binding: &Binding, access: &Access) -> Result<bool, Refused> {
        let seconds = self.arguments.get("wait_seconds").as_f64().unwrap_or(USUAL_WAIT_SECONDS);
        let deadline = Instant::now() + Duration::from_secs_f64(seconds.min(MAX_WAIT_SECONDS));

        let outcome = loop {
            // In short steps, to notice when the client gives up.
            match access.wait(deadline.saturating_duration_since(Instant::now()).min(Duration::from_millis(100))) {
                Ok(_) => break Ok(true),
                Err(refusal) if refusal.reason != Reason::AccessPending => break Err(refusal.into()),
                // RA.9: the app is showing the prompt of another binding of ours, and raised none for this one.
                Err(refusal) if access.ended_without_prompt() => break Err(refusal.into()),
                Err(_) if Instant::now() >= deadline || (self.client.has_given_up)() => break Ok(false),
                Err(_) => {}
            }
        };
        let was_last = binding.stop_waiting();

        // RB.3: a cancelled call withdraws the request, unless another call is waiting for it too.
        if was_last && matches!(outcome, Ok(false)) && (self.client.has_given_up)() {
            access.release();
            return Err(Reason::AccessRevoked.into());
        }
        outcome
    }

    fn context_current(&self) -> Result<Outcome, Refused> {
        let (binding, mut fields) = match self.arguments.text("binding") {
            Some(_) => (self.binding_of_wanted_app()?, json!({})),
            None => self.bind_without_asking()?,
        };
        let (envelope, current, app) = binding.read()?;
        // RB.15
        if let Err(withheld) = current.for_agent(app, &self.bridge.allowed_sensitive) {
            let remedy = format!("unless this server is started with --allow-sensitive {}", as_argument(&withheld.app));
            return Err(Reason::SensitiveWithheld.because(format!("{withheld} {remedy}")).into());
        }
        fields["context"] = json!(envelope);
        Ok(Outcome::Answer(fields, current))
    }

    /// RB.18: a binding to the app that was used last, and the fields that say which app that is.
    fn bind_without_asking(&self) -> Result<(Arc<Binding>, Value), Refused> {
        let ranking = self.bridge.apps.rank()?;
        let chosen = self.choose(&ranking)?;
        // Even if the session holds a grant: it may be for another project than this conversation's.
        if let Some(app) = chosen.iter().map(Remote::descriptor).find(|app| app.asks_consent()) {
            let message = format!("{} needs the user's approval, and is read only with a binding", name_and_id(app));
            let next_step = "Use the binding that this conversation has for it, or else call request_access.";
            return Err(Refused { refusal: Reason::AccessRequired.because(message), next_step });
        }
        let binding = self.bind(&chosen)?;
        let mut fields = identify_target(&binding, &chosen);
        let others = ranking.running.iter().filter(|other| !chosen.iter().any(|app| app.is(other)));
        fields["other_apps"] = others.map(|other| self.bridge.apps.describe(other.descriptor())).collect();
        Ok((binding, fields))
    }

    fn wanted(&self) -> Wanted<'_> {
        Wanted { app: self.arguments.text("app"), instance: self.arguments.text("instance") }
    }

    /// The apps that the call means. For a saved answer there are none.
    fn choose(&self, ranking: &Ranking<Remote>) -> Result<Vec<Remote>, Refused> {
        if self.bridge.saved.is_none() {
            return self.bridge.apps.choose(ranking, self.wanted());
        }
        self.require_offline_app()?;
        Ok(Vec::new())
    }

    fn require_offline_app(&self) -> Result<(), Refused> {
        let Wanted { app, instance } = self.wanted();
        if [app, instance].into_iter().flatten().any(|name| name != OFFLINE) {
            return Err(Reason::NoApps.because("this server has only a saved answer, as the app offline").into());
        }
        Ok(())
    }

    fn bind(&self, chosen: &[Remote]) -> Result<Arc<Binding>, Refused> {
        let new_target = || match (&self.bridge.saved, chosen) {
            (Some(current), _) => Ok(Target::Saved(current.clone())),
            (None, [app]) if !app.descriptor().asks_consent() => Ok(Target::Allowed(app.clone())),
            (None, apps) => Ok(Target::Consent(Access::begin(apps.to_vec(), &self.bridge.session, self.client.label)?)),
        };
        Ok(self.bridge.bindings.find_or_create(chosen, new_target)?)
    }

    /// The binding that the call names, now that it is being used.
    fn binding(&self) -> Result<Arc<Binding>, Refused> {
        let binding = self.bridge.bindings.get(self.arguments.text("binding").unwrap_or_default())?;
        self.bridge.bindings.release_rivals_of(&binding);
        Ok(binding)
    }

    /// The same, unless the call also names an app that the binding does not lead to.
    fn binding_of_wanted_app(&self) -> Result<Arc<Binding>, Refused> {
        let binding = self.binding()?;
        if self.bridge.saved.is_some() {
            self.require_offline_app()?;
        }
        if !binding.remotes().iter().all(|app| self.wanted().matches(app.descriptor())) {
            return Err(Reason::InvalidArguments
                .because("that binding is for another app; leave one of the two out")
                .into());
        }
        Ok(binding)
    }

    fn operation(&self) -> Call {
        Call {
            operation: self.arguments.text("operation").unwrap_or_default().into(),
            arguments: self.arguments.get("arguments").as_object().cloned().unwrap_or_default(),
            expected_context_generation: self.arguments.get("expected_context_generation").as_u64(),
            expected_working_revision: self.arguments.get("expected_working_revision").as_u64(),
        }
    }

    /// RB.20
    fn with_ignored_arguments(&self, mut fields: Value) -> Value {
        if !self.arguments.ignored.is_empty() {
            fields["ignored_arguments"] = json!(self.arguments.ignored);
        }
        fields
    }
}

/// The binding's handle, and which of the `chosen` apps it leads to. Those were found just now, so they
/// have the latest time of use.
fn identify_target(binding: &Binding, chosen: &[Remote]) -> Value {
    let remotes = binding.remotes();
    let app = chosen.iter().find(|app| remotes.iter().any(|remote| remote.is(app))).or(remotes.first());
    let mut fields =
        app.map_or_else(|| json!({ "app": OFFLINE, "instance": OFFLINE }), |app| identify(app.descriptor()));
    fields["binding"] = binding.handle.clone().into();
    fields
}
