//! Maps that wrap.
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

use crate::grid::{Bounds, bit_of, block_tiles};
use crate::space::{Layout, Space, is_in_reach};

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
/// there is an even number of those. A [`SightWorld`](crate::SightWorld) cannot wrap.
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
    /// Both do.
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
const MOST_LAPS: i32 = 8;

impl Layout {
    /// `None` if the edges do not fit together.
    pub(in crate::space) fn wrapped(self, wrap: MapWrap) -> Option<Self> {
        let wrapped = self.with_wrap(wrap);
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

    /// The same for a point that is in reach, as an offset in lattice coordinates.
    #[inline]
    pub fn lap_under(&self, point: Vec2) -> Vec2 {
        if self.wraps() { self.lap_of(self.snap(point).cell).as_vec2() } else { Vec2::ZERO }
    }

    /// The laps that may bring some of `cells` onto `tiles`.
    pub fn laps_onto(&self, cells: Bounds, tiles: Bounds) -> impl Iterator<Item = IVec2> + use<> {
        let shape = self.shape();
        let period = self.period();
        let mut copies = Bounds::around(IVec2::ZERO, 0);
        if self.wraps() {
            let from = shape.tiles_of(cells);
            let divisor = period.max(IVec2::ONE);
            let first = (tiles.min - from.max + divisor - 1).div_euclid(divisor);
            let last = (tiles.max - from.min).div_euclid(divisor);
            let first = first.max((first + last) / 2 - MOST_LAPS);
            let last = last.min(first + 2 * MOST_LAPS);
            let wraps = period.cmpgt(IVec2::ZERO);
            copies = Bounds::new(
                IVec2::select(wraps, first, IVec2::ZERO),
                IVec2::select(wraps, last, IVec2::ZERO),
            );
        }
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
        let reach = IVec2::select(period.cmpgt(IVec2::ZERO), period, IVec2::splat(1 << 28));
        let tile = self.shape().tile_at(cell);
        Bounds::new(tile - reach, tile + reach)
    }

    /// Those of some cells of a block that are within one lap of `origin`.
    pub fn cells_within_lap(&self, origin: IVec2, block: IVec2, word: u64) -> u64 {
        if !self.wraps() {
            return word;
        }
        let within = self.tiles_within_lap(origin);
        if within.encloses(self.shape().tiles_of(Bounds::of_block(block))) {
            return word;
        }
        let cells = block_tiles(block, word);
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
    pub(in crate::space) fn is_copy_at(&self, world: Vec2) -> bool {
        let point = self.to_lattice(world);
        self.wraps() && is_in_reach(point) && point.distance(self.lap_under(point)) < 0.01
    }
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
}
