//! A small game to tell each test's story in.

use std::{
    cell::RefCell,
    ops::{Deref, DerefMut},
    sync::{Arc, Mutex, Once},
    time::Duration,
};

use bevy::{
    camera::visibility::VisibilityPlugin,
    ecs::{schedule::SingleThreadedExecutor, system::SystemState},
    log::tracing_subscriber,
    mesh::MeshPlugin,
    sprite_render::ColorMaterialPlugin,
    tasks::{ComputeTaskPool, TaskPoolBuilder},
    time::TimeUpdateStrategy,
    world_serialization::{DynamicWorldBuilder, serde::WorldDeserializer},
};
pub use bevy::{ecs::entity_disabling::Disabled, prelude::*};
pub use bevy_ecs_tilemap::prelude::*;
pub use bevy_sightline::{Observer, *};
pub use fastrand::Rng;
use serde::de::DeserializeSeed;

pub struct Game {
    pub app: App,
}

/// The tiles of a tilemap, row by row.
pub struct Tiles {
    pub map: Entity,
    pub rows: Vec<Vec<Entity>>,
}

impl Tiles {
    pub fn at(&self, x: usize, y: usize) -> Entity {
        self.rows[y][x]
    }
}

impl Deref for Game {
    type Target = World;

    fn deref(&self) -> &World {
        self.app.world()
    }
}

impl DerefMut for Game {
    fn deref_mut(&mut self) -> &mut World {
        self.app.world_mut()
    }
}

pub fn at(x: impl Into<f64>, y: impl Into<f64>) -> Transform {
    Transform::from_xyz(x.into() as f32, y.into() as f32, 0.0)
}

pub fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

fn size_of(rows: &[&str]) -> UVec2 {
    uvec2(rows[0].len() as u32, rows.len() as u32)
}

impl Game {
    pub fn new() -> Self {
        Self::with(SightlinePlugin::default())
    }

    /// Each frame takes a tenth of a second, and runs on the test's own thread.
    pub fn with<M>(plugins: impl bevy::app::Plugins<M>) -> Self {
        Self::bare((TransformPlugin, plugins))
    }

    /// The same with images, meshes and visibility, but no GPU.
    pub fn with_assets() -> Self {
        let assets =
            (AssetPlugin::default(), ImagePlugin::default(), MeshPlugin, ColorMaterialPlugin);
        Self::with((assets, VisibilityPlugin, SightlinePlugin::default()))
    }

    /// The same with no transform propagation, which hands allocations to other threads.
    pub fn bare<M>(plugins: impl bevy::app::Plugins<M>) -> Self {
        capture_warnings();
        start_thread_pool();
        let mut app = App::new();
        app.add_plugins(MinimalPlugins).add_plugins(plugins);
        let mut game = Self { app };
        game.run_on_this_thread();
        game.set_frame_time(seconds(0.1));
        // The first frame has no delta.
        game.resource_mut::<Time<Real>>().update_with_duration(Duration::ZERO);
        game
    }

    /// Warnings are collected by thread.
    pub fn run_on_this_thread(&mut self) {
        for (_, schedule) in self.resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
    }

    pub fn set_frame_time(&mut self, time: Duration) {
        self.insert_resource(TimeUpdateStrategy::ManualDuration(time));
    }

    pub fn update(&mut self) {
        self.app.update();
    }

    pub fn run(&mut self, frames: usize) {
        (0..frames).for_each(|_| self.update());
    }

    pub fn add(&mut self, bundle: impl Bundle) -> Entity {
        self.spawn(bundle).id()
    }

    pub fn set(&mut self, entity: Entity, bundle: impl Bundle) {
        self.entity_mut(entity).insert(bundle);
    }

    pub fn set_if(&mut self, is_wanted: bool, entity: Entity, bundle: impl Bundle) {
        if is_wanted {
            self.set(entity, bundle);
        }
    }

    pub fn unset<B: Bundle>(&mut self, entity: Entity) {
        self.entity_mut(entity).remove::<B>();
    }

    pub fn the<C: Component>(&self, entity: Entity) -> &C {
        self.get(entity).unwrap()
    }

    /// A map with no tilemap, a world unit for each tile, and a wall for each `#`.
    pub fn map(&mut self, rows: &[&str]) -> Entity {
        let size = size_of(rows);
        let walls =
            MapWalls::from_fn(size, |at| rows[at.y as usize].as_bytes()[at.x as usize] == b'#');
        self.add((SightMap::default(), MapGrid::new(size), walls))
    }

