//! The fast scans against slow and outside ones.

use std::collections::HashSet;

use bevy_sightline::geometry::{FieldOfView, Lattice, MAX_COORDINATE, Walls};

use crate::{harness::*, oracle};

struct Grid {
    lattice: Lattice,
    size: IVec2,
    walls: Walls,
}

impl Grid {
    fn random(lattice: Lattice, longest_side: i32, rng: &mut Rng) -> Self {
        let size = ivec2(rng.i32(1..longest_side), rng.i32(1..longest_side));
        let share = rng.choice([0.01, 0.04, 0.15, 0.3]).unwrap();
        let mut grid = Self { lattice, size, walls: Walls::new(lattice, size.as_uvec2()).unwrap() };
        grid.tiles().for_each(|tile| grid.walls.set(tile, rng.f32() < share));
        grid
    }

    fn tiles(&self) -> impl Iterator<Item = IVec2> + use<> {
        let size = self.size;
        (0..size.element_product()).map(move |index| ivec2(index % size.x, index / size.x))
    }

    fn holds(&self, tile: IVec2) -> bool {
        tile.min_element() >= 0 && tile.cmplt(self.size).all()
    }

    fn random_tile(&self, margin: i32, rng: &mut Rng) -> IVec2 {
        self.size.map(|side| side + margin).to_array().map(|end| rng.i32(-margin..end)).into()
    }

    fn seen_from(
        &self,
        origin: IVec2,
        range: f32,
        metric: Metric,
        view: &mut FieldOfView,
    ) -> HashSet<IVec2> {
        view.cast(&self.walls, origin, range, metric);
        let seen: HashSet<_> = view.iter().collect();
        assert_eq!(seen.len(), view.iter().count(), "a tile came twice");
        assert!(self.tiles().all(|tile| view.contains(tile) == seen.contains(&tile)));
        seen
    }
}

fn agrees_with_the_rule(lattice: Lattice) {
    let mut view = FieldOfView::default();
    for seed in 0..steps(150) {
        let rng = &mut Rng::with_seed(seed);
        let grid = Grid::random(lattice, if seed % 8 == 0 { 150 } else { 64 }, rng);
        let (origin, metric) = (grid.random_tile(2, rng), rng.choice(oracle::METRICS).unwrap());
        let range = rng.u16(0..if seed % 4 == 0 { 400 } else { 128 }) as f32 / 4.0;
        let expected = oracle::unobstructed(lattice, origin, (range * 1.2) as i32, |at| {
            grid.walls.contains(at)
        });
        let in_range = |&tile: &IVec2| {
            oracle::distance(lattice, metric, (tile - origin).as_vec2()) <= range + 5e-4
        };
        let expected =
            expected.into_iter().filter(|&tile| grid.holds(tile)).filter(in_range).collect();
        assert!(grid.seen_from(origin, range, metric, &mut view) == expected, "seed {seed}");
    }
}

#[test]
fn squares_agree_with_the_rule() {
    agrees_with_the_rule(Lattice::Square);
}

#[test]
fn hexes_agree_with_the_rule() {
    agrees_with_the_rule(Lattice::Hex);
}

#[test]
fn squares_agree_with_the_symmetric_shadowcasting_crate() {
    let mut view = FieldOfView::default();
    for seed in 0..steps(200) {
        let rng = &mut Rng::with_seed(seed);
        let grid = Grid::random(Lattice::Square, 70, rng);
        let (origin, range) = (grid.random_tile(0, rng), rng.i32(1..45));
        let tile = |(x, y): (isize, isize)| ivec2(x as i32, y as i32);
        let is_past = |at: IVec2| (at - origin).abs().max_element() > range;
        let mut expected = HashSet::new();
        symmetric_shadowcasting::compute_fov(
            (origin.x as isize, origin.y as isize),
            &mut |at| is_past(tile(at)) || grid.walls.contains(tile(at)),
            &mut |at| expected.extend(Some(tile(at)).filter(|&at| grid.holds(at) && !is_past(at))),
        );
        assert!(
            grid.seen_from(origin, range as f32, Metric::Chebyshev, &mut view) == expected,
            "seed {seed}"
        );
    }
}

