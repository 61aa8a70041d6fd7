//! Reads a struct whose first field is its version, and to which later versions have added fields.
//!
//! Binary formats do not name their fields, so there the version must say how many follow.

use std::{fmt, marker::PhantomData};

use serde::{
    Deserializer, Serialize,
    de::{
        DeserializeOwned, DeserializeSeed, Error, IntoDeserializer, MapAccess, SeqAccess, Visitor,
        value::{MapAccessDeserializer, SeqAccessDeserializer},
    },
};

/// Each field that some version lacks must be `#[serde(default)]`.
pub(super) trait Versioned: DeserializeOwned {
    const NAME: &str;
    const FIELDS: &[&str];

    /// How many of the fields a version has.
    fn field_count(version: u32) -> usize;
}

pub(super) fn deserialize<'de, T: Versioned, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    deserializer.deserialize_struct(T::NAME, T::FIELDS, StructVisitor(PhantomData))
}

/// The CRC-32 of some values as postcard writes them. It is the same whatever format they are saved in.
pub(super) fn checksum(values: &impl Serialize) -> u32 {
    let bytes = postcard::to_extend(values, Vec::new()).expect("every saved list knows its length");
    crc32fast::hash(&bytes)
}

struct StructVisitor<T>(PhantomData<T>);

impl<'de, T: Versioned> Visitor<'de> for StructVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "struct {}", T::NAME)
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(fields))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rest: A) -> Result<T, A::Error> {
        let version = rest.next_element()?.ok_or_else(|| Error::missing_field("version"))?;
        let fields =
            FieldsOfVersion { version: Some(version), left: T::field_count(version) - 1, rest };
        T::deserialize(SeqAccessDeserializer::new(fields))
    }
}

/// Gives the version again, and then as many fields as that has.
struct FieldsOfVersion<A> {
    version: Option<u32>,
    left: usize,
    rest: A,
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for FieldsOfVersion<A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        if let Some(version) = self.version.take() {
            return seed.deserialize(version.into_deserializer()).map(Some);
        }
        if self.left == 0 {
            return Ok(None);
        }
        self.left -= 1;
        self.rest.next_element_seed(seed)
    }
}
