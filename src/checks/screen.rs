//! Finds mistakes that show only in how the game is drawn.

use bevy::{camera::primitives::Aabb, prelude::*};

use super::{MOST_SUSPECTS, Patience, Suspicions};
use crate::{
    obstacles::Opaque,
    placement::Placement,
    render::FogOverlay,
    sight::{Observer, Target},
    space::{Hierarchy, Length, SightPlane, SpaceId, Spaces},
    support::warnings::describe,
};

type IsUnit = Or<(With<Observer>, With<Target>)>;

/// How many units stand for all of them.
const SAMPLE_SIZE: usize = 64;

/// Finds a range in world units that is shorter than the smallest unit is wide.
pub(super) fn check_tiny_ranges(
    observers: Query<(Entity, &Observer, &Placement)>,
    bodies: Query<(Entity, Option<&Sprite>, Option<&Aabb>), IsUnit>,
    (spaces, hierarchy): (Res<Spaces>, Hierarchy),
    walls: Query<(), With<Opaque>>,
    mut suspicions: Suspicions,
) {
    /// Anything smaller is not measured in pixels.
    const SMALLEST_SPRITE: f32 = 8.0;

    // A player who is alone may be waiting for a level. Walls with no map have a warning of their own.
    if bodies.iter().nth(1).is_none() || spaces.contains(SpaceId::OPEN_GROUND) && !walls.is_empty()
    {
        return;
    }
    let widths = bodies.iter().take(SAMPLE_SIZE).filter_map(|(unit, sprite, bounds)| {
        let drawn = bounds.map(|bounds| 2.0 * bounds.half_extents.max_element());
        let width =
            sprite.and_then(|sprite| sprite.custom_size).map(Vec2::max_element).or(drawn)?;
        Some(width * hierarchy.transform(unit).matrix3.x_axis.length())
    });
    let Some(width) = widths.reduce(f32::min).filter(|&width| width >= SMALLEST_SPRITE) else {
        return;
    };

    let tiny = observers.iter().filter_map(|(entity, observer, placement)| {
        let has_map = placement.pose(&spaces)?.space != SpaceId::OPEN_GROUND;
        match observer.range {
            Length::Tiles(range) if !has_map => Some((entity, range, has_map)),
            Length::World(range) => Some((entity, range, has_map)),
            Length::Tiles(_) => None,
        }
    });
    for (entity, range, has_map) in
        tiny.filter(|&(_, range, _)| 0.0 < range && range < width).take(MOST_SUSPECTS)
    {
        let lengths = format_args!("{range} world units, and the smallest unit is {width} wide");
        let fault = describe("a range that is shorter than a sprite", lengths);
        let so = if has_map {
            "it sees next to nothing. For tiles, give the range as a plain number"
        } else {
            "it sees next to nothing. With no map, a tile is one world unit: give the range in pixels. \
             If there is a tilemap, put `SightMap` or `FogOfWar` on it"
        };
        suspicions.raise(entity, Patience::Long, fault, so);
    }
}

/// Finds a tilemap that is drawn over the overlay which should dim it.
pub(super) fn check_overlay_z(
    overlays: Query<&FogOverlay>,
    (spaces, hierarchy): (Res<Spaces>, Hierarchy),
    mut suspicions: Suspicions,
) {
    if overlays.is_empty() || spaces.plane != SightPlane::XY {
        return;
    }
    let overlay_of = |layer| hierarchy.upwards(layer).find_map(|above| overlays.get(above).ok());
    for (_, map) in spaces.maps() {
        let Some(overlay) = map.layers.iter().find_map(|&layer| overlay_of(layer)) else {
            continue;
        };
        for &layer in
            map.layers.iter().filter(|&layer| spaces.layers[layer].layout.grid.has_pictures())
        {
            let z = hierarchy.transform(layer).translation.z;
            if z > overlay.z {
                let heights = format_args!("{z} against {}", overlay.z);
                let fault =
                    describe("a tilemap with a higher z than the FogOverlay of its map", heights);
                const SO: &str =
                    "the overlay does not dim it. Lower it, or raise the overlay with `with_z`";
                return suspicions.raise(layer, Patience::Short, fault, SO);
            }
        }
    }
}

