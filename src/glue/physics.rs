//! Keeps a `ColliderObstacle` on each collider that blocks sight. This part is the same in 2D and in 3D.

use std::marker::PhantomData;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use crate::{
    changes::{Changes, Rereads, watch_removal},
    obstacles::{ColliderObstacle, Geometry},
    schedule::{SightStep, SightSystems, Stage, clock::Clock},
    space::{SightPlane, Spaces},
    support::warnings::{Warnings, describe},
};

/// How many subdivisions a round collider gets when it is scaled unevenly. This is the number that avian itself uses.
pub(super) const SCALING_DETAIL: u32 = 10;

/// The list of edited colliders keeps room for this many between updates, and gives back what a whole level took.
const KEPT_CAPACITY: usize = 1024;

/// The components of one physics crate, and how to read them.
pub(super) trait Physics: Send + Sync + 'static {
    type Collider: Component;
    type Layers: Component + Default;
    type ColliderOf: Component;
    type Sensor: Component;
    type ColliderDisabled: Component;

    /// The plane that sight must work in for these colliders.
    const PLANE: SightPlane;

    /// Returns a bit for each collision layer that a collider is a member of.
    fn memberships(layers: &Self::Layers) -> u32;

    /// Returns the rigid body that a collider belongs to.
    fn body(collider_of: &Self::ColliderOf) -> Entity;

    /// Returns a way to cut a collider into the pieces of an obstacle, at any scale.
    fn geometry(collider: &Self::Collider) -> Geometry;
}

/// The collision layers that block.
#[derive(Resource)]
struct BlockingLayers<P: Physics> {
    mask: u32,
    physics: PhantomData<P>,
}

impl<P: Physics> BlockingLayers<P> {
    /// Whether a collider with these layers blocks. One with no layers has the default ones.
    fn include(&self, layers: Option<&P::Layers>) -> bool {
        P::memberships(layers.unwrap_or(&default())) & self.mask != 0
    }
}

/// Makes the colliders on `layers` block. `last_step` is the set in which physics ends, and sight runs after it.
pub(super) fn plugin<P: Physics>(app: &mut App, layers: u32, last_step: impl SystemSet) {
    watch_removal::<(P::Collider, P::Layers, P::ColliderOf, P::Sensor, P::ColliderDisabled)>(app);
    app.insert_resource(BlockingLayers::<P> { mask: layers, physics: PhantomData });
    app.add_systems(SightStep, mark_colliders::<P>.in_set(Stage::Tilemap).ambiguous_with_all());
    if let Some(schedule) = app.world().resource::<Clock>().schedule {
        app.configure_sets(schedule, SightSystems::Simulate.after(last_step));
    }
}

/// Whether a collider has the wanted scale already, apart from signs.
///
/// Physics scales a collider only in its next step, and sight cannot wait for that.
pub(super) fn is_same_scale(present: Vec3, wanted: Vec3) -> bool {
    present.abs().abs_diff_eq(wanted.abs(), 1e-5 * wanted.abs().max_element())
}

/// Adds, replaces or removes the `ColliderObstacle` of each collider that has changed.
fn mark_colliders<P: Physics>(
    changes: Changes<
        (P::Collider, P::Layers, P::ColliderOf, P::Sensor, P::ColliderDisabled, ChildOf),
        With<P::Collider>,
    >,
    colliders: Query<
        (&P::Collider, Option<&P::Layers>, Option<&P::ColliderOf>, Option<&ChildOf>),
        (Without<P::Sensor>, Without<P::ColliderDisabled>, Allow<Disabled>),
    >,
    marked: Query<(), (With<ColliderObstacle>, Allow<Disabled>)>,
    blocking_layers: Res<BlockingLayers<P>>,
    spaces: Res<Spaces>,
    mut rereads: ResMut<Rereads>,
    mut edited: Local<Vec<Entity>>,
    mut warnings: Warnings,
    mut commands: Commands,
) {
    edited.extend(rereads.iter());
    changes.list(&mut edited);

    for entity in edited.drain(..) {
        let blocker =
            colliders.get(entity).ok().filter(|&(_, layers, ..)| blocking_layers.include(layers));
        let Some((collider, _, collider_of, parent)) = blocker else {
            if marked.contains(entity) {
                commands.entity(entity).remove::<ColliderObstacle>();
                rereads.push(entity);
            }
            continue;
        };

        if spaces.plane != P::PLANE {
            let fault = describe("a collider for another plane than that of sight", spaces.plane);
            let advice = format!(
                "it blocks nothing. Use `SightlinePlugin::with_plane(SightPlane::{:?})`",
                P::PLANE
            );
            warnings.report_for_group(None, entity, fault, &advice);
            continue;
        }

        // A collider with no rigid body is a part of its parent.
        let body = collider_of.map(P::body).or(parent.map(ChildOf::parent));
        commands.entity(entity).insert(ColliderObstacle { geometry: P::geometry(collider), body });
    }
    edited.shrink_to(KEPT_CAPACITY);
}
