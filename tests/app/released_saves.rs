//! Saves that release 0.1 wrote: a world with the plugin's drawings in it, and the binary forms.
//!
//! The files are never written again, so that they show what players have on their disks.

use bevy::{
    camera::RenderTargetInfo,
    ecs::entity::{EntityHashMap, MapEntities},
};

use crate::harness::*;

/// Every entity of a game that had drawn an overlay, light, a mask, two cones and a ghost, and its
/// `Explored`. Of the components, only `VisibilityClass` and `CameraMainTextureUsages` were denied.
const DRAWN_WORLD: &str = include_str!("../fixtures/world-v2-drawn.ron");
const EXPLORED_1: &[u8] = include_bytes!("../fixtures/explored-v1.postcard");
const EXPLORED_3: &[u8] = include_bytes!("../fixtures/explored-v3.postcard");
const SNAPSHOT_1: &[u8] = include_bytes!("../fixtures/snapshot-v1.postcard");

const RED: Color = Color::srgb(1.0, 0.0, 0.0);
const GREEN: Color = Color::linear_rgb(0.0, 1.0, 0.0);

fn named(game: &mut Game, wanted: &str) -> Entity {
    let mut names = game.query::<(Entity, &Name)>();
    let found = names.iter(game).find(|(_, name)| name.as_str() == wanted);
    found.unwrap_or_else(|| panic!("nothing is called {wanted}")).0
}

/// The entities that draw something. The saved game has no sprites or meshes of its own.
fn drawings(game: &mut Game) -> Vec<Entity> {
    let mut drawings = game.all_with::<Mesh2d>();
    drawings.extend(game.all_with::<Sprite>());
    drawings
}

/// Does for a camera what the renderer would, since nothing is drawn for a camera with no size.
fn give_size(game: &mut Game, camera: Entity) {
    let mut camera = game.get_mut::<Camera>(camera).unwrap();
    let physical_size = UVec2::splat(400);
    camera.computed.target_info = Some(RenderTargetInfo { physical_size, scale_factor: 1.0 });
    camera.computed.clip_from_view =
        Mat4::from_scale(vec3(0.05, 0.05, 5e-4)) * Mat4::from_translation(Vec3::Z * 1e3);
}

/// Checks the game's own entities in the drawn world, and that sight works with them.
fn check_drawn_world(game: &mut Game) {
    let mut names = game.query::<&Name>();
    let mut names: Vec<_> = names.iter(game).map(Name::to_string).collect();
    names.sort();
    assert_eq!(names, ["camera", "guard", "lamp", "player", "rat", "yard"]);
    let [camera, guard, lamp, player, rat, yard] =
        ["camera", "guard", "lamp", "player", "rat", "yard"].map(|name| named(game, name));

    assert_eq!(game.the::<SightMap>(yard), &SightMap::named("yard"));
    assert_eq!(game.the::<FogOverlay>(yard), &FogOverlay::default().with_z(700.0));
    assert_eq!(game.the::<DrawLight>(yard), &DrawLight::default().with_dark(RED));
    assert_eq!(game.the::<Ambient>(yard), &Ambient(0.5));
    assert_eq!(game.the::<SightMask>(camera), &SightMask::from_observers([player]).with_color(RED));
    assert_eq!(game.the::<Observer>(player), &Observer::new(2.0));
    assert_eq!(game.the::<DrawCone>(player), &DrawCone::new(GREEN));
    assert_eq!(game.the::<Observer>(guard), &Observer::new(3.0).with_fov_degrees(90.0));
    assert_eq!(game.the::<DrawCone>(guard), &DrawCone::new(RED).with_outline(GREEN, 0.1));
    assert_eq!(game.the::<LightSource>(lamp), &LightSource::new(9.0).with_color(GREEN));
    assert_eq!(game.the::<Ghost>(rat).sprite.color, GREEN);

    assert_eq!(game.fog_of(("yard", Team(0))), ["eeeVVVVV...."]);
    assert_eq!(game.fog_of(("yard", Team(1))), ["......VV...."]);
    assert!(game.is_visible(guard));
    assert!(!game.is_visible(rat));
}

#[test]
fn a_drawn_world_opens_whole_and_the_copies_of_its_drawings_are_despawned() {
    assert!(DRAWN_WORLD.contains("render::shade::material::ShadeMaterial"));
    let mut game = Game::with_assets();
    game.load(DRAWN_WORLD);
    let copies = drawings(&mut game);
    assert_eq!(copies.len(), 8);

    let camera = named(&mut game, "camera");
    give_size(&mut game, camera);
    game.run(2);
    check_drawn_world(&mut game);
    for copy in copies {
        assert!(game.get_entity(copy).is_err(), "the copy {copy} is still there");
    }
    assert!(!drawings(&mut game).is_empty(), "the plugin must draw anew");
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn a_drawn_world_opens_with_no_renderer() {
    let mut game = Game::with((AssetPlugin::default(), SightlinePlugin::default()));
    game.load(DRAWN_WORLD);
    game.run(2);
    check_drawn_world(&mut game);
    assert_eq!(drawings(&mut game), []);
}

/// Reads a value that must take up the whole file.
fn from_postcard<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> T {
    let (value, rest) = postcard::take_from_bytes(bytes).unwrap();
    assert!(rest.is_empty(), "{} bytes were not read", rest.len());
    value
}

fn sorted_names<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut names: Vec<_> = names.collect();
    names.sort_unstable();
    names
}

