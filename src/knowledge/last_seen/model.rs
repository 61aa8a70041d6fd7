//! The shape that a target had in a 3D game when it was last seen.

use std::{any::TypeId, sync::Arc};

use bevy::{
    camera::visibility::RenderLayers,
    ecs::query::QueryData,
    math::Affine3A,
    mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    prelude::*,
};

use crate::knowledge::{LastSeen, Remembered};

/// Draws a still copy of this target where the team on screen last saw it, for as long as it remembers that. It is
/// the [`Ghost`](crate::Ghost) of a 3D game.
///
/// The copy has the meshes of the entity and of its descendants, such as those of a glTF scene, in the pose that they had.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, guard: Entity) {
/// commands.entity(guard).insert((HideWhenUnseen, GhostModel::default()));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Remembered)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct GhostModel {
    /// The colour of all of it. The default is a pale, half-transparent blue.
    pub color: Color,
}

impl Default for GhostModel {
    fn default() -> Self {
        Self::new(Color::srgba(0.7, 0.8, 1.0, 0.4))
    }
}

impl GhostModel {
    /// A copy in this colour.
    pub fn new(color: impl Into<Color>) -> Self {
        Self { color: color.into() }
    }
}

/// Its transforms are those in the world, less the x and the z of the target.
pub(crate) struct Model {
    pub color: Color,
    pub parts: Vec<ModelPart>,
}

pub(crate) struct ModelPart {
    pub mesh: Handle<Mesh>,
    pub transform: Affine3A,
    pub layers: RenderLayers,
    /// With the transform of each joint.
    pub skin: Option<(Handle<SkinnedMeshInverseBindposes>, Vec<Affine3A>)>,
    pub has_morph_targets: bool,
}

#[derive(QueryData)]
pub(super) struct Node {
    transform: &'static GlobalTransform,
    visibility: Option<&'static Visibility>,
    children: Option<&'static Children>,
    mesh: Option<&'static Mesh3d>,
    skin: Option<&'static SkinnedMesh>,
    layers: Option<&'static RenderLayers>,
    archetype: &'static bevy::ecs::archetype::Archetype,
}

/// Gives each new memory the model of its target.
pub(super) fn take_models(
    mut last_seen: ResMut<LastSeen>,
    targets: Query<(&GhostModel, &GlobalTransform)>,
    nodes: Query<Node>,
    (registry, components): (Res<AppTypeRegistry>, &bevy::ecs::component::Components),
) {
    // The type is behind a feature of Bevy that a game need not have.
    let morph_weights = || -> Option<TypeId> {
        Some(registry.read().get_with_short_type_path("MeshMorphWeights")?.type_id())
    };
    let memories = last_seen.bypass_change_detection().memories.awake.values_mut();
    for memory in memories.filter(|memory| memory.model.is_none()) {
        let Ok((&GhostModel { color }, root)) = targets.get(memory.target) else { continue };
        let morph_weights = morph_weights().and_then(|id| components.get_id(id));
        let to_origin = Affine3A::from_translation(-root.translation().with_y(0.0));
        let transform_of = |entity| {
            nodes.get(entity).map_or(Affine3A::IDENTITY, |node| to_origin * node.transform.affine())
        };
        let mut parts = Vec::new();
        let mut unvisited = vec![memory.target];
        while let Some(entity) = unvisited.pop() {
            let Ok(node) = nodes.get(entity) else { continue };
            if node.visibility == Some(&Visibility::Hidden) {
                continue;
            }
            unvisited.extend(node.children.into_iter().flatten());
            parts.extend(node.mesh.map(|mesh| ModelPart {
                mesh: mesh.0.clone(),
                transform: transform_of(entity),
                layers: node.layers.cloned().unwrap_or_default(),
                skin: node.skin.map(|skin| {
                    (
                        skin.inverse_bindposes.clone(),
                        skin.joints.iter().copied().map(transform_of).collect(),
                    )
                }),
                has_morph_targets: morph_weights.is_some_and(|id| node.archetype.contains(id)),
            }));
        }
        memory.model = Some(Arc::new(Model { color, parts }));
    }
}
