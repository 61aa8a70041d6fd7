//! Teams, their alliances, and the team whose view is shown.

use bevy::prelude::*;

use super::sharing::{SharedSight, Sharing, set_bit};
use crate::support::warnings::{Fault, check};

/// The side that an entity is on, from 0 to 63. Without it, an entity is on team 0.
///
/// Each team has its own fog, and sees through all of its observers.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{Observer, prelude::*};
/// # fn setup(mut commands: Commands) {
/// commands.spawn((Observer::new(8.5), Target, Team(0)));
/// commands.spawn((Observer::new(6.0), Target, Team(1)));
/// # }
/// ```
#[doc(alias = "faction", alias = "player")]
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Team(pub u8);

impl Team {
    /// How many teams there can be.
    pub const COUNT: u8 = 64;

    #[inline]
    pub(crate) fn is_valid(self) -> bool {
        self.0 < Self::COUNT
    }

    /// The team of an entity that may have no `Team`, or a fault if it is past the limit.
    #[inline]
    pub(super) fn read(team: Option<&Self>) -> Result<Self, Fault> {
        let team = team.copied().unwrap_or_default();
        check(team.is_valid(), "a team past the limit of 64 teams", team)
    }
}

/// The team whose view is shown: it decides [`Visible`](crate::Visible), hiding and the fog drawn.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// fn end_turn(mut local: ResMut<LocalTeam>) {
///     local.0 = if local.0 == Team(0) { Team(1) } else { Team(0) };
/// }
/// ```
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Resource, Default)]
#[type_path = "bevy_sightline"]
pub struct LocalTeam(pub Team);

/// Which teams are friends. Allies are not enemies, and share their sight unless [`SharedSight`] says otherwise.
///
/// An alliance is mutual, and does not pass on to an ally's allies. What a team saw through an
/// ally stays explored after the alliance ends.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// fn make_peace(mut alliances: ResMut<Alliances>) {
///     alliances.set(Team(0), Team(2), true);
/// }
/// ```
#[doc(alias = "shared vision")]
#[derive(Resource, Clone, Debug, PartialEq, Eq, Reflect)]
#[reflect(Resource, Default)]
#[type_path = "bevy_sightline"]
pub struct Alliances {
    /// For each team, a mask of its allies.
    allies: [u64; Team::COUNT as usize],
}

impl Default for Alliances {
    fn default() -> Self {
        Self { allies: [0; Team::COUNT as usize] }
    }
}

impl Alliances {
    /// Makes two teams allies, or ends their alliance.
    pub fn set(&mut self, a: Team, b: Team, allied: bool) {
        if !a.is_valid() || !b.is_valid() {
            warn!(
                "{a:?} or {b:?} is past the limit of {} teams, so they are not allied.",
                Team::COUNT
            );
            return;
        }
        set_bit(&mut self.allies[usize::from(a.0)], b, allied);
        set_bit(&mut self.allies[usize::from(b.0)], a, allied);
    }

    /// Whether two teams are allies. Every team is its own.
    pub fn are_allied(&self, a: Team, b: Team) -> bool {
        self.side_of(a).contains(b)
    }

    /// A team and its allies.
    #[inline]
    pub(crate) fn side_of(&self, team: Team) -> TeamMask {
        let allies = self.allies.get(usize::from(team.0)).copied().unwrap_or(0);
        TeamMask(allies | TeamMask::of(team).0)
    }
}

/// The alliances and the local team as of the last sight update.
#[derive(Resource, Default)]
pub(crate) struct Teams {
    pub alliances: Alliances,
    pub sharing: Sharing,
    pub local: Team,
    /// The alliances or the sharing of sight changed in this update.
    pub has_sharing_changed: bool,
    pub has_local_changed: bool,
}

/// Copies the game's resources into [`Teams`], and notes what has changed.
pub(super) fn read_teams(
    mut teams: ResMut<Teams>,
    alliances: Res<Alliances>,
    shared: Res<SharedSight>,
    local: Res<LocalTeam>,
) {
    let teams = teams.bypass_change_detection();
    let LocalTeam(local) = *local;
    teams.has_sharing_changed = false;
    if alliances.is_changed() || shared.is_changed() {
        let sharing = Sharing::new(&alliances, &shared);
        teams.has_sharing_changed = teams.alliances != *alliances || teams.sharing != sharing;
        teams.alliances = alliances.clone();
        teams.sharing = sharing;
    }

    teams.has_local_changed = teams.local != local;
    teams.local = local;
    if teams.has_local_changed && !local.is_valid() {
        warn!(
            "LocalTeam({}) is past the limit of {} teams, so it sees nothing.",
            local.0,
            Team::COUNT
        );
    }
}

/// A set of teams, with a bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
pub(crate) struct TeamMask(pub u64);

impl FromIterator<Team> for TeamMask {
    fn from_iter<I: IntoIterator<Item = Team>>(teams: I) -> Self {
        Self(teams.into_iter().fold(0, |mask, team| mask | Self::of(team).0))
    }
}

impl TeamMask {
    pub const ALL: Self = Self(u64::MAX);

    /// The set of one team. It is empty for a team past the limit.
    #[inline]
    pub fn of(team: Team) -> Self {
        Self(1_u64.unbounded_shl(team.0.into()))
    }

    #[inline]
    pub fn contains(self, team: Team) -> bool {
        self.0 & Self::of(team).0 != 0
    }

    /// Whether it has every team of `other`.
    #[inline]
    pub fn covers(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Team> {
        crate::grid::set_bits(self.0).map(|bit| Team(bit as u8))
    }
}
