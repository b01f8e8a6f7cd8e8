//! Section 7: what takes seconds to happen, and what a hang in the app may cost.

use crate::capped_app::*;
use crate::support::*;
use std::io::{Read, Write};
use std::time::{Duration, Instant};

#[test]
fn r7_25_a_quiet_watch_gets_a_comment_every_three_seconds() {
    let (app, started) = (App::start(), Instant::now());
    let mut watch = app.wire.watch();
    assert_holds("R7.25");
    assert_eq!([next_line(&mut watch).unwrap(), next_line(&mut watch).unwrap()], [":", ":"]);
    assert_ran_out(started, 2 * 3);
}

#[test]
fn r7_25_the_comments_go_on_while_the_app_is_stuck() {
    let app = App::start();
    let mut watch = app.wire.watch();
    let (_until_the_end, stuck) = std::sync::mpsc::channel::<()>();
    let stuck = std::sync::Mutex::new(stuck);
    app.answer_with(move || Err(stuck.lock().unwrap().recv().unwrap_err().into()));
    app.provider.changed();
    assert_eq!(next_line(&mut watch).unwrap(), ":");
}

#[test]
fn r7_30_a_head_has_ten_seconds_and_the_app_has_no_limit() {
    let slow = App::start();
    slow.answer_with(|| {
        std::thread::sleep(Duration::from_secs(11));
        Ok(notes())
    });

    let started = Instant::now();
    let patient = slow.wire.send_bytes(slow.wire.good_read().bytes());
    let (silent, mut dripping) = (slow.wire.connect(), slow.wire.send_bytes("POST /mcp HTTP/1.1\r\nDrip: "));
    eventually("the dripping one is cut off", || dripping.write(b"x").is_err());
    assert_ran_out(started, 10);
    assert_eq!(only_reply(silent).status, 408);
    assert_eq!(only_reply(patient).status, 200);
}

#[test]
fn r7_30_a_client_that_is_slow_to_begin_can_send_its_body_and_read_the_refusal() {
    let app = App::start();
    let request = app.wire.good_read().without("Authorization").padded_to(1 << 20).bytes();
    let mut connection = app.wire.connect();
    // It has been connected for longer than a connection stays open after a refusal.
    std::thread::sleep(Duration::from_millis(600));
    connection.write_all(&request[..1000]).unwrap();
    connection.peek(&mut [0]).unwrap();
    for piece in request[1000..].chunks(4096) {
        connection.write_all(piece).unwrap();
    }
    assert_eq!(only_reply(connection).status, 401);
}

#[test]
fn r7_30_stopping_and_continuing_the_app_closes_no_connection() {
    with_capped_app(|app| {
        let request = app.wire.good_read().bytes();
        for sent in [20, request.len() - 20] {
            let mut connection = app.wire.send_bytes(&request[..sent]);
            for _ in 0..5 {
                app.child.signal(libc::SIGSTOP);
                app.child.signal(libc::SIGCONT);
                app.usage();
            }
            connection.write_all(&request[sent..]).unwrap();
            assert_eq!(only_reply(connection).status, 200);
        }
    });
}

#[test]
fn r7_31_a_stop_takes_under_a_second_whatever_is_connected() {
    let app = App::start();
    app.wire.read(CURRENT);
    let mut watch = app.wire.watch();
    show_and_wait(&app, Ok(notes()));
    let (entered, has_entered) = std::sync::mpsc::channel();
    app.answer_with(move || {
        entered.send(()).unwrap();
        std::thread::sleep(PATIENCE);
        Ok(notes())
    });
    let request = app.wire.good_read().bytes();
    let [mut hung, _half_a_body, _idle] =
        [request.len(), request.len() - 9, 0].map(|n| app.wire.send_bytes(&request[..n]));
    has_entered.recv_timeout(PATIENCE).unwrap();
    app.answer_with(|| Ok(notes()));
    assert_eq!(app.wire.good_read().send().status, 200, "the hang costs only its own request");

    let stopping = Instant::now();
    drop(app);
    println!("the stop took {:?}", stopping.elapsed());
    assert!(stopping.elapsed() < Duration::from_secs(1), "{:?}", stopping.elapsed());
    assert_eq!(watch.event().unwrap()["result"]["resultType"], "complete");
    assert_eq!(hung.read(&mut [0]).unwrap(), 0);
}

#[test]
fn r9_06_hangs_hold_24_calls_and_cost_no_other_request() {
    let printed = with_capped_app(|app| {
        app.wire.read(CURRENT);
        let watches = [(); 8].map(|()| app.wire.watch());
        app.order("block");
        let hung = [(); 24].map(|()| app.wire.send_bytes(app.wire.good_read().bytes()));
        eventually("the calls are in the app", || app.calls() == 24);

        assert_eq!(app.wire.send(&example("discover-request")).status, 200);
        assert_says(app.wire.good_read().send().body, &["-32603", "24 earlier calls"]);
        drop((hung, watches));
        assert_says(app.wire.good_read().send().body, &["-32603", "24 earlier calls"]);
        assert_eq!(app.calls(), 24);

        app.order("unblock");
        app.assert_serving();
        app.assert_comes_to_rest();
    });
    assert_eq!(printed, "");
}
