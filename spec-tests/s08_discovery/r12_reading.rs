//! R8.12 to R8.17: steps 3 to 5, from a descriptor to an answer and a location.

use super::*;
use ambient_context::{Host, Location, NoContext, binding::CallError, discovery::Ignored};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Instant;
use std::{os::fd::OwnedFd, thread};

/// Step 3 for the mock's descriptor with one field changed. Nothing is dialled.
fn check_endpoint(mock: &Mock, field: &str, value: &str) -> Result<(), Ignored> {
    mock.publish(|descriptor| descriptor[field] = value.into());
    Folder::at(&mock.folder).find(us().pid).unwrap()[0].check_endpoint().map(drop)
}

/// Ever longer times, for a test that needs one which is long enough on this machine.
fn ever_longer() -> impl Iterator<Item = Duration> {
    (0..9).map(|doublings| Duration::from_millis(50 << doublings))
}

fn pause(helper: &Child) {
    helper.signal(libc::SIGSTOP);
    await_state(helper, libc::WSTOPPED);
}

#[test]
fn r8_12_a_providers_endpoint_is_plain() {
    assert_holds("R8.12");
}

#[test]
fn r8_12_a_host_takes_no_other_spelling() {
    let mock = mock();
    let check = |endpoint: &str| check_endpoint(&mock, "endpoint", &endpoint.replace("PORT", &mock.port.to_string()));
    let hosts = ["localhost", "[::1]", "127.1", "127.0.0.2", "0.0.0.0", "127.0.0.1.", "me@127.0.0.1"];
    let ports = ["", "0", "0PORT", "+PORT", "65536", "PORT@127.0.0.1:PORT", "PORT "];
    let paths = ["", "?/", "/mcp?a", "/mcp#a", "/m cp", "/mcp\r\nA: b", "/é"];
    let wrong = (hosts.map(|host| format!("http://{host}:PORT/mcp")).into_iter())
        .chain(ports.map(|port| format!("http://127.0.0.1:{port}/mcp")))
        .chain(paths.map(|path| format!("http://127.0.0.1:PORT{path}")))
        .chain(["https", "HTTP", " http"].map(|scheme| format!("{scheme}://127.0.0.1:PORT/mcp")));
    for endpoint in wrong {
        assert_says(check(&endpoint).expect_err(&endpoint), &["the endpoint is not http://127.0.0.1:<port>"]);
    }
    for path in ["/", "/a/../b%20c/", "//mcp"] {
        check(&format!("http://127.0.0.1:PORT{path}")).unwrap();
        mock.read().unwrap();
        assert_eq!(mock.received().pop().unwrap().head.line, format!("POST {path} HTTP/1.1"));
    }
    for token in ["", "a b", "a\r\nOrigin: b", "é"] {
        assert_says(check_endpoint(&mock, "token", token).unwrap_err(), &["the token is empty, or not printable"]);
    }
}

#[test]
fn r8_13_a_provider_listens_on_its_port_itself() {
    assert_holds("R8.13");
}

#[test]
fn r8_13_a_listener_in_another_process_never_sees_the_token() {
    // Here the listener's process is the parent of one claimed provider, and the child of the other.
    alone("", || {
        let (mock, (_child, child)) = (mock(), bystander());
        for claimed in [child, Process::of(std::os::unix::process::parent_id()).unwrap()] {
            claim(&mock, &claimed);
            let reason = format!("process {} is not the one listening on port {}", claimed.pid, mock.port);
            assert_says(refusal(&mock.folder, claimed.pid), &[&reason]);
        }
        assert_eq!(host_in(&mock.folder).running().unwrap().len(), 1);
        assert!(mock.read().is_ok() && mock.received().len() == 1);
    });
}

