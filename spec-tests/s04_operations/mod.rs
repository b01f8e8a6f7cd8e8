//! Section 4: the operations.

mod current;
mod watch;
