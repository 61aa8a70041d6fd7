//! Areas in which concealment does not work against a team.

use bevy::prelude::*;

use super::Bends;
use crate::{
    geometry::{Disc, Metric},
    grid::{Bounds, RectIndex},
    placement::Placement,
    sight::{SightChanges, TargetState, Team, TeamMask, Teams},
    space::{Length, MapPoint, SpaceId, Spaces},
    support::warnings::Warnings,
};

/// Within this range, through walls and floors, [`Concealment`](crate::Concealment) does not work against this entity's team, or
/// against those that share its sight.
///
/// It sees nothing by itself. An observer of the team must still see the place.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn place_ward(mut commands: Commands) {
/// commands.spawn((TrueSight::new(6.0), Team(1), Transform::default()));
/// # }
/// ```
#[doc(alias = "sentry ward", alias = "detector")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Placement)]
#[type_path = "bevy_sightline"]
pub struct TrueSight(pub Length);

impl Default for TrueSight {
    /// 8.5 tiles.
    fn default() -> Self {
        Self::new(8.5)
    }
}

impl TrueSight {
    /// True sight within this range.
    pub fn new(range: impl Into<Length>) -> Self {
        Self(range.into())
    }
}

/// One `TrueSight` in one space, or on one copy of a map that wraps.
#[derive(Clone, Copy, PartialEq)]
struct Ward {
    space: SpaceId,
    centre: MapPoint,
    disc: Disc,
    /// The teams against which concealment does not work in it.
    teams: TeamMask,
}

impl Ward {
    fn window(&self) -> Bounds {
        Bounds::around(self.centre.cell, self.disc.extent() + 2)
    }
}

/// Every area of true sight.
#[derive(Default)]
pub(crate) struct Wards {
    all: Vec<Ward>,
    /// The index of each ward in `all`, by its window.
    by_window: RectIndex<u32>,
}

impl Wards {
    /// Whether a target is in the true sight of a team.
    #[inline]
    pub fn expose(&self, target: &TargetState, team: Team) -> bool {
        !self.all.is_empty() && self.search(target, team)
    }

    /// Takes the wards of this update, and marks where one has come, gone or changed.
    fn replace(&mut self, wards: Vec<Ward>, changes: &mut SightChanges, spaces: &Spaces) {
        for index in 0..wards.len().max(self.all.len()) {
            let old = self.all.get(index);
            let new = wards.get(index);
            if old == new {
                continue;
            }
            if let Some(old) = old {
                self.by_window.remove(old.window().to_rect(), index as u32);
            }
            if let Some(new) = new {
                self.by_window.insert(new.window().to_rect(), index as u32);
            }
            for ward in old.into_iter().chain(new) {
                if spaces.contains(ward.space) {
                    changes.mark_targets_in(ward.space, ward.window());
                }
            }
        }
        self.all = wards;
    }

    #[inline(never)]
    fn search(&self, target: &TargetState, team: Team) -> bool {
        self.by_window.any(
            Bounds::around(target.position.cell, 0).to_rect(),
            |_| true,
            |index| {
                let ward = &self.all[index as usize];
                ward.space == target.space
                    && ward.teams.contains(team)
                    && ward.disc.contains(target.position.point - ward.centre.point)
            },
        )
    }
}

/// Makes a ward for each `TrueSight`, and one more for each other storey and each copy of its map.
pub(crate) fn read_true_sight(
    all: Query<(Entity, &TrueSight, &Placement, Option<&Team>)>,
    mut bends: ResMut<Bends>,
    mut changes: ResMut<SightChanges>,
    (spaces, teams): (Res<Spaces>, Res<Teams>),
    mut warnings: Warnings,
) {
    const CONSEQUENCE: &str = "it exposes nobody";
    let mut wards = Vec::new();
    for (entity, &TrueSight(range), placement, team) in &all {
        let Some(pose) = placement.pose(&spaces) else { continue };
        let space = &spaces[pose.space];
        let range = range.in_tiles(&space.layout, "a negative or non-finite TrueSight");
        let Some(range) = warnings.accept(entity, range, CONSEQUENCE) else { continue };
        let Some(team) = warnings.accept(entity, Team::read(team), CONSEQUENCE) else { continue };

        let own = Ward {
            space: pose.space,
            centre: space.layout.snap(pose.body),
            disc: Disc::new(space.layout.lattice(), Metric::Euclidean, range),
            teams: teams.sharing.audience_of(team),
        };
        wards.push(own);
        for lap in space.laps_in_extent(own.window()).filter(|&lap| lap != IVec2::ZERO) {
            wards.push(Ward { centre: own.centre.shifted(lap), ..own });
        }
        for storey in space.stack.others() {
            wards.push(Ward {
                space: storey.space,
                centre: own.centre.shifted(storey.offset),
                ..own
            });
        }
    }

    bends.true_sight.replace(wards, &mut changes, &spaces);
}