#[test]
fn r8_13_the_check_is_made_again_before_every_connection() {
    let (mock, listener) = (mock(), TcpListener::bind("127.0.0.1:0").unwrap());
    mock.publish(|descriptor| descriptor["endpoint"] = format!("http://{}/", listener.local_addr().unwrap()).into());
    let remote = Host::in_folder(&mock.folder).find(us().pid).unwrap().remove(0);
    remote.descriptor().check_endpoint().unwrap();
    // The port changes hands, and stays open.
    let mut heir = Command::new("sleep").arg("60").stdin(OwnedFd::from(listener)).spawn().unwrap();
    let (read, located) = (remote.read(), remote.locate("sel-4"));
    heir.kill().and(heir.wait()).unwrap();
    assert_says(read.unwrap_err(), &["is not the one listening"]);
    assert_eq!(located.unwrap(), Location::gone("sel-4"));
}

#[test]
fn r8_13_only_a_listener_for_that_address_counts() {
    let mock = mock();
    let check = |port: u16| check_endpoint(&mock, "endpoint", &format!("http://127.0.0.1:{port}/"));
    let connected = TcpStream::connect(("127.0.0.1", mock.port)).unwrap();
    assert_says(check(connected.local_addr().unwrap().port()).unwrap_err(), &["is not the one listening"]);
    let wildcard = TcpListener::bind("0.0.0.0:0").unwrap();
    assert_eq!(check(wildcard.local_addr().unwrap().port()).is_ok(), cfg!(target_os = "linux"));
}

#[test]
fn r8_14_the_answer_must_have_the_descriptors_instance_and_protocol() {
    for (field, other) in [("instance", "5f0c1e9a7b3d2c49"), ("protocol", "0.2.3")] {
        let mut answer = example("answer");
        answer[field] = other.into();
        assert_says(Mock::answering(answer).read().unwrap_err(), &[field, "is not the descriptor's"]);
    }
}

#[test]
fn r8_15_one_deadline_covers_a_provider_that_is_silent_drips_or_never_finishes() {
    assert_says(format!("{:?}", Host::in_folder("unused")), &["timeout: 300ms"]);
    for (start, drip) in [
        ("", ""),
        ("HTTP/1.1 200 OK\r\nX: ", "x"),
        ("HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n{", ""),
        ("HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n{", " "),
        ("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n", "1\r\n \r\n"),
        ("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n", ":\n\n"),
    ] {
        // It goes on until the host hangs up. A host that never does gets another error than a timeout.
        let mock = Mock::start(move |_, mut stream| {
            stream.set_read_timeout(Some(Duration::from_millis(5))).unwrap();
            let (began, _) = (Instant::now(), stream.write_all(start.as_bytes()));
            while began.elapsed() < PATIENCE && stream.read(&mut [0]).is_err() {
                let _ = stream.write_all(drip.as_bytes());
            }
        });
        let (began, host) = (Instant::now(), Host::in_folder(&mock.folder).timeout(Duration::from_millis(40)));
        assert_says(host.read(us().pid).unwrap_err(), &["did not answer within the time limit"]);
        assert!(began.elapsed() >= Duration::from_millis(30), "{start:?}");
    }
}

#[test]
fn r8_15_no_time_limit_is_too_short_or_too_long() {
    let mock = mock();
    let read = |timeout| Host::in_folder(&mock.folder).timeout(timeout).read(us().pid);
    assert!(matches!(read(Duration::ZERO), Err(NoContext::Call(CallError::Timeout))));
    assert!(read(Duration::MAX).is_ok() && mock.received().len() == 1);
}

#[test]
fn r8_15_an_app_without_a_provider_is_no_context_and_never_another_apps() {
    let (mock, (_child, cat)) = (mock(), bystander());
    for folder in [&*mock.folder, &mock.folder.join("missing")] {
        let app = format!("{:?} (pid {}) is not a provider", cat.id, cat.pid);
        assert_says(refusal(folder, cat.pid), &[&app, folder.to_str().unwrap(), "turn sharing on"]);
    }
    assert_eq!((mock.received().len(), mock.folder.files()), (0, vec![mock.file_name()]));
}

