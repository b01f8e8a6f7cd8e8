//! The subcommands and their flags, in one table that both the parser and `--help` read.

use crate::args::{Command, Flag, flag};
use crate::{list, mcp, read, serve};

const TIMEOUT: Flag = flag("--timeout", "MS", "give up on the app after MS milliseconds (default 300)");
const ASK: Flag = flag("--ask", "", "request consent, if the app shares only with approved sessions");
const SENSITIVE: Flag =
    flag("--allow-sensitive", "APP", "pass on what the app with this id marks sensitive (repeatable)");
const PID: Flag = flag("--pid", "N", "the app with this process id, not the one in front");
const LAST: Flag = flag("--last", "", "the app that you used last, not the one in front");
const JSON: Flag = flag("--json", "", "print the answer itself, on one line");
const SELECTION: Flag = flag("--selection", "", "print only the selected text");
const DELAY: Flag = flag("--delay", "S", "wait S seconds first, so that you can bring an app to the front");

pub const COMMANDS: &[Command] = &[
    Command {
        name: "read",
        operand: "",
        about: "Print what is open and selected in the app in front, or in the one that you used last",
        flags: &[PID, LAST, JSON, SELECTION, TIMEOUT, DELAY, SENSITIVE, ASK],
        example: "ambient-context read --last",
        run: read::read,
    },
    Command {
        name: "locate",
        operand: "ID",
        about: "Print where an element is on screen, as JSON",
        flags: &[
            flag("--instance", "I", "the instance that issued the id, as read prints it (required)"),
            flag("--json", "", "changes nothing: a location is always JSON"),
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
        flags: &[PID, LAST, JSON, TIMEOUT, DELAY, SENSITIVE, ASK],
        example: "ambient-context watch --pid 4821 --json",
        run: read::watch,
    },
    Command {
        name: "list",
        operand: "",
        about: "Show the folder in use, and whether each descriptor in it is usable",
        flags: &[flag("--json", "", "print it as JSON")],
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
            flag("--name", "NAME", "what to call the app (default: its id)"),
            flag("--via", "WORD", "how the state is learned, as one lowercase word (default: stdin)"),
            flag("--native-messaging", "", "read a browser's native messages instead of lines, and print nothing"),
        ],
        example: r#"(echo '{"root": {"id": "app", "role": "Application"}}'; sleep 60) | ambient-context serve"#,
        run: serve::serve,
    },
    Command {
        name: "mcp",
        operand: "",
        about: "Be an MCP server on standard input and output, for every app and project",
        flags: &[
            flag("--allow", "APP", "read the app with this id or name although it cannot ask its user (repeatable)"),
            SENSITIVE,
            flag("--max-bytes", "N", "cut the text of a result to N bytes (default 30000)"),
            flag("--offline-project", "PATH", "serve an answer saved by read --json, and connect to nothing"),
        ],
        example: "ambient-context mcp --allow vim",
        run: mcp::mcp,
    },
];
