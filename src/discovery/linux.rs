//! 8.1: the Linux profile, which is this project's proposal.

use super::{ignored::Ignored, program::Programs, versioning};
use serde_json::Value;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::FromRawFd;
use std::{env, fs, path::PathBuf, time::Duration};

pub const FOLDER: &str = ".local/state/AmbientContext/providers";

pub fn user() -> u32 {
    // SAFETY: takes nothing and cannot fail.
    unsafe { libc::geteuid() }
}

pub fn is_gone(pid: i32) -> bool {
    // SAFETY: signal 0 is only a question.
    if unsafe { libc::kill(pid, 0) } != 0 && io::Error::last_os_error().raw_os_error() == Some(libc::ESRCH) {
        return true;
    }
    // R8.18: a zombie is not running. A process whose first thread has ended looks like one, but has more threads.
    status(pid as u32).is_ok_and(|status| status.is_zombie && status.threads <= 1)
}

pub fn parent(pid: u32) -> io::Result<u32> {
    Ok(status(pid)?.parent)
}

struct Status {
    is_zombie: bool,
    parent: u32,
    threads: u32,
}

/// Reads `/proc/<pid>/stat`. Its fields are counted from after the name, which may hold any bytes.
fn status(pid: u32) -> io::Result<Status> {
    let mut line = [0; 256];
    let length = fs::File::open(format!("/proc/{pid}/stat"))?.read(&mut line)?;
    let line = String::from_utf8_lossy(&line[..length]);
    let (_, fields) = line.rsplit_once(") ").ok_or(ErrorKind::InvalidData)?;
    let number = |index| fields.split(' ').nth(index).unwrap_or_default().parse().map_err(io::Error::other);
    Ok(Status { is_zombie: fields.starts_with(['Z', 'X']), parent: number(1)?, threads: number(17)? })
}

fn executable(pid: u32) -> io::Result<PathBuf> {
    fs::read_link(format!("/proc/{pid}/exe"))
}

pub fn app_id(pid: u32) -> io::Result<String> {
    let path = executable(pid)?;
    // R8.18: the kernel adds this once an upgrade has replaced the file.
    Ok(path.file_name().unwrap_or_default().to_string_lossy().trim_end_matches(" (deleted)").into())
}

pub fn resources(pid: u32) -> Option<PathBuf> {
    Some(executable(pid).ok()?.parent()?.parent()?.join("share").join(app_id(pid).ok()?))
}

/// Whether `pid` holds the socket that a connection to 127.0.0.1:`port` would reach.
pub fn listens(pid: u32, port: u16) -> io::Result<bool> {
    let Some(inode) = listener_inode(port)? else { return Ok(false) };
    let socket = PathBuf::from(format!("socket:[{inode}]"));
    let mut open = fs::read_dir(format!("/proc/{pid}/fd"))?.flatten();
    Ok(open.any(|fd| fs::read_link(fd.path()).is_ok_and(|target| target == socket)))
}

/// One exact `sock_diag` look-up, whose cost does not depend on how many sockets there are.
/// libc lacks the structs of `linux/inet_diag.h`, so their fields are placed by offset.
fn listener_inode(port: u16) -> io::Result<Option<u32>> {
    const SOCK_DIAG_BY_FAMILY: u16 = 20;
    let mut request = [0; 72];
    let mut put = |at: usize, bytes: &[u8]| request[at..at + bytes.len()].copy_from_slice(bytes);
    put(0, &72u32.to_ne_bytes()); // nlmsg_len
    put(4, &SOCK_DIAG_BY_FAMILY.to_ne_bytes()); // nlmsg_type
    put(6, &(libc::NLM_F_REQUEST as u16).to_ne_bytes()); // nlmsg_flags
    put(16, &[libc::AF_INET as u8, libc::IPPROTO_TCP as u8]); // sdiag_family, sdiag_protocol
    put(24, &port.to_be_bytes()); // idiag_sport
    put(28, &[127, 0, 0, 1]); // idiag_src
    put(60, &1u32.to_ne_bytes()); // idiag_if: loopback, so that a listener bound to that device counts
    put(64, &[0xff; 8]); // idiag_cookie: none

    // SAFETY: takes only numbers.
    let fd = unsafe { libc::socket(libc::AF_NETLINK, libc::SOCK_DGRAM | libc::SOCK_CLOEXEC, libc::NETLINK_SOCK_DIAG) };
    if fd < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, and nothing else owns it.
    let mut kernel = unsafe { fs::File::from_raw_fd(fd) };
    kernel.write_all(&request)?;
    let mut reply = [0; 512];
    let length = kernel.read(&mut reply)?;
    let word = |at: usize| u32::from_ne_bytes([reply[at], reply[at + 1], reply[at + 2], reply[at + 3]]);
    if length >= 88 && reply[4..6] == SOCK_DIAG_BY_FAMILY.to_ne_bytes() {
        return Ok(Some(word(84))); // idiag_inode
    }
    match word(16).wrapping_neg() as i32 {
        libc::ENOENT => Ok(None),
        errno => Err(io::Error::from_raw_os_error(errno)),
    }
}

/// Step 1: the pid of the app in front, within `timeout` (R8.20).
pub fn front_app(timeout: Duration) -> Result<u32, Ignored> {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    let front = if is_set("SWAYSOCK") {
        front_in_sway(&Programs::within(timeout))
    } else if is_set("WAYLAND_DISPLAY") {
        // X11 would answer here too, but only about its own windows, which may not be in front.
        Err("of the Wayland desktops, only sway is asked".into())
    } else if is_set("DISPLAY") {
        front_in_x11(&Programs::within(timeout))
    } else {
        Err("neither DISPLAY nor SWAYSOCK is set".into())
    };
    front.map_err(Ignored::NoFrontApp)
}

fn front_in_sway(programs: &Programs) -> Result<u32, String> {
    let tree = programs.output("swaymsg", &["-r", "-t", "get_tree"])?;
    let tree = versioning::from_json(tree).map_err(|_| "sway gave no tree")?;
    Ok(focused_pid(&tree).ok_or("no window has the focus")?)
}

fn focused_pid(node: &Value) -> Option<u32> {
    if node["focused"] == true {
        return node["pid"].as_u64()?.try_into().ok();
    }
    ["nodes", "floating_nodes"].iter().filter_map(|list| node[list].as_array()).flatten().find_map(focused_pid)
}

/// xprop succeeds even when it finds nothing, so only its output tells.
fn front_in_x11(programs: &Programs) -> Result<u32, String> {
    let active = programs.output("xprop", &["-root", "32x", " is $0 ", "_NET_ACTIVE_WINDOW"])?;
    let window = active.split_whitespace().find(|word| word.starts_with("0x") && *word != "0x0");
    let window = window.ok_or("X11 names no active window")?;
    let owner = programs.output("xprop", &["-id", window, "_NET_WM_PID"])?;
    let pid = owner.split_once(" = ").and_then(|(_, pid)| pid.trim().parse().ok());
    Ok(pid.ok_or("the active window names no process")?)
}
