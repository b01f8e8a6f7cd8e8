//! Appendix A: consent.

pub mod apps;
mod asking;
mod editor;
mod gate;
mod grants;
mod host;
mod model;
mod race;
mod switch;
