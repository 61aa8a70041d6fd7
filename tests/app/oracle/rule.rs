//! Who sees what in a scene.

use std::{
    collections::{HashMap, HashSet},
    f64::consts::TAU,
};

use bevy::math::DVec2;
use bevy_sightline::geometry::Lattice;

use super::{
    obstacles::Lines,
    rays,
    scene::{Map, Scene, Unit},
    shadowcasting::unobstructed_with_seals,
};
use crate::harness::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    No,
    /// It is so near an edge that rounding decides.
    Either,
    Yes,
}

impl Answer {
    /// `test` gets a margin in tiles, which works for the target if it is positive.
    fn within(margin: f64, test: impl Fn(f64) -> bool) -> Self {
        match test(margin) {
            false => Self::No,
            true if test(-2e-3) => Self::Yes,
            true => Self::Either,
        }
    }

    pub fn allows(self, is_seen: bool) -> bool {
        self != if is_seen { Self::No } else { Self::Yes }
    }
}

pub struct Oracle<'w> {
    scene: Scene<'w>,
    /// By map and cell, each lamp that may reach it, its level there, and whether it surely does.
    light: HashMap<(usize, IVec2), Vec<(usize, f64, bool)>>,
    eyes: HashMap<Entity, Eye>,
}

struct Eye {
    unit: usize,
    observer: Observer,
    range: f64,
    near_range: Option<f64>,
    dark_range: f64,
    is_flare: bool,
    is_exact: bool,
    /// `None` if walls do nothing to it.
    open: Option<HashSet<IVec2>>,
}

fn tiles(length: Length) -> f64 {
    let Length::Tiles(tiles) = length else { panic!("the oracle takes lengths in tiles") };
    tiles.into()
}

fn radius_of(unit: &Unit) -> f64 {
    unit.entity.get::<TargetRadius>().map_or(0.0, |radius| tiles(radius.0))
}

fn has_layers(target: &Unit, wanted: u32) -> bool {
    target.entity.get::<SightLayers>().map_or(1, |layers| layers.0) & wanted != 0
}

fn concealment_of(target: &Unit, viewer: &Unit) -> f64 {
    let concealment = target.entity.get::<Concealment>().map_or(0.0, |it| it.0.into());
    if viewer.entity.contains::<Detector>() { 0.0 } else { concealment }
}