/// Finds a game whose units are spread over another plane than the one that sight works in.
pub(super) fn check_plane(
    cameras: Query<(Entity, &Camera, Has<Camera3d>)>,
    units: Query<Entity, IsUnit>,
    (spaces, hierarchy): (Res<Spaces>, Hierarchy),
    mut suspicions: Suspicions,
) {
    let mut lowest = Vec3A::INFINITY;
    let mut highest = Vec3A::NEG_INFINITY;
    for unit in units.iter().take(SAMPLE_SIZE) {
        let position = hierarchy.transform(unit).translation;
        lowest = lowest.min(position);
        highest = highest.max(position);
    }
    let spread = highest - lowest;
    if !spread.is_finite() {
        return;
    }

    let active = || cameras.iter().filter(|(_, camera, _)| camera.is_active);
    let camera_3d = active().find(|&(.., is_3d)| is_3d).map(|(camera, ..)| camera);
    match (spaces.plane, camera_3d, active().next()) {
        (SightPlane::XY, Some(camera), _) => {
            // The camera of a side view tilts down a little at most, and its units keep to a few depths.
            let forward = -hierarchy.transform(camera).matrix3.z_axis.normalize_or_zero();
            let looks_down = forward.y < -0.4 && spread.y < 2.0;
            if looks_down || spread.z > 2.0 + 2.0 * spread.y {
                let fault = describe(
                    "a Camera3d over a ground of x and z, but sight works in",
                    spaces.plane,
                );
                const SO: &str =
                    "z is ignored. Use `SightlinePlugin::default().with_plane(SightPlane::XZ)`";
                suspicions.raise(camera, Patience::Long, fault, SO);
            }
        }
        (SightPlane::XZ, None, Some((camera, ..))) if spread.y > 2.0 + 2.0 * spread.z => {
            let fault = describe("a 2D camera, but sight works in", spaces.plane);
            const SO: &str = "y is ignored. Leave `with_plane` out";
            suspicions.raise(camera, Patience::Long, fault, SO);
        }
        _ => {}
    }
}

#[cfg(feature = "3d")]
pub(super) fn check_fog_in_3d(
    fogged: Query<(Entity, Has<Camera3d>), With<crate::DrawFog>>,
    overlays: Query<Entity, With<FogOverlay>>,
    (spaces, cameras): (Res<Spaces>, Query<(), With<Camera3d>>),
    mut suspicions: Suspicions,
) {
    for (entity, is_3d) in &fogged {
        if !is_3d || spaces.plane != SightPlane::XZ {
            const SO: &str =
                "it draws no fog. Put it beside a `Camera3d`, and use `with_plane(SightPlane::XZ)`";
            suspicions.raise(
                entity,
                Patience::Short,
                describe("a DrawFog, but is no camera of a 3D game", spaces.plane),
                SO,
            );
        } else if spaces.maps().next().is_none() {
            const SO: &str =
                "it draws no fog. Spawn a `SightMap` with a `MapGrid` that covers the level";
            suspicions.raise(
                entity,
                Patience::Long,
                describe("a DrawFog, but there is no map", spaces.plane),
                SO,
            );
        }
    }
    if spaces.plane == SightPlane::XZ
        && fogged.is_empty()
        && !cameras.is_empty()
        && let Some(holder) = overlays.iter().next()
    {
        const SO: &str = "it draws nothing. Put `DrawFog` on the `Camera3d`";
        suspicions.raise(
            holder,
            Patience::Long,
            describe("a FogOverlay in a 3D game", spaces.plane),
            SO,
        );
    }
}
