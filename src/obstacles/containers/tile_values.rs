//! A value for each tile of a map, as `MapElevation` and `MapEdges` store them.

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
        if tile.cmplt(self.size).all() {
            Some(tile.y as usize * self.size.x as usize + tile.x as usize)
        } else {
            None
        }
    }

    pub fn get(&self, tile: UVec2) -> Option<T> {
        self.values.get(self.index_of(tile)?).copied()
    }

    pub fn get_mut(&mut self, tile: UVec2) -> Option<&mut T> {
        let index = self.index_of(tile)?;
        self.values.get_mut(index)
    }

    /// Copies the values of `new`, and visits each tile that changes. The size stays, and a tile
    /// that `new` lacks gets the default.
    pub fn follow(&mut self, new: &Self, mut visit: impl FnMut(UVec2, T)) {
        let width = self.size.x.max(1) as usize;
        for (y, row) in (0..).zip(self.values.chunks_mut(width)) {
            let new_row = new.row(y).chain(std::iter::repeat(T::default()));
            for ((x, value), new_value) in (0..).zip(row).zip(new_row) {
                let has_changed = *value != new_value;
                *value = new_value;
                if has_changed {
                    visit(uvec2(x, y), new_value);
                }
            }
        }
    }

    /// The values of one row. A loaded grid may have fewer values than its size says.
    fn row(&self, y: u32) -> impl Iterator<Item = T> {
        let rest = self.index_of(uvec2(0, y)).and_then(|start| self.values.get(start..));
        rest.unwrap_or_default().iter().copied().take(self.size.x as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn following_a_smaller_grid_resets_the_rest_and_visits_only_changes() {
        let mut values = TileValues::from_fn(uvec2(2, 2), |_| 7_u8);
        let column = TileValues::from_fn(uvec2(1, 2), |tile| 7 + tile.y as u8);

        let mut changes = Vec::new();
        values.follow(&column, |tile, value| changes.push((tile, value)));
        assert_eq!(changes, [(uvec2(1, 0), 0), (uvec2(0, 1), 8), (uvec2(1, 1), 0)]);
    }
}
