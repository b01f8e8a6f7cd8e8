//! R5.16: within the limits, no input takes `serve`, `read` or the bridge past 400 MiB.
//!
//! Linux only, because macOS does not enforce a cap. Add `-- --nocapture` to see the peaks.

use crate::support::*;
use ambient_context::discovery::Process;
use serde_json::json;
use std::process::{self, Command, Stdio};

/// The limits on weight and size, less a little for the root.
const WEIGHT: usize = 2_399_000;
const SIZE: usize = (16 << 20) - 10_000;

/// The command, which aborts if it allocates more than this. Room that it never touches counts too.
fn capped(mib: usize, folder: &Scratch, args: &[&str]) -> Command {
    let mut shell = program("/bin/sh", folder);
    shell.args(["-ec", &format!("ulimit -d {}; exec \"$@\"", mib << 10), "sh", COMMAND]).args(args);
    shell
}

/// A figure of the kernel's, in MiB: `VmHWM` for the peak, or `VmRSS` for the present.
fn memory(process: &Child, figure: &str) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.pid())).unwrap();
    let kib: usize = status.split_once(figure).unwrap().1.split_whitespace().nth(1).unwrap().parse().unwrap();
    kib >> 10
}

/// As many of `item` as the limits allow, with a new number in place of each `@`.
fn most(item: &str, weight: usize) -> String {
    // A quote travels with a backslash.
    let size = item.replace('@', "fffff").len() + item.matches('"').count() + 1;
    numbered(item, (WEIGHT / weight).min(SIZE / size))
}

fn numbered(item: &str, count: usize) -> String {
    (0..count).map(|number| item.replace('@', &format!("{number:x}"))).collect::<Vec<_>>().join(",")
}

