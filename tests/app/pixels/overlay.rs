//! The contours and the styles of the overlay.

use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};

use super::studio::*;
use crate::harness::*;

const MIST: Srgba = Srgba::rgb(0.8, 0.85, 0.9);

/// A plain of which the west was explored, the middle is in sight and the east was never seen.
fn plain() -> (Studio, Entity) {
    let mut studio = Studio::looking_at(9.0, 9.0);
    let map = studio.add((MapGrid::new(uvec2(19, 19)), FogOverlay::default()));
    let player = studio.add((Observer::new(4.0), at(2, 9)));
    studio.update();
    studio.set(player, at(9, 9));
    (studio, map)
}

const EXPLORED: (f32, f32) = (2.0, 9.0);
const VISIBLE: (f32, f32) = (9.0, 9.0);
const UNEXPLORED: (f32, f32) = (16.0, 9.0);
const OUTSIDE: (f32, f32) = (19.2, 9.0);

#[test]
#[ignore = "needs a GPU or a software driver"]
fn nothing_unexplored_shows_and_seen_walls_are_whole_on_each_layout() {
    use GridShape::*;
    let layouts =
        [(Square, 1.0), (Diamond, 0.6), (Staggered, 0.6), (HexRow, 1.15), (HexColumnOdd, 0.87)];
    let (mut studio, mut rng) = (Studio::looking_at(0.0, 0.0), Rng::with_seed(3));
    for (shape, height) in layouts {
        let grid =
            MapGrid::new(UVec2::splat(40)).with_shape(shape).with_tile_size(vec2(1.0, height));
        let walls = MapWalls::from_fn(UVec2::splat(40), |it| {
            it.chebyshev_distance(UVec2::splat(20)) > 4 - u32::from(it.y == 24)
                && (rng.f32() < 0.12 || it.y == 24)
        });
        let style =
            FogOverlay::default().with_unexplored(FogFill::color(MIST)).with_fills_outside(true);
        let map = studio.add((SightMap::named(format!("{shape:?}")), grid, walls, style));
        studio.update();
        let middle = studio.sight(|sight| sight.tile_center(UVec2::splat(20))).unwrap();
        let (player, camera) =
            (studio.add((Observer::new(8.0), at(middle.x, middle.y))), studio.camera);
        studio.set(camera, at(middle.x, middle.y));
        // Only a wall in a row with others is drawn whole.
        let is_in_row = |sight: &Sight, at: Vec2| {
            ![Staggered, HexColumnOdd].contains(&shape)
                && sight.tile_at(at).is_ok_and(|tile| tile.y == 24 && tile.x.abs_diff(20) <= 1)
        };
        studio.with_each_camera(|studio, picture| {
            picture.assert_at(middle, Color::WHITE);
            let pixels: Vec<_> = picture.pixels().collect();
            let (mut unexplored, mut walls) = (0, 0);
            let is_wall: Vec<_> = studio.sight(|sight| {
                pixels.iter().map(|it| around(it.0, 0.01).all(|at| is_in_row(&sight, at))).collect()
            });
            studio.ask_fog(|fog| {
                for (&(world, color), is_wall) in pixels.iter().zip(is_wall) {
                    let is_seen = |at| fog.state_at(at) == Some(TileState::Visible);
                    if !around(world, 0.01).any(is_seen) {
                        assert!(is_close(color, MIST), "{color:?} at {world} on {shape:?}");
                        unexplored += 1;
                    } else if is_wall && around(world, 0.01).all(is_seen) {
                        assert!(is_close(color, Color::WHITE), "{color:?} on a wall at {world}");
                        walls += 1;
                    }
                }
            });
            assert!(
                unexplored > 10_000 && (walls > 50 || [Staggered, HexColumnOdd].contains(&shape)),
                "{unexplored} and {walls}"
            );
        });
        studio.despawn(map);
        studio.despawn(player);
    }
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_corridor_keeps_its_width() {
    let mut studio = Studio::looking_at(6.0, 2.0);
    let map = studio.map(&[
        ".............",
        "#############",
        ".............",
        "#############",
        ".............",
    ]);
    studio.set(map, FogOverlay::default());
    studio.add((Observer::new(20.0), at(6, 2)));
    let picture = studio.photograph();
    let across = [0.4, 0.6, 1.55, 2.0, 2.45, 3.4, 3.6].map(|y| picture.at((6.0, y))[0]);
    assert_eq!(across, [0, 255, 255, 255, 255, 255, 0]);
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn the_middle_of_every_seen_tile_can_be_read_and_a_lone_tree_is_no_island() {
    let mut studio = Studio::looking_at(11.0, 11.0);
    let map = studio.map(&strs(&random_rows(&mut Rng::with_seed(5), UVec2::splat(23), 0.08)));
    studio.set(map, FogOverlay::default());
    studio.add((Observer::new(11.0), at(11, 11)));
    let picture = studio.photograph();
    let seen: Vec<_> =
        studio.resource::<VisibleTiles>().iter().map(|tile| tile.as_vec2()).collect();
    let dimmest = seen.iter().map(|&tile| picture.at(tile + 0.01)[0]).min();
    assert!(seen.len() > 150 && dimmest > Some(110), "{dimmest:?}");

    let is_wall =
        |studio: &mut Studio, tile: Vec2| studio.sight(|sight| sight.is_wall(tile)) == Ok(true);
    let mut tree_count = 0;
    for &tile in &seen {
        let is_tree = is_wall(&mut studio, tile)
            && around(tile, 1.0).filter(|&near| is_wall(&mut studio, near)).count() == 1;
        let behind = Vec2::AXES
            .into_iter()
            .flat_map(|axis| [axis, -axis])
            .find(|step| !seen.contains(&(tile + step)));
        if let Some(step) = behind.filter(|_| is_tree && tile.distance(Vec2::splat(11.0)) < 10.0) {
            assert!(picture.at(tile + step * 0.46)[0] < 60, "the tree at {tile} has a hard edge");
            tree_count += 1;
        }
    }
    assert!(tree_count > 3);
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn an_edge_is_as_soft_as_asked() {
    let mut studio = Studio::looking_at(12.0, 12.0);
    let map = studio.add(MapGrid::new(UVec2::splat(25)));
    studio.add((Observer::new(9.5), at(12, 12)));
    let soft_pixels = [0.0, 0.3, 0.6, 1.5].map(|softness| {
        studio.set(map, FogOverlay::default().with_softness(softness));
        let reds = studio.photograph().pixels().map(|(_, [red, ..])| red).collect::<Vec<_>>();
        reds.into_iter().filter(|&red| red > 0).map(|red| u32::from(255 - red)).sum::<u32>() / 255
    });
    assert!(soft_pixels[0] < 1000 && soft_pixels.is_sorted_by(|a, b| a < b), "{soft_pixels:?}");
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn each_state_has_its_cover() {
    let (mut studio, map) = plain();
    let [red, blue] = [Srgba::RED, Srgba::BLUE].map(FogFill::color);
    let style = FogOverlay::default().with_unexplored(FogFill::color(MIST)).with_explored(red);
    studio.set(map, style.with_visible(blue));
    studio.with_each_camera(|_, picture| {
        for (place, color) in [
            (UNEXPLORED, MIST),
            (EXPLORED, Srgba::RED),
            (VISIBLE, Srgba::BLUE),
            (OUTSIDE, Srgba::WHITE),
        ] {
            picture.assert_at(place, color);
        }
    });
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn explored_ground_loses_its_colour_but_not_what_is_above_the_fog() {
    let (mut studio, map) = plain();
    let (ground, fog) = (studio.ground, FogOfWar::default().with_explored(Color::WHITE));
    studio.get_mut::<Sprite>(ground).unwrap().color = Srgba::RED.into();
    studio.set(map, (fog, FogOverlay::default().with_z(5.0).with_saturation(0.0)));
    studio.add((Sprite::from_color(Srgba::BLUE, Vec2::ONE), Transform::from_xyz(2.0, 8.0, 10.0)));
    studio.with_each_camera(|_, picture| {
        let [red, green, blue] = picture.at(EXPLORED);
        assert!(
            red > 40 && red.abs_diff(green) < 4 && green.abs_diff(blue) < 4,
            "{:?}",
            [red, green, blue]
        );
        picture.assert_at(VISIBLE, Srgba::RED);
        picture.assert_at((2.0, 8.0), Srgba::BLUE);
    });
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn an_image_repeats_and_drifts() {
    let (mut studio, map) = plain();
    let (size, pixels) = (Extent3d { width: 2, ..default() }, vec![255, 0, 0, 255, 0, 0, 255, 255]);
    let stripes =
        Image::new(size, TextureDimension::D2, pixels, TextureFormat::Rgba8UnormSrgb, default());
    let stripes = FogFill::image(studio.resource_mut::<Assets<Image>>().add(stripes));
    let stripes = stripes.with_size(Vec2::splat(2.0)).with_smooth(false).with_drift(Vec2::X);
    studio.set(map, FogOverlay::default().with_unexplored(stripes).with_fills_outside(true));
    studio.set_frame_time(seconds(0.0));
    for (elapsed, colors) in [(0.0, [Srgba::RED, Srgba::BLUE]), (1.0, [Srgba::BLUE, Srgba::RED])] {
        studio.insert_resource(Time::<Virtual>::default());
        studio.resource_mut::<Time<Virtual>>().advance_by(seconds(elapsed));
        let picture = studio.photograph();
        for x in 16..21_u8 {
            picture.assert_at((f32::from(x) + 0.5, 9.0), colors[usize::from(x % 2)]);
        }
    }
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_game_can_give_its_own_shader_with_any_names() {
    let (mut studio, map) = plain();
    let source = "\u{feff}fn fog(pixel: FogPixel) -> Shade {\r\n\
        return Shade(vec3(area), vec3(pixel.explored, pixel.visible, blend()), 1.0); }\r\n\
        const area = 0.0; struct Tile { a: f32 } fn blend() -> f32 { return 0.0; }";
    let shader = studio.resource_mut::<Assets<Shader>>().add(Shader::from_wgsl(source, "own.wgsl"));
    studio.set(map, FogOverlay::default().with_shader(shader));
    let picture = studio.photograph();
    picture.assert_at(UNEXPLORED, Color::BLACK);
    picture.assert_at(EXPLORED, Srgba::RED);
    picture.assert_at(VISIBLE, Srgba::rgb(1.0, 1.0, 0.0));
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn the_fog_behind_a_thin_wall_stays_there_beside_a_doorway() {
    use bevy::math::CompassQuadrant::*;
    let mut studio = Studio::looking_at(9.0, 9.0);
    let size = uvec2(19, 19);
    for (side, ahead) in
        [(North, IVec2::Y), (East, IVec2::X), (South, -IVec2::Y), (West, -IVec2::X)]
    {
        let edges = MapEdges::from_fn(size, |tile| {
            let offset = tile.as_ivec2() - 9;
            let is_wall = offset.dot(ahead) == 0 && (1..=4).contains(&offset.perp_dot(ahead).abs());
            is_wall.then_some(side)
        });
        let map = (
            SightMap::named(format!("{side:?}")),
            MapGrid::new(size),
            edges,
            FogOverlay::default(),
        );
        let place = |forward: f32, left: f32| 9.0 + ahead.as_vec2().rotate(vec2(forward, left));
        let eye = place(-2.0, 0.0);
        let scene = [studio.add(map), studio.add((Observer::new(12.0), at(eye.x, eye.y)))];
        let picture = studio.photograph();
        for left in [-3.0, -2.0, -1.2, 1.2, 2.0, 3.0] {
            picture.assert_at(place(0.4, left), Color::WHITE);
            picture.assert_at(place(0.6, left), Color::BLACK);
        }
        scene.into_iter().for_each(|entity| _ = studio.despawn(entity));
    }
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_sprite_is_dimmed_once_above_the_overlay_or_under_it() {
    let (mut studio, _) = plain();
    for (y, z) in [(8.0, 1.0), (10.0, 950.0)] {
        studio.add((
            Sprite::from_color(Color::WHITE, Vec2::ONE),
            FogTint,
            Transform::from_xyz(2.0, y, z),
        ));
    }
    let picture = studio.photograph();
    [8.0, 10.0].into_iter().for_each(|y| picture.assert_at((2.0, y), FogOfWar::default().explored));
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_sprite_that_is_never_edited_follows_the_fog() {
    let (mut studio, _) = plain();
    let sprite = Sprite::from_color(Color::WHITE, Vec2::ONE);
    let prop = studio.add((sprite, FogTint, Transform::from_xyz(2.0, 9.0, 950.0)));
    let dim = FogOfWar::default().explored;
    studio.photograph().assert_at(EXPLORED, dim);
    let scout = studio.add((Observer::new(3.0), at(2, 9)));
    studio.photograph().assert_at(EXPLORED, Color::WHITE);
    studio.despawn(scout);
    studio.photograph().assert_at(EXPLORED, dim);
    studio.unset::<FogTint>(prop);
    studio.photograph().assert_at(EXPLORED, Color::WHITE);
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn what_is_built_out_of_sight_changes_no_pixel() {
    let (mut studio, _) = plain();
    let before = studio.photograph();
    studio.add((Opaque, at(2, 13)));
    studio.add((Occluder::edge(bevy::math::CompassQuadrant::South), at(2, 5)));
    // These are beside tiles in sight, but are not their sides.
    studio.add((Occluder::edge(bevy::math::CompassQuadrant::North), at(14, 9)));
    studio.add((Occluder::edge(bevy::math::CompassQuadrant::North), at(5, 11)));
    assert!(studio.photograph().pixels().eq(before.pixels()));
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_world_with_no_chunk_is_covered() {
    let mut studio = Studio::looking_at(0.0, 0.0);
    let style = FogOverlay::default().with_unexplored(FogFill::color(MIST));
    studio.add((SightWorld::default(), style.with_fills_outside(true), at(0, 0)));
    studio.photograph().assert_at(Vec2::ZERO, MIST);
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn the_fog_of_a_map_that_wraps_is_drawn_across_its_seam() {
    let mut studio = Studio::looking_at(18.5, 9.0);
    let style = FogOverlay::default().with_unexplored(FogFill::color(MIST));
    studio.add((MapGrid::new(uvec2(19, 19)), MapWrap::X, style));
    studio.add((Observer::new(4.0), at(18, 9)));
    let picture = studio.photograph();
    for x in [16.0, 18.5, 20.5] {
        picture.assert_at((x, 9.0), Color::WHITE);
    }
    for place in [(11.0, 9.0), (25.0, 9.0), (18.5, 16.0)] {
        picture.assert_at(place, MIST);
    }
}
