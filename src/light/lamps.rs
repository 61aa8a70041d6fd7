//! Reads light sources, and redoes their light where it changed.

use bevy::prelude::*;

use super::{LightMap, LightSource, sides::Sides};
use crate::{
    changes::{Changes, Edits},
    geometry::{Cone, Disc, Metric},
    grid::{Bounds, block_tiles},
    obstacles::{
        Cast, Caster, Obstacles, Optics, OpticsInputs, Positions, ShadowBuffers, Viewpoint,
    },
    placement::{Member, Placement, Pose, Reading, Roster},
    space::{Layout, PerSpace, Space, SpaceId, Spaces},
    warnings::{Fault, Warnings, check_amount, check_fraction, describe},
};

/// A `LightSource` that is on, with lengths in tiles.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Lamp {
    pub space: SpaceId,
    pub viewpoint: Viewpoint,
    disc: Disc,
    /// If it has a cone, its facing and the [`Cone::opening`] around that.
    pub aim: Option<[Vec2; 2]>,
    pub range: f32,
    pub intensity: f32,
    pub falloff: f32,
}

impl Member for Lamp {
    fn is_lost_with_its_space(&self, spaces: &Spaces) -> bool {
        !spaces.contains(self.space)
    }
}

impl Lamp {
    fn new(
        source: &LightSource,
        pose: &Pose,
        viewpoint: Viewpoint,
        layout: &Layout,
    ) -> Result<Self, Fault> {
        let range = source.range.in_tiles(layout, "a negative or non-finite light range")?;
        let fov = check_amount("a negative or non-finite angle of light", source.fov)?;
        let aim = Cone::opening(fov).map(|opening| {
            let facing = pose.facing.try_normalize();
            let facing = facing.ok_or_else(|| describe("a zero or non-finite facing", pose.facing));
            facing.map(|facing| [facing, opening])
        });
        Ok(Self {
            space: pose.space,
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
        space: &Space,
        obstacles: &Obstacles,
        (caster, shadows): &mut (Caster, ShadowBuffers),
    ) {
        let open = caster.cast(Cast { obstacles, from: &self.viewpoint, disc: self.disc });
        if let Some([facing, opening]) = self.aim {
            let mut cone = Cone::new(space.layout.lattice(), facing, opening).words();
            open.intersect_words(|block| cone(block * 8 - self.viewpoint.position.cell));
        }
        if obstacles.near(self.window()).has_shapes {
            obstacles.drop_shaded_cells(&self.viewpoint, self.disc, shadows, open);
        }
        let origin = self.viewpoint.position.cell;
        if space.layout.wraps() || obstacles.may_have_gaps() {
            open.intersect_words(|block| {
                space.layout.cells_within_lap(origin, block, obstacles.ready_cells(block))
            });
        }

        let lattice = space.layout.lattice();
        let is_floor = |cell| cell == origin || !obstacles.is_wall_for(cell, &self.viewpoint);
        for (block, word) in open.occupied() {
            if !space.layout.wraps() && !light.changed.has(block) {
                continue;
            }
            for cell in block_tiles(block, word) {
                let sides = if is_floor(cell) {
                    Sides::ALL
                } else {
                    Sides::facing(lattice, origin - cell, |step| is_floor(cell + step))
                };
                let level =
                    self.level_at(Metric::Euclidean.length(lattice, (cell - origin).as_vec2()));
                if !space.layout.wraps() {
                    light.brighten(cell, sides, level);
                    continue;
                }
                for lap in space.laps_in_extent(Bounds::around(cell, 0)) {
                    if light.changed.has((cell + lap) >> 3) {
                        light.brighten(cell + lap, sides, level);
                    }
                }
            }
        }
    }

    /// Has the light redone wherever it may shine.
    fn mark(&self, light: &mut LightMap, space: &Space) {
        if light.has_darkness() {
            for lap in space.laps_in_extent(self.window()) {
                light.changed.mark(self.window().shifted(lap));
            }
        }
    }
}

pub(super) fn read_lamps(
    (spaces, mut lights, mut lamps): (
        Res<Spaces>,
        ResMut<PerSpace<LightMap>>,
        ResMut<Roster<Lamp>>,
    ),
    sources: Query<(&LightSource, &Placement, Optics)>,
    edits: Edits<(LightSource, Placement), With<LightSource>>,
    optics_changes: Changes<OpticsInputs, With<LightSource>>,
    mut edited: Local<Vec<Entity>>,
    (mut positions, obstacles): (Positions, Res<PerSpace<Obstacles>>),
    mut warnings: Warnings,
) {
    let mark = |lights: &mut PerSpace<LightMap>, lamp: &Lamp| {
        lamp.mark(&mut lights[lamp.space], &spaces[lamp.space]);
    };
    edits.list(&mut edited);
    optics_changes.list(&mut edited);
    lamps.sync(
        &spaces,
        edited.drain(..).map(|entity| (entity, sources.get(entity).ok())),
        lights.bypass_change_detection(),
        |lights, entity, (source, placement, optics), known| {
            let lamp = placement.pose(&spaces).filter(|_| source.enabled).and_then(|pose| {
                let from = positions.viewpoint(entity, &pose, &optics);
                let lamp = from
                    .and_then(|from| Lamp::new(source, &pose, from, &spaces[pose.space].layout));
                warnings.accept(entity, lamp, "it gives no light")
            });
            let Some(lamp) = lamp else { return Reading::Unusable };
            if let Some(known) =
                known.filter(|known| known.shines_like(&lamp, &obstacles[lamp.space]))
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
    (spaces, obstacles, lamps): (Res<Spaces>, Res<PerSpace<Obstacles>>, Res<Roster<Lamp>>),
    mut lights: ResMut<PerSpace<LightMap>>,
    mut buffers: Local<(Caster, ShadowBuffers)>,
) {
    let lights = lights.bypass_change_detection();
    if spaces.iter().any(|(id, _)| lights[id].has_darkness() && obstacles[id].has_changed()) {
        for lamp in lamps.members() {
            let light = &mut lights[lamp.space];
            if light.has_darkness() && obstacles[lamp.space].has_changed_in(lamp.window()) {
                lamp.mark(light, &spaces[lamp.space]);
            }
        }
    }
    if spaces.iter().all(|(id, _)| lights[id].changed.is_clean()) {
        return;
    }
    spaces.iter().for_each(|(id, _)| lights[id].clear_changed());
    for lamp in lamps.members() {
        let light = &mut lights[lamp.space];
        let space = &spaces[lamp.space];
        if space
            .laps_in_extent(lamp.window())
            .any(|lap| light.changed.touches(lamp.window().shifted(lap)))
        {
            lamp.shine(light, space, &obstacles[lamp.space], &mut buffers);
        }
    }
}
