//! Quicksave: the game's own components, and one `SightSnapshot` for all that the plugin remembers.
//! A restart loads the save that was made at the start.

use bevy::prelude::*;
use bevy_sightline::prelude::*;

use crate::{
    Heist, Play,
    camera::Sweep,
    doors::Door,
    guards::Guard,
    thief::Thief,
    tricks::{Bomb, Coin},
};

/// Marks the entities whose components a save holds.
#[derive(Component)]
pub struct Saved;

/// Puts one type of component back as it was.
type Restore = Box<dyn Fn(&mut World) + Send + Sync>;

struct Save {
    /// The meters, memories and searches of the guards.
    sight: SightSnapshot,
    components: Vec<Restore>,
}

#[derive(Default)]
struct Saves {
    start: Option<Save>,
    quick: Option<Save>,
}

/// A message for the player about a save or a load.
#[derive(Event)]
pub struct SaveNews(pub &'static str);

pub fn plugin(app: &mut App) {
    app.add_systems(Update, save_or_load.before(Play::Thief));
}

impl Save {
    fn new(world: &mut World) -> Self {
        let components = vec![
            copy::<Transform>(world),
            copy::<Thief>(world),
            copy::<Guard>(world),
            copy::<Sweep>(world),
            copy::<Door>(world),
            copy::<Coin>(world),
            copy::<Bomb>(world),
            // The game writes these components of the plugin, so they are the game's to save.
            copy::<Facing>(world),
            copy::<Opaque>(world),
            copy::<Haze>(world),
            copy::<Height>(world),
            copy::<Concealment>(world),
            copy::<Conspicuous>(world),
            copy::<LightSource>(world),
        ];
        Self { sight: SightSnapshot::capture(world), components }
    }

    fn load(&self, world: &mut World) {
        // The game's own state goes first, since the snapshot looks at it.
        world.insert_resource(Heist::On);
        for restore in &self.components {
            restore(world);
        }
        self.sight.restore(world);
    }
}

fn save_or_load(world: &mut World, mut saves: Local<Saves>) {
    let keys = world.resource::<ButtonInput<KeyCode>>();
    let wants_save = keys.just_pressed(KeyCode::F5);
    let wants_load = keys.just_pressed(KeyCode::F9);
    let wants_restart = keys.just_pressed(KeyCode::KeyR);

    // The first frame makes the save that a restart loads.
    let start = saves.start.get_or_insert_with(|| Save::new(world));

    if wants_restart {
        start.load(world);
    } else if wants_save && *world.resource::<Heist>() == Heist::On {
        saves.quick = Some(Save::new(world));
        world.trigger(SaveNews("Saved."));
    } else if wants_load {
        if let Some(save) = &saves.quick {
            save.load(world);
            world.trigger(SaveNews("Loaded."));
        } else {
            world.trigger(SaveNews("F5 saves."));
        }
    }
}

/// Returns a function that puts every `C` back as it is now, and removes each that was added since.
fn copy<C: Component + Clone>(world: &mut World) -> Restore {
    let mut saved = world.query_filtered::<(Entity, Option<&C>), With<Saved>>();
    let values: Vec<_> =
        saved.iter(world).map(|(entity, value)| (entity, value.cloned())).collect();

    Box::new(move |world| {
        for (entity, value) in &values {
            let mut entity = world.entity_mut(*entity);
            match value {
                Some(value) => entity.insert(value.clone()),
                None => entity.remove::<C>(),
            };
        }
    })
}
