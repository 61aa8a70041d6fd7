//! The fog as it is drawn, which follows the simulation once a frame.

use std::sync::Arc;

use bevy::{ecs::entity_disabling::Disabled, platform::collections::HashMap, prelude::*};

use super::FogOfWar;
use crate::{
    fog::{Explored, TeamExplored, TeamVisible, VisibleTiles},
    geometry::{BitGrid, Bounds, DirtyBlocks, bit_of, block_tiles},
    map::{Map, Maps},
    sight::{Team, Teams},
};

/// More tiles than this change at once without a fade, which would cost more than it is worth.
const MOST_FADING: usize = 1 << 20;

/// How far a tile is on its way to each state, from 0 to 1.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct FogLevels {
    pub explored: f32,
    pub visible: f32,
}

impl FogLevels {
    #[cfg(feature = "tilemap")]
    pub const FULL: Self = Self { explored: 1.0, visible: 1.0 };

    #[cfg(feature = "tilemap")]
    pub fn max(self, other: Self) -> Self {
        Self {
            explored: self.explored.max(other.explored),
            visible: self.visible.max(other.visible),
        }
    }

    fn towards(self, goal: Self, step: f32) -> Self {
        let approach = |from: f32, to: f32| to.clamp(from - step, from + step);
        Self {
            explored: approach(self.explored, goal.explored),
            visible: approach(self.visible, goal.visible),
        }
    }
}

/// The local team's fog on the map of this entity. With no map, everything is unexplored.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct DisplayedFog {
    map: Option<(Arc<str>, UVec2)>,
    team: Team,
    visible: BitGrid,
    explored: BitGrid,
    /// The blocks that the simulation has touched since the last frame.
    stale: DirtyBlocks,
    fading: HashMap<UVec2, FogLevels>,
    /// The tiles whose look changed in this frame, by block.
    changed: Vec<(IVec2, u64)>,
    /// The map is another one in this frame, so any tile may have changed.
    pub is_renewed: bool,
}

impl DisplayedFog {
    pub fn levels(&self, tile: UVec2) -> FogLevels {
        self.fading.get(&tile).copied().unwrap_or_else(|| self.goal(tile))
    }

    fn goal(&self, tile: UVec2) -> FogLevels {
        let share = |tiles: &BitGrid| f32::from(tiles.contains(tile.as_ivec2()));
        FogLevels { explored: share(&self.explored), visible: share(&self.visible) }
    }

    pub fn changed(&self) -> impl Iterator<Item = UVec2> + '_ {
        self.changed
            .iter()
            .flat_map(|&(block, word)| block_tiles(block, word))
            .map(|tile| tile.as_uvec2())
    }

    fn bind(&mut self, map: Option<&Map>) {
        let key = map.and_then(|map| Some((map.name.as_ref()?, map.layout.grid.size)));
        self.is_renewed = key != self.map.as_ref().map(|(name, size)| (name, *size));
        if self.is_renewed {
            let tiles = key.map_or(Bounds::EMPTY, |(_, size)| Bounds::of_size(size));
            *self = Self {
                map: key.map(|(name, size)| (name.clone(), size)),
                visible: BitGrid::new(tiles),
                explored: BitGrid::new(tiles),
                stale: DirtyBlocks::new(tiles),
                is_renewed: true,
                ..default()
            };
            self.stale.mark_all();
        }
    }

    fn catch_up(&mut self, visible: &TeamVisible, explored: &TeamExplored, fades: bool) {
        let mut stale = std::mem::take(&mut self.stale);
        for index in stale.iter() {
            let visible = visible.now.word(index);
            let explored = visible | explored.tiles().word(index);
            let differences =
                visible ^ self.visible.words()[index] | explored ^ self.explored.words()[index];
            if differences == 0 {
                continue;
            }
            let block = self.visible.block_at(index);
            if fades && self.fading.len() < MOST_FADING {
                for tile in block_tiles(block, differences).map(|tile| tile.as_uvec2()) {
                    self.fading.insert(tile, self.levels(tile));
                }
            } else {
                self.changed.push((block, differences));
            }
            self.visible.words_mut()[index] = visible;
            self.explored.words_mut()[index] = explored;
        }
        stale.clear();
        self.stale = stale;
    }

    fn fade(&mut self, step: f32) {
        let mut fading = std::mem::take(&mut self.fading);
        fading.retain(|&tile, levels| {
            self.changed.push((tile.as_ivec2() >> 3, bit_of(tile.as_ivec2())));
            *levels = levels.towards(self.goal(tile), step);
            *levels != self.goal(tile)
        });
        self.fading = fading;
    }
}

/// Runs in every sight update, so that a frame with many misses none.
pub(super) fn note_changes(
    (maps, teams, visible): (Res<Maps>, Res<Teams>, Res<VisibleTiles>),
    mut all: Query<&mut DisplayedFog, Allow<Disabled>>,
) {
    for mut fog in &mut all {
        let DisplayedFog { map: Some((name, size)), team, stale, .. } =
            fog.bypass_change_detection()
        else {
            continue;
        };
        let is_same = |map| maps[map].layout.grid.size == *size && !maps.added.contains(&map);
        if visible.was_redone || *team != teams.local || !maps.named(name).is_some_and(is_same) {
            stale.mark_all();
        } else {
            stale.merge(&visible.of(&**name).dirty);
        }
    }
}

pub(super) fn catch_up(
    mut all: Query<(Entity, &mut DisplayedFog, Option<&FogOfWar>), Allow<Disabled>>,
    (maps, teams): (Res<Maps>, Res<Teams>),
    (visible, explored): (Res<VisibleTiles>, Res<Explored>),
    time: Option<Res<Time<Real>>>,
) {
    for (holder, mut fog, look) in &mut all {
        let fog = fog.bypass_change_detection();
        fog.changed.clear();
        fog.bind(maps.held_by(holder).map(|map| &maps[map]));
        let Some((name, size)) = fog.map.clone() else { continue };

        let last_team = std::mem::replace(&mut fog.team, teams.local);
        let scope = (&*name, fog.team);
        // A save that was loaded since the last sight update may be for another size.
        let explored = Some(explored.of(scope)).filter(|record| record.map_size() == size);
        // A fade from one team's view to the next would give the first away.
        let fade =
            look.map(|look| look.fade).filter(|fade| !fade.is_zero() && last_team == fog.team);
        let step = fade.zip(time.as_ref()).map(|(fade, time)| time.delta().div_duration_f32(fade));
        fog.catch_up(
            visible.of(scope),
            explored.unwrap_or(&default()),
            step.is_some() && !fog.is_renewed,
        );
        fog.fade(step.unwrap_or(1.0));
    }
}
