//! Saving and loading `Explored`.

use serde_json::{Value, json};

use crate::{counting_allocator::Usage, harness::*};

const VERSION_1: &str = include_str!("../fixtures/explored-v1.json");

fn load(save: Value) -> Result<Explored, LoadError> {
    Explored::load(save)
}

fn fixture() -> Value {
    serde_json::from_str(VERSION_1).unwrap()
}

#[test]
fn the_version_1_file_opens_whole() {
    let explored = load(fixture()).unwrap();
    assert_eq!(sorted(explored.iter()), [[0, 0], [1, 0], [9, 2]]);
    assert_eq!(sorted(explored.of(Team(63)).iter()), [[8, 1]]);
    assert_eq!(
        (explored.of("cellar").count(), explored.of("cellar").map_size()),
        (81, uvec2(9, 9))
    );
}

#[test]
fn a_save_loads_before_or_after_its_map_with_everyone_standing_still() {
    for loads_first in [true, false] {
        let mut game = Game::new();
        if loads_first {
            game.insert_resource(load(fixture()).unwrap());
            game.update();
        }
        let tiles = game.tilemap(&[".........."; 3], FogOfWar::default());
        game.add((Observer::new(0.0), at(4, 1)));
        game.run(2);
        if !loads_first {
            game.insert_resource(load(fixture()).unwrap());
            game.update();
        }
        assert_eq!(game.tints(&tiles), ["ee........", "....V.....", ".........e"]);
        assert_eq!(game.resource::<Explored>().count(), 4);
    }
}

#[test]
fn a_save_for_another_size_is_reported_once_and_kept() {
    let mut game = Game::new();
    game.map(&["...."]);
    game.update();
    game.insert_resource(load(fixture()).unwrap());
    for _ in 0..3 {
        game.resource_mut::<Explored>().forget(Area::All);
        game.update();
    }
    assert_eq!(game.fog(), ["...."]);
    let explored = game.resource::<Explored>();
    let &[LoadError::WrongSize { saved, actual, .. }] = explored.size_mismatches() else {
        panic!("no report")
    };
    assert_eq!((saved, actual), (uvec2(10, 3), uvec2(4, 1)));
    assert_eq!(warnings().len(), 1);
    assert_eq!(load(serde_json::to_value(explored).unwrap()), load(fixture()));
}

