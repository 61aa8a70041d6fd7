//! The things that a game can do with shapes and heights.

use bevy::math::CompassOctant;

use super::{Model, actions::toggle};
use crate::{harness::*, oracle::Drawing};

/// The sides that the oracle looks for in a `MapEdges`. Some maps lack one of them.
const SIDES: [CompassOctant; 2] = [CompassOctant::East, CompassOctant::NorthEast];

/// Quarters make many lines graze exactly.
fn quarters(rng: &mut Rng, most: u8) -> f32 {
    f32::from(rng.u8(..=4 * most)) / 4.0
}

impl Model {
    pub fn edit_shape_or_height(&mut self, unit: Entity) {
        let (rng, entity) = (&mut self.rng, &mut self.game.entity_mut(unit));
        let (often, even) = (rng.u8(..4) != 0, rng.bool());
        match rng.u8(..10) {
            0..=3 => toggle(entity, often, Drawing::random(rng, 4.0).with_occluder()),
            4 => {
                let sides =
                    (0..rng.u8(1..3)).filter_map(|_| CompassOctant::from_index(rng.usize(..8)));
                toggle(entity, often, Drawing::Edges(sides.collect()).with_occluder());
            }
            5 => toggle(entity, often, Height(quarters(rng, 4))),
            6 => toggle(entity, even, (Opaque, Height(quarters(rng, 2)))),
            7 => toggle(entity, even, EyeHeight(quarters(rng, 4))),
            8 => toggle(entity, even, Elevation(quarters(rng, 3))),
            _ => toggle(entity, often, ExactSight),
        }
    }

    /// Gives a level new hills and thin walls, or none.
    pub fn shape_the_ground(&mut self, index: usize) {
        let Some(level) = &self.levels[index] else { return };
        let (rng, map) = (&mut self.rng, &mut self.game.entity_mut(level.tilemap));
        let [has_hills, has_edges, has_high_ground] = [2, 2, 4].map(|odds| rng.u8(..odds) == 0);
        let (phase, height) = (rng.f32() * 7.0, rng.f32() * 6.0);
        let wave = |tile: UVec2| (tile.x as f32 / 3.0 + phase).sin() + (tile.y as f32 / 4.0).cos();
        let hills =
            MapElevation::from_fn(level.size, |tile| (wave(tile).max(0.0) * height).round() / 4.0);
        toggle(map, has_hills, hills);
        toggle(
            map,
            has_edges,
            MapEdges::from_fn(level.size, |_| SIDES.get(rng.usize(..120)).copied()),
        );
        toggle(map, has_high_ground, HighGround::default().with_flying_height(quarters(rng, 3)));
    }

    pub fn edit_the_ground(&mut self) {
        let index = self.level_to_edit();
        if self.rng.usize(..self.scale.most_units) == 0 {
            return self.shape_the_ground(index);
        }
        let Some(level) = &self.levels[index] else { return };
        let (rng, mut map) = (&mut self.rng, self.game.entity_mut(level.tilemap));
        let tile = rng.choice(self.scale.clusters).unwrap().as_uvec2()
            + uvec2(rng.u32(..14), rng.u32(..14));
        if let Some(mut hills) = map.get_mut::<MapElevation>().filter(|_| rng.bool()) {
            hills.set(tile, quarters(rng, 3));
        } else if let Some(mut edges) = map.get_mut::<MapEdges>() {
            edges.set(tile, rng.choice(SIDES).unwrap(), rng.u8(..4) != 0);
        }
    }
}
