//! Puts back the default of a public resource that the game removed.

use bevy::prelude::*;

#[derive(Resource, Default)]
struct PublicResources(Vec<fn(&mut World)>);

/// Adds a resource that a game can name, and so can remove.
pub(crate) fn init<R: Resource + Default>(app: &mut App) {
    let init = |world: &mut World| _ = world.init_resource::<R>();
    init(app.world_mut());
    app.world_mut().get_resource_or_init::<PublicResources>().0.push(init);
}

pub(crate) fn restore(world: &mut World) {
    for index in 0..world.resource::<PublicResources>().0.len() {
        let init = world.resource::<PublicResources>().0[index];
        init(world);
    }
}
