//! Which teams see through the observers of which others.
//!
//! Allies share their sight, and [`SharedSight`] overrules that for single pairs of teams. A team's
//! *audience* is the teams that get its sight, and its *sources* are the teams whose sight it gets.
//!
//! ```text
//! Teams 0 and 1 are allies.           team   audience   sources
//! Team 1 withholds sight from 0.       0      0 1        0
//! Team 1 gives sight to 2.             1      1 2        0 1
//!                                      2      2          1 2      The sight of 0 does not pass on.
//! ```

use bevy::prelude::*;

use super::{Alliances, Team, TeamMask};

const COUNT: usize = Team::COUNT as usize;

/// Shares sight one way, and apart from friendship. Where it says nothing, [allies](Alliances) share theirs.
///
/// It does not change who is whose enemy. What a team is given does not pass on to a third.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// fn arrange(mut shared: ResMut<SharedSight>, mut alliances: ResMut<Alliances>) {
///     // A spectator sees what team 0 does, and reveals nothing to it.
///     shared.set(Team(0), Team(9), true);
///
///     // Two teams are at peace, and each has a view of its own.
///     alliances.set(Team(0), Team(1), true);
///     shared.set(Team(0), Team(1), false);
///     shared.set(Team(1), Team(0), false);
///
///     // A referee sees everything.
///     shared.set_sees_all(Team(10), true);
/// }
/// ```
#[doc(alias = "shared vision", alias = "spectator", alias = "reveal map")]
#[derive(Resource, Clone, Debug, PartialEq, Eq, Reflect)]
#[reflect(Resource, Default)]
#[type_path = "bevy_sightline"]
pub struct SharedSight {
    /// For each team, a mask of the teams that get its sight even if they are not its allies.
    given: [u64; COUNT],
    /// For each team, a mask of the teams that do not get its sight even if they are its allies.
    withheld: [u64; COUNT],
    /// A mask of the teams that see everything.
    seeing_all: u64,
}

impl Default for SharedSight {
    fn default() -> Self {
        Self { given: [0; COUNT], withheld: [0; COUNT], seeing_all: 0 }
    }
}

/// Adds a team to a mask, or removes it.
pub(super) fn set_bit(mask: &mut u64, team: Team, is_set: bool) {
    let bit = TeamMask::of(team).0;
    *mask = if is_set { *mask | bit } else { *mask & !bit };
}

/// Whether all teams are within the limit. It warns of the first that is not.
fn are_valid(teams: &[Team]) -> bool {
    let past_limit = teams.iter().find(|team| !team.is_valid());
    if let Some(team) = past_limit {
        warn!("{team:?} is past the limit of {COUNT} teams, so `SharedSight` did not change.");
    }
    past_limit.is_none()
}

impl SharedSight {
    /// Says whether `to` sees what the observers and senses of `from` do, allied or not. A team always has its own sight.
    pub fn set(&mut self, from: Team, to: Team, is_shared: bool) {
        self.write(from, to, Some(is_shared));
    }

    /// Undoes [`set`](Self::set), so that their alliance decides again.
    pub fn unset(&mut self, from: Team, to: Team) {
        self.write(from, to, None);
    }

    /// What [`set`](Self::set) said of two teams, if anything.
    pub fn get(&self, from: Team, to: Team) -> Option<bool> {
        let from = usize::from(from.0);
        if TeamMask(*self.given.get(from)?).contains(to) {
            Some(true)
        } else if TeamMask(self.withheld[from]).contains(to) {
            Some(false)
        } else {
            None
        }
    }

    /// Shows a team every target and every loaded tile, with no fog and no mask.
    ///
    /// It explores only what its observers see meanwhile, so its fog is back when this is turned off. Its
    /// observers list no more than before.
    pub fn set_sees_all(&mut self, team: Team, sees_all: bool) {
        if are_valid(&[team]) {
            set_bit(&mut self.seeing_all, team, sees_all);
        }
    }

    /// What [`set_sees_all`](Self::set_sees_all) said of a team.
    pub fn sees_all(&self, team: Team) -> bool {
        TeamMask(self.seeing_all).contains(team)
    }

    fn write(&mut self, from: Team, to: Team, is_shared: Option<bool>) {
        if are_valid(&[from, to]) {
            set_bit(&mut self.given[usize::from(from.0)], to, is_shared == Some(true));
            set_bit(&mut self.withheld[usize::from(from.0)], to, is_shared == Some(false));
        }
    }
}

/// What alliances and [`SharedSight`] come to together.
#[derive(Clone, PartialEq)]
pub(crate) struct Sharing {
    audiences: [TeamMask; COUNT],
    sources: [TeamMask; COUNT],
    pub seeing_all: TeamMask,
}

impl Default for Sharing {
    fn default() -> Self {
        Self::new(&default(), &default())
    }
}

impl Sharing {
    pub(super) fn new(alliances: &Alliances, shared: &SharedSight) -> Self {
        let mut audiences = [TeamMask::default(); COUNT];
        let mut sources = audiences;
        for team in TeamMask::ALL.iter() {
            let index = usize::from(team.0);
            let others =
                (alliances.side_of(team).0 | shared.given[index]) & !shared.withheld[index];
            audiences[index] = TeamMask(others | TeamMask::of(team).0);
            for receiver in audiences[index].iter() {
                set_bit(&mut sources[usize::from(receiver.0)].0, team, true);
            }
        }
        Self { audiences, sources, seeing_all: TeamMask(shared.seeing_all) }
    }

    /// A team, and the teams that see through its observers.
    #[inline]
    pub fn audience_of(&self, team: Team) -> TeamMask {
        self.audiences.get(usize::from(team.0)).copied().unwrap_or_default()
    }

    /// A team, and the teams through whose observers it sees.
    #[inline]
    pub fn sources_of(&self, team: Team) -> TeamMask {
        self.sources.get(usize::from(team.0)).copied().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_of_the_module_holds() {
        let mut alliances = Alliances::default();
        alliances.set(Team(0), Team(1), true);
        let mut shared = SharedSight::default();
        shared.set(Team(1), Team(0), false);
        shared.set(Team(1), Team(2), true);
        let sharing = Sharing::new(&alliances, &shared);

        let teams = [Team(0), Team(1), Team(2)];
        assert_eq!(teams.map(|team| sharing.audience_of(team).0), [0b011, 0b110, 0b100]);
        assert_eq!(teams.map(|team| sharing.sources_of(team).0), [0b001, 0b011, 0b110]);
        assert_eq!(teams.map(|team| shared.get(Team(1), team)), [Some(false), None, Some(true)]);
    }
}
