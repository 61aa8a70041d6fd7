//! Reads a struct whose first field is its version, and to which later versions have added fields.
//!
//! A format such as JSON names each field, so a missing field simply gets its default. A binary format does not, and
//! would take whatever follows the struct for the missing fields. So there the version must say how many fields follow:
//!
//! ```text
//!   1 10 99      Version 1 has two fields, so 99 is not part of the struct.
//!   2 10 20 99   Version 2 has three.
//! ```

use std::{fmt, marker::PhantomData};

use serde::{
    Deserializer, Serialize,
    de::{
        DeserializeOwned, DeserializeSeed, Error, IntoDeserializer, MapAccess, SeqAccess, Visitor,
        value::{MapAccessDeserializer, SeqAccessDeserializer},
    },
};

/// A struct that has gained fields. Each field that some version lacks must be `#[serde(default)]`.
pub(super) trait Versioned: DeserializeOwned {
    /// The name that serde gives the struct.
    const NAME: &str;
    /// The names of all fields of the latest version, in order.
    const FIELDS: &[&str];

    /// Returns how many fields a version has, including the version itself.
    fn field_count(version: u32) -> usize;
}

/// Deserialises any version of a `T`.
pub(super) fn deserialize<'de, T: Versioned, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    deserializer.deserialize_struct(T::NAME, T::FIELDS, StructVisitor(PhantomData))
}

/// Returns the CRC-32 of some values as postcard writes them. It is the same whatever format they are saved in.
pub(super) fn checksum(values: &impl Serialize) -> u32 {
    let bytes = postcard::to_extend(values, Vec::new()).expect("every saved list knows its length");
    crc32fast::hash(&bytes)
}

/// Hands the fields to the derived `Deserialize` of `T`. From a binary format it hands on only those that exist.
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
        let remaining = T::field_count(version) - 1;
        let fields = FieldsOfVersion { version: Some(version), remaining, rest };
        T::deserialize(SeqAccessDeserializer::new(fields))
    }
}

/// A sequence that yields the version again, and then the other fields of that version.
struct FieldsOfVersion<A> {
    /// The version, until it has been yielded.
    version: Option<u32>,
    /// How many fields are still to be read from `rest`.
    remaining: usize,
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
        if self.remaining == 0 {
            return Ok(None);
        }
        self.remaining -= 1;
        self.rest.next_element_seed(seed)
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Debug, PartialEq, Deserialize)]
    struct Example {
        version: u32,
        old: u8,
        #[serde(default)]
        new: u8,
    }

    impl Versioned for Example {
        const NAME: &str = "Example";
        const FIELDS: &[&str] = &["version", "old", "new"];

        fn field_count(version: u32) -> usize {
            if version == 1 { 2 } else { 3 }
        }
    }

    /// Reads an `Example` with postcard, and returns it with the bytes that are left.
    fn read(bytes: &[u8]) -> (Example, &[u8]) {
        let mut deserializer = postcard::Deserializer::from_bytes(bytes);
        let example = deserialize(&mut deserializer).unwrap();
        (example, deserializer.finalize().unwrap())
    }

    #[test]
    fn a_binary_format_reads_only_the_fields_of_its_version() {
        assert_eq!(read(&[1, 10, 99]), (Example { version: 1, old: 10, new: 0 }, &[99][..]));
        assert_eq!(read(&[2, 10, 20, 99]), (Example { version: 2, old: 10, new: 20 }, &[99][..]));
    }

    #[test]
    fn a_format_with_names_gives_a_missing_field_its_default() {
        let mut json = serde_json::Deserializer::from_str(r#"{ "version": 1, "old": 10 }"#);
        let example: Example = deserialize(&mut json).unwrap();
        assert_eq!(example, Example { version: 1, old: 10, new: 0 });
    }

    #[test]
    fn the_checksum_is_the_standard_crc_32() {
        // Postcard writes an array of bytes as it is, and this is the check value of the standard.
        assert_eq!(checksum(b"123456789"), 0xCBF4_3926);
    }
}
