mod borders;
mod corners;
#[cfg(feature = "render")]
mod fan;
mod stretches;

pub(crate) use borders::{Border, Face};
#[cfg(feature = "render")]
pub(crate) use fan::{Fan, FanArc, FanOf};
