//! The enemy: sentries that send a unit back to its camp, and a bat over the cliff.

use std::{f32::consts::PI, time::Duration};

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_sightline::{Observer, prelude::*};

use crate::{
    common::{
        art::{Art, Sheet, TILE},
        plan::on_tile,
    },
    house::Floor,
    squad::{CROUCHING, Unit},
};

pub const ENEMY: Team = Team(1);

#[derive(Component)]
pub struct Sentry {
    /// The angle at the middle of its sweep, in radians.
    heading: f32,
    /// How far its cone sweeps to each side of that.
    sweep: f32,
}

#[derive(Component)]
struct Bat;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, (sweep, flutter)).add_observer(catch);
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) {
    for (name, floor, tile, range, sentry) in POSTS {
        commands.spawn((
            // A cone of sight, which points along `Facing`.
            Observer::new(range).with_fov_degrees(55.0),
            Facing::default(),
            ExactSight,
            ENEMY,
            floor.occupant(),
            // A meter for each unit of the squad, which fills while that unit is in view.
            Awareness::new(Duration::from_millis(700)),
            // One who crouches is seen only in the darker zone.
            DrawCone::new(RED_300.with_alpha(0.14))
                .with_zone_color(RED_500.with_alpha(0.2))
                .with_zone_height(CROUCHING.0)
                .with_outline(RED_300.with_alpha(0.4), 0.5)
                .with_awareness_color(AMBER_300.with_alpha(0.3)),
            // Out of the squad's sight it is not drawn, and a faint copy marks where it was last seen.
            HideWhenUnseen,
            Ghost::new(sheet.tinted(Art::Skeleton, Color::WHITE.with_alpha(0.45))),
            (Name::new(name), sentry, sheet.sprite(Art::Skeleton), on_tile(tile, floor.z() + 7.0)),
        ));
    }

    // The bat flies, so it is seen from below though the top of the cliff is not.
    commands.spawn((Height(4.0), HideWhenUnseen, ENEMY, Bat, sheet.sprite(Art::Bat)));
}

/// Sends a unit back to its camp when a sentry's meter for it is full.
fn catch(change: On<AlertnessChanged>, units: Query<&Unit>, mut commands: Commands) {
    if let Ok(unit) = units.get(change.target)
        && change.to == Alertness::Alerted
    {
        commands.entity(change.target).insert((unit.camp, Floor::Ground.occupant()));
    }
}

fn sweep(time: Res<Time>, mut sentries: Query<(&Sentry, &mut Facing)>) {
    for (sentry, mut facing) in &mut sentries {
        let turn = sentry.sweep * (time.elapsed_secs() * 0.45).sin();
        facing.0 = Vec2::from_angle(sentry.heading + turn);
    }
}

fn flutter(time: Res<Time>, mut bat: Single<&mut Transform, With<Bat>>) {
    let tile = vec2(7.0, 16.0) + Vec2::from_angle(time.elapsed_secs() * 0.7) * vec2(3.5, 1.5);
    bat.translation = (tile * TILE).extend(9.0);
}

/// The name, storey, tile, range of sight and sweep of each sentry.
#[rustfmt::skip]
const POSTS: [(&str, Floor, IVec2, f32, Sentry); 6] = [
    ("Road sentry", Floor::Ground, ivec2(18, 10), 9.5, Sentry { heading: PI, sweep: 0.35 }),
    ("Bridge sentry", Floor::Upstairs, ivec2(20, 8), 7.5, Sentry { heading: 0.0, sweep: 1.1 }),
    ("Cliff sentry", Floor::Ground, ivec2(7, 16), 7.5, Sentry { heading: -0.4, sweep: 0.8 }),
    ("Hill sentry", Floor::Ground, ivec2(23, 4), 9.5, Sentry { heading: PI * 0.75, sweep: 0.9 }),
    ("Tower sentry", Floor::Ground, ivec2(29, 8), 9.5, Sentry { heading: PI * 0.5, sweep: 2.2 }),
    ("Yard sentry", Floor::Ground, ivec2(36, 11), 7.5, Sentry { heading: PI, sweep: 1.2 }),
];
