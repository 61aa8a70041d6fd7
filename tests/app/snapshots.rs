//! Saving all that is remembered in the middle of a chase, and going on from there.

use std::time::Duration;

use bevy::{
    asset::AssetPlugin,
    camera::visibility::VisibilityPlugin,
    ecs::entity::{EntityHashMap, MapEntities},
};
use serde_json::{Value, json};

use crate::harness::*;

const VERSION_1: &str = include_str!("../fixtures/snapshot-v1.json");
const VERSION_2: &str = include_str!("../fixtures/snapshot-v2.json");
const TICK: Duration = Duration::from_nanos(33_333_337);
const HALL: [&str; 5] =
    ["..............", "...#.....#....", "...#..........", "......##......", ".............."];
const SAVE_AT: u32 = 70;

/// A thief runs past three guards, who shout. A cat dies unseen, a door changes, and a flare burns.
struct Chase {
    game: Game,
    tiles: Tiles,
    /// The thief, the cat and the guards.
    cast: [Entity; 5],
    image: Handle<Image>,
    events: [Log<(Entity, Option<Entity>, String)>; 4],
}

impl Chase {
    /// With `padding`, its entities get other ids.
    fn new(padding: usize) -> Self {
        let assets = (
            AssetPlugin::default(),
            ImagePlugin::default(),
            VisibilityPlugin,
            bevy::mesh::MeshPlugin,
        );
        let mut game = Game::with((assets, SightlinePlugin::on_demand()));
        (0..padding).for_each(|_| _ = game.add(Name::new("padding")));
        let image = game.resource::<Assets<Image>>().reserve_handle();
        let tiles = game.tilemap(
            &HALL,
            (FogOfWar::default(), FogImage::new(image.clone()).with_walls(LinearRgba::RED)),
        );
        game.set(tiles.at(1, 1), LastSeenTexture::default());
        let thief = game.add((Observer::new(3.5), Remembered::default(), TargetRadius::new(0.3)));
        let look = Sprite::from_color(LinearRgba::GREEN, vec2(2.0, 3.0));
        let cat = game.add((Ghost::new(look), Team(2), at(0, 2)));
        let guards = [(); 3].map(|()| {
            let mind = Awareness::new(seconds(0.7)).with_drain_delay(seconds(0.3));
            game.add((
                Observer::new(6.0).with_fov_degrees(100.0),
                ExactSight,
                Hearing::default(),
                mind,
                Team(1),
            ))
        });
        game.get_mut::<Awareness>(guards[0]).unwrap().set_rate(thief, 0.8);
        game.add_observer(|change: On<AlertnessChanged>, mut commands: Commands| {
            commands.trigger(Noise::new(change.observer, 9.0).by(change.observer));
        });
        let events = [
            game.record(|it: &Spotted| (it.observer, Some(it.target), "spotted".to_owned())),
            game.record(|it: &Lost| (it.observer, Some(it.target), "lost".to_owned())),
            game.record(|it: &AlertnessChanged| {
                (it.observer, Some(it.target), format!("{:?}", it.to))
            }),
            game.record(|it: &Heard| {
                (it.hearer, it.maker, format!("{} {}", it.loudness, it.direction))
            }),
        ];
        Self { game, tiles, cast: [thief, cat, guards[0], guards[1], guards[2]], image, events }
    }

    /// Puts the game's own state as it is at a tick.
    fn arrange(&mut self, tick: u32) {
        let (time, [thief, cat, guards @ ..]) = (tick as f32 / 30.0, self.cast);
        self.game.set(thief, at(0.3 + 2.9 * time, 0.2 + (time * 1.7).sin().abs() * 0.2));
        for (index, guard) in (0..).zip(guards) {
            let (phase, x) = (time * 1.3 + index as f32 * 2.0, 4.2 + 3.3 * index as f32);
            self.game.set(
                guard,
                (at(x + phase.sin() * 0.2, 2.1), Facing(Vec2::from_angle(phase * 2.0))),
            );
        }
        if tick >= 55 {
            _ = self.game.try_despawn(cat);
        }
        let door = self.tiles.at(1, 1);
        self.game.set(door, TileTextureIndex(u32::from(tick >= 60) + u32::from(tick >= 100)));
        if (60..100).contains(&tick) {
            self.game.set(door, Opaque)
        } else {
            self.game.unset::<Opaque>(door)
        }
    }

