//! Whose view is on the screen.

use bevy::prelude::*;

use crate::sight::{Team, TeamMask, Teams};

/// The team that is drawn wherever a camera names none. It is the local team, unless the debugger shows
/// another view. That changes only what is drawn.
#[derive(Resource, PartialEq)]
pub(crate) struct Viewer {
    pub team: Team,
    /// The debugger has chosen `team`, for every camera and texture.
    pub is_forced: bool,
    /// Without it nothing is tinted, hidden or masked.
    pub has_fog: bool,
}

impl Default for Viewer {
    fn default() -> Self {
        Self { team: Team::default(), is_forced: false, has_fog: true }
    }
}

impl Viewer {
    /// The team that is shown by something which asks for `own`.
    #[cfg(feature = "render")]
    pub fn in_place_of(&self, own: Option<Team>) -> Team {
        own.filter(|_| !self.is_forced).unwrap_or(self.team)
    }
}

/// Whose knowledge a picture shows: a team's, or that of the observers which one camera lists.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Onlooker {
    /// What is explored and remembered always goes by this.
    pub team: Team,
    pub camera: Option<Entity>,
}

impl From<Team> for Onlooker {
    fn from(team: Team) -> Self {
        Self { team, camera: None }
    }
}

/// Those on the screen in this frame.
#[derive(Resource, Default)]
pub(crate) struct Onlookers {
    /// Those of the cameras, each with its observers if it is no whole team. There is at least one, and at most 64.
    pub all: Vec<(Onlooker, Vec<Entity>)>,
    /// Their teams, and that of the [`Viewer`].
    pub teams: TeamMask,
    /// A camera draws fog also on the maps that have no `FogOfWar`.
    pub draws_every_map: bool,
}

impl Onlookers {
    /// Each of their teams, and each that is some observers.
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
        self.teams.0.count_ones() > 1 || self.with_teams().nth(2).is_some()
    }
}

pub(crate) fn follow_local_team(mut viewer: ResMut<Viewer>, teams: Res<Teams>) {
    if !viewer.is_forced {
        viewer.team = teams.local;
    }
}

/// With no cameras to ask, the viewer is alone.
#[cfg(not(feature = "render"))]
pub(super) fn show_only_viewer(viewer: Res<Viewer>, mut onlookers: ResMut<Onlookers>) {
    onlookers.all = vec![(viewer.team.into(), Vec::new())];
    onlookers.teams = TeamMask::of(viewer.team);
}
