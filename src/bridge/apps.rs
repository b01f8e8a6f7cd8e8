//! B.5: which of the running apps a call means, and whether it may be read.

use super::refused::Refused;
use crate::consent::{Reason, Refusal};
use crate::discovery::{Descriptor, Ignored, Ranking};
use crate::{Host, operations::one_line, rules::Remote};
use serde_json::{Value, json};

pub(super) struct Apps {
    /// `None` when the bridge serves a saved answer.
    pub host: Option<Host>,
    /// The ids and names that were given with `--allow`.
    pub allowed: Vec<String>,
}

/// The arguments `app` and `instance`.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    pub app: Option<&'a str>,
    pub instance: Option<&'a str>,
}

impl Wanted<'_> {
    pub fn matches(&self, app: &Descriptor) -> bool {
        self.app.is_none_or(|word| is_called(app, word))
            && self.instance.is_none_or(|instance| instance == app.instance)
    }
}

/// RB.11, RB.12: an app goes by its id, and by its name in any letter case.
fn is_called(app: &Descriptor, word: &str) -> bool {
    word == app.answers_for().id || (!word.is_empty() && word.to_lowercase() == app.app.name.to_lowercase())
}

impl Apps {
    /// The apps that are running now (RB.1).
    pub fn rank(&self) -> Result<Ranking<Remote>, Refusal> {
        match &self.host {
            Some(host) => Ok(host.rank()?),
            None => Ok(Ranking { running: Vec::new(), unusable_last: None }),
        }
    }

    /// Of the running apps, one that is allowed, or one or more that will ask their user.
    pub fn choose(&self, ranking: &Ranking<Remote>, wanted: Wanted) -> Result<Vec<Remote>, Refused> {
        if let (Some(why), Wanted { app: None, instance: None }) = (&ranking.unusable_last, wanted) {
            return Err(Reason::NoApps.because(why).into());
        }
        let chosen = self.choose_by_use(&ranking.running, wanted)?;
        // RB.13: an app that was used is ranked even if it fails step 3, so that no older app takes its place.
        if let [only] = &chosen[..]
            && let Err(why) = only.descriptor().check_endpoint()
        {
            let app = name_and_id(only.descriptor());
            return Err(Reason::NoApps.because(format!("{app} was ignored because {why}")).into());
        }
        Ok(chosen)
    }

    /// RB.19. `running` has the app that was used last first. A candidate is an app that may be read or asked.
    fn choose_by_use(&self, running: &[Remote], wanted: Wanted) -> Result<Vec<Remote>, Refused> {
        let matching = running.iter().filter(|remote| wanted.matches(remote.descriptor()));
        let Some(latest) = matching.clone().next() else { return Err(self.no_apps().into()) };
        let candidates: Vec<Remote> =
            matching.filter(|remote| self.is_candidate(remote.descriptor())).cloned().collect();
        if candidates.is_empty() {
            return Err(not_allowed(latest.descriptor()));
        }

        let can_rank =
            latest.descriptor().last_used().is_some() && candidates.iter().all(|app| app.descriptor().reports_use());
        if can_rank { self.choose_latest(latest, candidates) } else { self.choose_without_ranking(candidates) }
    }

    /// The app that was used last, or a refusal. An older app is never read in its place.
    fn choose_latest(&self, latest: &Remote, mut candidates: Vec<Remote>) -> Result<Vec<Remote>, Refused> {
        let app = latest.descriptor();
        if app.asks_consent() {
            // RA.24: among its instances, the user chooses by approving.
            candidates.retain(|other| other.descriptor().asks_consent() && is_same_program(other.descriptor(), app));
            Ok(candidates)
        } else if self.is_allowed(app) {
            Ok(vec![latest.clone()])
        } else {
            Err(not_allowed(app))
        }
    }

    /// An app that reports no use may be the one that the user was last in, so we do not guess. Either
    /// there is only one candidate, or the user chooses by approving, or the call has to name one.
    fn choose_without_ranking(&self, candidates: Vec<Remote>) -> Result<Vec<Remote>, Refused> {
        if candidates.len() == 1 || candidates.iter().all(|app| app.descriptor().asks_consent()) {
            return Ok(candidates);
        }
        let listed = Value::from_iter(candidates.iter().map(|app| self.describe(app.descriptor())));
        Err(Reason::SeveralInstances.because(format!("it is not known which of these the user means: {listed}")).into())
    }

    fn is_allowed(&self, app: &Descriptor) -> bool {
        self.allowed.iter().any(|word| is_called(app, word))
    }

    fn is_candidate(&self, app: &Descriptor) -> bool {
        app.asks_consent() || self.is_allowed(app)
    }

    /// What [`identify`] gives, and whether the app may be read.
    pub fn describe(&self, app: &Descriptor) -> Value {
        let mut described = identify(app);
        described["access"] = match app.asks_consent() {
            true if app.has_no_project() => "no_project",
            true => "asks_the_user",
            false if self.is_allowed(app) => "allowed",
            false => "not_allowed",
        }
        .into();
        described
    }

    /// RB.13: if a descriptor was ignored, the refusal names the check that it failed.
    fn no_apps(&self) -> Refusal {
        let refusal = Refusal::from(Reason::NoApps);
        let verdicts = self.host.iter().flat_map(|host| host.folder().survey()).flatten();
        let failures =
            verdicts.filter_map(|(_, verdict)| verdict.err()).filter(|why| !matches!(why, Ignored::FileName));
        match Ignored::most_telling(failures) {
            Some(why) => Reason::NoApps
                .because(format!("{refusal}; a descriptor, which may be another app's, was ignored because {why}")),
            None => refusal,
        }
    }
}

/// Scripts share their interpreter's id, so the name has to agree too.
pub(super) fn is_same_program(a: &Descriptor, b: &Descriptor) -> bool {
    a.answers_for().id == b.answers_for().id && a.app.name == b.app.name
}

/// Which app it is, and how long ago it was used.
pub(super) fn identify(app: &Descriptor) -> Value {
    let process = app.answers_for();
    let (name, instance) = (one_line(&app.app.name, 80), one_line(&app.instance, 128));
    let mut identity = json!({ "app": process.id, "pid": process.pid, "name": name, "instance": instance });
    if let Some(seconds) = app.seconds_since_use() {
        identity["last_used_seconds_ago"] = seconds.into();
    }
    identity
}

/// The app, as the subject of a sentence.
pub(super) fn name_and_id(app: &Descriptor) -> String {
    format!("the app {:?} (id {})", one_line(&app.app.name, 80), as_argument(&app.answers_for().id))
}

/// RB.12
fn not_allowed(app: &Descriptor) -> Refused {
    let (app, id) = (name_and_id(app), as_argument(&app.answers_for().id));
    let message = format!(
        "{app} cannot ask its user, so it is read only if this server is started with --allow {id}. \
         If it marks its answers sensitive, as a browser does, it needs --allow-sensitive {id} as well"
    );
    let next_step = "Tell the user to add that to this server's arguments, and to restart the client.";
    Refused { refusal: Reason::AccessRequired.because(message), next_step }
}

/// An app's id as the user should type it.
pub(super) fn as_argument(id: &str) -> String {
    if id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-+".contains(&byte)) {
        return id.into();
    }
    // Inside single quotes, a shell gives no character a meaning but the quote itself.
    format!("'{}'", one_line(id, 255).replace('\'', r"'\''"))
}
