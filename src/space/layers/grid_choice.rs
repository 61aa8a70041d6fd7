//! Chooses the *base* layer of a map, which is the one whose grid the map takes.
//!
//! A map has the size of its first layer, or of the finest among those that came together. It lies
//! where the least displaced layer of that size does, and one with walls wins a tie.
//!
//! The size decides which fog the map finds, so it must not change when a layer loads late. The
//! position can change with no loss. `GroundLayer` overrules both.
//!
//! ```text
//! layer      tiles    displaced by
//! Backdrop   5 x 5                    It is coarser than the others, so it is out.
//! Sky        10 x 10  scrolling       The worst kind,
//! Roofs      10 x 10  an offset       the next,
//! Trees      10 x 10  large pictures  and the least.
//! Ground     10 x 10
//! Walls      10 x 10                  It has `Opaque` tiles, so it is chosen over Ground.
//! ```

use std::{cmp::Reverse, sync::Arc};

use bevy::{ecs::entity::EntityHashMap, math::FloatOrd, prelude::*};

use super::Layer;

/// Tiles whose areas differ by less than this fraction have the same size.
const TILE_AREA_TOLERANCE: f32 = 0.01;

/// Remembers when each layer came and moved, since the choice depends on that.
#[derive(Default)]
pub(crate) struct GridChoice {
    /// A history is kept also while its layer is disabled or has a bad value.
    histories: EntityHashMap<LayerHistory>,
    /// The number of the current update.
    update: u64,
}

struct LayerHistory {
    map_name: Arc<str>,
    /// The update in which it joined the map.
    arrived_in: u64,
    /// The update in which it last changed, if that change was a move.
    moved_in: Option<u64>,
    /// It has moved while another layer of the map stood still, as a parallax layer does.
    scrolls: bool,
    /// Some of its tiles are walls, or take another part in sight.
    has_placed_tiles: bool,
}

impl GridChoice {
    /// Starts an update. `gone` are the entities that are not layers any more.
    pub fn begin_update(&mut self, gone: impl Iterator<Item = Entity>) {
        self.update += 1;
        for layer in gone {
            self.histories.remove(&layer);
        }
    }

    /// Notes a layer that is new or has changed.
    pub fn note_layer(&mut self, layer: Entity, map_name: &Arc<str>, has_moved: bool) {
        if let Some(history) = self.histories.get_mut(&layer)
            && history.map_name == *map_name
        {
            history.moved_in = has_moved.then_some(self.update);
            return;
        }
        let history = LayerHistory {
            map_name: map_name.clone(),
            arrived_in: self.update,
            moved_in: None,
            scrolls: false,
            has_placed_tiles: false,
        };
        self.histories.insert(layer, history);
    }

    /// Notes a tile that takes part in sight. Returns whether it is the first on its layer.
    pub fn note_tile_on(&mut self, layer: Entity) -> bool {
        let Some(history) = self.histories.get_mut(&layer) else { return false };
        let is_first = !history.has_placed_tiles;
        history.has_placed_tiles = true;
        is_first
    }

    pub fn scrolls(&self, layer: Entity) -> bool {
        self.histories[&layer].scrolls
    }

    /// Returns the index of the base layer among `members`, which are the layers of one map.
    pub fn choose(&mut self, members: &[Entity], layers: &EntityHashMap<Layer>) -> Option<usize> {
        self.mark_scrolling(members);
        let senior = self.layer_that_sets_size(members, layers)?;
        let senior_layout = layers[&senior].layout;
        let senior_arrived_in = self.histories[&senior].arrived_in;

        let mut best = None;
        for (index, member) in members.iter().enumerate() {
            let layer = &layers[member];
            let area_ratio = layer.layout.tile_area() / senior_layout.tile_area();
            let has_same_tile_size = (area_ratio - 1.0).abs() < TILE_AREA_TOLERANCE;
            if !layer.layout.has_same_tiles_as(&senior_layout) || !has_same_tile_size {
                continue;
            }

            // All layers of this size become equally old, so the size lasts as long as any of them.
            let history = self.histories.get_mut(member)?;
            history.arrived_in = senior_arrived_in;

            // The last key only keeps the choice from depending on the order of entities.
            let walls_first = !history.has_placed_tiles;
            let origin = layer.layout.to_world(Vec2::ZERO).to_array().map(FloatOrd);
            let rank = (layer.claim, history.scrolls, layer.displacement(), walls_first, origin);
            if best.is_none_or(|(best_rank, _)| rank < best_rank) {
                best = Some((rank, index));
            }
        }
        best.map(|(_, index)| index)
    }

