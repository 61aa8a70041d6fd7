//! The one rule of sight, all that modifies it, and who it says sees what.

mod band_index;
mod bodies;
mod cell_index;
mod detect;
mod explanation;
mod eyes;
mod flare;
mod footprint;
mod length;
mod light;
mod light_map;
mod observer;
mod outline;
mod query;
mod rule;
mod sees;
mod target;
mod team;

use bevy::prelude::*;

pub use explanation::{Explanation, Reason, SightError};
pub use flare::Flare;
pub use length::Length;
pub use light::{Ambient, DarkRange, LightSource};
pub use observer::{Detector, ExactSight, NearSense, Observer};
pub use query::{Sight, SightPoint};
pub use sees::{Lost, Sees, Spotted};
pub use target::{Concealment, SeenBy, Target, TargetRadius, Visible};
pub use team::{Alliances, LocalTeam, Team};

pub(crate) use detect::{Detection, SightInputs};
pub(crate) use eyes::ObserverState;
pub(crate) use light::Lights;
pub(crate) use rule::TargetState;
#[cfg(feature = "render")]
pub(crate) use rule::Vision;
pub(crate) use team::TeamMask;

use crate::{
    geometry::Bounds,
    map::{MapId, Maps, reread_on_removal, track},
    schedule::{SightStep, Stage},
};

/// What is common to all observers in this update, and what in it has changed.
#[derive(Resource, Default)]
pub(crate) struct SightChanges {
    pub alliances: Alliances,
    pub local_team: Team,
    /// Something changed that may alter who sees whom.
    pub changed: bool,
    pub alliances_changed: bool,
    /// Counts the updates before this one in which `changed` was set.
    past_changes: u32,
    /// Where views lay that have moved or gone.
    pub vacated: Vec<(MapId, Team, Bounds)>,
    /// The slots of the eyes whose views were redone.
    pub refreshed: Vec<u32>,
    parallel: bool,
}

impl SightChanges {
    /// Differs whenever something changed since it was last read, however many updates ago.
    #[cfg(feature = "render")]
    pub fn revision(&self) -> u32 {
        self.past_changes.wrapping_add(self.changed.into())
    }
}

pub(crate) fn plugin(app: &mut App, parallel: bool) {
    crate::public_resources::init::<LocalTeam>(app);
    crate::public_resources::init::<Alliances>(app);
    app.insert_resource(SightChanges { parallel, ..default() })
        .init_resource::<Lights>()
        .init_resource::<Detection>()
        .add_systems(
            SightStep,
            (
                begin,
                flare::count_down,
                light::shine,
                eyes::read_eyes,
                footprint::refresh,
                bodies::read_bodies,
                detect::detect_targets,
                target::tag_targets,
                sees::list_targets,
            )
                .chain_ignore_deferred()
                .in_set(Stage::Sight),
        );
    track::<Observer, ObserverState>(app);
    track::<Flare, ObserverState>(app);
    track::<Target, TargetState>(app);
    track::<LightSource, light::Lamp>(app);
    reread_on_removal::<(Team, Sees, ExactSight, NearSense, Detector, DarkRange)>(app);
    reread_on_removal::<(Concealment, TargetRadius)>(app);
}

fn begin(
    mut changes: ResMut<SightChanges>,
    maps: Res<Maps>,
    alliances: Res<Alliances>,
    local_team: Res<LocalTeam>,
) {
    let changes = changes.bypass_change_detection();
    changes.vacated.clear();
    changes.refreshed.clear();
    changes.past_changes = changes.past_changes.wrapping_add(changes.changed.into());
    changes.alliances_changed = alliances.is_changed() && changes.alliances != *alliances;
    if changes.alliances_changed {
        changes.alliances = alliances.clone();
    }
    changes.changed = maps.moved || changes.alliances_changed || changes.local_team != local_team.0;
    if changes.local_team != local_team.0 && !local_team.0.is_valid() {
        warn!(
            "LocalTeam({}) is past the limit of {} teams, so it sees nothing.",
            local_team.0.0,
            Team::COUNT
        );
    }
    changes.local_team = local_team.0;
}
