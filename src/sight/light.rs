//! Lamps and ambient light.

use bevy::prelude::*;

use super::{Length, SightChanges, light_map::LightMap};
use crate::{
    geometry::{BitGrid, Bounds, Disc, FieldOfView, Metric, block_tiles},
    map::{
        Fault, Map, MapId, MapPose, Maps, Placement, Roster, SightMap, Warnings, check_fraction,
    },
};

/// How lit a map is where no [`LightSource`] shines, from 0 (dark) to 1 (the default).
///
/// It goes on the map's entity. Of several on one map, the darkest counts.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[require(SightMap)]
#[type_path = "bevy_sightline"]
pub struct Ambient(pub f32);

/// How far an observer sees places that are fully dark. Without it, that is 1.5 tiles.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct DarkRange(pub Length);

impl Default for DarkRange {
    fn default() -> Self {
        Self::new(1.5)
    }
}

impl DarkRange {
    /// Sees this far in the dark.
    pub fn new(range: impl Into<Length>) -> Self {
        Self(range.into())
    }
}

/// Lights the tiles around an entity that no wall shades, on a map with a low [`Ambient`].
///
/// It changes what is seen and draws nothing. Where lights overlap, the brightest counts.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[require(Placement)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct LightSource {
    /// How far it reaches.
    pub range: Length,
    /// How lit it makes a tile, from 0 to 1.
    pub intensity: f32,
    /// The outer share of the range over which it fades to nothing, from 0 to 1.
    pub falloff: f32,
    /// Whether it is switched on.
    pub enabled: bool,
}

impl LightSource {
    /// Full light right up to `range`.
    pub fn new(range: impl Into<Length>) -> Self {
        Self { range: range.into(), intensity: 1.0, falloff: 0.0, enabled: true }
    }

    /// Sets [`enabled`](Self::enabled).
    pub fn with_enabled(self, enabled: bool) -> Self {
        Self { enabled, ..self }
    }

    /// Sets [`intensity`](Self::intensity).
    pub fn with_intensity(self, intensity: f32) -> Self {
        Self { intensity, ..self }
    }

    /// Sets [`falloff`](Self::falloff).
    pub fn with_falloff(self, falloff: f32) -> Self {
        Self { falloff, ..self }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Lamp {
    map: MapId,
    cell: IVec2,
    range: f32,
    intensity: f32,
    falloff: f32,
}

type Buffers = (FieldOfView, BitGrid);

impl Lamp {
    fn read(source: &LightSource, pose: MapPose, maps: &Maps) -> Result<Self, Fault> {
        let layout = &maps[pose.map].layout;
        Ok(Self {
            map: pose.map,
            cell: layout.snap(pose.eye).cell,
            range: source.range.in_tiles(layout, "a negative or non-finite light range")?,
            intensity: check_fraction("a light intensity outside 0 to 1", source.intensity)?,
            falloff: check_fraction("a light falloff outside 0 to 1", source.falloff)?,
        })
    }

    fn window(&self, map: &Map) -> Bounds {
        let disc = Disc::new(map.layout.lattice(), Metric::Euclidean, self.range);
        Bounds::around(self.cell, disc.extent())
    }

    fn level_at(&self, distance: f32) -> f32 {
        match self.range * self.falloff {
            0.0 => self.intensity,
            fade => self.intensity * ((self.range - distance) / fade).clamp(0.0, 1.0),
        }
    }

    /// Lights the blocks in which the light changed. The others still have its light.
    fn shine_on(&self, light: &mut LightMap, map: &Map, (view, cells): &mut Buffers) {
        view.cast(&map.terrain.walls, self.cell, self.range, Metric::Euclidean);
        view.copy_to(cells, self.window(map));
        for (block, word) in cells.occupied() {
            if !light.changed.has(block) {
                continue;
            }
            for cell in block_tiles(block, word).filter(|&cell| map.layout.tile_of(cell).is_some())
            {
                let offset = (cell - self.cell).as_vec2();
                let distance = Metric::Euclidean.length(map.layout.lattice(), offset);
                light.brighten(cell, self.level_at(distance));
            }
        }
    }
}

/// The light of each map.
#[derive(Resource)]
pub(crate) struct Lights(Vec<LightMap>);

impl Default for Lights {
    fn default() -> Self {
        Self(vec![LightMap::default()])
    }
}

impl std::ops::Index<MapId> for Lights {
    type Output = LightMap;

    #[inline]
    fn index(&self, map: MapId) -> &LightMap {
        &self.0[map as usize]
    }
}

pub(super) fn shine(
    (mut lights, mut lamps, mut changes): (
        ResMut<Lights>,
        ResMut<Roster<Lamp>>,
        ResMut<SightChanges>,
    ),
    maps: Res<Maps>,
    ambients: Query<(Entity, &Ambient)>,
    edited: Query<
        (Entity, &LightSource, &Placement),
        Or<(Changed<LightSource>, Changed<Placement>)>,
    >,
    mut buffers: Local<Buffers>,
    mut warnings: Warnings,
) {
    let (lights, lamps) =
        (&mut lights.bypass_change_detection().0, lamps.bypass_change_detection());
    if maps.rebuilt {
        lamps.clear();
        lights.clear();
        lights.resize_with(maps.all.len(), default);
    }
    lights.iter_mut().for_each(|light| light.changed.clear());

    let mut mark = |lamp: Lamp| {
        let light = &mut lights[lamp.map as usize];
        if light.has_darkness() {
            light.changed.mark(lamp.window(&maps[lamp.map]));
        }
    };
    while let Some((_, lamp)) = lamps.pop_departed() {
        mark(lamp);
    }
    for (entity, source, place) in &edited {
        let new = place.pose(&maps).filter(|_| source.enabled).and_then(|pose| {
            warnings.accept(entity, Lamp::read(source, pose, &maps), "it gives no light")
        });
        let old = lamps.set(entity, new);
        [old, new].into_iter().flatten().filter(|_| old != new).for_each(&mut mark);
    }

    for ((id, map), light) in maps.iter().zip(lights) {
        let ambient = ambients
            .iter()
            .filter(|&(holder, _)| maps.held_by(holder) == Some(id))
            .filter_map(|(holder, ambient)| {
                let level = check_fraction("an Ambient outside 0 to 1", ambient.0);
                warnings.accept(holder, level, "it darkens nothing")
            })
            .fold(1.0, f32::min);
        let lamps = lamps.values().iter().filter(|lamp| lamp.map == id);
        if ambient != light.ambient {
            light.set_ambient(ambient, map.layout.cells());
        } else if light.has_darkness() && !map.terrain.changed_walls.is_clean() {
            let windows = lamps.clone().map(|lamp| lamp.window(map));
            let shaded_anew = windows.filter(|&window| map.terrain.changed_walls.touches(window));
            shaded_anew.for_each(|window| light.changed.mark(window));
        }
        if !light.changed.is_clean() {
            changes.bypass_change_detection().changed = true;
            light.clear_changed();
            for lamp in lamps {
                if light.has_darkness() && light.changed.touches(lamp.window(map)) {
                    lamp.shine_on(light, map, &mut buffers);
                }
            }
        }
    }
}
