//! A yes or a no, with room for rounding.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    No,
    /// It is so near an edge that rounding decides.
    Either,
    Yes,
}

impl Answer {
    /// `test` gets a margin in tiles, which works for the target if it is positive.
    pub(super) fn within(margin: f64, test: impl Fn(f64) -> bool) -> Self {
        match test(margin) {
            false => Self::No,
            true if test(-2e-3) => Self::Yes,
            true => Self::Either,
        }
    }

    pub fn allows(self, is_seen: bool) -> bool {
        self != if is_seen { Self::No } else { Self::Yes }
    }
}

/// Counts answers, since a test that accepts either result too often proves little.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    yes: u64,
    open: u64,
}

impl Tally {
    pub fn count(&mut self, answer: Answer) {
        match answer {
            Answer::No => {}
            Answer::Either => self.open += 1,
            Answer::Yes => self.yes += 1,
        }
    }

    pub fn add(&mut self, other: Self) {
        self.yes += other.yes;
        self.open += other.open;
    }

    /// A no does not count. Most things are far apart, and those easy answers would hide the rest.
    pub fn open_percent(self) -> f64 {
        100.0 * self.open as f64 / (self.open + self.yes).max(1) as f64
    }
}
