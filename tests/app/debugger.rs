//! The debugger shows what sight believes, and changes none of it.

use bevy::{
    camera::{RenderTargetInfo, visibility::VisibilityPlugin},
    gizmos::{GizmoHandles, GizmoPlugin},
    mesh::MeshPlugin,
    window::PrimaryWindow,
};

use crate::harness::*;

/// A window of 200 × 200 pixels that shows 20 × 20 tiles from above, in either plane.
struct Desk {
    game: Game,
    tiles: Tiles,
    window: Entity,
    guard: Entity,
    thief: Entity,
    plane: SightPlane,
}

impl Desk {
    /// A thief at x = 0 and a guard at x = 6, with a door between them.
    fn new(plane: SightPlane) -> Self {
        let bevy = (AssetPlugin::default(), MeshPlugin, VisibilityPlugin, GizmoPlugin);
        let mut game = Game::with((
            bevy,
            SightlinePlugin::default().with_plane(plane),
            SightDebugPlugin::default(),
        ));
        game.init_resource::<ButtonInput<KeyCode>>();
        game.init_resource::<ButtonInput<MouseButton>>();
        let window = game.add((Window::default(), PrimaryWindow));

        let mut camera = Camera::default();
        camera.computed.clip_from_view =
            Mat4::orthographic_rh(-10.0, 10.0, -10.0, 10.0, 100.0, -100.0);
        camera.computed.target_info =
            Some(RenderTargetInfo { physical_size: UVec2::splat(200), scale_factor: 1.0 });
        match plane {
            SightPlane::XZ => game.add((
                camera,
                Camera3d::default(),
                Transform::default().looking_to(Vec3::NEG_Y, Vec3::NEG_Z),
            )),
            _ => game.add((camera, Camera2d)),
        };

        let tiles = game.tilemap(&["...#...."], (SightMap::named("yard"), FogOfWar::default()));
        game.set(tiles.at(3, 0), (Name::new("Door"), Muffles(1.0)));
        let thief = game.add((Name::new("Thief"), Observer::new(1.0), HideWhenUnseen, at(0, 0)));
        let senses = (Observer::new(7.0), Awareness::default(), Hearing::default());
        let guard = game.add((Name::new("Guard"), senses, Team(1), HideWhenUnseen, at(6, 0)));
        game.update();
        Self { game, tiles, window, guard, thief, plane }
    }

    fn press(&mut self, keys: &[KeyCode]) {
        for &key in keys {
            self.game.resource_mut::<ButtonInput<KeyCode>>().press(key);
        }
        self.game.update();
        self.game.resource_mut::<ButtonInput<KeyCode>>().reset_all();
        self.game.run(2);
    }

    fn click(&mut self, x: f32) {
        let cursor = vec2(100.0 + 10.0 * x, 100.0);
        self.game.get_mut::<Window>(self.window).unwrap().set_cursor_position(Some(cursor));
        self.game.resource_mut::<ButtonInput<MouseButton>>().press(MouseButton::Left);
        self.game.update();
        self.game.resource_mut::<ButtonInput<MouseButton>>().reset_all();
    }

    fn panel(&mut self) -> String {
        self.game.query::<&Text>().iter(&self.game).map(|text| text.0.clone()).collect()
    }

    /// The ends of every line that is drawn, on the ground, with their colours.
    fn points(&self) -> Vec<(Vec2, LinearRgba)> {
        let handles = self.game.resource::<GizmoHandles>().handles();
        let assets = self.game.resource::<Assets<GizmoAsset>>();
        let mut points = Vec::new();
        for buffer in
            handles.values().flatten().filter_map(|handle| Some(assets.get(handle)?.buffer()))
        {
            let positions = buffer.list_positions.iter().chain(&buffer.strip_positions);
            let colors = buffer.list_colors.iter().chain(&buffer.strip_colors);
            let flat = positions
                .map(|point| if self.plane == SightPlane::XZ { point.xz() } else { point.xy() });
            points.extend(flat.zip(colors.copied()));
        }
        points
    }

