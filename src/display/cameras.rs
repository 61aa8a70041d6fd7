//! Whom each camera shows, and which part of the world.

use bevy::{camera::visibility::RenderLayers, ecs::query::QueryData, prelude::*};

use super::{Onlooker, Onlookers, SightMask, Viewer};
use crate::{
    sight::Team,
    space::{SightPlane, Spaces},
    support::warnings::{Warnings, check, describe},
};

/// Makes a camera show one team's view: its fog, its light, the units that it sees and its ghosts.
///
/// For a split screen, put one on each camera. A camera without it shows the [`LocalTeam`](crate::LocalTeam).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{CameraTeam, Team};
/// # fn setup(mut commands: Commands, left_camera: Entity, right_camera: Entity) {
/// commands.entity(left_camera).insert(CameraTeam(Team(0)));
/// commands.entity(right_camera).insert(CameraTeam(Team(1)));
/// # }
/// ```
///
/// A tile has one colour for all cameras. So while a camera shows another team than the local one,
/// every [`FogOfWar`](crate::FogOfWar) is drawn as a [`FogOverlay`](crate::FogOverlay).
#[doc(alias = "split screen")]
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct CameraTeam(pub Team);

/// What a `DrawFog` requires, so that this part needs no knowledge of 3D.
#[derive(Component, Default)]
pub(crate) struct DrawsFogIn3d;

/// The cameras that are active in this frame.
#[derive(Resource, Default, Deref)]
pub(crate) struct Cameras(Vec<ActiveCamera>);

pub(crate) struct ActiveCamera {
    pub entity: Entity,
    pub onlooker: Onlooker,
    /// The bit that stands for its onlooker, by its place in [`Onlookers::all`].
    pub onlooker_bit: u64,
    pub layers: RenderLayers,
    pub is_3d: bool,
    /// Whether an overlay is drawn for it. In 3D that takes a `DrawFog`.
    pub draws_fog: bool,
    /// Its picture may be laid over another's.
    pub is_see_through: bool,
    /// The rays through the corners of its picture, if it has a size and looks at the plane of sight. In each
    /// point, z is the height over that plane.
    rays: Option<[[Vec3; 2]; 4]>,
}

/// How long those rays are taken to be under a perspective, which has no end.
const FURTHEST: f32 = 1e6;

impl ActiveCamera {
    /// A rectangle around what it shows between two heights. On a 2D camera, those may be equal.
    pub fn view(&self, [low, high]: [f32; 2]) -> Option<Rect> {
        let rays = self.rays?;
        let rims = (0..4)
            .flat_map(|corner| [0, 1].map(|end| [rays[corner][end], rays[(corner + 1) % 4][end]]));
        let mut view = Rect::EMPTY;
        for [from, to] in rays.into_iter().chain(rims) {
            let shares = [low, high].map(|height| (height - from.z) / (to.z - from.z));
            let [first, last] = match from.z == to.z {
                true if (low..=high).contains(&from.z) => [0.0, 1.0],
                true => continue,
                false => [shares[0].min(shares[1]), shares[0].max(shares[1])],
            };
            // The fog is drawn also where a 2D camera's range in z leaves it out.
            let [first, last] =
                if self.is_3d { [first.max(0.0), last.min(1.0)] } else { [first, last] };
            if first <= last {
                for share in [first, last] {
                    view = view.union_point(from.xy() + (to - from).xy() * share);
                }
            }
        }
        (view.min.is_finite() && view.max.is_finite()).then_some(view)
    }
}

