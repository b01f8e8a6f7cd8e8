//! Random histories of several sessions and instances, against a model that predicts each outcome.

use super::apps::*;
use crate::support::*;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::time::Duration;

const GRANTED: &str = "granted";
const PENDING: &str = "access_pending";

/// Each step, how often it is taken, and every outcome that the histories have to reach.
const STEPS: [(&str, usize, &str); 19] = [
    ("open", 3, "first again switch"),
    ("close", 1, "done"),
    ("replace", 2, "done"),
    ("edit", 3, "done"),
    ("wait", 5, "done"),
    ("off", 1, "done"),
    ("on", 8, "done"),
    ("restart", 1, "done"),
    ("flood", 1, "busy"),
    ("request", 24, "raised no_project access_denied access_pending busy"),
    ("approve", 24, "true false"),
    ("deny", 4, "true false"),
    ("revoke", 3, "true false"),
    ("release", 4, "granted access_pending access_required"),
    ("status", 8, EVERY_STATE),
    ("read", 24, EVERY_STATE),
    ("watch", 8, EVERY_STATE),
    ("mutate", 24, "stale_context_generation stale_working_revision granted access_revoked project_changed"),
    ("borrow", 3, "access_required"),
];
const EVERY_STATE: &str =
    "granted access_pending access_denied access_expired access_revoked access_required project_changed";

/// A request as the model knows it.
struct Asked {
    session: String,
    ticket: String,
    number: u64,
    state: &'static str,
    lease: u64,
    /// The envelope that it last saw, and the model's `context` at that time.
    seen: Option<(Value, u64)>,
    watch: Option<Incoming>,
}

/// What an instance should know. A restart forgets all of it.
#[derive(Default)]
struct Model {
    on: bool,
    project: Option<u64>,
    revision: u64,
    /// Counts the events that raise the generation.
    context: u64,
    /// That count and the generation, at the last read.
    last_read: (u64, u64),
    seconds: u64,
    prompts: u64,
    denied: BTreeSet<String>,
    /// The leases of the prompts that were withdrawn.
    withdrawn: Vec<u64>,
}

struct Instance {
    app: Gated,
    model: Model,
    asked: Vec<Asked>,
}

impl Instance {
    fn end(&mut self, state: &'static str, which: impl Fn(&Asked) -> bool) {
        for asked in self.asked.iter_mut().filter(|asked| [GRANTED, PENDING].contains(&asked.state) && which(asked)) {
            self.model.context += u64::from(asked.state == GRANTED);
            asked.state = state;
            asked.watch.take().into_iter().for_each(assert_ends);
        }
    }

    fn switch(&mut self, project: Option<u64>) {
        project.map_or_else(|| self.app.close(), |number| self.app.open(number));
        self.end("project_changed", |_| true);
        (self.model.project, self.model.revision, self.model.context) = (project, 0, self.model.context + 1);
        self.model.denied.clear();
    }

