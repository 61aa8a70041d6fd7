//! Finds the copies of a map that wraps.
//!
//! A wrapping map is treated as that map repeated. Its space has room for a copy on each side:
//!
//! ```text
//! +-------+-------+-------+
//! | . # . | . # . | . # . |     Obstacles and light are put on every copy. Entities stand on the
//! | . . T | @ . T | . . T |     middle one, and @ sees T by its copy to the left. Fog is folded
//! +-------+-------+-------+     back onto the middle one.
//! ```
//!
//! A *lap* is the offset, in cells, from the map to one of its copies. On a map that does not wrap,
//! the only lap is zero, so code that goes through the laps needs no second path.

use bevy::{math::FloatOrd, prelude::*};
use smallvec::SmallVec;

use super::{Layout, is_in_reach};
use crate::{
    grid::{Bounds, bit_of, block_cells},
    space::Space,
};

/// Joins the opposite edges of a map, as on the globe of a 4X game. Sight, fog, light, noise and
/// queries all cross the seam.
///
/// Every result is that of the map repeated without end: a thing is seen if any copy of it is, and
/// sight goes at most one lap. An entity may stand on any copy.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, tilemap: Entity) {
/// commands.entity(tilemap).insert((FogOfWar::default(), MapWrap::X));
/// # }
/// ```
///
/// It goes on the map's entity. Offset hexes can wrap across their shifted rows or columns only if
/// there is an even number of them. A [`SightWorld`](crate::SightWorld) cannot wrap.
#[doc(alias = "torus", alias = "cylinder", alias = "globe")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
// Bevy 0.19 needs this for `bsn!` to name a variant.
#[cfg_attr(not(bevy_0_20), derive(bevy::ecs::VariantDefaults))]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub enum MapWrap {
    /// The last column lies beside the first.
    X,
    /// The last row lies beside the first.
    Y,
    /// The last column lies beside the first, and so does the last row.
    XY,
}

impl Default for MapWrap {
    /// A cylinder.
    fn default() -> Self {
        Self::X
    }
}

impl MapWrap {
    fn axes(self) -> BVec2 {
        BVec2::new(self != Self::Y, self != Self::X)
    }
}

/// How far past one lap a space has room, for an eye that a `SightOffset` has moved off the map.
const SPARE_TILES: i32 = 8;

/// No more copies than this to each side are ever needed, or drawn.
const MAX_LAPS: i32 = 8;

/// A reach that is past any cell, and does not overflow when it is added to one.
const UNLIMITED_REACH: i32 = 1 << 28;

/// How near a layer must lie to a copy of a map to be on that copy, in tiles.
const COPY_TOLERANCE: f32 = 0.01;

impl Layout {
    /// The same layout with its edges joined, or `None` if they do not fit together.
    pub(in crate::space) fn wrapped(self, wrap: MapWrap) -> Option<Self> {
        let wrapped = Self { wrap: Some(wrap), ..self };
        let shape = self.shape();
        let period = wrapped.period();
        // The rows and columns of a copy must be shifted as those of the map are.
        let fits = |step: IVec2| {
            shape.cell_at(step + 1) == shape.cell_at(step) + shape.cell_at(IVec2::ONE)
        };
        (fits(period.with_x(0)) && fits(period.with_y(0))).then_some(wrapped)
    }

    #[inline]
    pub fn wraps(&self) -> bool {
        self.wrap.is_some()
    }

    /// The tiles from one copy to the next along each axis, or 0 along one that does not wrap.
    fn period(&self) -> IVec2 {
        let axes = self.wrap.map_or(BVec2::FALSE, MapWrap::axes);
        IVec2::select(axes, self.grid.size.as_ivec2(), IVec2::ZERO)
    }

    /// Its tiles, with those of the copies that can be seen from it.
    pub fn tiles_with_laps(&self) -> Bounds {
        let margin = self.period() + self.period().min(IVec2::splat(SPARE_TILES));
        Bounds::new(self.tiles().min - margin, self.tiles().max + margin)
    }

    /// The lap of the copy that a cell is on.
    #[inline]
    pub fn lap_of(&self, cell: IVec2) -> IVec2 {
        if !self.wraps() {
            return IVec2::ZERO;
        }
        let copy = self.shape().tile_at(cell).div_euclid(self.grid.size.as_ivec2());
        self.shape().cell_at(copy * self.period())
    }

    /// The lap of the copy that a point is on, in lattice coordinates. The point must be in reach.
    #[inline]
    pub fn lap_under(&self, point: Vec2) -> Vec2 {
        if self.wraps() { self.lap_of(self.snap(point).cell).as_vec2() } else { Vec2::ZERO }
    }

    /// The laps that may bring some of `cells` onto `tiles`.
    pub fn laps_onto(&self, cells: Bounds, tiles: Bounds) -> impl Iterator<Item = IVec2> + use<> {
        let shape = self.shape();
        let period = self.period();
        let copies = if self.wraps() {
            copies_onto(shape.tiles_of(cells), tiles, period)
        } else {
            Bounds::around(IVec2::ZERO, 0)
        };
        copies.iter().map(move |copy| shape.cell_at(copy * period))
    }

    /// The laps that may bring some of `cells` onto `area`, which is in cells too.
    #[cfg(feature = "render")]
    pub fn laps_into(&self, cells: Bounds, area: Bounds) -> impl Iterator<Item = IVec2> + use<> {
        self.laps_onto(cells, self.shape().tiles_of(area))
    }

