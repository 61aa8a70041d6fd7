//! Finds angles and ranges that were given in the wrong unit.

use std::f32::consts::TAU;

use bevy::prelude::*;

use super::{MOST_SUSPECTS, Patience, Suspicions};
use crate::{
    light::LightSource,
    placement::Placement,
    sight::Observer,
    space::{Length, Spaces},
    support::warnings::describe,
};

/// Whether an angle in radians is far more than a circle, and would make sense in degrees.
fn is_in_degrees(fov: f32) -> bool {
    /// In radians, this is a little more than one and a half circles.
    const SMALLEST: f32 = 9.5;

    (SMALLEST..=360.0).contains(&fov)
}

/// Whether an angle was converted from degrees when it was in radians already.
///
/// A real beam may be as narrow as that, but it would be a round number of degrees or of radians.
fn is_converted_twice(fov: f32) -> bool {
    let degrees = fov.to_degrees();
    let degrees_look_like_radians = (0.5..=TAU + 0.01).contains(&degrees);

    // A round number is a multiple of half a degree, or of 0.005 radians.
    let is_whole = |number: f32| (number - number.round()).abs() < 1e-3;
    let is_round = is_whole(2.0 * degrees) || is_whole(200.0 * fov);
    degrees_look_like_radians && !is_round
}

/// Finds an observer or a light whose field of view is in the wrong unit.
pub(super) fn check_angles(
    observers: Query<(Entity, &Observer)>,
    lights: Query<(Entity, &LightSource)>,
    mut suspicions: Suspicions,
) {
    let of_observers = observers.iter().map(|(entity, observer)| (entity, observer.fov));
    let of_lights = lights.iter().map(|(entity, light)| (entity, light.fov));
    let suspects = of_observers
        .chain(of_lights)
        .filter(|&(_, fov)| is_in_degrees(fov) || is_converted_twice(fov));

    for (entity, fov) in suspects.take(MOST_SUSPECTS) {
        if is_in_degrees(fov) {
            let fault = describe("a fov that looks like degrees", fov);
            let advice = format!(
                "it has no cone: the field is in radians. Write `with_fov_degrees({fov:?})`"
            );
            suspicions.raise(entity, Patience::Short, fault, &advice);
        } else {
            let degrees = fov.to_degrees();
            let fault =
                describe("a fov in degrees that looks like radians", format_args!("{degrees:.2}"));
            let advice = format!(
                "its cone is a sliver. Write `with_fov_degrees({:.1})`",
                degrees.to_degrees()
            );
            suspicions.raise(entity, Patience::Short, fault, &advice);
        }
    }
}

/// Finds a range that goes far past its map as tiles, and would fit it as pixels.
pub(super) fn check_ranges_in_pixels(
    observers: Query<(Entity, &Observer, &Placement)>,
    spaces: Res<Spaces>,
    mut suspicions: Suspicions,
) {
    /// From here on, a range is taken to mean "as far as there is".
    const ENDLESS: f32 = 999.0;

    let suspects = observers.iter().filter_map(|(entity, observer, placement)| {
        let Length::Tiles(range) = observer.range else { return None };
        let layout = &spaces[placement.pose(&spaces)?.space].layout;
        let size = layout.grid.size.as_vec2();

        // A range may be three diagonals of a tilemap. A bare grid allows only one, since a game that had no map
        // before it got that grid has all its ranges in world units.
        let diagonals = if layout.grid.has_pictures() { 3.0 } else { 1.0 };
        let is_too_long = range > size.length() * diagonals && range < ENDLESS;
        let fits_as_pixels = (2.0..size.max_element()).contains(&(range / layout.tile_length));
        (is_too_long && fits_as_pixels).then_some((entity, range, size))
    });

    for (entity, range, size) in suspects.take(MOST_SUSPECTS) {
        let lengths = format_args!("{range} tiles, on a map of {} by {}", size.x, size.y);
        let fault = describe("a range that looks like pixels", lengths);
        let advice = format!(
            "it sees the whole map. On a map, ranges are in tiles: write `Length::World({range:?})`, or \
             for no limit use {ENDLESS}"
        );
        suspicions.raise(entity, Patience::Short, fault, &advice);
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::{FRAC_PI_2, FRAC_PI_3, PI};

    use super::*;

    #[test]
    fn only_angles_in_the_wrong_unit_are_odd() {
        for degrees in [0.0, 0.1, 1.0, 2.5, 5.0, 7.3, 90.0, 360.0, 400.0_f32] {
            let fov = degrees.to_radians();
            assert!(!is_in_degrees(fov) && !is_converted_twice(fov), "{degrees}");
        }
        assert!(![0.015, 0.05, 0.1].into_iter().any(is_converted_twice));
        assert!([10.0, 45.0, 90.0, 360.0].into_iter().all(is_in_degrees));
        assert!(
            [FRAC_PI_3, 1.2, FRAC_PI_2, PI, TAU]
                .map(f32::to_radians)
                .into_iter()
                .all(is_converted_twice)
        );
    }
}
