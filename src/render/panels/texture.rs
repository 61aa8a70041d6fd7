//! Fills the texture of a panel, which has one `u32` for each cell. `tiles.wgsl` reads it.
//!
//! ```text
//! bits    31-19     18-16        15     14         13-7      6-0
//!         ceiling   thin walls   wall   is there   visible   explored
//! ```
//!
//! Walls and thin walls are those that the onlooker last saw, so a door that opens out of sight changes nothing.

use bevy::{
    platform::collections::{HashMap, HashSet},
    prelude::*,
};

use crate::{
    display::{FogBuffer, FogLevels},
    grid::Bounds,
    obstacles::Obstacles,
    render::{
        screen::HEIGHT_STEPS,
        shade::{PatchedTexture, TextureWrites},
    },
    space::{Footprint, Layout, MapId},
};

/// A patch has 2⁵ cells a side.
const PATCH_BITS: i32 = 5;

/// The value of a level that is 1.
const FULL_LEVEL: u32 = 127;
const EXPLORED: u32 = FULL_LEVEL;
const VISIBLE_SHIFT: u32 = 7;
const VISIBLE: u32 = FULL_LEVEL << VISIBLE_SHIFT;
/// The cell is on a map, and is no open air.
const IS_THERE: u32 = 1 << 14;
const IS_WALL: u32 = 1 << 15;
/// This bit and the next two say whether a thin wall parts the cell from its neighbour, at each of the
/// lattice's first steps.
const FIRST_THIN_WALL: u32 = 1 << 16;
const THIN_WALLS: u32 = 0b111 * FIRST_THIN_WALL;
/// The top bits are the height at which a storey above takes over, or 0.
const CEILING_SHIFT: u32 = 19;

/// A roof loses its fog once it has faded below this opacity.
const LEAST_FOGGED_OPACITY: f32 = 0.5;

/// One copy of a map. Only a map that wraps has more than one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct MapCopy {
    pub map: MapId,
    /// How far the copy is from the map, in cells.
    pub lap: IVec2,
}

/// What a panel needs to draw one copy of a map.
pub(super) struct MapOnPanel<'a> {
    pub place: Place,
    /// With no fog, every tile is drawn as in sight.
    pub fog: Option<&'a FogBuffer>,
}

/// Returns the bits for the fog of a cell that is there.
#[inline]
fn fog_bits(levels: FogLevels) -> u32 {
    let explored = (levels.explored * FULL_LEVEL as f32) as u32;
    let visible = (levels.visible * FULL_LEVEL as f32) as u32;
    explored | (visible << VISIBLE_SHIFT) | IS_THERE
}

/// Returns the bits for the height of a ceiling.
///
/// A ceiling that is too high for its bits is left out. The fog of both storeys then lies on what is up there.
#[inline]
fn ceiling_bits(height: f32) -> u32 {
    let steps = (height * HEIGHT_STEPS).round() as u32;
    steps.checked_mul(1 << CEILING_SHIFT).unwrap_or(0)
}

/// The obstacles of a space, for the cells of any copy of a map.
#[derive(Clone, Copy)]
pub(super) struct Ground<'a> {
    pub obstacles: &'a Obstacles,
    pub layout: &'a Layout,
    /// In 3D, the storeys above that have fog of their own, lowest first.
    pub ceilings: &'a [Ceiling<'a>],
    /// Whether a roof that fades takes its fog along.
    pub shows_through_roofs: bool,
}

/// A storey above the panel's own.
pub(super) struct Ceiling<'a> {
    pub obstacles: &'a Obstacles,
    /// What to add to a cell of the panel to get the cell above it.
    pub offset: IVec2,
    /// How far its floor is above that of the panel's space, in tiles.
    pub height: f32,
}

