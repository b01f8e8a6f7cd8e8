//! B.2: what the six tools do. Each returns its structured content as JSON.

use super::bindings::Binding;
use super::catalog::Tool;
use super::{Apps, Bridge, OFFLINE, cut};
use crate::consent::{Access, Call, DESCRIPTOR_FIELD, Envelope, Grant, Reason, Refusal, access::unplaced};
use crate::operations::one_line;
use crate::{Current, Host, discovery::Ignored, rules::Remote};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::time::{Duration, Instant};

/// The official TypeScript client gives up on a call after 60 s.
const MAX_WAIT: f64 = 50.0;

#[derive(Deserialize)]
struct Wanted {
    app: Option<String>,
    instance: Option<String>,
    wait_seconds: Option<f64>,
}

/// Where a binding leads, now that it is being used.
enum Bound<'a> {
    Granted(Grant),
    Allowed(Remote),
    Saved(&'a Current),
}

impl Bridge {
    /// `given_up` tells when the client no longer waits for the result.
    pub(super) fn call_tool(
        &self,
        tool: Tool,
        arguments: &Value,
        label: &str,
        given_up: &dyn Fn() -> bool,
    ) -> Result<String, Refusal> {
        let arguments = &tool.arguments(arguments)?;
        let handle =
            || arguments["binding"].as_str().ok_or_else(|| Reason::AccessRequired.because("no binding was given"));
        let content = match tool {
            Tool::Status => self.status()?,
            Tool::RequestAccess => self.request_access(parse(arguments)?, label, given_up)?,
            Tool::ContextCurrent => return self.current(self.bound(handle()?)?),
            Tool::ContextLocate => locate(self.bound(handle()?)?, arguments["id"].as_str().unwrap_or_default())?,
            Tool::Call => call(self.bound(handle()?)?, &parse(arguments)?)?,
            Tool::ReleaseAccess => self.bindings.release(handle()?).map(|()| json!({ "state": "released" }))?,
        };
        Ok(content.to_string())
    }

    fn status(&self) -> Result<Value, Refusal> {
        let apps = match &self.apps {
            Apps::Running(host) => host.running()?.iter().map(|remote| self.describe(remote)).collect(),
            Apps::Saved(_) => vec![json!({ "app": OFFLINE, "instance": OFFLINE, "access": "allowed" })],
        };
        let bindings = self.bindings.all().into_iter().map(|(handle, binding)| {
            let state = match binding.check().map_err(|refusal| refusal.reason) {
                Ok(_) => json!("granted"),
                Err(Reason::AccessPending) => json!("pending"),
                Err(reason) => json!(reason),
            };
            let instances: Vec<_> = binding.remotes().iter().map(|r| one_line(&r.descriptor().instance, 128)).collect();
            json!({ "binding": handle, "state": state, "instances": instances })
        });
        Ok(json!({ "apps": apps, "bindings": bindings.collect::<Vec<_>>() }))
    }

    fn describe(&self, remote: &Remote) -> Value {
        let (descriptor, app) = (remote.descriptor(), remote.descriptor().answers_for());
        let (name, instance) = (one_line(&descriptor.app.name, 80), one_line(&descriptor.instance, 128));
        let mut described = json!({ "app": app.id, "pid": app.pid, "name": name, "instance": instance });
        described["access"] = match descriptor.extensions.get(DESCRIPTOR_FIELD) {
            Some(consent) if consent["state"] == "no_project" => "no_project",
            Some(_) => "asks_the_user",
            None if self.allowed.contains(&app.id) => "allowed",
            None => "not_allowed",
        }
        .into();
        described
    }

    fn request_access(&self, wanted: Wanted, label: &str, given_up: &dyn Fn() -> bool) -> Result<Value, Refusal> {
        let wait = Duration::try_from_secs_f64(wanted.wait_seconds.unwrap_or(25.0).min(MAX_WAIT));
        let deadline =
            Instant::now() + wait.map_err(|_| Reason::InvalidArguments.because("wait_seconds is negative"))?;
        let (handle, binding) = match &self.apps {
            Apps::Saved(_) if [&wanted.app, &wanted.instance].into_iter().flatten().any(|name| name != OFFLINE) => {
                return Err(Reason::NoApps.because("this server has only a saved answer, as the app offline"));
            }
            Apps::Saved(_) => self.bindings.to(&[], || Ok(Binding::Saved))?,
            Apps::Running(host) => {
                let candidates = self.candidates(host, &wanted)?;
                self.bindings.to(&candidates, || match &candidates[..] {
                    [plain] if !plain.descriptor().asks_consent() => Ok(Binding::Allowed(plain.clone())),
                    _ => Access::request(candidates.clone(), &self.session, label).map(Binding::Asked),
                })?
            }
        };
        if let Binding::Asked(access) = &*binding {
            let pending = |wait| access.wait(wait).is_err_and(|refusal| refusal.reason == Reason::AccessPending);
            while pending(deadline.saturating_duration_since(Instant::now()).min(Duration::from_millis(100))) {
                if Instant::now() >= deadline {
                    let next = "Ask the user to approve the request in the app, then call request_access again.";
                    return Ok(json!({ "state": "pending", "binding": handle, "message": next }));
                } else if given_up() {
                    access.release();
                }
            }
        }
        let (mut granted, operations) = match self.bound(&handle)? {
            Bound::Granted(grant) => (self.describe(grant.remote()), grant.operations),
            Bound::Allowed(remote) => (self.describe(&remote), Vec::new()),
            Bound::Saved(_) => (json!({ "app": OFFLINE, "instance": OFFLINE }), Vec::new()),
        };
        granted.as_object_mut().map(|described| described.remove("access"));
        (granted["state"], granted["binding"], granted["operations"]) =
            ("granted".into(), handle.into(), json!(operations));
        Ok(granted)
    }

