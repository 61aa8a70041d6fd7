//! Opens the saved worlds that have components which are no longer written.
//!
//! Each such component is declared here as it was, under its old type path, so that Bevy can load it
//! in any format. The next sight update moves its values into the component that took its place. A
//! component that gains a field is retired too, and goes on under a new path, since binary formats
//! cannot tell that a field is missing.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use crate::{
    light,
    perception::Perception,
    schedule::{SightStep, Stage, is_in_use},
    space::Length,
};

/// Marks each entity that has a retired component.
#[derive(Component, Default)]
struct NeedsMigration;

/// Declares a retired component. Its short path differs, so that it is not mistaken for its successor.
macro_rules! retired {
    ($Name:ident $($body:tt)*) => {
        #[derive(Component, Reflect)]
        #[reflect(Component, type_path = false)]
        #[require(NeedsMigration)]
        struct $Name $($body)*

        impl TypePath for $Name {
            fn type_path() -> &'static str {
                concat!("bevy_sightline::", stringify!($Name))
            }

            fn short_type_path() -> &'static str {
                concat!("Retired", stringify!($Name))
            }

            fn type_ident() -> Option<&'static str> {
                Some(stringify!($Name))
            }
        }
    };
}

retired!(NearSense(Length););
retired!(DarkRange(Length););
retired!(Detector;);
retired!(Notices(u32););
retired!(Suspects(u32););
retired!(SeesThrough(u32););
retired!(LightSource { range: Length, intensity: f32, falloff: f32, enabled: bool });
retired!(LightCone { angle: f32 });
retired!(LightColor(Color););

pub(super) fn plugin(app: &mut App) {
    // Loading must find these types, even where Bevy registers nothing by itself.
    app.register_type::<NearSense>()
        .register_type::<DarkRange>()
        .register_type::<Detector>()
        .register_type::<Notices>()
        .register_type::<Suspects>()
        .register_type::<SeesThrough>()
        .register_type::<LightSource>()
        .register_type::<LightCone>()
        .register_type::<LightColor>();
    #[cfg(feature = "render")]
    drawings::register(app);
    app.add_systems(
        SightStep,
        migrate.run_if(is_in_use::<NeedsMigration>).before(Stage::Clock).ambiguous_with_all(),
    );
}

/// Replaces each retired component with its successor.
fn migrate(old: Query<Entity, (With<NeedsMigration>, Allow<Disabled>)>, mut commands: Commands) {
    for entity in &old {
        commands.entity(entity).queue_silenced(|mut entity: EntityWorldMut| {
            entity.remove::<NeedsMigration>();
            migrate_perception(&mut entity);
            migrate_light(&mut entity);
            #[cfg(feature = "render")]
            drawings::migrate(&mut entity);
        });
    }
}

/// Takes an `Old` off an entity, and has `merge` put its values into the entity's `New`.
///
/// Several retired components can share one successor, so `merge` gets the `New` that is there, or else the default.
fn merge_into<Old: Component, New: Component + Clone + Default>(
    entity: &mut EntityWorldMut,
    merge: impl FnOnce(Old, New) -> New,
) {
    if let Some(old) = entity.take::<Old>() {
        let new = entity.get::<New>().cloned().unwrap_or_default();
        entity.insert(merge(old, new));
    }
}

fn migrate_perception(entity: &mut EntityWorldMut) {
    merge_into(entity, |NearSense(range), new: Perception| new.with_near_range(range));
    merge_into(entity, |DarkRange(range), new: Perception| new.with_dark_range(range));
    merge_into(entity, |Detector, new: Perception| new.with_detector(true));
    merge_into(entity, |Notices(layers), new: Perception| new.with_notices(layers));
    merge_into(entity, |Suspects(layers), new: Perception| new.with_suspects(layers));
    merge_into(entity, |SeesThrough(layers), new: Perception| new.with_sees_through(layers));
}

fn migrate_light(entity: &mut EntityWorldMut) {
    merge_into(entity, |LightSource { range, intensity, falloff, enabled }, new| {
        light::LightSource { range, intensity, falloff, enabled, ..new }
    });
    merge_into(entity, |LightCone { angle }, new| light::LightSource { fov: angle, ..new });
    merge_into(entity, |LightColor(color), new| light::LightSource { color, ..new });
}

/// The retired components of drawing.
#[cfg(feature = "render")]
mod drawings {
    use super::*;
    use crate::{
        render::{self, FogFill, FogTexture},
        space::SightMap,
    };

    retired!(DrawCone { color: Color, z_offset: f32 });
    retired!(ConeStyle {
        falloff: f32,
        faint_alpha: f32,
        outline_color: Color,
        outline_width: f32,
        awareness_color: Color,
        zone_color: Color,
        #[entities]
        zone_target: Option<Entity>,
        zone_height: Option<f32>,
    });
    retired!(FogOverlay { z: f32 });
    retired!(FogStyle {
        softness: f32,
        whole_walls: bool,
        unexplored: FogFill,
        explored: FogFill,
        visible: FogFill,
        saturation: f32,
        fills_outside: bool,
    });
    retired!(FogImage {
        image: Handle<Image>,
        visible: Color,
        explored: Color,
        unexplored: Color,
        walls: Color,
    });

    pub(super) fn register(app: &mut App) {
        app.register_type::<DrawCone>()
            .register_type::<ConeStyle>()
            .register_type::<FogOverlay>()
            .register_type::<FogStyle>()
            .register_type::<FogImage>();
    }

    pub(super) fn migrate(entity: &mut EntityWorldMut) {
        migrate_cone(entity);
        migrate_overlay(entity);
        migrate_fog_image(entity);
    }

    fn migrate_cone(entity: &mut EntityWorldMut) {
        merge_into(entity, |DrawCone { color, z_offset }, new| render::DrawCone {
            color,
            z_offset,
            ..new
        });
        merge_into(entity, |old: ConeStyle, new| render::DrawCone {
            falloff: old.falloff,
            faint_alpha: old.faint_alpha,
            outline_color: old.outline_color,
            outline_width: old.outline_width,
            awareness_color: old.awareness_color,
            zone_color: old.zone_color,
            zone_target: old.zone_target,
            zone_height: old.zone_height,
            ..new
        });
    }

    fn migrate_overlay(entity: &mut EntityWorldMut) {
        merge_into(entity, |FogOverlay { z }, new| render::FogOverlay { z, ..new });
        merge_into(entity, |old: FogStyle, new| render::FogOverlay {
            softness: old.softness.into(),
            whole_walls: old.whole_walls,
            unexplored: old.unexplored,
            explored: old.explored,
            visible: old.visible,
            saturation: old.saturation,
            fills_outside: old.fills_outside,
            ..new
        });
    }

    fn migrate_fog_image(entity: &mut EntityWorldMut) {
        let Some(old) = entity.take::<FogImage>() else { return };
        let texture = FogTexture::new(old.image)
            .with_visible(old.visible)
            .with_explored(old.explored)
            .with_unexplored(old.unexplored)
            .with_walls(old.walls);
        entity.insert_if_new(SightMap::default());

        // An entity has room for only one texture, so a second one goes on a child.
        if entity.contains::<FogTexture>() {
            entity.with_child(texture);
        } else {
            entity.insert(texture);
        }
    }
}
