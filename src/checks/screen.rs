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

/// Units that are spread less far than this along an axis, in world units, count as level on that axis.
const SMALL_SPREAD: f32 = 2.0;

/// The sine of the steepest angle at which the camera of a side view looks down.
const MAX_SIDE_VIEW_TILT: f32 = 0.4;

/// Finds a range in world units that is shorter than the smallest unit is wide.
pub(super) fn check_tiny_ranges(
    observers: Query<(Entity, &Observer, &Placement)>,
    bodies: Query<(Entity, Option<&Sprite>, Option<&Aabb>), IsUnit>,
    spaces: Res<Spaces>,
    hierarchy: Hierarchy,
    walls: Query<(), With<Opaque>>,
    mut suspicions: Suspicions,
) {
    /// A game whose units are narrower than this does not measure its world in pixels.
    const SMALLEST_SPRITE: f32 = 8.0;

    // A player who is alone may be waiting for a level. Walls with no map have a warning of their own.
    let is_alone = bodies.iter().nth(1).is_none();
    let has_walls_without_map = spaces.contains(SpaceId::OPEN_GROUND) && !walls.is_empty();
    if is_alone || has_walls_without_map {
        return;
    }

    let widths = bodies.iter().take(SAMPLE_SIZE).filter_map(|(unit, sprite, bounds)| {
        let scale = hierarchy.transform(unit).matrix3.x_axis.length();
        Some(drawn_width(sprite, bounds)? * scale)
    });
    let Some(width) = widths.reduce(f32::min).filter(|&width| width >= SMALLEST_SPRITE) else {
        return;
    };

    let in_world_units = observers.iter().filter_map(|(entity, observer, placement)| {
        let has_map = placement.pose(&spaces)?.space != SpaceId::OPEN_GROUND;
        match observer.range {
            Length::Tiles(range) if !has_map => Some((entity, range, has_map)),
            Length::World(range) => Some((entity, range, has_map)),
            Length::Tiles(_) => None,
        }
    });
    let suspects = in_world_units.filter(|&(_, range, _)| 0.0 < range && range < width);

    for (entity, range, has_map) in suspects.take(MOST_SUSPECTS) {
        let lengths = format_args!("{range} world units, and the smallest unit is {width} wide");
        let fault = describe("a range that is shorter than a sprite", lengths);
        let advice = if has_map {
            "it sees next to nothing. For tiles, give the range as a plain number"
        } else {
            "it sees next to nothing. With no map, a tile is one world unit: give the range in pixels. \
             If there is a tilemap, put `SightMap` or `FogOfWar` on it"
        };
        suspicions.raise(entity, Patience::Long, fault, advice);
    }
}

/// Returns the longest side of what a unit draws, before any scaling.
fn drawn_width(sprite: Option<&Sprite>, bounds: Option<&Aabb>) -> Option<f32> {
    if let Some(size) = sprite.and_then(|sprite| sprite.custom_size) {
        return Some(size.max_element());
    }
    Some(2.0 * bounds?.half_extents.max_element())
}

/// Finds a tilemap that is drawn over the overlay which should dim it.
pub(super) fn check_overlay_z(
    overlays: Query<&FogOverlay>,
    spaces: Res<Spaces>,
    hierarchy: Hierarchy,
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
        for &layer in &map.layers {
            if !spaces.layers[&layer].layout.grid.has_pictures() {
                continue;
            }
            let z = hierarchy.transform(layer).translation.z;
            if z > overlay.z {
                let heights = format_args!("{z} against {}", overlay.z);
                let fault =
                    describe("a tilemap with a higher z than the FogOverlay of its map", heights);
                const ADVICE: &str =
                    "the overlay does not dim it. Lower it, or raise the overlay with `with_z`";
                suspicions.raise(layer, Patience::Short, fault, ADVICE);
                return;
            }
        }
    }
}

/// Finds a game whose units are spread over another plane than the one that sight works in.
pub(super) fn check_plane(
    cameras: Query<(Entity, &Camera, Has<Camera3d>)>,
    units: Query<Entity, IsUnit>,
    spaces: Res<Spaces>,
    hierarchy: Hierarchy,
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
    let any_camera = active().next().map(|(camera, ..)| camera);
    let camera_3d = active().find(|&(.., is_3d)| is_3d).map(|(camera, ..)| camera);

    if spaces.plane == SightPlane::XY
        && let Some(camera) = camera_3d
    {
        // The camera of a side view tilts down a little at most, and its units keep to a few depths.
        let forward = -hierarchy.transform(camera).matrix3.z_axis.normalize_or_zero();
        let looks_down_on_level_units = forward.y < -MAX_SIDE_VIEW_TILT && spread.y < SMALL_SPREAD;
        if looks_down_on_level_units || is_much_wider(spread.z, spread.y) {
            let fault =
                describe("a Camera3d over a ground of x and z, but sight works in", spaces.plane);
            const ADVICE: &str =
                "z is ignored. Use `SightlinePlugin::default().with_plane(SightPlane::XZ)`";
            suspicions.raise(camera, Patience::Long, fault, ADVICE);
        }
    }

    if spaces.plane == SightPlane::XZ
        && camera_3d.is_none()
        && let Some(camera) = any_camera
        && is_much_wider(spread.y, spread.z)
    {
        let fault = describe("a 2D camera, but sight works in", spaces.plane);
        const ADVICE: &str = "y is ignored. Leave `with_plane` out";
        suspicions.raise(camera, Patience::Long, fault, ADVICE);
    }
}

/// Whether the units are spread much further along one axis than along another.
fn is_much_wider(spread: f32, other_spread: f32) -> bool {
    spread > SMALL_SPREAD + 2.0 * other_spread
}

/// Finds a `DrawFog` that cannot draw, and a 3D game that has a `FogOverlay` but no `DrawFog`.
#[cfg(feature = "3d")]
pub(super) fn check_fog_in_3d(
    fogged: Query<(Entity, Has<Camera3d>), With<crate::DrawFog>>,
    overlays: Query<Entity, With<FogOverlay>>,
    spaces: Res<Spaces>,
    cameras: Query<(), With<Camera3d>>,
    mut suspicions: Suspicions,
) {
    for (entity, is_3d) in &fogged {
        if !is_3d || spaces.plane != SightPlane::XZ {
            let fault = describe("a DrawFog, but is no camera of a 3D game", spaces.plane);
            const ADVICE: &str =
                "it draws no fog. Put it beside a `Camera3d`, and use `with_plane(SightPlane::XZ)`";
            suspicions.raise(entity, Patience::Short, fault, ADVICE);
        } else if spaces.maps().next().is_none() {
            let fault = describe("a DrawFog, but there is no map", spaces.plane);
            const ADVICE: &str =
                "it draws no fog. Spawn a `SightMap` with a `MapGrid` that covers the level";
            suspicions.raise(entity, Patience::Long, fault, ADVICE);
        }
    }

    if spaces.plane == SightPlane::XZ
        && fogged.is_empty()
        && !cameras.is_empty()
        && let Some(holder) = overlays.iter().next()
    {
        let fault = describe("a FogOverlay in a 3D game", spaces.plane);
        const ADVICE: &str = "it draws nothing. Put `DrawFog` on the `Camera3d`";
        suspicions.raise(holder, Patience::Long, fault, ADVICE);
    }
}
