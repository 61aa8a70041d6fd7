//! A headless `App` with a real tilemap, on which a scenario is acted out.

use std::{collections::BTreeMap, f32::consts::FRAC_PI_2, num::NonZeroU32};

use bevy::{ecs::system::RunSystemOnce, math::Affine2, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::{Observer, prelude::*};

use super::{
    outcome::{Names, Outcome, Tile, Tiles, storey_name},
    scenario::{ObserverSpec, Scenario, ShapeSpec, Step, StoreySpec, Wrap},
};

/// The map lies away from the origin, so that code which ignores its transform fails.
const MAP_OFFSET: Vec2 = vec2(-301.0, 123.5);
const TILE_SIZE: TilemapTileSize = TilemapTileSize::new(16.0, 16.0);

/// How a scenario is staged. None of it may change a result.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct Staging {
    /// The kind of tilemap to run it on.
    #[arg(long, value_enum, default_value_t)]
    pub layout: Layout,
    /// Cut the map into a world of tilemaps with this many tiles a side.
    #[arg(long, value_name = "N")]
    pub chunks: Option<NonZeroU32>,
    /// The plane to lay it in.
    #[arg(long, value_enum, default_value_t)]
    pub plane: Plane,
    /// Save after each step, and go on in a new app that has loaded the save.
    #[arg(long)]
    pub reload: bool,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum Layout {
    #[default]
    Square,
    Diamond,
}

impl Layout {
    fn map_type(self) -> TilemapType {
        match self {
            Self::Square => TilemapType::Square,
            Self::Diamond => TilemapType::Isometric(IsoCoordSystem::Diamond),
        }
    }

    fn grid_size(self) -> TilemapGridSize {
        match self {
            Self::Square => TilemapGridSize::new(16.0, 16.0),
            Self::Diamond => TilemapGridSize::new(16.0, 8.0),
        }
    }

    /// Returns the centre of a tile, measured from that of tile (0, 0).
    fn centre_of(self, tile: UVec2, map_size: UVec2) -> Vec2 {
        TilePos::from(tile).center_in_world(
            &map_size.into(),
            &self.grid_size(),
            &TILE_SIZE,
            &self.map_type(),
            &TilemapAnchor::None,
        )
    }

    /// The components of a tilemap that the plugin reads.
    fn tilemap(self, size: UVec2) -> impl Bundle {
        (TilemapSize::from(size), self.grid_size(), TILE_SIZE, self.map_type(), TilemapAnchor::None)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Plane {
    #[default]
    Xy,
    Xz,
}

impl Plane {
    /// Returns the world position of a point on the screen. On the ground of a 3D game, up the screen is -z.
    fn lift(self, point: Vec2) -> Vec3 {
        if self == Self::Xy { point.extend(0.0) } else { vec3(point.x, 0.0, -point.y) }
    }

    /// Returns the two coordinates of that position that lie in the plane, as an `Occluder` takes them.
    fn flat(self, point: Vec2) -> Vec2 {
        if self == Self::Xy { point } else { self.lift(point).xz() }
    }
}

pub struct Stage {
    app: App,
    plane: Plane,
    /// The tiles of each storey.
    tiles: Vec<Tiles>,
    /// Turns a position in tiles, as the file has it, into one on the screen.
    screen_from_tiles: Affine2,
    observers: Names,
    targets: Names,
    shapes: Names,
}

/// Runs every step, and returns the outcome of each.
pub fn play(scenario: &Scenario, staging: Staging) -> Result<Vec<Outcome>> {
    if scenario.wrap.is_some() && staging.chunks.is_some() {
        return Err("wrap: a world of chunks cannot wrap, so leave out --chunks".into());
    }
    let mut stage = Stage::new(scenario, staging);
    let mut outcomes = Vec::new();
    for (index, step) in scenario.steps.iter().enumerate() {
        stage.build_walls(step);
        stage.act(step);
        if staging.reload {
            let save = serde_json::to_string(stage.app.world().resource::<Explored>())?;
            stage = Stage::new(scenario, staging);
            stage.app.insert_resource(serde_json::from_str::<Explored>(&save)?);
            // The walls are the game's own state, so the save does not bring them back.
            for earlier in &scenario.steps[..=index] {
                stage.build_walls(earlier);
            }
            stage.act(step);
        }
        outcomes.push(stage.outcome()?);
    }
    Ok(outcomes)
}

impl Stage {
    fn new(scenario: &Scenario, staging: Staging) -> Self {
        let sight_plane = match staging.plane {
            Plane::Xy => SightPlane::XY,
            Plane::Xz => SightPlane::XZ,
        };
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, TransformPlugin))
            .add_plugins(SightlinePlugin::default().with_plane(sight_plane));

        let mut stage = Self {
            app,
            plane: staging.plane,
            tiles: Vec::new(),
            screen_from_tiles: Affine2::IDENTITY,
            observers: Names::new(),
            targets: Names::new(),
            shapes: Names::new(),
        };
        for (index, storey) in scenario.all_storeys().iter().enumerate() {
            let level = stage.spawn_level(storey, staging);
            let mut level = stage.app.world_mut().entity_mut(level);
            if !scenario.storeys.is_empty() {
                level.insert((Storey::new(storey.at), SightMap::named(storey_name(index))));
            }
            if scenario.sealed {
                level.insert(SealedCorners);
            }
            if let Some(wrap) = scenario.wrap {
                level.insert(match wrap {
                    Wrap::X => MapWrap::X,
                    Wrap::Y => MapWrap::Y,
                    Wrap::Xy => MapWrap::XY,
                });
            }
            stage.furnish(index, storey);
        }
        stage
    }

    /// Returns the transform at a position in tiles.
    fn place(&self, at: Vec2) -> Transform {
        Transform::from_translation(self.plane.lift(self.screen_from_tiles.transform_point2(at)))
    }

    fn tile_entity(&self, storey: usize, tile: UVec2) -> Option<Entity> {
        self.tiles[storey][tile.y as usize][tile.x as usize].entity
    }

    fn set_on_tile(&mut self, storey: usize, tile: UVec2, bundle: impl Bundle) {
        if let Some(entity) = self.tile_entity(storey, tile) {
            self.app.world_mut().entity_mut(entity).insert(bundle);
        }
    }

    /// Adds a storey's walls, heights, openings and low cover.
    fn furnish(&mut self, index: usize, storey: &StoreySpec) {
        for (y, row) in (0..).zip(&storey.map) {
            for (x, _) in (0..).zip(row.chars()).filter(|&(_, symbol)| symbol == '#') {
                self.set_on_tile(index, uvec2(x, y), Opaque);
            }
        }
        for (y, row) in (0..).zip(storey.ground.iter().flatten()) {
            for (x, digit) in (0..).zip(row.bytes()) {
                self.set_on_tile(index, uvec2(x, y), Elevation(f32::from(digit - b'0')));
            }
        }
        for opening in &storey.openings {
            self.set_on_tile(index, opening.at, Opening::new(opening.from, opening.to));
        }
        for cover in &storey.cover {
            let place = self.place(cover.at.as_vec2());
            let mut entity = self.app.world_mut().spawn((Opaque, Height(cover.height), place));
            put_on_storey(&mut entity, index);
        }
    }

    /// Spawns the entity of a storey's map, which lies at the middle tile, and the tiles under it.
    fn spawn_level(&mut self, storey: &StoreySpec, staging: Staging) -> Entity {
        let size = uvec2(storey.map[0].len() as u32, storey.map.len() as u32);
        self.screen_from_tiles = Affine2::from_cols(
            staging.layout.centre_of(UVec2::X, size),
            staging.layout.centre_of(UVec2::Y, size),
            MAP_OFFSET,
        );

        let tilt = if self.plane == Plane::Xy { 0.0 } else { -FRAC_PI_2 };
        let place = self.place((size / 2).as_vec2()).with_rotation(Quat::from_rotation_x(tilt));
        let mut level = self.app.world_mut().spawn((place, FogOfWar::default()));
        if staging.chunks.is_some() {
            level.insert(SightWorld::default().with_open_when_unloaded(true));
        }
        let level = level.id();

        let tiles = self.spawn_tiles(level, storey, size, staging);
        self.tiles.push(tiles);
        level
    }

    /// Spawns a tilemap for each chunk, with its tiles. Without `--chunks`, one chunk holds them all.
    fn spawn_tiles(
        &mut self,
        level: Entity,
        storey: &StoreySpec,
        size: UVec2,
        staging: Staging,
    ) -> Tiles {
        let layout = staging.layout;
        let chunk_side = staging.chunks.map_or(size.max_element(), u32::from);
        let mut tilemaps_by_corner = BTreeMap::new();

        let mut rows = Vec::new();
        for (y, symbols) in (0..).zip(&storey.map) {
            let mut row = Vec::new();
            for (x, symbol) in (0..).zip(symbols.chars()) {
                let tile = uvec2(x, y);
                let position = self.place(tile.as_vec2()).translation;
                let world = self.app.world_mut();

                let corner = tile / chunk_side * chunk_side;
                let tilemap = *tilemaps_by_corner.entry(corner.to_array()).or_insert_with(|| {
                    let offset = layout.centre_of(corner, size) - layout.centre_of(size / 2, size);
                    let place = Transform::from_translation(offset.extend(0.0));
                    let chunk_size = (size - corner).min(UVec2::splat(chunk_side));
                    world.spawn((layout.tilemap(chunk_size), place, ChildOf(level))).id()
                });

                let bundle = TileBundle {
                    position: (tile - corner).into(),
                    tilemap_id: TilemapId(tilemap),
                    ..default()
                };
                let is_open_air = symbol == '_';
                let entity = if is_open_air { None } else { Some(world.spawn(bundle).id()) };
                row.push(Tile { entity, position });
            }
            rows.push(row);
        }
        rows
    }

    /// Closes and opens the tiles that a step names.
    fn build_walls(&mut self, step: &Step) {
        for &tile in &step.close {
            self.set_on_tile(0, tile, Opaque);
        }
        for &tile in &step.open {
            if let Some(entity) = self.tile_entity(0, tile) {
                self.app.world_mut().entity_mut(entity).remove::<Opaque>();
            }
        }
    }

    /// Makes the observers, targets and shapes those of a step, and runs one frame.
    fn act(&mut self, step: &Step) {
        sync_entities(self.app.world_mut(), &mut self.observers, &step.observers, Sees::all());
        for (name, spec) in &step.observers {
            self.update_observer(self.observers[name], spec);
        }

        sync_entities(self.app.world_mut(), &mut self.targets, &step.targets, Target);
        for (name, spec) in &step.targets {
            let place = self.place(spec.at);
            let mut entity = self.app.world_mut().entity_mut(self.targets[name]);
            write(&mut entity, place);
            write_or_remove(&mut entity, spec.height.map(Height));
            put_on_storey(&mut entity, spec.storey);
        }

        sync_entities(self.app.world_mut(), &mut self.shapes, &step.shapes, ());
        for (name, spec) in &step.shapes {
            let shape =
                occluder(spec, |point| self.plane.flat(self.screen_from_tiles.matrix2 * point));
            let place = self.place(spec.circle.unwrap_or_default().xy());
            let mut entity = self.app.world_mut().entity_mut(self.shapes[name]);
            write(&mut entity, shape);
            write(&mut entity, place);
            write_or_remove(&mut entity, spec.height.map(Height));
        }

        self.app.update();
    }

    fn update_observer(&mut self, entity: Entity, spec: &ObserverSpec) {
        let observer = Observer::new(spec.range)
            .with_metric(spec.metric)
            .with_fov_degrees(spec.fov.unwrap_or(360.0));
        let place = self.place(spec.at);
        let facing = self.screen_from_tiles.transform_vector2(spec.facing.unwrap_or(Vec2::X));

        let mut entity = self.app.world_mut().entity_mut(entity);
        write(&mut entity, observer);
        if self.plane == Plane::Xz && facing != Vec2::ZERO {
            // A 3D game turns the transform, so that is put to the test here.
            write(&mut entity, place.looking_to(self.plane.lift(facing), Vec3::Y));
            entity.remove::<Facing>();
        } else {
            write(&mut entity, place);
            write(&mut entity, Facing(facing));
        }
        write(&mut entity, Team(spec.team));
        write_or_remove(&mut entity, spec.eye.map(EyeHeight));
        put_on_storey(&mut entity, spec.storey);
    }

    fn outcome(&mut self) -> Result<Outcome> {
        let input = (self.observers.clone(), self.targets.clone(), self.tiles.clone());
        let outcome = self.app.world_mut().run_system_once_with(Outcome::read, input);
        Ok(outcome.map_err(|error| error.to_string())?)
    }
}

/// Returns the shape in its entity's space. A circle's entity stands at its centre, and any other on tile (0, 0).
fn occluder(spec: &ShapeSpec, to_local: impl Fn(Vec2) -> Vec2) -> Occluder {
    let local = |points: &Vec<Vec2>| Vec::from_iter(points.iter().map(|&point| to_local(point)));
    let occluder = match (&spec.line, &spec.polygon) {
        (Some(points), _) => Occluder::polyline(local(points)),
        (_, Some(points)) => Occluder::polygon(local(points)),
        _ => Occluder::ground_circle(spec.circle.unwrap_or_default().z),
    };
    if spec.one_way { occluder.one_way() } else { occluder }
}

/// Spawns `bundle` for each name in `wanted` that is new, and despawns each entity whose name is gone.
fn sync_entities<T>(
    world: &mut World,
    entities: &mut Names,
    wanted: &BTreeMap<String, T>,
    bundle: impl Bundle + Clone,
) {
    for (_, entity) in entities.extract_if(.., |name, _| !wanted.contains_key(name)) {
        world.despawn(entity);
    }
    for name in wanted.keys() {
        entities.entry(name.clone()).or_insert_with(|| world.spawn(bundle.clone()).id());
    }
}

/// An entity with no `OnMap` is on the ground.
fn put_on_storey(entity: &mut EntityWorldMut, storey: usize) {
    let on_map = if storey == 0 { None } else { Some(OnMap::new(storey_name(storey))) };
    write_or_remove(entity, on_map);
}

/// Writes only what differs, so that change detection is put to the test.
fn write<C: Component + PartialEq>(entity: &mut EntityWorldMut, value: C) {
    if entity.get::<C>() != Some(&value) {
        entity.insert(value);
    }
}

fn write_or_remove<C: Component + PartialEq>(entity: &mut EntityWorldMut, value: Option<C>) {
    if let Some(value) = value {
        write(entity, value);
    } else {
        entity.remove::<C>();
    }
}
