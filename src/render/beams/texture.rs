//! Packs beams into a texture, which `beams.wgsl` reads. A change here needs the same change there.
//!
//! The texture is one long row of texels, wrapped at [`WIDTH`]. Each texel is four `u32`.
//!
//! ```text
//! header, header, ..., zeros | shadows of the first beam | shadows of the second | ...
//! ```
//!
//! A header is small, and is written in every frame. Shadows are written only when they change. They are:
//!
//! ```text
//! 1 texel           the sector count, where the edges start, the edge count, where the cells start
//! 1 texel           the bounds of the cells
//! 1 texel           the cell that stands for all outside those bounds
//! 2 for each sector its end line and first angle; then its range of gaps, and the next shadow edge
//! 1 for each edge   its direction, the distance at which it starts, and its clear side
//! 1 for each gap    its near line and its far line
//! 1 for 8 cells     16 bits each, row by row
//! ```

use std::sync::Arc;

use bevy::prelude::*;

use super::{Beam, world_area, world_from_ground};
use crate::{
    geometry::{Lattice, Metric},
    grid::Bounds,
    obstacles::ViewOutline,
    render::shade::{PatchedTexture, TextureWrites},
    support::warnings::{Fault, check},
};

const WIDTH: usize = 1024;
const MIN_ROWS: usize = 8;

/// The most that WebGL2 promises.
const MAX_ROWS: usize = 2048;

/// The texture is uploaded in patches of 2⁷ by 2⁰ texels.
const PATCH_BITS: IVec2 = ivec2(7, 0);

/// How many beams one texture holds.
pub(in crate::render) const MAX_BEAMS: usize = 256;

/// The number of texels in the header of a beam.
const HEADER_SIZE: usize = 6;

/// The number of texels in [`Shadows`] before the first sector.
const SECTORS_START: usize = 3;
const TEXELS_PER_SECTOR: usize = 2;
const CELLS_PER_TEXEL: usize = 8;

type Texel = [u32; 4];

fn floats(values: impl Into<Vec4>) -> Texel {
    values.into().to_array().map(f32::to_bits)
}

/// What a beam knows about one cell.
#[derive(Clone, Copy, Default)]
pub(crate) struct BeamCell {
    /// For a view, how much of its range (x) and its near range (y) is left there, from 0 to 1.
    /// For a light, x is 1 on a cell that is lit.
    pub fractions: Vec2,
    /// For a cone, this says that the cell is no part of the cone.
    pub is_wall: bool,
}

impl BeamCell {
    /// Returns 16 bits: from the top, 9 for x, 6 for y and 1 for the wall.
    fn pack(self) -> u32 {
        // As square roots, the small fractions of a long range stay precise.
        let roots = self.fractions.clamp(Vec2::ZERO, Vec2::ONE).map(f32::sqrt);
        let steps = (roots * vec2(511.0, 63.0) + 0.5).as_uvec2();
        (steps.x << 7) | (steps.y << 1) | u32::from(self.is_wall)
    }
}

/// The part of a beam that stays the same while it turns or changes colour.
pub(crate) struct Shadows(Vec<Texel>);

impl Shadows {
    /// Packs an outline and some cells. `cells` are offsets from the cell of the source, and `cell_at` is
    /// called for each. Every other cell is like `elsewhere`.
    pub fn new(
        view_outline: &ViewOutline,
        cells: Bounds,
        mut cell_at: impl FnMut(IVec2) -> BeamCell,
        elsewhere: BeamCell,
    ) -> Self {
        let gap_count: usize = view_outline.sectors.iter().map(|sector| sector.gaps.len()).sum();
        let edges_start = SECTORS_START + TEXELS_PER_SECTOR * view_outline.sectors.len();
        let gaps_start = edges_start + view_outline.shadow_edges.len();
        let cells_start = gaps_start + gap_count;
        let end = cells_start + cells.area().div_ceil(CELLS_PER_TEXEL as u64) as usize;

        let mut texels = Vec::with_capacity(end);
        let parts =
            [view_outline.sectors.len(), edges_start, view_outline.shadow_edges.len(), cells_start];
        texels.push(parts.map(|number| number as u32));
        texels.push(IVec4::from((cells.min, cells.max)).to_array().map(i32::cast_unsigned));
        texels.push([elsewhere.pack(), 0, 0, 0]);

        let mut first_gap = gaps_start;
        for sector in &view_outline.sectors {
            let end_of_gaps = first_gap + sector.gaps.len();
            let next_edge =
                view_outline.shadow_edges.partition_point(|edge| edge.angle <= sector.first_angle);
            texels.push(floats((sector.end, sector.first_angle, 0.0)));
            texels.push([first_gap as u32, end_of_gaps as u32, next_edge as u32, 0]);
            first_gap = end_of_gaps;
        }

        for edge in &view_outline.shadow_edges {
            let clear_side = if edge.is_clear_to_the_left { 1.0 } else { -1.0 };
            texels.push(floats((Vec2::from_angle(edge.angle), edge.start, clear_side)));
        }

        for sector in &view_outline.sectors {
            texels.extend(sector.gaps.iter().map(|&[near, far]| floats((near, far))));
        }

        texels.resize(end, Texel::default());
        for (index, offset) in cells.iter().enumerate() {
            let texel = &mut texels[cells_start + index / CELLS_PER_TEXEL];
            let channel = index / 2 % 4;
            let shift = index % 2 * 16;
            texel[channel] |= cell_at(offset).pack() << shift;
        }
        Self(texels)
    }

    /// Returns how many texels to reserve. With room to grow, shadows seldom move the ones after them.
    fn reserved_len(&self) -> usize {
        self.0.len().next_power_of_two()
    }
}

