//! Sections 4 and 10: the answer, apart from its tree.

use super::target::NEVER_ISSUED;
use super::*;

pub fn fields(target: &Target) -> Checked {
    let answer = target.answer()?;
    expect(answer["protocol"].is_string(), "a string at /protocol")?;
    expect(answer["instance"].is_string(), "a string at /instance")?;
    expect(answer["root"].is_object(), "an element at /root")?;
    let known = ["protocol", "instance", "root", "display", "sensitive"];
    expect(has_only(answer, &known), format!("no field in the answer but {}", known.join(", ")))
}

pub fn instance(target: &Target) -> Checked {
    let instance = &target.wire.descriptor["instance"];
    expect(instance != "", "an instance that is not empty")?;
    expect(target.answer()?["instance"] == *instance, "the descriptor's instance at /instance")?;
    let again = target.read("a second read of current", CURRENT)?.unless_app_failed()?.document()?;
    expect(again["instance"] == *instance, "the same /instance in a second read")
}

pub fn unknown_id(target: &Target) -> Checked {
    let response = target.read("the location of an id that was never issued", NEVER_ISSUED)?;
    response.expect(response.code().is_some() && response.json.get("result").is_none(), "an error")
}

pub fn display(target: &Target) -> Checked {
    let Some(display) = target.answer()?.get("display") else { return skipped("its answer has no display") };
    expect(display.is_object(), "an object at /display")?;
    let is_line = |text: &str| text.chars().count() <= 80 && !text.contains(['\n', '\r']);
    for part in ["title", "detail"] {
        let holds = display.get(part).is_none_or(|text| text.as_str().is_some_and(is_line));
        expect(holds, format!("one line of at most 80 characters at /display/{part}"))?;
    }
    Ok(())
}

pub fn sensitive(target: &Target) -> Checked {
    expect(target.answer()?.get("sensitive").is_none_or(|mark| mark == true), "true, or nothing, at /sensitive")
}

/// Step 2 has checked the form of the descriptor's version.
pub fn version(target: &Target) -> Checked {
    let version = &target.wire.descriptor["protocol"];
    let declared = &target.capabilities()?["extensions"][EXTENSION]["version"];
    // R7.5 reports a declaration that is missing.
    expect(!declared.is_string() || declared == version, "the descriptor's version in the extension's declaration")?;
    expect(target.answer()?["protocol"] == *version, "the descriptor's version at /protocol of the answer")
}
