//! 8.1: the macOS profile.

use super::{ignored::Ignored, program::Programs};
use libc::{c_char, c_int, c_void};
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{io, mem, ptr, time::Duration};

pub const FOLDER: &str = "Library/Application Support/AmbientContext/providers";

// libc lacks `struct socket_fdinfo`. CI checks these numbers against Apple's `sys/proc_info.h`.
const SOCKET_FDINFO_SIZE: usize = 792;
const SOI_KIND: usize = 256;
const INSI_LPORT: usize = 268;
const INSI_VFLAG: usize = 288;
const INSI_LADDR_V4: usize = 324;
const TCPSI_STATE: usize = 344;
const PROC_PIDFDSOCKETINFO: c_int = 3;
const SOCKINFO_TCP: c_int = 2;
const TSI_S_LISTEN: c_int = 1;
const INI_IPV4: u8 = 1;

pub fn user() -> u32 {
    // SAFETY: takes nothing and cannot fail.
    unsafe { libc::geteuid() }
}

/// libproc returns a length, and 0 for an error.
fn length(returned: c_int) -> io::Result<usize> {
    if returned > 0 { Ok(returned as usize) } else { Err(io::Error::last_os_error()) }
}

pub fn is_gone(pid: i32) -> bool {
    // A zombie gives ESRCH too.
    parent(pid as u32).is_err_and(|error| error.raw_os_error() == Some(libc::ESRCH))
}

pub fn parent(pid: u32) -> io::Result<u32> {
    // SAFETY: the struct is plain numbers, and the call is told its size.
    unsafe {
        let mut info: libc::proc_bsdshortinfo = mem::zeroed();
        let size = size_of_val(&info) as c_int;
        length(libc::proc_pidinfo(pid as c_int, libc::PROC_PIDT_SHORTBSDINFO, 0, (&raw mut info).cast(), size))?;
        Ok(info.pbsi_ppid)
    }
}

