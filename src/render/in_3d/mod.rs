//! Fog, masks, cones and ghosts on the meshes of a 3D game.
//!
//! In 3D a shade is no entity. `queue` lists the shades of each camera, and `pass` draws them in the
//! render world, where the depth buffer says which ground each pixel shows. Transparent meshes are not in
//! the depth buffer, so `extension` has a material for them. `ghosts` draws the models of what was last seen.

mod extension;
mod ghosts;
mod pass;
mod queue;

use bevy::{
    camera::visibility::{CascadesVisibleEntities, CubemapVisibleEntities, VisibleMeshEntities},
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    light::SimulationLightSystems,
    prelude::*,
};

use super::{HiddenEntities, Withholding};
use crate::display::{Cameras, DrawsFog, DrawsFogIn3d, Onlookers};

pub use extension::{FogExtension, FoggedMaterial};

pub(super) use ghosts::{draw_ghost_models, has_ghost_models};
pub(super) use queue::{ShadeQueue, begin_frame};

/// Makes a 3D camera draw the fog on every opaque mesh, whatever its material.
///
/// It works on every map, with no further component. For other colours, a fade or a style, give a map a
/// [`FogOfWar`](crate::FogOfWar) or a [`FogOverlay`](crate::FogOverlay). For a crisp line of sight, add a [`SightMask`](crate::SightMask)
/// with a half-transparent colour. Water and glass need a [`FoggedMaterial`].
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands) {
/// commands.spawn((Camera3d::default(), DrawFog));
/// # }
/// ```
///
/// The plugin must work in [`SightPlane::XZ`](crate::SightPlane::XZ). On WebGL2 the camera loses its MSAA, with a warning.
#[doc(alias = "3D fog of war")]
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(DrawsFogIn3d, DrawsFog)]
#[component(on_remove = remove_required)]
#[type_path = "bevy_sightline"]
pub struct DrawFog;

fn remove_required(mut world: DeferredWorld, context: HookContext) {
    world.commands().entity(context.entity).try_remove::<(DrawsFogIn3d, DrawsFog)>();
}

/// Keeps the shadows of hidden entities off a split screen.
///
/// A sun has shadows for each camera. Those of a lamp are shared, so what any camera must not show casts none.
fn withhold_shadows(
    cameras: Res<Cameras>,
    onlookers: Res<Onlookers>,
    hidden: Res<HiddenEntities>,
    mut suns: Query<&mut CascadesVisibleEntities>,
    mut point_lights: Query<&mut CubemapVisibleEntities>,
    mut spot_lights: Query<&mut VisibleMeshEntities>,
) {
    if onlookers.all.len() == 1 {
        return;
    }

    for mut sun in &mut suns {
        for camera in cameras.iter() {
            for casters in sun.entities.get_mut(&camera.entity).into_iter().flatten() {
                casters.entities.retain(|&caster| hidden.is_shown_by(caster, camera));
            }
        }
    }

    let keep_shared = |casters: &mut VisibleMeshEntities| {
        casters.entities.retain(|&caster| !hidden.is_partly_hidden(caster))
    };
    for mut faces in &mut point_lights {
        faces.iter_mut().for_each(keep_shared);
    }
    for mut casters in &mut spot_lights {
        keep_shared(&mut casters);
    }
}

pub(super) fn plugin(app: &mut App) {
    queue::plugin(app);
    pass::plugin(app);
    extension::plugin(app);
    app.configure_sets(PostUpdate, Withholding.after(SimulationLightSystems::CheckLightVisibility))
        .add_systems(PostUpdate, withhold_shadows.in_set(Withholding).ambiguous_with_all());
}
