//! Where a tilemap's cells lie, by the tilemap's own conversions.

use bevy::math::{CompassOctant, DAffine2, DMat2, DVec2};
use bevy_ecs_tilemap::helpers::{hex_grid::axial::AxialPos, square_grid::diamond::DiamondPos};
use bevy_sightline::geometry::Lattice;

use crate::harness::*;

/// A tile's place on the plain lattice, by the tilemap's own conversions.
pub fn cell_of(tile: TilePos, kind: TilemapType) -> IVec2 {
    match kind {
        TilemapType::Hexagon(system) => {
            let axial = AxialPos::from_tile_pos_given_coord_system(&tile, system);
            ivec2(axial.q, axial.r)
        }
        TilemapType::Isometric(IsoCoordSystem::Staggered) => {
            let staggered =
                bevy_ecs_tilemap::helpers::square_grid::staggered::StaggeredPos::from(&tile);
            let diamond = DiamondPos::from(staggered);
            ivec2(diamond.x, diamond.y)
        }
        _ => UVec2::from(tile).as_ivec2(),
    }
}

/// Points on the *ground* are in tiles, with neighbouring centres 1 apart.
#[derive(Clone)]
pub struct Grid {
    pub lattice: Lattice,
    pub size: UVec2,
    kind: TilemapType,
    ground_from_world: DAffine2,
}

impl Grid {
    /// What there is when there is no map.
    pub fn open_ground() -> Self {
        let (kind, ground_from_world) = (TilemapType::Square, DAffine2::IDENTITY);
        Self { lattice: Lattice::Square, size: UVec2::ZERO, kind, ground_from_world }
    }

    pub fn of_tilemap(tilemap: EntityRef, transform: Transform) -> Self {
        let (&size, &kind) = (tilemap.get::<TilemapSize>().unwrap(), tilemap.get().unwrap());
        let lattice =
            if matches!(kind, TilemapType::Hexagon(_)) { Lattice::Hex } else { Lattice::Square };
        let mut grid = Self { lattice, size: size.into(), kind, ..Self::open_ground() };

        let (spacing, art) = (tilemap.get().unwrap(), tilemap.get().unwrap());
        let tiles = [UVec2::ZERO, UVec2::X, UVec2::Y];
        let frame = |[origin, x, y]: [DVec2; 3]| {
            DAffine2::from_mat2_translation(DMat2::from_cols(x - origin, y - origin), origin)
        };
        let in_world = tiles.map(|tile| {
            let local = TilePos::from(tile).center_in_world(&size, spacing, art, &kind, &default());
            (transform
                .compute_affine()
                .as_daffine3()
                .transform_point3(local.extend(0.0).as_dvec3()))
            .xy()
        });
        let on_ground = tiles.map(|tile| grid.centre(grid.cell(tile)));
        grid.ground_from_world = frame(on_ground) * frame(in_world).inverse();
        grid
    }

    pub fn ground(&self, world: Vec2) -> DVec2 {
        self.ground_from_world.transform_point2(world.as_dvec2())
    }

    pub fn direction(&self, world: Vec2) -> DVec2 {
        self.ground_from_world.transform_vector2(world.as_dvec2())
    }

    pub fn cell(&self, tile: UVec2) -> IVec2 {
        cell_of(tile.into(), self.kind)
    }

    /// The tile of a cell, which may be off the map.
    pub fn tile_coordinates(&self, cell: IVec2) -> IVec2 {
        // The tilemap converts only tiles, so this asks about an equivalent one far from the origin.
        let (anchor, sample) = (UVec2::splat(1000), self.cell(UVec2::splat(1000)));
        let mut tile = anchor.as_ivec2() + cell;
        tile += sample + cell - self.cell(tile.as_uvec2());
        tile - anchor.as_ivec2()
    }

    pub fn tile(&self, cell: IVec2) -> Option<UVec2> {
        UVec2::try_from(self.tile_coordinates(cell)).ok().filter(|tile| tile.cmplt(self.size).all())
    }

    fn axes(&self) -> DMat2 {
        let hex = DMat2::from_cols(DVec2::X, DVec2::new(0.5, 0.75_f64.sqrt()));
        if self.lattice == Lattice::Hex { hex } else { DMat2::IDENTITY }
    }

    pub fn centre(&self, cell: IVec2) -> DVec2 {
        self.axes() * cell.as_dvec2()
    }

    /// A point or offset in the coordinates that cells have.
    pub fn lattice_coordinates(&self, ground: DVec2) -> DVec2 {
        self.axes().inverse() * ground
    }