    fn request(&mut self, session: String) -> &'static str {
        let waiting: Vec<_> = self.asked.iter().filter(|asked| asked.state == PENDING).collect();
        let expected = match () {
            _ if self.model.project.is_none() => "no_project",
            _ if self.model.denied.contains(&session) => "access_denied",
            _ if waiting.iter().any(|asked| asked.session == session) => PENDING,
            _ if waiting.len() + self.model.withdrawn.len() == 16 => "busy",
            _ => "raised",
        };
        let outcome = self.app.ask(&session);
        assert_eq!(outcome.as_ref().map_or_else(String::as_str, |_| "raised"), expected);
        if let Ok(ticket) = outcome {
            self.model.prompts += 1;
            let (number, lease) = (self.model.prompts, self.model.seconds + 60);
            self.asked.push(Asked { session, ticket, number, state: PENDING, lease, seen: None, watch: None });
        }
        expected
    }

    /// The user's part, and the app's. `None` if the step cannot be taken now.
    fn act(&mut self, step: &str, rng: &mut Rng) -> Option<&'static str> {
        match step {
            "open" => {
                let (before, number) = (self.model.project, 1 + rng.below(2) as u64);
                self.switch(Some(number));
                return Some(before.map_or("first", |before| if before == number { "again" } else { "switch" }));
            }
            "close" => self.model.project.map(|_| self.switch(None))?,
            "replace" => {
                self.model.project.map(|_| self.app.edit(|case| case.opening.document_replaced()))?;
                self.model.context += 1;
            }
            "edit" => {
                self.model.project.map(|_| self.app.edit(|case| case.revision += 1))?;
                self.model.revision += 1;
            }
            "wait" => {
                let seconds = *rng.pick(&[1, 30, 59, 60]);
                self.app.pass(Duration::from_secs(seconds));
                self.model.seconds += seconds;
                let now = self.model.seconds;
                self.end("access_expired", |asked| asked.state == PENDING && asked.lease <= now);
                self.model.withdrawn.retain(|lease| *lease > now);
            }
            "on" => {
                self.app.on();
                self.model.on = true;
            }
            "off" => {
                self.app.consent.turn_off();
                self.end("access_revoked", |_| true);
                self.model.on = false;
            }
            "restart" => {
                self.app = Gated::off_by(self.app.way);
                self.end("access_required", |_| true);
                self.asked.iter_mut().for_each(|asked| (asked.state, asked.number) = ("access_required", 0));
                self.model = Model::default();
            }
            _ => return self.answer(step, (self.model.prompts + 1).saturating_sub(rng.below(5) as u64)),
        }
        Some("done")
    }

    /// A click on prompt `number`, which may be over, or still to come.
    fn answer(&mut self, step: &str, number: u64) -> Option<&'static str> {
        let (worked, needs, leads_to) = match step {
            "approve" => (self.app.consent.approve(number), PENDING, GRANTED),
            "deny" => (self.app.consent.deny(number), PENDING, "access_denied"),
            _ => (self.app.consent.revoke(number), GRANTED, "access_revoked"),
        };
        let asked = self.asked.iter().find(|asked| asked.number == number && asked.state == needs);
        assert_eq!(worked, asked.is_some());
        let Some(session) = asked.map(|asked| asked.session.clone()) else { return Some("false") };
        if step == "approve" {
            self.end("access_revoked", |asked| asked.session == session && asked.state == GRANTED);
            self.model.context += 1;
        } else if step == "deny" {
            self.model.denied.insert(session);
        }
        self.end(leads_to, |asked| asked.number == number);
        Some("true")
    }

    /// A host's part, under one of the latest tickets.
    fn present(&mut self, step: &str, rng: &mut Rng) -> Option<&'static str> {
        let at = self.asked.len().checked_sub(1 + rng.below(4))?;
        let (app, model, asked) = (&self.app, &mut self.model, &mut self.asked[at]);
        let (mut expected, number) = (asked.state, asked.number);
        let message = match step {
            "status" => {
                assert_eq!(app.status(&asked.ticket).replace("access_", ""), expected.replace("access_", ""));
                asked.lease = model.seconds + 60;
                return Some(expected);
            }
            "release" => {
                let released = app.send(&asked.ticket, request("access/release", json!({})));
                assert_eq!(released.is_err(), expected == "access_required");
                model.withdrawn.extend((expected == PENDING).then_some(asked.lease));
                self.end("access_revoked", |asked| asked.number == number);
                return Some(expected);
            }
            "watch" if expected == GRANTED => {
                asked.watch.get_or_insert_with(|| app.watch(&asked.ticket));
                return Some(GRANTED);
            }
            "watch" => watch_request(),
            "read" => rng.pick(&content_routes()).clone(),
            _ => {
                let (envelope, context) = asked.seen.as_ref()?;
                if expected == GRANTED && *context != model.context {
                    expected = "stale_context_generation";
                } else if expected == GRANTED && envelope["working_revision"] != model.revision {
                    expected = "stale_working_revision";
                }
                model.revision += u64::from(expected == GRANTED);
                operation("add", envelope)
            }
        };
        let outcome = app.send(&asked.ticket, message);
        assert_eq!(outcome.as_ref().map_or_else(String::as_str, |_| GRANTED), expected);
        if let Ok(result) = outcome {
            let envelope = result["_meta"][ENVELOPE].clone();
            let read = (model.context, envelope["context_generation"].as_u64().unwrap());
            assert_eq!(Some(project_of(&result)), model.project);
            assert_eq!(envelope["working_revision"], model.revision);
            assert_eq!(read.1.cmp(&model.last_read.1), read.0.cmp(&model.last_read.0), "the generation");
            (model.last_read, asked.seen) = (read, Some((envelope, model.context)));
        }
        Some(expected)
    }

    /// Fresh sessions ask and withdraw until they are refused.
    fn flood(&mut self) -> &'static str {
        loop {
            match self.request(format!("flood-{}", self.model.prompts)) {
                "raised" => self.app.release(&self.asked.pop().unwrap().ticket),
                refused => return refused,
            }
            self.model.withdrawn.push(self.model.seconds + 60);
        }
    }

    /// What the user sees, and the work itself, are as the model says.
    fn check(&self) {
        let live = self.asked.iter().filter(|asked| [GRANTED, PENDING].contains(&asked.state));
        let listed = self.app.consent.clients().into_iter().map(|c| (c.number, c.session, c.granted));
        assert!(listed.eq(live.map(|asked| (asked.number, asked.session.clone(), asked.state == GRANTED))));
        assert_eq!(self.app.prompts().len() as u64, self.model.prompts);
        assert_eq!(self.app.folder.files().len(), usize::from(self.model.on));
        let revision = self.app.project.lock().unwrap().as_ref().map_or(0, |case| case.revision);
        assert_eq!(revision, self.model.revision);
    }
}

