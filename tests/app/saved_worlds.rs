//! Worlds that were saved through Bevy's world serialisation by each release.

use bevy::{
    math::CompassQuadrant::*,
    reflect::{TypeInfo, TypeRegistration, TypeRegistry},
};

use crate::harness::*;

const FIRST_RELEASE: &str = include_str!("../fixtures/world-v1.ron");
const SECOND_RELEASE: &str = include_str!("../fixtures/world-v2.ron");
const THIRD_RELEASE: &str = include_str!("../fixtures/world-v3.ron");
const FOURTH_RELEASE: &str = include_str!("../fixtures/world-v4.ron");
const IN_3D: &str = include_str!("../fixtures/world-v5-3d.ron");
const FIFTH_RELEASE: &str = include_str!("../fixtures/world-v5.ron");
const SIXTH_RELEASE: &str = include_str!("../fixtures/world-v6.ron");

fn loaded(text: &str) -> Game {
    let mut game = Game::with_assets();
    game.load(text);
    game
}

/// Our types that a saved world can hold.
pub fn saved_types(registry: &TypeRegistry) -> impl Iterator<Item = &TypeRegistration> {
    let is_ours = |it: &&TypeRegistration| it.type_info().type_path().starts_with("bevy_sightline");
    registry.iter().filter(is_ours).filter(|it| it.contains::<ReflectComponent>())
}

/// What `world-v2.ron` was saved from. Hardly any value in it is the default.
fn second_release_game() -> Game {
    let mut game = Game::with_assets();
    let mut add = |name: &'static str, (x, y): (f32, f32), dress: &dyn Fn(&mut EntityWorldMut)| {
        let mut entity = game.spawn((Name::new(name), at(x, y)));
        dress(&mut entity);
        entity.id()
    };
    let (red, size) = (Color::srgb(1.0, 0.0, 0.0), uvec2(12, 5));
    let vale = add("vale", (0.0, 0.0), &|it| {
        let mist = FogFill::color(red).with_size(vec2(3.0, 4.0)).with_drift(Vec2::X);
        it.insert(SightWorld::named("vale").with_open_when_unloaded(true))
            .insert((Ambient(0.7), SealedCorners, HighGround::default().with_flying_height(4.0)))
            .insert(FogOverlay::default().with_explored(mist).with_softness(1.5))
            .insert(DrawLight::default().with_dark(red));
    });
    add("chunk", (0.0, 0.0), &|it| {
        it.insert((ChildOf(vale), MapGrid::new(size), GroundOffset(Vec2::ZERO), Muffles(2.0)))
            .insert(MapWalls::from_fn(size, |tile| tile == uvec2(3, 4)))
            .insert(MapEdges::from_fn(size, |tile| (tile == uvec2(2, 0)).then_some(East)))
            .insert(MapElevation::from_fn(size, |tile| if tile.x > 9 { 2.5 } else { 0.0 }));
    });
    let guard = add("guard", (0.0, 2.0), &|it| {
        it.insert((Observer::new(14.0), Sees::enemies(), Awareness::default(), EyeHeight(1.5)))
            .insert((
                Perception::default().with_notices(3).with_suspects(2).with_sees_through(4),
                Sense::new(6.0).with_layers(2),
            ))
            .insert(Hearing::default().with_threshold(1.0))
            .insert((
                LightSource::new(8.5).with_color(red).with_fov_degrees(40.0),
                DrawCone::default().with_outline(red, 2.0),
            ))
            .insert(FogTexture::new(default()).with_size(uvec2(9, 7)).with_smooth(true));
    });
    add("thief", (4.0, 2.0), &|it| {
        it.insert((Target, SightLayers(2), Height(0.5), Conspicuous(2.0)))
            .insert(Ghost::new(Sprite::from_color(red, Vec2::ONE)));
    });
    add("loot", (5.0, 0.0), &|it| _ = it.insert((Target, Neutral, FogTint)));
    add("glass", (2.0, 2.0), &|it| {
        it.insert((Occluder::segment(Vec2::NEG_Y, Vec2::Y).one_way(), SightLayers(4)));
    });
    add("crate", (6.0, 3.0), &|it| _ = it.insert((Occluder::rectangle(Vec2::ONE), Height(1.4))));
    add("rock", (7.0, 1.0), &|it| _ = it.insert(Occluder::ground_circle(0.4)));
    add("pillar", (1.0, 4.0), &|it| _ = it.insert(Occluder::circle(0.3)));
    add("fence", (8.0, 2.0), &|it| _ = it.insert(Occluder::edges([North, East])));
    add("grove", (5.0, 4.0), &|it| _ = it.insert((Foliage(1.0), Elevation(0.5))));
    add("camera", (0.0, 0.0), &|it| {
        it.insert((CameraTeam(Team(1)), SightMask::from_observers([guard]).with_softness(0.5)));
    });
    add("cellar", (50.0, 0.0), &|it| {
        it.insert((SightMap::named("cellar"), MapGrid::new(size), MapLoading))
            .insert((FogTexture::new(default()).with_walls(red), OpaqueIndices::new([4, 5])));
    });
    add("tile", (60.0, 0.0), &|it| _ = it.insert(TileBaseVisible(true)));
    game.update();
    game
}