    fn layer_that_sets_size(
        &self,
        members: &[Entity],
        layers: &EntityHashMap<Layer>,
    ) -> Option<Entity> {
        members.iter().copied().min_by_key(|member| {
            let layer = &layers[member];
            let size = layer.layout.grid.size;
            let ground_first = !layer.is_ground_layer();
            let oldest_first = self.histories[member].arrived_in;
            let finest_first = FloatOrd(layer.layout.tile_area());
            let largest_first = Reverse((size.element_product(), size.x));
            let shape = layer.layout.shape() as u8;
            (ground_first, oldest_first, layer.claim, finest_first, largest_first, shape)
        })
    }

    /// Marks the layers that moved in this update, unless the whole map did.
    fn mark_scrolling(&mut self, members: &[Entity]) {
        let now = self.update;
        let stood_still =
            |history: &LayerHistory| history.moved_in != Some(now) && history.arrived_in != now;
        if !members.iter().any(|member| stood_still(&self.histories[member])) {
            return;
        }
        for member in members {
            if let Some(history) = self.histories.get_mut(member)
                && history.moved_in == Some(now)
            {
                history.scrolls = true;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::space::{MapGrid, layers::Claim};

    /// The layers of one map.
    #[derive(Default)]
    struct Level {
        choice: GridChoice,
        members: Vec<Entity>,
        layers: EntityHashMap<Layer>,
    }

    impl Level {
        fn add(&mut self, layer: Layer) -> Entity {
            let entity = Entity::from_raw_u32(self.members.len() as u32).unwrap();
            self.choice.note_layer(entity, &"".into(), false);
            self.members.push(entity);
            self.layers.insert(entity, layer);
            entity
        }

        /// Ends the update, and returns the base layer.
        fn base(&mut self) -> Entity {
            let index = self.choice.choose(&self.members, &self.layers).unwrap();
            self.choice.begin_update(std::iter::empty());
            self.members[index]
        }
    }

    /// A grid that is 10 units wide.
    fn grid(side: u32) -> MapGrid {
        MapGrid::new(UVec2::splat(side)).with_tile_size(Vec2::splat(10.0 / side as f32))
    }

    #[test]
    fn the_finest_and_least_displaced_layer_wins_and_walls_break_a_tie() {
        let mut level = Level::default();
        let _backdrop = level.add(Layer::with_grid(grid(5)));
        let _roofs = level.add(Layer { is_offset: true, ..Layer::with_grid(grid(10)) });
        let trees = level.add(Layer::with_grid(MapGrid { art_size: vec2(1.0, 3.0), ..grid(10) }));
        assert_eq!(level.base(), trees);

        let ground = level.add(Layer::with_grid(grid(10)));
        assert_eq!(level.base(), ground);

        let walls = level.add(Layer::with_grid(grid(10)));
        level.choice.note_tile_on(walls);
        assert_eq!(level.base(), walls);
    }

    #[test]
    fn a_layer_that_scrolls_loses_to_one_with_an_offset() {
        let mut level = Level::default();
        let sky = level.add(Layer::with_grid(grid(10)));
        let roofs = level.add(Layer { is_offset: true, ..Layer::with_grid(grid(10)) });
        assert_eq!(level.base(), sky);

        level.choice.note_layer(sky, &"".into(), true);
        assert_eq!(level.base(), roofs);
    }

    #[test]
    fn only_a_ground_layer_changes_the_size_later() {
        let mut level = Level::default();
        let coarse = level.add(Layer::with_grid(grid(5)));
        assert_eq!(level.base(), coarse);

        level.add(Layer::with_grid(grid(10)));
        assert_eq!(level.base(), coarse);

        let ground = level.add(Layer { claim: Claim::GroundLayer, ..Layer::with_grid(grid(10)) });
        assert_eq!(level.base(), ground);
    }
}
