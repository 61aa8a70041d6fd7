//! Entities that the plugin spawns to draw something for one of the user's.

use bevy::{
    asset::RenderAssetUsages,
    camera::visibility::RenderLayers,
    ecs::{entity::EntityHashMap, system::SystemParam},
    mesh::PrimitiveTopology,
    prelude::*,
};

#[derive(Component)]
pub(super) struct Drawing;

/// One drawing for each owner, with some state `T`.
///
/// A drawing is no child of its owner, which keeps the user's hierarchy as they made it. Transforms
/// and visibility have been propagated by now, so it gets the results too.
#[derive(SystemParam)]
pub(super) struct Drawings<'w, 's, T: Send + 'static> {
    by_owner: Local<'s, EntityHashMap<(Entity, T)>>,
    drawings: Query<'w, 's, (&'static Transform, &'static Visibility), With<Drawing>>,
    layers: Query<'w, 's, &'static RenderLayers>,
    commands: Commands<'w, 's>,
}

impl<T: Send> Drawings<'_, '_, T> {
    /// Despawns the drawings whose owner is not wanted, and forgets those that others despawned.
    pub fn retain(&mut self, mut is_wanted: impl FnMut(Entity) -> bool) {
        self.by_owner.retain(|&owner, (drawing, _)| {
            let stays = is_wanted(owner) && self.drawings.contains(*drawing);
            if !stays {
                self.commands.entity(*drawing).try_despawn();
            }
            stays
        });
    }

    /// Puts an owner's drawing in place, making it if need be, and gives its state.
    pub fn show<B: Bundle>(
        &mut self,
        owner: Entity,
        transform: Transform,
        is_drawn: bool,
        make: impl FnOnce() -> (B, T),
    ) -> &mut T {
        let (drawing, state) = self.by_owner.entry(owner).or_insert_with(|| {
            let (bundle, state) = make();
            (self.commands.spawn((Drawing, bundle)).id(), state)
        });
        let (visibility, inherited) = match is_drawn {
            true => (Visibility::Visible, InheritedVisibility::VISIBLE),
            false => (Visibility::Hidden, InheritedVisibility::HIDDEN),
        };
        let mut commands = self.commands.entity(*drawing);
        if self.drawings.get(*drawing) != Ok((&transform, &visibility)) {
            commands.try_insert((
                transform,
                GlobalTransform::from(transform),
                visibility,
                inherited,
            ));
        }
        if let Ok(layers) = self.layers.get(owner)
            && self.layers.get(*drawing) != Ok(layers)
        {
            commands.try_insert(layers.clone());
        }
        state
    }
}

/// A mesh of triangles whose corners are given in the world, each with its texture coordinates.
pub(super) fn flat_mesh(corners: impl Iterator<Item = (Vec2, Vec2)>) -> Mesh {
    let (mut positions, mut uvs): (Vec<_>, Vec<_>) =
        corners.map(|(at, uv)| (at.extend(0.0), uv)).unzip();
    // Bevy cannot allocate a mesh with no vertices.
    positions.resize(positions.len().max(3), Vec3::ZERO);
    uvs.resize(positions.len(), Vec2::ZERO);
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs)
}
