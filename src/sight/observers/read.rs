//! Reads observers and flares into the form that the rule works on.

use std::f32::consts::PI;

use bevy::{ecs::query::QueryData, prelude::*};

use super::{ExactSight, Flare, Listing, Observer, ObserverState, flare::FlarePhase, state::Stale};
use crate::{
    changes::{ChangedValues, Changes, Edits},
    geometry::{Cone, Lattice},
    obstacles::{Optics, OpticsInputs, Positions, Viewpoint, WallTest},
    perception::Perception,
    placement::{Facing, Placement, Pose, Reading, Roster},
    sight::{
        Attention, Sees, SeesLists, SightChanges, TargetState, Team, Views, Vision, rule::NO_RANGE,
    },
    space::{Layout, Spaces},
    support::warnings::{Fault, Warnings, check, check_amount, check_fraction, consequence},
};

/// The components that make up an observer or a flare.
#[derive(QueryData)]
pub(crate) struct Inputs {
    entity: Entity,
    placement: &'static Placement,
    observer: Option<&'static Observer>,
    flare: Option<(&'static Flare, &'static FlarePhase)>,
    team: Option<&'static Team>,
    sees: Option<&'static Sees>,
    perception: Option<&'static Perception>,
    optics: Optics,
    has_facing: Has<Facing>,
    is_exact: Has<ExactSight>,
}

type CanSee = Or<(With<Observer>, With<Flare>)>;

/// A change to any of these components makes an observer be read whole.
type Edited = (Observer, Flare, FlarePhase, Team, ExactSight);

impl InputsItem<'_, '_> {
    /// The flare of the entity, unless that is spent.
    #[inline]
    fn burning_flare(&self) -> Option<&Flare> {
        let (flare, phase) = self.flare?;
        if *phase == FlarePhase::Spent { None } else { Some(flare) }
    }

    /// Checks the components and makes a vision of them. It is `Ok(None)` if the entity has only a spent
    /// flare. `old` is the vision so far, whose cone need not be worked out again.
    #[inline]
    fn vision(
        &self,
        pose: &Pose,
        layout: &Layout,
        old: Option<&Vision>,
        positions: &mut Positions,
    ) -> Result<Option<Vision>, Fault> {
        let flare = self.burning_flare();
        let observer = match (flare, self.observer) {
            (Some(flare), _) => Observer::new(flare.range),
            (None, Some(observer)) => *observer,
            (None, None) => return Ok(None),
        };
        let lattice = layout.lattice();

        let fov = check_amount("a negative or non-finite field of view", observer.fov)?;
        let opening = match old {
            Some(old) if old.fov == fov => old.cone.map(|_| old.opening),
            _ => Cone::opening(fov),
        };
        // A sprite scaled to nothing has no +X axis, which does not matter if it sees all round.
        let facing = pose.facing.try_normalize();
        let has_direction = facing.is_some() || (opening.is_none() && !self.has_facing);
        check(has_direction, "a zero or non-finite facing", pose.facing)?;
        let facing = facing.unwrap_or(Vec2::X);

        let wall_test = match flare {
            Some(flare) if !flare.blocked_by_walls => WallTest::Skipped,
            _ if self.is_exact && lattice == Lattice::Square => WallTest::Exact,
            _ => WallTest::Cells,
        };

        let perception = self.perception.copied().unwrap_or_default();
        let near_range = match perception.near_range {
            Some(near_range) => near_range.in_tiles(layout, "a negative or non-finite near range"),
            None => Ok(NO_RANGE),
        };
        let vertical_fov = check_amount(
            "a negative or non-finite vertical field of view",
            perception.vertical_fov,
        )?;
        let has_vertical_angle = vertical_fov < PI - 1e-5 && flare.is_none();
        let viewpoint = positions.viewpoint(self.entity, pose, &self.optics)?;

        Ok(Some(Vision {
            space: pose.space,
            viewpoint: Viewpoint { wall_test, is_flare: flare.is_some(), ..viewpoint },
            facing,
            opening: opening.unwrap_or(Vec2::NEG_X),
            cone: opening.map(|opening| Cone::new(lattice, facing, opening)),
            fov,
            range: observer.range.in_tiles(layout, "a negative or non-finite range")?,
            dark_range: perception
                .dark_range
                .in_tiles(layout, "a negative or non-finite dark range")?,
            near_range: near_range?,
            lattice,
            metric: observer.metric,
            team: Team::read(self.team)?,
            is_detector: perception.is_detector,
            attention: Attention::of(&perception),
            steepest: if has_vertical_angle { ops::tan(vertical_fov / 2.0) } else { f32::INFINITY },
            in_cover: check_fraction("an in_cover outside 0 to 1", perception.in_cover)?,
        }))
    }

