//! Finds changed components several times as fast as a `Changed` filter, where most stay the same.
//!
//! The change ticks of a table are read as slices, in *runs* of 32 rows. One vectorised count shows that a
//! run has no change, or only changes. The changed rows are then joined into ranges:
//!
//! ```text
//! row        0 1 2 3 4 5 6 7
//! column A   . x x . . . . .
//! column B   . . . x . . x .
//! ranges       1..4      6..7
//! ```

use std::ops::Range;

use bevy::{
    ecs::{
        change_detection::Tick,
        entity_disabling::Disabled,
        query::{ArchetypeFilter, ContiguousQueryData, QueryFilter, ReadOnlyQueryData},
        system::{SystemChangeTick, SystemParam},
    },
    prelude::*,
};

/// How many ticks are compared at once.
const RUN: usize = 32;

/// `Allow<Disabled>`, in a form that lets a query be read in runs.
pub(crate) type EvenDisabled = Or<(With<Disabled>, Without<Disabled>)>;

/// The ticks that are newer than a system's last run.
#[derive(Clone, Copy)]
pub(crate) struct NewTicks {
    pub now: Tick,
    /// How many ticks are new, counting back from `now`.
    count: u32,
}

impl NewTicks {
    pub fn of(ticks: &SystemChangeTick) -> Self {
        let now = ticks.this_run();
        Self { now, count: now.get().wrapping_sub(ticks.last_run().get()) }
    }

    #[inline]
    pub fn contains(self, tick: Tick) -> bool {
        self.now.get().wrapping_sub(tick.get()) < self.count
    }

    /// Visits the rows that have a new tick in any of the columns, in ranges that are as long as possible.
    ///
    /// Where everything moves, `visit` is thus one tight loop. It may also be given an empty range.
    /// An empty column stands for a component that the table does not have.
    #[inline]
    pub fn for_each_range(
        self,
        row_count: usize,
        columns: &[&[Tick]],
        mut visit: impl FnMut(Range<usize>),
    ) {
        // A range is visited only once it is clear that the next changed row does not continue it.
        let mut range = 0..0;
        for first in (0..row_count).step_by(RUN) {
            let mut rows = self.changed_rows(columns, first..row_count.min(first + RUN));
            while rows != 0 {
                // Take the lowest group of set bits.
                let start = rows.trailing_zeros() as usize;
                let end = start + (rows >> start).trailing_ones() as usize;
                rows &= u64::MAX << end;

                if range.end != first + start {
                    visit(range.clone());
                    range.start = first + start;
                }
                range.end = first + end;
            }
        }
        visit(range);
    }

    /// One bit for each row of a run that has a new tick in any column. The first row is the lowest bit.
    #[inline(always)]
    fn changed_rows(self, columns: &[&[Tick]], run: Range<usize>) -> u64 {
        let mut rows = 0;
        for column in columns {
            let Some(ticks) = column.get(run.clone()) else { continue };
            let new_count: u32 = ticks.iter().map(|&tick| u32::from(self.contains(tick))).sum();
            if new_count as usize == ticks.len() {
                return (1 << new_count) - 1;
            }
            if new_count > 0 {
                let push_bit = |bits, &tick: &Tick| (bits << 1) | u64::from(self.contains(tick));
                rows |= ticks.iter().rev().fold(0, push_bit);
            }
        }
        rows
    }
}

/// A tuple of components whose changes are looked for.
pub(crate) trait Watched: 'static {
    /// The query that reads the components of a whole table at once.
    type Columns: ReadOnlyQueryData + ContiguousQueryData;
    /// The filter that finds the same changes one entity at a time.
    type AnyChanged: QueryFilter;

    /// The change ticks of each component in a table. They are empty for a component that the table lacks.
    fn ticks<'w>(
        columns: <Self::Columns as ContiguousQueryData>::Contiguous<'w, '_>,
    ) -> impl AsRef<[&'w [Tick]]>;
}

/// Implements [`Watched`] for a tuple of these types, and for each shorter one.
macro_rules! watch {
    () => {};
    ($First:ident $first:ident $($Rest:ident $rest:ident)*) => {
        impl<$First: Component, $($Rest: Component),*> Watched for ($First, $($Rest),*) {
            type Columns = AnyOf<(Ref<'static, $First>, $(Ref<'static, $Rest>),*)>;
            type AnyChanged = Or<(Changed<$First>, $(Changed<$Rest>),*)>;

            fn ticks<'w>(
                ($first, $($rest),*): <Self::Columns as ContiguousQueryData>::Contiguous<'w, '_>,
            ) -> impl AsRef<[&'w [Tick]]> {
                [
                    $first.map_or(&[][..], |column| column.changed_ticks_slice()),
                    $($rest.map_or(&[][..], |column| column.changed_ticks_slice())),*
                ]
            }
        }
        watch!($($Rest $rest)*);
    };
}
watch!(A a B b C c D d E e F f G g H h I i J j K k L l M m N n O o);

