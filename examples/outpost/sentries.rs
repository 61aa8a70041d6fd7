//! The enemy: sentries that send a unit back to its camp, and a bat over the cliff.

use std::{f32::consts::PI, time::Duration};

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::{Observer, prelude::*};

use crate::{
    common::{
        art::{Art, Sheet, TILE},
        plan::on_tile,
    },
    squad::{CROUCHING, Unit},
};

const ENEMY: Team = Team(1);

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
        ("Road sentry", ivec2(19, 10), 10.5, PI, 0.35),
        ("Cliff sentry", ivec2(7, 16), 7.5, -0.4, 0.8),
        ("Hill sentry", ivec2(23, 4), 9.5, PI * 0.75, 0.9),
        ("Tower sentry", ivec2(29, 8), 9.5, PI * 0.5, 2.2),
        ("Yard sentry", ivec2(36, 11), 7.5, PI, 1.2),
    ];
    for (name, tile, range, heading, sweep) in posts {
        commands.spawn((
            (
                Name::new(name),
                Sentry { heading, sweep },
                sheet.sprite(Art::Skeleton),
                on_tile(tile, 7.0),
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

fn catch(change: On<AlertnessChanged>, mut units: Query<(&Unit, &mut TilePos)>) {
    if let Ok((unit, mut tile)) = units.get_mut(change.target)
        && change.to == Alertness::Alerted
    {
        *tile = unit.camp;
    }
}
