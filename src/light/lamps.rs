//! Reads light sources, and redoes their light where it changed.

use bevy::prelude::*;

use super::{LightCone, LightMap, LightSource, sides::Sides};
use crate::{
    geometry::{BitGrid, Bounds, Cone, Disc, Metric, block_tiles},
    map::{Layout, MapId, Maps, PerMap},
    obstacles::{CastBuffers, Obstacles, Optics, Positions, Viewpoint},
    placement::{MapPose, Member, Placement, Reading, Roster},
    warnings::{Fault, Warnings, check_amount, check_fraction, describe},
};

/// A `LightSource` that is on, with lengths in tiles.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Lamp {
    pub map: MapId,
    pub viewpoint: Viewpoint,
    disc: Disc,
    /// If it has a cone, its facing and the [`Cone::opening`] around that.
    pub aim: Option<[Vec2; 2]>,
    pub range: f32,
    pub intensity: f32,
    pub falloff: f32,
}

impl Member for Lamp {
    fn map(&self) -> MapId {
        self.map
    }
}

#[derive(Default)]
pub(super) struct LampBuffers {
    cast: CastBuffers,
    open: BitGrid,
}

impl Lamp {
    fn new(
        source: &LightSource,
        cone: Option<&LightCone>,
        pose: &MapPose,
        viewpoint: Viewpoint,
        layout: &Layout,
    ) -> Result<Self, Fault> {
        let range = source.range.in_tiles(layout, "a negative or non-finite light range")?;
        let angle = cone.map(|cone| check_amount("a negative or non-finite LightCone", cone.angle));
        let aim = angle.transpose()?.and_then(Cone::opening).map(|opening| {
            let facing = pose.facing.try_normalize();
            let facing = facing.ok_or_else(|| describe("a zero or non-finite facing", pose.facing));
            facing.map(|facing| [facing, opening])
        });
        Ok(Self {
            map: pose.map,
            aim: aim.transpose()?,
            viewpoint,
            disc: Disc::new(layout.lattice(), Metric::Euclidean, range),
            range,
            intensity: check_fraction("a light intensity outside 0 to 1", source.intensity)?,
            falloff: check_fraction("a light falloff outside 0 to 1", source.falloff)?,
        })
    }

    fn window(&self) -> Bounds {
        Bounds::around(self.viewpoint.position.cell, self.disc.extent())
    }

    /// Where a lamp is within its cell matters only to shapes.
    fn shines_like(&self, other: &Self, obstacles: &Obstacles) -> bool {
        self == other
            || *self == Self { viewpoint: self.viewpoint, ..*other }
                && self.viewpoint.casts_like(&other.viewpoint)
                && !obstacles.near(self.window()).has_shapes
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
        buffers: &mut LampBuffers,
    ) {
        let LampBuffers { cast, open } = buffers;
        obstacles.cast(&self.viewpoint, self.disc, self.window(), cast, open);
        if let Some([facing, opening]) = self.aim {
            let cone = Cone::new(layout.lattice(), facing, opening).rows();
            open.intersect_rows(|at| cone(at - self.viewpoint.position.cell));
        }
        if obstacles.near(self.window()).has_shapes {
            obstacles.drop_shaded_cells(&self.viewpoint, open);
        }
        let (origin, lattice) = (self.viewpoint.position.cell, layout.lattice());
        let is_floor = |cell| cell == origin || !obstacles.is_wall_for(cell, &self.viewpoint);
        for (block, word) in open.occupied() {
            if !light.changed.has(block) {
                continue;
            }
            let cells = block_tiles(block, word & obstacles.loaded_cells(block));
            for cell in cells.filter(|&cell| obstacles.is_world() || layout.tile_of(cell).is_some())
            {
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
        (Entity, (&LightSource, Option<&LightCone>, &Placement, Optics)),
        Or<(Changed<LightSource>, Changed<LightCone>, Changed<Placement>)>,
    >,
    (mut positions, obstacles): (Positions, Res<PerMap<Obstacles>>),
    mut warnings: Warnings,
) {
    let mark = |lights: &mut PerMap<LightMap>, lamp: &Lamp| {
        if lights[lamp.map].has_darkness() {
            lights[lamp.map].changed.mark(lamp.window());
        }
    };
    lamps.bypass_change_detection().sync(
        &maps,
        edited.iter(),
        lights.bypass_change_detection(),
        |lights, entity, (source, cone, placement, optics), known| {
            let lamp = placement.pose(&maps).filter(|_| source.enabled).and_then(|pose| {
                let from = positions.viewpoint(entity, &pose, &optics);
                let lamp = from
                    .and_then(|from| Lamp::new(source, cone, &pose, from, &maps[pose.map].layout));
                warnings.accept(entity, lamp, "it gives no light")
            });
            let Some(lamp) = lamp else { return Reading::Unusable };
            if let Some(known) =
                known.filter(|known| known.shines_like(&lamp, &obstacles[lamp.map]))
            {
                *known = lamp;
                return Reading::Kept;
            }
            mark(lights, &lamp);
            Reading::New(lamp)
        },
        |lights, _, old| mark(lights, &old),
    );
}

pub(super) fn relight(
    (maps, obstacles, lamps): (Res<Maps>, Res<PerMap<Obstacles>>, Res<Roster<Lamp>>),
    mut lights: ResMut<PerMap<LightMap>>,
    mut buffers: Local<LampBuffers>,
) {
    let lights = lights.bypass_change_detection();
    if maps.spaces().any(|(id, _)| lights[id].has_darkness() && obstacles[id].has_changed()) {
        for lamp in lamps.members() {
            let light = &mut lights[lamp.map];
            if light.has_darkness() && obstacles[lamp.map].has_changed_in(lamp.window()) {
                light.changed.mark(lamp.window());
            }
        }
    }
    if maps.spaces().all(|(id, _)| lights[id].changed.is_clean()) {
        return;
    }
    maps.spaces().for_each(|(id, _)| lights[id].clear_changed());
    for lamp in lamps.members() {
        let light = &mut lights[lamp.map];
        if light.changed.touches(lamp.window()) {
            lamp.shine(light, &maps[lamp.map].layout, &obstacles[lamp.map], &mut buffers);
        }
    }
}
