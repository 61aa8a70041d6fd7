use bevy::prelude::*;

use crate::{geometry::MAX_MAP_SIDE, grid::Bounds};

/// A value for each tile of a map, row by row. It is saved, so its fields must stay.
#[derive(Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[type_path = "bevy_sightline::tile_values"]
pub(in crate::obstacles) struct TileValues<T> {
    pub size: UVec2,
    values: Vec<T>,
}

impl<T: Copy + Default + PartialEq> TileValues<T> {
    /// Past [`MAX_MAP_SIDE`] it holds no tiles.
    pub fn from_fn(size: UVec2, mut value_of: impl FnMut(UVec2) -> T) -> Self {
        let size = if size.max_element() <= MAX_MAP_SIDE { size } else { UVec2::ZERO };
        Self {
            size,
            values: Bounds::of_size(size).iter().map(|tile| value_of(tile.as_uvec2())).collect(),
        }
    }

    fn index_of(&self, tile: UVec2) -> Option<usize> {
        tile.cmplt(self.size)
            .all()
            .then(|| tile.y as usize * self.size.x as usize + tile.x as usize)
    }

    pub fn get(&self, tile: UVec2) -> Option<T> {
        self.values.get(self.index_of(tile)?).copied()
    }

    pub fn get_mut(&mut self, tile: UVec2) -> Option<&mut T> {
        self.index_of(tile).and_then(|index| self.values.get_mut(index))
    }

    /// Takes the values of `new`, or the default where it has none, and visits each tile that changes.
    pub fn follow(&mut self, new: &Self, mut visit: impl FnMut(UVec2, T)) {
        let width = self.size.x.max(1) as usize;
        for (y, row) in (0..).zip(self.values.chunks_mut(width)) {
            let new_row = new.index_of(uvec2(0, y)).and_then(|start| new.values.get(start..));
            let new_row = new_row.unwrap_or_default().iter().copied().take(new.size.x as usize);
            for ((x, old), new) in
                (0..).zip(row).zip(new_row.chain(std::iter::repeat(T::default())))
            {
                if std::mem::replace(old, new) != new {
                    visit(uvec2(x, y), new);
                }
            }
        }
    }
}
