//! R9.20, R9.21: what a model gets.
