//! Which team each camera shows, and which part of the world.

use bevy::{camera::visibility::RenderLayers, prelude::*};

use super::{OtherTeams, Viewer};
use crate::{
    sight::{Team, TeamMask},
    warnings::{Warnings, check, describe},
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

/// The cameras that are active in this frame.
#[derive(Resource, Default)]
pub(crate) struct Cameras {
    pub all: Vec<ActiveCamera>,
    /// The local team, and every other that a camera shows.
    pub teams: TeamMask,
}

pub(crate) struct ActiveCamera {
    pub entity: Entity,
    pub team: Team,
    pub layers: RenderLayers,
    /// A rectangle around what it shows of the plane z = 0, if it is a 2D camera that has a size.
    pub view: Option<Rect>,
}

impl Cameras {
    /// Whether more than the local team is shown.
    pub fn is_split(&self) -> bool {
        self.teams.0.count_ones() > 1
    }

    /// The views of the cameras that draw some layers for some teams.
    pub fn views(&self, teams: TeamMask, layers: &RenderLayers) -> impl Iterator<Item = Rect> {
        let draws = move |camera: &&ActiveCamera| {
            teams.contains(camera.team) && camera.layers.intersects(layers)
        };
        self.all.iter().filter(draws).filter_map(|camera| camera.view)
    }
}

fn view_of(camera: &Camera, transform: &GlobalTransform) -> Option<Rect> {
    camera.physical_viewport_size()?;
    let mut view = Rect::EMPTY;
    for corner in [vec2(-1.0, -1.0), vec2(1.0, -1.0), vec2(1.0, 1.0), vec2(-1.0, 1.0)] {
        let [near, far] =
            [1.0, 0.5].map(|depth| camera.ndc_to_world(transform, corner.extend(depth)));
        let (near, far) = near.zip(far)?;
        view = view.union_point(near.xy() + (far - near).xy() * (near.z / (near.z - far.z)));
    }
    (view.min.is_finite() && view.max.is_finite()).then_some(view)
}

pub(super) fn read_cameras(
    found: Query<(
        (Entity, &Camera, &GlobalTransform),
        (Option<&CameraTeam>, Option<&RenderLayers>, Has<Camera2d>),
    )>,
    strays: Query<(Entity, &CameraTeam), Without<Camera>>,
    (viewer, mut cameras, mut others): (Res<Viewer>, ResMut<Cameras>, ResMut<OtherTeams>),
    mut warnings: Warnings,
) {
    for (entity, team) in &strays {
        let fault = describe("a CameraTeam, but is no camera", team.0);
        warnings.report(entity, fault, "nothing shows that team. Put it beside the `Camera2d`");
    }
    let cameras = cameras.bypass_change_detection();
    cameras.all.clear();
    for ((entity, camera, transform), (team, layers, is_2d)) in
        found.iter().filter(|found_camera| found_camera.0.1.is_active)
    {
        let team = team.and_then(|&CameraTeam(team)| {
            let team = check(team.is_valid(), "a CameraTeam past the limit of 64 teams", team);
            warnings.accept(entity, team, "it shows the local team")
        });
        cameras.all.push(ActiveCamera {
            entity,
            team: viewer.in_place_of(team),
            layers: layers.cloned().unwrap_or_default(),
            view: view_of(camera, transform).filter(|_| is_2d),
        });
    }
    let shown = cameras.all.iter().map(|camera| camera.team);
    others.bypass_change_detection().0 =
        shown.clone().filter(|&team| team != viewer.team).collect();
    cameras.teams = shown.chain([viewer.team]).collect();
}
