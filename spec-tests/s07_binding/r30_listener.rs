//! R7.30 to R7.33: a listener of the provider's own.

use crate::support::*;
use std::io::{BufReader, Write};
use std::net::Shutdown;
use std::os::unix::fs::MetadataExt;
use std::{fs, path::Path};

fn head_of(http: &Http) -> Vec<u8> {
    http.bytes()[..http.bytes().len() - http.body.len()].into()
}

fn with_line(mut http: Http, line: &str) -> Http {
    http.line = line.into();
    http
}

#[test]
fn r7_30_a_connection_serves_one_request() {
    let app = App::start();
    let read = app.wire.good_read();
    for (http, status) in [
        (read.clone().header("Connection", "keep-alive"), 200),
        (with_line(read.clone(), "POST /mcp HTTP/1.0"), 200),
        (read.clone().body("{"), 400),
        (read.clone().header("Expect", "a miracle"), 417),
        (read.without("Authorization"), 401),
    ] {
        let reply = only_reply(app.wire.send_bytes(http.bytes().repeat(3)));
        assert_eq!((reply.status, reply.head.header("Connection")), (status, Some("close")));
    }
}

#[test]
fn r7_30_a_request_of_any_usual_shape_is_served() {
    let app = App::start();
    let read = || app.wire.good_read();
    for bytes in [
        read().in_chunks(1).bytes(),
        [b"\r\n".into(), read().bytes()].concat(),
        String::from_utf8(read().bytes()).unwrap().replace("\r\n", "\n").into(),
        read().header("TE", "gzip;q=NaN, chunked;q=NaN").bytes(),
        read().header("Connection", "upgrade").header("Upgrade", "h2c").bytes(),
        read().header("User-Agent", "Gezeitenführer").bytes(),
    ] {
        let reply = only_reply(app.wire.send_bytes(&bytes));
        assert_eq!(reply.status, 200, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn r7_30_expect_gets_100_before_the_body_is_sent() {
    let app = App::start();
    let http = app.wire.good_read().header("Expect", "100-continue");
    let mut connection = app.wire.send_bytes(head_of(&http));
    assert_eq!(read_head(&mut BufReader::new(&connection)).unwrap().line, "HTTP/1.1 100 Continue");
    connection.write_all(&http.body).unwrap();
    assert_eq!(only_reply(connection).status, 200);
}

#[test]
fn r7_30_a_refusal_does_not_wait_for_the_body() {
    let app = App::start();
    let read = app.wire.good_read().header("Content-Length", "100000");
    for (http, status) in [
        (read.clone().without("Authorization"), 401),
        (read.clone().header("Origin", "null"), 403),
        (read.clone().method("PUT"), 405),
        (read.clone().header("Content-Length", "1073741824"), 413),
        (read.header("Content-Length", "1073741824").header("Expect", "100-continue"), 413),
    ] {
        assert_eq!(only_reply(app.wire.send_bytes(head_of(&http))).status, status);
    }
}

#[test]
fn r7_30_a_head_may_have_16_kib_and_no_more() {
    let app = App::start();
    let of_size = |size: usize| {
        let http = app.wire.good_read().header("Padding", "");
        let room = size - head_of(&http).len();
        http.header("Padding", &"x".repeat(room))
    };
    assert_eq!([16 << 10, (16 << 10) + 1].map(|size| of_size(size).send().status), [200, 431]);
}

#[test]
fn r7_30_a_chunked_body_may_have_1_mib_and_no_more() {
    let app = App::start();
    let status = |size| app.wire.good_read().padded_to(size).in_chunks(1000).send().status;
    assert_eq!([1 << 20, (1 << 20) + 1].map(status), [200, 413]);
}

#[test]
fn r7_30_a_malformed_head_or_body_gets_400() {
    let app = App::start();
    let read = || app.wire.good_read();
    let mut two_lengths = read();
    two_lengths.headers.push(("Content-Length".into(), "0".into()));
    let mut bad_chunk = read().in_chunks(64);
    bad_chunk.body[0] = b'x';
    for http in [
        read().header("No colon\r\nA", "b"),
        read().header("Space ", "before the colon"),
        read().header("Folded", "over\r\n two: lines"),
        read().header("", "no name"),
        read().header("Return", "a\rOrigin: null"),
        read().header("Content-Length", "-1"),
        read().in_chunks(64).header("Content-Length", "5"),
        read().in_chunks(64).header("Transfer-Encoding", "gzip"),
        two_lengths,
        bad_chunk,
    ] {
        assert_eq!(only_reply(app.wire.send_bytes(http.bytes())).status, 400, "{:?}", http.headers);
    }
}

#[test]
fn r7_30_a_request_that_is_cut_short_gets_400() {
    let app = App::start();
    // The spaces at the end make a part of the body good JSON.
    let padded = |length| app.wire.good_read().padded_to(length);
    for bytes in [padded(500).bytes(), padded(5000).bytes(), padded(500).in_chunks(64).bytes()] {
        for end in [1, bytes.len() - 20] {
            let connection = app.wire.send_bytes(&bytes[..end]);
            connection.shutdown(Shutdown::Write).unwrap();
            assert_eq!(only_reply(connection).status, 400, "cut at {end} of {}", bytes.len());
        }
    }
}

#[test]
fn r7_30_only_a_caller_with_the_token_learns_what_is_wrong_with_its_request_line() {
    let app = App::start();
    for (http, line, status) in [
        (app.wire.good_read(), "POST / HTTP/1.1", 404),
        (app.wire.good_read(), "POST /mcp?x HTTP/1.1", 404),
        (app.wire.good_read(), "POST /mcp HTTP/2.0", 505),
        (app.wire.good_read(), "POST /mcp HTTP/0.9", 505),
        (app.wire.http(&watch_request()), "POST /mcp HTTP/1.0", 505),
        (app.wire.good_read(), "POST /mcp", 400),
    ] {
        let http = with_line(http, line);
        assert_eq!([http.send().status, http.without("Authorization").send().status], [status, 401], "{line}");
    }
}

/// Floods are tested in `load/floods.rs`.
#[test]
fn r7_31_idle_connections_make_room_for_a_host() {
    alone("", || {
        let app = App::start();
        let idle = [(); 70].map(|()| app.wire.connect());
        // The idle ones would have 10 s if there were room.
        let host = app.host().timeout(std::time::Duration::from_secs(8));
        assert_eq!(selected(&host.read(std::process::id()).unwrap()), "The Moon causes two tides a day.");
        drop(idle);
    });
}

/// Running out of file descriptors is tested in `load/floods.rs`.
#[test]
fn r7_32_a_private_socket_that_is_deleted_is_made_again() {
    alone("", || {
        let app = App::start();
        let mode = |path: &Path| fs::metadata(path).unwrap().mode() & 0o777;
        let deletions: [fn(&Path) -> _; 2] = [|old| fs::remove_file(old.join("socket")), |old| fs::remove_dir_all(old)];
        for delete in deletions {
            let [folder] = &private_folders(std::process::id())[..] else { panic!("expected one folder") };
            assert_eq!((mode(folder), mode(&folder.join("socket"))), (0o700, 0o600));
            delete(folder).unwrap();
            assert_eq!(app.wire.good_read().send().status, 200);
        }
        drop(app);
        assert!(private_folders(std::process::id()).is_empty());
    });
}

#[test]
fn r7_33_the_host_header_must_name_this_machine_or_be_absent() {
    assert_holds("R7.33");
    let app = App::start();
    let status = |host| app.wire.good_read().header("Host", host).send().status;
    assert_eq!(["127.0.0.1", "127.0.0.1:1", "localhost", "LocalHost:80"].map(status), [200; 4]);
    assert_eq!(["rebound.invalid", "localhost.invalid", "127.0.0.1:1@rebound.invalid", ""].map(status), [403; 4]);
    assert_eq!(app.wire.good_read().without("Host").send().status, 200);

    let on_the_apps_listener = app.provider.responder().respond("POST", &[("host", "rebound.invalid")], &b""[..]);
    assert_eq!(on_the_apps_listener.status, 403);
}
