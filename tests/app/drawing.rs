//! Images and meshes, as far as they go with no GPU.

use crate::harness::*;

pub fn uploads<A: Asset>(game: &mut Game) -> usize {
    game.resource_mut::<Messages<AssetEvent<A>>>().clear();
    game.update();
    let mut events = game.resource_mut::<Messages<AssetEvent<A>>>();
    events.drain().filter(|event| matches!(event, AssetEvent::Modified { .. })).count()
}

#[test]
fn the_fog_image_has_a_pixel_a_tile_and_is_uploaded_only_when_it_changes() {
    let mut game = Game::with_assets();
    let (map, image) =
        (game.map(&["...", "..."]), game.resource::<Assets<Image>>().reserve_handle());
    game.set(map, FogImage::new(image.clone()).with_walls(Color::srgb(1.0, 0.0, 0.0)));
    let player = game.add((Observer::new(0.0), at(0, 0)));
    let pixels = |game: &Game| {
        let data = game.resource::<Assets<Image>>().get(&image).unwrap().data.clone().unwrap();
        data.chunks(4).map(|pixel| (pixel[0] / 127, pixel[1] / 127)).collect::<Vec<_>>()
    };
    game.update();
    game.set(player, at(2, 1));
    assert_eq!(uploads::<Image>(&mut game), 1);
    assert_eq!(pixels(&game), [(0, 0), (0, 0), (2, 2), (1, 1), (0, 0), (0, 0)]);

    game.set(player, at(2.2, 1));
    game.add((Opaque, at(0, 0)));
    assert_eq!(uploads::<Image>(&mut game), 0, "a wall built out of sight does not show");
    game.add((Opaque, at(2, 1)));
    assert_eq!(uploads::<Image>(&mut game), 1);
    assert_eq!(pixels(&game)[2], (2, 0));
}

#[test]
fn a_cone_is_rebuilt_only_when_its_shape_changes_and_goes_with_its_owner() {
    let mut game = Game::with_assets();
    let guard = game.add((Observer::new(3.0), DrawCone::default(), at(0, 0)));
    let thief = game.add((Target, at(1, 0)));
    game.run(2);
    game.set(thief, at(2, 0));
    assert_eq!(uploads::<Mesh>(&mut game), 0);
    game.set(guard, at(1, 1));
    assert_eq!(uploads::<Mesh>(&mut game), 1);

    game.despawn(guard);
    game.update();
    assert_eq!(game.query::<&Mesh2d>().iter(&game).count(), 0);
}

#[test]
fn an_overlay_takes_over_from_tints_except_on_hexes() {
    for (kind, tints, warning_count) in [(TILEMAP_TYPES[0], "VV.", 0), (TILEMAP_TYPES[3], "eV.", 1)]
    {
        let mut game = Game::with_assets();
        let tiles = game.tilemap(&["..."], (FogOverlay::default(), kind));
        let player = game.add((Observer::new(0.0), at(0, 0)));
        game.update();
        game.set(player, at(1, 0));
        game.run(2);
        assert_eq!((game.tints(&tiles), warnings().len()), (vec![tints.into()], warning_count));
        game.unset::<FogOverlay>(tiles.map);
        game.update();
        assert_eq!(game.tints(&tiles), ["eV."]);
    }
}

#[test]
fn an_overlay_on_one_layer_takes_over_for_all() {
    let mut game = Game::with_assets();
    let ground = game.tilemap(&["..."], FogOverlay::default());
    let plants = game.tilemap(&["..."], FogOfWar::default());
    game.resource_mut::<Explored>().reveal(Area::Rect(UVec2::ZERO, UVec2::X));
    game.run(2);
    assert_eq!([game.tints(&ground), game.tints(&plants)], [["VV."]; 2]);
}

#[test]
fn the_cone_of_a_hidden_guards_child_is_hidden() {
    let mut game = Game::with_assets();
    let guard = game.add((HideWhenUnseen, at(0, 0)));
    game.add((Observer::new(3.0), Team(1), DrawCone::default(), at(0, 0), ChildOf(guard)));
    game.update();
    let mut cones = game.query_filtered::<&Visibility, With<Mesh2d>>();
    assert_eq!(cones.single(&game).unwrap(), Visibility::Hidden);
}

#[test]
fn the_shader_has_no_preprocessor_directives() {
    assert!(!include_str!("../../src/render/overlay.wgsl").contains('#'));
}
