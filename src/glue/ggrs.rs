//! Rolls sight back with bevy_ggrs.
//!
//! | In the schedule | Sight |
//! |---|---|
//! | `AdvanceWorld` | Is stepped once, after the game's own systems. |
//! | `SaveWorld` | Is captured as a [`SightSnapshot`], whose checksum goes into that of the frame. |
//! | `LoadWorld` | Is restored from the snapshot of that frame, after the game's own state. |
//!
//! Before the first frame of a session, sight is *primed*: it is brought up to date with the level.

use std::time::Duration;

use bevy::prelude::*;
use bevy_ggrs::{
    AdvanceWorld, AdvanceWorldSystems, ChecksumPart, GgrsSnapshots, GgrsTime, LoadWorld,
    LoadWorldSystems, RollbackFrameCount, RollbackId, RollbackOrdered, SaveWorld, SaveWorldSystems,
};

use crate::{
    placement::Placement,
    save::SightSnapshot,
    schedule::{clock::Clock, step_sight},
    sight::SightKey,
};

/// The keys that the plugin gives out start here, far from those that a game counts up from 0.
const FIRST_KEY: u64 = 1 << 63;

/// Updates sight after each frame of bevy_ggrs, rolls it back, and adds it to the checksum.
///
/// Add it after [`SightlinePlugin::on_demand`](crate::SightlinePlugin::on_demand). Register your own state for rollback as
/// usual, which includes the sight components that you change.
///
/// ```
/// use bevy::prelude::*;
/// use bevy_ggrs::prelude::*;
/// use bevy_sightline::{Observer, prelude::*};
///
/// fn plugin(app: &mut App) {
///     app.add_plugins(GgrsPlugin::<GgrsConfig<u8>>::default())
///         .add_plugins((SightlinePlugin::on_demand(), GgrsSightPlugin))
///         .rollback_component_with_clone::<Transform>()
///         .rollback_component_with_clone::<Observer>();
/// }
/// ```
#[doc(alias = "rollback")]
#[derive(Clone, Copy, Debug, Default)]
pub struct GgrsSightPlugin;

type Snapshots = GgrsSnapshots<SightSnapshot>;

/// Whether sight has been brought up to date for the first frame of a session.
#[derive(Resource, Default)]
struct IsPrimed(bool);

/// The entity that holds the [`ChecksumPart`] of sight.
#[derive(Component)]
struct SightChecksum;

impl Plugin for GgrsSightPlugin {
    fn build(&self, app: &mut App) {
        super::check_has_sight::<Self>(app);
        if app.world().resource::<Clock>().schedule.is_some() {
            warn!(
                "`GgrsSightPlugin` steps sight itself, and `SightlinePlugin` does so too, so peers will drift \
                 apart. Use `SightlinePlugin::on_demand()`."
            );
        }
        app.world_mut().spawn((SightChecksum, ChecksumPart::default()));

        // Saving frame 0 primes sight too, but a spectator plays the first frame without saving the one before.
        let is_first_frame = |frame: Res<RollbackFrameCount>| frame.0 == 1;
        app.init_resource::<Snapshots>()
            .init_resource::<IsPrimed>()
            .add_systems(
                AdvanceWorld,
                (give_keys, prime)
                    .chain()
                    .run_if(is_first_frame)
                    .before(AdvanceWorldSystems::First),
            )
            .add_systems(
                AdvanceWorld,
                (give_keys, step)
                    .chain()
                    .after(AdvanceWorldSystems::Main)
                    .before(AdvanceWorldSystems::Last),
            )
            .add_systems(
                SaveWorld,
                (Snapshots::sync_depth, Snapshots::discard_old_snapshots, give_keys, save)
                    .chain()
                    .in_set(SaveWorldSystems::Checksum),
            )
            .add_systems(LoadWorld, (give_keys, load).chain().after(LoadWorldSystems::Mapping));
    }
}

/// Gives each rollback entity a [`SightKey`] from its place in the order of bevy_ggrs.
///
/// A rollback spawns a despawned entity again under a new id, and peers never agree on ids. They do agree on that order.
fn give_keys(
    keyless: Query<(Entity, &RollbackId), (With<Placement>, Without<SightKey>)>,
    order: Res<RollbackOrdered>,
    mut commands: Commands,
) {
    for (entity, &id) in &keyless {
        commands.entity(entity).insert(SightKey(FIRST_KEY + order.order(id)));
    }
}

fn step(world: &mut World) {
    let delta = world.resource::<Time<GgrsTime>>().delta();
    step_sight(world, delta);
    world.insert_resource(IsPrimed(false));
}

/// Brings sight up to date with the level, once for each session.
///
/// A restore does that too. So without this, the first frame would differ between its first play and a replay.
fn prime(world: &mut World) {
    if world.resource::<IsPrimed>().0 {
        return;
    }
    world.resource_mut::<IsPrimed>().0 = true;

    // One peer may have played for longer than another, and its clock is in every memory.
    if world.resource::<Clock>().has_run {
        SightSnapshot::capture(world).into_new_match().restore(world);
    }
    step_sight(world, Duration::ZERO);
}

fn save(world: &mut World) {
    let frame = world.resource::<RollbackFrameCount>().0;
    if frame == 0 {
        prime(world);
    }

    let snapshot = SightSnapshot::capture(world);
    let mut parts = world.query_filtered::<&mut ChecksumPart, With<SightChecksum>>();
    for mut part in parts.iter_mut(world) {
        part.0 = snapshot.checksum().into();
    }
    world.resource_mut::<Snapshots>().push(frame, snapshot);
}

fn load(world: &mut World) {
    let frame = world.resource::<RollbackFrameCount>().0;
    world.resource_scope(|world, mut snapshots: Mut<Snapshots>| {
        snapshots.rollback(frame).get().restore(world);
    });
    world.insert_resource(IsPrimed(true));
}
