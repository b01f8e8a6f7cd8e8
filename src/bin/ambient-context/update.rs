//! One line of `serve`'s input. We send what it says, so it is read strictly (RC.14).

use ambient_context::{Answer, Element, Location, SourceError, operations::one_line, versioning::from_json};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use std::collections::HashMap;

pub struct Update {
    pub answer: Answer,
    pub locations: HashMap<String, Location>,
}

/// An unknown field is refused: it may be `sensitive`, misspelt.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a root")]
struct Line {
    root: Value,
    display: Option<Display>,
    sensitive: Option<bool>,
    #[serde(default)]
    locations: Value,
    // An answer that `read --json` printed is a line too.
    #[serde(rename = "protocol")]
    _protocol: Option<String>,
    #[serde(rename = "instance")]
    _instance: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a display with a title and a detail")]
struct Display {
    title: Option<String>,
    detail: Option<String>,
}

impl Update {
    pub fn parse(line: String, via: Option<&str>) -> Result<Self, SourceError> {
        let line: Value = from_json(line)
            .map_err(|why| format!("not JSON on one line: {}", why.to_string().replace("line 1 ", "")))?;
        let Line { root, display, sensitive, locations, .. } = Line::deserialize(line).map_err(unquoted)?;
        let lists = "a sequence (content and children are lists)";
        let mut root: Element = exactly(&root).map_err(|why| format!("in root, {why}").replace("a sequence", lists))?;
        if via.is_some() || !root.attributes.contains_key("via") {
            root = root.attribute("via", via.unwrap_or("stdin"));
        }

        let mut answer = Answer::new(root)?;
        match display {
            Some(Display { title: Some(title), detail }) => answer = answer.display(&title, detail.as_deref()),
            Some(Display { detail: Some(_), .. }) => return Err("a display with a detail needs a title".into()),
            _ => {}
        }
        if sensitive == Some(true) {
            answer = answer.sensitive();
        }
        let locations: Option<Vec<Location>> = exactly(&locations).map_err(|why| format!("in locations, {why}"))?;
        let checked = |location: Location| match location.check(&location.id) {
            Ok(()) => Ok((location.id.clone(), location)),
            Err(rule) => Err(format!("the location of {:?} breaks a rule: {rule}", one_line(&location.id, 128))),
        };
        Ok(Self { answer, locations: locations.into_iter().flatten().map(checked).collect::<Result<_, _>>()? })
    }
}

/// R9.5: serde quotes a string that stands in the wrong place, and it may be the user's selection.
fn unquoted(error: serde_json::Error) -> String {
    let message = error.to_string();
    match message.split_once(" \"").zip(message.rsplit_once('"')) {
        Some(((before, _), (_, after))) => format!("{before}{after}"),
        None => message,
    }
}

/// Reads a value as a receiver would, and refuses it if that has dropped or changed anything.
fn exactly<T: DeserializeOwned + Serialize>(given: &Value) -> Result<T, SourceError> {
    let read = T::deserialize(given).map_err(unquoted)?;
    match lost(given, &serde_json::to_value(&read)?, ("", "")) {
        None => Ok(read),
        Some((id, field)) => {
            let (id, field) = (one_line(id, 128), one_line(field, 40));
            let problem = match field.as_str() {
                "role" => "is none of the roles of SPEC.md 5.2, which begin with a capital",
                "content" => "has a block of an unknown type, or one that lacks a field",
                _ => "is unknown, or has a wrong value",
            };
            Err(format!("the field {field:?} of element {id:?} {problem}").into())
        }
    }
}

/// The first id and field at which `kept` lacks something that `given` says.
fn lost<'a>(given: &'a Value, kept: &Value, at: (&'a str, &'a str)) -> Option<(&'a str, &'a str)> {
    match (given, kept) {
        (Value::Object(fields), Value::Object(_)) => {
            let id = given["id"].as_str().unwrap_or(at.0);
            fields.iter().find_map(|(name, value)| lost(value, &kept[name], (id, name)))
        }
        (Value::Array(given), Value::Array(kept)) if given.len() == kept.len() => {
            given.iter().zip(kept).find_map(|(given, kept)| lost(given, kept, at))
        }
        // What says nothing is not sent.
        (Value::Null, Value::Null) => None,
        (Value::Bool(false), Value::Null) if ["selected", "focused", "hovered"].contains(&at.1) => None,
        (Value::Array(items), Value::Null) if items.is_empty() => None,
        (Value::Object(fields), Value::Null) if fields.is_empty() => None,
        (Value::Number(given), Value::Number(kept)) if given.as_f64() == kept.as_f64() => None,
        _ => (given != kept).then_some(at),
    }
}
