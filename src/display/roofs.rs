//! Fades the roofs that the player is under.
//!
//! A *roof* is a connected piece of floor on a storey with [`FadeOverhead`]. It is found by a flood fill
//! from the cell above an observer, and is kept until it has faded back in.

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
    /// The opacity of a part that has faded, from 0 to 1. The default is 0.
    pub opacity: f32,
    /// The real time that a part takes to fade. The default is a quarter of a second.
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

/// The roofs that are faded, or are fading back in.
#[derive(Resource, Default)]
pub(crate) struct Roofs {
    parts: Vec<Roof>,
    /// Changes whenever the cells or the opacity of any roof do.
    pub version: u32,
}

struct Roof {
    space: SpaceKey,
    /// The version of the floor that `cells` was found on.
    floor_version: u32,
    cells: CellSet,
    style: FadeOverhead,
    /// How far it has faded, from 0 to 1.
    progress: f32,
    is_over_player: bool,
}

impl Roofs {
    /// Returns the cells and the opacity of each faded roof of a space.
    pub fn faded_in(&self, space: &SpaceKey) -> impl Iterator<Item = (&CellSet, f32)> {
        let parts = self.parts.iter().filter(move |roof| roof.space == *space);
        parts.map(|roof| (&roof.cells, 1_f32.lerp(roof.style.opacity, roof.progress)))
    }

    /// Notes that the player is under the roof that has this cell.
    fn mark_over_player(
        &mut self,
        space: &SpaceKey,
        cell: IVec2,
        style: FadeOverhead,
        obstacles: &Obstacles,
    ) {
        let floor_version = obstacles.floor_version();
        let find_roof = |progress| Roof {
            space: space.clone(),
            floor_version,
            cells: connected_floor(cell, obstacles),
            style,
            progress,
            is_over_player: true,
        };

        let known =
            self.parts.iter_mut().find(|roof| roof.space == *space && roof.cells.contains(cell));
        match known {
            Some(roof) if roof.floor_version == floor_version && roof.style == style => {
                roof.is_over_player = true;
                return;
            }
            Some(roof) => *roof = find_roof(roof.progress),
            None => self.parts.push(find_roof(0.0)),
        }
        self.version = self.version.wrapping_add(1);
    }

    /// Advances every fade, and forgets the roofs that are opaque again. With no clock, a fade ends at once.
    fn advance(&mut self, elapsed: Option<Duration>) {
        for roof in &mut self.parts {
            let duration = roof.style.duration;
            let step = match elapsed {
                Some(elapsed) if !duration.is_zero() => elapsed.div_duration_f32(duration),
                _ => 1.0,
            };
            let change = if roof.is_over_player { step } else { -step };
            let progress = (roof.progress + change).clamp(0.0, 1.0);
            if progress != roof.progress {
                self.version = self.version.wrapping_add(1);
            }
            roof.progress = progress;
        }
        self.parts.retain(|roof| roof.is_over_player || roof.progress > 0.0);
    }
}

/// Returns the cells with a floor that are joined to `start` along their sides.
fn connected_floor(start: IVec2, obstacles: &Obstacles) -> CellSet {
    let mut cells = CellSet::default();
    let mut unvisited = vec![start];
    while let Some(cell) = unvisited.pop() {
        let block = cell >> 3;
        let floor_not_reached = obstacles.floor_in(block) & !cells.word(block);
        if floor_not_reached & bit_of(cell) != 0 {
            cells.set(cell, true);
            unvisited.extend(obstacles.lattice().steps().iter().map(|step| cell + step));
        }
    }
    cells
}

/// Fades out the roofs over the observers of the viewer's team, and fades the others back in.
pub(super) fn fade_roofs(
    styles: Query<&FadeOverhead>,
    observers: Query<(&Placement, Option<&Team>), With<Observer>>,
    spaces: Res<Spaces>,
    obstacles: Res<PerSpace<Obstacles>>,
    hierarchy: Hierarchy,
    viewer: Res<Viewer>,
    time: Option<Res<Time<Real>>>,
    mut roofs: ResMut<Roofs>,
    mut warnings: Warnings,
) {
    let mut style_of = |space: SpaceId| {
        let holder = spaces[space].stack.find(space)?.holder;
        let &style = hierarchy.upwards(holder).find_map(|above| styles.get(above).ok())?;
        let opacity = check_fraction("a FadeOverhead opacity outside 0 to 1", style.opacity);
        warnings.accept(holder, opacity, "it does not fade")?;
        Some(style)
    };
    let mut style_by_space = vec![None; spaces.id_limit()];
    for (id, _) in spaces.iter() {
        style_by_space[id.index()] = style_of(id);
    }

    let roofs = roofs.bypass_change_detection();
    for roof in &mut roofs.parts {
        roof.is_over_player = false;
    }
    for (placement, team) in &observers {
        if team.copied().unwrap_or_default() != viewer.team {
            continue;
        }
        let Some(pose) = placement.pose(&spaces) else { continue };
        let space = &spaces[pose.space];
        for above in space.stack.others().filter(|storey| storey.storeys_up > 0) {
            let cell = space.layout.snap(pose.origin).cell + above.offset;
            if let Some(style) = style_by_space[above.space.index()]
                && obstacles[above.space].has_floor(cell)
            {
                roofs.mark_over_player(
                    &spaces[above.space].key,
                    cell,
                    style,
                    &obstacles[above.space],
                );
            }
        }
    }

    roofs.advance(time.map(|time| time.delta()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_roof_fades_out_over_its_duration_and_is_forgotten_once_it_is_back() {
        let style = FadeOverhead::default().with_duration(Duration::from_secs(4));
        let roof = Roof {
            space: SpaceKey::of_map("roofs", UVec2::ONE),
            floor_version: 0,
            cells: default(),
            style,
            progress: 0.0,
            is_over_player: true,
        };
        let key = roof.space.clone();
        let mut roofs = Roofs { parts: vec![roof], version: 0 };
        let opacity = |roofs: &Roofs| roofs.faded_in(&key).next().map(|(_, opacity)| opacity);

        roofs.advance(Some(Duration::from_secs(1)));
        assert_eq!(opacity(&roofs), Some(0.75));

        roofs.parts[0].is_over_player = false;
        roofs.advance(Some(Duration::from_secs(1)));
        assert_eq!(opacity(&roofs), None);
    }
}
