//! R5.16: a limit on the memory that received JSON may take.
//!
//! A limit on bytes is not enough, because the 6 bytes of `{"":0}` take about 700 once parsed. So
//! each thing that is parsed has a weight, in units of about 64 bytes, and a budget pays for it.

use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use std::fmt;

/// The budget of a tree, or of an operation's result.
pub(super) const LARGE: usize = 2_400_000;
/// The budget of any other field that may hold any JSON.
const SMALL: usize = 250_000;

pub(super) const ELEMENT: usize = 4;
pub(super) const BLOCK: usize = 2;
const NODE: usize = 10;
const LIST: usize = 2;
const VALUE: usize = 1;

/// Parses any JSON value, and fails as soon as the total weight is over `limit`.
pub(super) struct Budget {
    limit: usize,
    spent: usize,
}

impl Budget {
    pub(super) fn new(limit: usize) -> Self {
        Self { limit, spent: 0 }
    }

    pub(super) fn spend<E: Error>(&mut self, weight: usize) -> Result<(), E> {
        self.spent += weight;
        if self.spent > self.limit {
            let limit = self.limit;
            return Err(E::custom(format_args!(
                "too many objects, lists and values: the limit is a weight of {limit}"
            )));
        }
        Ok(())
    }

    /// Pays for one more field of `object`, and adds it.
    pub(super) fn insert<E: Error>(
        &mut self,
        object: &mut Map<String, Value>,
        name: String,
        value: Value,
    ) -> Result<(), E> {
        // A map keeps up to 11 fields in one node. The 12th adds two nodes, and later ones fill theirs by half.
        let nodes = match object.len() + 1 {
            1 => NODE,
            2..=11 => 0,
            12 => 2 * NODE,
            _ => NODE / 5,
        };
        self.spend(VALUE + nodes)?;
        object.insert(name, value);
        Ok(())
    }
}

/// For `deserialize_with`: any JSON value, within the small budget.
pub(crate) fn any_value<'de, D: Deserializer<'de>>(from: D) -> Result<Value, D::Error> {
    Budget::new(SMALL).deserialize(from)
}

/// For `deserialize_with`: any JSON value, within the large budget.
pub(crate) fn large_value<'de, D: Deserializer<'de>>(from: D) -> Result<Value, D::Error> {
    Budget::new(LARGE).deserialize(from)
}

/// For `deserialize_with`: an optional field, which is read as absent if it has the wrong type.
pub(crate) fn or_absent<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(from: D) -> Result<T, D::Error> {
    Ok(T::deserialize(any_value(from)?).unwrap_or_default())
}

impl<'de> DeserializeSeed<'de> for &mut Budget {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Budget {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        self.spend(LIST)?;
        let mut list = Vec::new();
        while let Some(item) = items.next_element_seed(&mut *self)? {
            // A string has an allocation of its own, besides its place in the list.
            self.spend(if item.is_string() { 2 * VALUE } else { VALUE })?;
            list.push(item);
        }
        Ok(Value::Array(list))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some(name) = fields.next_key()? {
            let value = fields.next_value_seed(&mut *self)?;
            self.insert(&mut object, name, value)?;
        }
        Ok(Value::Object(object))
    }
}