    fn listing(&self) -> Option<Listing> {
        Some(if self.sees?.lists_only_enemies() { Listing::Enemies } else { Listing::All })
    }
}

/// Brings the roster of observers up to date, and notes which views are stale.
///
/// An observer that has only moved or turned gets its new pose. After any other change it is read
/// whole.
pub(crate) fn read_observers(
    (mut observers, targets): (ResMut<Roster<ObserverState>>, Res<Roster<TargetState>>),
    (spaces, mut changes): (Res<Spaces>, ResMut<SightChanges>),
    views: Res<Views>,
    moved: ChangedValues<Placement, CanSee>,
    all: Query<Inputs, CanSee>,
    edits: Edits<Edited, CanSee>,
    optics_changes: Changes<OpticsInputs, CanSee>,
    (sees_changes, lists): (Changes<(Sees,), CanSee>, Res<SeesLists>),
    newly_facing: Query<Entity, (CanSee, Added<Facing>)>,
    (mut positions, mut warnings): (Positions, Warnings),
    mut unread: Local<Vec<Entity>>,
) {
    let observers = observers.bypass_change_detection();
    let changes = changes.bypass_change_detection();

    edits.list(&mut unread);
    optics_changes.list(&mut unread);
    // That the plugin has written a list is no reason to read its observer again.
    sees_changes.list_after(lists.written_at, &mut unread);
    let own_states = observers.iter().filter(|(_, observer)| !observer.is_copy());
    let eyes = own_states.map(|(entity, ObserverState { vision, .. })| {
        (entity, vision.space, vision.viewpoint.position)
    });
    positions.list_newly_touched(eyes, &mut unread);

    observers.move_members(
        &spaces,
        &moved,
        &mut unread,
        positions.test_beside_shapes(),
        #[inline(always)]
        |entity, observer, position, turn| {
            observer.move_to(position, turn, changes, &views);
            changes.note_edited_observer(entity, observer.stale != Stale::Nothing);
        },
    );
    unread.extend(&newly_facing);

    // A team sees its own observers, so an observer that is a target too must be judged again.
    let mark_body = |changes: &mut SightChanges, observer| {
        if let Some(body) = targets.get(observer)
            && spaces.contains(body.space)
        {
            changes.mark_target(body, &spaces);
        }
    };
    observers.sync(
        &spaces,
        unread.drain(..).map(|entity| (entity, all.get(entity).ok())),
        changes,
        |changes, entity, inputs, known| {
            changes.has_any = true;
            changes.note_edited_observer(entity, true);
            mark_body(changes, entity);
            let Some(pose) = inputs.placement.pose(&spaces) else { return Reading::Unusable };
            let space = &spaces[pose.space];
            let old = known.as_ref().map(|known| &known.vision);
            let vision = inputs.vision(&pose, &space.layout, old, &mut positions);
            let Some(vision) = warnings.accept(entity, vision, consequence::BLIND).flatten() else {
                return Reading::Unusable;
            };
            if inputs.is_exact && vision.lattice != Lattice::Square {
                let fault = ("ExactSight on a map that does not support it", "hex".into());
                warnings.report(entity, fault, "it tests walls from tile to tile");
            }

            let Some(known) = known else {
                return Reading::New(ObserverState::new(vision, inputs.listing(), changes));
            };
            known.change_to(vision, changes, &views);
            known.set_listing(inputs.listing());
            if space.has_changed {
                known.changed_in = changes.update;
                known.moved_in = changes.update;
            }
            Reading::Kept
        },
        |changes, entity, mut old| {
            old.vacate(changes, &views);
            mark_body(changes, entity);
        },
    );
}
