//! What the examples share. Of sight, it has only the debugger.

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
        let primary_window =
            Some(Window { title: title.clone(), fit_canvas_to_parent: true, ..default() });
        let window = WindowPlugin { primary_window, ..default() };
        // In a browser, each missing `.meta` file would be an error in the console.
        let assets = AssetPlugin { meta_check: AssetMetaCheck::Never, ..default() };
        app.add_plugins(DefaultPlugins.set(window).set(assets).set(ImagePlugin::default_nearest()))
            .add_plugins(SightDebugPlugin::default())
            .insert_resource(ClearColor(Color::BLACK))
            .init_resource::<art::Sheet>()
            .add_systems(Update, zoom);
    }
}

/// Each turn of the wheel, or a press of + or -, doubles or halves the size. So pixels stay square.
fn zoom(
    (keys, wheel): (Res<ButtonInput<KeyCode>>, Res<AccumulatedMouseScroll>),
    mut projections: Query<&mut Projection>,
) {
    let factor = match wheel.delta.y {
        turn if turn > 0.0 || keys.just_pressed(KeyCode::Equal) => 0.5,
        turn if turn < 0.0 || keys.just_pressed(KeyCode::Minus) => 2.0,
        _ => return,
    };
    for mut projection in &mut projections {
        if let Projection::Orthographic(view) = &mut *projection {
            view.scale = (view.scale * factor).clamp(0.25, 4.0);
        }
    }
}

/// A camera that shows at least this much of the world.
pub fn camera(Vec2 { x: min_width, y: min_height }: Vec2) -> impl Bundle {
    let scaling_mode = ScalingMode::AutoMin { min_width, min_height };
    let projection =
        OrthographicProjection { scaling_mode, ..OrthographicProjection::default_2d() };
    (Camera2d, Msaa::Off, Projection::from(projection))
}

/// The direction of WASD or the arrows. A tap that is over within one frame counts too.
pub fn steering(keys: &ButtonInput<KeyCode>) -> IVec2 {
    use KeyCode::*;
    let down =
        |either: [KeyCode; 2]| i32::from(keys.any_pressed(either) || keys.any_just_pressed(either));
    ivec2(
        down([KeyD, ArrowRight]) - down([KeyA, ArrowLeft]),
        down([KeyW, ArrowUp]) - down([KeyS, ArrowDown]),
    )
}

/// Takes a step, sliding along what is solid. One that starts inside something may walk out.
pub fn slide(body: &mut Transform, step: Vec2, radius: f32, is_solid: impl Fn(Vec2) -> bool) {
    let fits = |at: Vec2| {
        [vec2(1.0, 1.0), vec2(1.0, -1.0), vec2(-1.0, 1.0), vec2(-1.0, -1.0)]
            .into_iter()
            .all(|corner| !is_solid(at + corner * radius))
    };
    // Short pieces take it right up to a wall, also in a long frame.
    for piece in [step.with_y(0.0) / 4.0, step.with_x(0.0) / 4.0].repeat(4) {
        let from = body.translation.xy();
        if fits(from + piece) || is_solid(from) {
            body.translation += piece.extend(0.0);
        }
    }
}
