//! Finds the part of a space that a `FogTexture` shows, and reads the fog there.

use bevy::{math::Affine2, prelude::*};

use super::FogTexture;
use crate::{
    geometry::MAX_MAP_SIDE,
    grid::{BitGrid, Bounds, word_from},
    knowledge::{Explored, VisibleTiles},
    obstacles::Terrain,
    placement::Locator,
    sight::{ResolvedMap, Team},
    space::{Footprint, Layout, SpaceId, Spaces},
    support::warnings::{Warnings, check, describe},
};

/// The part of a space that a texture shows.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Frame {
    /// `None` while the texture is on no map. The frame then has only a size.
    pub space: Option<SpaceId>,
    /// In cells, or in tiles if there is a `by_tile`.
    pub window: Bounds,
    /// The map, if the texture has a pixel for each `TilePos`. In cells, a staggered map would lie at a slant.
    pub by_tile: Option<Footprint>,
}

impl Frame {
    /// Returns the frame of an entity's texture, or warns and returns `None` if it cannot have one.
    pub fn of(
        texture: &FogTexture,
        entity: Entity,
        locator: &Locator,
        current: &ResolvedMap,
        warnings: &mut Warnings,
    ) -> Option<Self> {
        let spaces = &*locator.spaces;
        let pose = locator.pose(entity, current.space());
        let pose = pose.filter(|pose| pose.space != SpaceId::OPEN_GROUND);

        // With a size, it is a window around the entity.
        if let Some(size) = texture.size {
            let is_usable = size.min_element() > 0 && size.max_element() <= MAX_MAP_SIDE;
            let usable = check(is_usable, "a FogTexture with a side outside 1 to 8192", size);
            warnings.accept(entity, usable, "it draws nothing")?;
            let middle = pose.map(|pose| spaces[pose.space].layout.snap(pose.origin).cell);
            let window =
                Bounds::of_size(size).shifted(middle.unwrap_or_default() - size.as_ivec2() / 2);
            return Some(Self { space: pose.map(|pose| pose.space), window, by_tile: None });
        }

        // With no size, it is a whole map.
        let own_map = spaces.scope_of_entity(entity);
        let Some(scope) = own_map.or(pose.map(|pose| spaces.scope_of_space(pose.space))) else {
            return Some(Self { space: None, window: Bounds::of_size(UVec2::ONE), by_tile: None });
        };
        let Some(map) = scope.map else {
            let fault = describe("a FogTexture with no size, in a world", spaces.name_of(scope));
            warnings.report(entity, fault, "it draws nothing. Use `FogTexture::with_size`");
            return None;
        };

        let space = Some(scope.space);
        let footprint = spaces[map].footprint;
        if own_map.is_some() && !texture.smooth && footprint.shape.is_sheared() {
            Some(Self { space, window: footprint.tiles(), by_tile: Some(footprint) })
        } else {
            Some(Self { space, window: footprint.cells(), by_tile: None })
        }
    }

    /// Returns the size of the image.
    pub fn size(self) -> UVec2 {
        self.window.size().as_uvec2()
    }

    pub fn uv_from_world(self, layout: &Layout) -> Affine2 {
        let mut from_world = Affine2::from_cols(
            layout.offset_to_lattice(Vec2::X),
            layout.offset_to_lattice(Vec2::Y),
            layout.to_lattice(Vec2::ZERO),
        );
        if let Some(footprint) = self.by_tile {
            // The shear repeats every two rows or columns, so it is measured over two.
            let shear = |axis: IVec2| footprint.shape.tile_at(2 * axis).as_vec2() / 2.0;
            let tile_from_cell = Affine2::from_cols(shear(IVec2::X), shear(IVec2::Y), Vec2::ZERO);
            let from_first_tile = Affine2::from_translation(-footprint.offset.as_vec2());
            from_world = tile_from_cell * from_first_tile * from_world;
        }

        // Whole numbers are the centres of cells, and v grows downwards.
        let top_left = vec2(self.window.min.x as f32 - 0.5, self.window.max.y as f32 + 0.5);
        let scale = vec2(1.0, -1.0) / self.window.size().as_vec2();
        Affine2::from_scale(scale) * Affine2::from_translation(-top_left) * from_world
    }

    /// Reads what a team knows of the blocks that the window touches.
    pub fn read_fog(
        self,
        team: Team,
        kinds: &[Terrain],
        spaces: &Spaces,
        visible: &VisibleTiles,
        explored: &Explored,
    ) -> FogGrids {
        let Some(id) = self.space else { return default() };
        let layout = &spaces[id].layout;
        let known = explored.cells_in(id, team, spaces);
        let known = known.as_deref();
        let seen = visible.in_space(id, team);

        let mut colored = Vec::new();
        for &kind in kinds {
            let found =
                known.and_then(|known| known.terrain.kinds().find(|&(other, _)| other == kind));
            colored.push(match found {
                Some((_, cells)) => self.copy(layout, &|block| cells.word(block)),
                None => BitGrid::default(),
            });
        }
        colored.push(self.copy(layout, &|block| known.map_or(0, |known| known.walls.word(block))));

        FogGrids {
            explored: self
                .copy(layout, &|block| known.map_or(0, |known| known.explored.word(block))),
            visible: self.copy(layout, &|block| seen.map_or(0, |seen| seen.word(block))),
            colored,
        }
    }

    /// Copies a set of cells, which `word_of` returns by block, into a grid over the window.
    fn copy(self, layout: &Layout, word_of: &dyn Fn(IVec2) -> u64) -> BitGrid {
        BitGrid::from_words(self.window, |block| {
            if let Some(footprint) = self.by_tile {
                return footprint.tile_word(block, word_of);
            }
            // On a map that wraps, a block may show parts of several copies.
            let cells = Bounds::of_block(block);
            let mut word = 0;
            for lap in layout.laps_onto(cells, layout.tiles()) {
                word |= word_from(cells.min + lap, word_of);
            }
            word
        })
    }
}

/// The fog in a frame, with a bit for each pixel.
#[derive(Default)]
pub(super) struct FogGrids {
    pub explored: BitGrid,
    pub visible: BitGrid,
    /// The cells of each kind of terrain that has a colour, and then the remembered walls.
    pub colored: Vec<BitGrid>,
}

impl FogGrids {
    /// Returns the cells of a block in which any grid differs from that of `other`.
    pub fn differences(&self, other: &Self, block: IVec2) -> u64 {
        let mut differences = 0;
        for (own, other) in self.iter().zip(other.iter()) {
            differences |= own.word(block) ^ other.word(block);
        }
        differences
    }

    fn iter(&self) -> impl Iterator<Item = &BitGrid> {
        [&self.explored, &self.visible].into_iter().chain(&self.colored)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uv_runs_from_the_top_left_corner_of_the_window_to_the_bottom_right() {
        let layout = Layout::default();
        let window = Bounds::new(ivec2(2, 4), ivec2(5, 5));
        let uv_from_world = Frame { space: None, window, by_tile: None }.uv_from_world(&layout);
        let uv_at = |point| uv_from_world.transform_point2(layout.to_world(point));

        assert!(uv_at(vec2(1.5, 5.5)).abs_diff_eq(Vec2::ZERO, 1e-5));
        assert!(uv_at(vec2(5.5, 3.5)).abs_diff_eq(Vec2::ONE, 1e-5));
    }
}
