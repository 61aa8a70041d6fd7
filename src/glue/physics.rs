//! Keeps a `ColliderObstacle` on each collider that blocks. It is the same in 2D and in 3D.

use std::marker::PhantomData;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use crate::{
    changes::{Changes, Rereads, watch_removal},
    obstacles::{ColliderObstacle, Geometry},
    schedule::{SightStep, SightSystems, Stage, clock::Clock},
    space::{SightPlane, Spaces},
    support::warnings::{Warnings, describe},
};

/// The names that one physics crate has for things.
pub(super) trait Physics: Send + Sync + 'static {
    type Collider: Component;
    type Layers: Component + Default;
    type ColliderOf: Component;
    type Sensor: Component;
    type ColliderDisabled: Component;

    const PLANE: SightPlane;

    fn memberships(layers: &Self::Layers) -> u32;

    fn body(collider_of: &Self::ColliderOf) -> Entity;

    fn geometry(collider: &Self::Collider) -> Geometry;
}

/// The collision layers that block.
#[derive(Resource)]
struct Blocking<P: Physics>(u32, PhantomData<P>);

/// `last_step` is the set in which physics ends.
pub(super) fn plugin<P: Physics>(app: &mut App, layers: u32, last_step: impl SystemSet) {
    watch_removal::<(P::Collider, P::Layers, P::ColliderOf, P::Sensor, P::ColliderDisabled)>(app);
    app.insert_resource(Blocking::<P>(layers, PhantomData));
    app.add_systems(SightStep, mark_colliders::<P>.in_set(Stage::Tilemap).ambiguous_with_all());
    if let Some(schedule) = app.world().resource::<Clock>().schedule {
        app.configure_sets(schedule, SightSystems::Simulate.after(last_step));
    }
}

/// Whether a collider has a scale already. Physics scales it only in its next step, and sight cannot wait for that.
pub(super) fn is_same_scale(present: Vec3, wanted: Vec3) -> bool {
    present.abs().abs_diff_eq(wanted.abs(), 1e-5 * wanted.abs().max_element())
}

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
    (blocking, spaces): (Res<Blocking<P>>, Res<Spaces>),
    mut rereads: ResMut<Rereads>,
    mut edited: Local<Vec<Entity>>,
    mut warnings: Warnings,
    mut commands: Commands,
) {
    edited.extend(rereads.iter());
    changes.list(&mut edited);
    for entity in edited.drain(..) {
        let collider = colliders.get(entity).ok().filter(|(_, layers, ..)| {
            P::memberships(layers.unwrap_or(&default())) & blocking.0 != 0
        });
        let Some((collider, _, collider_of, parent)) = collider else {
            if marked.contains(entity) {
                commands.entity(entity).remove::<ColliderObstacle>();
                rereads.push(entity);
            }
            continue;
        };
        if spaces.plane != P::PLANE {
            let fault = describe("a collider for another plane than that of sight", spaces.plane);
            let so = format!(
                "it blocks nothing. Use `SightlinePlugin::with_plane(SightPlane::{:?})`",
                P::PLANE
            );
            warnings.report_for_group(None, entity, fault, &so);
            continue;
        }
        // A collider with no rigid body is a part of its parent.
        let body = collider_of.map(P::body).or(parent.map(ChildOf::parent));
        commands.entity(entity).insert(ColliderObstacle { geometry: P::geometry(collider), body });
    }
    edited.shrink_to(1024);
}
