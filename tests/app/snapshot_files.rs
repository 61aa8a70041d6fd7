//! Snapshots as files: each released version, other formats, and damage.

use bevy::ecs::entity::{EntityHashMap, MapEntities};
use serde_json::{Value, json};

use crate::{chase::*, harness::*};

pub const VERSION_1: &str = include_str!("../fixtures/snapshot-v1.json");
const VERSION_2: &str = include_str!("../fixtures/snapshot-v2.json");

fn cast_of_version_1() -> [Entity; 5] {
    let file: Value = serde_json::from_str(VERSION_1).unwrap();
    let id = |it: &Value| Entity::from_raw_u32(it[0].as_u64().unwrap() as u32).unwrap();
    let guard = |index: usize| id(&file["observers"][index]["entity"]);
    [id(&file["glimpses"][0]["target"]), id(&file["despawned"][0]), guard(2), guard(1), guard(0)]
}

#[test]
fn the_version_1_file_opens_whole() {
    let (mut chase, snapshot) = chase_so_far();
    let mut loaded = Chase::load(VERSION_1, cast_of_version_1(), 0);
    assert_eq!(loaded.play_all(SAVE_AT + 1..130), chase.play_all(SAVE_AT + 1..130));

    let bytes = postcard::to_allocvec(&snapshot).unwrap();
    assert_eq!(
        postcard::to_allocvec(&postcard::from_bytes::<SightSnapshot>(&bytes).unwrap()),
        Ok(bytes)
    );
}

#[test]
fn a_later_or_damaged_save_gives_an_error_that_names_the_cause() {
    let damages = [
        ("/version", json!(4), "version 4"),
        ("/version", json!(2), "checksum"),
        ("/explored/version", json!(9), "version"),
        ("/memories/0/team", json!(64), "team 64"),
        ("/memories/0/sighting/body/cell", json!([i32::MAX, 0]), "memories"),
        ("/observers/0/rates", json!([[[1, 0], -1.0]]), "observers"),
        ("/flares/0/entity", json!([u32::MAX, 0]), "entity"),
        ("/noises", json!(7), "expected a sequence"),
    ];
    for (path, value, cause) in damages {
        let mut file: Value = serde_json::from_str(VERSION_1).unwrap();
        *file.pointer_mut(path).unwrap() = value;
        let error = serde_json::from_value::<SightSnapshot>(file).unwrap_err().to_string();
        assert!(error.contains(cause), "{path}: {error}");
    }
    assert!(serde_json::from_str::<SightSnapshot>(&VERSION_1[..VERSION_1.len() / 2]).is_err());
}

#[test]
fn a_save_with_no_checksum_and_any_number_changed_fails_to_load_or_can_be_played() {
    fn numbers(value: &mut Value) -> Vec<&mut Value> {
        match value {
            Value::Number(_) => vec![value],
            Value::Array(items) => items.iter_mut().flat_map(numbers).collect(),
            Value::Object(fields) => fields.values_mut().flat_map(numbers).collect(),
            _ => Vec::new(),
        }
    }
    let (mut chase, _) = chase_so_far();
    let (mut rng, mut loaded) = (Rng::with_seed(1 + first_seed()), 0);
    let extremes =
        json!([0, 1, 63, -1, 65_535, 16_000_000, i32::MAX, u32::MAX - 1, u64::MAX, 1e30, 1e300]);
    for _ in 0..steps(300) {
        let mut file: Value = serde_json::from_str(VERSION_1).unwrap();
        *rng.choice(numbers(&mut file)).unwrap() =
            rng.choice(extremes.as_array().unwrap()).unwrap().clone();
        if let Ok(mut damaged) = serde_json::from_value::<SightSnapshot>(file) {
            damaged.map_entities(&mut EntityHashMap::from_iter(
                cast_of_version_1().into_iter().zip(chase.cast),
            ));
            chase.restore(&damaged, SAVE_AT);
            chase.play(SAVE_AT + 1);
            loaded += 1;
        }
    }
    assert!(loaded > 50, "{loaded}");
}

#[test]
fn a_save_with_any_bit_flipped_is_refused_or_means_the_same() {
    let (_, snapshot) = chase_so_far();
    let json = serde_json::to_vec(&snapshot).unwrap();
    let binary = postcard::to_allocvec(&snapshot).unwrap();
    let readers: [(&[u8], fn(&[u8]) -> Option<SightSnapshot>); 2] = [
        (&json, |bytes| serde_json::from_slice(bytes).ok()),
        (&binary, |bytes| postcard::from_bytes(bytes).ok()),
    ];
    for (bytes, read) in readers {
        for index in 0..bytes.len() {
            let mut damaged = bytes.to_vec();
            damaged[index] ^= 1 << (index % 7);
            if let Some(loaded) = read(&damaged) {
                assert_eq!(postcard::to_allocvec(&loaded).unwrap(), binary, "at byte {index}");
            }
        }
    }
}

#[test]
fn it_goes_through_bitcode_and_ron() {
    let (_, snapshot) = chase_so_far();
    let expected = serde_json::to_string(&snapshot).unwrap();
    let with_names = ron::ser::PrettyConfig::new().struct_names(true);
    let copies: [SightSnapshot; 2] = [
        bitcode::deserialize(&bitcode::serialize(&snapshot).unwrap()).unwrap(),
        ron::from_str(&ron::ser::to_string_pretty(&snapshot, with_names).unwrap()).unwrap(),
    ];
    for copy in copies {
        assert_eq!(serde_json::to_string(&copy).unwrap(), expected);
    }
}

#[test]
fn the_version_2_file_opens_whole_by_its_keys() {
    let mut chase = Chase::with_keys(0);
    chase.play_all(0..SAVE_AT + 1);

    let expected = chase.play_all(SAVE_AT + 1..130);
    for padding in 0..4 {
        let mut loaded = Chase::with_keys(padding);
        loaded.restore(&serde_json::from_str(VERSION_2).unwrap(), SAVE_AT);
        assert_eq!(loaded.play_all(SAVE_AT + 1..130), expected);
    }
    assert_eq!(warnings(), [""; 0]);
}
