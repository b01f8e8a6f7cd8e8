//! Section 7: requests and responses with random damage. The seeds are fixed.

use crate::support::{responses::*, *};
use serde_json::{Value, json};
use std::io::{Read, Write};
use std::net::Shutdown;
use std::sync::{Arc, Mutex};

/// A provider with no watch, so that every response ends.
fn start() -> App {
    App::with(|builder| builder.locate().tool())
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

/// The status of each response to `bytes`, up to the end of the connection.
fn statuses(wire: &Wire, bytes: &[u8]) -> Vec<u16> {
    let (mut connection, mut responses) = (wire.send_bytes(bytes), String::new());
    let _ = connection.shutdown(Shutdown::Write);
    connection.read_to_string(&mut responses).unwrap();
    let status_lines = responses.lines().filter(|line| line.starts_with("HTTP/1."));
    status_lines.map(|line| line[9..12].parse().unwrap()).collect()
}

#[test]
fn r7_10_no_damage_makes_up_for_a_wrong_token() {
    let app = start();
    let requests = good_requests(&Wire { token: "x".repeat(app.wire.token.len()), ..app.wire.clone() });
    for seed in 0..400 {
        let mut rng = Rng(seed);
        let request = rng.pick(&requests).bytes();
        let statuses = statuses(&app.wire, &rng.damage(&request));
        assert!(matches!(statuses[..], [400 | 401 | 403]), "seed {seed}: {statuses:?}");
    }
}

#[test]
fn r7_12_a_damaged_message_gets_a_well_formed_response() {
    let app = start();
    let requests = good_requests(&app.wire);
    for seed in 0..1000 {
        let mut rng = Rng(seed);
        let http = rng.pick(&requests);
        let reply = http.clone().body(rng.damage(&http.body)).send();
        if reply.status == 202 {
            assert_eq!(reply.body, "", "seed {seed}");
            continue;
        }
        let (status, json) = (reply.status, reply.json());
        let well_formed = match json["error"]["code"].as_i64() {
            None => status == 200 && json["result"].is_object(),
            Some(-32700) => status == 400 && json.get("id").is_none(),
            Some(-32600) => status == 400 && json.get("id") != Some(&serde_json::Value::Null),
            Some(code) => matches!(status, 200 | 400 | 404) && code != -32603 && !json["id"].is_null(),
        };
        assert!(well_formed && json["jsonrpc"] == "2.0", "seed {seed}: {reply:?}");
    }
}

#[test]
fn r7_28_no_damage_to_a_response_or_a_watch_causes_a_panic_or_a_wrong_answer() {
    let token = example("descriptor")["token"].as_str().unwrap().to_owned();
    let echo = json!({ "id": 1, "error": { "code": 1, "message": token, "data": token } });
    let events = |messages: &[Value]| messages.iter().map(|message| format!("data: {message}\n\n")).collect::<String>();
    let responses = [
        sized(JSON, result()),
        chunked(JSON, &result().to_string()),
        sized(&format!("HTTP/1.1 400 {token}\r\nLocation: {token}\r\n"), echo),
        format!("{STREAM}\r\n{}", events(&[example("watch-notice"), result()])),
    ];
    let watch = events(&[example("watch-acknowledgment"), example("watch-notice"), example("watch-end")]);
    let watches = [chunked(STREAM, &watch), format!("{STREAM}\r\n{watch}")];

    let next = Arc::new(Mutex::new([responses[0].clone().into_bytes(), Vec::new()]));
    let mock = Mock::start({
        let next = next.clone();
        move |request, mut stream| {
            let bytes = next.lock().unwrap()[usize::from(request.json["method"] != "resources/read")].clone();
            let _ = stream.write_all(&bytes);
        }
    });
    let first = mock.read().unwrap();
    for seed in 0..400 {
        let mut rng = Rng(seed);
        *next.lock().unwrap() = [rng.pick(&responses), rng.pick(&watches)].map(|whole| rng.damage(whole.as_bytes()));
        let watched = first.watch().map_or_else(|why| vec![Err(why)], Iterator::collect);
        for outcome in watched.into_iter().chain([mock.read()]) {
            match outcome {
                Ok(reading) => assert_eq!(reading.confirmed().instance, first.confirmed().instance, "seed {seed}"),
                Err(why) => {
                    let said = format!("{why} {why:?}");
                    assert!(!said.contains(&token) && !said.contains(char::is_control), "seed {seed}: {said}");
                }
            }
        }
    }
}

#[test]
fn r7_30_a_damaged_request_gets_one_response_and_causes_no_panic() {
    // A thread of the provider's that panics fails no test by itself.
    alone("", || {
        std::panic::set_hook(Box::new(|panic| {
            eprintln!("{panic}");
            std::process::exit(1)
        }));
        let app = start();
        let mut requests = good_requests(&app.wire);
        requests.extend(good_requests(&app.wire).into_iter().map(|http| http.in_chunks(100)));
        for seed in 0..1000 {
            let mut rng = Rng(seed);
            let request = rng.pick(&requests).bytes();
            let statuses = statuses(&app.wire, &[rng.damage(&request), app.wire.good_read().bytes()].concat());
            assert!(matches!(statuses[..], [200 | 202 | 400..=405 | 413 | 505]), "seed {seed}: {statuses:?}");
        }
        assert_eq!(selected(&app.read()), "The Moon causes two tides a day.");
    });
}
