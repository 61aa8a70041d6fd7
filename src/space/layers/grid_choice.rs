//! Chooses the layer whose grid a map takes.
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

use crate::space::layers::{Claim, Layer};

#[derive(Default)]
pub(crate) struct GridChoice {
    /// It outlasts a time in which a layer is disabled or has a bad value.
    histories: EntityHashMap<LayerHistory>,
    update: u64,
}

struct LayerHistory {
    map_name: Arc<str>,
    /// The update in which it joined the map.
    arrived_in: u64,
    moved_in: Option<u64>,
    /// It has moved while another layer of the map stood still, as a parallax layer does.
    scrolls: bool,
    /// Some of its tiles are walls, or take another part in sight.
    has_placed_tiles: bool,
}

impl GridChoice {
    /// `gone` are entities that are no layers any more.
    pub fn begin_update(&mut self, gone: impl Iterator<Item = Entity>) {
        self.update += 1;
        for layer in gone {
            self.histories.remove(&layer);
        }
    }

    /// Notes a layer that is new or has changed.
    pub fn note_layer(&mut self, layer: Entity, map_name: &Arc<str>, has_moved: bool) {
        match self.histories.get_mut(&layer).filter(|known| known.map_name == *map_name) {
            Some(known) => known.moved_in = has_moved.then_some(self.update),
            None => {
                let history = LayerHistory {
                    map_name: map_name.clone(),
                    arrived_in: self.update,
                    moved_in: None,
                    scrolls: false,
                    has_placed_tiles: false,
                };
                self.histories.insert(layer, history);
            }
        }
    }

    /// Notes a tile that takes part in sight, and says whether it is its layer's first.
    pub fn note_tile_on(&mut self, layer: Entity) -> bool {
        let history = self.histories.get_mut(&layer);
        history.is_some_and(|history| !std::mem::replace(&mut history.has_placed_tiles, true))
    }

    pub fn scrolls(&self, layer: Entity) -> bool {
        self.histories[&layer].scrolls
    }

    /// The index of the chosen one of a map's `members`.
    pub fn choose(&mut self, members: &[Entity], layers: &EntityHashMap<Layer>) -> Option<usize> {
        self.find_scrolling(members);
        let senior = members.iter().min_by_key(|&member| {
            let Layer { layout, claim, .. } = &layers[member];
            let size = layout.grid.size;
            let largest_first = Reverse((size.element_product(), size.x));
            let arrived_in = self.histories[member].arrived_in;
            let finest_first = FloatOrd(layout.tile_area());
            (
                *claim != Claim::GroundLayer,
                arrived_in,
                *claim,
                finest_first,
                largest_first,
                layout.shape() as u8,
            )
        })?;
        let grid = layers[senior].layout;
        let arrived_in = self.histories[senior].arrived_in;

        let mut best = None;
        for (index, member) in members.iter().enumerate() {
            let layer = &layers[member];
            let has_same_tile_size =
                (layer.layout.tile_area() / grid.tile_area() - 1.0).abs() < 0.01;
            if !layer.layout.has_same_tiles_as(&grid) || !has_same_tile_size {
                continue;
            }
            // The size then lasts for as long as any layer that has it.
            let history = self.histories.get_mut(member)?;
            history.arrived_in = arrived_in;

            // The last key only keeps the choice from depending on the order of entities.
            let origin = layer.layout.to_world(Vec2::ZERO).to_array().map(FloatOrd);
            let rank = (
                layer.claim,
                history.scrolls,
                layer.displacement(),
                !history.has_placed_tiles,
                origin,
            );
            if best.is_none_or(|(best_rank, _)| rank < best_rank) {
                best = Some((rank, index));
            }
        }
        best.map(|(_, index)| index)
    }

    fn find_scrolling(&mut self, members: &[Entity]) {
        let now = self.update;
        let stood_still =
            |history: &LayerHistory| history.moved_in != Some(now) && history.arrived_in != now;
        if members.iter().any(|member| stood_still(&self.histories[member])) {
            for &member in members {
                self.histories
                    .entry(member)
                    .and_modify(|history| history.scrolls |= history.moved_in == Some(now));
            }
        }
    }
}
