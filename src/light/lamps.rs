//! Reads light sources, and redoes their light where it changed.

use bevy::prelude::*;

use super::{LightMap, LightSource, sides::Sides};
use crate::{
    geometry::{BitGrid, Bounds, Disc, FieldOfView, Metric, block_tiles},
    map::{Layout, MapId, MapPoint, Maps, PerMap},
    obstacles::{Obstacles, Positions, Viewpoint, WallTest},
    placement::{Member, Placement, Roster},
    warnings::{Fault, Warnings, check_fraction},
};

/// A `LightSource` that is on, with lengths in tiles.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Lamp {
    map: MapId,
    viewpoint: Viewpoint,
    disc: Disc,
    range: f32,
    intensity: f32,
    falloff: f32,
}

impl Member for Lamp {
    fn map(&self) -> MapId {
        self.map
    }
}

#[derive(Default)]
pub(super) struct CastBuffers {
    field: FieldOfView,
    open: BitGrid,
}

impl Lamp {
    fn new(
        source: &LightSource,
        map: MapId,
        from: Viewpoint,
        layout: &Layout,
    ) -> Result<Self, Fault> {
        let range = source.range.in_tiles(layout, "a negative or non-finite light range")?;
        Ok(Self {
            map,
            // A move within its cell then changes nothing.
            viewpoint: Viewpoint { position: MapPoint::centre_of(from.position.cell), ..from },
            disc: Disc::new(layout.lattice(), Metric::Euclidean, range),
            range,
            intensity: check_fraction("a light intensity outside 0 to 1", source.intensity)?,
            falloff: check_fraction("a light falloff outside 0 to 1", source.falloff)?,
        })
    }

    fn window(&self) -> Bounds {
        Bounds::around(self.viewpoint.position.cell, self.disc.extent())
    }

    fn level_at(&self, distance: f32) -> f32 {
        match self.range * self.falloff {
            0.0 => self.intensity,
            fade => self.intensity * ((self.range - distance) / fade).clamp(0.0, 1.0),
        }
    }

    /// Lights the blocks in which the light changed. The others still have its light.
    fn shine(
        &self,
        light: &mut LightMap,
        layout: &Layout,
        obstacles: &Obstacles,
        buffers: &mut CastBuffers,
    ) {
        let CastBuffers { field, open } = buffers;
        obstacles.cast(&self.viewpoint, self.disc, self.window(), field, open);
        let (origin, lattice) = (self.viewpoint.position.cell, layout.lattice());
        let is_floor =
            |cell| cell == origin || !obstacles.is_wall_to(cell, self.viewpoint.own_tiles);
        for (block, word) in open.occupied() {
            if !light.changed.has(block) {
                continue;
            }
            for cell in block_tiles(block, word).filter(|&cell| layout.tile_of(cell).is_some()) {
                let sides = if is_floor(cell) {
                    Sides::ALL
                } else {
                    Sides::facing(lattice, origin - cell, |step| is_floor(cell + step))
                };
                let distance = Metric::Euclidean.length(lattice, (cell - origin).as_vec2());
                light.brighten(cell, sides, self.level_at(distance));
            }
        }
    }
}

pub(super) fn read_lamps(
    (maps, mut lights, mut lamps): (Res<Maps>, ResMut<PerMap<LightMap>>, ResMut<Roster<Lamp>>),
    edited: Query<
        (Entity, &LightSource, &Placement),
        Or<(Changed<LightSource>, Changed<Placement>)>,
    >,
    mut positions: Positions,
    mut warnings: Warnings,
) {
    let changed = edited.iter().map(|(entity, source, placement)| {
        let lamp = placement.pose(&maps).filter(|_| source.enabled).and_then(|pose| {
            let from = positions.viewpoint(entity, &pose, WallTest::Cells);
            let lamp = Lamp::new(source, pose.map, from, &maps[pose.map].layout);
            warnings.accept(entity, lamp, "it gives no light")
        });
        (entity, lamp)
    });
    let lights = lights.bypass_change_detection();
    lamps.bypass_change_detection().sync_values(&maps, changed, |_, lamp| {
        if lights[lamp.map].has_darkness() {
            lights[lamp.map].changed.mark(lamp.window());
        }
    });
}

pub(super) fn relight(
    (maps, obstacles, lamps): (Res<Maps>, Res<PerMap<Obstacles>>, Res<Roster<Lamp>>),
    mut lights: ResMut<PerMap<LightMap>>,
    mut buffers: Local<CastBuffers>,
) {
    let lights = lights.bypass_change_detection();
    if maps
        .iter()
        .any(|(id, _)| lights[id].has_darkness() && !obstacles[id].changed_walls().is_clean())
    {
        for lamp in lamps.members() {
            let light = &mut lights[lamp.map];
            if light.has_darkness() && obstacles[lamp.map].changed_walls().touches(lamp.window()) {
                light.changed.mark(lamp.window());
            }
        }
    }
    if lights.values().iter().all(|light| light.changed.is_clean()) {
        return;
    }
    lights.values_mut().iter_mut().for_each(LightMap::clear_changed);
    for lamp in lamps.members() {
        let light = &mut lights[lamp.map];
        if light.changed.touches(lamp.window()) {
            lamp.shine(light, &maps[lamp.map].layout, &obstacles[lamp.map], &mut buffers);
        }
    }
}
