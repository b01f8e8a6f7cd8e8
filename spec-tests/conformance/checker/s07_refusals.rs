//! 7.4: errors and refusals. Each request is right but for one fault.

use super::target::NEVER_ISSUED;
use super::*;
use std::io::ErrorKind;

pub fn origin(target: &Target) -> Checked {
    for origin in ["https://example.com", "null", &format!("http://127.0.0.1:{}", target.wire.port)] {
        let read = target.read_http().header("origin", origin);
        let stranger = read.clone().without("Authorization").body("");
        for (asked, http) in [
            ("a read", read),
            ("OPTIONS with no token", stranger.clone().method("OPTIONS")),
            ("GET with no token", stranger.clone().method("GET")),
            ("POST with no token", stranger),
        ] {
            let response = target.send(&format!("{asked} from the Origin {origin}"), &http)?;
            response.expect(response.reply.status == 403 && response.reply.body.is_empty(), "HTTP 403 with no body")?;
        }
    }
    Ok(())
}

pub fn host(target: &Target) -> Checked {
    let sent = |host: &str| {
        let discover = target.wire.http(&request("server/discover", json!({})));
        target.send(&format!("a request with Host: {host}"), &discover.header("Host", host))
    };
    sent("rebound.invalid")?.has_status(403)?;
    sent(&format!("localhost:{}", target.wire.port))?.has_status(200)
}

pub fn token(target: &Target) -> Checked {
    let token = &target.wire.token;
    let (start, last) = token.split_at(token.len() - 1);
    let other_last = if last == "0" { "1" } else { "0" };
    for (asked, credentials) in [
        ("a token that lacks its last character", format!("Bearer {start}")),
        ("a token with another last character", format!("Bearer {start}{other_last}")),
        ("a token with one more character", format!("Bearer {token}0")),
        ("another token of the same length", format!("Bearer {}", "~".repeat(token.len()))),
        ("the scheme Basic", format!("Basic {token}")),
        ("an empty token", "Bearer".into()),
    ] {
        target.send(asked, &target.read_http().header("Authorization", &credentials))?.has_status(401)?;
    }
    for message in [read_request(CURRENT), request("server/discover", json!({})), initialize_request("2025-11-25")] {
        let asked = format!("{} with no Authorization", message["method"]);
        target.send(&asked, &target.wire.http(&message).without("Authorization"))?.has_status(401)?;
    }
    Ok(())
}

/// Holds that `status` comes for the head alone, while the body that it declares is never sent.
fn refused_at_once(target: &Target, http: Http, length: u64, status: u16) -> Checked {
    let head = http.body("").header("Content-Length", &length.to_string());
    let got = target.try_open(&head, target.plan.at_once)?.map(|response| response.status);
    expect(
        got.is_ok_and(|got| got == status),
        format!("HTTP {status} at once, before a declared body of {length} bytes"),
    )
}

pub fn token_at_once(target: &Target) -> Checked {
    refused_at_once(target, target.read_http().without("Authorization"), 100_000, 401)
}

pub fn method(target: &Target) -> Checked {
    for method in ["GET", "PUT", "DELETE", "OPTIONS"] {
        target.send(&format!("the method {method}"), &target.read_http().method(method).body(""))?.has_status(405)?;
    }
    Ok(())
}

/// The limit is the provider's choice, so it may serve this request too.
pub fn large_body(target: &Target) -> Checked {
    let list = target.wire.http(&request("resources/list", json!({})));
    let size = target.plan.large_body;
    let mut padded = vec![b' '; size];
    padded[..list.body.len()].copy_from_slice(&list.body);
    match target.try_open(&list.body(padded), target.plan.response)? {
        Ok(Incoming { status, .. }) => expect(
            matches!(status, 200 | 413),
            format!("HTTP 413 or 200 for a body of {size} bytes, got HTTP {status}"),
        ),
        Err(error) if error.kind() == ErrorKind::TimedOut => {
            Err(expected(format!("a response to {size} bytes in time")))
        }
        // Closing a connection with unread data resets it, and the refusal can be lost.
        Err(_) => skipped("it closed the connection before its response to a large body could be read"),
    }
}

pub fn large_body_at_once(target: &Target) -> Checked {
    refused_at_once(target, target.read_http(), 1 << 30, 413)
}

