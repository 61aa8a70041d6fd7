//! The fog as it is drawn, which follows the simulation once a frame.

use bevy::{ecs::entity_disabling::Disabled, platform::collections::HashMap, prelude::*};

use super::{Explored, FogOfWar, VisibleTiles, records::TileSet, update::update_fog};
use crate::{
    geometry::{BitGrid, Bounds, block_tiles},
    map::{DirtyBlocks, Map, Maps},
    schedule::{Presentation, SightStep, Stage},
    sight::Team,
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
    map: Option<(String, UVec2)>,
    team: Team,
    visible: BitGrid,
    explored: BitGrid,
    /// The blocks that the simulation has touched since the last frame.
    stale: DirtyBlocks,
    fading: HashMap<IVec2, FogLevels>,
    /// The tiles whose look changed in this frame, by block.
    changed: Vec<(IVec2, u64)>,
    /// The map is another one in this frame, so any tile may have changed.
    pub is_renewed: bool,
    /// An overlay draws this fog, so tiles need no tint.
    pub is_overlaid: bool,
}

impl DisplayedFog {
    pub fn levels(&self, tile: IVec2) -> FogLevels {
        self.fading.get(&tile).copied().unwrap_or_else(|| self.goal(tile))
    }

    pub fn goal(&self, tile: IVec2) -> FogLevels {
        let share = |tiles: &BitGrid| f32::from(tiles.contains(tile));
        FogLevels { explored: share(&self.explored), visible: share(&self.visible) }
    }

    pub fn changed(&self) -> impl Iterator<Item = IVec2> + '_ {
        self.changed.iter().flat_map(|&(block, word)| block_tiles(block, word))
    }

    #[cfg(feature = "render")]
    pub fn visible_tiles(&self) -> impl Iterator<Item = IVec2> + '_ {
        self.visible.iter()
    }

    fn bind(&mut self, map: Option<&Map>) {
        let key = map.map(|map| (&map.name, map.layout.grid.size));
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

    fn catch_up(&mut self, visible: &TileSet, explored: &TileSet, fades: bool) {
        let mut stale = std::mem::take(&mut self.stale);
        for index in stale.iter() {
            let word = |tiles: &TileSet| tiles.bits.words().get(index).copied().unwrap_or(0);
            let (visible, explored) = (word(visible), word(visible) | word(explored));
            let differences =
                visible ^ self.visible.words()[index] | explored ^ self.explored.words()[index];
            if differences == 0 {
                continue;
            }
            let block = self.visible.block_at(index);
            if fades && self.fading.len() < MOST_FADING {
                for tile in block_tiles(block, differences) {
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
            self.changed.push((tile >> 3, crate::geometry::bit_of(tile)));
            *levels = levels.towards(self.goal(tile), step);
            *levels != self.goal(tile)
        });
        self.fading = fading;
    }
}

pub(super) fn plugin(app: &mut App) {
    app.add_systems(SightStep, note_changes.after_ignore_deferred(update_fog).in_set(Stage::Fog))
        .add_systems(PostUpdate, show.in_set(Presentation::Fade));
}

/// Runs in every sight update, so that a frame with many misses none.
fn note_changes(visible: Res<VisibleTiles>, mut all: Query<&mut DisplayedFog, Allow<Disabled>>) {
    for mut shown in &mut all {
        let DisplayedFog { map: Some((name, _)), team, stale, .. } =
            shown.bypass_change_detection()
        else {
            continue;
        };
        if visible.was_redone || *team != visible.records.local_team {
            stale.mark_all();
        } else {
            stale.merge(&visible.of(name.as_str()).dirty);
        }
    }
}

fn show(
    mut all: Query<(Entity, &mut DisplayedFog, Option<&FogOfWar>)>,
    (maps, visible, explored): (Res<Maps>, Res<VisibleTiles>, Res<Explored>),
    time: Option<Res<Time<Real>>>,
) {
    for (holder, mut shown, look) in &mut all {
        let shown = shown.bypass_change_detection();
        let map = maps.held_by(holder).map(|map| &maps[map]);
        shown.changed.clear();
        shown.bind(map);
        let Some(map) = map else { continue };

        let last_team = std::mem::replace(&mut shown.team, visible.records.local_team);
        let scope = (map.name.as_str(), shown.team);
        // A save that was loaded since the last sight update may be for another size.
        let explored =
            Some(&explored.of(scope).tiles).filter(|set| set.size == map.layout.grid.size);
        // A fade from one team's view to the next would give the first away.
        let fade =
            look.map(|look| look.fade).filter(|fade| !fade.is_zero() && last_team == shown.team);
        let step = fade.zip(time.as_ref()).map(|(fade, time)| time.delta().div_duration_f32(fade));
        let fades = step.is_some() && !shown.is_renewed;
        shown.catch_up(&visible.of(scope).now, explored.unwrap_or(&default()), fades);
        shown.fade(step.unwrap_or(1.0));
    }
}
