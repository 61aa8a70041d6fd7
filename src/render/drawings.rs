//! Manages *drawings*: the entities that the plugin spawns, such as a ghost or the quad of a shade.
//!
//! A system says in each frame which drawings it wants, through [`Drawings`]. The game may despawn,
//! clone or save any entity, so a lost drawing is spawned again, and a stray copy is despawned.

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

/// Marks a drawing that this app's plugin owns. This component is neither saved nor cloned.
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

/// The drawings of one system: one for each `Owner`, with some state `T`.
///
/// A drawing is no child of its owner, which keeps the user's hierarchy as they made it. Bevy has already
/// propagated transforms and visibility when this runs, so the propagated values are written too.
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
    /// Despawns the drawings that are not wanted, and forgets the drawings that the game despawned.
    ///
    /// Call this before [`Self::show`]. A drawing that was only just spawned would look despawned.
    pub fn retain(&mut self, mut is_wanted: impl FnMut(Owner, &T) -> bool) {
        self.by_owner.retain(|&owner, (drawing, state)| {
            let stays = is_wanted(owner, state) && self.drawings.contains(*drawing);
            if !stays {
                self.commands.entity(*drawing).try_despawn();
            }
            stays
        });
    }

    /// Despawns the drawings that are not wanted. Unlike [`Self::retain`], this may follow [`Self::show`].
    pub fn despawn_unless(&mut self, is_wanted: impl Fn(Owner) -> bool) {
        for (_, (drawing, _)) in self.by_owner.extract_if(|&owner, _| !is_wanted(owner)) {
            self.commands.entity(drawing).try_despawn();
        }
    }

    pub fn entity_of(&self, owner: Owner) -> Option<Entity> {
        self.by_owner.get(&owner).map(|&(drawing, _)| drawing)
    }

    /// Inserts a bundle on an owner's drawing, if it has one.
    pub fn add_to(&mut self, owner: Owner, bundle: impl Bundle) {
        if let Some(drawing) = self.entity_of(owner) {
            self.commands.entity(drawing).try_insert(bundle);
        }
    }

    /// Despawns an owner's drawing, if it has one whose state `is_unwanted`.
    pub fn despawn_if(&mut self, owner: Owner, is_unwanted: impl FnOnce(&T) -> bool) {
        if let Some(&(drawing, ref state)) = self.by_owner.get(&owner)
            && is_unwanted(state)
        {
            self.by_owner.remove(&owner);
            self.commands.entity(drawing).try_despawn();
        }
    }

    /// Forgets the drawings that the game despawned, and adds their owners to the list.
    pub fn forget_despawned(&mut self, owners: &mut Vec<Owner>) {
        if self.despawns.is_changed() {
            let gone =
                self.by_owner.extract_if(|_, (drawing, _)| !self.drawings.contains(*drawing));
            owners.extend(gone.map(|(owner, _)| owner));
        }
    }

    /// Puts an owner's drawing in place, and returns its state.
    ///
    /// If the owner has no drawing yet, `make` returns the components and the state of a new one.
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

        let (visibility, inherited) = if is_drawn {
            (Visibility::Visible, InheritedVisibility::VISIBLE)
        } else {
            (Visibility::Hidden, InheritedVisibility::HIDDEN)
        };

        if let Ok((old_transform, old_visibility, old_layers, old_audience, mesh)) =
            self.drawings.get_mut(*drawing)
        {
            // Bevy sorts a mesh by z only when it changes, and overlooks one whose upload had to wait.
            let has_budget =
                self.upload_budget.as_ref().is_some_and(|budget| budget.max_bytes.is_some());
            if let Some(mut mesh) = mesh
                && (has_budget || *old_transform != transform)
            {
                mesh.set_changed();
            }

            let is_in_place = *old_transform == transform
                && *old_visibility == visibility
                && old_layers == Some(&layers)
                && old_audience == Some((&audience, &DrawnOn(space)));
            if is_in_place {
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

/// The other components by which those old drawings are known.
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
