//! Section 8 under load.
