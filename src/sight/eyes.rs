//! Reads observers and flares into the form that the rule works on.

use bevy::{ecs::query::QueryData, prelude::*};

use super::{
    DarkRange, Detector, ExactSight, Flare, NearSense, Observer, Sees, SightChanges, Team,
    flare::is_spent,
    rule::{Surroundings, TargetState, Vision, WallTest},
};
use crate::{
    geometry::{BitGrid, Bounds, Cone, Lattice},
    map::{
        Facing, Fault, MapId, MapPoint, MapPose, Maps, Placement, Roster, Warnings, check,
        check_amount,
    },
};

/// An observer, with what is kept of its last cast.
pub(crate) struct ObserverState {
    pub vision: Vision,
    /// The cells that walls leave open, whatever the cone, and a little past the range.
    pub open: BitGrid,
    /// The tiles that it sees.
    pub view: BitGrid,
    /// How far its last cast went along each axis.
    pub(super) extent: i32,
    pub(super) work: Work,
    pub(super) lists: Option<Listing>,
}

/// How much of an eye is out of date.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Work {
    None,
    View,
    Cast,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Listing {
    All,
    Enemies,
}

impl ObserverState {
    /// The wall test from this eye's tile to a cell.
    #[inline]
    pub fn is_open(&self, surroundings: Surroundings, cell: IVec2) -> bool {
        let walls = &surroundings.map.terrain.walls;
        self.open.contains(cell) || {
            let was_cast = walls.bounds().contains(cell)
                && self
                    .vision
                    .disc(self.vision.tile_range())
                    .contains((cell - self.vision.position.cell).as_vec2());
            !was_cast && walls.line_of_sight(self.vision.position.cell, cell)
        }
    }

    #[inline]
    pub fn sees(&self, surroundings: Surroundings, body: &TargetState) -> bool {
        self.vision.sees(surroundings, body, || self.is_open(surroundings, body.position.cell))
    }

    #[inline]
    pub fn view_area(&self) -> (MapId, Team, Bounds) {
        (self.vision.map, self.vision.team, self.view.bounds())
    }

    /// Has the fog redone where the view lies, before it moves or goes.
    pub(super) fn vacate(&self, changes: &mut SightChanges) {
        changes.vacated.push(self.view_area());
    }

    #[inline]
    fn slide(&mut self, position: MapPoint, changes: &mut SightChanges) {
        if position.cell != self.vision.position.cell {
            self.vacate(changes);
            self.work = Work::Cast;
        }
        self.vision.position = position;
    }

    #[inline]
    fn refit(&mut self, vision: Vision, changes: &mut SightChanges) {
        let cast_of = |vision: &Vision| {
            (
                vision.map,
                vision.team,
                vision.position.cell,
                vision.range,
                vision.near,
                vision.metric,
                vision.walls,
            )
        };
        let view_of = |vision: &Vision| (vision.cone, vision.dark_range, vision.is_flare);
        if cast_of(&vision) != cast_of(&self.vision) {
            self.vacate(changes);
            self.work = Work::Cast;
        } else if view_of(&vision) != view_of(&self.vision) {
            self.work = self.work.max(Work::View);
        }
        self.vision = vision;
    }
}

#[derive(QueryData)]
pub(super) struct Inputs {
    entity: Entity,
    place: &'static Placement,
    observer: Option<&'static Observer>,
    flare: Option<Ref<'static, Flare>>,
    team: Option<&'static Team>,
    sees: Option<&'static Sees>,
    near: Option<&'static NearSense>,
    dark: Option<&'static DarkRange>,
    has_facing: Has<Facing>,
    is_exact: Has<ExactSight>,
    is_detector: Has<Detector>,
}

type IsEye = Or<(With<Observer>, With<Flare>)>;

type Edited = Or<(
    Changed<Observer>,
    Changed<Flare>,
    Changed<Team>,
    Changed<Sees>,
    Changed<NearSense>,
    Changed<DarkRange>,
    Added<ExactSight>,
    Added<Detector>,
    Added<Facing>,
)>;