    /// The cells whose centres are nearest to a point, to within `tolerance`, highest first.
    pub fn cells_at(&self, point: DVec2, tolerance: f64) -> Vec<IVec2> {
        let low = self.lattice_coordinates(point).floor().as_ivec2();
        let around = [IVec2::ONE, IVec2::Y, IVec2::X, IVec2::ZERO].map(|step| low + step);
        let distance = |&cell: &IVec2| self.centre(cell).distance_squared(point) / 2.0;
        let least = around.iter().map(distance).fold(f64::MAX, f64::min);
        around.into_iter().filter(|cell| distance(cell) <= least + tolerance).collect()
    }

    pub fn distance(&self, metric: Metric, offset: DVec2) -> f64 {
        let DVec2 { x, y } = self.lattice_coordinates(offset);
        match (self.lattice, metric) {
            (_, Metric::Euclidean) => offset.length(),
            (Lattice::Square, Metric::Manhattan) => x.abs() + y.abs(),
            (Lattice::Square, _) => x.abs().max(y.abs()),
            _ => x.abs().max(y.abs()).max((x + y).abs()),
        }
    }

    /// How many steps across edges or corners lie between two cells.
    pub fn steps_between(&self, from: IVec2, to: IVec2) -> i32 {
        self.distance(Metric::Chebyshev, self.centre(to - from)).round() as i32
    }

    /// The cells under the line between two centres, at each step. Where it runs between two, the
    /// pair differs: the one on its left comes first.
    pub fn line(&self, from: IVec2, to: IVec2) -> Vec<[IVec2; 2]> {
        let (start, end, steps) =
            (self.centre(from), self.centre(to), self.steps_between(from, to));
        let left = (end - start).perp().normalize_or_zero() * 1e-6;
        let under = |step: i32| {
            let point = start.lerp(end, f64::from(step) / f64::from(steps.max(1)));
            [point + left, point - left].map(|point| self.cells_at(point, 0.0)[0])
        };
        (0..=steps).map(under).collect()
    }

    /// The offsets of the cells that share a side with one.
    fn steps(&self) -> impl Iterator<Item = IVec2> {
        let offsets = (-1..=1).flat_map(|x| (-1..=1).map(move |y| ivec2(x, y)));
        offsets.filter(|&step| (self.centre(step).length() - 1.0).abs() < 1e-9)
    }

    fn side_towards(&self, cell: IVec2, step: IVec2) -> [DVec2; 2] {
        let half = (std::f64::consts::PI / self.steps().count() as f64).tan() / 2.0;
        let (middle, along) =
            (self.centre(cell) + self.centre(step) / 2.0, self.centre(step).perp());
        [middle - along * half, middle + along * half]
    }

    pub fn outline(&self, cell: IVec2) -> impl Iterator<Item = [DVec2; 2]> {
        self.steps().map(move |step| self.side_towards(cell, step))
    }

    /// The side of a cell that a compass direction names, on a map that is not rotated.
    pub fn side(&self, cell: IVec2, name: CompassOctant) -> Option<[DVec2; 2]> {
        let signs = |direction: DVec2| (direction * 1e3).round().as_ivec2().signum();
        let is_named = |&step: &IVec2| {
            let drawn = self.ground_from_world.inverse().transform_vector2(self.centre(step));
            let wanted = signs(Dir2::from(name).as_dvec2());
            signs(drawn) == wanted || self.lattice == Lattice::Square && step == wanted
        };
        self.steps().find(is_named).map(|step| self.side_towards(cell, step))
    }

    /// The shares at which a line enters and leaves a cell that is grown by `margin`.
    pub fn span(&self, [from, to]: [DVec2; 2], cell: IVec2, margin: f64) -> Option<[f64; 2]> {
        let (mut enters, mut leaves) = (0.0_f64, 1.0_f64);
        for normal in self.steps().map(|step| self.centre(step)) {
            let [start, end] =
                [from, to].map(|it| (it - self.centre(cell)).dot(normal) - 0.5 - margin);
            match (start > 0.0, end > 0.0) {
                (true, true) => return None,
                (true, false) => enters = enters.max(start / (start - end)),
                (false, true) => leaves = leaves.min(start / (start - end)),
                (false, false) => {}
            }
        }
        (enters <= leaves).then_some([enters, leaves])
    }

    /// The neighbours of a cell, corners included, that lie on the way to another.
    pub fn neighbours_towards(&self, cell: IVec2, other: IVec2) -> Vec<IVec2> {
        let towards = self.centre(other - cell).normalize();
        let offsets = (-1..=1).flat_map(|x| (-1..=1).map(move |y| ivec2(x, y)));
        let leads_there = |&step: &IVec2| match self.lattice {
            Lattice::Hex => self.centre(step).normalize().dot(towards) > 0.500_001,
            _ => (0..2).all(|axis| step[axis] == 0 || step[axis] * (other - cell)[axis] > 0),
        };
        let neighbours = offsets.filter(|&step| self.steps_between(IVec2::ZERO, step) == 1);
        neighbours.filter(leads_there).map(|step| cell + step).collect()
    }
}
