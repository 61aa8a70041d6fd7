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

/// A memory, one part of its model, and one joint of that part's skin.
type Piece = (MemoryId, usize, Option<usize>);

pub(in crate::render) fn has_ghost_models(
    last_seen: Res<LastSeen>,
    materials: Option<Res<Assets<StandardMaterial>>>,
    mut has_had_any: Local<bool>,
) -> bool {
    *has_had_any =
        *has_had_any || last_seen.memories.awake.values().any(|memory| memory.model.is_some());
    *has_had_any && materials.is_some()
}

pub(in crate::render) fn draw_ghost_models(
    (last_seen, onlookers, maps): (Res<LastSeen>, Res<Onlookers>, DrawnMaps),
    (mut meshes, mut materials): (ResMut<Assets<Mesh>>, ResMut<Assets<StandardMaterial>>),
    mut drawings: Drawings<Arc<Model>, Piece>,
) {
    let memories = &last_seen.memories.awake;
    drawings.retain(|(id @ (team, _), ..), drawn| {
        let model = memories.get(&id).and_then(|memory| memory.model.as_ref());
        onlookers.teams.contains(team) && model.is_some_and(|model| Arc::ptr_eq(model, drawn))
    });
    for (&id @ (team, _), memory) in
        memories.iter().filter(|((team, _), _)| onlookers.teams.contains(*team))
    {
        let Some(model) = &memory.model else { continue };
        let place = Affine3A::from_translation(SightPlane::XZ.lift(memory.position));
        let is_drawn = is_ground_shown(memory, &maps);
        let mut material = None;
        for (index, part) in model.parts.iter().enumerate() {
            let appearance = |transform: Affine3A| Appearance {
                transform: GlobalTransform::from(place * transform).compute_transform(),
                is_drawn,
                layers: part.layers.clone(),
                audience: Audience::Team(team),
                space: maps.spaces.find(&memory.space),
            };
            let mut joints = Vec::new();
            for (joint, &transform) in part.skin.iter().flat_map(|(_, joints)| joints).enumerate() {
                drawings
                    .show((id, index, Some(joint)), appearance(transform), || ((), model.clone()));
                joints.extend(drawings.entity_of((id, index, Some(joint))));
            }
            let is_new = drawings.entity_of((id, index, None)).is_none();
            drawings.show((id, index, None), appearance(part.transform), || {
                let material =
                    material.get_or_insert_with(|| materials.add(material_of(model.color))).clone();
                (
                    (
                        Mesh3d(still_mesh(part, &mut meshes)),
                        MeshMaterial3d(material),
                        NotShadowCaster,
                    ),
                    model.clone(),
                )
            });
            if is_new && let Some((inverse_bindposes, _)) = part.skin.clone() {
                drawings.add_to(
                    (id, index, None),
                    (SkinnedMesh { inverse_bindposes, joints }, NoFrustumCulling),
                );
            }
        }
    }
}

/// It glows a little, so that it shows in the dark.
fn material_of(color: Color) -> StandardMaterial {
    StandardMaterial {
        base_color: color,
        emissive: color.to_linear() * 0.3,
        alpha_mode: AlphaMode::Blend,
        ..default()
    }
}

/// Bevy cannot draw a mesh that has morph targets but no weights, so such a one is copied without them.
fn still_mesh(part: &ModelPart, meshes: &mut Assets<Mesh>) -> Handle<Mesh> {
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
