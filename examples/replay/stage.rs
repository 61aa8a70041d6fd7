//! A headless `App` with a real tilemap, on which a scenario is acted out.

use std::collections::BTreeMap;

use bevy::{ecs::system::RunSystemOnce, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::{Elevation, EyeHeight, Height, Observer, Occluder, SealedCorners, prelude::*};

use super::{
    outcome::Outcome,
    scenario::{Scenario, ShapeSpec, Step},
};

const MAP_OFFSET: Vec2 = vec2(-301.0, 123.5);

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum Layout {
    #[default]
    Square,
    Diamond,
}

pub struct Stage {
    app: App,
    /// Row by row.
    tiles: Vec<Vec<Entity>>,
    world_from_tiles: bevy::math::Affine2,
    observers: BTreeMap<String, Entity>,
    targets: BTreeMap<String, Entity>,
    shapes: BTreeMap<String, Entity>,
}

/// Runs every step. With `reload`, each outcome comes from a new `App` that has loaded a save.
pub fn play(scenario: &Scenario, layout: Layout, reload: bool) -> Result<Vec<Outcome>> {
    let mut stage = Stage::new(scenario, layout);
    let mut outcomes = Vec::new();
    for (index, step) in scenario.steps.iter().enumerate() {
        stage.build_walls(step);
        stage.act(step);
        if reload {
            let save = serde_json::to_string(stage.app.world().resource::<Explored>())?;
            stage = Stage::new(scenario, layout);
            stage.app.insert_resource(serde_json::from_str::<Explored>(&save)?);
            scenario.steps[..=index].iter().for_each(|step| stage.build_walls(step));
            stage.act(step);
        }
        outcomes.push(stage.outcome()?);
    }
    Ok(outcomes)
}

impl Stage {
    fn new(scenario: &Scenario, layout: Layout) -> Self {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, TransformPlugin, SightlinePlugin::default()));
        let (tiles, world_from_tiles, observers, targets, shapes) = default();
        let mut stage = Self { app, tiles, world_from_tiles, observers, targets, shapes };
        if let Some((rows, size)) = scenario.map.as_ref().zip(scenario.size()) {
            let tilemap = stage.spawn_map(rows, size.into(), layout);
            if scenario.sealed {
                stage.app.world_mut().entity_mut(tilemap).insert(SealedCorners);
            }
            stage.raise(scenario);
        }
        stage
    }

    fn raise(&mut self, scenario: &Scenario) {
        let world = self.app.world_mut();
        for (tiles, row) in self.tiles.iter().zip(scenario.ground.iter().flatten()) {
            for (&tile, digit) in tiles.iter().zip(row.bytes()) {
                world.entity_mut(tile).insert(Elevation(f32::from(digit - b'0')));
            }
        }
        for cover in &scenario.cover {
            world.spawn((Opaque, Height(cover.height), TilePos::from(cover.at)));
        }
    }

    fn spawn_map(&mut self, rows: &[String], size: TilemapSize, layout: Layout) -> Entity {
        let (kind, grid_size) = match layout {
            Layout::Square => (TilemapType::Square, TilemapGridSize::new(16.0, 16.0)),
            Layout::Diamond => {
                (TilemapType::Isometric(IsoCoordSystem::Diamond), TilemapGridSize::new(16.0, 8.0))
            }
        };
        let (tile_size, anchor) = (TilemapTileSize::new(16.0, 16.0), TilemapAnchor::None);
        let centre =
            |x, y| TilePos { x, y }.center_in_world(&size, &grid_size, &tile_size, &kind, &anchor);
        self.world_from_tiles =
            bevy::math::Affine2::from_cols(centre(1, 0), centre(0, 1), MAP_OFFSET);

        let world = self.app.world_mut();
        let transform = Transform::from_translation(MAP_OFFSET.extend(0.0));
        let tilemap = world
            .spawn((size, grid_size, tile_size, kind, anchor, transform, FogOfWar::default()))
            .id();
        let mut storage = TileStorage::empty(size);
        for (y, row) in (0..).zip(rows) {
            let spawn_tile = |(x, symbol)| {
                let position = TilePos { x, y };
                let mut tile = world.spawn(TileBundle {
                    position,
                    tilemap_id: TilemapId(tilemap),
                    ..default()
                });
                if symbol == '#' {
                    tile.insert(Opaque);
                }
                storage.set(&position, tile.id());
                tile.id()
            };
            self.tiles.push((0..).zip(row.chars()).map(spawn_tile).collect());
        }
        world.entity_mut(tilemap).insert(storage).id()
    }

    fn build_walls(&mut self, step: &Step) {
        let entity = |tile: &UVec2| self.tiles[tile.y as usize][tile.x as usize];
        for tile in &step.close {
            self.app.world_mut().entity_mut(entity(tile)).insert(Opaque);
        }
        for tile in &step.open {
            self.app.world_mut().entity_mut(entity(tile)).remove::<Opaque>();
        }
    }

    fn act(&mut self, step: &Step) {
        let world = self.app.world_mut();
        let place = |at| {
            Transform::from_translation(self.world_from_tiles.transform_point2(at).extend(0.0))
        };

        cast(world, &mut self.observers, &step.observers, Sees::all());
        for (name, spec) in &step.observers {
            let mut entity = world.entity_mut(self.observers[name]);
            let observer = Observer::new(spec.range).with_metric(spec.metric);
            let facing = self.world_from_tiles.transform_vector2(spec.facing.unwrap_or(Vec2::X));
            write(&mut entity, observer.with_fov_degrees(spec.fov.unwrap_or(360.0)));
            write(&mut entity, place(spec.at));
            write(&mut entity, Facing(facing));
            write(&mut entity, Team(spec.team));
            write_or_remove(&mut entity, spec.eye.map(EyeHeight));
        }
        cast(world, &mut self.targets, &step.targets, Target);
        for (name, spec) in &step.targets {
            let mut entity = world.entity_mut(self.targets[name]);
            write(&mut entity, place(spec.at));
            write_or_remove(&mut entity, spec.height.map(Height));
        }
        cast(world, &mut self.shapes, &step.shapes, ());
        for (name, spec) in &step.shapes {
            let mut entity = world.entity_mut(self.shapes[name]);
            write(&mut entity, occluder(spec, self.world_from_tiles.matrix2));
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
fn occluder(spec: &ShapeSpec, world_from_tiles: Mat2) -> Occluder {
    let in_world =
        |points: &Vec<Vec2>| Vec::from_iter(points.iter().map(|&point| world_from_tiles * point));
    let occluder = match (&spec.line, &spec.polygon) {
        (Some(points), _) => Occluder::polyline(in_world(points)),
        (_, Some(points)) => Occluder::polygon(in_world(points)),
        _ => Occluder::circle(spec.circle.unwrap_or_default().z),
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