/// Our components on each named entity, as text.
fn contents(game: &mut Game) -> Vec<String> {
    let registry = game.resource::<AppTypeRegistry>().clone();
    let mut lines = Vec::new();
    for (entity, name) in game.query::<(EntityRef, &Name)>().iter(game) {
        for kind in saved_types(&registry.read()) {
            let value = kind.data::<ReflectComponent>().unwrap().reflect(entity);
            lines.extend(value.map(|value| format!("{name}: {value:?}")));
        }
    }
    lines.sort();
    lines
}

/// Its map is `..#..`, with a guard and a spy on one side of the wall, and a spy on the other.
#[test]
fn a_world_of_the_first_release_opens_and_works() {
    let mut game = Game::with((AssetPlugin::default(), SightlinePlugin::default()));
    game.load(FIRST_RELEASE);
    game.update();
    assert_eq!(game.fog_of("yard"), ["VVV.e"]);
    let mut spies = game.query_filtered::<(&Transform, Has<Visible>), With<Remembered>>();
    let seen: Vec<_> =
        spies.iter(&game).filter(|spy| spy.1).map(|spy| spy.0.translation.x).collect();
    assert_eq!((seen, warnings()), (vec![1.0], vec![]));
}

#[test]
fn a_world_of_the_second_release_opens_whole_and_works() {
    let mut games = [loaded(SECOND_RELEASE), second_release_game()];
    let [loaded, built] = games.each_mut().map(|game| {
        game.update();
        // Entities have new ids after a load, so the one that is referred to is compared by name.
        let mask = game.query::<&mut SightMask>().single_mut(game).unwrap().observers.take();
        let masked = game.the::<Name>(mask.unwrap()[0]).clone();
        // A save has no images, and those that are made in their place have ids of their own.
        for mut texture in game.query::<&mut FogTexture>().iter_mut(game) {
            texture.image = default();
        }
        (masked, game.fog_of("vale@0,0"), contents(game))
    });
    assert_eq!(loaded, built);
    assert!(built.1.concat().contains('V') && built.1.concat().contains('.'));
}

/// Its map is `..#.....` and wraps, with a scout on the first tile.
#[test]
fn a_world_of_the_third_release_opens_whole_and_works() {
    let mut game = loaded(THIRD_RELEASE);
    game.update();
    assert_eq!(game.fog(), ["VVV..VVV"]);
    assert_eq!(game.query::<&SightKey>().single(&game).unwrap(), &SightKey(7));
    assert_eq!(game.all_with::<GroundLayer>().len(), 1);
    assert_eq!(game.all_with::<SightDrawing>(), []);
    assert_eq!(warnings(), [""; 0]);
}

