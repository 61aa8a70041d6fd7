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

/// Marks the entities that change.
#[derive(Component)]
pub struct Saved;

type Restore = Box<dyn Fn(&mut World) + Send + Sync>;

struct Save {
    components: [Restore; 14],
    sight: SightSnapshot,
}

#[derive(Default)]
struct Saves {
    start: Option<Save>,
    quick: Option<Save>,
}

/// What the last key came to.
#[derive(Event)]
pub struct SaveNews(pub &'static str);

pub fn plugin(app: &mut App) {
    app.add_systems(Update, save_or_load.before(Play::Thief));
}

fn save_or_load(world: &mut World, mut saves: Local<Saves>) {
    let keys = [KeyCode::F5, KeyCode::F9, KeyCode::KeyR];
    let [saves_now, loads, restarts] =
        keys.map(|key| world.resource::<ButtonInput<KeyCode>>().just_pressed(key));
    let start = saves.start.get_or_insert_with(|| Save::new(world));
    if restarts {
        start.load(world);
    } else if saves_now && *world.resource::<Heist>() == Heist::On {
        saves.quick = Some(Save::new(world));
        world.trigger(SaveNews("Saved."));
    } else if loads {
        saves.quick.as_ref().inspect(|save| save.load(world));
        world.trigger(SaveNews(if saves.quick.is_some() { "Loaded." } else { "F5 saves." }));
    }
}

impl Save {
    fn new(world: &mut World) -> Self {
        let components = [
            copy::<Transform>,
            copy::<Facing>,
            copy::<Thief>,
            copy::<Guard>,
            copy::<Sweep>,
            copy::<Door>,
            copy::<Coin>,
            copy::<Bomb>,
            copy::<Opaque>,
            copy::<Haze>,
            copy::<Height>,
            copy::<Concealment>,
            copy::<Conspicuous>,
            copy::<LightSource>,
        ];
        Self {
            components: components.map(|copy| copy(world)),
            sight: SightSnapshot::capture(world),
        }
    }

    /// The game's own state goes first, since the snapshot looks at it.
    fn load(&self, world: &mut World) {
        world.insert_resource(Heist::On);
        self.components.iter().for_each(|restore| restore(world));
        self.sight.restore(world);
    }
}

/// Gives a function that puts every `C` back as it is now.
fn copy<C: Component + Clone>(world: &mut World) -> Restore {
    let mut all = world.query_filtered::<(Entity, Option<&C>), With<Saved>>();
    let values = Vec::from_iter(all.iter(world).map(|(entity, value)| (entity, value.cloned())));
    Box::new(move |world| {
        for (entity, value) in values.iter().cloned() {
            match value {
                Some(value) => _ = world.entity_mut(entity).insert(value),
                None => _ = world.entity_mut(entity).remove::<C>(),
            }
        }
    })
}
