//! The way of a noise up and down.
//!
//! ```text
//!         E - - - - p          The noise N goes along its own storey to the overlap p, straight up
//!   ==============  |  ====    through the open air there, and on to the ear E. The climb counts
//!       N - - - - - p          as distance.
//! ```
//!
//! The *overlaps* that are tried are the edges of open air, and the places right over or under the source
//! and each ear. Each *landing* on a storey starts one search there. The nearest comes first, and one that an
//! earlier search has reached as cheaply is skipped, which in the open is nearly every one.

use bevy::prelude::*;

use super::{
    query::PlacedNoise,
    search::{Ear, SoundSearch, Way},
};
use crate::{
    grid::{Bounds, block_tiles},
    obstacles::Obstacles,
    sight::Sight,
    space::Stack,
};

/// How far from its source a noise looks for the edges of open air, along each axis.
const FURTHEST_PASSAGE: i32 = 64;

/// The most searches for one noise.
const MOST_LANDINGS: usize = 256;

/// A way must be shorter than the best so far by this much to be worth a search, in tiles.
const LEAST_GAIN: f32 = 0.25;

/// A place from which a noise goes on along one storey.
struct Landing {
    storey: usize,
    overlap: usize,
    cost: f32,
    way: Way,
}

/// The state of the search for one noise. Points are on the ground of the noise's own storey.
struct Climb<'a> {
    sight: &'a Sight<'a, 'a>,
    noise: &'a PlacedNoise,
    stack: &'a Stack,
    /// The source comes first.
    overlaps: Vec<Vec2>,
    /// By storey and then by overlap, the least cost at which a search has got there.
    costs: Vec<f32>,
    landings: Vec<Landing>,
}

impl Sight<'_, '_> {
    pub(super) fn carry_between_storeys(
        &self,
        noise: &PlacedNoise,
        ears: &mut [Ear],
        search: &mut SoundSearch,
    ) {
        let space = &self.environment.spaces[noise.space];
        let source = space.layout.lattice().to_ground(noise.position.point);
        let mut climb = Climb {
            sight: self,
            noise,
            stack: &space.stack,
            overlaps: vec![source],
            costs: Vec::new(),
            landings: Vec::new(),
        };
        let start = Landing { storey: space.stack.own, overlap: 0, cost: 0.0, way: default() };
        climb.reach_ears(&start, ears, search);
        let span = climb
            .stack
            .others()
            .map(|other| (other.floor_height - space.stack.floor_height()).abs());
        // To come back to its own storey, a way must climb twice.
        let least_climb = span.fold(f32::MAX, f32::min);
        let may_gain = |ear: &Ear| {
            let climbs = if ear.storey == space.stack.own { 2.0 } else { 1.0 };
            source.distance(ear.point) + climbs * least_climb < ear.cost
        };
        if !ears.iter().any(may_gain) {
            return;
        }

        climb.list_overlaps(ears.iter().filter(|ear| may_gain(ear)));
        climb.reach_overlaps(&start, ears, search);
        for _ in 0..MOST_LANDINGS {
            let Some(landing) = climb.next_landing(ears) else { return };
            climb.reach_ears(&landing, ears, search);
            climb.reach_overlaps(&landing, ears, search);
        }
        warn_once!(
            "A noise is past the limit of {MOST_LANDINGS} changes of storey, so it goes no further."
        );
    }
}

