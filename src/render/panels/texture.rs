//! The texture of a panel, which has a texel for each cell.
//!
//! The shader finds a round contour by blurring the cells around a pixel. Each cell has a weight in
//! that blur, so that the fog behind a wall does not reach over it:
//!
//! ```text
//! ? ? ? ? ?     0 0 0 0 0     The unexplored cells (?) count only beside open floor (.),
//! # # # ? ?     0 0 0 1 0     and known walls (#) do not count at all. A sliver of floor with
//! . . . ? ?     1 1 1 1 0     fog on both sides counts more, or the blur would wipe it out.
//! ```
//!
//! On squares a texel also says where thin walls are, so that a pixel can leave out the cells behind one.

use bevy::{
    platform::collections::{HashMap, HashSet},
    prelude::*,
};

use crate::{
    display::{DisplayedMap, FogLevels},
    geometry::Lattice,
    grid::{BitGrid, Bounds},
    obstacles::Obstacles,
    render::shade::{PatchedTexture, TextureWrites},
    space::{Footprint, Layout, MapId},
};

/// A patch has 2⁵ cells a side.
const PATCH_BITS: i32 = 5;

/// Each byte of a texel is a value, with a flag in its top bit.
const FLAG: u8 = 128;
const FULL_LEVEL: f32 = 127.0;

/// One texel. `tiles.wgsl` reads the same.
#[derive(Clone, Copy, Default)]
struct Tile {
    /// How explored and how visible it is, out of [`FULL_LEVEL`].
    levels: [u8; 2],
    /// For each of those, 31 times the square root of its weight.
    weights: [u8; 2],
    is_there: bool,
    is_wall: bool,
    /// Whether a thin wall parts it from the next cell along x, and along y.
    has_thin_wall: [bool; 2],
}

impl From<[u8; 4]> for Tile {
    #[inline]
    fn from(texel: [u8; 4]) -> Self {
        let [explored, visible, a, b] = texel.map(|byte| byte % FLAG);
        let [along_x, along_y, is_there, is_wall] = texel.map(|byte| byte >= FLAG);
        let levels = [explored, visible];
        let weights = [a, b];
        let has_thin_wall = [along_x, along_y];
        Self { levels, weights, is_there, is_wall, has_thin_wall }
    }
}

impl From<Tile> for [u8; 4] {
    #[inline]
    fn from(Tile { levels, weights, is_there, is_wall, has_thin_wall }: Tile) -> Self {
        let values = [levels[0], levels[1], weights[0], weights[1]];
        let flags = [has_thin_wall[0], has_thin_wall[1], is_there, is_wall];
        std::array::from_fn(|index| values[index] + FLAG * u8::from(flags[index]))
    }
}

/// A map, and the lap of one of its copies.
pub(super) type MapCopy = (MapId, IVec2);

/// The obstacles of a space, for the cells of any copy of a map.
#[derive(Clone, Copy)]
pub(super) struct Ground<'a> {
    pub obstacles: &'a Obstacles,
    pub layout: &'a Layout,
}

impl Ground<'_> {
    fn is_wall(self, cell: IVec2) -> bool {
        self.obstacles.is_wall(cell - self.layout.lap_of(cell))
    }

    fn has_thin_wall(self, from: IVec2, to: IVec2) -> bool {
        let lap = self.layout.lap_of(from);
        self.obstacles.has_thin_wall(from - lap, to - lap)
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
    lattice: Lattice,
    /// Without this, a wall is drawn as floor is.
    pub has_whole_walls: bool,
    /// Until its space has had a shape, there is no thin wall to learn or to forget.
    has_met_shapes: bool,
    /// The maps that are drawn on it.
    maps: HashMap<MapCopy, Place>,
    /// The patches in which an obstacle changed since the last frame.
    rebuilt: HashSet<IVec2>,
    /// The cells whose weights are stale.
    unweighed: BitGrid,
}

