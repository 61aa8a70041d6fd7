//! What a camera shows of a building.

use super::studio::Studio;
use crate::{harness::*, storeys::storey};

fn dot(color: Srgba, x: f32, z: f32) -> impl Bundle {
    (Sprite::from_color(color, Vec2::splat(0.8)), Transform::from_xyz(x, 1.0, z))
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_camera_shows_one_storey_and_what_is_seen_below_it() {
    let mut studio = Studio::looking_at(6.0, 1.0);
    let street = storey(&mut studio, "street", 0.0, &["............"; 3]);
    let balcony = storey(&mut studio, "balcony", 3.0, &["..._________"; 3]);
    studio.set(street, FogOverlay::default().with_z(5.0));
    studio.set(balcony, FogOverlay::default().with_z(15.0));
    let player = studio.add((Observer::new(7.0), OnMap::new("balcony"), at(2, 1)));
    studio.add((Target, OnMap::new("balcony"), dot(Srgba::RED, 0.0, 10.0)));
    // A friend under the floor is seen, and has a higher z than any floor would.
    studio.add((Observer::new(1.0), Target, OnMap::new("street"), dot(Srgba::GREEN, 1.0, 20.0)));
    studio.add((Target, OnMap::new("street"), dot(Srgba::BLUE, 7.0, 1.0)));
    let camera = studio.camera;
    studio.set(camera, CameraStorey::named("balcony"));

    let picture = studio.photograph();
    picture.assert_at((7.0, 1.0), Srgba::BLUE);
    picture.assert_at((11.0, 1.0), Srgba::BLACK);
    assert_ne!(picture.at((1.0, 1.0)), [0, 255, 0]);
    picture.assert_at((0.0, 1.0), Srgba::RED);

    studio.set(player, OnMap::new("street"));
    studio.set(camera, CameraStorey::default());
    let picture = studio.photograph();
    picture.assert_at((1.0, 1.0), Srgba::GREEN);
    picture.assert_at((0.0, 1.0), Srgba::WHITE);
}