impl Climb<'_> {
    /// The obstacles of a storey, and what to add to a point to get onto its ground.
    fn storey(&self, index: usize) -> (&Obstacles, Vec2) {
        let storey = &self.stack.storeys[index];
        let obstacles = self.sight.environment.obstacles(storey.space).own_storey();
        (obstacles, obstacles.lattice().to_ground(storey.offset.as_vec2()))
    }

    fn list_overlaps<'e>(&mut self, ears: impl Iterator<Item = &'e Ear>) {
        let radius = (self.noise.loudness * 1.16).min(FURTHEST_PASSAGE as f32) as i32;
        let area = Bounds::around(self.noise.position.cell, radius);
        let lattice = self.storey(0).0.lattice();
        let mut edges = Vec::new();
        for index in 1..self.stack.storeys.len() {
            let offset = self.stack.storeys[index].offset;
            let (obstacles, _) = self.storey(index);
            let area = area.shifted(offset);
            for block in area.blocks().iter() {
                for built in
                    block_tiles(block, obstacles.built_cells_in(block) & area.block_bits(block))
                {
                    let beside = lattice.steps().iter().map(|step| built + step);
                    edges.extend(
                        beside.filter(|&cell| obstacles.is_air(cell)).map(|cell| cell - offset),
                    );
                }
            }
        }
        edges.sort_unstable_by_key(IVec2::to_array);
        edges.dedup();
        // A wall that runs to the edge of the maps must not let noise round its end.
        edges.retain(|&cell| {
            self.stack.storeys.iter().any(|storey| {
                let layout = &self.sight.environment.spaces[storey.space].layout;
                layout.tiles_with_laps().contains(layout.shape().tile_at(cell + storey.offset))
            })
        });
        self.overlaps.extend(ears.map(|ear| ear.point));
        self.overlaps.extend(edges.into_iter().map(|cell| lattice.to_ground(cell.as_vec2())));
        self.costs = vec![f32::MAX; self.overlaps.len() * self.stack.storeys.len()];
    }

    /// What it takes off a noise to go through the floor height of a storey at a point, if it can.
    fn loss_through(&self, upper: usize, point: Vec2) -> Option<f32> {
        let mut loss = (self.stack.storeys[upper].floor_height
            - self.stack.storeys[upper - 1].floor_height)
            .abs();
        for index in [upper - 1, upper] {
            let (obstacles, offset) = self.storey(index);
            let point = obstacles.lattice().lift(point + offset);
            let cell = obstacles.lattice().tile_at(point);
            // A noise gets into a wall or a shape, and from there it would get out on any side.
            if self.stack.storeys[index].is_loading
                || obstacles.is_wall(cell)
                || obstacles.is_in_or_on_shape(point)
            {
                return None;
            }
            if index == upper && obstacles.has_floor(cell) {
                loss += obstacles.floor_muffling();
            }
        }
        loss.is_finite().then_some(loss)
    }

    /// Whether a way that has got to a point of a storey at some cost could be the best to any ear.
    fn may_help(&self, storey: usize, point: Vec2, cost: f32, ears: &[Ear]) -> bool {
        let height_of = |storey: usize| self.stack.storeys[storey].floor_height;
        ears.iter().any(|ear| {
            let least = cost
                + point.distance(ear.point)
                + (height_of(storey) - height_of(ear.storey)).abs();
            least + LEAST_GAIN * f32::from(ear.is_reached()) < ear.cost
        })
    }

    /// Runs a search from a landing, to ears whose points are on the ground of its storey.
    fn search_from(&self, landing: &Landing, ears: &mut [Ear], search: &mut SoundSearch) {
        let (_, offset) = self.storey(landing.storey);
        let space = self.stack.storeys[landing.storey].space;
        self.sight.carry_within(
            space,
            self.overlaps[landing.overlap] + offset,
            self.noise.maker,
            ears,
            search,
        );
    }

    /// The way to a landing, and on to an ear that the last search has reached.
    fn way_to(&self, ear: &Ear, landing: &Landing, search: &SoundSearch) -> Way {
        let (_, offset) = self.storey(landing.storey);
        let mut way = landing.way.clone();
        let first = way.points.len();
        way.points.extend(search.way_back(ear).map(|point| point - offset));
        way.points[first..].reverse();
        way
    }

    fn reach_ears(&self, landing: &Landing, ears: &mut [Ear], search: &mut SoundSearch) {
        let (_, offset) = self.storey(landing.storey);
        let mut here: Vec<_> = ears.iter_mut().filter(|ear| ear.storey == landing.storey).collect();
        let ear_for = |ear: &&mut Ear| {
            Ear::new(ear.point + offset, ear.owner, ear.cost - landing.cost - 1e-4)
        };
        let mut tried: Vec<_> = here.iter().map(ear_for).collect();
        self.search_from(landing, &mut tried, search);
        for (ear, tried) in here.iter_mut().zip(&tried).filter(|(_, tried)| tried.is_reached()) {
            ear.cost = landing.cost + tried.cost;
            ear.way = Some(Box::new(self.way_to(tried, landing, search)));
        }
    }

    /// The storeys to which a noise can go from a point of one, each with what that takes off it.
    fn exits(&self, storey: usize, point: Vec2) -> impl Iterator<Item = (usize, f32)> {
        let down = storey
            .checked_sub(1)
            .and_then(|lower| Some((lower, self.loss_through(storey, point)?)));
        let upper = Some(storey + 1).filter(|&upper| upper < self.stack.storeys.len());
        down.into_iter()
            .chain(upper.and_then(|upper| Some((upper, self.loss_through(upper, point)?))))
    }

    /// Queues a landing beyond each overlap that this one leads to.
    fn reach_overlaps(&mut self, landing: &Landing, ears: &[Ear], search: &mut SoundSearch) {
        let (_, offset) = self.storey(landing.storey);
        let start = self.overlaps[landing.overlap];
        let first = landing.storey * self.overlaps.len();
        let mut indices = Vec::new();
        let mut tried = Vec::new();
        for (index, &point) in self.overlaps.iter().enumerate() {
            let least = landing.cost + start.distance(point);
            let most = (self.costs[first + index] - LEAST_GAIN).min(self.noise.loudness);
            if least < most && self.may_help(landing.storey, point, least, ears) {
                indices.push(index);
                tried.push(Ear::new(point + offset, None, most - landing.cost));
            }
        }
        self.search_from(landing, &mut tried, search);

        let mut landings = Vec::new();
        for (overlap, tried) in
            indices.into_iter().zip(&tried).filter(|(_, tried)| tried.is_reached())
        {
            let cost = landing.cost + tried.cost;
            self.costs[first + overlap] = cost;
            for (storey, loss) in self.exits(landing.storey, self.overlaps[overlap]) {
                if self.may_help(storey, self.overlaps[overlap], cost + loss, ears) {
                    let mut way = self.way_to(tried, landing, search);
                    way.climb += (self.stack.storeys[storey].floor_height
                        - self.stack.storeys[landing.storey].floor_height)
                        .abs();
                    landings.push(Landing { storey, overlap, cost: cost + loss, way });
                }
            }
        }
        self.landings.append(&mut landings);
    }

    /// The cheapest landing that can still make a difference.
    fn next_landing(&mut self, ears: &[Ear]) -> Option<Landing> {
        self.landings.sort_by(|a, b| b.cost.total_cmp(&a.cost));
        while let Some(landing) = self.landings.pop() {
            let best = self.costs[landing.storey * self.overlaps.len() + landing.overlap];
            if landing.cost + LEAST_GAIN < best
                && self.may_help(landing.storey, self.overlaps[landing.overlap], landing.cost, ears)
            {
                return Some(landing);
            }
        }
        None
    }
}
