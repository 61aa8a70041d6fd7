//! Draws the model of each memory in `LastSeen` that has one.

use std::sync::Arc;

use bevy::{
    asset::RenderAssetUsages, camera::visibility::NoFrustumCulling, light::NotShadowCaster,
    math::Affine3A, mesh::skinning::SkinnedMesh, prelude::*,
};

use crate::{
    display::Onlookers,
    knowledge::{LastSeen, MemoryId, Model, ModelPart},
    render::{
        audience::Audience,
        drawings::{Appearance, Drawings},
        ghost::is_ground_shown,
        screen::DrawnMaps,
    },
    space::SightPlane,
};

/// How much of its colour a ghost gives off, so that it shows in the dark.
const GLOW: f32 = 0.3;

/// Names one of the entities that a ghost is made of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::render) struct Piece {
    memory: MemoryId,
    /// The index of a part of the memory's model.
    part: usize,
    /// The index of a joint of that part's skin, or `None` for the part's mesh.
    joint: Option<usize>,
}

/// A run condition. It stays true once there has been a model, so that the last ghost is despawned too.
pub(in crate::render) fn has_ghost_models(
    last_seen: Res<LastSeen>,
    materials: Option<Res<Assets<StandardMaterial>>>,
    mut has_had_any: Local<bool>,
) -> bool {
    if !*has_had_any {
        *has_had_any = last_seen.memories.awake.values().any(|memory| memory.model.is_some());
    }
    *has_had_any && materials.is_some()
}

pub(in crate::render) fn draw_ghost_models(
    last_seen: Res<LastSeen>,
    onlookers: Res<Onlookers>,
    maps: DrawnMaps,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut drawings: Drawings<Arc<Model>, Piece>,
) {
    let memories = &last_seen.memories.awake;
    drawings.retain(|piece, drawn| {
        let (team, _) = piece.memory;
        let model = memories.get(&piece.memory).and_then(|memory| memory.model.as_ref());
        onlookers.teams.contains(team) && model.is_some_and(|model| Arc::ptr_eq(model, drawn))
    });

    for (&id, memory) in memories {
        let (team, _) = id;
        if !onlookers.teams.contains(team) {
            continue;
        }
        let Some(model) = &memory.model else { continue };
        let world_from_model = Affine3A::from_translation(SightPlane::XZ.lift(memory.position));
        let is_drawn = is_ground_shown(memory, &maps);
        // The parts that are spawned together share one material.
        let mut material = None;

        for (index, part) in model.parts.iter().enumerate() {
            let mesh_piece = Piece { memory: id, part: index, joint: None };
            let appearance = |transform: Affine3A| Appearance {
                transform: GlobalTransform::from(world_from_model * transform).compute_transform(),
                is_drawn,
                layers: part.layers.clone(),
                audience: Audience::Team(team),
                space: maps.spaces.find(&memory.space),
            };

            let mut joints = Vec::new();
            if let Some((_, joint_transforms)) = &part.skin {
                for (joint, &transform) in joint_transforms.iter().enumerate() {
                    let piece = Piece { joint: Some(joint), ..mesh_piece };
                    drawings.show(piece, appearance(transform), || ((), model.clone()));
                    joints.extend(drawings.entity_of(piece));
                }
            }

            let is_new = drawings.entity_of(mesh_piece).is_none();
            drawings.show(mesh_piece, appearance(part.transform), || {
                let material =
                    material.get_or_insert_with(|| materials.add(material_of(model.color)));
                let mesh = Mesh3d(without_morph_targets(part, &mut meshes));
                let bundle = (mesh, MeshMaterial3d(material.clone()), NotShadowCaster);
                (bundle, model.clone())
            });
            if is_new && let Some((inverse_bindposes, _)) = &part.skin {
                let skin = SkinnedMesh { inverse_bindposes: inverse_bindposes.clone(), joints };
                drawings.add_to(mesh_piece, (skin, NoFrustumCulling));
            }
        }
    }
}

fn material_of(color: Color) -> StandardMaterial {
    StandardMaterial {
        base_color: color,
        emissive: color.to_linear() * GLOW,
        alpha_mode: AlphaMode::Blend,
        ..default()
    }
}

/// Returns the mesh of a part, or a copy of it. Bevy cannot draw a mesh that has morph targets but no weights.
fn without_morph_targets(part: &ModelPart, meshes: &mut Assets<Mesh>) -> Handle<Mesh> {
    if !part.has_morph_targets {
        return part.mesh.clone();
    }
    let copy = meshes.get(&part.mesh).and_then(|mesh| {
        let mut copy = Mesh::new(mesh.primitive_topology(), RenderAssetUsages::default());
        for (&attribute, values) in mesh.try_attributes().ok()? {
            copy.insert_attribute(attribute, values.clone());
        }
        if let Some(indices) = mesh.indices() {
            copy.insert_indices(indices.clone());
        }
        Some(copy)
    });
    copy.map(|copy| meshes.add(copy)).unwrap_or_default()
}
