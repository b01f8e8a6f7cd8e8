//! RB.20: a tool's arguments, checked once against the catalog, as models and clients really write them.

use super::catalog::{Argument, Name, Tool};
use crate::binding::rpc::Object;
use crate::consent::{Reason, Refusal};
use crate::elements::budget::any_value;
use crate::operations::one_line;
use serde_json::Value;

/// Arguments that have the types that their tool declares.
pub(super) struct Arguments {
    /// An object.
    values: Value,
    /// The names of those that the tool does not have.
    pub ignored: Vec<String>,
}

impl Arguments {
    pub fn check(tool: &Tool, given: &Value) -> Result<Self, Refusal> {
        let given = match convert(given, "object") {
            Some(Value::Object(given)) => given,
            _ if is_left_out(given) => Object::new(),
            _ => return Err(Reason::InvalidArguments.because("the arguments are an object")),
        };
        let mut arguments = Self { values: Object::new().into(), ignored: Vec::new() };
        let mut may_name_an_app = None;
        for (name, value) in given.iter().filter(|(_, value)| !is_left_out(value)) {
            let Some(declared) = tool.arguments.iter().find(|argument| argument.name == name) else {
                arguments.ignored.push(one_line(name, 40));
                // Results show each app's pid, so a model may try to name an app by it.
                if value.is_string() || name == "pid" {
                    may_name_an_app = Some(one_line(name, 40));
                }
                continue;
            };
            arguments.values[name] = convert(value, declared.kind).ok_or_else(|| wrong_type(declared))?;
        }

        // To ignore a misspelt "app" or "binding" would be to read an app that was not meant.
        let names_an_app = ["app", "instance", "binding"].iter().any(|name| arguments.text(name).is_some());
        if let Some(name) = may_name_an_app
            && !names_an_app
            && tool.id != Name::Status
        {
            let known: Vec<_> = tool.arguments.iter().map(|argument| argument.name).collect();
            return Err(Reason::InvalidArguments
                .because(format!("this tool has no argument {name:?}, only {}", known.join(", "))));
        }
        match tool.arguments.iter().find(|argument| argument.required && arguments.get(argument.name).is_null()) {
            Some(missing) if missing.name == "binding" => Err(Reason::AccessRequired.because("no binding was given")),
            Some(missing) => Err(Reason::InvalidArguments.because(format!("the argument {} is missing", missing.name))),
            None => Ok(arguments),
        }
    }

    /// Null if it was left out.
    pub fn get(&self, name: &str) -> &Value {
        &self.values[name]
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name).as_str()
    }
}

fn wrong_type(Argument { name, kind, .. }: &Argument) -> Refusal {
    let range = if matches!(*kind, "number" | "integer") { ", and not negative" } else { "" };
    Reason::InvalidArguments.because(format!("the argument {name} has to be of type {kind}{range}"))
}

/// Models fill in every field, and write one of these for what they mean to leave out.
fn is_left_out(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

/// `value` as the type `kind`, if it is that or can mean nothing else. No number here may be negative.
fn convert(value: &Value, kind: &str) -> Option<Value> {
    match (kind, value) {
        ("string", Value::String(_)) | ("object", Value::Object(_)) => Some(value.clone()),
        ("string", Value::Number(number)) if number.is_u64() => Some(number.to_string().into()),
        ("number", Value::Number(number)) if number.as_f64()? >= 0.0 => Some(value.clone()),
        ("integer", Value::Number(number)) if number.is_u64() => Some(value.clone()),
        ("integer", Value::Number(number)) => {
            // Above 2^53, a float may not be the integer that was meant.
            let whole = number.as_f64().filter(|float| float.fract() == 0.0 && (0.0..9e15).contains(float))?;
            Some((whole as u64).into())
        }
        // Some clients send every value as JSON in a string.
        (_, Value::String(json)) => {
            let mut parser = serde_json::Deserializer::from_str(json);
            let inner = any_value(&mut parser).ok().filter(|inner| !inner.is_string())?;
            parser.end().ok()?;
            convert(&inner, kind)
        }
        _ => None,
    }
}
