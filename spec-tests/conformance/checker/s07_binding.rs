//! 7.1 to 7.3 and 7.5: the server, its declaration, its resources and its tool.

use super::target::LOCATION;
use super::*;
use ambient_context::versioning::from_json;
use std::{io::ErrorKind, net::TcpListener};

/// Puts the four methods that every provider has to `check`. The read comes last, since it may need consent.
fn each_required(target: &Target, check: impl Fn(&Response) -> Checked) -> Checked {
    for method in ["server/discover", "resources/list", "resources/templates/list"] {
        check(&target.call(method)?)?;
    }
    check(given("R7.7", target.current())?)
}

pub fn one_object(target: &Target) -> Checked {
    each_required(target, |response| {
        response.expect(response.json["jsonrpc"] == "2.0", "one JSON-RPC object")?;
        response.expect(response.reply.head.has_type("application/json"), "Content-Type: application/json")
    })
}

/// Linux has all of 127/8 on loopback, and a listener on every address would hold this one too.
pub fn address(target: &Target) -> Checked {
    let is_taken =
        || TcpListener::bind(("127.0.0.2", target.wire.port)).is_err_and(|e| e.kind() == ErrorKind::AddrInUse);
    expect(!(cfg!(target_os = "linux") && is_taken()), "a listener on 127.0.0.1 only, but 127.0.0.2 has the port too")
}

pub fn any_accept(target: &Target) -> Checked {
    let list = target.wire.http(&request("resources/list", json!({})));
    for accept in ["application/json", "*/*"] {
        target.send(&format!("a request with Accept: {accept}"), &list.clone().header("Accept", accept))?.result()?;
    }
    target.send("a request with no Accept", &list.without("Accept"))?.has_status(200)
}

pub fn path(target: &Target) -> Checked {
    expect(!target.wire.path.contains(['?', '#']), "no ? or # in the descriptor's endpoint")
}

/// Puts the responses to a host, to a web page and to a stranger to `check`.
fn each_probe(target: &Target, check: impl Fn(&Response) -> Checked) -> Checked {
    let discover = target.wire.http(&request("server/discover", json!({})));
    let from_a_page = discover.clone().header("Origin", "https://example.com");
    let preflight = from_a_page.clone().method("OPTIONS").header("Access-Control-Request-Method", "POST");
    for (asked, http) in [
        ("a request with an Origin", from_a_page),
        ("a preflight", preflight.without("Authorization").body("")),
        ("a request without the token", discover.clone().without("Authorization")),
        ("a body that is not JSON", discover.body("{")),
    ] {
        check(&target.send(asked, &http)?)?;
    }
    each_required(target, check)
}

pub fn token_is_private(target: &Target) -> Checked {
    let token = &target.wire.token;
    // A very short one would be found by chance.
    let has_token = |text: &String| token.len() >= 8 && text.contains(token);
    each_probe(target, |Response { reply, asked, .. }| {
        let found = has_token(&reply.body) || reply.head.headers.iter().any(|(_, value)| has_token(value));
        expect(!found, format!("no token in the response to {asked}"))
    })
}

pub fn token_is_long(target: &Target) -> Checked {
    expect(target.wire.token.len() >= 16, "a token too long to guess: 16 characters or more")
}

/// Upstream's rule is for a shared listener, and it gives `/mcp` as the path on a provider's own.
pub fn no_cors_if_shared(target: &Target) -> Checked {
    if target.wire.path == "/mcp" { Ok(()) } else { no_cors(target) }
}

pub fn no_cors(target: &Target) -> Checked {
    each_probe(target, |Response { reply, asked, .. }| {
        expect(!reply.head.allows_other_origins(), format!("no Access-Control-Allow-* header for {asked}"))
    })
}

pub fn declaration(target: &Target) -> Checked {
    let capabilities = &target.discovered().clone()?["capabilities"];
    expect(capabilities["resources"].is_object(), "an object at /capabilities/resources of server/discover")?;
    let version = &capabilities["extensions"][EXTENSION]["version"];
    expect(version.is_string(), format!("{EXTENSION} with its version in /capabilities/extensions of server/discover"))
}

pub fn revisions(target: &Target) -> Checked {
    let supported = items(&given("R7.5", target.discovered())?["supportedVersions"]);
    expect(supported.contains(&json!("2026-07-28")), "2026-07-28 in /supportedVersions of server/discover")
}

