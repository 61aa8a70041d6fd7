//! What sees: its components, and the state that is kept for each.

mod components;
mod flare;
mod index;
mod read;
mod refresh;
mod state;
mod storeys;
mod viewer;
mod views;

pub use components::{ExactSight, Observer};
pub use flare::Flare;

pub(crate) use flare::FlarePhase;
pub(super) use flare::count_down_flares;
pub(crate) use index::ObserverIndex;
pub(super) use read::read_observers;
pub(super) use refresh::refresh_observers;
pub(super) use state::Listing;
pub(crate) use state::ObserverState;
pub(super) use storeys::copy_to_storeys;
pub(crate) use viewer::Viewer;
pub(crate) use views::{
    Group, Interest, Profile, Stretch, Turn, View, ViewBlock, ViewId, Views, Watch, Watcher, touch,
};
