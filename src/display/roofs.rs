//! Fades the roofs that the player is under.

use std::time::Duration;

use bevy::prelude::*;

use super::{FogOfWar, Viewer};
use crate::{
    grid::{CellSet, bit_of},
    obstacles::Obstacles,
    placement::Placement,
    sight::{Observer, Team},
    space::{Hierarchy, PerSpace, SpaceId, SpaceKey, Spaces},
    support::warnings::{Warnings, check_fraction},
};

/// Fades the part of a [`Storey`](crate::Storey) that is over one of the player's observers: the roof of that house, and
/// not those of the others. It changes nothing about what is seen.
///
/// A part is all the tiles that join each other along their sides. It fades with its fog, and with the
/// sprites on it that have a `FogTint`.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, roofs: Entity) {
/// commands.entity(roofs).insert((Storey::new(3.0), SightMap::named("roofs"), FadeOverhead::default()));
/// # }
/// ```
#[doc(alias = "roof", alias = "cutaway")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(FogOfWar)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct FadeOverhead {
    /// How much of it is left, from 0 to 1. The default is 0.
    pub opacity: f32,
    /// The real time that it takes to fade. The default is a quarter of a second.
    pub duration: Duration,
}

impl Default for FadeOverhead {
    fn default() -> Self {
        Self { opacity: 0.0, duration: Duration::from_millis(250) }
    }
}

impl FadeOverhead {
    /// Sets [`opacity`](Self::opacity).
    pub fn with_opacity(self, opacity: f32) -> Self {
        Self { opacity, ..self }
    }

    /// Sets [`duration`](Self::duration).
    pub fn with_duration(self, duration: Duration) -> Self {
        Self { duration, ..self }
    }
}

/// The parts of storeys that are faded, or on their way back.
#[derive(Resource, Default)]
pub(crate) struct Roofs {
    parts: Vec<Roof>,
    /// Changes whenever any of them does.
    pub version: u32,
}

struct Roof {
    space: SpaceKey,
    /// That of the floor which its cells were found on.
    floor_version: u32,
    cells: CellSet,
    style: FadeOverhead,
    /// How far it has faded, from 0 to 1.
    progress: f32,
    is_over_player: bool,
}

impl Roofs {
    /// The cells of each faded part of a space, and its opacity.
    pub fn of(&self, space: &SpaceKey) -> impl Iterator<Item = (&CellSet, f32)> {
        let parts = self.parts.iter().filter(move |roof| roof.space == *space);
        parts.map(|roof| (&roof.cells, 1_f32.lerp(roof.style.opacity, roof.progress)))
    }

    /// Has the part fade that holds a cell.
    fn lift(&mut self, space: &SpaceKey, cell: IVec2, style: FadeOverhead, obstacles: &Obstacles) {
        let holds_cell = |roof: &Roof| roof.space == *space && roof.cells.contains(cell);
        let index = self.parts.iter().position(holds_cell).unwrap_or_else(|| {
            let floor_version = obstacles.floor_version().wrapping_sub(1);
            self.parts.push(Roof {
                space: space.clone(),
                floor_version,
                cells: default(),
                style,
                progress: 0.0,
                is_over_player: true,
            });
            self.parts.len() - 1
        });
        let roof = &mut self.parts[index];
        roof.is_over_player = true;
        if roof.floor_version != obstacles.floor_version() || roof.style != style {
            roof.floor_version = obstacles.floor_version();
            roof.cells = joined_floor(cell, obstacles);
            roof.style = style;
            self.version = self.version.wrapping_add(1);
        }
    }
}

/// The cells with a floor that can be reached from one.
fn joined_floor(start: IVec2, obstacles: &Obstacles) -> CellSet {
    let mut cells = CellSet::default();
    let mut unvisited = vec![start];
    while let Some(cell) = unvisited.pop() {
        if obstacles.floor_in(cell >> 3) & !cells.word(cell >> 3) & bit_of(cell) != 0 {
            cells.set(cell, true);
            unvisited.extend(obstacles.lattice().steps().iter().map(|step| cell + step));
        }
    }
    cells
}

pub(super) fn fade_roofs(
    styles: Query<&FadeOverhead>,
    observers: Query<(&Placement, Option<&Team>), With<Observer>>,
    (spaces, obstacles, hierarchy): (Res<Spaces>, Res<PerSpace<Obstacles>>, Hierarchy),
    (viewer, time): (Res<Viewer>, Option<Res<Time<Real>>>),
    mut roofs: ResMut<Roofs>,
    mut warnings: Warnings,
) {
    let roofs = roofs.bypass_change_detection();
    let mut style_of = |space: SpaceId| {
        let holder = spaces[space].stack.find(space)?.holder;
        let &style = hierarchy.upwards(holder).find_map(|above| styles.get(above).ok())?;
        let opacity = check_fraction("a FadeOverhead opacity outside 0 to 1", style.opacity);
        warnings.accept(holder, opacity, "it does not fade").map(|_| style)
    };
    let mut styles = vec![None; spaces.id_limit()];
    for (id, _) in spaces.iter() {
        styles[id.index()] = style_of(id);
    }

    for roof in &mut roofs.parts {
        roof.is_over_player = false;
    }
    for (placement, team) in &observers {
        let Some(pose) =
            placement.pose(&spaces).filter(|_| team.copied().unwrap_or_default() == viewer.team)
        else {
            continue;
        };
        let space = &spaces[pose.space];
        for storey in space.stack.others().filter(|storey| storey.storeys_up > 0) {
            let cell = space.layout.snap(pose.origin).cell + storey.offset;
            if let Some(style) = styles[storey.space.index()]
                && obstacles[storey.space].has_floor(cell)
            {
                roofs.lift(&spaces[storey.space].key, cell, style, &obstacles[storey.space]);
            }
        }
    }

    for roof in &mut roofs.parts {
        let duration = Some(roof.style.duration).filter(|duration| !duration.is_zero());
        let step = time
            .as_ref()
            .zip(duration)
            .map_or(1.0, |(time, duration)| time.delta().div_duration_f32(duration));
        let progress =
            (roof.progress + if roof.is_over_player { step } else { -step }).clamp(0.0, 1.0);
        if std::mem::replace(&mut roof.progress, progress) != progress {
            roofs.version = roofs.version.wrapping_add(1);
        }
    }
    roofs.parts.retain(|roof| roof.is_over_player || roof.progress > 0.0);
}
