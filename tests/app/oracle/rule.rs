//! Who sees what in a scene.

use std::f64::consts::TAU;

use bevy::{
    math::DVec2,
    platform::collections::{HashMap, HashSet},
};
use bevy_sightline::geometry::Lattice;

use super::{
    Answer,
    look::{Eye, Look},
    obstacles::Lines,
    rays,
    scene::{Scene, Unit},
    shadowcasting::unobstructed_with_seals,
};
use crate::harness::*;

pub struct Oracle<'w> {
    pub(super) scene: Scene<'w>,
    /// By map and cell.
    pub(super) light: HashMap<(usize, IVec2), Vec<Glow>>,
    /// By observer. The first is for its own map, and the rest for the other storeys.
    pub(super) eyes: HashMap<Entity, Vec<Eye>>,
}

/// The light of one lamp on a cell that only shapes may keep it from.
pub(super) struct Glow {
    /// Its index among the units.
    pub lamp: usize,
    pub level: f64,
    pub is_in_beam: Answer,
    pub reaches_centre: Answer,
}

pub(super) fn tiles(length: Length) -> f64 {
    let Length::Tiles(tiles) = length else { panic!("the oracle takes lengths in tiles") };
    tiles.into()
}

pub(super) fn radius_of(unit: &Unit) -> f64 {
    unit.entity.get::<TargetRadius>().map_or(0.0, |radius| tiles(radius.0))
}

fn has_layers(target: &Unit, wanted: u32) -> bool {
    target.entity.get::<SightLayers>().map_or(1, |layers| layers.0) & wanted != 0
}

fn concealment_of(target: &Unit, viewer: &Unit) -> f64 {
    let concealment = target.entity.get::<Concealment>().map_or(0.0, |it| it.0.into());
    if perception_of(viewer).is_detector { 0.0 } else { concealment }
}

fn perception_of(unit: &Unit) -> Perception {
    unit.entity.get().copied().unwrap_or_default()
}

fn in_beam(lamp: &Unit, offset: DVec2) -> Answer {
    let fov = lamp.entity.get::<LightSource>().map(|light| f64::from(light.fov));
    let half = fov.filter(|&fov| fov < TAU).map_or(TAU, |fov| fov / 2.0);
    Answer::within(2e-3, |margin| {
        offset == DVec2::ZERO || lamp.facing.angle_to(offset).abs() <= half + margin
    })
}

impl<'w> Oracle<'w> {
    pub fn new(world: &'w World) -> Self {
        let mut oracle = Self { scene: Scene::read(world), light: default(), eyes: default() };
        for index in 0..oracle.scene.units.len() {
            oracle.add_lamp(index);
            let entity = oracle.scene.units[index].entity.id();
            if let Some(eye) = oracle.read_eye(index) {
                oracle.eyes.entry(entity).or_default().push(eye);
            }
        }
        oracle
    }

    /// The entities that must be moved before the answers can be trusted.
    pub fn on_edge(&self) -> Vec<Entity> {
        self.scene
            .units
            .iter()
            .filter(|unit| unit.is_on_edge)
            .map(|unit| unit.entity.id())
            .collect()
    }

    fn cast(&self, unit: &Unit, range: f64) -> HashSet<IVec2> {
        let map = &self.scene.maps[unit.map];
        let depths = if map.grid.lattice == Lattice::Hex { range * 1.16 } else { range } as i32 + 1;
        let is_wall = |cell| map.blocks(cell, unit.entity.id());
        unobstructed_with_seals(map.grid.lattice, map.is_sealed, unit.eye.cell, depths, is_wall)
            .into_iter()
            .collect()
    }

    fn add_lamp(&mut self, index: usize) {
        let unit = &self.scene.units[index];
        let Some(lamp) = unit.entity.get::<LightSource>().filter(|lamp| lamp.enabled) else {
            return;
        };
        let (grid, range) = (&self.scene.maps[unit.map].grid, tiles(lamp.range));
        let open = self.cast(unit, range);
        let centre = unit.eye.cell.as_dvec2();
        for cell in rays::cells_around(centre, centre, range * 1.16 + 1.0) {
            let offset = grid.centre(cell - unit.eye.cell);
            if offset.length() > range + 1e-6 || grid.tile(cell).is_none() {
                continue;
            }
            let lines = Lines::new(&self.scene, unit, None, cell, 0.0);
            let is_in_beam = in_beam(unit, offset);
            if is_in_beam != Answer::No && lines.is_open_by_cells(&open) {
                let fade = range * f64::from(lamp.falloff);
                let share = if fade == 0.0 {
                    1.0
                } else {
                    ((range - offset.length()) / fade).clamp(0.0, 1.0)
                };
                let level = f64::from(lamp.intensity) * share;
                let reaches_centre = lines.past_shapes_by_cells(grid.centre(cell)).min(is_in_beam);
                let glow = Glow { lamp: index, level, is_in_beam, reaches_centre };
                self.light.entry((unit.map, cell)).or_default().push(glow);
            }
        }
    }

    fn read_eye(&self, index: usize) -> Option<Eye> {
        let unit = &self.scene.units[index];
        let flare = unit.entity.get::<Flare>();
        let observer =
            flare.map(|flare| Observer::new(flare.range)).or(unit.entity.get().copied())?;
        let range = Some(tiles(observer.range)).filter(|range| range.is_finite())?;
        let near_range = perception_of(unit).near_range.map(tiles);
        let has_walls = flare.is_none_or(|flare| flare.blocked_by_walls);
        let is_square = self.scene.maps[unit.map].grid.lattice == Lattice::Square;
        let largest_target = self.scene.units.iter().map(radius_of).fold(0.0, f64::max);
        Some(Eye {
            unit: index,
            observer,
            range,
            near_range,
            dark_range: unit.entity.get::<Perception>().map_or(1.5, |own| tiles(own.dark_range)),
            is_flare: flare.is_some(),
            is_exact: has_walls && is_square && unit.entity.contains::<ExactSight>(),
            open: has_walls.then(|| {
                self.cast(unit, range.max(near_range.unwrap_or(0.0)) + largest_target + 1.0)
            }),
        })
    }

