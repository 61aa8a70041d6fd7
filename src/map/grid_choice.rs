//! Chooses the layer whose grid a map takes.
//!
//! The choice has two steps, and never depends on the order of entities.
//!
//! 1. The **size** decides which fog the map finds, so it must not change when a layer loads late.
//!    It is that of the layer that came first, or of the finest one among those that came together.
//! 2. The **position** can change with no loss. It is that of the layer of this size that is most
//!    likely to lie on the ground.
//!
//! ```text
//! layer      tiles    pictures  notes
//! Backdrop   5 x 5    32 px     Coarser than the others, so it is out after step 1.
//! Trees      10 x 10  64 px     Its large pictures shift its anchor.
//! Sky        10 x 10  16 px     It scrolls with the camera.
//! Ground     10 x 10  16 px
//! Walls      10 x 10  16 px     It has `Opaque` tiles, so it is chosen over Ground.
//! ```

use std::{cmp::Reverse, sync::Arc};

use bevy::{
    ecs::entity::EntityHashMap, math::FloatOrd, platform::collections::HashMap, prelude::*,
};

use super::maps::Layer;

#[derive(Default)]
pub(super) struct GridChoice {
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
    pub fn begin_update(&mut self, touched: &[Entity], exists: impl Fn(Entity) -> bool) {
        self.update += 1;
        if !touched.is_empty() {
            self.histories.retain(|&layer, _| exists(layer));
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

    /// The index of the chosen one of a map's `members`. `current` is the one chosen before.
    pub fn choose(
        &mut self,
        members: &[Entity],
        current: Option<Entity>,
        layers: &EntityHashMap<Layer>,
    ) -> Option<usize> {
        debug_assert!(members.iter().all(|member| self.histories.contains_key(member)));
        self.find_scrolling(members);

        let senior = members.iter().min_by_key(|&member| {
            let Layer { layout, holds_map, .. } = &layers[member];
            let size = layout.grid.size;
            let largest_first = Reverse((size.element_product(), size.x));
            let arrived_in = self.histories[member].arrived_in;
            (
                arrived_in,
                !holds_map,
                FloatOrd(layout.tile_area()),
                largest_first,
                layout.shape() as u8,
            )
        })?;
        let (grid, arrived_in) = (layers[senior].layout, self.histories[senior].arrived_in);
        let is_alike = |member: &&Entity| {
            let layout = &layers[*member].layout;
            layout.has_same_tiles_as(&grid)
                && (layout.tile_area() / grid.tile_area() - 1.0).abs() < 0.01
        };

        let origin =
            |member: &Entity| layers[member].layout.to_world(Vec2::ZERO).to_array().map(FloatOrd);
        let mut votes = HashMap::<_, u32>::new();
        for member in members.iter().filter(is_alike) {
            *votes.entry(origin(member)).or_default() += 1;
            // The size then lasts for as long as any layer that has it.
            self.histories.entry(*member).and_modify(|history| history.arrived_in = arrived_in);
        }
        let alike = members.iter().enumerate().filter(|(_, member)| is_alike(member));
        let chosen = alike.min_by_key(|&(_, member)| {
            let (layer, history) = (&layers[member], &self.histories[member]);
            (
                !layer.holds_map,
                history.scrolls,
                FloatOrd(layer.layout.grid.picture_overhang().abs().element_sum()),
                !history.has_placed_tiles,
                Some(*member) != current,
                Reverse(votes[&origin(member)]),
                origin(member),
            )
        });
        chosen.map(|(index, _)| index)
    }

    fn find_scrolling(&mut self, members: &[Entity]) {
        let now = self.update;
        let stood_still = |it: &LayerHistory| it.moved_in != Some(now) && it.arrived_in != now;
        if members.iter().any(|member| stood_still(&self.histories[member])) {
            for &member in members {
                self.histories
                    .entry(member)
                    .and_modify(|it| it.scrolls |= it.moved_in == Some(now));
            }
        }
    }
}
