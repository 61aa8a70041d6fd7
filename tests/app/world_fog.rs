//! Reading, editing and saving the fog of a world.

use serde_json::{Value, json};

use crate::{counting_allocator::Usage, harness::*};
use base64::{Engine, prelude::BASE64_STANDARD};

const VERSION_3: &str = include_str!("../fixtures/explored-v3.json");

/// An unnamed chunk from -4, one named "inn" from 0, and one more unnamed from 4.
fn road(game: &mut Game) -> [Entity; 3] {
    let world = game.add(SightWorld::named("vale"));
    let chunks =
        [(-4, "#..."), (0, "...."), (4, "..#.")].map(|(x, row)| game.chunk(world, (x, 0), &[row]));
    game.set(chunks[1], SightMap::named("inn"));
    chunks
}

fn load(save: Value) -> Result<Explored, LoadError> {
    Explored::load(save)
}

#[test]
fn an_edit_crosses_seams_and_reaches_what_is_not_loaded() {
    let mut game = Game::new();
    let chunks = road(&mut game);
    game.update();
    let edit = |game: &mut Game, edit: &dyn Fn(&mut Explored)| {
        edit(&mut game.resource_mut::<Explored>());
        game.update();
        game.fog_along(-6..10)
    };
    assert_eq!(
        edit(&mut game, &|it| it.reveal(Area::Around(vec2(-3.0, 0.0), 3.0.into()))),
        "eeeeeee........."
    );
    game.despawn(chunks[1]);
    assert_eq!(
        edit(&mut game, &|it| it.reveal(Area::Rect(uvec2(2, 0).into(), uvec2(8, 0).into()))),
        "eeeeeee.eeeeeee."
    );
    assert_eq!(game.resource::<Explored>().of("inn").count(), 3);
    let places = [-5.0, -1.0, 2.0, 8.0].map(|x| vec2(x, 0.0));
    assert_eq!(
        edit(&mut game, &|it| it.forget(Area::Positions(places.into()))),
        "e.eee.e..eeeee.."
    );
    assert_eq!(
        edit(&mut game, &|it| it.of_mut("vale").reveal(Area::Tiles(vec![uvec2(9, 0).into()]))),
        "e.eee.e..eeeee.e"
    );
    let in_order = |it: &mut Explored| {
        it.forget(Area::All);
        it.of_mut("vale@4,0").reveal(Area::Tiles(vec![uvec2(1, 0).into(), uvec2(99, 0).into()]));
    };
    assert_eq!(edit(&mut game, &in_order), "...........e....");
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn positions_work_on_separate_maps_too() {
    let mut game = Game::new();
    for (name, x) in [("west", 0), ("east", 3)] {
        let map = game.map(&["..."]);
        game.set(map, (SightMap::named(name), at(x, 0)));
    }
    game.resource_mut::<Explored>().reveal(Area::Positions(vec![
        vec2(0.0, 0.0),
        vec2(5.2, 0.0),
        Vec2::NAN,
    ]));
    game.resource_mut::<Explored>().reveal(Area::Around(vec2(2.0, 0.0), 1.0.into()));
    game.update();
    assert_eq!(game.fog_along(-1..7), "?eee..e?");
    assert!(game.resource::<Explored>().maps().eq(["east", "west"]));
}

#[test]
fn the_frontier_crosses_seams() {
    let mut game = Game::new();
    road(&mut game);
    game.add((Observer::new(1.0), at(-2, 0)));
    game.update();
    assert_eq!(game.ask_fog(|fog| sorted(fog.of("inn").frontier())), [[0, 0]]);
    let frontier: Vec<_> = game.ask_fog(|fog| fog.frontier().collect());
    let mut places: Vec<_> = game.sight(|sight| {
        frontier.iter().map(|&tile| sight.tile_center(tile).unwrap().x as i32).collect()
    });
    places.sort_unstable();
    assert_eq!(places, [-4, 0]);
}

#[test]
fn the_version_3_file_opens_whole_and_is_what_is_written() {
    let mut game = Game::new();
    road(&mut game);
    game.add((Observer::new(9.0), at(0, 0)));
    game.add((Observer::new(1.0), Team(5), at(4, 0)));
    game.update();
    let written = serde_json::to_value(game.resource::<Explored>()).unwrap();
    let saved = load(serde_json::from_str(VERSION_3).unwrap()).unwrap();
    assert_eq!((&saved, serde_json::to_value(&saved).unwrap()), (game.resource(), written));
    assert_eq!([0, 5].map(|team| saved.of(("vale", Team(team))).count()), [11, 3]);

    let mut game = Game::new();
    game.insert_resource(saved);
    let world = game.add(SightWorld::named("vale"));
    game.chunk(world, (50, 50), &["."]);
    game.update();
    assert_eq!(game.fog_along(-5..9), ".eeeeeeeeeee..");
}

#[test]
fn the_levels_of_a_version_1_save_keep_their_fog_when_they_are_joined() {
    let tiles = BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(&[0b1100], 1));
    let inn =
        json!({"name": "inn", "width": 4, "height": 1, "teams": [{"team": 0, "tiles": tiles}]});
    let save = json!({"version": 1, "maps": [inn]});

    let mut game = Game::new();
    game.insert_resource(load(save).unwrap());
    road(&mut game);
    game.update();
    assert_eq!(game.fog_along(0..5), "..ee.");
}

