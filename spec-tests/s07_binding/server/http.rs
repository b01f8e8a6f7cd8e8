//! R7.30: where a request begins and ends, and when a connection does.

use super::{apart::apart, *};
use std::net::Shutdown;

/// The same request, with `chunks` in place of its body.
fn chunked(http: Http, chunks: impl Into<Vec<u8>>) -> Http {
    http.body(chunks).without("Content-Length").header("Transfer-Encoding", "chunked")
}

fn in_chunks(http: Http, size: usize) -> Http {
    let chunk = |piece: &[u8]| [format!("{:x}\r\n", piece.len()).as_bytes(), piece, b"\r\n"].concat();
    let chunks: Vec<_> = http.body.chunks(size).chain([&b""[..]]).map(chunk).collect();
    chunked(http, chunks.concat())
}

fn with_line(mut http: Http, line: &str) -> Http {
    http.line = line.into();
    http
}

fn head_of(http: &Http) -> Vec<u8> {
    http.bytes()[..http.bytes().len() - http.body.len()].into()
}

/// `http` is refused as a connection's first request and as a later one, and nothing after it is served.
#[track_caller]
fn assert_refused(wire: &Wire, http: &Http, status: u16) {
    for client in [Client::to(wire), Client::sending(wire, read(wire).bytes()).served()] {
        let refused = client.send([http.bytes(), read(wire).bytes()].concat()).last_status();
        assert_eq!(refused, status, "{:.400}", String::from_utf8_lossy(&http.bytes()));
    }
}

#[test]
fn r7_30_a_head_may_have_16_kib_and_no_more() {
    apart(|app| {
        let of_size = |http: Http, size: usize| {
            let room = size - head_of(&http.clone().header("Padding", "")).len();
            http.header("Padding", &"x".repeat(room))
        };
        let (host, stranger) = (read(&app.wire), read(&app.wire).without("Authorization"));
        of_size(host.clone(), MAX_HEAD).send().result();
        assert_refused(&app.wire, &of_size(host, MAX_HEAD + 1), 431);
        assert_refused(&app.wire, &of_size(stranger.clone(), MAX_HEAD), 401);
        assert_refused(&app.wire, &of_size(stranger, MAX_HEAD + 1), 431);
    });
}

#[test]
fn r7_30_a_body_may_have_1_mib_and_no_more_declared_or_chunked() {
    apart(|app| {
        let of_size = |size| {
            let mut body = read(&app.wire).body;
            body.resize(size, b' ');
            read(&app.wire).body(body)
        };
        for frame in [|http| http, |http| in_chunks(http, 1000), |http| in_chunks(http, usize::MAX)] {
            frame(of_size(MAX_BODY)).send().result();
            assert_refused(&app.wire, &frame(of_size(MAX_BODY + 1)), 413);
        }
        // A client that looks for the response only when it has sent everything.
        let mut connection = app.wire.connect();
        connection.write_all(&of_size(8 * MAX_BODY).bytes()).unwrap();
        assert_eq!(Client(BufReader::new(connection)).last_status(), 413);
    });
}

#[test]
fn r7_30_a_declared_gigabyte_gets_413_before_it_is_sent() {
    apart(|app| {
        let declaring = |length| read(&app.wire).body("").header("Content-Length", length);
        for http in [
            declaring("1073741824"),
            declaring("1073741824").header("Expect", "100-continue"),
            declaring("99999999999999999999999"),
            chunked(read(&app.wire), "40000000\r\n"),
            chunked(read(&app.wire), "1\r\n{\r\nffffffffffffffff\r\n"),
            chunked(read(&app.wire), "fffffffffffffffffffffff\r\n"),
        ] {
            assert_refused(&app.wire, &http, 413);
        }
        app.assert_serving();
    });
}

#[test]
fn r7_30_only_a_caller_with_the_token_learns_what_is_wrong_with_its_request_line() {
    apart(|app| {
        for (line, status) in [
            ("POST / HTTP/1.1", 404),
            ("POST /mcp/ HTTP/1.1", 404),
            ("POST /mcp?x HTTP/1.1", 404),
            ("POST /mcp HTTP/2.0", 505),
            ("POST /mcp HTTP/1.2", 505),
            ("POST /mcp HTTP/0.9", 505),
            ("POST /mcp", 400),
            ("POST /mcp HTTP/1.1 x", 400),
            ("GET /mcp HTTP/1.1", 405),
        ] {
            let http = with_line(read(&app.wire), line);
            assert_refused(&app.wire, &http, status);
            assert_refused(&app.wire, &http.clone().without("Authorization"), 401);
            assert_refused(&app.wire, &http.header("Origin", "null"), 403);
        }
        assert_refused(&app.wire, &with_line(app.wire.http(&example("watch-request")), "POST /mcp HTTP/1.0"), 505);
    });
}

