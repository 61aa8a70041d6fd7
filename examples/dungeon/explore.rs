//! X walks the player to the nearest place that is still to be explored, until something comes into view.

use bevy::prelude::*;
use bevy_sightline::prelude::*;
use pathfinding::prelude::bfs;

use crate::{
    floor::{DOOR, STAIRS},
    hud::News,
};

/// Whether the player is exploring by itself.
#[derive(Resource, Default)]
pub struct AutoExplore(pub bool);

pub fn plugin(app: &mut App) {
    app.init_resource::<AutoExplore>()
        .add_systems(PreUpdate, toggle.after(bevy::input::InputSystems))
        .add_observer(stop_when_spotted);
}

impl AutoExplore {
    /// Returns the first step towards the nearest unexplored place, or stops exploring if none is left.
    ///
    /// The way leads only over ground that the player remembers.
    pub fn step(&mut self, from: UVec2, fog: &Fog, explored: &Explored, news: &mut News) -> IVec2 {
        // The frontier is the unexplored tiles beside explored floor, and the shut doors that hide more.
        let frontier: Vec<UVec2> = fog.frontier().map(|tile| *tile).collect();
        let can_walk_on = |tile: &UVec2| match explored.terrain(*tile) {
            // The tile is unexplored.
            None => frontier.contains(tile),
            Some(DOOR) => true,
            // Stairs would take the player off this floor.
            Some(STAIRS) => false,
            Some(_) => explored.is_wall(*tile) == Some(false),
        };
        let neighbours = |&tile: &UVec2| {
            let steps = [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y];
            steps
                .into_iter()
                .filter_map(move |step| tile.checked_add_signed(step))
                .filter(can_walk_on)
        };

        // The path starts with `from` itself.
        let path = bfs(&from, neighbours, |tile| frontier.contains(tile)).unwrap_or_default();
        let Some(next) = path.get(1) else {
            self.0 = false;
            news.tell("There is nothing left to explore here.");
            return IVec2::ZERO;
        };
        next.as_ivec2() - from.as_ivec2()
    }
}

/// The plugin triggers `Spotted` when a monster comes into view.
fn stop_when_spotted(_: On<Spotted>, mut auto: ResMut<AutoExplore>) {
    auto.0 = false;
}

/// X starts and stops exploring. Any other key stops it.
fn toggle(keys: Res<ButtonInput<KeyCode>>, mut auto: ResMut<AutoExplore>) {
    if keys.get_just_pressed().len() > 0 {
        auto.0 = keys.just_pressed(KeyCode::KeyX) && !auto.0;
    }
}
