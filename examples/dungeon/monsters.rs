//! Monsters wander, and are drawn only while the player sees them.

use std::time::Duration;

use bevy::{prelude::*, time::common_conditions::on_timer};
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::prelude::*;

use crate::{
    common::{
        art::{Art, Sheet},
        plan::on_tile,
    },
    doors::Swing,
};

#[derive(Component)]
pub struct Monster {
    heading: IVec2,
    opens_doors: bool,
}

pub fn monster(sheet: &Sheet, art: Art, at: IVec2) -> impl Bundle + use<> {
    (
        Monster { heading: IVec2::X, opens_doors: art == Art::Skeleton },
        (sheet.sprite(art), on_tile(at, 2.0), TilePos::from(at.as_uvec2())),
        (Target, Team(1), HideWhenUnseen),
    )
}

pub fn plugin(app: &mut App) {
    app.add_systems(Update, wander.run_if(on_timer(Duration::from_millis(550))));
}

fn wander(
    mut walkers: Query<(&mut TilePos, Option<&mut Monster>), With<Target>>,
    sight: Sight,
    mut commands: Commands,
) {
    let mut taken: Vec<UVec2> = walkers.iter().map(|(tile, _)| tile.into()).collect();
    for (mut tile, monster) in &mut walkers {
        let Some(mut monster) = monster else { continue };
        let next = UVec2::from(*tile).saturating_add_signed(monster.heading);
        let is_free = sight.is_wall(next) == Ok(false) && !taken.contains(&next);
        if is_free {
            *tile = next.into();
            taken.push(next);
        } else if monster.opens_doors {
            commands.trigger(Swing { tile: next.as_ivec2(), open: true });
        }
        if !is_free || fastrand::u8(..3) == 0 {
            monster.heading = monster.heading.perp() * if fastrand::bool() { 1 } else { -1 };
        }
    }
}