/// Upstream names the two codes together.
pub fn bad_body(target: &Target) -> Checked {
    for body in ["{", "context, please", "7", r#"{"hello":1}"#] {
        let response = target.send(&format!("the body `{body}`"), &target.read_http().body(body))?;
        let holds = response.reply.status == 400 && matches!(response.code(), Some(-32700 | -32600));
        response.expect(holds, "HTTP 400 with error -32700 or -32600")?;
    }
    Ok(())
}

pub fn ids(target: &Target) -> Checked {
    for id in [json!(0), json!(-7), json!((1u64 << 53) - 1), json!("7"), json!("a \"b\" é")] {
        for method in ["resources/list", "no/such"] {
            let mut message = request(method, json!({}));
            message["id"] = id.clone();
            let response = target.send(method, &target.wire.http(&message))?;
            expect(response.json["id"] == id, format!("the id {id} back, in the response to {method}"))?;
        }
    }
    Ok(())
}

pub fn unread_id(target: &Target) -> Checked {
    let response = target.send("a body that is not JSON", &target.read_http().body("{"))?;
    expect(response.json.get("id").is_none(), "no id, not even null, in the error for a body that is not JSON")
}

pub fn notification(target: &Target) -> Checked {
    let message = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    let response = target.send("a notification", &target.wire.http(&message))?;
    response.expect(response.reply.status == 202 && response.reply.body.is_empty(), "HTTP 202 with no body")
}

pub fn meta(target: &Target) -> Checked {
    for meta in [json!({}), json!({ VERSION: "2026-07-28" }), json!({ CAPABILITIES: {} })] {
        let http = target.wire.read_with_meta(meta.clone());
        target.send(&format!("a read whose _meta is {meta}"), &http)?.has_error(400, -32602)?;
    }
    Ok(())
}

pub fn headers(target: &Target) -> Checked {
    for (name, other) in
        [("MCP-Protocol-Version", "2025-11-25"), ("Mcp-Method", "resources/list"), ("Mcp-Name", "ambient://other")]
    {
        target.send(&format!("a read with no {name}"), &target.read_http().without(name))?.has_error(400, -32020)?;
        let unlike_the_body = target.read_http().header(name, other);
        target.send(&format!("a read with {name}: {other}"), &unlike_the_body)?.has_error(400, -32020)?;
    }
    Ok(())
}

pub fn base64_name(target: &Target) -> Checked {
    let http = target.read_http().header("Mcp-Name", "=?base64?YW1iaWVudDovL2N1cnJlbnQ=?=");
    target.send("a read whose Mcp-Name is in base64", &http)?.unless_app_failed()?.result()?;
    Ok(())
}

fn from_the_future(target: &Target) -> Checked<Response> {
    let http = target.wire.read_with_meta(json!({ VERSION: "2099-01-01", CAPABILITIES: {} }));
    target.send("a read of revision 2099-01-01", &http.header("MCP-Protocol-Version", "2099-01-01"))
}

pub fn revision(target: &Target) -> Checked {
    from_the_future(target)?.has_error(400, -32022)
}

pub fn revision_data(target: &Target) -> Checked {
    let data = &from_the_future(target)?.json["error"]["data"];
    expect(data["requested"] == "2099-01-01", "the revision that was asked for at /error/data/requested")?;
    expect(items(&data["supported"]).contains(&json!("2026-07-28")), "2026-07-28 in /error/data/supported")
}

pub fn unknown_method(target: &Target) -> Checked {
    target.call("no/such")?.has_error(404, -32601)?;
    if target.offers_watch()? {
        return Ok(());
    }
    target.send("a watch, which it does not declare", &target.wire.http(&watch_request()))?.has_error(404, -32601)
}

fn each_unknown(target: &Target, check: fn(Response) -> Checked) -> Checked {
    check(target.read("a read of ambient://nothing", "ambient://nothing")?)?;
    check(target.read("the location of an id that was never issued", NEVER_ISSUED)?)
}

pub fn unknown_resource(target: &Target) -> Checked {
    each_unknown(target, |response| response.expect(response.code() == Some(-32602), "error -32602"))
}

pub fn unknown_resource_status(target: &Target) -> Checked {
    each_unknown(target, |response| response.has_status(200))
}