fn executable(pid: u32) -> io::Result<PathBuf> {
    let mut path = [0u8; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
    // SAFETY: the call is told the buffer's size.
    match length(unsafe { libc::proc_pidpath(pid as c_int, path.as_mut_ptr().cast(), path.len() as u32) }) {
        Ok(used) => Ok(OsStr::from_bytes(&path[..used]).into()),
        // R8.18: an upgrade has replaced the file.
        Err(error) if error.kind() == io::ErrorKind::NotFound => started_as(pid).ok_or(error),
        Err(error) => Err(error),
    }
}

/// The path that the process was started by, which may be relative. It follows the count of its arguments.
fn started_as(pid: u32) -> Option<PathBuf> {
    let (mut name, mut size) = ([libc::CTL_KERN, libc::KERN_PROCARGS2, pid as c_int], 0);
    // SAFETY: with no buffer, the call only gives the size that it needs.
    if unsafe { libc::sysctl(name.as_mut_ptr(), 3, ptr::null_mut(), &mut size, ptr::null_mut(), 0) } != 0 {
        return None;
    }
    let mut record = vec![0u8; size];
    // SAFETY: the call is told the buffer's size.
    if unsafe { libc::sysctl(name.as_mut_ptr(), 3, record.as_mut_ptr().cast(), &mut size, ptr::null_mut(), 0) } != 0 {
        return None;
    }
    let path = CStr::from_bytes_until_nul(record.get(size_of::<c_int>()..size)?).ok()?;
    Some(OsStr::from_bytes(path.to_bytes()).into())
}

/// The bundle around an executable. Its name need not end in `.app`.
fn bundle(executable: &Path) -> Option<&Path> {
    executable.parent().filter(|folder| folder.is_absolute() && folder.ends_with("Contents/MacOS"))?.ancestors().nth(2)
}

pub fn app_id(pid: u32) -> io::Result<String> {
    let path = executable(pid)?;
    let file_name = || path.file_name().unwrap_or_default().to_string_lossy().into();
    Ok(bundle(&path).and_then(bundle_identifier).unwrap_or_else(file_name))
}

pub fn resources(pid: u32) -> Option<PathBuf> {
    Some(bundle(&executable(pid).ok()?)?.join("Contents/Resources"))
}

/// Whether `pid` listens on exactly 127.0.0.1:`port`. A wildcard listener does not count: another
/// process could bind the exact address beside it, and would get the connection.
pub fn listens(pid: u32, port: u16) -> io::Result<bool> {
    const ENTRY: usize = size_of::<libc::proc_fdinfo>();
    // SAFETY: with no buffer, the call only returns the size that it needs.
    let needed = length(unsafe { libc::proc_pidinfo(pid as c_int, libc::PROC_PIDLISTFDS, 0, ptr::null_mut(), 0) })?;
    let mut open = vec![libc::proc_fdinfo { proc_fd: 0, proc_fdtype: 0 }; needed / ENTRY];
    let (buffer, size) = (open.as_mut_ptr().cast(), (open.len() * ENTRY) as c_int);
    // SAFETY: the call is told the buffer's size.
    open.truncate(length(unsafe { libc::proc_pidinfo(pid as c_int, libc::PROC_PIDLISTFDS, 0, buffer, size) })? / ENTRY);

    Ok(open.iter().filter(|fd| fd.proc_fdtype == libc::PROX_FDTYPE_SOCKET as u32).any(|fd| {
        let mut info = [0u8; SOCKET_FDINFO_SIZE];
        let (buffer, size) = (info.as_mut_ptr().cast(), SOCKET_FDINFO_SIZE as c_int);
        // SAFETY: the call is told the buffer's size, and the kernel copies into it byte by byte.
        let filled = unsafe { libc::proc_pidfdinfo(pid as c_int, fd.proc_fd, PROC_PIDFDSOCKETINFO, buffer, size) };
        let holds = |at: usize, bytes: [u8; 4]| info[at..at + 4] == bytes;
        filled == size
            && holds(SOI_KIND, SOCKINFO_TCP.to_ne_bytes())
            && holds(TCPSI_STATE, TSI_S_LISTEN.to_ne_bytes())
            && holds(INSI_LPORT, c_int::from(port.to_be()).to_ne_bytes())
            && info[INSI_VFLAG] & INI_IPV4 != 0
            && holds(INSI_LADDR_V4, [127, 0, 0, 1])
    }))
}

/// Step 1: the pid of the app in front, within `timeout` (R8.20, R8.21).
pub fn front_app(timeout: Duration) -> Result<u32, Ignored> {
    front_in_launch_services(&Programs::within(timeout)).map_err(Ignored::NoFrontApp)
}

/// Asks a child process, because the frameworks' own calls can hang or abort where there is no window
/// server, as under ssh.
fn front_in_launch_services(programs: &Programs) -> Result<u32, String> {
    const LSAPPINFO: &str = "/usr/bin/lsappinfo";
    // It prints a serial number such as `ASN:0x0-0x1e01e:`, and then `"pid"=4821`.
    let front = programs.output(LSAPPINFO, &["front"])?;
    let serial =
        front.split_whitespace().find(|word| word.starts_with("ASN:")).ok_or("the window server names none")?;
    let info = programs.output(LSAPPINFO, &["info", "-only", "pid", serial])?;
    let pid = info.split_once('=').and_then(|(_, pid)| pid.trim().parse().ok());
    Ok(pid.ok_or("the app in front names no process")?)
}

/// Asks Core Foundation, since a bundle's property list may be binary.
fn bundle_identifier(bundle: &Path) -> Option<String> {
    const CORE: &CStr = c"/System/Library/Frameworks/CoreFoundation.framework/CoreFoundation";
    const UTF8: u32 = 0x0800_0100;
    type Ref = *const c_void;
    let present = |object: Ref| (!object.is_null()).then_some(object);
    let (path, mut text) = (bundle.as_os_str().as_bytes(), [0u8; 1024]);
    // SAFETY: the types are those of Core Foundation's headers. No null object is passed on, each
    // created one is released once, and the identifier is copied while its bundle lives.
    unsafe {
        let new_url: unsafe extern "C" fn(Ref, *const u8, isize, u8) -> Ref =
            function(CORE, c"CFURLCreateFromFileSystemRepresentation")?;
        let new_bundle: unsafe extern "C" fn(Ref, Ref) -> Ref = function(CORE, c"CFBundleCreate")?;
        let identifier: unsafe extern "C" fn(Ref) -> Ref = function(CORE, c"CFBundleGetIdentifier")?;
        let copy: unsafe extern "C" fn(Ref, *mut c_char, isize, u32) -> u8 = function(CORE, c"CFStringGetCString")?;
        let release: unsafe extern "C" fn(Ref) = function(CORE, c"CFRelease")?;

        let url = present(new_url(ptr::null(), path.as_ptr(), path.len() as isize, 1))?;
        let bundle = new_bundle(ptr::null(), url);
        release(url);
        let id = present(identifier(present(bundle)?));
        let copied = id.is_some_and(|id| copy(id, text.as_mut_ptr().cast(), text.len() as isize, UTF8) != 0);
        release(bundle);
        copied.then_some(CStr::from_bytes_until_nul(&text).ok()?.to_string_lossy().into())
    }
}

/// Finds a framework's function at run time, so that nothing has to link against the framework.
///
/// # Safety
/// `F` must be the function's own pointer type.
unsafe fn function<F>(framework: &CStr, name: &CStr) -> Option<F> {
    // SAFETY: both texts end in NUL, and the framework is never closed.
    unsafe {
        let library = ptr::NonNull::new(libc::dlopen(framework.as_ptr(), libc::RTLD_LAZY))?;
        let symbol = ptr::NonNull::new(libc::dlsym(library.as_ptr(), name.as_ptr()))?;
        Some(mem::transmute_copy(&symbol))
    }
}