/// Sparse walls let thin beams get far, and an empty map leaves wide ones.
#[test]
fn long_ranges_agree_with_the_symmetric_shadowcasting_crate() {
    let mut view = FieldOfView::default();
    for seed in 0..steps(24) {
        let rng = &mut Rng::with_seed(seed);
        let size = [ivec2(260, 240), ivec2(3000, 24), ivec2(40, 900)][seed as usize % 3];
        let mut walls = Walls::new(Lattice::Square, size.as_uvec2()).unwrap();
        for _ in 0..rng.choice([0, 20, 200, 2000]).unwrap() {
            walls.set(ivec2(rng.i32(0..size.x), rng.i32(0..size.y)), true);
        }
        let grid = Grid { lattice: Lattice::Square, size, walls };
        let (origin, range) = (grid.random_tile(0, rng), rng.choice([33, 100, 4000]).unwrap());
        let tile = |(x, y): (isize, isize)| ivec2(x as i32, y as i32);
        let counts = |at: IVec2| grid.holds(at) && at.distance_squared(origin) <= range * range;
        let mut expected = HashSet::new();
        symmetric_shadowcasting::compute_fov(
            (origin.x as isize, origin.y as isize),
            &mut |at| !counts(tile(at)) || grid.walls.contains(tile(at)),
            &mut |at| expected.extend(Some(tile(at)).filter(|&at| counts(at))),
        );
        let seen = grid.seen_from(origin, range as f32, Metric::Euclidean, &mut view);
        assert!(seen == expected, "seed {seed}");
    }
}

#[test]
fn floors_see_each_other_or_neither_does_and_lines_agree() {
    let mut view = FieldOfView::default();
    for seed in 0..steps(30) {
        let rng = &mut Rng::with_seed(seed);
        let grid =
            Grid::random(if seed % 2 == 0 { Lattice::Square } else { Lattice::Hex }, 28, rng);
        let origin = grid.random_tile(0, rng);
        let seen = grid.seen_from(origin, 1e30, Metric::Euclidean, &mut view);
        for tile in grid.tiles() {
            assert_eq!(
                grid.walls.line_of_sight(origin, tile),
                seen.contains(&tile),
                "seed {seed}, {tile}"
            );
            if !grid.walls.contains(origin) && !grid.walls.contains(tile) {
                view.cast(&grid.walls, tile, 30.0, Metric::Chebyshev);
                let is_in_range =
                    oracle::distance(grid.lattice, Metric::Chebyshev, (tile - origin).as_vec2())
                        <= 30.0;
                assert_eq!(
                    view.contains(origin),
                    is_in_range && seen.contains(&tile),
                    "seed {seed}, {tile}"
                );
            }
        }
    }
}

/// The scan's slopes are rounded, while a line between floors is drawn in whole numbers.
#[test]
fn the_scan_is_exact_from_the_furthest_origins() {
    let mut view = FieldOfView::default();
    for seed in 0..steps(60) {
        let rng = &mut Rng::with_seed(seed);
        let grid =
            Grid::random(if seed % 2 == 0 { Lattice::Square } else { Lattice::Hex }, 40, rng);
        // Near a simple slope, many crossings are ties or miss one narrowly.
        let direction = ivec2(rng.choice([-4, 4]).unwrap(), rng.i32(-4..=4));
        let direction = if rng.bool() { direction } else { direction.yx() };
        let origin = direction * (MAX_COORDINATE / 4 - 16) + grid.random_tile(4, rng);
        let seen = grid.seen_from(origin, f32::MAX, Metric::Euclidean, &mut view);
        for tile in grid.tiles() {
            let is_clear = grid.walls.line_of_sight(origin, tile);
            assert_eq!(seen.contains(&tile), is_clear, "seed {seed}, {tile}");
        }
    }
}

#[test]
fn a_straight_hex_wall_has_no_holes() {
    for side in [|at: IVec2| at.x - 10, |at: IVec2| at.y - 10, |at: IVec2| at.x + at.y - 20] {
        let (lattice, size) = (Lattice::Hex, IVec2::splat(21));
        let mut grid = Grid { lattice, size, walls: Walls::new(lattice, size.as_uvec2()).unwrap() };
        grid.tiles().for_each(|tile| grid.walls.set(tile, side(tile) == 0));
        let seen = grid.seen_from(ivec2(7, 8), 50.0, Metric::Manhattan, &mut default());
        assert!(seen.iter().all(|&tile| side(tile) <= 0));
        assert_eq!(seen.iter().filter(|&&tile| side(tile) == 0).count(), 21);
    }
}

#[test]
fn bad_ranges_and_far_origins_see_nothing() {
    let (walls, mut view) =
        (Walls::new(Lattice::Square, uvec2(9, 9)).unwrap(), FieldOfView::default());
    for (origin, range) in
        [(IVec2::ONE, -1.0), (IVec2::ONE, f32::NAN), (IVec2::MAX, 1e30), (IVec2::MIN, 5.0)]
    {
        view.cast(&walls, origin, range, Metric::Euclidean);
        assert_eq!(view.iter().count(), 0);
    }
    view.cast(&walls, IVec2::splat(-9_000_000), f32::INFINITY, Metric::Euclidean);
    assert_eq!(view.iter().count(), 81);
}