impl Ground<'_> {
    #[inline]
    fn on_map(self, cell: IVec2) -> IVec2 {
        cell - self.layout.lap_of(cell)
    }

    fn has_thin_wall(self, from: IVec2, step: IVec2) -> bool {
        self.obstacles.has_thin_wall(self.on_map(from), self.on_map(from) + step)
    }

    /// Returns the lowest storey that has a floor above a cell.
    #[inline]
    fn ceiling_over(&self, cell: IVec2) -> Option<&Ceiling<'_>> {
        let mut ceilings = self.ceilings.iter();
        ceilings.find(|ceiling| ceiling.obstacles.has_floor(self.on_map(cell) + ceiling.offset))
    }

    /// Returns the texel of a cell, without its thin walls.
    #[inline]
    fn texel(self, tile: UVec2, cell: IVec2, fog: Option<&FogBuffer>) -> u32 {
        let Some(fog) = fog else { return self.texel_without_fog(cell) };
        if fog.is_air(tile)
            || (self.shows_through_roofs && fog.opacity(tile) < LEAST_FOGGED_OPACITY)
        {
            return 0;
        }

        let mut texel = fog_bits(fog.levels(tile));
        if texel & EXPLORED != 0 && fog.is_wall(tile) {
            texel |= IS_WALL;
        }
        if let Some(ceiling) = self.ceiling_over(cell) {
            texel |= ceiling_bits(ceiling.height);
        }
        texel
    }

    #[inline]
    fn texel_without_fog(self, cell: IVec2) -> u32 {
        let cell = self.on_map(cell);
        if self.obstacles.is_air(cell) {
            return 0;
        }
        let wall = if self.obstacles.is_wall(cell) { IS_WALL } else { 0 };
        EXPLORED | VISIBLE | IS_THERE | wall
    }
}

/// Where a copy of a map lies. When any of this changes, the copy is drawn anew.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Place {
    pub footprint: Footprint,
    pub is_loading: bool,
}

pub(super) struct PanelTexture {
    texture: PatchedTexture<4>,
    cells: Bounds,
    /// Until its space has had a shape, there is no thin wall to learn or to forget.
    has_met_shapes: bool,
    /// The maps that are drawn on the texture.
    maps: HashMap<MapCopy, Place>,
    /// The height and the floor version of each ceiling that the texture was drawn under.
    ceilings: Vec<(f32, u32)>,
    /// The patches in which an obstacle changed since the last frame.
    changed_patches: HashSet<IVec2>,
}

impl PanelTexture {
    pub fn new(cells: Bounds, images: &mut Assets<Image>) -> Self {
        let texture = PatchedTexture::new(cells.size(), IVec2::splat(PATCH_BITS), images);
        Self {
            texture,
            cells,
            has_met_shapes: false,
            maps: default(),
            ceilings: Vec::new(),
            changed_patches: default(),
        }
    }

    pub fn cells(&self) -> Bounds {
        self.cells
    }

    pub fn image(&self) -> Handle<Image> {
        self.texture.image.clone()
    }

    fn cells_of(patch: IVec2) -> Bounds {
        Bounds::new(patch << PATCH_BITS, ((patch + 1) << PATCH_BITS) - 1)
    }

    /// Notes the patches whose thin walls may have changed in this sight update.
    pub fn note_changes(&mut self, obstacles: &Obstacles) {
        if !obstacles.have_shapes_changed() {
            return;
        }
        let patches = Bounds::new(self.cells.min >> PATCH_BITS, self.cells.max >> PATCH_BITS);
        for patch in patches.iter() {
            if obstacles.has_changed_in(Self::cells_of(patch)) {
                self.changed_patches.insert(patch);
            }
        }
    }

    /// Makes the texture show these maps, and uploads what changed.
    ///
    /// This must be called in every frame, since a fog buffer lists only one frame's changes.
    pub fn update(
        &mut self,
        maps: &HashMap<MapCopy, MapOnPanel>,
        ground: Ground,
        writes: &mut Option<ResMut<TextureWrites>>,
    ) {
        self.has_met_shapes |= ground.obstacles.has_shapes();

        let ceilings = ground.ceilings.iter();
        let ceilings: Vec<_> =
            ceilings.map(|ceiling| (ceiling.height, ceiling.obstacles.floor_version())).collect();
        let has_new_ceilings = ceilings != self.ceilings;
        self.ceilings = ceilings;

        self.erase_maps_not_in(maps);
        for (&copy, map) in maps {
            let is_new = self.maps.insert(copy, map.place).is_none();
            self.draw_map(map, is_new || has_new_ceilings, ground);
        }
        self.relearn_changed_patches(ground);
        self.texture.upload(writes);
    }

