//! Receives each `Noise`, and notes where it is and who made it before either can change.

use bevy::{
    ecs::{entity_disabling::Disabled, lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};

use super::{Maker, Noise, PendingNoises, pinning::NoisePinner};
use crate::{
    perception::SightLayers,
    sight::{Neutral, Team},
};

/// More noises than this between two sight updates mean that sight is not running.
const MOST_PENDING: usize = 1 << 16;

/// Marks the Bevy observer that receives each [`Noise`].
///
/// A game that clears its world despawns that entity with the rest, so another one takes its place.
#[derive(Component)]
#[component(on_despawn = replace_listener)]
struct NoiseListener;

fn replace_listener(mut world: DeferredWorld, _: HookContext) {
    world.commands().queue(spawn_listener);
}

pub(super) fn spawn_listener(world: &mut World) {
    world.add_observer(queue_noise).insert(NoiseListener);
}

/// Keeps a noise for the next sight update.
fn queue_noise(
    event: On<Noise>,
    makers: Query<(Option<&Team>, Option<&SightLayers>, Has<Neutral>), Allow<Disabled>>,
    mut pinner: NoisePinner,
    mut pending: ResMut<PendingNoises>,
) {
    if pending.0.len() >= MOST_PENDING {
        warn_once!("Over {MOST_PENDING} noises wait for a sight update, so more are dropped.");
        return;
    }

    let mut noise = event.event().clone();
    if let Some(maker) = noise.maker
        && let Ok((team, layers, is_neutral)) = makers.get(maker)
    {
        noise.made_by = Maker {
            team: team.copied().filter(|team| team.is_valid()).unwrap_or_default(),
            layers: layers.copied().unwrap_or_default(),
            is_neutral,
        };
    }
    pinner.pin(&mut noise);
    pending.0.push(noise);
}
