//! 7.5: the optional tool.

use crate::support::*;
use serde_json::json;

#[test]
fn r7_19_the_tool_gives_the_answer_twice() {
    assert_holds("R7.19");
}

#[test]
fn r7_19_the_tool_is_off_unless_turned_on_and_is_the_only_one() {
    let call = |name| request("tools/call", json!({ "name": name }));
    let (off, on) = (App::start(), App::with(|builder| builder.tool()));
    assert_eq!(off.wire.send(&request("tools/list", json!({}))).error(), (404, -32601));
    assert_eq!(off.wire.send(&call("context_current")).error(), (404, -32601));
    assert_eq!(on.wire.send(&call("context_current")).result()["structuredContent"], on.wire.read(CURRENT));
    assert_eq!(on.wire.send(&call("context_other")).error(), (200, -32602));
    fail(&on);
    assert_eq!(on.wire.send(&call("context_current")).error(), (200, -32603));
}