impl Beam<'_> {
    /// Returns the texels that `read_beam` in the shader unpacks.
    fn header(&self, shadows_start: usize) -> [Texel; HEADER_SIZE] {
        let centre = self.layout.to_world(self.source.point);
        let area = world_area(self.layout, self.source, self.range.max(self.near_range));
        // A size of 0 would end the list of headers.
        let half_size = area.half_size().max(Vec2::splat(1e-6));

        // A beam with no cone opens by half a turn to each side.
        let [facing, opening] = self.aim.unwrap_or([Vec2::X, Vec2::NEG_X]);
        let is_hex = self.layout.lattice() == Lattice::Hex;
        let metric = match self.metric {
            Metric::Euclidean => 0,
            _ if is_hex => 1,
            Metric::Manhattan => 2,
            Metric::Chebyshev => 3,
        };
        let flags = (metric << 1) | u32::from(is_hex);
        let within_cell = self.source.point - self.source.cell.as_vec2();

        [
            floats((centre, half_size)),
            floats(world_from_ground(self.layout).inverse().to_cols_array()),
            floats((facing, opening)),
            floats([self.range, self.near_range, self.fade, self.softness]),
            floats(self.color),
            [within_cell.x.to_bits(), within_cell.y.to_bits(), shadows_start as u32, flags],
        ]
    }
}

/// The shadows of one beam, and the texel at which they start.
struct PlacedShadows {
    start: usize,
    shadows: Arc<Shadows>,
}

impl PlacedShadows {
    fn is_same_as(&self, other: &Self) -> bool {
        self.start == other.start && Arc::ptr_eq(&self.shadows, &other.shadows)
    }
}

/// A texture that holds up to [`MAX_BEAMS`] beams, and grows as they need.
#[derive(Default)]
pub(crate) struct BeamTexture {
    texture: Option<PatchedTexture<16>>,
    /// The shadows that the texture holds now.
    held: Vec<PlacedShadows>,
}

impl BeamTexture {
    /// Writes as many of the beams as fit. Returns the image, and a fault if some beams were left out.
    pub fn write(
        &mut self,
        beams: &[Beam],
        images: &mut Assets<Image>,
        writes: &mut Option<ResMut<TextureWrites>>,
    ) -> (Handle<Image>, Result<usize, Fault>) {
        let mut end = HEADER_SIZE * (MAX_BEAMS + 1);
        let mut placed = Vec::new();
        for Beam { shadows, .. } in beams.iter().take(MAX_BEAMS) {
            if end + shadows.reserved_len() > WIDTH * MAX_ROWS {
                break;
            }
            placed.push(PlacedShadows { start: end, shadows: shadows.clone() });
            end += shadows.reserved_len();
        }

        let rows = end.div_ceil(WIDTH).next_power_of_two().max(MIN_ROWS);
        let size = ivec2(WIDTH as i32, rows as i32);
        let is_too_small = self.texture.as_ref().is_some_and(|texture| texture.size().y < size.y);
        if is_too_small {
            *self = default();
        }
        let texture =
            self.texture.get_or_insert_with(|| PatchedTexture::new(size, PATCH_BITS, images));

        for (index, (beam, new)) in beams.iter().zip(&placed).enumerate() {
            set_texels(texture, index * HEADER_SIZE, &beam.header(new.start));
            let is_held = self.held.get(index).is_some_and(|old| old.is_same_as(new));
            if !is_held {
                set_texels(texture, new.start, &new.shadows.0);
            }
        }
        // Zeros end the list of headers.
        set_texels(texture, placed.len() * HEADER_SIZE, &[Texel::default()]);
        texture.upload(writes);
        self.held = placed;

        const FAULT: &str =
            "more lights or observers on screen than the limit of 256, or very large ones";
        (texture.image.clone(), check(self.held.len() == beams.len(), FAULT, beams.len()))
    }
}

fn set_texels(texture: &mut PatchedTexture<16>, start: usize, texels: &[Texel]) {
    for (index, texel) in (start..).zip(texels) {
        let bytes = std::array::from_fn(|byte| texel[byte / 4].to_le_bytes()[byte % 4]);
        texture.set(ivec2((index % WIDTH) as i32, (index / WIDTH) as i32), bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WALL: BeamCell = BeamCell { fractions: Vec2::ZERO, is_wall: true };
    const OPEN: BeamCell = BeamCell { fractions: Vec2::ONE, is_wall: false };

    #[test]
    fn a_cell_is_packed_as_square_roots() {
        assert_eq!(WALL.pack(), 0x0001);
        assert_eq!(OPEN.pack(), 0xfffe);
        // The root of a quarter is a half, and half of 511 rounds to 256.
        assert_eq!(BeamCell { fractions: vec2(0.25, 0.0), is_wall: false }.pack(), 256 << 7);
    }

    #[test]
    fn shadows_are_laid_out_as_the_shader_expects() {
        let mut view_outline = ViewOutline::default();
        view_outline.sectors[0].gaps.push([Vec2::X, Vec2::Y]);
        let cells = Bounds::new(IVec2::ZERO, ivec2(2, 0));
        let cell_at = |offset: IVec2| if offset.x == 1 { WALL } else { OPEN };
        let Shadows(texels) = Shadows::new(&view_outline, cells, cell_at, WALL);

        // One sector takes texels 3 and 4. There are no edges, so the gap is 5 and the cells are 6.
        assert_eq!(texels.len(), 7);
        assert_eq!(texels[..3], [[1, 5, 0, 6], [0, 0, 2, 0], [1, 0, 0, 0]]);
        assert_eq!(texels[4], [5, 6, 0, 0]);
        assert_eq!(texels[5], floats([1.0, 0.0, 0.0, 1.0]));
        assert_eq!(texels[6], [0x0001_fffe, 0x0000_fffe, 0, 0]);
    }
}
