use std::f32::consts::TAU;

use bevy::prelude::*;

use super::screen::DrawnMaps;
use crate::{
    geometry::Form,
    obstacles::Obstacles,
    placement::Roster,
    sight::{Flare, Observer, ObserverState, Vision},
    space::{Layout, PerSpace},
};

/// Outlines every observer's range, cone and near sense, and every shape, with Bevy's gizmos, for debugging.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::SightGizmos;
/// # fn setup(mut commands: Commands) {
/// commands.insert_resource(SightGizmos::default().with_enabled(true));
/// # }
/// ```
///
/// It is also a gizmo group, so `GizmoConfigStore` has the width and the render layers of its lines.
#[doc(alias = "debug")]
#[derive(Resource, GizmoConfigGroup, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Resource, Default)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct SightGizmos {
    /// Off by default.
    pub enabled: bool,
}

impl SightGizmos {
    /// Sets [`enabled`](Self::enabled).
    pub fn with_enabled(self, enabled: bool) -> Self {
        Self { enabled }
    }
}

/// It is tried again once all plugins are there, since ours may come before Bevy's.
pub(crate) fn add_gizmo_group(app: &mut App) {
    if app.is_plugin_added::<bevy::gizmos::GizmoPlugin>() {
        app.init_gizmo_group::<SightGizmos>();
    }
}

/// A game may switch them on in the resource, or in the group's copy of it.
pub(super) fn are_enabled(gizmos: Res<SightGizmos>, groups: Option<Res<GizmoConfigStore>>) -> bool {
    let group = groups.as_ref().and_then(|groups| groups.get_config::<SightGizmos>());
    gizmos.enabled || group.is_some_and(|(_, group)| group.enabled)
}

pub(super) fn draw_gizmos(
    gizmos: Option<Gizmos<SightGizmos>>,
    observers: Query<Entity, Or<(With<Observer>, With<Flare>)>>,
    (states, spaces): (Res<Roster<ObserverState>>, DrawnMaps),
    obstacles: Res<PerSpace<Obstacles>>,
) {
    let Some(mut gizmos) = gizmos else {
        warn_once!(
            "`SightGizmos` needs Bevy's `GizmoPlugin`, which `DefaultPlugins` has, so it draws nothing."
        );
        return;
    };
    let lift = |point| spaces.spaces.plane.lift(point);
    for ObserverState { vision, .. } in observers.iter().filter_map(|observer| states.get(observer))
    {
        let Some(layout) = spaces.get(vision.space).map(|map| &map.layout) else { continue };
        let color = Color::hsl((150.0 + 222.5 * f32::from(vision.team.0)) % 360.0, 0.9, 0.6);
        let apex = vision.cone.map(|_| layout.to_world(vision.point()));
        let rim = arc(vision, layout, vision.range, vision.fov.min(TAU));
        gizmos.linestrip(apex.into_iter().chain(rim).chain(apex).map(lift), color);
        if vision.near_range > 0.0 {
            gizmos.linestrip(arc(vision, layout, vision.near_range, TAU).map(lift), color);
        }
    }
    for id in spaces.spaces.ids() {
        let Some(layout) = spaces.get(id).map(|map| &map.layout) else { continue };
        obstacles[id].for_each_shape(|shape| {
            let color = Color::srgb(1.0, 0.6, 0.1);
            for &[a, b] in shape.edges() {
                gizmos.line(
                    lift(layout.ground_to_world(a)),
                    lift(layout.ground_to_world(b)),
                    color,
                );
            }
            if let Form::Circle { centre, radius } = shape.form {
                let rim = (0..=32_u8)
                    .map(|step| centre + Vec2::from_angle(TAU * f32::from(step) / 32.0) * radius);
                gizmos.linestrip(rim.map(|point| lift(layout.ground_to_world(point))), color);
            }
        });
    }
}

/// World points at `range` by the observer's metric, over an angle centred on its facing.
fn arc(vision: &Vision, layout: &Layout, range: f32, angle: f32) -> impl Iterator<Item = Vec2> {
    const PIECES: u8 = 96;
    (0..=PIECES).map(move |step| {
        let turn = Vec2::from_angle(angle * (f32::from(step) / f32::from(PIECES) - 0.5));
        let direction = vision.lattice.lift(vision.facing.rotate(turn));
        layout.to_world(
            vision.point() + direction * range / vision.metric.length(vision.lattice, direction),
        )
    })
}
