//! How beams are laid out in a texture. `beams.wgsl` reads the same.
//!
//! ```text
//! header, header, ..., zeros | shadows of the first | shadows of the second | ...
//! ```

use std::sync::Arc;

use bevy::prelude::*;

use super::{Beam, world_area, world_from_ground};
use crate::{
    geometry::{Lattice, Metric},
    grid::Bounds,
    obstacles::Fan,
    render::shade::{PatchedTexture, TextureWrites},
    support::warnings::{Fault, check},
};

const WIDTH: usize = 1024;

/// The most that WebGL2 promises.
const MOST_ROWS: usize = 2048;

pub(in crate::render) const MOST_BEAMS: usize = 256;
const HEADER_SIZE: usize = 6;

type Texel = [u32; 4];

fn floats(values: impl Into<Vec4>) -> Texel {
    values.into().to_array().map(f32::to_bits)
}

/// The part of a beam that stays the same while it turns or changes colour.
pub(crate) struct Shadows(Vec<Texel>);

impl Shadows {
    /// `cell` gives two shares from 0 to 1 and whether there is a wall, for each of some `cells` that
    /// are relative to the source's. All others are as `elsewhere`.
    pub fn new(
        fan: &Fan,
        cells: Bounds,
        mut cell: impl FnMut(IVec2) -> (Vec2, bool),
        elsewhere: (Vec2, bool),
    ) -> Self {
        let pack = |(shares, is_wall): (Vec2, bool)| {
            // As square roots, the small shares of a long range stay precise.
            let roots = shares.clamp(Vec2::ZERO, Vec2::ONE).map(f32::sqrt);
            let steps = (roots * vec2(511.0, 63.0) + 0.5).as_uvec2();
            steps.x << 7 | steps.y << 1 | u32::from(is_wall)
        };
        let edges_start = 3 + 2 * fan.sectors.len() as u32;
        let gaps_start = edges_start + fan.shadow_edges.len() as u32;
        let cell_texels = cells.area().div_ceil(8) as usize;
        let gap_count: usize = fan.sectors.iter().map(|sector| sector.gaps.len()).sum();
        let mut texels = Vec::with_capacity(gaps_start as usize + gap_count + cell_texels);
        texels.resize(3, Texel::default());
        let mut gaps = Vec::with_capacity(gap_count);
        for sector in &fan.sectors {
            let first_gap = gaps_start + gaps.len() as u32;
            gaps.extend(sector.gaps.iter().map(|&[near, far]| floats((near, far))));
            let next_edge =
                fan.shadow_edges.partition_point(|edge| edge.angle <= sector.first_angle);
            texels.push(floats((sector.end, sector.first_angle, 0.0)));
            texels.push([first_gap, gaps_start + gaps.len() as u32, next_edge as u32, 0]);
        }
        texels.extend(fan.shadow_edges.iter().map(|edge| {
            let side = if edge.is_clear_to_the_left { 1.0 } else { -1.0 };
            floats((Vec2::from_angle(edge.angle), edge.start, side))
        }));
        texels.extend(gaps);

        let [sector_count, cells_start] =
            [fan.sectors.len(), texels.len()].map(|count| count as u32);
        texels[0] = [sector_count, edges_start, fan.shadow_edges.len() as u32, cells_start];
        texels[1] = IVec4::from((cells.min, cells.max)).to_array().map(i32::cast_unsigned);
        texels[2] = [pack(elsewhere), 0, 0, 0];
        texels.resize(cells_start as usize + cell_texels, default());
        for (index, offset) in cells.iter().enumerate() {
            texels[cells_start as usize + index / 8][index / 2 % 4] |=
                pack(cell(offset)) << (index % 2 * 16);
        }
        Self(texels)
    }

    /// It has room to grow, so that it seldom moves those after it.
    fn room(&self) -> usize {
        self.0.len().next_power_of_two()
    }
}

impl Beam<'_> {
    fn header(&self, shadows_start: usize) -> [Texel; HEADER_SIZE] {
        let area = world_area(self.layout, self.source, self.range.max(self.near_range));
        let [facing, opening] = self.aim.unwrap_or([Vec2::X, Vec2::NEG_X]);
        let is_hex = self.layout.lattice() == Lattice::Hex;
        let metric = match self.metric {
            Metric::Euclidean => 0,
            _ if is_hex => 1,
            Metric::Manhattan => 2,
            Metric::Chebyshev => 3,
        };
        let [x, y, ..] = floats((self.source.point - self.source.cell.as_vec2(), Vec2::ZERO));
        [
            floats((
                self.layout.to_world(self.source.point),
                area.half_size().max(Vec2::splat(1e-6)),
            )),
            floats(world_from_ground(self.layout).inverse().to_cols_array()),
            floats((facing, opening)),
            floats([self.range, self.near_range, self.fade, self.softness]),
            floats(self.color),
            [x, y, shadows_start as u32, metric << 1 | u32::from(is_hex)],
        ]
    }
}

#[derive(Default)]
pub(crate) struct BeamTexture {
    texture: Option<PatchedTexture<16>>,
    /// The shadows that it holds, and where each starts.
    held: Vec<(usize, Arc<Shadows>)>,
}

impl BeamTexture {
    /// Makes it hold as many of these as fit. The fault says that some did not.
    pub fn write(
        &mut self,
        beams: &[Beam],
        images: &mut Assets<Image>,
        writes: &mut Option<ResMut<TextureWrites>>,
    ) -> (Handle<Image>, Result<usize, Fault>) {
        let mut end = HEADER_SIZE * (MOST_BEAMS + 1);
        let mut held = Vec::new();
        for Beam { shadows, .. } in beams.iter().take(MOST_BEAMS) {
            if end + shadows.room() > WIDTH * MOST_ROWS {
                break;
            }
            held.push((end, shadows.clone()));
            end += shadows.room();
        }
        let size = ivec2(WIDTH as i32, end.div_ceil(WIDTH).next_power_of_two().max(8) as i32);
        if self.texture.as_ref().is_some_and(|texture| texture.size().y < size.y) {
            *self = default();
        }
        let texture =
            self.texture.get_or_insert_with(|| PatchedTexture::new(size, ivec2(7, 0), images));
        let mut put = |start: usize, texels: &[Texel]| {
            for (index, texel) in (start..).zip(texels) {
                let bytes = std::array::from_fn(|byte| texel[byte / 4].to_le_bytes()[byte % 4]);
                texture.set(ivec2((index % WIDTH) as i32, (index / WIDTH) as i32), bytes);
            }
        };
        for (index, (beam, (start, shadows))) in beams.iter().zip(&held).enumerate() {
            put(index * HEADER_SIZE, &beam.header(*start));
            if !self
                .held
                .get(index)
                .is_some_and(|old| old.0 == *start && Arc::ptr_eq(&old.1, shadows))
            {
                put(*start, &shadows.0);
            }
        }
        put(held.len() * HEADER_SIZE, &[default()]);
        texture.upload(writes);
        self.held = held;
        const FAULT: &str =
            "more lights or observers on screen than the limit of 256, or very large ones";
        (texture.image.clone(), check(self.held.len() == beams.len(), FAULT, beams.len()))
    }
}