#[test]
fn both_versions_load_from_a_binary_format_with_more_after_them() {
    for text in [include_str!("../fixtures/explored-v1.json"), VERSION_3] {
        let explored: Explored = serde_json::from_str(text).unwrap();
        let bytes = postcard::to_allocvec(&(&explored, 77_u8)).unwrap();
        assert_eq!(postcard::from_bytes(&bytes), Ok((explored.clone(), 77_u8)));
        assert_eq!(ron::from_str(&ron::to_string(&explored).unwrap()), Ok(explored));
    }
}

#[test]
fn each_kind_of_damage_to_the_details_has_its_error() {
    let fixture: Value = serde_json::from_str(VERSION_3).unwrap();
    for (place, value, error) in [
        ("/details", json!(null), "NoMaps"),
        ("/details/maps/0/name", json!("barn"), r#"BadDetails("barn")"#),
        ("/details/maps/0/place/x", json!(i32::MAX), r#"BadDetails("inn")"#),
        ("/details/maps/0/walls/0/team", json!(9), "BadTeam"),
        ("/details/maps/0/walls/0/tiles", json!("eJw="), "bad zlib data"),
        ("/details/worlds/1/team", json!(0), "BadTeam"),
        ("/details/worlds/1/team", json!(64), "BadTeam"),
        ("/details/worlds/0/pages", fixture["maps"][0]["teams"][0]["tiles"].clone(), "cut short"),
    ] {
        let mut save = fixture.clone();
        *save.pointer_mut(place).unwrap() = value;
        let actual = format!("{:?}", load(save).unwrap_err());
        assert!(actual.contains(error), "{actual}");
    }
}

#[test]
fn mutated_pages_never_panic_and_what_loads_can_be_played() {
    use base64::{Engine, prelude::BASE64_STANDARD};
    let (fixture, mut rng) =
        (serde_json::from_str::<Value>(VERSION_3).unwrap(), Rng::with_seed(1 + first_seed()));
    let packed = BASE64_STANDARD.decode(fixture["details"]["worlds"][0]["pages"].as_str().unwrap());
    let sound = miniz_oxide::inflate::decompress_to_vec_zlib(&packed.unwrap()).unwrap();
    let (mut game, mut loaded) = (Game::new(), 0);
    road(&mut game);
    for _ in 0..steps(600) {
        let (mut bytes, mut save, index) =
            (sound.clone(), fixture.clone(), rng.usize(..sound.len()));
        match rng.u8(..4) {
            0 => bytes.truncate(index),
            1 => bytes.extend_from_within(index / 16 * 16..),
            _ => bytes[index] ^= 1 << rng.u8(..8),
        }
        let text = BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(&bytes, 1));
        save["details"]["worlds"][0]["pages"] = json!(text);
        save["details"]["maps"][0]["place"]["x"] = json!(rng.choice([0, -5, 1 << 24, -1 << 24]));
        if let Ok(explored) = load(save) {
            assert_eq!(
                Explored::load(serde_json::to_value(&explored).unwrap()).as_ref(),
                Ok(&explored)
            );
            game.insert_resource(explored);
            game.update();
            loaded += 1;
        }
    }
    assert!(loaded > 20);
}

#[test]
fn a_long_walk_keeps_about_two_bits_for_each_tile_however_small_the_chunks_are() {
    let mut game = Game::bare(SightlinePlugin::on_demand());
    let world = game.add(SightWorld::default());
    let mut held = Vec::new();
    for x in 0..400 {
        let chunks =
            Vec::from_iter((0..8).map(|y| game.chunk(world, (x * 8, y * 8), &["........"; 8])));
        let flare = game.add((Flare::new(99.0, seconds(9.0)), at(x * 8, 0)));
        update_sight(&mut game);
        chunks.into_iter().chain([flare]).for_each(|entity| _ = game.despawn(entity));
        // Bevy keeps a list of removals until the frame ends.
        game.clear_trackers();
        held.push(Usage::now().held);
    }
    assert_eq!(game.resource::<Explored>().of("").count(), 400 * 512);
    let bits_for_each = (held[399] - held[99]) as f32 * 8.0 / (300.0 * 512.0);
    assert!(bits_for_each < 2.5, "{bits_for_each}");
}
