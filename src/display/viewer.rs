//! Says whose view is on the screen: the [`Viewer`] by default, and an [`Onlooker`] for each camera.

use bevy::prelude::*;

use crate::sight::{Team, TeamMask, Teams};

/// The team that is drawn wherever a camera names none. It is the local team, unless the debugger shows
/// another view. That changes only what is drawn.
#[derive(Resource, PartialEq)]
pub(crate) struct Viewer {
    pub team: Team,
    /// The debugger has chosen `team`, for every camera and texture.
    pub is_forced: bool,
    /// While this is false, nothing is tinted, hidden or masked. Only the debugger turns it off.
    pub has_fog: bool,
}

impl Default for Viewer {
    fn default() -> Self {
        Self { team: Team::default(), is_forced: false, has_fog: true }
    }
}

impl Viewer {
    /// Returns the team to show for a camera or a texture that asks for the team `own`.
    #[cfg(feature = "render")]
    pub fn in_place_of(&self, own: Option<Team>) -> Team {
        if self.is_forced { self.team } else { own.unwrap_or(self.team) }
    }
}

/// Whose knowledge a picture shows: a team's, or that of the observers which one camera lists.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Onlooker {
    /// The team whose explored tiles and memories are shown.
    pub team: Team,
    /// The camera whose `SightMask` lists the observers, or `None` for the whole team.
    pub camera: Option<Entity>,
}

impl From<Team> for Onlooker {
    fn from(team: Team) -> Self {
        Self { team, camera: None }
    }
}

/// The onlookers of this frame.
#[derive(Resource, Default)]
pub(crate) struct Onlookers {
    /// The onlookers of the cameras, each with its listed observers, which a whole team has none of.
    /// There is at least one onlooker, and there are at most 64.
    pub all: Vec<(Onlooker, Vec<Entity>)>,
    /// The teams of all onlookers, and the team of the [`Viewer`].
    pub teams: TeamMask,
    /// A 3D camera draws fog also on the maps that have no `FogOfWar`.
    pub draws_every_map: bool,
}

impl Onlookers {
    /// Returns an onlooker for each of `teams`, and then each onlooker that is a list of observers.
    pub fn with_teams(&self) -> impl Iterator<Item = Onlooker> {
        let listed = self
            .all
            .iter()
            .map(|&(onlooker, _)| onlooker)
            .filter(|onlooker| onlooker.camera.is_some());
        self.teams.iter().map(Onlooker::from).chain(listed)
    }

    /// Whether players who must not know the same share the screen.
    #[cfg(feature = "render")]
    pub fn is_split(&self) -> bool {
        let has_several_teams = self.teams.0.count_ones() > 1;
        // One team and one list of observers is still a single player.
        let has_several_lists = self.with_teams().nth(2).is_some();
        has_several_teams || has_several_lists
    }
}

pub(crate) fn follow_local_team(mut viewer: ResMut<Viewer>, teams: Res<Teams>) {
    if !viewer.is_forced {
        viewer.team = teams.local;
    }
}

/// Without the `render` feature there are no cameras to read, so the viewer is the only onlooker.
#[cfg(not(feature = "render"))]
pub(super) fn show_only_viewer(viewer: Res<Viewer>, mut onlookers: ResMut<Onlookers>) {
    onlookers.all = vec![(viewer.team.into(), Vec::new())];
    onlookers.teams = TeamMask::of(viewer.team);
}

#[cfg(all(test, feature = "render"))]
mod tests {
    use super::*;

    #[test]
    fn the_debugger_overrides_the_team_of_a_camera() {
        let mut viewer = Viewer { team: Team(1), ..default() };
        assert_eq!(viewer.in_place_of(None), Team(1));
        assert_eq!(viewer.in_place_of(Some(Team(2))), Team(2));

        viewer.is_forced = true;
        assert_eq!(viewer.in_place_of(Some(Team(2))), Team(1));
    }

    #[test]
    fn a_second_team_or_a_second_list_splits_the_screen() {
        let list =
            |camera| (Onlooker { team: Team(0), camera: Entity::from_raw_u32(camera) }, vec![]);
        let teams = TeamMask::of(Team(0));
        assert!(!Onlookers { all: vec![list(1)], teams, ..default() }.is_split());
        assert!(Onlookers { all: vec![list(1), list(2)], teams, ..default() }.is_split());
        assert!(Onlookers { teams: TeamMask(0b11), ..default() }.is_split());
    }
}