#[test]
fn binary_fog_of_version_1_opens_whole() {
    assert_eq!(EXPLORED_1[0], 1, "the version comes first");
    let explored: Explored = from_postcard(EXPLORED_1);
    assert_eq!(sorted_names(explored.maps()), ["", "cellar"]);
    assert_eq!(explored.worlds().count(), 0);

    assert_eq!(explored.of(("", Team(0))).map_size(), uvec2(10, 3));
    assert_eq!(sorted(explored.of(("", Team(0))).iter()), [[0, 0], [1, 0], [9, 2]]);
    assert_eq!(sorted(explored.of(("", Team(63))).iter()), [[8, 1]]);
    assert_eq!(explored.of(("cellar", Team(0))).map_size(), uvec2(9, 9));
    assert_eq!(explored.of(("cellar", Team(0))).count(), 81);
    assert_eq!(explored.of(("cellar", Team(63))).count(), 0);
}

/// What an automap at a place shows a team, top row first. `+` is a remembered wall.
fn automap(game: &mut Game, team: Team, size: UVec2, place: impl Bundle) -> Vec<String> {
    let handle = game.resource::<Assets<Image>>().reserve_handle();
    let texture = FogTexture::new(handle).with_walls(LinearRgba::RED).with_size(size);
    let viewer = game.add((texture, team, place));
    game.update();
    let picture = crate::automap::picture(game, viewer);
    game.despawn(viewer);
    picture
}

/// The world "vale" had unnamed chunks from x = -4 and x = 4, and the chunk "inn" between them.
/// The separate map "hive" had offset hexes, and a `FogTexture` that showed its walls.
#[test]
fn binary_fog_of_version_3_opens_whole() {
    assert_eq!(EXPLORED_3[0], 3, "the version comes first");
    let explored: Explored = from_postcard(EXPLORED_3);
    assert_eq!(sorted_names(explored.maps()), ["hive", "inn"]);
    assert_eq!(sorted_names(explored.worlds()), ["vale"]);
    assert_eq!(explored.of(("vale", Team(0))).count(), 18);
    assert_eq!(explored.of(("vale", Team(5))).count(), 4);
    assert_eq!(explored.of(("inn", Team(0))).map_size(), uvec2(4, 2));
    assert_eq!(explored.of(("inn", Team(0))).count(), 8);
    assert_eq!(sorted(explored.of(("inn", Team(5))).iter()), [[3, 0]]);
    assert_eq!(explored.of(("hive", Team(0))).count(), 0);
    let around_the_bee = [[1, 1], [2, 0], [2, 1], [2, 2], [3, 0], [3, 1], [3, 2]];
    assert_eq!(sorted(explored.of(("hive", Team(5))).iter()), around_the_bee);

    // None of the saved ground is loaded and the hive has no walls now, so all is from the save.
    let mut game = Game::with_assets();
    game.insert_resource(explored);
    let vale = game.add(SightWorld::named("vale"));
    game.chunk(vale, (50, 50), &["."]);
    let grid = MapGrid::new(uvec2(5, 3)).with_shape(GridShape::HexRowOdd);
    game.add((SightMap::named("hive"), grid, at(200, 0)));

    let size = uvec2(13, 3);
    let in_vale = (OnMap::new("vale"), at(2, 1));
    let first_team = automap(&mut game, Team(0), size, in_vale.clone());
    assert_eq!(first_team, [".............", "+++++e+++....", "+eeeeeeee...."]);
    let second_team = automap(&mut game, Team(5), size, in_vale);
    assert_eq!(second_team, [".............", "........+....", ".......eee..."]);
    let in_hive = (OnMap::new("hive"), TilePos::new(2, 1));
    assert_eq!(automap(&mut game, Team(5), uvec2(5, 3), in_hive), [".e+..", ".+ee.", "..ee."]);
    assert_eq!(warnings(), [""; 0]);
}

/// The game's own state at the time of the binary snapshot.
///
/// The thief began at (1, 1), where it saw a cat and an open door. Then it ran to the guard, the
/// cat died and the door shut. A flare burns, and the thief has just made a noise.
struct Heist {
    game: Game,
    door: Entity,
    thief: Entity,
    guard: Entity,
    minimap: Handle<Image>,
}

impl Heist {
    /// The ids that the thief and the guard had in the run that was saved.
    const SAVED_THIEF: Entity = Entity::from_raw_u32(183).unwrap();
    const SAVED_GUARD: Entity = Entity::from_raw_u32(184).unwrap();

