//! 4.4, 7.7 and R9.3: watches. Every message of four watches is judged.

use super::recording::{Recording, is_ending};
use super::*;

const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";
const GAP: Duration = Duration::from_millis(250);
const HOW_TO_CAUSE_ONE: &str = "run this again, and change the selection in the app a few times as it starts";

/// The watches that opened. R7.24 reports a first one that did not, and R9.3 the others.
fn opened(target: &Target) -> Checked<Vec<&Recording>> {
    let recordings = target.recordings()?;
    given("R7.24", &recordings[0])?;
    Ok(recordings.iter().flatten().collect())
}

/// Holds that each notice is `what`. `holds` also gets the id of the watch's request.
fn each_notice(target: &Target, what: &str, holds: impl Fn(&Value, &Value) -> bool) -> Checked {
    for watch in opened(target)? {
        for (index, notice) in watch.notices().enumerate() {
            expect(holds(&notice.json, &watch.id), format!("{what} in notice {} of watch {}", index + 1, watch.id))?;
        }
    }
    Ok(())
}

fn most_notices(target: &Target) -> Checked<usize> {
    Ok(opened(target)?.iter().map(|watch| watch.notices().count()).max().unwrap_or(0))
}

pub fn notices_are_empty(target: &Target) -> Checked {
    if most_notices(target)? == 0 {
        return skipped(format!("it sent no notice; {HOW_TO_CAUSE_ONE}"));
    }
    each_notice(target, "no field but jsonrpc, method, params.uri and the subscription's id", |notice, _| {
        // R7.24 reports what is missing.
        let at_most = |object: &Value, fields: &[&str]| object.is_null() || has_only(object, fields);
        at_most(notice, &["jsonrpc", "method", "params"])
            && at_most(&notice["params"], &["uri", "_meta"])
            && at_most(&notice["params"]["_meta"], &[SUBSCRIPTION])
    })
}

/// Measures from the earliest that one notice can have arrived to the latest that another can have, so that
/// a busy machine fails nobody. Runs of notices are measured too, so that the allowance does not add up.
pub fn notices_are_gathered(target: &Target) -> Checked {
    if most_notices(target)? < 2 {
        return skipped(format!("it sent fewer than two notices; {HOW_TO_CAUSE_ONE}"));
    }
    for watch in opened(target)? {
        let notices: Vec<_> = watch.notices().collect();
        for (index, first) in notices.iter().enumerate() {
            for (gaps, last) in (1..).zip(&notices[index + 1..]) {
                let took = last.latest - first.earliest;
                expect(
                    took + target.plan.jitter >= GAP * gaps,
                    format_args!(
                        "250 ms between notices, got {} in {} ms on watch {}",
                        gaps + 1,
                        took.as_millis(),
                        watch.id
                    ),
                )?;
            }
        }
    }
    Ok(())
}

pub fn checked_like_a_read(target: &Target) -> Checked {
    target.recordings()?;
    type Fault = fn(Http) -> Http;
    let faults: [(&str, Fault); 5] = [
        ("an Origin", |http| http.header("Origin", "https://example.com")),
        ("no token", |http| http.without("Authorization")),
        ("no Mcp-Method", |http| http.without("Mcp-Method")),
        ("no MCP-Protocol-Version", |http| http.without("MCP-Protocol-Version")),
        ("no clientCapabilities", |http| {
            let body = String::from_utf8_lossy(&http.body).replace("clientCapabilities", "other");
            http.body(body)
        }),
    ];
    for (fault, add) in faults {
        let read = target.send(&format!("a read with {fault}"), &add(target.read_http()))?;
        // The requirements of 7.4 report a read that is not refused.
        if read.reply.status != 200 {
            let watch = target.send(&format!("a watch with {fault}"), &add(target.wire.http(&watch_request())))?;
            let is_alike = (watch.reply.status, watch.code()) == (read.reply.status, read.code());
            watch.expect(is_alike, format!("the refusal that a read gets (HTTP {})", read.reply.status))?;
        }
    }
    Ok(())
}

pub fn names_current(target: &Target) -> Checked {
    target.recordings()?;
    for filter in [
        json!({}),
        json!({ "resourceSubscriptions": [] }),
        json!({ "resourceSubscriptions": ["ambient://location/app"], "resourcesListChanged": true }),
    ] {
        let http = target.wire.http(&request("subscriptions/listen", json!({ "notifications": filter })));
        target.send(&format!("a watch with the filter {filter}"), &http)?.has_error(400, -32602)?;
    }
    Ok(())
}

