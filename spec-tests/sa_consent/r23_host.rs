//! A.8: a host's part.

use super::apps::*;
use crate::support::*;
use ambient_context::consent::{Access, Call, Grant, Reason};
use std::{io::Write, net::TcpStream, time::Duration};

fn ask(apps: &[&Gated]) -> Access {
    Access::request(apps.iter().map(|app| app.remote()).collect(), "s", "Assistant").unwrap()
}

fn granted_by(mock: &Mock) -> (Grant, Access) {
    let access = Access::request(host_in(&mock.folder).running().unwrap(), "s", "Assistant").unwrap();
    (access.wait(PATIENCE).unwrap(), access)
}

#[test]
fn ra_23_a_host_keeps_a_waiting_request_alive_unasked() {
    let mock = Mock::start(|_, stream| {
        respond(stream, 200, r#"{"jsonrpc":"2.0","id":1,"result":{"state":"pending","ticket":"t-1"}}"#);
    });
    let access = Access::request(host_in(&mock.folder).running().unwrap(), "s", "Assistant").unwrap();
    let sent = |method: &str| {
        let is_it = |r: &&Received| r.json["method"] == method && r.json["params"]["_meta"][TICKET] == "t-1";
        mock.received().iter().filter(is_it).count()
    };
    eventually("two renewals", || sent("access/status") >= 2);
    assert_eq!(access.wait(Duration::ZERO).unwrap_err().reason, Reason::AccessPending);
    drop(access);
    eventually("the release", || sent("access/release") == 1);
}

#[test]
fn ra_23_a_host_works_under_its_grant_and_gives_it_back() {
    let app = Gated::start();
    let access = ask(&[&app]);
    assert!(app.consent.approve(1));
    let grant = access.wait(PATIENCE).unwrap();
    let (envelope, reading) = grant.read().unwrap();
    assert_eq!((&*envelope.workspace_id, &*selected(&reading)), ("secret-1", "secret-1 at 0"));
    assert_eq!((grant.locate("sel-1").unwrap().0, grant.operations.len()), (envelope, 3));

    let mut watch = reading.watch().unwrap();
    access.release();
    assert!(watch.all(|reading| reading.is_err()) && app.consent.clients().is_empty());
    assert_eq!(
        [grant.read().unwrap_err().reason, access.wait(PATIENCE).unwrap_err().reason],
        [Reason::AccessRevoked; 2]
    );
}

#[test]
fn ra_24_all_instances_are_asked_and_the_first_approval_wins() {
    let apps = [(); 3].map(|()| Gated::start());
    apps[2].open(3);
    let access = ask(&apps.each_ref());
    assert!(apps[0].consent.deny(1));
    assert_eq!(access.wait(Duration::ZERO).unwrap_err().reason, Reason::AccessPending);
    assert!(apps[2].consent.approve(1));
    assert_eq!(access.wait(PATIENCE).unwrap().read().unwrap().0.workspace_id, "secret-3");
    assert_eq!(apps[1].consent.clients(), [], "the other prompt is withdrawn");
}

#[test]
fn ra_24_of_two_approvals_one_grant_stays() {
    let apps = [(); 2].map(|()| Gated::start());
    let access = ask(&apps.each_ref());
    apps.iter().for_each(|app| _ = app.consent.approve(1));
    let grant = access.wait(PATIENCE).unwrap();
    eventually("one is given back", || apps.iter().flat_map(|app| app.consent.clients()).count() == 1);
    assert!(grant.read().is_ok());
}

#[test]
fn ra_24_when_no_instance_grants_the_users_own_word_is_told_first() {
    let [empty, switching, denying] = [(); 3].map(|()| Gated::start());
    empty.close();
    let access = ask(&[&empty, &switching, &denying]);
    switching.open(2);
    assert!(denying.consent.deny(1));
    assert_eq!(access.wait(PATIENCE).unwrap_err().reason, Reason::AccessDenied);

    switching.ask("s").unwrap();
    let refusal = |apps: &[&Gated]| Access::request(apps.iter().map(|a| a.remote()).collect(), "s", "A").err().unwrap();
    assert_eq!(refusal(&[&empty, &switching]).reason, Reason::AccessPending);
    assert_eq!([refusal(&[&empty]).reason, refusal(&[]).reason], [Reason::NoProject, Reason::NoApps]);
}

#[test]
fn ra_25_an_operation_is_sent_once_and_a_lost_answer_is_an_unknown_outcome() {
    type Response = fn(&TcpStream);
    let responses: [(Response, Reason); 6] = [
        (|_| {}, Reason::OutcomeUnknown),
        (|mut to| _ = to.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"), Reason::OutcomeUnknown),
        (|to| respond(to, 503, ""), Reason::OutcomeUnknown),
        (|to| respond(to, 200, r#"{"id":1,"result":{"result":"with no envelope"}}"#), Reason::OutcomeUnknown),
        (|to| respond(to, 401, ""), Reason::AppGone),
        (|to| respond(to, 413, ""), Reason::InvalidArguments),
    ];
    for (response, reason) in responses {
        let mock = approving(move |_, stream| response(stream));
        let (grant, _access) = granted_by(&mock);
        assert_eq!(grant.call(&Call { operation: "add".into(), ..Call::default() }).unwrap_err().reason, reason);
        assert_eq!(mock.received().iter().filter(|request| request.json["method"] == "operations/call").count(), 1);
    }
}
