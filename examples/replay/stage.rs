//! A headless `App` with a real tilemap, on which a scenario is acted out.

use std::{collections::BTreeMap, f32::consts::FRAC_PI_2, num::NonZeroU32};

use bevy::{ecs::system::RunSystemOnce, math::Affine2, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::{Observer, prelude::*};

use super::{
    outcome::{Outcome, Tiles, storey_name},
    scenario::{Scenario, ShapeSpec, Step, StoreySpec, Wrap},
};

const MAP_OFFSET: Vec2 = vec2(-301.0, 123.5);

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

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Plane {
    #[default]
    Xy,
    Xz,
}

impl Plane {
    /// On the ground of a 3D game, up the screen is -z.
    fn lift(self, point: Vec2) -> Vec3 {
        if self == Self::Xy { point.extend(0.0) } else { vec3(point.x, 0.0, -point.y) }
    }

    /// The same as the two numbers that the plugin takes.
    fn flat(self, point: Vec2) -> Vec2 {
        if self == Self::Xy { point } else { self.lift(point).xz() }
    }
}

pub struct Stage {
    app: App,
    plane: Plane,
    /// By storey.
    tiles: Vec<Tiles>,
    screen_from_tiles: Affine2,
    observers: BTreeMap<String, Entity>,
    targets: BTreeMap<String, Entity>,
    shapes: BTreeMap<String, Entity>,
}

/// Runs every step.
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
            scenario.steps[..=index].iter().for_each(|step| stage.build_walls(step));
            stage.act(step);
        }
        outcomes.push(stage.outcome()?);
    }
    Ok(outcomes)
}

