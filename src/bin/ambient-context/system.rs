//! What a program may ask of the system and a library may not: signals, its parent's exit, the allocator.

use std::{io, mem, ptr, thread};

/// glibc reserves 64 MiB of address space for each thread's allocations, which `ulimit -v` counts.
pub fn share_allocator() {
    #[cfg(target_env = "gnu")]
    // SAFETY: takes only numbers.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 4)
    };
}

/// glibc keeps the memory that has been freed, unless it is told to give it back.
pub fn return_freed_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: takes only a number.
    unsafe {
        libc::malloc_trim(0)
    };
}

/// Runs `then` on a thread at SIGINT, SIGTERM or SIGHUP. Call it before any other thread starts, so
/// that they all inherit the mask.
pub fn on_signal(then: impl FnOnce(i32) + Send + 'static) -> io::Result<()> {
    // SAFETY: the set is initialised by `sigemptyset` before it is used.
    let signals = unsafe {
        let mut signals = mem::zeroed();
        libc::sigemptyset(&mut signals);
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            libc::sigaddset(&mut signals, signal);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, ptr::null_mut());
        signals
    };
    let wait = move || {
        let mut signal = 0;
        // SAFETY: both pointers are to live locals.
        while unsafe { libc::sigwait(&signals, &mut signal) } != 0 {}
        then(signal);
    };
    thread::Builder::new().spawn(wait)?;
    Ok(())
}

/// Runs `then` on a thread once `parent` has exited. End of input does not always tell: another of
/// its children may hold the pipe open.
pub fn on_parent_exit(parent: u32, then: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let wait = move || {
        while std::os::unix::process::parent_id() == parent {
            // Where the system cannot tell us, we look once a second.
            if !wait_for_exit(parent) {
                thread::sleep(std::time::Duration::from_secs(1));
            }
        }
        then();
    };
    thread::Builder::new().spawn(wait)?;
    Ok(())
}

#[cfg(target_os = "linux")]
fn wait_for_exit(pid: u32) -> bool {
    // SAFETY: `poll` gets one live struct, and the descriptor is ours to close.
    unsafe {
        let fd = libc::syscall(libc::SYS_pidfd_open, pid, 0) as i32;
        let exited = fd >= 0 && libc::poll(&mut libc::pollfd { fd, events: libc::POLLIN, revents: 0 }, 1, -1) == 1;
        libc::close(fd);
        exited
    }
}

#[cfg(target_os = "macos")]
fn wait_for_exit(pid: u32) -> bool {
    // SAFETY: `kevent` gets one live struct each way, and the descriptor is ours to close.
    unsafe {
        let (queue, mut event) = (libc::kqueue(), mem::zeroed());
        let (filter, flags, fflags) = (libc::EVFILT_PROC, libc::EV_ADD, libc::NOTE_EXIT);
        let exit = libc::kevent { ident: pid as usize, filter, flags, fflags, ..event };
        let exited =
            libc::kevent(queue, &exit, 1, &mut event, 1, ptr::null()) == 1 && event.flags & libc::EV_ERROR == 0;
        libc::close(queue);
        exited
    }
}
