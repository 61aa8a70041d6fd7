//! The shape that a target had in a 3D game when it was last seen.

use std::sync::Arc;

use bevy::{
    camera::visibility::RenderLayers,
    ecs::{
        archetype::Archetype,
        component::{ComponentId, Components},
        query::QueryData,
    },
    math::Affine3A,
    mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    prelude::*,
};

use super::memory::flat_transform;
use crate::knowledge::{LastSeen, Remembered};

/// Draws a still copy of this target where the team on screen last saw it, for as long as it remembers that. It is
/// the [`Ghost`](crate::Ghost) of a 3D game.
///
/// The copy has the meshes of the entity and of its descendants, such as those of a glTF scene, in the pose
/// that they had.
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
    /// The colour of the whole copy. The default is a pale, half-transparent blue.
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

/// The meshes of a target in the pose that they had. The transforms are world transforms, moved so that the target
/// stands at x = 0 and z = 0.
#[derive(Debug)]
pub(crate) struct Model {
    pub color: Color,
    pub parts: Vec<ModelPart>,
}

/// One mesh of a [`Model`].
#[derive(Debug)]
pub(crate) struct ModelPart {
    pub mesh: Handle<Mesh>,
    pub transform: Affine3A,
    pub layers: RenderLayers,
    /// For a skinned mesh, its bind poses and the transform of each joint.
    pub skin: Option<(Handle<SkinnedMeshInverseBindposes>, Vec<Affine3A>)>,
    pub has_morph_targets: bool,
}

/// What a model reads of a target or of one of its descendants.
#[derive(QueryData)]
pub(super) struct Node {
    transform: &'static GlobalTransform,
    visibility: Option<&'static Visibility>,
    children: Option<&'static Children>,
    mesh: Option<&'static Mesh3d>,
    skin: Option<&'static SkinnedMesh>,
    layers: Option<&'static RenderLayers>,
    archetype: &'static Archetype,
}

/// Gives each new memory the model of its target.
pub(super) fn take_models(
    mut last_seen: ResMut<LastSeen>,
    targets: Query<(&GhostModel, &GlobalTransform)>,
    nodes: Query<Node>,
    registry: Res<AppTypeRegistry>,
    components: &Components,
) {
    for memory in last_seen.bypass_change_detection().memories.awake.values_mut() {
        if memory.model.is_some() {
            continue;
        }
        let Ok((&GhostModel { color }, root)) = targets.get(memory.target) else { continue };
        let morph_weights = morph_weights_id(&registry, components);
        let to_model = world_to_model(root, memory.pose);
        let parts = parts_of(memory.target, to_model, &nodes, morph_weights);
        memory.model = Some(Arc::new(Model { color, parts }));
    }
}

/// Returns what takes a target from where it is now to x = 0 and z = 0, at the height and with the rotation that it was
/// seen with. After a load it may have been out of sight for long, and its ghost must not tell what it has done since.
fn world_to_model(now: &GlobalTransform, seen: Transform) -> Affine3A {
    let now = flat_transform(now.affine());
    // Earlier releases saved the height split over y and z, as if the target were a sprite.
    let height = seen.translation.y + seen.translation.z;
    let turn_back = seen.rotation * now.rotation.inverse();
    Affine3A::from_rotation_translation(turn_back, Vec3::Y * height)
        * Affine3A::from_translation(-now.translation)
}

/// Finds `MeshMorphWeights` by name, since the type is behind a feature of Bevy that a game need not have.
fn morph_weights_id(registry: &AppTypeRegistry, components: &Components) -> Option<ComponentId> {
    let type_id = registry.read().get_with_short_type_path("MeshMorphWeights")?.type_id();
    components.get_id(type_id)
}

/// Collects the meshes of a target and of its descendants, except the hidden ones.
fn parts_of(
    target: Entity,
    to_model: Affine3A,
    nodes: &Query<Node>,
    morph_weights: Option<ComponentId>,
) -> Vec<ModelPart> {
    let transform_of = |entity| {
        nodes.get(entity).map_or(Affine3A::IDENTITY, |node| to_model * node.transform.affine())
    };

    let mut parts = Vec::new();
    let mut unvisited = vec![target];
    while let Some(entity) = unvisited.pop() {
        let Ok(node) = nodes.get(entity) else { continue };
        if node.visibility == Some(&Visibility::Hidden) {
            continue;
        }
        unvisited.extend(node.children.into_iter().flatten());

        let Some(mesh) = node.mesh else { continue };
        let skin = node.skin.map(|skin| {
            let joints = skin.joints.iter().copied().map(transform_of).collect();
            (skin.inverse_bindposes.clone(), joints)
        });
        parts.push(ModelPart {
            mesh: mesh.0.clone(),
            transform: transform_of(entity),
            layers: node.layers.cloned().unwrap_or_default(),
            skin,
            has_morph_targets: morph_weights.is_some_and(|id| node.archetype.contains(id)),
        });
    }
    parts
}
