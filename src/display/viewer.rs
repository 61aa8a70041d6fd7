//! Whose view is on the screen.

use bevy::prelude::*;

use crate::sight::{Team, Teams};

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

pub(crate) fn follow_local_team(mut viewer: ResMut<Viewer>, teams: Res<Teams>) {
    if !viewer.is_forced {
        viewer.team = teams.local;
    }
}