#[test]
fn r7_30_a_malformed_head_or_body_gets_400() {
    apart(|app| {
        let (good, length) = (|| read(&app.wire), read(&app.wire).body.len());
        let json = String::from_utf8(good().body).unwrap();
        let mut two_lengths = good();
        two_lengths.headers.push(("Content-Length".into(), "0".into()));
        for http in [
            good().header("No colon\r\nA", "b"),
            good().header("Space ", "before the colon"),
            good().header("Folded", "over\r\n two: lines"),
            good().header("", "no name"),
            good().header("Content-Length", ""),
            good().header("Content-Length", "-1"),
            good().header("Content-Length", &format!("+{length}")),
            two_lengths,
            in_chunks(good(), 64).header("Content-Length", "5"),
            in_chunks(good(), 64).header("Transfer-Encoding", "gzip"),
            chunked(good(), format!("+{length:x}\r\n{json}\r\n0\r\n\r\n")),
            chunked(good(), format!("{length:x}\r\n{json}more\r\n0\r\n\r\n")),
            chunked(good(), format!("{length:x};{}\r\n{json}\r\n0\r\n\r\n", "x".repeat(MAX_HEAD))),
        ] {
            assert_refused(&app.wire, &http, 400);
        }
    });
}

#[test]
fn r7_30_a_request_that_is_cut_short_is_not_served_and_a_whole_one_is_after_a_half_close() {
    apart(|app| {
        let half_closed = |bytes: &[u8]| {
            let client = Client::sending(&app.wire, bytes);
            client.0.get_ref().shutdown(Shutdown::Write).unwrap();
            client
        };
        // The spaces are there so that a part of the body is good JSON.
        let http = read(&app.wire).body([read(&app.wire).body, b"   ".into()].concat());
        for bytes in [http.bytes(), in_chunks(http, 64).bytes()] {
            half_closed(&bytes).served().assert_closed();
            for end in [1, 150, bytes.len() - 100, bytes.len() - 5, bytes.len() - 2] {
                assert_eq!(half_closed(&bytes[..end]).last_status(), 400, "cut at {end}");
            }
        }
    });
}

#[test]
fn r7_30_a_connection_carries_requests_of_any_shape_in_turn_or_pipelined() {
    apart(|app| {
        let good = || read(&app.wire);
        let json = String::from_utf8(good().body).unwrap();
        let shapes = [
            good().bytes(),
            in_chunks(good(), 1).header("Transfer-Encoding", "Chunked").bytes(),
            chunked(good(), format!("{:X} ;a=b\r\n{json}\r\n0\r\nTrailer: x\r\n\r\n", json.len())).bytes(),
            [b"\r\n".into(), good().bytes()].concat(),
            String::from_utf8(good().bytes()).unwrap().replace("\r\n", "\n").into(),
            // tiny_http, left to itself, panics at the first, reads for ever after the second, and refuses the rest.
            good().header("TE", "gzip;q=NaN, chunked;q=NaN").bytes(),
            good().header("Connection", "upgrade").header("Upgrade", "h2c").bytes(),
            good().header("Expect", "a miracle").bytes(),
            good().header("User-Agent", "Gezeitenführer").bytes(),
        ];
        let client = shapes.iter().fold(Client::to(&app.wire), |client, shape| client.send(shape).served());
        let client = shapes.iter().fold(client.send(shapes.concat()), |client, _| client.served());

        // A JSON-RPC error is no HTTP refusal, and a carriage return smuggles no header past the door.
        let wrong = [good().body("").without("Content-Length"), good().header("Mcp-Name", "é\rOrigin: x")];
        let client = wrong.iter().zip([-32700, -32020]).fold(client, |client, (http, code)| {
            let (reply, client) = client.send(http.bytes()).reply();
            assert_eq!(reply.error(), (400, code));
            client
        });
        client.send(good().bytes()).served();
    });
}

#[test]
fn r7_30_expect_gets_100_before_the_body_is_sent() {
    apart(|app| {
        let http = read(&app.wire).header("Expect", "100-Continue");
        let mut client = Client::sending(&app.wire, head_of(&http));
        assert_eq!(read_head(&mut client.0).unwrap().line, "HTTP/1.1 100 Continue");
        client.send(&http.body).served();
        assert_refused(&app.wire, &http.without("Authorization"), 401);
    });
}

#[test]
fn r7_30_http_1_0_and_connection_close_get_one_response() {
    apart(|app| {
        let older = with_line(read(&app.wire), "POST /mcp HTTP/1.0");
        for http in
            [older.clone(), older.header("Expect", "100-continue"), read(&app.wire).header("Connection", "Close")]
        {
            assert_eq!(Client::sending(&app.wire, http.bytes().repeat(100)).last_status(), 200);
        }
    });
}

#[test]
fn r7_30_a_signal_to_the_app_closes_no_connection() {
    apart(|app| {
        let mut client = Client::to(&app.wire);
        for _ in 0..20 {
            client = client.send(read(&app.wire).bytes()).served();
            app.usage();
            [libc::SIGSTOP, libc::SIGCONT].into_iter().for_each(|signal| app.child.signal(signal));
            app.usage();
        }
    });
}