impl InputsItem<'_, '_> {
    /// `Ok(None)` when all it had was a flare, now spent.
    #[inline]
    fn vision(
        &self,
        pose: MapPose,
        maps: &Maps,
        old: Option<&Vision>,
    ) -> Result<Option<Vision>, Fault> {
        let flare = self.flare.as_ref().filter(|flare| !is_spent(flare));
        let Some(observer) = flare.map(|r| Observer::new(r.range)).or(self.observer.copied())
        else {
            return Ok(None);
        };
        let layout = &maps[pose.map].layout;
        let lattice = layout.lattice();

        let fov = check_amount("a negative or non-finite field of view", observer.fov)?;
        let opening = match old {
            Some(old) if old.fov == fov => old.cone.map(|_| old.opening),
            _ => Cone::opening(fov),
        };
        // A sprite scaled to nothing has no +X axis, which does not matter if it sees all round.
        let facing = pose.facing.try_normalize();
        let has_direction = facing.is_some() || opening.is_none() && !self.has_facing;
        check(has_direction, "a zero or non-finite facing", pose.facing)?;
        let facing = facing.unwrap_or(Vec2::X);

        let near =
            self.near.map(|near| near.0.in_tiles(layout, "a negative or non-finite NearSense"));
        let dark_range = self.dark.copied().unwrap_or_default().0;
        Ok(Some(Vision {
            map: pose.map,
            position: layout.snap(pose.eye),
            facing,
            opening: opening.unwrap_or(Vec2::NEG_X),
            cone: opening.map(|opening| Cone::new(lattice, facing, opening)),
            fov,
            range: observer.range.in_tiles(layout, "a negative or non-finite range")?,
            dark_range: dark_range.in_tiles(layout, "a negative or non-finite DarkRange")?,
            near: near.transpose()?.unwrap_or(-1.0),
            lattice,
            metric: observer.metric,
            team: Team::read(self.team)?,
            walls: match flare {
                Some(flare) if !flare.blocked_by_walls => WallTest::Skipped,
                _ if self.is_exact && lattice == Lattice::Square => WallTest::Exact,
                _ => WallTest::Tiles,
            },
            is_detector: self.is_detector,
            is_flare: flare.is_some(),
        }))
    }
}

pub(super) fn read_eyes(
    mut eyes: ResMut<Roster<ObserverState>>,
    mut changes: ResMut<SightChanges>,
    maps: Res<Maps>,
    (all, edited): (Query<Inputs>, Query<Inputs, (IsEye, Edited)>),
    moved: Query<(Entity, &Placement), (IsEye, Changed<Placement>)>,
    mut warnings: Warnings,
) {
    let (eyes, changes) = (eyes.bypass_change_detection(), changes.bypass_change_detection());
    if maps.rebuilt {
        eyes.clear();
    }
    while let Some((_, eye)) = eyes.pop_departed() {
        changes.changed = true;
        eye.vacate(changes);
    }

    moved.iter().for_each(|(entity, place)| {
        changes.changed = true;
        if let Some(pose) = place.pose(&maps).filter(|_| place.only_moved)
            && let Some(eye) = eyes.get_mut(entity)
        {
            eye.slide(maps[pose.map].layout.snap(pose.eye), changes);
        } else if let Ok(inputs) = all.get(entity) {
            read(inputs, eyes, changes, &maps, &mut warnings);
        }
    });
    edited.iter().for_each(|inputs| read(inputs, eyes, changes, &maps, &mut warnings));
}

fn read(
    inputs: InputsItem,
    eyes: &mut Roster<ObserverState>,
    changes: &mut SightChanges,
    maps: &Maps,
    warnings: &mut Warnings,
) {
    changes.changed = true;
    let entity = inputs.entity;
    let known = eyes.get_mut(entity);
    let vision = inputs.place.pose(maps).and_then(|pose| {
        let vision = inputs.vision(pose, maps, known.as_ref().map(|eye| &eye.vision));
        warnings.accept(entity, vision, "it sees nothing").flatten()
    });
    if inputs.is_exact && vision.is_some_and(|vision| vision.lattice != Lattice::Square) {
        let fault = ("ExactSight on a map that does not support it", "hex".into());
        warnings.report(entity, fault, "it tests walls from tile to tile");
    }
    let lists =
        inputs.sees.map(|sees| if sees.enemies_only { Listing::Enemies } else { Listing::All });
    match (known, vision) {
        (Some(eye), Some(vision)) => {
            eye.refit(vision, changes);
            eye.lists = lists;
        }
        (None, Some(vision)) => {
            let (open, view) = default();
            eyes.insert(
                entity,
                ObserverState { vision, open, view, extent: 0, work: Work::Cast, lists },
            );
        }
        (_, None) => _ = eyes.remove(entity).inspect(|eye| eye.vacate(changes)),
    }
}
