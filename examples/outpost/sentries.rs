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

/// Its cone sweeps to both sides of an angle.
#[derive(Component)]
pub struct Sentry {
    heading: f32,
    sweep: f32,
}

#[derive(Component)]
struct Bat;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, (sweep, flutter)).add_observer(catch);
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) {
    let posts = [
        ("Road sentry", Floor::Ground, ivec2(18, 10), 9.5, PI, 0.35),
        ("Bridge sentry", Floor::Upstairs, ivec2(20, 8), 7.5, 0.0, 1.1),
        ("Cliff sentry", Floor::Ground, ivec2(7, 16), 7.5, -0.4, 0.8),
        ("Hill sentry", Floor::Ground, ivec2(23, 4), 9.5, PI * 0.75, 0.9),
        ("Tower sentry", Floor::Ground, ivec2(29, 8), 9.5, PI * 0.5, 2.2),
        ("Yard sentry", Floor::Ground, ivec2(36, 11), 7.5, PI, 1.2),
    ];
    for (name, floor, tile, range, heading, sweep) in posts {
        commands.spawn((
            (
                Name::new(name),
                Sentry { heading, sweep },
                sheet.sprite(Art::Skeleton),
                on_tile(tile, floor.z() + 7.0),
                floor.on_it(),
            ),
            (Observer::new(range).with_fov_degrees(55.0), ExactSight, Facing::default(), ENEMY),
            Awareness::new(Duration::from_millis(700)),
            // One who crouches is seen only in the darker zone.
            DrawCone::new(RED_300.with_alpha(0.14))
                .with_zone_color(RED_500.with_alpha(0.2))
                .with_zone_height(CROUCHING.0)
                .with_outline(RED_300.with_alpha(0.4), 0.5)
                .with_awareness_color(AMBER_300.with_alpha(0.3)),
            (
                HideWhenUnseen,
                Ghost::new(sheet.tinted(Art::Skeleton, Color::WHITE.with_alpha(0.45))),
            ),
        ));
    }
    // It flies, so it is seen from below though the top of the cliff is not.
    commands.spawn((Bat, sheet.sprite(Art::Bat), Height(4.0), HideWhenUnseen, ENEMY));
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

fn catch(change: On<AlertnessChanged>, units: Query<&Unit>, mut commands: Commands) {
    if let Ok(unit) = units.get(change.target)
        && change.to == Alertness::Alerted
    {
        commands.entity(change.target).insert((unit.camp, Floor::Ground.on_it()));
    }
}