/// Runs one history, and returns the outcomes that it reached.
pub fn history(way: Way, seed: u64, length: usize) -> BTreeSet<(&'static str, &'static str)> {
    let (mut rng, mut reached) = (Rng(seed), BTreeSet::new());
    let steps: Vec<_> = STEPS.iter().flat_map(|(step, weight, _)| vec![*step; *weight]).collect();
    let mut instances =
        [(); 2].map(|()| Instance { app: Gated::off_by(way), model: Model::default(), asked: Vec::new() });
    for at in 0..length {
        instances.swap(0, rng.below(2));
        let ([this, other], step) = (&mut instances, *rng.pick(&steps));
        let take = std::panic::AssertUnwindSafe(|| {
            let outcome = match step {
                "flood" | "request" | "borrow" | "release" | "status" | "read" | "watch" | "mutate"
                    if !this.model.on =>
                {
                    None
                }
                "flood" => Some(this.flood()),
                "request" => Some(this.request(format!("s{}", rng.below(3)))),
                "borrow" => other.asked.iter().find(|asked| asked.state == GRANTED).map(|asked| {
                    assert_eq!(this.app.send(&asked.ticket, read_request(CURRENT)).unwrap_err(), "access_required");
                    "access_required"
                }),
                "release" | "status" | "read" | "watch" | "mutate" => this.present(step, &mut rng),
                _ => this.act(step, &mut rng),
            };
            this.check();
            outcome
        });
        let outcome =
            std::panic::catch_unwind(take).unwrap_or_else(|_| panic!("{way:?}, seed {seed}, step {at}: {step}"));
        reached.extend(outcome.map(|outcome| (step, outcome)));
    }
    reached
}

/// The outcomes in [`STEPS`] that are not among `reached`.
#[allow(dead_code, reason = "only the long histories of the target `load` reach them all")]
pub fn missed(reached: &BTreeSet<(&str, &str)>) -> Vec<(&'static str, &'static str)> {
    let wanted = STEPS.iter().flat_map(|(step, _, outcomes)| outcomes.split(' ').map(|outcome| (*step, outcome)));
    wanted.filter(|outcome| !reached.contains(outcome)).collect()
}
