//! Reads whose view each camera shows, and which part of the world is in its picture.

use bevy::{camera::visibility::RenderLayers, ecs::query::QueryData, prelude::*};

use super::{Onlooker, Onlookers, SightMask, Viewer, frustum::Frustum};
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

/// Marks a camera with `DrawFog`. That component requires this one, so this module needs no `3d` feature.
#[derive(Component, Default)]
pub(crate) struct DrawsFogIn3d;

/// The cameras that are active in this frame.
#[derive(Resource, Default, Deref)]
pub(crate) struct Cameras(Vec<ActiveCamera>);

/// What the drawing systems need to know about one camera.
pub(crate) struct ActiveCamera {
    pub entity: Entity,
    pub onlooker: Onlooker,
    /// The bit that stands for its onlooker: `1 << index`, with the index in [`Onlookers::all`].
    pub onlooker_bit: u64,
    pub layers: RenderLayers,
    pub is_3d: bool,
    /// Whether an overlay is drawn for this camera. In 3D that takes a `DrawFog`.
    pub draws_fog: bool,
    /// Its clear colour is not opaque, so its picture may be laid over that of another camera.
    pub is_see_through: bool,
    /// `None` if the camera has no size yet, or is a 2D camera in a 3D game or the reverse.
    frustum: Option<Frustum>,
}

impl ActiveCamera {
    /// Returns a rectangle on the plane of sight around all that the camera shows between two heights.
    /// On a 2D camera, the heights may be equal.
    pub fn view_between(&self, low: f32, high: f32) -> Option<Rect> {
        self.frustum?.bounds_between(low, high, self.is_3d)
    }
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

impl CameraInputsItem<'_, '_> {
    fn valid_team(&self, warnings: &mut Warnings) -> Option<Team> {
        let &CameraTeam(team) = self.team?;
        let team = check(team.is_valid(), "a CameraTeam past the limit of 64 teams", team);
        warnings.accept(self.entity, team, "it shows the local team")
    }

    fn is_see_through(&self, default_clear_color: Option<&ClearColor>) -> bool {
        let clear_color = match self.camera.clear_color {
            ClearColorConfig::Default => default_clear_color.map_or(Color::BLACK, |color| color.0),
            ClearColorConfig::Custom(color) => color,
            ClearColorConfig::None => Color::NONE,
        };
        clear_color.alpha() < 1.0
    }
}

/// A set of onlookers is kept in one `u64`.
const MAX_ONLOOKERS: usize = 64;

/// Fills [`Cameras`] and [`Onlookers`] for this frame.
pub(super) fn read_cameras(
    all_cameras: Query<CameraInputs>,
    strays: Query<(Entity, &CameraTeam), Without<Camera>>,
    viewer: Res<Viewer>,
    spaces: Res<Spaces>,
    clear_color: Option<Res<ClearColor>>,
    mut cameras: ResMut<Cameras>,
    mut onlookers: ResMut<Onlookers>,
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

    let is_3d = spaces.plane == SightPlane::XZ;
    for inputs in all_cameras.iter().filter(|inputs| inputs.camera.is_active) {
        let entity = inputs.entity;
        let team = viewer.in_place_of(inputs.valid_team(&mut warnings));
        let listed = inputs.mask.and_then(|mask| mask.observers_for(&viewer));
        let onlooker = Onlooker { team, camera: listed.map(|_| entity) };

        let index = all.iter().position(|(other, _)| *other == onlooker).unwrap_or(all.len());
        let is_new = index == all.len();
        if is_new && index < MAX_ONLOOKERS {
            all.push((onlooker, listed.unwrap_or_default().to_vec()));
        }

        let fits_plane = if is_3d { inputs.is_3d } else { inputs.is_2d };
        let frustum = if fits_plane {
            Frustum::of(inputs.camera, inputs.transform, spaces.plane)
        } else {
            None
        };
        cameras.push(ActiveCamera {
            entity,
            onlooker,
            onlooker_bit: 1_u64.unbounded_shl(index as u32),
            layers: inputs.layers.cloned().unwrap_or_default(),
            is_3d,
            draws_fog: fits_plane && (!is_3d || inputs.draws_fog),
            is_see_through: inputs.is_see_through(clear_color.as_deref()),
            frustum,
        });
    }

    if all.is_empty() {
        all.push((viewer.team.into(), Vec::new()));
    }
    *teams = all.iter().map(|(onlooker, _)| onlooker.team).chain([viewer.team]).collect();
    *draws_every_map = cameras.iter().any(|camera| camera.is_3d && camera.draws_fog);
}
