//! Keys that change how sight works and looks.

use bevy::prelude::*;
use bevy_sightline::{Observer, prelude::*};

#[derive(Resource, Default)]
struct Options {
    cone: bool,
    tile_fog: bool,
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Options>().add_systems(Update, (toggle, apply).chain());
}

/// Applies the options when they change, and to each new floor.
fn apply(
    options: Res<Options>,
    mut observer: Single<&mut Observer>,
    floor: Single<(Entity, Ref<FogOfWar>)>,
    mut commands: Commands,
) {
    let (floor, fog) = floor.into_inner();
    if !options.is_changed() && !fog.is_added() {
        return;
    }

    let degrees = if options.cone { 100.0 } else { 360.0 };
    **observer = observer.with_fov_degrees(degrees);

    if options.tile_fog {
        // `FogOfWar` alone tints each tile.
        commands.entity(floor).remove::<FogOverlay>();
    } else {
        // An overlay has soft edges. Monsters are above it, so one at the edge of the fog shows whole.
        commands.entity(floor).insert(FogOverlay::default().with_z(1.5));
    }
}

fn toggle(keys: Res<ButtonInput<KeyCode>>, mut options: ResMut<Options>) {
    for key in keys.get_just_pressed() {
        match key {
            KeyCode::KeyC => options.cone = !options.cone,
            KeyCode::KeyO => options.tile_fog = !options.tile_fog,
            _ => {}
        }
    }
}
