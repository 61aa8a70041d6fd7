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