#[test]
fn r8_15_a_host_that_is_out_of_file_descriptors_says_so_and_blames_no_provider() {
    alone("ulimit -n 64", || {
        let mock = mock();
        let folder = Folder::at(&mock.folder);
        let descriptor = folder.find(us().pid).unwrap().remove(0);
        let all: Vec<_> = std::iter::from_fn(|| fs::File::open("/dev/null").ok()).collect();
        let (survey, step_3) = (folder.survey(), descriptor.check_endpoint().map(drop));
        drop(all);
        assert_says(survey.unwrap_err(), &["Too many open files"]);
        // macOS needs no descriptor to ask about a process.
        if cfg!(target_os = "linux") {
            assert_says(step_3.unwrap_err(), &["cannot inspect", "Too many open files"]);
        }
    });
}

#[test]
fn r8_16_helpers_are_read_at_once_and_a_focus_path_wins() {
    let folder = Scratch::new();
    let helpers = [false, false, true].map(|focused| helper(&folder, focused));
    let [silent, _, focused] = &helpers;
    pause(silent);
    assert_eq!(selected(&host_in(&folder).read(us().pid).unwrap()), focused.pid().to_string());
}

#[test]
fn r8_16_the_first_to_answer_wins_unless_a_later_one_has_the_focus() {
    for focused in [false, true] {
        let folder = Scratch::new();
        let (slow, quick) = (helper(&folder, focused), helper(&folder, false));
        let winner_after = |delay| {
            pause(&slow);
            let host = host_in(&folder);
            let reading = thread::spawn(move || host.read(us().pid).unwrap());
            thread::sleep(delay);
            slow.signal(libc::SIGCONT);
            reading.join().unwrap().remote().descriptor().pid
        };
        assert!(ever_longer().map(winner_after).any(|pid| pid == if focused { slow.pid() } else { quick.pid() }));
    }
}

#[test]
fn r8_16_a_helper_that_fails_or_is_silent_does_not_cost_anothers_answer() {
    let (mock, (_child, child)) = (mock(), bystander());
    fs::remove_file(mock.folder.join(mock.file_name())).unwrap();
    let (silent, answering) = (helper(&mock.folder, true), helper(&mock.folder, false));
    claim_helper(&mock, &us(), child.pid, |_| {});
    pause(&silent);
    let reading = ever_longer().find_map(|timeout| Host::in_folder(&mock.folder).timeout(timeout).read(us().pid).ok());
    assert_eq!(selected(&reading.unwrap()), answering.pid().to_string());
}

#[test]
fn r8_16_sixteen_helpers_are_read_and_no_more() {
    let mock = mock();
    fs::remove_file(mock.folder.join(mock.file_name())).unwrap();
    let sleep = || Command::new("sleep").arg("60").spawn().unwrap();
    let children = [(); 17].map(|()| sleep());
    for child in &children {
        claim_helper(&mock, &us(), child.id(), |_| {});
    }
    let found = host_in(&mock.folder).find(us().pid);
    for mut child in children {
        child.kill().and(child.wait()).unwrap();
    }
    assert_eq!(found.unwrap().len(), 16);
}

#[test]
fn r8_17_locate_asks_the_provider_that_gave_the_answer_with_the_id_unchanged() {
    let (issuer, other) = (Mock::start(answer_or_place), Mock::start(answer_or_place));
    fn answer_or_place(request: &Received, stream: &TcpStream) {
        let id = request.json["params"]["uri"].as_str().unwrap().strip_prefix("ambient://location/");
        let text = id.map_or(example("answer"), |id| json!({ "id": id, "state": "offscreen" }));
        respond(stream, 200, request.contents(text));
    }
    let reading = issuer.read().unwrap();
    issuer.publish(|descriptor| *descriptor = other.descriptor.clone());
    assert_eq!(reading.locate("Sel_04-x").unwrap(), Location::offscreen("Sel_04-x"));
    for not_an_id in ["", "../current", "a\r\nb"] {
        assert_says(reading.locate(not_an_id).unwrap_err(), &["1 to 128"]);
    }
    assert_eq!((issuer.received().len(), other.received().len()), (2, 0));
}