    /// The same as a chunk of a world, with its first tile at a position.
    pub fn chunk(&mut self, world: Entity, (x, y): (i32, i32), rows: &[&str]) -> Entity {
        let chunk = self.map(rows);
        self.set(chunk, (ChildOf(world), at(x, y)));
        chunk
    }

    /// The same as a tilemap, with `extras` on it.
    pub fn tilemap(&mut self, rows: &[&str], extras: impl Bundle) -> Tiles {
        let grid = (TilemapGridSize::new(1.0, 1.0), TilemapTileSize::new(1.0, 1.0));
        let map = self.add((grid, TilemapType::Square, Transform::IDENTITY));
        let tiles = self.lay_tiles(map, rows);
        self.set(map, extras);
        tiles
    }

    /// Gives a tilemap the size of `rows`, and new tiles.
    pub fn lay_tiles(&mut self, map: Entity, rows: &[&str]) -> Tiles {
        self.set(map, TilemapSize::from(size_of(rows)));
        let mut spawn_tile = |x, y, symbol| {
            let position = TilePos { x, y };
            let tile = self.add(TileBundle { position, tilemap_id: TilemapId(map), ..default() });
            if symbol == '#' {
                self.set(tile, Opaque);
            }
            tile
        };
        let spawn_row = |(y, row): (u32, &&str)| {
            (0..).zip(row.chars()).map(|(x, c)| spawn_tile(x, y, c)).collect()
        };
        Tiles { map, rows: (0..).zip(rows).map(spawn_row).collect() }
    }

    pub fn is_visible(&self, target: Entity) -> bool {
        self.entity(target).contains::<Visible>()
    }

    pub fn sight<T>(&mut self, ask: impl FnOnce(Sight) -> T) -> T {
        ask(SystemState::<Sight>::new(self).get(self).unwrap())
    }

    pub fn explain(&mut self, observer: Entity, target: Entity) -> Explanation {
        self.sight(|sight| sight.explain(observer, target)).unwrap()
    }

    pub fn reasons(&mut self, observer: Entity, target: Entity) -> Vec<Reason> {
        self.explain(observer, target).reasons().collect()
    }

    pub fn ask_fog<T>(&mut self, ask: impl FnOnce(Fog) -> T) -> T {
        ask(SystemState::<Fog>::new(self).get(self).unwrap())
    }

    /// `V` is visible, `e` explored and `.` unexplored.
    pub fn fog_of<'a>(&mut self, scope: impl Into<FogScope<'a>>) -> Vec<String> {
        let scope = scope.into();
        let size = self.resource::<Explored>().of(scope).map_size();
        self.ask_fog(|fog| {
            let symbol = |x, y| ['.', 'e', 'V'][fog.of(scope).state((x, y)).unwrap() as usize];
            (0..size.y).map(|y| (0..size.x).map(|x| symbol(x, y)).collect()).collect()
        })
    }

    pub fn fog(&mut self) -> Vec<String> {
        self.fog_of(FogScope::default())
    }

    /// The same symbols along y = 0, for some world positions.
    pub fn fog_along(&mut self, xs: std::ops::Range<i32>) -> String {
        let symbol =
            |state: Option<TileState>| state.map_or('?', |it| ['.', 'e', 'V'][it as usize]);
        self.ask_fog(|fog| xs.map(|x| symbol(fog.state_at(vec2(x as f32, 0.0)))).collect())
    }

    pub fn color(&self, tile: Entity) -> Color {
        self.the::<TileColor>(tile).0
    }

    /// The same symbols, read from white tiles under the default tints.
    pub fn tints(&self, tiles: &Tiles) -> Vec<String> {
        let fog = FogOfWar::default();
        let symbol = |&tile: &Entity| match self.color(tile).to_linear() {
            color if color == fog.visible.to_linear() => 'V',
            color if color == fog.explored.to_linear() => 'e',
            color if color == fog.unexplored.to_linear() => '.',
            _ => '?',
        };
        tiles.rows.iter().map(|row| row.iter().map(symbol).collect()).collect()
    }

    /// Collects what `describe` says of each event, until it is taken.
    pub fn record<E: Event, T: Send + 'static>(&mut self, describe: fn(&E) -> T) -> Log<T> {
        let log = Log(default());
        let events = log.0.clone();
        self.add_observer(move |event: On<E>| events.lock().unwrap().push(describe(&event)));
        log
    }

    /// Saves what `choose` extracts, through Bevy's world serialisation.
    pub fn save(&self, choose: impl FnOnce(DynamicWorldBuilder) -> DynamicWorldBuilder) -> String {
        let registry = self.resource::<AppTypeRegistry>().read();
        choose(DynamicWorldBuilder::from_world(self, &registry))
            .build()
            .serialize(&registry)
            .unwrap()
    }

    /// It needs `AssetPlugin`.
    pub fn load(&mut self, text: &str) {
        self.try_load(text).unwrap();
    }

    pub fn try_load(&mut self, text: &str) -> Result {
        let registry = self.resource::<AppTypeRegistry>().clone();
        let load_from_path = &mut self.resource::<AssetServer>().clone();
        let reader = WorldDeserializer { type_registry: &registry.read(), load_from_path };
        let saved = reader.deserialize(&mut ron::Deserializer::from_str(text)?)?;
        Ok(saved.write_to_world(self, &mut default())?)
    }

    pub fn all_with<C: Component>(&mut self) -> Vec<Entity> {
        self.query_filtered::<Entity, With<C>>().iter(self).collect()
    }

    /// The entities whose `C` is written in one update.
    pub fn written_in_update<C: Component>(&mut self) -> Vec<Entity> {
        let before = self.increment_change_tick();
        self.update();
        let now = self.change_tick();
        let mut all = self.query::<(Entity, Ref<C>)>();
        let written =
            all.iter(self).filter(|(_, value)| value.last_changed().is_newer_than(before, now));
        written.map(|(entity, _)| entity).collect()
    }
}