    /// Every matching app that can ask its user, or else the one allowed app that matches (RB.11, RB.12).
    fn candidates(&self, host: &Host, wanted: &Wanted) -> Result<Vec<Remote>, Refusal> {
        let matches = |remote: &Remote| {
            let descriptor = remote.descriptor();
            let is_named =
                |app: &String| *app == descriptor.answers_for().id || app.eq_ignore_ascii_case(&descriptor.app.name);
            wanted.app.as_ref().is_none_or(is_named)
                && wanted.instance.as_ref().is_none_or(|i| *i == descriptor.instance)
        };
        let (asking, mut plain): (Vec<_>, Vec<_>) =
            host.running()?.into_iter().filter(matches).partition(|remote| remote.descriptor().asks_consent());
        if !asking.is_empty() {
            return Ok(asking);
        }
        let app = plain.first().ok_or_else(|| no_apps(host))?.descriptor().answers_for().id;
        plain.retain(|remote| self.allowed.contains(&remote.descriptor().answers_for().id));
        match plain.len() {
            0 => Err(Reason::AccessRequired.because(format!(
                "{app:?} cannot ask its user. Tell the user to add --allow {app:?} to this server's arguments and \
                 restart it; until then the next step will not work"
            ))),
            1 => Ok(plain),
            _ => Err(Reason::SeveralInstances.because(format!(
                "several instances match: {}",
                Value::from_iter(plain.iter().map(|remote| self.describe(remote)))
            ))),
        }
    }

    fn bound(&self, handle: &str) -> Result<Bound<'_>, Refusal> {
        let supersede = |remote: &Remote| self.bindings.supersede(handle, remote);
        match (&*self.bindings.get(handle)?, &self.apps) {
            (Binding::Asked(access), _) => {
                access.wait(Duration::ZERO).inspect(|grant| supersede(grant.remote())).map(Bound::Granted)
            }
            (Binding::Allowed(remote), _) => {
                supersede(remote);
                Ok(Bound::Allowed(remote.clone()))
            }
            (Binding::Saved, Apps::Saved(current)) => Ok(Bound::Saved(current)),
            (Binding::Saved | Binding::Released, _) => Err(Reason::AccessRevoked.into()),
        }
    }

    fn current(&self, bound: Bound) -> Result<String, Refusal> {
        let pass = |envelope: Envelope, current: &Current, app| {
            let current = current.for_agent(app, &self.allowed_sensitive).map_err(|withheld| {
                let remedy = format!("unless this server is started with --allow-sensitive {:?}", withheld.app);
                Reason::SensitiveWithheld.because(format!("{withheld} {remedy}"))
            })?;
            Ok(format!(r#"{{"context":{},{}}}"#, json!(envelope), cut::members(current)))
        };
        let (envelope, reading) = match bound {
            Bound::Granted(grant) => grant.read()?,
            Bound::Allowed(remote) => (stand_in(&remote.descriptor().instance), remote.read()?),
            Bound::Saved(current) => return pass(stand_in(OFFLINE), current, OFFLINE.into()),
        };
        pass(envelope, reading.confirmed(), reading.app().id)
    }
}

fn locate(bound: Bound, id: &str) -> Result<Value, Refusal> {
    let (envelope, location) = match bound {
        Bound::Granted(grant) => grant.locate(id)?,
        Bound::Allowed(remote) => {
            (stand_in(&remote.descriptor().instance), remote.locate_with_meta(id).map_err(unplaced)?.0)
        }
        Bound::Saved(_) => return Err(Reason::CannotLocate.because("a saved answer is not on screen")),
    };
    Ok(json!({ "context": envelope, "location": location }))
}

fn call(bound: Bound, call: &Call) -> Result<Value, Refusal> {
    match bound {
        Bound::Granted(grant) => {
            grant.call(call).map(|(envelope, result)| json!({ "context": envelope, "result": result }))
        }
        Bound::Allowed(_) => Err(Reason::ReadOnly.because("this app can only be read")),
        Bound::Saved(_) => Err(Reason::ReadOnly.into()),
    }
}

/// The envelope for a source that has no projects and counts nothing.
fn stand_in(instance: &str) -> Envelope {
    Envelope { workspace_id: instance.into(), ..Envelope::default() }
}

/// Names a check that a file fails, so that "no apps" is never a riddle. What a crash left comes last.
fn no_apps(host: &Host) -> Refusal {
    let Refusal { reason, message } = Reason::NoApps.into();
    let ignored = host.folder().survey().into_iter().flatten().filter_map(|(_, verdict)| verdict.err());
    let ignored = ignored.min_by_key(|why| matches!(why, Ignored::Gone(_)));
    reason.because(ignored.map_or(message.clone(), |why| format!("{message}; a descriptor was ignored because {why}")))
}

fn parse<T: DeserializeOwned>(arguments: &Value) -> Result<T, Refusal> {
    T::deserialize(arguments).map_err(|error| Reason::InvalidArguments.because(error))
}
