//! A case's line as JSON, with no key lost. Keys that are not known are ignored, so one in the
//! wrong case, or one that a later one replaces, would otherwise change the case unseen.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::{anyhow, ensure};
use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// A line takes many times its size once it is parsed.
const MAX_LINE_BYTES: usize = 16 << 20;

/// The object on a line, with its keys and the values of its `mode` in lower case. Registers keep
/// their spelling, since results are reported under it.
pub fn object(line: &str) -> anyhow::Result<Value> {
    ensure!(
        line.len() <= MAX_LINE_BYTES,
        "it is longer than the limit of {} MiB",
        MAX_LINE_BYTES >> 20
    );
    let object: Map<String, Value> = serde_json::from_str(line).map_err(|error| {
        let text = error.to_string();
        let why = match text.rsplit_once(" at line ").map_or(&*text, |(why, _)| why) {
            "recursion limit exceeded" => "it nests past the limit of 127 levels",
            why => why,
        };
        anyhow!("column {}: {why}; a case is one JSON object on one line", error.column().max(1))
    })?;
    check_keys(line)?;
    let mut object = lower(object);
    if let Some(Value::Object(mode)) = object.get_mut("mode") {
        *mode = lower(std::mem::take(mode));
        for value in mode.values_mut() {
            if let Value::String(text) = value {
                text.make_ascii_lowercase();
            }
        }
    }
    if let Some(Value::Object(buffers)) = object.get_mut("buffers") {
        for buffer in buffers.values_mut().filter_map(Value::as_object_mut) {
            *buffer = lower(std::mem::take(buffer));
        }
    }
    Ok(object.into())
}

/// Refuses a key that an object has twice, in any case.
pub fn check_keys(text: &str) -> anyhow::Result<()> {
    match serde_json::from_str(text) {
        Ok(Repeated(Some(key))) => Err(anyhow!("{key:?} is given twice")),
        _ => Ok(()),
    }
}

fn lower(object: Map<String, Value>) -> Map<String, Value> {
    object.into_iter().map(|(key, value)| (key.trim().to_ascii_lowercase(), value)).collect()
}

/// The first key that an object, or one within it, has twice in any case.
struct Repeated(Option<String>);

impl<'de> Deserialize<'de> for Repeated {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Repeated(None))
    }
}

impl<'de> Visitor<'de> for Repeated {
    type Value = Repeated;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        let mut seen = BTreeSet::new();
        while let Some((key, Repeated(within))) = map.next_entry::<String, _>()? {
            let is_repeated = !seen.insert(key.trim().to_ascii_lowercase());
            self.0 = self.0.or(within).or(is_repeated.then_some(key));
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| self)
    }

    fn visit_str<E: Error>(self, _: &str) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_bool<E: Error>(self, _: bool) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_i64<E: Error>(self, _: i64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_u64<E: Error>(self, _: u64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_f64<E: Error>(self, _: f64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_unit<E: Error>(self) -> Result<Self, E> {
        Ok(self)
    }
}