impl Stage {
    fn new(scenario: &Scenario, staging: Staging) -> Self {
        let (mut app, plane) = (App::new(), staging.plane);
        let sight_plane = if plane == Plane::Xy { SightPlane::XY } else { SightPlane::XZ };
        app.add_plugins((
            MinimalPlugins,
            TransformPlugin,
            SightlinePlugin::default().with_plane(sight_plane),
        ));
        let (tiles, screen_from_tiles, observers, targets, shapes) = default();
        let mut stage = Self { app, plane, tiles, screen_from_tiles, observers, targets, shapes };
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

    fn place(&self, at: Vec2) -> Transform {
        Transform::from_translation(self.plane.lift(self.screen_from_tiles.transform_point2(at)))
    }

    fn set_on_tile(&mut self, storey: usize, tile: UVec2, bundle: impl Bundle) {
        if let Some(entity) = self.tiles[storey][tile.y as usize][tile.x as usize].0 {
            self.app.world_mut().entity_mut(entity).insert(bundle);
        }
    }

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

    /// Spawns one tilemap or several under a level entity, which lies at the middle tile.
    fn spawn_level(&mut self, storey: &StoreySpec, staging: Staging) -> Entity {
        let size = uvec2(storey.map[0].len() as u32, storey.map.len() as u32);
        let (kind, grid_size) = match staging.layout {
            Layout::Square => (TilemapType::Square, TilemapGridSize::new(16.0, 16.0)),
            Layout::Diamond => {
                (TilemapType::Isometric(IsoCoordSystem::Diamond), TilemapGridSize::new(16.0, 8.0))
            }
        };
        let (tile_size, anchor) = (TilemapTileSize::new(16.0, 16.0), TilemapAnchor::None);
        let centre = |tile: UVec2| {
            TilePos::from(tile).center_in_world(
                &size.into(),
                &grid_size,
                &tile_size,
                &kind,
                &anchor,
            )
        };
        self.screen_from_tiles = Affine2::from_cols(centre(UVec2::X), centre(UVec2::Y), MAP_OFFSET);

        let turn = if self.plane == Plane::Xy { 0.0 } else { -FRAC_PI_2 };
        let place = self.place((size / 2).as_vec2()).with_rotation(Quat::from_rotation_x(turn));
        let mut level = self.app.world_mut().spawn((place, FogOfWar::default()));
        if staging.chunks.is_some() {
            level.insert(SightWorld::default().with_open_when_unloaded(true));
        }
        let (level, side) = (level.id(), staging.chunks.map_or(size.max_element(), u32::from));
        let mut tilemaps = BTreeMap::new();
        let mut rows = Vec::new();
        for y in 0..size.y {
            let spawn_tile = |x| {
                let (first, position) =
                    (uvec2(x, y) / side * side, self.place(uvec2(x, y).as_vec2()).translation);
                let world = self.app.world_mut();
                let tilemap = *tilemaps.entry(first.to_array()).or_insert_with(|| {
                    let place =
                        Transform::from_translation((centre(first) - centre(size / 2)).extend(0.0));
                    let size = TilemapSize::from((size - first).min(UVec2::splat(side)));
                    world
                        .spawn((size, grid_size, tile_size, kind, anchor, place, ChildOf(level)))
                        .id()
                });
                let (tile, tilemap_id) = (uvec2(x, y) - first, TilemapId(tilemap));
                let is_air = storey.map[y as usize].as_bytes()[x as usize] == b'_';
                let bundle = TileBundle { position: tile.into(), tilemap_id, ..default() };
                ((!is_air).then(|| world.spawn(bundle).id()), position)
            };
            rows.push((0..size.x).map(spawn_tile).collect());
        }
        self.tiles.push(rows);
        level
    }

    fn build_walls(&mut self, step: &Step) {
        for &tile in &step.close {
            self.set_on_tile(0, tile, Opaque);
        }
        for entity in
            step.open.iter().filter_map(|tile| self.tiles[0][tile.y as usize][tile.x as usize].0)
        {
            self.app.world_mut().entity_mut(entity).remove::<Opaque>();
        }
    }

    fn act(&mut self, step: &Step) {
        let (world, plane, screen_from_tiles) =
            (self.app.world_mut(), self.plane, self.screen_from_tiles);
        let place =
            |at| Transform::from_translation(plane.lift(screen_from_tiles.transform_point2(at)));

        cast(world, &mut self.observers, &step.observers, Sees::all());
        for (name, spec) in &step.observers {
            let mut entity = world.entity_mut(self.observers[name]);
            let observer = Observer::new(spec.range).with_metric(spec.metric);
            let facing = screen_from_tiles.transform_vector2(spec.facing.unwrap_or(Vec2::X));
            write(&mut entity, observer.with_fov_degrees(spec.fov.unwrap_or(360.0)));
            if plane == Plane::Xz && facing != Vec2::ZERO {
                write(&mut entity, place(spec.at).looking_to(plane.lift(facing), Vec3::Y));
                entity.remove::<Facing>();
            } else {
                write(&mut entity, place(spec.at));
                write(&mut entity, Facing(facing));
            }
            write(&mut entity, Team(spec.team));
            write_or_remove(&mut entity, spec.eye.map(EyeHeight));
            put_on_storey(&mut entity, spec.storey);
        }
        cast(world, &mut self.targets, &step.targets, Target);
        for (name, spec) in &step.targets {
            let mut entity = world.entity_mut(self.targets[name]);
            write(&mut entity, place(spec.at));
            write_or_remove(&mut entity, spec.height.map(Height));
            put_on_storey(&mut entity, spec.storey);
        }
        cast(world, &mut self.shapes, &step.shapes, ());
        for (name, spec) in &step.shapes {
            let mut entity = world.entity_mut(self.shapes[name]);
            write(
                &mut entity,
                occluder(spec, |point| plane.flat(screen_from_tiles.matrix2 * point)),
            );
            write(&mut entity, place(spec.circle.unwrap_or_default().xy()));
            write_or_remove(&mut entity, spec.height.map(Height));
        }
        self.app.update();
    }

    fn outcome(&mut self) -> Result<Outcome> {
        let input = (self.observers.clone(), self.targets.clone(), self.tiles.clone());
        Ok(self
            .app
            .world_mut()
            .run_system_once_with(Outcome::read, input)
            .map_err(|error| error.to_string())?)
    }
}

/// A circle's entity stands at its centre, and any other on tile (0, 0).
fn occluder(spec: &ShapeSpec, to_local: impl Fn(Vec2) -> Vec2) -> Occluder {
    let in_world = |points: &Vec<Vec2>| Vec::from_iter(points.iter().map(|&point| to_local(point)));
    let occluder = match (&spec.line, &spec.polygon) {
        (Some(points), _) => Occluder::polyline(in_world(points)),
        (_, Some(points)) => Occluder::polygon(in_world(points)),
        _ => Occluder::ground_circle(spec.circle.unwrap_or_default().z),
    };
    if spec.one_way { occluder.one_way() } else { occluder }
}

/// Spawns the names that are new, and despawns those that are gone.
fn cast<T>(
    world: &mut World,
    entities: &mut BTreeMap<String, Entity>,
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

/// With no `OnMap`, it is on the ground.
fn put_on_storey(entity: &mut EntityWorldMut, storey: usize) {
    write_or_remove(entity, (storey > 0).then(|| OnMap::new(storey_name(storey))));
}

/// Writes only what differs, so that change detection is put to the test.
fn write<C: Component + PartialEq>(entity: &mut EntityWorldMut, value: C) {
    if entity.get::<C>() != Some(&value) {
        entity.insert(value);
    }
}

fn write_or_remove<C: Component + PartialEq>(entity: &mut EntityWorldMut, value: Option<C>) {
    match value {
        Some(value) => write(entity, value),
        None => _ = entity.remove::<C>(),
    }
}