impl PanelTexture {
    pub fn new(
        cells: Bounds,
        lattice: Lattice,
        has_whole_walls: bool,
        images: &mut Assets<Image>,
    ) -> Self {
        let texture = PatchedTexture::new(cells.size(), IVec2::splat(PATCH_BITS), images);
        Self {
            texture,
            cells,
            lattice,
            has_whole_walls,
            has_met_shapes: false,
            maps: default(),
            rebuilt: default(),
            unweighed: BitGrid::new(cells.grown(1)),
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
        if obstacles.has_changed() {
            let patches = Bounds::new(self.cells.min >> PATCH_BITS, self.cells.max >> PATCH_BITS);
            self.rebuilt.extend(
                patches.iter().filter(|&patch| obstacles.has_changed_in(Self::cells_of(patch))),
            );
        }
    }

    /// Follows some maps, each with its fog if it has any. It must be called in every frame.
    pub fn update(
        &mut self,
        maps: &HashMap<MapCopy, (Place, Option<&DisplayedMap>)>,
        ground: Ground,
        writes: &mut Option<ResMut<TextureWrites>>,
    ) {
        self.has_met_shapes |= ground.obstacles.has_shapes();
        let mut drawn = std::mem::take(&mut self.maps);
        let cells = self.cells;
        let tiles_of =
            |footprint: Footprint| footprint.tiles_among(cells).iter().map(|tile| tile.as_uvec2());
        for (_, Place { footprint: gone, .. }) in
            drawn.extract_if(|id, old| maps.get(id).is_none_or(|map| map.0 != *old))
        {
            tiles_of(gone).for_each(|tile| self.set(gone.cell_of(tile), default()));
        }
        for (&id, &(place @ Place { footprint, .. }, fog)) in maps {
            let draw = |tile| {
                let FogLevels { explored, visible } =
                    fog.map_or(FogLevels::FULL, |fog| fog.levels(tile));
                let cell = footprint.cell_of(tile);
                if fog.map_or_else(|| ground.obstacles.is_air(cell), |fog| fog.is_see_through(tile))
                {
                    return self.set(cell, default());
                }
                // A door that opens or shuts out of sight must not change the shape of the fog.
                let is_wall = fog.map_or_else(|| ground.is_wall(cell), |fog| fog.is_wall(tile));
                self.draw(
                    cell,
                    [explored, visible].map(|level| (level * FULL_LEVEL) as u8),
                    is_wall,
                    ground,
                );
            };
            if drawn.insert(id, place).is_none() || fog.is_some_and(|fog| fog.is_renewed) {
                tiles_of(footprint).for_each(draw);
            } else if let Some(fog) = fog {
                fog.changed_near(footprint.tiles_among(cells)).for_each(draw);
            }
        }
        self.maps = drawn;
        for patch in std::mem::take(&mut self.rebuilt) {
            for cell in Self::cells_of(patch).intersect(cells).iter() {
                let tile = self.get(cell);
                if tile.levels[1] > 0 {
                    // The tile may be fading from sight, and its wall is then as it was.
                    self.draw(cell, tile.levels, tile.is_wall, ground);
                    Bounds::around(cell, 1).iter().for_each(|near| self.unweighed.set(near, true));
                }
            }
        }

        let mut unweighed = std::mem::take(&mut self.unweighed);
        for cell in unweighed.iter() {
            let tile = Tile {
                weights: [0, 1].map(|level| self.weight(cell, level, ground)),
                ..self.get(cell)
            };
            self.texture.set(cell - cells.min, tile.into());
        }
        unweighed.words_mut().fill(0);
        self.unweighed = unweighed;
        self.texture.upload(writes);
    }

    #[inline]
    fn get(&self, cell: IVec2) -> Tile {
        self.texture.get(cell - self.cells.min).into()
    }

    #[inline]
    fn draw(&mut self, cell: IVec2, levels: [u8; 2], is_wall: bool, ground: Ground) {
        let old = self.get(cell);
        let is_wall = is_wall && self.has_whole_walls && levels[0] > 0;
        self.set(cell, Tile { levels, is_there: true, is_wall, ..old });
        let is_news = levels[1] > 0 || !old.is_there || old.levels[0] == 0 && levels[0] > 0;
        if is_news && self.has_met_shapes && self.lattice == Lattice::Square {
            self.learn_thin_walls(cell, ground);
        }
    }

    /// Notes those on the sides of a square that have explored ground beside them.
    fn learn_thin_walls(&mut self, cell: IVec2, ground: Ground) {
        for (axis, step) in IVec2::AXES.into_iter().enumerate() {
            for from in [cell - step, cell] {
                let mut tile = self.get(from);
                let is_known = tile.levels[0] > 0 || self.get(from + step).levels[0] > 0;
                tile.has_thin_wall[axis] = is_known && ground.has_thin_wall(from, from + step);
                self.set(from, tile);
            }
        }
    }

    /// On squares it goes by what was seen.
    fn has_thin_wall(&self, from: IVec2, to: IVec2, ground: Ground) -> bool {
        match self.lattice {
            Lattice::Square => self.get(from.min(to)).has_thin_wall[usize::from(from.x == to.x)],
            Lattice::Hex => ground.has_thin_wall(from, to),
        }
    }

    #[inline]
    fn set(&mut self, cell: IVec2, tile: Tile) {
        let old = self.get(cell);
        if self.texture.set(cell - self.cells.min, tile.into()) {
            let matters_to_others =
                old.levels[0] > 0 || tile.levels[0] > 0 || old.has_thin_wall != tile.has_thin_wall;
            for near in Bounds::around(cell, matters_to_others.into()).iter() {
                self.unweighed.set(near, true);
            }
        }
    }

    /// For the level `explored` (0) or `visible` (1).
    fn weight(&self, cell: IVec2, level: usize, ground: Ground) -> u8 {
        let tile = self.get(cell);
        let share = |tile: Tile| f32::from(tile.levels[level]) / FULL_LEVEL;
        let is_floor = |tile: Tile| tile.is_there && !tile.is_wall;
        if !tile.is_there {
            return 0;
        }
        let is_open = |from: IVec2, to: IVec2| {
            is_floor(self.get(to)) && !self.has_thin_wall(from, to, ground)
        };
        let leads_to = |step: IVec2| match step {
            IVec2 { x: 0, .. } | IVec2 { y: 0, .. } => is_open(cell, cell + step),
            _ if self.lattice == Lattice::Hex => is_open(cell, cell + step),
            _ => [step.with_x(0), step.with_y(0)]
                .iter()
                .any(|&side| is_open(cell, cell + side) && is_open(cell + side, cell + step)),
        };

        let mut exposure = share(tile);
        for &step in self.lattice.neighbours() {
            let beside = share(self.get(cell + step));
            if beside > exposure && leads_to(step) {
                exposure = beside;
            }
        }
        let gap = |step: IVec2| {
            let gap = share(tile) - share(self.get(cell + step));
            if gap > 0.0 && leads_to(step) { gap } else { 0.0 }
        };
        let axes = &self.lattice.steps()[..self.lattice.steps().len() / 2];
        let (least, most) = (axes.iter().map(|&step| gap(step).min(gap(-step))))
            .fold((1.0_f32, 0.0_f32), |(least, most), thinness| {
                (least.min(thinness), most.max(thinness))
            });
        let weight = exposure + 5.0 * most + 10.0 * least;
        let as_floor =
            if tile.is_wall { 1.0 - f32::from(tile.levels[0]) / FULL_LEVEL } else { 1.0 };
        (31.0 * (weight * as_floor).sqrt()) as u8
    }
}