fn in_beam(lamp: &Unit, offset: DVec2) -> Answer {
    let half = lamp.entity.get::<LightCone>().map_or(TAU, |cone| f64::from(cone.angle) / 2.0);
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
            oracle.eyes.extend(oracle.read_eye(index).map(|eye| (entity, eye)));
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
        for cell in self.cast(unit, range) {
            let distance = grid.centre(cell - unit.eye.cell).length();
            if distance <= range + 1e-6 && grid.tile(cell).is_some() {
                let map = &self.scene.maps[unit.map];
                let answer = Lines::new(map, unit, None, cell, 0.0).by_cells(grid.centre(cell));
                let answer = answer.min(in_beam(unit, grid.centre(cell - unit.eye.cell)));
                let fade = range * f64::from(lamp.falloff);
                let share =
                    if fade == 0.0 { 1.0 } else { ((range - distance) / fade).clamp(0.0, 1.0) };
                let light = (index, f64::from(lamp.intensity) * share, answer == Answer::Yes);
                self.light
                    .entry((unit.map, cell))
                    .or_default()
                    .extend((answer != Answer::No).then_some(light));
            }
        }
    }

    fn read_eye(&self, index: usize) -> Option<Eye> {
        let unit = &self.scene.units[index];
        let flare = unit.entity.get::<Flare>();
        let observer =
            flare.map(|flare| Observer::new(flare.range)).or(unit.entity.get().copied())?;
        let range = Some(tiles(observer.range)).filter(|range| range.is_finite())?;
        let near_range = unit.entity.get::<NearSense>().map(|near| tiles(near.0));
        let has_walls = flare.is_none_or(|flare| flare.blocked_by_walls);
        let is_square = self.scene.maps[unit.map].grid.lattice == Lattice::Square;
        let largest_target = self.scene.units.iter().map(radius_of).fold(0.0, f64::max);
        Some(Eye {
            unit: index,
            observer,
            range,
            near_range,
            dark_range: unit.entity.get::<DarkRange>().map_or(1.5, |dark| tiles(dark.0)),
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
                let level = [
                    lamps
                        .clone()
                        .filter(|lamp| lamp.2)
                        .map(|lamp| lamp.1)
                        .fold(map.ambient, f64::max),
                    lamps.map(|lamp| lamp.1).fold(map.ambient, f64::max),
                ];
                levels.extend(map.grid.tile(cell).map(|tile| (map.name, tile, level)));
            }
        }
        levels
    }

    /// The team and the map of a working observer.
    pub fn observer(&self, entity: Entity) -> Option<(Team, &str)> {
        let unit = &self.scene.units[self.eyes.get(&entity)?.unit];
        Some((unit.entity.get().copied().unwrap_or_default(), self.scene.maps[unit.map].name))
    }

    fn target(&self, entity: Entity) -> Option<&Unit<'w>> {
        self.scene
            .units
            .iter()
            .find(|unit| unit.entity.id() == entity && unit.entity.contains::<Target>())
    }

    pub fn sees(&self, observer: Entity, target: Entity) -> Answer {
        let Some((eye, target)) = self.eyes.get(&observer).zip(self.target(target)) else {
            return Answer::No;
        };
        let look = self.look(eye);
        if target.entity.id() == observer {
            return Answer::Yes;
        }
        let gap = look.unit.eye.point.distance(target.body.point) - radius_of(target);
        if target.map != look.unit.map
            || target.covered.is_empty() && gap > 1.5 * look.longest_range() + 1.0
        {
            return Answer::No;
        }
        if !has_layers(target, look.unit.entity.get::<Notices>().map_or(u32::MAX, |it| it.0)) {
            return Answer::No;
        }
        let concealment = concealment_of(target, look.unit);
        let covered = target.covered.iter().map(|&cell| {
            let (centre, walls) = (look.map.grid.centre(cell), look.walls_near(cell, 0.0));
            let is_clear = |margin| look.is_clear(cell, centre, target, &walls, margin);
            let lines = Lines::new(look.map, look.unit, Some(target), cell, 0.0);
            look.reaches_tile(cell, concealment)
                .min(Answer::within(2e-3, is_clear))
                .min(look.past_obstacles(&lines, centre))
        });
        covered.chain([look.sees_body(target, concealment)]).max().unwrap()
    }

    pub fn senses(&self, entity: Entity, target: Entity) -> Answer {
        let unit =
            self.scene.units.iter().find(|unit| unit.entity.id() == entity && entity != target);
        let sense = unit.and_then(|unit| unit.entity.get::<Sense>());
        let (Some(unit), Some(sense), Some(target)) = (unit, sense, self.target(target)) else {
            return Answer::No;
        };
        let (grid, concealment) = (&self.scene.maps[unit.map].grid, concealment_of(target, unit));
        if unit.map != target.map || concealment >= 1.0 || !has_layers(target, sense.layers) {
            return Answer::No;
        }
        let to_tiles =
            target.covered.iter().map(|&cell| grid.centre(cell - unit.body.cell).length());
        let distance = to_tiles
            .fold(unit.body.point.distance(target.body.point) - radius_of(target), f64::min);
        Answer::within(2e-3, |margin| distance <= tiles(sense.range) * (1.0 - concealment) + margin)
    }

    /// The tiles of its map that an observer may see.
    pub fn view(&self, observer: Entity) -> Vec<(UVec2, Answer)> {
        let Some(look) = self.eyes.get(&observer).map(|eye| self.look(eye)) else {
            return Vec::new();
        };
        let (centre, reach) = (look.unit.eye.cell.as_dvec2(), look.longest_range() * 1.16 + 1.0);
        let open = rays::cells_around(centre, centre, reach).filter(|&cell| look.is_open(cell));
        let tiles =
            open.filter_map(|cell| Some((look.map.grid.tile(cell)?, look.sees_open_tile(cell))));
        tiles.filter(|&(_, answer)| answer != Answer::No).collect()
    }

    fn look<'a>(&'a self, eye: &'a Eye) -> Look<'a> {
        let unit = &self.scene.units[eye.unit];
        Look { oracle: self, eye, unit, map: &self.scene.maps[unit.map] }
    }
}

/// One observer, looking.
struct Look<'a> {
    oracle: &'a Oracle<'a>,
    eye: &'a Eye,
    unit: &'a Unit<'a>,
    map: &'a Map<'a>,
}