/// What `world-v4.ron` was saved from.
fn fourth_release_game() -> Game {
    let mut game = Game::with_assets();
    let red = Color::srgb(1.0, 0.0, 0.0);
    let overlay = FogOverlay::default().with_z(5.0).with_softness(Length::World(0.5));
    game.add((
        Name::new("yard"),
        SightMap::named("yard"),
        MapGrid::new(uvec2(6, 1)),
        Ambient(0.0),
        overlay,
    ));
    game.add((
        (Name::new("guard"), Observer::new(5.0), at(1, 0)),
        Perception::default().with_dark_range(0.0).with_near_range(1.0).with_suspects(2),
        LightSource::new(3.0).with_fov_degrees(40.0).with_color(red),
        DrawCone::new(red).with_falloff(0.5),
    ));
    game.insert_resource(CurrentMap::named("yard"));
    game
}

#[test]
fn a_world_of_the_fourth_release_opens_whole_and_works() {
    let [loaded, built] = [loaded(FOURTH_RELEASE), fourth_release_game()].map(|mut game| {
        game.update();
        (game.fog(), contents(&mut game), game.resource::<CurrentMap>().clone())
    });
    assert_eq!(loaded, built);
    assert_eq!(built.0, ["VVVVV."]);
}

/// What `world-v5.ron` was saved from: the same, with a roof and a window.
fn fifth_release_game() -> Game {
    let mut game = fourth_release_game();
    let yard = game.all_with::<MapGrid>()[0];
    game.set(yard, Storey::new(0.0).with_place("farm"));
    game.add((
        (Name::new("roof"), SightMap::named("roof"), Storey::new(2.5).with_place("farm")),
        (MapGrid::new(uvec2(6, 1)), MapFloor::from_fn(uvec2(6, 1), |tile| tile.x > 2)),
        FadeOverhead::default().with_opacity(0.25),
    ));
    game.add((Name::new("window"), Opaque, Opening::new(0.5, 1.25), OnMap::new("yard"), at(3, 0)));
    game.add((Name::new("skylight"), OpenAir, OnMap::new("roof"), at(5, 0)));
    game.add((Name::new("camera"), CameraStorey::named("roof")));
    let perception = Perception::default().with_vertical_fov_degrees(70.0).with_in_cover(0.5);
    game.add((Name::new("drone"), AltitudeFromTransform, perception));
    game
}

#[test]
fn a_world_of_the_fifth_release_opens_whole_and_works() {
    let [loaded, built] = [loaded(FIFTH_RELEASE), fifth_release_game()].map(|mut game| {
        game.update();
        (game.fog(), game.resource::<Explored>().of("roof").count(), contents(&mut game))
    });
    assert_eq!(loaded, built);
    assert_eq!(built.0, ["VVVVV."]);
}

/// What `world-v6.ron` was saved from.
fn sixth_release_game() -> Game {
    let mut game = Game::with_assets();
    game.add((Name::new("yard"), SightMap::named("yard"), MapGrid::new(uvec2(6, 1))));
    let searcher = Searcher::default().with_range(9.0).with_alone(true);
    game.add((
        Name::new("guard"),
        Observer::new(2.0),
        Team(1),
        searcher,
        LoseSight::new(3.0),
        TrueSight::new(1.0),
        at(0, 0),
    ));
    let orders = SightOverride::default().with_hiding(Team(2), std::time::Duration::MAX);
    game.add((Name::new("thief"), Fugitive::new(2.0).with_height(0.5), orders, at(5, 0)));
    game.add((Name::new("reeds"), Brush, Terrain(3), Passage::Barred, at(1, 0)));
    game.add((Name::new("legend"), TerrainColors::default().with(Terrain(3), Color::BLACK)));
    game.resource_mut::<SharedSight>().set(Team(1), Team(0), true);
    game
}

#[test]
fn a_world_of_the_sixth_release_opens_whole_and_works() {
    let [loaded, built] = [loaded(SIXTH_RELEASE), sixth_release_game()].map(|mut game| {
        game.update();
        (game.fog(), game.resource::<Explored>().terrain((1, 0)), contents(&mut game))
    });
    assert_eq!(loaded, built);
    assert_eq!((built.0, built.1), (vec!["VVV...".into()], Some(Terrain(3))));
}

