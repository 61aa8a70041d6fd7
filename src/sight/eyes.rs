//! Reads observers and flares into the form that the rule works on.

use bevy::{ecs::query::QueryData, prelude::*};

use super::{
    DarkRange, Detector, ExactSight, Flare, NearSense, Observer, Scene, Sees, Team,
    flare::is_spent,
    rule::{Body, Lens, Site, WallTest},
};
use crate::{
    geometry::{BitGrid, Bounds, Cone, Lattice},
    map::{Facing, Fault, MapId, Maps, Place, Roster, Spot, Stance, Warnings, check, check_amount},
};

/// An observer, with what is kept of its last cast.
pub(crate) struct Eye {
    pub lens: Lens,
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

impl Eye {
    /// The wall test from this eye's tile to a cell.
    #[inline]
    pub fn is_open(&self, site: Site, cell: IVec2) -> bool {
        let walls = &site.map.terrain.walls;
        self.open.contains(cell) || {
            let was_cast = walls.bounds().contains(cell)
                && self
                    .lens
                    .disc(self.lens.tile_range())
                    .contains((cell - self.lens.spot.cell).as_vec2());
            !was_cast && walls.line_of_sight(self.lens.spot.cell, cell)
        }
    }

    #[inline]
    pub fn sees(&self, site: Site, body: &Body) -> bool {
        self.lens.sees(site, body, || self.is_open(site, body.spot.cell))
    }

    #[inline]
    pub fn view_area(&self) -> (MapId, Team, Bounds) {
        (self.lens.map, self.lens.team, self.view.bounds())
    }

    /// Has the fog redone where the view lies, before it moves or goes.
    pub(super) fn vacate(&self, scene: &mut Scene) {
        scene.vacated.push(self.view_area());
    }

    #[inline]
    fn slide(&mut self, spot: Spot, scene: &mut Scene) {
        if spot.cell != self.lens.spot.cell {
            self.vacate(scene);
            self.work = Work::Cast;
        }
        self.lens.spot = spot;
    }

    #[inline]
    fn refit(&mut self, lens: Lens, scene: &mut Scene) {
        let cast_of = |lens: &Lens| {
            (lens.map, lens.team, lens.spot.cell, lens.range, lens.near, lens.metric, lens.walls)
        };
        let view_of = |lens: &Lens| (lens.cone, lens.dark_range, lens.is_flare);
        if cast_of(&lens) != cast_of(&self.lens) {
            self.vacate(scene);
            self.work = Work::Cast;
        } else if view_of(&lens) != view_of(&self.lens) {
            self.work = self.work.max(Work::View);
        }
        self.lens = lens;
    }
}

#[derive(QueryData)]
pub(super) struct Inputs {
    entity: Entity,
    place: &'static Place,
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
    fn lens(&self, stance: Stance, maps: &Maps, old: Option<&Lens>) -> Result<Option<Lens>, Fault> {
        let flare = self.flare.as_ref().filter(|flare| !is_spent(flare));
        let Some(observer) = flare.map(|r| Observer::new(r.range)).or(self.observer.copied())
        else {
            return Ok(None);
        };
        let layout = &maps[stance.map].layout;
        let lattice = layout.lattice();

        let fov = check_amount("a negative or non-finite field of view", observer.fov)?;
        let opening = match old {
            Some(old) if old.fov == fov => old.cone.map(|_| old.opening),
            _ => Cone::opening(fov),
        };
        // A sprite scaled to nothing has no +X axis, which does not matter if it sees all round.
        let facing = stance.facing.try_normalize();
        let has_direction = facing.is_some() || opening.is_none() && !self.has_facing;
        check(has_direction, "a zero or non-finite facing", stance.facing)?;
        let facing = facing.unwrap_or(Vec2::X);

        let near =
            self.near.map(|near| near.0.in_tiles(layout, "a negative or non-finite NearSense"));
        let dark_range = self.dark.copied().unwrap_or_default().0;
        Ok(Some(Lens {
            map: stance.map,
            spot: layout.snap(stance.eye),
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
    mut eyes: ResMut<Roster<Eye>>,
    mut scene: ResMut<Scene>,
    maps: Res<Maps>,
    (all, edited): (Query<Inputs>, Query<Inputs, (IsEye, Edited)>),
    moved: Query<(Entity, &Place), (IsEye, Changed<Place>)>,
    mut warnings: Warnings,
) {
    let (eyes, scene) = (eyes.bypass_change_detection(), scene.bypass_change_detection());
    if maps.rebuilt {
        eyes.clear();
    }
    while let Some((_, eye)) = eyes.pop_departed() {
        scene.changed = true;
        eye.vacate(scene);
    }

    moved.iter().for_each(|(entity, place)| {
        scene.changed = true;
        if let Some(stance) = place.stance(&maps).filter(|_| place.only_slid)
            && let Some(eye) = eyes.get_mut(entity)
        {
            eye.slide(maps[stance.map].layout.snap(stance.eye), scene);
        } else if let Ok(inputs) = all.get(entity) {
            read(inputs, eyes, scene, &maps, &mut warnings);
        }
    });
    edited.iter().for_each(|inputs| read(inputs, eyes, scene, &maps, &mut warnings));
}

fn read(
    inputs: InputsItem,
    eyes: &mut Roster<Eye>,
    scene: &mut Scene,
    maps: &Maps,
    warnings: &mut Warnings,
) {
    scene.changed = true;
    let entity = inputs.entity;
    let known = eyes.get_mut(entity);
    let lens = inputs.place.stance(maps).and_then(|stance| {
        let lens = inputs.lens(stance, maps, known.as_ref().map(|eye| &eye.lens));
        warnings.accept(entity, lens, "it sees nothing").flatten()
    });
    if inputs.is_exact && lens.is_some_and(|lens| lens.lattice != Lattice::Square) {
        let fault = ("ExactSight on a map that does not support it", "hex".into());
        warnings.report(entity, fault, "it tests walls from tile to tile");
    }
    let lists =
        inputs.sees.map(|sees| if sees.enemies_only { Listing::Enemies } else { Listing::All });
    match (known, lens) {
        (Some(eye), Some(lens)) => {
            eye.refit(lens, scene);
            eye.lists = lists;
        }
        (None, Some(lens)) => {
            let (open, view) = default();
            eyes.insert(entity, Eye { lens, open, view, extent: 0, work: Work::Cast, lists });
        }
        (_, None) => _ = eyes.remove(entity).inspect(|eye| eye.vacate(scene)),
    }
}
