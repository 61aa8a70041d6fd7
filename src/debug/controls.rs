//! The debugger's key and mouse.

use bevy::{
    camera::RenderTarget,
    prelude::*,
    window::{PrimaryWindow, WindowRef},
};

use super::{SightGizmos, panel, scene::Scene, settings::is_on};
use crate::{
    hearing::Hearer,
    placement::Roster,
    sight::{ObserverState, TeamMask},
};

/// How far from an observer a click may be, in pixels.
const CLICK_RADIUS: f32 = 32.0;

/// A live debugger for sight, in any 2D or 3D game. Press F3.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # let mut app = App::new();
/// app.add_plugins((SightlinePlugin::default(), SightDebugPlugin::default()));
/// ```
///
/// | Input | Does |
/// |---|---|
/// | The key | Turns it on and off. |
/// | A click on an observer | Shows whether it sees each target nearby, and why. A click elsewhere ends the selection. |
/// | Shift and the key | Shows the game with no fog, then as each team sees it, and then as usual. |
///
/// It sets [`SightGizmos`], and changes nothing about what is seen. The game still gets the key and the
/// clicks. It lets a player see through the fog, so leave it out of the builds that you ship.
#[derive(Clone, Debug)]
pub struct SightDebugPlugin {
    key: KeyCode,
}

impl Default for SightDebugPlugin {
    fn default() -> Self {
        Self { key: KeyCode::F3 }
    }
}

impl SightDebugPlugin {
    /// Uses another key.
    pub fn with_key(self, key: KeyCode) -> Self {
        Self { key }
    }
}

#[derive(Resource)]
pub(super) struct DebugKey(pub KeyCode);

impl Plugin for SightDebugPlugin {
    fn build(&self, app: &mut App) {
        let has_sight =
            resource_exists::<Roster<ObserverState>>.and_then(resource_exists::<SightGizmos>);
        let systems = (
            handle_key.run_if(is_key_pressed),
            find_clicked.pipe(select).run_if(is_on.and_then(is_clicked)),
            panel::write_panel.run_if(is_on.or_else(any_with_component::<panel::Panel>)),
            panel::dodge_selected.run_if(is_on),
        );
        app.insert_resource(DebugKey(self.key))
            .add_systems(Update, systems.chain().run_if(has_sight).ambiguous_with_all());
    }

    fn finish(&self, app: &mut App) {
        if !app.is_plugin_added::<crate::SightlinePlugin>() {
            warn!("`SightDebugPlugin` has nothing to show. Add `SightlinePlugin` too.");
        }
    }
}

fn is_key_pressed(key: Res<DebugKey>, keys: Option<Res<ButtonInput<KeyCode>>>) -> bool {
    keys.is_some_and(|keys| keys.just_pressed(key.0))
}

fn is_clicked(buttons: Option<Res<ButtonInput<MouseButton>>>) -> bool {
    buttons.is_some_and(|buttons| buttons.just_pressed(MouseButton::Left))
}

fn handle_key(
    keys: Res<ButtonInput<KeyCode>>,
    observers: Res<Roster<ObserverState>>,
    mut gizmos: ResMut<SightGizmos>,
) {
    const SHIFT: [KeyCode; 2] = [KeyCode::ShiftLeft, KeyCode::ShiftRight];
    // A quick tap may be over within one frame.
    let has_shift = keys.any_pressed(SHIFT) || keys.any_just_released(SHIFT);
    if has_shift {
        gizmos.enabled = true;
        let teams = observers.members().iter().map(|state| state.vision.team).collect();
        show_next_view(&mut gizmos, teams);
    } else {
        gizmos.enabled = !gizmos.enabled;
    }
}

/// Steps from the usual view to no fog, then through each of `teams`, and back to the usual view.
fn show_next_view(gizmos: &mut SightGizmos, teams: TeamMask) {
    let is_usual_view = gizmos.fog && gizmos.view_as.is_none();
    if is_usual_view {
        gizmos.fog = false;
        return;
    }
    let shown = gizmos.view_as;
    gizmos.view_as = teams.iter().find(|&team| shown.is_none_or(|shown| team > shown));
    gizmos.fog = true;
}

fn select(In(clicked): In<Option<Entity>>, mut gizmos: ResMut<SightGizmos>) {
    gizmos.selected = clicked;
}

/// Returns the observer or hearer that is nearest to the cursor, on any camera that is under the cursor.
fn find_clicked(
    scene: Scene,
    windows: Query<(Entity, &Window, Has<PrimaryWindow>)>,
    cameras: Query<(&Camera, &GlobalTransform, &RenderTarget)>,
    observers: Res<Roster<ObserverState>>,
    hearers: Res<Roster<Hearer>>,
    transforms: Query<&GlobalTransform>,
) -> Option<Entity> {
    let (window, cursor, is_primary) =
        windows.iter().find_map(|(entity, window, is_primary)| {
            Some((entity, window.cursor_position()?, is_primary))
        })?;

    let shown: Vec<_> = scene.maps.spaces.ids().filter(|&space| scene.shows(space)).collect();
    let eyes = observers
        .iter()
        .filter(|(_, state)| !state.is_copy())
        .map(|(entity, state)| (entity, state.vision.space, state.vision.point()));
    let ears = hearers.iter().map(|(entity, hearer)| (entity, hearer.space, hearer.position.point));
    let candidates: Vec<_> =
        eyes.chain(ears).filter(|(_, space, _)| shown.contains(space)).collect();

    let mut nearest = None;
    let mut least_distance = CLICK_RADIUS;
    for (camera, transform, target) in &cameras {
        let is_on_window = match target {
            RenderTarget::Window(WindowRef::Primary) => is_primary,
            RenderTarget::Window(WindowRef::Entity(own)) => *own == window,
            _ => false,
        };
        let is_under_cursor =
            camera.logical_viewport_rect().is_some_and(|rect| rect.contains(cursor));
        if !(camera.is_active && is_on_window && is_under_cursor) {
            continue;
        }
        for &(entity, space, point) in &candidates {
            // A click may be on its feet, or on its picture.
            let own = transforms.get(entity).ok().map(GlobalTransform::translation);
            for position in own.into_iter().chain([scene.ground(space).at(point)]) {
                if let Ok(on_screen) = camera.world_to_viewport(transform, position)
                    && on_screen.distance(cursor) < least_distance
                {
                    least_distance = on_screen.distance(cursor);
                    nearest = Some(entity);
                }
            }
        }
    }
    nearest
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sight::Team;

    #[test]
    fn the_views_go_round_through_no_fog_and_each_team() {
        let teams = [Team(0), Team(3)].into_iter().collect();
        let mut gizmos = SightGizmos::default();
        for expected in [(false, None), (true, Some(Team(0))), (true, Some(Team(3))), (true, None)]
        {
            show_next_view(&mut gizmos, teams);
            assert_eq!((gizmos.fog, gizmos.view_as), expected);
        }
    }
}