fn root_with(fields: String) -> String {
    format!(r#"{{"root":{{"id":"app","role":"Application",{fields}}}}}"#)
}

fn attribute_listing(items: String) -> String {
    root_with(format!(r#""attributes":{{"a":[{items}]}}"#))
}

/// Sends a line, and waits until `serve` has finished with it. It says so by recording the use that follows.
fn send(serve: &mut Serving, line: &str) {
    serve.write(line);
    serve.is_used();
}

/// Runs `read` under the cap, and returns its error if it has one.
fn read(folder: &Scratch) -> Result<(), String> {
    let mut read = capped(400, folder, &["read", "--timeout", "60000", "--pid", &process::id().to_string()]);
    let ended = read.stdout(Stdio::null()).output().unwrap();
    ended.status.success().ok_or(format!("{}: {}", ended.status, String::from_utf8_lossy(&ended.stderr)))
}

/// Reads through the bridge under the cap, and returns the result's text and the bridge's peak.
fn read_through_bridge(folder: &Scratch) -> (String, usize) {
    let mut bridge =
        Child::start(&mut capped(400, folder, &["mcp", "--allow", &Process::of(process::id()).unwrap().id]));
    bridge.say(request("tools/call", json!({ "name": "context_current", "arguments": {} })));
    (bridge.line(), memory(&bridge, "VmHWM"))
}

/// Sends the lines to one `serve`, which holds the last state while it reads the next, and reads each in both ways.
fn assert_all_fit(lines: &[(&str, String)]) {
    let folder = Scratch::new();
    let mut serve = Serving::by(&mut capped(600, &folder, &["serve"]));
    for (shape, line) in lines {
        send(&mut serve, line);
        assert_eq!(read(&folder), Ok(()), "{shape}");
        let ((result, bridge), peak) = (read_through_bridge(&folder), memory(&serve.process, "VmHWM"));
        println!("{shape}: serve's peak so far {peak} MiB, the bridge's {bridge} MiB");
        assert_says(result, &["Application"]);
        assert!(peak < 400, "{shape}: {peak} MiB");
    }
}

#[test]
fn r5_16_100_000_ordinary_elements_pass_and_serve_gives_their_memory_back() {
    let row = r#"{"id":"row-@","role":"Row","title":"Row number @","content":[{"type":"text","text":"Some text in the row @"}]}"#;
    let line = root_with(format!(r#""children":[{}]"#, numbered(row, 100_000)));
    let folder = Scratch::new();
    let mut serve = Serving::by(&mut capped(400, &folder, &["serve"]));
    send(&mut serve, &line);
    assert_eq!(read(&folder), Ok(()));
    let (result, bridge) = read_through_bridge(&folder);
    assert_says(result, &["Row number 0"]);
    assert!(bridge << 20 < 12 * line.len(), "{bridge} MiB");

    send(&mut serve, &line_selecting("spring").to_string());
    let (peak, kept) = (memory(&serve.process, "VmHWM"), memory(&serve.process, "VmRSS"));
    println!("ordinary: serve's peak {peak} MiB, and then {kept} MiB; the bridge's peak {bridge} MiB");
    assert!(peak < 200 && kept < peak / 3, "{peak} MiB, and then {kept} MiB");
}

#[test]
fn r5_16_the_heaviest_attributes_fit() {
    let nested = r#"{"a":"#.repeat(20) + "0" + &"}".repeat(20);
    // Eleven fields fill one node of a B-tree, and twelve take three.
    let object_with = |fields| format!("{{{}}}", numbered(r#""@":"a""#, fields));
    assert_all_fit(&[
        ("small objects", attribute_listing(most(r#"{"":0}"#, 12))),
        ("nested objects", attribute_listing(most(&nested, 221))),
        ("wide objects", attribute_listing(most(&object_with(12), 43))),
        ("full objects", attribute_listing(most(&object_with(11), 22))),
        ("numbers", attribute_listing(most("0", 1))),
        ("strings", attribute_listing(most(r#""a""#, 2))),
        ("lists", attribute_listing(most(r#"["a"]"#, 5))),
    ]);
}

#[test]
fn r5_16_the_most_elements_blocks_and_locations_fit() {
    let mut elements = format!(r#""children":[{}]"#, most(r#"{"id":"@","role":"Row"}"#, 4));
    for depth in 0..58 {
        elements = format!(r#""children":[{{"id":"level-{depth}","role":"Group",{elements}}}]"#);
    }
    let selected = |blocks: &str| root_with(format!(r#""selected":true,"content":[{blocks}]"#));
    let locations = numbered(r#"{"id":"@","state":"gone"}"#, SIZE / 30);
    let locations = format!(r#"{{"root":{{"id":"app","role":"Application"}},"locations":[{locations}]}}"#);
    assert_all_fit(&[
        ("tiny elements, far down", root_with(elements)),
        ("blocks with a field of their own", selected(&most(r#"{"type":"text","text":"a","x":"a"}"#, 13))),
        ("locations", locations),
        ("empty lines", selected(&json!({ "type": "text", "text": "\n".repeat(SIZE / 3) }).to_string())),
    ]);
}

#[test]
fn r5_16_a_million_small_objects_or_fields_are_refused_with_the_limit() {
    let (line, limit) = (attribute_listing(numbered(r#"{"":0}"#, 1_200_000)), "the limit is a weight of 2400000");
    let folder = Scratch::new();
    let mut serve = Serving::by(&mut capped(400, &folder, &["serve"]));
    assert_says(serve.refuses(&line), &[limit]);
    assert_says(serve.refuses(root_with(format!(r#""attributes":{{{}}}"#, numbered(r#""@":0"#, 1_200_000)))), &[limit]);

    let mock = Mock::answering(line.replacen('{', r#"{"protocol":"0.2.4","instance":"5f0c1e9a7b3d2c48","#, 1));
    assert_says(read(&mock.folder).unwrap_err(), &[limit]);
    assert_says(read_through_bridge(&mock.folder).0, &[limit]);
}
