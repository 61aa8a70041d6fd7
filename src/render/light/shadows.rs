//! The shadows of the lamps that are on screen.
//!
//! The rule lights whole tiles, so what walls and heights hide is taken from its cells. Only shapes
//! of full height have exact shadows.

use std::sync::Arc;

use bevy::{platform::collections::HashMap, prelude::*};

use crate::{
    geometry::{Disc, Lattice, Metric},
    grid::Bounds,
    light::Lamp,
    obstacles::{Cast, Caster, Obstacles, OutlineOf, Scenery, ShadowBuffers, Viewpoint},
    render::beams::{BeamCell, Shadows, within_cell_reach},
    space::{PerSpace, SpaceId, Spaces},
};

/// The blur at the rim of the light reads cells this far past its range.
const MARGIN: f32 = 3.0;

/// A cache of the shadows of each lamp, in each space that it lights.
#[derive(Resource, Default)]
pub(crate) struct LampShadows {
    by_lamp: HashMap<(Entity, SpaceId), Cached>,
    caster: Caster,
    buffers: ShadowBuffers,
}

struct Cached {
    /// Where the shadows were cast from, and how far.
    from: Viewpoint,
    range: f32,
    /// The cells in which a change of the obstacles makes the shadows stale.
    window: Bounds,
    shadows: Arc<Shadows>,
    /// The shadows were asked for in this frame.
    is_used: bool,
}

impl LampShadows {
    /// Returns the shadows of a lamp, and casts them if they are not in the cache.
    pub(super) fn get(
        &mut self,
        entity: Entity,
        lamp: &Lamp,
        lattice: Lattice,
        obstacles: Scenery,
    ) -> Arc<Shadows> {
        let key = (entity, lamp.space);
        if let Some(cached) = self.by_lamp.get_mut(&key)
            && cached.from == lamp.viewpoint
            && cached.range == lamp.range + MARGIN
        {
            cached.is_used = true;
            return cached.shadows.clone();
        }

        let cached = self.cast(lamp, lattice, obstacles);
        let shadows = cached.shadows.clone();
        self.by_lamp.insert(key, cached);
        shadows
    }

    fn cast(&mut self, lamp: &Lamp, lattice: Lattice, obstacles: Scenery) -> Cached {
        let from = lamp.viewpoint;
        let source = from.position;
        let range = lamp.range + MARGIN;
        let disc = Disc::new(lattice, Metric::Euclidean, range);
        let window = Bounds::around(source.cell, disc.extent());

        let view_outline = obstacles.view_outline(&from, range, window, OutlineOf::Shapes, None);
        let open = &*self.caster.cast(Cast { obstacles, from: &from, disc, includes_air: true });
        let mut unshaded = open.clone();
        obstacles.drop_cells_behind_shapes(&from, disc, &mut self.buffers, &mut unshaded);

        let from_source = |cell: IVec2| lattice.to_ground(cell.as_vec2() - source.point);
        let is_in_range = |cell: IVec2| from_source(cell).length() <= lamp.range;
        // A cell in a shadow of the outline counts as reached, since the outline draws that shadow more exactly.
        let is_reached = |cell: IVec2| {
            unshaded.contains(cell)
                || (open.contains(cell) && !view_outline.reaches(from_source(cell)))
        };
        let has_lit_neighbour = |cell: IVec2| {
            let mut neighbours = lattice.neighbours().iter().map(|step| cell + step);
            neighbours.any(|neighbour| is_in_range(neighbour) && is_reached(neighbour))
        };
        let cell_at = |offset: IVec2| {
            let cell = source.cell + offset;
            // A cell past the range only rounds off the light of the cells beside it.
            let is_lit = is_reached(cell) && (is_in_range(cell) || has_lit_neighbour(cell));
            // Like a wall, a cell off the map must not dim the floor beside it.
            let is_wall = obstacles.is_wall_for(cell, &from) || !obstacles.bounds().contains(cell);
            BeamCell {
                fractions: Vec2::X * f32::from(is_lit),
                is_wall: is_wall && offset != IVec2::ZERO,
            }
        };

        let cells = within_cell_reach(window.intersect(obstacles.bounds().grown(1)), source);
        let shadows =
            Shadows::new(&view_outline, cells.shifted(-source.cell), cell_at, BeamCell::default());
        Cached { from, range, window, shadows: Arc::new(shadows), is_used: true }
    }

    /// Drops the shadows that were not asked for since the last call.
    pub(super) fn forget_unused(&mut self) {
        self.by_lamp.retain(|_, cached| cached.is_used);
        for cached in self.by_lamp.values_mut() {
            cached.is_used = false;
        }
    }
}

/// Drops the shadows near which an obstacle changed.
///
/// This runs in every sight update, so that a frame with many updates misses no change.
pub(crate) fn forget_stale_shadows(
    spaces: Res<Spaces>,
    obstacles: Res<PerSpace<Obstacles>>,
    mut shadows: ResMut<LampShadows>,
) {
    shadows.bypass_change_detection().by_lamp.retain(|&(_, space), cached| {
        spaces.contains(space)
            && !spaces.added_spaces.contains(&space)
            && !obstacles.scenery(space).has_changed_in(cached.window)
    });
}
