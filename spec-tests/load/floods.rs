//! R7.31 and R7.32: floods, crowds, long runs and a lack of file descriptors.

use crate::capped_app::*;
use crate::support::*;
use std::io::{ErrorKind, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

/// Runs `test` against a provider that must print nothing.
fn against_app(test: impl FnOnce(&mut CappedApp)) {
    assert_eq!(with_capped_app(test), "");
}

/// Lets this process hold a crowd's connections.
fn allow_many_descriptors() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls are given a valid `rlimit`.
    unsafe {
        assert_eq!(libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit), 0);
        limit.rlim_cur = limit.rlim_cur.max(limit.rlim_max.min(4096));
        assert_eq!(libc::setrlimit(libc::RLIMIT_NOFILE, &limit), 0);
    }
}

/// Sends `start`, and then 64 MiB of `again`, or as much as the provider takes before it closes.
fn flood(wire: &Wire, start: &str, again: &str) {
    let (mut connection, piece) = (wire.send_bytes(start), again.repeat((64 << 10) / again.len()));
    if let Err(error) = (0..1024).try_for_each(|_| connection.write_all(piece.as_bytes())) {
        assert_ne!(error.kind(), ErrorKind::WouldBlock, "left hanging: {again:?}");
    }
}

#[test]
fn r7_31_endless_headers_pipelining_and_http_2_shut_no_host_out() {
    against_app(|app| {
        let wire = app.wire.clone();
        for (start, again) in [
            ("POST /mcp HTTP/1.1\r\n", "Header: one of very many\r\n"),
            ("POST /mcp HTTP/1.1\r\nHeader: ", "endless"),
            ("", "POST /mcp HTTP/1.1\r\nContent-Length: 0\r\n\r\n"),
            ("", "POST /mcp HTTP/2.0\r\n\r\n"),
            ("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "\0"),
            ("POST /mcp HTTP/1.1\r\nContent-Length: 1073741824\r\n\r\n", "body"),
        ] {
            thread::scope(|scope| {
                let floods = [(); 8].map(|()| scope.spawn(|| flood(&wire, start, again)));
                eventually("the flood is over", || {
                    app.assert_serving();
                    floods.iter().all(|flood| flood.is_finished())
                });
            });
        }
        app.assert_comes_to_rest();
    });
}

#[test]
fn r7_31_five_hundred_connections_that_stall_shut_no_host_out() {
    against_app(|app| {
        allow_many_descriptors();
        // macOS lets only 128 wait to be accepted.
        let at_a_time = if cfg!(target_os = "linux") { 500 } else { 50 };
        let mut crowd = Vec::new();
        for start in ["", "POST /mcp HT", "POST /mcp HTTP/2.0\r\n\r\n"] {
            crowd.clear();
            while crowd.len() < 500 {
                crowd.extend((0..at_a_time).map(|_| app.wire.send_bytes(start)));
                app.assert_serving();
            }
        }
        // The crowd has not left.
        app.assert_comes_to_rest();
    });
}

#[test]
fn r7_31_a_crowd_that_sends_a_byte_at_a_time_shuts_no_host_out() {
    against_app(|app| {
        allow_many_descriptors();
        let crowd: Vec<_> = (0..120).map(|_| app.wire.send_bytes("POST /mcp HTTP/1.1\r\nDrip: ")).collect();
        let host = host_in(&app.folder).timeout(Duration::from_secs(8));
        thread::scope(|scope| {
            let pid = app.child.pid();
            let read = scope.spawn(move || host.read(pid).unwrap());
            eventually("the host is answered", || {
                for mut connection in &crowd {
                    let _ = connection.write(b"x");
                }
                read.is_finished()
            });
        });
    });
}

#[test]
fn r7_31_a_host_that_is_slow_to_send_keeps_the_last_connection_while_nobody_waits_for_it() {
    against_app(|app| {
        allow_many_descriptors();
        // These have shown the token, so they stay.
        let request = app.wire.good_read().bytes();
        let unfinished = [(); 63].map(|()| app.wire.send_bytes(&request[..request.len() - 9]));
        let mut slow_host = app.wire.connect();

        // A busy machine can hold a host up between connecting and sending.
        slow_host.set_read_timeout(Some(Duration::from_millis(300))).unwrap();
        assert_eq!(slow_host.peek(&mut [0]).map_err(|error| error.kind()), Err(ErrorKind::WouldBlock));
        slow_host.set_read_timeout(Some(PATIENCE)).unwrap();
        slow_host.write_all(&request).unwrap();
        drop(unfinished);
        assert_eq!(only_reply(slow_host).status, 200);
    });
}

#[test]
fn r7_31_a_hundred_hosts_at_once_are_all_answered() {
    against_app(|app| {
        allow_many_descriptors();
        let request = app.wire.good_read().bytes();
        let hosts: Vec<TcpStream> = (0..100).map(|_| app.wire.send_bytes(&request)).collect();
        for connection in hosts {
            only_reply(connection).result();
        }
        app.assert_comes_to_rest();
    });
}

#[test]
fn r7_31_hosts_that_leave_early_leave_nothing_behind() {
    against_app(|app| {
        for _ in 0..40 {
            drop((app.wire.watch(), app.wire.send_bytes(app.wire.good_read().bytes())));
        }
        app.assert_serving();
        app.assert_comes_to_rest();
    });
}

#[test]
fn r7_31_three_thousand_reads_leak_nothing() {
    against_app(|app| {
        let wire = app.wire.clone();
        let read = |times| (0..times).for_each(|_| assert_eq!(wire.good_read().send().status, 200));
        read(500);
        let warm = app.usage().heap_kib;
        read(2500);
        eventually("memory is given back", || app.usage().heap_kib < warm + 64);
    });
}

#[test]
#[cfg(target_os = "linux")]
fn r7_31_three_hundred_starts_and_stops_leak_nothing() {
    alone(&format!("ulimit -n 256; {GLIBC}"), || {
        let before = Usage::now();
        for _ in 0..300 {
            let app = App::start();
            let _idle = app.wire.connect();
            app.wire.read(CURRENT);
            drop(app);
        }
        // tiny_http's idle threads end five seconds after it has stopped.
        eventually("threads are given back", || Usage::now().threads == before.threads);
        let after = Usage::now();
        assert!(
            after.descriptors == before.descriptors && after.heap_kib < before.heap_kib + 64,
            "{before:?} {after:?}"
        );
        assert!(private_folders(std::process::id()).is_empty());
    });
}

/// Has so many hosts ask while the app is short of descriptors, and then sees that it recovers.
fn run_out_of_descriptors(app: &mut CappedApp, hosts: usize) {
    // Each number left over makes it run out at another step.
    for left in 0..16 {
        app.order("take every descriptor");
        for _ in 0..left {
            app.order("free one");
        }
        let requests: Vec<_> = (0..hosts).map(|_| app.wire.send_bytes(app.wire.good_read().bytes())).collect();
        // With no descriptor to accept it on, a request gets no response.
        requests[0].set_read_timeout(Some(Duration::from_millis(50))).unwrap();
        let _ = requests[0].peek(&mut [0]);
        app.order("free all");
        drop(requests);
        app.assert_serving();
        app.assert_descriptors_come_back();
    }
}

#[test]
fn r7_32_it_recovers_silently_after_the_app_has_run_out_of_descriptors() {
    against_app(|app| run_out_of_descriptors(app, 1));
}

#[test]
fn r7_32_it_recovers_after_many_hosts_have_competed_for_the_last_descriptors() {
    let printed = with_capped_app(|app| run_out_of_descriptors(app, 12));
    // A thread of tiny_http's that loses the race for a descriptor panics. None of ours may.
    assert!(
        printed.lines().filter(|line| line.contains("panicked")).all(|line| line.contains("tiny_http")),
        "{printed}"
    );
}
