//! A split screen.

use bevy::camera::Viewport;

use super::studio::*;
use crate::harness::*;

#[test]
#[ignore = "needs a GPU or a software driver"]
fn each_camera_shows_its_own_team() {
    let mut studio = Studio::looking_at(5.0, 12.0);
    let cameras = [studio.camera, studio.add_camera(at(5, 12))];
    for (team, camera) in (0..).zip(cameras) {
        let (physical_position, physical_size) =
            (uvec2(u32::from(team) * PIXELS / 2, 0), uvec2(PIXELS / 2, PIXELS));
        let viewport = Some(Viewport { physical_position, physical_size, ..default() });
        studio.set(
            camera,
            (Camera { viewport, order: team.into(), ..default() }, CameraTeam(Team(team))),
        );
    }
    studio.add((MapGrid::new(uvec2(11, 25)), FogOfWar::default()));
    let dot = |color| Sprite::from_color(color, Vec2::ONE);
    let above_fog = |y| Transform::from_xyz(5.0, y, 950.0);
    let [_, north] =
        [(0, 4), (1, 12)].map(|(team, y)| studio.add((Observer::new(4.0), Team(team), at(5, y))));
    studio.add((dot(Srgba::RED), HideWhenUnseen, Team(2), above_fog(5.0)));
    studio.add((
        dot(Srgba::RED),
        HideWhenUnseen,
        Team(2),
        Ghost::new(dot(Srgba::BLUE)),
        above_fog(12.0),
    ));
    studio.add((dot(Srgba::GREEN), HideWhenUnexplored, above_fog(21.0)));
    studio.run(2);
    studio.set(north, at(5, 20));

    let (black, white) = (Srgba::BLACK, Srgba::WHITE);
    let places = [
        (3.0, [white, black]),
        (5.0, [Srgba::RED, black]),
        (12.0, [black, Srgba::BLUE]),
        (13.0, [black, FogOfWar::default().explored.into()]),
        (20.0, [black, white]),
        (21.0, [black, Srgba::GREEN]),
    ];
    let pictures = cameras.map(|camera| studio.photograph_with(camera));
    for (y, colors) in places {
        pictures.iter().zip(colors).for_each(|(picture, color)| picture.assert_at((5.0, y), color));
    }

    // Each keeps its team when the local one changes, also in the frame of a move.
    studio.insert_resource(LocalTeam(Team(1)));
    studio.set(north, at(8, 20));
    studio.photograph_with(cameras[1]).assert_at((2.6, 20.0), FogOfWar::default().explored);
    studio.set(north, at(5, 20));

    studio.set(cameras[1], SightMask::default().with_color(Srgba::RED));
    let pictures = cameras.map(|camera| studio.photograph_with(camera));
    pictures[0].assert_at((5.0, 13.0), black);
    pictures[1].assert_at((5.0, 13.0), Srgba::RED);
    pictures[1].assert_at((5.0, 20.0), white);
}