pub fn ping(target: &Target) -> Checked {
    expect(has_only(target.call("ping")?.result()?, &["resultType", "_meta"]), "an empty result for ping")
}

/// The entry of a list that has `value` in `field`.
fn listed(target: &Target, method: &str, list: &str, field: &str, value: &str) -> Checked<Option<Value>> {
    let response = target.call(method)?;
    let entries = &response.result()?[list];
    expect(entries.is_array(), format!("a list at /{list} of {method}"))?;
    Ok(items(entries).iter().find(|entry| entry[field] == value).cloned())
}

pub fn lists(target: &Target) -> Checked {
    let current = listed(target, "resources/list", "resources", "uri", CURRENT)?;
    let template = "ambient://location/{id}";
    let location = listed(target, "resources/templates/list", "resourceTemplates", "uriTemplate", template)?;
    expect(current.is_some(), "ambient://current in resources/list")?;
    for (entry, address) in [(&current, CURRENT), (&location, template)] {
        let holds =
            entry.as_ref().is_none_or(|entry| entry["name"].is_string() && entry["mimeType"] == "application/json");
        expect(holds, format!("a name, and the mimeType application/json, where {address} is listed"))?;
    }
    let holds = location.is_some() || given("R7.7", target.located())?.is_empty();
    expect(holds, format!("{template} in resources/templates/list, since it gives locations"))
}

pub fn contents(target: &Target) -> Checked {
    has_one_entry(target.current().as_ref().map_err(Finding::clone)?, CURRENT)?;
    for place in target.located().as_ref().map_err(Finding::clone)? {
        has_one_entry(&place.response, &format!("{LOCATION}{}", place.id))?;
    }
    Ok(())
}

fn has_one_entry(response: &Response, uri: &str) -> Checked {
    let (contents, asked) = (&response.result()?["contents"], &response.asked);
    expect(items(contents).len() == 1, format!("one entry in /result/contents for {asked}"))?;
    expect(contents[0]["uri"] == uri, format!("the address that was read at /result/contents/0/uri for {asked}"))?;
    let is_json = contents[0]["mimeType"] == "application/json";
    expect(is_json, format!("application/json at /result/contents/0/mimeType for {asked}"))?;
    response.document()?;
    Ok(())
}

/// Holds that each result is `what`. Other requirements report a result that is missing.
fn each_result(target: &Target, what: &str, holds: fn(&Value) -> bool) -> Checked {
    each_required(target, |response| {
        expect(response.json.get("result").is_none_or(holds), format!("{what} in the result of {}", response.asked))
    })
}

pub fn result_fields(target: &Target) -> Checked {
    each_result(target, "resultType: complete", |result| result["resultType"] == "complete")?;
    each_result(target, "ttlMs and cacheScope", |result| {
        result["ttlMs"].is_number() && result["cacheScope"].is_string()
    })?;
    each_result(target, "serverInfo in _meta", |result| {
        result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"].is_string()
    })
}

pub fn no_caching(target: &Target) -> Checked {
    each_result(target, "ttlMs: 0", |result| result.get("ttlMs").is_none_or(|ttl| ttl == 0))?;
    each_result(target, "cacheScope: private", |result| result.get("cacheScope").is_none_or(|scope| scope == "private"))
}

pub fn tool(target: &Target) -> Checked {
    if !target.capabilities()?["tools"].is_object() {
        return skipped("it offers no tool");
    }
    let Some(tool) = listed(target, "tools/list", "tools", "name", "context_current")? else {
        return skipped("it does not offer context_current");
    };
    expect(items(&tool["inputSchema"]["required"]).is_empty(), "no required argument in the tool's inputSchema")?;
    let call = request("tools/call", json!({ "name": "context_current", "arguments": {} }));
    let response = target.send("a call of the tool", &target.wire.http(&call))?.unless_app_failed()?;
    let result = response.result()?;
    if result["isError"] == true {
        return skipped("the app had no answer for the tool");
    }
    let answer = &result["structuredContent"];
    let is_answer = answer["instance"].is_string() && answer["root"].is_object();
    expect(is_answer, "the answer at /structuredContent of the tool's result")?;
    let mut texts = items(&result["content"]).iter().filter_map(|block| block["text"].as_str());
    let is_repeated = texts.any(|text| from_json::<Value>(text).is_ok_and(|json| json == *answer));
    expect(is_repeated, "the same JSON in a text block at /content of the tool's result")
}
