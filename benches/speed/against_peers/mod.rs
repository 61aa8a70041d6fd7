//! The plugin against other crates: for one cast (`fov`), for a whole update (`frame`), and among
//! shapes (`shapes`). The last two first check that both sides see the same.

pub mod fov;
pub mod frame;
pub mod shapes;
