//! The player, and the crown.

use bevy::prelude::*;
use bevy_sightline::{Observer, prelude::*};

use crate::{
    common::{self, hud::Status},
    figures,
    plan::{Floor, footing},
};

pub const START: Vec3 = vec3(13.0, 0.0, 16.0);
const STANDING: Height = Height(1.0);
pub const CROUCHING: Height = Height(0.55);

// In tiles a second.
const WALK_SPEED: f32 = 4.0;
const CROUCH_SPEED: f32 = 2.2;

#[derive(Component, Default)]
pub struct Thief {
    pub catches: u32,
    pub has_crown: bool,
}

#[derive(Component)]
struct Crown;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, (sneak, carry_crown, write_status).chain());
}

fn spawn(
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut commands: Commands,
) {
    let material = MeshMaterial3d(materials.add(Color::WHITE));
    commands.spawn((
        // The thief lifts the fog, and the guards can see the thief.
        Observer::new(16.0),
        Target,
        // How high cover must be to hide the thief. Crouching changes it.
        STANDING,
        // The eyes stay at this height, so a thief who crouches still peeks over a crate.
        EyeHeight(1.1),
        // The transform's y decides the storey, so taking the stairs needs no code.
        AltitudeFromTransform,
        // Guards who search expect a thief this fast and this low.
        Fugitive::new(WALK_SPEED).with_height(CROUCHING.0),
        (Name::new("Thief"), Thief::default(), Transform::from_translation(START)),
        (Mesh3d(meshes.add(figures::thief())), material.clone()),
    ));

    for (tile, _) in Floor::Upper.tiles().filter(|&(_, symbol)| symbol == '$') {
        commands.spawn((
            // The crown is drawn once its tile of the upper storey is explored.
            HideWhenUnexplored,
            OnMap::new(Floor::Upper.name()),
            (Crown, Transform::from_xyz(tile.x as f32, Floor::Upper.height(), tile.y as f32)),
            (Mesh3d(meshes.add(figures::crown())), material.clone()),
        ));
    }
}

fn sneak(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    thief: Single<(&mut Transform, &mut Height), With<Thief>>,
    camera: Single<&GlobalTransform, With<Camera3d>>,
) {
    let (mut transform, mut height) = thief.into_inner();
    if keys.just_pressed(KeyCode::KeyC) {
        *height = if *height == STANDING { CROUCHING } else { STANDING };
        transform.scale.y = height.0;
    }

    // The keys go by the screen, whichever way the camera is turned.
    let steering = common::steering(&keys).as_vec2();
    let right = camera.right().as_vec3();
    let forward = Vec3::Y.cross(right);
    let Some(heading) = (right * steering.x + forward * steering.y).try_normalize() else { return };
    transform.look_to(heading, Vec3::Y);

    let speed = if *height == STANDING { WALK_SPEED } else { CROUCH_SPEED };
    let step = heading * speed * time.delta_secs().min(0.1);
    // The thief moves along one axis at a time, and so slides along a wall.
    for step in [step * Vec3::X, step * Vec3::Z] {
        let next = transform.translation + step;
        let front = next + step.normalize_or_zero() * 0.25;
        let footing_at = |point: Vec3| footing(point.xz().round().as_ivec2(), next.y);
        if footing_at(front).is_some()
            && let Some(y) = footing_at(next)
        {
            transform.translation = next.with_y(y);
        }
    }
}

fn carry_crown(
    thief: Single<(&mut Thief, &Transform)>,
    crown: Single<(&Transform, &mut Visibility), With<Crown>>,
) {
    let (mut thief, place) = thief.into_inner();
    let (stand, mut visibility) = crown.into_inner();
    if place.translation.distance(stand.translation) < 0.8 {
        thief.has_crown = true;
    }
    visibility.set_if_neq(if thief.has_crown { Visibility::Hidden } else { Visibility::Inherited });
}

fn write_status(thief: Single<(&Thief, &Transform)>, mut status: Single<&mut Text, With<Status>>) {
    let (thief, place) = *thief;
    let is_outside =
        Floor::at_height(place.translation.y) == Floor::Ground && place.translation.z > 14.5;
    let goal = match (thief.has_crown, is_outside) {
        (false, _) => "The crown is upstairs, across the bridge.",
        (true, false) => "You have the crown. Get out!",
        (true, true) => "You got away with the crown!",
    };
    status.set_if_neq(Text(format!("{goal}   Caught: {}", thief.catches)));
}
