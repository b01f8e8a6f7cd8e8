//! Seeded, damaged requests: none panics, hangs or gets past the token.

use crate::support::*;
use serde_json::{Value, json};
use std::io::{Read, Write};
use std::net::Shutdown;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// A provider with no watch, so that every response ends, and a count of the times that its app was asked.
fn counting() -> (App, Arc<AtomicUsize>) {
    let (app, asked) = (App::with(|builder| builder.locate().tool()), Arc::new(AtomicUsize::new(0)));
    let count = asked.clone();
    app.answer_with(move || {
        count.fetch_add(1, SeqCst);
        Ok(notes())
    });
    (app, asked)
}

fn good_requests(wire: &Wire) -> Vec<Http> {
    let messages = [
        read_request(CURRENT),
        request("tools/call", json!({ "name": "context_current" })),
        json!({ "jsonrpc": "2.0", "id": "older", "method": "resources/read", "params": { "uri": CURRENT } }),
        example("read-request"),
        example("discover-request"),
        example("initialize-request"),
        example("watch-request"),
    ];
    messages.iter().map(|message| wire.http(message)).collect()
}

/// The status and body that the responder gives, with no socket between.
fn respond_to(app: &App, http: &Http) -> (u16, String) {
    let headers: Vec<_> = http.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    let (response, mut body) = (app.provider.responder().respond("POST", &headers, &http.body[..]), Vec::new());
    let status = response.status;
    response.write_body(&mut body).unwrap();
    (status, String::from_utf8(body).unwrap())
}

/// The status of each response to `bytes`, up to the end of the connection.
fn statuses(wire: &Wire, bytes: &[u8]) -> Vec<u16> {
    let (mut connection, mut responses) = (wire.connect(), String::new());
    let _ = connection.write_all(bytes).and(connection.shutdown(Shutdown::Write));
    connection.read_to_string(&mut responses).unwrap();
    responses.split("HTTP/1.1 ").skip(1).map(|response| response[..3].parse().unwrap()).collect()
}

#[test]
fn r7_10_no_damaged_credential_gets_past_the_token() {
    let (app, asked) = counting();
    let (requests, token) = (good_requests(&app.wire), &app.wire.token);
    for seed in 0..2000 {
        let mut rng = Rng(seed);
        let credential = String::from_utf8_lossy(&rng.damage(format!("Bearer {token}").as_bytes())).into_owned();
        if credential.split_whitespace().take(2).eq(["Bearer", token]) {
            continue;
        }
        let http = rng.pick(&requests).clone().header("Authorization", &credential);
        assert_eq!(respond_to(&app, &http), (401, String::new()), "seed {seed}");
        if seed % 8 == 0 {
            assert!(matches!(statuses(&app.wire, &http.bytes())[..], [400 | 401]), "seed {seed}");
        }
    }
    assert_eq!(asked.load(SeqCst), 0);
}

#[test]
fn r7_10_no_damage_makes_up_for_a_wrong_token() {
    let (app, asked) = counting();
    let requests = good_requests(&Wire { token: "x".repeat(app.wire.token.len()), ..app.wire.clone() });
    let ping = app.wire.http(&request("ping", json!({}))).bytes();
    for seed in 0..400 {
        let mut rng = Rng(seed);
        let request = rng.pick(&requests).bytes();
        // A good request before it vouches for nothing.
        let statuses = statuses(&app.wire, &[ping.clone(), rng.damage(&request)].concat());
        assert!(matches!(statuses[..], [200] | [200, 400 | 401]), "seed {seed}: {statuses:?}");
    }
    assert_eq!(asked.load(SeqCst), 0);
}

#[test]
fn r7_12_a_damaged_message_gets_a_well_formed_response() {
    let (app, asked) = counting();
    let requests = good_requests(&app.wire);
    for seed in 0..4000 {
        let mut rng = Rng(seed);
        let mut http = rng.pick(&requests).clone();
        if rng.one_in(4) {
            let (_, value) = http.headers.last_chunk_mut::<4>().unwrap().get_mut(rng.below(3)).unwrap();
            *value = String::from_utf8_lossy(&rng.damage(value.as_bytes())).into();
        } else {
            http.body = rng.damage(&http.body);
        }
        let (status, body) = respond_to(&app, &http);
        if matches!(status, 202 | 401) {
            assert_eq!(body, "", "seed {seed}");
            continue;
        }
        let reply: Value = serde_json::from_str(&body).unwrap_or_else(|_| panic!("seed {seed}: {body}"));
        let well_formed = match reply["error"]["code"].as_i64() {
            None => status == 200 && reply["result"].is_object(),
            Some(-32700 | -32600) => status == 400 && reply["id"].is_null(),
            Some(code) => matches!(status, 200 | 400 | 404) && code != -32603 && !reply["id"].is_null(),
        };
        assert!(well_formed && reply["jsonrpc"] == "2.0", "seed {seed}: {status} {body}");
    }
    assert!(asked.load(SeqCst) > 0, "some damage is harmless");
}

#[test]
fn r7_30_a_damaged_request_is_answered_and_nothing_follows_a_refusal() {
    // A thread of the provider's that panics fails no test by itself.
    alone("", || {
        std::panic::set_hook(Box::new(|panic| {
            eprintln!("{panic}");
            std::process::exit(1)
        }));
        let (app, _) = counting();
        let requests = good_requests(&app.wire);
        for seed in 0..1000 {
            let mut rng = Rng(seed);
            let mut http = rng.pick(&requests).clone();
            if rng.one_in(2) {
                let chunks = [format!("{:x}\r\n", http.body.len()).as_bytes(), &http.body, b"\r\n0\r\n\r\n"].concat();
                http = http.body(chunks).without("Content-Length").header("Transfer-Encoding", "chunked");
            }
            let statuses = statuses(&app.wire, &[rng.damage(&http.bytes()), requests[0].bytes()].concat());
            let (last, before) = statuses.split_last().unwrap_or_else(|| panic!("seed {seed}: no response"));
            assert!([200, 400, 401, 404, 405, 413, 505].contains(last), "seed {seed}: {statuses:?}");
            assert!(before.iter().all(|status| [200, 202, 400, 404].contains(status)), "seed {seed}: {statuses:?}");
        }
        assert_eq!(selected(&app.read()), "The Moon causes two tides a day.");
    });
}
