//! Puts back the default of a public resource that the game removed.

use bevy::prelude::*;

/// For each public resource, a function that adds it if it is missing.
#[derive(Resource, Default)]
struct PublicResources(Vec<fn(&mut World)>);

/// Adds a resource that a game can name, and so can remove.
pub(crate) fn init<R: Resource + Default>(app: &mut App) {
    let init = |world: &mut World| {
        world.init_resource::<R>();
    };
    init(app.world_mut());
    app.world_mut().get_resource_or_init::<PublicResources>().0.push(init);
}

/// Adds the public resources that are missing, so that no system of ours fails for lack of one.
pub(crate) fn restore(world: &mut World) {
    // The list cannot stay borrowed while a function changes the world, so this goes by index.
    for index in 0..world.resource::<PublicResources>().0.len() {
        let init = world.resource::<PublicResources>().0[index];
        init(world);
    }
}
