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
        // Observers can see it.
        Target,
        // The player is on team 0, so it is an enemy.
        Team(1),
        // It is drawn only while the player sees it.
        HideWhenUnseen,
        // The plugin takes its place from this, and not from the sprite's transform.
        TilePos::from(at.as_uvec2()),
        Monster { heading: IVec2::X, opens_doors: art == Art::Skeleton },
        (sheet.sprite(art), on_tile(at, 2.0)),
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
        // The player is in the query only so that no monster steps onto the player's tile.
        let Some(mut monster) = monster else { continue };
        let next = UVec2::from(*tile).saturating_add_signed(monster.heading);
        let is_free = sight.is_wall(next) == Ok(false) && !taken.contains(&next);
        if is_free {
            *tile = next.into();
            taken.push(next);
        } else if monster.opens_doors {
            commands.trigger(Swing { tile: next.as_ivec2(), open: true });
        }
        // A monster turns when it is blocked, and on one step in three.
        if !is_free || fastrand::u8(..3) == 0 {
            let left = monster.heading.perp();
            monster.heading = if fastrand::bool() { left } else { -left };
        }
    }
}