/// Holds that each watch's first message is `what`.
fn each_acknowledgment(target: &Target, what: &str, holds: impl Fn(&Value, &Value) -> bool) -> Checked {
    for watch in opened(target)? {
        let holds = watch.messages.first().is_none_or(|first| holds(&first.json, &watch.id));
        expect(holds, format!("{what} in the first message of watch {}", watch.id))?;
    }
    Ok(())
}

fn is_acknowledgment(message: &Value) -> bool {
    message["method"] == "notifications/subscriptions/acknowledged"
}

pub fn agrees_to_no_more(target: &Target) -> Checked {
    each_acknowledgment(target, "ambient://current alone at /params/notifications", |message, _| {
        let agreed = &message["params"]["notifications"];
        let adds_nothing = |(name, value): (&String, &Value)| name == "resourceSubscriptions" || value == false;
        let is_current_alone = agreed["resourceSubscriptions"] == json!([CURRENT])
            && agreed.as_object().is_some_and(|agreed| agreed.iter().all(adds_nothing));
        !is_acknowledgment(message) || is_current_alone
    })
}

pub fn acknowledgment(target: &Target) -> Checked {
    target.recordings()?[0].as_ref().map_err(Finding::clone)?;
    for watch in opened(target)? {
        // A provider may end a watch at any time, so it may have ended a later one before its first word.
        let holds = !watch.messages.is_empty() || (watch.ended && watch.id != 1);
        expect(holds, format!("the acknowledgment at once on watch {}", watch.id))?;
    }
    each_acknowledgment(target, "the method notifications/subscriptions/acknowledged", |message, _| {
        message["jsonrpc"] == "2.0" && is_acknowledgment(message)
    })?;
    each_acknowledgment(target, "the request's id as subscriptionId", |message, id| {
        message["params"]["_meta"][SUBSCRIPTION] == *id
    })
}

pub fn later_messages(target: &Target) -> Checked {
    each_notice(target, "the method notifications/resources/updated", |notice, _| {
        notice["jsonrpc"] == "2.0" && notice["method"] == NOTICE
    })?;
    each_notice(target, "ambient://current at /params/uri", |notice, _| notice["params"]["uri"] == CURRENT)?;
    each_notice(target, "the request's id as subscriptionId", |notice, id| {
        notice["params"]["_meta"][SUBSCRIPTION] == *id
    })
}

pub fn bare_acknowledgment(target: &Target) -> Checked {
    each_acknowledgment(target, "nothing but subscriptionId in _meta", |message, _| {
        has_only(&message["params"]["_meta"], &[SUBSCRIPTION])
    })
}

pub fn ending(target: &Target) -> Checked {
    for watch in opened(target)? {
        for ending in watch.messages.iter().map(|message| &message.json).filter(|message| is_ending(message)) {
            let holds = ending["id"] == watch.id && ending["result"]["_meta"][SUBSCRIPTION] == watch.id;
            expect(
                holds,
                format!("a result with the request's id, also as subscriptionId, to end watch {}", watch.id),
            )?;
        }
    }
    Ok(())
}

pub fn comments(target: &Target) -> Checked {
    let watches = opened(target)?;
    for watch in &watches {
        let (id, silence) = (&watch.id, watch.longest_silence);
        let what = format!("a comment line at least every 15 s, but watch {id} was silent for {silence:.1?}");
        expect(silence <= target.plan.silence, what)?;
    }
    if watches.iter().any(|watch| watch.saw_comment) {
        Ok(())
    } else if !target.plan.await_comment {
        skipped("this quick run does not wait for one")
    } else if watches.iter().all(|watch| watch.ended) {
        skipped("it ended its watches before a comment was due")
    } else {
        skipped("no watch was quiet for 15 s; run this again, and leave the app alone")
    }
}

pub fn four_open(target: &Target) -> Checked {
    opened(target)?;
    for (index, recording) in target.recordings()?.iter().enumerate() {
        match recording {
            Err(Finding::Broken(what)) => {
                let hint = "if another host is watching the app, close it and run this again";
                return Err(Finding::Broken(format!("{what}, with {index} already open; {hint}")));
            }
            Err(skip) => return Err(skip.clone()),
            Ok(_) => {}
        }
    }
    Ok(())
}

/// Upstream lets a provider end any watch at any time, so making room in that way cannot fail.
pub fn four_stay(target: &Target) -> Checked {
    let ended = opened(target)?.iter().filter(|watch| watch.ended).count();
    // An app that has quit ends them all.
    target.check_endpoint()?;
    expect(ended == 0, format!("four watches to stay open together, but it ended {ended}"))
}
