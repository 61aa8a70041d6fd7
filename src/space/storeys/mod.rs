//! Which spaces lie over each other as the storeys of one place.
//!
//! Each storey is a space of its own, with its own walls, light and fog. A [`Stack`] tells it where the
//! others are. A place with any mistake in it gets no stack at all, since a storey that was left out
//! would be a missing roof. `stacking.rs` builds the stacks.
//!
//! ```text
//!          floor height   span       storeys up, from the street
//! roofs     3             endless     1
//! street    0             3           0
//! cellar   -2             2          -1
//! ```

mod stacking;

use bevy::prelude::*;

pub(super) use stacking::stack_storeys;

use super::{SightMap, SpaceId, Spaces};

/// Makes a map or a world one storey of a building, so that sight, light and noise cross between it and
/// the others. Where it has no tile it is open air: a stairwell, or the sky beside a roof.
///
/// Give the ground one too, and give each storey a name of its own. A unit is on the storey of its
/// ancestor or its [`OnMap`](crate::OnMap), and else on the ground.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, street: Entity, roofs: Entity, sniper: Entity) {
/// commands.entity(street).insert(Storey::new(0.0));
/// commands.entity(roofs).insert((Storey::new(3.0), SightMap::named("roofs")));
/// commands.entity(sniper).insert(OnMap::new("roofs"));
/// # }
/// ```
#[doc(alias = "story", alias = "floor", alias = "roof", alias = "bridge", alias = "z-level")]
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(SightMap)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct Storey {
    /// How high its floor is, in tiles. For a cellar this is negative. The storey reaches up to the next floor.
    pub floor_height: f32,
    /// Storeys with the same place belong together. Set it only if several levels with storeys are loaded at once.
    pub place: String,
}

impl Storey {
    /// A storey with its floor this high.
    pub fn new(floor_height: f32) -> Self {
        Self { floor_height, ..default() }
    }

    /// Sets [`place`](Self::place).
    pub fn with_place(self, place: impl Into<String>) -> Self {
        Self { place: place.into(), ..self }
    }
}

/// The storeys of a place, as seen from one of them. The stack of a space that is not a storey is empty.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Stack {
    /// Lowest first.
    pub storeys: Vec<StackedSpace>,
    /// The index of the space that has this stack.
    pub own: usize,
}

/// One storey of a [`Stack`].
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct StackedSpace {
    pub space: SpaceId,
    pub floor_height: f32,
    /// What to add to a cell of the space that has the stack, to get this storey's cell in the same place.
    pub offset: IVec2,
    /// How many storeys it is above the space that has the stack. Below, it is negative.
    pub storeys_up: i8,
    pub is_loading: bool,
    /// The entity with the `Storey`.
    pub holder: Entity,
}

impl Stack {
    /// Whether there is another storey.
    #[inline]
    pub fn has_others(&self) -> bool {
        self.storeys.len() > 1
    }

    /// The other storeys.
    #[inline]
    pub fn others(&self) -> impl Iterator<Item = &StackedSpace> {
        self.storeys.iter().filter(|storey| storey.storeys_up != 0)
    }

    pub fn find(&self, space: SpaceId) -> Option<&StackedSpace> {
        self.storeys.iter().find(|storey| storey.space == space)
    }

    /// The storey that a height is in. A height under all floors is in the lowest.
    pub fn at_height(&self, height: f32) -> Option<&StackedSpace> {
        let highest_below = self.storeys.iter().rfind(|storey| storey.floor_height <= height);
        highest_below.or(self.storeys.first())
    }

    /// How far it is from the own storey's floor up to the next floor.
    pub fn span(&self) -> f32 {
        match self.storeys.get(self.own + 1) {
            Some(above) => above.floor_height - self.floor_height(),
            None => f32::INFINITY,
        }
    }

    /// The floor height of the own storey, or 0 for a space that is not a storey.
    pub fn floor_height(&self) -> f32 {
        self.storeys.get(self.own).map_or(0.0, |own| own.floor_height)
    }
}

impl Spaces {
    /// What to add to a cell of `from` to get the cell of `to` in the same place. Returns `None` unless
    /// they are the same space, or storeys of one place.
    #[inline]
    pub fn offset_between(&self, from: SpaceId, to: SpaceId) -> Option<IVec2> {
        if from == to {
            return Some(IVec2::ZERO);
        }
        self[from].stack.find(to).map(|storey| storey.offset)
    }

    /// The storey at height 0 of the place that a space is part of, or else the space itself.
    pub(in crate::space) fn ground_of(&self, space: SpaceId) -> SpaceId {
        self[space].stack.at_height(0.0).map_or(space, |ground| ground.space)
    }

    fn set_stack(&mut self, id: SpaceId, stack: Stack) {
        let space = &mut self.spaces[id.index()];
        if space.stack != stack {
            space.stack = stack;
            space.has_new_stack = true;
            self.note_space_change(id);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The stack in the picture at the top of this file, as seen from one of its storeys.
    fn stack_from(own: usize) -> Stack {
        let mut storeys = Vec::new();
        for (index, floor_height) in [-2.0, 0.0, 3.0].into_iter().enumerate() {
            storeys.push(StackedSpace {
                space: SpaceId(index as u32),
                floor_height,
                offset: IVec2::ZERO,
                storeys_up: index as i8 - own as i8,
                is_loading: false,
                holder: Entity::PLACEHOLDER,
            });
        }
        Stack { storeys, own }
    }

    #[test]
    fn a_storey_reaches_up_to_the_next_floor() {
        assert_eq!(stack_from(0).span(), 2.0);
        assert_eq!(stack_from(1).span(), 3.0);
        assert_eq!(stack_from(2).span(), f32::INFINITY);
    }

    #[test]
    fn a_height_is_on_the_highest_floor_below_it() {
        let stack = stack_from(1);
        for (height, storeys_up) in [(-9.0, -1), (-0.5, -1), (0.0, 0), (2.9, 0), (50.0, 1)] {
            assert_eq!(stack.at_height(height).unwrap().storeys_up, storeys_up, "{height}");
        }
    }
}
