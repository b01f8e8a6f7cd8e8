//! B.4: a tool's result as the client gets it, within the budget (RB.14, RB.22).

use super::refused::Refused;
use crate::Current;
use crate::binding::rpc::{ToolResult, to_json};
use crate::rules::model::text::{MARK, clip, json_size};
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};
use std::collections::BTreeMap;

const NOTE: &str = "Cut to fit. A text or a list that ends in [cut] goes on.";
/// Room for the name of the field `cut`, and the punctuation around it.
const CUT_FIELD: usize = r#","cut":"""#.len();

/// A result that is only `fields`.
pub(super) fn of_fields(mut fields: Value, max_bytes: usize) -> ToolResult {
    cut_fields(&mut fields, max_bytes);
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
    // The answer gets most of the budget, however many other apps there are to list.
    cut_fields(&mut fields, (max_bytes / 4).max(500));
    let room = max_bytes - json_size(&fields) - r#","current":"#.len() - CUT_FIELD;

    let fitted = current.for_model(room);
    let mut json = fitted.json;
    if let Some(note) = fitted.cut {
        fields["cut"] = note.into();
    } else if fitted.images.is_empty()
        && let Some(own_words) = without_display(current, room)
    {
        json = own_words;
    }

    let mut result = ToolResult::of(&WithAnswer { fields, current: RawValue::from_string(json).ok() });
    for image in fitted.images {
        result.content.push(json!({ "type": "image", "mimeType": image.mime_type, "data": image.data }));
        // Common clients show the model only the structured content, if there is any.
        result.structured_content = None;
    }
    result
}

/// The answer as its provider wrote it, with the fields that we do not know, if that fits in `room`.
fn without_display(current: &Current, room: usize) -> Option<String> {
    let mut fields: BTreeMap<String, &RawValue> = serde_json::from_str(current.json()).ok()?;
    fields.remove("display");
    Some(to_json(&fields)).filter(|json| json.len() <= room)
}

/// RB.6: what happened, what to do next, and the stable reason.
pub(super) fn of_refusal(refused: &Refused, ignored_arguments: &[String], max_bytes: usize) -> ToolResult {
    let message = clip(refused.refusal.message.trim_end_matches('.'), max_bytes * 3 / 5);
    let (first, rest) = message.split_at(message.ceil_char_boundary(1));
    let mut text = format!("{}{rest}. {}", first.to_uppercase(), refused.next_step);
    if !ignored_arguments.is_empty() {
        text += &format!(" These arguments were ignored: {}.", clip(&ignored_arguments.join(", "), 200));
    }
    let structured = json!({ "reason": refused.refusal.reason, "message": text });
    ToolResult { content: vec![json!({ "type": "text", "text": text })], is_error: true, ..ToolResult::of(&structured) }
}

fn cut_fields(fields: &mut Value, room: usize) {
    if json_size(fields) > room {
        cut_value(fields, room - CUT_FIELD - NOTE.len());
        fields["cut"] = NOTE.into();
    }
}

/// Cuts any JSON value to `room` bytes, and keeps as much of its shape as is useful.
fn cut_value(value: &mut Value, mut room: usize) {
    /// Enough for any number, and for the mark.
    const LEAST_VALUE: usize = 24;
    if json_size(value) <= room {
        return;
    }
    let names = value.as_object().map_or(0, |fields| fields.keys().map(|name| json_size(name) + ":,".len()).sum());
    match value {
        Value::String(text) => *text = clip(text, room).into(),
        // A list keeps its first items.
        Value::Array(items) if room >= 3 * LEAST_VALUE => {
            room -= json_size(&[MARK]);
            cut_value(&mut items[0], room - ",".len());
            let fitting = items.iter().take_while(|item| {
                let needed = json_size(item) + ",".len();
                let fits = needed <= room;
                room = room.saturating_sub(needed);
                fits
            });
            let count = fitting.count();
            items.truncate(count);
            items.push(MARK.into());
        }
        // An object's fields share the room. The smallest go first, and leave what they do not need.
        Value::Object(fields) if room > names + fields.len() * LEAST_VALUE => {
            room -= names + "{".len();
            let mut values: Vec<_> = fields.values_mut().collect();
            values.sort_by_cached_key(json_size);
            let count = values.len();
            for (done, value) in values.into_iter().enumerate() {
                cut_value(value, room / (count - done));
                room -= json_size(value);
            }
        }
        _ => *value = clip(&value.to_string(), room).into(),
    }
}