#[test]
fn each_kind_of_damage_has_its_error() {
    for (place, value, error) in [
        ("/version", json!(2), "UnknownVersion(2)"),
        ("/maps", json!(null), "NoMaps"),
        ("/maps/0/width", json!(8193), r#"BadSize { map: "", size: UVec2(8193, 3) }"#),
        ("/maps/0/height", json!(0), r#"BadSize { map: "", size: UVec2(10, 0) }"#),
        ("/maps/1", fixture()["maps"][0].clone(), r#"RepeatedMap("")"#),
        ("/maps/0/teams/1/team", json!(0), r#"BadTeam { map: "", team: Team(0) }"#),
        ("/maps/0/teams/1/team", json!(64), r#"BadTeam { map: "", team: Team(64) }"#),
        ("/maps/0/height", json!(4), "6 bytes where the map needs 8"),
        ("/maps/0/width", json!(9), "tiles past the map's edge"),
    ] {
        let mut save = fixture();
        *save.pointer_mut(place).unwrap() = value;
        let actual = format!("{:?}", load(save).unwrap_err());
        assert!(actual.contains(error), "{actual}");
    }
}

#[test]
fn a_save_cut_short_anywhere_is_refused() {
    let text = VERSION_1.trim_end();
    assert!((0..text.len()).all(|end| serde_json::from_str::<Explored>(&text[..end]).is_err()));

    let tiles = fixture()["maps"][0]["teams"][0]["tiles"].as_str().unwrap().to_owned();
    for end in 0..tiles.len() {
        let mut save = fixture();
        save["maps"][0]["teams"][0]["tiles"] = json!(tiles[..end]);
        assert!(matches!(load(save), Err(LoadError::DamagedTiles { .. })), "cut at {end}");
    }
}

#[test]
fn a_save_past_the_limit_is_refused_before_anything_is_allocated() {
    let teams: Vec<_> = (0..33).map(|team| json!({"team": team, "tiles": ""})).collect();
    let map = |name| json!({"name": name, "width": 8192, "height": 8192, "teams": teams});
    let before = Usage::now();
    assert_eq!(
        load(json!({"version": 1, "maps": [map("a"), map("b")]})),
        Err(LoadError::TooManyTiles)
    );
    assert!(Usage::now().peak - before.held < 1 << 20);
}

#[test]
fn a_well_explored_map_with_its_walls_takes_less_than_two_bits_a_tile() {
    let (mut game, mut rng) = (Game::new(), Rng::with_seed(1));
    game.map(&strs(&random_rows(&mut rng, UVec2::splat(200), 0.2)));
    for _ in 0..150 {
        game.add((Observer::new(12.0), at(rng.u8(..200), rng.u8(..200))));
    }
    game.update();
    let explored = game.resource::<Explored>();
    let text = ron::to_string(explored).unwrap();
    assert_eq!(&ron::from_str::<Explored>(&text).unwrap(), explored);
    assert!(explored.count() > 10_000 && text.len() * 8 < 80_000, "{} bytes", text.len());
}

#[test]
fn it_survives_world_serialisation() {
    let mut game = Game::new();
    game.insert_resource(load(fixture()).unwrap());
    let text =
        game.save(|all| all.deny_all_resources().allow_resource::<Explored>().extract_resources());

    let mut other = Game::with((AssetPlugin::default(), SightlinePlugin::default()));
    let tiles = other.tilemap(&[".........."; 3], FogOfWar::default());
    other.update();
    other.load(&text);
    other.update();
    assert_eq!(other.resource::<Explored>(), game.resource::<Explored>());
    assert_eq!(other.tints(&tiles)[0], "ee........");
}

/// Mutates the text, and the bytes under the base64 and the zlib, so that every check is reached.
#[test]
fn mutated_saves_never_panic_or_allocate_past_their_size() {
    use base64::{Engine, prelude::BASE64_STANDARD};
    let (mut rng, mut loaded) = (Rng::with_seed(1 + first_seed()), 0);
    let sides = [0, 1, 3, 8, 9, 10, 16, 64, 1000, 8192, 8193, u32::MAX];
    let mutate = |bytes: &mut Vec<u8>, rng: &mut Rng| {
        let index = rng.usize(..bytes.len());
        match rng.u8(..8) {
            0 => bytes[index] ^= 1 << rng.u8(..8),
            1 => bytes.insert(index, rng.choice(*b"0189-\"[]{},=e").unwrap()),
            2 => _ = bytes.drain(index..rng.usize(index..bytes.len())),
            3 => bytes.extend_from_within(index..),
            _ => {}
        }
    };
    for _ in 0..steps(2000) {
        let mut save = fixture();
        let map = &mut save["maps"][rng.usize(..2)];
        if rng.bool() {
            let size = [(); 2].map(|()| rng.choice(sides).unwrap());
            let length = (size[0].div_ceil(8) as usize * size[1] as usize).clamp(1, 4096);
            let mut bits = vec![rng.choice([0, 1, 255]).unwrap(); length];
            mutate(&mut bits, &mut rng);
            let mut packed = miniz_oxide::deflate::compress_to_vec_zlib(&bits, rng.u8(..2));
            mutate(&mut packed, &mut rng);
            (map["width"], map["height"]) = (size[0].into(), size[1].into());
            map["teams"] = json!([{"team": rng.u8(..70), "tiles": BASE64_STANDARD.encode(packed)}]);
        }
        let mut text = save.to_string().into_bytes();
        mutate(&mut text, &mut rng);

        let before = Usage::now();
        let result = serde_json::from_slice::<Explored>(&text);
        assert!(
            Usage::now().peak - before.held < 17 << 20,
            "twice the largest map's bits, and some"
        );
        if let Ok(explored) = result {
            assert_eq!(Explored::load(serde_json::to_value(&explored).unwrap()), Ok(explored));
            loaded += 1;
        }
    }
    assert!(loaded > 0);
}

#[test]
fn a_save_of_many_large_levels_loads_and_takes_room_only_for_those_in_use() {
    let mut game = Game::new();
    game.add((SightMap::named("0"), MapGrid::new(UVec2::splat(8192))));
    game.add((Observer::new(1.0), at(8191, 8191)));
    game.update();
    let mut save = serde_json::to_value(game.resource::<Explored>()).unwrap();
    let level = save["maps"][0].take();
    let copy = |name: u64| json!({"name": name.to_string(), "width": 8192, "height": 8192, "teams": level["teams"]});
    let maps: Value = (0..=(1_u64 << 32) / 8192 / 8192).map(copy).collect();
    let save = json!({"version": 1, "maps": maps});

    let before = Usage::now();
    let explored = load(save.clone()).unwrap();
    assert_eq!(explored.of("64").count(), 3);
    assert!(Usage::now().peak - before.held < 40 << 20);
    assert_eq!(serde_json::to_value(explored).unwrap()["maps"].as_array().unwrap().len(), 65);
}

#[test]
fn shapes_and_heights_work_after_world_serialisation() {
    use bevy::math::CompassQuadrant::East;
    let (mut game, size) = (Game::new(), uvec2(7, 6));
    let edges = MapEdges::from_fn(size, |tile| (tile == uvec2(1, 0)).then_some(East));
    let ground = MapElevation::from_fn(size, |tile| if tile == uvec2(3, 1) { 2.0 } else { 0.0 });
    let mut saved = vec![game.add((MapGrid::new(size), edges, ground, HighGround::default()))];
    saved.push(game.add((Occluder::from(Circle::new(0.3)), at(4, 2))));
    saved.push(game.add((
        Occluder::segment(Vec2::NEG_Y * 0.3, Vec2::Y * 0.3),
        Height(3.0),
        at(1.5, 3),
    )));
    saved.push(game.add((Elevation(5.0), at(1, 4))));
    saved.push(game.add((Occluder::edge(East).one_way(), at(2, 5))));
    for y in 0..6 {
        saved.push(game.add((Observer::new(6.0).with_fov_degrees(1.0), EyeHeight(1.5), at(0, y))));
    }
    let text = game.save(|all| all.extract_entities(saved.into_iter()));

    let mut other = Game::with((AssetPlugin::default(), SightlinePlugin::default()));
    other.load(&text);
    other.update();
    assert_eq!(other.fog(), ["VV.....", "VVV....", "VVVVV..", "VV.....", "V......", "VVVVVVV"]);
}