    /// Plays one tick, and describes all that a game could observe.
    fn play(&mut self, tick: u32) -> String {
        self.arrange(tick);
        if [50, 95].contains(&tick) {
            self.game.add((Flare::new(1.5, seconds(1.2)), at(f64::from(tick) / 8.0, 4)));
        }
        step_sight(&mut self.game, TICK);
        if tick.is_multiple_of(10) {
            self.game.trigger(Noise::new(self.cast[0], 6.0).by(self.cast[0]));
        }
        let news = Vec::from_iter(self.game.resource_mut::<Messages<SeenByChanged>>().drain());
        self.game.update();

        let role = |entity| self.cast.iter().position(|&it| it == entity).unwrap_or(1);
        let news = Vec::from_iter(news.iter().map(|it| (role(it.target), it.team, it.is_seen)));
        let events =
            self.events.iter().flat_map(Log::take).map(|(a, b, what)| (role(a), b.map(role), what));
        let minds = self.cast[2..].iter().map(|&guard| {
            let mind = self.game.the::<Awareness>(guard);
            (
                mind.value(self.cast[0]).to_bits(),
                mind.alertness(self.cast[0]),
                mind.last_known(self.cast[0]),
            )
        });
        let memories = (0..3).flat_map(|team| self.game.resource::<LastSeen>().iter(Team(team)));
        let memories = memories.map(|it| (role(it.target), it.position, it.tile, it.time, it.age));
        let thoughts = format!(
            "{news:?} {:?} {:?} {:?}",
            Vec::from_iter(events),
            Vec::from_iter(minds),
            Vec::from_iter(memories)
        );

        let mut sprites = self.game.query::<(&Sprite, &Transform)>();
        let ghosts = Vec::from_iter(
            sprites.iter(&self.game).map(|(it, at)| (it.color, it.custom_size, *at)),
        );
        let pixels = &self.game.resource::<Assets<Image>>().get(&self.image).unwrap().data;
        let looks = format!(
            "{ghosts:?} {pixels:?} {:?}",
            self.game.the::<TileTextureIndex>(self.tiles.at(1, 1))
        );
        let newly = sorted(self.game.resource::<Explored>().newly_explored());
        format!(
            "{thoughts} {looks} {newly:?} {:?} {:?}",
            self.game.fog(),
            self.game.fog_of(Team(1))
        )
    }

    fn play_all(&mut self, ticks: std::ops::Range<u32>) -> Vec<String> {
        ticks.map(|tick| self.play(tick)).collect()
    }

    fn restore(&mut self, snapshot: &SightSnapshot, tick: u32) {
        self.arrange(tick);
        snapshot.restore(&mut self.game);
        assert!(self.events.iter().all(|log| log.take().is_empty()));
        self.game.resource_mut::<Messages<SeenByChanged>>().clear();
    }

    /// Goes on in a new run from a snapshot that `old` made.
    fn load(text: &str, old: [Entity; 5], padding: usize) -> Self {
        let (mut new, mut snapshot) =
            (Self::new(padding), serde_json::from_str::<SightSnapshot>(text).unwrap());
        snapshot.map_entities(&mut EntityHashMap::from_iter(old.into_iter().zip(new.cast)));
        new.restore(&snapshot, SAVE_AT);
        new
    }
}

fn chase_so_far() -> (Chase, SightSnapshot) {
    let mut chase = Chase::new(0);
    chase.play_all(0..SAVE_AT + 1);
    let snapshot = SightSnapshot::capture(&mut chase.game);
    (chase, snapshot)
}

