//! Finds changed components several times as fast as a `Changed` filter, where most stay the same.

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

    /// Visits those of `count` rows that have a new tick in any of the columns, in ranges that are as
    /// long as can be. Where everything moves, a visitor is then one tight loop. A range may be empty.
    #[inline]
    pub fn for_each_range(
        self,
        count: usize,
        columns: &[&[Tick]],
        mut visit: impl FnMut(Range<usize>),
    ) {
        let mut range = 0..0;
        for first in (0..count).step_by(RUN) {
            let mut rows: u64 = 0;
            for ticks in
                columns.iter().filter_map(|column| column.get(first..count.min(first + RUN)))
            {
                let new_count =
                    ticks.iter().map(|&tick| u32::from(self.contains(tick))).sum::<u32>();
                if new_count as usize == ticks.len() {
                    rows = (1 << new_count) - 1;
                    break;
                } else if new_count > 0 {
                    let add = |rows, &tick: &Tick| rows << 1 | u64::from(self.contains(tick));
                    rows |= ticks.iter().rev().fold(0, add);
                }
            }
            while rows != 0 {
                let skipped = rows.trailing_zeros() as usize;
                let end = skipped + (rows >> skipped).trailing_ones() as usize;
                if range.end != first + skipped {
                    visit(std::mem::replace(&mut range, first + skipped..0));
                }
                range.end = first + end;
                rows &= u64::MAX << end;
            }
        }
        visit(range);
    }
}

/// A tuple of components.
pub(crate) trait Watched: 'static {
    type Columns: ReadOnlyQueryData + ContiguousQueryData;
    type AnyChanged: QueryFilter;

    /// The change ticks of each component in a table. One that it lacks has none.
    fn ticks<'w>(
        columns: <Self::Columns as ContiguousQueryData>::Contiguous<'w, '_>,
    ) -> impl AsRef<[&'w [Tick]]>;
}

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
    /// Adds them to a list.
    pub fn list(&self, changed: &mut Vec<Entity>) {
        self.list_after(self.ticks.last_run(), changed);
    }

    /// The same, but it may leave out those that have not changed since a later tick.
    pub fn list_after(&self, tick: Tick, changed: &mut Vec<Entity>) {
        let Ok(tables) = self.tables.contiguous_iter() else {
            return changed.extend(&self.one_by_one);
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

/// The same for one component, with its values.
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
