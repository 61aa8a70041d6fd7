//! A split screen.

use bevy::{
    camera::Viewport,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};

use super::studio::*;
use crate::harness::*;

#[test]
#[ignore = "needs a GPU or a software driver"]
fn each_camera_shows_its_own_team() {
    let mut studio = Studio::looking_at(5.0, 12.0);
    let cameras = [studio.camera, studio.add_camera(at(5, 12))];
    split_screen(&mut studio, cameras);
    for (team, camera) in (0..).zip(cameras) {
        studio.set(camera, CameraTeam(Team(team)));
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
    let [red, ..] = studio.photograph_with(cameras[1]).at((2.6, 20.0));
    assert!((80..=100).contains(&red), "it is explored, but has a red of {red}");
    studio.set(north, at(5, 20));

    studio.set(cameras[1], SightMask::default().with_color(Srgba::RED));
    let pictures = cameras.map(|camera| studio.photograph_with(camera));
    pictures[0].assert_at((5.0, 13.0), black);
    pictures[1].assert_at((5.0, 13.0), Srgba::RED);
    pictures[1].assert_at((5.0, 20.0), white);
}

/// Two cameras side by side, which look at the same place.
pub fn split_screen(studio: &mut Studio, cameras: [Entity; 2]) {
    for (index, camera) in (0..).zip(cameras) {
        let physical_position = uvec2(index * PIXELS / 2, 0);
        let viewport = Some(Viewport {
            physical_position,
            physical_size: uvec2(PIXELS / 2, PIXELS),
            ..default()
        });
        studio.set(camera, Camera { viewport, order: index as isize, ..default() });
    }
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_camera_with_listed_observers_shows_only_what_those_see() {
    let mut studio = Studio::looking_at(5.0, 12.0);
    let cameras = [studio.camera, studio.add_camera(at(5, 12))];
    split_screen(&mut studio, cameras);
    studio.add((MapGrid::new(uvec2(11, 25)), FogOfWar::default()));
    for (camera, y) in cameras.into_iter().zip([5.0, 19.0]) {
        let player = studio.add((Observer::new(4.0), at(5, y)));
        studio.set(camera, SightMask::from_observers([player]).with_color(Color::NONE));
        studio.add((
            Sprite::from_color(Srgba::RED, Vec2::ONE),
            HideWhenUnseen,
            Team(1),
            at(5, y + 1.0),
        ));
    }
    let dim = FogOfWar::default().explored.into();
    let pictures = cameras.map(|camera| studio.photograph_with(camera));
    for (y, colors) in
        [(6.0, [Srgba::RED, dim]), (20.0, [dim, Srgba::RED]), (4.0, [Srgba::WHITE, dim])]
    {
        pictures.iter().zip(colors).for_each(|(picture, color)| picture.assert_at((5.0, y), color));
    }
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn on_a_split_screen_props_and_tiles_look_as_each_team_knows_them() {
    let mut studio = Studio::looking_at(5.0, 12.0);
    let cameras = [studio.camera, studio.add_camera((at(5, 12), CameraTeam(Team(1))))];
    split_screen(&mut studio, cameras);
    // The tiles of the sheet are white, red and blue.
    let pixels = [Srgba::WHITE, Srgba::RED, Srgba::BLUE].map(|color| color.to_u8_array()).concat();
    let size = Extent3d { width: 3, ..default() };
    let sheet =
        Image::new(size, TextureDimension::D2, pixels, TextureFormat::Rgba8UnormSrgb, default());
    let sheet = Image { sampler: bevy::image::ImageSampler::nearest(), ..sheet };
    let tilemap = TilemapBundle {
        size: TilemapSize::new(11, 25),
        grid_size: TilemapGridSize::new(1.0, 1.0),
        tile_size: TilemapTileSize::new(1.0, 1.0),
        texture: TilemapTexture::Single(studio.resource_mut::<Assets<Image>>().add(sheet)),
        ..default()
    };
    let tiles = studio
        .tilemap(&["..........."; 25], (tilemap, FogOfWar::default().with_explored(Color::WHITE)));
    let [door, trap] = [tiles.at(5, 12), tiles.at(5, 10)];
    studio.set(door, (TileTextureIndex(1), LastSeenTexture::default()));
    studio.set(trap, (TileTextureIndex(1), HideWhenUnseen));
    studio.add((
        Sprite::from_color(Srgba::GREEN, Vec2::ONE),
        FogTint,
        Transform::from_xyz(5.0, 22.0, 950.0),
    ));
    let scouts = [0, 1].map(|team| studio.add((Observer::new(4.0), Team(team), at(5, 12))));
    studio.run(2);

    // The local team stays and sees the door open. The other goes to the prop.
    studio.set(scouts[1], at(5, 22));
    studio.run(2);
    studio.set(door, TileTextureIndex(2));
    let pictures = cameras.map(|camera| studio.photograph_with(camera));
    for (y, colors) in [
        (12.0, [Srgba::BLUE, Srgba::RED]),
        (10.0, [Srgba::RED, Srgba::WHITE]),
        (22.0, [Srgba::BLACK, Srgba::GREEN]),
    ] {
        pictures.iter().zip(colors).for_each(|(picture, color)| picture.assert_at((5.0, y), color));
    }
}
