//! Finds the paths of a noise that go up and down between storeys.
//!
//! ```text
//!         E - - - - - p          The noise N goes along its own storey to the shaft p, straight up
//!   ================  |  ====    through the open air there, and on to the ear E. The climb counts
//!       N - - - - - - p          as distance.
//! ```
//!
//! A *shaft* is a point at which a path may go straight up or down, through open air or through a floor that muffles.
//! The shafts that are tried are at the edges of open air, at the source, and at each ear.
//!
//! A *landing* is where a path comes out of a shaft, and each landing starts a search on its storey. The cheapest
//! landing comes first. One that an earlier search has reached as cheaply is skipped, which in the open is nearly
//! every one.

use bevy::prelude::*;

use super::{
    MAX_CELLS_PER_TILE, PlacedNoise,
    ear::{COST_TOLERANCE, Ear, StoredPath},
    search::PathSearch,
};
use crate::{
    grid::{Bounds, block_cells},
    obstacles::Obstacles,
    sight::Sight,
    space::Stack,
};

/// How far from its source a noise looks for the edges of open air, along each axis.
const FURTHEST_SHAFT: i32 = 64;

/// The most landings that one noise goes on from.
const MOST_LANDINGS: usize = 256;

/// A path must be cheaper than the best so far by this much to be worth a search, in tiles.
const LEAST_GAIN: f32 = 0.25;

/// A place from which a noise goes on along one storey.
struct Landing {
    storey: usize,
    /// The index of the shaft that the noise comes out of.
    shaft: usize,
    /// The cost of `path`.
    cost: f32,
    /// The path from the source to this place.
    path: StoredPath,
}

/// The state of the search for one noise. Its points are on the ground of the noise's own storey.
struct StoreySearch<'a> {
    sight: &'a Sight<'a, 'a>,
    noise: &'a PlacedNoise,
    stack: &'a Stack,
    /// The point of each shaft. The first one is the source.
    shafts: Vec<Vec2>,
    /// The least cost at which a search has reached each shaft on each storey. See [`Self::cost_index`].
    best_costs: Vec<f32>,
    /// The landings that wait for their search.
    landings: Vec<Landing>,
}

impl Sight<'_, '_> {
    /// Finds the best path from a noise to each ear, on whatever storey that is.
    pub(super) fn find_paths_between_storeys(
        &self,
        noise: &PlacedNoise,
        ears: &mut [Ear],
        search: &mut PathSearch,
    ) {
        let space = &self.environment.spaces[noise.space];
        let stack = &space.stack;
        let source = space.layout.lattice().to_ground(noise.position.point);
        let mut storeys = StoreySearch {
            sight: self,
            noise,
            stack,
            shafts: vec![source],
            best_costs: Vec::new(),
            landings: Vec::new(),
        };

        let start = Landing { storey: stack.own, shaft: 0, cost: 0.0, path: default() };
        storeys.reach_ears(&start, ears, search);

        let climbs = stack.others().map(|other| (other.floor_height - stack.floor_height()).abs());
        let least_climb = climbs.fold(f32::MAX, f32::min);
        let may_gain_by_climbing = |ear: &Ear| {
            // To come back to its own storey, a path must climb twice.
            let climb_count = if ear.storey == stack.own { 2.0 } else { 1.0 };
            source.distance(ear.point) + climb_count * least_climb < ear.cost
        };
        if !ears.iter().any(may_gain_by_climbing) {
            return;
        }

        storeys.add_shafts(ears.iter().filter(|ear| may_gain_by_climbing(ear)));
        storeys.reach_shafts(&start, ears, search);
        for _ in 0..MOST_LANDINGS {
            let Some(landing) = storeys.next_landing(ears) else { return };
            storeys.reach_ears(&landing, ears, search);
            storeys.reach_shafts(&landing, ears, search);
        }
        warn_once!(
            "A noise is past the limit of {MOST_LANDINGS} changes of storey, so it goes no further."
        );
    }
}

