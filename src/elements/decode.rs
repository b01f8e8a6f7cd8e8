//! R5.12: reading a tree that another program wrote, in one pass.
//!
//! A receiver skips what it cannot use and keeps the rest. The first thing that was skipped is noted
//! as a [`Flaw`], so that a program which sends the tree on can refuse it instead.

use super::budget::{self, Budget};
use super::content::{Block, BlockType};
use super::element::{Element, Role};
use serde::Deserialize;
use serde::de::value::StrDeserializer;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use std::{borrow::Cow, fmt, marker::PhantomData};

/// A tree that was read within the limit on memory (R5.16), which `Element` alone does not apply.
///
/// ```
/// let json = r#"{"id": "app", "role": "Application", "titel": "Notes"}"#;
/// let received: ambient_context::elements::Received = serde_json::from_str(json)?;
/// assert_eq!(received.root.title, None);
/// assert_eq!(received.flaw.unwrap().field, "titel");
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Received {
    /// The tree, without what had to be skipped.
    pub root: Element,
    /// The first thing that was skipped.
    pub flaw: Option<Flaw>,
}

impl From<Received> for Element {
    fn from(received: Received) -> Self {
        received.root
    }
}

/// A field that a receiver skips or reads as something else.
#[derive(Clone, Debug, PartialEq)]
pub struct Flaw {
    /// The id of the element that has the field.
    pub element: String,
    /// The field's name.
    pub field: String,
    /// What is wrong, in words that follow the field's name.
    pub problem: &'static str,
}

struct Decoder {
    budget: Budget,
    flaw: Option<Flaw>,
}

/// An element or a block: something that is read from the fields of a JSON object.
trait FromFields: Sized {
    const EXPECTED: &str;

    fn from_fields<'de, A: MapAccess<'de>>(fields: A, decoder: &mut Decoder) -> Result<Self, A::Error>;
}

impl FromFields for Element {
    const EXPECTED: &str = "an element";

    fn from_fields<'de, A: MapAccess<'de>>(mut fields: A, decoder: &mut Decoder) -> Result<Self, A::Error> {
        decoder.budget.spend(budget::ELEMENT)?;
        let mut element = Element::default();
        let (mut id, mut role) = (None, None);
        let mut skipped = None;
        while let Some(Word(name)) = fields.next_key()? {
            let mut problem = None;
            match &*name {
                "id" => id = Some(fields.next_value()?),
                "role" => {
                    let word: Word = fields.next_value()?;
                    role = Some(word.parse()?);
                    if role == Some(Role::Group) && word.0 != "Group" {
                        problem = Some("is none of the roles of SPEC.md 5.2, which begin with a capital");
                    }
                }
                "children" => element.children = fields.next_value_seed(ListOf(decoder, PhantomData))?,
                "content" => {
                    element.content = fields.next_value_seed(ListOf(decoder, PhantomData))?;
                    // R10.5: skip a block that we cannot handle.
                    if element.content.extract_if(.., |block| !block.is_complete()).count() > 0 {
                        problem = Some("has a block of an unknown type, or one that lacks a field");
                    }
                }
                _ => {
                    let value = fields.next_value_seed(&mut decoder.budget)?;
                    if !set_optional_field(&mut element, &name, value) {
                        problem = Some("is unknown, or has a value of the wrong type");
                    }
                }
            }
            if let Some(problem) = problem {
                skipped.get_or_insert((name, problem));
            }
        }
        element.id = id.ok_or_else(|| Error::missing_field("id"))?;
        element.role = role.ok_or_else(|| Error::missing_field("role"))?;
        if element.role == Role::Text && element.content.is_empty() {
            // R5.17: a program that sends this tree on adds a block here.
            decoder.budget.spend(budget::BLOCK)?;
        }
        if let Some((field, problem)) = skipped {
            decoder.flaw.get_or_insert_with(|| Flaw { element: element.id.clone(), field: field.into(), problem });
        }
        Ok(element)
    }
}

