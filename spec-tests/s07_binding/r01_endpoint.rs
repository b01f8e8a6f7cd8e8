//! 7.1: the address, the path and the token.

use crate::support::*;
use ambient_context::binding::Responder;
use ambient_context::rules::StartError;
use ambient_context::{Provider, SourceError};
use serde_json::json;
use std::io::{BufReader, Read, Write};
use std::net::TcpListener;

#[test]
fn r7_01_each_post_gets_one_json_object_on_loopback_only() {
    assert_holds("R7.1");
}

fn routed(address: &str, path: &str, folder: &Scratch) -> Result<Provider, StartError> {
    let builder = Provider::builder("Notes", "1.0").folder(folder).route(address.parse().unwrap(), path);
    builder.start(|| Ok::<_, SourceError>(notes()))
}

#[test]
fn r7_01_a_listener_on_another_address_may_not_carry_the_endpoint() {
    let folder = Scratch::new();
    for address in ["0.0.0.0:4000", "127.0.0.2:4000", "[::1]:4000", "127.0.0.1:0"] {
        assert_says(routed(address, "/ambient", &folder).unwrap_err(), &["a port on 127.0.0.1"]);
    }
    assert!(folder.files().is_empty());
}

#[test]
fn r7_02_the_path_has_no_query_or_fragment() {
    assert_holds("R7.2");
    for path in ["", "ambient", "/ambient?x=1", "/ambient#x", "/a b"] {
        assert_says(routed("127.0.0.1:4000", path, &Scratch::new()).unwrap_err(), &["no query or fragment"]);
    }
}

#[test]
fn r7_02_a_host_uses_the_path_as_given() {
    let mock = Mock::answering(example("answer"));
    for path in ["/", "/Apps/v1/ambient/", "/a%20b"] {
        mock.publish(|descriptor| descriptor["endpoint"] = format!("http://127.0.0.1:{}{path}", mock.port).into());
        mock.read().unwrap();
        assert_eq!(mock.received().pop().unwrap().head.line, format!("POST {path} HTTP/1.1"));
    }
}

#[test]
fn r7_03_no_response_gives_the_token_away() {
    assert_holds("R7.3");
}

#[test]
fn r7_03_each_start_has_a_token_that_is_good_nowhere_else() {
    let (one, other) = (App::start(), App::start());
    assert!(one.wire.token.len() >= 32 && one.folder.files().len() == 1);
    let borrowed =
        other.wire.http(&read_request(CURRENT)).header("Authorization", &format!("Bearer {}", one.wire.token));
    assert_eq!(borrowed.send().status, 401);
}

/// A read, a web page's read and preflight, and a read without the token.
fn probes(wire: &Wire) -> [Http; 4] {
    let read = wire.http(&read_request(CURRENT));
    let from_a_page = read.clone().header("Origin", "https://example.com");
    let preflight = from_a_page.clone().method("OPTIONS").header("Access-Control-Request-Method", "POST");
    [read.clone(), from_a_page, preflight.without("Authorization").body(""), read.without("Authorization")]
}

#[test]
fn r7_04_no_response_allows_another_origin() {
    assert_holds("R7.4");
}

/// An app's own server, which frames the response itself, for one request.
fn serve_one(listener: &TcpListener, responder: &Responder) {
    let stream = listener.accept().unwrap().0;
    let mut from = BufReader::new(&stream);
    let head = read_head(&mut from).unwrap();
    let mut body = vec![0; head.header("Content-Length").unwrap().parse().unwrap()];
    from.read_exact(&mut body).unwrap();
    let headers: Vec<_> = head.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    let response = responder.respond(head.line.split(' ').next().unwrap(), &headers, &body[..]);
    let headers: String = response.headers().iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    write!(&stream, "HTTP/1.1 {} X\r\n{headers}\r\n", response.status).and(response.write_body(&stream)).unwrap();
    stream.shutdown(std::net::Shutdown::Write).unwrap();
}

#[test]
fn r7_04_the_path_may_be_a_route_on_the_apps_own_listener() {
    let (listener, folder) = (TcpListener::bind("127.0.0.1:0").unwrap(), Scratch::new());
    let address = listener.local_addr().unwrap().to_string();
    let provider = routed(&address, "/api/ambient", &folder).unwrap();
    let (wire, responder) = (Wire::to(provider.descriptor_path()), provider.responder());
    assert_eq!(wire.descriptor["endpoint"], format!("http://{address}/api/ambient"));
    let server = std::thread::spawn(move || (0..6).for_each(|_| serve_one(&listener, &responder)));

    assert_eq!(selected(&host_in(&folder).read(std::process::id()).unwrap()), "The Moon causes two tides a day.");
    let replies = probes(&wire).map(|http| http.send());
    assert_eq!(replies.each_ref().map(|reply| reply.status), [200, 403, 403, 401]);
    assert!(!replies.iter().any(|reply| reply.head.allows_other_origins()));
    drop(provider);
    assert_eq!(wire.send(&read_request(CURRENT)).status, 404, "the listener outlives the provider, the route does not");
    server.join().unwrap();
}

#[test]
fn r7_04_the_example_shares_its_listener_with_the_apps_pages() {
    let folder = Scratch::new();
    let app = Child::start(&mut program(example_program("shared_listener"), &folder));
    let started = app.line();
    let wire = Wire::to(&folder.join(&folder.files()[0]));
    assert_eq!(started, format!("pid {} at http://127.0.0.1:{}", app.pid(), wire.port));

    assert_eq!(host_in(&folder).read(app.pid()).unwrap().confirmed().root.children[0].id, "page-1");
    let report = crate::checker::check(&folder.join(&folder.files()[0]), PATIENT, None);
    assert!(report.verdict() == crate::checker::Verdict::Passed && report.ids("warning").is_empty(), "{report}");
    let mut page = wire.http(&json!({})).without("Authorization").body("");
    page.line = "GET / HTTP/1.1".into();
    assert_eq!(page.send().body, "The app's own pages.\n");
    assert!(app.finish().status.success() && folder.files().is_empty());
}
