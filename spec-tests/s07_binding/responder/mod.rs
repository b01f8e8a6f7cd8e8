//! 7.1 to 7.6: what a provider answers.

mod endpoint;
mod older;
mod refusals;
mod resources;