pub struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T> Log<T> {
    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

pub fn sorted(tiles: impl Iterator<Item = impl Into<MapTile>>) -> Vec<[u32; 2]> {
    let mut tiles: Vec<_> = tiles.map(|tile| tile.into().to_array()).collect();
    tiles.sort_unstable();
    tiles
}

/// Rows with about this share of walls.
pub fn random_rows(rng: &mut Rng, size: UVec2, share: f32) -> Vec<String> {
    let mut row = |_| (0..size.x).map(|_| if rng.f32() < share { '#' } else { '.' }).collect();
    (0..size.y).map(&mut row).collect()
}

pub fn strs(rows: &[String]) -> Vec<&str> {
    rows.iter().map(String::as_str).collect()
}

pub const TILEMAP_TYPES: [TilemapType; 9] = [
    TilemapType::Square,
    TilemapType::Isometric(IsoCoordSystem::Diamond),
    TilemapType::Isometric(IsoCoordSystem::Staggered),
    TilemapType::Hexagon(HexCoordSystem::Row),
    TilemapType::Hexagon(HexCoordSystem::RowEven),
    TilemapType::Hexagon(HexCoordSystem::RowOdd),
    TilemapType::Hexagon(HexCoordSystem::Column),
    TilemapType::Hexagon(HexCoordSystem::ColumnEven),
    TilemapType::Hexagon(HexCoordSystem::ColumnOdd),
];

/// How many steps a seeded test takes: `default`, unless `SIGHTLINE_STEPS` asks for a long run.
pub fn steps(default: u64) -> u64 {
    std::env::var("SIGHTLINE_STEPS").map_or(default, |steps| steps.parse().unwrap())
}

/// Where a long run starts, so that `SIGHTLINE_SEED` can repeat one that failed.
pub fn first_seed() -> u64 {
    std::env::var("SIGHTLINE_SEED").map_or(0, |seed| seed.parse().unwrap())
}

/// How many threads Bevy's compute pool has in the tests, on any machine.
pub const POOL_THREADS: usize = 3;

/// All tests share one pool, and the first app to start would size it by the machine's cores. On a
/// small machine that is one thread. So this must run before an app gets Bevy's plugins.
pub fn start_thread_pool() {
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(POOL_THREADS).build());
}

thread_local! {
    static WARNINGS: RefCell<Vec<String>> = default();
}

/// The warnings that this test has caused since it last asked.
pub fn warnings() -> Vec<String> {
    WARNINGS.take()
}

/// Checks that there has been one warning, and that it holds each of `parts`.
#[track_caller]
pub fn assert_one_warning(parts: &[&str]) {
    let warnings = warnings();
    let is_right = matches!(&warnings[..], [only] if parts.iter().all(|part| only.contains(part)));
    assert!(is_right, "{warnings:?} should be one warning with {parts:?}");
}

pub fn capture_warnings() {
    struct Capture;
    impl std::io::Write for Capture {
        fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
            WARNINGS.with_borrow_mut(|lines| lines.push(String::from_utf8_lossy(line).into()));
            Ok(line.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let logger = tracing_subscriber::fmt().with_max_level(bevy::log::Level::WARN);
        logger.with_ansi(false).with_writer(|| Capture).init();
    });
}
