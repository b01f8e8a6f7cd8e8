//! R7.31: floods, crowds and long runs.

use super::{apart::*, *};
use std::thread;

/// Lets this process hold a flood's connections.
fn allow_many_descriptors() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls are given a valid `rlimit`.
    unsafe {
        assert_eq!(libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit), 0);
        limit.rlim_cur = limit.rlim_cur.max(limit.rlim_max.min(4096));
        assert_eq!(libc::setrlimit(libc::RLIMIT_NOFILE, &limit), 0);
    }
}

#[test]
fn r7_31_a_stranger_that_sends_without_end_is_cut_off_while_hosts_are_answered() {
    apart(|app| {
        let wire = app.wire.clone();
        for (start, again) in [
            ("POST /mcp HTTP/1.1\r\n", "Header: one of very many\r\n"),
            ("POST /mcp HTTP/1.1\r\nHeader: ", "endless"),
            ("", "POST /mcp HTTP/1.1\r\nContent-Length: 0\r\n\r\n"),
            ("", "POST /mcp HTTP/2.0\r\n\r\n"),
            ("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "\0"),
            ("POST /mcp HTTP/1.1\r\nContent-Length: 1073741824\r\n\r\n", "body"),
        ] {
            let piece = again.repeat((64 << 10) / again.len());
            let flood = || {
                let mut connection = wire.connect();
                let mut about_64_mib = [start].into_iter().chain([&*piece; 1024]);
                let cut = about_64_mib.try_for_each(|piece| connection.write_all(piece.as_bytes())).unwrap_err();
                assert_ne!(cut.kind(), ErrorKind::WouldBlock, "left hanging: {again:?}");
            };
            thread::scope(|scope| {
                let floods = [(); 8].map(|()| scope.spawn(|| (0..4).for_each(|_| flood())));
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
fn r7_31_five_hundred_idle_or_dripping_connections_shut_no_host_out() {
    apart(|app| {
        allow_many_descriptors();
        for drip in ["", "P"] {
            let mut crowd = Vec::new();
            for _ in 0..10 {
                crowd.extend((0..50).map(|_| Client::to(&app.wire)));
                crowd = crowd.into_iter().map(|client| client.send(drip)).collect();
                app.assert_serving();
            }
        }
        app.assert_comes_to_rest();
    });
}

#[test]
fn r7_31_the_57th_connection_takes_the_place_of_the_oldest_without_the_token() {
    let app = App::start();
    let ask = |client: Client| client.send(read(&app.wire).bytes()).served();
    let hosts = |count| (0..count).map(|_| ask(Client::to(&app.wire))).collect::<Vec<_>>();
    let mut watch = app.wire.watch();
    let (first, oldest, second, newer, third) =
        (hosts(3), Client::to(&app.wire), hosts(25), Client::to(&app.wire), hosts(25));

    let newcomer = ask(Client::to(&app.wire));
    assert!(oldest.has_heard(), "it left before the newcomer came in");
    oldest.assert_closed();
    let rest = [first, second, third, vec![newer, newcomer]].into_iter().flatten();
    let _all_with_the_token: Vec<_> = rest.map(ask).collect();

    // Now one that is resting makes room, and never one that is being answered.
    let _more = hosts(56);
    app.show(selecting("still watched"));
    assert_eq!(watch.event().unwrap()["method"], "notifications/resources/updated");
}

#[test]
fn r7_31_sixteen_requests_are_in_progress_and_the_rest_of_a_hundred_wait() {
    apart(|app| {
        allow_many_descriptors();
        app.order("block");
        let mut clients = Vec::new();
        for sent in 1..=100 {
            // 100 Continue shows that the provider has taken the request in.
            let mut client = Client::sending(&app.wire, read(&app.wire).header("Expect", "100-continue").bytes());
            let taken_in = sent <= 56 && read_head(&mut client.0).is_some();
            clients.push((client, taken_in));
        }
        eventually("the app is asked", || app.calls() >= 16);
        app.usage();
        assert_eq!(app.calls(), 16);
        app.order("unblock");
        for (mut client, taken_in) in clients {
            assert!(taken_in || read_head(&mut client.0).is_some());
            client.served();
        }
        app.assert_comes_to_rest();
    });
}

#[test]
fn r7_31_hosts_that_leave_early_leave_nothing_behind() {
    apart(|app| {
        for _ in 0..40 {
            drop((app.wire.watch(), Client::sending(&app.wire, read(&app.wire).bytes())));
        }
        app.assert_serving();
        // Only a write shows that a watcher has left.
        eventually("descriptors are given back", || {
            app.order("change");
            app.usage().descriptors <= app.at_rest.descriptors
        });
    });
}

#[test]
fn r7_31_ten_thousand_reads_leak_nothing() {
    apart(|app| {
        let request = read(&app.wire).bytes();
        // Ten to a connection: a closed one keeps its port for a while, and macOS has only 16,000.
        let wire = app.wire.clone();
        let ten = || (0..10).fold(Client::to(&wire), |client, _| client.send(&request).served());
        let mut kib_after = |reads: usize| {
            thread::scope(|scope| (0..2).for_each(|_| _ = scope.spawn(|| (0..reads / 20).for_each(|_| _ = ten()))));
            app.assert_comes_to_rest();
            app.usage().heap_kib
        };
        let (warm, kib) = (kib_after(1000), kib_after(9000));
        assert!(kib < warm + 64, "from {warm} KiB to {kib}");
    });
}

#[test]
#[cfg(target_os = "linux")]
fn r7_31_a_thousand_starts_and_stops_leak_nothing() {
    alone(&format!("ulimit -n 256; {GLIBC}"), || {
        let before = Usage::now();
        for _ in 0..1000 {
            let app = App::start();
            let _resting = Client::sending(&app.wire, read(&app.wire).bytes()).served();
            drop(app);
        }
        // tiny_http's idle threads end five seconds after it has stopped.
        eventually("threads and descriptors are given back", || Usage::now().is_back_to(before));
        assert!(Usage::now().heap_kib < before.heap_kib + 128, "from {before:?} to {:?}", Usage::now());
        assert!(private_folders(std::process::id()).is_empty());
    });
}
