//! Reading a subcommand's flags. It knows none of the subcommands.

use crate::output::Stop;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

pub struct Command {
    pub name: &'static str,
    /// The name of its one plain argument, or empty if it takes none.
    pub operand: &'static str,
    pub about: &'static str,
    pub flags: &'static [Flag],
    pub example: &'static str,
    pub run: fn(&Args) -> Result<(), Stop>,
}

pub struct Flag {
    name: &'static str,
    /// The name of its value, or empty if it takes none.
    value: &'static str,
    about: &'static str,
}

pub const fn flag(name: &'static str, value: &'static str, about: &'static str) -> Flag {
    Flag { name, value, about }
}

/// What was typed after the subcommand.
pub enum Typed {
    Help,
    Version,
    Args(Args),
}

#[derive(Default)]
pub struct Args {
    pub operand: String,
    flags: Vec<(&'static str, OsString)>,
}

impl Command {
    /// RC.2: an error names the word that was not understood.
    pub fn parse(&self, words: &[OsString]) -> Result<Typed, String> {
        let mut args = Args::default();
        let mut flags_have_ended = false;
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if flags_have_ended || !word.as_bytes().starts_with(b"-") {
                if self.operand.is_empty() || !args.operand.is_empty() {
                    return Err(format!("unexpected argument {word:?}"));
                }
                args.operand = word.to_string_lossy().into();
            } else if word == "--" {
                flags_have_ended = true;
            } else if word == "--help" || word == "-h" {
                return Ok(Typed::Help);
            } else if word == "--version" || word == "-V" {
                return Ok(Typed::Version);
            } else {
                args.flags.push(self.parse_flag(word, &mut words)?);
            }
        }
        if args.operand.is_empty() && !self.operand.is_empty() {
            return Err(format!("{} needs an {}", self.name, self.operand));
        }
        Ok(Typed::Args(args))
    }

    /// RC.1: a flag's value follows an `=`, or is the next word.
    fn parse_flag(
        &self,
        word: &OsStr,
        rest: &mut std::slice::Iter<OsString>,
    ) -> Result<(&'static str, OsString), String> {
        let mut parts = word.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
        let (typed, attached) = (parts.next().unwrap_or_default(), parts.next());
        let Some(&Flag { name, value, .. }) = self.flags.iter().find(|flag| typed == flag.name) else {
            return Err(format!("unknown option {typed:?}"));
        };
        match attached {
            Some(_) if value.is_empty() => Err(format!("{name} takes no value")),
            None if value.is_empty() => Ok((name, OsString::new())),
            Some(attached) => Ok((name, attached.into())),
            None => match rest.next() {
                Some(next) if !next.as_bytes().starts_with(b"--") => Ok((name, next.clone())),
                _ => Err(format!("{name} needs a value: {name} {value}")),
            },
        }
    }

    pub fn help(&self) -> String {
        let usage = format!("{} {}", self.name, self.operand);
        let mut help = format!("Usage: ambient-context {} [OPTIONS]\n\n{}.\n\n", usage.trim(), self.about);
        for Flag { name, value, about } in self.flags.iter().chain([&flag("--help", "", "print this")]) {
            help += &format!("  {:25}{about}\n", format!("{name} {value}"));
        }
        help + "\nExample:\n  " + self.example
    }
}

impl Args {
    /// The value that the flag was given last.
    pub fn raw(&self, flag: &str) -> Option<&OsStr> {
        self.flags.iter().rfind(|(name, _)| *name == flag).map(|(_, value)| value.as_os_str())
    }

    pub fn has(&self, flag: &str) -> bool {
        self.raw(flag).is_some()
    }

    /// Every value that the flag was given.
    pub fn all(&self, flag: &str) -> Vec<String> {
        self.flags.iter().filter(|(name, _)| *name == flag).map(|(_, value)| value.to_string_lossy().into()).collect()
    }

    /// A flag's value, as `parse` reads it. `expected` says what it should have been.
    pub fn value<T>(&self, flag: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>, Stop> {
        let Some(value) = self.raw(flag) else { return Ok(None) };
        match value.to_str().and_then(parse) {
            Some(parsed) => Ok(Some(parsed)),
            None => Err(Stop::Usage(format!("{flag} takes {expected}, not {value:?}"))),
        }
    }

    pub fn refuse_both(&self, one: &str, other: &str) -> Result<(), Stop> {
        if self.has(one) && self.has(other) {
            return Err(Stop::Usage(format!("{one} and {other} cannot be used together")));
        }
        Ok(())
    }
}
