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
    game.set(map, FogTexture::new(image.clone()).with_walls(Color::srgb(1.0, 0.0, 0.0)));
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
fn the_fog_image_fades_as_its_map_does() {
    let mut game = Game::with_assets();
    let (map, image) = (game.map(&["..."]), game.resource::<Assets<Image>>().reserve_handle());
    game.set(map, (FogTexture::new(image.clone()), FogOfWar::default().with_fade(seconds(0.4))));
    let player = game.add((Observer::new(0.0), at(0, 0)));
    game.run(70);
    game.set(player, at(2, 0));
    let reds = [(); 5].map(|()| {
        game.update();
        game.resource::<Assets<Image>>().get(&image).unwrap().data.as_ref().unwrap()[8]
    });
    assert!(reds[0] > 0 && reds[..4].is_sorted_by(|a, b| a < b) && reds[4] == 255, "{reds:?}");
    assert_eq!(uploads::<Image>(&mut game), 0);
    assert_eq!(warnings(), [""; 0]);
}

#[cfg(feature = "picking")]
#[test]
fn a_player_of_a_split_screen_cannot_pick_what_only_the_other_sees() {
    use bevy::picking::{
        backend::{HitData, PointerHits},
        pointer::PointerId,
    };

    let mut game = Game::with_assets();
    game.app.add_message::<PointerHits>();
    let cameras = [0, 1].map(|team| game.add((Camera2d, CameraTeam(Team(team)))));
    game.add((Observer::new(3.0), Team(1), at(0, 0)));
    let spy = game.add((HideWhenUnseen, Team(2), at(1, 0)));
    game.run(2);
    let picks = cameras.map(|camera| (spy, HitData::new(camera, 0.0, None, None)));
    game.write_message(PointerHits::new(PointerId::Mouse, picks.into(), 0.0));
    game.run_schedule(PreUpdate);
    let hits = game.resource_mut::<Messages<PointerHits>>().drain().next().unwrap();
    assert_eq!(Vec::from_iter(hits.picks.iter().map(|(_, hit)| hit.camera)), [cameras[1]]);
}

#[test]
fn an_overlay_takes_over_from_tints() {
    for kind in [TILEMAP_TYPES[0], TILEMAP_TYPES[3]] {
        let mut game = Game::with_assets();
        let tiles = game.tilemap(&["..."], (FogOverlay::default(), kind));
        let player = game.add((Observer::new(0.0), at(0, 0)));
        game.update();
        game.set(player, at(1, 0));
        game.run(2);
        assert_eq!((game.tints(&tiles), warnings().len()), (vec!["VV.".into()], 0));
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
    game.resource_mut::<Explored>().reveal(Area::Rect(UVec2::ZERO.into(), UVec2::X.into()));
    game.run(2);
    assert_eq!([game.tints(&ground), game.tints(&plants)], [["VV."]; 2]);
}

#[test]
fn the_shaders_have_no_preprocessor_directives() {
    // For Bevy 0.20, `tests` is a link, and this path leads through it to the source.
    let folders = std::fs::read_dir("tests/../src/render").unwrap();
    let files = folders
        .flat_map(|it| std::fs::read_dir(it.unwrap().path()))
        .flatten()
        .map(|it| it.unwrap().path());
    let shaders: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|it| it == "wgsl")).collect();
    assert!(!shaders.is_empty());
    for path in shaders {
        assert!(!std::fs::read_to_string(&path).unwrap().contains('#'), "{path:?}");
    }
}

#[test]
fn a_sprite_has_the_tint_of_its_tile_only_while_it_is_drawn() {
    let mut game = Game::with_assets();
    game.tilemap(&["...."], FogOfWar::default());
    let player = game.add((Observer::new(0.0), at(0, 0)));
    let props = [0, 1, 2, 9].map(|x| game.add((Sprite::default(), FogTint, at(x, 0))));
    let colors =
        move |sprites: Query<&Sprite>| props.map(|it| sprites.get(it).unwrap().color.to_linear());
    let assert_own = |colors: In<[LinearRgba; 4]>| assert_eq!(*colors, [LinearRgba::WHITE; 4]);
    game.app
        .add_systems(Update, colors.pipe(assert_own))
        .add_systems(Last, colors.pipe(assert_own));
    game.update();
    game.set(player, at(1, 0));
    game.run(3);
    let expected = [FogOfWar::default().explored, Color::WHITE, Color::BLACK, Color::WHITE];
    assert_eq!(
        props.map(|it| game.the::<Sprite>(it).color.to_linear()),
        expected.map(|it| it.to_linear())
    );
}

#[test]
fn a_look_that_cannot_work_gets_one_warning() {
    let cases: [(fn(&mut Game) -> Entity, &str); 9] = [
        (|game| game.add(SightMask::default()), "no camera"),
        (|game| game.add(CameraTeam(Team(1))), "no camera"),
        (|game| game.add((Camera2d, CameraTeam(Team(64)))), "64 teams"),
        (|game| game.add((FogTint, at(0, 0))), "no Sprite"),
        (|game| game.add((MapGrid::new(UVec2::ONE), DrawLight::default())), "no Ambient"),
        (
            |game| {
                game.add((MapGrid::new(UVec2::ONE), FogOverlay::default().with_softness(f32::NAN)))
            },
            "softness",
        ),
        (
            |game| game.add((Observer::new(1.0), DrawCone::default().with_falloff(2.0), at(0, 0))),
            "falloff",
        ),
        (
            |game| {
                game.add((Observer::new(1.0), DrawCone::default().with_zone_height(0.5), at(0, 0)))
            },
            "no colour",
        ),
        (
            |game| {
                game.add((
                    Observer::new(1.0),
                    DrawCone::default().with_awareness_color(Srgba::RED),
                    at(0, 0),
                ))
            },
            "no Awareness",
        ),
    ];
    for (spawn, words) in cases {
        let mut game = Game::with_assets();
        let entity = spawn(&mut game);
        game.run(5);
        assert_one_warning(&[&entity.to_string(), words]);
    }
}

#[test]
fn a_split_screen_keeps_the_tiles_dark_that_no_team_on_it_has_seen() {
    let mut game = Game::with_assets();
    let tiles = game.tilemap(&["...."], FogOfWar::default());
    let camera = game.add((Camera2d, CameraTeam(Team(1))));
    let [_, scout, _] =
        [0, 1, 2].map(|team| game.add((Observer::new(0.0), Team(team), at(team, 0))));
    game.run(2);
    assert_eq!(game.tints(&tiles), ["VV.."]);
    game.set(scout, at(3, 0));
    game.update();
    assert_eq!(game.tints(&tiles), ["VV.V"]);
    game.set(camera, CameraTeam(Team(2)));
    game.update();
    assert_eq!(game.tints(&tiles), ["V.V."]);
    game.despawn(camera);
    game.update();
    assert_eq!(game.tints(&tiles), ["V..."]);
}
