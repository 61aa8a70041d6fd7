//! Entities that the plugin spawns to draw something for one of the user's.

use std::hash::Hash;

use bevy::{
    camera::visibility::RenderLayers,
    ecs::{lifecycle::HookContext, system::SystemParam, world::DeferredWorld},
    platform::collections::HashMap,
    prelude::*,
    render::render_asset::RenderAssetBytesPerFrame,
};

use super::audience::Audience;
use crate::space::SpaceId;

/// Marks the entities that the plugin spawns for ghosts, cones, light, masks and overlays.
///
/// The plugin makes them again from what it remembers, so a saved world does not need them. Leave
/// them out of it, or save this component with them: a copy that has it is despawned after loading.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct SightDrawing;

/// On a drawing that this app's plugin owns. It is neither saved nor cloned.
#[derive(Component)]
#[component(on_remove = note_despawn)]
pub(crate) struct Drawing;

/// Changes whenever a drawing is despawned.
#[derive(Resource, Default)]
struct Despawns;

fn note_despawn(mut world: DeferredWorld, _: HookContext) {
    if let Some(mut despawns) = world.get_resource_mut::<Despawns>() {
        despawns.set_changed();
    }
}

pub(super) fn plugin(app: &mut App) {
    // Saving a world must find it, also where Bevy registers nothing by itself.
    app.init_resource::<Despawns>().register_type::<SightDrawing>();
}

/// Where a drawing is, and who sees it.
pub(crate) struct Appearance {
    pub transform: Transform,
    pub is_drawn: bool,
    pub layers: RenderLayers,
    pub audience: Audience,
    pub space: Option<SpaceId>,
}

/// The space whose ground a drawing lies on, if any.
#[derive(Component, Clone, Copy, PartialEq)]
pub(crate) struct DrawnOn(pub Option<SpaceId>);

/// One drawing for each owner, with some state `T`.
///
/// A drawing is no child of its owner, which keeps the user's hierarchy as they made it. Transforms
/// and visibility have been propagated by now, so it gets the results too.
#[derive(SystemParam)]
pub(crate) struct Drawings<'w, 's, T: Send + 'static, Owner: Send + 'static = Entity> {
    by_owner: Local<'s, HashMap<Owner, (Entity, T)>>,
    drawings: Query<'w, 's, DrawingParts, With<Drawing>>,
    despawns: Res<'w, Despawns>,
    upload_budget: Option<Res<'w, RenderAssetBytesPerFrame>>,
    commands: Commands<'w, 's>,
}

type DrawingParts = (
    &'static Transform,
    &'static Visibility,
    Option<&'static RenderLayers>,
    Option<(&'static Audience, &'static DrawnOn)>,
    Option<&'static mut Mesh2d>,
);

impl<T: Send, Owner: Copy + Eq + Hash + Send> Drawings<'_, '_, T, Owner> {
    /// Despawns the drawings that are not wanted, and forgets those that others despawned.
    pub fn retain(&mut self, mut is_wanted: impl FnMut(Owner, &T) -> bool) {
        self.by_owner.retain(|&owner, (drawing, state)| {
            let stays = is_wanted(owner, state) && self.drawings.contains(*drawing);
            if !stays {
                self.commands.entity(*drawing).try_despawn();
            }
            stays
        });
    }

    /// Unlike [`Self::retain`], it may follow a call that has just spawned one.
    pub fn despawn_unless(&mut self, is_wanted: impl Fn(Owner) -> bool) {
        for (_, (drawing, _)) in self.by_owner.extract_if(|&owner, _| !is_wanted(owner)) {
            self.commands.entity(drawing).try_despawn();
        }
    }

    pub fn entity_of(&self, owner: Owner) -> Option<Entity> {
        self.by_owner.get(&owner).map(|&(drawing, _)| drawing)
    }

    pub fn add_to(&mut self, owner: Owner, bundle: impl Bundle) {
        if let Some(drawing) = self.entity_of(owner) {
            self.commands.entity(drawing).try_insert(bundle);
        }
    }

    pub fn despawn_if(&mut self, owner: Owner, is_unwanted: impl FnOnce(&T) -> bool) {
        if let Some(&(drawing, _)) = self.by_owner.get(&owner).filter(|entry| is_unwanted(&entry.1))
        {
            self.by_owner.remove(&owner);
            self.commands.entity(drawing).try_despawn();
        }
    }

    /// Forgets the drawings that others despawned, and lists their owners.
    pub fn forget_despawned(&mut self, owners: &mut Vec<Owner>) {
        if self.despawns.is_changed() {
            let gone =
                self.by_owner.extract_if(|_, (drawing, _)| !self.drawings.contains(*drawing));
            owners.extend(gone.map(|(owner, _)| owner));
        }
    }

    /// Puts an owner's drawing in place, making it if need be, and gives its state.
    pub fn show<B: Bundle>(
        &mut self,
        owner: Owner,
        Appearance { transform, is_drawn, layers, audience, space }: Appearance,
        make: impl FnOnce() -> (B, T),
    ) -> &mut T {
        let (drawing, state) = self.by_owner.entry(owner).or_insert_with(|| {
            let (bundle, state) = make();
            (self.commands.spawn((Drawing, SightDrawing, bundle)).id(), state)
        });

        let (visibility, inherited) = match is_drawn {
            true => (Visibility::Visible, InheritedVisibility::VISIBLE),
            false => (Visibility::Hidden, InheritedVisibility::HIDDEN),
        };

        if let Ok((old_transform, old_visibility, old_layers, old_audience, mesh)) =
            self.drawings.get_mut(*drawing)
        {
            // Bevy sorts a mesh by z only when it changes, and overlooks one whose upload had to wait.
            let has_budget =
                self.upload_budget.as_ref().is_some_and(|budget| budget.max_bytes.is_some());
            if let Some(mut mesh) = mesh.filter(|_| has_budget || *old_transform != transform) {
                mesh.set_changed();
            }
            if (old_transform, old_visibility, old_layers, old_audience)
                == (&transform, &visibility, Some(&layers), Some((&audience, &DrawnOn(space))))
            {
                return state;
            }
        }
        let placed = (
            transform,
            GlobalTransform::from(transform),
            visibility,
            inherited,
            layers,
            audience,
            DrawnOn(space),
        );
        self.commands.entity(*drawing).try_insert(placed);
        state
    }
}

/// The z scale of the drawings in worlds that were saved before there was a [`SightDrawing`].
const UNMARKED_SCALE: f32 = 1.000_731_3;

/// What else all of those drawings have.
type MayBeUnmarked =
    (Added<Visibility>, With<RenderLayers>, Or<(With<Sprite>, With<Mesh2d>)>, Without<ChildOf>);

/// Despawns the copies of drawings that came with a saved world, or were cloned.
pub(super) fn despawn_orphans(
    marked: Query<Entity, (With<SightDrawing>, Without<Drawing>)>,
    unmarked: Query<(Entity, &Transform, &Visibility), (MayBeUnmarked, Without<Drawing>)>,
    mut commands: Commands,
) {
    for orphan in &marked {
        commands.entity(orphan).try_despawn();
    }
    for (orphan, transform, visibility) in &unmarked {
        if transform.scale.z == UNMARKED_SCALE && visibility != Visibility::Inherited {
            commands.entity(orphan).try_despawn();
        }
    }
}