#[test]
fn a_rollback_from_any_tick_replays_bit_for_bit() {
    let expected = Chase::new(0).play_all(0..130);
    let mut chase = Chase::new(0);
    chase.play_all(0..56);
    for tick in (56..120).step_by(3) {
        let snapshot = SightSnapshot::capture(&mut chase.game);
        // The prediction is wrong, and goes on for longer than the flare burns.
        chase.play_all(if tick % 2 == 0 { 90..130 } else { 60..62 });
        chase.restore(&snapshot, tick - 1);
        assert_eq!(chase.play_all(tick..tick + 3), expected[tick as usize..][..3], "at {tick}");
    }
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn a_quicksave_goes_on_in_another_run_with_other_ids() {
    let (mut first, snapshot) = chase_so_far();
    let saved = serde_json::to_value(&snapshot).unwrap();
    let empty = saved.as_object().unwrap().iter().filter(|part| *part.1 == json!([]));
    assert_eq!(
        Vec::from_iter(empty.map(|part| part.0)),
        ["seen_by", "textures", "walls"],
        "the chase must have a bit of all that this version fills"
    );

    let expected = first.play_all(SAVE_AT + 1..130);
    // With some of these, the id of the dead cat is that of someone else.
    for padding in 0..4 {
        let mut second = Chase::load(&saved.to_string(), first.cast, padding);
        assert_eq!(second.play_all(SAVE_AT + 1..130), expected);
    }
    assert_eq!(warnings(), [""; 0]);
}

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
        ("/version", json!(3), "version 3"),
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

impl Chase {
    fn with_keys(padding: usize) -> Self {
        let mut chase = Self::new(padding);
        // This is the order that they have without keys.
        for (key, &entity) in (0..).zip(chase.cast.iter().rev()) {
            chase.game.set(entity, SightKey(key));
        }
        chase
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

#[test]
fn a_memory_that_is_loaded_into_a_young_run_is_not_from_its_future() {
    let mut game = Game::new();
    game.add((Observer::new(3.0), at(0, 0)));
    let rat = game.add((Remembered::default().with_duration(seconds(2.0)), at(1, 0)));
    game.run(50);
    game.add((Flare::new(1.0, seconds(9.0)), at(50, 0)));
    game.despawn(rat);
    let scout = game.all_with::<Observer>()[0];
    game.despawn(scout);
    game.run(11);
    let snapshot = SightSnapshot::capture(&mut game);

    let mut game = Game::new();
    let others = Vec::from_iter((0..50).map(|_| game.add(Name::new("a bystander"))));
    snapshot.restore(&mut game);
    game.run(5);
    let [memory] = Vec::from_iter(game.resource::<LastSeen>().iter(Team(0)))[..] else {
        panic!("one memory")
    };
    assert_eq!((memory.time, memory.age), (Duration::ZERO, seconds(1.5)));
    assert!(game.get_entity(memory.target).is_err());
    let [flare] = game.all_with::<Flare>()[..] else { panic!("one flare") };
    assert_eq!(
        (game.the::<Flare>(flare).remaining, others.contains(&flare)),
        (seconds(7.5), false)
    );
    game.run(5);
    assert_eq!(game.resource::<LastSeen>().iter(Team(0)).count(), 0);
}

#[test]
fn a_ghost_of_the_dead_comes_back_from_its_file_and_its_part_of_an_atlas() {
    let new_game = || {
        let mut game = Game::with_assets();
        game.app.init_asset::<TextureAtlasLayout>();
        game
    };
    let mut game = new_game();
    let layout = TextureAtlasLayout::from_grid(UVec2::splat(16), 8, 5, None, None);
    let atlas = TextureAtlas { layout: game.add_asset(layout), index: 9 };
    let sprite = Sprite::from_atlas_image(game.load_asset("tiles.png"), atlas);
    let cast = [game.add((Observer::new(3.0), at(0, 0))), game.add((Ghost::new(sprite), at(1, 0)))];
    game.update();
    cast.into_iter().for_each(|it| _ = game.despawn(it));
    game.run(2);
    let text = ron::to_string(&SightSnapshot::capture(&mut game)).unwrap();

    let mut game = new_game();
    ron::from_str::<SightSnapshot>(&text).unwrap().restore(&mut game);
    game.update();
    let [ghost] = game.all_with::<Sprite>()[..] else { panic!("one ghost") };
    let Sprite { image, rect, .. } = game.the(ghost);
    assert_eq!(
        (image.path(), *rect),
        (Some(&"tiles.png".into()), Some(Rect::new(16.0, 16.0, 32.0, 32.0)))
    );
}

#[test]
fn a_target_that_was_not_given_its_new_id_gets_a_warning() {
    let mut game = Game::new();
    game.add((Observer::new(5.0), Team(1), Awareness::default(), at(0, 0)));
    let thief = game.add((Target, at(1, 0)));
    game.run(2);
    let snapshot = SightSnapshot::capture(&mut game);
    game.despawn(thief);
    game.add((Target, at(1, 0)));
    snapshot.restore(&mut game);
    assert_one_warning(&[&thief.to_string(), "the new id of every target"]);
}

#[test]
fn restoring_before_the_level_is_there_says_so() {
    let (_, snapshot) = chase_so_far();
    snapshot.restore(&mut Game::new());
    assert_one_warning(&["map_entities"]);

    serde_json::from_str::<SightSnapshot>(VERSION_1).unwrap().restore(&mut Game::new());
    assert!(warnings()[1].contains("Spawn the level"));
}

#[test]
fn a_restore_shows_at_once_also_from_the_handler_of_an_event() {
    let mut game = Game::with(SightlinePlugin::on_demand());
    let tiles = game.tilemap(&["....."], FogOfWar::default());
    let player = game.add((Observer::new(1.0), Sees::all(), at(0, 0)));
    game.add((Target, at(4, 0)));
    update_sight(&mut game);
    let checkpoint = SightSnapshot::capture(&mut game);
    game.set(player, at(2, 0));
    update_sight(&mut game);
    game.update();
    game.add_observer(move |_: On<Spotted>, mut commands: Commands| {
        let checkpoint = checkpoint.clone();
        commands.entity(player).insert(at(0, 0));
        commands.queue(move |world: &mut World| checkpoint.restore(world));
    });
    game.set(player, at(3, 0));
    update_sight(&mut game);
    game.update();
    assert_eq!((game.tints(&tiles), warnings()), (vec!["VV...".into()], vec![]));
}

#[test]
fn each_of_the_dead_keeps_a_memory_of_its_own_in_another_run() {
    let mut game = Game::new();
    let watcher = game.add((Observer::new(5.0), at(0, 0)));
    let cast = Vec::from_iter((0..4).map(|x| game.add((Remembered::default(), at(x, 0)))));
    game.update();
    game.despawn(watcher);
    cast.into_iter().for_each(|it| _ = game.despawn(it));
    game.update();
    let snapshot = SightSnapshot::capture(&mut game);
    let mut game = Game::new();
    snapshot.restore(&mut game);
    assert_eq!(game.resource::<LastSeen>().iter(Team(0)).count(), 4);
}