impl StoreySearch<'_> {
    fn obstacles_of(&self, storey: usize) -> &Obstacles {
        self.sight.environment.obstacles(self.stack.storeys[storey].space).own_storey()
    }

    /// Returns what to add to a point of this search to get onto the ground of a storey.
    fn offset_of(&self, storey: usize) -> Vec2 {
        self.obstacles_of(storey).lattice().to_ground(self.stack.storeys[storey].offset.as_vec2())
    }

    /// Returns the height between the floors of two storeys.
    fn climb_between(&self, first: usize, second: usize) -> f32 {
        (self.stack.storeys[first].floor_height - self.stack.storeys[second].floor_height).abs()
    }

    /// Returns where `best_costs` has the cost of a shaft on a storey.
    fn cost_index(&self, storey: usize, shaft: usize) -> usize {
        storey * self.shafts.len() + shaft
    }

    /// Adds a shaft at each ear, and at each edge of open air near the noise.
    fn add_shafts<'e>(&mut self, ears: impl Iterator<Item = &'e Ear>) {
        let mut edges = self.edges_of_open_air();
        // A wall that runs to the edge of the maps must not let noise round its end.
        edges.retain(|&cell| self.is_on_any_map(cell));

        let lattice = self.obstacles_of(0).lattice();
        self.shafts.extend(ears.map(|ear| ear.point));
        self.shafts.extend(edges.into_iter().map(|cell| lattice.to_ground(cell.as_vec2())));
        self.best_costs = vec![f32::MAX; self.shafts.len() * self.stack.storeys.len()];
    }

    /// Returns the cells near the noise that are open air beside a floor or a wall, on any storey but the lowest.
    fn edges_of_open_air(&self) -> Vec<IVec2> {
        let radius = (self.noise.loudness * MAX_CELLS_PER_TILE).min(FURTHEST_SHAFT as f32) as i32;
        let near_noise = Bounds::around(self.noise.position.cell, radius);
        let steps = self.obstacles_of(0).lattice().steps();

        let mut edges = Vec::new();
        for storey in 1..self.stack.storeys.len() {
            let offset = self.stack.storeys[storey].offset;
            let obstacles = self.obstacles_of(storey);
            let area = near_noise.shifted(offset);
            for block in area.blocks().iter() {
                let built_cells = obstacles.built_cells_in(block) & area.block_bits(block);
                for built in block_cells(block, built_cells) {
                    for &step in steps {
                        if obstacles.is_air(built + step) {
                            edges.push(built + step - offset);
                        }
                    }
                }
            }
        }
        edges.sort_unstable_by_key(IVec2::to_array);
        edges.dedup();
        edges
    }

    /// Whether the map of any storey covers a cell.
    fn is_on_any_map(&self, cell: IVec2) -> bool {
        self.stack.storeys.iter().any(|storey| {
            let layout = &self.sight.environment.spaces[storey.space].layout;
            layout.tiles_with_laps().contains(layout.shape().tile_at(cell + storey.offset))
        })
    }

    /// Returns the cost of going between `upper` and the storey below it at a point, or `None` if that is blocked.
    fn cost_through_floor(&self, upper: usize, point: Vec2) -> Option<f32> {
        let mut cost = self.climb_between(upper, upper - 1);
        for storey in [upper - 1, upper] {
            let obstacles = self.obstacles_of(storey);
            let point = obstacles.lattice().lift(point + self.offset_of(storey));
            let cell = obstacles.lattice().cell_at(point);
            // A noise must not land in a wall or a shape, since from there it would get out on any side.
            if self.stack.storeys[storey].is_loading
                || obstacles.is_wall(cell)
                || obstacles.is_in_or_on_shape(point)
            {
                return None;
            }
            if storey == upper && obstacles.has_floor(cell) {
                cost += obstacles.floor_muffling();
            }
        }
        cost.is_finite().then_some(cost)
    }

    /// Returns the storeys that a noise can go to from a point of `storey`, each with the cost of going there.
    fn exits(&self, storey: usize, point: Vec2) -> impl Iterator<Item = (usize, f32)> + use<> {
        let mut down = None;
        if storey > 0 {
            down = self.cost_through_floor(storey, point).map(|cost| (storey - 1, cost));
        }
        let mut up = None;
        if storey + 1 < self.stack.storeys.len() {
            up = self.cost_through_floor(storey + 1, point).map(|cost| (storey + 1, cost));
        }
        down.into_iter().chain(up)
    }

    /// Whether a path that has got to a point of a storey at some cost could still be the best to any ear.
    fn may_help(&self, storey: usize, point: Vec2, cost: f32, ears: &[Ear]) -> bool {
        ears.iter().any(|ear| {
            let least_cost =
                cost + point.distance(ear.point) + self.climb_between(storey, ear.storey);
            let needed_gain = if ear.is_reached() { LEAST_GAIN } else { 0.0 };
            least_cost + needed_gain < ear.cost
        })
    }

    /// Runs a search from a landing. The points of `probes` are on the ground of the landing's storey.
    fn search_from(&self, landing: &Landing, probes: &mut [Ear], search: &mut PathSearch) {
        let space = self.stack.storeys[landing.storey].space;
        let start = self.shafts[landing.shaft] + self.offset_of(landing.storey);
        self.sight.find_paths_in_space(space, start, self.noise.maker, probes, search);
    }

    /// Returns the path to a landing, and on from there to a probe that the last search has reached.
    fn path_to(&self, probe: &Ear, landing: &Landing, search: &PathSearch) -> StoredPath {
        let offset = self.offset_of(landing.storey);
        let mut path = landing.path.clone();
        let first_new = path.points.len();
        path.points.extend(search.path_back(probe).map(|point| point - offset));
        path.points[first_new..].reverse();
        path
    }

    /// Searches from a landing to the ears on its storey, and gives each ear the new path if that is better.
    fn reach_ears(&self, landing: &Landing, ears: &mut [Ear], search: &mut PathSearch) {
        let offset = self.offset_of(landing.storey);
        let mut ears_here: Vec<_> =
            ears.iter_mut().filter(|ear| ear.storey == landing.storey).collect();

        // A probe stands in for an ear during one search, and counts its cost from the landing.
        let mut probes = Vec::with_capacity(ears_here.len());
        for ear in &ears_here {
            // `Ear::new` adds the tolerance, which the cost of the ear has already.
            let max_cost = ear.cost - landing.cost - COST_TOLERANCE;
            probes.push(Ear::new(ear.point + offset, ear.owner, max_cost));
        }
        self.search_from(landing, &mut probes, search);

        for (ear, probe) in ears_here.iter_mut().zip(&probes) {
            if probe.is_reached() {
                ear.cost = landing.cost + probe.cost;
                ear.stored_path = Some(Box::new(self.path_to(probe, landing, search)));
            }
        }
    }

    /// Searches from a landing to the shafts on its storey, and queues the landings that those lead to.
    fn reach_shafts(&mut self, landing: &Landing, ears: &[Ear], search: &mut PathSearch) {
        let offset = self.offset_of(landing.storey);
        let start = self.shafts[landing.shaft];

        let mut probed_shafts = Vec::new();
        let mut probes = Vec::new();
        for (shaft, &point) in self.shafts.iter().enumerate() {
            let least_cost = landing.cost + start.distance(point);
            let best_cost = self.best_costs[self.cost_index(landing.storey, shaft)];
            let max_cost = (best_cost - LEAST_GAIN).min(self.noise.loudness);
            if least_cost < max_cost && self.may_help(landing.storey, point, least_cost, ears) {
                probed_shafts.push(shaft);
                probes.push(Ear::new(point + offset, None, max_cost - landing.cost));
            }
        }
        self.search_from(landing, &mut probes, search);

        for (shaft, probe) in probed_shafts.into_iter().zip(&probes) {
            if !probe.is_reached() {
                continue;
            }
            let cost_to_shaft = landing.cost + probe.cost;
            let index = self.cost_index(landing.storey, shaft);
            self.best_costs[index] = cost_to_shaft;

            let point = self.shafts[shaft];
            for (storey, exit_cost) in self.exits(landing.storey, point) {
                let cost = cost_to_shaft + exit_cost;
                if self.may_help(storey, point, cost, ears) {
                    let mut path = self.path_to(probe, landing, search);
                    path.climb += self.climb_between(storey, landing.storey);
                    self.landings.push(Landing { storey, shaft, cost, path });
                }
            }
        }
    }

    /// Takes the cheapest landing that can still make a difference.
    fn next_landing(&mut self, ears: &[Ear]) -> Option<Landing> {
        self.landings.sort_by(|a, b| b.cost.total_cmp(&a.cost));
        while let Some(landing) = self.landings.pop() {
            let best_cost = self.best_costs[self.cost_index(landing.storey, landing.shaft)];
            if landing.cost + LEAST_GAIN < best_cost
                && self.may_help(landing.storey, self.shafts[landing.shaft], landing.cost, ears)
            {
                return Some(landing);
            }
        }
        None
    }
}