#[cfg(feature = "3d")]
#[test]
fn the_components_of_a_3d_game_open_whole() {
    let mut built = Game::with_assets();
    built.add((Name::new("camera"), DrawFog));
    built.add((Name::new("guard"), GhostModel::new(Color::srgba(1.0, 0.0, 0.0, 0.5))));
    assert_eq!(contents(&mut loaded(IN_3D)), contents(&mut built));
}

/// A binary format has no names for fields, so a type that gained one could not be read from it.
#[test]
fn no_saved_type_has_gained_a_field() {
    let game = Game::with_assets();
    let registry = game.resource::<AppTypeRegistry>().read();
    let mut checked_count = 0;
    for text in [SECOND_RELEASE, THIRD_RELEASE, FIFTH_RELEASE, SIXTH_RELEASE] {
        for kind in saved_types(&registry) {
            let TypeInfo::Struct(fields) = kind.type_info() else { continue };
            let Some((_, rest)) = text.split_once(&format!("\"{}\": (", fields.type_path())) else {
                continue;
            };
            let saved = rest.split("\"bevy_").next().unwrap();
            for field in fields.field_names() {
                assert!(saved.contains(&format!(" {field}: ")), "{}::{field}", fields.type_path());
                checked_count += 1;
            }
        }
    }
    assert!(checked_count > 100, "{checked_count}");
}

#[test]
fn every_type_that_can_be_saved_is_in_a_fixture() {
    let registry = Game::new().resource::<AppTypeRegistry>().clone();
    let registry = registry.read();
    let paths = saved_types(&registry).map(|it| it.type_info().type_path());
    let is_saved = |path: &&str| {
        [
            FIRST_RELEASE,
            SECOND_RELEASE,
            THIRD_RELEASE,
            FOURTH_RELEASE,
            FIFTH_RELEASE,
            IN_3D,
            SIXTH_RELEASE,
        ]
        .iter()
        .any(|text| text.contains(&format!("\"{path}\"")))
    };
    let (saved, missing): (Vec<_>, Vec<_>) = paths.partition(is_saved);
    assert!(saved.len() > 70);
    assert_eq!(missing, [""; 0]);
}

#[test]
fn a_world_with_any_numbers_changed_fails_to_load_or_can_be_played() {
    const EXTREMES: &str = "0 1 2 7 63 64 255 -1 300 8193 65535 16000000 2147483647 -2147483648 \
                            4294967295 18446744073709551615 0.001 1e-30 1e9 1e38 inf -inf NaN";
    let extremes: Vec<_> = EXTREMES.split_whitespace().collect();
    let mut played = 0;
    for seed in (first_seed()..).take(steps(150) as usize) {
        let mut rng = Rng::with_seed(seed);
        let text = rng.choice([FIRST_RELEASE, SECOND_RELEASE]).unwrap();
        let mut words: Vec<_> = text.split_inclusive([' ', '(', ')', '[', ']', ',']).collect();
        // The ids of entities are left alone, since Bevy itself panics at a broken hierarchy.
        let is_number = |word: &str| word.trim_end_matches([')', ']', ',']).parse::<f64>().is_ok();
        let numbers =
            (0..words.len()).filter(|&it| is_number(words[it]) && !words[it].starts_with("429496"));
        let numbers: Vec<_> = numbers.collect();
        let edits = [(); 3].map(|()| {
            let index = rng.choice(&numbers).copied().unwrap();
            let end = &words[index][words[index].len() - 1..];
            (index, format!("{}{end}", rng.choice(&extremes).unwrap()))
        });
        edits[..rng.usize(1..=3)].iter().for_each(|(index, word)| words[*index] = word);

        let mut game = Game::with_assets();
        if game.try_load(&words.concat()).is_ok() {
            let play = std::panic::AssertUnwindSafe(|| game.run(2));
            std::panic::catch_unwind(play).unwrap_or_else(|_| panic!("seed {seed}"));
            played += 1;
        }
        warnings();
    }
    assert!(played > 30, "{played}");
}
