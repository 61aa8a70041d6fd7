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
    obstacles::{Cast, Caster, FanOf, Obstacles, Scenery, ShadowBuffers, Viewpoint},
    render::beams::{Shadows, within_cell_reach},
    space::{PerSpace, SpaceId, Spaces},
};

/// The blur at the rim of the light reads cells this far past its range.
const MARGIN: f32 = 3.0;

#[derive(Resource, Default)]
pub(crate) struct LampShadows {
    by_lamp: HashMap<(Entity, SpaceId), Cached>,
    caster: Caster,
    buffers: ShadowBuffers,
}

struct Cached {
    of: (SpaceId, Viewpoint, f32),
    window: Bounds,
    shadows: Arc<Shadows>,
    is_used: bool,
}

impl LampShadows {
    pub(super) fn get(
        &mut self,
        entity: Entity,
        lamp: &Lamp,
        lattice: Lattice,
        obstacles: Scenery,
    ) -> Arc<Shadows> {
        let of @ (_, from, range) = (lamp.space, lamp.viewpoint, lamp.range + MARGIN);
        if let Some(cast) = self.by_lamp.get_mut(&(entity, lamp.space)).filter(|cast| cast.of == of)
        {
            cast.is_used = true;
            return cast.shadows.clone();
        }
        let source = from.position;
        let disc = Disc::new(lattice, Metric::Euclidean, range);
        let window = Bounds::around(source.cell, disc.extent());
        let fan = obstacles.fan(&from, range, window, FanOf::Shapes, None);
        let open = &*self.caster.cast(Cast { obstacles, from: &from, disc, includes_air: true });
        let mut unshaded = open.clone();
        obstacles.drop_shaded_cells(&from, disc, &mut self.buffers, &mut unshaded);

        let from_source = |cell: IVec2| lattice.to_ground(cell.as_vec2() - source.point);
        let is_reached = |cell| {
            unshaded.contains(cell) || open.contains(cell) && !fan.reaches(from_source(cell))
        };
        let is_in_range = |cell: &IVec2| from_source(*cell).length() <= lamp.range;
        let cell = |offset: IVec2| {
            let cell = source.cell + offset;
            // A cell past the range only rounds off the light of those beside it.
            let inner = lattice.neighbours().iter().map(|step| cell + step).filter(is_in_range);
            let is_lit = is_reached(cell) && (is_in_range(&cell) || inner.clone().any(is_reached));
            // Like a wall, a cell off the map must not dim the floor beside it.
            let is_wall = obstacles.is_wall_for(cell, &from) || !obstacles.bounds().contains(cell);
            (Vec2::X * f32::from(is_lit), is_wall && offset != IVec2::ZERO)
        };
        let cells = within_cell_reach(window.intersect(obstacles.bounds().grown(1)), source);
        let shadows =
            Arc::new(Shadows::new(&fan, cells.shifted(-source.cell), cell, (Vec2::ZERO, false)));
        self.by_lamp.insert(
            (entity, lamp.space),
            Cached { of, window, shadows: shadows.clone(), is_used: true },
        );
        shadows
    }

    pub(super) fn forget_unused(&mut self) {
        self.by_lamp.retain(|_, cast| std::mem::take(&mut cast.is_used));
    }
}

/// Runs in every sight update, so that a frame with many misses none.
pub(crate) fn forget_stale_shadows(
    (spaces, obstacles): (Res<Spaces>, Res<PerSpace<Obstacles>>),
    mut shadows: ResMut<LampShadows>,
) {
    shadows.bypass_change_detection().by_lamp.retain(
        |_, &mut Cached { of: (map, ..), window, .. }| {
            spaces.contains(map)
                && !spaces.added_spaces.contains(&map)
                && !obstacles.scenery(map).has_changed_in(window)
        },
    );
}
