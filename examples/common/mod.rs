//! What the examples share: a window, a camera and walking.
//!
//! You need none of it to use the plugin. Its only line about sight adds the debugger.
//!
//! `art` has the sprites, `plan` turns levels drawn as text into tilemaps, `hud` puts text on the
//! screen, and `storage` reads and writes saves.

#![allow(dead_code, reason = "each example uses a part")]

pub mod art;
pub mod hud;
pub mod plan;
pub mod storage;

use bevy::{
    asset::AssetMetaCheck, camera::ScalingMode, input::mouse::AccumulatedMouseScroll, prelude::*,
};
use bevy_sightline::prelude::*;

/// Bevy's default plugins, set up for pixel art on black, and the debugger on F3.
pub fn window(title: &str) -> impl Plugin + use<> {
    let title = format!("bevy_sightline: {title}");
    move |app: &mut App| {
        let window = Window { title: title.clone(), fit_canvas_to_parent: true, ..default() };
        let bevy_plugins = DefaultPlugins
            .set(WindowPlugin { primary_window: Some(window), ..default() })
            // In a browser, each missing `.meta` file would be an error in the console.
            .set(AssetPlugin { meta_check: AssetMetaCheck::Never, ..default() })
            .set(ImagePlugin::default_nearest());

        app.add_plugins(bevy_plugins)
            .add_plugins(SightDebugPlugin::default())
            .insert_resource(ClearColor(Color::BLACK))
            .init_resource::<art::Sheet>()
            .add_systems(Update, zoom);
    }
}

/// Zooms with the wheel, or with + and -. Each step doubles or halves the size, so pixels stay square.
fn zoom(
    keys: Res<ButtonInput<KeyCode>>,
    wheel: Res<AccumulatedMouseScroll>,
    mut projections: Query<&mut Projection>,
) {
    let factor = if wheel.delta.y > 0.0 || keys.just_pressed(KeyCode::Equal) {
        0.5
    } else if wheel.delta.y < 0.0 || keys.just_pressed(KeyCode::Minus) {
        2.0
    } else {
        return;
    };

    for mut projection in &mut projections {
        if let Projection::Orthographic(view) = &mut *projection {
            view.scale = (view.scale * factor).clamp(0.25, 4.0);
        }
    }
}

/// A camera that shows at least `size` world units.
pub fn camera(size: Vec2) -> impl Bundle {
    let scaling_mode = ScalingMode::AutoMin { min_width: size.x, min_height: size.y };
    let projection =
        OrthographicProjection { scaling_mode, ..OrthographicProjection::default_2d() };
    (Camera2d, Msaa::Off, Projection::from(projection))
}

/// Returns the direction of WASD or the arrows. A tap that is over within one frame counts too.
pub fn steering(keys: &ButtonInput<KeyCode>) -> IVec2 {
    let is_down = |either: [KeyCode; 2]| keys.any_pressed(either) || keys.any_just_pressed(either);
    let right = i32::from(is_down([KeyCode::KeyD, KeyCode::ArrowRight]));
    let left = i32::from(is_down([KeyCode::KeyA, KeyCode::ArrowLeft]));
    let up = i32::from(is_down([KeyCode::KeyW, KeyCode::ArrowUp]));
    let down = i32::from(is_down([KeyCode::KeyS, KeyCode::ArrowDown]));
    ivec2(right - left, up - down)
}

/// Moves a square body by `step`, and slides it along whatever is solid.
///
/// A body that starts inside something may walk out.
pub fn slide(body: &mut Transform, step: Vec2, radius: f32, is_solid: impl Fn(Vec2) -> bool) {
    const CORNERS: [Vec2; 4] = [vec2(1.0, 1.0), vec2(1.0, -1.0), vec2(-1.0, 1.0), vec2(-1.0, -1.0)];
    // Short pieces take the body right up to a wall, also in a long frame.
    const PIECES: u8 = 4;

    let fits = |at: Vec2| CORNERS.iter().all(|&corner| !is_solid(at + corner * radius));
    let piece = step / f32::from(PIECES);
    for _ in 0..PIECES {
        // A wall that stops one axis leaves the other free.
        for along_axis in [piece.with_y(0.0), piece.with_x(0.0)] {
            let from = body.translation.xy();
            if fits(from + along_axis) || is_solid(from) {
                body.translation += along_axis.extend(0.0);
            }
        }
    }
}
