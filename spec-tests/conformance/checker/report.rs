//! What a run found, and how it is printed.

use super::TABLE;
use std::fmt;

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Held,
    /// A duty of upstream's pages is broken.
    Failed(String),
    /// Something else that SPEC.md asks for is not so.
    Warning(String),
    Skipped(String),
}

#[derive(Debug, PartialEq)]
pub enum Verdict<'a> {
    Passed,
    Failed,
    /// Nothing failed, but the target gives its answers only to a session that its user has approved.
    NeedsConsent,
    /// Nothing failed, but the run could not go on, for this reason.
    Unfinished(&'a str),
}

pub struct Report {
    /// Each requirement's id and outcome, in the order of SPEC.md.
    pub lines: Vec<(&'static str, Outcome)>,
    pub needs_consent: bool,
    pub unfinished: Option<String>,
}

impl Outcome {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Held => "held",
            Self::Failed(_) => "FAILED",
            Self::Warning(_) => "warning",
            Self::Skipped(_) => "skipped",
        }
    }
}

impl Report {
    #[track_caller]
    pub fn outcome(&self, id: &str) -> &Outcome {
        let line = self.lines.iter().find(|(other, _)| *other == id);
        &line.unwrap_or_else(|| panic!("{id} was not checked:\n{self}")).1
    }

    /// The requirements whose outcome has this [`Outcome::word`].
    pub fn ids(&self, word: &str) -> Vec<&'static str> {
        self.lines.iter().filter(|(_, outcome)| outcome.word() == word).map(|(id, _)| *id).collect()
    }

    pub fn verdict(&self) -> Verdict<'_> {
        match &self.unfinished {
            _ if !self.ids("FAILED").is_empty() => Verdict::Failed,
            Some(why) => Verdict::Unfinished(why),
            None if self.needs_consent => Verdict::NeedsConsent,
            None => Verdict::Passed,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (id, outcome) in &self.lines {
            let title = TABLE.iter().find(|row| row.0 == *id).map_or("", |row| row.1);
            write!(f, "{:<8} {id:<6} {title}", outcome.word())?;
            match outcome {
                Outcome::Held => writeln!(f)?,
                Outcome::Failed(text) | Outcome::Warning(text) | Outcome::Skipped(text) => writeln!(f, ": {text}")?,
            }
        }
        writeln!(f, "\nOnly a duty of upstream's specification can fail. SPEC.md states each requirement in full.")?;
        writeln!(f, "Those that need control of the app, such as R4.8 and R8.5, cannot be checked from outside.")?;
        if self.needs_consent {
            writeln!(f, "The target needs its user's consent (appendix A), which this run does not ask for.")?;
        }
        if let Some(why) = &self.unfinished {
            writeln!(f, "The run could not go on: {why}.")?;
        }
        let verdict = match self.verdict() {
            Verdict::Passed => "PASSED",
            Verdict::Failed => "FAILED",
            Verdict::NeedsConsent => "INCOMPLETE, since its answers need consent",
            Verdict::Unfinished(_) => "INCOMPLETE",
        };
        let [held, failed, warned, skipped] = ["held", "FAILED", "warning", "skipped"].map(|word| self.ids(word).len());
        write!(f, "Verdict: {verdict}. {held} held, {failed} failed, {warned} drew a warning, {skipped} skipped.")
    }
}