fn rays_of(
    camera: &Camera,
    transform: &GlobalTransform,
    plane: SightPlane,
) -> Option<[[Vec3; 2]; 4]> {
    camera.physical_viewport_size()?;
    let has_no_end = plane == SightPlane::XZ && camera.clip_from_view().w_axis.w == 0.0;
    let mut rays = [[Vec3::ZERO; 2]; 4];
    for (ray, corner) in
        rays.iter_mut().zip([vec2(-1.0, -1.0), vec2(1.0, -1.0), vec2(1.0, 1.0), vec2(-1.0, 1.0)])
    {
        let near = camera.ndc_to_world(transform, corner.extend(1.0))?;
        let far = if has_no_end {
            near + (near - transform.translation()).normalize() * FURTHEST
        } else {
            camera.ndc_to_world(
                transform,
                corner.extend(if plane == SightPlane::XZ { 0.0 } else { 0.5 }),
            )?
        };
        *ray = [near, far].map(|point| plane.project(point).extend(plane.height_of(point)));
    }
    Some(rays)
}

#[derive(QueryData)]
pub(super) struct CameraInputs {
    entity: Entity,
    camera: &'static Camera,
    transform: &'static GlobalTransform,
    team: Option<&'static CameraTeam>,
    mask: Option<&'static SightMask>,
    layers: Option<&'static RenderLayers>,
    is_2d: Has<Camera2d>,
    is_3d: Has<Camera3d>,
    draws_fog: Has<DrawsFogIn3d>,
}

pub(super) fn read_cameras(
    found: Query<CameraInputs>,
    strays: Query<(Entity, &CameraTeam), Without<Camera>>,
    (viewer, spaces, clear_color): (Res<Viewer>, Res<Spaces>, Option<Res<ClearColor>>),
    (mut cameras, mut onlookers): (ResMut<Cameras>, ResMut<Onlookers>),
    mut warnings: Warnings,
) {
    for (entity, team) in &strays {
        let fault = describe("a CameraTeam, but is no camera", team.0);
        warnings.report(entity, fault, "nothing shows that team. Put it beside the `Camera2d`");
    }
    let cameras = &mut cameras.bypass_change_detection().0;
    let Onlookers { all, teams, draws_every_map } = onlookers.bypass_change_detection();
    cameras.clear();
    all.clear();
    for inputs in found.iter().filter(|inputs| inputs.camera.is_active) {
        let entity = inputs.entity;
        let team = inputs.team.and_then(|&CameraTeam(team)| {
            let team = check(team.is_valid(), "a CameraTeam past the limit of 64 teams", team);
            warnings.accept(entity, team, "it shows the local team")
        });
        let listed =
            inputs.mask.and_then(|mask| mask.observers.as_ref()).filter(|_| !viewer.is_forced);
        let onlooker = Onlooker { team: viewer.in_place_of(team), camera: listed.map(|_| entity) };
        let index = all.iter().position(|(other, _)| *other == onlooker).unwrap_or(all.len());
        if index == all.len() && index < 64 {
            all.push((onlooker, listed.cloned().unwrap_or_default()));
        }
        let is_3d = spaces.plane == SightPlane::XZ;
        let fits_plane = if is_3d { inputs.is_3d } else { inputs.is_2d };
        let backdrop = match inputs.camera.clear_color {
            ClearColorConfig::Default => clear_color.as_ref().map_or(Color::BLACK, |color| color.0),
            ClearColorConfig::Custom(color) => color,
            ClearColorConfig::None => Color::NONE,
        };
        cameras.push(ActiveCamera {
            entity,
            onlooker,
            onlooker_bit: 1_u64.unbounded_shl(index as u32),
            layers: inputs.layers.cloned().unwrap_or_default(),
            is_3d,
            draws_fog: fits_plane && (!is_3d || inputs.draws_fog),
            is_see_through: backdrop.alpha() < 1.0,
            rays: rays_of(inputs.camera, inputs.transform, spaces.plane).filter(|_| fits_plane),
        });
    }
    if all.is_empty() {
        all.push((viewer.team.into(), Vec::new()));
    }
    *teams = all.iter().map(|(onlooker, _)| onlooker.team).chain([viewer.team]).collect();
    *draws_every_map = cameras.iter().any(|camera| camera.is_3d && camera.draws_fog);
}
