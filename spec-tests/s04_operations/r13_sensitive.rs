//! 4.5: `sensitive`.

use super::*;

#[test]
fn r4_13_sensitive_is_sent_only_as_true() {
    assert_holds("R4.13");
    let tree = notes();
    let marks = sent([tree.clone(), tree.clone().sensitive(), tree]).map(|answer| answer.get("sensitive").cloned());
    assert_eq!(marks, [None, Some(json!(true)), None]);
}

#[test]
fn r4_14_a_host_reads_any_other_value_as_absent() {
    for value in [json!(true), json!(false), json!("true"), json!(1), json!(null), json!([true]), json!({})] {
        assert_eq!(received("sensitive", value.clone()).confirmed().sensitive, value == true, "{value}");
    }
}