    /// The tiles that are at most one lap from a cell.
    pub fn tiles_within_lap(&self, cell: IVec2) -> Bounds {
        let period = self.period();
        let reach = IVec2::select(period.cmpgt(IVec2::ZERO), period, IVec2::splat(UNLIMITED_REACH));
        let tile = self.shape().tile_at(cell);
        Bounds::new(tile - reach, tile + reach)
    }

    /// Keeps the cells of a block's `word` that are within one lap of `origin`.
    pub fn cells_within_lap(&self, origin: IVec2, block: IVec2, word: u64) -> u64 {
        if !self.wraps() {
            return word;
        }
        let within = self.tiles_within_lap(origin);
        if within.encloses(self.shape().tiles_of(Bounds::of_block(block))) {
            return word;
        }
        let cells = block_cells(block, word);
        cells.filter(|&cell| within.contains(self.shape().tile_at(cell))).map(bit_of).sum()
    }

    /// The laps that bring `cell` within one lap of `origin`, starting with the one that brings it nearest.
    pub fn laps_towards(&self, cell: IVec2, origin: IVec2) -> SmallVec<[IVec2; 9]> {
        let laps = self.laps_onto(Bounds::around(cell, 0), self.tiles_within_lap(origin));
        let mut laps: SmallVec<[IVec2; 9]> = laps.collect();
        let distance = |lap: &IVec2| {
            self.lattice().to_ground((cell + lap - origin).as_vec2()).length_squared()
        };
        laps.sort_by_key(|lap| FloatOrd(distance(lap)));
        laps
    }

    /// Whether the first tile of one of its copies is at a world position.
    pub(in crate::space) fn is_copy_at(&self, position: Vec2) -> bool {
        let point = self.to_lattice(position);
        self.wraps() && is_in_reach(point) && point.distance(self.lap_under(point)) < COPY_TOLERANCE
    }
}

/// The numbers of the copies of `source` that overlap `target`, where copy `n` lies `n * period`
/// tiles further on. Along an axis that does not wrap, the only copy is 0.
fn copies_onto(source: Bounds, target: Bounds, period: IVec2) -> Bounds {
    // The first is rounded up, and the last is rounded down.
    let divisor = period.max(IVec2::ONE);
    let first = (target.min - source.max + divisor - 1).div_euclid(divisor);
    let last = (target.max - source.min).div_euclid(divisor);

    // If there are too many, keep the ones in the middle.
    let first = first.max((first + last) / 2 - MAX_LAPS);
    let last = last.min(first + 2 * MAX_LAPS);

    let wraps = period.cmpgt(IVec2::ZERO);
    Bounds::new(IVec2::select(wraps, first, IVec2::ZERO), IVec2::select(wraps, last, IVec2::ZERO))
}

impl Space {
    /// The laps at which something on these cells must be stored.
    pub fn laps_in_extent(&self, cells: Bounds) -> impl Iterator<Item = IVec2> + use<> {
        self.layout.laps_onto(cells, self.layout.tiles_with_laps())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::space::{
        GridShape::{self, *},
        MapGrid,
    };

    fn layout(shape: GridShape, size: UVec2, wrap: MapWrap) -> Option<Layout> {
        Layout::new(MapGrid::new(size).with_shape(shape), default()).wrapped(wrap)
    }

    #[test]
    fn offset_hexes_need_an_even_number_of_shifted_lines() {
        let odd = uvec2(5, 7);
        assert!(layout(HexRowOdd, odd, MapWrap::X).is_some());
        assert!(layout(HexRowOdd, odd, MapWrap::Y).is_none());
        assert!(layout(HexColumnEven, odd, MapWrap::X).is_none());
        assert!(layout(HexColumnEven, odd, MapWrap::Y).is_some());
        assert!(layout(Staggered, odd, MapWrap::XY).is_some());
    }

    #[test]
    fn every_copy_of_a_tile_is_that_tile() {
        for shape in [Square, Staggered, HexRow, HexRowEven, HexRowOdd, HexColumnEven, HexColumnOdd]
        {
            let layout = layout(shape, uvec2(6, 4), MapWrap::XY).unwrap();
            for tile in Bounds::around(IVec2::ZERO, 14).iter() {
                let folded = tile.rem_euclid(ivec2(6, 4)).as_uvec2();
                assert_eq!(layout.tile_of(shape.cell_at(tile)), Some(folded), "{shape:?}");
            }
        }
    }

    #[test]
    fn the_nearest_copy_comes_first() {
        let layout = layout(Square, uvec2(10, 3), MapWrap::X).unwrap();
        assert_eq!(layout.laps_towards(ivec2(9, 2), ivec2(1, 0))[..], [ivec2(-10, 0), IVec2::ZERO]);
    }

    #[test]
    fn a_shape_over_the_seam_reaches_the_map_twice() {
        let layout = layout(Square, uvec2(10, 3), MapWrap::X).unwrap();
        let over_seam = Bounds::new(ivec2(8, 1), ivec2(11, 1));
        let laps: Vec<_> = layout.laps_onto(over_seam, layout.tiles()).collect();
        assert_eq!(laps, [ivec2(-10, 0), IVec2::ZERO]);
    }
}
