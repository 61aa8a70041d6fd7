//! Checks that costs stay in proportion: as a scene grows (`growth` and `tenfold`), when one small
//! thing is added (`cliffs`), when features meet (`scenes`), and in bytes (`memory`).

pub mod cliffs;
pub mod growth;
pub mod memory;
pub mod scenes;
pub mod tenfold;
