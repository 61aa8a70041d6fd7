//! The one rule of sight, and who it says sees what.
//!
//! An update has two stages. `plugin` lists their systems in order.
//!
//! 1. **Views.** [`changes`] starts a record of what changed. [`observers`] reads the observers that
//!    changed, and works out the cells that each of them sees.
//! 2. **Detection.** [`targets`] and [`bends`] read their components. [`detection`] judges the targets
//!    in the changed areas, and writes tags, lists and events. [`sense`] does the same for senses.
//!
//! Both stages get their answers from [`rule`], and so do the one-off questions of [`query`].
//!
//! The other files hold what all of these need. [`team`] and [`sharing`] say who sees through whose
//! observers, [`attention`] says who is an enemy, [`keys`] puts entities in a stable order, and
//! [`current_map`] says which map a call means.

mod attention;
mod bends;
mod changes;
mod current_map;
mod detection;
mod keys;
mod observers;
mod query;
mod rule;
mod sense;
mod sharing;
mod targets;
mod team;

use bevy::prelude::*;

use crate::{
    changes::watch_removal,
    placement::{place_all_with, track},
    schedule::{SightStep, Stage, clock::is_restoring, is_in_use},
    space::Storey,
    support::public_resources,
};

pub use bends::{LoseSight, SightOverride, TrueSight};
pub use current_map::CurrentMap;
pub use detection::{Lost, SeenByChanged, Sees, SensedByChanged, Spotted};
pub use keys::SightKey;
pub use observers::{ExactSight, Flare, Observer};
pub use query::{DangerMap, Explanation, Outlook, RayHit, Reason, Sight, SightError, SightPoint};
pub use sense::{Sense, Sensed, SensedBy};
pub use sharing::SharedSight;
pub use targets::{Concealment, Conspicuous, Neutral, SeenBy, Target, TargetRadius, Visible};
pub use team::{Alliances, LocalTeam, Team};

pub(crate) use attention::Attention;
pub(crate) use bends::{Bends, Order};
pub(crate) use changes::SightChanges;
pub(crate) use current_map::{Ambiguity, ResolvedMap};
pub(crate) use detection::{BandIndex, SearchInputs, SeesLists, TargetSearch};
pub(crate) use keys::{Keys, Rank, TargetList};
pub(crate) use observers::{FlarePhase, ObserverIndex, ObserverState, Stretch, Views};
pub(crate) use query::{Coordinates, Role};
pub(crate) use rule::{Environment, Rule, Vision};
pub(crate) use targets::TargetState;
pub(crate) use team::{TeamMask, Teams};

pub(crate) fn plugin(app: &mut App) {
    public_resources::init::<LocalTeam>(app);
    public_resources::init::<Alliances>(app);
    public_resources::init::<SharedSight>(app);
    public_resources::init::<CurrentMap>(app);

    app.init_resource::<Teams>()
        .init_resource::<ResolvedMap>()
        .init_resource::<Keys>()
        .init_resource::<SightChanges>()
        .init_resource::<ObserverIndex>()
        .init_resource::<Views>()
        .init_resource::<SeesLists>()
        .init_resource::<Bends>()
        .add_systems(
            SightStep,
            (
                team::read_teams,
                current_map::find_current_map,
                keys::read_keys.run_if(is_in_use::<SightKey>),
                changes::begin_update,
                observers::count_down_flares.run_if(is_in_use::<Flare>).run_if(not(is_restoring)),
                observers::read_observers,
                observers::copy_to_storeys.run_if(is_in_use::<Storey>),
                observers::refresh_observers,
            )
                .chain_ignore_deferred()
                .in_set(Stage::Views),
        )
        .add_systems(
            SightStep,
            (
                targets::read_targets,
                bends::read_overrides.run_if(is_in_use::<SightOverride>),
                bends::read_true_sight.run_if(is_in_use::<TrueSight>),
                (bends::read_kept_targets, bends::mark_kept_targets)
                    .chain_ignore_deferred()
                    .run_if(is_in_use::<LoseSight>),
                detection::detect_targets,
                detection::announce_changes,
                detection::tag_targets,
                detection::list_targets.run_if(is_in_use::<Sees>).run_if(not(is_restoring)),
                bends::read_kept_targets.run_if(is_in_use::<LoseSight>),
                sense::sense_targets.run_if(is_in_use::<(Sense, SensedBy, Sensed)>),
            )
                .chain_ignore_deferred()
                .in_set(Stage::Detection),
        );

    detection::plugin(app);
    place_all_with::<TrueSight>(app);
    track::<Sense, sense::SenseState>(app);
    track::<Observer, ObserverState>(app);
    track::<Flare, ObserverState>(app);
    track::<Target, TargetState>(app);
    watch_removal::<(Team, Sees, ExactSight)>(app);
    watch_removal::<(Concealment, TargetRadius, Conspicuous, Neutral)>(app);
}