    /// Erases the maps that went or moved.
    fn erase_maps_not_in(&mut self, maps: &HashMap<MapCopy, MapOnPanel>) {
        let mut drawn = std::mem::take(&mut self.maps);
        let gone = drawn.extract_if(|copy, old| maps.get(copy).is_none_or(|map| map.place != *old));
        for (_, Place { footprint, .. }) in gone {
            for tile in footprint.tiles_among(self.cells).iter() {
                self.set(footprint.cell_of(tile.as_uvec2()), 0);
            }
        }
        self.maps = drawn;
    }

    /// Draws the tiles of a map whose fog changed, or with `draws_all` every tile.
    fn draw_map(&mut self, map: &MapOnPanel, draws_all: bool, ground: Ground) {
        let footprint = map.place.footprint;
        let tiles = footprint.tiles_among(self.cells);
        let draw = |tile| {
            let cell = footprint.cell_of(tile);
            self.draw(cell, ground.texel(tile, cell, map.fog), ground);
        };
        if draws_all || map.fog.is_some_and(|fog| fog.is_renewed) {
            tiles.iter().map(|tile| tile.as_uvec2()).for_each(draw);
        } else if let Some(fog) = map.fog {
            fog.changed_near(tiles).for_each(draw);
        }
    }

    /// Reads the thin walls again where obstacles changed, but only on the cells that are in sight.
    fn relearn_changed_patches(&mut self, ground: Ground) {
        for patch in std::mem::take(&mut self.changed_patches) {
            for cell in Self::cells_of(patch).intersect(self.cells).iter() {
                if self.get(cell) & VISIBLE != 0 {
                    self.learn_thin_walls(cell, ground);
                }
            }
        }
    }

    #[inline]
    fn get(&self, cell: IVec2) -> u32 {
        u32::from_le_bytes(self.texture.get(cell - self.cells.min))
    }

    #[inline]
    fn set(&mut self, cell: IVec2, texel: u32) {
        self.texture.set(cell - self.cells.min, texel.to_le_bytes());
    }

    /// Sets the texel of a cell, and keeps its thin walls unless the onlooker can learn them anew.
    #[inline]
    fn draw(&mut self, cell: IVec2, texel: u32, ground: Ground) {
        if !self.has_met_shapes {
            self.set(cell, texel);
            return;
        }

        let old = self.get(cell);
        self.set(cell, texel | (old & THIN_WALLS));
        let was_explored = old & EXPLORED != 0;
        let is_explored = texel & EXPLORED != 0;
        if texel & VISIBLE != 0 || was_explored != is_explored {
            self.learn_thin_walls(cell, ground);
        }
    }

    /// Reads the thin walls on the sides of a cell. A wall is noted only if it has explored ground beside it.
    fn learn_thin_walls(&mut self, cell: IVec2, ground: Ground) {
        let steps = ground.layout.lattice().steps();
        // A cell holds the walls on half of its sides. Its neighbours hold the other half.
        for (axis, &step) in steps[..steps.len() / 2].iter().enumerate() {
            let bit = FIRST_THIN_WALL << axis;
            for from in [cell - step, cell] {
                let texel = self.get(from);
                let is_known = (texel | self.get(from + step)) & EXPLORED != 0;
                let has_wall = is_known && ground.has_thin_wall(from, step);
                self.set(from, if has_wall { texel | bit } else { texel & !bit });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_level_has_seven_bits() {
        assert_eq!(fog_bits(FogLevels::default()), 0x4000);
        assert_eq!(fog_bits(FogLevels::FULL), 0x7fff);
        assert_eq!(fog_bits(FogLevels { explored: 1.0, visible: 0.5 }), 0x4000 | (63 << 7) | 127);
    }

    #[test]
    fn a_ceiling_that_does_not_fit_in_thirteen_bits_is_left_out() {
        assert_eq!(ceiling_bits(3.0), 96 << 19);
        assert_eq!(ceiling_bits(255.0), 8160 << 19);
        assert_eq!(ceiling_bits(256.0), 0);
    }
}
