//! The one rule of sight, and who it says sees what.

mod attention;
mod changes;
mod checks;
mod detection;
mod observers;
mod query;
mod rule;
mod senses;
mod targets;
mod team;

use bevy::prelude::*;

pub use detection::{Lost, SeenByChanged, Sees, Spotted};
pub use observers::{DarkRange, Detector, ExactSight, Flare, NearSense, Observer};
pub use query::{Explanation, NoiseExplanation, RayHit, Reason, Sight, SightError, SightPoint};
pub use senses::{Heard, Hearing, Noise, Sense, Sensed, SensedBy};
pub use targets::{Concealment, Conspicuous, Neutral, SeenBy, Target, TargetRadius, Visible};
pub use team::{Alliances, LocalTeam, Team};

pub(crate) use attention::{Attention, AttentionInputs};
pub(crate) use changes::SightChanges;
pub(crate) use detection::{Announced, BandIndex, SearchInputs, TargetSearch};
pub(crate) use observers::{FlarePhase, ObserverIndex, ObserverState};
pub(crate) use query::Coordinates;
#[cfg(feature = "render")]
pub(crate) use query::{Piece, Slice, Wedge, slices, view_polygon};
pub(crate) use rule::{Environment, Rule, Vision};
pub(crate) use senses::{Hearer, Maker, PendingNoises};
pub(crate) use targets::TargetState;
pub(crate) use team::{TeamMask, Teams};

use crate::{
    clock::is_restoring,
    placement::{reread_on_removal, track},
    public_resources,
    schedule::{SightStep, Stage},
};

pub(crate) fn plugin(app: &mut App) {
    public_resources::init::<LocalTeam>(app);
    public_resources::init::<Alliances>(app);
    app.init_resource::<Teams>()
        .init_resource::<SightChanges>()
        .init_resource::<ObserverIndex>()
        .init_resource::<detection::Lists>()
        .add_systems(
            SightStep,
            (
                team::read_teams,
                changes::begin_update,
                observers::count_down_flares.run_if(not(is_restoring)),
                observers::read_observers,
                observers::refresh_observers,
            )
                .chain_ignore_deferred()
                .in_set(Stage::Views),
        )
        .add_systems(
            SightStep,
            (
                targets::read_targets,
                detection::detect_targets,
                detection::announce_changes.run_if(not(is_restoring)),
                detection::tag_targets,
                detection::list_targets.run_if(not(is_restoring)),
                senses::sense_targets,
                senses::read_hearers,
                checks::check_teams_of_children,
            )
                .chain_ignore_deferred()
                .in_set(Stage::Detection),
        );
    detection::plugin(app);
    senses::plugin(app);
    track::<Observer, ObserverState>(app);
    track::<Flare, ObserverState>(app);
    track::<Target, TargetState>(app);
    reread_on_removal::<(Team, Sees, ExactSight, NearSense, Detector, DarkRange)>(app);
    reread_on_removal::<(Concealment, TargetRadius, Conspicuous, Neutral)>(app);
}
