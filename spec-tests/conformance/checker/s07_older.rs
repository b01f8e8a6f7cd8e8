//! 7.6: older MCP clients. Upstream only recommends serving them, and binds a provider that does.

use super::*;

const WITH_HANDSHAKE: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

fn initialize(target: &Target, revision: &str) -> Checked<Value> {
    let http = target.wire.http(&initialize_request(revision));
    target.send(&format!("initialize with {revision}"), &http)?.result().cloned()
}

fn initialized(target: &Target) -> Checked<Value> {
    match initialize(target, "2025-11-25") {
        Err(Finding::Broken(_)) => skipped("it does not answer initialize"),
        result => result,
    }
}

fn http(target: &Target, method: &str, params: Value) -> Http {
    target.wire.http(&older_request(method, params))
}

pub fn served(target: &Target) -> Checked {
    initialized(target)?;
    let read = http(target, "resources/read", json!({ "uri": CURRENT }));
    let with_header = read.clone().header("MCP-Protocol-Version", "2025-11-25");
    for (asked, http) in [("a read that names no revision", read), ("a read of revision 2025-11-25", with_header)] {
        target.send(asked, &http)?.unless_app_failed()?.result()?;
    }
    Ok(())
}

pub fn handshake(target: &Target) -> Checked {
    initialize(target, "2025-11-25")?;
    Ok(())
}

pub fn declaration(target: &Target) -> Checked {
    let declared = &initialized(target)?["capabilities"]["experimental"][EXTENSION]["version"];
    let what = format!("{EXTENSION} with the descriptor's version in /capabilities/experimental of initialize");
    expect(*declared == target.wire.descriptor["protocol"], what)
}

pub fn revision(target: &Target) -> Checked {
    initialized(target)?;
    for asked in ["2026-07-28", "2099-01-01"] {
        let agreed = &initialize(target, asked)?["protocolVersion"];
        expect(is_one_of(agreed, &WITH_HANDSHAKE), format!("2025-11-25 or earlier for initialize with {asked}"))?;
    }
    Ok(())
}

/// A client that asks for 2025-03-26 hangs up on any later revision.
pub fn known_revision(target: &Target) -> Checked {
    initialized(target)?;
    let agreed = &initialize(target, "2025-03-26")?["protocolVersion"];
    expect(
        is_one_of(agreed, &["2025-03-26", "2024-11-05"]),
        "that revision or 2024-11-05 for initialize with 2025-03-26",
    )
}

pub fn errors(target: &Target) -> Checked {
    initialized(target)?;
    target.send("an older client's no/such", &http(target, "no/such", json!({})))?.has_error(200, -32601)?;
    for uri in ["ambient://nothing", target::NEVER_ISSUED] {
        let read = http(target, "resources/read", json!({ "uri": uri }));
        target.send(&format!("an older client's read of {uri}"), &read)?.has_error(200, -32002)?;
    }
    Ok(())
}

pub fn no_watch(target: &Target) -> Checked {
    let subscribe = &initialized(target)?["capabilities"]["resources"]["subscribe"];
    expect(subscribe != true, "no subscribe in /capabilities/resources of initialize")?;
    let listen =
        http(target, "subscriptions/listen", json!({ "notifications": { "resourceSubscriptions": [CURRENT] } }));
    target.send("an older client's watch", &listen)?.has_error(200, -32601)
}
