//! Which spaces lie over each other as the storeys of one place.
//!
//! Each storey is a space of its own, with its own walls, light and fog. A [`Stack`] tells it where the
//! others are. A place with any mistake in it gets no stack at all, since a storey that was left out
//! would be a missing roof.

use std::collections::BTreeMap;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use crate::space::{Hierarchy, SightMap, SpaceId, Spaces};
use crate::support::warnings::{Fault, Warnings, describe};

/// The most storeys of one place.
const MOST_STOREYS: usize = 64;

/// Floors that are nearer to each other than this, in tiles, are at one height.
const LEAST_SPAN: f32 = 0.01;

const HIGHEST_FLOOR: f32 = 1e4;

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
    /// How high its floor is, in tiles. That of a cellar is negative. It reaches up to the next floor.
    pub floor_height: f32,
    /// Storeys belong together if they have the same. Set it only if several levels with storeys are loaded at once.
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

/// The storeys of a place, as one of them finds them. A space that is no storey has none.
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
    /// Added to a cell of the space that has the stack, it gives the cell of this one in the same place.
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

    /// The storey that reaches over a height, or else the lowest.
    pub fn at_height(&self, height: f32) -> Option<&StackedSpace> {
        let highest_below = self.storeys.iter().rfind(|storey| storey.floor_height <= height);
        highest_below.or(self.storeys.first())
    }

    /// How far it is up to the next floor height.
    pub fn span(&self) -> f32 {
        self.storeys
            .get(self.own + 1)
            .map_or(f32::INFINITY, |above| above.floor_height - self.floor_height())
    }

    pub fn floor_height(&self) -> f32 {
        self.storeys.get(self.own).map_or(0.0, |own| own.floor_height)
    }
}

impl Spaces {
    /// What to add to a cell of one space to get that of another, if they are one or are storeys of one place.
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

/// One entity's `Storey`, with the space that it is on.
#[derive(Clone, Copy)]
struct Claim<'a> {
    holder: Entity,
    storey: &'a Storey,
    space: SpaceId,
}

/// An entity, what is wrong with its storey, and the cure.
type Mistake = (Entity, Fault, &'static str);

pub(crate) fn stack_storeys(
    mut spaces: ResMut<Spaces>,
    storeys: Query<(Entity, Ref<Storey>, Has<Disabled>), Allow<Disabled>>,
    hierarchy: Hierarchy,
    mut last_count: Local<usize>,
    mut warnings: Warnings,
) {
    let count = storeys.count();
    let is_stale = std::mem::replace(&mut *last_count, count) != count
        || !spaces.changed_spaces.is_empty()
        || !spaces.changed_holders.is_empty()
        || spaces.have_maps_changed()
        || storeys.iter().any(|(_, storey, _)| storey.is_changed());
    if !is_stale {
        return;
    }

    let mut places = BTreeMap::<&str, Vec<Claim>>::new();
    let mut broken_places = Vec::new();
    let mut first_claims = BTreeMap::new();
    for (holder, storey, is_disabled) in storeys.iter().sort::<Entity>() {
        let storey = storey.into_inner();
        let Some(space) = spaces.space_held_by(holder) else {
            // A world has a rule of its own for what is still to come.
            if !is_disabled && hierarchy.world_of(holder).is_none() {
                broken_places.push(storey.place.as_str());
            }
            continue;
        };
        let Some(first) = first_claims.get(&space).copied() else {
            first_claims.insert(space, storey);
            places.entry(&storey.place).or_default().push(Claim { holder, storey, space });
            continue;
        };
        if first != storey && storey.floor_height.is_finite() {
            let fault =
                describe("another Storey than the rest of its map", spaces[space].key.name());
            report(
                &mut warnings,
                (holder, fault, "Give each storey a name with `SightMap::named`"),
            );
            broken_places.extend([first.place.as_str(), storey.place.as_str()]);
        }
    }

    let mut stacks = BTreeMap::new();
    for (_, mut claims) in places.into_iter().filter(|(place, _)| !broken_places.contains(place)) {
        claims.sort_by(|a, b| a.storey.floor_height.total_cmp(&b.storey.floor_height));
        match offsets_of(&claims, &spaces) {
            Ok(offsets) => {
                for (own, claim) in claims.iter().enumerate() {
                    stacks.insert(claim.space, stack_of(own, &claims, &offsets, &spaces));
                }
            }
            Err(mistake) => report(&mut warnings, mistake),
        }
    }
    let present: Vec<_> = spaces.iter().map(|(id, _)| id).collect();
    for id in present {
        spaces.set_stack(id, stacks.remove(&id).unwrap_or_default());
    }
}

fn report(warnings: &mut Warnings, (holder, fault, cure): Mistake) {
    let so = format!("nothing crosses between the storeys of its place. {cure}");
    warnings.report(holder, fault, &so);
}

/// For each of the sorted storeys of a place, what to add to a cell of the lowest to get its own.
fn offsets_of(claims: &[Claim], spaces: &Spaces) -> Result<Vec<IVec2>, Mistake> {
    let lowest = &spaces[claims[0].space].layout;
    let mut offsets = Vec::new();
    for (index, &Claim { holder, storey, space }) in claims.iter().enumerate() {
        let height = storey.floor_height;
        if !(-HIGHEST_FLOOR..=HIGHEST_FLOOR).contains(&height) {
            let fault = describe("a floor height that is not finite, or is past 10,000", height);
            return Err((holder, fault, "Give it in tiles"));
        }
        if index >= MOST_STOREYS {
            let fault = describe("a Storey past the limit of 64 in one place", height);
            return Err((holder, fault, "Despawn the storeys that are far from the player"));
        }
        if index > 0 && height - claims[index - 1].storey.floor_height < LEAST_SPAN {
            let fault = describe("a Storey at the height of another", height);
            const CURE: &str =
                "Join the two in one `SightWorld`, or part them with `Storey::with_place`";
            return Err((holder, fault, CURE));
        }
        let Some(offset) = lowest.offset_to(&spaces[space].layout) else {
            let fault = describe("a Storey whose grid does not line up with the lowest", height);
            const CURE: &str = "Give them one tile size and shape, and move them by whole tiles. Those \
                that wrap must be alike in size and place";
            return Err((holder, fault, CURE));
        };
        offsets.push(offset);
    }
    Ok(offsets)
}

fn stack_of(own: usize, claims: &[Claim], offsets: &[IVec2], spaces: &Spaces) -> Stack {
    let mut storeys = Vec::new();
    for (index, claim) in claims.iter().enumerate() {
        storeys.push(StackedSpace {
            space: claim.space,
            floor_height: claim.storey.floor_height,
            offset: offsets[index] - offsets[own],
            storeys_up: index as i8 - own as i8,
            is_loading: spaces.is_loading(claim.space),
            holder: claim.holder,
        });
    }
    Stack { storeys, own }
}