/// Returns `false` if the field has to be skipped.
fn set_optional_field(element: &mut Element, name: &str, value: Value) -> bool {
    match (name, value) {
        ("subrole", Value::String(subrole)) => element.subrole = Some(subrole),
        ("title", Value::String(title)) => element.title = Some(title),
        ("url", Value::String(url)) => element.url = Some(url),
        ("selected", Value::Bool(selected)) => element.selected = selected,
        ("focused", Value::Bool(focused)) => element.focused = focused,
        ("hovered", Value::Bool(hovered)) => element.hovered = hovered,
        ("visible", Value::Bool(visible)) => element.visible = Some(visible),
        ("attributes", Value::Object(attributes)) => element.attributes = attributes,
        // These three say nothing, so nothing is lost with them.
        (_, Value::Null) => {}
        (_, Value::Array(list)) if list.is_empty() => {}
        (_, Value::Object(object)) if object.is_empty() => {}
        // R10.3: an unknown field is ignored, and so is a known one of the wrong type.
        _ => return false,
    }
    true
}

impl FromFields for Block {
    const EXPECTED: &str = "a content block";

    fn from_fields<'de, A: MapAccess<'de>>(mut fields: A, decoder: &mut Decoder) -> Result<Self, A::Error> {
        decoder.budget.spend(budget::BLOCK)?;
        let mut block = Block::empty(BlockType::Unknown);
        while let Some(Word(name)) = fields.next_key()? {
            match (&*name, fields.next_value_seed(&mut decoder.budget)?) {
                ("type", value) => block.r#type = BlockType::deserialize(&value).unwrap_or_default(),
                ("text", Value::String(text)) => block.text = Some(text),
                ("text", _) => {}
                (_, value) => decoder.budget.insert(&mut block.fields, name.into(), value)?,
            }
        }
        Ok(block)
    }
}

// The rest connects the above to serde.

impl<'de> Deserialize<'de> for Received {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let (root, flaw) = decode(from, budget::LARGE)?;
        Ok(Self { root, flaw })
    }
}

impl<'de> Deserialize<'de> for Element {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(decode(from, usize::MAX)?.0)
    }
}

impl<'de> Deserialize<'de> for Block {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(decode(from, usize::MAX)?.0)
    }
}

fn decode<'de, D: Deserializer<'de>, T: FromFields>(from: D, limit: usize) -> Result<(T, Option<Flaw>), D::Error> {
    let mut decoder = Decoder { budget: Budget::new(limit), flaw: None };
    let decoded = One(&mut decoder, PhantomData).deserialize(from)?;
    Ok((decoded, decoder.flaw))
}

/// A field's name or a role. It borrows from the input where it can.
#[derive(Deserialize)]
#[serde(transparent)]
struct Word<'a>(#[serde(borrow)] Cow<'a, str>);

impl Word<'_> {
    fn parse<E: Error>(&self) -> Result<Role, E> {
        Role::deserialize(StrDeserializer::new(&self.0))
    }
}

/// Reads one element or block.
struct One<'a, T>(&'a mut Decoder, PhantomData<T>);

impl<'de, T: FromFields> DeserializeSeed<'de> for One<'_, T> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<T, D::Error> {
        from.deserialize_map(self)
    }
}

impl<'de, T: FromFields> Visitor<'de> for One<'_, T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(T::EXPECTED)
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<T, A::Error> {
        T::from_fields(fields, self.0)
    }
}

/// Reads a list of elements or blocks. `null` is an empty list.
struct ListOf<'a, T>(&'a mut Decoder, PhantomData<T>);

impl<'de, T: FromFields> DeserializeSeed<'de> for ListOf<'_, T> {
    type Value = Vec<T>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Vec<T>, D::Error> {
        from.deserialize_any(self)
    }
}

impl<'de, T: FromFields> Visitor<'de> for ListOf<'_, T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list (content and children are lists)")
    }

    fn visit_unit<E>(self) -> Result<Vec<T>, E> {
        Ok(Vec::new())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Vec<T>, A::Error> {
        // Most lists have one item, and spare room in each would double the tree's memory.
        let mut list = Vec::with_capacity(1);
        while let Some(item) = items.next_element_seed(One(self.0, PhantomData))? {
            list.push(item);
        }
        list.shrink_to_fit();
        Ok(list)
    }
}
