//! Drawings that darken, tint or cover what is under them: fog, light and masks.
//!
//! Blending cannot multiply by one colour and add another in one go. So a shade is a drawing that
//! multiplies, and if need be a second one just above it that adds.

mod material;
mod patches;

use std::hash::Hash;

use bevy::{
    camera::visibility::{NoFrustumCulling, RenderLayers},
    ecs::system::SystemParam,
    platform::collections::HashSet,
    prelude::*,
};

pub(super) use material::{Area, FillUniform, FogUniform, ShadeMaterial};
pub(super) use patches::{PatchedTexture, TextureWrites};

use material::Pass;

use super::{
    audience::Audience,
    drawings::{Appearance, Drawings, flat_mesh},
};
use crate::space::SpaceId;

/// The start of every shader of a shade.
pub(super) const SHADE_WGSL: &str = include_str!("shade.wgsl");

#[derive(Clone)]
pub(super) struct Shade {
    pub material: ShadeMaterial,
    /// Its shader may add colour or take saturation away.
    pub needs_second_pass: bool,
    pub layers: RenderLayers,
    pub audience: Audience,
    pub space: Option<SpaceId>,
}

/// The shades that one system draws, each known by a key.
#[derive(SystemParam)]
pub(super) struct Shades<'w, 's, Key: Send + 'static> {
    drawings: Drawings<'w, 's, Handle<ShadeMaterial>, (Key, Pass)>,
    materials: ResMut<'w, Assets<ShadeMaterial>>,
    meshes: ResMut<'w, Assets<Mesh>>,
    pub images: ResMut<'w, Assets<Image>>,
    /// A unit square, and what stands in for a texture that a shade does not have.
    shared: Local<'s, Option<(Handle<Mesh>, Handle<Image>)>>,
}

impl<Key: Copy + Eq + Hash + Send> Shades<'_, '_, Key> {
    /// Draws these, and no others.
    pub fn draw(&mut self, shades: Vec<(Key, Shade)>) {
        let mut passes = Vec::new();
        for (key, shade) in shades {
            passes.extend(shade.needs_second_pass.then(|| ((key, Pass::Add), shade.clone())));
            passes.push(((key, Pass::Multiply), shade));
        }
        let wanted: HashSet<_> = passes.iter().map(|pass| pass.0).collect();
        self.drawings.retain(|key, _| wanted.contains(&key));

        for ((key, pass), Shade { mut material, layers, audience, space, .. }) in passes {
            let (square, blank) = self.shared.get_or_insert_with(|| {
                let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::ZERO, Vec2::ONE, Vec2::Y];
                let square = self.meshes.add(flat_mesh(&corners.map(|corner| (corner, 1.0))));
                (square, self.images.add(patches::blank_image::<4>(UVec2::ONE)))
            });
            material.tiles.get_or_insert_with(|| blank.clone());
            material.beams.get_or_insert_with(|| blank.clone());
            material.pass = pass;

            let z = if pass == Pass::Add { material.area.z.next_up() } else { material.area.z };
            let transform = Transform::from_xyz(0.0, 0.0, z);
            let appearance = Appearance { transform, is_drawn: true, layers, audience, space };
            let handle = self.drawings.show((key, pass), appearance, || {
                let handle = self.materials.reserve_handle();
                ((Mesh2d(square.clone()), MeshMaterial2d(handle.clone()), NoFrustumCulling), handle)
            });
            if self.materials.get(&*handle) != Some(&material) {
                _ = self.materials.insert(&*handle, material);
            }
        }
    }
}

/// Adds one of the crate's shaders, made of some parts after [`SHADE_WGSL`].
pub(super) fn add_shader(app: &mut App, handle: &Handle<Shader>, name: &str, parts: &[&str]) {
    if let Some(mut shaders) = app.world_mut().get_resource_mut::<Assets<Shader>>() {
        let source = SHADE_WGSL.to_owned() + &parts.concat();
        _ = shaders
            .insert(handle, Shader::from_wgsl(source, format!("bevy_sightline/{name}.wgsl")));
    }
}

pub(super) fn plugin(app: &mut App) {
    material::plugin(app);
    patches::plugin(app);
}