    fn new() -> Self {
        let assets = (AssetPlugin::default(), ImagePlugin::default(), bevy::mesh::MeshPlugin);
        let visibility = bevy::camera::visibility::VisibilityPlugin;
        let mut game = Game::with((assets, visibility, SightlinePlugin::on_demand()));
        let minimap = game.resource::<Assets<Image>>().reserve_handle();
        let fog_image = FogTexture::new(minimap.clone()).with_walls(LinearRgba::RED);
        let tiles = game.tilemap(&["............"; 3], (FogOfWar::default(), fog_image));
        let door = tiles.at(2, 1);
        game.set(door, (LastSeenTexture::default(), TileTextureIndex(7), Opaque));
        let thief = game.add((Observer::new(1.0), Remembered::default(), at(9, 1)));
        let senses = (Observer::new(2.0), Hearing::default(), Awareness::default());
        let guard = game.add((senses, Team(1), at(11, 1)));
        Self { game, door, thief, guard, minimap }
    }

    fn restored() -> Self {
        let mut heist = Self::new();
        let mut snapshot: SightSnapshot = from_postcard(SNAPSHOT_1);
        let new_ids = [(Self::SAVED_THIEF, heist.thief), (Self::SAVED_GUARD, heist.guard)];
        snapshot.map_entities(&mut EntityHashMap::from_iter(new_ids));
        snapshot.restore(&mut heist.game);
        heist.game.update();
        heist
    }
}

#[test]
fn a_binary_snapshot_brings_back_all_that_was_remembered() {
    let Heist { mut game, door, thief, guard, minimap } = Heist::restored();
    assert_eq!(game.fog_of(Team(0)), [".e...V...V..", "eee.VVV.VVV.", ".e...V...V.."]);
    assert_eq!(game.fog_of(Team(1)), ["..........VV", ".........VVV", "..........VV"]);

    assert!(game.the::<Sees>(guard).iter().eq([thief]));
    let awareness = game.the::<Awareness>(guard);
    assert_eq!(awareness.value(thief), 0.4);
    assert_eq!(awareness.alertness(thief), Alertness::Suspicious);
    assert_eq!(awareness.rate(thief), 0.8);
    let last_known = awareness.last_known(thief).unwrap();
    assert_eq!((last_known.position, last_known.clue), (vec2(9.0, 1.0), Clue::Seen));

    let memories: Vec<_> = game.resource::<LastSeen>().iter(Team(0)).collect();
    let [cat] = memories[..] else { panic!("{memories:?} should be one memory") };
    assert_eq!(cat.position, vec2(0.0, 1.0));
    assert_eq!((cat.time, cat.age), (seconds(1.0), seconds(1.0)));
    assert!(game.get_entity(cat.target).is_err());

    let mut sprites = game.query::<(&Sprite, &Transform)>();
    let (ghost, place) = sprites.single(&game).unwrap();
    assert_eq!((ghost.color, ghost.custom_size), (GREEN, Some(vec2(2.0, 3.0))));
    assert_eq!(place.translation.xy(), vec2(0.0, 1.0));

    let mut flares = game.query::<(&Flare, &Transform)>();
    let (flare, place) = flares.single(&game).unwrap();
    assert_eq!((flare.range, flare.remaining), (Length::Tiles(1.0), seconds(4.0)));
    assert_eq!(place.translation.xy(), vec2(5.0, 1.0));

    // The team last saw the door open, so it must look like the explored floor beside it.
    assert_eq!(game.the::<TileTextureIndex>(door).0, 3);
    let image = game.resource::<Assets<Image>>().get(&minimap).unwrap();
    assert_eq!(image.get_color_at(2, 1).unwrap(), image.get_color_at(1, 1).unwrap());
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn a_binary_snapshot_goes_on_where_it_was_saved() {
    let Heist { mut game, thief, guard, .. } = Heist::restored();
    let heard = game.record(|event: &Heard| (event.hearer, event.maker, event.loudness));
    let lost = game.record(|event: &Lost| (event.observer, event.target));
    game.resource_mut::<Messages<SeenByChanged>>().clear();

    game.set(thief, at(8, 1));
    step_sight(&mut game, seconds(1.0));
    assert_eq!(heard.take(), [(guard, Some(thief), 3.0)]);
    assert_eq!(lost.take(), [(guard, thief)]);
    let mut messages = game.resource_mut::<Messages<SeenByChanged>>();
    let news: Vec<_> =
        messages.drain().map(|news| (news.target, news.team, news.is_seen)).collect();
    assert_eq!(news, [(thief, Team(1), false)]);

    // Only the snapshot knows where and when the guard had its last glimpse.
    let memory = game.resource::<LastSeen>().get(Team(1), thief).unwrap();
    assert_eq!((memory.position, memory.time), (vec2(9.0, 1.0), seconds(3.0)));
    assert_eq!(warnings(), [""; 0]);
}