impl Look<'_> {
    fn longest_range(&self) -> f64 {
        self.eye.range.max(self.eye.near_range.unwrap_or(0.0))
    }

    fn is_open(&self, cell: IVec2) -> bool {
        self.eye.open.as_ref().is_none_or(|open| open.contains(&cell))
    }

    fn sees_open_tile(&self, cell: IVec2) -> Answer {
        let answer = self.reaches_tile(cell, 0.0);
        if answer == Answer::No || self.eye.open.is_none() {
            return answer;
        }
        answer.min(
            Lines::new(self.map, self.unit, None, cell, 0.0).by_cells(self.map.grid.centre(cell)),
        )
    }

    /// The tests of shapes and heights, for the centre of a target or of a tile that it covers.
    fn past_obstacles(&self, lines: &Lines, centre: DVec2) -> Answer {
        match (&self.eye.open, self.eye.is_exact) {
            (None, _) => Answer::Yes,
            (_, true) => lines.exactly(centre, 3e-3),
            (_, false) => lines.by_cells(centre),
        }
    }

    /// A wall looks lit only across a floor beside it that lies towards both the lamp and the eye.
    fn light(&self, cell: IVec2, must_be_sure: bool) -> f64 {
        let (grid, from) = (&self.map.grid, self.unit.eye.cell);
        let shows = |lamp: &Unit| {
            let is_floor = |cell| cell == lamp.eye.cell || !self.map.blocks(cell, lamp.entity.id());
            is_floor(cell) || cell == from || {
                let mut lit_sides = grid.neighbours_towards(cell, lamp.eye.cell).into_iter();
                lit_sides.any(|side| {
                    is_floor(side) && grid.neighbours_towards(cell, from).contains(&side)
                })
            }
        };
        let lamps = self.oracle.light.get(&(self.unit.map, cell)).into_iter().flatten();
        let levels = lamps
            .filter(|&&(lamp, _, is_sure)| {
                (is_sure || !must_be_sure) && shows(&self.oracle.scene.units[lamp])
            })
            .map(|lamp| lamp.1);
        levels.fold(self.map.ambient, f64::max)
    }

    fn haze(&self, cell: IVec2) -> f64 {
        let (grid, from) = (&self.map.grid, self.unit.eye.cell);
        let is_between =
            |hazy: &IVec2| hazy.cmpge(from.min(cell)).all() && hazy.cmple(from.max(cell)).all();
        if cell == from || !self.map.haze.keys().any(is_between) {
            return 0.0;
        }
        let step = grid.centre(cell - from).length() / f64::from(grid.steps_between(from, cell));
        let amount = |under: IVec2| {
            let share = if under == from || under == cell { 0.25 } else { 0.5 };
            self.amounts(&self.map.haze, under).sum::<f64>() * share * step
        };
        grid.line(from, cell).into_iter().flatten().map(amount).sum()
    }

    /// Those on a cell that this observer does not see through.
    fn amounts<'b>(
        &'b self,
        all: &'b HashMap<IVec2, Vec<(Entity, f64)>>,
        cell: IVec2,
    ) -> impl Iterator<Item = f64> + 'b {
        let on_cell = all.get(&cell).into_iter().flatten();
        on_cell.filter(|it| !self.map.sees_through(self.unit.entity.id(), it.0)).map(|it| it.1)
    }

    /// The line must be in foliage only at its two ends, and there for less than the depth.
    fn is_behind_foliage(&self, cell: IVec2) -> bool {
        let (grid, from) = (&self.map.grid, self.unit.eye.cell);
        if self.map.foliage.is_empty() || cell == from {
            return false;
        }
        let step = grid.centre(cell - from).length() / f64::from(grid.steps_between(from, cell));
        let depth_on = |cell| self.amounts(&self.map.foliage, cell).reduce(f64::min);
        (0..2).all(|side| {
            let depths =
                Vec::from_iter(grid.line(from, cell).iter().map(|pair| depth_on(pair[side])));
            let runs = depths.split(Option::is_none);
            let is_crossed = runs
                .clone()
                .skip(1)
                .take(runs.count().saturating_sub(2))
                .any(|run| !run.is_empty());
            let used: f64 =
                depths[1..depths.len() - 1].iter().flatten().map(|it| step / it.max(1.0)).sum();
            is_crossed || used > 0.9999
        })
    }

    /// What is left of the range and of the near sense towards a cell. A negative `margin` counts only
    /// the light that is sure.
    fn ranges(&self, cell: IVec2, concealment: f64, margin: f64) -> [f64; 2] {
        let Eye { range, dark_range, near_range, is_flare, .. } = *self.eye;
        let (light, haze) =
            if is_flare { (1.0, 0.0) } else { (self.light(cell, margin < 0.0), self.haze(cell)) };
        let is_hidden = !is_flare && self.is_behind_foliage(cell);
        let lit_range = range.min(dark_range + (range - dark_range) * light);
        [Some(lit_range), near_range].map(|range| match range {
            Some(range) if concealment < 1.0 && !is_hidden => range * (1.0 - concealment) - haze,
            _ => f64::MIN,
        })
    }

    fn passes_range_and_cone(
        &self,
        offset: DVec2,
        [range, near_range]: [f64; 2],
        margin: f64,
    ) -> bool {
        let distance = self.map.grid.distance(self.eye.observer.metric, offset);
        let half_fov = f64::from(self.eye.observer.fov) / 2.0;
        let in_cone = half_fov * 2.0 >= TAU - 1e-6
            || offset.length() <= margin.max(0.0)
            || self.unit.facing.angle_to(offset).abs()
                <= half_fov + margin / offset.length().min(1.0);
        // An edge is inside, so a strict answer gives no distance away.
        let slack = margin.max(1e-6);
        distance <= range + slack && in_cone || distance <= near_range + slack
    }

    fn reaches_tile(&self, cell: IVec2, concealment: f64) -> Answer {
        let offset = self.map.grid.centre(cell - self.unit.eye.cell);
        if self.map.grid.distance(self.eye.observer.metric, offset) > self.longest_range() + 1.0 {
            return Answer::No;
        }
        Answer::within(2e-3, |margin| {
            self.passes_range_and_cone(offset, self.ranges(cell, concealment, margin), margin)
        })
    }

    /// The walls that an exact line could meet on its way to within `radius` of a cell.
    fn walls_near(&self, cell: IVec2, radius: f64) -> Vec<IVec2> {
        let (from, to) = (self.unit.eye.point, cell.as_dvec2());
        let cells = rays::cells_around(from, to, radius + 1.0).take_while(|_| self.eye.is_exact);
        let beside_line = cells.filter(|&wall| rays::entry(from, to, wall, radius + 1.0).is_some());
        beside_line
            .filter(|&it| it != self.unit.eye.cell && self.map.blocks(it, self.unit.entity.id()))
            .collect()
    }

    /// The test of walls for a point of a target. `cell` is the target's, or one that it covers.
    fn is_clear(
        &self,
        cell: IVec2,
        point: DVec2,
        target: &Unit,
        walls: &[IVec2],
        margin: f64,
    ) -> bool {
        if !self.eye.is_exact {
            return self.is_open(cell);
        }
        let first_hit = |is_own: bool, margin| {
            let walls = walls
                .iter()
                .filter(|wall| is_own == (**wall == cell || target.covered.contains(wall)));
            walls
                .filter_map(|&wall| rays::entry(self.unit.eye.point, point, wall, margin))
                .fold(2.0, f64::min)
        };
        first_hit(true, margin) <= first_hit(false, -margin)
    }

    fn sees_body(&self, target: &Unit, concealment: f64) -> Answer {
        let (from, centre, cell) = (self.unit.eye.point, target.body.point, target.body.cell);
        let radius = radius_of(target);
        let lines = Lines::new(self.map, self.unit, Some(target), cell, radius);
        let at_centre = self.past_obstacles(&lines, centre);
        // The nearest part of a disc in any direction is on its rim, or is the eye itself.
        let samples = (radius * 400.0) as u32;
        let rim =
            (0..samples).map(|step| DVec2::from_angle(TAU * f64::from(step) / f64::from(samples)));
        let walls = self.walls_near(cell, radius);
        Answer::within(if radius > 0.0 { 0.02 } else { 2e-3 }, |margin| {
            let ranges = self.ranges(cell, concealment, margin);
            let is_past_obstacles = |point: DVec2| {
                let is_on_rim = self.eye.is_exact && point != centre;
                let answer = if is_on_rim { lines.to_rim(point, centre, 0.02) } else { at_centre };
                answer == Answer::Yes || answer == Answer::Either && margin > 0.0
            };
            let eye_itself = (from.distance(centre) <= radius + margin).then_some(from);
            let mut points = [centre]
                .into_iter()
                .chain(eye_itself)
                .chain(rim.clone().map(|it| centre + it * radius));
            points.any(|point| {
                // A point that is no tile centre cannot be exactly on the edge of the range.
                let ranges = ranges.map(|range| range + margin.min(0.0) * f64::from(point != from));
                self.passes_range_and_cone(point - from, ranges, margin)
                    && self.is_clear(cell, point, target, &walls, margin)
                    && is_past_obstacles(point)
            })
        })
    }
}
