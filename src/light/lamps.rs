//! Reads light sources, and redoes their light where it changed.

use bevy::prelude::*;

use super::{LightMap, LightSource, sides::Sides};
use crate::{
    changes::{Changes, Edits},
    geometry::{Cone, Disc, Lattice, Metric},
    grid::{Bounds, block_tiles},
    obstacles::{
        Aim, Cast, Caster, Obstacles, Optics, OpticsInputs, Positions, Scenery, ShadowBuffers,
        Viewpoint,
    },
    placement::{Member, Placement, Pose, Reading, Roster},
    space::{Layout, PerSpace, Space, SpaceId, Spaces, StackedSpace},
    support::warnings::{Fault, Warnings, check_amount, check_fraction, describe},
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

    /// The same lamp, for what it lights on another storey of its own stack.
    pub fn towards(&self, storey: &StackedSpace) -> Self {
        Self { space: storey.space, viewpoint: self.viewpoint.towards(storey), ..*self }
    }

    /// The same lamp at another pose.
    pub fn moved_to(&self, pose: &Pose, viewpoint: Viewpoint, lattice: Lattice) -> Self {
        Self {
            space: pose.space,
            viewpoint,
            disc: Disc::new(lattice, Metric::Euclidean, self.range),
            aim: self.aim.map(|[facing, opening]| [pose.facing.normalize_or(facing), opening]),
            ..*self
        }
    }

    /// It in each space that it can light.
    #[inline]
    pub fn on_all_storeys(self, spaces: &Spaces) -> impl Iterator<Item = Self> {
        let others = spaces[self.space].stack.others().filter(|storey| !storey.is_loading);
        std::iter::once(self).chain(others.map(move |storey| self.towards(storey)))
    }

    pub(super) fn window(&self) -> Bounds {
        Bounds::around(self.viewpoint.position.cell, self.disc.extent())
    }

    /// Where a lamp is within its cell matters only to shapes.
    fn shines_like(&self, other: &Self, obstacles: Scenery) -> bool {
        self == other
            || *self == Self { viewpoint: self.viewpoint, ..*other }
                && self.viewpoint.casts_like(&other.viewpoint)
                && !obstacles.has_shapes_in(self.window())
    }

    fn level_at(&self, distance: f32) -> f32 {
        match self.range * self.falloff {
            0.0 => self.intensity,
            fade => self.intensity * ((self.range - distance) / fade).clamp(0.0, 1.0),
        }
    }

    /// Its light on a cell, if nothing is in the way.
    pub(super) fn level_on(&self, cell: IVec2) -> f32 {
        let lattice = self.disc.lattice;
        let offset = cell - self.viewpoint.position.cell;
        let is_in_beam = self.aim.is_none_or(|[facing, opening]| {
            Cone::new(lattice, facing, opening).words()(offset) & 1 != 0
        });
        if is_in_beam && self.disc.contains(offset.as_vec2()) {
            self.level_at(Metric::Euclidean.length(lattice, offset.as_vec2()))
        } else {
            0.0
        }
    }

    /// Whether it reaches a point past all obstacles. Light does not vary with height.
    pub(super) fn reaches(&self, point: &Aim, obstacles: Scenery) -> bool {
        obstacles.is_unshaded(&self.viewpoint, &Aim { height: None, ..*point })
            && obstacles.is_cell_open(&self.viewpoint, &Aim::tile(point.cell))
    }

    /// Lights the blocks in which the light changed. The others still have its light.
    fn shine(
        &self,
        light: &mut LightMap,
        space: &Space,
        obstacles: Scenery,
        (caster, shadows): &mut (Caster, ShadowBuffers),
    ) {
        let open = caster.cast(Cast {
            obstacles,
            from: &self.viewpoint,
            disc: self.disc,
            includes_air: true,
        });
        if let Some([facing, opening]) = self.aim {
            let mut cone = Cone::new(space.layout.lattice(), facing, opening).words();
            open.intersect_words(|block| cone(block * 8 - self.viewpoint.position.cell));
        }
        if obstacles.has_shapes_in(self.window()) {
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

    /// Lights those blocks if it reaches any, and lists itself for the tiles that shapes cut.
    fn relight(
        &self,
        light: &mut LightMap,
        space: &Space,
        obstacles: Scenery,
        buffers: &mut (Caster, ShadowBuffers),
    ) {
        let mut is_stale = false;
        for lap in space.laps_in_extent(self.window()) {
            is_stale |= light.changed.touches(self.window().shifted(lap));
            if obstacles.has_shapes() {
                let mut copy = *self;
                copy.viewpoint.position = self.viewpoint.position.shifted(lap);
                light.lamps.add(copy);
            }
        }
        if is_stale {
            self.shine(light, space, obstacles, buffers);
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

impl LightMap {
    /// The light that some lamps give. It is right only on `cells`, and on their copies.
    pub fn of_cells(
        cells: Bounds,
        ambient: f32,
        lamps: impl Iterator<Item = Lamp>,
        space: &Space,
        obstacles: Scenery,
    ) -> Self {
        let mut light = Self::unlit(ambient, space.layout.lattice());
        let cells = cells.intersect(obstacles.bounds());
        let copies: Vec<_> = space.laps_in_extent(cells).map(|lap| cells.shifted(lap)).collect();
        for &copy in &copies {
            light.changed.mark(copy);
        }
        let mut buffers = default();
        for lamp in lamps.filter(|lamp| copies.iter().any(|copy| copy.overlaps(lamp.window()))) {
            lamp.relight(&mut light, space, obstacles, &mut buffers);
        }
        light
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
        for lamp in lamp.on_all_storeys(&spaces) {
            lamp.mark(&mut lights[lamp.space], &spaces[lamp.space]);
        }
    };
    edits.list(&mut edited);
    optics_changes.list(&mut edited);
    let places = lamps.iter().map(|(entity, lamp)| (entity, lamp.space, lamp.viewpoint.position));
    positions.list_newly_touched(places, &mut edited);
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
                known.filter(|known| known.shines_like(&lamp, obstacles.scenery(lamp.space)))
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
    let all_lamps = || lamps.members().iter().flat_map(|lamp| lamp.on_all_storeys(&spaces));
    let is_any_dark = spaces.iter().any(|(id, _)| lights[id].has_darkness());
    if is_any_dark && spaces.iter().any(|(id, _)| obstacles[id].has_changed()) {
        for lamp in all_lamps() {
            let light = &mut lights[lamp.space];
            if light.has_darkness() && obstacles.scenery(lamp.space).has_changed_in(lamp.window()) {
                lamp.mark(light, &spaces[lamp.space]);
            }
        }
    }
    if spaces.iter().all(|(id, _)| lights[id].changed.is_clean()) {
        return;
    }
    for (id, _) in spaces.iter() {
        lights[id].clear_changed();
    }
    for lamp in all_lamps() {
        let light = &mut lights[lamp.space];
        if !light.changed.is_clean() {
            lamp.relight(light, &spaces[lamp.space], obstacles.scenery(lamp.space), &mut buffers);
        }
    }
}