/// The entities that pass `F` and on which any of `W` changed since the system last ran.
#[derive(SystemParam)]
pub(crate) struct Changes<'w, 's, W: Watched, F: ArchetypeFilter + 'static = ()> {
    tables: Query<'w, 's, (Entity, <W as Watched>::Columns), F>,
    /// A game's own disabling component can be a sparse set. Then nothing can be read in runs.
    one_by_one: Query<'w, 's, Entity, (F, <W as Watched>::AnyChanged)>,
    ticks: SystemChangeTick,
}

impl<W: Watched, F: ArchetypeFilter> Changes<'_, '_, W, F> {
    /// Adds the changed entities to a list.
    pub fn list(&self, changed: &mut Vec<Entity>) {
        self.list_after(self.ticks.last_run(), changed);
    }

    /// Like [`Self::list`], but it may leave out the entities that have not changed since `tick`.
    pub fn list_after(&self, tick: Tick, changed: &mut Vec<Entity>) {
        let Ok(tables) = self.tables.contiguous_iter() else {
            changed.extend(&self.one_by_one);
            return;
        };

        let mut new = NewTicks::of(&self.ticks);
        new.count = new.count.min(new.now.get().wrapping_sub(tick.get()));
        for (entities, columns) in tables {
            let ticks = W::ticks(columns);
            new.for_each_range(entities.len(), ticks.as_ref(), |rows| {
                changed.extend(&entities[rows])
            });
        }
    }
}

/// Like [`Changes`] for one component, but it also reads the changed values.
#[derive(SystemParam)]
pub(crate) struct ChangedValues<'w, 's, C: Component, F: ArchetypeFilter + 'static> {
    query: Query<'w, 's, (Entity, Ref<'static, C>), F>,
    ticks: SystemChangeTick,
}

impl<C: Component, F: ArchetypeFilter> ChangedValues<'_, '_, C, F> {
    /// Visits the changed values and their entities, several at a time.
    #[inline]
    pub fn for_each_run(&self, mut visit: impl FnMut(&[Entity], &[C])) {
        let Ok(tables) = self.query.contiguous_iter() else {
            for (entity, value) in self.query.iter().filter(|(_, value)| value.is_changed()) {
                visit(&[entity], std::slice::from_ref(&value));
            }
            return;
        };
        let new = NewTicks::of(&self.ticks);
        for (entities, values) in tables {
            let ticks = [values.changed_ticks_slice()];
            new.for_each_range(entities.len(), &ticks, |rows| {
                visit(&entities[rows.clone()], &values[rows]);
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The ticks 8, 9 and 10 are new.
    const NEW: NewTicks = NewTicks { now: Tick::new(10), count: 3 };

    /// The changed ranges of some columns, as starts and ends. An `x` is a row with a new tick.
    fn changed_ranges(pictures: &[&str]) -> Vec<(usize, usize)> {
        let tick_of = |mark| Tick::new(if mark == 'x' { 9 } else { 2 });
        let columns: Vec<Vec<Tick>> =
            pictures.iter().map(|picture| picture.chars().map(tick_of).collect()).collect();
        let columns: Vec<&[Tick]> = columns.iter().map(Vec::as_slice).collect();

        let mut ranges = Vec::new();
        NEW.for_each_range(pictures[0].len(), &columns, |rows| {
            if !rows.is_empty() {
                ranges.push((rows.start, rows.end));
            }
        });
        ranges
    }

    #[test]
    fn the_changes_of_all_columns_are_joined() {
        assert_eq!(changed_ranges(&[".xx.....", "...x..x.", ""]), [(1, 4), (6, 7)]);
    }

    #[test]
    fn a_range_goes_on_across_runs() {
        let picture = ".".repeat(30) + &"x".repeat(40) + ".";
        assert_eq!(changed_ranges(&[&picture]), [(30, 70)]);
    }

    #[test]
    fn ticks_stay_new_when_the_counter_wraps() {
        let new = NewTicks { now: Tick::new(1), count: 3 };
        assert!(new.contains(Tick::new(1)));
        assert!(new.contains(Tick::new(u32::MAX)));
        assert!(!new.contains(Tick::new(u32::MAX - 1)));
    }
}
