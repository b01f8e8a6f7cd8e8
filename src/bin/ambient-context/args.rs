//! The subcommands and their flags, in one table that both the parser and `--help` read.

use crate::{Stop, list, mcp, print, read, serve};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// A flag's name, the name of its value if it takes one, and what it does.
type Flag = (&'static str, &'static str, &'static str);

struct Command {
    name: &'static str,
    operand: &'static str,
    about: &'static str,
    flags: &'static [Flag],
    example: &'static str,
    run: fn(&Args) -> Result<(), Stop>,
}

const VERSION: &str = concat!("ambient-context ", env!("CARGO_PKG_VERSION"));

const TIMEOUT: Flag = ("--timeout", "MS", "give up on the app after MS milliseconds (default 300)");
const ASK: Flag = ("--ask", "", "request consent, if the app shares only with approved sessions");
const SENSITIVE: Flag = ("--allow-sensitive", "APP", "pass on what the app with this id marks sensitive (repeatable)");
const READ: &[Flag] = &[
    ("--pid", "N", "the app with this process id, not the one in front"),
    ("--json", "", "print the answer itself, on one line"),
    TIMEOUT,
    ("--delay", "S", "wait S seconds first, so that you can bring an app to the front"),
    SENSITIVE,
    ASK,
];

const COMMANDS: &[Command] = &[
    Command {
        name: "read",
        operand: "",
        about: "Print what is open and selected in the app in front",
        flags: READ,
        example: "ambient-context read --delay 3",
        run: read::read,
    },
    Command {
        name: "locate",
        operand: "ID",
        about: "Print where an element is on screen, as JSON",
        flags: &[
            ("--instance", "I", "the instance that issued the id, as read prints it (required)"),
            ("--json", "", "changes nothing: a location is always JSON"),
            TIMEOUT,
            ASK,
        ],
        example: "ambient-context locate sel-4 --instance 5f0c1e9a7b3d2c48",
        run: read::locate,
    },
    Command {
        name: "watch",
        operand: "",
        about: "Print the answer, and again each time that it changes",
        flags: READ,
        example: "ambient-context watch --pid 4821 --json",
        run: read::watch,
    },
    Command {
        name: "list",
        operand: "",
        about: "Show the folder in use, and whether each descriptor in it is usable",
        flags: &[("--json", "", "print it as JSON")],
        example: "ambient-context list",
        run: list::list,
    },
    Command {
        name: "prune",
        operand: "",
        about: "Remove the descriptors whose process is gone",
        flags: &[],
        example: "ambient-context prune",
        run: list::prune,
    },
    Command {
        name: "serve",
        operand: "",
        about: "Be the provider for the program that starts this; each line of input is its new state",
        flags: &[
            ("--name", "NAME", "what to call the app (default: its id)"),
            ("--via", "WORD", "how the state is learned, as one lowercase word (default: stdin)"),
        ],
        example: r#"(echo '{"root": {"id": "app", "role": "Application"}}'; sleep 60) | ambient-context serve"#,
        run: serve::serve,
    },
    Command {
        name: "mcp",
        operand: "",
        about: "Be an MCP server on standard input and output, for every app and project",
        flags: &[
            ("--allow", "APP", "read the app with this id although it cannot ask its user (repeatable)"),
            SENSITIVE,
            ("--offline-project", "PATH", "serve an answer saved by read --json, and connect to nothing"),
        ],
        example: "ambient-context mcp --allow vim.gtk3",
        run: mcp::mcp,
    },
];

/// What was typed after the subcommand.
#[derive(Default)]
pub struct Args {
    pub operand: String,
    flags: Vec<(&'static str, OsString)>,
}

impl Args {
    pub fn raw(&self, flag: &str) -> Option<&OsStr> {
        self.flags.iter().rfind(|(name, _)| *name == flag).map(|(_, value)| value.as_os_str())
    }

    pub fn has(&self, flag: &str) -> bool {
        self.raw(flag).is_some()
    }

    pub fn all(&self, flag: &str) -> Vec<String> {
        self.flags.iter().filter(|(name, _)| *name == flag).map(|(_, value)| value.to_string_lossy().into()).collect()
    }

    /// A flag's value, if `parse` can read it. `expected` says what it should have been.
    pub fn value<T>(&self, flag: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>, Stop> {
        let wrong = |value| Stop::Usage(format!("{flag} takes {expected}, not {value:?}"));
        self.raw(flag).map(|value| value.to_str().and_then(&parse).ok_or_else(|| wrong(value))).transpose()
    }
}

pub fn run(mut words: impl Iterator<Item = OsString>) -> Result<(), Stop> {
    let first = words.next().ok_or_else(|| Stop::Usage(format!("name a subcommand\n\n{}", overview())))?;
    let command = match first.to_str().unwrap_or_default() {
        "--help" | "-h" | "help" => return print(&words.next().map_or(Ok(overview()), |word| find(&word).map(help))?),
        "--version" | "-V" => return print(VERSION),
        _ => find(&first)?,
    };
    let usage = |problem: String| Stop::Usage(format!("{problem}; try ambient-context {} --help", command.name));
    let (mut args, mut flags_ended) = (Args::default(), false);
    while let Some(word) = words.next() {
        let mut parts = word.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
        let (name, attached) = (parts.next().unwrap_or_default(), parts.next().map(OsStr::to_owned));
        if flags_ended || !word.as_bytes().starts_with(b"-") {
            if command.operand.is_empty() || !args.operand.is_empty() {
                return Err(usage(format!("unexpected argument {word:?}")));
            }
            args.operand = word.to_string_lossy().into();
        } else if word == "--" {
            flags_ended = true;
        } else if word == "--help" || word == "-h" {
            return print(&help(command));
        } else if word == "--version" || word == "-V" {
            return print(VERSION);
        } else if name == "--project" && command.name == "mcp" {
            return Err(mcp::retired("--project"));
        } else {
            let flag = command.flags.iter().find(|flag| name == flag.0);
            let &(name, takes, _) = flag.ok_or_else(|| usage(format!("unknown option {name:?}")))?;
            let value = match attached {
                Some(_) if takes.is_empty() => return Err(usage(format!("{name} takes no value"))),
                None if takes.is_empty() => Some(OsString::new()),
                attached => attached.or_else(|| words.next().filter(|next| !next.as_bytes().starts_with(b"--"))),
            };
            args.flags.push((name, value.ok_or_else(|| usage(format!("{name} needs a value: {name} {takes}")))?));
        }
    }
    if args.operand.is_empty() != command.operand.is_empty() {
        return Err(usage(format!("{} needs an {}", command.name, command.operand)));
    }
    (command.run)(&args)
}

fn find(name: &OsStr) -> Result<&'static Command, Stop> {
    let command = COMMANDS.iter().find(|command| name == command.name);
    command.ok_or_else(|| Stop::Usage(format!("unknown subcommand {name:?}; try --help")))
}

fn overview() -> String {
    let commands: String = COMMANDS.iter().map(|command| format!("  {:8}{}\n", command.name, command.about)).collect();
    format!(
        "Usage: ambient-context SUBCOMMAND [OPTIONS]\n\n{commands}\n\
         Each takes --help, and --version prints the version. AMBIENT_CONTEXT_DIR replaces the descriptor folder.\n\
         Exit status: 0 done, 1 no context, 2 usage, 3 withheld as sensitive.\n\n\
         Example:\n  {}",
        COMMANDS[0].example
    )
}

fn help(Command { name, operand, about, flags, example, .. }: &Command) -> String {
    let line = |(flag, takes, about): &Flag| format!("  {:25}{about}\n", format!("{flag} {takes}"));
    let flags: String = flags.iter().chain([&("--help", "", "print this")]).map(line).collect();
    let usage = format!("{name} {operand}");
    format!("Usage: ambient-context {} [OPTIONS]\n\n{about}.\n\n{flags}\nExample:\n  {example}", usage.trim())
}
