//! The texture of a panel, which has a texel for each cell. `tiles.wgsl` reads it.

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

// The bits of a texel. The lowest 7 say how explored it is, and the next 7 how visible.
const LEVEL: u32 = 127;
const VISIBLE: u32 = LEVEL << 7;
const IS_THERE: u32 = 1 << 14;
const IS_WALL: u32 = 1 << 15;
/// This and the next two say whether a thin wall parts it from the cell at each of the lattice's first steps.
const FIRST_THIN_WALL: u32 = 1 << 16;
const THIN_WALLS: u32 = 7 * FIRST_THIN_WALL;
/// The rest is the height at which a storey above takes over, or 0.
const CEILING_SHIFT: u32 = 19;

/// A map, and the lap of one of its copies.
pub(super) type MapCopy = (MapId, IVec2);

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

pub(super) struct Ceiling<'a> {
    pub obstacles: &'a Obstacles,
    pub offset: IVec2,
    /// Over the floor height of the panel's space.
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

    /// One that is too high for its bits is left out. The fog of both storeys then lies on what is up there.
    #[inline]
    fn ceiling_bits(self, cell: IVec2) -> u32 {
        let lowest = self
            .ceilings
            .iter()
            .find(|ceiling| ceiling.obstacles.has_floor(self.on_map(cell) + ceiling.offset));
        let steps = lowest.map_or(0, |ceiling| (ceiling.height * HEIGHT_STEPS).round() as u32);
        steps.checked_mul(1 << CEILING_SHIFT).unwrap_or(0)
    }

    /// The texel of a cell, without its thin walls.
    #[inline]
    fn texel(self, tile: UVec2, cell: IVec2, fog: Option<&FogBuffer>) -> u32 {
        let Some(fog) = fog else {
            let cell = self.on_map(cell);
            let is_wall = u32::from(self.obstacles.is_wall(cell));
            return if self.obstacles.is_air(cell) {
                0
            } else {
                LEVEL | VISIBLE | IS_THERE | (is_wall * IS_WALL)
            };
        };
        if fog.is_air(tile) || self.shows_through_roofs && fog.opacity(tile) < 0.5 {
            return 0;
        }
        let FogLevels { explored, visible } = fog.levels(tile);
        let [explored, visible] = [explored, visible].map(|level| (level * LEVEL as f32) as u32);
        // It goes by the walls that were seen, so a door that opens out of sight changes nothing.
        let is_wall = u32::from(explored > 0 && fog.is_wall(tile));
        explored | visible << 7 | IS_THERE | (is_wall * IS_WALL) | self.ceiling_bits(cell)
    }
}

/// When any of this changes, a map is drawn anew.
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
    /// The maps that are drawn on it.
    maps: HashMap<MapCopy, Place>,
    /// The height and the version of the floor of each ceiling that it was drawn under.
    ceilings: Vec<(f32, u32)>,
    /// The patches in which an obstacle changed since the last frame.
    rebuilt: HashSet<IVec2>,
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
            rebuilt: default(),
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

    pub fn note_changes(&mut self, obstacles: &Obstacles) {
        if obstacles.have_shapes_changed() {
            let patches = Bounds::new(self.cells.min >> PATCH_BITS, self.cells.max >> PATCH_BITS);
            self.rebuilt.extend(
                patches.iter().filter(|&patch| obstacles.has_changed_in(Self::cells_of(patch))),
            );
        }
    }

    /// Follows some maps, each with its fog if it has any. It must be called in every frame.
    pub fn update(
        &mut self,
        maps: &HashMap<MapCopy, (Place, Option<&FogBuffer>)>,
        ground: Ground,
        writes: &mut Option<ResMut<TextureWrites>>,
    ) {
        self.has_met_shapes |= ground.obstacles.has_shapes();
        let ceilings = ground
            .ceilings
            .iter()
            .map(|ceiling| (ceiling.height, ceiling.obstacles.floor_version()));
        let has_new_ceilings = !ceilings.clone().eq(self.ceilings.iter().copied());
        self.ceilings = ceilings.collect();

        let mut drawn = std::mem::take(&mut self.maps);
        let cells = self.cells;
        let tiles_of =
            |footprint: Footprint| footprint.tiles_among(cells).iter().map(|tile| tile.as_uvec2());
        for (_, Place { footprint: gone, .. }) in
            drawn.extract_if(|id, old| maps.get(id).is_none_or(|map| map.0 != *old))
        {
            tiles_of(gone).for_each(|tile| self.set(gone.cell_of(tile), 0));
        }
        for (&id, &(place @ Place { footprint, .. }, fog)) in maps {
            let draw = |tile| {
                let cell = footprint.cell_of(tile);
                self.draw(cell, ground.texel(tile, cell, fog), ground);
            };
            if drawn.insert(id, place).is_none()
                || has_new_ceilings
                || fog.is_some_and(|fog| fog.is_renewed)
            {
                tiles_of(footprint).for_each(draw);
            } else if let Some(fog) = fog {
                fog.changed_near(footprint.tiles_among(cells)).for_each(draw);
            }
        }
        self.maps = drawn;
        for patch in std::mem::take(&mut self.rebuilt) {
            for cell in Self::cells_of(patch).intersect(cells).iter() {
                if self.get(cell) & VISIBLE != 0 {
                    self.learn_thin_walls(cell, ground);
                }
            }
        }
        self.texture.upload(writes);
    }

    #[inline]
    fn get(&self, cell: IVec2) -> u32 {
        u32::from_le_bytes(self.texture.get(cell - self.cells.min))
    }

    #[inline]
    fn set(&mut self, cell: IVec2, texel: u32) {
        self.texture.set(cell - self.cells.min, texel.to_le_bytes());
    }

    #[inline]
    fn draw(&mut self, cell: IVec2, texel: u32, ground: Ground) {
        if !self.has_met_shapes {
            return self.set(cell, texel);
        }
        let old = self.get(cell);
        self.set(cell, texel | old & THIN_WALLS);
        if texel & VISIBLE != 0 || (old & LEVEL == 0) != (texel & LEVEL == 0) {
            self.learn_thin_walls(cell, ground);
        }
    }

    /// Notes those on the sides of a cell that have explored ground beside them.
    fn learn_thin_walls(&mut self, cell: IVec2, ground: Ground) {
        let steps = ground.layout.lattice().steps();
        for (axis, &step) in steps[..steps.len() / 2].iter().enumerate() {
            for from in [cell - step, cell] {
                let texel = self.get(from);
                let is_known = (texel | self.get(from + step)) & LEVEL != 0;
                let bit = FIRST_THIN_WALL << axis;
                let has_wall = is_known && ground.has_thin_wall(from, step);
                self.set(from, if has_wall { texel | bit } else { texel & !bit });
            }
        }
    }
}
