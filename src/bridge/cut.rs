//! RB.22: cutting JSON whose meaning we do not know, such as an operation's result.

use crate::binding::rpc::Object;
use crate::rules::model::text::{MARK, clip, json_size};
use serde_json::{Value, json};

/// Less room than this is not worth giving to a part. An envelope and an app's description fit in it whole.
const LEAST_PART: usize = 160;

/// Cuts `value` to `room` bytes and marks each cut. It keeps its type, so the mark alone may exceed a tiny `room`.
pub(super) fn cut_value(value: &mut Value, room: usize) {
    if json_size(value) <= room {
        return;
    }
    match value {
        Value::String(text) => *text = clip(text, room).into(),
        Value::Array(items) => *items = cut_list(std::mem::take(items), room),
        Value::Object(fields) => *fields = cut_object(std::mem::take(fields), room),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// A list keeps its first items. If any is left out, the mark is its last item.
fn cut_list(items: Vec<Value>, room: usize) -> Vec<Value> {
    let mut room = room.saturating_sub(json_size(&[MARK]));
    let mut kept = Vec::new();
    for mut item in items {
        if room >= LEAST_PART {
            cut_value(&mut item, room - ",".len());
        }
        let needed = json_size(&item) + ",".len();
        if needed > room {
            kept.push(MARK.into());
            break;
        }
        room -= needed;
        kept.push(item);
    }
    kept
}

/// An object's fields share the room. The smallest go first, and leave what they do not need to the others.
/// If any is left out, the mark is the name of a field.
fn cut_object(fields: Object, room: usize) -> Object {
    let mut room = room.saturating_sub(json_size(&json!({ MARK: true })));
    let mut fields = Vec::from_iter(fields);
    fields.sort_by_cached_key(json_size);
    let count = fields.len();
    let mut kept = Object::new();
    for (done, (name, mut value)) in fields.into_iter().enumerate() {
        let share = (room / (count - done)).max(LEAST_PART).min(room);
        let name_size = json_size(&name) + ":,".len();
        cut_value(&mut value, share.saturating_sub(name_size));
        let needed = name_size + json_size(&value);
        if needed > room {
            kept.insert(MARK.into(), true.into());
            break;
        }
        room -= needed;
        kept.insert(name, value);
    }
    kept
}