    fn has_point(&self, point: Vec2, color: Srgba) -> bool {
        let is_like = |drawn: LinearRgba| {
            drawn.to_vec3().abs_diff_eq(LinearRgba::from(color).to_vec3(), 1e-3)
        };
        self.points()
            .iter()
            .any(|&(drawn, drawn_color)| drawn.distance(point) < 0.02 && is_like(drawn_color))
    }

    fn shown(&self) -> [bool; 2] {
        [self.thief, self.guard].map(|unit| self.game.the::<InheritedVisibility>(unit).get())
    }
}

#[test]
fn a_key_and_a_click_show_the_map_the_blocker_a_noise_and_the_explanation() {
    use bevy::color::palettes::tailwind::*;

    for plane in [SightPlane::XY, SightPlane::XZ] {
        let mut desk = Desk::new(plane);
        assert!(desk.points().is_empty() && desk.panel().is_empty());

        desk.press(&[KeyCode::F3]);
        assert!(desk.has_point(vec2(7.5, 0.5), CYAN_300), "the corner of the map, in {plane:?}");
        assert!(
            desk.has_point(vec2(2.5, -0.5), ORANGE_500),
            "the corner of the door, in {plane:?}"
        );
        assert!(desk.panel().contains(r#"Current map: "yard""#));

        desk.game.trigger(Noise::new(desk.thief, 9.0).by(desk.thief));
        desk.game.update();
        desk.click(6.2);
        assert_eq!(desk.game.resource::<SightGizmos>().selected, Some(desk.guard));
        assert!(desk.has_point(vec2(3.5, 0.0), AMBER_300), "the line ends at the door");
        assert!(desk.has_point(vec2(6.0, 0.0), TEAL_300), "the noise gets to the guard");
        assert!(desk.has_point(vec2(1.2, 0.0), PINK_400), "where the guard heard the thief");
        let panel = desk.panel();
        for part in ["Guard does not see Thief", "blocked by Door at tile (3, 0)", "Meter: 0."] {
            assert!(panel.contains(part), "{panel}");
        }

        desk.press(&[KeyCode::F3]);
        assert!(desk.points().is_empty() && desk.panel().is_empty());
        assert_eq!(warnings(), [""; 0]);
    }
}

#[test]
fn another_view_changes_what_is_drawn_and_nothing_that_the_game_reads() {
    let mut desk = Desk::new(SightPlane::XY);
    let mut views = Vec::new();
    for _ in 0..4 {
        desk.press(&[KeyCode::ShiftLeft, KeyCode::F3]);
        views.push((desk.game.tints(&desk.tiles).concat(), desk.shown()));
        assert_eq!(desk.game.fog(), ["VV......"]);
        assert!(desk.game.is_visible(desk.thief) && !desk.game.is_visible(desk.guard));
    }
    let usual = ("VV......".to_owned(), [true, false]);
    let expected = [
        ("VVVVVVVV".to_owned(), [true, true]),
        usual.clone(),
        ("...VVVVV".to_owned(), [false, true]),
        usual.clone(),
    ];
    assert_eq!(views, expected);

    desk.press(&[KeyCode::ShiftLeft, KeyCode::F3]);
    desk.press(&[KeyCode::F3]);
    assert_eq!(
        (desk.game.tints(&desk.tiles).concat(), desk.shown()),
        usual,
        "closing it brings the fog back"
    );
}

#[test]
fn ground_that_is_loading_is_marked() {
    let mut desk = Desk::new(SightPlane::XY);
    desk.game.set(desk.tiles.map, MapLoading);
    desk.press(&[KeyCode::F3]);
    assert!(desk.has_point(vec2(7.5, 0.5), bevy::color::palettes::tailwind::FUCHSIA_400));
}