    /// How lit each tile within reach of a lamp is on its brightest side, at least and at most.
    pub fn light_levels(&self) -> Vec<(&str, UVec2, [f64; 2])> {
        let mut levels = Vec::new();
        for unit in &self.scene.units {
            let Some(lamp) = unit.entity.get::<LightSource>() else { continue };
            let (map, centre) = (&self.scene.maps[unit.map], unit.eye.cell.as_dvec2());
            for cell in rays::cells_around(centre, centre, tiles(lamp.range) + 1.0) {
                let lamps = self.light.get(&(unit.map, cell)).into_iter().flatten();
                let level = [Answer::Yes, Answer::Either].map(|least| {
                    let reaching = lamps.clone().filter(|glow| glow.reaches_centre >= least);
                    reaching.map(|glow| glow.level).fold(map.ambient, f64::max)
                });
                levels.extend(map.grid.tile(cell).map(|tile| (map.name, tile, level)));
            }
        }
        levels
    }

    /// The team and the map of a working observer.
    pub fn observer(&self, entity: Entity) -> Option<(Team, &str)> {
        let unit = &self.scene.units[self.eyes.get(&entity)?[0].unit];
        Some((unit.entity.get().copied().unwrap_or_default(), self.scene.maps[unit.map].name))
    }

    fn target(&self, entity: Entity) -> Option<&Unit<'w>> {
        self.scene
            .units
            .iter()
            .find(|unit| unit.entity.id() == entity && unit.entity.contains::<Target>())
    }

    pub fn sees(&self, observer: Entity, target: Entity) -> Answer {
        let Some(target) = self.target(target) else { return Answer::No };
        let Some(look) = self.looks(observer).find(|look| look.unit.map == target.map) else {
            return Answer::No;
        };
        if target.entity.id() == observer {
            return Answer::Yes;
        }
        let gap = look.unit.eye.point.distance(target.body.point) - radius_of(target);
        if target.covered.is_empty() && gap > 1.5 * look.longest_range() + 1.0 {
            return Answer::No;
        }
        if !has_layers(
            target,
            look.unit.entity.get::<Perception>().map_or(u32::MAX, |own| own.notices.0),
        ) {
            return Answer::No;
        }
        let concealment = concealment_of(target, look.unit);
        let covered = target.covered.iter().map(|&cell| {
            let (centre, walls) = (look.map.grid.centre(cell), look.walls_near(cell, 0.0));
            let lines = Lines::new(&self.scene, look.unit, Some(target), cell, 0.0);
            let is_clear =
                |margin| lines.is_deep() || look.is_clear(cell, centre, target, &walls, margin);
            look.reaches_tile(&lines, Some(target), concealment)
                .min(Answer::within(2e-3, is_clear))
                .min(look.past_obstacles(&lines, centre))
        });
        covered.chain([look.sees_body(target, concealment)]).max().unwrap()
    }

    pub fn senses(&self, entity: Entity, target: Entity) -> Answer {
        let map = self.target(target).filter(|_| entity != target).map(|target| target.map);
        let unit = self
            .scene
            .units
            .iter()
            .find(|unit| unit.entity.id() == entity && Some(unit.map) == map);
        let sense = unit.and_then(|unit| unit.entity.get::<Sense>());
        let (Some(unit), Some(sense), Some(target)) = (unit, sense, self.target(target)) else {
            return Answer::No;
        };
        let (grid, concealment) = (&self.scene.maps[unit.map].grid, concealment_of(target, unit));
        if concealment >= 1.0 || !has_layers(target, sense.layers) {
            return Answer::No;
        }
        let to_tiles =
            target.covered.iter().map(|&cell| grid.centre(cell - unit.free_body.cell).length());
        let distance = to_tiles
            .fold(unit.free_body.point.distance(target.body.point) - radius_of(target), f64::min);
        Answer::within(2e-3, |margin| distance <= tiles(sense.range) * (1.0 - concealment) + margin)
    }

    /// The tiles that an observer may see, each with the name of its map.
    pub fn view(&self, observer: Entity) -> Vec<(&str, UVec2, Answer)> {
        let mut tiles = Vec::new();
        for look in self.looks(observer) {
            let centre = look.unit.eye.cell.as_dvec2();
            for cell in rays::cells_around(centre, centre, look.longest_range() * 1.16 + 1.0) {
                let Some(tile) = look.map.grid.tile(cell).filter(|_| look.may_be_open(cell)) else {
                    continue;
                };
                let answer = look.sees_tile(cell);
                if answer != Answer::No && !self.scene.is_air(look.unit.map, cell) {
                    tiles.push((look.map.name, tile, answer));
                }
            }
        }
        tiles
    }

    /// How an observer looks at its own map, and then at each other storey.
    pub(super) fn looks(&self, observer: Entity) -> impl Iterator<Item = Look<'_>> {
        self.eyes.get(&observer).into_iter().flatten().map(|eye| {
            let unit = &self.scene.units[eye.unit];
            Look { oracle: self, eye, unit, map: &self.scene.maps[unit.map] }
        })
    }
}
