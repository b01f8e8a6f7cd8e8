//! B.4: a tool's result as the client gets it, within the budget (RB.14, RB.22).

use super::{cut::cut_value, refused::Refused};
use crate::Current;
use crate::binding::rpc::{ToolResult, to_json};
use crate::rules::model::{Image, images::placeholder, text::clip, text::json_size};
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};
use std::collections::BTreeMap;

const NOTE: &str = "Cut to fit. A text, list or object that is marked [cut] has more in it.";
/// Room for the names of these two fields, and the punctuation around them.
const CUT_FIELD: usize = r#","cut":"""#.len();
const CURRENT_FIELD: usize = r#","current":"#.len();

/// A result that is only `fields`.
pub(super) fn of_fields(mut fields: Value, max_bytes: usize) -> ToolResult {
    cut_fields(&mut fields, max_bytes, None);
    ToolResult::of(&fields)
}

/// A result with an answer beside its `fields`.
pub(super) fn of_answer(mut fields: Value, current: &Current, max_bytes: usize) -> ToolResult {
    #[derive(Serialize)]
    struct WithAnswer {
        #[serde(flatten)]
        fields: Value,
        current: Option<Box<RawValue>>,
    }
    // The answer comes first, however many other apps there are to list. The fields get what it leaves.
    let reserved = json_size(&fields).min((max_bytes / 4).max(400));
    let room = max_bytes - reserved - CURRENT_FIELD - CUT_FIELD;
    let fitted = current.for_model(room);
    let own_words = if fitted.cut.is_none() { own_words(current, &fitted.images, room) } else { None };
    let json = own_words.unwrap_or(fitted.json);
    cut_fields(&mut fields, max_bytes.saturating_sub(CURRENT_FIELD + json.len()), fitted.cut);

    let mut result = ToolResult::of(&WithAnswer { fields, current: RawValue::from_string(json).ok() });
    for image in fitted.images {
        result.content.push(json!({ "type": "image", "mimeType": image.mime_type, "data": image.data }));
        // Common clients show the model only the structured content, if there is any.
        result.structured_content = None;
    }
    result
}

/// The answer as its provider wrote it, with the fields that we do not know, if that fits in `room`. Like
/// any answer for a model, it has no `display`, and a short text stands in the place of each attached image.
fn own_words(current: &Current, images: &[Image], room: usize) -> Option<String> {
    let mut fields: BTreeMap<String, &RawValue> = serde_json::from_str(current.json()).ok()?;
    fields.remove("display");
    let mut json = to_json(&fields);
    let base64: usize = images.iter().map(|image| image.data.len()).sum();
    if !images.is_empty() && json.len() <= room.saturating_add(base64) {
        let mut answer = serde_json::from_str(&json).ok()?;
        replace_images(&mut answer, images);
        json = answer.to_string();
    }
    Some(json).filter(|json| json.len() <= room)
}

fn replace_images(value: &mut Value, images: &[Image]) {
    if let Some(index) = images.iter().position(|image| value["type"] == "image" && value["data"] == image.data) {
        *value = json!(placeholder(index));
    } else if let Value::Array(items) = value {
        for item in items {
            replace_images(item, images);
        }
    } else if let Value::Object(fields) = value {
        for field in fields.values_mut() {
            replace_images(field, images);
        }
    }
}

/// RB.6: what happened, what to do next, and the stable reason.
pub(super) fn of_refusal(refused: &Refused, ignored_arguments: &[String], max_bytes: usize) -> ToolResult {
    let message = clip(refused.refusal.message.trim_end_matches('.'), max_bytes / 5 * 3);
    let (first, rest) = message.split_at(message.ceil_char_boundary(1));
    let mut text = format!("{}{rest}. {}", first.to_uppercase(), refused.next_step);
    if !ignored_arguments.is_empty() {
        text += &format!(" These arguments were ignored: {}.", clip(&ignored_arguments.join(", "), 200));
    }
    let structured = json!({ "reason": refused.refusal.reason, "message": text });
    ToolResult { content: vec![json!({ "type": "text", "text": text })], is_error: true, ..ToolResult::of(&structured) }
}

/// Fits `fields` into `room`. If they are cut, or `answer_note` says that the answer is, they get the field `cut`.
fn cut_fields(fields: &mut Value, room: usize, answer_note: Option<&str>) {
    if answer_note.is_some() || json_size(fields) > room {
        let note = answer_note.unwrap_or(NOTE);
        cut_value(fields, room.saturating_sub(CUT_FIELD + note.len()));
        fields["cut"] = note.into();
    }
}
