//! R7.30: the time limits of a connection.

use super::{apart::*, *};
use std::time::Instant;

/// One test for all that takes ten seconds, so that they pass only once.
#[test]
fn r7_30_a_request_has_ten_seconds_to_arrive_and_the_app_as_long_to_answer() {
    apart(|app| {
        let (started, request) = (Instant::now(), read(&app.wire).bytes());
        let resting = Client::sending(&app.wire, &request).served();
        let silent = Client::to(&app.wire);
        let later_head = Client::sending(&app.wire, &request).served().send(&request[..100]);
        let body = Client::sending(&app.wire, &request[..request.len() - 1]);
        let dripping = Client::sending(&app.wire, "POST /mcp HTTP/1.1\r\nDrip: ");
        app.order("block");
        let mut stuck: Vec<_> = (0..16).map(|_| Client::sending(&app.wire, &request)).collect();

        let mut waiting: Vec<_> = stuck.iter().chain([&silent, &later_head, &body, &dripping]).collect();
        eventually("each has run out of time", || {
            let _ = dripping.0.get_ref().write(b"x");
            waiting.extract_if(.., |client| client.has_heard()).for_each(|_| assert_ran_out(started, 10));
            waiting.is_empty()
        });
        assert_eq!([dripping, later_head, body].map(Client::last_status), [408, 408, 400]);
        silent.assert_closed();
        stuck.drain(..).for_each(|client| assert_eq!(client.last_status(), 503));

        // Those 16 calls still hold their threads. Eight more may, even under a new tiny_http, and no more.
        private_folders(app.child.pid()).iter().for_each(|folder| std::fs::remove_dir_all(folder).unwrap());
        for calls in 17..=24 {
            stuck.push(Client::sending(&app.wire, &request));
            eventually("the app is asked", || app.calls() == calls);
        }
        assert_eq!((Client::sending(&app.wire, &request).last_status(), app.calls()), (503, 24));
        app.usage();
        app.order("unblock");
        eventually("the calls return", || app.calls() == 0);
        resting.send(&request).served();
    });
}

#[test]
#[ignore = "waits out 10 s"]
fn r7_30_a_host_that_takes_none_of_its_answer_for_ten_seconds_is_cut_off() {
    let app = App::start();
    app.show(selecting(&"x".repeat(15 << 20)));
    app.read(); // so that the answer is encoded already
    let (started, stalled) = (Instant::now(), Client::sending(&app.wire, read(&app.wire).bytes()));
    let mut slow = Client::sending(&app.wire, read(&app.wire).header("Connection", "close").bytes());
    let mut piece = [0; 2048];
    eventually("the connection is cut", || {
        slow.0.read_exact(&mut piece).unwrap();
        stalled.0.get_ref().write(b" ").is_err()
    });
    assert_ran_out(started, 10);
    let rest = std::io::read_to_string(slow.0).unwrap();
    assert!(rest.ends_with('}'), "one that kept taking a little was cut off too");
}

#[test]
#[ignore = "waits out 60 s"]
fn r7_30_a_connection_may_rest_for_a_minute() {
    let (app, started) = (App::start(), Instant::now());
    let resting = Client::sending(&app.wire, read(&app.wire).bytes()).served();
    resting.0.get_ref().set_read_timeout(Some(3 * PATIENCE)).unwrap();
    resting.assert_closed();
    assert_ran_out(started, 60);
}
